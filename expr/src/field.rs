//! An expression that is recorded once, and then sampled at many points in Rust.

use std::fmt;

use crate::lower::Operand;
use crate::program::{InputId, Instruction, InstructionId, Program, Recorder, Target};
use crate::{Error, Expr, Functions, Type, Value};

/// An expression of `x`, `y` and `z`, checked and folded once so that sampling it cannot fail.
///
/// It gives the same bits as [`Expr::eval`].
///
/// ```
/// use texgraph_expr::{Expr, Field, Functions, Value};
///
/// let sphere = Expr::parse("length(vec3(x, y, z)) - radius")?;
/// let radius = |name: &str| (name == "radius").then_some(Value::Float(1.0));
/// let field = Field::new(&sphere, &Functions::default(), radius).unwrap();
/// assert_eq!(field.sample_2d([3.0, 4.0]), Value::Float(4.0));
/// assert_eq!(field.sample_3d([1.0, 2.0, 2.0]), Value::Float(2.0));
/// # Ok::<(), texgraph_expr::Error>(())
/// ```
#[derive(Clone)]
pub struct Field {
    program: Program,
    functions: Functions,
}

impl Field {
    /// `values` binds every name other than `x`, `y` and `z`, for the life of the field.
    pub fn new(
        expr: &Expr,
        functions: &Functions,
        mut values: impl FnMut(&str) -> Option<Value>,
    ) -> Result<Self, Vec<Error>> {
        let recorder = Recorder::new(Target::Rust);
        let program = recorder.record(expr, functions, |name| {
            match ["x", "y", "z"].iter().position(|&axis| axis == name) {
                Some(axis) => Some(recorder.input(InputId(axis), Type::Float)),
                None => values(name).map(|value| Operand::constant(&recorder, &value)),
            }
        })?;
        Ok(Self {
            program,
            functions: functions.clone(),
        })
    }

    /// The type of every sample.
    pub fn result_type(&self) -> Type {
        self.program.result.ty
    }

    /// The value at a point of the plane where `z` is 0.
    pub fn sample_2d(&self, [x, y]: [f32; 2]) -> Value {
        self.sample_3d([x, y, 0.0])
    }

    /// The value at a point.
    pub fn sample_3d(&self, point: [f32; 3]) -> Value {
        let instructions = &self.program.instructions;
        let mut words = vec![0; instructions.len()];
        let mut returned = [0.0; crate::lower::MAX_LANES];
        for (index, instruction) in instructions.iter().enumerate() {
            let word_of = |id: InstructionId| words[id.index()];
            words[index] = match instruction {
                Instruction::Constant(word) => *word as u32,
                Instruction::Input { input, .. } => point[input.0].to_bits(),
                Instruction::Apply(operation, operands) => operation.compute(operands.map(word_of)),
                Instruction::Call {
                    host, arguments, ..
                } => {
                    let host = self.functions.host_at(*host);
                    let arguments: Vec<_> = arguments
                        .iter()
                        .map(|&id| f32::from_bits(word_of(id)))
                        .collect();
                    if let Some(rust) = &host.rust {
                        rust(&arguments, &mut returned);
                    }
                    0
                }
                Instruction::Returned { lane, .. } => returned[*lane].to_bits(),
            };
        }
        let result = &self.program.result;
        Value::from_fn(result.ty, |lane| {
            f32::from_bits(words[result.lanes()[lane].index()])
        })
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field")
            .field("result_type", &self.result_type())
            .finish_non_exhaustive()
    }
}

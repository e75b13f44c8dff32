use std::fmt;

use crate::lower::Operand;
use crate::program::{Instruction, Program, Recorder, Target};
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
                Some(axis) => Some(recorder.input(axis, Type::Float)),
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
        self.program.result.kind
    }

    /// The value at a point of the plane where `z` is 0.
    pub fn sample_2d(&self, [x, y]: [f32; 2]) -> Value {
        self.sample_3d([x, y, 0.0])
    }

    /// The value at a point.
    pub fn sample_3d(&self, point: [f32; 3]) -> Value {
        let Program {
            instructions,
            result,
        } = &self.program;
        let mut words = vec![0; instructions.len()];
        for (index, instruction) in instructions.iter().enumerate() {
            words[index] = match instruction {
                Instruction::Constant(word) => *word,
                Instruction::Input { input, .. } => point[*input].to_bits(),
                Instruction::Apply(operation, lanes) => {
                    operation.compute(lanes.map(|lane| words[lane as usize]))
                }
                Instruction::Call {
                    host, arguments, ..
                } => self
                    .functions
                    .host_at(*host)
                    .compute(arguments.iter().map(|&lane| words[lane as usize])),
            };
        }
        Value::from_fn(result.kind, |index| {
            f32::from_bits(words[result.lanes[index] as usize])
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

//! A program that runs in Rust, on the interpreter here or as native code.

use crate::error::{Error, WRONG_KIND};
use crate::lower::MAX_LANES;
#[cfg(feature = "cranelift")]
use crate::native::Code;
use crate::program::{Instruction, InstructionId, Program};
use crate::{Functions, Type, Value};

/// The program's inputs are the variables in order, and then a field's point as a `vec3`.
#[derive(Clone)]
pub(crate) struct Routine {
    pub(crate) program: Program,
    pub(crate) functions: Functions,
    pub(crate) variables: Vec<(Box<str>, Type)>,
    /// The same program, compiled.
    #[cfg(feature = "cranelift")]
    pub(crate) code: Option<Code>,
}

impl Routine {
    pub(crate) fn new(program: Program, functions: &Functions, variables: &[(&str, Type)]) -> Self {
        let variables = variables.iter().map(|&(name, ty)| (name.into(), ty));
        Self {
            program,
            functions: functions.clone(),
            variables: variables.collect(),
            #[cfg(feature = "cranelift")]
            code: None,
        }
    }

    /// It fails unless there is a value of the right type for each variable.
    ///
    /// A short formula takes less time than a call does, so the way to native code is inlined into
    /// the host's loop, where the values' types are often known.
    #[inline(always)]
    pub(crate) fn run(&self, point: [f32; 3], values: &[Value]) -> Result<Value, Error> {
        #[cfg(feature = "cranelift")]
        if let Some(code) = &self.code
            && let Some(result) = code.run(point, values)
        {
            return Ok(result);
        }
        self.interpret(point, values)
    }

    fn interpret(&self, point: [f32; 3], values: &[Value]) -> Result<Value, Error> {
        let wanted = self.variables.iter().map(|&(_, ty)| ty);
        if !values.iter().map(Value::value_type).eq(wanted) {
            return Err(self.misfit(values));
        }

        let instructions = &self.program.instructions;
        let mut words = vec![0; instructions.len()];
        let mut last_result = [0.0; MAX_LANES];
        for (index, instruction) in instructions.iter().enumerate() {
            let word_of = |id: InstructionId| words[id.index()];
            words[index] = match instruction {
                Instruction::Constant(word) => *word as u32,
                Instruction::Input { input, lane } => {
                    let numbers = values.get(input.0).map_or(&point[..], Value::as_slice);
                    numbers[*lane].to_bits()
                }
                Instruction::Apply(operation, operands) => operation.compute(operands.map(word_of)),
                Instruction::Call {
                    host, arguments, ..
                } => {
                    let number_of = |&id| f32::from_bits(word_of(id));
                    let arguments: Vec<_> = arguments.iter().map(number_of).collect();
                    if let Some(rust) = &self.functions.host_at(*host).rust {
                        rust(&arguments, &mut last_result);
                    }
                    continue;
                }
                Instruction::Returned { lane, .. } => last_result[*lane].to_bits(),
            };
        }
        Ok(self.program.result.map(|id| words[id.index()]).to_value())
    }

    /// The error for values that do not fit the variables.
    #[cold]
    fn misfit(&self, values: &[Value]) -> Error {
        for ((name, wanted), value) in self.variables.iter().zip(values) {
            let given = value.value_type();
            if given != *wanted {
                let message = format!("`{name}` is a {wanted}, but is given a {given}");
                return Error::new(WRONG_KIND, message, 0..0);
            }
        }
        let message = match self.variables.get(values.len()) {
            Some((name, _)) => format!("`{name}` is given no value"),
            None => {
                let wanted = self.variables.len();
                let given = values.len();
                format!("there are more values than variables: {given} for {wanted}")
            }
        };
        Error::new(WRONG_KIND, message, 0..0)
    }
}

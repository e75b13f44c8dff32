//! Writes an expression as WGSL: one `let` for each instruction of its recorded program.

use std::collections::{BTreeMap, HashMap};

use crate::functions::HostId;
use crate::operation::{Operation, ScalarKind};
use crate::program::{InputId, Instruction, InstructionId, Program, Recorder, Target};
use crate::{Error, Expr, Functions, Type};

/// An expression as WGSL, in pieces to splice into a shader. Every name that it declares starts
/// with `ex_`.
///
/// ```
/// use texgraph_expr::{Expr, Functions, Type};
///
/// let expr = Expr::parse("wave^2 * (1 + 2)")?;
/// let names = |_: &str| Some((Type::Float, "w".to_owned()));
/// let wgsl = expr.to_wgsl(&Functions::default(), names).unwrap();
/// assert_eq!(wgsl.statements(), "let ex_0 = w * w;\nlet ex_1 = ex_0 * 3.0f;\n");
/// assert_eq!(wgsl.result(), "ex_1");
/// # Ok::<(), texgraph_expr::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wgsl {
    result_type: Type,
    statements: String,
    result: String,
    helpers: String,
    operation_count: usize,
}

impl Wgsl {
    /// The type of [`result`](Self::result).
    pub fn result_type(&self) -> Type {
        self.result_type
    }

    /// One scalar `let ex_N = …;` per line, with no branches, to go in a function before the result
    /// is used.
    pub fn statements(&self) -> &str {
        &self.statements
    }

    /// A WGSL expression for the value.
    pub fn result(&self) -> &str {
        &self.result
    }

    /// The functions that the statements and the result call, to go at module level. Among
    /// expressions written with the same [`Functions`], helpers with the same name have the same
    /// text.
    pub fn helpers(&self) -> &str {
        &self.helpers
    }

    /// How many scalar operations it does, with its helpers inlined.
    pub fn operation_count(&self) -> usize {
        self.operation_count
    }
}

pub(crate) fn write(
    expr: &Expr,
    functions: &Functions,
    target: Target,
    mut names: impl FnMut(&str) -> Option<(Type, String)>,
) -> Result<Wgsl, Vec<Error>> {
    // Names that stand for the same WGSL are one input, so that work on them is shared.
    let recorder = Recorder::new(target);
    let mut inputs = Vec::new();
    let mut input_ids = HashMap::new();
    let program = recorder.record(expr, functions, |name| {
        let (ty, identifier) = names(name)?;
        let entry = input_ids.entry(Variable { ty, identifier });
        let id = *entry.or_insert_with_key(|input| {
            inputs.push(input.clone());
            InputId(inputs.len() - 1)
        });
        Some(recorder.input(id, ty))
    })?;

    let operation_count = program.check_fit(functions)?;
    let mut printer = Printer::new(&program, functions, &inputs);
    printer.declare_all();
    let result = printer.result();

    let mut helpers = helpers(&program, functions);
    if printer.calls_from_bits {
        helpers += FROM_BITS;
    }
    Ok(Wgsl {
        result_type: program.result.ty,
        statements: printer.statements,
        result,
        helpers,
        operation_count,
    })
}

/// What a free name stands for in the shader, or what holds the result of a call.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Variable {
    ty: Type,
    identifier: String,
}

impl Variable {
    fn lane(&self, lane: usize) -> String {
        let Self { ty, identifier } = self;
        let letter = ["x", "y", "z", "w"][lane % ty.side()];
        if *ty == Type::Float {
            identifier.clone()
        } else if ty.is_matrix() {
            format!("{identifier}[{}].{letter}", lane / ty.side())
        } else {
            format!("{identifier}.{letter}")
        }
    }
}

/// Helpers are written once each, in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum HelperId {
    Operation(Operation),
    Host(HostId),
}

/// The functions that a program's statements call.
fn helpers(program: &Program, functions: &Functions) -> String {
    let mut helpers = BTreeMap::new();
    for instruction in &program.instructions {
        if let Instruction::Apply(operation, _) = instruction
            && let Some(source) = operation.helper()
        {
            helpers.insert(HelperId::Operation(*operation), source);
        }
        if let Instruction::Call { host, .. } = instruction
            && let Some(form) = &functions.host_at(*host).wgsl
        {
            helpers.insert(HelperId::Host(*host), &form.source);
        }
    }
    helpers.into_values().collect()
}

/// WGSL has no literal for infinity or NaN, and refuses a constant expression that makes one.
const FROM_BITS: &str = "\
fn ex_from_bits(bits: u32) -> f32 {
    return bitcast<f32>(bits);
}
";

/// Machines differ in the NaN that they make, and the text must not, so this one stands for all.
const NAN_BITS: u32 = 0x7fc0_0000;

struct Printer<'a> {
    program: &'a Program,
    functions: &'a Functions,
    inputs: &'a [Variable],
    /// The WGSL that reads each instruction so far. A constant's is empty, since how it is spelt
    /// depends on what reads it.
    names: Vec<String>,
    statements: String,
    statement_count: usize,
    calls_from_bits: bool,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program, functions: &'a Functions, inputs: &'a [Variable]) -> Self {
        Self {
            program,
            functions,
            inputs,
            names: Vec::with_capacity(program.instructions.len()),
            statements: String::new(),
            statement_count: 0,
            calls_from_bits: false,
        }
    }

    fn declare_all(&mut self) {
        let mut last_result_type = Type::Float;
        for instruction in &self.program.instructions {
            let name = match instruction {
                Instruction::Constant(_) => String::new(),
                Instruction::Input { input, lane } => self.inputs[input.0].lane(*lane),
                Instruction::Apply(operation, operands) => {
                    let value =
                        operation.wgsl(|position, kind| self.read(operands[position], kind));
                    self.declare(&value)
                }
                Instruction::Call {
                    host, arguments, ..
                } => {
                    let host = self.functions.host_at(*host);
                    last_result_type = host.result;
                    let arguments: Vec<_> = host
                        .split(arguments)
                        .map(|(ty, lanes)| self.read_value(ty, lanes))
                        .collect();
                    let arguments = arguments.join(", ");
                    self.declare(&format!("{}({arguments})", host.id.wgsl_name()))
                }
                Instruction::Returned { call, lane } => {
                    let result = Variable {
                        ty: last_result_type,
                        identifier: self.names[call.index()].clone(),
                    };
                    result.lane(*lane)
                }
            };
            self.names.push(name);
        }
    }

    fn result(&mut self) -> String {
        let result = self.program.result;
        self.read_value(result.ty, result.lanes())
    }

    fn read_value(&mut self, ty: Type, lanes: &[InstructionId]) -> String {
        let lanes = self.read_numbers(lanes);
        match ty {
            Type::Float => lanes,
            ty => format!("{}({lanes})", ty.wgsl()),
        }
    }

    /// Adds a `let`, and gives its name.
    fn declare(&mut self, value: &str) -> String {
        let name = format!("ex_{}", self.statement_count);
        self.statement_count += 1;
        self.statements.extend(["let ", &name, " = ", value, ";\n"]);
        name
    }

    /// A list with commas.
    fn read_numbers(&mut self, ids: &[InstructionId]) -> String {
        let mut numbers = Vec::new();
        for &id in ids {
            numbers.push(self.read(id, ScalarKind::Float));
        }
        numbers.join(", ")
    }

    fn read(&mut self, id: InstructionId, kind: ScalarKind) -> String {
        let Instruction::Constant(word) = self.program.instructions[id.index()] else {
            return self.names[id.index()].clone();
        };
        match kind {
            ScalarKind::Bool => (word != 0).to_string(),
            ScalarKind::Bits => format!("{word}u"),
            ScalarKind::Float => self.number(f32::from_bits(word as u32)),
        }
    }

    fn number(&mut self, number: f32) -> String {
        match number {
            // The shortest decimal for the largest `f32` lies above it, which browsers refuse.
            f32::MAX => "3.4028234e38f".to_owned(),
            f32::MIN => "-3.4028234e38f".to_owned(),
            _ if number.is_finite() => format!("{number:?}f"),
            _ => {
                self.calls_from_bits = true;
                let bits = if number.is_nan() {
                    NAN_BITS
                } else {
                    number.to_bits()
                };
                format!("ex_from_bits({bits:#x}u)")
            }
        }
    }
}

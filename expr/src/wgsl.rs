//! Writes an expression as WGSL: one `let` for each instruction of its recorded program.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::error::{CONSTANT_ONLY, Error, LIMIT};
use crate::functions::{HostId, TexelForm};
use crate::operation::{Operation, ScalarKind};
use crate::program::{InputId, Instruction, InstructionId, Program, Recorder, Target};
use crate::{Expr, Functions, Type};

pub(crate) const MAX_OPERATIONS: usize = 10_000;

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
        let entry = input_ids.entry(Input { ty, identifier });
        let id = *entry.or_insert_with_key(|input| {
            inputs.push(input.clone());
            InputId(inputs.len() - 1)
        });
        Some(recorder.input(id, ty))
    })?;

    let survey = Survey::of(&program, functions, expr.span())?;
    let mut printer = Printer::new(&program, &inputs);
    printer.declare_all();
    let result = printer.result();

    let mut helpers: String = survey.helpers.into_values().collect();
    if printer.calls_from_bits {
        helpers += FROM_BITS;
    }
    Ok(Wgsl {
        result_type: program.result.ty,
        statements: printer.statements,
        result,
        helpers,
        operation_count: survey.operation_count,
    })
}

/// What a free name stands for in the shader.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Input {
    ty: Type,
    identifier: String,
}

impl Input {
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

/// What a program needs beside its statements, and how large it is.
#[derive(Default)]
struct Survey<'a> {
    helpers: BTreeMap<HelperId, &'a str>,
    operation_count: usize,
}

/// Helpers are written once each, in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum HelperId {
    Operation(Operation),
    Host(HostId),
}

impl<'a> Survey<'a> {
    /// Fails if the program cannot be WGSL. `span` is the whole expression's.
    fn of(
        program: &Program,
        functions: &'a Functions,
        span: Range<usize>,
    ) -> Result<Self, Vec<Error>> {
        let mut survey = Self::default();
        let mut errors = Vec::new();
        for instruction in &program.instructions {
            match instruction {
                Instruction::Constant(_) | Instruction::Input { .. } => {}
                Instruction::Apply(operation, _) => {
                    survey.operation_count += operation.cost();
                    if let Some(source) = operation.helper() {
                        survey
                            .helpers
                            .insert(HelperId::Operation(*operation), source);
                    }
                }
                Instruction::Call { host, span, .. } => {
                    let host = functions.host_at(*host);
                    if let TexelForm::Wgsl { source, cost } = &host.form {
                        survey.operation_count += cost;
                        survey.helpers.insert(HelperId::Host(host.id), source);
                    } else {
                        errors.push(constant_only(&host.name, span.clone()));
                    }
                }
            }
        }
        if survey.operation_count > MAX_OPERATIONS {
            errors.push(too_many_operations(survey.operation_count, span));
        }
        if errors.is_empty() {
            return Ok(survey);
        }
        errors.sort_by_key(|error| error.span().start);
        // A call on a vector is an instruction for each lane, and so has made equal errors.
        errors.dedup();
        Err(errors)
    }
}

fn constant_only(function: &str, span: Range<usize>) -> Error {
    let message = format!("`{function}` works only on constants, and cannot run per texel");
    Error::new(CONSTANT_ONLY, message, span)
        .with_help("compute it beforehand, or register it with a decomposition or a WGSL body")
}

fn too_many_operations(count: usize, span: Range<usize>) -> Error {
    let message =
        format!("this expression does {count} operations per texel, and the limit is 10,000");
    Error::new(LIMIT, message, span).with_help("split it into several expressions")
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
    inputs: &'a [Input],
    /// The WGSL that reads each instruction so far. A constant's is empty, since how it is spelt
    /// depends on what reads it.
    names: Vec<String>,
    statements: String,
    statement_count: usize,
    calls_from_bits: bool,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program, inputs: &'a [Input]) -> Self {
        Self {
            program,
            inputs,
            names: Vec::with_capacity(program.instructions.len()),
            statements: String::new(),
            statement_count: 0,
            calls_from_bits: false,
        }
    }

    fn declare_all(&mut self) {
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
                    let arguments = self.read_numbers(arguments);
                    self.declare(&format!("{}({arguments})", host.wgsl_name()))
                }
            };
            self.names.push(name);
        }
    }

    fn result(&mut self) -> String {
        let result = self.program.result;
        let lanes = self.read_numbers(result.lanes());
        match result.ty {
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
            ScalarKind::Float => self.number(f32::from_bits(word)),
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

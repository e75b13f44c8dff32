use std::collections::{BTreeMap, HashMap};

use crate::error::{CONSTANT_ONLY, Error, LIMIT};
use crate::functions::Form;
use crate::lower::Lane;
use crate::operation::Sort;
use crate::program::{Instruction, Program, Recorder, Target};
use crate::{Expr, Functions, Type};

pub(crate) const MAX_OPERATIONS: usize = 10_000;

/// WGSL has no literal for infinity or NaN, and refuses a constant expression that makes one.
const FROM_BITS: &str = "\
fn ex_from_bits(bits: u32) -> f32 {
    return bitcast<f32>(bits);
}
";

/// An expression as WGSL, in pieces to splice into a shader. Every name that it declares starts with `ex_`.
///
/// ```
/// use texgraph_expr::{Expr, Functions, Type};
///
/// let expr = Expr::parse("wave^2 * (1 + 2)")?;
/// let wgsl = expr.to_wgsl(&Functions::default(), |_| Some((Type::Float, "w".to_owned()))).unwrap();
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

    /// One scalar `let ex_N = …;` per line, with no branches, to go in a function before the result is used.
    pub fn statements(&self) -> &str {
        &self.statements
    }

    /// A WGSL expression for the value.
    pub fn result(&self) -> &str {
        &self.result
    }

    /// The functions that the statements and the result call, to go at module level. Among expressions written with the
    /// same [`Functions`], helpers with the same name have the same text.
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
    mut names: impl FnMut(&str) -> Option<(Type, String)>,
) -> Result<Wgsl, Vec<Error>> {
    let recorder = Recorder::new(Target::Wgsl);
    let mut inputs = Vec::new();
    let mut positions = HashMap::new();
    let program = recorder.record(expr, functions, |name| {
        let input = names(name)?;
        let kind = input.0;
        let position = *positions.entry(input).or_insert_with_key(|input| {
            inputs.push(input.clone());
            inputs.len() - 1
        });
        Some(recorder.input(position, kind))
    })?;
    let (helpers, operation_count) = survey(expr, &program, functions)?;
    let (statements, result, needs_from_bits) = print(&program, &inputs);
    let helpers = if needs_from_bits {
        helpers + FROM_BITS
    } else {
        helpers
    };
    Ok(Wgsl {
        result_type: program.result.kind,
        statements,
        result,
        helpers,
        operation_count,
    })
}

/// Finds the helpers that a program reaches and the operations that it does, or why it cannot be WGSL.
fn survey(
    expr: &Expr,
    program: &Program,
    functions: &Functions,
) -> Result<(String, usize), Vec<Error>> {
    let mut helpers = BTreeMap::new();
    let mut count = 0;
    let mut errors = Vec::new();
    for instruction in &program.instructions {
        match instruction {
            Instruction::Constant(_) | Instruction::Input { .. } => {}
            Instruction::Apply(operation, _) => match operation.helper() {
                Some(helper) => {
                    helpers.insert((0, *operation as usize), helper.source);
                    count += helper.cost;
                }
                None => count += 1,
            },
            Instruction::Call { host, span, .. } => {
                let host = functions.host_at(*host);
                if let Form::Wgsl { source, cost } = &host.form {
                    helpers.insert((1, host.index), source);
                    count += cost;
                } else {
                    let message = format!(
                        "`{}` works only on constants, and cannot run per texel",
                        host.name
                    );
                    let help =
                        "compute it beforehand, or register it with a decomposition or a WGSL body";
                    errors.push(Error::new(CONSTANT_ONLY, message, span.clone()).with_help(help));
                }
            }
        }
    }
    if count > MAX_OPERATIONS {
        let message =
            format!("this expression does {count} operations per texel, and the limit is 10,000");
        errors.push(
            Error::new(LIMIT, message, expr.span()).with_help("split it into several expressions"),
        );
    }
    errors.sort_by_key(|error| error.span().start);
    errors.dedup();
    if errors.is_empty() {
        Ok((helpers.into_values().collect(), count))
    } else {
        Err(errors)
    }
}

/// Gives the statements, the result, and whether they call `ex_from_bits`.
fn print(program: &Program, inputs: &[(Type, String)]) -> (String, String, bool) {
    let needs_from_bits = std::cell::Cell::new(false);
    let spell =
        |names: &[String], lane: Lane, sort| match (&program.instructions[lane as usize], sort) {
            (Instruction::Constant(word), Sort::Bool) => (*word != 0).to_string(),
            (Instruction::Constant(word), Sort::Bits) => format!("{word}u"),
            (&Instruction::Constant(word), Sort::Float) => match f32::from_bits(word) {
                // The shortest decimal for the largest `f32` lies above it, and browsers refuse such a literal.
                f32::MAX => "3.4028234e38f".to_owned(),
                f32::MIN => "-3.4028234e38f".to_owned(),
                number if number.is_finite() => format!("{number:?}f"),
                number => {
                    needs_from_bits.set(true);
                    // Machines differ in the NaN that they make, and the text must not.
                    format!(
                        "ex_from_bits({:#x}u)",
                        if number.is_nan() { 0x7fc0_0000 } else { word }
                    )
                }
            },
            _ => names[lane as usize].clone(),
        };
    let mut names = Vec::with_capacity(program.instructions.len());
    let mut statements = String::new();
    let mut declared = 0;
    let mut declare = |value: String| {
        let name = format!("ex_{declared}");
        declared += 1;
        statements.extend(["let ", &name, " = ", &value, ";\n"]);
        name
    };
    let list = |names: &[String], lanes: &[Lane]| {
        lanes
            .iter()
            .map(|&lane| spell(names, lane, Sort::Float))
            .collect::<Vec<_>>()
            .join(", ")
    };
    for instruction in &program.instructions {
        names.push(match instruction {
            Instruction::Constant(_) => String::new(),
            Instruction::Input { input, lane } => component(&inputs[*input], *lane),
            Instruction::Apply(operation, operands) => {
                declare(operation.wgsl(|position, sort| spell(&names, operands[position], sort)))
            }
            Instruction::Call {
                host, arguments, ..
            } => declare(format!("ex_host_{host}({})", list(&names, arguments))),
        });
    }
    let lanes = list(&names, program.result.used_lanes());
    let result = match program.result.kind {
        Type::Float => lanes,
        kind => format!("{}({lanes})", kind.wgsl()),
    };
    (statements, result, needs_from_bits.get())
}

fn component((kind, identifier): &(Type, String), lane: usize) -> String {
    let letter = ["x", "y", "z", "w"][lane % kind.side()];
    match kind {
        Type::Float => identifier.clone(),
        _ if kind.is_matrix() => format!("{identifier}[{}].{letter}", lane / kind.side()),
        _ => format!("{identifier}.{letter}"),
    }
}

//! The `expr` node: an expression becomes a kernel.

use super::Lowering;
use crate::meaning::{self, Meaning};
use crate::op::Argument;
use crate::program::Slot;
use crate::wgsl::{Function, Specialisation};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use texgraph_expr::{self as expr, Expr, Type};
use texgraph_graph_model::{Code, Diagnostic, Kernel, Kind, Name, Operand, Port, Severity, Value};

const BOUND: [(&str, Type, &str); 5] = [
    ("uv", Type::Vec2, "uv"),
    ("x", Type::Float, "uv.x"),
    ("y", Type::Float, "uv.y"),
    ("time", Type::Float, "time"),
    ("resolution", Type::Vec2, "resolution"),
];

/// Every instance of a node repeats its complaints, and one code can hold thousands.
const MOST_COMPLAINTS: usize = 100;

/// What feeds each port but `code`.
type Signature = Vec<Input>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Input {
    name: Name,
    /// An error upstream may hide it.
    kind: Option<Kind>,
    meaning: Meaning,
}

/// What each code comes to with each signature, since many nodes share both.
pub(super) type Memo = HashMap<(Name, Signature), Rc<Translation>>;

#[derive(Default)]
pub(super) struct Translation {
    function: Option<Arc<Function>>,
    meaning: Meaning,
    /// Each with its bytes in the code.
    complaints: Vec<(Diagnostic, std::ops::Range<usize>)>,
}

fn unplaced(error: &expr::Error) -> Diagnostic {
    error.help().into_iter().fold(
        Diagnostic::error(Code::new(error.code()), error.message()),
        Diagnostic::with_help,
    )
}

pub(super) fn placed(error: &expr::Error, text: &Name) -> Diagnostic {
    unplaced(error).at(text.span().within_string(error.span()))
}

impl Lowering<'_> {
    pub(super) fn expression(&mut self, ports: &Kernel, inputs: &[Operand]) -> Slot {
        let Some((Operand::Constant(Value::Text(code)), inputs)) = inputs.split_first() else {
            return Slot::default();
        };
        let input = |(port, operand): (&Port, &Operand)| Input {
            name: port.name.clone(),
            kind: self.program.kind(operand),
            meaning: self.program.meaning(operand),
        };
        let signature: Signature = ports.inputs[1..].iter().zip(inputs).map(input).collect();
        let key = (code.clone(), signature);
        let translation = self.expressions.get(&key).cloned().unwrap_or_else(|| {
            let translation = Rc::new(self.translate(code, &key.1));
            self.expressions.insert(key.clone(), translation.clone());
            translation
        });
        for (complaint, range) in &translation.complaints {
            self.complain(
                complaint
                    .clone()
                    .on_port("code")
                    .at(code.span().within_string(range.clone())),
            );
        }
        let Some(function) = translation.function.clone() else {
            return Slot::default();
        };
        let kind = Some(function.outputs[0]);
        let arguments: Option<Vec<Argument>> = inputs
            .iter()
            .zip(&key.1)
            .map(|(operand, input)| self.texel(operand, input.kind?))
            .collect();
        let value = arguments.map(|mut arguments| {
            self.pack(&mut arguments);
            self.call(function, arguments, self.program.size)
        });
        Slot {
            kind,
            value,
            meaning: translation.meaning,
        }
    }

    fn translate(&mut self, code: &str, signature: &Signature) -> Translation {
        let expression = match Expr::parse(code) {
            Ok(expression) => expression,
            Err(error) => {
                return Translation {
                    complaints: vec![(unplaced(&error), error.span())],
                    ..Translation::default()
                };
            }
        };
        let warnings = expression.warnings().iter().map(|warning| {
            (
                unplaced(warning).with_severity(Severity::Warning),
                warning.span(),
            )
        });
        let mut complaints: Vec<_> = warnings.take(MOST_COMPLAINTS).collect();
        let positions: HashMap<&str, usize> = signature
            .iter()
            .map(|input| input.name.as_str())
            .zip(0..)
            .collect();
        let wgsl =
            expression.to_kernel_wgsl(&self.compiler.functions, |name| match positions.get(name) {
                Some(&position) => Some((
                    Type::of_lanes(signature[position].kind?.channels()?)?,
                    format!("p{position}"),
                )),
                None => BOUND
                    .iter()
                    .find(|bound| bound.0 == name)
                    .map(|&(_, of, text)| (of, text.into())),
            });
        let kernel = wgsl.map_err(|errors| {
            for error in &errors {
                if complaints.len() > MOST_COMPLAINTS {
                    break;
                }
                match code
                    .get(error.span())
                    .filter(|_| error.code() == Code::UNKNOWN_NAME.as_str())
                {
                    // Its kind is hidden by a fault that has been reported.
                    Some(name) if positions.contains_key(name) => {}
                    Some(name) => complaints.push((unknown_name(name, signature), error.span())),
                    None => complaints.push((unplaced(error), error.span())),
                }
            }
        });
        let Some(wgsl) = kernel
            .ok()
            .filter(|_| signature.iter().all(|input| input.kind.is_some()))
        else {
            return Translation {
                complaints,
                ..Translation::default()
            };
        };
        let given = |name: &str| match positions.get(name) {
            Some(&position) => (
                signature[position].kind.unwrap_or(Kind::Float),
                signature[position].meaning,
            ),
            None if matches!(name, "uv" | "resolution") => (Kind::Vec2, Meaning::default()),
            None => (Kind::Float, Meaning::default()),
        };
        let built = result_kind(&wgsl).and_then(|kind| {
            let (kind, meaning) = match kind {
                Kind::Vec3 | Kind::Vec4 => meaning::of_expression(&expression, kind, given),
                _ => (kind, Meaning::default()),
            };
            let kernel = as_kernel(&wgsl, signature, kind);
            let function =
                self.compiler
                    .function("expr", &kernel, &Specialisation::of(Kind::Float))?;
            // A host's functions bring WGSL of their own.
            complaints.extend(
                function
                    .warnings(&kernel)
                    .map(|warning| (warning, 0..code.len())),
            );
            Ok((function, meaning))
        });
        match built {
            Ok((function, meaning)) => Translation {
                function: Some(function),
                meaning,
                complaints,
            },
            Err(error) => {
                complaints.push((error, 0..code.len()));
                Translation {
                    complaints,
                    ..Translation::default()
                }
            }
        }
    }
}

fn result_kind(wgsl: &expr::Wgsl) -> Result<Kind, Diagnostic> {
    match wgsl.result_type() {
        Type::Float => Ok(Kind::Float),
        Type::Vec2 => Ok(Kind::Vec2),
        Type::Vec3 => Ok(Kind::Vec3),
        Type::Vec4 => Ok(Kind::Vec4),
        _ => {
            let error = Diagnostic::error(
                Code::WRONG_KIND,
                "this gives a matrix, which no image can hold",
            );
            Err(error.with_help("multiply it by a vector"))
        }
    }
}

fn as_kernel(wgsl: &expr::Wgsl, signature: &Signature, kind: Kind) -> Kernel {
    let mut kernel = Kernel::default();
    let port = |(position, input): (usize, &Input)| {
        Port::new(format!("p{position}"), input.kind.unwrap_or(Kind::Float))
    };
    kernel.inputs = signature.iter().enumerate().map(port).collect();
    kernel.outputs = vec![Port::new("out", kind)];
    kernel.helpers = wgsl.helpers().into();
    kernel.body = format!("{}    out = {};", wgsl.statements(), wgsl.result()).into();
    kernel
}

fn unknown_name(name: &str, signature: &Signature) -> Diagnostic {
    let known = signature
        .iter()
        .map(|input| input.name.as_str())
        .chain(["time", "resolution"]);
    let help = texgraph_graph_model::did_you_mean(name, known.filter(|_| name.len() > 1));
    Diagnostic::error(Code::UNKNOWN_NAME, format!("`{name}` has no wire or value on this node")).with_help(
        match (name, help) {
            ("true" | "false", _) => "write 1 for true, and 0 for false".into(),
            (_, Some(help)) => help,
            _ => format!("feed it under `values`, or under `wires`: `\"{name}\": \"{name}\"` for a node, and `\"${name}\"` for an input"),
        },
    )
}

//! The `=` key.

use std::collections::HashMap;
use texgraph_expr::{self as expr, Expr, Functions};
use texgraph_flatten::{Answers, Claim, Setting, SubGraphScope, SubGraphValues};
use texgraph_graph_model::{Code, Diagnostic, Graph, Name, Port, Severity, Value};

/// `"=radius": "Amount * 0.5"` is that expression over the enclosing graph's settings, `time` and `resolution`.
#[derive(Default)]
pub struct Expressions {
    functions: Functions,
    parsed: HashMap<String, Result<Expr, expr::Error>>,
    unknown_names: usize,
}

/// Only so many faults are reported, so later ones need no costly suggestion.
const MOST_SUGGESTIONS: usize = 1000;
/// Each complaint is placed by a walk along the text, and one expression can hold thousands.
const MOST_COMPLAINTS: usize = 100;

impl Expressions {
    /// Expressions that may call a host's own functions.
    pub fn new(functions: Functions) -> Self {
        Self {
            functions,
            ..Self::default()
        }
    }

    fn answer(&mut self, scope: &SubGraphScope, claim: &Claim, answers: &mut Answers) {
        let (port, written) = (claim.port(), claim.value());
        let Some(text) = written.as_text() else {
            let message = format!(
                "`{}` takes an expression in quotes, not {}",
                claim.key(),
                written.describe()
            );
            let help = format!(
                "put it in quotes, or type a plain value under the key `\"{}\"`",
                port.name
            );
            return answers.report(
                claim,
                Diagnostic::error(Code::BAD_EXPRESSION, message).with_help(help),
            );
        };
        let placed = |error: &expr::Error| {
            let diagnostic = Diagnostic::error(Code::new(error.code()), error.message());
            error
                .help()
                .into_iter()
                .fold(diagnostic, Diagnostic::with_help)
                .at(written.span().within_string(error.span()))
        };
        if !self.parsed.contains_key(text) {
            self.parsed.insert(text.into(), Expr::parse(text));
        }
        let expression = match &self.parsed[text] {
            Ok(expression) => expression,
            Err(error) => return answers.report(claim, placed(error)),
        };
        for warning in expression.warnings().iter().take(MOST_COMPLAINTS) {
            answers.report(claim, placed(warning).with_severity(Severity::Warning));
        }

        // An input that cannot be read hides the built-in of its name all the same, so it is noted here.
        let mut unreadable = false;
        let result = expression.eval(&self.functions, |name| match (scope.setting(name), name) {
            (Some(setting), _) => read(setting).or_else(|| {
                unreadable = true;
                None
            }),
            (None, "time") => Some(expr::Value::Float(scope.time())),
            (None, "resolution") => Some(expr::Value::Vec2(scope.size().map(|side| side as f32))),
            (None, _) => None,
        });
        match result {
            Ok(_) if unreadable => {}
            Ok(value) => match Value::from_numbers(value.as_slice())
                .filter(|_| !value.value_type().is_matrix())
            {
                Some(value) => answers.set(&port.name, value),
                None => {
                    let error = Diagnostic::error(
                        Code::WRONG_KIND,
                        "this gives a matrix, which no port can hold",
                    );
                    answers.report(claim, error.with_help("multiply it by a vector"));
                }
            },
            Err(errors) => {
                let name_in = |error: &expr::Error| {
                    text.get(error.span())
                        .filter(|_| error.code() == Code::UNKNOWN_NAME.as_str())
                };
                let is_own = |error: &&expr::Error| {
                    name_in(error).is_none_or(|name| scope.setting(name).is_none())
                };
                for error in errors.iter().filter(is_own).take(MOST_COMPLAINTS) {
                    match name_in(error) {
                        Some(name) => {
                            self.unknown_names += 1;
                            let inputs = if self.unknown_names > MOST_SUGGESTIONS {
                                &[][..]
                            } else {
                                &scope.graph().inputs
                            };
                            answers.report(
                                claim,
                                unknown_name(scope, name, inputs).at(placed(error).span().clone()),
                            )
                        }
                        None => answers.report(claim, placed(error)),
                    }
                }
            }
        }
        let mut reported = Vec::new();
        for (name, range) in expression.free_names().filter(|_| unreadable) {
            let error = scope
                .setting(name)
                .and_then(|setting| why_unreadable(name, setting));
            if let Some(error) =
                error.filter(|_| reported.len() < MOST_COMPLAINTS && !reported.contains(&name))
            {
                reported.push(name);
                answers.report(claim, error.at(written.span().within_string(range)));
            }
        }
    }
}

fn read(setting: Setting) -> Option<expr::Value> {
    let Setting::Constant(value) = setting else {
        return None;
    };
    expr::Value::from_slice(value.as_read().channels())
}

fn why_unreadable(name: &str, setting: Setting) -> Option<Diagnostic> {
    match setting {
        Setting::Constant(value) if read(setting).is_none() => {
            let message = format!(
                "`{name}` is a {}, which an expression cannot read",
                value.kind()
            );
            Some(
                Diagnostic::error(Code::WRONG_KIND, message)
                    .with_help(format!("wire it to the port instead, as `\"${name}\"`")),
            )
        }
        Setting::Image => {
            let message = format!(
                "an expression on a port needs `{name}` to be a constant, but here it is an image"
            );
            let help = format!(
                "give `{name}` a constant, or wire it into an `expr` node, which runs per texel"
            );
            Some(Diagnostic::error(Code::NEEDS_CONSTANT, message).with_help(help))
        }
        _ => None,
    }
}

fn unknown_name(scope: &SubGraphScope, name: &str, inputs: &[Port]) -> Diagnostic {
    let graph = scope
        .type_name()
        .map_or("this graph".into(), |name| format!("`{name}`"));
    let error = Diagnostic::error(Code::UNKNOWN_NAME, format!("{graph} has no input `{name}`"));
    if matches!(name, "x" | "y" | "uv") || scope.graph().nodes.contains_key(name) {
        return error
            .with_help("an expression on a port gives one value for the whole image; per texel, use an `expr` node");
    }
    let inputs = inputs.iter().map(|port| port.name.as_str());
    error.with_suggestion(name, inputs.chain(["time", "resolution", "pi", "tau"]))
}

impl SubGraphValues for Expressions {
    fn prepare(&mut self, _authored: &Graph) -> Vec<Diagnostic> {
        // An editor's session would otherwise keep every expression that was ever typed.
        self.parsed.clear();
        self.unknown_names = 0;
        Vec::new()
    }

    fn claims(&self, port: &Port, key: &str) -> bool {
        key.strip_prefix('=') == Some(&port.name)
    }

    fn resolve(&mut self, scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        let mut answers = Answers::default();
        claims
            .iter()
            .for_each(|claim| self.answer(scope, claim, &mut answers));
        answers
    }

    fn reads(&self, claim: &Claim) -> Option<Vec<Name>> {
        let expression = Expr::parse(claim.value().as_text()?).ok()?;
        Some(
            expression
                .free_names()
                .map(|(name, range)| Name::new(name, claim.value().span().within_string(range)))
                .collect(),
        )
    }
}

//! The `=` key, which computes a port's constant with an expression.

use std::collections::HashMap;
use texgraph_expr::{self as expr, Expr, Functions};
use texgraph_flatten::{Answers, Claim, Setting, SubGraphScope, SubGraphValues};
use texgraph_graph_model::{Code, Diagnostic, Graph, Name, Port, Severity, Span, Value};

/// Only so many errors are ever shown, so later unknown names need no costly suggestion.
const MAX_SUGGESTIONS: usize = 1000;
/// Finding a diagnostic's span is a walk along the text, and one expression can hold thousands.
const MAX_DIAGNOSTICS: usize = 100;

/// `"=radius": "Amount * 0.5"` is that expression over the enclosing graph's settings, `time`,
/// `resolution` and the node's `iteration`.
#[derive(Default)]
pub struct Expressions {
    functions: Functions,
    /// Each text is parsed once a walk, however many instances have it.
    parsed: HashMap<String, Result<Expr, expr::Error>>,
    /// How many unknown names this walk has met.
    unknown_names: usize,
}

impl Expressions {
    /// Expressions that may call a host's own functions.
    pub fn new(functions: Functions) -> Self {
        Self {
            functions,
            ..Self::default()
        }
    }

    fn answer(&mut self, scope: &SubGraphScope, claim: &Claim, answers: &mut Answers) {
        let Some(text) = claim.value().as_text() else {
            answers.report(claim, not_a_string(claim));
            return;
        };
        if !self.parsed.contains_key(text) {
            self.parsed.insert(text.into(), Expr::parse(text));
        }
        let expression = match &self.parsed[text] {
            Ok(expression) => expression,
            Err(error) => {
                answers.report(claim, to_diagnostic(claim, error));
                return;
            }
        };
        for warning in expression.warnings().iter().take(MAX_DIAGNOSTICS) {
            let warning = to_diagnostic(claim, warning).with_severity(Severity::Warning);
            answers.report(claim, warning);
        }

        // An input that cannot be read still hides the built-in of its name. The evaluator would
        // fall back to that built-in, so its result is then not used.
        let mut met_unreadable_input = false;
        let result = expression.eval(&self.functions, |name| {
            let Some(setting) = scope.setting(name) else {
                return read_built_in(scope, name);
            };
            let value = read_setting(setting);
            met_unreadable_input |= value.is_none();
            value
        });

        match result {
            Ok(_) if met_unreadable_input => {}
            Ok(value) => match to_constant(value) {
                Ok(value) => answers.set(&claim.port().name, value),
                Err(error) => answers.report(claim, error),
            },
            Err(errors) => self.report_errors(scope, claim, &errors, answers),
        }
        if met_unreadable_input && let Ok(expression) = &self.parsed[text] {
            report_unreadable_inputs(scope, claim, expression, answers);
        }
    }

    /// Reports why an expression could not be evaluated, other than for inputs that it cannot read.
    fn report_errors(
        &mut self,
        scope: &SubGraphScope,
        claim: &Claim,
        errors: &[expr::Error],
        answers: &mut Answers,
    ) {
        let is_about_input = |error: &expr::Error| {
            unbound_name(claim, error).is_some_and(|name| scope.setting(name).is_some())
        };
        let others = errors.iter().filter(|error| !is_about_input(error));
        for error in others.take(MAX_DIAGNOSTICS) {
            let diagnostic = match unbound_name(claim, error) {
                Some(name) => self.unknown_name(scope, name).at(span_of(claim, error)),
                None => to_diagnostic(claim, error),
            };
            answers.report(claim, diagnostic);
        }
    }

    fn unknown_name(&mut self, scope: &SubGraphScope, name: &str) -> Diagnostic {
        self.unknown_names += 1;
        let message = match scope.type_name() {
            Some(graph) => format!("`{graph}` has no input `{name}`"),
            None => format!("this graph has no input `{name}`"),
        };
        let error = Diagnostic::error(Code::UNKNOWN_NAME, message);
        if name == "iteration" {
            let help = "only the other keys of a node with a `repeat` can read its round; to use \
                it inside a repeated sub-graph, give that an input, and set it with a key";
            return error.with_help(help);
        }
        let is_an_image =
            matches!(name, "x" | "y" | "uv") || scope.graph().nodes.contains_key(name);
        if is_an_image {
            let help = "an expression on a port gives one value for the whole image; per texel, \
                use an `expr` node";
            return error.with_help(help);
        }

        let inputs: &[Port] = if self.unknown_names <= MAX_SUGGESTIONS {
            &scope.graph().inputs
        } else {
            &[]
        };
        let inputs = inputs.iter().map(|port| port.name.as_str());
        let built_in = ["time", "resolution", "iteration", "pi", "tau"];
        error.with_suggestion(name, inputs.chain(built_in))
    }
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
        for claim in claims {
            self.answer(scope, claim, &mut answers);
        }
        answers
    }

    fn reads(&self, claim: &Claim) -> Option<Vec<Name>> {
        let written = claim.value();
        let expression = Expr::parse(written.as_text()?).ok()?;
        let names = expression
            .free_names()
            .map(|(name, range)| Name::new(name, written.span().within_string(range)));
        Some(names.collect())
    }
}

fn read_built_in(scope: &SubGraphScope, name: &str) -> Option<expr::Value> {
    match name {
        "time" => Some(expr::Value::Float(scope.time())),
        "resolution" => Some(expr::Value::Vec2(scope.size().map(|side| side as f32))),
        "iteration" => Some(expr::Value::Float(scope.iteration()? as f32)),
        _ => None,
    }
}

/// A setting's value, if it is a constant that is made of numbers.
fn read_setting(setting: Setting) -> Option<expr::Value> {
    let Setting::Constant(value) = setting else {
        return None;
    };
    expr::Value::from_slice(value.as_read().channels())
}

fn to_constant(value: expr::Value) -> Result<Value, Diagnostic> {
    match Value::from_numbers(value.as_slice()) {
        Some(constant) if !value.value_type().is_matrix() => Ok(constant),
        _ => {
            let message = "this gives a matrix, which no port can hold";
            Err(Diagnostic::error(Code::WRONG_KIND, message).with_help("multiply it by a vector"))
        }
    }
}

/// Reports the first use of each input that an expression cannot read.
fn report_unreadable_inputs(
    scope: &SubGraphScope,
    claim: &Claim,
    expression: &Expr,
    answers: &mut Answers,
) {
    let mut reported = Vec::new();
    for (name, range) in expression.free_names() {
        if let Some(setting) = scope.setting(name)
            && reported.len() < MAX_DIAGNOSTICS
            && !reported.contains(&name)
            && let Some(error) = why_unreadable(name, setting)
        {
            reported.push(name);
            answers.report(claim, error.at(claim.value().span().within_string(range)));
        }
    }
}

/// `None` for a setting that can be read, and for a broken one, which has its own error.
fn why_unreadable(name: &str, setting: Setting) -> Option<Diagnostic> {
    match setting {
        Setting::Constant(value) if read_setting(setting).is_none() => {
            let kind = value.kind();
            let message = format!("`{name}` is a {kind}, which an expression cannot read");
            let help = format!("wire it to the port instead, as `\"${name}\"`");
            Some(Diagnostic::error(Code::WRONG_KIND, message).with_help(help))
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

fn not_a_string(claim: &Claim) -> Diagnostic {
    let key = claim.key();
    let port = &claim.port().name;
    let given = claim.value().describe();
    let message = format!("`{key}` takes an expression in quotes, not {given}");
    let help = format!("put it in quotes, or type a plain value under the key `\"{port}\"`");
    Diagnostic::error(Code::BAD_EXPRESSION, message).with_help(help)
}

/// The name that the evaluator found no value for, if that is what an error is about.
fn unbound_name<'a>(claim: &Claim<'a>, error: &expr::Error) -> Option<&'a str> {
    if error.code() != Code::UNKNOWN_NAME.as_str() {
        return None;
    }
    claim.value().as_text()?.get(error.span())
}

/// Where in the graph's file an error of a claim's expression is.
fn span_of(claim: &Claim, error: &expr::Error) -> Span {
    claim.value().span().within_string(error.span())
}

fn to_diagnostic(claim: &Claim, error: &expr::Error) -> Diagnostic {
    let mut diagnostic = Diagnostic::error(Code::new(error.code()), error.message());
    if let Some(help) = error.help() {
        diagnostic = diagnostic.with_help(help);
    }
    diagnostic.at(span_of(claim, error))
}

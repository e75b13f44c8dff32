//! The `expr` node: an expression becomes a kernel.
//!
//! The node's first input is the code, and it has one more for each name that the code leaves
//! free. In the kernel those are called `p0`, `p1` and so on, so no name can clash with WGSL's.

use super::{Compiler, Lowering, Variable};
use crate::meaning::{self, Meaning};
use crate::op::{Argument, ValueId};
use crate::program::Slot;
use crate::wgsl::{Function, Specialisation};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use texgraph_expr::{self as expr, Expr, Type};
use texgraph_graph_model::{
    Code, Diagnostic, Kernel, Kind, Name, Operand, Port, Severity, Value, did_you_mean,
};

/// The names that need no input, each with its type and its WGSL.
const BUILT_IN_NAMES: [(&str, Type, &str); 5] = [
    ("uv", Type::Vec2, "uv"),
    ("x", Type::Float, "uv.x"),
    ("y", Type::Float, "uv.y"),
    ("time", Type::Float, "time"),
    ("resolution", Type::Vec2, "resolution"),
];

/// Every instance of a node repeats its diagnostics, and one code can hold thousands.
const MAX_DIAGNOSTICS: usize = 100;

/// The translation of each code with each list of inputs, since many nodes share both.
pub(super) type Memo = HashMap<(Name, Vec<Input>), Rc<Translation>>;

/// What feeds one port other than `code`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Input {
    name: Name,
    /// An error upstream may hide it.
    kind: Option<Kind>,
    meaning: Meaning,
}

/// What some code comes to, with some inputs.
#[derive(Default)]
pub(super) struct Translation {
    /// There is none after an error.
    function: Option<Arc<Function>>,
    meaning: Meaning,
    /// Each with its bytes in the code. Nodes in different files share this, so it holds no span.
    diagnostics: Vec<(Diagnostic, Range<usize>)>,
}

impl Lowering<'_> {
    pub(super) fn expression(&mut self, ports: &Kernel, inputs: &[Operand]) -> Slot {
        let Some((Operand::Constant(Value::Text(code)), operands)) = inputs.split_first() else {
            return Slot::default();
        };
        let translation = self.translation(code, &ports.inputs[1..], operands);
        for (diagnostic, range) in &translation.diagnostics {
            let span = code.span().within_string(range.clone());
            self.report(diagnostic.clone().on_port("code").at(span));
        }

        let Some(function) = translation.function.clone() else {
            return Slot::default();
        };
        Slot {
            kind: Some(function.outputs[0]),
            value: self.call_expression(function, operands),
            meaning: translation.meaning,
        }
    }

    fn call_expression(
        &mut self,
        function: Arc<Function>,
        operands: &[Operand],
    ) -> Option<ValueId> {
        let mut arguments: Vec<Argument> = Vec::new();
        for operand in operands {
            arguments.push(self.texel(operand, self.program.kind(operand)?)?);
        }
        self.pack(&mut arguments);
        Some(self.call(function, arguments, self.program.size).output(0))
    }

    /// The translation of some code whose ports these operands feed. It is made only once.
    fn translation(
        &mut self,
        code: &Name,
        ports: &[Port],
        operands: &[Operand],
    ) -> Rc<Translation> {
        let mut inputs = Vec::new();
        for (port, operand) in ports.iter().zip(operands) {
            inputs.push(Input {
                name: port.name.clone(),
                kind: self.program.kind(operand),
                meaning: self.program.meaning(operand),
            });
        }
        let key = (code.clone(), inputs);
        if let Some(translation) = self.memos.expressions.get(&key) {
            return translation.clone();
        }
        let translation = Rc::new(self.compiler.translate(code, &Scope::new(&key.1)));
        if let Some(function) = &translation.function {
            let names = ports.iter().map(|port| port.name.clone()).collect();
            self.memos.codes.insert(function.key, (code.clone(), names));
        }
        self.memos.expressions.insert(key, translation.clone());
        translation
    }
}

impl Compiler {
    /// The function and the meaning of some code that is in no node, or else its first error.
    pub(super) fn translate_with(
        &mut self,
        code: &Name,
        variables: &[Variable],
    ) -> Result<(Arc<Function>, Meaning), Diagnostic> {
        let input = |variable: &Variable| Input {
            name: variable.name.clone(),
            kind: Some(variable.kind),
            meaning: variable.meaning,
        };
        let inputs: Vec<Input> = variables.iter().map(input).collect();
        let translation = self.translate(code, &Scope::new(&inputs));
        let mut diagnostics = translation.diagnostics.into_iter();
        if let Some((error, range)) = diagnostics.find(|(diagnostic, _)| diagnostic.is_error()) {
            return Err(error.at(code.span().within_string(range)));
        }
        let no_result = || Diagnostic::error(Code::BAD_EXPRESSION, "this gives no image");
        Ok((
            translation.function.ok_or_else(no_result)?,
            translation.meaning,
        ))
    }

    fn translate(&mut self, code: &str, scope: &Scope) -> Translation {
        let mut translation = Translation::default();

        // Parse the code.
        let expression = match Expr::parse(code) {
            Ok(expression) => expression,
            Err(error) => {
                translation.report(diagnostic_of(&error), error.span());
                return translation;
            }
        };
        for warning in expression.warnings().iter().take(MAX_DIAGNOSTICS) {
            let diagnostic = diagnostic_of(warning).with_severity(Severity::Warning);
            translation.report(diagnostic, warning.span());
        }

        // Check its types, and write it as WGSL.
        let wgsl = match expression.to_kernel_wgsl(&self.functions, |name| scope.wgsl_of(name)) {
            Ok(wgsl) => wgsl,
            Err(errors) => {
                translation.report_type_errors(&errors, code, scope);
                return translation;
            }
        };
        if scope.inputs.iter().any(|input| input.kind.is_none()) {
            return translation;
        }

        // Decide whether the result is a colour.
        let whole_code = 0..code.len();
        let (kind, meaning) = match result_kind(&wgsl) {
            Ok(kind @ (Kind::Vec3 | Kind::Vec4)) => {
                let functions = &self.functions;
                meaning::of_expression(&expression, functions, kind, |name| {
                    scope.kind_and_meaning(name)
                })
            }
            Ok(kind) => (kind, Meaning::default()),
            Err(error) => {
                translation.report(error, whole_code);
                return translation;
            }
        };

        // Check it as any kernel is checked, since a host's functions bring WGSL of their own.
        let kernel = as_kernel(&wgsl, scope.inputs, kind);
        let specialisation = Specialisation::of(Kind::Float);
        match self.function("expr", &kernel, &specialisation) {
            Ok(function) => {
                for warning in function.warnings(&kernel) {
                    translation.report(warning, whole_code.clone());
                }
                translation.function = Some(function);
                translation.meaning = meaning;
            }
            Err(error) => translation.report(error, whole_code),
        }
        translation
    }
}

impl Translation {
    fn report(&mut self, diagnostic: Diagnostic, range: Range<usize>) {
        self.diagnostics.push((diagnostic, range));
    }

    fn report_type_errors(&mut self, errors: &[expr::Error], code: &str, scope: &Scope) {
        for error in errors {
            if self.diagnostics.len() > MAX_DIAGNOSTICS {
                break;
            }
            let is_unknown_name = error.code() == Code::UNKNOWN_NAME.as_str();
            let diagnostic = match code.get(error.span()) {
                Some(name) if is_unknown_name => {
                    // An input is unknown only if an error, already reported, hides its kind.
                    if scope.positions.contains_key(name) {
                        continue;
                    }
                    unknown_name(name, scope.inputs)
                }
                _ => diagnostic_of(error),
            };
            self.report(diagnostic, error.span());
        }
    }
}

/// The names that an expression may use: its inputs, and then the built-in names.
struct Scope<'a> {
    inputs: &'a [Input],
    /// The position of each input, by its name.
    positions: HashMap<&'a str, usize>,
}

impl<'a> Scope<'a> {
    fn new(inputs: &'a [Input]) -> Self {
        let names = inputs.iter().map(|input| input.name.as_str());
        Self {
            inputs,
            positions: names.zip(0..).collect(),
        }
    }

    /// A name's type, and the WGSL that reads it.
    fn wgsl_of(&self, name: &str) -> Option<(Type, String)> {
        if let Some(&position) = self.positions.get(name) {
            let channels = self.inputs[position].kind?.channels()?;
            return Some((Type::of_lanes(channels)?, parameter(position)));
        }
        let &(_, built_in_type, wgsl) = BUILT_IN_NAMES.iter().find(|&&(own, ..)| own == name)?;
        Some((built_in_type, wgsl.into()))
    }

    fn kind_and_meaning(&self, name: &str) -> (Kind, Meaning) {
        match self.positions.get(name) {
            Some(&position) => {
                let input = &self.inputs[position];
                (input.kind.unwrap_or(Kind::Float), input.meaning)
            }
            None => (built_in_kind(name), Meaning::default()),
        }
    }
}

/// Whether an expression at a texel may use a name that nothing feeds.
pub fn is_built_in_name(name: &str) -> bool {
    matches!(name, "pi" | "tau") || BUILT_IN_NAMES.iter().any(|&(own, ..)| own == name)
}

/// The kind of a name that no input feeds.
pub(crate) fn built_in_kind(name: &str) -> Kind {
    match BUILT_IN_NAMES.iter().find(|&&(own, ..)| own == name) {
        Some((_, Type::Vec2, _)) => Kind::Vec2,
        _ => Kind::Float,
    }
}

/// An expression's error as a diagnostic, which has no span yet.
pub fn diagnostic_of(error: &expr::Error) -> Diagnostic {
    let diagnostic = Diagnostic::error(Code::new(error.code()), error.message());
    match error.help() {
        Some(help) => diagnostic.with_help(help),
        None => diagnostic,
    }
}

/// The kernel's name for an input.
fn parameter(position: usize) -> String {
    format!("p{position}")
}

fn result_kind(wgsl: &expr::Wgsl) -> Result<Kind, Diagnostic> {
    match wgsl.result_type() {
        Type::Float => Ok(Kind::Float),
        Type::Vec2 => Ok(Kind::Vec2),
        Type::Vec3 => Ok(Kind::Vec3),
        Type::Vec4 => Ok(Kind::Vec4),
        _ => {
            let message = "this gives a matrix, which no image can hold";
            Err(Diagnostic::error(Code::WRONG_KIND, message).with_help("multiply it by a vector"))
        }
    }
}

fn as_kernel(wgsl: &expr::Wgsl, inputs: &[Input], output: Kind) -> Kernel {
    let mut kernel = Kernel::default();
    for (position, input) in inputs.iter().enumerate() {
        let kind = input.kind.unwrap_or(Kind::Float);
        kernel.inputs.push(Port::new(parameter(position), kind));
    }
    kernel.outputs = vec![Port::new("out", output)];
    kernel.helpers = wgsl.helpers().into();
    kernel.body = format!("{}    out = {};", wgsl.statements(), wgsl.result()).into();
    kernel
}

fn unknown_name(name: &str, inputs: &[Input]) -> Diagnostic {
    let message = format!("`{name}` has no wire or value on this node");
    Diagnostic::error(Code::UNKNOWN_NAME, message).with_help(help_for_unknown(name, inputs))
}

fn help_for_unknown(name: &str, inputs: &[Input]) -> String {
    if matches!(name, "true" | "false") {
        return "write 1 for true, and 0 for false".into();
    }
    // A single letter is close to every other, so it gets no suggestion.
    let known = inputs.iter().map(|input| input.name.as_str());
    if name.len() > 1
        && let Some(suggestion) = did_you_mean(name, known.chain(["time", "resolution"]))
    {
        return suggestion;
    }
    format!(
        "feed it under `values`, or under `wires`: `\"{name}\": \"{name}\"` for a node, \
         and `\"${name}\"` for an input"
    )
}

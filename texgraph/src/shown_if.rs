//! A port's `shown_if`, which says when an editor shows it.
//!
//! It is an ordinary expression of the other inputs, with one addition: where a `Choice` is compared
//! with a name by `==` or `!=`, that name may be one of its options. A [`Condition`] finds those
//! places and the inputs' names. Evaluating and renaming both rewrite the text there.

use crate::Session;
use std::collections::BTreeMap;
use std::ops::Range;
use texgraph_expr::tree::{Form, Node, Operator};
use texgraph_expr::{self as expr, Expr, Functions};
use texgraph_graph_model::{Code, Diagnostic, Graph, Kind, Name, Port, Severity, Value};

/// Each check searches the inputs, so a file's later conditions get no warning.
const MOST_CHECKED: usize = 1000;

impl Session {
    /// Whether an editor should show `port`, which is one of `inputs`, by its `shown_if`.
    ///
    /// `value_of` gives what an input is set to, or `None` for an image. A port is shown if its
    /// condition reads an image or is broken. Compiling warns of a broken one.
    ///
    /// ```
    /// use texgraph::{Graph, Session, Value};
    ///
    /// let graph = Graph::parse(r#"Graph(inputs: {
    ///     "Weather": Choice(options: ["dry", "wet"]),
    ///     "Puddles": Float(shown_if: "Weather == wet"),
    /// })"#)?;
    /// let session = Session::default();
    /// let puddles = &graph.inputs[1];
    /// assert!(!session.is_shown(puddles, &graph.inputs, |port| Some(port.default_value())));
    /// assert!(session.is_shown(puddles, &graph.inputs, |_| Some(Value::Choice(1))));
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn is_shown(
        &self,
        port: &Port,
        inputs: &[Port],
        value_of: impl Fn(&Port) -> Option<Value>,
    ) -> bool {
        evaluate(port, inputs, &self.functions, value_of).unwrap_or(true)
    }
}

/// How a `shown_if` writes an option of a `Choice`: by its name where an expression can hold that,
/// and otherwise by its position.
///
/// ```
/// use texgraph::{Kind, Port, option_in_condition};
///
/// let mut mode = Port::new("Mode", Kind::Choice);
/// mode.options = vec!["soft light".into(), "2 x 2".into()];
/// assert_eq!(option_in_condition(&mode, 0), "soft_light");
/// assert_eq!(option_in_condition(&mode, 1), "1");
/// ```
pub fn option_in_condition(choice: &Port, position: usize) -> String {
    let word = choice.options.get(position);
    word.map(|option| option.replace(' ', "_"))
        .filter(|word| is_readable_name(word) && option_position(choice, word) == Some(position))
        .unwrap_or_else(|| position.to_string())
}

/// Whether an expression reads this text as one name.
pub(crate) fn is_readable_name(text: &str) -> bool {
    Expr::parse(text).is_ok_and(|parsed| parsed.root().form() == Form::Free(text))
}

/// The option that a name stands for, by the rule for typed values.
pub(crate) fn option_position(choice: &Port, name: &str) -> Option<usize> {
    match choice.read(&name.into()) {
        Ok(Value::Choice(position)) => Some(position as usize),
        _ => None,
    }
}

/// A warning for each broken `shown_if` of a file.
pub(crate) fn check_conditions(file: &Graph, functions: &Functions) -> Vec<Diagnostic> {
    let of_subgraphs = file.subgraphs.values().map(|graph| &graph.inputs);
    let of_kernels = file.kernels.values().map(|kernel| &kernel.inputs);
    let lists = [&file.inputs]
        .into_iter()
        .chain(of_subgraphs)
        .chain(of_kernels);
    let conditions = lists.flat_map(|inputs| {
        let ports = inputs.iter();
        ports.filter_map(move |port| Some((inputs, port, port.shown_if.as_ref()?)))
    });

    let mut warnings = Vec::new();
    for (inputs, port, text) in conditions.take(MOST_CHECKED) {
        let Err(cause) = evaluate(port, inputs, functions, |input| Some(input.default_value()))
        else {
            continue;
        };
        let message = format!(
            "`{}` is always shown, as its `shown_if` is broken: {}",
            port.name,
            cause.message()
        );
        let mut warning = Diagnostic::error(cause.code(), message)
            .with_severity(Severity::Warning)
            .on_port(&port.name)
            .at(text.span().clone());
        if let Some(help) = cause.help() {
            warning = warning.with_help(help);
        }
        warnings.push(warning);
    }
    warnings
}

fn evaluate(
    port: &Port,
    inputs: &[Port],
    functions: &Functions,
    value_of: impl Fn(&Port) -> Option<Value>,
) -> Result<bool, Diagnostic> {
    let Some(text) = &port.shown_if else {
        return Ok(true);
    };
    let condition = Condition::parse(text, inputs)?;
    for name in condition.names() {
        check_name(name, port, inputs)?;
    }

    let with_numbers = condition.rewritten(|mention| Some(mention.option?.to_string()));
    let read = |name: &str| {
        let input = inputs.iter().find(|input| input.name == name)?;
        expr::Value::from_slice(value_of(input)?.as_read().channels())
    };
    let expression = Expr::parse(&with_numbers).map_err(|error| to_diagnostic(&error))?;
    match expression.eval(functions, read) {
        Ok(expr::Value::Float(number)) => Ok(number != 0.0),
        Ok(_) => Err(
            Diagnostic::error(Code::WRONG_KIND, "it gives several numbers")
                .with_help("make them one, with `any` or `all`"),
        ),
        Err(errors) => Err(to_diagnostic(&errors[0])),
    }
}

/// Refuses a name that the condition of `port` cannot read.
fn check_name(name: &str, port: &Port, inputs: &[Port]) -> Result<(), Diagnostic> {
    match inputs.iter().find(|input| input.name == name) {
        Some(_) if port.name == name => Err(Diagnostic::error(
            Code::CYCLE,
            "it reads that input itself, which could not be changed once it was hidden",
        )),
        Some(input) if !input.kind.as_read().may_vary() => Err(Diagnostic::error(
            Code::WRONG_KIND,
            format!(
                "`{name}` is a {}, which an expression cannot read",
                input.kind
            ),
        )),
        None if !matches!(name, "pi" | "tau") => {
            let others = inputs.iter().filter(|input| input.name != port.name);
            let known = others.flat_map(|input| [&input.name].into_iter().chain(&input.options));
            let message = format!("there is no input or option `{name}`");
            Err(Diagnostic::error(Code::UNKNOWN_NAME, message).with_suggestion(name, known))
        }
        _ => Ok(()),
    }
}

fn to_diagnostic(error: &expr::Error) -> Diagnostic {
    let diagnostic = Diagnostic::error(Code::new(error.code()), error.message());
    match error.help() {
        Some(help) => diagnostic.with_help(help),
        None => diagnostic,
    }
}

/// The text of an expression on a port, with the places where it names inputs and options.
pub(crate) struct Condition<'a> {
    text: &'a str,
    /// By where they start.
    mentions: BTreeMap<usize, Mention>,
}

/// A place where a condition names an input, or one of its options.
pub(crate) struct Mention {
    range: Range<usize>,
    pub(crate) input: Name,
    /// The option's position, unless it is the input that is named.
    pub(crate) option: Option<usize>,
}

impl<'a> Condition<'a> {
    /// The options that it finds are those of the `Choice`s among `inputs`.
    pub(crate) fn parse(text: &'a str, inputs: &[Port]) -> Result<Self, Diagnostic> {
        let expression = Expr::parse(text).map_err(|error| to_diagnostic(&error))?;
        let mut mentions = BTreeMap::new();
        for node in expression.nodes() {
            if let Form::Binary(Operator::Equal | Operator::NotEqual, left, right) = node.form()
                && let Some(mention) = compared_option(left, right, inputs)
                    .or_else(|| compared_option(right, left, inputs))
            {
                mentions.insert(mention.range.start, mention);
            }
        }
        for (name, range) in expression.free_names() {
            mentions.entry(range.start).or_insert(Mention {
                range,
                input: name.into(),
                option: None,
            });
        }
        Ok(Self { text, mentions })
    }

    pub(crate) fn mentions(&self) -> impl Iterator<Item = &Mention> {
        self.mentions.values()
    }

    /// The names that it reads as inputs.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let of_inputs = self.mentions().filter(|mention| mention.option.is_none());
        of_inputs.map(|mention| mention.input.as_str())
    }

    /// The text, with other words for those mentions that are given any.
    pub(crate) fn rewritten(&self, replace: impl Fn(&Mention) -> Option<String>) -> String {
        let mut text = self.text.to_owned();
        for mention in self.mentions.values().rev() {
            if let Some(word) = replace(mention) {
                text.replace_range(mention.range.clone(), &word);
            }
        }
        text
    }
}

/// The option that one side of a comparison stands for, if the other side is a `Choice`.
fn compared_option(choice: Node, option: Node, inputs: &[Port]) -> Option<Mention> {
    let Form::Free(name) = choice.form() else {
        return None;
    };
    let is_the_choice = |input: &&Port| input.name == name && input.kind == Kind::Choice;
    let choice = inputs.iter().find(is_the_choice)?;
    let position = match option.form() {
        Form::Free(word) => option_position(choice, word)?,
        Form::Number(number) => (0..choice.options.len()).find(|&at| at as f64 == number)?,
        _ => return None,
    };
    Some(Mention {
        range: option.span(),
        input: choice.name.clone(),
        option: Some(position),
    })
}

//! A graph's named sets of values for its inputs.

use crate::Options;
use crate::options::Input;
use texgraph_graph_model::{Code, Diagnostic, Graph, Name, Ron, Severity, did_you_mean};

/// How many variants an error lists.
const MOST_LISTED: usize = 24;
/// How many wrong values are reported, since each may take a search for the name that was meant.
const MOST_REPORTED: usize = 100;

impl Options {
    /// These options, with the chosen variant's values for the inputs that they do not set.
    ///
    /// Every variant is checked. As with a node, a wrong value is an error only if it is needed.
    pub(crate) fn with_variant_of(&self, graph: &Graph, diagnostics: &mut Vec<Diagnostic>) -> Self {
        if let Some(name) = &self.variant
            && !graph.variants.contains_key(name)
        {
            diagnostics.push(unknown_variant(graph, name));
        }

        let mut options = self.clone();
        let mut found = Vec::new();
        for (variant, values) in &graph.variants {
            let is_chosen = self.variant.as_ref() == Some(variant);
            for (input, written) in values {
                let is_needed = is_chosen && !self.inputs.contains_key(input);
                if !is_needed && found.len() >= MOST_REPORTED {
                    continue;
                }
                match check_value(graph, variant, input, written, &mut found) {
                    Ok(value) if is_needed => {
                        options.inputs.insert(input.clone(), Input::Value(value));
                    }
                    Ok(_) => {}
                    Err(error) if is_needed => found.push(error),
                    Err(error) => found.push(error.with_severity(Severity::Warning)),
                }
            }
        }
        diagnostics.append(&mut found);
        options
    }

    /// Whether they give an input a value, themselves or through their variant.
    pub(crate) fn sets(&self, graph: &Graph, input: &str) -> bool {
        let variant = self.variant.as_ref();
        let values = variant.and_then(|name| graph.variants.get(name));
        self.inputs.contains_key(input) || values.is_some_and(|values| values.contains_key(input))
    }
}

/// A variant's value for an input, within that input's range.
fn check_value(
    graph: &Graph,
    variant: &Name,
    input: &Name,
    written: &Ron,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Ron, Diagnostic> {
    let Some(port) = graph.input(input) else {
        let message = format!("the variant `{variant}` sets `{input}`, which is no input");
        let known = graph.inputs.iter().map(|port| &port.name);
        return Err(Diagnostic::error(Code::UNKNOWN_PORT, message)
            .with_suggestion(input, known)
            .on_port(input)
            .at(input.span().clone()));
    };
    let value = port.read(written).map_err(|error| error.on_port(input))?;
    let (clamped, Some(warning)) = port.clamp(value) else {
        return Ok(written.clone());
    };
    warnings.push(warning.on_port(input).at(written.span().clone()));
    Ok(port.write(&clamped))
}

fn unknown_variant(graph: &Graph, name: &Name) -> Diagnostic {
    let file = match graph.span.source() {
        Some(source) => format!("`{}`", source.path().display()),
        None => "the graph".to_owned(),
    };
    let known = graph.variants.keys().take(MOST_LISTED);
    let known: Vec<String> = known.map(|name| format!("`{name}`")).collect();
    let mut help = if known.is_empty() {
        r#"it has none; add some, as in `variants: {"wet": {"Rough": 0.1}}`"#.to_owned()
    } else {
        format!("its variants are {}", known.join(", "))
    };
    if let Some(suggestion) = did_you_mean(name, graph.variants.keys()) {
        help = format!("{suggestion} ({help})");
    }
    let message = format!("{file} has no variant `{name}`");
    Diagnostic::error(Code::UNKNOWN_VARIANT, message)
        .with_help(help)
        .at(name.span().clone())
}

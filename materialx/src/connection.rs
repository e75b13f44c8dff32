//! Finds the value that an `<input>` or an `<output>` is given.

use crate::scope::Scope;
use crate::value::{Failure, Feed, Shape, Text, Value, fail};
use crate::xml::Element;
use texgraph_graph_model::{Code, Diagnostic, Name};

impl<'a> Scope<'a, '_> {
    /// What an input or an output is given, if anything. It may be broken.
    pub(crate) fn connection(&mut self, input: Element<'a>) -> Result<Option<Value>, Failure> {
        self.declared_connection(input, None)
    }

    /// Like [`connection`](Self::connection), where a definition's input may `declare` the type and
    /// the unit.
    pub(crate) fn declared_connection(
        &mut self,
        input: Element<'a>,
        declared: Option<Element>,
    ) -> Result<Option<Value>, Failure> {
        let mut value = if let Some(name) = input.attribute("interfacename") {
            self.interface_value(name)?
        } else if let Some(name) = input.source_name() {
            self.member_value(name, input)?
        } else if let Some(literal) = self.literal(input, declared, &self.tokens)? {
            literal
        } else {
            return self.default_geometry(input);
        };

        if let Some(channels) = input.attribute("channels")
            && let Value::Numbers(feed) = &value
        {
            value = self.swizzle(&input.spanned_name(), feed, channels)?;
        }
        if let Value::Text(text) = &mut value {
            adopt_color_space(text, input);
        }

        if let Some(type_name) = type_of(input, declared)
            && !value.fits(type_name)
            // QuiltiX gives this type to the inputs of a material.
            && !(type_name == "string" && matches!(value, Value::Shader(_)))
        {
            let name = input.name();
            let given = value.shape().type_name();
            let message = format!("`{name}` is a `{type_name}`, but is given a `{given}`");
            let error = Diagnostic::error(Code::WRONG_KIND, message)
                .with_help("insert a `convert` node")
                .at(input.span());
            return Err(error.into());
        }
        Ok(Some(value))
    }

    fn interface_value(&self, name: &Name) -> Result<Value, Diagnostic> {
        self.interface.get(name.as_str()).cloned().ok_or_else(|| {
            let message = format!("this graph has no input `{name}`");
            let known = self.interface.keys().copied();
            self.import
                .unknown_name(Code::UNKNOWN_SOURCE, message, name, known)
        })
    }

    /// The result that `input` reads from the member called `name`.
    fn member_value(&mut self, name: &Name, input: Element<'a>) -> Result<Value, Failure> {
        let source = self.find_source(name, input)?;
        let outputs = match self.results.get(&source.id) {
            Some(Ok(outputs)) => outputs,
            Some(Err(broken)) => return Ok(Value::Broken(broken.clone())),
            None => {
                let message = format!("connections lead from `{name}` back to itself");
                return fail(Code::CYCLE, name.span(), message);
            }
        };

        // Exporters name the output of a node that has only one in several ways.
        let has_named_outputs = source.tag() == "nodegraph" || outputs.len() > 1;
        let port = input.attribute("output").filter(|_| has_named_outputs);
        let value = match port {
            Some(port) => outputs.get(port.as_str()),
            None => outputs.values().next(),
        };
        let Some(value) = value else {
            let message = format!("`{name}` has no output `{}`", input.text("output"));
            let culprit = port.unwrap_or(name);
            let known = outputs.keys().map(String::as_str);
            let error = self
                .import
                .unknown_name(Code::UNKNOWN_SOURCE, message, culprit, known);
            return Err(error.into());
        };
        Ok(value.clone())
    }

    /// The member of this name, or else a node graph of the document, which is converted here.
    fn find_source(&mut self, name: &Name, input: Element<'a>) -> Result<Element<'a>, Failure> {
        if let Some(member) = self.member(name) {
            return Ok(member);
        }
        if input.attribute("nodegraph").is_some()
            && let Some(graph) = self.import.catalog.node_graph(name)
        {
            // Its connections would name members of the document, which this scope cannot reach.
            if graph.inputs().any(Element::is_connected) {
                let message = format!(
                    "`{name}` has connected inputs, so only the document's own level can read it"
                );
                return fail(Code::UNSUPPORTED, name.span(), message);
            }
            if !self.results.contains_key(&graph.id) {
                self.convert(graph);
            }
            return Ok(graph);
        }
        let message = format!("this graph has no node `{name}`");
        let known = self.members.keys().copied();
        let error = self
            .import
            .unknown_name(Code::UNKNOWN_SOURCE, message, name, known);
        Err(error.into())
    }

    /// Picks channels by their letters, as documents did before 1.39.
    pub(crate) fn swizzle(
        &mut self,
        id: &Name,
        feed: &Feed,
        letters: &Name,
    ) -> Result<Value, Failure> {
        let channels = feed.channels();
        let picked = letters.chars().map(|letter| pick_channel(letter, channels));
        let parts: Option<Vec<String>> = picked.collect();
        let code = match parts.as_deref() {
            Some([only]) => only.clone(),
            Some(parts) if (2..=4).contains(&parts.len()) => {
                format!("vec{}({})", parts.len(), parts.join(", "))
            }
            _ => {
                let message = format!("`{letters}` does not pick from {channels} channels");
                return fail(Code::WRONG_KIND, letters.span(), message);
            }
        };
        let names = Value::Numbers(feed.clone()).into_input();
        self.expression(id, &code, Shape::Numbers(letters.len()), &names)
    }
}

/// The type that an input is written with, or else the one that its definition declares.
pub(crate) fn type_of<'a>(input: Element<'a>, declared: Option<Element<'a>>) -> Option<&'a Name> {
    input
        .attribute("type")
        .or_else(|| declared?.attribute("type"))
}

/// Gives a file name the colour space of an input that it passes through.
///
/// The first space that is written on an input wins, and failing that the first that is inherited.
fn adopt_color_space(text: &mut Text, input: Element) {
    let input_has_own_space = input.attribute("colorspace").is_some();
    if !text.has_own_space && (input_has_own_space || text.color_space.is_none()) {
        text.color_space = input.inherited("colorspace").cloned();
        text.has_own_space = input_has_own_space;
    }
}

/// The expression for one letter of a swizzle, where `in` has this many channels.
fn pick_channel(letter: char, channels: usize) -> Option<String> {
    if matches!(letter, '0' | '1') {
        return Some(letter.to_string());
    }
    let index = "xyzw".find(letter).or("rgba".find(letter))?;
    if channels == 1 {
        return Some("in".into());
    }
    (index < channels).then(|| format!("in.{}", &"xyzw"[index..=index]))
}

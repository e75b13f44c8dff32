//! The inputs of graphs: their names and descriptions, and those that can be set from outside.

use crate::scope::Scope;
use crate::value::{Failure, Feed, Shape, Value, is_color};
use crate::xml::Element;
use texgraph_graph_model::{self as model, Kind, Name, Port};

impl<'a> Scope<'a, '_> {
    /// Fills the interface from the `<input>`s at the document's top level.
    pub(crate) fn read_document_inputs(&mut self) {
        for input in self.element.inputs() {
            let id = input.spanned_name();
            let value = match self.document_input(&id, input) {
                Ok(value) => value,
                Err(failure) => Value::Broken(self.add_broken(&id, failure)),
            };
            self.interface.insert(input.name(), value);
        }
    }

    fn document_input(&mut self, id: &Name, input: Element<'a>) -> Result<Value, Failure> {
        let shape = Shape::of(input.type_name());
        let given = self.connection(input)?.unwrap_or(Value::zero(shape));
        let value = self.expose(id, input, given);

        // An expression would read our `Color` as four numbers.
        if input.type_name() == "color3" && matches!(value, Value::Numbers(Feed::Wire(..))) {
            return self.expression(id, "in.rgb", shape, &value.into_input());
        }
        Ok(value)
    }

    /// Makes a constant an input of the whole graph, and gives the wire from that input. Any other
    /// value comes back as it is.
    pub(crate) fn expose(&mut self, name: &str, input: Element, value: Value) -> Value {
        let Value::Numbers(feed @ Feed::Constant(numbers)) = &value else {
            return value;
        };
        let kind = match input.type_name() {
            "integer" => Kind::Int,
            "boolean" => Kind::Bool,
            type_name if is_color(type_name) => Kind::Color,
            _ => feed.kind(),
        };
        let mut port = input_port(name, kind, input);
        let default = model::Value::from_numbers(numbers);
        port.default = default.and_then(|default| port.convert(default).ok());

        let source = source_of(&port);
        self.graph.inputs.push(port);
        Value::wire(source, numbers.len())
    }
}

/// A port with the doc, group and slider of an `<input>`.
pub(crate) fn input_port(name: &str, kind: Kind, input: Element) -> Port {
    let mut port = Port::new(Name::new(port_name(name), input.span()), kind);
    let doc = input.attribute("doc");
    port.doc = doc.map_or(input.text("uiname"), Name::as_str).into();
    port.group = input.text("uifolder").into();

    let slider_end = |soft, hard| {
        let written = input.attribute(soft).or(input.attribute(hard))?;
        written.parse().ok().filter(|end: &f32| end.is_finite())
    };
    let low = slider_end("uisoftmin", "uimin");
    let high = slider_end("uisoftmax", "uimax");
    port.slider = low.zip(high).map(Into::into);
    port
}

/// What a wire inside a graph calls one of the graph's inputs.
pub(crate) fn source_of(port: &Port) -> Name {
    Name::new(format!("${}", port.name), port.name.span().clone())
}

/// A name that a port can have, with any other character spelt as its code.
pub(crate) fn port_name(name: &str) -> String {
    // Every node already has a `seed`.
    if name == "seed" {
        return "seed_".into();
    }
    let mut spelt = String::new();
    for character in name.chars() {
        if character.is_alphanumeric() || "_/:-".contains(character) {
            spelt.push(character);
        } else {
            spelt.push_str(&format!("%{:x};", u32::from(character)));
        }
    }
    spelt
}

//! What takes the place of a sub-graph's input once its nodes have been ungrouped.
//!
//! An input converts what it is given to its kind, and clamps a constant to its range. A stand-in
//! must do the same, and is the plainest thing that does.

use super::{Edit, refusal};
use crate::Options;
use texgraph_expr::{Expr, Type};
use texgraph_graph_model::{Diagnostic, Endpoint, Kind, Name, Node, NodeType, Port, Ron, Value};

/// What stands in, outside a sub-graph, for one of its inputs.
pub(super) enum StandIn {
    /// A source that already has the input's kind and range.
    Source(Name),
    /// Converted and clamped.
    Constant(Value),
    /// An expression of the outer graph's inputs that does the conversion and the clamping itself.
    Expression(String),
    /// Only the port itself can say what it is worth, so a one-port sub-graph must stay.
    Port,
}

impl Edit<'_> {
    /// The stand-in for an input of the instance `id`, by what feeds it: a wire, else a key, else a
    /// typed value, else its default.
    pub(super) fn stand_in(
        &mut self,
        id: &str,
        instance: &Node,
        port: &Port,
    ) -> Result<StandIn, Diagnostic> {
        if let Some(source) = instance.wires.get(&port.name) {
            return Ok(self.stand_in_for_wire(instance, source, port));
        }
        if let Some(key) = self.session.keys_of(instance, port).first() {
            return Ok(match instance.values[key].as_text() {
                Some(text) if key.starts_with('=') => self.stand_in_for_expression(text, port),
                _ => StandIn::Port,
            });
        }
        if let Some(typed) = instance.values.get(&port.name) {
            let value = port
                .read(typed)
                .map_err(|error| refusal(format!("`{id}` has an error: {}", error.message())))?;
            let (clamped, _warning) = port.clamp(value);
            return Ok(StandIn::Constant(clamped));
        }
        if port.defaults_to_uv {
            return Ok(StandIn::Port);
        }
        Ok(StandIn::Constant(port.default_value()))
    }

    fn stand_in_for_wire(&mut self, instance: &Node, source: &Name, port: &Port) -> StandIn {
        let unchanged = StandIn::Source(source.clone());
        if port.kind == Kind::Any && is_unbounded(port) {
            return unchanged;
        }
        let input = source.strip_prefix('$');
        let Some(outer) = input.and_then(|name| self.graph().input(name)) else {
            let is_unchanged = self.arrives_unchanged(source, port);
            return if is_unchanged {
                unchanged
            } else {
                StandIn::Port
            };
        };
        let has_same_kind = outer.kind == port.kind && outer.options == port.options;
        let has_same_range = outer.min == port.min && outer.max == port.max;
        if has_same_kind && (has_same_range || is_unbounded(port)) {
            return unchanged;
        }
        // An expression can read the outer input only if that is never an image.
        if outer.needs_constant() || self.is_read_by_key(instance, port) {
            return self.stand_in_for_expression(&outer.name, port);
        }
        StandIn::Port
    }

    fn stand_in_for_expression(&self, text: &str, port: &Port) -> StandIn {
        let text = without_comments(text);
        let converted = self
            .type_of(&text)
            .and_then(|given| converted(&text, given, port));
        match converted.and_then(|text| clamped(text, port)) {
            Some(text) => StandIn::Expression(text),
            None => StandIn::Port,
        }
    }

    /// Whether a key inside an instance reads this input, which shows that it is never an image.
    fn is_read_by_key(&self, instance: &Node, port: &Port) -> bool {
        let Ok(NodeType::Graph(inner)) = self.node_type(&instance.type_name) else {
            return false;
        };
        let reads_port = |value: &Ron| {
            let code = value.as_text().and_then(|text| Expr::parse(text).ok());
            code.is_some_and(|code| code.free_names().any(|(name, _)| port.name == name))
        };
        let mut values = inner.nodes.values().flat_map(|node| &node.values);
        values.any(|(key, value)| key.starts_with('=') && reads_port(value))
    }

    /// Whether a node's output has a port's own kind, and is not a constant that it would clamp.
    fn arrives_unchanged(&mut self, source: &str, port: &Port) -> bool {
        // Inside a sub-graph the kind may differ between instances.
        if self.subgraph.is_some() {
            return false;
        }
        let Endpoint::Node(from, output) = Endpoint::parse(source) else {
            return false;
        };
        let compiled = self.session.compile(self.file.clone(), &Options::default());
        let Some(node) = compiled.node(&[from]) else {
            return false;
        };
        let is_wired = |name: &Name| output.is_none_or(|output| name == output);
        let Some((_, view)) = node.outputs.iter().find(|(name, _)| is_wired(name)) else {
            return false;
        };
        // A port that refuses images folds a node's output to a constant.
        let is_constant = view.value.is_some() || port.needs_constant();
        view.kind == Some(port.kind) && (!is_constant || is_unbounded(port))
    }

    /// The type of an expression on a port of the graph that is being changed.
    fn type_of(&self, text: &str) -> Option<Type> {
        let code = Expr::parse(text).ok()?;
        let checked = code.check(&self.session.functions, |name| {
            match self.graph().input(name) {
                Some(input) => Type::of_lanes(input.kind.as_read().channels()?),
                None if name == "time" => Some(Type::Float),
                None if name == "resolution" => Some(Type::Vec2),
                None => None,
            }
        });
        checked.ok()
    }
}

/// A comment would swallow whatever is written after the expression that it ends.
fn without_comments(text: &str) -> String {
    match Expr::parse(text) {
        Ok(code) if text.contains("//") => code.to_string(),
        _ => text.into(),
    }
}

fn is_unbounded(port: &Port) -> bool {
    port.min.is_none() && port.max.is_none()
}

/// An expression of the type `given`, converted to a port's kind, if an expression can do that.
fn converted(text: &str, given: Type, port: &Port) -> Option<String> {
    Some(match (given, port.kind) {
        (Type::Float, Kind::Float)
        | (Type::Vec2, Kind::Vec2)
        | (Type::Vec3, Kind::Vec3)
        | (Type::Vec4, Kind::Vec4)
        | (_, Kind::Any) => text.into(),
        (Type::Float, Kind::Int) => format!("round({text})"),
        (Type::Float, Kind::Bool) => format!("({text}) != 0"),
        (Type::Float, Kind::Choice) => {
            let last = port.options.len().saturating_sub(1);
            format!("clamp(round({text}), 0, {last})")
        }
        (Type::Float, Kind::Vec2) => format!("vec2(1, 1) * ({text})"),
        (Type::Float, Kind::Vec3) => format!("vec3(1, 1, 1) * ({text})"),
        _ => return None,
    })
}

/// An expression clamped to a port's range, if its bounds are single numbers.
fn clamped(text: String, port: &Port) -> Option<String> {
    Some(match (&port.min, &port.max) {
        (Some(min), Some(max)) => {
            format!("clamp({text}, {}, {})", min.as_number()?, max.as_number()?)
        }
        (Some(min), None) => format!("max({text}, {})", min.as_number()?),
        (None, Some(max)) => format!("min({text}, {})", max.as_number()?),
        (None, None) => text,
    })
}

//! Warnings about wiring that is valid, but does nothing or something that was hardly meant. They
//! change no texel.

use crate::ids::NodeId;
use crate::template::{Interface, NodeTemplate, Template};
use texgraph_graph_model::table::Id;
use texgraph_graph_model::{
    Catalog, Code, Diagnostic, Endpoint, Graph, Name, Node, Port, StarWire, Value,
};

/// The port that says where a layer shows. It belongs to one layer, unlike the maps that `*` is
/// for.
const MASK: &str = "mask";

/// The warnings about one node, whose ports have been fed.
pub(super) fn warnings(template: &Template, id: NodeId, catalog: &dyn Catalog) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let linked = &template.nodes[id];
    let Some(interface) = &linked.interface else {
        return warnings;
    };
    // With an error on the node, a warning would only follow from it.
    if linked.diagnostics.iter().any(Diagnostic::is_error) {
        return warnings;
    }
    let wiring = Wiring {
        node: template.written(id),
        linked,
        interface,
    };

    if wiring.node.bypass {
        if let Some(warning) = wiring.check_bypass() {
            warnings.push(warning);
        }
        return warnings;
    }
    for wire in wiring.node.star_wires() {
        warnings.extend(wiring.check_star(template, wire));
    }
    // Only the catalog knows which ports of its types switch others off.
    if linked.is_shipped {
        for (port, source) in wiring.wires() {
            let port = &port.name;
            if let Some(warning) = catalog.check_wire(port, &|port| wiring.fixed_value(port)) {
                warnings.push(warning.on_port(port).at(source.span().clone()));
            }
        }
    }
    warnings
}

/// Warns of the output `"*": "node"`, which unlike the wire is one output with an odd name.
pub(super) fn check_lone_star_output(graph: &Graph) -> Option<Diagnostic> {
    let source = graph.outputs.get("*")?;
    let Endpoint::Node(id, None) = Endpoint::parse(source) else {
        return None;
    };
    let message = format!("this is one output called `*`, which is the first of `{id}`");
    let warning = Diagnostic::warning(Code::UNUSED_WIRE, message)
        .with_help(format!("to have all its outputs, write `\"{id}.*\"`"));
    Some(warning.at(source.span().clone()))
}

struct Wiring<'a> {
    node: &'a Node,
    linked: &'a NodeTemplate,
    interface: &'a Interface,
}

impl Wiring<'_> {
    /// Each wired input, with the source as it is written, which may be that of `*`.
    fn wires(&self) -> impl Iterator<Item = (&Port, &Name)> {
        let wires = &self.node.wires;
        let ports = self.interface.inputs().iter();
        ports
            .zip(self.linked.feeds.values())
            .filter(|(_, feed)| feed.wire.is_some())
            .filter_map(|(port, feed)| {
                let source = wires.get(feed.star.as_ref().unwrap_or(&port.name))?;
                Some((port, source))
            })
    }

    /// Warns of a bypass that passes on only defaults, although the node has a wire.
    fn check_bypass(&self) -> Option<Diagnostic> {
        // A wire that only sets a constant, such as a radius, carries no image to lose.
        let (port, source) = self.wires().find(|(port, _)| !port.needs_constant())?;
        let port = &port.name;
        let outputs = &self.interface.outputs;
        for output in outputs {
            if self.linked.feeds[self.interface.passed_input(output)].is_given() {
                return None;
            }
        }
        let passed = self.interface.passed_input(outputs.first()?);
        let passed = &self.interface.inputs().get(passed.index())?.name;
        let message = format!(
            "the bypass drops the wire into `{port}`, and passes on `{passed}`, which is not wired"
        );
        let help = format!("wire `{passed}`, or wire what reads this node to `{source}`");
        let warning = Diagnostic::warning(Code::UNUSED_WIRE, message).with_help(help);
        Some(warning.on_port(port).at(source.span().clone()))
    }

    /// Warns of a `*` that matches no port, or that carries one layer's mask over to the next.
    fn check_star(&self, template: &Template, wire: StarWire) -> Option<Diagnostic> {
        let source = template.find_node(wire.node()?)?;
        let source = template.nodes[source].interface.as_ref()?;

        let is_offered = |port: &Port| {
            let output = wire.output_for(&port.name);
            port.name == *wire.key
                || output.is_some_and(|name| source.output_ids.contains_key(name))
        };
        let joins_layers = is_layer(self.interface) && is_layer(source);
        let warning = if !self.interface.inputs().iter().any(is_offered) {
            star_feeds_nothing(wire)
        } else if self.feeds_mask(wire) && (self.linked.is_shipped || joins_layers) {
            implicit_mask(wire.node()?)
        } else {
            return None;
        };
        Some(warning.at(wire.source.span().clone()))
    }

    fn feeds_mask(&self, wire: StarWire) -> bool {
        let Some(&mask) = self.interface.input_ids.get(MASK) else {
            return false;
        };
        wire.key == "*" && self.linked.feeds[mask].star.as_ref() == Some(wire.key)
    }

    /// A port's value where that is typed or left at its default, and so the same in each instance.
    fn fixed_value(&self, port: &str) -> Option<Value> {
        let input = *self.interface.input_ids.get(port)?;
        let feed = &self.linked.feeds[input];
        if feed.wire.is_some() || feed.claim.is_some() {
            return None;
        }
        let default = &self.interface.defaults[input];
        Some(feed.typed.as_ref().unwrap_or(default).clone())
    }
}

/// Whether a type takes a mask and gives out the one that it used, as `surface/material_blend`
/// does.
fn is_layer(interface: &Interface) -> bool {
    interface.input_ids.contains_key(MASK) && interface.output_ids.contains_key(MASK)
}

fn star_feeds_nothing(StarWire { key, source, .. }: StarWire) -> Diagnostic {
    let mut message =
        format!("`{key}` feeds nothing, since no output of `{source}` has the name of an input");
    if key != "*" {
        message += &format!(" less `{}`", key.trim_end_matches('*'));
    }
    Diagnostic::warning(Code::UNUSED_WIRE, message)
        .with_help("wire each input by its name")
        .on_port(key)
}

fn implicit_mask(source: &str) -> Diagnostic {
    let message = format!("`*` also feeds `{MASK}`, from `{source}.{MASK}`");
    let help = format!(
        "give `{MASK}` a wire or a value of its own; \
        `\"{MASK}\": \"{source}.{MASK}\"` keeps this one"
    );
    Diagnostic::warning(Code::IMPLICIT_MASK, message)
        .with_help(help)
        .on_port(MASK)
}

//! Warnings about wiring that is valid, but does nothing or something that was hardly meant. They
//! change no texel.

use crate::ids::NodeId;
use crate::template::{Interface, NodeTemplate, Template};
use texgraph_graph_model::table::Id;
use texgraph_graph_model::{Catalog, Code, Diagnostic, Name, Node, Port, Value};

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
    if let Some(warning) = wiring.check_star(template) {
        warnings.push(warning);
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
            .filter_map(|(port, _)| {
                let source = wires.get(&port.name).or_else(|| wires.get("*"))?;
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
    fn check_star(&self, template: &Template) -> Option<Diagnostic> {
        let name = self.node.wires.get("*")?;
        let source = template.find_node(name)?;
        let source = template.nodes[source].interface.as_ref()?;

        let is_input = |output: &Name| self.interface.input_ids.contains_key(output);
        let joins_layers = is_layer(self.interface) && is_layer(source);
        let warning = if !source.outputs.iter().any(is_input) {
            star_feeds_nothing(name)
        } else if self.star_feeds_mask() && (self.linked.is_shipped || joins_layers) {
            implicit_mask(name)
        } else {
            return None;
        };
        Some(warning.at(name.span().clone()))
    }

    fn star_feeds_mask(&self) -> bool {
        let Some(&mask) = self.interface.input_ids.get(MASK) else {
            return false;
        };
        self.linked.feeds[mask].wire.is_some() && !self.node.wires.contains_key(MASK)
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

fn star_feeds_nothing(source: &str) -> Diagnostic {
    let message =
        format!("`*` feeds nothing, since no output of `{source}` has the name of an input");
    Diagnostic::warning(Code::UNUSED_WIRE, message)
        .with_help("wire each input by its name")
        .on_port("*")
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

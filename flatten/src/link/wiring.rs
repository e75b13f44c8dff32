//! Warnings about wiring that is valid, but does nothing or something that was hardly meant. They change no texel.

use crate::template::{Feed, Interface, NodeTemplate, Template};
use texgraph_graph_model::{Catalog, Code, Diagnostic, Name, Node};

/// The port that says where a layer shows. It belongs to one layer, unlike the maps that `*` is for.
const MASK: &str = "mask";

/// The warnings about one node, whose ports have been fed.
pub(super) fn warnings(
    template: &Template,
    position: usize,
    catalog: &dyn Catalog,
) -> Vec<Diagnostic> {
    let linked = &template.nodes[position];
    let Some(interface) = &linked.interface else {
        return Vec::new();
    };
    // With an error on the node, a warning would only follow from it.
    if linked.faults.iter().any(Diagnostic::is_error) {
        return Vec::new();
    }
    let wiring = Wiring {
        node: &template.graph.nodes[position],
        linked,
        interface,
    };
    if wiring.node.bypass {
        return Vec::from_iter(wiring.dropped_by_bypass());
    }
    let mut warnings = Vec::from_iter(wiring.star(template));
    if linked.is_shipped {
        warnings.extend(
            wiring
                .wires()
                .filter_map(|(port, source)| wiring.without_effect(port, source, catalog)),
        );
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
    fn wires(&self) -> impl Iterator<Item = (&Name, &Name)> {
        let ports = self
            .interface
            .node_type
            .inputs()
            .iter()
            .zip(&self.linked.feeds);
        let wired = ports.filter(|(_, feed)| feed.wire.is_some());
        wired.filter_map(|(port, _)| {
            Some((
                &port.name,
                self.node
                    .wires
                    .get(&port.name)
                    .or(self.node.wires.get("*"))?,
            ))
        })
    }

    fn feed(&self, port: &str) -> Option<&Feed> {
        Some(&self.linked.feeds[*self.interface.input_positions.get(port)?])
    }

    /// A bypass that passes on only defaults, although the node has a wire.
    fn dropped_by_bypass(&self) -> Option<Diagnostic> {
        // A wire that only sets a constant, such as a radius, carries no image to lose.
        let inputs = self.interface.node_type.inputs();
        let (port, source) = self
            .wires()
            .find(|(port, _)| !inputs[self.interface.input_positions[*port]].needs_constant())?;
        let passed: Vec<usize> = self
            .interface
            .outputs
            .iter()
            .map(|output| self.interface.passed_input(output))
            .collect();
        let is_given = |&input: &usize| {
            let feed = &self.linked.feeds[input];
            feed.wire.is_some() || feed.claim.is_some() || feed.typed.is_some()
        };
        if passed.iter().any(is_given) {
            return None;
        }
        let passed = &self
            .interface
            .node_type
            .inputs()
            .get(*passed.first()?)?
            .name;
        let message = format!(
            "the bypass drops the wire into `{port}`, and passes on `{passed}`, which is not wired"
        );
        let help = format!("wire `{passed}`, or wire what reads this node to `{source}`");
        Some(
            Diagnostic::warning(Code::UNUSED_WIRE, message)
                .with_help(help)
                .on_port(port)
                .at(source.span().clone()),
        )
    }

    /// A `*` that matches no port, or that carries one layer's mask over to the next.
    fn star(&self, template: &Template) -> Option<Diagnostic> {
        let id = self.node.wires.get("*")?;
        let source = template.nodes[template.graph.nodes.get_index_of(id)?]
            .interface
            .as_ref()?;
        let has_match = source
            .outputs
            .iter()
            .any(|output| self.interface.input_positions.contains_key(output));
        let warning = if !has_match {
            let message =
                format!("`*` feeds nothing, since no output of `{id}` has the name of an input");
            Diagnostic::warning(Code::UNUSED_WIRE, message)
                .with_help("wire each input by its name")
                .on_port("*")
        } else if self.star_feeds_mask()
            && (self.linked.is_shipped || is_layer(self.interface) && is_layer(source))
        {
            let message = format!("`*` also feeds `{MASK}`, from `{id}.{MASK}`");
            let help = format!(
                "give `{MASK}` a wire or a value of its own; `\"{MASK}\": \"{id}.{MASK}\"` keeps this one"
            );
            Diagnostic::warning(Code::IMPLICIT_MASK, message)
                .with_help(help)
                .on_port(MASK)
        } else {
            return None;
        };
        Some(warning.at(id.span().clone()))
    }

    fn star_feeds_mask(&self) -> bool {
        self.feed(MASK).is_some_and(|feed| feed.wire.is_some())
            && !self.node.wires.contains_key(MASK)
    }

    /// A wire that the node's other ports switch off. Only the catalog knows which do.
    fn without_effect(
        &self,
        port: &Name,
        source: &Name,
        catalog: &dyn Catalog,
    ) -> Option<Diagnostic> {
        let fixed = |port: &str| {
            let feed = self
                .feed(port)
                .filter(|feed| feed.wire.is_none() && feed.claim.is_none())?;
            let default = &self.interface.defaults[self.interface.input_positions[port]];
            Some(feed.typed.as_ref().unwrap_or(default).clone())
        };
        Some(
            catalog
                .check_wire(port, &fixed)?
                .on_port(port)
                .at(source.span().clone()),
        )
    }
}

/// Whether a type takes a mask and gives out the one that it used, as `surface/material_blend` does.
fn is_layer(interface: &Interface) -> bool {
    interface.input_positions.contains_key(MASK) && interface.output_positions.contains_key(MASK)
}

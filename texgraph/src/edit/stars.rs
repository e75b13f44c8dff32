//! Spelling out the wires and outputs that go by names, before an edit changes those names.

use super::Edit;
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, Endpoint, Graph, IndexMap, Name};

impl Edit<'_> {
    /// Replaces a node's wires such as `*` by a wire for each port that they feed.
    pub(super) fn spell_out_wires(&mut self, id: &str) -> Result<(), Diagnostic> {
        let node = self.node(id)?;
        let stars = node.star_wires();
        if stars.is_empty() {
            return Ok(());
        }

        // A star feeds none of the ports that come with being a node, nor one that is given something.
        let node_type = self.node_type(&node.type_name)?;
        let mut ports = self.ports(node)?;
        ports.retain(|port| {
            let is_common = port.name == "seed"
                || (port.name == "repeat" && node_type.can_repeat())
                || (port.name == "edges" && node_type.takes_edges());
            let has_its_own = node.wires.contains_key(&port.name)
                || node.values.contains_key(&port.name)
                || !self.session.keys_of(node, port).is_empty();
            !is_common && !has_its_own
        });

        let mut wires = IndexMap::<Name, Name>::new();
        for wire in stars {
            let from = wire.node().unwrap_or(wire.source);
            let source_type = self.node_type(&self.node(from)?.type_name)?;
            let outputs = source_type.output_names();
            for port in &ports {
                if let Some(output) = wire.output_for(&port.name)
                    && outputs.iter().any(|&name| name == output)
                {
                    let source = Endpoint::Node(from, Some(output)).to_string();
                    wires.entry(port.name.clone()).or_insert(source.into());
                }
            }
        }
        let node = self.node_mut(id)?;
        node.wires.retain(|key, _| !key.ends_with('*'));
        node.wires.extend(wires);
        Ok(())
    }

    /// Spells out each star that `is_chosen` by the ids of its reader and of its source. An output
    /// has no reader.
    pub(super) fn spell_out_stars(
        &mut self,
        is_chosen: impl Fn(Option<&str>, &str) -> bool,
    ) -> Result<(), Diagnostic> {
        let mut readers = Vec::new();
        for (id, node) in &self.graph().nodes {
            let mut sources = node.star_wires().into_iter().filter_map(|wire| wire.node());
            if sources.any(|from| is_chosen(Some(id), from)) {
                readers.push(id.clone());
            }
        }
        for id in &readers {
            self.spell_out_wires(id)?;
        }

        let outputs = self.graph().outputs.iter();
        let mut stars = outputs.filter_map(|(name, source)| Graph::star_output(name, source));
        if stars.any(|(_, from)| is_chosen(None, from)) {
            self.spell_out_outputs();
        }
        Ok(())
    }

    /// Replaces the graph's outputs such as `*` by those that they stand for.
    pub(super) fn spell_out_outputs(&mut self) {
        if self.graph().has_star_outputs() {
            self.graph_mut().outputs = self.outputs_spelled_out(self.graph());
        }
    }

    /// Those of a graph that sees the file's types.
    pub(super) fn outputs_spelled_out(&self, graph: &Graph) -> IndexMap<Name, Name> {
        let mut probe = self.declarations();
        probe.nodes = graph.nodes.clone();
        probe.outputs = graph.outputs.clone();
        let spelled = self.session.spell_out_outputs(&Arc::new(probe));
        spelled.outputs.clone()
    }
}

//! Outputs such as `"*": "blend.*"`, which stand for all the outputs of a node.
//!
//! Their names depend on that node's type, so they are spelled out as soon as a graph is looked up,
//! and no later stage sees one. One that cannot be, as when its node is missing, stays as it is for
//! the linker to report.

use super::{Found, Home, TypeSearch};
use crate::link::MAX_DEPTH;
use std::collections::HashMap;
use std::sync::Arc;
use texgraph_graph_model::{Endpoint, Graph, IndexMap, Name, NodeType};

/// Prefixes can double the outputs at each level of nesting, so all their names share this length.
const MAX_NAME_BYTES: usize = 4 << 20;

/// The graphs that have been spelled out.
#[derive(Default)]
pub(super) struct Spelled {
    /// Each with its original, which keeps that address from being used again.
    by_address: HashMap<*const Graph, [Arc<Graph>; 2]>,
    /// The graphs that are being spelled out, outermost first.
    open: Vec<*const Graph>,
    name_bytes: usize,
}

impl TypeSearch<'_> {
    /// The author's graph with an output for each that `"*": "node.*"` stands for.
    ///
    /// Types that are looked up have theirs spelled out already, and [`flatten`](crate::flatten)
    /// does this itself.
    pub fn spell_out_outputs(&mut self, file: &Arc<Graph>) -> Arc<Graph> {
        let home = Home {
            file: file.clone(),
            shipped: false,
        };
        self.spell_out(file, &home)
    }

    /// The same for a type that a node of `asking` has.
    pub(super) fn spell_out_type(&mut self, mut found: Found, asking: &Home) -> Found {
        if let NodeType::Graph(graph) = &found.node_type {
            let home = found.home.as_ref().unwrap_or(asking);
            found.node_type = NodeType::Graph(self.spell_out(graph, home));
        }
        found
    }

    /// What a graph became, if it has been looked up.
    pub(crate) fn as_spelled_out<'g>(&'g self, graph: &'g Arc<Graph>) -> &'g Arc<Graph> {
        match self.spelled.by_address.get(&Arc::as_ptr(graph)) {
            Some([_, spelled]) => spelled,
            None => graph,
        }
    }

    fn spell_out(&mut self, graph: &Arc<Graph>, home: &Home) -> Arc<Graph> {
        let address = Arc::as_ptr(graph);
        if let Some([_, spelled]) = self.spelled.by_address.get(&address) {
            return spelled.clone();
        }
        let open = &mut self.spelled.open;
        if open.contains(&address) || open.len() > MAX_DEPTH {
            return graph.clone();
        }

        let mut spelled = graph.clone();
        if graph.has_star_outputs() {
            open.push(address);
            spelled = Arc::new(self.with_outputs_spelled_out(graph, home));
            self.spelled.open.pop();
        }
        let known = &mut self.spelled.by_address;
        known.insert(address, [graph.clone(), spelled.clone()]);
        known.insert(Arc::as_ptr(&spelled), [spelled.clone(), spelled.clone()]);
        spelled
    }

    fn with_outputs_spelled_out(&mut self, graph: &Graph, home: &Home) -> Graph {
        let mut spelled = graph.clone();
        spelled.outputs = IndexMap::new();
        for (name, source) in &graph.outputs {
            let Some(outputs) = self.outputs_for(graph, name, source, home) else {
                spelled.outputs.insert(name.clone(), source.clone());
                continue;
            };
            for (name, source) in outputs {
                // A star that is handed up from a broken sub-graph may have this one's own name.
                let listed = graph.outputs.get(&name);
                if listed.is_none_or(|own| Graph::star_output(&name, own).is_some()) {
                    spelled.outputs.entry(name).or_insert(source);
                }
            }
        }
        spelled
    }

    /// The outputs that one stands for, if it has a star and they can be found.
    fn outputs_for(
        &mut self,
        graph: &Graph,
        name: &Name,
        source: &Name,
        home: &Home,
    ) -> Option<Vec<(Name, Name)>> {
        let (prefix, id) = Graph::star_output(name, source)?;
        let found = self.look_up(home, &graph.nodes.get(id)?.type_name).ok()?;
        let node_type = self.spell_out_type(found, home).node_type;

        let mut outputs = Vec::new();
        for output in node_type.output_names() {
            self.spelled.name_bytes += prefix.len() + id.len() + output.len();
            if self.spelled.name_bytes > MAX_NAME_BYTES {
                return None;
            }
            let endpoint = Endpoint::Node(id, Some(output));
            outputs.push((
                Name::new(format!("{prefix}{output}"), name.span().clone()),
                Name::new(endpoint.to_string(), source.span().clone()),
            ));
        }
        Some(outputs)
    }
}

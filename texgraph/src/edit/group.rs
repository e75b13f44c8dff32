//! Turning some nodes into a sub-graph.

use super::{Edit, free_name, refusal, source_node, sources};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, Endpoint, Graph, IndexMap, Kind, Name, Node, Port};

impl Edit<'_> {
    /// Moves nodes into a new sub-graph of the file, puts one instance of it in their place, and gives that node's id.
    ///
    /// The sub-graph is called `name`, with a number if that is taken. It gets an input for each wire that enters the
    /// selection and each input that the nodes' keys read, and an output for each wire that leaves.
    pub fn group<T: AsRef<str>>(&mut self, nodes: &[T], name: &str) -> Result<Name, Diagnostic> {
        let selected: HashSet<&str> = nodes.iter().map(AsRef::as_ref).collect();
        selected.iter().try_for_each(|id| self.node(id).map(drop))?;
        let first = self
            .graph()
            .nodes
            .keys()
            .position(|id| selected.contains(id.as_str()))
            .ok_or_else(|| refusal("no node is selected"))?;
        check_convex(self.graph(), &selected)?;
        self.preserving(|edit, suspects| {
            let crosses = |(id, node): &(&Name, &Node)| {
                node.wires.get("*").is_some_and(|from| {
                    selected.contains(from.as_str()) != selected.contains(id.as_str())
                })
            };
            let crossing: Vec<Name> = edit
                .graph()
                .nodes
                .iter()
                .filter(crosses)
                .map(|(id, _)| id.clone())
                .collect();
            crossing.iter().try_for_each(|id| edit.spell_out_star(id))?;

            let type_name = edit.free_type_name(name);
            let (mut inner, mut instance) = (Graph::default(), Node::new(type_name.clone()));
            inner.nodes = edit
                .graph()
                .nodes
                .iter()
                .filter(|(id, _)| selected.contains(id.as_str()))
                .map(|(id, node)| (id.clone(), node.clone()))
                .collect();
            edit.lead_in(&mut inner, &mut instance, suspects)?;
            instance.at = centre(inner.nodes.values());

            edit.graph_mut()
                .nodes
                .retain(|id, _| !selected.contains(id.as_str()));
            let id = edit.free_id(type_name.rsplit('/').next().unwrap_or(&type_name));
            let mut outputs = IndexMap::<Name, Name>::new();
            for source in sources(edit.graph_mut())
                .filter(|source| source_node(source).is_some_and(|from| selected.contains(from)))
            {
                let fresh = free_name(&source.replace('.', "_"), |name| {
                    outputs.values().any(|taken| taken == name)
                });
                *source = format!("{id}.{}", outputs.entry(source.clone()).or_insert(fresh)).into();
            }
            inner.outputs = outputs
                .into_iter()
                .map(|(source, name)| (name, source))
                .collect();
            if inner.outputs.is_empty() {
                let is_read = |id: &Name| {
                    inner
                        .nodes
                        .values()
                        .flat_map(|node| node.wires.values())
                        .any(|source| source_node(source) == Some(id))
                };
                inner.outputs = inner
                    .nodes
                    .keys()
                    .filter(|id| !is_read(id))
                    .map(|id| (id.clone(), id.clone()))
                    .collect();
            }
            edit.graph_mut()
                .nodes
                .shift_insert(first, id.clone(), instance);
            edit.file.subgraphs.insert(type_name, Arc::new(inner));
            Ok(id)
        })
    }

    /// A name for a new sub-graph or kernel that hides no type.
    pub(super) fn free_type_name(&self, wanted: &str) -> Name {
        let wanted = wanted.trim_start_matches(['.', '/', '\\']);
        free_name(if wanted.is_empty() { "group" } else { wanted }, |name| {
            self.uses_type(name) || self.node_type(name).is_ok()
        })
    }

    /// Gives `inner` an input, and `instance` a wire, for everything that the nodes of `inner` take from outside.
    fn lead_in(
        &self,
        inner: &mut Graph,
        instance: &mut Node,
        suspects: &mut Vec<String>,
    ) -> Result<(), Diagnostic> {
        let mut named = HashSet::<Name>::new();
        for (id, node) in &inner.nodes {
            for reader in self.readers(id, node)? {
                suspects
                    .extend((!reader.key.starts_with(['=', '~', '@'])).then(|| reader.describe()));
                named.extend(reader.names);
            }
            named.extend(
                node.wires
                    .values()
                    .filter_map(|source| source.strip_prefix('$'))
                    .map(Name::from),
            );
        }
        let outer_inputs: Vec<&Port> = self
            .graph()
            .inputs
            .iter()
            .filter(|port| named.contains(&port.name))
            .collect();

        let mut entering = HashMap::<(Name, Kind), Name>::new();
        let ids: HashSet<Name> = inner.nodes.keys().cloned().collect();
        for node in inner.nodes.values_mut() {
            let ports = self.ports(node).unwrap_or_default();
            for (port, source) in node
                .wires
                .iter_mut()
                .filter(|(_, source)| source_node(source).is_some_and(|from| !ids.contains(from)))
            {
                // `Any` passes an image or a number on as it is, so that it is converted where it always was.
                let kind = ports
                    .iter()
                    .find(|declared| declared.name == *port)
                    .map(|declared| declared.kind);
                let kind = kind
                    .filter(|kind| {
                        matches!(kind, Kind::Int | Kind::Text | Kind::Gradient | Kind::Curve)
                    })
                    .unwrap_or(Kind::Any);
                let input = entering.entry((source.clone(), kind)).or_insert_with(|| {
                    let wanted = if let Endpoint::Node(from, output) = Endpoint::parse(source) {
                        output.unwrap_or(from)
                    } else {
                        "in"
                    };
                    let name = free_name(wanted, |name| {
                        named.contains(name) || name == "seed" || name == "*"
                    });
                    named.insert(name.clone());
                    inner.inputs.push(Port::new(name.clone(), kind));
                    instance.wires.insert(name.clone(), source.clone());
                    name
                });
                *source = format!("${input}").into();
            }
        }
        instance.wires.extend(
            outer_inputs
                .iter()
                .map(|port| (port.name.clone(), format!("${}", port.name).into())),
        );
        inner.inputs.extend(outer_inputs.into_iter().cloned());
        Ok(())
    }
}

pub(super) fn centre<'a>(nodes: impl Iterator<Item = &'a Node>) -> Option<[f32; 2]> {
    let places: Vec<[f32; 2]> = nodes.filter_map(|node| node.at).collect();
    (!places.is_empty()).then(|| {
        [0, 1].map(|axis| {
            (places.iter().map(|place| place[axis]).sum::<f32>() / places.len() as f32).round()
        })
    })
}

/// Refuses a selection that wires leave and enter again, since one node in its place would read itself.
fn check_convex(graph: &Graph, selected: &HashSet<&str>) -> Result<(), Diagnostic> {
    let read_by = |id: &str| {
        graph
            .nodes
            .get(id)
            .into_iter()
            .flat_map(|node| node.wires.values())
            .filter_map(|source| source_node(source))
    };
    let mut pending: Vec<&str> = selected
        .iter()
        .flat_map(|id| read_by(id))
        .filter(|id| !selected.contains(id))
        .collect();
    pending.sort_unstable();
    let mut seen = HashSet::new();
    while let Some(id) = pending.pop() {
        if read_by(id).any(|source| selected.contains(source)) {
            return Err(refusal(format!(
                "`{id}` lies between the selected nodes, so the group would read itself"
            ))
            .with_help("select it too"));
        }
        pending.extend(read_by(id).filter(|source| seen.insert(*source)));
    }
    Ok(())
}

//! Turning some nodes into a sub-graph.
//!
//! The selected nodes move into a new sub-graph under the same ids, and one instance takes their
//! place. Each wire that crosses the border is cut in two, at a new input or output.
//!
//! No texel may change, and three things see to that:
//!
//! - The instance has no seed, so the nodes inside keep their random numbers.
//! - A new input passes its value on as it is, so conversion and clamping stay where they were.
//! - An outer input that the nodes read is declared again under its own name, so no key needs
//!   rewriting.
//!
//! [`Edit::preserving`] then checks the result, since a host's resolver may depend on more.

use super::{Edit, conditions, free_name, refusal, source_node, sources};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, Endpoint, Graph, IndexMap, Kind, Name, Node, Port};

impl Edit<'_> {
    /// Moves nodes into a new sub-graph of the file, puts one instance of it in their place, and
    /// gives that node's id.
    ///
    /// The sub-graph is called `name`, with a number if that is taken. It gets an input for each
    /// wire that enters the selection and each input that the nodes' keys read, and an output for
    /// each wire that leaves.
    pub fn group<T: AsRef<str>>(&mut self, nodes: &[T], name: &str) -> Result<Name, Diagnostic> {
        let selected: HashSet<&str> = nodes.iter().map(AsRef::as_ref).collect();
        for id in &selected {
            self.node(id)?;
        }
        let is_selected = |id: &Name| selected.contains(id.as_str());
        let Some(position) = self.graph().nodes.keys().position(is_selected) else {
            return Err(refusal("no node is selected"));
        };

        self.preserving(|edit, suspects| {
            check_convex(edit.graph(), &selected)?;
            // A `*` wire goes by the names of ports, which the border would change.
            edit.spell_out_stars(|reader, from| {
                reader.is_some_and(|id| selected.contains(id)) != selected.contains(from)
            })?;

            // Copy the nodes into the sub-graph, and cut the wires that enter it.
            let type_name = edit.free_type_name(name);
            let mut instance = Node::new(type_name.clone());
            let mut inner = Graph::default();
            inner.nodes = edit.graph().nodes.clone();
            inner.nodes.retain(|id, _| is_selected(id));
            edit.add_inputs(&mut inner, &mut instance, suspects)?;
            instance.at = centre(inner.nodes.values());

            // Put the instance in their place, and cut the wires that leave it.
            edit.graph_mut().nodes.retain(|id, _| !is_selected(id));
            let id = edit.free_id(type_name.rsplit('/').next().unwrap_or(&type_name));
            add_outputs(edit.graph_mut(), &mut inner, &id);
            edit.graph_mut()
                .nodes
                .shift_insert(position, id.clone(), instance);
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

    /// Gives `inner` an input, and `instance` a wire, for everything that the nodes of `inner` take
    /// from outside.
    fn add_inputs(
        &self,
        inner: &mut Graph,
        instance: &mut Node,
        suspects: &mut Vec<String>,
    ) -> Result<(), Diagnostic> {
        let read = self.names_read_by(inner, suspects)?;

        // Wires from outer nodes share an input if they have one source and need one kind.
        let mut taken = read.clone();
        let mut entering = HashMap::<(Name, Kind), Name>::new();
        let ids: HashSet<Name> = inner.nodes.keys().cloned().collect();
        for node in inner.nodes.values_mut() {
            let ports = self.ports(node).unwrap_or_default();
            for (port, source) in &mut node.wires {
                let Endpoint::Node(from, output) = Endpoint::parse(source) else {
                    continue;
                };
                if ids.contains(from) {
                    continue;
                }
                let kind = passing_kind(&ports, port);
                let input = entering.entry((source.clone(), kind)).or_insert_with(|| {
                    let is_taken = |name: &str| {
                        taken.contains(name) || matches!(name, "seed" | "repeat" | "edges" | "*")
                    };
                    let name = free_name(output.unwrap_or(from), is_taken);
                    taken.insert(name.clone());
                    inner.inputs.push(Port::new(name.clone(), kind));
                    instance.wires.insert(name.clone(), source.clone());
                    name
                });
                *source = format!("${input}").into();
            }
        }

        // The outer inputs that are read go through under their own names.
        for port in &self.graph().inputs {
            if read.contains(&port.name) {
                let source = format!("${}", port.name);
                instance.wires.insert(port.name.clone(), source.into());
                inner.inputs.push(port.clone());
            }
        }
        conditions::forget_missing_inputs(&mut inner.inputs, &self.graph().inputs);
        Ok(())
    }

    /// The names that a graph's keys read, and the inputs that its wires do.
    fn names_read_by(
        &self,
        graph: &Graph,
        suspects: &mut Vec<String>,
    ) -> Result<HashSet<Name>, Diagnostic> {
        let mut names = HashSet::new();
        for (id, node) in &graph.nodes {
            for reader in self.readers(id, node)? {
                if reader.is_hosts() {
                    suspects.push(reader.describe());
                }
                names.extend(reader.names);
            }
            for source in node.wires.values() {
                if let Endpoint::Input(input) = Endpoint::parse(source) {
                    names.insert(input.into());
                }
            }
        }
        Ok(names)
    }
}

/// The kind of input that passes a value on to a port unchanged: `Any`, where that can carry it.
fn passing_kind(ports: &[Port], port: &Name) -> Kind {
    let declared = ports.iter().find(|declared| declared.name == *port);
    match declared.map(|declared| declared.kind) {
        Some(kind @ (Kind::Int | Kind::Text | Kind::Gradient | Kind::Curve)) => kind,
        _ => Kind::Any,
    }
}

/// Gives `inner` an output for each source in it that `outer` reads, and leads those wires through
/// the instance.
fn add_outputs(outer: &mut Graph, inner: &mut Graph, instance: &Name) {
    let mut name_of_source = IndexMap::<Name, Name>::new();
    for source in sources(outer) {
        if !source_node(source).is_some_and(|from| inner.nodes.contains_key(from)) {
            continue;
        }
        let output = name_of_source.entry(source.clone()).or_insert_with(|| {
            let name = free_name(&source.replace('.', "_"), |name| {
                inner.outputs.contains_key(name)
            });
            inner.outputs.insert(name.clone(), source.clone());
            name
        });
        *source = format!("{instance}.{output}").into();
    }

    // A group that nothing reads yet offers the nodes at which its wires end.
    if inner.outputs.is_empty() {
        let wires = inner.nodes.values().flat_map(|node| node.wires.values());
        let read: HashSet<&str> = wires.filter_map(|source| source_node(source)).collect();
        for id in inner.nodes.keys() {
            if !read.contains(id.as_str()) {
                inner.outputs.insert(id.clone(), id.clone());
            }
        }
    }
}

/// The mean position on the canvas of those nodes that have one.
pub(super) fn centre<'a>(nodes: impl Iterator<Item = &'a Node>) -> Option<[f32; 2]> {
    let positions: Vec<[f32; 2]> = nodes.filter_map(|node| node.at).collect();
    if positions.is_empty() {
        return None;
    }
    let mean = |axis: usize| {
        let sum: f32 = positions.iter().map(|position| position[axis]).sum();
        (sum / positions.len() as f32).round()
    };
    Some([mean(0), mean(1)])
}

/// Refuses a selection that wires leave and enter again, since one node in its place would read
/// itself.
fn check_convex(graph: &Graph, selected: &HashSet<&str>) -> Result<(), Diagnostic> {
    let read_by = |id: &str| {
        graph
            .nodes
            .get(id)
            .into_iter()
            .flat_map(|node| node.wires.values())
            .filter_map(|source| source_node(source))
    };
    // Walk upstream from the selection: no node on the way may read it.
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

//! Puts a graph's nodes in order, and cuts its loops.
//!
//! The order is that of the strongly connected components of the wiring, sources first. In a valid
//! graph each component is one node that does not read itself. Any other component holds loops. It
//! gets one `cycle` error, on the node that is written first, and its wires are changed so that
//! this node comes before the others, which all read it.

use crate::ids::{NodeId, OutputId};
use crate::template::{Link, NodeTemplate, Template};
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use texgraph_graph_model::table::Id;
use texgraph_graph_model::{Code, Diagnostic};

/// A message names at most this many nodes of a loop, besides the first.
const MAX_NODES_SHOWN: usize = 24;

/// An edge leads from each node to each node that it reads.
type Dependencies = DiGraph<(), ()>;

/// Fills in the template's order.
pub(super) fn sort(template: &mut Template) {
    let dependencies = dependencies(template);
    // Kosaraju's algorithm is the one that petgraph runs without recursion.
    for vertices in petgraph::algo::kosaraju_scc(&dependencies) {
        let component = Component::new(vertices);
        template.order.extend(component.nodes());
        if component.has_loop(template) {
            let error = cycle_error(template, &shortest_loop(&dependencies, &component));
            cut_loops(template, &component);
            template.nodes[component.first()].diagnostics.push(error);
        }
    }
}

fn dependencies(template: &Template) -> Dependencies {
    let count = template.nodes.len();
    let mut dependencies = Dependencies::with_capacity(count, count);
    for _ in 0..count {
        dependencies.add_node(());
    }
    for (reader, linked) in template.nodes.iter() {
        for source in linked.links().filter_map(Link::node) {
            dependencies.add_edge(vertex_of(reader), vertex_of(source), ());
        }
    }
    dependencies
}

fn vertex_of(node: NodeId) -> NodeIndex {
    NodeIndex::new(node.index())
}

fn node_of(vertex: NodeIndex) -> NodeId {
    NodeId::new(vertex.index())
}

/// Nodes that all depend on each other, in the order that they are written.
struct Component(Vec<NodeIndex>);

impl Component {
    fn new(mut vertices: Vec<NodeIndex>) -> Self {
        vertices.sort();
        Self(vertices)
    }

    fn first(&self) -> NodeId {
        node_of(self.0[0])
    }

    fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.0.iter().copied().map(node_of)
    }

    fn contains(&self, node: NodeId) -> bool {
        self.0.binary_search(&vertex_of(node)).is_ok()
    }

    fn is_read_by(&self, link: Link) -> bool {
        link.node().is_some_and(|node| self.contains(node))
    }

    fn has_loop(&self, template: &Template) -> bool {
        let mut links = template.nodes[self.first()].links();
        links.any(|link| self.is_read_by(link))
    }
}

/// Breaks the first node's wires from within the component, and leads all the other wires within it
/// to that node, so that the whole component depends on its one error.
fn cut_loops(template: &mut Template, component: &Component) {
    let first = component.first();
    let mut from_outside = Vec::new();
    for node in component.nodes() {
        let linked = &mut template.nodes[node];
        from_outside.extend(linked.links().filter(|&link| !component.is_read_by(link)));
        linked.stray.retain(|&link| !component.is_read_by(link));
        let is_inside = |link| component.is_read_by(link);
        if node == first {
            break_off_links(linked, is_inside);
        } else {
            let wires = linked
                .feeds
                .values_mut()
                .filter_map(|feed| feed.wire.as_mut());
            let named = linked
                .references
                .iter_mut()
                .map(|reference| &mut reference.link);
            for link in wires.chain(named).filter(|link| is_inside(**link)) {
                *link = Link::Node {
                    node: first,
                    output: OutputId::FIRST,
                };
            }
        }
    }
    // Whatever needs one node of a loop needs all that any of them reads.
    template.nodes[first].stray.extend(from_outside);
}

/// Breaks each port whose wire or claim reads one of some links.
fn break_off_links(linked: &mut NodeTemplate, is_chosen: impl Fn(Link) -> bool) {
    for feed in linked.feeds.values_mut() {
        if feed.wire.is_some_and(&is_chosen) {
            feed.break_off();
        }
    }
    for reference in linked.references.extract_if(.., |own| is_chosen(own.link)) {
        linked.feeds[reference.input].break_off();
    }
}

/// A shortest loop through the component's first node, found breadth first. It starts with that
/// node, each node reads the next, and the last reads the first.
fn shortest_loop(dependencies: &Dependencies, component: &Component) -> Vec<NodeId> {
    let start = component.first();
    let mut reader_of = HashMap::new();
    let mut pending = VecDeque::from([start]);
    while !reader_of.contains_key(&start)
        && let Some(reader) = pending.pop_front()
    {
        for source in dependencies.neighbors(vertex_of(reader)).map(node_of) {
            if component.contains(source)
                && let Entry::Vacant(entry) = reader_of.entry(source)
            {
                entry.insert(reader);
                pending.push_back(source);
            }
        }
    }

    // Follow the readers back round to the start.
    let mut nodes = Vec::new();
    let mut node = start;
    while let Some(&reader) = reader_of.get(&node)
        && reader != start
    {
        nodes.push(reader);
        node = reader;
    }
    nodes.push(start);
    nodes.reverse();
    nodes
}

/// The error for a loop that [`shortest_loop`] found, placed on the first node's wire.
fn cycle_error(template: &Template, nodes: &[NodeId]) -> Diagnostic {
    let first = nodes[0];
    let others = &nodes[1..];

    // The message follows the data, which flows from each node to its reader.
    let mut flow = vec![template.name(first).as_str()];
    for &node in others.iter().rev().take(MAX_NODES_SHOWN) {
        flow.push(template.name(node));
    }
    if others.len() > MAX_NODES_SHOWN {
        flow.push("…");
    }
    flow.push(template.name(first));
    let message = format!("these wires run in a loop: {}", flow.join(" → "));
    let error = Diagnostic::error(Code::CYCLE, message).with_help("remove one of them");

    let source = others.first().copied().unwrap_or(first);
    for (port, wire) in &template.written(first).wires {
        if wire.split('.').next() == Some(template.name(source)) {
            return error.on_port(port).at(wire.span().clone());
        }
    }
    let linked = &template.nodes[first];
    let mut references = linked.references.iter();
    if let Some(reference) = references.find(|own| own.link.node() == Some(source))
        && let Some(port) = linked.inputs().get(reference.input.index())
    {
        return error
            .on_port(&port.name)
            .at(reference.source.span().clone());
    }
    error
}

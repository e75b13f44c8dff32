//! Puts a graph's nodes in order, and cuts its loops.

use crate::template::{Link, Template};
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::{HashMap, VecDeque};
use texgraph_graph_model::{Code, Diagnostic};

/// Fills in the template's order. Each tangle of loops gets one `cycle` fault, and loses the wires that close it.
pub(super) fn sort(template: &mut Template) {
    let reads = |link: Link| {
        if let Link::Node { node, .. } = link {
            Some(node as usize)
        } else {
            None
        }
    };
    let mut wiring = DiGraph::<(), ()>::with_capacity(template.nodes.len(), template.nodes.len());
    template.nodes.iter().for_each(|_| _ = wiring.add_node(()));
    for (position, node) in template.nodes.iter().enumerate() {
        for source in node.links().filter_map(reads) {
            wiring.add_edge(NodeIndex::new(position), NodeIndex::new(source), ());
        }
    }
    // Kosaraju's algorithm is the one that petgraph runs without recursion. It gives sources before their readers.
    for mut tangle in petgraph::algo::kosaraju_scc(&wiring) {
        tangle.sort();
        let first = tangle[0].index();
        template
            .order
            .extend(tangle.iter().map(|node| node.index()));
        if tangle.len() == 1
            && !template.nodes[first]
                .links()
                .any(|link| reads(link) == Some(first))
        {
            continue;
        }
        let in_tangle = |node: usize| tangle.binary_search(&NodeIndex::new(node)).is_ok();
        let fault = describe(template, &shortest_loop(&wiring, first, in_tangle));
        let closes = |link: Link| reads(link).is_some_and(in_tangle);
        let entering: Vec<Link> = tangle
            .iter()
            .flat_map(|node| template.nodes[node.index()].links())
            .collect();
        for position in tangle.iter().map(|node| node.index()) {
            let node = &mut template.nodes[position];
            node.stray.retain(|&link| !closes(link));
            for feed in node
                .feeds
                .iter_mut()
                .filter(|feed| feed.wire.is_some_and(closes))
            {
                // The others read the first node, which is broken, so that they all depend on its fault.
                feed.wire = (position != first).then_some(Link::Node {
                    node: first as u32,
                    output: 0,
                });
                feed.broken = position == first;
            }
        }
        template.nodes[first]
            .stray
            .extend(entering.into_iter().filter(|&link| !closes(link)));
        template.nodes[first].faults.push(fault);
    }
}

/// The nodes of a loop, each reading the next and the last reading `start`.
fn shortest_loop(
    wiring: &DiGraph<(), ()>,
    start: usize,
    allowed: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let (mut reader_of, mut pending) = (HashMap::new(), VecDeque::from([start]));
    while let Some(node) = pending
        .pop_front()
        .filter(|_| !reader_of.contains_key(&start))
    {
        for source in wiring
            .neighbors(NodeIndex::new(node))
            .map(|source| source.index())
            .filter(|&source| allowed(source))
        {
            reader_of.entry(source).or_insert_with(|| {
                pending.push_back(source);
                node
            });
        }
    }
    let readers = std::iter::successors(reader_of.get(&start), |node| reader_of.get(node))
        .take_while(|&&node| node != start);
    let mut nodes: Vec<usize> = readers.copied().chain([start]).collect();
    nodes.reverse();
    nodes
}

fn describe(template: &Template, nodes: &[usize]) -> Diagnostic {
    const MOST_SHOWN: usize = 24;
    let ids = template.graph.nodes.keys();
    let (id, source) = (&ids[nodes[0]], &ids[nodes[1 % nodes.len()]]);
    let mut flow: Vec<&str> = nodes[1..]
        .iter()
        .rev()
        .take(MOST_SHOWN)
        .map(|&node| ids[node].as_str())
        .collect();
    flow.extend((nodes.len() > MOST_SHOWN + 1).then_some("…"));
    flow.push(id);
    let error = Diagnostic::error(
        Code::CYCLE,
        format!("these wires run in a loop: {id} → {}", flow.join(" → ")),
    )
    .with_help("remove one of them");
    match template.graph.nodes[nodes[0]]
        .wires
        .iter()
        .find(|(_, wire)| wire.split('.').next() == Some(source))
    {
        Some((port, wire)) => error.on_port(port).at(wire.span().clone()),
        None => error,
    }
}

//! The kinds of a node type's outputs, which for a graph are found by trial.

use crate::{Compiled, Graph, Image, Kind, NodeType, Options, Picture, Port, Ron, Session, Target};
use std::sync::Arc;

impl Session {
    /// A type's outputs, with their kinds and docs. For a graph it takes a few compilations.
    pub fn output_ports(&mut self, node_type: &NodeType) -> Vec<Port> {
        match node_type {
            NodeType::Graph(graph) => graph_outputs(self, graph),
            NodeType::Primitive(primitive) => primitive.kernel.outputs.clone(),
        }
    }
}

impl Compiled {
    /// Those of [`pictures_needed`](Self::pictures_needed) that are `meshmap:` references.
    pub fn mesh_maps_needed(&self) -> Vec<&str> {
        let mut names = self.pictures_needed();
        names.retain(|name| name.starts_with("meshmap:"));
        names
    }
}

impl Options {
    /// Supplies one black texel for each of these pictures, to learn about a graph without them.
    pub fn blank_pictures(mut self, names: &[&str]) -> Self {
        let Some(blank) = Image::from_planes([1, 1], vec![vec![0.0]]) else {
            return self;
        };
        let blank = Picture::linear(Arc::new(blank));
        for &name in names {
            self = self.picture(name, blank.clone());
        }
        self
    }
}

/// A graph declares no kinds for its outputs, so it is compiled with each of three kinds on its
/// `Any` inputs. An output whose kind follows them is `Any` too.
fn graph_outputs(session: &mut Session, graph: &Arc<Graph>) -> Vec<Port> {
    let mut probes = vec![Ron::from(0.5)];
    if graph.inputs.iter().any(|port| port.kind == Kind::Any) {
        probes.push(Ron::from([0.5, 0.5]));
        probes.push(Ron::from("#888"));
    }
    let mut trials = Vec::new();
    for probe in &probes {
        trials.push(compile_with_probe(session, graph, probe));
    }

    let mut outputs = Vec::new();
    for (name, source) in &trials[0].graph().outputs {
        let target = Target::output(name.as_str());
        let kinds: Vec<Kind> = trials
            .iter()
            .filter_map(|trial| trial.kind(&target))
            .collect();
        // Some probes may not compile, and one alone cannot show that the kind never changes.
        let has_enough_trials = kinds.len() >= probes.len().min(2);
        let is_fixed = has_enough_trials && kinds.iter().all(|kind| *kind == kinds[0]);
        let kind = if is_fixed { kinds[0] } else { Kind::Any };

        let mut port = Port::new(name.clone(), kind);
        let id = source.split('.').next().unwrap_or_default();
        if let Some(node) = graph.nodes.get(id) {
            port.doc = node.doc.clone();
        }
        outputs.push(port);
    }
    outputs
}

fn compile_with_probe(session: &mut Session, graph: &Arc<Graph>, probe: &Ron) -> Compiled {
    let mut options = Options::default();
    for port in &graph.inputs {
        if port.kind == Kind::Any {
            options = options.set(port.name.as_str(), probe.clone());
        }
    }
    let compiled = session.compile(graph.clone(), &options);
    let missing = compiled.mesh_maps_needed();
    if missing.is_empty() {
        return compiled;
    }
    session.compile(graph.clone(), &options.blank_pictures(&missing))
}

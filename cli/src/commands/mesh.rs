//! `texgraph mesh`: a bake of the graph that has a `source/mesh_map` for each map that is asked for.

use super::request::Request;
use super::{Context, batch, stem, watch};
use crate::arguments::{Mesh, Size};
use serde_json::json;
use std::process::ExitCode;
use std::sync::Arc;
use texgraph::{BakeSet, Graph, Node, Options};

pub(super) fn run(context: Context, arguments: &Mesh) -> ExitCode {
    let mut graph = Graph::default();
    for map in arguments.maps() {
        let node = Node::new("source/mesh_map").with_value("map", map);
        graph.nodes.insert(map.into(), node);
        graph.outputs.insert(map.into(), map.into());
    }
    let graph = Arc::new(graph);
    let options = match arguments.size {
        Some(Size::LongerSide(side)) => Options::default().longer_side(side),
        Some(Size::Exact(size)) => Options::default().size(size),
        None => Options::default(),
    };

    watch::run_rounds(context, arguments.watch, |context| {
        context.report.set("graphs", json!([]));
        let low = &arguments.low;
        let options = options.clone().mesh(arguments.flags.options(low));
        let export = arguments.destination.export(&stem(low), None);
        let set = BakeSet::new(low, options, context.report.accept(export)?);
        let set = arguments.flags.splits().fold(set, BakeSet::split);
        let requests = [Request::of_graph(set, graph.clone())];
        let profiles = false;
        batch::bake(context, &requests, profiles).map(drop)
    })
}

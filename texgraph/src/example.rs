//! A small graph that shows what a node type does.

use crate::{PortRole, Session};
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, Graph, Kind, Node, Port, Ron};

/// The pictures that an example's node may be fed.
const STAND_INS: &str = r##"Graph(nodes: {
    "cells": (type: "noise/voronoi", values: {"scale": 4, "jitter": 0.8}),
    "relief": (type: "expr", wires: {"d": "cells.edge"}, values: {"code": "smoothstep(0.02, 0.25, d)"}),
    "clouds": (type: "noise/clouds", values: {"scale": 5, "octaves": 3}),
    "stamp": (type: "pattern/shape", values: {"shape": "star", "size": 0.95, "softness": 0.3}),
    "star": (type: "sdf/star", values: {"radius": 0.45}),
    "circle": (type: "sdf/circle", values: {"radius": 0.2, "center": (0.7, 0.7)}),
    "hues": (type: "color/gradient_map", wires: {"in": "clouds"}, values: {
        "gradient": [(0.2, "#248"), (0.5, "#e94"), (0.8, "#f11")],
    }),
    "color": (type: "math/multiply", wires: {"a": "hues", "b": "relief"}),
    "vectors": (type: "expr", wires: {"u": "clouds", "v": "relief"}, values: {"code": "vec2(u, v)"}),
    "normal": (type: "surface/normal", wires: {"in": "relief"}),
    "curvature": (type: "expr", wires: {"h": "relief"}, values: {"code": "0.5 - 0.4 * sin(tau * h)"}),
    "plane": (type: "expr", values: {"code": "vec3(x, y, 0.3)"}),
    "never": (type: "value", values: {"in": 0}),
})"##;

/// Values for the shipped types whose defaults leave their input as it is, or nearly so.
const SHOWN_WITH: &[(&str, &str, &str)] = &[
    ("color/blend", "mode", "\"multiply\""),
    ("color/curve", "curve", "[(0, 0), (0.5, 1), (1, 0.3)]"),
    (
        "color/gradient_map",
        "gradient",
        r##"[(0, "#124"), (0.6, "#c53"), (1, "#fd9")]"##,
    ),
    ("color/hsv", "hue", "120"),
    ("color/levels", "in_low", "0.8"),
    ("expr", "code", "\"fract(4 * distance(uv, vec2(0.5)))\""),
    ("filter/blur", "radius", "0.08"),
    ("filter/dilate", "radius", "0.02"),
    ("filter/directional_blur", "radius", "0.1"),
    ("filter/erode", "radius", "0.03"),
    ("filter/slope_blur", "amount", "0.08"),
    ("filter/variable_blur", "radius", "0.12"),
    ("math/clamp", "high", "0.5"),
    ("sdf/fill", "bevel", "0.06"),
    ("space/safe_transform", "rotation", "45"),
    ("space/transform", "rotation", "30"),
];

impl Session {
    /// A graph that shows what a type does, as for a palette's picture of it. Its one output, `out`,
    /// comes from a node `example` of the type, which is fed stand-ins for the images it needs.
    ///
    /// The type is looked for as the nodes of `file` see it. One that needs a picture's file or a
    /// mesh is given none, so its example compiles with an error.
    ///
    /// ```
    /// # use texgraph::{Options, Session, Target};
    /// let mut session = Session::default();
    /// let example = session.example_of(&Default::default(), "filter/blur")?;
    /// let compiled = session.compile(example, &Options::default().longer_side(16));
    /// let pixels = session.render(&compiled, &[Target::output("out")])?.rgba8(0)?;
    /// assert_ne!(pixels.iter().step_by(4).min(), pixels.iter().step_by(4).max());
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn example_of(&self, file: &Arc<Graph>, type_name: &str) -> Result<Graph, Diagnostic> {
        let node_type = self.node_type(file, type_name)?;
        let mut node = Node::new(type_name);
        let ports = node_type.inputs();
        for port in ports
            .iter()
            .filter(|port| PortRole::of(port, ports) == PortRole::Image)
        {
            if let Some(source) = stand_in(type_name, port, node.wires.is_empty()) {
                node.wires.insert(port.name.clone(), source.into());
            }
        }
        let mut graph = Graph::parse(STAND_INS)?;
        graph.outputs.insert("out".into(), "example".into());
        graph.nodes.insert("example".into(), node);
        if !file.subgraphs.contains_key(type_name) && !file.kernels.contains_key(type_name) {
            make_telling(&mut graph, type_name)?;
        }
        graph.subgraphs = file.subgraphs.clone();
        graph.kernels = file.kernels.clone();
        graph.span = file.span.clone();
        Ok(graph)
    }
}

/// Changes the example of a shipped type that would show little as it is.
fn make_telling(graph: &mut Graph, type_name: &str) -> Result<(), Diagnostic> {
    let node = &mut graph.nodes["example"];
    for (_, port, value) in SHOWN_WITH.iter().filter(|(name, ..)| *name == type_name) {
        node.values.insert((*port).into(), value.parse::<Ron>()?);
    }
    // A solid noise is read on a plane, since there is no mesh.
    if type_name.starts_with("noise/") && type_name.ends_with("_3d") {
        node.wires.insert("on_mesh".into(), "never".into());
        node.wires.insert("offset".into(), "plane".into());
    }
    // A distance to a shape is nearly black, so the shape is filled.
    if type_name.starts_with("sdf/") && type_name != "sdf/fill" {
        let filled = Node::new("sdf/fill").with_wire("in", "example");
        graph.nodes.insert("filled".into(), filled);
        graph.outputs.insert("out".into(), "filled".into());
    }
    Ok(())
}

/// The node of [`STAND_INS`] for an input. The first input gets the boldest picture.
fn stand_in(type_name: &str, port: &Port, is_first: bool) -> Option<&'static str> {
    let category = type_name.split('/').next().unwrap_or_default();
    let is_grey = matches!(port.kind, Kind::Float | Kind::Any);
    Some(match (category, port.name.as_str()) {
        ("place", "in") => "stamp",
        // The other inputs of these are extras.
        ("place" | "space", _) if !is_first && port.name != "by" => return None,
        ("space", "in") | (_, "picture") => "color",
        ("noise", "in") => "cells.random",
        ("sdf", _) if is_grey && is_first => "star",
        ("sdf", _) if is_grey => "circle",
        (_, "curvature") if is_grey => "curvature",
        (_, "occlusion") if is_grey => "relief",
        _ if is_grey && is_first => "relief",
        _ if is_grey => "clouds",
        _ if port.kind == Kind::Vec2 => "vectors",
        _ if port.kind == Kind::Vec3 => "normal",
        _ => "color",
    })
}

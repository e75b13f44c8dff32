//! Any node type or example in a graph of its own, fed with pictures that suit its ports.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, LazyLock, Mutex};
use texgraph::{
    Backend, Compiled, Config, Graph, Image, Kind, NodeType, Options, Picture, Port, Session, Value,
};
use texgraph_tests::{bake, images, parse, repository, session};

/// A node type, and what one instance of it is given.
#[derive(Clone)]
pub(crate) struct Subject {
    pub(crate) name: String,
    pub(crate) node_type: NodeType,
    /// The kind of the pictures on its `Any` ports. With none, no port is fed.
    pub(crate) fed: Option<Kind>,
    values: Vec<(String, String)>,
}

/// A session that has the examples as node types too.
pub(crate) fn library_session(backend: Backend) -> Session {
    Session::new(
        Config::default()
            .backend(backend)
            .memory_cache(0)
            .library(repository("examples")),
    )
}

/// Every type that a session has.
pub(crate) fn types(session: &Session) -> Vec<Subject> {
    let file = Arc::new(Graph::default());
    let subject = |name: String| {
        let node_type = session
            .node_type(&file, &name)
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        Subject {
            name,
            node_type,
            fed: Some(Kind::Float),
            values: Vec::new(),
        }
    };
    session.type_names(&file).into_iter().map(subject).collect()
}

/// Checks every node and example that needs no file, and reports all the errors at once.
/// `TEXGRAPH_ONLY=blur,brick` narrows it to the types whose names hold one of those words.
pub(crate) fn walk(mut check: impl FnMut(&mut Session, &Subject) -> Result<(), String>) {
    let mut session = library_session(Backend::Cpu);
    let subjects: Vec<_> = types(&session)
        .into_iter()
        .filter(|subject| !subject.needs_file())
        .collect();
    assert!(
        subjects.iter().any(|subject| subject.name == "brick_wall"),
        "the examples are missing"
    );
    let error = |subject: &Subject| {
        Some(format!(
            "{}: {}",
            subject.name,
            check(&mut session, subject).err()?
        ))
    };
    let only = std::env::var("TEXGRAPH_ONLY").unwrap_or_default();
    let is_wanted = |subject: &&Subject| only.split(',').any(|part| subject.name.contains(part));
    let wanted = subjects.iter().filter(is_wanted);
    let errors: Vec<_> = wanted.filter_map(error).collect();
    assert!(errors.is_empty(), "\n{}", errors.join("\n"));
}

impl Subject {
    pub(crate) fn needs_file(&self) -> bool {
        self.node_type
            .inputs()
            .iter()
            .any(|port| port.kind == Kind::Text && port.gather && port.name != "font")
    }

    pub(crate) fn has_any_ports(&self) -> bool {
        self.node_type
            .inputs()
            .iter()
            .any(|port| port.kind == Kind::Any)
    }

    /// The ports that are set by hand rather than fed a picture.
    pub(crate) fn knobs(&self) -> impl Iterator<Item = &Port> {
        self.node_type
            .inputs()
            .iter()
            .filter(|port| self.picture_for(port).is_none())
    }

    /// A copy with a value, written as in a file, on one port.
    pub(crate) fn with(&self, port: &str, value: impl ToString) -> Self {
        let mut copy = self.clone();
        copy.values.push((port.into(), value.to_string()));
        copy
    }

    /// A copy that lacks some of the values that it was given.
    pub(crate) fn without(&self, is_removed: impl Fn(&(String, String)) -> bool) -> Self {
        let mut copy = self.clone();
        copy.values.retain(|value| !is_removed(value));
        copy
    }

    pub(crate) fn fed(&self, fed: Option<Kind>) -> Self {
        Self {
            fed,
            ..self.clone()
        }
    }

    /// Itself, and a copy for each other value of each `Choice` and `Bool`.
    pub(crate) fn variants(&self) -> Vec<Self> {
        let mut variants = vec![self.clone()];
        for port in self.knobs() {
            match port.default_value() {
                Value::Bool(usual) => variants.push(self.with(&port.name, !usual)),
                Value::Choice(usual) => {
                    let others = port
                        .options
                        .iter()
                        .zip(0..)
                        .filter(|&(_, position)| position != usual);
                    variants.extend(
                        others.map(|(option, _)| self.with(&port.name, format!("\"{option}\""))),
                    );
                }
                _ => {}
            }
        }
        variants
    }

    /// What sets this instance apart, for a message.
    pub(crate) fn settings(&self) -> String {
        self.values
            .iter()
            .map(|(port, value)| format!("\"{port}\": {value}, "))
            .collect()
    }

    pub(crate) fn compile(
        &self,
        session: &mut Session,
        size: [u32; 2],
        options: Options,
    ) -> Compiled {
        let (graph, options) = self.graph(session, size, options);
        session.compile(graph, &options)
    }

    /// Its graph, and the options with the pictures that it is fed.
    pub(crate) fn graph(
        &self,
        session: &mut Session,
        size: [u32; 2],
        options: Options,
    ) -> (Arc<Graph>, Options) {
        let mut inputs = String::new();
        let mut wires = String::new();
        let mut outputs = String::new();
        let mut options = options.size(size);
        for port in self.node_type.inputs() {
            if let Some((picture, kind)) = self.picture_for(port) {
                _ = write!(inputs, r#""{}": {kind}(),"#, port.name);
                _ = write!(wires, r#""{0}": "${0}","#, port.name);
                options = options.picture(port.name.as_str(), fixture(picture, size));
            }
        }
        for output in self.node_type.output_names() {
            _ = write!(outputs, r#""{output}": "node.{output}","#);
        }
        let mut values = self.settings();
        // Every stamp is wired on purpose, picked or not, which a graph says by computing `stamps`.
        let has_stamps = self
            .node_type
            .inputs()
            .iter()
            .any(|port| port.name == "stamps");
        if has_stamps && !values.contains(r#""stamps""#) {
            values += r#""=stamps": "1""#;
        }
        let node = format!(
            r#"(type: "{}", wires: {{{wires}}}, values: {{{values}}})"#,
            self.name
        );
        let text = format!(
            r#"Graph(inputs: {{{inputs}}}, nodes: {{"node": {node}}}, outputs: {{{outputs}}})"#
        );
        let graph = Arc::new(parse(&text));
        let compiled = session.compile(graph.clone(), &options);
        if !compiled.has_errors() {
            return (graph, options);
        }
        for reference in compiled.pictures_needed() {
            let picture = match reference.strip_prefix("meshmap:") {
                Some("ao") => "occlusion",
                Some("curvature") => "curvature",
                Some("height" | "thickness") => "relief",
                Some("point") => "torus",
                Some(_) => "normal",
                None => continue,
            };
            options = options.picture(reference, fixture(picture, size));
        }
        (graph, options)
    }

    /// Each output's name and image.
    pub(crate) fn render(
        &self,
        session: &mut Session,
        size: [u32; 2],
        options: Options,
    ) -> Vec<(String, Arc<Image>)> {
        let compiled = self.compile(session, size, options);
        compiled
            .outputs()
            .iter()
            .map(|name| name.to_string())
            .zip(images(session, &compiled))
            .collect()
    }

    /// The picture that a port is fed, and its kind. A port with a range is a knob, unless its name says otherwise.
    fn picture_for(&self, port: &Port) -> Option<(&'static str, Kind)> {
        let name = port.name.as_str();
        let has_range = port.min.is_some() || port.max.is_some() || port.slider.is_some();
        let is_image = ["in", "by", "r", "g", "base_color", "mask"].contains(&name)
            || (port.kind != Kind::Color && !has_range && !port.defaults_to_uv);
        if !is_image || port.needs_constant() || !self.name.contains('/') && port.kind != Kind::Any
        {
            return None;
        }
        let kind = self.fed.map(|any| {
            if port.kind == Kind::Any {
                any
            } else {
                port.kind
            }
        })?;
        let is_first = self.node_type.inputs()[0].name == port.name;
        let picture = match (kind, name) {
            (Kind::Float, "occlusion") => "occlusion",
            (Kind::Float, "curvature") => "curvature",
            (Kind::Float, _) if self.name == "noise/rehash" => "ids",
            (Kind::Float, _) if self.name.starts_with("place/") && name.starts_with("in") => {
                "stamp"
            }
            (Kind::Float, "b") if self.name.starts_with("sdf/") => "to_circle",
            (Kind::Float, _) if self.name.starts_with("sdf/") => "to_star",
            (Kind::Float, _) if is_first => "relief",
            (Kind::Float, _) => "clouds",
            (Kind::Vec2, _) => "places",
            (Kind::Vec3, _) => "normal",
            _ => "color",
        };
        Some((picture, kind))
    }
}

/// Pictures that tile, with no feature along their edges to hide a seam.
const FIXTURES: &str = r##"Graph(
    nodes: {
        "cells": (type: "noise/voronoi", values: {"scale": 4, "jitter": 0.8}),
        "relief": (type: "expr", wires: {"edge": "cells.edge"}, values: {"code": "smoothstep(0.02, 0.25, edge)"}),
        "clouds": (type: "noise/clouds", values: {"scale": 5, "octaves": 3}),
        "stamp": (type: "pattern/shape", values: {"shape": "star", "size": 0.95, "softness": 0.5}),
        "hues": (type: "color/gradient_map", wires: {"in": "clouds"}, values: {
            "gradient": [(0.2, "#248"), (0.5, "#e94"), (0.8, "#f11")],
        }),
        "color": (type: "math/mix", wires: {"b": "hues", "amount": "relief"}, values: {"a": 0.05}),
        "places": (type: "expr", wires: {"n": "clouds", "h": "relief"}, values: {"code": "vec2(n, 0.4 + 0.2 * h)"}),
        "normal": (type: "surface/normal", wires: {"in": "relief"}),
        "occlusion": (type: "expr", wires: {"h": "relief"}, values: {"code": "0.4 + 0.6 * h"}),
        "curvature": (type: "expr", wires: {"h": "relief"}, values: {"code": "0.5 - 0.4 * sin(tau * h)"}),
        "torus": (type: "expr", values: {"code": "let ring = 0.35 + 0.15 * cos(tau * y + 1); 0.5 + vec3(ring * cos(tau * x + 2), ring * sin(tau * x + 2), 0.15 * sin(tau * y + 1))"}),
        "to_star": (type: "sdf/star", values: {"radius": 0.45}),
        "to_circle": (type: "sdf/circle", values: {"radius": 0.2, "center": (0.7, 0.7)}),
    },
    outputs: {
        "to_star": "to_star", "to_circle": "to_circle", "torus": "torus",
        "relief": "relief", "clouds": "clouds", "ids": "cells.random", "stamp": "stamp", "color": "color",
        "places": "places", "normal": "normal", "occlusion": "occlusion", "curvature": "curvature",
    },
)"##;

fn fixture(name: &'static str, size: [u32; 2]) -> Picture {
    type Made = HashMap<(&'static str, [u32; 2]), Picture>;
    static MADE: LazyLock<Mutex<Made>> = LazyLock::new(Mutex::default);
    let make = || {
        let options = Options::default().size(size).output(name);
        Picture::linear(bake(&mut session(Backend::Cpu), parse(FIXTURES), &options).remove(0))
    };
    MADE.lock()
        .unwrap()
        .entry((name, size))
        .or_insert_with(make)
        .clone()
}

//! A flat graph as a graph that can be saved.

use crate::Flattened;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use texgraph_graph_model::{
    Builtin, Edges, FlatNode, FlatNodeId, Graph, Kernel, Kind, Name, Node, NodeType, Operand, Port,
    Primitive, Ron, RonData, Seeds, Value, Work,
};

impl Flattened {
    /// A graph with no sub-graphs, inputs or resolver keys that bakes to the same images.
    ///
    /// It holds the `outputs` named and the flat nodes that are `kept`, which must not be broken.
    /// `relocate` says how to write the path of a picture, since the result may be saved anywhere.
    pub fn to_graph(
        &self,
        outputs: &[Name],
        kept: impl Fn(usize) -> bool,
        relocate: impl Fn(&Name) -> String,
    ) -> Graph {
        let mut writer = Writer {
            flattened: self,
            relocate: &relocate,
            graph: Graph::default(),
            names: HashMap::new(),
            kernel_names: HashMap::new(),
            conversions: HashMap::new(),
            last_suffixes: HashMap::new(),
        };
        writer.graph.size = self.graph.size;
        writer.graph.seed = self.graph.seed;
        writer.graph.edges = Some(self.graph.edges).filter(|&edges| edges != Edges::Wrap);
        for (id, node) in self.graph.iter() {
            if kept(id.index()) {
                writer.write_node(id, node);
            }
        }

        let wanted: HashSet<&str> = outputs.iter().map(Name::as_str).collect();
        for (name, operand) in &self.graph.outputs {
            if wanted.contains(name.as_str())
                && let Some(source) = writer.source(operand)
            {
                writer.graph.outputs.insert(name.clone(), source);
            }
        }
        writer.graph
    }
}

struct Writer<'a> {
    flattened: &'a Flattened,
    relocate: &'a dyn Fn(&Name) -> String,
    graph: Graph,
    /// The id that each flat node was written under.
    names: HashMap<FlatNodeId, Name>,
    /// The name that each kernel was copied in under.
    kernel_names: HashMap<*const Kernel, Name>,
    conversions: HashMap<Kind, Arc<Primitive>>,
    /// For each id that was asked for, the last `#number` that was tried to make it unique.
    last_suffixes: HashMap<String, usize>,
}

impl Writer<'_> {
    fn write_node(&mut self, id: FlatNodeId, flat: &FlatNode) {
        let primitive = match &flat.work {
            Work::Primitive(primitive) => primitive.clone(),
            &Work::Convert(_, kind) => {
                let shared = self.conversions.entry(kind);
                shared.or_insert_with(|| conversion(kind)).clone()
            }
            _ => return,
        };
        let mut node = Node::new(self.type_name(&primitive));
        for (port, operand) in primitive.kernel.inputs.iter().zip(&flat.inputs) {
            self.write_input(&mut node, &primitive, port, operand);
        }
        if let Some(seed) = typed_seed(&flat.seeds) {
            node.values.insert("seed".into(), seed);
        }
        let has_own_edges = flat.edges != self.flattened.graph.edges;
        if has_own_edges && matches!(flat.work, Work::Primitive(_)) {
            node = self.with_edges(node, &primitive, flat.edges);
        }
        let name = self.add(&self.wanted_name(id, flat), node);
        self.names.insert(id, name);
    }

    /// A type that has its own input `edges` can be given them only by a sub-graph around it.
    fn with_edges(&mut self, mut node: Node, of: &Arc<Primitive>, edges: Edges) -> Node {
        if NodeType::Primitive(of.clone()).takes_edges() {
            return node.with_value("edges", edges.name());
        }
        if matches!(of.builtin, Some(Builtin::Expr | Builtin::Value)) {
            return node;
        }
        let name = format!("flat/edges#{}", self.graph.subgraphs.len());
        let mut instance = Node::new(name.as_str());
        let mut around = Graph::default();
        around.edges = Some(edges);
        for (port, source) in &mut node.wires {
            around.inputs.push(Port::new(port.clone(), Kind::Any));
            let outer_source = std::mem::replace(source, format!("${port}").into());
            instance.wires.insert(port.clone(), outer_source);
        }
        around.nodes.insert("node".into(), node);
        around.outputs.insert("*".into(), "node.*".into());
        self.graph.subgraphs.insert(name.into(), Arc::new(around));
        instance
    }

    /// Gives a port its value or its wire, unless its default will do.
    fn write_input(&mut self, node: &mut Node, of: &Primitive, port: &Port, operand: &Operand) {
        let name = port.name.clone();
        match operand {
            Operand::Constant(Value::Text(path)) if port.gather && !path.is_empty() => {
                let path = (self.relocate)(path);
                node.values.insert(name, path.as_str().into());
            }
            Operand::Constant(value) => {
                let is_default = !port.defaults_to_uv && *value == port.default_value();
                // An `expr` node has only the ports that it mentions.
                if !is_default || of.builtin == Some(Builtin::Expr) {
                    node.values.insert(name, port.write(value));
                }
            }
            Operand::Uv if port.defaults_to_uv => {}
            _ => {
                if let Some(source) = self.source(operand) {
                    node.wires.insert(name, source);
                }
            }
        }
    }

    /// A flat node is named after the path that leads to it, such as `bricks/mortar`.
    fn wanted_name(&self, id: FlatNodeId, flat: &FlatNode) -> String {
        let mut path = self.flattened.origins.path(id.index());
        if let Work::Convert(port, _) = &flat.work {
            path.push(port.clone());
        }
        if path.is_empty() {
            return "input".to_owned();
        }
        path.join("/")
    }

    /// Adds a node under a valid and unused id that is close to the `wanted` one.
    fn add(&mut self, wanted: &str, node: Node) -> Name {
        let wanted = wanted.replace(['.', '$'], "_");
        let suffix = self.last_suffixes.entry(wanted.clone()).or_default();
        let mut id = wanted.clone();
        while id.is_empty() || self.graph.nodes.contains_key(id.as_str()) {
            *suffix += 1;
            id = format!("{wanted}#{suffix}");
        }
        self.graph.nodes.insert(id.as_str().into(), node);
        id.into()
    }

    /// The source of a wire that carries an operand. A constant or `uv` gets a node to come from.
    ///
    /// `None` for a node that is not kept, which only an input that is switched off can read.
    fn source(&mut self, operand: &Operand) -> Option<Name> {
        match *operand {
            Operand::Constant(ref value) => {
                let node = Node::new("value").with_value("in", value.as_read());
                Some(self.add("constant", node))
            }
            Operand::Output { node, port } => {
                let name = self.names.get(&node)?;
                match &self.flattened.graph[node].work {
                    Work::Primitive(primitive) if port > 0 => {
                        let output = &primitive.kernel.outputs[port as usize].name;
                        Some(format!("{name}.{output}").into())
                    }
                    _ => Some(name.clone()),
                }
            }
            _ => Some(self.add("uv", Node::new("source/uv"))),
        }
    }

    /// Kernels that are not shipped are copied in, under names that hide nothing. A host's Rust
    /// cannot be.
    fn type_name(&mut self, primitive: &Primitive) -> Name {
        if primitive.shipped || primitive.builtin == Some(Builtin::Native) {
            return primitive.name.clone();
        }
        let address = Arc::as_ptr(&primitive.kernel);
        if let Some(name) = self.kernel_names.get(&address) {
            return name.clone();
        }

        let kernels = &mut self.graph.kernels;
        let stem = primitive.name.trim_start_matches(['.', '/']);
        let mut name = format!("flat/{}", stem.trim_end_matches(".ron"));
        if kernels.contains_key(name.as_str()) {
            name = format!("{name}#{}", kernels.len());
        }
        let name = Name::from(name);
        kernels.insert(name.clone(), primitive.kernel.clone());
        self.kernel_names.insert(address, name.clone());
        name
    }
}

/// What to type under `seed`, so that a node keeps the seeds of the instances that were around it.
fn typed_seed(seeds: &Seeds) -> Option<Ron> {
    let run = seeds.run();
    match run[..] {
        [] | [0] => None,
        [seed] => Some(seed.into()),
        _ => Some(RonData::List(run.into_iter().map(Ron::from).collect()).into()),
    }
}

/// A kernel whose port does what a sub-graph's border did.
fn conversion(kind: Kind) -> Arc<Primitive> {
    let mut kernel = Kernel::default();
    kernel.inputs = vec![Port::new("in", kind)];
    kernel.outputs = vec![Port::new("out", kind)];
    kernel.body = "out = in;".into();
    let name = format!("as_{kind}").to_lowercase();
    Arc::new(Primitive::new(name.into(), Arc::new(kernel)))
}

//! A flat graph as a graph that can be saved.

use crate::Flattened;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use texgraph_graph_model::{
    Builtin, Graph, Kernel, Kind, Name, Node, Operand, Port, Primitive, Ron, Value, Work,
};

impl Flattened {
    /// A graph with no sub-graphs, inputs or resolver keys that bakes to the same images.
    ///
    /// It holds the `outputs` named and the flat nodes that are `kept`, which must not be broken. `relocate` says how
    /// to write the path of a picture, since the result may be saved anywhere.
    pub fn to_graph(
        &self,
        outputs: &[Name],
        kept: impl Fn(usize) -> bool,
        relocate: impl Fn(&Name) -> String,
    ) -> Graph {
        let mut writer = Writer {
            flattened: self,
            graph: Graph::default(),
            ids: HashMap::new(),
            kernels: HashMap::new(),
            taken: HashMap::new(),
        };
        (writer.graph.size, writer.graph.seed) = (self.graph.size, self.graph.seed);
        let mut conversions = HashMap::new();
        for (position, flat) in self
            .graph
            .nodes
            .iter()
            .enumerate()
            .filter(|&(position, _)| kept(position))
        {
            let primitive = match &flat.work {
                Work::Primitive(primitive) => primitive.clone(),
                &Work::Convert(_, kind) => conversions
                    .entry(kind)
                    .or_insert_with(|| conversion(kind))
                    .clone(),
                _ => continue,
            };
            let mut node = Node::new(writer.type_name(&primitive));
            for (port, operand) in primitive.kernel.inputs.iter().zip(&flat.inputs) {
                // An `expr` node has only the ports that it mentions.
                let may_omit = primitive.builtin != Some(Builtin::Expr);
                match operand {
                    Operand::Constant(Value::Text(path)) if port.gather => {
                        node.values
                            .insert(port.name.clone(), relocate(path).as_str().into());
                    }
                    Operand::Constant(value)
                        if may_omit && !port.defaults_to_uv && *value == port.default_value() => {}
                    Operand::Constant(value) => {
                        _ = node.values.insert(port.name.clone(), port.write(value))
                    }
                    Operand::Uv if port.defaults_to_uv => {}
                    _ => node.wires.extend(
                        writer
                            .source(operand)
                            .map(|source| (port.name.clone(), source)),
                    ),
                }
            }
            match flat.seeds.run()[..] {
                [] | [0] => {}
                [seed] => _ = node.values.insert("seed".into(), seed.into()),
                ref run => {
                    let list = texgraph_graph_model::RonData::List(
                        run.iter().map(|&seed| seed.into()).collect(),
                    );
                    node.values.insert("seed".into(), list.into());
                }
            }
            let mut path: Vec<String> = self
                .origins
                .path(position)
                .iter()
                .map(Name::to_string)
                .collect();
            if let Work::Convert(port, _) = &flat.work {
                path.push(port.to_string());
            }
            let id = writer.add(
                &if path.is_empty() {
                    "input".into()
                } else {
                    path.join("/")
                },
                node,
            );
            writer.ids.insert(position, id);
        }
        let outputs: HashSet<&str> = outputs.iter().map(Name::as_str).collect();
        for (name, operand) in self
            .graph
            .outputs
            .iter()
            .filter(|(name, _)| outputs.contains(name.as_str()))
        {
            let source = writer.source(operand);
            writer
                .graph
                .outputs
                .extend(source.map(|source| (name.clone(), source)));
        }
        writer.graph
    }
}

struct Writer<'a> {
    flattened: &'a Flattened,
    graph: Graph,
    ids: HashMap<usize, Name>,
    kernels: HashMap<*const Kernel, Name>,
    /// How many nodes have asked for each id.
    taken: HashMap<String, usize>,
}

impl Writer<'_> {
    fn add(&mut self, wanted: &str, node: Node) -> Name {
        let wanted = wanted.replace(['.', '$'], "_");
        let count = self.taken.entry(wanted.clone()).or_default();
        let mut id = wanted.clone();
        while id.is_empty() || self.graph.nodes.contains_key(id.as_str()) {
            *count += 1;
            id = format!("{wanted}#{count}");
        }
        self.graph.nodes.insert(id.as_str().into(), node);
        id.into()
    }

    /// `None` for a node that is not kept, which only an input that is switched off can read.
    fn source(&mut self, operand: &Operand) -> Option<Name> {
        match operand {
            Operand::Constant(value) => Some(self.add(
                "constant",
                Node::new("value").with_value("in", Ron::from(&value.as_read())),
            )),
            &Operand::Output { node, port } => {
                let id = self.ids.get(&node.index())?;
                Some(match &self.flattened.graph[node].work {
                    Work::Primitive(primitive) if port > 0 => {
                        format!("{id}.{}", primitive.kernel.outputs[port as usize].name).into()
                    }
                    _ => id.clone(),
                })
            }
            _ => Some(self.add("uv", Node::new("source/uv"))),
        }
    }

    /// Kernels that are not shipped are copied in, under names that hide nothing. A host's Rust cannot be.
    fn type_name(&mut self, primitive: &Primitive) -> Name {
        if primitive.shipped || primitive.builtin == Some(Builtin::Native) {
            return primitive.name.clone();
        }
        let name = self
            .kernels
            .entry(Arc::as_ptr(&primitive.kernel))
            .or_insert_with(|| {
                let stem = format!(
                    "flat/{}",
                    primitive
                        .name
                        .trim_start_matches(['.', '/'])
                        .trim_end_matches(".ron")
                );
                let clashes = self.graph.kernels.contains_key(stem.as_str());
                let name = Name::from(if clashes {
                    format!("{stem}#{}", self.graph.kernels.len())
                } else {
                    stem
                });
                self.graph
                    .kernels
                    .insert(name.clone(), primitive.kernel.clone());
                name
            });
        name.clone()
    }
}

/// A kernel whose port does what a sub-graph's border did.
fn conversion(kind: Kind) -> Arc<Primitive> {
    let mut kernel = Kernel::default();
    (kernel.inputs, kernel.outputs, kernel.body) = (
        vec![Port::new("in", kind)],
        vec![Port::new("out", kind)],
        "out = in;".into(),
    );
    Arc::new(Primitive::new(
        format!("as_{kind}").to_lowercase().into(),
        Arc::new(kernel),
    ))
}

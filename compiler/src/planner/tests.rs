//! The worked examples in the docs of [`order`](super::order) and [`fuse`](super::fuse).

use crate::{Compiler, Fusion, History, Key, PictureInfo, Pictures, Purpose, TexturePlan};
use std::collections::HashSet;
use std::sync::Arc;
use texgraph_graph_model::{
    Diagnostic, FlatGraph, FlatNode, Kernel, Kind, Operand, Port, Primitive, Seeds, Value, Work,
};

/// A flat graph of grey images, whose nodes are numbered from 0 as they are added.
struct Graph(FlatGraph);

impl Graph {
    fn new() -> Self {
        let mut flat = FlatGraph::default();
        flat.size = [64, 64];
        Self(flat)
    }

    fn add(&mut self, primitive: Primitive, inputs: Vec<Operand>) -> Operand {
        let work = Work::Primitive(Arc::new(primitive));
        let node = self.0.push(FlatNode::new(work, inputs, Seeds::new(0)));
        Operand::Output { node, port: 0 }
    }

    /// A kernel whose inputs are `a`, `b` and so on.
    fn kernel(&mut self, body: &str, inputs: &[Operand], gathers: bool) -> Operand {
        let mut kernel = Kernel::default();
        for (_, letter) in inputs.iter().zip('a'..) {
            let mut port = Port::new(letter.to_string(), Kind::Float);
            port.gather = gathers;
            kernel.inputs.push(port);
        }
        kernel.outputs = vec![Port::new("out", Kind::Float)];
        kernel.body = body.into();
        self.add(
            Primitive::new("test".into(), Arc::new(kernel)),
            inputs.to_vec(),
        )
    }

    fn pointwise(&mut self, body: &str, inputs: &[Operand]) -> Operand {
        self.kernel(body, inputs, false)
    }

    fn gathering(&mut self, inputs: &[Operand]) -> Operand {
        self.kernel("out = sample(a, 2.0 * uv).x;", inputs, true)
    }

    /// Costly enough for the history to track it.
    fn noise(&mut self, scale: f32) -> Operand {
        let body = "out = perlin_noise(uv * a, vec2f(a), 0u);";
        self.pointwise(body, &[number(scale)])
    }

    fn blur(&mut self, image: Operand) -> Operand {
        let code = texgraph_native::shipped("filter/blur").unwrap();
        let mut primitive = texgraph_native::read_ports(&"filter/blur".into(), &*code);
        primitive.shipped = true;
        self.add(primitive, vec![image, number(0.1)])
    }

    fn plan(&self, output: Operand, cache: &mut Cache) -> TexturePlan {
        let program = Compiler::default().compile(&self.0, &mut NoPictures, &|_| Purpose::Data);
        assert!(
            program.diagnostics().is_empty(),
            "{:?}",
            program.diagnostics()
        );
        let plan = program.plan(&[("out".into(), output)], Fusion::Fused, cache);
        for write in plan.steps.iter().flat_map(|step| &step.writes) {
            if write.frontier {
                cache.cached.insert(write.key);
            }
        }
        plan
    }

    /// The nodes of each step of a first bake.
    fn first_steps(&self, output: Operand) -> Vec<Vec<usize>> {
        steps(&self.plan(output, &mut Cache::default()))
    }
}

fn number(number: f32) -> Operand {
    Operand::Constant(Value::Float(number))
}

fn steps(plan: &TexturePlan) -> Vec<Vec<usize>> {
    let steps = plan.steps.iter();
    steps
        .map(|step| step.nodes.iter().map(|lines| lines.node).collect())
        .collect()
}

struct NoPictures;

impl Pictures for NoPictures {
    fn describe(&mut self, reference: &str) -> Result<PictureInfo, Diagnostic> {
        panic!("no node reads {reference}")
    }
}

#[derive(Default)]
struct Cache {
    cached: HashSet<Key>,
    seen: HashSet<Key>,
}

impl History for Cache {
    fn is_cached(&mut self, key: Key) -> bool {
        self.cached.contains(&key)
    }

    fn was_seen(&mut self, key: Key) -> bool {
        self.seen.contains(&key)
    }

    fn see(&mut self, keys: &[Key]) {
        self.seen.extend(keys);
    }
}

#[test]
fn whole_image_steps_and_gathers_end_passes() {
    let mut graph = Graph::new();
    let noise = graph.noise(4.0);
    let levels = graph.pointwise("out = a * a;", &[noise]);
    let blur = graph.blur(levels);
    let stripes = graph.pointwise("out = fract(8.0 * uv.x);", &[]);
    let blend = graph.pointwise("out = a * b;", &[blur, stripes]);
    let normal = graph.gathering(&[blend]);
    assert_eq!(
        graph.first_steps(normal),
        [vec![0, 1], vec![2], vec![3, 4], vec![5]]
    );
}

#[test]
fn a_pass_keeps_its_longest_storable_prefix() {
    let mut graph = Graph::new();
    let noises = [1.0, 2.0, 3.0, 4.0, 5.0].map(|scale| graph.noise(scale));
    let sum = graph.pointwise("out = a + b + c + d + e;", &noises);
    let gathered = graph.gathering(&noises);
    assert_eq!(graph.first_steps(sum), [[0, 1, 2, 3, 4, 5]]);
    assert_eq!(
        graph.first_steps(gathered),
        [vec![0, 1, 2, 3], vec![4], vec![6]]
    );
}

#[test]
fn an_edit_stores_its_frontier_for_the_next() {
    let mut cache = Cache::default();
    let [first, second, third] = [0.1, 0.2, 0.3].map(|slider| {
        let mut graph = Graph::new();
        let noise = graph.noise(4.0);
        let blend = graph.pointwise("out = a * uv.x;", &[noise]);
        let levels = graph.pointwise("out = a - b;", &[blend, number(slider)]);
        let tint = graph.pointwise("out = sqrt(a);", &[levels]);
        graph.plan(tint, &mut cache)
    });
    assert_eq!(steps(&first), [[0, 1, 2, 3]]);
    assert_eq!(steps(&second), [[0, 1], [2, 3]]);
    assert_eq!(steps(&third), [[2, 3]]);
    assert_eq!(third.shaders, second.shaders[1..]);
}

//! Plans of one whole-image step on one picture, for testing back ends with no graph.

use crate::planner::whole::{self, Workspace};
use crate::{
    Algorithm, Contents, Key, PictureNeed, PlanOutput, Resource, Shape, Step, TexturePlan, Write,
};
use texgraph_graph_model::{Kind, Value};
use texgraph_native::{Call, CallInput, Work, read_ports, shipped};

/// The resource that holds the picture.
const PICTURE: usize = 0;
/// The cost that the plan claims for each output, in operations per texel.
const OUTPUT_COST: u32 = 100;

/// A plan that runs a shipped native node, with `number` on each of its constant inputs, and
/// outputs these ports.
pub fn lone_native_step(
    name: &str,
    size: [u32; 2],
    kind: Kind,
    number: f32,
    seed: u32,
    ports: &[usize],
) -> Option<TexturePlan> {
    let node = shipped(name)?;
    let kernel = read_ports(&name.into(), &*node).kernel;
    let mut inputs = Vec::new();
    for port in &kernel.inputs {
        let is_image = !port.needs_constant();
        inputs.push(CallInput {
            name: port.name.clone(),
            kind: if is_image { kind } else { port.kind },
            constant: (!is_image).then_some(Value::Float(number)),
            is_image,
        });
    }
    let outputs = match node.measurement() {
        Some(measurement) => vec![measurement.name.into()],
        None => kernel
            .outputs
            .iter()
            .map(|port| port.name.clone())
            .collect(),
    };
    let call = Call::new(size, seed, inputs, outputs);
    let work = Work {
        name: name.into(),
        node,
        call,
    };

    let mut lone = LonePlan::new(size, kind.channels()? as u32);
    let writes = lone.add_outputs(&work.algorithm(), ports);
    let step = whole::native_step(&work, vec![PICTURE], writes, &mut lone);
    Some(lone.finish(step))
}

/// A plan that gives a picture its mip levels.
pub fn lone_pyramid_step(size: [u32; 2], channels: u32) -> TexturePlan {
    let mut lone = LonePlan::new(size, channels);
    let writes = lone.add_outputs(&Algorithm::Pyramid, &[0]);
    let step = whole::pyramid_step(size, channels, vec![PICTURE], writes, &mut lone);
    lone.finish(step)
}

/// A plan whose resources are the picture, then the outputs, and then scratch space.
struct LonePlan {
    plan: TexturePlan,
    channels: u32,
}

impl LonePlan {
    fn new(size: [u32; 2], channels: u32) -> Self {
        let plan = TexturePlan {
            size,
            resources: vec![Resource {
                shape: Shape::image(size, channels),
                contents: Contents::Picture(0),
            }],
            pictures: vec![PictureNeed {
                reference: "picture".into(),
                node: 0,
                flat_node: Some(0),
            }],
            ..TexturePlan::default()
        };
        Self { plan, channels }
    }

    fn add_outputs(&mut self, algorithm: &Algorithm, ports: &[usize]) -> Vec<Write> {
        let mut writes = Vec::new();
        let shapes = algorithm.outputs(self.plan.size, self.channels);
        for (port, shape) in shapes.into_iter().enumerate() {
            if !ports.contains(&port) {
                continue;
            }
            let resource = self.scratch(shape);
            let key = Key::of(&[format!("{algorithm:?} {shape:?} {port}").as_bytes()]);
            writes.push(Write {
                resource,
                key,
                node: 1,
                flat_node: Some(1),
                port,
                frontier: false,
                predicted: false,
                cost: OUTPUT_COST,
            });
            self.plan.outputs.push(PlanOutput {
                name: port.to_string(),
                resource,
                key,
                kind: String::new(),
            });
        }
        writes
    }

    fn finish(mut self, mut step: Step) -> TexturePlan {
        let first_scratch = 1 + step.writes.len();
        step.releases = (first_scratch..self.plan.resources.len()).collect();
        self.plan.steps.push(step);
        self.plan
    }
}

impl Workspace for LonePlan {
    fn shader(&mut self, wgsl: String) -> usize {
        let shaders = &mut self.plan.shaders;
        if let Some(position) = shaders.iter().position(|known| *known == wgsl) {
            return position;
        }
        shaders.push(wgsl);
        shaders.len() - 1
    }

    fn scratch(&mut self, shape: Shape) -> usize {
        self.plan.resources.push(Resource {
            shape,
            contents: Contents::Computed,
        });
        self.plan.resources.len() - 1
    }
}

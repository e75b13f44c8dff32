//! Turns groups of tasks into steps, and gives their values resources by liveness.
//!
//! # Method
//!
//! One pass over the groups, like a register allocator's over straight-line code. For each group:
//!
//! 1. Take a resource for each value that it stores: a free one of the same shape, or a new one.
//! 2. Write its step. A value that it reads and that no step has made comes from outside the plan,
//!    and gets a resource that says so: a picture, a constant or a cached image.
//! 3. Release its scratch space, and each value that it is the last to read.
//!
//! # Invariants
//!
//! - A step takes its resources before it releases any, so it never writes one that it reads.
//! - A target is never released.
//! - Only [`Contents::Computed`] resources are used again. The others belong to the host or the
//!   cache, and releasing one says only that the plan is done with it.

use super::Ops;
use super::fuse::Group;
use super::live::last_steps;
use super::order::Schedule;
use super::whole::{self, Workspace};
use crate::op::{Action, Argument, Op, ValueId};
use crate::plan::node_number;
use crate::wgsl::{Call, write_pass};
use crate::{
    Binding, Contents, Dispatch, NodeLines, PictureNeed, PlanOutput, Resource, Shape, Step,
    TexturePlan, Write,
};
use std::collections::HashMap;
use texgraph_graph_model::FlatNodeId;

/// A plan with a step for each group, and these named outputs.
pub(super) fn assemble(
    ops: &Ops,
    schedule: &Schedule,
    groups: &[Group],
    outputs: Vec<(String, ValueId)>,
    time: f32,
) -> TexturePlan {
    let mut assembler = Assembler {
        ops,
        schedule,
        time,
        last_steps: last_steps(ops, schedule, groups),
        plan: TexturePlan::default(),
        resources: HashMap::new(),
        free: HashMap::new(),
        shaders: HashMap::new(),
        scratch: Vec::new(),
    };
    for group in groups {
        assembler.add_step(group);
    }
    for (name, value) in outputs {
        let output = PlanOutput {
            name,
            resource: assembler.resource_of(value),
            key: ops.key(value),
            kind: ops.kind(value).to_string(),
        };
        assembler.plan.outputs.push(output);
    }
    assembler.plan
}

/// Resources, shaders and steps go by their positions in the plan, as its public types name them.
struct Assembler<'a> {
    ops: &'a Ops<'a>,
    schedule: &'a Schedule,
    time: f32,
    last_steps: HashMap<ValueId, usize>,
    plan: TexturePlan,
    /// The resource of each value that has been written or read so far.
    resources: HashMap<ValueId, usize>,
    /// The resources that may be written again.
    free: HashMap<Shape, Vec<usize>>,
    /// The plan's shaders, by their text.
    shaders: HashMap<String, usize>,
    /// The scratch space of the step in hand.
    scratch: Vec<usize>,
}

/// A step that releases nothing yet.
struct Draft {
    step: Step,
    /// The values that it reads, each once.
    inputs: Vec<ValueId>,
}

impl Assembler<'_> {
    fn add_step(&mut self, group: &Group) {
        let mut writes = Vec::new();
        for &value in &group.writes {
            writes.push(self.add_write(value));
        }

        let ops = self.ops;
        let first = &ops[self.schedule.tasks[group.tasks[0]].op];
        let Draft { mut step, inputs } = if first.action.is_whole_image() {
            self.whole_image_step(first, writes)
        } else {
            self.fused_step(group, first.size, writes)
        };

        for &task in &group.tasks {
            let action = &ops[self.schedule.tasks[task].op].action;
            step.cost = step.cost.saturating_add(action.cost());
        }
        step.releases = self.release(&inputs);
        self.plan.steps.push(step);
    }

    /// Gives a resource to a value that the step in hand stores.
    fn add_write(&mut self, value: ValueId) -> Write {
        let resource = self.take(self.ops.shape(value));
        self.resources.insert(value, resource);
        let op = &self.ops[value.op];
        let frontier = self.schedule.frontier.contains(&value);
        Write {
            resource,
            key: self.ops.key(value),
            node: node_number(op.node),
            flat_node: op.node.map(FlatNodeId::index),
            port: value.port as usize,
            frontier,
            predicted: frontier && self.schedule.is_predicted,
            cost: op.cost,
        }
    }

    /// Frees what the step in hand is the last to need, and lists it.
    fn release(&mut self, inputs: &[ValueId]) -> Vec<usize> {
        let step = self.plan.steps.len();
        let mut releases = Vec::new();
        for &input in inputs {
            if self.last_steps.get(&input) == Some(&step) {
                releases.push(self.resource_of(input));
            }
        }
        releases.append(&mut self.scratch);

        for &released in &releases {
            let resource = &self.plan.resources[released];
            if resource.contents == Contents::Computed {
                self.free.entry(resource.shape).or_default().push(released);
            }
        }
        releases
    }

    /// The step of a native node or a pyramid.
    fn whole_image_step(&mut self, op: &Op, writes: Vec<Write>) -> Draft {
        let mut inputs: Vec<ValueId> = op.inputs().collect();
        let reads = self.resources_of(&inputs);
        let mut step = match &op.action {
            Action::Native(native) => whole::native_step(&native.work, reads, writes, self),
            _ => {
                let channels = self.ops.channels(inputs[0]);
                whole::pyramid_step(op.size, channels, reads, writes, self)
            }
        };
        step.reaches = op.arguments.iter().filter_map(Argument::reach).collect();
        step.nodes = vec![NodeLines {
            node: node_number(op.node),
            flat_node: op.node.map(FlatNodeId::index),
            function: 0..0,
            call: 0,
        }];

        inputs.sort_unstable();
        inputs.dedup();
        Draft { step, inputs }
    }

    /// The step of a fused pass.
    fn fused_step(&mut self, group: &Group, size: [u32; 2], writes: Vec<Write>) -> Draft {
        // Write the shader.
        let ops = self.ops;
        let mut calls = Vec::new();
        for &task in &group.tasks {
            let task = &self.schedule.tasks[task];
            let op = &ops[task.op];
            if let Action::Call(function) = &op.action {
                calls.push(Call {
                    op: task.op,
                    ports: &task.ports,
                    node: op.node,
                    function,
                    arguments: &op.arguments,
                });
            }
        }
        let kind_of = |value| ops.kind(value);
        let pass = write_pass(&calls, &group.writes, size, self.time, &kind_of);
        let shader = self.shader(pass.shader);

        // Bind what it reads and then what it writes, as the shader declares them.
        let reads = self.resources_of(&pass.reads);
        let gathers = self.resources_of(&pass.gathers);
        let mut bindings: Vec<Binding> = reads.iter().copied().map(Binding::Read).collect();
        for write in &writes {
            bindings.push(Binding::Write(write.resource, 0));
        }

        let mut dispatches = Vec::new();
        for band in pass.bands {
            dispatches.push(Dispatch {
                shader,
                uniforms: band.uniforms,
                bindings: bindings.clone(),
                workgroups: band.workgroups,
            });
        }
        let step = Step {
            gathers,
            reaches: pass.reaches,
            writes,
            dispatches,
            nodes: pass.nodes,
            ..Step::reading(reads)
        };
        Draft {
            step,
            inputs: pass.reads,
        }
    }

    fn resources_of(&mut self, values: &[ValueId]) -> Vec<usize> {
        values
            .iter()
            .map(|&value| self.resource_of(value))
            .collect()
    }

    /// The resource that holds a value. Unless a step has written it, it comes from outside.
    fn resource_of(&mut self, value: ValueId) -> usize {
        if let Some(&resource) = self.resources.get(&value) {
            return resource;
        }
        let op = &self.ops[value.op];
        let contents = match &op.action {
            Action::Picture { reference, .. } => {
                self.plan.pictures.push(PictureNeed {
                    reference: reference.to_string(),
                    node: node_number(op.node),
                    flat_node: op.node.map(FlatNodeId::index),
                });
                Contents::Picture(self.plan.pictures.len() - 1)
            }
            Action::Constant(channels) => Contents::Constant(*channels),
            _ => Contents::Stored(self.ops.key(value)),
        };
        let resource = self.add_resource(self.ops.shape(value), contents);
        self.resources.insert(value, resource);
        resource
    }

    /// A resource for the step in hand to write.
    fn take(&mut self, shape: Shape) -> usize {
        match self.free.get_mut(&shape).and_then(Vec::pop) {
            Some(resource) => resource,
            None => self.add_resource(shape, Contents::Computed),
        }
    }

    fn add_resource(&mut self, shape: Shape, contents: Contents) -> usize {
        self.plan.resources.push(Resource { shape, contents });
        self.plan.resources.len() - 1
    }
}

impl Workspace for Assembler<'_> {
    fn shader(&mut self, wgsl: String) -> usize {
        *self.shaders.entry(wgsl).or_insert_with_key(|wgsl| {
            self.plan.shaders.push(wgsl.clone());
            self.plan.shaders.len() - 1
        })
    }

    fn scratch(&mut self, shape: Shape) -> usize {
        let resource = self.take(shape);
        self.scratch.push(resource);
        resource
    }
}

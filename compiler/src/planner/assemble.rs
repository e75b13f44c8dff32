//! Turns groups of tasks into steps, and gives their values images by liveness.

use super::Ops;
use super::fuse::Group;
use super::order::Schedule;
use super::whole::{self, Workspace};
use crate::op::{Action, Op, ValueId};
use crate::wgsl::{Band, Call, write_pass};
use crate::{
    Algorithm, Binding, Contents, Dispatch, NodeLines, PictureNeed, PlanOutput, Resource, Shape,
    Step, TexturePlan, Write,
};
use std::collections::HashMap;
use texgraph_native::NativeCode;

pub(super) fn assemble(
    ops: &Ops,
    schedule: &Schedule,
    groups: &[Group],
    targets: Vec<(String, ValueId)>,
    time: f32,
) -> TexturePlan {
    let mut last_reader = HashMap::new();
    for (position, group) in groups.iter().enumerate() {
        let inputs = group
            .tasks
            .iter()
            .flat_map(|&task| ops.get(schedule.tasks[task].op).inputs());
        last_reader.extend(inputs.map(|input| (input, position)));
    }
    let (plan, homes, free, shaders, scratch) = Default::default();
    let mut assembler = Assembler {
        ops,
        schedule,
        plan,
        homes,
        free,
        shaders,
        scratch,
    };
    for (position, group) in groups.iter().enumerate() {
        // Images are taken before any is released, so that a step never writes what it reads.
        let writes = group
            .writes
            .iter()
            .map(|&value| assembler.write(value))
            .collect();
        let first = ops.get(schedule.tasks[group.tasks[0]].op);
        let (mut step, reads) = if first.action.is_whole_image() {
            assembler.whole(first, writes)
        } else {
            assembler.pass(group, writes, time)
        };
        let is_finished = |value: &ValueId| {
            last_reader.get(value) == Some(&position) && !schedule.targets.contains(value)
        };
        step.releases = reads
            .into_iter()
            .filter(is_finished)
            .map(|value| assembler.home(value))
            .collect();
        step.releases.append(&mut assembler.scratch);
        for &resource in &step.releases {
            if let Resource {
                shape,
                contents: Contents::Computed,
            } = assembler.plan.resources[resource]
            {
                assembler.free.entry(shape).or_default().push(resource);
            }
        }
        assembler.plan.steps.push(step);
    }
    let outputs = targets.into_iter().map(|(name, value)| PlanOutput {
        name,
        resource: assembler.home(value),
        key: ops.key(value),
    });
    TexturePlan {
        outputs: outputs.collect(),
        ..assembler.plan
    }
}

struct Assembler<'a> {
    ops: &'a Ops<'a>,
    schedule: &'a Schedule,
    plan: TexturePlan,
    homes: HashMap<ValueId, usize>,
    free: HashMap<Shape, Vec<usize>>,
    shaders: HashMap<String, usize>,
    /// The scratch space of the step in hand.
    scratch: Vec<usize>,
}

impl Assembler<'_> {
    fn channels(&self, value: ValueId) -> u32 {
        self.ops.kind(value).channels().unwrap_or(1) as u32
    }

    fn shape(&self, value: ValueId) -> Shape {
        let op = self.ops.get(value.op);
        match &op.action {
            Action::Pyramid => Algorithm::Pyramid.outputs(op.size, self.channels(value))[0],
            _ => Shape::image(op.size, self.channels(value)),
        }
    }

    fn add(&mut self, shape: Shape, contents: Contents) -> usize {
        self.plan.resources.push(Resource { shape, contents });
        self.plan.resources.len() - 1
    }

    fn take(&mut self, shape: Shape) -> usize {
        self.free
            .get_mut(&shape)
            .and_then(Vec::pop)
            .unwrap_or_else(|| self.add(shape, Contents::Computed))
    }

    fn write(&mut self, value: ValueId) -> Write {
        let (op, resource) = (self.ops.get(value.op), self.take(self.shape(value)));
        self.homes.insert(value, resource);
        let frontier = self.schedule.frontier.contains(&value);
        Write {
            resource,
            key: self.ops.key(value),
            node: op.node,
            port: value.port as usize,
            frontier,
            cost: op.cost,
        }
    }

    /// The resource that holds a value, which unless a step has written it comes from outside the plan.
    fn home(&mut self, value: ValueId) -> usize {
        if let Some(&resource) = self.homes.get(&value) {
            return resource;
        }
        let op = self.ops.get(value.op);
        let contents = match &op.action {
            Action::Picture { reference, .. } => {
                self.plan.pictures.push(PictureNeed {
                    reference: reference.to_string(),
                    node: op.node,
                });
                Contents::Picture(self.plan.pictures.len() - 1)
            }
            Action::Constant(channels) => Contents::Constant(*channels),
            _ => Contents::Stored(self.ops.key(value)),
        };
        let resource = self.add(self.shape(value), contents);
        self.homes.insert(value, resource);
        resource
    }

    /// The step of a native node or a pyramid, and the values that it reads, each once.
    fn whole(&mut self, op: &Op, writes: Vec<Write>) -> (Step, Vec<ValueId>) {
        let mut inputs: Vec<ValueId> = op.inputs().collect();
        let reads: Vec<usize> = inputs.iter().map(|&input| self.home(input)).collect();
        let mut step = match &op.action {
            Action::Native(native) => whole::native_step(&native.work, reads, writes, self),
            _ => whole::pyramid_step(op.size, self.channels(inputs[0]), reads, writes, self),
        };
        step.nodes = vec![NodeLines {
            node: op.node,
            function: 0..0,
            call: 0,
        }];
        inputs.sort_by_key(|input| (input.op, input.port));
        inputs.dedup();
        (step, inputs)
    }

    fn pass(&mut self, group: &Group, writes: Vec<Write>, time: f32) -> (Step, Vec<ValueId>) {
        let ops = self.ops;
        let call = |&task: &usize| {
            let task = &self.schedule.tasks[task];
            let op = ops.get(task.op);
            let Action::Call(function) = &op.action else {
                return None;
            };
            Some(Call {
                op: task.op,
                ports: &task.ports,
                node: op.node,
                function,
                arguments: &op.arguments,
            })
        };
        let calls: Vec<Call> = group.tasks.iter().filter_map(call).collect();
        let pass = write_pass(
            &calls,
            &group.writes,
            ops.get(calls[0].op).size,
            time,
            &|value| ops.kind(value),
        );
        let reads: Vec<usize> = pass.reads.iter().map(|&value| self.home(value)).collect();
        let gathers = pass.gathers.iter().map(|&value| self.home(value)).collect();
        let bindings = reads
            .iter()
            .map(|&read| Binding::Read(read))
            .chain(writes.iter().map(|write| Binding::Write(write.resource, 0)));
        let (shader, bindings) = (self.shader(pass.shader), bindings.collect::<Vec<_>>());
        let dispatch = |Band {
                            uniforms,
                            workgroups,
                        }| Dispatch {
            shader,
            uniforms,
            bindings: bindings.clone(),
            workgroups,
        };
        (
            Step {
                algorithm: None,
                reads,
                gathers,
                writes,
                dispatches: pass.bands.into_iter().map(dispatch).collect(),
                releases: Vec::new(),
                nodes: pass.nodes,
                scratch_bytes: 0,
                native: NativeCode::default(),
            },
            pass.reads,
        )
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

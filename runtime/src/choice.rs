//! How `Auto` chooses the back end that will finish first.
//!
//! Each back end's time is estimated from the plan, as if nothing were cached, so that a graph
//! stays on one back end while it is edited. The GPU's has two parts: running, which every job
//! pays for, and setting up, which is opening the device and building pipelines.
//!
//! Many small jobs could each be quicker on the CPU than setting up is, and together far slower.
//! So the time that the CPU has lost against a ready GPU is added up, and counts towards setting up.

use crate::texels::area;
use crate::{Backend, Runtime, lock};
use std::sync::Arc;
use texgraph_compiler::{Contents, Shape, TexturePlan};

// Operations are the compiler's guess, which counts every loop and both sides of a branch, and so
// many more than are run. This rate was measured on the examples.
const CPU_OPERATIONS_PER_SECOND_AND_THREAD: f64 = 100e9;
// These are assumptions about a modest GPU. None has been measured on hardware.
const GPU_OPERATIONS_PER_SECOND: f64 = 10e12;
const TRANSFERRED_BYTES_PER_SECOND: f64 = 4e9;
const DISPATCH_SECONDS: f64 = 100e-6;
const PIPELINE_SECONDS: f64 = 0.05;
const OPENING_SECONDS: f64 = 0.15;

impl Runtime {
    /// The same runtime, held to the back end that should finish a plan first. The plan is made
    /// only if there is a choice, and no device is opened.
    ///
    /// A GPU would have to hand over `read_back_bytes`. `share_wanted` is how much of the image is
    /// asked for, from 0 to 1. The CPU computes little more than that, and a GPU all of it.
    #[must_use]
    pub fn choose(
        self: &Arc<Self>,
        plan: impl FnOnce() -> TexturePlan,
        read_back_bytes: u64,
        share_wanted: f64,
    ) -> Arc<Self> {
        if !self.has_choice() {
            return self.clone();
        }
        let plan = plan();
        let gpu = self.backends.opened_gpu();
        let workers = self.backends.cpu.threads.start();
        let machine = Machine {
            threads: workers.map_or(1, rayon::ThreadPool::current_num_threads),
            is_device_open: gpu.is_some(),
            missing_pipelines: gpu.map_or(plan.shaders.len(), |gpu| gpu.missing_shaders(&plan)),
        };
        let mut estimate = Estimate::new(&Load::of(&plan, read_back_bytes), &machine);
        estimate.on_cpu *= share_wanted;
        self.held_to(estimate.choose(&mut lock(&self.backends.seconds_lost)))
    }

    /// Whether a job could still go to either back end.
    pub(crate) fn has_choice(&self) -> bool {
        self.chosen.is_none() && self.backends.has_both()
    }

    /// The same runtime, with its jobs on the CPU whatever the host chose.
    #[must_use]
    pub fn on_cpu(&self) -> Arc<Self> {
        self.held_to(Backend::Cpu)
    }

    pub(crate) fn held_to(&self, backend: Backend) -> Arc<Self> {
        Arc::new(Self {
            chosen: Some(backend),
            ..self.clone()
        })
    }
}

/// The work in a plan.
#[derive(Clone, Copy, Default)]
struct Load {
    operations: f64,
    /// Those of them that are in steps with no WGSL, and so run on the CPU either way.
    cpu_only_operations: f64,
    dispatches: usize,
    /// What a GPU would upload and read back.
    transferred_bytes: u64,
}

impl Load {
    fn of(plan: &TexturePlan, read_back_bytes: u64) -> Self {
        let shape_of = |resource: usize| plan.resources[resource].shape;
        let mut load = Self {
            transferred_bytes: read_back_bytes,
            ..Self::default()
        };
        for step in &plan.steps {
            let written = step.writes.iter().map(|write| write.resource);
            let shapes: Vec<Shape> = written.chain(step.reads.clone()).map(shape_of).collect();
            // A fused pass works for each texel that it writes, and a measurement for each it reads.
            let counted = match step.algorithm {
                None => &shapes[..step.writes.len()],
                Some(_) => &shapes[..],
            };
            let texels = counted.iter().map(texel_count).max().unwrap_or(0);
            let operations = f64::from(step.cost) * texels as f64;
            load.operations += operations;
            load.dispatches += step.dispatches.len();
            if step.dispatches.is_empty() {
                load.cpu_only_operations += operations;
                load.transferred_bytes += shapes.iter().map(|shape| shape.bytes()).sum::<u64>();
            }
        }
        for resource in &plan.resources {
            if matches!(resource.contents, Contents::Picture(_)) {
                load.transferred_bytes += resource.shape.bytes();
            }
        }
        load
    }
}

fn texel_count(shape: &Shape) -> usize {
    match *shape {
        Shape::Image { size, .. } => area(size),
        _ => 0,
    }
}

/// What a plan finds when it starts.
#[derive(Clone, Copy)]
struct Machine {
    threads: usize,
    is_device_open: bool,
    missing_pipelines: usize,
}

/// How many seconds a plan should take.
struct Estimate {
    on_cpu: f64,
    on_ready_gpu: f64,
    setting_up: f64,
}

impl Estimate {
    fn new(load: &Load, machine: &Machine) -> Self {
        let cpu_rate = CPU_OPERATIONS_PER_SECOND_AND_THREAD * machine.threads as f64;
        let gpu_operations = load.operations - load.cpu_only_operations;
        let rounds_of_building = machine.missing_pipelines.div_ceil(machine.threads);
        let mut setting_up = rounds_of_building as f64 * PIPELINE_SECONDS;
        if !machine.is_device_open {
            setting_up += OPENING_SECONDS;
        }
        Self {
            on_cpu: load.operations / cpu_rate,
            on_ready_gpu: gpu_operations / GPU_OPERATIONS_PER_SECOND
                + load.cpu_only_operations / cpu_rate
                + load.dispatches as f64 * DISPATCH_SECONDS
                + load.transferred_bytes as f64 / TRANSFERRED_BYTES_PER_SECOND,
            setting_up,
        }
    }

    /// `seconds_lost` is what a ready GPU would have saved since the GPU was last set up.
    fn choose(&self, seconds_lost: &mut f64) -> Backend {
        let saving = self.on_cpu - self.on_ready_gpu;
        if saving <= 0.0 {
            return Backend::Cpu;
        }
        if saving + *seconds_lost < self.setting_up {
            *seconds_lost += saving;
            return Backend::Cpu;
        }
        if self.setting_up > 0.0 {
            *seconds_lost = 0.0;
        }
        Backend::Gpu
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Backend::{Cpu, Gpu};

    const COLD: Machine = Machine {
        threads: 4,
        is_device_open: false,
        missing_pipelines: 12,
    };
    const READY: Machine = Machine {
        threads: 4,
        is_device_open: true,
        missing_pipelines: 0,
    };

    /// About the work of an example: eleven planes out, at 24,000 operations a texel.
    fn material(side: u64) -> Load {
        Load {
            operations: (24_000 * side * side) as f64,
            cpu_only_operations: 0.0,
            dispatches: 20,
            transferred_bytes: 11 * 4 * side * side,
        }
    }

    fn first_choice(load: Load, machine: Machine) -> Backend {
        Estimate::new(&load, &machine).choose(&mut 0.0)
    }

    #[test]
    fn the_more_there_is_to_set_up_the_more_work_the_gpu_needs() {
        let open = Machine {
            is_device_open: true,
            ..COLD
        };
        let choices = |machine| [64, 512, 2048, 4096].map(|n| first_choice(material(n), machine));
        assert_eq!(choices(COLD), [Cpu, Cpu, Cpu, Gpu]);
        assert_eq!(choices(open), [Cpu, Cpu, Gpu, Gpu]);
        assert_eq!(choices(READY), [Cpu, Gpu, Gpu, Gpu]);
    }

    #[test]
    fn the_cpu_keeps_what_a_gpu_cannot_speed_up() {
        let large = material(8192);
        let mostly_read_back = Load {
            operations: large.operations / 10.0,
            ..large
        };
        let without_wgsl = Load {
            cpu_only_operations: large.operations,
            ..large
        };
        let many_threads = Machine {
            threads: 64,
            ..READY
        };
        assert_eq!(first_choice(large, READY), Gpu);
        assert_eq!(first_choice(mostly_read_back, READY), Cpu);
        assert_eq!(first_choice(without_wgsl, READY), Cpu);
        assert_eq!(first_choice(large, many_threads), Cpu);
    }

    #[test]
    fn small_jobs_move_to_the_gpu_once_they_have_lost_what_setting_up_costs() {
        let estimate = Estimate {
            on_cpu: 3.0,
            on_ready_gpu: 1.0,
            setting_up: 7.0,
        };
        let mut lost = 0.0;
        let choices = [(); 4].map(|()| estimate.choose(&mut lost));
        assert_eq!(choices, [Cpu, Cpu, Cpu, Gpu]);
        assert_eq!(lost, 0.0);
    }

    #[test]
    fn a_plans_load_counts_its_texels_and_what_crosses_to_the_device() {
        let grey = texgraph_graph_model::Kind::Float;
        let blur = texgraph_compiler::lone_native_step("filter/blur", [30, 20], grey, 0.1, 0, &[0]);
        let mut plan = blur.unwrap();
        plan.steps[0].cost = 7;
        let load = Load::of(&plan, 5);
        assert_eq!(load.operations, 7.0 * 600.0);
        assert_eq!(load.cpu_only_operations, 0.0);
        assert_eq!(load.transferred_bytes, 4 * 600 + 5);

        plan.steps[0].dispatches.clear();
        let load = Load::of(&plan, 5);
        assert_eq!(load.cpu_only_operations, load.operations);
        assert_eq!(load.transferred_bytes, 3 * 4 * 600 + 5);
    }
}

//! `filter/blur`: a Gaussian blur, in the passes that [`Resampling::for_blur`] lays out.

mod cpu;
mod passes;

use super::{X, Y};
use crate::gpu::{Entry, storing};
use crate::{Algorithm, Binding, Call, Cpu, Gpu, NativeError, NativeNode, Shape};
use passes::Resampling;

/// Below this many texels, a Gaussian leaves every texel as it is.
const LEAST_SIGMA: f32 = 0.15;

pub(super) struct Blur;

impl NativeNode for Blur {
    fn ports(&self) -> &str {
        r#"Kernel(
            doc: "A Gaussian blur, at a cost that hardly grows with its radius.",
            inputs: {
                "in": Any(gather: true, premultiply: "1", doc: "The image."),
                "radius": Float(default: 0.01, min: 0, slider: (0, 0.2), constant: true, unit: Length, doc: "How far it reaches: three standard deviations."),
            },
            outputs: {
                "out": Any(doc: "The blurred image."),
            },
        )"#
    }

    fn version(&self) -> u32 {
        1
    }

    fn changes_nothing(&self, call: &Call) -> bool {
        sigma(call) < LEAST_SIGMA || call.constant("in").is_some()
    }

    fn run(&self, call: &Call, cpu: &mut Cpu) -> Result<(), NativeError> {
        let sources = cpu.input("in");
        let targets = cpu.output_to_overwrite("out");
        cpu::blur(cpu, call.size(), sigma(call), sources, targets)
    }

    fn reach(&self, call: &Call) -> Option<u32> {
        let [across, down] = call.size().map(|side| Resampling::reach(side, sigma(call)));
        Some(across.max(down))
    }

    fn scratch_bytes(&self, call: &Call) -> u64 {
        let [width, height] = call.size();
        match Resampling::for_blur(height, sigma(call))[..] {
            [shrink, _] => 4 * u64::from(width) * u64::from(shrink.to),
            _ => 0,
        }
    }

    fn dispatch(&self, call: &Call, gpu: &mut Gpu) {
        let (Some(mut source), Some(write)) = (gpu.input("in"), gpu.output("out")) else {
            return;
        };
        let channels = call.channels("in");
        let module = storing(include_str!("resample.wgsl"), channels);

        // Rows are the first to shrink and the last to grow, so the passes along x have little to
        // do.
        let [across, down] = call
            .size()
            .map(|side| Resampling::for_blur(side, sigma(call)));
        let mut passes = vec![(Y, down[0])];
        passes.extend(across.iter().map(|&pass| (X, pass)));
        passes.extend(down[1..].iter().map(|&pass| (Y, pass)));

        let mut size = call.size();
        for (index, &(axis, pass)) in passes.iter().enumerate() {
            size[axis] = pass.to;
            let is_last = index + 1 == passes.len();
            let target = if is_last {
                write
            } else {
                gpu.scratch(Shape::image(size, channels))
            };
            let uniforms = [axis as u32, pass.radius, pass.falloff.to_bits(), 0];
            let bindings = [Binding::Read(source), Binding::Write(target, 0)];
            Entry::Grid("resample", size).dispatch(gpu.plan, &module, uniforms, &bindings);
            source = target;
        }
    }

    fn algorithm(&self, call: &Call) -> Option<Algorithm> {
        Some(Algorithm::Blur { sigma: sigma(call) })
    }
}

/// The standard deviation, in texels.
fn sigma(call: &Call) -> f32 {
    call.texels("radius") / 3.0
}

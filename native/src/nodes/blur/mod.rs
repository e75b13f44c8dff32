//! `filter/blur`: a Gaussian blur, in the passes that [`Resampling::for_blur`] lays out.

mod cpu;
mod passes;

use super::{X, Y};
use crate::gpu::{Entry, storing};
use crate::{Algorithm, Binding, Call, Cpu, Gpu, NativeError, NativeNode, Shape};
use passes::Resampling;
use texgraph_graph_model::Edges;

/// Below this many texels, a Gaussian leaves every texel as it is.
const LEAST_SIGMA: f32 = 0.15;

pub(super) struct Blur;

impl NativeNode for Blur {
    fn ports(&self) -> &str {
        r#"Kernel(
            doc: "A Gaussian blur, at a cost that hardly grows with its radius.",
            aliases: ["Gaussian Blur", "Blur HQ", "Fast Blur", "Soften"],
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
        let stays_flat = call.constant("in").is_some() && call.edges() != Edges::Clear;
        sigma(call) < LEAST_SIGMA || stays_flat
    }

    fn run(&self, call: &Call, cpu: &mut Cpu) -> Result<(), NativeError> {
        let sources = cpu.input("in");
        let targets = cpu.output_to_overwrite("out");
        cpu::blur(cpu, passes(call), call.edges(), sources, targets)
    }

    fn reach(&self, call: &Call) -> Option<u32> {
        let [across, down] = passes(call).map(|passes| Resampling::reach(&passes));
        Some(across.max(down))
    }

    fn scratch_bytes(&self, call: &Call) -> u64 {
        let [width, _] = call.size();
        match passes(call)[Y][..] {
            [shrink, _] => 4 * u64::from(width) * u64::from(shrink.to.length),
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
        let [across, down] = passes(call);
        let mut passes = vec![(Y, down[0])];
        passes.extend(across.iter().map(|&pass| (X, pass)));
        passes.extend(down[1..].iter().map(|&pass| (Y, pass)));

        let mut size = call.size();
        for (index, &(axis, pass)) in passes.iter().enumerate() {
            size[axis] = pass.to.length;
            let is_last = index + 1 == passes.len();
            let target = if is_last {
                write
            } else {
                gpu.scratch(Shape::image(size, channels))
            };
            let uniforms = [
                axis as u32,
                pass.radius,
                pass.falloff.to_bits(),
                pass.from.padding,
                pass.to.padding,
                u32::from(call.wraps()),
                u32::from(call.edges() == Edges::Clear),
                0,
            ];
            let bindings = [Binding::Read(source), Binding::Write(target, 0)];
            Entry::Grid("resample", size).dispatch(gpu.plan, &module, uniforms, &bindings);
            source = target;
        }
    }

    fn algorithm(&self, call: &Call) -> Option<Algorithm> {
        call.wraps().then(|| Algorithm::Blur { sigma: sigma(call) })
    }
}

/// The passes along x, and those along y.
fn passes(call: &Call) -> [Vec<Resampling>; 2] {
    let along = |side| Resampling::for_blur(side, sigma(call), call.edges());
    call.size().map(along)
}

/// The standard deviation, in texels.
fn sigma(call: &Call) -> f32 {
    call.texels("radius") / 3.0
}

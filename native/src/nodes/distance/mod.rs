//! `region/distance`: the exact Euclidean distance to a mask, first within each column and then
//! along each row.

mod cpu;
mod nearest;

pub(super) use nearest::Nearest;

use crate::gpu::Entry;
use crate::{Algorithm, Binding, Call, Cpu, Gpu, NativeError, NativeNode, Shape};

const ENVELOPES: &str = include_str!("envelopes.wgsl");
const WRITE: &str = include_str!("write.wgsl");

pub(super) struct Distance;

impl NativeNode for Distance {
    fn ports(&self) -> &str {
        r#"Kernel(
            doc: "The exact distance to a mask.",
            aliases: ["Distance Transform", "Distance Field"],
            inputs: {
                "in": Float(doc: "The mask. Texels above 0.5 are inside it."),
                "range": Float(default: 0.1, min: 0, slider: (0, 0.5), constant: true, unit: Length, doc: "The distance that gives 1."),
            },
            outputs: {
                "out": Float(doc: "The distance to the nearest texel of the mask, over `range`, and at most 1."),
            },
        )"#
    }

    fn version(&self) -> u32 {
        1
    }

    fn run(&self, call: &Call, cpu: &mut Cpu) -> Result<(), NativeError> {
        let range = call.texels("range").max(0.0);
        let masks = cpu.input("in");
        let targets = cpu.output_to_overwrite("out");
        for (mask, target) in masks.into_iter().zip(targets) {
            cpu::distance(cpu.level, call, mask, range, target);
        }
        Ok(())
    }

    fn dispatch(&self, call: &Call, gpu: &mut Gpu) {
        let (Some(read), Some(write)) = (gpu.input("in"), gpu.output("out")) else {
            return;
        };
        let range = call.texels("range").max(0.0);
        Envelopes::find(call, gpu, read).write_distances(gpu, range, write);
    }

    fn algorithm(&self, call: &Call) -> Option<Algorithm> {
        let range = call.texels("range");
        call.wraps().then_some(Algorithm::Distance { range })
    }
}

/// The lower envelope of each row of a mask, on a GPU.
struct Envelopes<'a> {
    call: &'a Call,
    bindings: [Binding; 3],
}

impl<'a> Envelopes<'a> {
    fn find(call: &'a Call, gpu: &mut Gpu, mask: usize) -> Self {
        let [width, height] = call.size();
        let buffer = |columns: u32| Shape::Buffer {
            words: u64::from(columns) * u64::from(height),
        };
        let bindings = [
            Binding::Read(mask),
            Binding::Buffer(gpu.scratch(buffer(width))),
            Binding::Buffer(gpu.scratch(buffer(width + 1))),
        ];
        let envelopes = Self { call, bindings };
        let no_range = 0.0;
        envelopes.dispatch(gpu, Entry::Line("sweep_column", width), "", no_range, &[]);
        envelopes.dispatch(gpu, Entry::Line("envelop_row", height), "", no_range, &[]);
        envelopes
    }

    /// Writes each texel's distance over `range`, and at most 1.
    fn write_distances(&self, gpu: &mut Gpu, range: f32, target: usize) {
        let entry = Entry::Grid("write_distance", self.call.size());
        self.dispatch(gpu, entry, WRITE, range, &[Binding::Write(target, 0)]);
    }

    /// Runs an entry of `envelopes.wgsl` with more text and bindings after its own.
    fn dispatch(&self, gpu: &mut Gpu, entry: Entry, wgsl: &str, range: f32, more: &[Binding]) {
        let [width, height] = self.call.size();
        let uniforms = [width, height, range.to_bits(), self.call.wraps().into()];
        let bindings = [&self.bindings, more].concat();
        let module = format!("{ENVELOPES}\n{wgsl}");
        entry.dispatch(gpu.plan, &module, uniforms, &bindings);
    }
}

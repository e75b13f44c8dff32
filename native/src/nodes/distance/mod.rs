//! `region/distance`: the exact Euclidean distance to a mask, first within each column and then
//! along each row.

mod cpu;

use crate::gpu::Entry;
use crate::{Algorithm, Binding, Call, Cpu, Gpu, NativeError, NativeNode, Shape};

const ENVELOPES: &str = include_str!("envelopes.wgsl");
const WRITE: &str = include_str!("write.wgsl");

pub(super) struct Distance;

impl NativeNode for Distance {
    fn ports(&self) -> &str {
        r#"Kernel(
            doc: "The exact distance to a mask.",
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
            cpu::distance(cpu.level, call.size(), mask, range, target);
        }
        Ok(())
    }

    fn dispatch(&self, call: &Call, gpu: &mut Gpu) {
        let (Some(read), Some(write)) = (gpu.input("in"), gpu.output("out")) else {
            return;
        };
        let [width, height] = call.size();
        let buffer = |columns: u32| Shape::Buffer {
            words: u64::from(columns) * u64::from(height),
        };
        let heights = gpu.scratch(buffer(width));
        let envelopes = gpu.scratch(buffer(width + 1));
        let uniforms = [width, height, call.texels("range").max(0.0).to_bits(), 0];

        let mut bindings = vec![
            Binding::Read(read),
            Binding::Buffer(heights),
            Binding::Buffer(envelopes),
        ];
        Entry::Line("sweep_column", width).dispatch(gpu.plan, ENVELOPES, uniforms, &bindings);
        Entry::Line("envelop_row", height).dispatch(gpu.plan, ENVELOPES, uniforms, &bindings);

        bindings.push(Binding::Write(write, 0));
        let module = format!("{ENVELOPES}\n{WRITE}");
        Entry::Grid("write_distance", call.size()).dispatch(gpu.plan, &module, uniforms, &bindings);
    }

    fn algorithm(&self, call: &Call) -> Option<Algorithm> {
        Some(Algorithm::Distance {
            range: call.texels("range"),
        })
    }
}

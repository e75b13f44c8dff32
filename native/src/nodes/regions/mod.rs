//! `region/flood_fill`: the 4-connected regions of a mask, by union-find.

mod cpu;
mod forest;

use crate::gpu::{Entry, storing};
use crate::{Algorithm, Binding, Call, Cpu, Gpu, NativeError, NativeNode, Shape};

const FOREST: &str = concat!(
    include_str!("forest.wgsl"),
    texgraph_maths::hash_wgsl!("hash")
);
const WRITE: &str = include_str!("write.wgsl");

pub(super) struct FloodFill;

/// The outputs, numbered as the WGSL knows them.
#[derive(Clone, Copy, PartialEq)]
enum Output {
    Random = 0,
    Uv = 1,
    Center = 2,
    Size = 3,
}

const OUTPUTS: [(&str, Output); 4] = [
    ("out", Output::Random),
    ("uv", Output::Uv),
    ("center", Output::Center),
    ("size", Output::Size),
];

impl NativeNode for FloodFill {
    fn ports(&self) -> &str {
        r#"Kernel(
            doc: "Finds the separate regions of a mask, whatever their shapes. Texels that share a side are joined.",
            aliases: ["Fill", "Flood Fill to Position", "Flood Fill to BBox Size", "Islands", "Connected Components"],
            inputs: {
                "in": Float(doc: "The mask. Texels above 0.5 are inside it."),
            },
            outputs: {
                "out": Float(doc: "One random value per region, above 0 and up to 1. Every output is 0 outside the regions."),
                "uv": Vec2(doc: "The place within the region's bounding box, from 0 to 1."),
                "center": Vec2(doc: "The uv of that box's centre."),
                "size": Vec2(doc: "That box's size, in uv."),
            },
        )"#
    }

    fn version(&self) -> u32 {
        1
    }

    fn reads_seed(&self) -> bool {
        true
    }

    fn run(&self, call: &Call, cpu: &mut Cpu) -> Result<(), NativeError> {
        let [mask] = cpu.input("in")[..] else {
            return Ok(());
        };
        let regions = cpu::Regions::find(cpu.level, call, mask, needs_boxes(call))?;
        for (name, output) in OUTPUTS {
            regions.paint(output, cpu.output_to_overwrite(name));
        }
        Ok(())
    }

    fn scratch_bytes(&self, call: &Call) -> u64 {
        cpu::scratch_bytes(call.size(), needs_boxes(call))
    }

    fn dispatch(&self, call: &Call, gpu: &mut Gpu) {
        let Some(read) = gpu.input("in") else { return };
        let [width, height] = call.size();
        let with_boxes = needs_boxes(call);

        // The forest has an element for each pair of texels in a row.
        let pairs = [width.div_ceil(2), height];
        let count = u64::from(pairs[0]) * u64::from(height);
        let buffer_words = if with_boxes {
            [3 * count, 2 * count, 4 * count]
        } else {
            [count, count, 1]
        };
        let mut bindings = vec![Binding::Read(read)];
        for words in buffer_words {
            bindings.push(Binding::Buffer(gpu.scratch(Shape::Buffer { words })));
        }

        let border = width.max(height);
        let mut stages = vec![Entry::Grid("start", pairs), Entry::Grid("join", pairs)];
        if with_boxes {
            stages.push(Entry::Grid("copy_forest", pairs));
        }
        if call.wraps() {
            stages.push(Entry::Line("join_borders", border));
        }
        if call.wraps() && with_boxes {
            stages.push(Entry::Line("touch", border));
        }
        stages.push(Entry::Grid("measure", call.size()));
        for stage in stages {
            stage.dispatch(
                gpu.plan,
                FOREST,
                [call.seed(), u32::from(with_boxes), 0, 0],
                &bindings,
            );
        }

        for (name, output) in OUTPUTS {
            let Some(write) = gpu.output(name) else {
                continue;
            };
            let channels = if output == Output::Random { 1 } else { 2 };
            let module = format!("{FOREST}\n{}", storing(WRITE, channels));
            let bindings = [&bindings[..], &[Binding::Write(write, 0)]].concat();
            let uniforms = [call.seed(), u32::from(with_boxes), output as u32, 0];
            Entry::Grid("write_region", call.size())
                .dispatch(gpu.plan, &module, uniforms, &bindings);
        }
    }

    fn algorithm(&self, call: &Call) -> Option<Algorithm> {
        call.wraps()
            .then(|| Algorithm::Regions { seed: call.seed() })
    }
}

/// Whether any output that needs the regions' bounding boxes is read.
fn needs_boxes(call: &Call) -> bool {
    OUTPUTS
        .iter()
        .any(|&(name, output)| output != Output::Random && call.needs(name))
}

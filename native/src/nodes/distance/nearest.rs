//! `region/nearest`: the same search as the distance's, which then reads the texel that it found.

use super::{Envelopes, cpu};
use crate::gpu::{Entry, storing};
use crate::nodes::MASK_THRESHOLD;
use crate::{Binding, Call, Cpu, Gpu, NativeError, NativeNode};
use rayon::prelude::*;
use texgraph_maths::envelope::Envelope;

pub(in crate::nodes) struct Nearest;

impl NativeNode for Nearest {
    fn ports(&self) -> &str {
        r#"Kernel(
            doc: "A distance that carries values: spreads an image outwards from a mask, until every texel is filled.",
            aliases: ["Distance", "Dilate", "Voronoi fill", "Infinite dilation"],
            inputs: {
                "in": Any(doc: "The values."),
                "mask": Float(doc: "Where they are taken from. Texels above 0.5 are inside it."),
                "range": Float(default: 1, min: 0, slider: (0, 1), constant: true, unit: Length, doc: "The distance that gives 1. Values spread past it too."),
            },
            outputs: {
                "out": Any(doc: "The value at the nearest texel of the mask. With an empty mask, `in` as it is."),
                "distance": Float(doc: "The distance to that texel, over `range`, and at most 1."),
            },
        )"#
    }

    fn version(&self) -> u32 {
        1
    }

    fn run(&self, call: &Call, cpu: &mut Cpu) -> Result<(), NativeError> {
        let [mask] = cpu.input("mask")[..] else {
            return Ok(());
        };
        for target in cpu.output_to_overwrite("distance") {
            let range = call.texels("range").max(0.0);
            cpu::distance(cpu.level, call, mask, range, target);
        }

        let sources = cpu.input("in");
        let targets = cpu.output_to_overwrite("out");
        if targets.is_empty() {
            return Ok(());
        }
        cpu.with_scratch(mask.len(), |plane| {
            cpu::find_heights(cpu.level, call, mask, plane);
            replace_heights_by_positions(call, mask, plane);
            for (source, target) in sources.into_iter().zip(targets) {
                let texels = target.par_iter_mut().zip(&*plane);
                texels.for_each(|(value, position)| *value = source[position.to_bits() as usize]);
            }
        })
    }

    fn scratch_bytes(&self, call: &Call) -> u64 {
        let [width, height] = call.size().map(u64::from);
        4 * width * height
    }

    fn dispatch(&self, call: &Call, gpu: &mut Gpu) {
        let (Some(source), Some(mask)) = (gpu.input("in"), gpu.input("mask")) else {
            return;
        };
        let envelopes = Envelopes::find(call, gpu, mask);
        let range = call.texels("range").max(0.0);
        if let Some(target) = gpu.output("distance") {
            envelopes.write_distances(gpu, range, target);
        }
        if let Some(target) = gpu.output("out") {
            let wgsl = storing(include_str!("nearest.wgsl"), call.channels("in"));
            let bindings = [Binding::Write(target, 0), Binding::Read(source)];
            let entry = Entry::Grid("write_value", call.size());
            envelopes.dispatch(gpu, entry, &wgsl, range, &bindings);
        }
    }
}

/// Leaves in each value's bits the position of the nearest texel of the mask, or else its own.
fn replace_heights_by_positions(call: &Call, mask: &[f32], plane: &mut [f32]) {
    let [width, height] = call.size().map(|side| side as usize);

    // A height does not say which way the mask lies. If it lies both ways, the upper texel wins.
    let position_of = |site: usize, y: usize, away: usize| {
        let above = (y + height - away) % height * width + site;
        let below = (y + away) % height * width + site;
        let has_above = call.wraps() || away <= y;
        if has_above && mask[above] > MASK_THRESHOLD {
            above
        } else {
            below
        }
    };

    let rows = plane.par_chunks_mut(width).enumerate();
    let new_buffers = || (Envelope::default(), vec![0.0; width]);
    rows.for_each_init(new_buffers, |(envelope, heights), (y, row)| {
        heights.copy_from_slice(row);
        envelope.walk(heights, f32::INFINITY, call.wraps(), |column, nearest| {
            let position = match nearest {
                Some(at) => position_of(at.site, y, heights[at.site] as usize),
                None => y * width + column,
            };
            row[column] = f32::from_bits(position as u32);
        });
    });
}

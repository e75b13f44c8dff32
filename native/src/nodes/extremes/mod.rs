//! `color/auto_levels`: measures an image's least and greatest finite values, which a kernel then stretches.

use crate::gpu::Entry;
use crate::{Algorithm, Binding, Call, Cpu, Gpu, Measurement, NativeError, NativeNode, Shape};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use texgraph_graph_model::Kind;

/// The least and greatest rank of no values at all.
const EMPTY: (i32, i32) = (i32::MAX, i32::MIN);
/// Each dispatch reduces squares of this many texels a side to one texel.
const REDUCTION: u32 = 16;

pub(super) struct AutoLevels;

impl NativeNode for AutoLevels {
    fn ports(&self) -> &str {
        r#"Kernel(
            doc: "Stretches an image so that its least value is 0 and its greatest is 1.",
            inputs: {
                "in": Any(doc: "The image."),
            },
            outputs: {
                "out": Any(doc: "The result. Channels are stretched together, alpha is kept, and a flat image is left as it is."),
            },
            body: "
                let range = load(extremes, vec2i(0)).xy;
                out = in;
                if range.y > range.x {
                    let stretched = from_any((in - range.x) / (range.y - range.x));
                    out = to_any(select(stretched, vec4f(stretched.rgb, from_any(in).a), ANY_IS_COLOR));
                }
            ",
        )"#
    }

    fn version(&self) -> u32 {
        1
    }

    fn measurement(&self) -> Option<Measurement> {
        Some(Measurement::new("extremes", Kind::Vec2, [1, 1]))
    }

    fn run(&self, call: &Call, cpu: &mut Cpu) -> Result<(), NativeError> {
        let mut planes = cpu.input("in");
        planes.truncate(channels_counted(call) as usize);
        let found = extremes(cpu.level, &planes);
        for (texel, value) in cpu.output("extremes").into_iter().zip(found) {
            texel.fill(value);
        }
        Ok(())
    }

    fn dispatch(&self, call: &Call, gpu: &mut Gpu) {
        let (Some(read), Some(write)) = (gpu.input("in"), gpu.output("extremes")) else {
            return;
        };
        let mut source = read;
        let mut size = call.size();
        while source != write {
            size = size.map(|side| side.div_ceil(REDUCTION));
            let is_first = source == read;
            let is_last = size == [1, 1];
            let target = if is_last {
                write
            } else {
                gpu.scratch(Shape::image(size, 2))
            };
            let channels = if is_first { channels_counted(call) } else { 2 };
            let uniforms = [channels, u32::from(!is_first), u32::from(is_last), 0];
            let bindings = [Binding::Read(source), Binding::Write(target, 0)];
            Entry::Grid("reduce", size).dispatch(
                gpu.plan,
                include_str!("reduce.wgsl"),
                uniforms,
                &bindings,
            );
            source = target;
        }
    }

    fn algorithm(&self, call: &Call) -> Option<Algorithm> {
        Some(Algorithm::Extremes {
            channels: channels_counted(call),
        })
    }
}

/// A colour's alpha does not count.
fn channels_counted(call: &Call) -> u32 {
    if call.kind("in") == Some(Kind::Color) {
        3
    } else {
        call.channels("in")
    }
}

/// The least and the greatest finite value in some planes, or two zeros.
fn extremes(level: Level, planes: &[&[f32]]) -> [f32; 2] {
    let chunks: Vec<_> = planes
        .iter()
        .flat_map(|plane| plane.chunks(1 << 16))
        .collect();
    let partial = chunks
        .into_par_iter()
        .map(|chunk| dispatch!(level, _ => ranks_of(chunk)));
    let (least, greatest) = partial.reduce(|| EMPTY, |a, b| (a.0.min(b.0), a.1.max(b.1)));
    let ranks = if least <= greatest {
        [least, greatest]
    } else {
        [0, 0]
    };
    ranks.map(|rank| f32::from_bits(flip(rank) as u32))
}

/// Turns a float's bits into an integer of the same order, and back. Integers reduce alike in any order, even at ±0.
#[inline(always)]
fn flip(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

#[inline(always)]
fn ranks_of(values: &[f32]) -> (i32, i32) {
    let (mut least, mut greatest) = EMPTY;
    for value in values {
        let rank = flip(value.to_bits() as i32);
        let finite = -i32::from(value.is_finite());
        least = least.min((rank & finite) | (EMPTY.0 & !finite));
        greatest = greatest.max((rank & finite) | (EMPTY.1 & !finite));
    }
    (least, greatest)
}

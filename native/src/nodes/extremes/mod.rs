//! `color/auto_levels`: measures an image's least and greatest finite values, which a kernel then
//! stretches.

use crate::gpu::Entry;
use crate::{Algorithm, Binding, Call, Cpu, Gpu, Measurement, NativeError, NativeNode, Shape};
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use texgraph_graph_model::Kind;

/// The values that a thread of the CPU takes at a time.
const CHUNK: usize = 1 << 16;
/// Each dispatch reduces squares of this many texels a side to one texel.
const REDUCTION: u32 = 16;

pub(super) struct AutoLevels;

impl NativeNode for AutoLevels {
    fn ports(&self) -> &str {
        r#"Kernel(
            doc: "Stretches an image so that its least value is 0 and its greatest is 1.",
            aliases: ["Normalize", "Auto Tones", "Stretch Contrast"],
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
        .flat_map(|plane| plane.chunks(CHUNK))
        .collect();
    let Ranks { least, greatest } = chunks
        .into_par_iter()
        .map(|chunk| dispatch!(level, _ => Ranks::of(chunk)))
        .reduce(|| Ranks::EMPTY, Ranks::merged);
    if least > greatest {
        return [0.0, 0.0];
    }
    [least, greatest].map(|rank| f32::from_bits(flip(rank) as u32))
}

/// The extremes of some finite floats, as ranks: integers of the same order. Unlike floats, those
/// reduce alike in any order, even at ±0.
#[derive(Clone, Copy)]
struct Ranks {
    least: i32,
    greatest: i32,
}

impl Ranks {
    /// Those of no values at all.
    const EMPTY: Self = Self {
        least: i32::MAX,
        greatest: i32::MIN,
    };

    #[inline(always)]
    fn of(values: &[f32]) -> Self {
        let mut ranks = Self::EMPTY;
        for value in values {
            let rank = flip(value.to_bits() as i32);
            // All ones or all zeros. It chooses without a branch, so that the loop vectorises.
            let finite = -i32::from(value.is_finite());
            ranks = ranks.merged(Self {
                least: (rank & finite) | (Self::EMPTY.least & !finite),
                greatest: (rank & finite) | (Self::EMPTY.greatest & !finite),
            });
        }
        ranks
    }

    #[inline(always)]
    fn merged(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
        }
    }
}

/// Turns a float's bits into its rank, and back.
#[inline(always)]
fn flip(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

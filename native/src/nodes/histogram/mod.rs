//! `color/equalize` and `color/match`: curves that give an image another histogram.
//!
//! # Method
//!
//! The values of each channel are counted in [`BINS`] bins from the least to the greatest. Their
//! running sum gives the *rank* of each bin's edge: the share of the image that lies below it.
//! To equalise is to replace a value by its rank, and to match is to replace it by the reference's
//! value of that rank.
//!
//! The measurement is that curve, as one row: the least value, the greatest, and then the result at
//! each edge. A kernel interpolates in it.

mod cpu;

use crate::gpu::Entry;
use crate::{Binding, Call, Cpu, Gpu, Measurement, NativeError, NativeNode, Shape};
use texgraph_graph_model::Kind;

/// Enough to tell apart the darkest codes of an 8-bit photograph. The WGSL has the same number.
const BINS: usize = 4096;
const CURVE_LENGTH: u32 = BINS as u32 + 3;
/// Each of four channels of two images has its least and greatest values, and a sum at each edge.
const COUNT_WORDS: u32 = 2 * 4 * CURVE_LENGTH;

/// The fields of a kernel that follows the curve, and then does `$finish` to the `result`.
macro_rules! following_the_curve {
    ($finish:literal) => {
        concat!(
            r#"
            helpers: "
                fn follow(curve: texture_2d<f32>, value: vec4f) -> vec4f {
                    let least = load_clamp(curve, vec2i(0, 0));
                    let span = load_clamp(curve, vec2i(1, 0)) - least;
                    let place = saturate((value - least) / max(span, vec4f(1e-30))) * 4096.0;
                    let bin = min(vec4i(place), vec4i(4095));
                    let low = edge(curve, bin);
                    return low + (edge(curve, bin + 1) - low) * (place - vec4f(bin));
                }

                fn edge(curve: texture_2d<f32>, at: vec4i) -> vec4f {
                    return vec4f(
                        load_clamp(curve, vec2i(at.x + 2, 0)).x,
                        load_clamp(curve, vec2i(at.y + 2, 0)).y,
                        load_clamp(curve, vec2i(at.z + 2, 0)).z,
                        load_clamp(curve, vec2i(at.w + 2, 0)).w,
                    );
                }
            ",
            body: "
                var result = follow(curve, from_any(in));
                "#,
            $finish,
            r#"
                out = mix(in, to_any(result), amount);
            ",
        )"#
        )
    };
}

const EQUALIZE: &str = concat!(
    r#"Kernel(
        doc: "Spreads an image's values evenly from 0 to 1, so that a threshold of 0.3 picks three tenths of it.",
        aliases: ["Histogram Equalize", "Equalise", "Equalize Histogram"],
        inputs: {
            "in": Any(doc: "The image. A colour is spread evenly as sRGB shows it, and where its alpha is below 0.5 it is not counted."),
            "amount": Float(default: 1, min: 0, max: 1, doc: "How much of the change to make."),
            "channels": Choice(options: ["together", "apart"], doc: "Whether all channels follow one curve, which keeps greys grey."),
        },
        outputs: {
            "out": Any(keeps_alpha: true, doc: "The result. A flat image becomes the middle grey."),
        },"#,
    following_the_curve!(
        "result = select(result, vec4f(srgb_to_linear(result.rgb), 1.0), ANY_IS_COLOR);"
    )
);

const MATCH: &str = concat!(
    r#"Kernel(
        doc: "Gives an image the histogram of another, and so its colours, brightness and contrast.",
        aliases: ["Color Match", "Histogram Match", "Match Color", "Colour transfer"],
        inputs: {
            "in": Any(doc: "The image."),
            "reference": Any(doc: "The image whose values it takes. In both, a colour whose alpha is below 0.5 is not counted."),
            "amount": Float(default: 1, min: 0, max: 1, doc: "How much of the change to make."),
            "channels": Choice(default: "apart", options: ["together", "apart"], doc: "Whether all channels follow one curve, which takes the reference's tones but not its hues."),
        },
        outputs: {
            "out": Any(keeps_alpha: true, doc: "The result. A flat channel becomes the reference's median."),
        },"#,
    following_the_curve!("")
);

pub(super) enum Histogram {
    Equalize,
    Match,
}

impl NativeNode for Histogram {
    fn ports(&self) -> &str {
        match self {
            Self::Equalize => EQUALIZE,
            Self::Match => MATCH,
        }
    }

    fn version(&self) -> u32 {
        1
    }

    fn measurement(&self) -> Option<Measurement> {
        Some(Measurement::new("curve", Kind::Vec4, [CURVE_LENGTH, 1]))
    }

    fn run(&self, call: &Call, cpu: &mut Cpu) -> Result<(), NativeError> {
        let channels = Channels::of(call);
        let given = cpu::Ranks::of_image(&cpu.input("in"), channels);
        let reference = cpu::Ranks::of_image(&cpu.input("reference"), channels);
        for (channel, curve) in cpu.output("curve").into_iter().enumerate() {
            let histogram = channels.histogram_of(channel);
            given[histogram].write_curve(reference.get(histogram), curve);
        }
        Ok(())
    }

    fn dispatch(&self, call: &Call, gpu: &mut Gpu) {
        let (Some(given), Some(curve)) = (gpu.input("in"), gpu.output("curve")) else {
            return;
        };
        let reference = gpu.input("reference");
        let channels = Channels::of(call);
        let words = COUNT_WORDS.into();
        let counts = gpu.scratch(Shape::Buffer { words });
        let mut run = |entry: Entry, position: u32, image: usize| {
            let uniforms = [
                position,
                channels.count as u32,
                channels.has_alpha.into(),
                channels.are_together.into(),
            ];
            let bindings = [
                Binding::Read(image),
                Binding::Buffer(counts),
                Binding::Write(curve, 0),
            ];
            entry.dispatch(gpu.plan, include_str!("ranks.wgsl"), uniforms, &bindings);
        };

        run(Entry::Line("clear", COUNT_WORDS), 0, given);
        for (position, image) in (0..).zip([given].into_iter().chain(reference)) {
            run(Entry::Grid("bound", call.size()), position, image);
            run(Entry::Grid("count", call.size()), position, image);
            run(Entry::Line("accumulate", 4), position, image);
        }
        let last = reference.is_some().into();
        run(Entry::Line("write_curve", CURVE_LENGTH), last, given);
    }
}

/// How an image's channels are counted.
#[derive(Clone, Copy)]
struct Channels {
    /// Alpha is not among them.
    count: usize,
    has_alpha: bool,
    are_together: bool,
}

impl Channels {
    fn of(call: &Call) -> Self {
        let has_alpha = call.kind("in") == Some(Kind::Color);
        Self {
            count: call.channels("in") as usize - usize::from(has_alpha),
            has_alpha,
            are_together: call.number("channels") == 0.0,
        }
    }

    /// A channel that is not counted is not kept either, and so may follow any.
    fn histogram_of(self, channel: usize) -> usize {
        if self.are_together || channel >= self.count {
            0
        } else {
            channel
        }
    }
}

//! Snippets of WGSL against answers in plain Rust, at every SIMD level that this machine has.

mod builtins;
mod flow;
mod images;
mod programs;
mod range;
mod stack;

use super::{Pass, Plane, Read, Shader, TapeError, planes_of};
use fearless_simd::Level;
use std::sync::{Arc, atomic::AtomicBool};
use texgraph_images::Image;

use texgraph_compiler::PRELUDE;
/// One texel, less than a batch across, and more than a batch across.
const SIZES: [[u32; 2]; 3] = [[1, 1], [100, 37], [1043, 3]];

fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let lower = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx512().and(best.as_avx2()).map(Level::Avx2),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let lower = [None];
    lower.into_iter().flatten().chain([best]).collect()
}

/// A pass whose `body` sets `out` from `x`, `y` and the images `in0`, `in1` and so on.
#[derive(Clone, Default)]
struct Snippet {
    helpers: String,
    body: String,
    reads: Vec<Vec<Arc<Image>>>,
    uniforms: Vec<[u32; 4]>,
}

fn snippet(helpers: &str, body: &str) -> Snippet {
    Snippet {
        helpers: helpers.into(),
        body: body.into(),
        ..Snippet::default()
    }
}

impl Snippet {
    fn reading(mut self, levels: impl IntoIterator<Item = Image>) -> Self {
        self.reads.push(levels.into_iter().map(Arc::new).collect());
        self
    }

    /// The helpers start on the first line.
    fn wgsl(&self) -> String {
        let Self { helpers, body, .. } = self;
        let reads = (0..self.reads.len()).map(|at| {
            format!(
                "@group(0) @binding({}) var in{at}: texture_2d<f32>;",
                at + 1
            )
        });
        let (reads, write) = (reads.collect::<String>(), self.reads.len() + 1);
        format!(
            "{helpers}
            @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {{
                if any(id.xy >= tg_uniforms[0].xy) {{ return; }}
                texel = vec2i(id.xy); resolution = vec2f(tg_uniforms[0].xy); uv = (vec2f(texel) + 0.5) / resolution;
                let x = texel.x; let y = texel.y; var out = vec4f();
                {body}
                textureStore(tg_write0, texel, out);
            }}
            @group(0) @binding(0) var<uniform> tg_uniforms: array<vec4u, 16>;
            @group(0) @binding({write}) var tg_write0: texture_storage_2d<rgba32float, write>;
            {reads}\n{PRELUDE}"
        )
    }

    fn run_shader(
        &self,
        shader: &Shader,
        size: [u32; 2],
        level: Level,
    ) -> Result<Vec<[f32; 4]>, TapeError> {
        let texels = (size[0] * size[1]) as usize;
        let uniforms = &[&[[size[0], size[1], 0, 0]], &self.uniforms[..]].concat();
        let reads = &self
            .reads
            .iter()
            .map(|levels| Read::whole(levels))
            .collect::<Vec<_>>();
        let tape = shader.tape(&Pass {
            size,
            uniforms,
            reads,
            channels: &[4],
            level,
        })?;
        let mut targets = vec![vec![-77.0; texels]; 4];
        let sources: Vec<_> = self
            .reads
            .iter()
            .flat_map(|levels| planes_of(levels))
            .map(Plane::Apart)
            .collect();
        tape.run(&sources, &mut targets, &AtomicBool::new(false))?;
        Ok((0..texels)
            .map(|texel| std::array::from_fn(|channel| targets[channel][texel]))
            .collect())
    }

    fn shader(&self) -> Shader {
        Shader::parse(&self.wgsl())
            .unwrap_or_else(|error| panic!("{error:?} in\n{}\n{}", self.helpers, self.body))
    }

    /// The texels, once every level has given the same bits for them.
    #[track_caller]
    fn run_everywhere(&self, shader: &Shader, size: [u32; 2]) -> Vec<[f32; 4]> {
        let mut results: Vec<_> = levels()
            .iter()
            .map(|&level| self.run_shader(shader, size, level).unwrap())
            .collect();
        for result in &results {
            assert_same_bits(result, &results[0], &self.body);
        }
        results.swap_remove(0)
    }

    #[track_caller]
    fn check(&self, expected: impl Fn(i32, i32) -> [f32; 4]) {
        let shader = self.shader();
        for [width, height] in SIZES {
            let texels =
                (0..width * height).map(|at| expected((at % width) as i32, (at / width) as i32));
            let actual = self.run_everywhere(&shader, [width, height]);
            assert_eq!(actual.len(), texels.len());
            for (at, (actual, expected)) in actual.into_iter().zip(texels).enumerate() {
                assert_eq!(
                    actual, expected,
                    "texel {at} of {width}x{height} in\n{}\n{}",
                    self.helpers, self.body
                );
            }
        }
    }
}

#[track_caller]
fn assert_same_bits(a: &[[f32; 4]], b: &[[f32; 4]], what: &str) {
    assert_eq!(a.len(), b.len());
    for (at, (a, b)) in a.iter().zip(b).enumerate() {
        assert!(
            a.map(f32::to_bits) == b.map(f32::to_bits),
            "{a:?} and {b:?} at texel {at} of {what}"
        );
    }
}

/// A linear congruential generator.
struct Random(u64);

impl Random {
    fn word(&mut self) -> u32 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 32) as u32
    }

    fn below(&mut self, bound: usize) -> usize {
        self.word() as usize % bound
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.word() >> 8) as f32 / 16_777_216.0
    }
}

fn image(size: [u32; 2], channels: usize, mut value: impl FnMut() -> f32) -> Image {
    let planes = (0..channels).map(|_| (0..size[0] * size[1]).map(|_| value()).collect());
    Image::from_planes(size, planes.collect()).unwrap()
}

#[test]
fn threads_change_no_bit() {
    let pass = snippet(
        "",
        "out = vec4f(perlin_noise(uv * 7.0, vec2f(7.0), 3u), sin(uv * 40.0), pow(uv.x, uv.y));",
    );
    let shader = pass.shader();
    let [one, five] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| pass.run_shader(&shader, [1029, 203], Level::new()).unwrap())
    });
    assert_same_bits(&one, &five, "one and five threads");
}

#[test]
fn a_cancelled_pass_stops() {
    let pass = Pass {
        size: [1, 1],
        uniforms: &[[1; 4]],
        reads: &[],
        channels: &[1],
        level: Level::new(),
    };
    let tape = snippet("", "").shader().tape(&pass).unwrap();
    assert_eq!(
        tape.run(&[], &mut [vec![0.0]], &AtomicBool::new(true)),
        Err(TapeError::Cancelled)
    );
}

#[test]
fn only_a_plane_that_is_read_at_the_texel_in_hand_may_be_overwritten() {
    let size = [1043, 3];
    let mut random = Random(1);
    let [own, shifted] = [(); 2].map(|()| [Arc::new(image(size, 1, || random.between(0.0, 1.0)))]);
    let body = "out.x = textureLoad(in1, texel, 0).x + load(in1, texel + vec2i(1, 0)).x; out.y = 2.0 * textureLoad(in0, texel, 0).x;";
    let pass = Snippet {
        reads: vec![own.to_vec(), shifted.to_vec()],
        ..snippet("", body)
    };
    let uniforms = &[[1043, 3, 0, 0]];
    let reads = &[Read::whole(&own), Read::whole(&shifted)];
    let tape = pass
        .shader()
        .tape(&Pass {
            size,
            uniforms,
            reads,
            channels: &[2],
            level: Level::new(),
        })
        .unwrap();
    assert_eq!([0, 1].map(|plane| tape.may_overwrite(plane)), [true, false]);

    // The first store goes to the very plane that the second's value comes from.
    let values = own[0].planes().next().unwrap();
    let sources = [
        Plane::InTarget(0),
        Plane::Apart(planes_of(&shifted).next().unwrap()),
    ];
    let mut targets = [values.to_vec(), vec![0.0; values.len()]];
    tape.run(&sources, &mut targets, &AtomicBool::new(false))
        .unwrap();
    assert!(
        targets[1]
            .iter()
            .zip(values)
            .all(|(&doubled, value)| doubled == 2.0 * value)
    );
}

#[test]
fn what_cannot_run_is_refused_with_its_line() {
    let line = |error| match error {
        Some(TapeError::Unsupported { line, .. }) => line,
        other => panic!("{other:?}"),
    };
    assert_eq!(line(Shader::parse("\nfn (").err()), Some(2));
    for helper in [
        "\nfn f() { workgroupBarrier(); }",
        "\nfn f() { textureStore(tg_write0, texel + 1, vec4f()); }",
    ] {
        let pass = snippet(helper, "f();");
        assert_eq!(
            line(pass.run_shader(&pass.shader(), [4, 4], Level::new()).err()),
            Some(2)
        );
    }
}

#[test]
fn known_and_unused_work_is_left_off_the_tape() {
    let body = "var sum = 0.0;
        for (var i = 0u; i < tg_uniforms[0].x; i++) { sum += sin(f32(i)); }
        var unused = uv.x * uv.y;
        while unused < 100.0 { unused += perlin_noise(uv, vec2f(4.0), 0u) + 1.0; }
        out.x = exp(uv.x) * uv.y + sum;";

    let pass = Pass {
        size: [20, 20],
        uniforms: &[[20; 4]],
        reads: &[],
        channels: &[1],
        level: Level::new(),
    };
    let tape = snippet("", body).shader().tape(&pass).unwrap();
    // Three narrow instructions make `uv.y`, one multiplies and adds, and one stores.
    assert_eq!(tape.per_batch.len(), 5);
}

#[test]
fn more_column_values_than_fit_are_computed_for_each_row() {
    let body = "for (var i = 0; i < 150; i++) { out.x += f32(((x + i) * 3) ^ y); }";
    let pass = snippet("", body);
    for (at, texel) in (0..).zip(pass.run_everywhere(&pass.shader(), [1100, 2])) {
        assert_eq!(
            texel[0],
            (0..150)
                .map(|i| ((at % 1100 + i) * 3) ^ (at / 1100))
                .sum::<i32>() as f32
        );
    }
}

//! The runtime's tests. Each that involves a back end runs on both.

mod algorithms;
mod disk;
#[cfg(feature = "gpu")]
mod gpu;
mod jobs;
mod threads;
mod turns;

use std::sync::{Arc, LazyLock};
use texgraph_compiler::{Algorithm, TexturePlan, lone_native_step, lone_pyramid_step};
use texgraph_graph_model::Kind;
use texgraph_images::Image;
use texgraph_runtime::{Backend, Job, LazyPicture, Progress, RunError, Runtime, RuntimeOptions};

/// Whether there is an adapter. Without one the GPU's tests are skipped, unless
/// `TEXGRAPH_REQUIRE_GPU` is set.
fn has_gpu() -> bool {
    static FOUND: LazyLock<bool> = LazyLock::new(|| {
        Runtime::new(RuntimeOptions::default().backend(Backend::Gpu))
            .adapter_name()
            .is_some()
    });
    if !*FOUND {
        assert!(
            !cfg!(feature = "gpu") || std::env::var_os("TEXGRAPH_REQUIRE_GPU").is_none(),
            "no GPU adapter"
        );
        eprintln!("skipped on the GPU: there is no adapter");
    }
    *FOUND
}

/// The options for the CPU and then, if there is one, the GPU.
fn backends() -> Vec<RuntimeOptions> {
    let backends = [Backend::Cpu]
        .into_iter()
        .chain(has_gpu().then_some(Backend::Gpu));
    backends
        .map(|backend| RuntimeOptions::default().backend(backend))
        .collect()
}

/// A plan of one step, which does this to a picture. Lengths are rounded as a graph's are, so see
/// the step for them.
fn plan_for(algorithm: &Algorithm, size: [u32; 2], channels: u32, ports: &[usize]) -> TexturePlan {
    let width = size[0] as f32;
    let (name, length, seed) = match *algorithm {
        Algorithm::Blur { sigma } => ("filter/blur", 3.0 * sigma / width, 0),
        Algorithm::Distance { range } => ("region/distance", range / width, 0),
        Algorithm::Regions { seed } => ("region/flood_fill", 0.0, seed),
        Algorithm::Extremes { .. } => ("color/auto_levels", 0.0, 0),
        _ => return lone_pyramid_step(size, channels),
    };
    let kind = [Kind::Float, Kind::Vec2, Kind::Vec3, Kind::Color][channels as usize - 1];
    lone_native_step(name, size, kind, length, seed, ports).unwrap()
}

fn finish(runtime: &Runtime, plan: &TexturePlan, picture: &Arc<Image>) -> Result<Job, RunError> {
    let mut job = runtime.start(
        Arc::new(plan.clone()),
        vec![picture.clone()],
        Progress::default(),
    )?;
    while !runtime.advance(&mut job)? {}
    Ok(job)
}

fn lazy(picture: &Arc<Image>) -> Vec<Arc<dyn LazyPicture>> {
    vec![Arc::new(picture.clone())]
}

fn bake(runtime: &Runtime, plan: &TexturePlan, picture: &Arc<Image>) -> Vec<Arc<Image>> {
    finish(runtime, plan, picture)
        .unwrap()
        .outputs()
        .iter()
        .map(|texels| runtime.read(texels).unwrap())
        .collect()
}

fn image(size: [u32; 2], channels: usize, mut value: impl FnMut(u32, u32) -> f32) -> Arc<Image> {
    let planes = (0..channels).map(|_| {
        (0..size[0] * size[1])
            .map(|at| value(at % size[0], at / size[0]))
            .collect()
    });
    Arc::new(Image::from_planes(size, planes.collect()).unwrap())
}

fn noise(size: [u32; 2], channels: usize, seed: u64) -> Arc<Image> {
    let mut random = fastrand::Rng::with_seed(seed);
    image(size, channels, |_, _| random.f32())
}

fn values(image: &Image) -> Vec<f32> {
    image.planes().flatten().copied().collect()
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32], tolerance: f32, case: &str) {
    assert_eq!(found.len(), expected.len(), "{case}");
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance,
            "{case}: value {at} is {found}, not {expected}"
        );
    }
}

/// A plan of one fused pass, whose `main` ends by storing `value`. The picture is `source`, and
/// `amount` a uniform.
fn pass(size: [u32; 2], body: &str, amount: f32) -> TexturePlan {
    let mut plan = plan_for(&Algorithm::Blur { sigma: 1.0 }, size, 1, &[0]);
    plan.resources.truncate(2);
    plan.shaders = vec![format!(
        "@group(0) @binding(0) var<uniform> tg_uniforms: array<vec4u, 1>;
         @group(0) @binding(1) var source: texture_2d<f32>;
         @group(0) @binding(2) var result: texture_storage_2d<r32float, write>;
         @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {{
             if any(id.xy >= textureDimensions(result)) {{ return; }}
             let amount = bitcast<f32>(tg_uniforms[0].x);
             var value = textureLoad(source, vec2i(id.xy), 0).x;
             {body}
             textureStore(result, vec2i(id.xy), vec4f(value));
         }}"
    )];
    let key = texgraph_compiler::Key::of(&[body.as_bytes(), &amount.to_le_bytes()]);
    let step = &mut plan.steps[0];
    step.algorithm = None;
    step.writes[0].key = key;
    plan.outputs[0].key = key;
    step.releases.clear();
    step.dispatches.drain(..step.dispatches.len() - 1);
    step.dispatches[0].uniforms = vec![[amount.to_bits(), 0, 0, 0]];
    step.dispatches[0].bindings[0] = texgraph_compiler::Binding::Read(0);
    plan
}

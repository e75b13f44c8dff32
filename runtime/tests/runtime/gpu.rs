//! Sharing a host's device, and falling back when it fails.

use crate::disk::entries;
use crate::jobs::{chain, recall};
use crate::{bake, finish, has_gpu, noise, pass, plan_for};
use std::sync::Arc;
use texgraph_compiler::{Algorithm, History, TexturePlan};
use texgraph_runtime::{
    Backend, DiskCache, Progress, RunError, Runtime, RuntimeOptions, Status, wgpu,
};

/// A runtime on a device whose textures are at most 2048 a side. Any error that escapes the runtime
/// panics.
fn hosted(backend: Backend) -> Option<(Runtime, wgpu::Device)> {
    has_gpu().then(|| {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let required_limits = wgpu::Limits {
            max_texture_dimension_2d: 2048,
            ..Default::default()
        };
        let request = adapter.request_device(&wgpu::DeviceDescriptor {
            required_limits,
            ..Default::default()
        });
        let (device, queue) = pollster::block_on(request).unwrap();
        (
            Runtime::new(
                RuntimeOptions::default()
                    .backend(backend)
                    .device(device.clone(), queue),
            ),
            device,
        )
    })
}

fn blur(size: [u32; 2]) -> TexturePlan {
    plan_for(&Algorithm::Blur { sigma: 2.0 }, size, 1, &[0])
}

#[test]
fn a_large_image_goes_there_and_back_in_strips() {
    let Some((runtime, _)) = hosted(Backend::Gpu) else {
        return;
    };
    let picture = noise([1001, 1200], 3, 1);
    let mut plan = plan_for(&Algorithm::Pyramid, picture.size(), 3, &[0]);
    plan.steps.clear();
    plan.outputs[0].resource = 0;
    let output = finish(&runtime, &plan, &picture)
        .unwrap()
        .outputs()
        .remove(0);
    assert_eq!(
        output.texture().unwrap().format(),
        wgpu::TextureFormat::Rgba32Float
    );
    assert!(runtime.read(&output).unwrap() == picture);
}

#[test]
fn a_texture_that_the_host_has_seen_is_never_written_again() {
    if has_gpu() {
        let runtime = Runtime::new(
            RuntimeOptions::default()
                .backend(Backend::Gpu)
                .memory_cache(4096),
        );
        let mut textures = Vec::new();
        for amount in 0..5 {
            let job = finish(
                &runtime,
                &pass([8, 8], "value = amount;", amount as f32),
                &noise([8, 8], 1, 1),
            )
            .unwrap();
            let texture = job.outputs()[0].texture().unwrap().clone();
            assert!(!textures.contains(&texture));
            textures.push(texture);
        }
    }
}

#[test]
fn bytes_become_a_texture_or_an_error() {
    let Some((runtime, _)) = hosted(Backend::Gpu) else {
        return;
    };
    let format = wgpu::TextureFormat::Rgba8UnormSrgb;
    let texture = runtime.upload_rgba8([3, 2], &[7; 24], format).unwrap();
    assert_eq!(
        (texture.width(), texture.height(), texture.format()),
        (3, 2, format)
    );
    assert!(runtime.upload_rgba8([3, 2], &[7; 23], format).is_err());
    assert!(runtime.upload_rgba8([0, 2], &[], format).is_err());
    assert!(
        runtime
            .upload_rgba8([3000, 1], &[7; 12_000], format)
            .is_err()
    );
}

#[test]
fn a_plan_beyond_the_limits_falls_back_for_that_job_alone() {
    let (Some((auto, _)), Some((gpu, _))) = (hosted(Backend::Auto), hosted(Backend::Gpu)) else {
        return;
    };
    let wide = noise([3000, 2], 1, 1);
    let message = "an image of 3000x2 is beyond the GPU's limit of 2048 texels a side";
    assert_eq!(
        finish(&gpu, &blur(wide.size()), &wide)
            .unwrap_err()
            .to_string(),
        message
    );
    let job = finish(&auto, &blur(wide.size()), &wide).unwrap();
    assert!(job.backend() == Backend::Cpu && job.notes()[0].contains(message));
    let job = finish(&auto, &blur([8, 8]), &noise([8, 8], 1, 1)).unwrap();
    assert!(job.backend() == Backend::Gpu && job.notes().is_empty());
}

#[test]
fn a_device_lost_during_a_job_is_replaced_by_the_cpu() {
    let (plan, picture) = (blur([8, 8]), noise([8, 8], 1, 1));
    let cpu = Runtime::new(RuntimeOptions::default());
    for backend in [Backend::Auto, Backend::Gpu] {
        let Some((runtime, device)) = hosted(backend) else {
            return;
        };
        let earlier = finish(&runtime, &plan, &picture)
            .unwrap()
            .outputs()
            .remove(0);
        let mut job = runtime
            .start(
                Arc::new(plan.clone()),
                vec![picture.clone()],
                Progress::default(),
            )
            .unwrap();
        device.destroy();
        if backend == Backend::Gpu {
            assert_eq!(
                runtime.advance(&mut job).unwrap_err().to_string(),
                "the GPU was lost"
            );
            assert_eq!(
                runtime.read(&earlier).unwrap_err().to_string(),
                "the GPU was lost"
            );
            continue;
        }
        while !runtime.advance(&mut job).unwrap() {}
        assert_eq!(
            job.notes(),
            ["the GPU was lost, so work goes on on the CPU"]
        );
        assert_eq!(
            runtime.read(&job.outputs()[0]).unwrap(),
            bake(&cpu, &plan, &picture)[0]
        );
        assert_eq!(
            (runtime.backend(), runtime.identity()),
            (Backend::Cpu, cpu.identity())
        );
        assert_eq!(runtime.read(&earlier), Err(RunError::Replan));
    }
}

#[test]
fn images_lost_with_the_device_need_a_new_plan() {
    let Some((runtime, device)) = hosted(Backend::Auto) else {
        return;
    };
    let (plan, picture) = (blur([8, 8]), noise([8, 8], 1, 1));
    bake(&runtime, &plan, &picture);
    assert!(runtime.planning().is_cached(plan.outputs[0].key));
    device.destroy();
    assert_eq!(
        finish(&runtime, &recall(&plan), &picture).unwrap_err(),
        RunError::Replan
    );
    assert!(!runtime.planning().is_cached(plan.outputs[0].key));
    assert_eq!(finish(&runtime, &plan, &picture).unwrap().notes().len(), 1);
}

/// A runtime on a software adapter. Hardware could finish any pass within one poll.
fn on_slow_adapter() -> Option<Runtime> {
    let (runtime, device) = hosted(Backend::Gpu)?;
    (device.adapter_info().device_type == wgpu::DeviceType::Cpu).then_some(runtime)
}

/// A pass that keeps a software adapter busy for far longer than a poll takes.
fn slow_pass() -> TexturePlan {
    let body = "for (var i = 0; i < 4000; i++) { value = sin(value + amount); }";
    pass([256, 256], body, 1.0)
}

#[test]
fn polling_leaves_a_job_pending_while_the_gpu_works() {
    let Some(runtime) = on_slow_adapter() else {
        return;
    };
    let picture = noise([256, 256], 1, 1);
    let mut job = runtime
        .start(
            slow_pass().into(),
            vec![picture.clone()],
            Progress::default(),
        )
        .unwrap();
    assert_eq!(runtime.poll(&mut job), Ok(Status::Pending));
    assert!(job.outputs().is_empty());

    // Polling alone finishes it, with nobody waiting on the device.
    while runtime.poll(&mut job).unwrap() != Status::Finished {
        std::thread::yield_now();
    }
    let polled = runtime.read(&job.outputs()[0]).unwrap();
    assert!(polled == bake(&runtime, &slow_pass(), &picture)[0]);
}

#[test]
fn a_pending_job_can_be_cancelled() {
    let Some(runtime) = on_slow_adapter() else {
        return;
    };
    let picture = noise([256, 256], 1, 1);
    let progress = Progress::default();
    let mut job = runtime
        .start(slow_pass().into(), vec![picture.clone()], progress.clone())
        .unwrap();
    assert_eq!(runtime.poll(&mut job), Ok(Status::Pending));
    progress.cancel();
    assert_eq!(runtime.poll(&mut job), Err(RunError::Cancelled));
    assert!(finish(&runtime, &blur(picture.size()), &picture).is_ok());
}

/// Three passes, each with a shader of its own.
fn three_shaders() -> TexturePlan {
    let mut plan = chain(3);
    for step in 1..3 {
        plan.shaders.push(format!("{}// {step}", plan.shaders[0]));
        plan.steps[step].dispatches[0].shader = step;
    }
    plan
}

/// A runtime that keeps pipelines in a folder, if the adapter has pipeline caches.
fn with_pipeline_caches(folder: &std::path::Path, options: RuntimeOptions) -> Option<Runtime> {
    let (_, device) = hosted(Backend::Gpu)?;
    let options = options.disk_cache(DiskCache::new(folder, 1 << 30));
    let has_caches = device.adapter_info().backend == wgpu::Backend::Vulkan;
    has_caches.then(|| Runtime::new(options.backend(Backend::Gpu)))
}

#[test]
fn pipelines_are_built_while_nobody_polls_unless_there_are_no_threads() {
    let folder = tempfile::tempdir().unwrap();
    let plan = Arc::new(three_shaders());
    let picture = noise(plan.size, 1, 1);
    let start = |runtime: &Runtime| {
        let job = runtime.start(plan.clone(), vec![picture.clone()], Progress::default());
        job.unwrap()
    };
    // Each pipeline leaves an entry in the disk cache once it is built.
    let built = || entries(folder.path()).len();

    let no_threads = RuntimeOptions::default().no_threads();
    let Some(alone) = with_pipeline_caches(folder.path(), no_threads) else {
        return;
    };
    let mut job = start(&alone);
    assert_eq!(built(), 0);
    alone.advance(&mut job).unwrap();
    assert_eq!(built(), 1);

    let threaded = with_pipeline_caches(folder.path(), RuntimeOptions::default()).unwrap();
    let mut job = start(&threaded);
    for _ in 0..6000 {
        if built() < 3 {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
    assert_eq!(built(), 3);
    while !threaded.advance(&mut job).unwrap() {}
    assert_eq!(job.stats().shaders_compiled, 3);
}

#[test]
fn a_saved_pipeline_is_used_again_and_a_damaged_one_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let plan = chain(1);
    let run = || {
        let runtime = with_pipeline_caches(folder.path(), RuntimeOptions::default())?;
        Some(bake(&runtime, &plan, &noise(plan.size, 1, 1)))
    };
    let Some(first) = run() else { return };
    let [entry] = &entries(folder.path())[..] else {
        panic!("one pipeline is one entry");
    };
    let saved = std::fs::read(entry).unwrap();

    // An entry that is written again is a new file, which the link does not lead to.
    let link = folder.path().join("link");
    std::fs::hard_link(entry, &link).unwrap();
    assert!(run().unwrap() == first);
    let mut damaged = saved.clone();
    *damaged.last_mut().unwrap() ^= 1;
    std::fs::write(link, &damaged).unwrap();
    assert!(std::fs::read(entry).unwrap() == damaged);

    assert!(run().unwrap() == first);
    assert!(std::fs::read(entry).unwrap() != damaged);
}

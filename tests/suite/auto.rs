//! Where `Auto` runs work when it has a GPU of its own, and what it does when that runs out of
//! memory. Whatever adapter there is stands in for hardware.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use texgraph::{Backend, Baked, Compiled, Config, DiskCache, Export, Options, Session, Target};
use texgraph_tests::{backends, images, parse, session};

/// The estimate counts seven nested loops that no texel runs, so this seems costly and is quick to make.
/// Drivers round its `pow` and `exp` in their own way.
const COSTLY: &str = r#"Graph(
    nodes: {"n": (type: "k"), "soft": (type: "filter/blur", wires: {"in": "n"})},
    outputs: {"height": "n", "roughness": "soft"},
    kernels: {"k": Kernel(inputs: {"rounds": Float}, outputs: {"out": Float}, body: "
        out = pow(uv.x, 1.7) * exp(-uv.y);
        let n = i32(rounds);
        for (var a = 0; a < n; a++) { for (var b = 0; b < n; b++) { for (var c = 0; c < n; c++) {
            for (var d = 0; d < n; d++) { for (var e = 0; e < n; e++) { for (var f = 0; f < n; f++) {
                for (var g = 0; g < n; g++) { out = exp(-out) * uv.y; }
            } } }
        } } }
    ")},
)"#;
const SMALL: u32 = 2;
const LARGE: u32 = 128;

/// With one thread, the choice is the same on every machine.
fn auto() -> Option<(Config, Arc<AtomicU64>)> {
    let requests_left = Arc::new(AtomicU64::new(u64::MAX));
    let config = Config::default().backend(Backend::Auto).threads(1);
    let config = config.mock_gpu(requests_left.clone());
    let has_gpu = backends().contains(&Backend::Gpu);
    has_gpu.then_some((config, requests_left))
}

fn compile(session: &mut Session, side: u32) -> Compiled {
    session.compile(parse(COSTLY), &Options::default().size([side; 2]))
}

/// The result of a bake, and the bytes of its files.
fn bake(session: &mut Session, side: u32, folder: &Path) -> (Baked, Vec<Vec<u8>>) {
    let compiled = compile(session, side);
    let export = Export::new(folder, "g").format(texgraph::Format::Png16);
    let baked = session.bake(&compiled, &export).unwrap();
    let files = baked.files.iter();
    let bytes = files.map(|file| std::fs::read(&file.path).unwrap());
    let bytes = bytes.collect();
    (baked, bytes)
}

#[test]
fn each_bake_goes_to_the_quicker_back_end_and_is_cached_as_its_work() {
    if auto().is_none() {
        return;
    }
    let config = || auto().unwrap().0;
    let folder = tempfile::tempdir().unwrap();
    let cache = DiskCache::new(folder.path().join("cache"), 1 << 30);
    let run = |config: Config, side| {
        let mut session = Session::new(config.disk_cache(cache.clone()));
        let (baked, bytes) = bake(&mut session, side, folder.path());
        (baked.backend, baked.stats.passes_run, bytes)
    };
    for (side, quicker) in [(SMALL, Backend::Cpu), (LARGE, Backend::Gpu)] {
        let (baked, bytes) = bake(&mut session(quicker), side, folder.path());
        let passes = baked.stats.passes_run;
        assert!(run(config(), side) == (quicker, passes, bytes.clone()));
        assert!(run(config(), side) == (quicker, 0, bytes.clone()));
        assert!(run(Config::default().backend(quicker), side) == (quicker, 0, bytes));
    }

    // Neither back end has been given the other's files. Finished files beat any computing.
    assert_ne!(run(Config::default().backend(Backend::Gpu), SMALL).1, 0);
    assert_ne!(run(Config::default(), LARGE).1, 0);
    let (_, _, bytes) = run(Config::default(), LARGE + 1);
    assert!(run(config(), LARGE + 1) == (Backend::Cpu, 0, bytes));
}

#[test]
fn a_session_moves_to_the_gpu_in_time_and_leaves_the_cpus_images_behind() {
    let Some((config, _)) = auto() else { return };
    let mut auto = Session::new(config);
    let compiled = compile(&mut auto, 8);
    let render = || auto.render(&compiled, &[Target::output("height")]).unwrap();
    assert_eq!(render().backend(), Backend::Cpu);
    assert_eq!(render().stats().passes_run, 0);

    let mut later = (0..1000).map(|_| render());
    let on_gpu = later.find(|rendered| rendered.backend() == Backend::Gpu);
    assert_eq!(on_gpu.unwrap().stats().passes_run, 1);
    assert_eq!(render().backend(), Backend::Gpu);
}

#[test]
fn a_small_rectangle_of_a_costly_image_stays_on_the_cpu() {
    let Some((config, _)) = auto() else { return };
    let mut auto = Session::new(config);
    let compiled = compile(&mut auto, LARGE);
    let backend = |target| auto.render(&compiled, &[target]).unwrap().backend();
    let whole = Target::output("height");
    assert_eq!(
        backend(whole.clone().rectangle([0, 0], [8, 8])),
        Backend::Cpu
    );
    assert_eq!(backend(whole), Backend::Gpu);
}

#[test]
fn a_render_survives_running_out_of_device_memory_at_every_request() {
    let Some((config, requests_left)) = auto() else {
        return;
    };
    let mut auto = Session::new(config.memory_cache(0));
    let compiled = compile(&mut auto, LARGE);
    let on_cpu = images(&session(Backend::Cpu), &compiled).remove(1);
    let on_gpu = images(&session(Backend::Gpu), &compiled).remove(1);

    let mut failed_jobs = 0;
    let mut failed_reads = 0;
    for allowed in 0.. {
        requests_left.store(allowed, Relaxed);
        let rendered = auto.render(&compiled, &[Target::output("roughness")]);
        let rendered = rendered.unwrap();
        let image = rendered.image(0).unwrap();
        if requests_left.load(Relaxed) > 0 {
            assert!(rendered.backend() == Backend::Gpu && image == on_gpu);
            break;
        }
        if rendered.backend() == Backend::Cpu {
            assert!(rendered.notes()[0].contains("the GPU ran out of memory"));
            assert!(image == on_cpu, "after {allowed} requests");
            failed_jobs += 1;
        } else if image == on_cpu {
            failed_reads += 1;
        } else {
            assert!(image == on_gpu, "after {allowed} requests");
        }
    }
    assert!(failed_jobs > 3 && failed_reads > 1);
}

#[test]
fn a_bake_survives_running_out_of_device_memory_at_every_request() {
    let Some((config, requests_left)) = auto() else {
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    let mut auto = Session::new(config.memory_cache(0));
    let (_, on_cpu) = bake(&mut session(Backend::Cpu), LARGE, folder.path());
    let (_, on_gpu) = bake(&mut session(Backend::Gpu), LARGE, folder.path());
    for allowed in 0.. {
        requests_left.store(allowed, Relaxed);
        let (baked, files) = bake(&mut auto, LARGE, folder.path());
        if baked.backend == Backend::Gpu {
            assert!(allowed > 10 && files == on_gpu);
            break;
        }
        assert!(baked.notes[0].contains("the GPU ran out of memory"));
        assert!(files == on_cpu, "after {allowed} requests");
    }
}

#[test]
fn what_the_cpu_makes_in_the_gpus_stead_is_not_cached_as_the_gpus() {
    let Some((config, requests_left)) = auto() else {
        return;
    };
    let mut auto = Session::new(config);
    let compiled = compile(&mut auto, LARGE);
    let render = |name, allowed| {
        requests_left.store(allowed, Relaxed);
        let rendered = auto.render(&compiled, &[Target::output(name)]).unwrap();
        (rendered.backend(), rendered.stats().passes_run)
    };
    assert_eq!(render("height", 0), (Backend::Cpu, 1));
    assert_eq!(render("height", u64::MAX), (Backend::Gpu, 1));
    // Nor does the CPU go on from the GPU's image.
    assert_eq!(render("roughness", 0), (Backend::Cpu, 2));
}

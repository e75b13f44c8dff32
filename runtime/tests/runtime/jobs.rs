//! Starting, running and caching jobs.

use crate::{assert_close, backends, bake, finish, lazy, noise, pass, plan_for, values};
use std::sync::Arc;
use texgraph_compiler::{Algorithm, Contents, History, Key, Shape, TexturePlan};
use texgraph_runtime::{
    Backend, DiskCache, Job, Progress, RunError, Runtime, RuntimeOptions, Texels, peak_memory,
};

const SIZE: [u32; 2] = [100, 37];
const IMAGE_BYTES: u64 = 100 * 37 * 4;

const _: fn() = || {
    fn is_send<T: Send>() {}
    is_send::<(Runtime, Job, Texels, Progress, DiskCache, RunError)>();
};

fn blur(sigma: f32) -> TexturePlan {
    plan_for(&Algorithm::Blur { sigma }, SIZE, 1, &[0])
}

/// Adds 1 in each of several steps, which take turns to write two resources.
pub(crate) fn chain(steps: usize) -> TexturePlan {
    let mut plan = pass(SIZE, "value += amount;", 1.0);
    plan.resources.push(plan.resources[1].clone());
    for index in 1..steps {
        let mut step = plan.steps[0].clone();
        let from = 2 - index % 2;
        let to = 1 + index % 2;
        step.reads = vec![from];
        step.releases = vec![from];
        step.writes[0].resource = to;
        step.writes[0].key = Key::of(&[&index.to_le_bytes()]);
        step.dispatches[0].bindings = vec![
            texgraph_compiler::Binding::Read(from),
            texgraph_compiler::Binding::Write(to, 0),
        ];
        plan.outputs[0].resource = to;
        plan.outputs[0].key = step.writes[0].key;
        plan.steps.push(step);
    }
    plan
}

/// A plan with no steps, whose output is a stored image.
pub(crate) fn recall(plan: &TexturePlan) -> TexturePlan {
    let mut plan = plan.clone();
    plan.steps.clear();
    plan.resources[plan.outputs[0].resource].contents = Contents::Stored(plan.outputs[0].key);
    plan
}

#[test]
fn a_job_runs_a_step_at_a_time_and_builds_each_shader_once() {
    for runtime in backends().into_iter().map(Runtime::new) {
        let (picture, progress) = (noise(SIZE, 1, 1), Progress::default());
        let mut job = runtime
            .start(Arc::new(chain(4)), vec![picture.clone()], progress.clone())
            .unwrap();
        for step in 1..=4 {
            assert!(job.outputs().is_empty());
            assert_eq!(runtime.advance(&mut job), Ok(step == 4));
            assert_eq!(progress.fraction(), step as f32 / 4.0);
        }
        assert_eq!(runtime.advance(&mut job), Ok(true));
        assert_eq!(
            (job.stats().passes_run, job.stats().shaders_compiled),
            (4, 1)
        );
        assert_eq!(
            finish(&runtime, &pass(SIZE, "value += amount;", 9.0), &picture)
                .unwrap()
                .stats()
                .shaders_compiled,
            0
        );
        let expected: Vec<_> = values(&picture).iter().map(|value| value + 4.0).collect();
        assert_close(
            &values(&runtime.read(&job.outputs()[0]).unwrap()),
            &expected,
            1e-6,
            "four steps",
        );
    }
}

#[test]
fn a_cancelled_job_stops_and_the_runtime_goes_on() {
    for runtime in backends().into_iter().map(Runtime::new) {
        let (picture, progress) = (noise(SIZE, 1, 1), Progress::default());
        let mut job = runtime
            .start(Arc::new(chain(3)), vec![picture.clone()], progress.clone())
            .unwrap();
        assert_eq!(runtime.advance(&mut job), Ok(false));
        progress.cancel();
        assert_eq!(
            [runtime.advance(&mut job), runtime.advance(&mut job)],
            [const { Err(RunError::Cancelled) }; 2]
        );
        assert_eq!(
            finish(&runtime, &chain(3), &picture)
                .unwrap()
                .stats()
                .passes_run,
            3
        );
    }
}

#[test]
fn a_constant_can_be_an_output() {
    for runtime in backends().into_iter().map(Runtime::new) {
        let mut plan = blur(1.0);
        plan.steps.clear();
        plan.resources[1].shape = Shape::image([1, 1], 3);
        plan.resources[1].contents = Contents::Constant([0.1, 0.2, 0.3, 0.4]);
        assert_eq!(
            values(&bake(&runtime, &plan, &noise(SIZE, 1, 1))[0]),
            [0.1, 0.2, 0.3]
        );
    }
}

#[test]
fn what_cannot_fit_is_refused_with_its_size() {
    // The picture, and one image however long the chain is, since each step writes over what it
    // reads.
    assert_eq!(peak_memory(&chain(9)), 2 * IMAGE_BYTES);
    let run = |limit| {
        finish(
            &Runtime::new(RuntimeOptions::default().memory_limit(limit)),
            &chain(9),
            &noise(SIZE, 1, 1),
        )
    };
    assert!(run(2 * IMAGE_BYTES).is_ok());
    assert_eq!(
        run(1024).unwrap_err().to_string(),
        "this needs 28.9 KiB of memory, but only 1.0 KiB is available"
    );
    let huge = plan_for(&Algorithm::Pyramid, [1 << 22; 2], 4, &[0]);
    let refusal = Runtime::new(RuntimeOptions::default()).start(
        huge.into(),
        vec![noise(SIZE, 1, 1)],
        Progress::default(),
    );
    assert!(
        matches!(refusal, Err(RunError::OutOfMemory { needed, available: Some(_), .. }) if needed > 1 << 48)
    );
}

#[test]
fn a_malformed_plan_is_an_error() {
    let mistakes: [fn(&mut TexturePlan); 7] = [
        |plan| plan.steps[0].reads[0] = 99,
        |plan| plan.steps[0].reads[0] = 1,
        |plan| plan.steps[0].dispatches[0].shader = 99,
        |plan| plan.outputs[0].resource = 99,
        |plan| plan.resources[1].shape = Shape::image([0, 4], 9),
        |plan| plan.resources[0].contents = Contents::Picture(3),
        |plan| plan.shaders[0] = "not WGSL".into(),
    ];
    for runtime in backends().into_iter().map(Runtime::new) {
        for mistake in mistakes {
            let mut plan = chain(1);
            mistake(&mut plan);
            assert!(matches!(
                finish(&runtime, &plan, &noise(SIZE, 1, 1)),
                Err(RunError::Kernel { .. } | RunError::Device(_))
            ));
        }
        assert!(finish(&runtime, &chain(1), &noise(SIZE, 1, 1)).is_ok());
    }
}

#[test]
fn the_cpu_blames_an_endless_loop_on_its_node() {
    let mut plan = pass([4, 4], "while value < amount { value *= 0.5; }", 2.0);
    let lines = r#"[{"node": 3, "function": {"start": 1, "end": 2}, "call": 2},
                    {"node": 5, "function": {"start": 0, "end": 0}, "call": 8}]"#;
    plan.steps[0].nodes = serde_json::from_str(lines).unwrap();
    let error = finish(
        &Runtime::new(RuntimeOptions::default()),
        &plan,
        &noise([4, 4], 1, 1),
    )
    .unwrap_err();
    assert_eq!(error, RunError::EndlessLoop { node: 5 });
}

#[test]
fn the_memory_cache_keeps_outputs_and_frontiers_and_nothing_else() {
    for runtime in backends().into_iter().map(Runtime::new) {
        let (mut plan, picture) = (chain(4), noise(SIZE, 1, 1));
        plan.steps[0].writes[0].frontier = true;
        let output = bake(&runtime, &plan, &picture);
        let stored: Vec<_> = plan
            .steps
            .iter()
            .map(|step| runtime.planning().is_cached(step.writes[0].key))
            .collect();
        assert_eq!(stored, [true, false, false, true]);
        assert_eq!(bake(&runtime, &recall(&plan), &picture), output);
        // The frontier's resource was written again by a later step, which must not have reached
        // the stored image.
        assert_eq!(
            bake(&runtime, &recall(&chain(1)), &picture),
            bake(&runtime, &chain(1), &picture)
        );
    }
}

#[test]
fn the_least_recently_used_image_goes_first_unless_a_plan_counts_on_it() {
    for options in backends() {
        let runtime = Runtime::new(options.clone().memory_cache(2 * IMAGE_BYTES));
        let (plans, picture) = ([1.0, 2.0, 3.0].map(blur), noise(SIZE, 1, 1));
        let is_cached = |index: usize| runtime.planning().is_cached(plans[index].outputs[0].key);
        let first = bake(&runtime, &plans[0], &picture);
        bake(&runtime, &plans[1], &picture);
        assert!(is_cached(0));
        bake(&runtime, &plans[2], &picture);
        assert_eq!([0, 1, 2].map(is_cached), [true, false, true]);

        let mut other = runtime
            .start(blur(4.0).into(), vec![picture.clone()], Progress::default())
            .unwrap();
        let mut planning = runtime.planning();
        assert!(planning.is_cached(plans[0].outputs[0].key) && is_cached(2));
        assert_eq!(runtime.advance(&mut other), Ok(true));
        let mut job = planning
            .start(
                recall(&plans[0]).into(),
                lazy(&picture),
                Progress::default(),
            )
            .unwrap();
        assert_eq!(runtime.advance(&mut job), Ok(true));
        assert_eq!(runtime.read(&job.outputs()[0]).unwrap(), first[0]);
        assert_eq!(
            finish(&runtime, &recall(&plans[0]), &picture).unwrap_err(),
            RunError::Replan
        );

        let forgetful = Runtime::new(options.memory_cache(0));
        bake(&forgetful, &plans[0], &picture);
        assert!(!forgetful.planning().is_cached(plans[0].outputs[0].key));
    }
}

#[test]
fn only_costly_frontiers_reach_the_disk_and_only_for_the_same_back_end() {
    let folder = tempfile::tempdir().unwrap();
    let picture = noise(SIZE, 3, 1);
    for options in backends() {
        let fresh = || {
            Runtime::new(
                options
                    .clone()
                    .disk_cache(DiskCache::new(folder.path(), 1 << 30)),
            )
        };
        for algorithm in [Algorithm::Blur { sigma: 2.0 }, Algorithm::Pyramid] {
            let mut plan = plan_for(&algorithm, SIZE, 3, &[0]);
            for (frontier, cost, is_written) in
                [(false, 5000, false), (true, 10, false), (true, 5000, true)]
            {
                let write = &mut plan.steps[0].writes[0];
                write.frontier = frontier;
                write.cost = cost;
                let output = bake(&fresh(), &plan, &picture);
                let later = fresh();
                assert_eq!(later.planning().is_cached(plan.outputs[0].key), is_written);
                assert!(!is_written || bake(&later, &recall(&plan), &picture) == output);
            }
        }
    }
}

#[test]
fn a_damaged_image_on_disk_is_a_miss() {
    let folder = tempfile::tempdir().unwrap();
    let fresh = || {
        Runtime::new(RuntimeOptions::default().disk_cache(DiskCache::new(folder.path(), 1 << 30)))
    };
    let mut plan = blur(1.0);
    plan.steps[0].writes[0].frontier = true;
    plan.steps[0].writes[0].cost = 5000;
    bake(&fresh(), &plan, &noise(SIZE, 1, 1));
    let path = crate::disk::entries(folder.path()).remove(0);
    let intact = std::fs::read(&path).unwrap();
    for at in (0..100).chain([intact.len() - 1]) {
        let mut bytes = intact.clone();
        bytes[at] ^= 0x40;
        std::fs::write(&path, bytes).unwrap();
        assert!(
            !fresh().planning().is_cached(plan.outputs[0].key),
            "byte {at}"
        );
    }
    std::fs::write(&path, intact).unwrap();
    assert!(fresh().planning().is_cached(plan.outputs[0].key));
}

#[test]
fn seen_keys_outlive_the_runtime_within_a_bound() {
    let folder = tempfile::tempdir().unwrap();
    let fresh = || {
        Runtime::new(RuntimeOptions::default().disk_cache(DiskCache::new(folder.path(), 1 << 30)))
    };
    let keys: Vec<_> = (0..80_000_u128)
        .map(|number| Key::from_bytes(number.to_le_bytes()))
        .collect();
    fresh().planning().see(&keys[..2]);
    fresh().planning().see(&keys[2..3]);
    assert_eq!(
        [0, 2, 3].map(|index| fresh().planning().was_seen(keys[index])),
        [true, true, false]
    );
    let runtime = fresh();
    for keys in keys.chunks(5000) {
        runtime.planning().see(keys);
    }
    for runtime in [runtime, fresh()] {
        assert!(
            !runtime.planning().was_seen(keys[0])
                && keys[70_000..]
                    .iter()
                    .all(|&key| runtime.planning().was_seen(key))
        );
    }
    let journal = folder.path().join("seen.texgraph-journal");
    assert!(journal.metadata().unwrap().len() <= 512 << 10);
    std::fs::write(journal, "torn").unwrap();
    fresh().planning().see(&keys[..1]);
    assert!(fresh().planning().was_seen(keys[0]));
}

#[test]
fn auto_always_works_and_gpu_says_what_to_do_if_it_cannot() {
    let with = |backend| Runtime::new(RuntimeOptions::default().backend(backend));
    assert!(finish(&with(Backend::Auto), &blur(1.0), &noise(SIZE, 1, 1)).is_ok());
    assert_ne!(with(Backend::Cpu).identity(), with(Backend::Gpu).identity());
    if !crate::has_gpu() {
        let error = finish(&with(Backend::Gpu), &blur(1.0), &noise(SIZE, 1, 1)).unwrap_err();
        assert!(matches!(error, RunError::NoAdapter(_)) && error.help().unwrap().contains("`cpu`"));
    }
}

#[test]
fn builds_with_different_fingerprints_have_different_identities() {
    let identity =
        |fingerprint| Runtime::new(RuntimeOptions::default().fingerprint(fingerprint)).identity();
    assert_eq!(identity("one"), identity("one"));
    assert_ne!(identity("one"), identity("another"));
}

//! Two jobs at once on one runtime.

use crate::jobs::{chain, recall};
use crate::{backends, bake, lazy, noise, pass, plan_for};
use texgraph_compiler::{Algorithm, History};
use texgraph_runtime::{Progress, Runtime, RuntimeOptions, Status};

const SIZE: [u32; 2] = [100, 37];

#[test]
fn jobs_polled_in_turn_make_what_each_makes_alone() {
    for options in backends() {
        let blur = plan_for(&Algorithm::Blur { sigma: 9.0 }, [64, 48], 3, &[0]);
        let cases = [(chain(5), noise(SIZE, 1, 1)), (blur, noise([64, 48], 3, 2))];
        let runtime = Runtime::new(options.clone());
        let mut jobs = cases.clone().map(|(plan, picture)| {
            let job = runtime.start(plan.into(), vec![picture], Progress::default());
            job.unwrap()
        });

        let mut statuses = [Status::Pending; 2];
        while statuses != [Status::Finished; 2] {
            statuses = jobs.each_mut().map(|job| runtime.poll(job).unwrap());
        }

        for (job, (plan, picture)) in jobs.iter().zip(&cases) {
            let alone = bake(&Runtime::new(options.clone()), plan, picture);
            assert!(runtime.read(&job.outputs()[0]).unwrap() == alone[0]);
        }
    }
}

#[test]
fn a_pin_outlasts_other_jobs_that_start_and_evict_its_image() {
    for options in backends() {
        let one_image = u64::from(SIZE[0] * SIZE[1] * 4);
        let runtime = Runtime::new(options.memory_cache(one_image));
        let picture = noise(SIZE, 1, 1);
        let plan = pass(SIZE, "value += amount;", 1.0);
        let key = plan.outputs[0].key;
        let expected = bake(&runtime, &plan, &picture);

        let mut planning = runtime.planning();
        assert!(planning.is_cached(key));
        bake(&runtime, &pass(SIZE, "value += amount;", 2.0), &picture);
        assert!(!runtime.planning().is_cached(key));

        let mut job = planning
            .start(recall(&plan).into(), lazy(&picture), Progress::default())
            .unwrap();
        assert_eq!(runtime.advance(&mut job), Ok(true));
        assert!(runtime.read(&job.outputs()[0]).unwrap() == expected[0]);
    }
}

#[test]
fn a_job_keeps_its_spare_memory_when_another_starts() {
    let runtime = Runtime::new(RuntimeOptions::default().memory_cache(0));
    let picture = noise(SIZE, 1, 1);
    let plan = pass(SIZE, "value += amount;", 1.0);
    let mut job = runtime
        .start(plan.into(), vec![picture], Progress::default())
        .unwrap();

    // A spare plane that no fresh allocation could be mistaken for, by its capacity.
    let texels = (SIZE[0] * SIZE[1]) as usize;
    let mut plane = Vec::with_capacity(3 * texels);
    plane.resize(texels, 0.0);
    let spare = texgraph_images::Image::from_planes(SIZE, vec![plane]).unwrap();
    runtime.recycle(spare.into());

    bake(&runtime, &pass([8, 8], "", 0.0), &noise([8, 8], 1, 1));
    assert_eq!(runtime.advance(&mut job), Ok(true));
    let output = runtime.read(&job.outputs()[0]).unwrap();
    drop(job);
    let planes = std::sync::Arc::into_inner(output).unwrap().into_planes();
    assert_eq!(planes[0].capacity(), 3 * texels);
}

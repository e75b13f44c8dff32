//! The whole-image algorithms, against naive references and against each other.

use crate::{assert_close, backends, bake, image, noise, plan_for, values};
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};
use texgraph_compiler::{Algorithm, Binding, Shape, TexturePlan};
use texgraph_images::Image;
use texgraph_runtime::{InstructionSet, Runtime, RuntimeOptions};

const SIZES: [[u32; 2]; 7] = [
    [1, 1],
    [2, 3],
    [1, 19],
    [23, 1],
    [32, 32],
    [100, 37],
    [45, 71],
];

/// With no memory cache, outputs go back to the pool, so later cases start from garbage.
static RUNTIMES: LazyLock<Vec<Runtime>> = LazyLock::new(|| {
    backends()
        .into_iter()
        .map(|options| Runtime::new(options.memory_cache(0)))
        .collect()
});

/// Gives the CPU's outputs, once the GPU's have agreed with them.
fn run_plan(plan: &TexturePlan, picture: &Arc<Image>) -> Vec<Vec<f32>> {
    let mut results = RUNTIMES.iter().map(|runtime| {
        let outputs = bake(runtime, plan, picture);
        let copies: Vec<_> = outputs.iter().map(|image| values(image)).collect();
        for image in outputs {
            runtime.recycle(image);
        }
        copies
    });
    let cpu = results.next().unwrap();
    for (gpu, cpu) in results.flatten().zip(&cpu) {
        assert_close(
            &gpu,
            cpu,
            1e-4,
            &format!("the GPU's {:?} of {picture:?}", plan.steps[0].algorithm),
        );
    }
    cpu
}

fn run(algorithm: Algorithm, picture: &Arc<Image>, ports: &[usize]) -> Vec<Vec<f32>> {
    run_plan(
        &plan_for(&algorithm, picture.size(), picture.channels() as u32, ports),
        picture,
    )
}

fn mask(size: [u32; 2], density: f32, seed: u64) -> Arc<Image> {
    let mut random = fastrand::Rng::with_seed(seed);
    image(
        size,
        1,
        |_, _| if random.f32() < density { 0.51 } else { 0.5 },
    )
}

/// Applies weights, given for each new and old position, along each axis in turn.
fn separable(
    plane: &[f32],
    from: [u32; 2],
    to: [u32; 2],
    weight: impl Fn(usize, usize, usize) -> f64,
) -> Vec<f32> {
    let ([width, height], [new_width, new_height]) =
        (from.map(|side| side as usize), to.map(|side| side as usize));
    let across: Vec<f64> = (0..new_width * height)
        .map(|at| {
            (0..width)
                .map(|x| {
                    weight(0, at % new_width, x) * f64::from(plane[at / new_width * width + x])
                })
                .sum()
        })
        .collect();
    let down = |at: usize| {
        (0..height)
            .map(|y| weight(1, at / new_width, y) * across[y * new_width + at % new_width])
            .sum()
    };
    (0..new_width * new_height)
        .map(down)
        .map(|value: f64| value as f32)
        .collect()
}

fn exact_blur(picture: &Image, sigma: f64) -> Vec<f32> {
    let size = picture.size();
    let kernels = size.map(|side| {
        let mut weights = vec![0.0; side as usize];
        let reach = (8.0 * sigma).ceil() as i64;
        for tap in -reach..=reach {
            weights[tap.rem_euclid(side.into()) as usize] +=
                (-0.5 * (tap as f64 / sigma).powi(2)).exp();
        }
        let total: f64 = weights.iter().sum();
        weights
            .into_iter()
            .map(|weight| weight / total)
            .collect::<Vec<_>>()
    });
    let weight = |axis: usize, new: usize, old: usize| kernels[axis][new.abs_diff(old)];
    picture
        .planes()
        .flat_map(|plane| separable(plane, size, size, weight))
        .collect()
}

#[test]
fn blur_is_gaussian() {
    for (index, size) in SIZES.into_iter().chain([[300, 70]]).enumerate() {
        let blocks = image(size, 1, |x, y| {
            f32::from((3 * x < size[0]) != (2 * y < size[1]))
        });
        for sigma in [
            1e-30, 0.3, 0.5, 1.0, 2.5, 2.51, 3.7, 9.0, 20.0, 55.0, 3000.0,
        ] {
            for picture in [&noise(size, 1 + index % 4, 1), &blocks] {
                let found = run(Algorithm::Blur { sigma }, picture, &[0]);
                assert_close(
                    &found[0],
                    &exact_blur(picture, sigma.into()),
                    0.002,
                    &format!("{picture:?}, {sigma}"),
                );
            }
        }
    }
}

#[test]
fn distance_is_exact() {
    let sparse =
        [[700, 9], [9, 700], [400, 300]].map(|size| (size, 3.0 / (size[0] * size[1]) as f32));
    let cases = SIZES
        .into_iter()
        .flat_map(|size| [0.0, 0.002, 0.03, 0.5, 1.0].map(|density| (size, density)));
    for (seed, (size, density)) in (0..).zip(cases.chain(sparse).chain([([900, 150], 0.0003)])) {
        let picture = mask(size, density, seed);
        let place = |at: usize| [at as u32 % size[0], at as u32 / size[0]];
        let sites: Vec<_> = values(&picture)
            .iter()
            .enumerate()
            .filter(|(_, value)| **value > 0.5)
            .map(|(at, _)| place(at))
            .collect();
        let apart = |a: [u32; 2], b: [u32; 2], axis: usize| {
            a[axis]
                .abs_diff(b[axis])
                .min(size[axis] - a[axis].abs_diff(b[axis]))
        };
        let distances: Vec<_> = (0..(size[0] * size[1]) as usize)
            .map(|at| {
                sites
                    .iter()
                    .map(|&site| {
                        apart(place(at), site, 0).pow(2) + apart(place(at), site, 1).pow(2)
                    })
                    .min()
            })
            .map(|squared| squared.map_or(f32::INFINITY, |squared| (squared as f32).sqrt()))
            .collect();
        for range in [0.0, 0.7, 5.0, 150.0, 5000.0] {
            let plan = plan_for(&Algorithm::Distance { range }, size, 1, &[0]);
            let Some(Algorithm::Distance { range }) = plan.steps[0].algorithm else {
                unreachable!()
            };
            let expected: Vec<_> = distances
                .iter()
                .map(|&far| {
                    if far == 0.0 {
                        0.0
                    } else {
                        (far / range).min(1.0)
                    }
                })
                .collect();
            let found = run_plan(&plan, &picture);
            assert_close(
                &found[0],
                &expected,
                0.0,
                &format!("{size:?}, density {density}, range {range}"),
            );
        }
    }
}

/// Each region's texels, by flooding.
fn flood(picture: &Image) -> Vec<Vec<[u32; 2]>> {
    let [width, height] = picture.size();
    let mut left: Vec<_> = values(picture).iter().map(|&value| value > 0.5).collect();
    let mut regions = Vec::new();
    for at in 0..width * height {
        let (mut region, mut stack) = (Vec::new(), vec![[at % width, at / width]]);
        while let Some([x, y]) = stack.pop() {
            if std::mem::take(&mut left[(y * width + x) as usize]) {
                region.push([x, y]);
                stack.extend([1, width - 1].map(|step| [(x + step) % width, y]));
                stack.extend([1, height - 1].map(|step| [x, (y + step) % height]));
            }
        }
        regions.extend((!region.is_empty()).then_some(region));
    }
    regions
}

fn check_regions(picture: &Arc<Image>) {
    let size = picture.size();
    let area = (size[0] * size[1]) as usize;
    let found = run(Algorithm::Regions { seed: 7 }, picture, &[0, 1, 2, 3]);
    let mut expected = [1, 2, 2, 2].map(|channels| vec![0.0; channels * area]);
    let mut numbers = HashSet::new();
    for region in flood(picture) {
        let index = |[x, y]: [u32; 2]| (y * size[0] + x) as usize;
        let number = found[0][index(region[0])];
        assert!(
            number > 0.0 && number <= 1.0 && numbers.insert(number.to_bits()),
            "{picture:?}: {number}"
        );
        for (axis, side) in size.into_iter().enumerate() {
            // A region's shadow on an axis is one arc, which starts after the gap.
            let shadow: HashSet<_> = region.iter().map(|texel| texel[axis]).collect();
            let corner = shadow
                .iter()
                .copied()
                .find(|at| !shadow.contains(&((at + side - 1) % side)))
                .unwrap_or(0);
            let span = shadow.len() as f32;
            for &texel in &region {
                let at = axis * area + index(texel);
                expected[0][index(texel)] = number;
                expected[1][at] = (((texel[axis] + side - corner) % side) as f32 + 0.5) / span;
                expected[2][at] = ((corner as f32 + span / 2.0) / side as f32).fract();
                expected[3][at] = span / side as f32;
            }
        }
    }
    for (port, (found, expected)) in found.iter().zip(&expected).enumerate() {
        assert_close(
            found,
            expected,
            if port == 0 { 0.0 } else { 1e-6 },
            &format!("port {port} of {picture:?}"),
        );
    }
    assert_eq!(
        run(Algorithm::Regions { seed: 7 }, picture, &[0])[0],
        found[0]
    );
    assert_eq!(
        run(Algorithm::Regions { seed: 7 }, picture, &[2])[0],
        found[2]
    );
}

#[test]
fn regions_match_a_flood_fill() {
    for (seed, size) in (0..).zip(SIZES.into_iter().chain([[7, 6]; 12])) {
        for density in [0.0, 0.3, 0.5, 0.57, 0.65, 1.0] {
            check_regions(&mask(size, density, seed));
        }
    }
}

#[test]
fn a_long_corridor_is_one_region() {
    let is_corridor =
        |x, y| x > 0 && y < 767 && (y % 2 == 0 || x == if y % 4 == 1 { 767 } else { 1 });
    check_regions(&image([768, 768], 1, |x, y| f32::from(is_corridor(x, y))));
    check_regions(&image([768, 768], 1, |x, y| {
        f32::from(is_corridor((y + 300) % 768, (x + 100) % 768))
    }));
}

#[test]
fn a_region_keeps_its_number_at_another_size_but_not_with_another_seed() {
    let numbers = |side: u32, seed| {
        let is_tile = |at: u32| ((at as f32 + 0.5) / side as f32 * 7.0).fract() > 0.15;
        let tiles = image([side, side], 1, |x, y| f32::from(is_tile(x) && is_tile(y)));
        let found = run(Algorithm::Regions { seed }, &tiles, &[0]).remove(0);
        let middle = |tile: u32| (2 * tile + 1) * side / 14;
        (0..49)
            .map(|tile| found[(middle(tile / 7) * side + middle(tile % 7)) as usize])
            .collect::<Vec<_>>()
    };
    let same = |a: Vec<f32>, b: Vec<f32>| a.iter().zip(&b).filter(|(a, b)| a == b).count();
    assert_eq!(same(numbers(256, 0), numbers(700, 0)), 49);
    assert_eq!(same(numbers(256, 0), numbers(256, 1)), 0);
}

#[test]
fn extremes_skip_what_is_not_finite() {
    for (size, channels) in SIZES.into_iter().chain([[300, 290]]).zip((1..=4).cycle()) {
        for (broken, shift) in [(0.0, 3.0), (0.3, -0.5), (0.999, -9.0), (1.0, 0.0)] {
            let mut random = fastrand::Rng::with_seed(3);
            let picture = image(size, channels, |_, _| match random.f32() < broken {
                true => [f32::NAN, f32::INFINITY, f32::NEG_INFINITY][random.usize(..3)],
                false => random.f32() + shift,
            });
            let finite = picture
                .planes()
                .take(3)
                .flatten()
                .copied()
                .filter(|value| value.is_finite());
            let expected = [finite.clone().reduce(f32::min), finite.reduce(f32::max)]
                .map(Option::unwrap_or_default);
            assert_eq!(
                run(Algorithm::Extremes { channels: 3 }, &picture, &[0])[0],
                expected,
                "{picture:?}"
            );
        }
    }
}

#[test]
fn each_level_of_a_pyramid_averages_the_one_before() {
    for size in SIZES {
        let picture = noise(size, 1, 5);
        let (mut expected, mut from) = (values(&picture), size);
        for level in 0..=size[0].max(size[1]).ilog2() {
            let to = size.map(|side| (side >> level).max(1));
            expected = separable(&expected, from, to, |axis, new, old| {
                let (scale, new, old) = (
                    f64::from(from[axis]) / f64::from(to[axis]),
                    new as f64,
                    old as f64,
                );
                ((old + 1.0).min((new + 1.0) * scale) - old.max(new * scale)).max(0.0) / scale
            });
            from = to;
            // A second step copies the level out.
            let mut plan = plan_for(&Algorithm::Pyramid, size, 1, &[0]);
            let mut copy = crate::pass(
                to,
                "value = textureLoad(source, vec2i(id.xy), i32(amount)).x;",
                level as f32,
            );
            let step = &mut copy.steps[0];
            (
                step.reads[0],
                step.writes[0].resource,
                plan.outputs[0].resource,
            ) = (1, 2, 2);
            step.dispatches[0].bindings = vec![Binding::Read(1), Binding::Write(2, 0)];
            step.dispatches[0].shader = plan.shaders.len();
            plan.shaders.append(&mut copy.shaders);
            plan.steps.append(&mut copy.steps);
            plan.resources.extend(copy.resources.pop());
            assert_close(
                &run_plan(&plan, &picture)[0],
                &expected,
                1e-6,
                &format!("level {level} of {size:?}"),
            );
        }
    }
}

fn every_algorithm() -> Vec<Algorithm> {
    let blurs = [1.5, 4.0, 60.0].map(|sigma| Algorithm::Blur { sigma });
    let others = [
        Algorithm::Regions { seed: 1 },
        Algorithm::Extremes { channels: 1 },
        Algorithm::Pyramid,
    ];
    blurs
        .into_iter()
        .chain([9.0, 900.0].map(|range| Algorithm::Distance { range }))
        .chain(others)
        .collect()
}

#[test]
fn the_cpu_gives_the_same_bits_with_any_threads_and_instructions() {
    let mut random = fastrand::Rng::with_seed(9);
    let picture = image([1111, 203], 1, |x, _| {
        random.f32() * if x < 500 { 1.0 } else { 0.5 }
    });
    let mut first = HashMap::new();
    for instruction_set in InstructionSet::available() {
        for threads in [1, 2, 5] {
            let runtime = Runtime::new(
                RuntimeOptions::default()
                    .threads(threads)
                    .instruction_set(instruction_set),
            );
            assert_eq!(runtime.install(rayon::current_num_threads), threads);
            for (index, algorithm) in every_algorithm().iter().enumerate() {
                let outputs = bake(
                    &runtime,
                    &plan_for(algorithm, picture.size(), 1, &[0, 1, 2, 3]),
                    &picture,
                );
                let bits: Vec<_> = outputs
                    .iter()
                    .flat_map(|image| values(image))
                    .map(f32::to_bits)
                    .collect();
                assert!(
                    *first.entry(index).or_insert(bits.clone()) == bits,
                    "{algorithm:?} {instruction_set:?} {threads}"
                );
            }
        }
    }
}

#[test]
fn dispatches_fit_the_default_limits_of_webgpu() {
    for algorithm in every_algorithm() {
        let plan = plan_for(&algorithm, [4096, 4096], 4, &[0, 1, 2, 3]);
        let buffers = plan
            .resources
            .iter()
            .filter(|resource| matches!(resource.shape, Shape::Buffer { .. }));
        assert!(
            buffers
                .map(|resource| resource.shape.bytes())
                .all(|bytes| bytes <= 128 << 20)
        );
        for dispatch in &plan.steps[0].dispatches {
            assert!(dispatch.workgroups.iter().all(|&count| count <= 65_535));
            assert!(
                dispatch
                    .bindings
                    .iter()
                    .filter(|binding| matches!(binding, Binding::Buffer(_)))
                    .count()
                    <= 8
            );
        }
    }
}

#[test]
fn the_longest_axes_stay_within_a_software_adapters_loop_limit() {
    // An adapter need allow no more than WebGPU's default of 8192.
    let widest = plan_for(&Algorithm::Pyramid, [16_384, 1], 1, &[0]);
    let allows = |runtime| crate::finish(runtime, &widest, &noise(widest.size, 1, 1)).is_ok();
    let is_allowed = RUNTIMES.iter().all(allows);
    let longest = if is_allowed { 16_384 } else { 8192 };
    for size in [[longest, 9], [9, longest]] {
        run(Algorithm::Blur { sigma: 1e6 }, &noise(size, 1, 1), &[0]);
        run(Algorithm::Blur { sigma: 3.0 }, &noise(size, 1, 1), &[0]);
        run(
            Algorithm::Distance { range: 9.0 },
            &mask(size, 0.2, 1),
            &[0],
        );
        run(Algorithm::Regions { seed: 0 }, &mask(size, 0.7, 1), &[0, 1]);
    }
}

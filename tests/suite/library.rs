//! Properties of every shipped node and every example, found by walking the library.

use crate::library_subject::{Subject, library_session, walk};
use texgraph::Fusion;
use texgraph::{Backend, Edges, Image, Kind, NodeType, Options, Session, Value};
use texgraph_tests::{backends, gap};

const DOES_NOT_TILE: &[(&str, &str)] = &[
    (
        "source/linear_gradient",
        "it ends at another value than it starts with",
    ),
    ("source/angular_gradient", "it goes round one point"),
    ("space/crop", "it shows a part of its input"),
    ("space/polar", "it goes round one point"),
    ("space/kaleidoscope", "it goes round one point"),
    ("filter/radial_blur", "it goes round one point"),
];

/// Outputs that are not compared across sizes: white noise, and the slopes of fibres that even 1024² does not resolve.
const TEXEL_SIZED: &[(&str, &str)] = &[("noise/white", "out"), ("woven_fabric", "normal")];

/// Outputs with detail of a texel's size at 256², which are compared between 1024² and 2048² instead.
const TOO_FINE_FOR_256: &[(&str, &[&str], &str)] = &[
    (
        "pattern/wood",
        &["out"],
        "its rings are four texels apart at 256², where they fade so as not to alias",
    ),
    (
        "place/splatter",
        &["random", "uv", "center"],
        "they reach as far as a filtered stamp, a texel past its outline",
    ),
    (
        "snow",
        &["roughness"],
        "the grains that glint are a third of a texel wide at 256²",
    ),
    ("bark", &["normal", "occlusion"], THIN_RELIEF),
    ("concrete", &["occlusion"], THIN_RELIEF),
    ("cracked_mud", &["normal"], THIN_RELIEF),
    ("eroded_cliff", &["normal"], THIN_RELIEF),
    ("gravel_with_leaves", &["normal", "occlusion"], THIN_RELIEF),
    ("lava", &["normal", "occlusion"], THIN_RELIEF),
    ("leather", &["occlusion"], THIN_RELIEF),
    ("rusted_painted_metal", &["occlusion"], THIN_RELIEF),
    ("sci_fi_panels", &["normal", "occlusion"], THIN_RELIEF),
    ("trim_sheet", &["normal", "occlusion"], THIN_RELIEF),
    ("wood_planks", &["occlusion"], THIN_RELIEF),
    ("woven_fabric", &["occlusion"], THIN_RELIEF),
];

const THIN_RELIEF: &str = "they come from the slopes of relief that is about a texel wide at 256²";

fn require(holds: bool, error: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(error()) }
}

fn is_finite(session: &mut Session, subject: &Subject, size: [u32; 2]) -> Result<(), String> {
    let compiled = subject.compile(session, size, Options::default());
    if let Some(error) = compiled
        .diagnostics()
        .iter()
        .find(|_| compiled.has_errors())
    {
        return Err(format!("{}{error}", subject.settings()));
    }
    for (output, image) in compiled
        .outputs()
        .iter()
        .zip(texgraph_tests::images(session, &compiled))
    {
        let holds = image.size() == size && image.planes().flatten().all(|value| value.is_finite());
        require(holds, || {
            format!("{}`{output}` is not finite at {size:?}", subject.settings())
        })?;
    }
    Ok(())
}

#[test]
fn every_file_is_clean_and_documented() {
    walk(|session, subject| {
        let compiled = subject.compile(session, [64, 64], Options::default());
        require(compiled.diagnostics().is_empty(), || {
            compiled.diagnostics()[0].to_string()
        })?;
        let mut docs = vec![("the type", subject.node_type.doc())];
        docs.extend(
            subject
                .node_type
                .inputs()
                .iter()
                .map(|port| (port.name.as_str(), port.doc.as_str())),
        );
        match &subject.node_type {
            // An example's outputs are named for their usage, which says it all.
            NodeType::Graph(_) if !subject.name.contains('/') => {}
            NodeType::Graph(graph) => docs.extend(graph.outputs.iter().map(|(name, source)| {
                (
                    name.as_str(),
                    graph.nodes[source.split('.').next().unwrap()].doc.as_str(),
                )
            })),
            NodeType::Primitive(primitive) => docs.extend(
                primitive
                    .kernel
                    .outputs
                    .iter()
                    .map(|port| (port.name.as_str(), port.doc.as_str())),
            ),
        }
        docs.iter()
            .try_for_each(|(what, doc)| require(!doc.is_empty(), || format!("{what} has no doc")))
    });
}

#[test]
fn every_kind_and_choice_makes_a_valid_shader() {
    walk(|session, subject| {
        let kinds = [Kind::Float, Kind::Vec2, Kind::Vec3, Kind::Vec4, Kind::Color];
        for &kind in &kinds[..if subject.has_any_ports() { 5 } else { 1 }] {
            for variant in subject.fed(Some(kind)).variants() {
                let compiled = variant.compile(session, [8, 8], Options::default());
                let errors =
                    [compiled.diagnostics(), &compiled.validate(&compiled.plan())].concat();
                require(errors.is_empty(), || {
                    format!("{kind}, {}{}", variant.settings(), errors[0])
                })?;
                is_finite(session, &variant, [8, 8])?;
            }
        }
        Ok(())
    });
}

#[test]
fn everything_is_finite_at_any_size_and_at_the_ends_of_its_ranges() {
    walk(|session, subject| {
        for size in [[1, 1], [100, 37]] {
            is_finite(session, subject, size)?;
            is_finite(session, &subject.fed(None), size)?;
        }
        for end in 0..2 {
            let mut together = subject.clone();
            for port in subject.knobs() {
                let bound = [&port.min, &port.max][end]
                    .as_ref()
                    .map(|bound| port.write(bound).to_string());
                if let Some(value) = bound.or(port.slider.map(|slider| slider[end].to_string())) {
                    is_finite(session, &subject.with(&port.name, &value), [12, 9])?;
                    together = together.with(&port.name, value);
                }
            }
            is_finite(session, &together, [12, 9])?;
        }
        Ok(())
    });
}

/// The mean step across an image's edge, over the greatest mean step between any other two columns or rows.
fn seam(image: &Image) -> f32 {
    let side = image.size()[0] as usize;
    let along = |[to_next_line, to_next_texel]: [usize; 2]| {
        let step = |line: usize| {
            let mut sum = 0.0;
            for plane in image.planes() {
                for start in (0..side).map(|texel| texel * to_next_texel) {
                    let step = plane[start + line * to_next_line]
                        - plane[start + (line + 1) % side * to_next_line];
                    // Two channels hold places, which wrap.
                    sum += if image.channels() == 2 {
                        step - step.round()
                    } else {
                        step
                    }
                    .abs();
                }
            }
            sum / side as f32
        };
        step(side - 1) / (0..side - 1).map(step).fold(1e-4, f32::max)
    };
    along([1, side]).max(along([side, 1]))
}

#[test]
fn everything_tiles_at_several_seeds_and_counts() {
    walk(|session, subject| {
        // A graph that says that it does not wrap, such as a decal, need not tile.
        if let NodeType::Graph(graph) = &subject.node_type
            && graph.edges.is_some_and(|edges| edges != Edges::Wrap)
        {
            return Ok(());
        }
        let mut worst = (0.0, String::new());
        for (seed, more) in [(0, 0.0), (7, 1.0), (1234, 3.0)] {
            let mut varied = subject.clone();
            for port in subject.knobs() {
                let most = port
                    .max
                    .as_ref()
                    .map_or(0.0, |max| max.as_read().channels()[0]);
                varied = match port.default_value() {
                    Value::Int(count) => varied.with(
                        &port.name,
                        (count as f32 + more).min(most.max(count as f32)),
                    ),
                    Value::Vec2([x, y]) if most > 100.0 => {
                        varied.with(&port.name, format!("({}, {})", x + more, y + 2.0 * more))
                    }
                    _ => varied,
                };
            }
            for (output, image) in varied.render(session, [240, 240], Options::default().seed(seed))
            {
                let seam = seam(&image);
                if seam > worst.0 {
                    worst = (
                        seam,
                        format!(
                            "{}`{output}` has a seam of {seam} at seed {seed}",
                            varied.settings()
                        ),
                    );
                }
            }
        }
        // The exceptions must fail, which shows that the measure finds seams.
        require(
            (worst.0 > 1.5) == DOES_NOT_TILE.iter().any(|(name, _)| *name == subject.name),
            || worst.1,
        )
    });
}

#[test]
fn everything_looks_the_same_at_any_size() {
    walk(|session, subject| {
        let listed = TOO_FINE_FOR_256
            .iter()
            .find(|(name, ..)| *name == subject.name);
        let too_fine = listed.map_or(&[][..], |(_, outputs, _)| outputs);
        let mut render = |side| subject.render(session, [side; 2], Options::default());
        let small = render(256);
        let large = render(1024);
        // What is too fine for 256² must still settle down once it is resolved.
        let larger = listed.map(|_| render(2048)).unwrap_or_default();
        let mut errors = String::new();
        for (position, (output, large)) in large.iter().enumerate() {
            if TEXEL_SIZED.contains(&(subject.name.as_str(), &**output)) {
                continue;
            }
            let other = if too_fine.contains(&&**output) {
                &larger[position].1
            } else {
                &small[position].1
            };
            // Blocks of four by four of the smallest image's texels leave out noise of a texel's size.
            let [other, large] = [other, large].map(|image| image.resized([64, 64]));
            let mut difference = 0.0;
            let mut contrast = 0.0;
            for (other, large) in other.planes().zip(large.planes()) {
                let mean = large.iter().sum::<f32>() / 4096.0;
                difference += other
                    .iter()
                    .zip(large)
                    .map(|(a, b)| (a - b).abs())
                    .sum::<f32>()
                    / 4096.0;
                contrast += large.iter().map(|value| (value - mean).abs()).sum::<f32>() / 4096.0;
            }
            // One step of an 8-bit file cannot be seen, however flat the image.
            if difference > 0.2 * contrast + large.channels() as f32 / 255.0 {
                errors +=
                    &format!("`{output}` differs by {difference}, with a contrast of {contrast}. ");
            }
        }
        require(errors.is_empty(), || errors)
    });
}

#[test]
fn fusion_changes_no_bit_on_the_cpu() {
    walk(|session, subject| {
        let [fused, apart] = [Fusion::Fused, Fusion::PassPerNode]
            .map(|fusion| subject.render(session, [48, 40], Options::default().fusion(fusion)));
        let bits = |image: &Image| {
            image
                .planes()
                .flatten()
                .map(|value| value.to_bits())
                .collect::<Vec<_>>()
        };
        fused
            .iter()
            .zip(&apart)
            .try_for_each(|((output, fused), (_, apart))| {
                require(bits(fused) == bits(apart), || {
                    format!("`{output}` differs by {}", gap(fused, apart))
                })
            })
    });
}

/// Rounding moves an edge by a hair, so that a texel on it may take a value from its other side. A texel may thus
/// differ by over 1e-4 only where its neighbours jump by a hundred times that, by no more than they do, and seldom.
fn agree(cpu: &Image, gpu: &Image) -> Result<(), String> {
    let [width, height] = cpu.size().map(|side| side as usize);
    let mut on_edges = 0;
    for (cpu, gpu) in cpu.planes().zip(gpu.planes()) {
        for (at, (here, other)) in cpu.iter().zip(gpu).enumerate() {
            let difference = (here - other).abs();
            if difference <= 1e-4 {
                continue;
            }
            let x = at % width;
            let y = at / width;
            let neighbour = |n: usize| {
                cpu[(y + height + n / 3 - 1) % height * width + (x + width + n % 3 - 1) % width]
            };
            let jump = (0..9)
                .map(|n| (neighbour(n) - here).abs())
                .fold(0.0, f32::max);
            require(jump >= 1e-2 && difference <= jump + 1e-4, || {
                format!("is {here} and {other} at {x}, {y}")
            })?;
            on_edges += 1;
        }
    }
    let share = on_edges as f32 / (width * height * cpu.channels()) as f32;
    require(share <= 0.01, || {
        format!("differs at a share of {share} of its texels")
    })
}

#[test]
fn the_back_ends_agree() {
    if !backends().contains(&Backend::Gpu) {
        return;
    }
    let mut gpu = library_session(Backend::Gpu);
    walk(|cpu, subject| {
        // Colour covers the most code, and the rest of the choices need only grey.
        let color = subject
            .has_any_ports()
            .then(|| subject.fed(Some(Kind::Color)));
        for variant in subject.variants().iter().chain(&color) {
            let [cpu, gpu] = [&mut *cpu, &mut gpu]
                .map(|session| variant.render(session, [96, 64], Options::default()));
            for ((output, cpu), (_, gpu)) in cpu.iter().zip(&gpu) {
                agree(cpu, gpu)
                    .map_err(|error| format!("{}`{output}` {error}", variant.settings()))?;
            }
        }
        Ok(())
    });
}

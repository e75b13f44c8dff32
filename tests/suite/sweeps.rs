//! Banded and cropped results have the bits of whole ones, which rests on every reach being true.

use crate::chains::{exact_files, random_graph};
use crate::library_subject::{Subject, walk};
use std::path::Path;
use std::sync::Arc;
use texgraph::{
    Backend, Code, Compiled, Config, Export, Format, Fusion, Image, Kind, Options, Preset, Session,
    Target, Value,
};
use texgraph_tests::{Random, backends, images, parse, repository, session, targets};

/// The files of a bake, and whether it encoded any while it computed.
fn files(session: &Session, compiled: &Compiled, export: &Export) -> (Vec<Vec<u8>>, bool) {
    let bake = session.start_bake(compiled, export, Default::default());
    let computed = bake.compute().unwrap();
    let has_streamed = !computed.encoding_time().is_zero();
    let baked = computed.write().unwrap();
    let files = baked.files.iter();
    let bytes = files.map(|file| std::fs::read(&file.path).unwrap());
    (bytes.collect(), has_streamed)
}

/// The same files, encoded from the whole images of a render.
fn files_from_whole_images(compiled: &Compiled, export: &Export) -> Vec<Vec<u8>> {
    let session = Session::new(Config::default().backend(Backend::Cpu));
    images(&session, compiled);
    let (files, has_streamed) = files(&session, compiled, export);
    assert!(!has_streamed);
    files
}

/// One thread has the thinnest bands.
fn sweeping_session(threads: usize) -> Session {
    Session::new(Config::default().threads(threads).memory_cache(0))
}

fn bits_in(image: &Image, [left, top]: [u32; 2], [width, height]: [u32; 2]) -> Vec<[u32; 4]> {
    let texels = (top..top + height).flat_map(|y| (left..left + width).map(move |x| (x, y)));
    let bits = |(x, y)| image.texel(x, y).unwrap().map(f32::to_bits);
    texels.map(bits).collect()
}

/// A small rectangle, which is often at an edge, where reads wrap.
fn random_rectangle(random: &mut Random, image: [u32; 2]) -> ([u32; 2], [u32; 2]) {
    let size = image.map(|side| 1 + random.below(side.min(70) as usize) as u32);
    let corner = [0, 1].map(|axis| {
        let last = image[axis] - size[axis];
        let anywhere = random.below(last as usize + 1) as u32;
        random.pick(&[0, last, anywhere, anywhere])
    });
    (corner, size)
}

/// Compares a random rectangle of each output with the whole image.
fn check_rectangles(
    random: &mut Random,
    session: &Session,
    compiled: &Compiled,
) -> Result<(), String> {
    let (corner, size) = random_rectangle(random, compiled.size());
    let wanted = targets(compiled).into_iter();
    let wanted: Vec<_> = wanted.map(|all| all.rectangle(corner, size)).collect();
    let cropped = session.render(compiled, &wanted);
    let cropped = cropped.map_err(|error| error.to_string())?;
    for (target, whole) in images(session, compiled).iter().enumerate() {
        let part = cropped.image(target).unwrap();
        if part.size() != size || bits_in(&part, [0, 0], size) != bits_in(whole, corner, size) {
            return Err(format!("{size:?} at {corner:?} of {:?}", compiled.size()));
        }
    }
    Ok(())
}

/// A node with random settings within its sliders, and any edges.
fn with_random_numbers(random: &mut Random, subject: &Subject) -> Subject {
    let mut changed = subject.clone();
    for port in subject.knobs().filter(|port| port.kind == Kind::Float) {
        if let Some([low, high]) = port.slider
            && matches!(port.default_value(), Value::Float(_))
        {
            let share = random.unit().powi(2);
            changed = changed.with(&port.name, low + (high - low) * share);
        }
    }
    if subject.node_type.takes_edges() {
        changed = changed.with("edges", random.pick(&["Wrap", "Clamp", "Clear"]));
    }
    changed
}

#[test]
fn every_node_has_the_same_bits_in_bands_and_in_a_rectangle() {
    let folder = tempfile::tempdir().unwrap();
    let export = Export::new(folder.path(), "g").format(Format::Png16);
    let random = &mut Random(16);
    let sweeping = sweeping_session(1);
    walk(|session, subject| {
        let kind = random.pick(&[Kind::Float, Kind::Color]);
        let variant = random.pick(&subject.fed(Some(kind)).variants());
        let variant = with_random_numbers(random, &variant);
        let size = random.pick(&[[256, 256], [333, 281], [150, 411]]);
        let compiled = variant.compile(session, size, Options::default());
        let context = |error| format!("{}{kind}: {error}", variant.settings());

        check_rectangles(random, session, &compiled).map_err(context)?;
        if files(&sweeping, &compiled, &export).0 != files_from_whole_images(&compiled, &export) {
            return Err(context(format!("in bands of {size:?}")));
        }
        Ok(())
    });
}

/// A picture is whole, so its readers are not checked. Here each node with a reach reads a noise.
#[test]
fn no_node_reads_a_computed_image_past_its_reach() {
    let random = &mut Random(3);
    let mut tried = 0;
    walk(|session, subject| {
        let mut wires = String::new();
        for port in subject.node_type.inputs() {
            if ["in", "by", "height"].contains(&port.name.as_str()) && port.kind.may_vary() {
                wires += &format!(r#""{}": "noise","#, port.name);
            }
        }
        for _ in 0..if wires.is_empty() { 0 } else { 3 } {
            let variant = random.pick(&subject.variants());
            let changed = with_random_numbers(random, &variant);
            let wired = |(port, _): &(String, String)| wires.contains(&format!(r#""{port}""#));
            let values = changed.without(wired).settings();
            let graph = parse(&format!(
                r#"Graph(outputs: {{"out": "node"}}, nodes: {{
                    "noise": (type: "noise/perlin", values: {{"scale": 20}}),
                    "node": (type: "{}", wires: {{{wires}}}, values: {{{values}}}),
                }})"#,
                subject.name
            ));
            let size = random.pick(&[[512, 384], [397, 455]]);
            let compiled = session.compile(graph, &Options::default().size(size));
            if !compiled.has_errors() {
                tried += 1;
                check_rectangles(random, session, &compiled).map_err(|error| values + &error)?;
            }
        }
        Ok(())
    });
    assert!(tried > 100, "{tried}");
}

#[test]
fn random_graphs_have_the_same_bits_in_bands_and_in_rectangles() {
    let folder = tempfile::tempdir().unwrap();
    let export = Export::new(folder.path(), "g").format(Format::Png16);
    let random = &mut Random(9);
    for case in 0..30 {
        let mut session = sweeping_session(1 + case % 3);
        let size = random.pick(&[[1, 300], [70, 517], [300, 256], [1100, 130]]);
        let fusion = random.pick(&[Fusion::Fused, Fusion::PassPerNode]);
        let options = Options::default().size(size).fusion(fusion);
        let compiled = session.compile(parse(&random_graph(random)), &options);

        let expected = files_from_whole_images(&compiled, &export);
        assert!(
            files(&session, &compiled, &export) == (expected, true),
            "case {case}"
        );
        let exact = Export::new(folder.path(), "g").format(Format::Exr);
        let expected = files_from_whole_images(&compiled, &exact);
        assert!(
            exact_files(&session, &compiled, folder.path()) == expected,
            "case {case}"
        );
        check_rectangles(random, &session, &compiled).unwrap();
    }
}

/// Bakes one output by rows and whole, and gives the notes and the codes of the warnings of each.
fn bake_both_ways(folder: &Path, name: &str, code: &str, format: Format) -> [String; 2] {
    let graph = Arc::new(parse(&format!(
        r#"Graph(size: (700, 600), outputs: {{"{name}": "e"}}, nodes: {{
            "n": (type: "noise/perlin"),
            "e": (type: "expr", wires: {{"n": "n"}}, values: {{"code": "{code}"}}),
        }})"#
    )));
    [sweeping_session(2), Session::default()].map(|mut session| {
        let compiled = session.compile(graph.clone(), &Options::default());
        let baked = session.bake(&compiled, &Export::new(folder, "g").format(format));
        let baked = baked.unwrap();
        let codes: Vec<_> = baked
            .warnings
            .iter()
            .map(|warning| warning.code())
            .collect();
        let bytes = std::fs::read(&baked.files[0].path).unwrap();
        format!("{:?} {codes:?} {bytes:?}", baked.notes)
    })
}

#[test]
fn what_only_a_late_row_shows_changes_a_streamed_file_as_it_does_a_whole_one() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("base_color", "vec4(n, x, y, 1)", "[] []"),
        ("base_color", "vec4(n, x, y, y < 0.8)", "translucent"),
        ("decal", "vec4(n, x, y, y < 0.15)", "[] []"),
        ("decal", "vec4(n, x, y, y > 0.5)", "[] []"),
        (
            "emissive",
            "vec3(n, x, 1 + 3 * (y > 0.9))",
            "emission reaches 4",
        ),
        ("mask", "n + log(0.99 - y) * 0.01", "not-finite"),
    ];
    for (name, code, expected) in cases {
        for format in [Format::Png, Format::Png16] {
            let [streamed, whole] = bake_both_ways(folder.path(), name, code, format);
            assert!(streamed == whole, "{code} as {format:?}");
            assert!(whole.contains(expected), "{code}: {}", &whole[..200]);
        }
    }
}

#[test]
fn a_reach_that_is_too_small_is_an_error_on_its_node() {
    let reads = [
        "load(in, texel + vec2i(0, 40))",
        "sample(in, uv + vec2f(0.0, 0.1 * uv.x))",
        "sample_nearest(in, uv - vec2f(0.0, 0.1))",
        "sample_level(in, uv, 6)",
    ];
    let folder = tempfile::tempdir().unwrap();
    let export = Export::new(folder.path(), "g");
    for read in reads {
        let compile = |reach: &str| {
            let graph = parse(&format!(
                r#"Graph(size: (512, 512), outputs: {{"out": "far"}}, nodes: {{
                    "noise": (type: "noise/perlin"),
                    "far": (type: "far", wires: {{"in": "noise"}}),
                }}, kernels: {{"far": Kernel(
                    inputs: {{"in": Float(gather: true, pyramid: "1", reach: "{reach}")}},
                    outputs: {{"out": Float()}},
                    body: "out = {read}.x;",
                )}})"#
            ));
            Session::default().compile(graph, &Options::default())
        };
        let session = sweeping_session(1);
        let too_small = compile("4 / resolution.x");
        let in_view = Target::output("out").rectangle([400, 200], [9, 9]);
        let errors = [
            session.bake(&too_small, &export).err(),
            session.render(&too_small, &[in_view]).err(),
        ];
        for error in errors.map(Option::unwrap) {
            assert_eq!((error.code(), error.node()), (Code::KERNEL, Some("far")));
            assert!(error.message().contains("`reach`"), "{error}");
        }

        let enough = compile("0.125");
        let expected = files_from_whole_images(&enough, &export);
        assert!(files(&session, &enough, &export).0 == expected, "{read}");
    }
}

#[test]
fn a_rectangle_of_a_huge_material_needs_little_memory() {
    let mut session = Session::new(Config::default().memory_limit(700 << 20));
    let graph = session
        .open(repository("examples/woven_fabric.ron"))
        .unwrap();
    let compiled = session.compile(graph, &Options::default().size([16384, 16384]));
    let in_view = Target::output("normal").rectangle([16000, 0], [200, 100]);
    let rendered = session.render(&compiled, &[in_view]).unwrap();
    assert_eq!(rendered.rgba8(0).unwrap().len(), 200 * 100 * 4);
}

#[test]
fn a_rectangle_of_a_packed_map_is_that_part_of_it_on_every_back_end() {
    for backend in backends() {
        let mut session = session(backend);
        let graph = session.open(repository("examples/brick_wall.ron")).unwrap();
        let compiled = session.compile(graph, &Options::default().size([200, 200]));
        let whole = Target::map(Preset::Unreal, "orm");
        let part = whole.clone().rectangle([150, 7], [50, 90]);
        let outside = whole.clone().rectangle([150, 7], [51, 90]);
        let rendered = session.render(&compiled, &[part, outside, whole]).unwrap();
        assert_eq!(
            bits_in(&rendered.image(0).unwrap(), [0, 0], [50, 90]),
            bits_in(&rendered.image(2).unwrap(), [150, 7], [50, 90])
        );
        assert_eq!(rendered.image(1).unwrap_err().code(), Code::OUT_OF_RANGE);
    }
}

#[test]
fn panning_reuses_what_had_to_be_computed_whole() {
    let graph = parse(
        r#"Graph(size: (512, 512), outputs: {"out": "normal"}, nodes: {
            "noise": (type: "noise/perlin"),
            "distance": (type: "region/distance", wires: {"in": "noise"}),
            "normal": (type: "surface/normal", wires: {"in": "distance"}),
        })"#,
    );
    let mut session = Session::default();
    let compiled = session.compile(graph, &Options::default());
    let passes = [0, 300].map(|top| {
        let in_view = Target::output("out").rectangle([0, top], [64, 64]);
        let rendered = session.render(&compiled, &[in_view]).unwrap();
        rendered.stats().passes_run
    });
    assert_eq!(passes, [3, 1]);
}

#[test]
fn a_warp_that_goes_further_than_is_usual_still_has_the_same_bits() {
    let folder = tempfile::tempdir().unwrap();
    let export = Export::new(folder.path(), "g");
    let graph = parse(
        r#"Graph(size: (512, 512), outputs: {"out": "warp"}, nodes: {
            "noise": (type: "noise/perlin"),
            "late": (type: "expr", values: {"code": "(y > 0.7 and y < 0.9) * x"}),
            "warp": (type: "filter/directional_warp", wires: {"in": "noise", "by": "late"},
                values: {"amount": 0.4, "angle": 60}),
        })"#,
    );
    let mut session = sweeping_session(1);
    let compiled = session.compile(graph, &Options::default());
    let expected = files_from_whole_images(&compiled, &export);
    assert!(files(&session, &compiled, &export) == (expected, true));
    let random = &mut Random(1);
    for _ in 0..8 {
        check_rectangles(random, &session, &compiled).unwrap();
    }
}

#[test]
fn a_read_at_a_huge_place_is_checked_where_it_lands() {
    let folder = tempfile::tempdir().unwrap();
    let export = Export::new(folder.path(), "g");
    // Such a place is a whole number, and so lands on the image's edge.
    let graph = parse(
        r#"Graph(size: (256, 512), outputs: {"out": "warp"}, nodes: {
            "noise": (type: "noise/perlin"),
            "huge": (type: "expr", values: {"code": "(y > 0.4 and y < 0.6) * 1e9"}),
            "warp": (type: "filter/directional_warp", wires: {"in": "noise", "by": "huge"},
                values: {"angle": 60}),
        })"#,
    );
    let mut session = sweeping_session(1);
    let compiled = session.compile(graph, &Options::default());
    assert!(files(&session, &compiled, &export).0 == files_from_whole_images(&compiled, &export));
}

#[test]
fn a_misspelt_reach_is_an_error_even_if_it_also_reads_an_image() {
    let graph = parse(
        r#"Graph(outputs: {"out": "far"}, nodes: {
            "noise": (type: "noise/perlin"),
            "far": (type: "far", wires: {"in": "noise", "by": "noise"}),
        }, kernels: {"far": Kernel(
            inputs: {"in": Float(gather: true, reach: "by * typo"), "by": Float()},
            outputs: {"out": Float()},
            body: "out = sample(in, uv + by).x;",
        )})"#,
    );
    let compiled = Session::default().compile(graph, &Options::default());
    let codes: Vec<_> = compiled
        .diagnostics()
        .iter()
        .map(|found| found.code())
        .collect();
    assert_eq!(codes, [Code::UNKNOWN_NAME]);
}

#[test]
fn a_budget_that_two_threads_meet_is_met_by_many() {
    let folder = tempfile::tempdir().unwrap();
    for threads in [2, 16] {
        let config = Config::default().threads(threads).memory_cache(0);
        let mut session = Session::new(config.memory_budget(20 << 20));
        let graph = session
            .open(repository("examples/woven_fabric.ron"))
            .unwrap();
        let compiled = session.compile(graph, &Options::default().size([512, 2048]));
        session
            .bake(&compiled, &Export::new(folder.path(), "g"))
            .unwrap();
    }
}

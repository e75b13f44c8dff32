//! A bake runs passes together in bands, which holds less and changes no bit.

use crate::library_subject::walk;
use std::path::Path;
use texgraph::plan::{peak_memory, peak_memory_of_bake};
use texgraph::{Backend, Compiled, Config, Export, Format, Fusion, Options, Session};
use texgraph_tests::{Random, parse, repository, session};

/// The bytes of each output as an EXR file, which holds every bit of its texels.
pub(crate) fn exact_files(session: &Session, compiled: &Compiled, folder: &Path) -> Vec<Vec<u8>> {
    let export = Export::new(folder, "g").format(Format::Exr);
    let baked = session.bake(compiled, &export).unwrap();
    let files = baked.files.iter();
    files
        .map(|file| std::fs::read(&file.path).unwrap())
        .collect()
}

/// The same files, encoded from the images of a render, which runs one pass at a time.
fn files_by_steps(compiled: &Compiled, folder: &Path) -> Vec<Vec<u8>> {
    let session = Session::new(Config::default().backend(Backend::Cpu));
    texgraph_tests::images(&session, compiled);
    let export = Export::new(folder, "g").format(Format::Exr);
    let baked = session.bake(compiled, &export).unwrap();
    assert_eq!(baked.stats.passes_run, 0);
    exact_files(&session, compiled, folder)
}

#[test]
fn every_node_and_example_bakes_to_the_bits_that_it_renders_to() {
    let folder = tempfile::tempdir().unwrap();
    let random = &mut Random(21);
    walk(|session, subject| {
        for fusion in [Fusion::Fused, Fusion::PassPerNode] {
            let size = [20 + random.below(30) as u32, 64 + random.below(40) as u32];
            let compiled = subject.compile(session, size, Options::default().fusion(fusion));
            let baked = exact_files(session, &compiled, folder.path());
            if baked != files_by_steps(&compiled, folder.path()) {
                return Err(format!("{fusion:?} at {size:?}"));
            }
        }
        Ok(())
    });
}

/// Pointwise nodes of every width, with a blur or a warp here and there, each on earlier ones.
pub(crate) fn random_graph(random: &mut Random) -> String {
    const CODES: [&str; 4] = [
        "fract(p * 3 + q * y)",
        "vec2(p - q, fract(q * 5 + x))",
        "vec3(q, p * q, x - p)",
        "vec4(p, q * 0.5, p + y, q - p)",
    ];
    let mut nodes = r#""n0": (type: "noise/perlin"),"#.to_owned();
    let count = 10 + random.below(50);
    for n in 1..=count {
        let [a, b] = [6, n].map(|reach| n - 1 - random.below(reach.min(n)));
        let node = match random.below(12) {
            0 => format!(r#"(type: "filter/blur", wires: {{"in": "n{a}"}})"#),
            1 => format!(
                r#"(type: "space/transform", wires: {{"in": "n{a}"}}, values: {{"rotation": 20}})"#
            ),
            2 => format!(
                r#"(type: "{}", wires: {{"in": "n{a}"}}, values: {{"radius": {}}})"#,
                random.pick(&["filter/blur", "filter/emboss", "filter/directional_blur"]),
                random.pick(&[0.01, 0.05, 0.3])
            ),
            _ => format!(
                r#"(type: "expr", wires: {{"a": "n{a}", "b": "n{b}"}},
                    values: {{"code": "let p = length(a); let q = length(b); {}"}})"#,
                random.pick(&CODES)
            ),
        };
        nodes += &format!(r#""n{n}": {node},"#);
    }
    let mut outputs = format!(r#""last": "n{count}","#);
    for output in 0..random.below(6) {
        outputs += &format!(r#""o{output}": "n{}","#, random.below(count));
    }
    format!("Graph(nodes: {{{nodes}}}, outputs: {{{outputs}}})")
}

#[test]
fn random_graphs_bake_to_the_bits_of_a_pass_for_each_node_on_any_threads() {
    let folder = tempfile::tempdir().unwrap();
    let random = &mut Random(8);
    let mut sessions =
        [1, 3].map(|threads| Session::new(Config::default().threads(threads).memory_cache(0)));
    for case in 0..40 {
        let graph = std::sync::Arc::new(parse(&random_graph(random)));
        // One row may be several batches, with a short one at its end.
        let size = random.pick(&[[1, 1], [1, 70], [33, 101], [1100, 5], [2050, 35]]);
        let options = Options::default().size(size);
        let session = &mut sessions[case % 2];
        let apart = session.compile(graph.clone(), &options.clone().fusion(Fusion::PassPerNode));
        let fused = session.compile(graph, &options);
        let expected = files_by_steps(&apart, folder.path());
        for compiled in [fused, apart] {
            assert!(
                exact_files(session, &compiled, folder.path()) == expected,
                "case {case}"
            );
        }
    }
}

#[test]
fn a_bake_of_the_brick_wall_holds_little_more_than_its_outputs() {
    const PLANE_BYTES: u64 = 2048 * 2048 * 4;
    let mut session = session(Backend::Cpu);
    let graph = session.open(repository("examples/brick_wall.ron")).unwrap();
    let plan = session.compile(graph, &Options::default()).plan();
    // The outputs have ten planes.
    assert!(peak_memory_of_bake(&plan) < 14 * PLANE_BYTES);
    assert!(peak_memory_of_bake(&plan) < peak_memory(&plan));
}

#[test]
fn an_error_in_a_later_pass_of_a_chain_names_its_own_node() {
    let graph = parse(
        r#"Graph(size: (8, 40), outputs: {"out": "last"}, nodes: {
            "first": (type: "noise/perlin"),
            "stuck": (type: "endless", wires: {"in": "first"}),
            "last": (type: "color/invert", wires: {"in": "stuck"}),
        }, kernels: {"endless": Kernel(
            inputs: {"in": Float()}, outputs: {"out": Float()},
            body: "out = in; while out > -1.0 { out = fract(out + 0.3); }",
        )})"#,
    );
    let folder = tempfile::tempdir().unwrap();
    let mut session = session(Backend::Cpu);
    let compiled = session.compile(graph, &Options::default().fusion(Fusion::PassPerNode));
    let error = session
        .bake(&compiled, &Export::new(folder.path(), "g"))
        .unwrap_err();
    assert_eq!(error.node(), Some("stuck"), "{error}");
}

#[test]
fn many_outputs_are_encoded_as_they_are_done_and_need_not_fit_together() {
    const PLANE_BYTES: u64 = 32 * 1024 * 4;
    // Each output also feeds the next, and a preset packs the first with one of the last.
    let mut nodes = r#""n0": (type: "noise/perlin"),"#.to_owned();
    let mut outputs = r#""occlusion": "n1", "roughness": "n30", "again": "n2","#.to_owned();
    for n in 1..=40 {
        nodes += &format!(
            r#""n{n}": (type: "expr", wires: {{"a": "n{}"}}, values: {{"code": "fract(a * 1.3 + x)"}}),"#,
            n - 1
        );
        outputs += &format!(r#""o{n}": "n{n}","#);
    }
    let text = format!("Graph(size: (32, 1024), nodes: {{{nodes}}}, outputs: {{{outputs}}})");

    let unreal = Some(texgraph::Preset::Unreal);
    for (preset, format) in [
        (None, Format::Png),
        (unreal, Format::Png),
        (None, Format::Dds),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let roomy = Config::default();
        let tight = Config::default()
            .memory_cache(0)
            .threads(2)
            .memory_limit(36 * PLANE_BYTES);
        let files = [("roomy", roomy), ("tight", tight)].map(|(name, config)| {
            let mut session = Session::new(config);
            let compiled = session.compile(parse(&text), &Options::default());
            let mut export = Export::new(folder.path().join(name), "g").format(format);
            if let Some(preset) = preset {
                export = export.preset(preset);
            }
            let bake = session.start_bake(&compiled, &export, Default::default());
            let computed = bake.compute().unwrap();
            assert_eq!(computed.encoding_time().is_zero(), name == "roomy");
            assert!(!folder.path().join(name).exists());
            let files = computed.write().unwrap().files.into_iter();
            files
                .map(|file| std::fs::read(file.path).unwrap())
                .collect::<Vec<_>>()
        });
        assert!(files[0].len() > 40 && files[0] == files[1], "{preset:?}");
    }
}

//! What holds of the back ends, beyond the values that the cases check on each.

#[cfg(target_os = "linux")]
use crate::command::{Sandbox, report};
use texgraph::Fusion;
use texgraph::{Backend, Config, InstructionSet, Options, Progress, Session, Target};
use texgraph_tests::{backends, bake, parse, repository, session};

#[test]
fn the_cpu_gives_the_same_bits_with_any_threads_instructions_and_fusion() {
    for file in [
        "tests/bench/pointwise.ron",
        "tests/bench/blur.ron",
        "tests/bench/edit.ron",
        "examples/brick_wall.ron",
    ] {
        let bits = |config: Config, fusion| {
            let mut session = Session::new(config);
            let graph = session.open(repository(file)).unwrap();
            let images = bake(
                &mut session,
                graph,
                &Options::default().size([301, 203]).fusion(fusion),
            );
            images
                .iter()
                .flat_map(|image| image.planes().flatten())
                .map(|value| value.to_bits())
                .collect::<Vec<_>>()
        };
        let wanted = bits(Config::default().threads(1), Fusion::Fused);
        assert!(
            bits(Config::default().threads(5), Fusion::Fused) == wanted,
            "{file}: threads"
        );
        assert!(
            bits(Config::default(), Fusion::PassPerNode) == wanted,
            "{file}: fusion"
        );
        for set in InstructionSet::available() {
            assert!(
                bits(Config::default().instruction_set(set), Fusion::Fused) == wanted,
                "{file}: {set:?}"
            );
        }
    }
}

#[test]
fn a_pass_that_runs_in_bands_gives_every_texel_its_own_place() {
    let graph = parse(
        r#"Graph(size: (3001, 805), nodes: {"n": (type: "k", values: {"steps": 2})}, outputs: {"out": "n"},
        kernels: {"k": Kernel(inputs: {"steps": Int}, outputs: {"out": Vec2}, body: "for (var i = 0; i < steps; i++) { out += 0.5 * uv; }")})"#,
    );
    assert_eq!(
        Session::default()
            .compile(graph.clone(), &Options::default())
            .plan()
            .steps[0]
            .dispatches
            .len(),
        3
    );
    for backend in backends() {
        let image = bake(&mut session(backend), graph.clone(), &Options::default()).remove(0);
        let heights = image.planes().nth(1).unwrap().iter().enumerate();
        assert!(
            heights
                .into_iter()
                .all(|(at, v)| (v * 805.0 - 0.5 - (at / 3001) as f32).abs() < 1e-3),
            "{backend:?}"
        );
    }
}

#[test]
fn a_loop_that_never_ends_is_blamed_on_its_node() {
    let graph = parse(
        r#"Graph(size: (4, 4), outputs: {"out": "after"},
        nodes: {"fine": (type: "k", values: {"step": 1}), "stuck": (type: "k", wires: {"start": "fine"}), "after": (type: "color/invert", wires: {"in": "stuck"})},
        kernels: {"k": Kernel(inputs: {"start": Float, "step": Float}, outputs: {"out": Float}, body: "out = uv.x - start; while out < 3.0 { out += step; }")})"#,
    );
    let mut session = session(Backend::Cpu);
    let compiled = session.compile(graph, &Options::default());
    let error = session
        .render(&compiled, &[Target::output("out")])
        .err()
        .unwrap();
    assert_eq!(
        (error.code().as_str(), error.node()),
        ("kernel", Some("stuck"))
    );
}

#[test]
fn a_bake_that_cannot_fit_is_refused_with_the_size_it_needs() {
    let mut session = Session::new(Config::default().memory_limit(1 << 20));
    let compiled = session.compile(
        parse(r#"Graph(nodes: {"n": (type: "source/uv")}, outputs: {"out": "n"})"#),
        &Options::default().longer_side(16_384),
    );
    let error = session
        .render(&compiled, &[Target::output("out")])
        .err()
        .unwrap();
    assert!(error.message().contains("2.0 GiB"), "{error}");
}

#[test]
fn work_can_be_polled_cancelled_and_sent_to_another_thread() {
    for backend in backends() {
        let mut session = session(backend);
        let compiled = session.compile(
            session.open(repository("tests/bench/blur.ron")).unwrap(),
            &Options::default().longer_side(64),
        );
        let progress = Progress::default();
        let mut render =
            session.start_render(&compiled, &[Target::output("normal")], progress.clone());
        while progress.fraction() == 0.0 {
            assert!(!render.poll());
        }
        assert!(progress.fraction() < 1.0);
        progress.cancel();
        let worker = std::thread::spawn(move || {
            (
                render.finish().err().unwrap().code().as_str(),
                session
                    .render(&compiled, &[Target::output("normal")])
                    .is_ok(),
            )
        });
        assert_eq!(worker.join().unwrap(), ("cancelled", true));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_driver_auto_uses_the_cpu_and_gpu_says_what_to_do() {
    let sandbox = Sandbox::new();
    sandbox.json("new g.ron");
    let bake = |backend| {
        let mut command = sandbox.command(&["bake", "g.ron", "--size", "8", "--json"]);
        report(
            &command
                .env("TEXGRAPH_BACKEND", backend)
                .env("VK_DRIVER_FILES", "none")
                .env("VK_ICD_FILENAMES", "none")
                .output()
                .unwrap(),
        )
    };
    let (status, refused) = bake("gpu");
    assert!(
        status == 1
            && refused["diagnostics"][0]["help"]
                .as_str()
                .unwrap()
                .contains("Vulkan")
            && sandbox.list("out").is_empty()
    );
    assert_eq!(bake("auto").1["graphs"][0]["backend"], "cpu");
}

//! A cached bake equals a fresh one, whatever was edited, and edits that change nothing run nothing.

use crate::command::Sandbox;
use crate::expressions::Times;
use crate::pictures::grey_bmp;
use texgraph::expr::Functions;
use texgraph::{Backend, Config, DiskCache, Document, Options, Session, Stats};
use texgraph_tests::{Random, backends, gap, parse, repository, targets};

/// Everything that a bake depends on, as numbers that an edit steps through.
#[derive(Clone, Copy, Default)]
struct World([usize; 12]);

impl World {
    fn write(self, sandbox: &Sandbox) -> Options {
        let [
            value,
            wire,
            node_seed,
            graph_seed,
            size,
            time,
            nested,
            kernel,
            token,
            _,
            picture,
            input,
        ] = self.0;
        let by = ["cells", "part", "photo"][wire];
        let side = 20 + size as u32;
        let modified =
            std::fs::metadata(sandbox.path("photo.bmp")).and_then(|file| file.modified());
        sandbox.write(
            "photo.bmp",
            grey_bmp([2, 2], &[0, 255, 60 * picture as u8, 9]),
        );
        for &time in modified.iter() {
            std::fs::File::options()
                .write(true)
                .open(sandbox.path("photo.bmp"))
                .unwrap()
                .set_modified(time)
                .unwrap()
        }
        sandbox.write("tokens.ron", format!("{{\"gain\": 0.{}}}", token + 5));
        sandbox.write(
            "part.ron",
            r#"Graph(nodes: {"n": (type: "./inner.ron")}, outputs: {"out": "n"})"#,
        );
        sandbox.write(
            "inner.ron",
            format!(
                r#"Graph(nodes: {{"n": (type: "noise/perlin", values: {{"octaves": {}}})}}, outputs: {{"out": "n"}})"#,
                nested + 8
            ),
        );
        sandbox.write(
            "k.ron",
            format!(
                r#"Kernel(inputs: {{"a": Float}}, outputs: {{"out": Float}}, body: "out = a * 0.{} + time * 0.1;")"#,
                kernel + 6
            ),
        );
        let graph = format!(
            r#"Graph(seed: {graph_seed}, inputs: {{"Contrast": Float}}, nodes: {{
            "cells": (type: "noise/voronoi", values: {{"seed": {node_seed}}}),
            "part": (type: "./part.ron"),
            "photo": (type: "source/bitmap", values: {{"file": "photo.bmp"}}),
            "mix": (type: "expr", wires: {{"a": "cells.edge", "b": "part", "c": "photo.grey"}}, values: {{"code": "host(a) + b * g + c", "@g": "gain"}}),
            "soft": (type: "filter/blur", wires: {{"in": "mix"}}, values: {{"radius": 0.{}}}),
            "bent": (type: "math/multiply", wires: {{"a": "{by}", "b": "soft"}}),
            "own": (type: "./k.ron", wires: {{"a": "bent"}}),
            "tail": (type: "color/levels", wires: {{"in": "own"}}, values: {{"=in_low": "host(Contrast)"}}),
            "normal": (type: "surface/normal", wires: {{"in": "soft"}}),
        }}, outputs: {{"height": "tail", "normal": "normal", "cells": "cells"}})"#,
            value + 1
        );
        sandbox.write(
            "g.ron",
            graph.replace("\"a\": \"photo\"", "\"a\": \"photo.grey\""),
        );
        Options::default()
            .size([side, 16])
            .time(time as f32)
            .set("Contrast", input as f64 / 20.0)
    }

    fn config(self, backend: Backend) -> Config {
        let mut functions = Functions::default();
        let factor = 1.0 + self.0[9] as f32;
        functions
            .register_wgsl(
                Times("host", factor),
                &["v"],
                &format!("return v * {factor:?};"),
            )
            .unwrap();
        Config::default().backend(backend).functions(functions)
    }
}

fn render(
    session: &mut Session,
    graph: impl Into<std::sync::Arc<texgraph::Graph>>,
    options: &Options,
) -> (Vec<std::sync::Arc<texgraph::Image>>, Stats) {
    let compiled = session.compile(graph, options);
    assert_eq!(compiled.diagnostics(), []);
    let rendered = session.render(&compiled, &targets(&compiled)).unwrap();
    (
        (0..compiled.outputs().len())
            .map(|output| rendered.image(output).unwrap())
            .collect(),
        rendered.stats(),
    )
}

fn render_world(
    session: &mut Session,
    sandbox: &Sandbox,
    world: World,
) -> (Vec<std::sync::Arc<texgraph::Image>>, Stats) {
    let options = world.write(sandbox);
    session.load_tokens(sandbox.path("tokens.ron")).unwrap();
    render(
        session,
        session.open(sandbox.path("g.ron")).unwrap(),
        &options,
    )
}

#[test]
fn after_any_edits_a_cached_bake_equals_a_fresh_one() {
    for backend in backends() {
        let sandbox = Sandbox::new();
        let random = &mut Random(7);
        let mut world = World::default();
        let cached = |world: World| {
            Session::new(
                world
                    .config(backend)
                    .disk_cache(DiskCache::new(sandbox.path("cache"), 1 << 30)),
            )
        };
        let mut session = cached(world);
        let mut saved_passes = 0;
        let mut before = render_world(&mut session, &sandbox, world).0;
        for step in 0..if backend == Backend::Cpu { 240 } else { 36 } {
            let earlier = world;
            let knob = if step < 12 { step } else { random.below(12) };
            world.0[knob] = (world.0[knob] + 1 + random.below(2)) % 3;
            // A new session stands for a new process, which has only the disk.
            let is_restarted = knob == 9 || random.below(4) == 0;
            if is_restarted {
                session = cached(world);
            }
            let (got, stats) = render_world(&mut session, &sandbox, world);
            let (fresh, fresh_stats) = render_world(
                &mut Session::new(world.config(Backend::Cpu).memory_cache(0)),
                &sandbox,
                world,
            );
            let tolerance = if backend == Backend::Cpu { 0.0 } else { 1e-4 };
            assert!(
                got.iter()
                    .zip(&fresh)
                    .all(|(got, fresh)| gap(got, fresh) <= tolerance),
                "{backend:?}, step {step}, knob {knob}"
            );
            assert!(
                got != before,
                "knob {knob} changes nothing, so it tests nothing"
            );
            saved_passes += fresh_stats.passes_run.saturating_sub(stats.passes_run);
            if !is_restarted {
                let (undone, stats) = render_world(&mut session, &sandbox, earlier);
                assert!(
                    undone == before && stats.passes_run == 0,
                    "undoing step {step}"
                );
            }
            before = got;
        }
        assert!(saved_passes > 0, "{backend:?}: the cache was never used");
    }
}

#[test]
fn renaming_reordering_moving_commenting_and_grouping_run_no_pass() {
    for backend in backends() {
        let sandbox = Sandbox::new();
        let world = World::default();
        let mut session = Session::new(world.config(backend));
        assert!(render_world(&mut session, &sandbox, world).1.passes_run > 0);
        let commented = String::from_utf8(sandbox.read("g.ron"))
            .unwrap()
            .replace("\n", " // Why not.\n");
        let mut document = Document::new(
            &session,
            session
                .open(sandbox.write("g.ron", commented).path("g.ron"))
                .unwrap(),
        )
        .unwrap();
        for step in 0..5 {
            let change = |edit: &mut texgraph::Edit| match step {
                0 => edit.rename_node("soft", "softer"),
                1 => {
                    edit.graph_mut().nodes.reverse();
                    Ok(())
                }
                2 => edit.node_mut("mix").map(|node| node.at = Some([5.0, 6.0])),
                3 => edit
                    .group(&["cells", "mix", "softer", "bent", "own", "tail"], "most")
                    .map(drop),
                _ => edit
                    .rename_input("Contrast", "Punch")
                    .and_then(|()| edit.rename_input("Punch", "Contrast")),
            };
            document.edit(&mut session, change).unwrap();
            assert_eq!(
                render(
                    &mut session,
                    document.graph().clone(),
                    &world.write(&sandbox)
                )
                .1
                .passes_run,
                0,
                "step {step}"
            );
        }
    }
}

#[test]
fn a_slider_builds_no_shader_after_its_second_value_and_reruns_only_what_is_downstream() {
    for backend in backends() {
        let mut session = Session::new(Config::default().backend(backend));
        let graph = std::sync::Arc::new(parse(
            &std::fs::read_to_string(repository("tests/bench/edit.ron")).unwrap(),
        ));
        for step in 0..100 {
            let stats = render(
                &mut session,
                graph.clone(),
                &Options::default()
                    .longer_side(64)
                    .set("Contrast", f64::from(step) / 200.0),
            )
            .1;
            assert!(
                step < 2 || (stats.passes_run, stats.shaders_compiled) == (1, 0),
                "{backend:?}, value {step}: {stats:?}"
            );
        }
    }
}

#[test]
fn separate_processes_share_work_and_restore_what_was_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "edit.ron",
        std::fs::read(repository("tests/bench/edit.ron")).unwrap(),
    );
    let bake = |more: &str| {
        let graph = sandbox.json(&format!("bake edit.ron --size 128{more}"))["graphs"][0].clone();
        (
            graph["passes_run"].as_u64().unwrap(),
            graph["outputs"][0]["written"] == true,
        )
    };
    let modified = || {
        std::fs::metadata(sandbox.path("out/edit_mask.png"))
            .unwrap()
            .modified()
            .unwrap()
    };
    assert!(bake("").0 > 10);
    let first = sandbox.read("out/edit_mask.png");
    let time = modified();
    assert_eq!((bake(""), modified()), ((0, false), time));
    sandbox.write("out/edit_mask.png", vec![0; first.len()]);
    assert_eq!(
        (bake(""), sandbox.read("out/edit_mask.png") == first),
        ((0, true), true)
    );
    assert_eq!(
        [bake(" --set Contrast=0.4"), bake(" --set Contrast=0.5")],
        [(1, true); 2]
    );
    assert!(matches!(
        bake(" --set Contrast=0.5 --no-cache"),
        (11.., false)
    ));

    sandbox.write("cache/notes.txt", "mine");
    assert!(sandbox.json("cache info")["entries"].as_u64() > Some(3));
    sandbox.json("cache clear");
    assert_eq!(
        (
            &sandbox.json("cache info")["entries"],
            &sandbox.read("cache/notes.txt")[..]
        ),
        (&0.into(), &b"mine"[..])
    );
}

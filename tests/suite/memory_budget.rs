//! Work under a memory budget has the same bits, or is refused with the size of one step.

use crate::command::Sandbox;
use crate::library_subject::walk;
use std::path::Path;
use std::sync::Arc;
use texgraph::plan::peak_memory;
use texgraph::{
    Backend, Code, Config, Diagnostic, Export, Fusion, Graph, Image, Kind, Options, Picture,
    Session,
};
use texgraph_tests::{Random, backends, bake, gap, parse, repository, session, targets};

/// Every output, from a CPU session in which work has the whole of a budget.
fn render_within(
    bytes: u64,
    folder: &Path,
    graph: &Arc<Graph>,
    options: &Options,
) -> Result<Vec<Arc<Image>>, Diagnostic> {
    let config = Config::default().memory_cache(0);
    let mut session = Session::new(config.memory_budget(bytes).spill_folder(folder));
    let compiled = session.compile(graph.clone(), options);
    let rendered = session.render(&compiled, &targets(&compiled))?;
    (0..compiled.outputs().len())
        .map(|target| rendered.image(target))
        .collect()
}

#[test]
fn every_example_has_the_same_bits_under_any_budget_that_it_accepts() {
    let random = &mut Random(5);
    let folder = tempfile::tempdir().unwrap();
    let mut unlimited = session(Backend::Cpu);
    for file in std::fs::read_dir(repository("examples")).unwrap() {
        let file = file.unwrap().path();
        let graph = Arc::new(unlimited.open(&file).unwrap());
        let size = [0; 2].map(|_| 150 + random.below(60) as u32);
        let options = Options::default().size(size);
        let whole = bake(&mut unlimited, graph.clone(), &options);
        let peak = peak_memory(&unlimited.compile(graph.clone(), &options).plan());

        // Lower the budget until one step no longer fits.
        let mut budget = peak - 1;
        let mut accepted = 0;
        let refusal = loop {
            match render_within(budget, folder.path(), &graph, &options) {
                Ok(images) => assert!(images == whole, "{file:?} in {budget} bytes"),
                Err(refusal) => break refusal,
            }
            accepted += 1;
            budget = budget * (60 + random.below(20) as u64) / 100;
        };
        assert_eq!(refusal.code(), Code::LIMIT, "{file:?}");
        assert!(accepted > 0, "{file:?}: {refusal}");
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn every_node_has_the_same_bits_in_the_least_memory_that_it_accepts() {
    let folder = tempfile::tempdir().unwrap();
    let random = &mut Random(12);
    let mut spilled = 0;
    walk(|unlimited, subject| {
        let size = [0; 2].map(|_| 20 + random.below(30) as u32);
        let fusion = random.pick(&[Fusion::Fused, Fusion::PassPerNode]);
        let kind = random.pick(&[Kind::Float, Kind::Vec3, Kind::Color]);
        let variants = subject.fed(Some(kind)).variants();
        let variant = &variants[random.below(variants.len())];
        let compiled = variant.compile(unlimited, size, Options::default().fusion(fusion));
        let whole = texgraph_tests::images(unlimited, &compiled);

        // Raise the budget from a few rows, until the largest step fits.
        let mut budget = 1024;
        let rendered = loop {
            let config = Config::default().memory_cache(0).no_threads();
            let session = Session::new(config.memory_budget(budget).spill_folder(folder.path()));
            match session.render(&compiled, &targets(&compiled)) {
                Ok(rendered) => break rendered,
                Err(error) if error.code() == Code::LIMIT => budget += budget / 3,
                Err(error) => return Err(error.to_string()),
            }
        };
        spilled += usize::from(budget < peak_memory(&compiled.plan()));
        let bits = |image: &Image| -> Vec<u32> {
            image
                .planes()
                .flatten()
                .map(|value| value.to_bits())
                .collect()
        };
        for (target, image) in whole.iter().enumerate() {
            if bits(&rendered.image(target).unwrap()) != bits(image) {
                let settings = variant.settings();
                return Err(format!("{settings}{kind} at {size:?} in {budget} bytes"));
            }
        }
        Ok(())
    });
    assert!(spilled > 50, "only {spilled} nodes spilled");
}

#[test]
fn with_no_budget_work_that_the_machine_has_no_room_for_spills_if_it_has_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let mut unlimited = session(Backend::Cpu);
    let graph = unlimited
        .open(repository("examples/brick_wall.ron"))
        .unwrap();
    let compiled = unlimited.compile(graph, &Options::default().longer_side(256));
    let whole = crate::chains::exact_files(&unlimited, &compiled, &folder.path().join("whole"));

    // That is eight planes, and the outputs have ten.
    let small = || Config::default().memory_limit(2 << 20);
    let export = Export::new(folder.path(), "g");
    let refusal = Session::new(small()).bake(&compiled, &export).unwrap_err();
    assert_eq!(refusal.code(), Code::LIMIT);

    let spilling = || Session::new(small().spill_folder(folder.path().join("spills")));
    let baked = spilling().bake(&compiled, &export).unwrap();
    assert!(baked.notes[0].contains("spills"), "{:?}", baked.notes);
    assert!(crate::chains::exact_files(&spilling(), &compiled, folder.path()) == whole);
}

#[test]
fn pointwise_work_needs_no_whole_image_and_a_blur_needs_two() {
    const PLANE_BYTES: u64 = 1500 * 40 * 4;
    let folder = tempfile::tempdir().unwrap();
    let options = Options::default()
        .size([1500, 40])
        .fusion(Fusion::PassPerNode);
    let graph = |filter: &str| {
        Arc::new(parse(&format!(
            r#"Graph(outputs: {{"out": "sum"}}, nodes: {{
                "place": (type: "expr", values: {{"code": "vec3(x, y, x * y)"}}),
                "ramp": (type: "expr", values: {{"code": "y"}}),
                "filter": (type: "{filter}", wires: {{"in": "ramp"}}),
                "sum": (type: "expr", wires: {{"p": "place", "f": "filter"}}, values: {{"code": "p.z + f"}}),
            }})"#
        )))
    };
    let inverted = graph("color/invert");
    let images = render_within(PLANE_BYTES / 2, folder.path(), &inverted, &options).unwrap();
    for (index, &texel) in images[0].planes().flatten().enumerate() {
        let x = ((index % 1500) as f32 + 0.5) / 1500.0;
        let y = ((index / 1500) as f32 + 0.5) / 40.0;
        assert!((texel - (x * y + 1.0 - y)).abs() < 1e-6, "{index}");
    }
    let blurred = graph("filter/blur");
    let refusal = render_within(2 * PLANE_BYTES - 1, folder.path(), &blurred, &options);
    assert_eq!(refusal.unwrap_err().code(), Code::LIMIT);
}

#[test]
fn pictures_and_their_pyramids_are_spilled_and_read_back() {
    let random = &mut Random(9);
    let mut nodes = String::new();
    let mut inputs = String::new();
    let mut options = Options::default().size([64, 48]);
    for n in 0..6 {
        let plane = (0..64 * 48).map(|_| random.unit()).collect();
        let image = Arc::new(Image::from_planes([64, 48], vec![plane]).unwrap());
        options = options.picture(format!("p{n}").as_str(), Picture::linear(image));
        inputs += &format!(r#""p{n}": Float(),"#);
    }
    // Each picture is shrunk twice, far apart, so that its pyramid waits in a file meanwhile.
    let mut sum = "$p0".to_owned();
    for n in 0..12 {
        nodes += &format!(
            r#""t{n}": (type: "space/transform", wires: {{"in": "$p{}"}}, values: {{"scale": 0.{}}}),
            "s{n}": (type: "math/mix", wires: {{"a": "{sum}", "b": "t{n}"}}),
            "b{n}": (type: "filter/blur", wires: {{"in": "s{n}"}}, values: {{"radius": 0.01}}),"#,
            n % 6,
            11 + n
        );
        sum = format!("b{n}");
    }
    let text =
        format!(r#"Graph(inputs: {{{inputs}}}, nodes: {{{nodes}}}, outputs: {{"out": "{sum}"}})"#);
    let graph = Arc::new(parse(&text));
    let mut unlimited = session(Backend::Cpu);
    let plan = unlimited.compile(graph.clone(), &options).plan();
    let has_pyramid = |resource: &texgraph::plan::Resource| {
        matches!(
            resource.shape,
            texgraph::plan::Shape::Image { levels: 2.., .. }
        )
    };
    assert!(plan.resources.iter().any(has_pyramid));

    let scratch = plan
        .steps
        .iter()
        .map(|step| step.scratch_bytes)
        .max()
        .unwrap();
    let budget = scratch + 3 * 64 * 48 * 4;
    assert!(budget < peak_memory(&plan));
    let folder = tempfile::tempdir().unwrap();
    let images = render_within(budget, folder.path(), &graph, &options).unwrap();
    assert!(images == bake(&mut unlimited, graph, &options));
}

fn brick_wall() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "g.ron",
        std::fs::read(repository("examples/brick_wall.ron")).unwrap(),
    );
    sandbox
}

#[test]
fn a_bake_writes_the_same_files_in_less_memory_than_its_outputs_take() {
    // At this size a plane takes 1 MiB, and the outputs have ten.
    let sandbox = brick_wall();
    sandbox.json("bake g.ron --size 512 --no-cache -o whole");
    sandbox.json("bake g.ron --size 512 --memory 8 -o small");
    for name in sandbox.list("whole") {
        assert!(sandbox.read(&format!("whole/{name}")) == sandbox.read(&format!("small/{name}")));
    }
    let again = sandbox.json("bake g.ron --size 512 --memory 8 -o small");
    assert_eq!(again["graphs"][0]["passes_run"], 0);

    let refusal = sandbox.error("bake g.ron --size 512 --memory 2 --no-cache -o none");
    assert_eq!(refusal["code"], "limit");
    assert!(
        refusal["message"]
            .as_str()
            .unwrap()
            .contains("only 2.0 MiB")
    );
    assert!(sandbox.list("none").is_empty());
}

#[test]
fn a_folder_that_cannot_be_written_is_an_error_only_when_it_is_needed() {
    let sandbox = brick_wall();
    sandbox.write("cache", "a file");
    sandbox.json("bake g.ron --size 512 --memory 100 -o roomy");
    let error = sandbox.error("bake g.ron --size 512 --memory 8 -o tight");
    assert_eq!(error["code"], "io");
    assert!(
        error["message"]
            .as_str()
            .unwrap()
            .contains("do not fit in memory")
    );
    assert!(sandbox.list("tight").is_empty());
}

#[test]
fn a_budget_that_is_ample_changes_nothing_on_either_back_end() {
    let folder = tempfile::tempdir().unwrap();
    let spills = folder.path().join("spills");
    for backend in backends() {
        let config = Config::default().backend(backend);
        let mut budgeted = Session::new(config.memory_budget(64 << 20).spill_folder(&spills));
        let graph = budgeted.open(repository("tests/bench/blur.ron")).unwrap();
        let options = Options::default().longer_side(64);
        let images = bake(&mut budgeted, graph.clone(), &options);
        let whole = bake(&mut session(backend), graph.clone(), &options);
        assert!(images.iter().zip(&whole).all(|(a, b)| gap(a, b) == 0.0));
        let compiled = budgeted.compile(graph, &options);
        budgeted
            .bake(&compiled, &Export::new(folder.path(), "g"))
            .unwrap();
    }
    assert!(!spills.exists());
}

//! `sin`, `cos` and `tan` are the prelude's, whatever the driver's are like.

use std::sync::Arc;
use texgraph::{Graph, Image, Options, Picture, Session};
use texgraph_tests::{Random, backends, bake, parse, session};

const SIDE: u32 = 64;

fn graph(helpers: &str, body: &str) -> Graph {
    parse(&format!(
        r#"Graph(inputs: {{"a": Float()}}, outputs: {{"out": "k"}},
            nodes: {{"k": (type: "k", wires: {{"a": "$a"}})}},
            kernels: {{"k": Kernel(
                inputs: {{"a": Float()}}, outputs: {{"out": Float()}}, helpers: "{helpers}", body: "{body}",
            )}})"#
    ))
}

/// Options that give the input `a` angles of many sizes up to `largest`, and those angles.
fn angles(largest: f32) -> (Options, Vec<f32>) {
    let random = &mut Random(3);
    let mut angle = || largest * random.unit().powi(6) * random.pick(&[1.0, -1.0]);
    let angles: Vec<f32> = (0..SIDE * SIDE).map(|_| angle()).collect();
    let image = Image::from_planes([SIDE; 2], vec![angles.clone()]).unwrap();
    let picture = Picture::linear(Arc::new(image));
    (
        Options::default().size([SIDE; 2]).picture("a", picture),
        angles,
    )
}

#[test]
fn every_form_of_call_is_near_the_true_value_on_both_back_ends() {
    // The helpers, the body, its value, and the largest angle.
    type Case = (&'static str, &'static str, fn(f64) -> f64, f32);
    let cases: &[Case] = &[
        ("", "out = sin(a);", f64::sin, 99_999.0),
        ("", "out = cos(a);", f64::cos, 99_999.0),
        ("", "out = tan(a);", f64::tan, 1.2),
        ("", "out = sin(vec2f(0.0, a)).y;", f64::sin, 99_999.0),
        ("", "out = cos(vec3f(0.0, 1.0, a)).z;", f64::cos, 99_999.0),
        ("", "out = tan(vec4f(0.0, 1.0, 2.0, a)).w;", f64::tan, 1.2),
        (
            "",
            "out = (/* sin */ sin (sin(a)));",
            |a| a.sin().sin(),
            99.0,
        ),
        (
            "",
            "if a > 0.0 && cos(a) < 2.0 { out = cos(a); } else { out = cos(-a); }",
            f64::cos,
            99.0,
        ),
        (
            "fn wave(x: f32) -> f32 { return sin(x); }",
            "out = wave(a);",
            f64::sin,
            99.0,
        ),
        (
            "const K = cos(1.0);",
            "const L = sin(K); out = L * cos(a);",
            |a| 1_f64.cos().sin() * a.cos(),
            99.0,
        ),
        (
            "fn sin(x: f32) -> f32 { return -cos(x); }",
            "out = sin(a);",
            |a| -a.cos(),
            99.0,
        ),
        (
            "",
            "out = rotate(vec2f(1.0, 0.0), a).y;",
            |a| a.to_radians().sin(),
            720.0,
        ),
    ];
    for backend in backends() {
        let mut session = session(backend);
        for &(helpers, body, truth, largest) in cases {
            let (options, angles) = angles(largest);
            let image = bake(&mut session, graph(helpers, body), &options).remove(0);
            for (&angle, &texel) in angles.iter().zip(image.planes().flatten()) {
                let error = f64::from(texel) - truth(angle.into());
                assert!(
                    error.abs() < 2e-6,
                    "{backend:?}: {body} at {angle}: {error}"
                );
            }
        }
    }
}

#[test]
fn no_function_of_a_node_calls_the_drivers_own() {
    let mut session = Session::default();
    let mut replaced = 0;
    for file in std::fs::read_dir(texgraph_tests::repository("examples")).unwrap() {
        let graph = session.open(file.unwrap().path()).unwrap();
        let plan = session.compile(graph, &Options::default()).plan();
        let code = |line: &&str| !line.trim_start().starts_with("//");
        let lines = plan.shaders.iter().flat_map(|shader| shader.lines());
        for line in lines.filter(code) {
            let mut words = line.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            let is_for_huge_angles = line.trim() == "return vec2f(sin(angle), cos(angle));";
            let calls_driver = words.any(|word| ["sin", "cos", "tan"].contains(&word));
            assert!(is_for_huge_angles || !calls_driver, "{line}");
            replaced += line.matches("tg_sin(").count();
        }
    }
    assert!(replaced > 10);
}

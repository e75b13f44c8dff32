//! Each function of expressions means the same on a port and in the CPU's texels, over the whole range of `f32`.

use std::sync::Arc;
use texgraph::expr::{Expr, Functions, Value};
use texgraph::{Backend, Image, Options, Picture};
use texgraph_tests::{Random, bake, parse, session};

const SIDE: u32 = 128;
const NAMES: [&str; 3] = ["a", "b", "c"];

/// A number of any size, with more than its share near where functions change their method or overflow.
fn any_number(random: &mut Random) -> f32 {
    let size = match random.below(8) {
        0 => random.pick(&[
            0.0,
            1e-45,
            1e-40,
            f32::MIN_POSITIVE,
            0.5,
            1.0,
            2.0,
            3.0,
            1e6,
            3e38,
            f32::MAX,
        ]),
        1 => 1.0 + (random.unit() - 0.5) * 1e-3,
        2 => random.pick(&[88.0, 127.0]) + 2.0 * random.unit(),
        3 => random.pick(&[0.1, 4.0, 2e4, 2e5, f32::MAX]) * random.unit(),
        4 => random.below(40) as f32,
        _ => f32::from_bits(random.below(f32::INFINITY.to_bits() as usize) as u32),
    };
    random.pick(&[size, -size])
}

/// The arguments, the port's value and the texel's, wherever the port's is finite.
fn samples(code: &str) -> Vec<([f32; 3], f32, f32)> {
    let random = &mut Random(7);
    let planes: [Vec<f32>; 3] =
        NAMES.map(|_| (0..SIDE * SIDE).map(|_| any_number(random)).collect());
    let mut options = Options::default().size([SIDE; 2]);
    for (name, plane) in NAMES.iter().zip(&planes) {
        let image = Image::from_planes([SIDE; 2], vec![plane.clone()]).unwrap();
        options = options.picture(*name, Picture::linear(Arc::new(image)));
    }
    let graph = format!(
        r#"Graph(inputs: {{"a": Float(), "b": Float(), "c": Float()}}, outputs: {{"out": "e"}}, nodes: {{
            "e": (type: "expr", wires: {{"a": "$a", "b": "$b", "c": "$c"}}, values: {{"code": "let all = a + b + c; {code}"}}),
        }})"#
    );
    let image = bake(&mut session(Backend::Cpu), parse(&graph), &options).remove(0);

    let expression = Expr::parse(code).unwrap();
    let functions = Functions::default();
    let mut samples = Vec::new();
    for (at, &texel) in image.planes().flatten().enumerate() {
        let arguments = planes.each_ref().map(|plane| plane[at]);
        let bound = |name: &str| {
            Some(Value::Float(
                arguments[NAMES.iter().position(|known| *known == name)?],
            ))
        };
        let port = expression.eval(&functions, bound).unwrap().as_slice()[0];
        if port.is_finite() {
            samples.push((arguments, port, texel));
        }
    }
    assert!(samples.len() > 2000, "{code}");
    samples
}

#[test]
fn series_are_near_the_true_value_on_a_port_and_per_texel() {
    // A power that is too small for a normal float may be 0.
    const TINY: f64 = 1.2e-38;
    // The code, its value, and the error allowed: as a share of that value, and besides it.
    type Case = (&'static str, fn(f64, f64) -> f64, f64, f64);
    let cases: &[Case] = &[
        ("sin(a)", |a, _| a.sin(), 0.0, 2e-6),
        ("cos(a)", |a, _| a.cos(), 0.0, 2e-6),
        ("tan(a)", |a, _| a.tan(), 1e-5, 0.0),
        ("asin(a)", |a, _| a.asin(), 1e-6, 0.0),
        ("acos(a)", |a, _| a.acos(), 1e-6, 0.0),
        ("atan(a)", |a, _| a.atan(), 1e-6, 0.0),
        ("atan2(a, b)", |a, b| (a + 0.0).atan2(b + 0.0), 1e-6, TINY),
        ("sinh(a)", |a, _| a.sinh(), 1e-5, 0.0),
        ("cosh(a)", |a, _| a.cosh(), 1e-5, 0.0),
        ("tanh(a)", |a, _| a.tanh(), 1e-5, 0.0),
        ("exp(a)", |a, _| a.exp(), 1e-5, TINY),
        ("exp2(a)", |a, _| a.exp2(), 1e-6, TINY),
        ("ln(a)", |a, _| a.ln(), 1e-6, 0.0),
        ("log2(a)", |a, _| a.log2(), 1e-6, 0.0),
        ("log10(a)", |a, _| a.log10(), 1e-6, 0.0),
        ("pow(a, b)", f64::powf, 2e-5, TINY),
        ("a^0.37", |a, _| a.powf(f64::from(0.37_f32)), 1e-5, 0.0),
        ("a^-0.5", |a, _| a.powf(-0.5), 1e-5, 0.0),
        ("a^17", |a, _| a.powi(17), 2e-5, TINY),
    ];
    let mut failures = Vec::new();
    for &(code, truth, relative, absolute) in cases {
        let is_wrong = |&([a, b, _], port, texel): &([f32; 3], f32, f32)| {
            let truth = truth(a.into(), b.into());
            // Within rounding of the largest float, a texel may overflow.
            let is_near = |value: f32| {
                let gap = f64::from(value.clamp(f32::MIN, f32::MAX)) - truth;
                gap.abs() <= relative * truth.abs() + absolute
            };
            !(is_near(port) && is_near(texel))
        };
        failures.extend(
            samples(code)
                .into_iter()
                .filter(is_wrong)
                .take(3)
                .map(|sample| format!("{code}: {sample:?}")),
        );
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_other_function_is_equal_on_a_port_and_per_texel() {
    let codes = [
        "a + b - c",
        "a * b / c",
        "a % b",
        "a^3",
        "a^-2",
        "(a < b) + 2 * (a == c) + 4 * (b >= c) + 8 * (a and not b or c)",
        "sqrt(a)",
        "inversesqrt(a)",
        "floor(a)",
        "ceil(a)",
        "round(a)",
        "trunc(a)",
        "fract(a)",
        "abs(a) * sign(b)",
        "min(a, max(b, c))",
        "clamp(a, b, c)",
        "saturate(a)",
        "step(a, b)",
        "smoothstep(a, b, c)",
        "mix(a, b, c)",
        "inverse_lerp(a, b, c)",
        "remap(a, b, c, 2, 5)",
        "noise(a, b)",
        "perlin(a, b)",
        "simplex(a, b)",
        "perlin3(a, b, c)",
        "simplex3(a, b, c)",
        "fbm(a, b, c)",
        "dot(vec2(a, b), vec2(c, 2))",
        "cross(vec3(a, b, c), vec3(c, 1, a)).y",
        "length(vec2(a, b))",
        "distance(vec2(a, b), vec2(c))",
        "normalize(vec3(a, b, c)).x",
    ];
    let mut failures = Vec::new();
    for code in codes {
        let unequal = samples(code)
            .into_iter()
            .filter(|(_, port, texel)| port != texel);
        failures.extend(unequal.take(3).map(|sample| format!("{code}: {sample:?}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

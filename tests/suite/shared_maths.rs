//! A formula that is written in several languages means the same in each.

use std::sync::Arc;
use texgraph::expr::{Expr, Field, Functions, Value};
use texgraph::{Backend, Graph, Image, Options};
use texgraph_maths::{hash, srgb};
use texgraph_tests::{backends, bake, parse, session};

/// A row of 256 texels from a kernel's body.
fn bake_kernel(backend: Backend, body: &str) -> Arc<Image> {
    let graph = parse(&format!(
        r#"Graph(
            nodes: {{"k": (type: "k")}},
            outputs: {{"out": "k"}},
            kernels: {{"k": Kernel(outputs: {{"out": Vec2()}}, body: "{body}")}},
        )"#
    ));
    let options = Options::default().size([256, 1]);
    bake(&mut session(backend), graph, &options).remove(0)
}

/// A graph of one `expr` node. If its code reads `count`, that is 3.
fn expression_graph(code: &str) -> Graph {
    let count = if code.contains("count") {
        r#""count": 3"#
    } else {
        ""
    };
    parse(&format!(
        r#"Graph(
            nodes: {{"n": (type: "expr", values: {{"code": "{code}", {count}}})}},
            outputs: {{"out": "n"}},
        )"#
    ))
}

#[test]
fn the_hash_has_the_same_bits_in_wgsl() {
    let body = "let bits = hash(u32(texel.x) * 0x01010101u);
        out = vec2f(f32(bits >> 16u), f32(bits & 0xffffu));";
    for backend in backends() {
        let image = bake_kernel(backend, body);
        for column in 0..256 {
            let bits = hash(column * 0x0101_0101_u32);
            let halves = [(bits >> 16) as f32, (bits & 0xffff) as f32];
            assert_eq!(image.texel(column, 0).unwrap()[..2], halves, "{backend:?}");
        }
    }
}

#[test]
fn srgb_is_the_same_curve_in_wgsl() {
    // Squaring puts several texels on the straight part of each curve.
    let body = "let c = vec3f(uv.x * uv.x); out = vec2f(srgb_to_linear(c).x, linear_to_srgb(c).x);";
    for backend in backends() {
        let image = bake_kernel(backend, body);
        for column in 0..256 {
            let value = ((f64::from(column) + 0.5) / 256.0).powi(2);
            let texel = image.texel(column, 0).unwrap();
            assert_close(texel[0], srgb::to_linear(value));
            assert_close(texel[1], srgb::from_linear(value));
        }
    }
}

#[test]
fn srgb_is_the_same_curve_as_an_expression() {
    let expr = Expr::parse(srgb::TO_LINEAR_EXPRESSION).unwrap();
    for code in 0..=255_u8 {
        let encoded = f32::from(code) / 255.0;
        let value = expr.eval(&Functions::default(), |_| Some(encoded.into()));
        assert_close(
            value.unwrap().as_slice()[0],
            srgb::to_linear(encoded.into()),
        );
    }
}

#[track_caller]
fn assert_close(found: f32, expected: f64) {
    let error = (f64::from(found) - expected).abs();
    assert!(error <= 2e-5 * expected, "{found} is not {expected}");
}

/// Between them, the cases take each of the CPU's ways of sharing work between texels.
#[test]
fn perlin_noise_has_the_evaluators_bits_per_texel() {
    // Powers of two, so that each texel's `x` and `y` are exact.
    const SIZE: [u32; 2] = [2048, 64];
    for code in [
        "perlin(x * 9 - 4, y * 5 - 2)",
        "perlin(x * 700, y * 300)",
        "perlin(x * 9 + y, y * 5)",
        "perlin(y * 9, x * -5)",
        "perlin(x * 9 - y * 7, x * 7 + y * 9)",
        "perlin(x * 9, 0.25)",
        "perlin((x - 0.5) * 1e10, y * 3)",
        "fbm(x * 4, y * 4, 12)",
        "fbm(x * 4, y * 4, count)",
    ] {
        let expr = Expr::parse(code).unwrap();
        let field = Field::new(&expr, &Functions::default(), |_| Some(Value::Float(3.0))).unwrap();
        let options = Options::default().size(SIZE);
        let image = bake(&mut session(Backend::Cpu), expression_graph(code), &options).remove(0);
        for row in 0..SIZE[1] {
            for column in (0..SIZE[0]).step_by(7) {
                let x = (column as f32 + 0.5) / SIZE[0] as f32;
                let y = (row as f32 + 0.5) / SIZE[1] as f32;
                let expected = field.sample_2d([x, y]).as_slice()[0];
                let found = image.texel(column, row).unwrap()[0];
                assert_eq!(found.to_bits(), expected.to_bits(), "{code} at {x}, {y}");
            }
        }
    }
}

/// As calls, these noises would be past the limit. Written out, they share their work on `x`.
#[test]
fn noises_that_fit_only_by_sharing_their_work_still_bake() {
    let noises: Vec<_> = (0..120).map(|row| format!("perlin(x, {row}.5)")).collect();
    let code = noises.join(" + ");
    let options = Options::default().size([1, 1]);
    let image = bake(
        &mut session(Backend::Cpu),
        expression_graph(&code),
        &options,
    )
    .remove(0);
    let expr = Expr::parse(&code).unwrap();
    let expected = expr.eval(&Functions::default(), |_| Some(Value::Float(0.5)));
    assert_eq!(Ok(Value::Float(image.texel(0, 0).unwrap()[0])), expected);
}

//! What expressions compute, in the evaluator and as WGSL.

use std::f32::consts::{FRAC_PI_2, PI};

use texgraph_expr::{Field, Functions, Value};

use crate::random::Random;
use crate::{bits, close, eval, parse, shader, to_wgsl};

/// Both the evaluator and the WGSL must give the numbers.
#[track_caller]
fn check(source: &str, expected: &[f32]) {
    let value = eval(source);
    assert!(
        close(value.as_slice(), expected),
        "{source} evaluates to {value:?}"
    );
    let shaded = shader::run(&to_wgsl(source));
    assert!(close(&shaded, expected), "{source} runs as {shaded:?}");
}

#[test]
fn scalars() {
    for (source, expected) in [
        ("-(a+b)", -5.0),
        ("a*(c%b)", 4.0),
        ("c-b-a", 0.0),
        ("a^b^a", 512.0),
        ("-a^2", 4.0),
        ("let k=a; let k=k*b; k+(let j=c; j)", 11.0),
        ("(let a=b; a)+a", 5.0),
        ("let p=1; let q=(let r=a; r+p); p+q", 4.0),
        ("inverse_lerp(a+1,c,4)", 0.5),
        ("fract(-a/8)", 0.75),
        ("round(c/a)", 3.0),
        ("round(-c/a)", -3.0),
        ("round(zero+0.49999997)", 0.0),
        ("round(zero+8388609)-8388608", 1.0),
        ("-(a+c)%b", -1.0),
        ("if a<b and not (c<b) then 1e-3 else 7", 0.001),
        ("if a>b then 1 else if a>=2 then 2 else 3", 2.0),
        ("if zero then 1/zero else .5", 0.5),
        ("cos(pi*a)+tau/tau", 2.0),
        ("a*21879.27265-43758", 0.546875),
        ("1.E+1*a", 20.0),
    ] {
        check(source, &[expected]);
    }
}

#[test]
fn cases_that_wgsl_leaves_undefined() {
    check(
        "vec4((-a)^2, (-a)^b, (-a)^-b, (-a)^a)",
        &[4.0, -8.0, -0.125, 4.0],
    );
    check(
        "vec4(zero^zero, zero^a, zero^0.5, (-a)^17)",
        &[1.0, 0.0, 0.0, -131_072.0],
    );
    check(
        "vec4(atan2(zero, zero), atan2(-zero, -a), atan2(-a, zero), atan2(zero, a))",
        &[0.0, PI, -FRAC_PI_2, 0.0],
    );
    check("tanh(vec2(a, -a) * 100)", &[1.0, -1.0]);
    check(
        "vec3(smoothstep(1, 0, u.x), smoothstep(1, 1, a), smoothstep(b, b, a))",
        &[0.84375, 1.0, 0.0],
    );
    check("clamp(a, 1, 0)", &[0.0]);
    check("normalize(u * zero)", &[0.0, 0.0]);
}

#[test]
fn constants_that_naga_would_refuse() {
    check(
        "vec3(min(a, 1/0), max(a, -1e99), a/0)",
        &[2.0, 2.0, f32::INFINITY],
    );
    check("vec2(3e38*10, log(0))", &[f32::INFINITY, f32::NEG_INFINITY]);
    check(
        "vec3(if a then 1 else 0/0, min(a, 3.4028235e38), a*1e-45)",
        &[1.0, 2.0, 0.0],
    );
    check("16777216 + 1 - 16777216", &[0.0]);
}

#[test]
fn vectors_and_matrices() {
    check("vec2(a,b)*c+1", &[11.0, 16.0]);
    check("vec4(v.zx, w.a, v[1])", &[3.0, 1.0, 1.0, 2.0]);
    check("vec3(a)", &[2.0; 3]);
    check("max(vec2(a,c),b)", &[3.0, 5.0]);
    check(
        "vec3(length(vec2(b,4)), distance(v, vec3(1,5,7)), dot(v,v))",
        &[5.0, 5.0, 14.0],
    );
    check("normalize(vec2(b,4))", &[0.6, 0.8]);
    check("cross(v, vec3(4,5,6))", &[-3.0, 6.0, -3.0]);
    check("v >= a", &[0.0, 1.0, 1.0]);
    check("if zero then v else a", &[2.0; 3]);
    check("m * vec2(5,6)", &[23.0, 34.0]);
    check("vec2(5,6) * m", &[17.0, 39.0]);
    check("m * mat2(5,6,7,8)", &[23.0, 34.0, 31.0, 46.0]);
    check("a*m - -m*a + mat2(u, u.yx)", &[4.25, 6.5, 10.5, 16.25]);
    check("n*v + n[2]", &[8.0, 1.0, 2.0]);
    check("o * vec4(v,1)", &[8.0, 10.0, 12.0, 1.0]);
}

#[test]
fn the_manual_is_right() {
    let manual = include_str!("../../README.md");
    // A checkout without symbolic links holds the link's target in place of the text.
    let linked = std::fs::read_to_string(
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(manual.trim()),
    );
    let manual = linked.as_deref().unwrap_or(manual);
    let section = manual
        .split("## Edge cases")
        .nth(1)
        .unwrap()
        .split("## ")
        .next()
        .unwrap();
    let rows: Vec<Vec<_>> = section
        .lines()
        .filter(|line| line.starts_with("| `"))
        .map(|line| line.split('`').collect())
        .collect();
    assert!(rows.len() > 10);
    for row in rows {
        check(row[1], eval(row[3]).as_slice());
    }
    for name in Functions::default().names() {
        assert!(
            manual.contains(&format!("`{name}`")) || manual.contains(&format!("`{name}(")),
            "{name}"
        );
    }
}

#[test]
fn free_names_are_in_source_order_and_hide_constants() {
    let source = "let k = Größe; k * pi + sin(चौड़ाई.x) + Größe";
    let expr = parse(source);
    let mut names = Vec::new();
    for (name, span) in expr.free_names() {
        assert_eq!(name, &source[span]);
        names.push(name);
    }
    assert_eq!(names, ["Größe", "pi", "चौड़ाई", "Größe"]);
    assert_eq!(
        parse("pi").eval(&Functions::default(), |_| Some(3.0.into())),
        Ok(Value::Float(3.0))
    );
}

#[test]
fn wgsl_shares_work_and_holds_no_name_from_the_text() {
    let wgsl = to_wgsl(
        "let loop = sin(a); let unused = perlin(a, b); \
         if a < b and 1 then loop * sin(a) else 2^3",
    );
    let expected = "\
let ex_0 = sin(a);
let ex_1 = a < b;
let ex_2 = ex_0 * ex_0;
let ex_3 = select(8.0f, ex_2, ex_1);
";
    assert_eq!(
        (wgsl.statements(), wgsl.result(), wgsl.helpers()),
        (expected, "ex_3", "")
    );
}

const NOISES: [&str; 6] = [
    "noise(x, y)",
    "perlin(x, y)",
    "simplex(x, y)",
    "perlin3(x, y, z)",
    "simplex3(x, y, z)",
    "fbm(x, y, 3)",
];

#[test]
fn noise_is_centred_continuous_and_in_range() {
    for source in NOISES {
        let field = Field::new(&parse(source), &Functions::default(), |_| None).unwrap();
        let sample = |point| field.sample_3d(point).as_slice()[0];
        let mut random = Random(1);
        let mut samples = Vec::new();
        for round in 0..4000 {
            // Half of the points lie on cells' borders and diagonals, where a mistake would show as
            // a jump.
            let steps = if round % 2 == 0 { 4 } else { 1000 };
            let point = [(); 3].map(|()| random.below(40 * steps) as f32 / steps as f32 - 20.0);
            let value = sample(point);
            let nearby = sample(point.map(|along| along + (random.below(3) as f32 - 1.0) * 1e-4));
            assert!(
                (0.0..=1.0).contains(&value) && (value - nearby).abs() < 2e-3,
                "{source} at {point:?}"
            );
            samples.push(value);
        }
        let mean = samples.iter().sum::<f32>() / 4000.0;
        let squares = samples.iter().map(|value| (value - mean).powi(2));
        let deviation = (squares.sum::<f32>() / 4000.0).sqrt();
        let clipped = samples
            .iter()
            .filter(|&&value| value == 0.0 || value == 1.0)
            .count();
        assert!(
            (mean - 0.5).abs() < 0.02 && deviation > 0.07 && clipped < 4,
            "{source}: {mean} {deviation} {clipped}"
        );
    }
}

#[test]
fn noise_has_the_same_bits_in_wgsl() {
    for noise in NOISES
        .into_iter()
        .chain(["fbm(x, y, b)", "fbm(x, y, zero)", "fbm(x, y, c * 9)"])
    {
        let source =
            format!("let x = w * 3.7; let y = w.wzyx * -91.3; let z = w.yxwz / 3; {noise}");
        let wgsl = to_wgsl(&source);
        assert_eq!(
            bits(&shader::run(&wgsl)),
            bits(eval(&source).as_slice()),
            "{noise}"
        );
    }
    assert_eq!(eval("fbm(0.3, 0.4, 1)"), eval("perlin(0.3, 0.4)"));
}

#[test]
fn colours_and_conditions_over_lanes() {
    check("color(a, b, c)", &[2.0, 3.0, 5.0, 1.0]);
    check("color(v, 0.5)", &[1.0, 2.0, 3.0, 0.5]);
    check("color(w)", &[0.5, -2.0, 4.0, 1.0]);
    check("color(a)", &[2.0, 2.0, 2.0, 1.0]);
    check("luminance(v)", &[0.2126 + 2.0 * 0.7152 + 3.0 * 0.0722]);
    check("luminance(vec4(0, 1, 0, a))", &[0.7152]);
    check("luminance(a)", &[2.0]);
    check("vec3(any(v > 2), any(v > 3), any(a))", &[1.0, 0.0, 1.0]);
    check("vec3(all(v > 0), all(v > 1), all(zero))", &[1.0, 0.0, 0.0]);
}

#[test]
fn a_hash_is_uniform_and_owes_nothing_to_its_neighbours() {
    for source in [
        "hash(x, y)",
        "hash(x / 4096, y / 4096)",
        "hash(-x * 64 - y)",
    ] {
        let field = Field::new(&parse(source), &Functions::default(), |_| None).unwrap();
        let at = |x: u16, y: u16| field.sample_2d([x.into(), y.into()]).as_slice()[0];
        // Count how often each pair of eighths comes at a point and at the next.
        let mut counts = [0.0_f32; 64];
        for (x, y) in (0..4096).map(|index| (index / 64, index % 64)) {
            let [here, next] = [at(x, y), at(x + 1, y)].map(|value| (value * 8.0) as usize);
            assert!((0.0..1.0).contains(&at(x, y)));
            counts[here * 8 + next] += 1.0;
        }
        // With 63 degrees of freedom, chi-squared passes 104 once in a thousand times.
        let deviations = counts.iter().map(|count| (count - 64.0).powi(2) / 64.0);
        assert!(deviations.sum::<f32>() < 104.0, "{source}");
    }
    assert_eq!(eval("hash(u, a)"), eval("hash(u.x, u.y, a)"));
    assert_eq!(eval("hash(0.99999994)"), eval("hash(1)"));
    assert_eq!(eval("hash(-0)"), eval("hash(0)"));
    assert_ne!(eval("hash(a, b)"), eval("hash(b, a)"));
}

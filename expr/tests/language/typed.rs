//! `f64`, `i32` and `bool`, with Rust's own arithmetic as the reference.

use texgraph_expr::typed::{Element, TypedValue};
use texgraph_expr::{Function, Functions, Type};

use crate::properties::samples;
use crate::random::{Dialect, Random};
use crate::{bits, bound, parse};

const TIME: f64 = 86_400.123_456_789;

fn typed_name(name: &str) -> Option<TypedValue> {
    Some(match name {
        "t" => TIME.into(),
        "p" => [1.0_f64, 1e-9].into(),
        "i" => 16_777_217.into(),
        "cell" => [7, -7, 2].into(),
        "on" => true.into(),
        "mask" => [true, false].into(),
        _ => bound(name)?.into(),
    })
}

#[track_caller]
fn eval_with(source: &str, functions: &Functions) -> TypedValue {
    let expr = parse(source);
    let value = expr.eval_typed(functions, typed_name).unwrap();
    let inferred = expr.check_typed(functions, |name| Some(typed_name(name)?.value_type()));
    assert_eq!(inferred, Ok(value.value_type()), "{source}");
    value
}

#[track_caller]
fn expect(source: &str, expected: impl Into<TypedValue>) {
    assert_eq!(
        eval_with(source, &Functions::default()),
        expected.into(),
        "{source}"
    );
}

#[test]
fn conditions_are_bools_and_count_as_numbers() {
    expect("a < b", true);
    expect("!on || zero", false);
    expect("v > 1.5", [false, true, true]);
    expect("vec3(mask.yx, on)", [false, true, true]);
    expect("any(mask) && !all(mask)", true);
    expect("if a { mask } else { on }", [true, false]);
    expect("mask * a", [2.0_f32, 0.0]);
    expect("mix(a, b, mask)", [3.0_f32, 2.0]);
    expect("on + on", 2.0_f32);
    expect("i + on", 16_777_218);
}

#[test]
fn integers_stay_exact_until_they_meet_a_fraction() {
    expect("let k = 2 * 3; i + k", 16_777_223);
    expect("i == 16777216", false);
    expect("i - 16777219", -2);
    expect("i < 100000 * 100000", true);
    expect("cell % 3", [1, -1, 2]);
    expect("cell % 0", [0; 3]);
    expect("clamp(round(cell), -3, 3)", [3, -3, 2]);
    expect("cross(cell, vec3(0, 0, 1))", [-7, -7, 0]);
    expect("if 0.25 { i } else { 0 }", 16_777_217);
    expect("cell.x / 2", 3.5_f32);
    expect("cell.z ^ -1", 0.5_f32);
    expect("cell.x * 0.5", 3.5_f32);
    expect("cell.x + a", 9.0_f32);
    expect("mat2(cell.xy, cell.yz)", [[7.0_f32, -7.0], [-7.0, 2.0]]);
    expect("1 + 2", 3.0_f32);
}

#[test]
fn integers_wrap_as_rusts_do() {
    type Reference = fn(i32, i32) -> i32;
    let references: [(&str, Reference); 9] = [
        ("i + j", i32::wrapping_add),
        ("i - j", i32::wrapping_sub),
        ("i * j", i32::wrapping_mul),
        ("i % j", |i, j| i.checked_rem(j).unwrap_or(0)),
        ("-i", |i, _| i.wrapping_neg()),
        ("abs(i)", |i, _| i.wrapping_abs()),
        ("min(i, j) * sign(j)", |i, j| {
            i.min(j).wrapping_mul(j.signum())
        }),
        ("if i <= j { i } else { -2147483648 }", |i, j| {
            if i <= j { i } else { i32::MIN }
        }),
        ("dot(vec4(i), vec4(j))", |i, j| {
            i.wrapping_mul(j).wrapping_mul(4)
        }),
    ];
    let mut random = Random(1);
    let mut numbers = vec![0, 1, -1, i32::MIN, i32::MAX];
    numbers.extend((0..10).map(|_| (random.below(1 << 31) as i32).wrapping_mul(3)));
    for (source, reference) in references {
        let expr = parse(source);
        for &i in &numbers {
            for &j in &numbers {
                let names = |name: &str| Some(if name == "i" { i } else { j }.into());
                let found = expr.eval_typed(&Functions::default(), names);
                assert_eq!(found, Ok(reference(i, j).into()), "{source}: {i}, {j}");
            }
        }
    }
}

#[test]
fn one_f64_makes_every_fraction_one() {
    use std::f64::consts::{E, PI, TAU};
    expect("t * 0.1 + 1 / 3", TIME * 0.1 + 1.0 / 3.0);
    expect("t * pi + tau() + e()", TIME * PI + TAU + E);
    expect("i / 3 + t", 16_777_217.0 / 3.0 + TIME);
    expect("p + a", [3.0, 2.0 + 1e-9]);
    expect("m * p.x", [[1.0_f64, 2.0], [3.0, 4.0]]);
    expect(
        "round(p.x * vec2(0.5, 0.49999999999999994))",
        [1.0_f64, 0.0],
    );
    expect("t < 86400.1234568", true);
    for (source, expected) in [
        ("sin(t * tau * 440)", (TIME * TAU * 440.0).sin()),
        ("t ^ 0.3 + t ^ -2", TIME.powf(0.3) + TIME.powi(-2)),
        ("luminance(vec3(t, 0, 0))", TIME * 0.2126),
        ("log10(t) + atan2(t, 7)", TIME.log10() + TIME.atan2(7.0)),
    ] {
        let found = eval_with(source, &Functions::default()).to_numbers()[0];
        assert!(
            (found - expected).abs() <= 1e-14 * expected.abs(),
            "{source}: {found}"
        );
    }
}

#[test]
fn noise_in_f64_is_the_same_noise() {
    for call in [
        "noise(@, b)",
        "perlin(@, b)",
        "simplex(@, b)",
        "simplex3(@, b, c)",
        "hash(@)",
    ] {
        let [single, double] = ["0.375", "p.x * 0.375"].map(|argument| {
            eval_with(&call.replace('@', argument), &Functions::default()).to_numbers()[0]
        });
        assert!((single - double).abs() < 1e-5, "{call}");
    }
}

#[test]
fn a_hosts_function_keeps_an_f64_only_by_its_decomposition() {
    let third = |name| Function::new(name, ["a"], |a: f32| a / 3.0);
    let mut functions = Functions::default();
    functions.add(third("coarse")).unwrap();
    functions
        .add(third("fine").decomposition(parse("a / 3")))
        .unwrap();
    assert_eq!(eval_with("fine(t)", &functions), (TIME / 3.0).into());
    assert_eq!(
        eval_with("coarse(t)", &functions),
        f64::from(TIME as f32 / 3.0).into()
    );
}

#[test]
fn names_of_f32_alone_give_the_numbers_of_eval() {
    let functions = Functions::default();
    for expr in samples(Dialect::Full, 2000) {
        let plain = expr.eval(&functions, bound).unwrap();
        let typed = expr.eval_typed(&functions, typed_name).unwrap();
        let numbers: Vec<_> = typed
            .to_numbers()
            .iter()
            .map(|&number| number as f32)
            .collect();
        assert_eq!(bits(&numbers), bits(plain.as_slice()), "{expr}");
        assert_eq!(typed.value_type().shape, plain.value_type());
    }
}

#[test]
fn shapes_are_checked_as_ever() {
    let mask = |name: &str| (name == "mask").then_some(Element::Bool.shaped(Type::Vec2));
    let errors = parse("if mask { 1 } else { k }").check_typed(&Functions::default(), mask);
    let codes: Vec<_> = errors
        .unwrap_err()
        .iter()
        .map(|error| error.code())
        .collect();
    assert_eq!(codes, ["wrong-kind", "unknown-name"]);
}

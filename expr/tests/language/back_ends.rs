//! One suite, which every back end joins with a line at the end of this file.

use texgraph_expr::build::{call, let_in, var};
use texgraph_expr::typed::TypedValue;
use texgraph_expr::{Error, Expr, Field, Function, Functions, Type, Value};

use crate::properties::samples;
use crate::random::Dialect;
use crate::{NAMES, parse, shader};

/// A value for each variable.
pub(crate) type Case<'a> = Vec<(&'a str, Value)>;

/// The numbers of the result, for each case.
pub(crate) type Results = Result<Vec<Vec<f64>>, Vec<Error>>;

#[derive(Clone, Copy)]
struct BackEnd {
    /// Compiles an expression once, and runs it on cases that have the same names and types.
    run: fn(&Expr, &Functions, &[Case]) -> Results,
    promise: Promise,
}

#[derive(Clone, Copy, PartialEq)]
enum Promise {
    /// The bits of `Expr::eval`.
    Bits,
    /// Those bits for what rounds alike everywhere. Otherwise, five digits of a finite result.
    Shader,
    /// The bits of `Expr::eval_typed` in `f64` for what rounds alike everywhere, and otherwise twelve
    /// digits.
    #[cfg_attr(not(feature = "test-with-mlua"), expect(dead_code))]
    Doubles,
}

impl BackEnd {
    #[track_caller]
    fn value(self, expr: &Expr, functions: &Functions) -> Vec<f64> {
        let results = (self.run)(expr, functions, &[NAMES.to_vec()]);
        results
            .unwrap_or_else(|errors| panic!("{expr}: {errors:?}"))
            .remove(0)
    }

    /// Holds it to its promise.
    #[track_caller]
    fn agrees(self, expr: &Expr, dialect: Dialect, cases: &[Case]) {
        let results = (self.run)(expr, &Functions::default(), cases).unwrap();
        assert_eq!(results.len(), cases.len());
        for (case, found) in cases.iter().zip(results) {
            let expected = match self.promise {
                Promise::Doubles => in_doubles(expr, case),
                _ => in_singles(expr, case),
            };
            let is_kept = |(&found, &expected): (&f64, &f64)| match (self.promise, dialect) {
                _ if is_same(found, expected) => true,
                (Promise::Bits, _) | (_, Dialect::Exact) => false,
                (Promise::Shader, _) => !expected.is_finite() || is_near(found, expected, 1e-5),
                (Promise::Doubles, _) => is_near(found, expected, 1e-12),
            };
            assert!(
                found.len() == expected.len() && found.iter().zip(&expected).all(is_kept),
                "{expr} gives {found:?} for {expected:?}, with {:?}",
                &case[..2]
            );
        }
    }
}

fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

fn is_near(a: f64, b: f64, tolerance: f64) -> bool {
    (a - b).abs() <= tolerance * a.abs().min(b.abs()).max(1.0)
}

fn value_in(case: &Case, name: &str) -> Option<Value> {
    let (_, value) = case.iter().find(|&&(known, _)| known == name)?;
    Some(*value)
}

fn widen(numbers: &[f32]) -> Vec<f64> {
    numbers.iter().copied().map(f64::from).collect()
}

fn in_singles(expr: &Expr, case: &Case) -> Vec<f64> {
    let value = expr.eval(&Functions::default(), |name| value_in(case, name));
    widen(value.unwrap().as_slice())
}

/// Reading one `f64` makes every fraction one. The product makes a number of a condition.
fn in_doubles(expr: &Expr, case: &Case) -> Vec<f64> {
    let value = (expr.clone() * var("one")).eval_typed(&Functions::default(), |name| match name {
        "one" => Some(TypedValue::F64(1.0)),
        _ => value_in(case, name).map(TypedValue::F32),
    });
    value.unwrap().to_numbers()
}

pub(crate) fn variables<'a>(case: &Case<'a>) -> Vec<(&'a str, Type)> {
    let types = case.iter().map(|&(name, value)| (name, value.value_type()));
    types.collect()
}

fn values(case: &Case) -> Vec<Value> {
    case.iter().map(|&(_, value)| value).collect()
}

fn random_expressions_agree(back_end: BackEnd) {
    let cases = [NAMES.to_vec()];
    for expr in samples(Dialect::Exact, 1000) {
        back_end.agrees(&expr, Dialect::Exact, &cases);
    }
    for expr in samples(Dialect::Full, 1000) {
        if back_end.promise == Promise::Bits {
            back_end.agrees(&expr, Dialect::Full, &cases);
            continue;
        }
        // One operation magnifies the rounding of another, so fewer digits are left than of each.
        let found = back_end.value(&expr, &Functions::default());
        let expected = in_singles(&expr, &cases[0]);
        let is_kept = |(&a, &b): (&f64, &f64)| !b.is_finite() || is_near(a, b, 1e-4);
        assert!(
            found.len() == expected.len() && found.iter().zip(&expected).all(is_kept),
            "{expr} gives {found:?} for {expected:?}"
        );
    }
}

fn each_function_agrees_on_ordinary_and_extreme_numbers(back_end: BackEnd) {
    let mut numbers = vec![
        0.0, 1.0, -1.0, 0.5, -0.5, 0.05, -2.5, 3.0, 8.0, 1e-7, 1000.0,
    ];
    // WGSL leaves these to the device.
    if back_end.promise != Promise::Shader {
        numbers.extend([-0.0, 0.499_999_97, 25.0, 1e-40, 3e9, -3e9, 1e30, f32::MAX]);
        numbers.extend([f32::INFINITY, f32::NEG_INFINITY, f32::NAN]);
    }
    let mut cases = Vec::new();
    for &a in &numbers {
        for &b in &numbers {
            cases.push(vec![("a", a.into()), ("b", b.into())]);
        }
    }
    let exact = "a + b; a - b; a * b; a / b; a % b; -a; a - -1; a * -0 + b * 0; a < b; a <= b; \
        a == b; a != b; a && !b; a || b; if a { b } else { 2 }; abs(a); sign(a); floor(a); ceil(a); \
        round(a); trunc(a); fract(a); sqrt(a); min(a, b); max(a, b); saturate(a); step(a, b); \
        smoothstep(a, 1, b); a^3; a^-2; min(a, 1 / 0); max(a, 0 / 0); noise(a, b); perlin(a, b); \
        simplex(a, b); perlin3(a, b, a); simplex3(b, a, b); fbm(a, 0.3, b); hash(a, b)";
    let inexact = "sin(a); cos(a); tan(a); asin(a); acos(a); atan(a); atan2(a, b); sinh(a); \
        cosh(a); tanh(a); exp(a); exp2(a); ln(a); log2(a); log10(a); a^b; a^0.3; (-2)^a; \
        floor(log2(a))";
    for (dialect, sources) in [(Dialect::Exact, exact), (Dialect::Full, inexact)] {
        for source in sources.split(';') {
            back_end.agrees(&parse(source), dialect, &cases);
        }
    }
}

fn the_manuals_edge_cases_hold(back_end: BackEnd) {
    let manual = include_str!("../../README.md");
    let (_, table) = manual.split_once("| Expression | Value | Rule |").unwrap();
    let rows: Vec<_> = table
        .lines()
        .skip(2)
        .take_while(|row| !row.is_empty())
        .collect();
    assert!(rows.len() >= 12);
    for row in rows {
        let cells: Vec<_> = row.split('`').skip(1).step_by(2).collect();
        // Adding a variable to each literal keeps it from being folded.
        let expr = parse(cells[0]).rewrite(|node| {
            let is_literal = matches!(node.form(), texgraph_expr::tree::Form::Number(_));
            is_literal.then(|| node.to_expr() + var("zero"))
        });
        let expected = in_singles(&parse(cells[1]), &Vec::new());
        assert_eq!(
            back_end.value(&expr, &Functions::default()),
            expected,
            "{row}"
        );
    }
}

/// Adds a Lua form where there is a back end for it.
#[cfg_attr(not(feature = "lua"), expect(unused_variables))]
fn with_lua(function: Function, body: &str) -> Function {
    #[cfg(feature = "lua")]
    let function = function.lua(body);
    function
}

fn a_hosts_function_arrives_by_each_form(back_end: BackEnd) {
    let skew = |name| Function::new(name, ["p", "q"], |p: f32, q: f32| p - 2.0 * q);
    let spread = |name| {
        Function::new(
            name,
            ["m", "k", "p"],
            |m: [[f32; 2]; 2], k: f32, p: [f32; 3]| [[m[1][0], k], [p[2], m[0][1]]],
        )
    };
    let spread_body = "mat2(m[1].x, k, p.z, m[0].y)";
    let spread_parameters = [("m", Type::Mat2), ("k", Type::Float), ("p", Type::Vec3)];
    let mut functions = Functions::default();
    for function in [
        with_lua(
            skew("skew_native").wgsl("return p - 2.0 * q;"),
            "return p - 2 * q -- twice",
        ),
        skew("skew_split").decomposition(parse("p - 2 * q")),
        Function::from_expr(
            "skew_nested",
            &[("p", Type::Float), ("q", Type::Float)],
            parse("skew_native(p, q) + skew_split(2 * q, q)"),
        ),
        with_lua(
            spread("spread_native").wgsl("return mat2x2f(m[1].x, k, p.z, m[0].y);"),
            "return {m[3], k, p[3], m[2]}",
        ),
        spread("spread_split").decomposition(parse(spread_body)),
        Function::from_expr(
            "spread_nested",
            &spread_parameters,
            parse("spread_native(m, k, p)"),
        ),
    ] {
        functions.add(function).unwrap();
    }
    for form in ["native", "split", "nested"] {
        for (source, expected) in [
            ("skew_@(v, a) + skew_@(7, 3)", &[-2.0, -1.0, 0.0][..]),
            ("spread_@(m, c, v * 2)", &[3.0, 5.0, 6.0, 2.0]),
            // Two calls are under way at once, and the first is read again after the second.
            (
                "spread_@(m, a, v)[0] + spread_@(m * 2, skew_@(c, 1), v)[0] + spread_@(m, a, v)[1]",
                &[12.0, 7.0],
            ),
        ] {
            let expr = parse(&source.replace('@', form));
            assert_eq!(back_end.value(&expr, &functions), expected, "{expr}");
        }
    }
}

fn a_function_with_only_a_rust_form_runs_or_is_refused_by_name(back_end: BackEnd) {
    let mut functions = Functions::default();
    functions
        .add(Function::new("swap", ["p"], |[x, y]: [f32; 2]| [y, x]))
        .unwrap();
    assert_eq!(
        back_end.value(&parse("swap(vec2(1, 2)) * a"), &functions),
        [4.0, 2.0]
    );

    let results = (back_end.run)(&parse("1 + swap(u)"), &functions, &[NAMES.to_vec()]);
    if back_end.promise == Promise::Bits {
        return assert_eq!(results, Ok(vec![vec![-0.5, 1.25]]));
    }
    let [error] = &results.unwrap_err()[..] else {
        panic!()
    };
    assert_eq!((error.code(), error.span()), ("constant-only", 4..8));
    assert!(error.message().contains("`swap`"));
}

fn names_never_become_code(back_end: BackEnd) {
    let mut functions = Functions::default();
    let negate = Function::new("end", ["p"], |p: f32| -p).wgsl("return -p;");
    functions.add(with_lua(negate, "return -p")).unwrap();
    let awkward = [
        "end",
        "math",
        "floor",
        "v1",
        "p2",
        "ex_0",
        "fn",
        "größe",
        "",
        "a b",
        "]]",
        "\"\n",
        "0) error('run') --",
        "1; } fn main() {",
    ];
    for name in awkward {
        let local = format!("{name}{name}_");
        let body = call("floor", [call("end", [var(&local)])]) + var(name) * var("other");
        let expr = let_in(&local, var(name) + 0.25, body);
        let case = vec![(name, 2.0.into()), ("other", 10.0.into())];
        assert_eq!(
            (back_end.run)(&expr, &functions, &[case]),
            Ok(vec![vec![17.0]]),
            "{name}"
        );
    }
}

fn a_thousand_values_may_be_alive_at_once(back_end: BackEnd) {
    let names: Vec<_> = (0..1000).map(|index| format!("k{index}")).collect();
    let mut source = String::new();
    for (index, name) in names.iter().enumerate() {
        source += &format!("let {name} = a + {index};");
    }
    source += &names.join(" + ");
    assert_eq!(
        back_end.value(&parse(&source), &Functions::default()),
        [501_500.0]
    );
}

fn a_constant_or_a_bare_variable_is_a_whole_program(back_end: BackEnd) {
    for source in ["1 + 2", "a", "o", "vec3(a, a, -0)", "vec2(1 / 0, 0 / 0)"] {
        back_end.agrees(&parse(source), Dialect::Exact, &[NAMES.to_vec()]);
    }
}

fn field(expr: &Expr, functions: &Functions, cases: &[Case]) -> Result<Field, Vec<Error>> {
    Field::with_variables(expr, functions, &variables(&cases[0]), |_| None)
}

fn on_the_interpreter(expr: &Expr, functions: &Functions, cases: &[Case]) -> Results {
    let field = field(expr, functions, cases)?;
    let sample = |case| widen(field.sample([0.0; 3], &values(case)).unwrap().as_slice());
    Ok(cases.iter().map(sample).collect())
}

/// It is the caller who gives each name an identifier.
fn in_wgsl(expr: &Expr, functions: &Functions, cases: &[Case]) -> Results {
    let identifiers: Vec<_> = (0..cases[0].len())
        .map(|index| format!("in_{index}"))
        .collect();
    let wgsl = expr.to_wgsl(functions, |name| {
        let position = cases[0].iter().position(|&(known, _)| known == name)?;
        Some((
            cases[0][position].1.value_type(),
            identifiers[position].clone(),
        ))
    })?;
    let rename = |case| {
        identifiers
            .iter()
            .map(String::as_str)
            .zip(values(case))
            .collect()
    };
    let cases: Vec<Case> = cases.iter().map(rename).collect();
    let results = shader::run_each(&wgsl, &cases);
    Ok(results.iter().map(|numbers| widen(numbers)).collect())
}

#[cfg(feature = "cranelift")]
fn in_native_code(expr: &Expr, functions: &Functions, cases: &[Case]) -> Results {
    let native = expr.compile(functions, &variables(&cases[0]))?;
    let call = |case| widen(native.call(&values(case)).unwrap().as_slice());
    Ok(cases.iter().map(call).collect())
}

/// Makes a module with each test for one back end. They pass at once unless `$is_there`.
macro_rules! suite {
    ($module:ident, $run:expr, $promise:ident $(, $is_there:expr)?) => {
        mod $module {
            const BACK_END: super::BackEnd = super::BackEnd {
                run: $run,
                promise: super::Promise::$promise,
            };

            fn run(test: fn(super::BackEnd)) {
                $(if !$is_there {
                    return;
                })?
                test(BACK_END);
            }

            suite! {
                @tests
                random_expressions_agree
                each_function_agrees_on_ordinary_and_extreme_numbers
                the_manuals_edge_cases_hold
                a_hosts_function_arrives_by_each_form
                a_function_with_only_a_rust_form_runs_or_is_refused_by_name
                names_never_become_code
                a_thousand_values_may_be_alive_at_once
                a_constant_or_a_bare_variable_is_a_whole_program
            }
        }
    };
    (@tests $($test:ident)*) => {$(
        #[test]
        fn $test() {
            run(super::$test);
        }
    )*};
}

suite!(interpreter, super::on_the_interpreter, Bits);
suite!(wgsl, super::in_wgsl, Shader);
#[cfg(feature = "cranelift")]
suite!(cranelift, super::in_native_code, Bits);
#[cfg(feature = "test-with-mlua")]
suite!(lua_5_4, crate::lua::in_mlua, Doubles);
#[cfg(feature = "test-with-mlua")]
suite!(
    lua_5_1,
    crate::lua::in_lua_5_1,
    Doubles,
    crate::lua::is_installed("lua5.1")
);
#[cfg(feature = "test-with-mlua")]
suite!(
    luajit,
    crate::lua::in_luajit,
    Doubles,
    crate::lua::is_installed("luajit")
);

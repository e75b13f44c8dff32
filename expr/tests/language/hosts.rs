//! The functions that a host registers.

use texgraph_expr::{Field, Function, Functions, ScalarFn, Type, Value};

use crate::{bound, declared, errors, parse, shader};

/// `first - 2 * second`, under any name.
struct Skew(String);

impl ScalarFn<f32> for Skew {
    fn name(&self) -> &str {
        &self.0
    }

    fn arg_count(&self) -> usize {
        2
    }

    fn call(&self, arguments: &[f32]) -> f32 {
        arguments[0] - 2.0 * arguments[1]
    }
}

fn skew(name: &str) -> Skew {
    Skew(name.to_owned())
}

fn functions() -> Functions {
    let mut functions = Functions::default();
    functions.register(skew("alone")).unwrap();
    functions
        .register_wgsl(skew("loop"), &["p", "q"], "return p - 2.0 * q;")
        .unwrap();
    functions
        .register_decomposed(
            skew("split"),
            &["b", "a"],
            parse("let k = a * tau / pi; b - k"),
        )
        .unwrap();
    functions
        .register_decomposed(
            skew("größe"),
            &["p", "q"],
            parse("loop(p, q) + split(2 * q, q)"),
        )
        .unwrap();
    functions
}

#[test]
fn each_form_gives_one_value_everywhere() {
    let functions = functions();
    for name in ["loop", "split", "größe"] {
        let expr = parse(&format!("let k = 1; {name}(v, a) + k"));
        assert_eq!(
            expr.eval(&functions, bound),
            Ok(Value::Vec3([-2.0, -1.0, 0.0]))
        );
        let wgsl = expr.to_wgsl(&functions, declared).unwrap();
        assert_eq!(shader::run(&wgsl), [-2.0, -1.0, 0.0]);
        assert_eq!(wgsl.helpers().is_empty(), name == "split");
    }
}

#[test]
fn a_function_alone_needs_constants_only_in_wgsl() {
    let functions = functions();
    assert_eq!(
        shader::run(
            &parse("a * alone(7, 1 + 1)")
                .to_wgsl(&functions, declared)
                .unwrap()
        ),
        [6.0]
    );
    let found = errors("alone(v, 1) + alone(1, a)", &functions);
    let found: Vec<_> = found
        .iter()
        .map(|error| (error.code(), error.span()))
        .collect();
    assert_eq!(found, [("constant-only", 0..5), ("constant-only", 14..19)]);
    let field = Field::new(&parse("alone(x, y)"), &functions, |_| None).unwrap();
    assert_eq!(field.sample_2d([7.0, 1.0]), Value::Float(5.0));
}

#[test]
fn bad_registrations_are_refused_and_change_nothing() {
    let mut functions = functions();
    for (name, parameters, body, words) in [
        ("sin", &["p", "q"][..], "p", "already"),
        ("alone", &["p", "q"], "p", "already"),
        ("a b", &["p", "q"], "p", "cannot be the name"),
        ("f", &["p"], "p", "for each argument"),
        ("f", &["p", "p"], "p", "two parameters"),
        ("f", &["p", "q"], "f(q, p)", "itself"),
        ("f", &["p", "q"], "later(q, p)", "unknown function"),
        ("f", &["p", "q"], "r", "unknown name"),
        ("f", &["p", "q"], "vec2(p, q)", "must give a number"),
        ("f", &["p", "q"], "alone(p, q)", "only on constants"),
    ] {
        let error = functions
            .register_decomposed(skew(name), parameters, parse(body))
            .unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
    assert_eq!(
        functions.names().count(),
        Functions::default().names().count() + 4
    );
}

#[test]
fn exploding_and_deep_decompositions_hit_a_limit() {
    // The second grows only in the work of writing it out, and the third only in depth.
    for pattern in ["F(F(p, q), q)", "let k = F(p, q); F(p, q)", "F(q, p)"] {
        let mut functions = Functions::default();
        functions
            .register_decomposed(skew("f0"), &["p", "q"], parse("p - 2 * q"))
            .unwrap();
        let error = (1..64).find_map(|level| {
            let body = parse(&pattern.replace('F', &format!("f{}", level - 1)));
            functions
                .register_decomposed(skew(&format!("f{level}")), &["p", "q"], body)
                .err()
        });
        assert_eq!(error.unwrap().code(), "limit");
    }
}

#[test]
fn a_clone_is_unaffected_by_later_registrations() {
    let before = Functions::default();
    let mut after = before.clone();
    after.register(skew("skew")).unwrap();
    assert_eq!(errors("skew(1, 2)", &before)[0].code(), "unknown-function");
    assert_eq!(
        errors("skwe(1, 2)", &after)[0].help(),
        Some("did you mean `skew`?")
    );
}

#[test]
fn a_function_wins_over_a_later_standard_one_of_its_name() {
    for name in ["color", "luminance", "hash", "any", "all"] {
        let mut functions = Functions::default();
        functions
            .register_decomposed(skew(name), &["p", "q"], parse("p - 2 * q"))
            .unwrap();
        let expr = parse(&format!("{name}(v, a)"));
        assert_eq!(
            expr.eval(&functions, bound),
            Ok(Value::Vec3([-3.0, -2.0, -1.0]))
        );
        let wgsl = expr.to_wgsl(&functions, declared).unwrap();
        assert_eq!(shader::run(&wgsl), [-3.0, -2.0, -1.0]);
        assert_eq!(functions.names().filter(|known| *known == name).count(), 1);
    }
}

#[test]
fn a_decomposition_keeps_the_standard_function_that_it_was_given() {
    let mut functions = Functions::default();
    functions
        .register_decomposed(skew("early"), &["p", "q"], parse("p - 2 * q * any(q)"))
        .unwrap();
    functions.register(skew("any")).unwrap();
    let wgsl = parse("early(c, a)").to_wgsl(&functions, declared).unwrap();
    assert_eq!(shader::run(&wgsl), [1.0]);
}

fn stretch(name: &str) -> Function {
    Function::new(name, ["p", "k"], |[x, y]: [f32; 2], k: f32| [x * k, y, k])
}

#[test]
fn a_function_of_vectors_takes_exactly_its_types() {
    let mut functions = Functions::default();
    functions.add(stretch("stretch")).unwrap();
    assert_eq!(
        parse("stretch(u, a).zyx").eval(&functions, bound),
        Ok(Value::Vec3([2.0, -1.5, 0.5]))
    );
    let found = errors("stretch(v, 1) + stretch(u) + stretch(k, 1).w", &functions);
    let found: Vec<_> = found.iter().map(|error| error.message()).collect();
    assert_eq!(
        found,
        [
            "`stretch` takes a vec2 and a number, but is given a vec3 and a number",
            "`stretch` takes 2 arguments, but is given 1",
            "unknown name `k`",
            "a vec3 has no `.w`",
        ]
    );
}

#[test]
fn a_decomposition_must_give_the_functions_type() {
    let wrong = stretch("stretch").decomposition(parse("p * k"));
    let error = Functions::default().add(wrong).unwrap_err();
    assert!(
        error
            .message()
            .ends_with("must give a vec3, but gives a vec2"),
        "{error}"
    );
}

#[test]
fn a_missing_form_within_a_decomposition_is_reported_in_the_users_text() {
    let mut functions = Functions::default();
    functions.add(stretch("inner")).unwrap();
    let body = parse("1 + 2 + 3 + 4 + inner(p, 2)");
    let outer = Function::from_expr("outer", &[("p", Type::Vec2)], body);
    functions.add(outer).unwrap();
    let [error] = &errors("outer(u)", &functions)[..] else {
        panic!()
    };
    assert!(error.message().starts_with("`inner` works only"), "{error}");
    assert_eq!(error.span(), 0..8);
}

#[test]
fn a_decomposition_that_explodes_behind_other_forms_hits_the_limit() {
    let mut functions = Functions::default();
    let error = (0..32).find_map(|level| {
        let body = match level {
            0 => "p".to_owned(),
            _ => "F(p) + F(1) * F(2)".replace('F', &format!("f{}", level - 1)),
        };
        let function = Function::new(&format!("f{level}"), ["p"], |p: f32| p);
        functions
            .add(function.wgsl("return p;").decomposition(parse(&body)))
            .err()
    });
    assert_eq!(error.unwrap().code(), "limit");
}

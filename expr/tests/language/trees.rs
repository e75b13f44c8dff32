//! The public tree: walking, rewriting, folding and the tagged form.

use serde::{Deserialize, Serialize};
use texgraph_expr::build::{binary, call, if_else, let_in, number, var};
use texgraph_expr::tree::{Form, Node};
use texgraph_expr::{Expr, Functions, Known, Type, expr};

use crate::properties::samples;
use crate::random::Dialect;
use crate::{bits, bound, parse};

/// Builds a node again from nothing but its form.
fn rebuilt(node: Node) -> Expr {
    match node.form() {
        Form::Number(value) => number(value),
        Form::Free(name) | Form::Local(name) => var(name),
        Form::Negate(a) => -rebuilt(a),
        Form::Not(a) => !rebuilt(a),
        Form::Binary(operator, a, b) => binary(operator, rebuilt(a), rebuilt(b)),
        Form::If(condition, a, b) => if_else(rebuilt(condition), rebuilt(a), rebuilt(b)),
        Form::Let(name, value, body) => let_in(name, rebuilt(value), rebuilt(body)),
        Form::Swizzle(a, letters) => rebuilt(a).swizzle(letters),
        Form::Index(a, index) => rebuilt(a).element(index),
        Form::Call(name, arguments) => call(name, arguments.into_iter().map(rebuilt)),
        other => panic!("{other:?}"),
    }
}

#[test]
fn forms_say_all_that_there_is_to_a_tree() {
    for built in samples(Dialect::Full, 500) {
        for expr in [parse(&built.to_string()), built] {
            assert_eq!(rebuilt(expr.root()), expr);
            assert_eq!(expr.rewrite(|node| Some(node.to_expr())), expr);
        }
    }
}

#[test]
fn nodes_come_after_their_children_with_their_spans() {
    let source = "let k = a; max(k, 2) * v.x";
    let expr = parse(source);
    let tokens: Vec<_> = expr.nodes().map(|node| &source[node.span()]).collect();
    assert_eq!(tokens, ["a", "k", "2", "max", "v", "x", "*", "k"]);
    assert_eq!(expr.nodes().nth(1).unwrap().form(), Form::Local("k"));
}

#[test]
fn a_rewrite_tells_free_names_from_bound_ones_and_is_scoped_as_text() {
    let rewritten = parse("a + (let a = a; a * b)").rewrite(|node| match node.form() {
        Form::Free("a") => Some(parse("c + 1")),
        Form::Free("b") => Some(var("a")),
        _ => None,
    });
    assert_eq!(rewritten, parse("c + 1 + (let a = c + 1; a * a)"));
}

fn folded(source: &str) -> String {
    let known = |name: &str| match name {
        "a" => bound(name).map(Known::Value),
        "tau" => Some(Known::Type(Type::Float)),
        _ => Some(Known::Type(bound(name)?.value_type())),
    };
    parse(source).fold(&Functions::default(), known).to_string()
}

#[test]
fn folding_computes_what_it_can_and_keeps_errors() {
    for (source, expected) in [
        ("x * (a + 1)", "x * 3"),
        ("vec2(a, 1 - a).yx * x", "vec2(-1, 2) * x"),
        ("pi * 0 + tau", "0 + tau"),
        (
            "let k = a * a; let j = k * x; j + k",
            "let j = 4 * x; j + 4",
        ),
        ("let k = b; let k = 1; k + x", "let k = b; 1 + x"),
        ("let k = b; 1 + 1", "2"),
        ("if a > 1 then b else c", "b"),
        ("if a < 1 then v else b", "vec3(b)"),
        ("(if a then 1 else u) * 2", "vec2(2, 2)"),
        // The type of `x` would decide that of the result.
        ("if a then b else x", "if 2 then b else x"),
        (
            "if a then b else length(u + v)",
            "if 2 then b else length(u + v)",
        ),
        ("let k = nope(1); 1 + 1", "let k = nope(1); 2"),
        ("a.x + sin(1, 1 + 1)", "(2).x + sin(1, 2)"),
    ] {
        assert_eq!(folded(source), expected);
    }
}

#[test]
fn folding_changes_no_bit() {
    let functions = Functions::default();
    let value_of = |expr: &Expr| bits(expr.eval(&functions, bound).unwrap().as_slice());
    for expr in samples(Dialect::Full, 1500) {
        let partly = expr.fold(&functions, |name| match name {
            "a" | "zero" | "u" | "m" => bound(name).map(Known::Value),
            "b" => None,
            _ => Some(Known::Type(bound(name)?.value_type())),
        });
        assert_eq!(value_of(&partly), value_of(&expr), "{expr}");
        let wholly = expr.fold(&functions, |name| bound(name).map(Known::Value));
        assert_eq!(value_of(&wholly), value_of(&expr), "{expr}");
        assert_eq!(wholly.free_names().count(), 0);
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct Tagged(#[serde(with = "texgraph_expr::tagged")] Expr);

fn through_json(expr: &Expr) -> Expr {
    let json = serde_json::to_string(&Tagged(expr.clone())).unwrap();
    serde_json::from_str::<Tagged>(&json).unwrap().0
}

#[test]
fn the_tagged_form_reads_back() {
    let unusual = [
        var("a + b"),
        parse("1e999"),
        Expr::parse_recovering("a b +").0,
    ];
    for expr in samples(Dialect::Full, 500).chain(unusual) {
        assert_eq!(through_json(&expr), expr);
    }
    let json = r#"[{"number": -2}, {"bind": "k"}, {"name": "k"}, "not",
        {"call": {"name": "abs", "arguments": 1}}, "unbind"]"#;
    let Tagged(read) = serde_json::from_str(json).unwrap();
    assert_eq!(read, parse("let k = -2; abs(!k)"));
}

#[test]
fn nodes_that_make_no_tree_are_refused() {
    for nodes in [
        "",
        "A, A",
        r#"A, {"binary": "add"}"#,
        r#"A, {"bind": "k"}"#,
        r#"A, A, "unbind""#,
        r#"A, {"bind": "k"}, A, {"binary": "add"}"#,
        r#"A, {"bind": "k"}, A, {"bind": "j"}, "unbind""#,
        r#"{"call": {"name": "f", "arguments": 18446744073709551615}}"#,
    ] {
        let json = format!("[{}]", nodes.replace('A', r#"{"name": "a"}"#));
        assert!(serde_json::from_str::<Tagged>(&json).is_err(), "{json}");
    }
}

#[test]
fn no_tree_is_too_deep() {
    let deep = (0..50_000).fold(var("a"), |inner, _| -(inner + 0.0));
    assert_eq!(through_json(&deep), deep);
    assert_eq!(deep.rewrite(|_| None), deep);
    let known = |name: &str| bound(name).map(Known::Value);
    assert_eq!(deep.fold(&Functions::default(), known), parse("2"));
}

#[test]
fn a_literal_keeps_its_digits_and_its_nearest_f32() {
    let long = parse("0.123456789012");
    assert_eq!(long.to_string(), "0.12345679");
    assert_eq!(format!("{long:#}"), "0.123456789012");
    assert_eq!(format!("{:#}", expr!(0.123456789012)), "0.123456789012");
    assert_eq!(Expr::from(0.1).root().form(), Form::Number(0.1));

    // As an `f64` this lies halfway between two `f32`s, though the text is nearer the greater.
    assert_eq!(parse("16777217.000000000001"), Expr::from(16_777_218.0));
}

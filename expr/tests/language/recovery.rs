//! The parse that goes on after an error.

use texgraph_expr::tree::Form;
use texgraph_expr::{Expr, Functions};

use crate::bound;
use crate::random::Random;

#[test]
fn what_was_understood_is_kept_and_each_mistake_is_reported_once() {
    for (source, understood, marked) in [
        ("a + b", "a + b", &[][..]),
        ("", "?", &[""]),
        ("a +", "a + ?", &["+"]),
        ("1 + * 2 + / 3", "1 + ? * 2 + ? / 3", &["*", "/"]),
        ("sin(cos(a", "sin(cos(a))", &["("]),
        ("mix(a b, c, t)", "mix(?(a, b), c, t)", &["b"]),
        ("max(a, , b) + 2x", "max(a, ?, b) + ?", &[",", "2x"]),
        ("uv. + 1", "?(uv) + 1", &["+"]),
        ("v[i] * 2", "?(v, i) * 2", &["i"]),
        ("a ** 2 + $b", "a^2 + b", &["**", "$"]),
        ("a) * b", "a * b", &[")"]),
        ("(a, b) * c", "?(a, b) * c", &[","]),
        ("if a { b }", "if a then b else ?", &["}"]),
        ("if a b else c", "if a then b else c", &["b"]),
        ("let k = a k * 2", "let k = a; k * 2", &["k"]),
        ("let k = ; k", "let k = ?; k", &[";"]),
        ("1 + let k = a; k", "1 + (let k = a; k)", &["let"]),
        (
            "1 + if a then b else c",
            "1 + (if a then b else c)",
            &["if"],
        ),
    ] {
        let (expr, errors) = Expr::parse_recovering(source);
        assert_eq!(expr.to_string(), understood, "{source}");
        let found: Vec<_> = errors.iter().map(|error| &source[error.span()]).collect();
        assert_eq!(found, marked, "{source}");
    }
}

#[test]
fn a_recovered_tree_can_be_checked_but_not_run_or_saved() {
    let source = "let k = a; nope * (k + )";
    let (expr, _) = Expr::parse_recovering(source);
    let names: Vec<_> = expr.free_names().collect();
    assert_eq!(names, [("a", 8..9), ("nope", 11..15)]);

    let errors = expr.eval(&Functions::default(), bound).unwrap_err();
    let codes: Vec<_> = errors.iter().map(|error| error.code()).collect();
    assert_eq!(codes, ["unknown-name", "bad-expression"]);
    assert!(serde_json::to_string(&expr).is_err());
}

#[test]
fn any_run_of_tokens_gives_a_tree_that_has_all_its_names() {
    let tokens = [
        "(", ")", "[", "]", "{", "}", ",", ";", "=", "-", "^", "<", "*", "!", "let k", "if",
        "then", "else", "a", "a", "f(", ".x", "1", "2x", "é$", "**",
    ];
    let mut random = Random(5);
    for round in 0..20_000 {
        let picked: Vec<_> = (0..round % 24).map(|_| random.pick(&tokens)).collect();
        let source = picked.join(" ");
        let (expr, errors) = Expr::parse_recovering(&source);

        let mut spans = errors.iter().map(|error| error.span());
        assert!(spans.all(|span| source.get(span).is_some()), "{source}");
        assert!(expr.nodes().all(|node| source.get(node.span()).is_some()));
        let is_a = |form: &Form| matches!(form, Form::Free("a") | Form::Call("a", _));
        let kept = expr.nodes().map(|node| node.form()).filter(is_a).count();
        assert_eq!(kept, source.matches('a').count(), "{source}: {expr}");
        if expr.to_string().contains('?') {
            assert_ne!(errors, [], "{source}");
            assert!(expr.eval(&Functions::default(), bound).is_err());
        }
    }
}

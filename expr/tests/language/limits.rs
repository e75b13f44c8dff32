//! The limits on length, nesting and operations, and what is long without nesting.

use texgraph_expr::build::var;
use texgraph_expr::{Expr, Functions, Value};

use crate::{bound, errors, eval, parse, shader, to_wgsl};

fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new()
        .stack_size(1 << 20)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}

fn codes(source: &str) -> Vec<&'static str> {
    errors(source, &Functions::default())
        .iter()
        .map(|error| error.code())
        .collect()
}

#[test]
fn long_chains_are_not_nesting() {
    on_a_small_stack(|| {
        for (source, expected) in [
            (format!("a{}", "+a".repeat(29_999)), 60_000.0),
            (format!("a{}", "*1".repeat(29_999)), 2.0),
            (format!("{}a", "let a=a+1;".repeat(6000)), 6002.0),
            (format!("{}a", "if 0 then 1 else ".repeat(3000)), 2.0),
            (format!("{}{{a}}", "if 0 { 1 } else ".repeat(3000)), 2.0),
            (format!("u{}.x", ".yx".repeat(20_000)), 0.25),
        ] {
            let expr = parse(&source);
            assert_eq!(parse(&expr.clone().to_string()), expr);
            assert_eq!(eval(&source), Value::Float(expected));
        }
    });
}

#[test]
fn a_built_tree_may_be_any_depth() {
    on_a_small_stack(|| {
        let deep = (0..50_000).fold(var("a"), |inner, _| -(inner + 0.0));
        assert_eq!(
            deep.eval(&Functions::default(), bound),
            Ok(Value::Float(2.0))
        );
        assert!(deep.to_string().ends_with("+0)+0)"));
        assert!(serde_json::to_string(&deep).is_err());
    });
}

#[test]
fn nesting_stops_at_128() {
    on_a_small_stack(|| {
        for (open, close) in [
            ("(", ")"),
            ("abs(", ")"),
            ("-", ""),
            ("not ", ""),
            ("1^", ""),
            ("if a then ", " else b"),
            ("if a { ", " } else { b }"),
            ("if a { b } else { ", " }"),
            ("1 + if ", " { a } else { b }"),
        ] {
            let nested = |depth| format!("{}a{}", open.repeat(depth), close.repeat(depth));
            assert_eq!(codes(&nested(128)), [""; 0], "{open}");
            assert_eq!(codes(&nested(129)), ["limit"], "{open}");
            assert_eq!(codes(&nested(3000)), ["limit"], "{open}");
        }
    });
}

#[test]
fn text_stops_at_64_kib() {
    let padded = |length: usize| format!("1{}", " ".repeat(length - 1));
    assert!(Expr::parse(&padded(65_536)).is_ok());
    assert_eq!(codes(&padded(65_537)), ["limit"]);
}

#[test]
fn wgsl_stops_at_10_000_operations() {
    let sum = |additions| format!("a{}", "+b".repeat(additions));
    assert_eq!(to_wgsl(&sum(10_000)).operation_count(), 10_000);
    assert_eq!(shader::run(&to_wgsl(&sum(2000))), [6002.0]);
    assert_eq!(codes(&sum(10_001)), ["limit"]);
    assert_eq!(
        codes(&format!("{}a", "let a=perlin(a,b);".repeat(200))),
        ["limit"]
    );
    assert_eq!(
        codes(&format!("{}w", "let w=fbm(w,w,a);".repeat(3000))),
        ["limit"]
    );
    assert_eq!(codes(&format!("{}a", "1+".repeat(30_000))), [""; 0]);
}

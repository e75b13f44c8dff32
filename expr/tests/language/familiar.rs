//! The spellings that people bring from Rust and WGSL.

use texgraph_expr::{Value, expr};

use crate::{eval, parse};

#[test]
fn each_spelling_makes_the_tree_that_words_do() {
    for (familiar, words) in [
        ("a && b || !c", "a and b or not c"),
        ("a||b&&c", "a or (b and c)"),
        ("!a < b", "(not a) < b"),
        ("!!a != b", "not not a != b"),
        ("if a < b { 1 } else { 2 }", "if a < b then 1 else 2"),
        (
            "if a {1} else if b {2} else {3}",
            "if a then 1 else if b then 2 else 3",
        ),
        (
            "if a { let k = b; k } else { c }",
            "if a then (let k = b; k) else c",
        ),
        ("if a { u } else { v }.x * 2", "(if a then u else v).x * 2"),
        (
            "1 + if a { b } else { c } * 2",
            "1 + (if a then b else c) * 2",
        ),
        (
            "if if a {b} else {c} {1} else {2}",
            "if (if a then b else c) then 1 else 2",
        ),
        (
            "if a then if b {1} else {2} else 3",
            "if a then (if b then 1 else 2) else 3",
        ),
        (
            "if a then 1 else if b {2} else {3} + 4",
            "if a then 1 else (if b then 2 else 3) + 4",
        ),
        ("let k = { let j = a; j }; k", "let k = (let j = a; j); k"),
        ("// one\n// two\r\na / // if (\n b // three", "a / b"),
    ] {
        assert_eq!(parse(familiar), parse(words), "{familiar}");
    }
}

#[test]
fn the_macro_reads_them_alike() {
    let built = expr!(
        // Only bright texels.
        2 * if !(luminance(c) < 0.5) && any(v > 1) || all(v) {
            color(v, hash(u))
        } else {
            0
        }
    );
    let text = "// Only bright texels.
        2 * if !(luminance(c) < 0.5) && any(v > 1) || all(v) { color(v, hash(u)) } else { 0 }";
    assert_eq!(built, parse(text));
}

#[test]
fn a_functions_name_is_still_free_for_a_value() {
    let source = "let color = 1; let hash = 2; let all = 3; let any = 4; let luminance = 5;
        color(color, hash, all, any) * luminance";
    assert_eq!(eval(source), Value::Vec4([5.0, 10.0, 15.0, 20.0]));
}

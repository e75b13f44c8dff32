//! Each error and warning, with its code, its span and its words.

use texgraph_expr::Functions;

use crate::{errors, parse};

/// Each expected error is a code, the text under its span, and some words of its message or help.
#[track_caller]
fn check(source: &str, expected: &[(&str, &str, &str)]) {
    let found = errors(source, &Functions::default());
    assert_eq!(found.len(), expected.len(), "{source}: {found:?}");
    for (error, &(code, text, words)) in found.iter().zip(expected) {
        assert_eq!(
            (error.code(), &source[error.span()]),
            (code, text),
            "{source}: {error}"
        );
        assert!(
            format!("{error} {}", error.help().unwrap_or("")).contains(words),
            "{source}: {error:?}"
        );
    }
}

#[test]
fn syntax() {
    for (source, text, words) in [
        (" ", " ", "empty"),
        ("1 + * 2", "*", "expected a value, but found `*`"),
        ("a + ", "+", "ends here"),
        ("sin(a", "(", "never closed"),
        ("a)", ")", "closes no bracket"),
        ("a b", "b", "expected an operator"),
        ("2a", "2a", "not a number"),
        ("1.2.3", "1.2.3", "not a number"),
        ("a ** 2", "**", "a^b"),
        ("a & b", "&", "a && b"),
        ("a /* b */", "/*", "//"),
        ("// nothing", "// nothing", "empty"),
        ("a + // b", "+", "ends here"),
        ("if a { b }", "}", "`else`"),
        ("if a { b } else c", "c", "`{`"),
        ("if a { b else { c }", "else", "`}`"),
        ("if a b else c", "b", "`then` or `{`"),
        ("a − b", "−", "minus"),
        ("a = b", "=", "=="),
        ("a < b + 1 < c", "<", "do not chain"),
        ("a or b == c * 2 >= a", ">=", "do not chain"),
        ("(1, 2)", ",", "vec2"),
        ("1 + if a then b else c", "if", "brackets"),
        ("if a then b", "b", "`else`"),
        ("let if = 1; 2", "if", "a name"),
        ("v[a]", "a", "whole number"),
        ("v.xg", "xg", "not a swizzle"),
        ("clamp(a, 1)", "clamp", "takes 3 arguments, but is given 2"),
    ] {
        check(source, &[("bad-expression", text, words)]);
    }
}

#[test]
fn kinds() {
    for (source, text, words) in [
        ("u + v", "+", "a vec2 and a vec3"),
        ("m + 1", "+", "a mat2 and a number"),
        ("m * v", "*", "a mat2 and a vec3"),
        ("m / 2", "/", "matrix"),
        ("sin(m)", "sin", "mat2"),
        ("mix(u, 1, v)", "mix", "a vec2 and a vec3"),
        ("u.z", "z", "a vec2 has no"),
        ("a.x", "x", "a number has no"),
        ("m.x", "x", "column"),
        ("v[3]", "3", "0 to 2"),
        ("if u then 1 else 2", "if", "condition"),
        ("if a then u else v", "if", "branch"),
        ("vec3(u, u)", "vec3", "given 4"),
        ("vec2()", "vec2", "given 0"),
        ("vec4(m)", "vec4", "matrix"),
        ("mat2(w)", "mat2", "columns"),
        ("dot(u, v)", "dot", "one size"),
        ("cross(u, u)", "cross", "vec3"),
        ("color(u)", "color", "red, green, blue"),
        ("color(m)", "color", "a mat2"),
        ("luminance(u)", "luminance", "a colour or a grey"),
        ("hash(v, u)", "hash", "one to four"),
        ("hash()", "hash", "nothing"),
        ("any(m)", "any", "a vector"),
    ] {
        check(source, &[("wrong-kind", text, words)]);
    }
}

#[test]
fn independent_errors_are_all_reported_and_no_others() {
    check(
        "smothstep(0, 1, größe) + (u + v).w * nope",
        &[
            (
                "unknown-function",
                "smothstep",
                "did you mean `smoothstep`?",
            ),
            ("unknown-name", "größe", ""),
            ("wrong-kind", "+", ""),
            ("unknown-name", "nope", ""),
        ],
    );
    check(
        "let k = nope; vec3(k, k).x + sin(k).y + k * m",
        &[("unknown-name", "nope", "")],
    );
    check(
        "vec2(nope, 1) + v",
        &[("unknown-name", "nope", ""), ("wrong-kind", "+", "")],
    );
    check("(let k = 1; k) + k", &[("unknown-name", "k", "")]);
}

#[test]
fn only_a_bare_minus_before_a_power_is_ambiguous() {
    let expr = parse("1 + -sin(a)^2");
    assert_eq!(
        expr.warnings()
            .iter()
            .map(|warning| (warning.code(), warning.span()))
            .collect::<Vec<_>>(),
        [("ambiguous", 4..12)]
    );
    for clear in ["(-a)^2", "-(a^2)", "1 - a^2", "a^-2"] {
        assert_eq!(parse(clear).warnings(), []);
    }
}

//! Expressions that are built in Rust, printed and serialised.

use texgraph_expr::build::{clamp, let_in, var, vec2};
use texgraph_expr::{Error, Expr, Field, Functions, Value, expr};

use crate::{bits, bound, parse};

#[test]
fn operators_build_the_tree_that_text_does() {
    assert_eq!(2.0 * var("a") - -1.5, parse("2*a - -1.5"));
    assert_eq!(
        clamp(vec2(var("a"), 1.0).swizzle("yx"), 0.0, 1.0),
        parse("clamp(vec2(a,1).yx, 0, 1)")
    );
    assert_eq!(
        let_in("k", var("k"), parse("(let j = k; j + k) + (let k = k; k)")),
        parse("let k = k; (let j = k; j + k) + (let k = k; k)")
    );
}

#[test]
fn the_macro_builds_the_tree_that_text_does() {
    let part = parse("a + b");
    let scale = Value::Vec2([1.0, -2.0]);
    assert_eq!(
        expr!(-a * -2 + 1e-3 % (b - c)),
        parse("-a * -2 + 1e-3 % (b - c)")
    );
    assert_eq!(
        expr!(a + 1 <= b * 2 && !c || a != b),
        parse("a + 1 <= b * 2 and not c or a != b")
    );
    assert_eq!(
        expr!(-mix(v.zy, u, pi())[1].pow(a + 1)),
        parse("-(mix(v.zy, u, pi())[1]^(a + 1))")
    );
    assert_eq!(expr!(#part * #scale), parse("(a + b) * vec2(1, -2)"));
    let built = expr!(
        let k = a > 1;
        let j = k;
        if k { 1 } else if j == 2 { let i = 3; i } else { max(k, j,) }
    );
    let text = "let k = a > 1; let j = k;
        if k then 1 else if j == 2 then (let i = 3; i) else max(k, j)";
    assert_eq!(built, parse(text));
}

#[test]
fn any_number_survives_printing() {
    for number in [
        0.1,
        -0.0,
        1e-45,
        f32::MAX,
        16_777_216.0,
        f32::NEG_INFINITY,
        f32::NAN,
    ] {
        let value = parse(&Expr::from(number).to_string())
            .eval(&Functions::default(), bound)
            .unwrap();
        assert_eq!(bits(value.as_slice()), bits(&[number]));
    }
}

#[test]
fn serde_uses_the_source_text() {
    let expr: Expr = serde_json::from_str(r#""a+  (1e-3)""#).unwrap();
    assert_eq!(serde_json::to_string(&expr).unwrap(), r#""a+  (1e-3)""#);
    assert_eq!(
        serde_json::to_string(&(expr * 2.0)).unwrap(),
        r#""(a + 0.001) * 2""#
    );
    assert!(
        serde_json::from_str::<Expr>(r#""a +""#)
            .unwrap_err()
            .to_string()
            .contains("expected a value")
    );
    assert!(serde_json::to_string(&var("a + b")).is_err());
}

const _: () = {
    const fn shareable<T: Send + Sync + Clone>() {}
    shareable::<(Expr, Functions, Field, Error)>();
};

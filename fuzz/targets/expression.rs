//! The input is an expression. It must print as itself, and whatever is well typed must evaluate and be valid WGSL.
#![no_main]

use naga::valid::{Capabilities, ValidationFlags, Validator};
use texgraph::expr::{Expr, Functions, Value};

const NAMES: [(&str, Value); 8] = [
    ("a", Value::Float(2.0)),
    ("b", Value::Float(-0.5)),
    ("x", Value::Float(0.0)),
    ("uv", Value::Vec2([0.25, -1.5])),
    ("v", Value::Vec3([1.0, 2.0, 3.0])),
    ("w", Value::Vec4([0.5, -2.0, 4.0, 1e30])),
    ("m", Value::Mat2([[1.0, 2.0], [3.0, 4.0]])),
    (
        "n",
        Value::Mat3([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [2.0, 0.0, 0.0]]),
    ),
];

fn value(name: &str) -> Option<Value> {
    NAMES
        .iter()
        .find(|(known, _)| *known == name)
        .map(|&(_, value)| value)
}

libfuzzer_sys::fuzz_target!(|source: &str| {
    let Ok(expr) = Expr::parse(source) else {
        return;
    };
    let printed = expr.to_string();
    match Expr::parse(&printed) {
        Ok(again) => assert_eq!(again, expr),
        // Words and brackets can be longer, and nest deeper, than the symbols and braces were.
        Err(error) if error.code() == "limit" => {}
        Err(error) => panic!("{printed}: {error}"),
    }

    let functions = Functions::default();
    let kind = expr
        .check(&functions, |name| Some(value(name)?.value_type()))
        .ok();
    assert_eq!(
        expr.eval(&functions, value)
            .ok()
            .map(|result| result.value_type()),
        kind
    );

    let Ok(wgsl) = expr.to_wgsl(&functions, |name| {
        Some((value(name)?.value_type(), name.to_owned()))
    }) else {
        return;
    };
    assert_eq!(Some(wgsl.result_type()), kind);
    let parameters: String = NAMES
        .iter()
        .map(|(name, value)| format!("{name}: {}, ", value.value_type().wgsl()))
        .collect();
    let helpers = wgsl.helpers();
    let result_type = wgsl.result_type().wgsl();
    let text = format!(
        "{helpers}fn main({parameters}) -> {result_type} {{\n{}return {};\n}}",
        wgsl.statements(),
        wgsl.result()
    );
    let module = naga::front::wgsl::parse_str(&text)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&text)));
    if let Err(error) =
        Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module)
    {
        panic!("{}", error.emit_to_string(&text));
    }
});

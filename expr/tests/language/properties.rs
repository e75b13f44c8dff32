//! What holds for any expression, tried on seeded random ones and against dew.

use std::collections::HashMap;

use texgraph_expr::build::let_in;
use texgraph_expr::{Expr, Functions, Value};

use crate::random::{Dialect, Random};
use crate::{NAMES, bits, bound, close, eval, parse, shader, to_wgsl};

pub(crate) fn samples(dialect: Dialect, count: usize) -> impl Iterator<Item = Expr> {
    let mut random = Random(7);
    (0..count).map(move |round| random.expr(dialect, 1 + round % 4, 1 + round % 5))
}

#[test]
fn printing_parses_back_without_warnings() {
    for expr in samples(Dialect::Full, 3000) {
        let read = parse(&expr.to_string());
        assert_eq!(read, expr);
        assert_eq!(read.warnings(), []);
    }
}

#[test]
fn the_folder_gives_the_evaluators_bits() {
    let functions = Functions::default();
    for expr in samples(Dialect::Full, 1000) {
        let expected = bits(expr.eval(&functions, bound).unwrap().as_slice());
        let mut closed = expr.clone();
        for (name, value) in NAMES {
            closed = let_in(name, value, closed);
        }
        let folded = closed.to_wgsl(&functions, |_| None).unwrap();
        assert_eq!(folded.statements(), "");
        assert_eq!(bits(&shader::run(&folded)), expected, "{expr}");
    }
}

fn dew(source: &str, names: &HashMap<String, f32>) -> f32 {
    let expr = rhizome_dew_core::Expr::parse(source).unwrap();
    rhizome_dew_scalar::eval(expr.ast(), names, &rhizome_dew_scalar::scalar_registry()).unwrap()
}

#[test]
fn every_dew_function_agrees_with_dew() {
    let registry = rhizome_dew_scalar::scalar_registry::<f32>();
    for name in registry.names() {
        for arguments in [
            [0.3, 0.9, 0.45, 2.0, 7.0],
            [2.5, 4.0, 1.25, -1.0, 0.5],
            [-0.75, 3.0, 0.5, 1.0, -2.0],
        ] {
            let arguments = &arguments[..registry.get(name).unwrap().arg_count()];
            // Adding a name keeps the call from being folded.
            let arguments: Vec<_> = arguments.iter().map(|a| format!("zero + {a}")).collect();
            let source = format!("{name}({})", arguments.join(","));
            let mut expected = dew(&source, &HashMap::from([("zero".to_owned(), 0.0)]));
            if name == "fract" && expected < 0.0 {
                expected += 1.0;
            }
            let shaded = shader::run(&to_wgsl(&source));
            for found in [eval(&source).as_slice(), &shaded] {
                assert!(
                    close(found, &[expected]) || found[0].is_nan() && expected.is_nan(),
                    "{source}: {found:?}"
                );
            }
        }
    }
}

#[test]
fn long_runs_of_operators_group_as_in_dew() {
    let mut random = Random(3);
    let names = HashMap::from([
        ("a".to_owned(), 2.0),
        ("b".to_owned(), 3.0),
        ("c".to_owned(), 5.0),
    ]);
    let operators = ["+", "-", "*", "/", "^", "%", "<", "and", "or"];
    for round in 0..300 {
        let mut source = "a".to_owned();
        let mut compared = false;
        for _ in 0..round {
            let mut operator = random.pick(&operators[..4 + round % 6]);
            // Comparisons do not chain.
            if operator == "<" && compared {
                operator = "or";
            }
            compared = (compared || operator == "<") && !matches!(operator, "and" | "or");
            source += &format!(" {operator} {}", random.pick(&["a", "b", "c", "-a", "0.5"]));
        }
        // dew prints every bracket, which leaves nothing for this parser to group.
        let bracketed = rhizome_dew_core::Expr::parse(&source)
            .unwrap()
            .ast()
            .to_string();
        if round < 128 {
            assert_eq!(parse(&source), parse(&bracketed));
        }
        if round % 6 == 0 {
            assert_eq!(
                eval(&source),
                Value::Float(dew(&source, &names)),
                "{source}"
            );
        }
    }
}

#[test]
fn damaged_text_gives_errors_inside_the_text() {
    let pieces = [
        "(", ")", "[", "]", ".", ",", ";", "=", "-", "^", "<", "e", "é", "\u{0}", " let ", " if ",
        "v", "m", "9", "",
    ];
    let mut random = Random(11);
    let mut refused = 0;
    for expr in samples(Dialect::Full, 5000) {
        let mut source = expr.to_string();
        for _ in 0..=random.below(2) {
            let start = source.floor_char_boundary(random.below(source.len() + 1));
            source.replace_range(
                start..source.floor_char_boundary(start + random.below(3)),
                random.pick(&pieces),
            );
        }
        let errors = crate::errors(&source, &Functions::default());
        assert!(
            errors
                .iter()
                .all(|error| source.get(error.span()).is_some()),
            "{source}"
        );
        refused += usize::from(!errors.is_empty());
        if let Ok(read) = Expr::parse(&source) {
            assert_eq!(parse(&read.to_string()), read);
            assert_eq!(
                read.eval(&Functions::default(), bound).is_ok(),
                errors.is_empty(),
                "{source}"
            );
        }
    }
    assert!((2500..5000).contains(&refused));
}

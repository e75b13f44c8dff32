//! Trees and functions that pass to and from dew, with dew's evaluator as the reference.

use std::collections::HashMap;

use rhizome_dew_core::UnaryOp;
use rhizome_dew_scalar::scalar_registry;
use texgraph_expr::build::var;
use texgraph_expr::dew::Ast;
use texgraph_expr::{Expr, Functions, ScalarFn, Value};

use crate::random::Random;
use crate::{bound, close, errors, eval, parse};

fn dews_tree(source: &str) -> Ast {
    let expr = rhizome_dew_core::Expr::parse(source);
    expr.unwrap_or_else(|error| panic!("{source}: {error}"))
        .ast()
        .clone()
}

fn dews_value(ast: &Ast) -> f32 {
    let names = [("a", 2.0), ("b", 3.0), ("c", 5.0), ("zero", 0.0)];
    let names = HashMap::from(names.map(|(name, value)| (name.to_owned(), value)));
    rhizome_dew_scalar::eval(ast, &names, &scalar_registry()).unwrap()
}

/// A text in dew's language that keeps clear of the listed differences.
fn random_text(random: &mut Random, depth: usize) -> String {
    if depth == 0 {
        return random
            .pick(&["a", "b", "c", "zero", "0.5", "7", "pi()"])
            .into();
    }
    let shape = random.pick(&[
        "(@ + @ * @)",
        "(@ - @ - @)",
        "(@ / @)",
        "(-@)",
        "(not @)",
        "(c % b + @)",
        "(@ ^ 2)",
        "(@ < @)",
        "(@ <= @)",
        "(@ > @)",
        "(@ >= @)",
        "(@ == @)",
        "(@ != @)",
        "(@ and @ or @)",
        "(if @ then @ else @)",
        "(let a = @; let k = @; a - k * @)",
        "abs(@)",
        "floor(@)",
        "step(@, @)",
        "lerp(@, @, @)",
    ]);
    let fill = |letter| match letter {
        '@' => random_text(random, depth - 1),
        _ => letter.to_string(),
    };
    shape.chars().map(fill).collect()
}

#[test]
fn a_tree_is_the_same_from_either_parser_and_has_dews_value() {
    let mut random = Random(5);
    for round in 0..1000 {
        let source = random_text(&mut random, 1 + round % 3);
        let dews = dews_tree(&source);
        let ours = Expr::try_from(&dews).unwrap();
        assert_eq!(ours, parse(&source), "{source}");
        assert_eq!(Ast::try_from(&ours).unwrap(), dews, "{source}");

        let expected = dews_value(&dews);
        let found = ours.eval(&Functions::default(), bound).unwrap().as_slice()[0];
        assert!(
            found == expected || found.is_nan() && expected.is_nan(),
            "{source}"
        );
    }
}

#[test]
fn the_differences_are_those_in_the_manual() {
    let manual = include_str!("../../README.md");
    let (_, section) = manual.split_once("| Expression | Here | In dew |").unwrap();
    let rows: Vec<_> = section
        .lines()
        .skip(2)
        .take_while(|row| !row.is_empty())
        .collect();
    assert!(rows.len() >= 3);
    for row in rows {
        let cells: Vec<_> = row.split('`').skip(1).step_by(2).collect();
        let here: f32 = cells[1].parse().unwrap();
        let in_dew: f32 = cells[2].parse().unwrap();
        assert!(close(eval(cells[0]).as_slice(), &[here]), "{row}");
        assert!(
            close(&[dews_value(&dews_tree(cells[0]))], &[in_dew]),
            "{row}"
        );
    }
}

#[test]
fn a_number_keeps_its_digits_and_its_sign() {
    for number in [0.123_456_789_012, -2.5, 1e300, f64::NEG_INFINITY] {
        let back = Ast::try_from(&Expr::try_from(&Ast::Num(number)).unwrap()).unwrap();
        let value = rhizome_dew_scalar::eval::<f64>(&back, &HashMap::new(), &scalar_registry());
        assert_eq!(value, Ok(number));
    }
}

#[test]
fn what_the_other_side_lacks_is_refused_by_name() {
    for (source, symbol) in [("a & b", "`&`"), ("1 + (a << 2)", "`<<`"), ("~a", "`~`")] {
        let error = Expr::try_from(&dews_tree(source)).unwrap_err();
        assert!(error.message().contains(symbol), "{error}");
    }
    for (source, words, span) in [("1 + v.xy", "swizzles", 6..8), ("v[1]", "indices", 2..3)] {
        let error = Ast::try_from(&parse(source)).unwrap_err();
        assert!(error.message().contains(words), "{error}");
        assert_eq!(error.span(), span);
    }
    assert!(Ast::try_from(&Expr::parse_recovering("1 +").0).is_err());
}

#[test]
fn depth_overflows_neither_side() {
    let mut deep = Ast::Var("a".into());
    for _ in 0..100_000 {
        deep = Ast::UnaryOp(UnaryOp::Neg, Box::new(deep));
    }
    let ours = Expr::try_from(&deep).unwrap();
    while let Ast::UnaryOp(_, inner) = deep {
        deep = *inner;
    }
    assert_eq!(
        ours.eval(&Functions::default(), bound),
        Ok(Value::Float(2.0))
    );
    assert_eq!(Ast::try_from(&ours).unwrap_err().code(), "limit");

    let deepest = (1..500).fold(var("a"), |sum, _| sum + 1.0);
    assert_eq!(dews_value(&Ast::try_from(&deepest).unwrap()), 501.0);
}

/// The square root of a number's size, under any name.
struct SafeRoot(&'static str);

impl ScalarFn<f32> for SafeRoot {
    fn name(&self) -> &str {
        self.0
    }

    fn arg_count(&self) -> usize {
        1
    }

    fn call(&self, arguments: &[f32]) -> f32 {
        arguments[0].abs().sqrt()
    }
}

#[test]
fn a_registrys_own_functions_mean_what_they_did_in_dew() {
    let mut registry = scalar_registry();
    for name in ["root", "sqrt", "noise"] {
        registry.register(SafeRoot(name));
    }
    let functions = Functions::try_from(&registry).unwrap();
    let sum = parse("root(-4) + sqrt(-9) + noise(16) + dot(v, v)");
    assert_eq!(sum.eval(&functions, bound), Ok(Value::Float(23.0)));
    assert_eq!(errors("sin(a) + fract(a) + root(4)", &functions), []);
    assert_eq!(errors("sqrt(a)", &functions)[0].code(), "constant-only");

    for name in ["vec2", "a b"] {
        let mut registry = scalar_registry();
        registry.register(SafeRoot(name));
        let error = Functions::try_from(&registry).unwrap_err();
        assert!(error.message().contains(name), "{error}");
    }
}

//! A field's point and variables, on the interpreter and as native code.

use texgraph_expr::{Field, Functions, Type, Value};

use crate::{bound, parse};

const VARIABLES: [(&str, Type); 2] = [("time", Type::Float), ("wind", Type::Vec2)];

/// The field on each back end that can sample it.
fn fields(source: &str, functions: &Functions) -> Vec<Field> {
    let field = Field::with_variables(&parse(source), functions, &VARIABLES, bound).unwrap();
    vec![
        #[cfg(feature = "cranelift")]
        field.compile().unwrap(),
        field,
    ]
}

#[test]
fn a_sample_reads_its_point_its_variables_and_the_constants() {
    for field in fields(
        "vec4(vec2(x, y) - wind * time, z, c)",
        &Functions::default(),
    ) {
        let variables = [2.0.into(), [0.5, -1.0].into()];
        assert_eq!(
            field.sample([1.0, 2.0, 3.0], &variables),
            Ok([0.0, 4.0, 3.0, 5.0].into())
        );
        assert_eq!(
            field.sample([1.0, 2.0], &variables),
            Ok([0.0, 4.0, 0.0, 5.0].into())
        );
        assert_eq!(
            field.sample_3d([1.0, 2.0, 3.0]),
            [1.0, 2.0, 3.0, 5.0].into()
        );
    }
}

#[test]
fn values_that_do_not_fit_the_variables_are_refused() {
    let number = Value::Float(1.0);
    let pair = Value::Vec2([1.0; 2]);
    for field in fields("time * wind", &Functions::default()) {
        for (values, message) in [
            (&[number][..], "`wind` is given no value"),
            (&[number, number], "`wind` is a vec2, but is given a number"),
            (
                &[number, pair, pair],
                "there are more values than variables: 3 for 2",
            ),
        ] {
            assert_eq!(
                field.sample([0.0; 2], values).unwrap_err().message(),
                message
            );
        }
    }
}

#[test]
fn a_variable_needs_a_name_of_its_own() {
    for (second, words) in [("time", "two variables"), ("y", "a coordinate")] {
        let variables = [("time", Type::Float), (second, Type::Float)];
        let field = Field::with_variables(&parse("x"), &Functions::default(), &variables, bound);
        assert!(field.unwrap_err()[0].message().contains(words));
    }
}

#[test]
fn a_panic_in_a_hosts_function_reaches_the_caller() {
    let checked = texgraph_expr::Function::new("checked", ["p"], |p: f32| {
        assert!(p >= 0.0, "negative");
        p
    });
    let mut functions = Functions::default();
    functions.add(checked).unwrap();
    for field in fields("checked(x) + checked(y)", &functions) {
        let sample = std::panic::AssertUnwindSafe(|| field.sample_2d([-1.0, -2.0]));
        let payload = std::panic::catch_unwind(sample).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&"negative"));
        assert_eq!(field.sample_2d([1.0, 2.0]), Value::Float(3.0));
    }
}

#[test]
fn a_clone_outlives_the_field_and_its_functions_on_another_thread() {
    let table = Box::new([10.0, 20.0]);
    let look_up = texgraph_expr::Function::new("look_up", ["i"], move |i: f32| table[i as usize]);
    let mut functions = Functions::default();
    functions.add(look_up).unwrap();
    let clones = fields("look_up(x) + y", &functions).clone();
    drop(functions);
    for field in clones {
        let thread = std::thread::spawn(move || field.sample_2d([1.0, 2.0]));
        assert_eq!(thread.join().unwrap(), Value::Float(22.0));
    }
}

#[cfg(feature = "cranelift")]
#[test]
fn native_code_stops_at_10_000_operations_and_the_interpreter_does_not() {
    let sum = |additions| {
        let expr = parse(&format!("x{}", "+y".repeat(additions)));
        Field::new(&expr, &Functions::default(), bound).unwrap()
    };
    assert_eq!(
        sum(10_000).compile().unwrap().sample_2d([1.0; 2]),
        Value::Float(10_001.0)
    );
    assert_eq!(sum(10_001).compile().unwrap_err()[0].code(), "limit");
    assert_eq!(sum(10_001).sample_2d([1.0; 2]), Value::Float(10_002.0));
}

#[cfg(feature = "glam")]
#[test]
fn glams_types_keep_their_order_and_their_products() {
    use glam::{Mat3, Vec2, Vec3, Vec3A};

    let matrix = Mat3::from_cols_array(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 10.0]);
    let point = Vec3::new(1.0, -2.0, 4.0);
    let mut functions = Functions::default();
    let transpose = texgraph_expr::Function::new("transpose", ["m"], |m: Mat3| m.transpose());
    functions.add(transpose).unwrap();
    let expr = parse("transpose(m) * vec3(x, y, z)");
    let field = Field::with_variables(&expr, &functions, &[("m", Type::Mat3)], bound).unwrap();

    let variables = [matrix.into()];
    let expected = matrix.transpose() * point;
    assert_eq!(
        field.sample(point, &variables).unwrap().get(),
        Some(expected)
    );
    assert_eq!(
        field.sample(Vec3A::from(point), &variables),
        Ok(expected.into())
    );
    assert_eq!(field.sample(Vec2::X, &variables), Ok(matrix.row(0).into()));
}

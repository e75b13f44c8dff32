//! Measures the table on fields in `docs/performance.md`.
//!
//! `cargo bench -p texgraph-expr --features cranelift` prints it.

use std::collections::HashMap;
use std::hint::black_box;
use std::time::{Duration, Instant};

use texgraph_expr::{Expr, Field, Functions, Type, Value};

const SIDE: usize = 128;
const ROUNDS: usize = 50;
/// So few points that even dew is seldom interrupted by another process.
const BATCH: usize = 512;
const TIME: f32 = 1.25;
const VARIABLES: [(&str, Type); 1] = [("time", Type::Float)];

const LEAST_GAIN_ON_DEW: f64 = 10.0;
const MOST_LOSS_ON_CLOSURE: f64 = 2.0;

fn main() {
    println!(
        "| Formula | dew | Interpreter | Cranelift | Closure | dew over Cranelift \
         | Cranelift over closure | Compiling |\n|{}",
        "---|".repeat(8)
    );
    measure(
        "ripples",
        "sin(sqrt(x * x + z * z) * 12 - time * 3) * exp(-(x * x + z * z)) * 0.2 + cos(y + time) * 0.1",
        |[x, y, z], time| {
            let squared = x * x + z * z;
            (squared.sqrt() * 12.0 - time * 3.0).sin() * (-squared).exp() * 0.2
                + (y + time).cos() * 0.1
        },
    );
    measure(
        "solids",
        "min(sqrt((sqrt(x * x + z * z) - 0.6)^2 + y * y) - 0.2 * time, \
         max(max(abs(x - 0.3), abs(y)), abs(z)) - 0.4) + smoothstep(0, 1, y) * 0.05",
        |[x, y, z], time| {
            let torus = (((x * x + z * z).sqrt() - 0.6).powi(2) + y * y).sqrt() - 0.2 * time;
            let cube = (x - 0.3).abs().max(y.abs()).max(z.abs()) - 0.4;
            let ramp = y.clamp(0.0, 1.0);
            torus.min(cube) + ramp * ramp * (3.0 - 2.0 * ramp) * 0.05
        },
    );
    measure(
        "sphere",
        "sqrt(x * x + y * y + z * z) - time",
        |[x, y, z], time| (x * x + y * y + z * z).sqrt() - time,
    );
}

/// Prints the row for one formula, after checking that all four ways give the same numbers.
fn measure(name: &str, text: &str, closure: impl Fn([f32; 3], f32) -> f32) {
    let expr = Expr::parse(text).unwrap();
    let interpreted = Field::with_variables(&expr, &Functions::default(), &VARIABLES, |_| None);
    let interpreted = interpreted.unwrap();
    let native = interpreted.compile().unwrap();
    let mut dew = Dew::new(text);

    let points = grid();
    let mut totals = [Duration::ZERO; 4];
    for batch in points.chunks(BATCH) {
        let mut results = [[0.0; BATCH]; 4];
        let best = best_of(|| {
            let [first, second, third, fourth] = &mut results;
            [
                time_over(batch, first, |point, time| dew.sample(point, time)),
                time_over(batch, second, |point, time| {
                    sample(&interpreted, point, time)
                }),
                time_over(batch, third, |point, time| sample(&native, point, time)),
                time_over(batch, fourth, &closure),
            ]
        });
        for (total, time) in totals.iter_mut().zip(best) {
            *total += time;
        }
        for numbers in &results[1..] {
            let mut pairs = numbers.iter().zip(&results[0]);
            assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-5), "{name}");
        }
    }
    let [compiling] = best_of(|| [time_of(|| drop(interpreted.compile()))]);

    let [dew, interpreted, native, closure] =
        totals.map(|time| time.as_secs_f64() * 1e9 / points.len() as f64);
    let gain = dew / native;
    let loss = native / closure;
    println!(
        "| {name} | {dew:.0} ns | {interpreted:.0} ns | {native:.1} ns | {closure:.1} ns \
         | {gain:.0}{} | {loss:.2}{} | {:.2} ms |",
        verdict(gain >= LEAST_GAIN_ON_DEW),
        verdict(loss <= MOST_LOSS_ON_CLOSURE),
        compiling.as_secs_f64() * 1e3,
    );
}

/// The least of each time. Those that are compared take turns, and so share the machine's other load.
fn best_of<const N: usize>(mut round: impl FnMut() -> [Duration; N]) -> [Duration; N] {
    let mut best = [Duration::MAX; N];
    for _ in 0..ROUNDS {
        for (best, time) in best.iter_mut().zip(round()) {
            *best = time.min(*best);
        }
    }
    best
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "" } else { " (**missed**)" }
}

/// The vertices of a tilted sheet, row by row.
fn grid() -> Vec<[f32; 3]> {
    let along = |index: usize| index as f32 / SIDE as f32 * 2.0 - 1.0;
    let vertex = |index| {
        let x = along(index % SIDE);
        let z = along(index / SIDE);
        [x, (x - z) * 0.7, z]
    };
    (0..SIDE * SIDE).map(vertex).collect()
}

/// The optimiser sees neither argument, so it cannot work on several points at once or hoist the
/// time out of the loop.
#[inline(never)]
fn time_over(
    points: &[[f32; 3]],
    results: &mut [f32],
    mut sample: impl FnMut([f32; 3], f32) -> f32,
) -> Duration {
    time_of(|| {
        for (point, result) in points.iter().zip(results) {
            *result = sample(*black_box(point), *black_box(&TIME));
        }
    })
}

fn time_of(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

#[inline(always)]
fn sample(field: &Field, point: [f32; 3], time: f32) -> f32 {
    match field.sample(point, &[time.into()]) {
        Ok(Value::Float(number)) => number,
        _ => f32::NAN,
    }
}

/// dew's evaluator, with its tree parsed and its table of names allocated beforehand.
struct Dew {
    expr: rhizome_dew_core::Expr,
    names: HashMap<String, f32>,
    registry: rhizome_dew_scalar::FunctionRegistry<f32>,
}

impl Dew {
    const NAMES: [&str; 4] = ["x", "y", "z", "time"];

    fn new(text: &str) -> Self {
        Self {
            expr: rhizome_dew_core::Expr::parse(text).unwrap(),
            names: Self::NAMES.map(|name| (name.to_owned(), 0.0)).into(),
            registry: rhizome_dew_scalar::scalar_registry(),
        }
    }

    fn sample(&mut self, [x, y, z]: [f32; 3], time: f32) -> f32 {
        for (name, number) in Self::NAMES.into_iter().zip([x, y, z, time]) {
            *self.names.get_mut(name).unwrap() = number;
        }
        rhizome_dew_scalar::eval(self.expr.ast(), &self.names, &self.registry).unwrap()
    }
}

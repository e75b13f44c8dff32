//! Seeded, well-typed expressions, made with the builder so that they owe nothing to the parser.

use texgraph_expr::Expr;
use texgraph_expr::build::{call, if_else, let_in, var};

/// A linear congruential generator, and its state.
pub(crate) struct Random(pub(crate) u64);

/// What the leaves and functions may be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// Only what rounds the same way everywhere.
    Exact,
    Full,
}

const EXACT: [(&str, usize); 22] = [
    ("abs", 1),
    ("sign", 1),
    ("floor", 1),
    ("ceil", 1),
    ("round", 1),
    ("trunc", 1),
    ("fract", 1),
    ("sqrt", 1),
    ("saturate", 1),
    ("min", 2),
    ("max", 2),
    ("step", 2),
    ("clamp", 3),
    ("mix", 3),
    ("smoothstep", 3),
    ("remap", 5),
    ("inverse_lerp", 3),
    ("noise", 2),
    ("perlin", 2),
    ("simplex", 2),
    ("perlin3", 3),
    ("simplex3", 3),
];
const INEXACT: [&str; 15] = [
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "exp",
    "exp2",
    "ln",
    "log2",
    "log10",
    "inversesqrt",
];

impl Random {
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    pub(crate) fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    /// An expression with this many lanes.
    pub(crate) fn expr(&mut self, dialect: Dialect, lanes: usize, depth: usize) -> Expr {
        if depth == 0 {
            return match (lanes, self.below(2)) {
                (1, 0) => self
                    .pick(&[0.0, 1.0, -1.0, 2.0, 0.5, -2.5, 0.1, 7.0, 1e-7, 1e30])
                    .into(),
                (1, _) => var(self.pick(&["a", "b", "c", "zero"])),
                _ => var(["u", "v", "w"][lanes - 2]),
            };
        }
        let choice = self.below(22);
        let side = 2 + self.below(3);
        let other = self.pick(&[1, lanes]);
        let (exact, argument_count) = self.pick(&EXACT);
        let inexact = self.pick(&INEXACT);
        let comparison = self.pick(&[
            Expr::less as fn(Expr, Expr) -> Expr,
            Expr::less_or_equal,
            Expr::greater,
            Expr::greater_or_equal,
            Expr::equal,
            Expr::not_equal,
        ]);
        let mut part = |lanes| {
            let depth = self.below(depth).max(self.below(depth));
            self.expr(dialect, lanes, depth)
        };
        match choice {
            0 => part(lanes) + part(other),
            1 => part(other) - part(lanes),
            2 => part(lanes) * part(other),
            3 => part(other) / part(lanes),
            4 => part(lanes) % part(other),
            5 => -part(lanes),
            6 => comparison(part(lanes), part(other)),
            7 => part(lanes) & !part(other),
            8 => part(other) | part(lanes),
            9 => if_else(part(1), part(lanes), part(other)),
            10 => let_in(["a", "b", "c"][side - 2], part(1), part(lanes)),
            11 => part(side).swizzle(&"yxxy"[..lanes]),
            12 if lanes == 1 => call("dot", [part(side), part(side)]),
            12 => var(["m", "n", "o"][lanes - 2]) * part(lanes),
            13 if lanes == 1 => part(side).element(side - 1),
            13 => call(&format!("vec{lanes}"), [part(lanes - 1), part(1)]),
            14 => part(lanes).pow(side as f32 - 1.0),
            15 if dialect == Dialect::Full => part(lanes).pow(part(other)),
            16 if dialect == Dialect::Full => call(inexact, [part(lanes)]),
            17 if dialect == Dialect::Full => call("atan2", [part(lanes), part(other)]),
            18 if lanes == 1 => call(["hash", "any", "all"][side - 2], [part(side)]),
            19 if lanes == 1 => call("luminance", [part(side.max(3))]),
            19 if lanes == 4 => call("color", [part(3)]),
            _ => call(
                exact,
                (0..argument_count).map(|index| part(if index == 0 { lanes } else { other })),
            ),
        }
    }
}

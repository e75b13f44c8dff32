//! WGSL's maths functions, as formulas over the tape's instructions.

use super::operator::{SIGN, by_kind, each};
use crate::tape::graph::{Graph, Id, TRUE, ZERO};
use crate::tape::op::Op::{self, *};
use crate::tape::simd::scalar::Rare::*;
use naga::{MathFunction as M, ScalarKind, ScalarKind::Float, TypeInner};
use std::f32::consts::{LN_2, LOG2_E, PI};

/// Builds nested operations, written as `(Op argument…)`. An argument is a node's name, a float, a
/// word in brackets, or a block that gives a node.
macro_rules! formula {
    ($graph:ident, ($op:ident $($argument:tt)*)) => {{
        let inputs = [$(formula!($graph, $argument)),*];
        $graph.op($op, &inputs)
    }};
    ($graph:ident, [$word:expr]) => { $graph.word($word) };
    ($graph:ident, $float:literal) => { $graph.float($float) };
    ($graph:ident, $node:expr) => { $node };
}
pub(super) use formula;

impl Graph {
    /// `ty` is the type of the first argument. The arguments that a function does not take are
    /// empty.
    pub(super) fn builtin(
        &mut self,
        function: M,
        ty: &TypeInner,
        arguments: [&[Id]; 4],
    ) -> Option<Vec<Id>> {
        let kind = ty.scalar_kind()?;
        let [a, b, c, _] = arguments;
        let rows = if let TypeInner::Matrix { rows, .. } = *ty {
            rows as usize
        } else {
            1
        };
        Some(match function {
            M::Dot => vec![self.dot(kind, a, b)],
            M::Length => vec![self.length(a)],
            M::Distance => {
                let apart = each([a, b], |pair| self.op(Sub, &pair));
                vec![self.length(&apart)]
            }
            M::Normalize => each([a, &[self.length(a)]], |pair| self.op(Div, &pair)),
            M::Cross => Vec::from(
                [(1, 2), (2, 0), (0, 1)].map(|(i, j)| self.determinant(&[a[i], a[j], b[i], b[j]])),
            ),
            M::FaceForward => {
                let facing = formula!(self, (Less { self.dot(Float, b, c) } 0.0));
                each([a], |[a]| formula!(self, (Select facing a (Xor a [SIGN]))))
            }
            M::Reflect => {
                let twice = formula!(self, (Mul { self.dot(Float, b, a) } 2.0));
                each([a, b], |[a, b]| formula!(self, (Sub a (Mul twice b))))
            }
            M::Refract => self.refract(a, b, c[0]),
            M::Transpose => (0..rows)
                .flat_map(|row| a[row..].iter().copied().step_by(rows))
                .collect(),
            M::Determinant => vec![self.determinant(a)],
            M::Modf => {
                let whole = each([a], |a| self.op(Trunc, &a));
                [each([a, &whole], |pair| self.op(Sub, &pair)), whole].concat()
            }
            M::Frexp => {
                let exponents = each([a], |[a]| self.op(Rare(Exponent), &[a, ZERO]));
                let ldexp = Rare(Ldexp);
                let fractions = each(
                    [a, &exponents],
                    |[a, power]| formula!(self, (ldexp a (WrappingSub ZERO power))),
                );
                [fractions, exponents].concat()
            }
            _ => match self.packing(function, a, b) {
                Some(result) => result,
                None => {
                    let results = each(arguments, |scalars| {
                        self.componentwise(function, kind, scalars)
                    });
                    results.into_iter().collect::<Option<_>>()?
                }
            },
        })
    }

    fn refract(&mut self, incident: &[Id], normal: &[Id], ratio: Id) -> Vec<Id> {
        let cosine = self.dot(Float, normal, incident);
        let square =
            formula!(self, (Sub 1.0 (Mul (Mul ratio ratio) (Sub 1.0 (Mul cosine cosine)))));
        let along = formula!(self, (Add (Mul ratio cosine) (Sqrt square)));
        let is_reflected = formula!(self, (Less square 0.0));
        each([incident, normal], |[incident, normal]| {
            let refracted = formula!(self, (Sub (Mul ratio incident) (Mul along normal)));
            self.select(is_reflected, ZERO, refracted)
        })
    }

    fn length(&mut self, vector: &[Id]) -> Id {
        match *vector {
            [only] => formula!(self, (And only [!SIGN])),
            _ => formula!(self, (Sqrt { self.dot(Float, vector, vector) })),
        }
    }

    /// Expands a square matrix along its first column.
    fn determinant(&mut self, matrix: &[Id]) -> Id {
        let side = matrix.len().isqrt();
        if side == 1 {
            return matrix[0];
        }
        let mut sum = ZERO;
        for row in 0..side {
            let minor: Vec<Id> = (side..matrix.len())
                .filter(|at| at % side != row)
                .map(|at| matrix[at])
                .collect();
            let term = formula!(self, (Mul { matrix[row] } { self.determinant(&minor) }));
            sum = if row == 0 {
                term
            } else {
                self.op([Add, Sub][row % 2], &[sum, term])
            };
        }
        sum
    }

    fn exp(&mut self, a: Id) -> Id {
        formula!(self, (Exp2 (Mul a [LOG2_E.to_bits()])))
    }

    fn log(&mut self, a: Id) -> Id {
        formula!(self, (Mul (Log2 a) [LN_2.to_bits()]))
    }

    /// Half the sum or the difference of `exp(a)` and `exp(-a)`.
    fn half_of_exponentials(&mut self, op: Op, a: Id) -> Id {
        let opposite = self.negate(a);
        let ordinary = formula!(self, (Mul (op { self.exp(a) } { self.exp(opposite) }) 0.5));
        // Just past where `exp` overflows, half of it is still finite. There the smaller term
        // counts for nothing.
        let size = formula!(self, (And a [!SIGN]));
        let half = formula!(self, (Exp2 (Sub (Mul size [LOG2_E.to_bits()]) 1.0)));
        let large = if op == Sub {
            formula!(self, (Xor half (And a [SIGN])))
        } else {
            half
        };
        formula!(self, (Select (Less 88.5 size) large ordinary))
    }

    /// An odd function that is `far` away from zero. Near it, exponentials cancel, so it is `a +
    /// cubic * a³`.
    fn series_near_zero(&mut self, a: Id, cubic: f32, far: Id) -> Id {
        let series = formula!(self, (Mul a (Add (Mul (Mul a a) [cubic.to_bits()]) 1.0)));
        formula!(self, (Select (Less (And a [!SIGN]) 0.031_25) series far))
    }

    fn componentwise(
        &mut self,
        function: M,
        kind: ScalarKind,
        [a, b, c, d]: [Id; 4],
    ) -> Option<Id> {
        let min = by_kind(kind, [Min, SignedMin, UnsignedMin]);
        let max = by_kind(kind, [Max, SignedMax, UnsignedMax]);
        let shift_right = by_kind(
            kind,
            [SignedShiftRight, SignedShiftRight, UnsignedShiftRight],
        );
        let direct = |graph: &mut Self, op: Op| graph.op(op, &[a]);
        let rare = |graph: &mut Self, rare, a| graph.op(Rare(rare), &[a, b]);
        Some(match function {
            M::Abs if kind == Float => formula!(self, (And a [!SIGN])),
            M::Abs if kind == ScalarKind::Sint => {
                formula!(self, (SignedMax a (WrappingSub ZERO a)))
            }
            M::Abs => a,
            M::Min => formula!(self, (min a b)),
            M::Max => formula!(self, (max a b)),
            M::Clamp => formula!(self, (min (max a b) c)),
            M::Sign if kind == Float => {
                let above = formula!(self, (And (Less 0.0 a) 1.0));
                formula!(self, (Or above (And (Less a 0.0) [(-1.0_f32).to_bits()])))
            }
            M::Sign => formula!(self, (SignedMin (SignedMax a TRUE) [1])),
            M::Saturate => direct(self, Saturate),
            M::Ceil => direct(self, Ceil),
            M::Floor => direct(self, Floor),
            M::Round => direct(self, Round),
            M::Fract => direct(self, Fract),
            M::Trunc => direct(self, Trunc),
            M::Sqrt => direct(self, Sqrt),
            M::InverseSqrt => formula!(self, (Div 1.0 (Sqrt a))),
            M::Fma => formula!(self, (Add (Mul a b) c)),
            // With a known share, the products are constants or merge with their neighbours.
            M::Mix if self.is_constant(c) => {
                formula!(self, (Add (Mul a (Sub 1.0 c)) (Mul b c)))
            }
            M::Mix => formula!(self, (Mix a b c)),
            M::Step => formula!(self, (And (LessEqual a b) 1.0)),
            M::SmoothStep => formula!(self, (Smooth (Div (Sub c a) (Sub b a)))),

            M::Radians => self.with_float(Mul, a, PI / 180.0),
            M::Degrees => self.with_float(Mul, a, 1.0_f32.to_degrees()),
            M::Sin => direct(self, Sin),
            M::Cos => direct(self, Cos),
            M::Tan => direct(self, Tan),
            M::Asin => formula!(self, (Atan2 a (Sqrt (Mul (Sub 1.0 a) (Add 1.0 a))))),
            M::Acos => formula!(self, (Atan2 (Sqrt (Mul (Sub 1.0 a) (Add 1.0 a))) a)),
            M::Atan => formula!(self, (Atan2 a 1.0)),
            M::Atan2 => formula!(self, (Atan2 a b)),

            M::Exp2 => direct(self, Exp2),
            M::Log2 => direct(self, Log2),
            M::Exp => self.exp(a),
            M::Log => self.log(a),
            M::Pow => formula!(self, (Power a b (Log2 a))),
            M::Sinh => {
                let far = self.half_of_exponentials(Sub, a);
                self.series_near_zero(a, 1.0 / 6.0, far)
            }
            M::Cosh => self.half_of_exponentials(Add, a),
            M::Tanh => {
                let exp_of_twice = formula!(self, (Exp2 (Mul a [(2.0 * LOG2_E).to_bits()])));
                let far = formula!(self, (Sub 1.0 (Div 2.0 (Add exp_of_twice 1.0))));
                self.series_near_zero(a, -1.0 / 3.0, far)
            }
            M::Asinh => {
                let power = formula!(self, (Add (And a [!SIGN]) (Sqrt (Add (Mul a a) 1.0))));
                formula!(self, (Xor { self.log(power) } (And a [SIGN])))
            }
            M::Acosh => {
                let power = formula!(self, (Add a (Sqrt (Mul (Sub a 1.0) (Add a 1.0)))));
                self.log(power)
            }
            M::Atanh => {
                formula!(self, (Mul (Log2 (Div (Add 1.0 a) (Sub 1.0 a))) [(0.5 * LN_2).to_bits()]))
            }
            M::Ldexp => rare(self, Ldexp, a),
            M::QuantizeToF16 => {
                let half = rare(self, ToHalf, a);
                rare(self, FromHalf, half)
            }

            M::CountOneBits => rare(self, CountOnes, a),
            M::CountLeadingZeros => rare(self, LeadingZeros, a),
            M::CountTrailingZeros => rare(self, TrailingZeros, a),
            M::ReverseBits => rare(self, ReverseBits, a),
            M::FirstTrailingBit => {
                formula!(self, (Or { rare(self, TrailingZeros, a) } (SameBits a ZERO)))
            }
            M::FirstLeadingBit => {
                let bits = if kind == ScalarKind::Sint {
                    formula!(self, (Xor a (SignedShiftRight a [31])))
                } else {
                    a
                };
                formula!(self, (WrappingSub [31] { rare(self, LeadingZeros, bits) }))
            }
            M::ExtractBits => {
                let [offset, count] = self.bit_field(b, c);
                let raised =
                    formula!(self, (ShiftLeft a (WrappingSub (WrappingSub [32] count) offset)));
                let field = formula!(self, (shift_right raised (WrappingSub [32] count)));
                formula!(self, (Select (SameBits count ZERO) ZERO field))
            }
            M::InsertBits => {
                let [offset, count] = self.bit_field(c, d);
                let ones = formula!(self, (UnsignedShiftRight TRUE (WrappingSub [32] count)));
                let field = formula!(self, (ShiftLeft ones offset));
                let changes = formula!(self, (And field (Xor a (ShiftLeft b offset))));
                formula!(self, (Select (SameBits count ZERO) a (Xor a changes)))
            }
            _ => return None,
        })
    }

    /// Cuts a run of bits down to fit in a word.
    fn bit_field(&mut self, offset: Id, count: Id) -> [Id; 2] {
        let offset = self.with_word(UnsignedMin, offset, 32);
        [
            offset,
            formula!(self, (UnsignedMin count (WrappingSub [32] offset))),
        ]
    }
}

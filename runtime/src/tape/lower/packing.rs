//! WGSL's functions that put several numbers into one word, and take them out again.

use super::builtin::formula;
use super::operator::each;
use crate::tape::graph::{Graph, Id, ZERO};
use crate::tape::op::Op::{self, *};
use crate::tape::simd::scalar::Rare::{FromHalf, ToHalf};
use naga::{MathFunction as M, ScalarKind};

impl Graph {
    /// Gives `None` for any other function.
    pub(super) fn packing(&mut self, function: M, a: &[Id], b: &[Id]) -> Option<Vec<Id>> {
        let signed = SignedShiftRight;
        let unsigned = UnsignedShiftRight;
        Some(match function {
            M::Pack4x8snorm => self.pack_normalised(a, -1.0, 127.0),
            M::Pack4x8unorm => self.pack_normalised(a, 0.0, 255.0),
            M::Pack2x16snorm => self.pack_normalised(a, -1.0, 32767.0),
            M::Pack2x16unorm => self.pack_normalised(a, 0.0, 65535.0),
            M::Pack2x16float => self.pack(a, |graph, a| graph.op(Rare(ToHalf), &[a, ZERO])),
            M::Pack4xI8 | M::Pack4xU8 => self.pack(a, |_, a| a),
            M::Pack4xI8Clamp => self.pack(
                a,
                |graph, a| formula!(graph, (SignedMin (SignedMax a [!127]) [127])),
            ),
            M::Pack4xU8Clamp => self.pack(a, |graph, a| graph.with_word(UnsignedMin, a, 255)),
            M::Unpack4x8snorm => self.unpack_normalised(a[0], 4, signed, 127.0),
            M::Unpack4x8unorm => self.unpack_normalised(a[0], 4, unsigned, 255.0),
            M::Unpack2x16snorm => self.unpack_normalised(a[0], 2, signed, 32767.0),
            M::Unpack2x16unorm => self.unpack_normalised(a[0], 2, unsigned, 65535.0),
            M::Unpack2x16float => each([&self.unpack(a[0], 2, unsigned)], |[a]| {
                self.op(Rare(FromHalf), &[a, ZERO])
            }),
            M::Unpack4xI8 => self.unpack(a[0], 4, signed),
            M::Unpack4xU8 => self.unpack(a[0], 4, unsigned),
            M::Dot4I8Packed | M::Dot4U8Packed => {
                let shift = if function == M::Dot4I8Packed {
                    signed
                } else {
                    unsigned
                };
                let [a, b] = [a[0], b[0]].map(|word| self.unpack(word, 4, shift));
                vec![self.dot(ScalarKind::Uint, &a, &b)]
            }
            _ => return None,
        })
    }

    /// Shares a word between the low bits of each encoded number, the first lowest.
    fn pack(&mut self, numbers: &[Id], encode: impl Fn(&mut Self, Id) -> Id) -> Vec<Id> {
        let bits = 32 / numbers.len() as u32;
        let mut word = ZERO;
        for (position, &number) in (0..).zip(numbers) {
            let encoded = encode(self, number);
            let field = self.with_word(And, encoded, (1 << bits) - 1);
            word = formula!(self, (Or word (ShiftLeft field [position * bits])));
        }
        vec![word]
    }

    fn pack_normalised(&mut self, numbers: &[Id], least: f32, scale: f32) -> Vec<Id> {
        self.pack(numbers, |graph, a| {
            let clamped = formula!(graph, (Min (Max a [least.to_bits()]) 1.0));
            formula!(graph, (ToSigned (Floor (Add (Mul clamped [scale.to_bits()]) 0.5))))
        })
    }

    /// The fields of a word, the lowest first. The shift decides whether they have a sign.
    fn unpack(&mut self, word: Id, count: u32, shift_right: Op) -> Vec<Id> {
        let bits = 32 / count;
        let field = |number| {
            let raised = self.with_word(ShiftLeft, word, 32 - number * bits);
            self.with_word(shift_right, raised, 32 - bits)
        };
        (1..=count).map(field).collect()
    }

    fn unpack_normalised(&mut self, word: Id, count: u32, shift_right: Op, scale: f32) -> Vec<Id> {
        let fields = self.unpack(word, count, shift_right);
        let least = self.float(-1.0);
        each(
            [&fields],
            |[field]| formula!(self, (Max (Div (SignedToFloat field) [scale.to_bits()]) least)),
        )
    }
}

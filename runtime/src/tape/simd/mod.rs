//! The code behind each instruction, written once for every instruction set.
//!
//! Everything that touches lanes is `#[inline(always)]`, closures included: code is only compiled
//! with a level's target features if it ends up inside that level's dispatch.

mod call;
mod cells;
pub(super) mod fetch;
mod lanes;
mod materialx;
pub(super) mod maths;
pub(super) mod memo;
pub(super) mod noise;
pub(super) mod scalar;

pub(super) use call::{BLOCK, Call, Kernel, MAX_INPUTS, MAX_OUTPUTS, Operand, Operands};

/// Makes a [`Kernel`] from a function of one block of lanes per input, which gives an array of
/// outputs.
macro_rules! kernel {
    (|$($input:ident),+| $outputs:expr) => {
        |call| fearless_simd::dispatch!(call.level, simd => {
            call.map(simd, #[inline(always)] |[$($input),+]| $outputs)
        })
    };
}
pub(super) use kernel;

//! Perlin noise, for the prelude's `perlin_noise` and for the expressions' `perlin`.
//!
//! Each corner of a cell has a gradient. The noise blends the heights that the four gradients reach
//! at the point. The two noises differ only in their [`Flavour`]: which gradient a corner gets, and
//! how the blend is scaled. There are three loops, for how much work the texels can share:
//!
//! - Anywhere, the texels of one cell share its gradients, through [`Cells`].
//! - If `y` is the same along a row, they share the gradients' products with it too.
//! - If `x` also depends on the column alone, a [`Memo`] shares its products with the rows below.

use super::lattice::{blend, column_key, fade, halves, row_key, unit2, wrapped_corners};
use crate::tape::simd::{Call, cells::Cells, lanes::Lanes, memo::Memo};
use fearless_simd::{Simd, dispatch};
use texgraph_maths::{CELL_STRIDES, EXPRESSION_SALT, hash};

/// What tells one Perlin noise from another. Its first two inputs are the point, in cells, and any
/// others are its settings.
pub(super) trait Flavour<const INPUTS: usize> {
    /// The hashes of a cell's corners, in reading order.
    fn corners<S: Simd>(cell: [Lanes<S>; 2], inputs: [Lanes<S>; INPUTS]) -> [Lanes<S>; 4];

    /// The gradient that a hash picks.
    fn gradient<S: Simd>(bits: Lanes<S>) -> [Lanes<S>; 2];

    /// The noise, from the blend of the corners' heights.
    fn finish<S: Simd>(height: Lanes<S>) -> Lanes<S>;
}

/// The prelude's `perlin_noise`, which has a period and a seed.
pub(super) struct Tiling;

impl Flavour<5> for Tiling {
    #[inline(always)]
    fn corners<S: Simd>(cell: [Lanes<S>; 2], inputs: [Lanes<S>; 5]) -> [Lanes<S>; 4] {
        let [_, _, columns, rows, seed] = inputs;
        wrapped_corners(cell, [columns, rows], seed)
    }

    #[inline(always)]
    fn gradient<S: Simd>(bits: Lanes<S>) -> [Lanes<S>; 2] {
        let [x, y] = unit2(bits);
        [x - 0.5, y - 0.5]
    }

    #[inline(always)]
    fn finish<S: Simd>(height: Lanes<S>) -> Lanes<S> {
        (height * 1.5 + 0.5).saturate()
    }
}

/// The prelude's `expr_perlin`, which has neither.
pub(super) struct Endless;

impl Flavour<2> for Endless {
    #[inline(always)]
    fn corners<S: Simd>(cell: [Lanes<S>; 2], _: [Lanes<S>; 2]) -> [Lanes<S>; 4] {
        let left = column_key(cell[0]).wrapping_add(EXPRESSION_SALT);
        let top_left = left.wrapping_add(row_key(cell[1]));
        let bottom_left = top_left.wrapping_add(CELL_STRIDES[1]);
        [
            hash(top_left),
            hash(top_left.wrapping_add(CELL_STRIDES[0])),
            hash(bottom_left),
            hash(bottom_left.wrapping_add(CELL_STRIDES[0])),
        ]
    }

    #[inline(always)]
    fn gradient<S: Simd>(bits: Lanes<S>) -> [Lanes<S>; 2] {
        let [x, y] = halves(bits);
        [x - 32767.5, y - 32767.5]
    }

    #[inline(always)]
    fn finish<S: Simd>(height: Lanes<S>) -> Lanes<S> {
        height * (1.4 / 65536.0) + 0.5
    }
}

/// The kernel of either noise.
pub(super) fn noise<F: Flavour<INPUTS>, const INPUTS: usize>(call: &Call<'_>) {
    // Each loop has a function to itself, so that it has all the processor's registers.
    if let Some(memo) = Memo::of::<INPUTS>(call) {
        dispatch!(call.level, simd => with_memo::<_, F, INPUTS>(simd, call, memo))
    } else if call.operands.inputs[1].wide {
        dispatch!(call.level, simd => without_memo::<_, F, INPUTS, false>(simd, call))
    } else {
        dispatch!(call.level, simd => without_memo::<_, F, INPUTS, true>(simd, call))
    }
}

/// Where the gradients' parts that run down begin, after the four that run across.
const DOWN: usize = 4;

/// Fills `parts` with the gradients at a cell's corners.
#[inline(always)]
fn gradients<S: Simd, F: Flavour<INPUTS>, const INPUTS: usize>(
    cell: [Lanes<S>; 2],
    inputs: [Lanes<S>; INPUTS],
    parts: &mut [Lanes<S>; 8],
) {
    for (corner, bits) in F::corners(cell, inputs).into_iter().enumerate() {
        let [across, down] = F::gradient(bits);
        parts[corner] = across;
        parts[DOWN + corner] = down;
    }
}

/// The first lane's `y`, in every lane.
#[inline(always)]
fn first_y<S: Simd>(simd: S, call: &Call<'_>) -> Lanes<S> {
    Lanes::splat(simd, call.scalar(1))
}

/// With `SAME_Y`, the parts that run down are kept already multiplied by their offsets.
#[inline(always)]
fn without_memo<S: Simd, F: Flavour<INPUTS>, const INPUTS: usize, const SAME_Y: bool>(
    simd: S,
    call: &Call<'_>,
) {
    let mut cells = Cells::<_, 8>::new(simd, call, 2..INPUTS);
    let shared_y = first_y(simd, call);
    call.map(
        simd,
        #[inline(always)]
        |inputs: [Lanes<S>; INPUTS]| {
            let point = [inputs[0], if SAME_Y { shared_y } else { inputs[1] }];
            let cell = [point[0].floor(), point[1].floor()];
            let x = point[0] - cell[0];
            let y = point[1] - cell[1];
            let offsets_down = [y, y, y - 1.0, y - 1.0];
            cells.visit(
                cell,
                #[inline(always)]
                |cell, parts| {
                    gradients::<S, F, INPUTS>(cell, inputs, parts);
                    if SAME_Y {
                        for corner in 0..4 {
                            parts[DOWN + corner] = parts[DOWN + corner] * offsets_down[corner];
                        }
                    }
                },
            );

            let offsets_across = [x, x - 1.0, x, x - 1.0];
            let mut heights = [x; 4];
            for (corner, height) in heights.iter_mut().enumerate() {
                let mut rise = cells.values[DOWN + corner];
                if !SAME_Y {
                    rise = rise * offsets_down[corner];
                }
                *height = cells.values[corner] * offsets_across[corner] + rise;
            }
            [F::finish(blend(heights, fade(x), fade(y)))]
        },
    )
}

/// The memo holds all that does not depend on the height within the cell: the four parts that run
/// across, multiplied by their offsets, then the four that run down, and then the fade across.
#[inline(always)]
fn with_memo<S: Simd, F: Flavour<INPUTS>, const INPUTS: usize>(
    simd: S,
    call: &Call<'_>,
    mut memo: Memo<'_>,
) {
    let point_y = first_y(simd, call);
    let row = point_y.floor();
    let y = point_y - row;
    if memo.is_ready {
        return call.map(
            simd,
            #[inline(always)]
            |[]| [F::finish(blend_memo(memo.read(simd), y))],
        );
    }

    let mut cells = Cells::<_, 8>::new(simd, call, 2..INPUTS);
    call.map(
        simd,
        #[inline(always)]
        |inputs: [Lanes<S>; INPUTS]| {
            let column = inputs[0].floor();
            cells.visit(
                [column, row],
                #[inline(always)]
                |cell, parts| gradients::<S, F, INPUTS>(cell, inputs, parts),
            );
            let x = inputs[0] - column;
            let parts = cells.values;
            let values = [
                parts[0] * x,
                parts[1] * (x - 1.0),
                parts[2] * x,
                parts[3] * (x - 1.0),
                parts[DOWN],
                parts[DOWN + 1],
                parts[DOWN + 2],
                parts[DOWN + 3],
                fade(x),
            ];
            memo.write(&values);
            [F::finish(blend_memo(values, y))]
        },
    )
}

/// The blend of the corners' heights at `y` within the cell, from a memo's values.
#[inline(always)]
fn blend_memo<S: Simd>(values: [Lanes<S>; 9], y: Lanes<S>) -> Lanes<S> {
    let [.., fade_across] = values;
    let heights = [
        values[0] + values[DOWN] * y,
        values[1] + values[DOWN + 1] * y,
        values[2] + values[DOWN + 2] * (y - 1.0),
        values[3] + values[DOWN + 3] * (y - 1.0),
    ];
    blend(heights, fade_across, fade(y))
}

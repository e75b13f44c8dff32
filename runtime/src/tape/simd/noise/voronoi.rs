//! The prelude's `voronoi` and `voronoi_edge`.
//!
//! Each cell holds one point. [`Cells`] keeps the points of the square of cells around a texel's
//! own, so that the texels of one cell only have to measure their distances to them.

use super::lattice::{column_key, hash_cell, row_key, unit2, wrap_cell};
use crate::tape::simd::{Call, cells::Cells, lanes::Lanes};
use fearless_simd::{Simd, dispatch};

/// The positions of two of `voronoi`'s inputs.
const Y: usize = 1;
const JITTER: usize = 4;

/// An x, a y and a hash for each of 3 by 3 points.
const POINT_VALUES: usize = 27;
/// Those, and then the square of each point's y.
const POINT_VALUES_AND_SQUARES: usize = POINT_VALUES + 9;

/// The prelude's `voronoi`.
pub(super) fn nearest(call: &Call<'_>) {
    let inputs = &call.operands.inputs;
    if inputs[Y].wide || inputs[JITTER].wide {
        dispatch!(call.level, simd => search::<_, false, POINT_VALUES>(simd, call))
    } else {
        dispatch!(call.level, simd => search::<_, true, POINT_VALUES_AND_SQUARES>(simd, call))
    }
}

/// With `SAME_Y`, `y` and the jitter are the same in every lane. Then each point's y is kept as its
/// offset from the texel, along with that offset's square.
#[inline(always)]
fn search<S: Simd, const SAME_Y: bool, const VALUES: usize>(simd: S, call: &Call<'_>) {
    let mut cells = Cells::<_, VALUES>::new(simd, call, 2..6);
    let shared_y = Lanes::splat(simd, call.scalar(Y));
    let shared_jitter = Lanes::splat(simd, call.scalar(JITTER));
    call.map(
        simd,
        #[inline(always)]
        |[x, y, columns, rows, jitter, seed]| {
            let y = if SAME_Y { shared_y } else { y };
            let jitter = if SAME_Y { shared_jitter } else { jitter };
            let cell = [x.floor(), y.floor()];
            let margin = x.filled(0.5) - jitter * 0.5;
            let centre = [margin - (x - cell[0]), margin - (y - cell[1])];
            cells.visit(
                cell,
                #[inline(always)]
                |cell, values| {
                    let (points, squares) = values.split_at_mut(POINT_VALUES);
                    scatter::<_, 3, 3>(points, cell, [columns, rows, jitter, seed]);
                    // There are squares only with `SAME_Y`.
                    for ([_, y, _], square) in points.as_chunks_mut().0.iter_mut().zip(squares) {
                        *y = centre[1] + *y;
                        *square = *y * *y;
                    }
                },
            );

            let mut nearest = [x.filled(0.0); 3];
            let mut least = x.filled(8.0);
            let (points, _) = cells.values[..POINT_VALUES].as_chunks();
            for (point, &[x, y, id]) in points.iter().enumerate() {
                let x = centre[0] + x;
                let y = if SAME_Y { y } else { centre[1] + y };
                let y_squared = if SAME_Y {
                    cells.values[POINT_VALUES + point]
                } else {
                    y * y
                };
                let squared = x * x + y_squared;
                let nearer = squared.less(least);
                nearest = [
                    nearer.select(x, nearest[0]),
                    nearer.select(y, nearest[1]),
                    nearer.select(id, nearest[2]),
                ];
                least = squared.at_most(least);
            }
            nearest
        },
    )
}

/// The prelude's `voronoi_edge`.
pub(super) fn edge(call: &Call<'_>) {
    dispatch!(call.level, simd => search_edges(simd, call))
}

#[inline(always)]
fn search_edges<S: Simd>(simd: S, call: &Call<'_>) {
    // An x and a y for each of 5 by 5 points.
    let mut cells = Cells::<_, 50>::new(simd, call, 2..6);
    call.map(
        simd,
        #[inline(always)]
        |[x, y, columns, rows, jitter, seed, nearest_x, nearest_y]| {
            let cell = [(x + nearest_x).floor(), (y + nearest_y).floor()];
            cells.visit(
                cell,
                #[inline(always)]
                |cell, points| scatter::<_, 5, 2>(points, cell, [columns, rows, jitter, seed]),
            );
            let margin = x.filled(0.5) - jitter * 0.5;
            let centre = [
                margin - (x - cell[0]) - nearest_x,
                margin - (y - cell[1]) - nearest_y,
            ];
            let twice_nearest = [nearest_x * 2.0, nearest_y * 2.0];

            // The square of twice the distance, which leaves one root to take in all.
            let mut least = x.filled(256.0);
            for &[x, y] in cells.values.as_chunks().0 {
                let x = centre[0] + x;
                let y = centre[1] + y;
                let squared = x * x + y * y;
                let along = (squared + (twice_nearest[0] * x + twice_nearest[1] * y)).at_least(0.0);
                // The nearest point itself becomes NaN, which `at_most` passes over.
                least = ((along * along / squared) | squared.less_equal(1e-6)).at_most(least);
            }
            [least.sqrt() * 0.5]
        },
    )
}

/// Fills `values` with the point of each cell in a square around `cell`, in reading order. A point
/// is the first `PARTS` of its x, its y and its hash.
#[inline(always)]
fn scatter<S: Simd, const SIDE: usize, const PARTS: usize>(
    values: &mut [Lanes<S>],
    cell: [Lanes<S>; 2],
    [columns, rows, jitter, seed]: [Lanes<S>; 4],
) {
    let reach = (SIDE / 2) as f32;
    let mut column_keys = [seed; SIDE];
    for (column, key) in column_keys.iter_mut().enumerate() {
        *key = column_key(wrap_cell(cell[0] + (column as f32 - reach), columns));
    }
    let (points, _) = values.as_chunks_mut::<PARTS>();
    let (rows_of_points, _) = points.as_chunks_mut::<SIDE>();
    for (row, points) in rows_of_points.iter_mut().enumerate() {
        let row_key = row_key(wrap_cell(cell[1] + (row as f32 - reach), rows));
        for (column, point) in points.iter_mut().enumerate() {
            let id = hash_cell(column_keys[column], row_key, seed);
            let [x, y] = unit2(id);
            let parts = [
                x * jitter + (column as f32 - reach),
                y * jitter + (row as f32 - reach),
                id,
            ];
            point.copy_from_slice(&parts[..PARTS]);
        }
    }
}

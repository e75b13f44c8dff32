//! Functions of the prelude that run as single instructions. Each gives the same bits as its WGSL.

use super::{Call, Kernel, cells::Cells, kernel, lanes::Lanes, materialx, memo::Memo};
use fearless_simd::{Simd, dispatch};
use texgraph_maths::{Word, hash};

/// A function of the prelude and the code that stands for it.
pub(crate) struct Native {
    pub name: &'static str,
    /// The number of scalars in its arguments. The kernel gets them in order.
    pub inputs: usize,
    /// The number of scalars in its result.
    pub outputs: usize,
    /// Roughly how many additions take as long.
    pub cost: u32,
    pub kernel: Kernel,
}

/// A new row is all that a new instruction needs: lowering finds it by name, and a test compares it with the WGSL.
pub(crate) const NATIVES: &[Native] = &[
    Native {
        name: "hash",
        inputs: 1,
        outputs: 1,
        cost: 3,
        kernel: kernel!(|value| [hash(value)]),
    },
    Native {
        name: "hash_cell",
        inputs: 3,
        outputs: 1,
        cost: 6,
        kernel: kernel!(|x, y, seed| [hash_cell(column_key(x), row_key(y), seed)]),
    },
    Native {
        name: "value_noise",
        inputs: 5,
        outputs: 1,
        cost: 20,
        kernel: value_noise,
    },
    Native {
        name: "perlin_noise",
        inputs: 5,
        outputs: 1,
        cost: 25,
        kernel: perlin_noise,
    },
    Native {
        name: "voronoi",
        inputs: 6,
        outputs: 3,
        cost: 60,
        kernel: voronoi,
    },
    Native {
        name: "voronoi_edge",
        inputs: 8,
        outputs: 1,
        cost: 150,
        kernel: voronoi_edge,
    },
    Native {
        name: "mx_cell2",
        inputs: 2,
        outputs: 1,
        cost: 12,
        kernel: kernel!(|x, y| [materialx::cell([x, y, x.filled(0.0)], 2)]),
    },
    Native {
        name: "mx_cell3",
        inputs: 3,
        outputs: 1,
        cost: 12,
        kernel: kernel!(|x, y, z| [materialx::cell([x, y, z], 3)]),
    },
    Native {
        name: "mx_perlin2",
        inputs: 3,
        outputs: 1,
        cost: 25,
        kernel: materialx::perlin::<false, 3>,
    },
    Native {
        name: "mx_perlin3",
        inputs: 4,
        outputs: 1,
        cost: 35,
        kernel: materialx::perlin::<true, 4>,
    },
    Native {
        name: "mx_worley2",
        inputs: 3,
        outputs: 3,
        cost: 60,
        kernel: materialx::worley::<false, 3, 18>,
    },
    Native {
        name: "mx_worley3",
        inputs: 4,
        outputs: 3,
        cost: 250,
        kernel: materialx::worley::<false, 4, 81>,
    },
    Native {
        name: "mx_nearest2",
        inputs: 3,
        outputs: 3,
        cost: 60,
        kernel: materialx::worley::<true, 3, 18>,
    },
    Native {
        name: "mx_nearest3",
        inputs: 4,
        outputs: 3,
        cost: 250,
        kernel: materialx::worley::<true, 4, 81>,
    },
];

impl<S: Simd> Word for Lanes<S> {
    #[inline(always)]
    fn shift_right(self, bits: u32) -> Self {
        Lanes::shift_right(self, bits)
    }

    #[inline(always)]
    fn wrapping_mul(self, factor: u32) -> Self {
        Lanes::wrapping_mul(self, factor)
    }
}

#[inline(always)]
fn column_key<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    x.to_signed().wrapping_mul(0x9e37_79b1_u32)
}

#[inline(always)]
fn row_key<S: Simd>(y: Lanes<S>) -> Lanes<S> {
    y.to_signed().wrapping_mul(0x85eb_ca77_u32)
}

#[inline(always)]
fn hash_cell<S: Simd>(column_key: Lanes<S>, row_key: Lanes<S>, seed: Lanes<S>) -> Lanes<S> {
    hash(column_key.wrapping_add(row_key) ^ seed)
}

#[inline(always)]
fn unit2<S: Simd>(bits: Lanes<S>) -> [Lanes<S>; 2] {
    [
        bits.shift_right(16).signed_to_float() * (1.0 / 65536.0),
        (bits & 0xffff_u32).signed_to_float() * (1.0 / 65536.0),
    ]
}

#[inline(always)]
fn wrap_cell<S: Simd>(cell: Lanes<S>, period: Lanes<S>) -> Lanes<S> {
    cell - period * ((cell + 0.5) * (period.filled(1.0) / period)).floor()
}

#[inline(always)]
pub(super) fn fade<S: Simd>(t: Lanes<S>) -> Lanes<S> {
    t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
}

/// The hashes of a cell's corners, in reading order.
#[inline(always)]
fn corners<S: Simd>(cell: [Lanes<S>; 2], period: [Lanes<S>; 2], seed: Lanes<S>) -> [Lanes<S>; 4] {
    let (x, y) = (wrap_cell(cell[0], period[0]), wrap_cell(cell[1], period[1]));
    let (left, right) = (
        column_key(x),
        column_key((x + 1.0) & period[0].less_equal(x + 1.0).not()),
    );
    let (top, bottom) = (
        row_key(y),
        row_key((y + 1.0) & period[1].less_equal(y + 1.0).not()),
    );
    [
        hash_cell(left, top, seed),
        hash_cell(right, top, seed),
        hash_cell(left, bottom, seed),
        hash_cell(right, bottom, seed),
    ]
}

fn value_noise(call: &Call<'_>) {
    dispatch!(call.level, simd => {
        let mut cells = Cells::<_, 4>::new(simd, call, 2..5);
        call.map(simd, #[inline(always)] |[x, y, columns, rows, seed]| {
            let cell = [x.floor(), y.floor()];
            cells.visit(cell, #[inline(always)] |cell, values| {
                for (value, bits) in values.iter_mut().zip(corners(cell, [columns, rows], seed)) {
                    *value = bits.shift_right(8).signed_to_float() * (1.0 / 16_777_216.0);
                }
            });
            let ([a, b, c, d], across) = (cells.values, fade(x - cell[0]));
            [a.towards(b, across).towards(c.towards(d, across), fade(y - cell[1]))]
        })
    })
}

fn perlin_noise(call: &Call<'_>) {
    // Each form has a function to itself, so that it has all the processor's registers.
    match Memo::of::<5>(call) {
        Some(memo) => dispatch!(call.level, simd => perlin_with_memo(simd, call, memo)),
        None if call.operands.inputs[1].wide => {
            dispatch!(call.level, simd => perlin::<_, false>(simd, call))
        }
        None => dispatch!(call.level, simd => perlin::<_, true>(simd, call)),
    }
}

/// The gradients at a cell's corners: the four parts that run across, and then the four that run down.
#[inline(always)]
fn gradients<S: Simd>(
    cell: [Lanes<S>; 2],
    period: [Lanes<S>; 2],
    seed: Lanes<S>,
    parts: &mut [Lanes<S>; 8],
) {
    for (corner, bits) in corners(cell, period, seed).into_iter().enumerate() {
        let [x, y] = unit2(bits);
        (parts[corner], parts[corner + 4]) = (x - 0.5, y - 0.5);
    }
}

#[inline(always)]
fn blend<S: Simd>([a, b, c, d]: [Lanes<S>; 4], across: Lanes<S>, down: Lanes<S>) -> [Lanes<S>; 1] {
    [(a.towards(b, across).towards(c.towards(d, across), down) * 1.5 + 0.5).saturate()]
}

/// If `y` is the same in every lane, all that depends on it is shared along with the gradients.
#[inline(always)]
fn perlin<S: Simd, const SAME_Y: bool>(simd: S, call: &Call<'_>) {
    let mut cells = Cells::<_, 8>::new(simd, call, 2..5);
    let shared_y = Lanes::splat(simd, call.words(call.operands.inputs[1])[0].get());
    call.map(
        simd,
        #[inline(always)]
        |[x, y, columns, rows, seed]| {
            let y = if SAME_Y { shared_y } else { y };
            let cell = [x.floor(), y.floor()];
            let (x, y) = (x - cell[0], y - cell[1]);
            let heights = [y, y, y - 1.0, y - 1.0];
            cells.visit(
                cell,
                #[inline(always)]
                |cell, parts| {
                    gradients(cell, [columns, rows], seed, parts);
                    if SAME_Y {
                        for corner in 0..4 {
                            parts[corner + 4] = parts[corner + 4] * heights[corner];
                        }
                    }
                },
            );
            let mut slopes = [x, x - 1.0, x, x - 1.0];
            for (corner, slope) in slopes.iter_mut().enumerate() {
                let rise = cells.values[corner + 4];
                *slope = cells.values[corner] * *slope
                    + if SAME_Y { rise } else { rise * heights[corner] };
            }
            blend(slopes, fade(x), fade(y))
        },
    )
}

/// The memo holds all that does not depend on the height within the cell.
#[inline(always)]
fn perlin_with_memo<S: Simd>(simd: S, call: &Call<'_>, mut memo: Memo<'_>) {
    let height = Lanes::splat(simd, call.words(call.operands.inputs[1])[0].get());
    let (row, y) = (height.floor(), height - height.floor());
    if !memo.is_ready {
        let mut cells = Cells::<_, 8>::new(simd, call, 2..5);
        return call.map(
            simd,
            #[inline(always)]
            |[x, _, columns, rows, seed]| {
                cells.visit(
                    [x.floor(), row],
                    #[inline(always)]
                    |cell, parts| gradients(cell, [columns, rows], seed, parts),
                );
                let ([a, b, c, d, e, f, g, h], x) = (cells.values, x - x.floor());
                let values = [
                    a * x,
                    b * (x - 1.0),
                    c * x,
                    d * (x - 1.0),
                    e,
                    f,
                    g,
                    h,
                    fade(x),
                ];
                memo.write(&values);
                at_height(values, y)
            },
        );
    }
    call.map(
        simd,
        #[inline(always)]
        |[]| at_height(memo.read(simd), y),
    )
}

#[inline(always)]
fn at_height<S: Simd>(
    [a, b, c, d, e, f, g, h, across]: [Lanes<S>; 9],
    y: Lanes<S>,
) -> [Lanes<S>; 1] {
    blend(
        [a + e * y, b + f * y, c + g * (y - 1.0), d + h * (y - 1.0)],
        across,
        fade(y),
    )
}

/// The point in each of a square of cells, in reading order: its place, and its hash if there is room for it.
#[inline(always)]
fn scatter<S: Simd, const SIDE: usize, const PARTS: usize>(
    points: &mut [Lanes<S>],
    cell: [Lanes<S>; 2],
    [columns, rows, jitter, seed]: [Lanes<S>; 4],
) {
    let reach = (SIDE / 2) as f32;
    let mut column_keys = [seed; SIDE];
    for (column, key) in column_keys.iter_mut().enumerate() {
        *key = column_key(wrap_cell(cell[0] + (column as f32 - reach), columns));
    }
    for (row, points) in points
        .as_chunks_mut::<PARTS>()
        .0
        .as_chunks_mut::<SIDE>()
        .0
        .iter_mut()
        .enumerate()
    {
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

fn voronoi(call: &Call<'_>) {
    if [1, 4].iter().any(|&input| call.operands.inputs[input].wide) {
        dispatch!(call.level, simd => nearest_point::<_, false, 27>(simd, call))
    } else {
        dispatch!(call.level, simd => nearest_point::<_, true, 36>(simd, call))
    }
}

/// If `y` and the jitter are the same in every lane, each point's height from here and its square are shared too.
#[inline(always)]
fn nearest_point<S: Simd, const SAME_Y: bool, const VALUES: usize>(simd: S, call: &Call<'_>) {
    let mut cells = Cells::<_, VALUES>::new(simd, call, 2..6);
    let shared = [1, 4].map(|input| call.words(call.operands.inputs[input])[0].get());
    let shared = [Lanes::splat(simd, shared[0]), Lanes::splat(simd, shared[1])];
    call.map(
        simd,
        #[inline(always)]
        |[x, y, columns, rows, jitter, seed]| {
            let [y, jitter] = if SAME_Y { shared } else { [y, jitter] };
            let (cell, settings) = ([x.floor(), y.floor()], [columns, rows, jitter, seed]);
            let margin = x.filled(0.5) - jitter * 0.5;
            let centre = [margin - (x - cell[0]), margin - (y - cell[1])];
            cells.visit(
                cell,
                #[inline(always)]
                |cell, values| {
                    let (points, squares) = values.split_at_mut(27);
                    scatter::<_, 3, 3>(points, cell, settings);
                    for ([_, y, _], square) in points.as_chunks_mut().0.iter_mut().zip(squares) {
                        *y = centre[1] + *y;
                        *square = *y * *y;
                    }
                },
            );
            let (mut nearest, mut least) = ([x.filled(0.0); 3], x.filled(8.0));
            for (point, &[x, y, id]) in cells.values[..27].as_chunks().0.iter().enumerate() {
                let (x, y) = (centre[0] + x, if SAME_Y { y } else { centre[1] + y });
                let squared = x * x
                    + if SAME_Y {
                        cells.values[27 + point]
                    } else {
                        y * y
                    };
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

fn voronoi_edge(call: &Call<'_>) {
    dispatch!(call.level, simd => {
        let mut cells = Cells::<_, 50>::new(simd, call, 2..6);
        call.map(simd, #[inline(always)] |[x, y, columns, rows, jitter, seed, nearest_x, nearest_y]| {
            let settings = [columns, rows, jitter, seed];
            let cell = [(x + nearest_x).floor(), (y + nearest_y).floor()];
            cells.visit(cell, #[inline(always)] |cell, points| scatter::<_, 5, 2>(points, cell, settings));
            let margin = x.filled(0.5) - jitter * 0.5;
            let centre = [margin - (x - cell[0]) - nearest_x, margin - (y - cell[1]) - nearest_y];
            let (mut least, twice) = (x.filled(256.0), [nearest_x * 2.0, nearest_y * 2.0]);
            for &[x, y] in cells.values.as_chunks().0 {
                let (x, y) = (centre[0] + x, centre[1] + y);
                let squared = x * x + y * y;
                let along = (squared + (twice[0] * x + twice[1] * y)).at_least(0.0);
                // The nearest point itself becomes NaN, which `at_most` passes over.
                least = ((along * along / squared) | squared.less_equal(1e-6)).at_most(least);
            }
            [least.sqrt() * 0.5]
        })
    })
}

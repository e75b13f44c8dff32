//! Instructions that read images and tables. Every index is clamped, since idle lanes hold anything
//! at all.
#![allow(
    unsafe_code,
    reason = "a gather clamps a whole vector of indices at once, rather than checking each"
)]

use super::{BLOCK, Call, lanes::Lanes};
use fearless_simd::{dispatch, prelude::*, u32x4, u32x16, u64x8};

/// Each lane's column.
pub(crate) fn column(call: &Call<'_>) {
    for (lane, word) in call.words(call.operands.outputs[0]).iter().enumerate() {
        word.set((call.column + lane).min(call.width - 1) as u32);
    }
}

/// Copies part of a row. The inputs are its first index, its length, a shift along it, and whether
/// that wraps.
pub(crate) fn span(call: &Call<'_>) {
    let [start, length, shift, wraps] = std::array::from_fn(|input| call.scalar(input));
    let plane = call.planes[0];
    let row = &plane[(start as usize).min(plane.len() - length as usize)..][..length as usize];
    let words = call.words(call.operands.outputs[0]);
    let (real, spare) = words.split_at(words.len().min(call.width - call.column));
    let mut rest = real;
    let mut x = call.column as i64 + i64::from(shift as i32);
    while !rest.is_empty() {
        let inside = (0..i64::from(length)).contains(&x);
        if !inside && wraps != 0 {
            x = x.rem_euclid(length.into());
            continue;
        }
        let count = if inside {
            let run = &row[x as usize..];
            dispatch!(call.level, _ => copy(run, rest));
            run.len().min(rest.len())
        } else {
            rest[0].set(row[x.clamp(0, i64::from(length) - 1) as usize]);
            1
        };
        rest = &rest[count..];
        x += count as i64;
    }
    for word in spare {
        word.set(real[real.len() - 1].get());
    }
}

#[inline(always)]
pub(crate) fn copy(from: &[u32], to: &[std::cell::Cell<u32>]) {
    for (to, &from) in to.iter().zip(from) {
        to.set(from);
    }
}

/// Reads single words. The inputs are the index and the mip level.
pub(crate) fn gather(call: &Call<'_>) {
    let planes = call.planes;
    dispatch!(call.level, simd => call.map(simd, #[inline(always)] |[index, level]| {
        [match shared_plane(planes, level) {
            Some(plane) => match run(plane, index, 0) {
                Some(words) => Lanes::load(simd, words),
                None => singles(plane, index),
            },
            None => mixed_levels(planes, index, level),
        }]
    }))
}

/// The two neighbours of a place along one wrapping axis, each times a stride, and the share of the
/// second.
#[inline(always)]
pub(crate) fn axis<S: Simd>(place: Lanes<S>, size: Lanes<S>, stride: Lanes<S>) -> [Lanes<S>; 3] {
    let texels = (place - place.floor()) * size.signed_to_float() - 0.5;
    let floor = texels.floor();
    // Only NaN can fall outside -1..size, and it makes the share NaN whichever texels are read.
    let base = floor.at_least(-1.0).small_to_signed().wrapping_mul(stride);
    let next = base.wrapping_add(stride);
    let end = size.wrapping_mul(stride);
    [
        base.wrapping_add(end & base.signed_shift_right(31)),
        next & next.signed_less(end),
        texels - floor,
    ]
}

/// Blends four texels. The inputs are the results of [`axis`] across and down, and the mip level.
pub(crate) fn bilinear(call: &Call<'_>) {
    let planes = call.planes;
    let shares_rows = call.operands.inputs[3..7]
        .iter()
        .all(|operand| !operand.wide);
    if shares_rows && between_two_rows(call).is_some() {
        return;
    }
    dispatch!(call.level, simd => call.map(simd, #[inline(always)] |[left, right, across, top, bottom, down, level]| {
        let index = top.wrapping_add(left);
        let plane = shared_plane(planes, level);
        let pitch = bottom.wrapping_sub(top);
        // Away from the seams, each lane reads two neighbouring words, and two more a row further
        // on.
        let neighbours = right.same_bits(left.wrapping_add(1_u32));
        let square = (neighbours & pitch.same_bits(pitch.0[0])).all();
        let below = plane.and_then(|plane| plane.get(pitch.0[0] as usize..));
        let [a, b, c, d] = match (plane, below) {
            (Some(plane), Some(below)) if square && below.len() > 1 => {
                squares([plane, below], index)
            }
            _ => {
                let mut corners = [
                    index,
                    top.wrapping_add(right),
                    bottom.wrapping_add(left),
                    bottom.wrapping_add(right),
                ];
                for corner in &mut corners {
                    *corner = match plane {
                        Some(plane) => singles(plane, *corner),
                        None => mixed_levels(planes, *corner, level),
                    };
                }
                corners
            }
        };
        [a.towards(b, across).towards(c.towards(d, across), down)]
    }))
}

/// [`bilinear`] where all lanes share their two rows, as when an image is shifted or enlarged
/// without turning.
fn between_two_rows(call: &Call<'_>) -> Option<()> {
    let [top, bottom, down, level] = [3, 4, 5, 6].map(|input| call.scalar(input));
    let plane = call.planes[(level as usize).min(call.planes.len() - 1)];
    let length = plane
        .len()
        .checked_sub(top.max(bottom) as usize)
        .filter(|&length| length > BLOCK)?;
    let [upper, lower] = [top, bottom].map(|start| &plane[start as usize..][..length]);
    dispatch!(call.level, simd => call.map(simd, #[inline(always)] |[left, right, across]| {
        let neighbours = right.same_bits(left.wrapping_add(1_u32));
        // In an image that is only shifted, the lanes read consecutive words.
        if run(lower, left, 1).is_some() && neighbours.all() {
            let [a, b, c, d] = squares([upper, lower], left);
            return [a.towards(b, across).towards(c.towards(d, across), left.filled(down))];
        }
        // Measure each lane's texel from that of the first lane in its group of four.
        let take_first = left.filled(0_u32).shuffle_bytes().0.to_bytes();
        let leaders = Lanes(left.0.swizzle_dyn_within_blocks(take_first));
        let offset = left.wrapping_sub(leaders);
        let inside = left.unsigned_min((length - 4) as u32).same_bits(left);
        let near_leader = offset.unsigned_min(2_u32).same_bits(offset);
        let [a, b, c, d] = if (neighbours & inside & near_leader).all() {
            // In an enlarged image, four texels serve four lanes.
            let first = offset.shuffle_bytes();
            let second = first.wrapping_add(0x0404_0404_u32).0.to_bytes();
            let first = first.0.to_bytes();
            let starts = [left.0[0], left.0[4], left.0[8], left.0[12]];
            let above = quartets(simd, upper, starts);
            let below = quartets(simd, lower, starts);
            [
                Lanes(above.swizzle_dyn_within_blocks(first)),
                Lanes(above.swizzle_dyn_within_blocks(second)),
                Lanes(below.swizzle_dyn_within_blocks(first)),
                Lanes(below.swizzle_dyn_within_blocks(second)),
            ]
        } else if neighbours.all() {
            squares([upper, lower], left)
        } else {
            [singles(upper, left), singles(upper, right), singles(lower, left), singles(lower, right)]
        };
        [a.towards(b, across).towards(c.towards(d, across), left.filled(down))]
    }));
    Some(())
}

/// Four words from each of four places.
#[inline(always)]
fn quartets<S: Simd>(simd: S, row: &[u32], starts: [u32; 4]) -> u32x16<S> {
    let mut parts = [u32x4::splat(simd, 0); 4];
    for (part, start) in parts.iter_mut().zip(starts) {
        *part = u32x4::from_slice(simd, &row[start as usize..start as usize + 4]);
    }
    parts[0]
        .combine(parts[1])
        .combine(parts[2].combine(parts[3]))
}

/// The mip level's plane, if every lane wants the same one.
#[inline(always)]
fn shared_plane<'a, S: Simd>(planes: &[&'a [u32]], level: Lanes<S>) -> Option<&'a [u32]> {
    match planes {
        [only] => Some(only),
        planes => planes
            .get(level.0[0] as usize)
            .copied()
            .filter(|_| level.same_bits(level.0[0]).all()),
    }
}

/// If the lanes read consecutive words, those words and some more after them.
#[inline(always)]
fn run<S: Simd>(plane: &[u32], index: Lanes<S>, more: usize) -> Option<&[u32]> {
    if !index
        .same_bits(index.numbered().wrapping_add(index.0[0]))
        .all()
    {
        return None;
    }
    plane.get(index.0[0] as usize..)?.get(..BLOCK + more)
}

#[inline(always)]
fn singles<S: Simd>(plane: &[u32], index: Lanes<S>) -> Lanes<S> {
    assert!(!plane.is_empty());
    let mut words = in_memory(index.unsigned_min((plane.len() - 1) as u32));
    for word in &mut words {
        // SAFETY: The index is at most that of the last word.
        *word = unsafe { *plane.get_unchecked(*word as usize) };
    }
    Lanes::load(index.0.token(), &words)
}

/// Lanes are quicker to load one by one from memory than to extract from a vector, as the optimiser
/// would.
#[inline(always)]
fn in_memory<S: Simd>(lanes: Lanes<S>) -> [u32; BLOCK] {
    let mut words = *lanes.0;
    std::hint::black_box(&mut words);
    words
}

/// The word at each index and the one after it, in one part of a plane and then in another that is
/// no longer.
#[inline(always)]
fn squares<S: Simd>([upper, lower]: [&[u32]; 2], index: Lanes<S>) -> [Lanes<S>; 4] {
    let simd = index.0.token();
    if let Some(lower) = run(lower, index, 1) {
        let upper = &upper[index.0[0] as usize..][..=BLOCK];
        return [
            Lanes::load(simd, &upper[..BLOCK]),
            Lanes::load(simd, &upper[1..]),
            Lanes::load(simd, &lower[..BLOCK]),
            Lanes::load(simd, &lower[1..]),
        ];
    }
    assert!(upper.len() >= lower.len() && lower.len() > 1);
    let indices = in_memory(index.unsigned_min((lower.len() - 2) as u32));
    let mut corners = [[index; 2]; 2];
    for (corners, plane) in corners.iter_mut().zip([upper, lower]) {
        // One 64-bit load reads both words of a pair.
        let mut halves = [u64x8::splat(simd, 0); 2];
        for (half, indices) in halves.iter_mut().zip(indices.chunks_exact(BLOCK / 2)) {
            for (pair, &index) in half.iter_mut().zip(indices) {
                // SAFETY: The index is at most that of the shorter plane's last word but one.
                *pair = unsafe {
                    plane
                        .as_ptr()
                        .add(index as usize)
                        .cast::<u64>()
                        .read_unaligned()
                };
            }
        }
        let (left, right) = halves[0]
            .bitcast::<u32x16<S>>()
            .deinterleave(halves[1].bitcast::<u32x16<S>>());
        *corners = [Lanes(left), Lanes(right)];
    }
    [corners[0][0], corners[0][1], corners[1][0], corners[1][1]]
}

#[inline(always)]
fn mixed_levels<S: Simd>(planes: &[&[u32]], index: Lanes<S>, level: Lanes<S>) -> Lanes<S> {
    Lanes::load(index.0.token(), &lane_by_lane(planes, *index.0, *level.0))
}

#[inline(never)]
fn lane_by_lane(planes: &[&[u32]], indices: [u32; BLOCK], levels: [u32; BLOCK]) -> [u32; BLOCK] {
    std::array::from_fn(|lane| {
        let plane = planes[(levels[lane] as usize).min(planes.len() - 1)];
        plane[(indices[lane] as usize).min(plane.len() - 1)]
    })
}

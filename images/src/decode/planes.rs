//! Turns what a decoder gives into planes of floats. Nothing here aborts when memory runs out.

use image::metadata::Orientation;
use rayon::prelude::*;

use super::Cause;

/// Each channel's values, row by row.
pub(super) type Planes = Vec<Vec<f32>>;

pub(super) fn area([width, height]: [u32; 2]) -> usize {
    width as usize * height as usize
}

fn with_capacity<T>(length: usize) -> Result<Vec<T>, Cause> {
    let mut values = Vec::new();
    let bytes = (length as u64).saturating_mul(size_of::<T>() as u64);
    values
        .try_reserve_exact(length)
        .map_err(|_| Cause::OutOfMemory(bytes))?;
    Ok(values)
}

pub(super) fn zeroed<T: Clone + Default>(length: usize) -> Result<Vec<T>, Cause> {
    let mut values = with_capacity(length)?;
    values.resize(length, T::default());
    Ok(values)
}

pub(super) fn collect(values: impl ExactSizeIterator<Item = f32>) -> Result<Vec<f32>, Cause> {
    let mut plane = with_capacity(values.len())?;
    plane.extend(values);
    Ok(plane)
}

/// For a texel of one to four samples, the sample behind each channel. Grey with alpha becomes a
/// colour.
pub(super) fn samples_by_channel(samples: usize) -> &'static [usize] {
    if samples == 2 {
        &[0, 0, 0, 1]
    } else {
        &[0, 1, 2, 3][..samples]
    }
}

/// Splits texels of `count` samples, each of `BYTES` bytes.
pub(super) fn split<const BYTES: usize>(
    texels: &[u8],
    count: usize,
    value: impl Fn([u8; BYTES]) -> f32 + Sync,
) -> Result<Planes, Cause> {
    let (samples, _) = texels.as_chunks::<BYTES>();
    let plane = |&sample: &usize| {
        collect(
            samples
                .chunks_exact(count)
                .map(|texel| value(texel[sample])),
        )
    };
    samples_by_channel(count).par_iter().map(plane).collect()
}

pub(super) fn from_byte([byte]: [u8; 1]) -> f32 {
    f32::from(byte) / 255.0
}

/// Divides colour by alpha, if there is one. Where alpha is 0 the colour is kept, since it may be
/// light that is added.
pub(super) fn make_straight(planes: &mut Planes) {
    let [red, green, blue, alpha] = &mut planes[..] else {
        return;
    };
    for plane in [red, green, blue] {
        for (value, &alpha) in plane.iter_mut().zip(&*alpha) {
            if alpha > 0.0 {
                *value /= alpha.min(1.0);
            }
        }
    }
}

/// Like [`make_straight`], for values that were integers. Their rounding must not take a colour
/// past 1.
pub(super) fn make_codes_straight(planes: &mut Planes) {
    make_straight(planes);
    for value in planes.iter_mut().flatten() {
        *value = value.min(1.0);
    }
}

/// Whether the stored rows are the upright picture's columns.
fn is_transposed(orientation: Orientation) -> bool {
    orientation.to_exif() >= 5
}

pub(super) fn upright_size([width, height]: [u32; 2], orientation: Orientation) -> [u32; 2] {
    if is_transposed(orientation) {
        [height, width]
    } else {
        [width, height]
    }
}

/// Turns and mirrors a plane of the stored `size`, as a viewer would show it.
pub(super) fn turn_upright(
    plane: &mut Vec<f32>,
    size: [u32; 2],
    orientation: Orientation,
) -> Result<(), Cause> {
    if orientation == Orientation::NoTransforms {
        return Ok(());
    }
    // EXIF numbers the orientations by the sides at which the first row and the first column
    // belong.
    let reverses_columns = matches!(orientation.to_exif(), 2 | 3 | 7 | 8);
    let reverses_rows = matches!(orientation.to_exif(), 3 | 4 | 6 | 7);
    let is_transposed = is_transposed(orientation);
    let [width, height] = size.map(|side| side as usize);
    let [upright_width, _] = upright_size(size, orientation);

    let mut upright = zeroed(plane.len())?;
    upright
        .par_chunks_mut(upright_width as usize)
        .enumerate()
        .for_each(|(y, values)| {
            for (x, value) in values.iter_mut().enumerate() {
                let [column, row] = if is_transposed { [y, x] } else { [x, y] };
                let column = if reverses_columns {
                    width - 1 - column
                } else {
                    column
                };
                let row = if reverses_rows { height - 1 - row } else { row };
                *value = plane[row * width + column];
            }
        });
    *plane = upright;
    Ok(())
}

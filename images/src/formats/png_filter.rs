//! PNG's filters, which replace each byte with its difference from a prediction.
//!
//! The rows `current` and `above` start with one texel of zeros, which is what the filters take to
//! be left of the image. The output has no such texel.

/// A filter, numbered as in the file.
#[derive(Clone, Copy)]
pub(super) enum Filter {
    Left = 1,
    Above = 2,
    Average = 3,
    Paeth = 4,
}

impl Filter {
    /// The filter that leaves the smallest numbers in this row. A few sharp edges cost little, so
    /// each byte's cost is capped.
    #[inline(always)]
    pub(super) fn best(current: &[u8], above: &[u8], trial: &mut [u8]) -> Self {
        const MOST_COST_OF_A_BYTE: u8 = 16;
        let mut best = Self::Above;
        let mut least_cost = u32::MAX;
        for filter in [Self::Above, Self::Left, Self::Average, Self::Paeth] {
            filter.apply(current, above, trial);
            let sizes = trial.iter().map(|&byte| (byte as i8).unsigned_abs());
            let cost = sizes
                .map(|size| u32::from(size.min(MOST_COST_OF_A_BYTE)))
                .sum();
            if cost < least_cost {
                best = filter;
                least_cost = cost;
            }
        }
        best
    }

    #[inline(always)]
    pub(super) fn apply(self, current: &[u8], above: &[u8], output: &mut [u8]) {
        match self {
            Self::Left => subtract(current, above, output, |left, _, _| left),
            Self::Above => subtract(current, above, output, |_, up, _| up),
            Self::Average => subtract(current, above, output, |left, up, _| left.midpoint(up)),
            Self::Paeth => subtract(current, above, output, paeth),
        }
    }
}

/// Takes from each byte what `predict` makes of the bytes to its left, above it and above left.
#[inline(always)]
fn subtract(current: &[u8], above: &[u8], output: &mut [u8], predict: impl Fn(u8, u8, u8) -> u8) {
    let texel_bytes = current.len() - output.len();
    let neighbours = current.iter().zip(&above[texel_bytes..]).zip(above);
    for ((output, value), ((&left, &up), &corner)) in output
        .iter_mut()
        .zip(&current[texel_bytes..])
        .zip(neighbours)
    {
        *output = value.wrapping_sub(predict(left, up, corner));
    }
}

/// The neighbour that is nearest to `left + up - corner`.
#[inline(always)]
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let vertical = i16::from(up) - i16::from(corner);
    let horizontal = i16::from(left) - i16::from(corner);
    let to_left = vertical.abs();
    let to_up = horizontal.abs();
    let to_corner = (vertical + horizontal).abs();
    let other = if to_up <= to_corner { up } else { corner };
    if to_left <= to_up.min(to_corner) {
        left
    } else {
        other
    }
}

//! Changes the size of an image.

use rayon::prelude::*;

use crate::Image;
use crate::cancel::Cancel;
use crate::texels::finite;

/// Keeps the colour of a wholly transparent area, where weighting by alpha alone would divide by
/// zero.
const LEAST_WEIGHT: f32 = 1.0 / 1024.0;

impl Image {
    /// The image at another size, each texel the average of the area that it covers.
    ///
    /// Channels are averaged separately, values that are not finite count as 0, and a side of 0 is
    /// taken as 1.
    ///
    /// ```
    /// # use texgraph_images::Image;
    /// let ramp = Image::from_planes([2, 1], vec![vec![0.25, 0.75]]).unwrap();
    /// assert_eq!(ramp.resized([1, 1]).texel(0, 0), Some([0.5, 0.0, 0.0, 1.0]));
    /// ```
    pub fn resized(&self, size: [u32; 2]) -> Image {
        self.resampled(size.map(|side| side.max(1)), area_taps, Cancel::NEVER)
    }

    /// Like [`resized`](Self::resized), but a colour is weighted by its alpha.
    pub(crate) fn resized_as(&self, is_color: bool, size: [u32; 2]) -> Image {
        let is_translucent = self
            .plane(3)
            .is_some_and(|alpha| alpha.iter().any(|&alpha| alpha < 1.0));
        if !(is_color && is_translucent) {
            return self.resized(size);
        }
        let mut planes = self.clone().into_planes();
        for alpha in &mut planes[3] {
            *alpha = finite(*alpha).clamp(0.0, 1.0);
        }
        premultiply(&mut planes);
        let resized = Image::new(self.size(), planes).resized(size);
        let size = resized.size();
        let mut planes = resized.into_planes();
        unpremultiply(&mut planes);
        Image::new(size, planes)
    }

    /// The next level of a mip chain, through a tent filter that wraps or else clamps. `None` after
    /// 1×1.
    pub(crate) fn next_mip(&self, wraps: bool, cancel: Cancel<'_>) -> Option<Image> {
        let size = self.size().map(|side| (side / 2).max(1));
        let taps = |start, scale, side| tent_taps(start, scale, side, wraps);
        (size != self.size()).then(|| self.resampled(size, taps, cancel))
    }

    /// Filters down the columns and then along the rows, one new row at a time.
    fn resampled(
        &self,
        size: [u32; 2],
        taps: impl Fn(f64, f64, i64) -> Taps,
        cancel: Cancel<'_>,
    ) -> Image {
        let [columns, rows] = [0, 1].map(|axis| {
            let scale = f64::from(self.size()[axis]) / f64::from(size[axis]);
            let taps = |index| taps(f64::from(index) * scale, scale, self.size()[axis].into());
            (0..size[axis]).map(taps).collect::<Vec<_>>()
        });
        let width = self.size()[0] as usize;
        let resample = |plane: &[f32]| {
            let mut resampled = vec![0.0; columns.len() * rows.len()];
            resampled
                .par_chunks_mut(columns.len())
                .zip(&rows)
                .for_each(|(row, taps)| {
                    if cancel.is_requested() {
                        return;
                    }
                    let mut blended = vec![0.0; width];
                    for &(y, weight) in taps {
                        for (sum, &value) in blended.iter_mut().zip(&plane[y * width..]) {
                            *sum += finite(value) * weight;
                        }
                    }
                    for (value, taps) in row.iter_mut().zip(&columns) {
                        *value = taps.iter().map(|&(x, weight)| blended[x] * weight).sum();
                    }
                });
            resampled
        };
        Image::new(size, self.planes().map(resample).collect())
    }
}

/// Weights colour by alpha, so that what is transparent does not tint an average.
pub(crate) fn premultiply(planes: &mut [Vec<f32>]) {
    weigh(planes, |value, weight| value * weight);
}

pub(crate) fn unpremultiply(planes: &mut [Vec<f32>]) {
    weigh(planes, |value, weight| value / weight);
}

fn weigh(planes: &mut [Vec<f32>], apply: impl Fn(f32, f32) -> f32) {
    let [red, green, blue, alpha] = planes else {
        return;
    };
    for plane in [red, green, blue] {
        for (value, alpha) in plane.iter_mut().zip(&*alpha) {
            *value = apply(*value, alpha + LEAST_WEIGHT);
        }
    }
}

/// The source positions that make one new texel along an axis, with weights that sum to 1.
type Taps = Vec<(usize, f32)>;

fn area_taps(start: f64, scale: f64, side: i64) -> Taps {
    let end = start + scale;
    let overlap = |at: i64| end.min(at as f64 + 1.0) - start.max(at as f64);
    weighted(
        start as i64..(end.ceil() as i64).min(side),
        |at| at,
        overlap,
    )
}

fn tent_taps(start: f64, scale: f64, side: i64, wraps: bool) -> Taps {
    let centre = start + scale / 2.0;
    let tent = |at: i64| scale - (at as f64 + 0.5 - centre).abs();
    let inside = |at: i64| {
        if wraps {
            at.rem_euclid(side)
        } else {
            at.clamp(0, side - 1)
        }
    };
    weighted(
        (centre - scale).floor() as i64..(centre + scale).ceil() as i64,
        inside,
        tent,
    )
}

/// `inside` gives the texel that stands for a position.
fn weighted(
    positions: std::ops::Range<i64>,
    inside: impl Fn(i64) -> i64,
    weight: impl Fn(i64) -> f64,
) -> Taps {
    let positions = positions.filter(|&at| weight(at) > 0.0);
    let total: f64 = positions.clone().map(&weight).sum();
    positions
        .map(|at| (inside(at) as usize, (weight(at) / total) as f32))
        .collect()
}

#[test]
fn what_is_transparent_does_not_tint_a_thumbnail() {
    let white_beside_nothing = Image::new([2, 1], vec![vec![1.0, 0.0]; 4]);
    let shrunken = |is_color| {
        white_beside_nothing
            .resized_as(is_color, [1, 1])
            .texel(0, 0)
            .unwrap()
    };
    assert!(shrunken(true)[0] > 0.99);
    assert_eq!(shrunken(true)[3], 0.5);
    assert_eq!(shrunken(false), [0.5; 4]);
}

//! Changes the size of an image.

use rayon::prelude::*;

use crate::Image;
use crate::cancel::Cancel;
use crate::texels::finite;

impl Image {
    /// The image at another size, each texel the average of the area that it covers.
    ///
    /// Channels are averaged separately, values that are not finite count as 0, and a side of 0 is taken as 1.
    ///
    /// ```
    /// # use texgraph_images::Image;
    /// let ramp = Image::from_planes([2, 1], vec![vec![0.25, 0.75]]).unwrap();
    /// assert_eq!(ramp.resized([1, 1]).texel(0, 0), Some([0.5, 0.0, 0.0, 1.0]));
    /// ```
    pub fn resized(&self, size: [u32; 2]) -> Image {
        self.resampled(size.map(|side| side.max(1)), area_taps, Cancel::NEVER)
    }

    /// The next level of a mip chain, through a tent filter that wraps. `None` after 1×1.
    pub(crate) fn next_mip(&self, cancel: Cancel<'_>) -> Option<Image> {
        (self.size() != [1, 1]).then(|| self.resampled(self.size().map(|side| (side / 2).max(1)), tent_taps, cancel))
    }

    fn resampled(&self, size: [u32; 2], taps: fn(f64, f64, i64) -> Taps, cancel: Cancel<'_>) -> Image {
        let [columns, rows] = [0, 1].map(|axis| {
            let scale = f64::from(self.size()[axis]) / f64::from(size[axis]);
            let taps = |index| taps(f64::from(index) * scale, scale, self.size()[axis].into());
            (0..size[axis]).map(taps).collect::<Vec<_>>()
        });
        let width = self.size()[0] as usize;
        let resample = |plane: &[f32]| {
            let mut resampled = vec![0.0; columns.len() * rows.len()];
            resampled.par_chunks_mut(columns.len()).zip(&rows).for_each(|(row, taps)| {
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

/// The source positions that make one new texel along an axis, with weights that sum to 1.
type Taps = Vec<(usize, f32)>;

fn area_taps(start: f64, scale: f64, side: i64) -> Taps {
    let end = start + scale;
    let overlap = |at: i64| end.min(at as f64 + 1.0) - start.max(at as f64);
    weighted(start as i64..(end.ceil() as i64).min(side), side, overlap)
}

fn tent_taps(start: f64, scale: f64, side: i64) -> Taps {
    let centre = start + scale / 2.0;
    let tent = |at: i64| scale - (at as f64 + 0.5 - centre).abs();
    weighted((centre - scale).floor() as i64..(centre + scale).ceil() as i64, side, tent)
}

fn weighted(positions: std::ops::Range<i64>, side: i64, weight: impl Fn(i64) -> f64) -> Taps {
    let positions = positions.filter(|&at| weight(at) > 0.0);
    let total: f64 = positions.clone().map(&weight).sum();
    positions.map(|at| (at.rem_euclid(side) as usize, (weight(at) / total) as f32)).collect()
}

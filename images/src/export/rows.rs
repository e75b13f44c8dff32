//! Turns the rows of a packed map into the integers that files hold.

use super::packed::{Depth, Lane, Packed, has_not_finite};
use crate::formats::png::ReadRows;
use crate::quantize::Quantizer;

/// Reads a map's rows as interleaved integers, the high byte first.
pub(crate) struct Rows<'a> {
    map: &'a Packed<'a>,
    quantizers: &'a [Quantizer; 2],
    depth: Depth,
    /// One row of a lane that is constant.
    values: Vec<f32>,
    /// One row of each lane, end to end.
    codes: Vec<u16>,
    /// Whether a value that is not finite has been read.
    pub(crate) not_finite: bool,
}

impl<'a> Rows<'a> {
    pub(crate) fn new(map: &'a Packed<'a>, quantizers: &'a [Quantizer; 2], depth: Depth) -> Self {
        let width = map.size[0] as usize;
        Self {
            map,
            quantizers,
            depth,
            values: vec![0.0; width],
            codes: vec![0; width * map.lanes.len()],
            not_finite: false,
        }
    }

    pub(crate) fn width(&self) -> usize {
        self.values.len()
    }

    /// Fills `output` with the row `y`.
    #[inline(always)]
    pub(crate) fn read(&mut self, y: usize, output: &mut [u8]) {
        let width = self.width();
        let lanes = self
            .map
            .lanes
            .iter()
            .zip(self.codes.chunks_exact_mut(width));
        for (position, (lane, codes)) in lanes.enumerate() {
            let values = match *lane {
                Lane::Copy(plane) => &plane[y * width..][..width],
                Lane::Constant(value) => {
                    self.values.fill(value);
                    &self.values
                }
            };
            let [color, alpha] = self.quantizers;
            let quantizer = if position < 3 { color } else { alpha };
            quantizer.quantize(values, codes);
            self.not_finite |= has_not_finite(values);
        }
        match self.map.lanes.len() {
            1 => interleave::<1>(&self.codes, self.depth, output),
            3 => interleave::<3>(&self.codes, self.depth, output),
            _ => interleave::<4>(&self.codes, self.depth, output),
        }
    }
}

impl ReadRows for Rows<'_> {
    #[inline(always)]
    fn read(&mut self, y: usize, output: &mut [u8]) {
        Rows::read(self, y, output);
    }

    fn not_finite(&self) -> bool {
        self.not_finite
    }
}

#[inline(always)]
fn interleave<const LANES: usize>(codes: &[u16], depth: Depth, output: &mut [u8]) {
    match depth {
        Depth::Eight => scatter::<LANES, _>(codes, output, |code| code as u8),
        Depth::Sixteen => scatter::<LANES, _>(codes, output.as_chunks_mut().0, u16::to_be_bytes),
    }
}

#[inline(always)]
fn scatter<const LANES: usize, Sample>(
    codes: &[u16],
    output: &mut [Sample],
    sample: impl Fn(u16) -> Sample,
) {
    let (texels, _) = output.as_chunks_mut::<LANES>();
    let width = texels.len();
    let mut lanes = [codes; LANES];
    for (position, lane) in lanes.iter_mut().enumerate() {
        *lane = &codes[position * width..][..width];
    }
    // Indexing slices that are known to be as long as the loop is the form that the compiler turns
    // into shuffles.
    for x in 0..width {
        for position in 0..LANES {
            texels[x][position] = sample(lanes[position][x]);
        }
    }
}

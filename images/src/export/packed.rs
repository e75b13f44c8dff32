//! A map as it goes into a file: a view of other images' planes, so that packing copies nothing.

use rayon::prelude::*;

use crate::Image;
use crate::cancel::Cancel;
use crate::quantize::Quantizer;
use crate::texels::finite;
use crate::usage::Usage;

#[derive(Clone)]
pub(crate) struct Packed<'a> {
    pub(crate) size: [u32; 2],
    /// Grey, or red, green and blue, with or without alpha.
    pub(crate) lanes: Vec<Lane<&'a [f32]>>,
    pub(crate) is_color: bool,
    pub(crate) usage: Option<Usage>,
}

/// Where one channel of a file comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lane<Plane> {
    Constant(f32),
    Copy(Plane),
    /// One minus the plane.
    Invert(Plane),
}

impl<Plane: Copy> Lane<Plane> {
    pub(crate) fn plane(self) -> Option<Plane> {
        match self {
            Self::Constant(_) => None,
            Self::Copy(plane) | Self::Invert(plane) => Some(plane),
        }
    }

    /// The same lane over another plane. One that is not found reads as `missing`.
    pub(crate) fn map<Other>(
        self,
        missing: f32,
        find: impl FnOnce(Plane) -> Option<Other>,
    ) -> Lane<Other> {
        match self {
            Self::Constant(value) => Lane::Constant(value),
            Self::Copy(plane) => find(plane).map_or(Lane::Constant(missing), Lane::Copy),
            Self::Invert(plane) => find(plane).map_or(Lane::Constant(1.0 - missing), Lane::Invert),
        }
    }
}

impl Lane<&[f32]> {
    /// Fills `output` with the values from `start` on, as they are written.
    fn read(self, start: usize, output: &mut [f32]) {
        match self {
            Self::Constant(value) => output.fill(value),
            Self::Copy(plane) => {
                for (written, &value) in output.iter_mut().zip(&plane[start..]) {
                    *written = finite(value);
                }
            }
            Self::Invert(plane) => {
                for (written, &value) in output.iter_mut().zip(&plane[start..]) {
                    *written = 1.0 - finite(value);
                }
            }
        }
    }

    /// Whether any value, as it is written, passes the test.
    pub(crate) fn any(self, test: impl Fn(f32) -> bool + Sync) -> bool {
        // Not stopping within a chunk lets the test vectorise.
        let scan = |chunk: &[f32]| match self {
            Self::Invert(_) => chunk
                .iter()
                .fold(false, |found, &value| found | test(1.0 - finite(value))),
            _ => chunk
                .iter()
                .fold(false, |found, &value| found | test(finite(value))),
        };
        match self {
            Self::Constant(value) => test(value),
            Self::Copy(plane) | Self::Invert(plane) => plane.par_chunks(1 << 14).any(scan),
        }
    }
}

/// The bits in each channel of a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Depth {
    Eight,
    Sixteen,
}

impl Depth {
    pub(crate) fn bytes(self) -> usize {
        if self == Self::Eight { 1 } else { 2 }
    }

    /// Whether an alpha is written as less than the largest code.
    pub(crate) fn is_translucent(self, alpha: f32) -> bool {
        1.0 - alpha
            > if self == Self::Eight {
                0.5 / 255.0
            } else {
                0.5 / 65535.0
            }
    }
}

impl<'a> Packed<'a> {
    /// An image's own channels, with blue 0 if it has two.
    pub(crate) fn data(image: &'a Image) -> Self {
        let mut lanes: Vec<_> = image.planes().map(Lane::Copy).collect();
        if lanes.len() == 2 {
            lanes.push(Lane::Constant(0.0));
        }
        Self {
            size: image.size(),
            lanes,
            is_color: false,
            usage: None,
        }
    }

    /// Drops alpha unless some value of it passes the test.
    pub(crate) fn keep_alpha_if(mut self, matters: impl Fn(f32) -> bool + Sync) -> Self {
        if self.lanes.get(3).is_some_and(|alpha| !alpha.any(matters)) {
            self.lanes.pop();
        }
        self
    }

    /// The map with four lanes: grey is repeated, and a missing alpha is 1.
    pub(crate) fn to_rgba(&self) -> Self {
        let mut map = self.clone();
        map.lanes.resize(self.lanes.len().max(3), self.lanes[0]);
        map.lanes.resize(4, Lane::Constant(1.0));
        map
    }

    pub(crate) fn to_image(&self, cancel: Cancel<'_>) -> Image {
        const CHUNK: usize = 1 << 16;
        let plane = |lane: &Lane<&[f32]>| {
            let mut values = vec![0.0; self.size[0] as usize * self.size[1] as usize];
            values
                .par_chunks_mut(CHUNK)
                .enumerate()
                .for_each(|(number, chunk)| {
                    if !cancel.is_requested() {
                        lane.read(number * CHUNK, chunk);
                    }
                });
            values
        };
        Image::new(self.size, self.lanes.iter().map(plane).collect())
    }

    /// A bit for each lane that holds a value that is not finite.
    pub(crate) fn not_finite(&self) -> u8 {
        let is_faulty = |lane: &Lane<&[f32]>| {
            lane.plane()
                .is_some_and(|plane| plane.par_chunks(1 << 14).any(has_fault))
        };
        self.lanes
            .iter()
            .enumerate()
            .map(|(position, lane)| u8::from(is_faulty(lane)) << position)
            .sum()
    }

    /// The quantizers for the first three lanes and for alpha, which is never sRGB.
    pub(crate) fn quantizers(&self, depth: Depth) -> [Quantizer; 2] {
        match (depth, self.is_color) {
            (Depth::Eight, true) => [Quantizer::srgb8(), Quantizer::DATA8],
            (Depth::Eight, false) => [Quantizer::DATA8, Quantizer::DATA8],
            (Depth::Sixteen, true) => [Quantizer::srgb16(), Quantizer::DATA16],
            (Depth::Sixteen, false) => [Quantizer::DATA16, Quantizer::DATA16],
        }
    }
}

#[inline(always)]
fn has_fault(values: &[f32]) -> bool {
    values
        .iter()
        .fold(false, |found, value| found | !value.is_finite())
}

/// Reads a map's rows as interleaved integers, the high byte first.
pub(crate) struct Rows<'a> {
    map: &'a Packed<'a>,
    quantizers: &'a [Quantizer; 2],
    depth: Depth,
    values: Vec<f32>,
    codes: Vec<u16>,
    /// A bit for each lane in which a value that is not finite has been read.
    pub(crate) not_finite: u8,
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
            not_finite: 0,
        }
    }

    pub(crate) fn width(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    pub(crate) fn read(&mut self, y: usize, output: &mut [u8]) {
        let width = self.width();
        for (position, (lane, codes)) in self
            .map
            .lanes
            .iter()
            .zip(self.codes.chunks_exact_mut(width))
            .enumerate()
        {
            let row = lane
                .plane()
                .map_or(&[][..], |plane| &plane[y * width..][..width]);
            let values = match *lane {
                Lane::Copy(_) => row,
                Lane::Constant(value) => {
                    self.values.fill(value);
                    &self.values
                }
                Lane::Invert(_) => {
                    for (inverted, &value) in self.values.iter_mut().zip(row) {
                        *inverted = 1.0 - finite(value);
                    }
                    &self.values
                }
            };
            self.quantizers[position / 3].quantize(values, codes);
            self.not_finite |= u8::from(has_fault(row)) << position;
        }
        match self.map.lanes.len() {
            1 => interleave::<1>(&self.codes, self.depth, output),
            3 => interleave::<3>(&self.codes, self.depth, output),
            _ => interleave::<4>(&self.codes, self.depth, output),
        }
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
    // Indexing slices that are known to be as long as the loop is the form that the compiler turns into shuffles.
    for x in 0..width {
        for position in 0..LANES {
            texels[x][position] = sample(lanes[position][x]);
        }
    }
}

//! Reading and writing images.
//!
//! A read becomes the cheapest thing that its coordinates allow: a constant, the batch's own
//! texels, a shifted `Span` of one row, or else a `Gather` of one word for each lane.

use super::builtin::formula;
use super::value::Value;
use super::{Lowering, Result, unsupported};
use crate::tape::graph::{COLUMN, Graph, Id, ROW, TRUE, Varies, ZERO};
use crate::tape::op::{Op::*, Source};
use crate::tape::{Extent, Read, TapeError};

/// The prelude wraps coordinates as floats, which is exact up to about here.
const EXACT_SHIFT: u32 = 1 << 20;

// The last input of a `Span`, which says what it does past the ends of the row.
const CLAMPS: Id = ZERO;
const WRAPS: Id = TRUE;

impl<'a> Lowering<'a> {
    pub(super) fn read(&self, image: &Value) -> Result<&'a Read<'a>> {
        let &Value::Read(read) = image else {
            return Err(unsupported());
        };
        let read = &self.pass.reads[read];
        let is_uneven = matches!(read.extent, Extent::Whole(levels)
            if levels.iter().any(|level| level.channels() != read.channels));
        if read.sizes.is_empty() || is_uneven {
            return Err(TapeError::unsupported("an image's mip levels do not match"));
        }
        Ok(read)
    }

    fn clamp_level(&mut self, image: &Value, level: Id) -> Result<Id> {
        let last = self.read(image)?.sizes.len() as u32 - 1;
        Ok(self.graph.clamp_index(level, last))
    }

    pub(super) fn image_size(&mut self, image: &Value, level: Id) -> Result<[Id; 2]> {
        if let Value::Write(_) = image {
            return Ok(self.pass.size.map(|side| self.graph.word(side)));
        }
        let sizes = &self.read(image)?.sizes;
        let level = self.clamp_level(image, level)?;
        Ok([0, 1].map(|axis| {
            let sides = sizes.iter().map(|size| size[axis]);
            self.graph.look_up(sides.collect(), level)
        }))
    }

    /// Fetches each channel that an image has, given its planes and the level among them, and fills
    /// in the others.
    fn channels(
        &mut self,
        image: &Value,
        level: Id,
        fetch: impl Fn(&mut Self, Source, Id) -> Id,
    ) -> Result<Vec<Id>> {
        let &Value::Read(position) = image else {
            return Err(unsupported());
        };
        let read = self.read(image)?;
        let level_count = read.sizes.len() as u32;
        let level = self.clamp_level(image, level)?;
        let earlier_reads = self.pass.reads[..position].iter();
        let earlier_planes: usize = earlier_reads.map(Read::plane_count).sum();

        let mut texel = vec![ZERO, ZERO, ZERO, self.graph.float(1.0)];
        for (channel, value) in (0..).zip(&mut texel[..read.channels]) {
            let first = earlier_planes as u32 + channel * level_count;
            let all_levels = Source {
                first,
                levels: level_count,
            };
            *value = match self.graph.constant(level) {
                Some(level) => fetch(self, Source::single(first + level), ZERO),
                None => fetch(self, all_levels, level),
            };
        }
        Ok(texel)
    }

    /// `textureLoad`, which clamps its coordinates.
    pub(super) fn load_texel(&mut self, image: &Value, at: &[Id], level: Id) -> Result<Vec<Id>> {
        let &[x, y] = at else {
            return Err(unsupported());
        };
        let [width, height] = self.image_size(image, level)?;
        let read = self.read(image)?;
        let has_own_size = read.sizes[0] == self.pass.size;
        if [x, y, level] == [COLUMN, ROW, ZERO] && has_own_size {
            return self.channels(image, level, |this, source, _| {
                this.graph.texel(source.first as usize)
            });
        }
        if matches!(read.extent, Extent::Texel) {
            let message = "a pass reads other texels of an image that it does not gather";
            return Err(TapeError::unsupported(message));
        }

        let column = self.graph.clamp_coordinate(x, width);
        let row = self.graph.clamp_coordinate(y, height);
        self.check_texel(image, [column, row], [width, height])?;
        let start = self.graph.op(WrappingMul, &[row, width]);
        let start = self.start_at_hand(image, start)?;
        let graph = &mut self.graph;
        let index = graph.op(WrappingAdd, &[start, column]);
        let reads_one_row = graph.is_by_row(start) && graph.is_constant(width);
        let shift = graph.shift(x, COLUMN).filter(|_| reads_one_row);
        self.channels(image, level, |this, source, level| {
            let plane = this.planes[source.first as usize];
            match (plane.zip(this.graph.constant(index)), shift, level) {
                (Some((plane, index)), _, ZERO) => this.graph.word(plane[index as usize]),
                (_, Some(shift), ZERO) => {
                    this.graph.op(Span(source), &[start, width, shift, CLAMPS])
                }
                _ => this.graph.op(Gather(source), &[index, level]),
            }
        })
    }

    /// A call to one of the prelude's functions that read an image, if there is a quicker way than
    /// its WGSL.
    pub(super) fn native_fetch(&mut self, name: &str, arguments: &[Value]) -> Option<Vec<Id>> {
        match (name, arguments) {
            ("load", [image, Value::Data(at)]) => self.load_shifted(image, at[..].try_into().ok()?),
            ("sample_level", [image, Value::Data(place), Value::Data(level)]) => self
                .sample_level(image, place[..].try_into().ok()?, level[0])
                .ok(),
            ("load_clamp", [image, Value::Data(at)]) => self.load_texel(image, at, ZERO).ok(),
            ("tg_bilinear", [image, rest @ ..]) => {
                let words = rest.iter().filter_map(|value| value.data().ok()).flatten();
                let words: Vec<Id> = words.copied().collect();
                self.bilinear(image, words[..].try_into().ok()?).ok()
            }
            _ => None,
        }
    }

    /// The prelude's `load`, which wraps, at a constant distance from the texel.
    fn load_shifted(&mut self, image: &Value, [x, y]: [Id; 2]) -> Option<Vec<Id>> {
        let shift = self.graph.shift(x, COLUMN)?;
        // The row must be near the texel's own too, for wrapping it to be exact.
        self.graph.shift(y, ROW)?;
        let [width, height] = self.image_size(image, ZERO).ok()?;
        self.check_texel(image, [x, y], [width, height]).ok()?;
        let graph = &mut self.graph;
        let row = formula!(graph, (SignedRem (WrappingAdd (SignedRem y height) height) height));
        let start = graph.op(WrappingMul, &[row, width]);
        let start = self.start_at_hand(image, start).ok()?;
        self.channels(image, ZERO, |this, source, _| {
            this.graph.op(Span(source), &[start, width, shift, WRAPS])
        })
        .ok()
    }

    /// A channel that the image lacks keeps its constant even at a place that is not finite, where
    /// the WGSL gives NaN.
    fn sample_level(&mut self, image: &Value, [x, y]: [Id; 2], level: Id) -> Result<Vec<Id>> {
        let [width, height] = self.image_size(image, level)?;
        self.check_sample(image, [x, y], [width, height])?;
        let one = self.graph.word(1);
        let [left, right, across, _] = self.graph.op_outputs(Axis, &[x, width, one]);
        let [top, bottom, down, _] = self.graph.op_outputs(Axis, &[y, height, width]);
        self.blend(image, [left, right, across], [top, bottom, down], level)
    }

    /// A blend of four texels that are known to lie inside their level.
    fn bilinear(&mut self, image: &Value, words: [Id; 7]) -> Result<Vec<Id>> {
        let [left, top, right, bottom, across, down, level] = words;
        let size = self.image_size(image, level)?;
        self.check_texel(image, [left, top], size)?;
        self.check_texel(image, [right, bottom], size)?;
        let [top, bottom] = [top, bottom].map(|row| self.graph.op(WrappingMul, &[row, size[0]]));
        self.blend(image, [left, right, across], [top, bottom, down], level)
    }

    /// Each axis has its two neighbours and the share of the second. A row is given by where it starts.
    fn blend(
        &mut self,
        image: &Value,
        [left, right, across]: [Id; 3],
        [top, bottom, down]: [Id; 3],
        level: Id,
    ) -> Result<Vec<Id>> {
        let top = self.start_at_hand(image, top)?;
        let bottom = self.start_at_hand(image, bottom)?;
        self.channels(image, level, |this, source, level| {
            this.graph.op(
                Bilinear(source),
                &[left, right, across, top, bottom, down, level],
            )
        })
    }

    pub(super) fn store_texel(&mut self, image: &Value, at: &[Id], texel: &[Id]) -> Result<()> {
        let is_unconditional = self.mask == TRUE && self.outer == TRUE;
        let write = match *image {
            Value::Write(write) if at == [COLUMN, ROW] && is_unconditional => write,
            _ => {
                return Err(TapeError::unsupported(
                    "a pass may only store to its own texel, unconditionally",
                ));
            }
        };
        let first: usize = self.pass.channels[..write].iter().sum();
        for (plane, &value) in (first..first + self.pass.channels[write]).zip(texel) {
            self.graph.store(plane, value);
        }
        self.stored[write] = true;
        Ok(())
    }
}

impl Graph {
    fn clamp_index(&mut self, index: Id, last: u32) -> Id {
        if last == 0 {
            ZERO
        } else {
            formula!(self, (SignedMin (SignedMax index ZERO) [last]))
        }
    }

    fn clamp_coordinate(&mut self, at: Id, side: Id) -> Id {
        match self.constant(side) {
            Some(side) => self.clamp_index(at, side - 1),
            None => formula!(self, (SignedMin (SignedMax at ZERO) (WrappingSub side [1]))),
        }
    }

    fn is_by_row(&self, id: Id) -> bool {
        Varies::BY_ROW.includes(self.nodes[id].varies)
    }

    /// The constant by which a coordinate differs from the texel's own.
    fn shift(&self, coordinate: Id, own: Id) -> Option<Id> {
        if coordinate == own {
            return Some(ZERO);
        }
        let inputs = self.made_by(coordinate, WrappingAdd)?;
        let distance = (self.constant(inputs[1])? as i32).unsigned_abs();
        (inputs[0] == own && distance < EXACT_SHIFT).then_some(inputs[1])
    }
}

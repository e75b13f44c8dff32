//! Reading and writing images.

use super::builtin::formula;
use super::expression::{Value, unsupported};
use super::{Lowering, Result};
use crate::tape::TapeError;
use crate::tape::graph::{BY_ROW, COLUMN, Graph, Id, ROW, TRUE, ZERO};
use crate::tape::op::{Op::*, Source};
use std::sync::Arc;
use texgraph_images::Image;

/// The prelude wraps coordinates as floats, which is exact up to about here.
const EXACT_SHIFT: u32 = 1 << 20;

impl<'a> Lowering<'a> {
    pub(super) fn levels(&self, image: &Value) -> Result<&'a [Arc<Image>]> {
        let &Value::Read(read) = image else {
            return Err(unsupported());
        };
        let levels = self.pass.reads[read];
        let whole = levels.first().is_some_and(|first| {
            levels
                .iter()
                .all(|level| level.channels() == first.channels())
        });
        whole
            .then_some(levels)
            .ok_or_else(|| TapeError::unsupported("an image's mip levels do not match"))
    }

    fn clamp_level(&mut self, image: &Value, level: Id) -> Result<Id> {
        let last = self.levels(image)?.len() as u32 - 1;
        Ok(self.graph.clamp_index(level, last))
    }

    pub(super) fn image_size(&mut self, image: &Value, level: Id) -> Result<[Id; 2]> {
        if let Value::Write(_) = image {
            return Ok(self.pass.size.map(|side| self.graph.word(side)));
        }
        let (levels, level) = (self.levels(image)?, self.clamp_level(image, level)?);
        Ok([0, 1].map(|axis| {
            self.graph.look_up(
                levels.iter().map(|level| level.size()[axis]).collect(),
                level,
            )
        }))
    }

    /// Fetches each channel that an image has, given its planes and the level among them, and fills in the others.
    fn channels(
        &mut self,
        image: &Value,
        level: Id,
        fetch: impl Fn(&mut Self, Source, Id) -> Id,
    ) -> Result<Vec<Id>> {
        let (&Value::Read(read), levels) = (image, self.levels(image)?) else {
            return Err(unsupported());
        };
        let before: usize = self.pass.reads[..read]
            .iter()
            .copied()
            .flatten()
            .map(|level| level.channels())
            .sum();
        let (count, level) = (levels.len() as u32, self.clamp_level(image, level)?);
        let mut texel = vec![ZERO, ZERO, ZERO, self.graph.float(1.0)];
        for (channel, value) in (0..).zip(&mut texel[..levels[0].channels()]) {
            let first = before as u32 + channel * count;
            *value = match self.graph.known(level) {
                Some(level) => fetch(
                    self,
                    Source {
                        first: first + level,
                        levels: 1,
                    },
                    ZERO,
                ),
                None => fetch(
                    self,
                    Source {
                        first,
                        levels: count,
                    },
                    level,
                ),
            };
        }
        Ok(texel)
    }

    /// `textureLoad`, which clamps its coordinates.
    pub(super) fn load_texel(&mut self, image: &Value, at: &[Id], level: Id) -> Result<Vec<Id>> {
        let (&[x, y], [width, height]) = (at, self.image_size(image, level)?) else {
            return Err(unsupported());
        };
        if [x, y, level] == [COLUMN, ROW, ZERO] && self.levels(image)?[0].size() == self.pass.size {
            return self.channels(image, level, |this, source, _| {
                this.graph.texel(source.first as usize)
            });
        }
        let graph = &mut self.graph;
        let [column, row] = [(x, width), (y, height)].map(|(at, side)| match graph.known(side) {
            Some(side) => graph.clamp_index(at, side - 1),
            None => formula!(graph, (SignedMin (SignedMax at ZERO) (WrappingSub side [1]))),
        });
        let start = graph.op(WrappingMul, &[row, width]);
        let index = graph.op(WrappingAdd, &[start, column]);
        let shift = graph
            .shift(x, COLUMN)
            .filter(|_| graph.is_by_row(start) && graph.known(width).is_some());
        self.channels(image, level, |this, source, level| {
            match (this.graph.known(index), shift) {
                (Some(index), _) if level == ZERO => this
                    .graph
                    .word(this.planes[source.first as usize][index as usize]),
                (_, Some(shift)) if level == ZERO => {
                    this.graph.op(Span(source), &[start, width, shift, ZERO])
                }
                _ => this.graph.op(Gather(source), &[index, level]),
            }
        })
    }

    /// A call to one of the prelude's functions that read an image, if there is a quicker way than its WGSL.
    pub(super) fn native_fetch(&mut self, name: &str, arguments: &[Value]) -> Option<Vec<Id>> {
        match (name, arguments) {
            ("load", [image, Value::Data(at)]) => self.load_shifted(image, at[..].try_into().ok()?),
            ("sample_level", [image, Value::Data(place), Value::Data(level)]) => self
                .sample_level(image, place[..].try_into().ok()?, level[0])
                .ok(),
            _ => None,
        }
    }

    fn load_shifted(&mut self, image: &Value, [x, y]: [Id; 2]) -> Option<Vec<Id>> {
        let (shift, _) = (self.graph.shift(x, COLUMN)?, self.graph.shift(y, ROW)?);
        let ([width, height], graph) = (self.image_size(image, ZERO).ok()?, &mut self.graph);
        let start = formula!(graph, (WrappingMul (SignedRem (WrappingAdd (SignedRem y height) height) height) width));
        self.channels(image, ZERO, |this, source, _| {
            this.graph.op(Span(source), &[start, width, shift, TRUE])
        })
        .ok()
    }

    /// A channel that the image lacks keeps its constant even at a place that is not finite, where the WGSL gives NaN.
    fn sample_level(&mut self, image: &Value, [x, y]: [Id; 2], level: Id) -> Result<Vec<Id>> {
        let ([width, height], one) = (self.image_size(image, level)?, self.graph.word(1));
        let [left, right, across, _] = self.graph.outputs(Axis, &[x, width, one]);
        let [top, bottom, down, _] = self.graph.outputs(Axis, &[y, height, width]);
        self.channels(image, level, |this, source, level| {
            this.graph.op(
                Bilinear(source),
                &[left, right, across, top, bottom, down, level],
            )
        })
    }

    pub(super) fn store_texel(&mut self, image: &Value, at: &[Id], texel: &[Id]) -> Result<()> {
        let (&Value::Write(write), [COLUMN, ROW], TRUE, TRUE) = (image, at, self.mask, self.outer)
        else {
            return Err(TapeError::unsupported(
                "a pass may only store to its own texel, unconditionally",
            ));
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

    fn is_by_row(&self, id: Id) -> bool {
        self.node(id).varies & !BY_ROW == 0
    }

    /// The constant by which a coordinate differs from the texel's own.
    fn shift(&self, coordinate: Id, own: Id) -> Option<Id> {
        if coordinate == own {
            return Some(ZERO);
        }
        let inputs = self.made_by(coordinate, WrappingAdd)?;
        (inputs[0] == own && (self.known(inputs[1])? as i32).unsigned_abs() < EXACT_SHIFT)
            .then_some(inputs[1])
    }
}

//! What a native node sees when it runs on the CPU.

use crate::{Call, zeroed};
use fearless_simd::Level;
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The images of one call, in main memory. An image is a plane of `f32` for each channel, in rows
/// from the top left.
pub struct Cpu<'a> {
    call: &'a Call,
    inputs: Vec<Vec<&'a [f32]>>,
    /// One for each output. One that is not needed, or that the node has taken, has no planes.
    outputs: Vec<Vec<&'a mut [f32]>>,
    /// It is all of the image, unless the node has a reach.
    pub(crate) part: PartOfImage,
    pool: &'a dyn PlanePool,
    cancelled: &'a AtomicBool,
    pub(crate) level: Level,
}

/// Which rows the planes of a call hold.
#[doc(hidden)]
pub struct PartOfImage {
    /// Those of the outputs.
    pub rows: Range<usize>,
    /// The inputs hold so many more on either side, wrapping. With none, they are whole.
    pub margin: Option<usize>,
}

/// Spare planes, whose pages are already mapped.
#[doc(hidden)]
pub trait PlanePool: Sync {
    /// A plane of at least this length, if there is one. It may hold anything.
    fn borrow(&self, length: usize) -> Option<Vec<f32>>;

    fn give_back(&self, plane: Vec<f32>);
}

impl<'a> Cpu<'a> {
    /// `inputs` has an entry for each input that is an image, and `outputs` one for each output.
    #[doc(hidden)]
    pub fn new(
        call: &'a Call,
        inputs: Vec<Vec<&'a [f32]>>,
        outputs: Vec<Vec<&'a mut [f32]>>,
        pool: &'a dyn PlanePool,
        cancelled: &'a AtomicBool,
        level: Level,
    ) -> Self {
        Self {
            call,
            inputs,
            outputs,
            part: PartOfImage {
                rows: 0..call.size()[1] as usize,
                margin: None,
            },
            pool,
            cancelled,
            level,
        }
    }

    /// Asks a node that has a reach for only a part of its outputs.
    #[doc(hidden)]
    #[must_use]
    pub fn for_part(self, part: PartOfImage) -> Self {
        Self { part, ..self }
    }

    /// The planes of an input. There are none if it takes only constants.
    pub fn input(&self, name: &str) -> Vec<&'a [f32]> {
        let planes = self
            .call
            .image_position(name)
            .and_then(|position| self.inputs.get(position));
        planes.cloned().unwrap_or_default()
    }

    /// Takes the planes of an output, filled with 0. There are none if it is not
    /// [needed](Call::needs).
    pub fn output(&mut self, name: &str) -> Vec<&'a mut [f32]> {
        let mut planes = self.output_to_overwrite(name);
        for plane in &mut planes {
            plane.fill(0.0);
        }
        planes
    }

    /// Like [`output`](Self::output), but the planes hold whatever was there before, so every texel
    /// must be written.
    pub fn output_to_overwrite(&mut self, name: &str) -> Vec<&'a mut [f32]> {
        let planes = self
            .call
            .output_position(name)
            .and_then(|position| self.outputs.get_mut(position));
        planes.map(std::mem::take).unwrap_or_default()
    }

    /// Whether the work has been cancelled. A long node may then return at once, since its results
    /// are dropped.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// The first output that is needed and that the node has not taken.
    #[doc(hidden)]
    pub fn unwritten_output(&self) -> Option<&str> {
        let position = self.outputs.iter().position(|planes| !planes.is_empty())?;
        Some(self.call.output_name(position))
    }

    /// Lends working space, which may hold anything.
    pub(crate) fn with_scratch(
        &self,
        length: usize,
        work: impl FnOnce(&mut [f32]),
    ) -> Result<(), NativeError> {
        match self.pool.borrow(length) {
            Some(mut plane) => {
                work(&mut plane[..length]);
                self.pool.give_back(plane);
            }
            None => work(&mut zeroed(length)?),
        }
        Ok(())
    }
}

impl fmt::Debug for Cpu<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cpu")
            .field("call", self.call)
            .finish_non_exhaustive()
    }
}

/// Why a native node gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NativeError {
    /// It failed, for a reason that the author is shown on the node.
    Failed(String),
    /// It could not allocate this many bytes.
    OutOfMemory(u64),
}

impl fmt::Display for NativeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(reason) => f.write_str(reason),
            Self::OutOfMemory(bytes) => write!(f, "memory ran out while asking for {bytes} bytes"),
        }
    }
}

impl std::error::Error for NativeError {}

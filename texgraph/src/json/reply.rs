//! What a call gives back.

use super::Json;
use crate::{Diagnostic, Image};
use serde_json::json;
use std::fmt;
use std::sync::Arc;

/// The result of a [call](super::Service::call).
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Reply {
    /// An object. Each `buffer` in it is a position in `buffers`.
    pub json: Json,
    /// The texels and files that go with it.
    pub buffers: Vec<Buffer>,
}

impl Reply {
    /// Adds a buffer, and gives its position.
    pub(super) fn attach(&mut self, contents: Contents) -> usize {
        self.buffers.push(Buffer(contents));
        self.buffers.len() - 1
    }
}

impl From<Json> for Reply {
    fn from(json: Json) -> Self {
        let buffers = Vec::new();
        Self { json, buffers }
    }
}

/// The bytes of a file or an image. An image's are laid out only as they are copied to the host.
#[derive(Debug)]
pub struct Buffer(Contents);

#[derive(Debug)]
pub(super) enum Contents {
    Bytes(Vec<u8>),
    /// Rows of texels, each with all its channels, as `f32`s in the machine's byte order.
    Floats(Arc<Image>),
}

impl Buffer {
    /// How many bytes it has.
    pub fn size(&self) -> usize {
        match &self.0 {
            Contents::Bytes(bytes) => bytes.len(),
            Contents::Floats(image) => image.planes().map(size_of_val).sum(),
        }
    }

    /// Copies it to the start of `destination`. If that is too short, it copies nothing and gives
    /// `false`.
    #[must_use]
    pub fn copy_to(&self, destination: &mut [u8]) -> bool {
        let Some(destination) = destination.get_mut(..self.size()) else {
            return false;
        };
        match &self.0 {
            Contents::Bytes(bytes) => destination.copy_from_slice(bytes),
            Contents::Floats(image) => interleave(image, destination),
        }
        true
    }

    /// Its bytes.
    pub fn into_bytes(self) -> Vec<u8> {
        let size = self.size();
        match self.0 {
            Contents::Bytes(bytes) => bytes,
            Contents::Floats(image) => {
                let mut bytes = vec![0; size];
                interleave(&image, &mut bytes);
                bytes
            }
        }
    }
}

fn interleave(image: &Image, destination: &mut [u8]) {
    let (numbers, _) = destination.as_chunks_mut::<4>();
    for (channel, plane) in image.planes().enumerate() {
        for (texel, value) in numbers.chunks_exact_mut(image.channels()).zip(plane) {
            texel[channel] = value.to_ne_bytes();
        }
    }
}

/// Why a call failed. It prints as one diagnostic a line.
#[derive(Clone, Debug)]
pub struct Failure(pub(super) Vec<Diagnostic>);

impl Failure {
    /// At least one error, and any warnings that came with it.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }

    /// An object with its `message` and its `diagnostics`.
    pub fn to_json(&self) -> Json {
        json!({"message": self.to_string(), "diagnostics": self.0})
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self(vec![error])
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, diagnostic) in self.0.iter().enumerate() {
            if position > 0 {
                writeln!(f)?;
            }
            write!(f, "{diagnostic}")?;
            if let Some(help) = diagnostic.help() {
                write!(f, " ({help})")?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Failure {}

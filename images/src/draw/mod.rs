//! Draws text and SVG, at whatever size is wanted.
//!
//! Each is read once, which finds what is wrong with it, and can then be drawn on any thread.

mod svg;
mod svg_survey;
mod text;

use std::fmt;

pub use svg::{ReadLink, Svg};
pub use text::{Anchor, Lettering, TextStyle};

/// Why a font or an SVG cannot be drawn.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DrawError {
    /// What is wrong with it.
    pub message: String,
    /// Whether it may be sound, and is only past a limit.
    pub is_limit: bool,
}

impl DrawError {
    fn unreadable(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            is_limit: false,
        }
    }

    fn limit(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            is_limit: true,
        }
    }
}

impl fmt::Display for DrawError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for DrawError {}

/// Runs other people's code on a user's file, which must not take the host down if that asserts.
fn guarded<T>(work: impl FnOnce() -> Result<T, DrawError>) -> Result<T, DrawError> {
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    result.unwrap_or_else(|_| Err(DrawError::unreadable("its data makes no sense")))
}

/// Fills `averages` with the mean of each square of `side` × `side` samples, from 0 to 1.
///
/// `samples` has whole rows of `width` squares, and a sample in every `stride` bytes.
fn average(samples: &[u8], stride: usize, side: usize, width: usize, averages: &mut [f32]) {
    let square_bytes = side * stride;
    let full = (255 * side * side) as f32;
    let bands = samples.chunks(side * width * square_bytes);
    for (row, band) in averages.chunks_mut(width).zip(bands) {
        for line in band.chunks(width * square_bytes) {
            for (sum, square) in row.iter_mut().zip(line.chunks(square_bytes)) {
                let samples = square.iter().step_by(stride);
                *sum += f32::from(samples.map(|&sample| u16::from(sample)).sum::<u16>());
            }
        }
        for sum in row {
            *sum /= full;
        }
    }
}

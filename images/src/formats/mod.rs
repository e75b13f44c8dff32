//! The file formats. Each takes a [`Packed`](crate::export::Packed) map and knows nothing of
//! presets.

mod astc;
mod bc1;
mod bc7;
pub(crate) mod blocks;
mod deflate;
pub(crate) mod exr;
mod huffman;
pub(crate) mod png;
mod png_filter;
mod ramp;
pub(crate) mod tga;
pub(crate) mod tiff;

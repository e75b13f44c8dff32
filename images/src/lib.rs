//! Image files, engine presets and lit previews for texgraph.
//!
//! Bytes come in and bytes go out: nothing here touches a file. Work runs on rayon's current pool,
//! and what is encoded is the same on every platform and with any number of threads.
//!
//! ```
//! use texgraph_images::{Content, Format, Image, decode, layout};
//!
//! let files = layout("wall", &[("roughness", Content::Float)], Format::Png, None)?;
//! assert_eq!(files[0].file_name(), "wall_roughness.png");
//!
//! let roughness = Image::from_planes([2, 1], vec![vec![0.0, 1.0]]).unwrap();
//! let encoded = files[0].encode([2, 1], &[&roughness])?;
//! assert_eq!(**decode(&encoded.bytes, "wall_roughness.png")?.image(), roughness);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cancel;
mod cutout;
mod decode;
mod export;
mod formats;
mod preview;
mod quantize;
mod relief;
mod resample;
mod texels;
mod usage;

pub use decode::{DecodeError, Picture, PictureHeader, decode, read_header, split_layer};
pub use export::{
    Encoded, ExportError, ExportFile, Format, LaneCodes, MapSet, MapSource, PackedImage, Packing,
    Preset, RowEncoder, Scaling, UnknownName, encode_srgb_png, is_common_role, layout, notes,
};
pub use preview::{PreviewShape, lit, preview, sheet};
pub use texels::Image;
pub use usage::{Content, has_usage};

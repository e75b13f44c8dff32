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
#[cfg(feature = "drawing")]
pub mod draw;
mod export;
mod formats;
mod model;
mod preview;
mod quantize;
mod relief;
mod resample;
mod texels;
mod usage;

pub use decode::{DecodeError, Picture, PictureHeader, decode, read_header, split_layer};
pub use export::{
    Binding, Bound, CustomFile, Encoded, ExportError, ExportFile, Expression, Format, LaneCodes,
    MapSet, MapSource, PackedImage, Packing, Preset, RowEncoder, Scaling, UnknownName,
    encode_srgb_png, is_common_role, is_forbidden_in_names, layout, no_device, notes, sanitize,
};
pub use model::{Finish, Model, ModelPart, ModelVertex};
pub use preview::{PreviewShape, lit, preview, preview_on, sheet};
pub use texels::Image;
pub use usage::{Content, has_usage, usage_named, usage_names};

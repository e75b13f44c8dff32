//! Reads pictures: a header by itself, or a whole file.
//!
//! Each format has one `open` function. It reads the header, makes whatever checks of the body are
//! cheap, and returns the work of decoding as a closure, so that a header always describes the
//! texels that decoding gives.

mod bmp;
mod dds;
mod error;
mod exr;
mod patched;
mod planes;
mod png;
mod signature;
mod simple;
mod tga;
mod tiff;

use std::sync::Arc;

use image::metadata::Orientation;

pub use error::DecodeError;

use crate::Image;
use error::Cause;
use planes::Planes;

const LONGEST_SIDE: u64 = 16_384;

/// Takes a name such as `passes.exr#albedo` apart, into the file's and that of one of its layers.
///
/// ```
/// # use texgraph_images::split_layer;
/// assert_eq!(split_layer("passes.exr#albedo"), ("passes.exr", Some("albedo")));
/// assert_eq!(split_layer("brick#2.png"), ("brick#2.png", None));
/// ```
pub fn split_layer(name: &str) -> (&str, Option<&str>) {
    match name.to_ascii_lowercase().rfind(".exr#") {
        Some(at) => {
            let (file, layer) = name.split_at(at + ".exr".len());
            (file, Some(&layer["#".len()..]))
        }
        None => (name, None),
    }
}

/// Reads a picture. Its first bytes say what format it is. `name` matters only for TGA, which has
/// no signature, and where it [names a layer](split_layer).
pub fn decode(bytes: &[u8], name: &str) -> Result<Picture, DecodeError> {
    open_then(bytes, name, |opened| {
        let header = opened.header();
        let mut planes = (opened.read)()?;
        for plane in &mut planes {
            planes::turn_upright(plane, opened.size, opened.orientation)?;
        }
        let image = Image::from_planes(header.size, planes)
            .filter(|image| image.channels() == header.channels);
        let image = image.ok_or("its texels do not fit its header")?;
        Ok(Picture {
            image: Arc::new(image),
            linear: header.is_linear,
        })
    })
}

/// Says what [`decode`] would give, without decoding. It finds most files that are cut short, but
/// not all damage.
///
/// ```
/// # use texgraph_images::{Image, encode_srgb_png, read_header};
/// let file = encode_srgb_png(&Image::from_planes([2, 1], vec![vec![0.5; 2]; 3]).unwrap());
/// assert_eq!(read_header(&file, "grey.png")?.size, [2, 1]);
/// assert!(read_header(&file[..file.len() - 20], "grey.png").is_err());
/// # Ok::<(), texgraph_images::DecodeError>(())
/// ```
pub fn read_header(bytes: &[u8], name: &str) -> Result<PictureHeader, DecodeError> {
    open_then(bytes, name, |opened| Ok(opened.header()))
}

fn open_then<T>(
    bytes: &[u8],
    name: &str,
    work: impl FnOnce(Opened) -> Result<T, Cause>,
) -> Result<T, DecodeError> {
    let (format, open) =
        signature::recognise(bytes, name).map_err(|cause| DecodeError::new("", cause))?;
    let open = || match split_layer(name) {
        (_, Some(layer)) => exr::open_layer(bytes, Some(layer)),
        (_, None) => open(bytes),
    };
    // The decoders are other people's, and a damaged file must not take the host down if one of
    // them asserts.
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(open()?)));
    let result = result.unwrap_or_else(|_| Err("its data makes no sense".into()));
    result.map_err(|cause| DecodeError::new(format, cause))
}

/// What is known of a picture before it is decoded.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PictureHeader {
    /// The width and height, once it is upright.
    pub size: [u32; 2],
    /// One, three or four.
    pub channels: usize,
    /// As [`Picture::is_linear`].
    pub is_linear: bool,
    /// The most memory that decoding takes, besides the file and the picture.
    pub working_bytes: u64,
    /// Why the picture may not be the one that its author meant.
    pub warning: Option<String>,
}

/// A file whose header has been read.
struct Opened<'a> {
    /// As it is stored, before `orientation` is applied.
    size: [u32; 2],
    channels: usize,
    is_linear: bool,
    orientation: Orientation,
    working_bytes: u64,
    warning: Option<String>,
    read: Box<dyn FnOnce() -> Result<Planes, Cause> + 'a>,
}

impl<'a> Opened<'a> {
    /// An upright picture that is not linear.
    fn new(
        size: [u32; 2],
        channels: usize,
        working_bytes: u64,
        read: impl FnOnce() -> Result<Planes, Cause> + 'a,
    ) -> Self {
        let orientation = Orientation::NoTransforms;
        Self {
            size,
            channels,
            is_linear: false,
            orientation,
            working_bytes,
            warning: None,
            read: Box::new(read),
        }
    }

    fn header(&self) -> PictureHeader {
        let is_upright = self.orientation == Orientation::NoTransforms;
        let turning_bytes = if is_upright {
            0
        } else {
            4 * planes::area(self.size) as u64
        };
        PictureHeader {
            size: planes::upright_size(self.size, self.orientation),
            channels: self.channels,
            is_linear: self.is_linear,
            working_bytes: self.working_bytes.max(turning_bytes),
            warning: self.warning.clone(),
        }
    }
}

/// An image as a file holds it.
///
/// Integer values are scaled to 0..1 and never decoded from sRGB. Grey has one channel, colour
/// three, and either has four with alpha, which is straight.
#[derive(Clone, Debug)]
pub struct Picture {
    image: Arc<Image>,
    linear: bool,
}

impl Picture {
    /// A picture whose values, if they are colours, are encoded as sRGB.
    pub fn new(image: Arc<Image>) -> Self {
        Self {
            image,
            linear: false,
        }
    }

    /// A picture whose values are linear, whatever they are used for.
    pub fn linear(image: Arc<Image>) -> Self {
        Self {
            image,
            linear: true,
        }
    }

    /// The values.
    pub fn image(&self) -> &Arc<Image> {
        &self.image
    }

    /// Whether the values are linear even as colours, as they are in any file of floats.
    pub fn is_linear(&self) -> bool {
        self.linear
    }
}

fn checked_size(size: [u64; 2]) -> Result<[u32; 2], Cause> {
    if size.iter().any(|&side| side > LONGEST_SIDE) {
        Err(Cause::TooLarge(size))
    } else if size.contains(&0) {
        Err("it has no texels".into())
    } else {
        Ok(size.map(|side| side as u32))
    }
}

/// Refuses a file that is shorter than its header says.
fn check_length(bytes: &[u8], expected: u64) -> Result<(), Cause> {
    if (bytes.len() as u64) < expected {
        return Err(format!(
            "it has {} bytes, and its header calls for {expected}",
            bytes.len()
        )
        .into());
    }
    Ok(())
}

/// The little-endian number in `length` bytes of a header, if the file reaches that far.
fn field(bytes: &[u8], at: usize, length: usize) -> Option<u64> {
    let digits = bytes.get(at..)?.get(..length)?;
    Some(
        digits
            .iter()
            .rev()
            .fold(0, |number, &byte| number << 8 | u64::from(byte)),
    )
}

//! An image on either back end.

#[cfg(feature = "gpu")]
use crate::gpu::DeviceImage;
use crate::spill::SpilledImage;
use std::sync::Arc;
use texgraph_compiler::Shape;
use texgraph_images::Image;

/// An image in main memory, on the GPU or in a temporary file. Clones share it, and it never changes.
///
/// [`Runtime::read`](crate::Runtime::read) gives its values.
#[derive(Clone, Debug)]
pub struct Texels {
    pub(crate) size: [u32; 2],
    pub(crate) channels: u32,
    pub(crate) levels: u32,
    pub(crate) storage: Storage,
}

#[derive(Clone, Debug)]
pub(crate) enum Storage {
    /// Each mip level, of which there is at least one.
    Memory(Vec<Arc<Image>>),
    Spilled(Arc<SpilledImage>),
    #[cfg(feature = "gpu")]
    Device(Arc<DeviceImage>),
}

impl Texels {
    /// An image in main memory, with its mip levels after the first.
    pub(crate) fn in_memory(full_size: Arc<Image>, mut smaller: Vec<Arc<Image>>) -> Self {
        let size = full_size.size();
        let channels = full_size.channels() as u32;
        let mut levels = vec![full_size];
        levels.append(&mut smaller);
        Self {
            size,
            channels,
            levels: levels.len() as u32,
            storage: Storage::Memory(levels),
        }
    }

    /// An image of one mip level that has been written to files.
    pub(crate) fn from_spilled(image: SpilledImage, size: [u32; 2]) -> Self {
        Self {
            size,
            channels: image.channels() as u32,
            levels: 1,
            storage: Storage::Spilled(Arc::new(image)),
        }
    }

    /// The width and height in texels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The number of channels, from one to four.
    pub fn channels(&self) -> usize {
        self.channels as usize
    }

    /// Whether the image is in temporary files, since memory had no room for it.
    pub fn is_spilled(&self) -> bool {
        self.spilled().is_some()
    }

    /// The `f32` texture, if the image is on the GPU. It is not filterable, and is never written
    /// again.
    #[cfg(feature = "gpu")]
    pub fn texture(&self) -> Option<&wgpu::Texture> {
        match &self.storage {
            Storage::Memory(_) | Storage::Spilled(_) => None,
            Storage::Device(image) => Some(image.expose()),
        }
    }

    /// Its mip levels, if it is in main memory.
    pub(crate) fn levels_in_memory(&self) -> Option<&[Arc<Image>]> {
        match &self.storage {
            Storage::Memory(levels) => Some(levels),
            _ => None,
        }
    }

    /// Its files, if it has been spilled.
    pub(crate) fn spilled(&self) -> Option<&Arc<SpilledImage>> {
        match &self.storage {
            Storage::Spilled(image) => Some(image),
            _ => None,
        }
    }

    /// Whether the image is on the GPU.
    pub fn is_on_device(&self) -> bool {
        !matches!(self.storage, Storage::Memory(_) | Storage::Spilled(_))
    }

    pub(crate) fn shape(&self) -> Shape {
        Shape::Image {
            size: self.size,
            channels: self.channels,
            levels: self.levels,
        }
    }
}

impl From<Arc<Image>> for Texels {
    fn from(image: Arc<Image>) -> Self {
        Self::in_memory(image, Vec::new())
    }
}

/// The width and height of a mip level.
pub(crate) fn level_size(size: [u32; 2], level: u32) -> [u32; 2] {
    size.map(|side| (side >> level).max(1))
}

/// The number of texels in an image of this size.
pub(crate) fn area([width, height]: [u32; 2]) -> usize {
    width as usize * height as usize
}

//! What a tape knows of the images that it reads, while it is being built.

use crate::texels::level_size;
use std::sync::Arc;
use texgraph_compiler::Shape;
use texgraph_images::Image;

/// One read binding.
pub(crate) struct Read<'a> {
    /// The size of each mip level.
    pub sizes: Vec<[u32; 2]>,
    pub channels: usize,
    pub extent: Extent<'a>,
}

/// Which of an image's texels exist when a texel of the pass is computed.
#[derive(Clone, Copy)]
pub(crate) enum Extent<'a> {
    /// All of these mip levels.
    Whole(&'a [Arc<Image>]),
    /// Those within so many texels along each axis that has a number. The tape checks each read.
    Near([Option<u32>; 2]),
    /// Likewise, down the image. Its planes hold only the pass's band of rows, and `reach` more rows
    /// on either side.
    Window { reach: u32, band_rows: u32 },
    /// Only the texel in hand.
    Texel,
}

impl<'a> Read<'a> {
    pub(crate) fn whole(levels: &'a [Arc<Image>]) -> Self {
        Self {
            sizes: levels.iter().map(|level| level.size()).collect(),
            channels: levels.first().map_or(0, |level| level.channels()),
            extent: Extent::Whole(levels),
        }
    }

    /// An image that is not all there.
    pub(crate) fn partial(shape: Shape, extent: Extent<'a>) -> Self {
        let mut read = Self::whole(&[]);
        if let Shape::Image {
            size,
            channels,
            levels,
        } = shape
        {
            read.sizes = (0..levels).map(|level| level_size(size, level)).collect();
            read.channels = channels as usize;
        }
        Self { extent, ..read }
    }

    pub(crate) fn plane_count(&self) -> usize {
        self.sizes.len() * self.channels
    }
}

/// An image's planes in the order that a tape numbers them: by channel, and then by mip level.
pub(crate) fn planes_of(levels: &[Arc<Image>]) -> impl Iterator<Item = &[u32]> {
    let channel = move |channel| {
        levels
            .iter()
            .filter_map(move |image| image.planes().nth(channel))
    };
    (0..levels.first().map_or(0, |image| image.channels()))
        .flat_map(channel)
        .map(bytemuck::cast_slice)
}

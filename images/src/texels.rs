//! An image in memory.

/// An image of one to four `f32` channels, each stored as its own plane of rows, top row first.
///
/// ```
/// # use texgraph_images as texgraph;
/// use texgraph::Image;
///
/// let ramp = Image::from_planes([2, 1], vec![vec![0.25, 0.75]]).unwrap();
/// assert_eq!(ramp.texel(1, 0), Some([0.75, 0.0, 0.0, 1.0]));
/// ```
#[derive(Clone, PartialEq)]
pub struct Image {
    size: [u32; 2],
    planes: Vec<Vec<f32>>,
}

impl Image {
    /// Takes one plane per channel. Gives `None` unless there are one to four, each of width ×
    /// height > 0 values.
    pub fn from_planes(size: [u32; 2], planes: Vec<Vec<f32>>) -> Option<Self> {
        let texels = size[0] as usize * size[1] as usize;
        let fits = texels > 0
            && (1..=4).contains(&planes.len())
            && planes.iter().all(|plane| plane.len() == texels);
        fits.then_some(Self { size, planes })
    }

    /// For planes that this crate made itself, and so knows to fit.
    pub(crate) fn new(size: [u32; 2], planes: Vec<Vec<f32>>) -> Self {
        Self { size, planes }
    }

    /// One channel's values, if the image has that channel.
    pub(crate) fn plane(&self, channel: usize) -> Option<&[f32]> {
        self.planes.get(channel).map(Vec::as_slice)
    }

    /// The width and height in texels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The number of channels, from one to four.
    pub fn channels(&self) -> usize {
        self.planes.len()
    }

    /// Each channel's values, row by row.
    pub fn planes(&self) -> impl ExactSizeIterator<Item = &[f32]> + Clone {
        self.planes.iter().map(Vec::as_slice)
    }

    /// Gives the planes back, so that their memory can be used again.
    pub fn into_planes(self) -> Vec<Vec<f32>> {
        self.planes
    }

    /// One texel as a shader reads it: missing channels are 0, and a missing alpha is 1. `None`
    /// outside the image.
    pub fn texel(&self, x: u32, y: u32) -> Option<[f32; 4]> {
        let [width, height] = self.size;
        if x >= width || y >= height {
            return None;
        }
        let at = y as usize * width as usize + x as usize;
        let mut texel = [0.0, 0.0, 0.0, 1.0];
        for (value, plane) in texel.iter_mut().zip(&self.planes) {
            *value = plane[at];
        }
        Some(texel)
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "Image({}x{}, {} channels)",
            self.size[0],
            self.size[1],
            self.channels()
        )
    }
}

/// The value as it is written to a file: NaN and the infinities become 0.
#[inline(always)]
pub(crate) fn finite(value: f32) -> f32 {
    if value.abs() < f32::INFINITY {
        value
    } else {
        0.0
    }
}

//! Where a picture lies in an image of another size or shape.

/// The rectangle that a picture covers, in the image's texels. It may reach past the border.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Placement {
    /// Its top left corner.
    pub origin: [f32; 2],
    /// Its width and height.
    pub extent: [f32; 2],
}

impl Placement {
    /// A picture in the middle of an image, for an option of the port `fit`.
    pub fn new(fit: &str, picture: [f32; 2], image: [u32; 2]) -> Self {
        let picture = picture.map(f64::from);
        let image = image.map(f64::from);
        let [across, down] = [0, 1].map(|axis| image[axis] / picture[axis]);
        let scale = match fit {
            "fit" => [across.min(down); 2],
            "fill" => [across.max(down); 2],
            "original" => [1.0; 2],
            _ => [across, down],
        };
        let extent = [0, 1].map(|axis| (picture[axis] * scale[axis]) as f32);
        let mut origin = [0, 1].map(|axis| (image[axis] as f32 - extent[axis]) / 2.0);
        if fit == "original" {
            // Half a texel off would blur it.
            origin = origin.map(f32::floor);
        }
        Self { origin, extent }
    }
}

//! A rendered image as egui can draw it, whichever back end made it.
//!
//! Its values are measured, an [`Encoding`] is chosen from that, and the texels are encoded for the
//! screen. An image on the window's device goes through both steps there, and only the measurement
//! is read back. Any other goes through them here, and is uploaded.

mod on_device;

pub(crate) use on_device::Shaders;

use crate::gpu::{Gpu, Registered};
use egui::ecolor::gamma_from_linear;
use egui::{Color32, ColorImage, Context, TextureHandle, TextureId, TextureOptions, Vec2};
use texgraph::{Diagnostic, Image, Kind, Rendered};

/// What a texel is painted if any of its numbers is NaN or infinite. The shader has it too.
pub(crate) const NOT_FINITE: Color32 = Color32::MAGENTA;

/// Rounding may carry a value this far past 0 or 1, which no file would show.
const SLACK: f32 = 1e-3;

/// A vector counts as signed once its least value is this share of its greatest size below 0.
const SIGNED_SHARE: f32 = 0.1;

/// An image for the screen, with what is known of its values.
pub(crate) struct Drawable {
    texture: Texture,
    size: [u32; 2],
    pub(crate) range: ValueRange,
    pub(crate) encoding: Encoding,
}

enum Texture {
    Uploaded(TextureHandle),
    OnDevice(Registered),
}

/// The extremes of an image's finite values, over all its channels. With none, `least` is the
/// greater.
#[derive(Clone, Copy)]
pub(crate) struct ValueRange {
    pub(crate) least: f32,
    pub(crate) greatest: f32,
    /// How many texels have a number that is NaN or infinite.
    pub(crate) not_finite: u32,
}

/// How values become what the screen shows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    /// Light, through the sRGB curve. A fourth channel is coverage.
    Color,
    /// Numbers as they are, which is how a viewer shows their file.
    Data,
    /// Vectors that point both ways: 0 is mid grey, and this size is black or white.
    Signed(f32),
}

impl Drawable {
    /// It may wait for the device, so call it where the render was finished.
    pub(crate) fn new(
        context: &Context,
        gpu: Option<&Gpu>,
        rendered: &Rendered,
        target: usize,
        options: TextureOptions,
    ) -> Result<Self, Diagnostic> {
        let is_color = rendered.is_color(target);
        if let Some(gpu) = gpu
            && let Some(source) = gpu.float_texture(rendered, target)
            && let Some(channels) = rendered.kind(target).and_then(Kind::channels)
        {
            let range = on_device::measure(gpu, source, channels)?;
            let encoding = Encoding::choose(is_color, channels, range);
            let encoded = on_device::encode(gpu, source, channels, encoding)?;
            return Ok(Self {
                texture: Texture::OnDevice(gpu.register(&encoded, options)),
                size: [source.width(), source.height()],
                range,
                encoding,
            });
        }

        let image = rendered.image(target)?;
        let range = ValueRange::of(&image);
        let encoding = Encoding::choose(is_color, image.channels(), range);
        let pixels = texels(&image).map(|texel| encoding.pixel(texel, image.channels()));
        let encoded = ColorImage::new(image.size().map(|side| side as usize), pixels.collect());
        Ok(Self {
            texture: Texture::Uploaded(context.load_texture("image", encoded, options)),
            size: image.size(),
            range,
            encoding,
        })
    }

    pub(crate) fn id(&self) -> TextureId {
        match &self.texture {
            Texture::Uploaded(handle) => handle.id(),
            Texture::OnDevice(registered) => registered.id(),
        }
    }

    /// Its width and height in texels.
    pub(crate) fn size_vec2(&self) -> Vec2 {
        self.size.map(|side| side as f32).into()
    }
}

/// Each texel in reading order, with 0 for the channels that the image lacks.
pub(crate) fn texels(image: &Image) -> impl Iterator<Item = [f32; 4]> {
    let planes: Vec<&[f32]> = image.planes().collect();
    let [width, height] = image.size().map(|side| side as usize);
    (0..width * height).map(move |index| {
        std::array::from_fn(|channel| planes.get(channel).map_or(0.0, |plane| plane[index]))
    })
}

impl ValueRange {
    const EMPTY: Self = Self {
        least: f32::INFINITY,
        greatest: f32::NEG_INFINITY,
        not_finite: 0,
    };

    fn of(image: &Image) -> Self {
        let mut range = Self::EMPTY;
        for texel in texels(image) {
            let values = &texel[..image.channels()];
            if !values.iter().all(|value| value.is_finite()) {
                range.not_finite += 1;
                continue;
            }
            for &value in values {
                range.least = range.least.min(value);
                range.greatest = range.greatest.max(value);
            }
        }
        range
    }

    /// Whether some finite value lies outside 0..1.
    pub(crate) fn is_beyond_unit(self) -> bool {
        self.least < -SLACK || self.greatest > 1.0 + SLACK
    }
}

impl Encoding {
    fn choose(is_color: bool, channels: usize, range: ValueRange) -> Self {
        let size = range.greatest.max(-range.least);
        let is_signed = range.least < -SLACK && -range.least >= size * SIGNED_SHARE;
        if is_color {
            Self::Color
        } else if channels > 1 && is_signed {
            Self::Signed(size.max(1.0))
        } else {
            Self::Data
        }
    }

    /// The shader's `encode` does the same.
    pub(crate) fn pixel(self, texel: [f32; 4], channels: usize) -> Color32 {
        if !texel.iter().all(|value| value.is_finite()) {
            return NOT_FINITE;
        }
        let [red, green, blue, alpha] = texel;
        let values = if channels == 1 {
            [red; 3]
        } else {
            [red, green, blue]
        };
        let shown = match self {
            Self::Color => values.map(gamma_from_linear),
            Self::Data => values,
            Self::Signed(size) => values.map(|value| value / size * 0.5 + 0.5),
        };
        let has_coverage = self == Self::Color && channels == 4;
        let alpha = if has_coverage { alpha } else { 1.0 };
        let code = |value: f32| (value.clamp(0.0, 1.0) * 255.0).round() as u8;
        let [red, green, blue] = shown.map(code);
        Color32::from_rgba_unmultiplied(red, green, blue, code(alpha))
    }
}

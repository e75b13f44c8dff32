//! A rendered image, or a rectangle of one, ready to be painted at any zoom.

use crate::drawable::{Drawable, Encoding, texels};
use crate::gpu::Gpu;
use crate::theme::WHOLE;
use crate::views::passes::{Pass, Quality};
use egui::emath::RectTransform;
use egui::{
    Color32, ColorImage, Context, Painter, Pos2, Rect, TextureFilter, TextureHandle, TextureId,
    TextureOptions, Vec2, pos2, vec2,
};
use std::sync::Arc;
use texgraph::{Diagnostic, Image, Rendered};

const ALPHA: usize = 3;
const CHECKER_SIDE: f32 = 16.0;
const MOST_SAMPLES_ACROSS: f32 = 3.0;

pub(super) struct Patch {
    drawable: Drawable,
    /// As the graph computed them.
    pub(super) values: Arc<Image>,
    /// Its top left texel, within a whole image of `image_size`.
    corner: [u32; 2],
    pub(super) image_size: [u32; 2],
    is_translucent: bool,
    options: TextureOptions,
    /// The channel that was last painted alone.
    channel: Option<(usize, TextureHandle)>,
}

/// What a pass's thread needs in order to make patches of one image.
pub(super) struct PatchMaker {
    context: Context,
    gpu: Option<Gpu>,
    options: TextureOptions,
    image_size: [u32; 2],
}

impl PatchMaker {
    pub(super) fn new(pass: &Pass, image_size: [u32; 2]) -> Self {
        // A draft's texels are not the graph's, so they are not shown off.
        let mut options = TextureOptions::LINEAR;
        if pass.quality == Quality::Full {
            options.magnification = TextureFilter::Nearest;
        }
        Self {
            context: pass.context.clone(),
            gpu: pass.workspace.gpu.clone(),
            options,
            image_size,
        }
    }

    pub(super) fn make(
        &self,
        rendered: &Rendered,
        target: usize,
        corner: [u32; 2],
    ) -> Result<Patch, Diagnostic> {
        let gpu = self.gpu.as_ref();
        let drawable = Drawable::new(&self.context, gpu, rendered, target, self.options)?;
        let values = rendered.image(target)?;
        let alphas = values.planes().nth(ALPHA).unwrap_or_default();
        let is_translucent =
            drawable.encoding == Encoding::Color && alphas.iter().any(|&alpha| alpha < 0.998);
        Ok(Patch {
            drawable,
            values,
            corner,
            image_size: self.image_size,
            is_translucent,
            options: self.options,
            channel: None,
        })
    }
}

impl Patch {
    /// The texel at a place of the whole image, and its channels, if it lies in this patch.
    pub(super) fn texel_at(&self, place: Pos2) -> Option<([u32; 2], Vec<f32>)> {
        let texel = [0, 1].map(|axis| {
            let side = self.image_size[axis];
            ((place[axis] * side as f32) as u32).min(side - 1)
        });
        let x = texel[0].checked_sub(self.corner[0])?;
        let y = texel[1].checked_sub(self.corner[1])?;
        let channels = self.values.texel(x, y)?;
        Some((texel, channels[..self.values.channels()].to_vec()))
    }

    /// All its channels as they are painted, or one of them in grey.
    pub(super) fn picture(&self, channel: Option<usize>) -> ColorImage {
        let encoding = match self.drawable.encoding {
            Encoding::Color if channel == Some(ALPHA) => Encoding::Data,
            encoding => encoding,
        };
        let pixels = texels(&self.values).map(|texel| match channel {
            Some(channel) => encoding.pixel([texel[channel]; 4], 1),
            None => encoding.pixel(texel, self.values.channels()),
        });
        let size = self.values.size().map(|side| side as usize);
        ColorImage::new(size, pixels.collect())
    }

    /// Paints its part of each tile.
    pub(super) fn paint(&mut self, painter: &Painter, tiles: &[Rect], channel: Option<usize>) {
        let texture = self.texture(painter.ctx(), channel);
        let image_size = as_vector(self.image_size);
        let size = self.drawable.size_vec2();
        let corner = (as_vector(self.corner) / image_size).to_pos2();
        let part = Rect::from_min_size(corner, size / image_size);
        for &tile in tiles {
            // Far in, a tile is a million points wide, so only what is in view is handed on.
            let on_screen = RectTransform::from_to(WHOLE, tile).transform_rect(part);
            let visible = on_screen.intersect(painter.clip_rect());
            if !visible.is_positive() {
                continue;
            }
            let uv = RectTransform::from_to(on_screen, WHOLE).transform_rect(visible);
            if self.is_translucent && channel.is_none() {
                paint_checkers(painter, visible);
                painter.image(texture, visible, uv, Color32::WHITE);
            } else {
                paint_averaged(painter, texture, size, visible, uv);
            }
        }
    }

    fn texture(&mut self, context: &Context, channel: Option<usize>) -> TextureId {
        let Some(channel) = channel else {
            return self.drawable.id();
        };
        let kept = self.channel.take().filter(|(kept, _)| *kept == channel);
        let entry = kept.unwrap_or_else(|| {
            let picture = self.picture(Some(channel));
            (
                channel,
                context.load_texture("channel", picture, self.options),
            )
        });
        self.channel.insert(entry).1.id()
    }
}

/// Paints an opaque texture of `size` texels without the shimmer that comes of shrinking it.
///
/// egui has no mip levels, and one sample covers only two texels each way. So it is painted once for
/// each of several points within a pixel, and each coat is thin enough to keep a running mean.
fn paint_averaged(painter: &Painter, texture: TextureId, size: Vec2, area: Rect, uv: Rect) {
    let pixel = uv.size() / (area.size() * painter.pixels_per_point());
    let across = (pixel.x * size.x / 2.0).ceil();
    let across = across.clamp(1.0, MOST_SAMPLES_ACROSS) as u32;
    for coat in 0..across * across {
        let cell = vec2((coat % across) as f32, (coat / across) as f32);
        let offset = (cell + Vec2::splat(0.5)) / across as f32 - Vec2::splat(0.5);
        let tint = Color32::WHITE.gamma_multiply(1.0 / (coat + 1) as f32);
        painter.image(texture, area, uv.translate(offset * pixel), tint);
    }
}

/// The ground that shows through a translucent colour. It stays put on the screen.
fn paint_checkers(painter: &Painter, area: Rect) {
    let mut squares = egui::Mesh::default();
    squares.add_colored_rect(area, Color32::from_gray(52));
    let first = (area.min / CHECKER_SIDE).floor();
    let past = (area.max / CHECKER_SIDE).ceil();
    for row in first.y as i32..past.y as i32 {
        for column in (first.x as i32..past.x as i32).filter(|column| (column + row) % 2 == 0) {
            let corner = pos2(column as f32, row as f32) * CHECKER_SIDE;
            let square = Rect::from_min_size(corner, Vec2::splat(CHECKER_SIDE));
            squares.add_colored_rect(square.intersect(area), Color32::from_gray(72));
        }
    }
    painter.add(squares);
}

fn as_vector(texels: [u32; 2]) -> Vec2 {
    texels.map(|count| count as f32).into()
}

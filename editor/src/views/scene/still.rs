//! The picture that stands in for the 3D view when there is no GPU to draw it.

use super::maps::MapsOrder;
use crate::drawable::{Encoding, texels};
use crate::views::passes::{Order, Pass, Quality, Work};
use egui::{ColorImage, TextureHandle, TextureOptions};
use std::sync::Arc;
use texgraph::preview::PreviewShape;

const DRAFT_SIDE: u32 = 160;

/// The maps, lit on the CPU in a square of `side` pixels.
#[derive(PartialEq)]
pub(super) struct StillOrder {
    pub(super) maps: MapsOrder,
    pub(super) shape: PreviewShape,
    pub(super) side: u32,
}

pub(super) struct Still {
    pub(super) picture: Arc<ColorImage>,
    pub(super) texture: TextureHandle,
}

impl Order for StillOrder {
    type Made = Still;

    fn work(&self, pass: Pass) -> Work<Still> {
        let render = pass.start_render(self.maps.images());
        let context = pass.context.clone();
        let shape = self.shape;
        let side = match pass.quality {
            Quality::Draft => self.side.min(DRAFT_SIDE),
            Quality::Full => self.side,
        };
        Box::new(move || {
            let lit = render.finish()?.lit(shape, side)?;
            let pixels = texels(&lit).map(|texel| Encoding::Color.pixel(texel, lit.channels()));
            let size = lit.size().map(|side| side as usize);
            let picture = Arc::new(ColorImage::new(size, pixels.collect()));
            let texture = context.load_texture("3D view", picture.clone(), TextureOptions::LINEAR);
            Ok(Still { picture, texture })
        })
    }
}

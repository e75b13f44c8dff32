//! What the 2D view has rendered: the whole image, and the part in view at a finer size.

use super::histogram::Histogram;
use super::patch::{Patch, PatchMaker};
use crate::views::passes::{KeyedTarget, Order, Pass, Work};
use egui::ColorImage;
use std::sync::OnceLock;

/// All of an image, at the size of the views' maps.
#[derive(PartialEq)]
pub(super) struct WholeOrder(pub(super) KeyedTarget);

pub(super) struct Whole {
    pub(super) patch: Patch,
    pub(super) histogram: Histogram,
    /// What a host that asks for the picture gets, with the channel that is chosen.
    pub(super) picture: OnceLock<ColorImage>,
}

impl Order for WholeOrder {
    type Made = Whole;

    fn work(&self, pass: Pass) -> Work<Whole> {
        let render = pass.start_render([&self.0]);
        let maker = PatchMaker::new(&pass, pass.compiled().size());
        Box::new(move || {
            let patch = maker.make(&render.finish()?, 0, [0, 0])?;
            Ok(Whole {
                histogram: Histogram::of(&patch.values),
                patch,
                picture: OnceLock::new(),
            })
        })
    }
}

/// Rectangles of an image, at another size than the workspace has compiled it for.
#[derive(Clone, PartialEq)]
pub(super) struct DetailOrder {
    pub(super) image: KeyedTarget,
    pub(super) size: [u32; 2],
    /// The corner and the size of each.
    pub(super) rectangles: Vec<[[u32; 2]; 2]>,
}

pub(super) struct Detail {
    pub(super) image: KeyedTarget,
    pub(super) patches: Vec<Patch>,
}

impl Order for DetailOrder {
    type Made = Detail;
    const HAS_DRAFT: bool = false;

    fn work(&self, pass: Pass) -> Work<Detail> {
        let order = self.clone();
        let maker = PatchMaker::new(&pass, self.size);
        let graph = pass.compiled().graph().clone();
        let options = pass.workspace.options().size(self.size);
        let mut session = pass.workspace.session.sibling();
        let progress = pass.progress;
        Box::new(move || {
            let compiled = session.try_compile(graph, &options, &progress)?;
            let mut targets = Vec::new();
            for &[corner, size] in &order.rectangles {
                targets.push(order.image.target.clone().rectangle(corner, size));
            }
            let render = session.start_render(&compiled, &targets, progress);
            let rendered = render.finish()?;
            let mut patches = Vec::new();
            for (target, &[corner, _]) in order.rectangles.iter().enumerate() {
                patches.push(maker.make(&rendered, target, corner)?);
            }
            let image = order.image;
            Ok(Detail { image, patches })
        })
    }
}

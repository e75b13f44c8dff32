//! Lays the frames of an animation out in sheets, which are then encoded as any image is.

use super::{Bake, Baked, File, State};
use crate::render::{Render, explain};
use std::sync::Arc;
use texgraph_graph_model::Diagnostic;
use texgraph_images::Image;

impl Bake {
    /// Renders frame after frame, and gives each file a sheet of each of its sources.
    pub(super) fn render_sheets(
        &self,
        files: &mut [&mut File],
        baked: &mut Baked,
    ) -> Result<(), Diagnostic> {
        let recipes = files.iter().map(|file| &file.recipe);
        let sheet_bytes = recipes.map(|recipe| recipe.sheet_bytes(&self.compiled));
        self.runtime
            .make_room_for(sheet_bytes.sum())
            .map_err(|error| explain(&self.compiled, error))?;

        let size = self.compiled.file_size();
        let count = self.compiled.frames().count();
        let mut sheets: Vec<Vec<Sheet>> = files.iter().map(|_| Vec::new()).collect();
        let mut is_blamed = vec![false; files.len()];
        for (cell, frame) in self.compiled.frames().enumerate() {
            let recipes = files.iter().map(|file| Ok(file.cells[cell].clone()));
            let progress = self.progress.part(cell, count);
            let rendered =
                Render::new(&self.runtime, frame, recipes.collect(), progress).finish()?;
            baked.add_work_of(&rendered);

            for (position, file) in files.iter_mut().enumerate() {
                let (_, images) = rendered.sources(position)?;
                let sheets = &mut sheets[position];
                sheets.resize_with(images.len(), || Sheet::new(size));
                for (sheet, image) in sheets.iter_mut().zip(&images) {
                    sheet.paste(image, cell);
                }
                // The node that made a NaN is looked for in the first frame that has one.
                if !is_blamed[position] && !images.iter().all(|image| is_finite(image)) {
                    is_blamed[position] = true;
                    file.frame = frame.clone();
                    file.recipe = file.cells[cell].clone();
                }
            }
        }

        for (file, sheets) in files.iter_mut().zip(sheets) {
            let images = sheets.into_iter().filter_map(Sheet::into_image);
            file.state = State::Computed(images.map(Arc::new).collect());
        }
        Ok(())
    }
}

fn is_finite(image: &Image) -> bool {
    image.planes().flatten().all(|value| value.is_finite())
}

/// An image that is filled a cell at a time.
struct Sheet {
    size: [u32; 2],
    planes: Vec<Vec<f32>>,
}

impl Sheet {
    /// It has no planes until it is given a frame.
    fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            planes: Vec::new(),
        }
    }

    /// Copies a frame to a cell, counted in reading order.
    fn paste(&mut self, frame: &Image, cell: usize) {
        let [width, height] = self.size.map(|side| side as usize);
        let [cell_width, cell_height] = frame.size().map(|side| side as usize);
        let columns = width / cell_width;
        let left = cell % columns * cell_width;
        let top = cell / columns * cell_height;

        self.planes
            .resize_with(frame.channels(), || vec![0.0; width * height]);
        for (plane, source) in self.planes.iter_mut().zip(frame.planes()) {
            let rows = plane.chunks_exact_mut(width).skip(top);
            for (row, source_row) in rows.zip(source.chunks_exact(cell_width)) {
                row[left..][..cell_width].copy_from_slice(source_row);
            }
        }
    }

    fn into_image(self) -> Option<Image> {
        Image::from_planes(self.size, self.planes)
    }
}

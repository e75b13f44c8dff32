//! Collects a rectangle of some images from the rows that a job hands over.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use texgraph_images::Image;
use texgraph_runtime::{RowSink, Texels};

/// The columns and the rows of a rectangle.
pub(crate) type Rectangle = [Range<u32>; 2];

/// The planes of each source, cut to a rectangle.
pub(crate) struct Crop {
    rectangle: Rectangle,
    sources: Mutex<Vec<Vec<Vec<f32>>>>,
}

impl Crop {
    pub(crate) fn new(rectangle: Rectangle) -> Self {
        Self {
            rectangle,
            sources: Mutex::default(),
        }
    }

    /// The images, once they have all their rows.
    pub(crate) fn finish(&self) -> Option<Vec<Texels>> {
        let mut sources = self.sources.lock().unwrap_or_else(PoisonError::into_inner);
        let size = size_of_rectangle(&self.rectangle);
        let texels = |planes| Some(Arc::new(Image::from_planes(size, planes)?).into());
        sources.drain(..).map(texels).collect()
    }
}

impl RowSink for Crop {
    fn take_rows(&self, given: Range<usize>, sources: &[Vec<&[f32]>]) {
        let sides = self.rectangle.clone();
        let [columns, rows] = sides.map(|run| run.start as usize..run.end as usize);
        let mut kept = self.sources.lock().unwrap_or_else(PoisonError::into_inner);
        if given.contains(&rows.start) {
            let no_rows = |planes: &Vec<_>| vec![Vec::new(); planes.len()];
            *kept = sources.iter().map(no_rows).collect();
        }

        for (plane, kept) in sources.iter().flatten().zip(kept.iter_mut().flatten()) {
            let given_rows = plane.chunks(plane.len() / given.len());
            for (y, row) in given.clone().zip(given_rows) {
                if rows.contains(&y) {
                    kept.extend_from_slice(&row[columns.clone()]);
                }
            }
        }
    }
}

pub(crate) fn size_of_rectangle(rectangle: &Rectangle) -> [u32; 2] {
    rectangle.clone().map(|run| run.end - run.start)
}

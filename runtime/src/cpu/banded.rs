//! Runs a fused pass a band of rows at a time, from and to spilled images.

use super::Cpu;
use super::fused::{Outputs, run_error, stand_in};
use crate::job::Work;
use crate::spill::SpilledImage;
use crate::tape::{Plane, planes_of};
use crate::{RunError, Texels};
use rayon::prelude::*;
use std::path::Path;
use std::sync::Arc;
use texgraph_compiler::Step;
use texgraph_images::Image;

/// One channel of a spilled image.
type Channel<'a> = (&'a SpilledImage, usize);

impl Cpu {
    /// Runs a pass, and gives its images in files in `folder`. It may read a spilled image only at
    /// the texel in hand.
    pub(crate) fn run_in_bands(
        &self,
        step: &Step,
        work: &mut Work,
        band_rows: usize,
        folder: &Path,
    ) -> Result<Vec<Texels>, RunError> {
        let outputs = Outputs::of(step, &work.plan)?;
        let [width, height] = outputs.size.map(|side| side as usize);
        let inputs = Inputs::of(step, work)?;
        let reads: Vec<&[Arc<Image>]> = inputs.levels.iter().map(Vec::as_slice).collect();
        let tape = self.build_tape(step, &outputs, &reads, &inputs.banded, work)?;

        let create = |&channels| SpilledImage::create(folder, outputs.size, channels);
        let written: Vec<_> = outputs
            .channels
            .iter()
            .map(create)
            .collect::<Result<_, _>>()?;
        let from = channels_of(inputs.spilled.iter().map(Arc::as_ref));
        let to = channels_of(&written);

        let mut source_rows = vec![Vec::new(); from.len()];
        let mut target_rows = vec![Vec::new(); to.len()];
        for top in (0..height).step_by(band_rows) {
            let rows = top..height.min(top + band_rows);
            for plane in source_rows.iter_mut().chain(&mut target_rows) {
                plane.resize(rows.len() * width, 0.0);
            }
            let loads = from.par_iter().zip(&mut source_rows);
            loads.try_for_each(|(&(image, channel), plane)| {
                image.read(channel, top * width, plane)
            })?;

            let sources = inputs.bind(&source_rows);
            let threads = rayon::current_num_threads();
            tape.run_rows(
                rows,
                threads,
                &sources,
                &mut target_rows,
                &work.progress.cancelled,
            )
            .map_err(|error| run_error(&step.nodes, error))?;

            let stores = to.par_iter().zip(&target_rows);
            stores.try_for_each(|(&(image, channel), plane)| image.append(channel, plane))?;
        }
        let texels = |image| Texels::from_spilled(image, outputs.size);
        Ok(written.into_iter().map(texels).collect())
    }
}

/// The images that a pass reads.
#[derive(Default)]
struct Inputs {
    /// The mip levels of each. A single texel stands in for one that is spilled.
    levels: Vec<Vec<Arc<Image>>>,
    /// The positions of those that are spilled.
    banded: Vec<usize>,
    /// Those images, in the same order.
    spilled: Vec<Arc<SpilledImage>>,
}

impl Inputs {
    fn of(step: &Step, work: &Work) -> Result<Self, RunError> {
        let mut inputs = Self::default();
        for (position, &resource) in step.reads.iter().enumerate() {
            let Some(spilled) = work.images.get(resource)?.spilled() else {
                inputs
                    .levels
                    .push(work.images.in_memory(resource)?.to_vec());
                continue;
            };
            inputs.levels.push(stand_in(spilled.channels())?);
            inputs.banded.push(position);
            inputs.spilled.push(spilled.clone());
        }
        Ok(inputs)
    }

    /// Says where the tape finds each plane, given the band's rows of each spilled channel.
    fn bind<'a>(&'a self, rows: &'a [Vec<f32>]) -> Vec<Plane<'a>> {
        let mut rows = rows
            .iter()
            .map(|plane| Plane::Rows(bytemuck::cast_slice(plane)));
        let mut sources = Vec::new();
        for (position, levels) in self.levels.iter().enumerate() {
            if self.banded.contains(&position) {
                sources.extend(rows.by_ref().take(levels[0].channels()));
            } else {
                sources.extend(planes_of(levels).map(Plane::Apart));
            }
        }
        sources
    }
}

fn channels_of<'a>(images: impl IntoIterator<Item = &'a SpilledImage>) -> Vec<Channel<'a>> {
    let mut channels = Vec::new();
    for image in images {
        channels.extend((0..image.channels()).map(|channel| (image, channel)));
    }
    channels
}

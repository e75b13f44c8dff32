//! Runs a fused pass a band of rows at a time, from and to spilled images.

use super::Cpu;
use super::fused::run_error;
use crate::chain::Chain;
use crate::job::Work;
use crate::spill::SpilledImage;
use crate::tape::{Extent, Plane, planes_of};
use crate::{RunError, Texels};
use rayon::prelude::*;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use texgraph_compiler::Step;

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
        let images = step.reads.iter().map(|&read| work.images.get(read));
        let inputs: Vec<&Texels> = images.collect::<Result<_, _>>()?;
        let extent_of = |resource| match work.images.in_memory(resource) {
            Ok(levels) => Extent::Whole(levels),
            Err(_) => Extent::Texel,
        };
        let compiled = AtomicUsize::new(0);
        let passes = self.build_passes(Chain::of_one(step), extent_of, &work.plan, &compiled)?;
        work.stats.shaders_compiled += compiled.into_inner();
        let pass = &passes[0];
        let [width, height] = pass.size.map(|side| side as usize);

        let create = |&channels| SpilledImage::create(folder, pass.size, channels);
        let written: Vec<_> = pass.channels.iter().map(create).collect::<Result<_, _>>()?;
        let from = channels_of(
            inputs
                .iter()
                .filter_map(|texels| Some(&**texels.spilled()?)),
        );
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

            let sources = bind(&inputs, &source_rows);
            let threads = rayon::current_num_threads();
            pass.tape
                .run_rows(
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
        let texels = |image| Texels::from_spilled(image, pass.size);
        Ok(written.into_iter().map(texels).collect())
    }
}

/// Says where the tape finds each plane, given the band's rows of each spilled channel.
fn bind<'a>(inputs: &[&'a Texels], rows: &'a [Vec<f32>]) -> Vec<Plane<'a>> {
    let mut rows = rows
        .iter()
        .map(|plane| Plane::Rows(bytemuck::cast_slice(plane)));
    let mut sources = Vec::new();
    for texels in inputs {
        match texels.levels_in_memory() {
            Some(levels) => sources.extend(planes_of(levels).map(Plane::Apart)),
            None => sources.extend(rows.by_ref().take(texels.channels())),
        }
    }
    sources
}

fn channels_of<'a>(images: impl IntoIterator<Item = &'a SpilledImage>) -> Vec<Channel<'a>> {
    let mut channels = Vec::new();
    for image in images {
        channels.extend((0..image.channels()).map(|channel| (image, channel)));
    }
    channels
}

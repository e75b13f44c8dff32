//! The images of a sweep while it runs: whole ones that are being filled, and bands.

use crate::cpu::image;
use crate::cpu::pyramid::Pyramid;
use crate::job::Images;
use crate::sweep::{Flow, ImageId, Input, Kind, StageId, Task};
use crate::tape::planes_of;
use crate::{RunError, Texels};
use fearless_simd::Level;
use rayon::prelude::*;
use std::collections::HashMap;
use std::ops::Range;
use texgraph_compiler::TexturePlan;

const FEWEST_ROWS_PER_COPY: usize = 24;

pub(super) struct Store<'a> {
    flow: &'a Flow,
    stages: Range<StageId>,
    /// The images from before the sweep.
    earlier: &'a Images,
    whole: HashMap<ImageId, Vec<Vec<f32>>>,
    pyramids: HashMap<ImageId, Pyramid>,
    /// The planes of each band of an image, by that image and the band's number.
    bands: HashMap<(ImageId, usize), Vec<&'a mut [f32]>>,
    /// The last to be freed is taken first, being the likeliest to be in cache.
    spare_planes: Vec<&'a mut [f32]>,
    /// The planes that the task in hand gathers from bands, each with its image.
    windows: Vec<(ImageId, Vec<f32>)>,
    spare_windows: Vec<Vec<f32>>,
}

impl<'a> Store<'a> {
    /// `band_memory` has room for all the bands, and `take` gives so many planes of some size.
    pub(super) fn new(
        flow: &'a Flow,
        stages: Range<StageId>,
        earlier: &'a Images,
        band_memory: &'a mut [f32],
        take: impl Fn([u32; 2], usize) -> Result<Vec<Vec<f32>>, RunError>,
    ) -> Result<Self, RunError> {
        let mut whole = HashMap::new();
        let mut pyramids = HashMap::new();
        for stage in &flow.stages[stages.clone()] {
            for id in stage.outputs.clone() {
                let channels = flow.images[id].channels;
                if stage.kind == Kind::Pyramid {
                    pyramids.insert(id, Pyramid::new(flow.size, |size| take(size, channels))?);
                } else if !flow.is_banded(id, &stages) {
                    whole.insert(id, take(flow.size, channels)?);
                }
            }
        }
        Ok(Self {
            flow,
            stages,
            earlier,
            whole,
            pyramids,
            bands: HashMap::new(),
            windows: Vec::new(),
            spare_windows: Vec::new(),
            spare_planes: band_memory.chunks_mut(flow.band_length()).rev().collect(),
        })
    }

    pub(super) fn is_banded(&self, input: &Input) -> bool {
        let is_banded = |image| self.flow.is_banded(image, &self.stages);
        input.image.is_some_and(is_banded)
    }

    /// The planes of an image that is not in bands, by channel and then by mip level.
    fn whole_planes(&self, input: &Input) -> Result<Vec<&[f32]>, RunError> {
        if let Some(planes) = input.image.and_then(|image| self.whole.get(&image)) {
            return Ok(planes.iter().map(Vec::as_slice).collect());
        }
        if let Some(image) = input.image
            && let Some(pyramid) = self.pyramids.get(&image)
        {
            let mut planes = Vec::new();
            let first_levels = self.whole_planes(self.source_of(image))?;
            for (channel, first_level) in first_levels.into_iter().enumerate() {
                planes.push(first_level);
                planes.extend(pyramid.smaller_planes(channel));
            }
            return Ok(planes);
        }
        let levels = self.earlier.in_memory(input.resource)?;
        Ok(planes_of(levels).map(bytemuck::cast_slice).collect())
    }

    /// How many rows on either side of a task's own an input's window has, if it has one.
    pub(super) fn margin(&self, input: &Input) -> Option<usize> {
        let has_window = input.reach.is_some() && self.is_banded(input);
        input.texels_away().filter(|_| has_window)
    }

    /// The planes that a task gathers from: those of a window, or else whole ones.
    pub(super) fn gathered_planes(&self, input: &Input) -> Result<Vec<&[f32]>, RunError> {
        if self.margin(input).is_none() {
            return self.whole_planes(input);
        }
        let own = self
            .windows
            .iter()
            .filter(|(image, _)| input.image == Some(*image));
        Ok(own.map(|(_, plane)| &plane[..]).collect())
    }

    /// Copies what a task gathers from bands into windows.
    fn fill_windows(&mut self, task: &Task) {
        let flow = self.flow;
        let [width, height] = flow.size.map(|side| side as usize);
        let rows = flow.rows_of(task.bands.clone());
        self.spare_windows
            .extend(self.windows.drain(..).map(|(_, plane)| plane));
        for input in &flow.stages[task.stage].inputs {
            let Some((image, margin)) = input.image.zip(self.margin(input)) else {
                continue;
            };
            for channel in 0..flow.images[image].channels {
                let mut window = self.spare_windows.pop().unwrap_or_default();
                window.resize((rows.len() + 2 * margin) * width, 0.0);
                let targets = window.par_chunks_mut(width).enumerate();
                targets
                    .with_min_len(FEWEST_ROWS_PER_COPY)
                    .for_each(|(row, target)| {
                        let y = (rows.start + height - margin + row) % height;
                        let band = &self.bands[&(image, y / flow.band_rows)][channel];
                        target.copy_from_slice(&band[y % flow.band_rows * width..][..width]);
                    });
                self.windows.push((image, window));
            }
        }
    }

    /// A task's rows of each plane of an image.
    pub(super) fn rows(&self, input: &Input, task: &Task) -> Result<Vec<&[f32]>, RunError> {
        let texels = self.texels_of(task);
        let band = input.image.map(|image| (image, task.bands.start));
        Ok(match band.and_then(|band| self.bands.get(&band)) {
            Some(planes) => planes.iter().map(|plane| &plane[..texels.len()]).collect(),
            None => {
                let planes = self.whole_planes(input)?.into_iter();
                planes.map(|plane| &plane[texels.clone()]).collect()
            }
        })
    }

    /// Has `fill` write a task's rows of each plane of each of its stage's outputs.
    pub(super) fn write(
        &mut self,
        task: &Task,
        fill: impl FnOnce(&Self, Vec<Vec<&mut [f32]>>) -> Result<(), RunError>,
    ) -> Result<(), RunError> {
        self.fill_windows(task);

        // The outputs are taken out meanwhile, so that the other images can be read.
        let outputs = self.flow.stages[task.stage].outputs.clone();
        let mut taken = Vec::new();
        for image in outputs.clone() {
            taken.push(match self.whole.remove(&image) {
                Some(planes) => Output::Whole(planes),
                None => {
                    let first = self.spare_planes.len() - self.flow.images[image].channels;
                    Output::Band(self.spare_planes.split_off(first))
                }
            });
        }

        let texels = self.texels_of(task);
        fill(
            self,
            taken
                .iter_mut()
                .map(|output| output.part(&texels))
                .collect(),
        )?;

        for (image, output) in outputs.zip(taken) {
            match output {
                Output::Whole(planes) => drop(self.whole.insert(image, planes)),
                Output::Band(planes) => drop(self.bands.insert((image, task.bands.start), planes)),
            }
        }
        Ok(())
    }

    /// Runs a task of a pyramid's stage.
    pub(super) fn grow_pyramid(&mut self, task: &Task, simd: Level) -> Result<(), RunError> {
        for image in self.flow.stages[task.stage].outputs.clone() {
            if let Some(mut pyramid) = self.pyramids.remove(&image) {
                let source = self.whole_planes(self.source_of(image))?;
                pyramid.add_rows(simd, &source, self.flow.rows_of(task.bands.clone()));
                self.pyramids.insert(image, pyramid);
            }
        }
        Ok(())
    }

    /// Takes back the bands that nothing reads after a task.
    pub(super) fn free_bands(&mut self, task: &Task) {
        for band in &task.frees {
            let planes = self.bands.remove(band);
            self.spare_planes.extend(planes.into_iter().flatten());
        }
    }

    /// The image of each write of each of the sweep's steps in turn, if it is whole.
    pub(super) fn finish(mut self, plan: &TexturePlan) -> Result<Vec<Option<Texels>>, RunError> {
        let flow = self.flow;
        let mut finished = HashMap::new();
        for (id, planes) in std::mem::take(&mut self.whole) {
            finished.insert(id, Texels::from(image(flow.size, planes)?));
        }
        for (id, pyramid) in std::mem::take(&mut self.pyramids) {
            let input = self.source_of(id);
            let source = match input.image.and_then(|image| finished.get(&image)) {
                Some(texels) => texels,
                None => self.earlier.get(input.resource)?,
            };
            let levels = source.levels_in_memory().ok_or(RunError::Replan)?;
            finished.insert(id, pyramid.finish(levels[0].clone())?);
        }

        let mut written = Vec::new();
        for stage in &flow.stages[self.stages] {
            let chain = stage.chain(plan);
            let mut outputs = stage.outputs.clone();
            for (position, step) in chain.steps.iter().enumerate() {
                for write in &step.writes {
                    let is_output = !chain.is_transient(position, write);
                    let output = is_output.then(|| outputs.next()).flatten();
                    written.push(output.and_then(|image| finished.remove(&image)));
                }
            }
        }
        Ok(written)
    }

    fn source_of(&self, pyramid: ImageId) -> &'a Input {
        &self.flow.stages[self.flow.images[pyramid].maker].inputs[0]
    }

    /// Where a task's rows lie in a whole plane.
    fn texels_of(&self, task: &Task) -> Range<usize> {
        let rows = self.flow.rows_of(task.bands.clone());
        let width = self.flow.size[0] as usize;
        rows.start * width..rows.end * width
    }
}

/// The planes of an image that a task writes.
enum Output<'a> {
    Whole(Vec<Vec<f32>>),
    Band(Vec<&'a mut [f32]>),
}

impl Output<'_> {
    /// The part of each that holds these texels of the image.
    fn part(&mut self, texels: &Range<usize>) -> Vec<&mut [f32]> {
        match self {
            Self::Whole(planes) => {
                let planes = planes.iter_mut();
                planes.map(|plane| &mut plane[texels.clone()]).collect()
            }
            Self::Band(planes) => {
                let planes = planes.iter_mut();
                planes.map(|plane| &mut plane[..texels.len()]).collect()
            }
        }
    }
}

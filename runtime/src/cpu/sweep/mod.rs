//! Runs the tasks of a [sweep](crate::sweep), a band of rows at a time.

mod store;

use super::fused::{BuiltPass, run_error};
use super::slots::Slots;
use super::{Cpu, Planes};
use crate::drain::Sink;
use crate::job::Work;
use crate::sweep::{Flow, Input, Kind, Order, Stage, StageId, Task};
use crate::tape::{Area, Extent, Plane, Workers};
use crate::{RunError, Texels};
use rayon::prelude::*;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use store::Store;
use texgraph_compiler::Reach;
use texgraph_native::PartOfImage;

/// A chain that is part of the way down the image.
struct RunningChain {
    passes: Vec<BuiltPass>,
    workers: Workers,
    /// The runs of columns that it computes, if not all.
    columns: Option<Vec<Range<usize>>>,
}

/// A sweep that is part of the way down the image.
struct Sweeping<'a> {
    cpu: &'a Cpu,
    work: &'a Work,
    flow: &'a Flow,
    chains: HashMap<StageId, RunningChain>,
    store: Store<'a>,
}

impl Cpu {
    /// Runs some stages together. Gives the image of each write of each step in turn, if it is whole.
    pub(crate) fn run_sweep(
        &self,
        stages: Range<StageId>,
        order: &Order,
        work: &mut Work,
    ) -> Result<Vec<Option<Texels>>, RunError> {
        let flow = &work.layout.flow;
        let compiled = AtomicUsize::new(0);
        let ids = stages.clone().into_par_iter();
        let chains = ids
            .filter(|&id| flow.stages[id].kind == Kind::Passes)
            .map(|id| Ok((id, self.start_chain(id, &stages, work, &compiled)?)));
        // The first error is the one to report, whichever thread finds one first.
        let chains: Vec<Result<_, RunError>> = chains.collect();
        let chains = chains.into_iter().collect::<Result<_, _>>()?;

        // The bands share one allocation, which is large enough for huge pages.
        let is_cropped = flow.stages[stages.start].region.is_some();
        let take = |size, count| match is_cropped {
            true => Planes::take_sparse(size, count),
            false => self.planes.take(size, count),
        };
        let all_bands = [flow.band_length(), order.band_planes].map(|count| count as u32);
        let mut band_memory = take(all_bands, 1)?;
        let store = Store::new(
            flow,
            stages.clone(),
            &work.images,
            &mut band_memory[0],
            take,
        )?;
        let mut sweeping = Sweeping {
            cpu: self,
            work,
            flow,
            chains,
            store,
        };
        sweeping.run(order, &stages)?;
        let written = sweeping.store.finish(&work.plan)?;
        work.stats.shaders_compiled += compiled.into_inner();
        Ok(written)
    }

    fn start_chain(
        &self,
        id: StageId,
        stages: &Range<StageId>,
        work: &Work,
        compiled: &AtomicUsize,
    ) -> Result<RunningChain, RunError> {
        let flow = &work.layout.flow;
        let stage = &flow.stages[id];
        let mut extents = HashMap::new();
        for input in &stage.inputs {
            let is_complete = input.image.is_none_or(|image| {
                flow.images[image].maker < stages.start && !flow.is_cropped(image)
            });
            let extent = match input.reach {
                _ if is_complete => Extent::Whole(work.images.in_memory(input.resource)?),
                Some(Reach::Texels(reach))
                    if input
                        .image
                        .is_some_and(|image| flow.is_banded(image, stages)) =>
                {
                    let band_rows = flow.band_rows as u32;
                    Extent::Window { reach, band_rows }
                }
                Some(Reach::Texels(reach)) => {
                    let across = stage.region.as_ref().map(|_| reach);
                    Extent::Near([across, Some(reach)])
                }
                _ => Extent::Texel,
            };
            extents.insert(input.resource, extent);
        }
        let chain = stage.chain(&work.plan);
        Ok(RunningChain {
            passes: self.build_passes(
                chain,
                |resource| extents[&resource],
                &work.plan,
                compiled,
            )?,
            workers: Workers::new(rayon::current_num_threads()),
            columns: stage.region.as_ref().map(|region| region.columns()),
        })
    }
}

impl Sweeping<'_> {
    fn run(&mut self, order: &Order, stages: &Range<StageId>) -> Result<(), RunError> {
        let flow = self.flow;
        let work = self.work;
        let steps = flow.stages[stages.start].steps.start..flow.stages[stages.end - 1].steps.end;
        let is_drain = |task: &Task| flow.stages[task.stage].kind == Kind::Drain;
        // One drain's bands must come one after another.
        let go_together = |a: &Task, b: &Task| is_drain(a) && is_drain(b) && a.bands == b.bands;

        let mut done = 0;
        for tasks in order.tasks.chunk_by(go_together) {
            if work.progress.is_cancelled() {
                return Err(RunError::Cancelled);
            }
            let task = &tasks[0];
            match flow.stages[task.stage].kind {
                Kind::Passes => self.run_passes(task)?,
                Kind::Native => self.run_native(task)?,
                Kind::Pyramid => self.store.grow_pyramid(task, self.cpu.level)?,
                Kind::Drain => tasks.par_iter().try_for_each(|task| self.drain(task))?,
            }
            for task in tasks {
                self.store.free_bands(task);
            }

            done += tasks.len();
            let steps_done = steps.len() as f32 * done as f32 / order.tasks.len() as f32;
            let fraction = (steps.start as f32 + steps_done) / work.plan.steps.len() as f32;
            work.progress.set_fraction(fraction);
        }
        Ok(())
    }

    fn run_passes(&mut self, task: &Task) -> Result<(), RunError> {
        let stage = &self.flow.stages[task.stage];
        let chain = stage.chain(&self.work.plan);
        let Some(running) = self.chains.get_mut(&task.stage) else {
            return Err(RunError::malformed("a sweep has no such chain"));
        };
        let area = Area {
            rows: self.flow.rows_of(task.bands.clone()),
            columns: running.columns.as_deref(),
        };
        let cancelled = &self.work.progress.cancelled;
        self.store.write(task, |store, targets| {
            let mut sources = HashMap::new();
            for input in &stage.inputs {
                sources.insert(input.resource, tape_planes(store, input, task)?);
            }
            let links = Slots::default().link(chain, &running.passes, &sources);
            let targets = targets.into_iter().flatten().collect();
            let result = running.workers.run(&links, area, targets, cancelled);
            result.map_err(|(link, error)| run_error(&chain.steps[link].nodes, error))
        })
    }

    fn run_native(&mut self, task: &Task) -> Result<(), RunError> {
        let stage = &self.flow.stages[task.stage];
        let step = &self.work.plan.steps[stage.steps.start];
        let rows = self.flow.rows_of(task.bands.clone());
        self.store.write(task, |store, targets| {
            let inputs = inputs_of(stage, &step.reads).map(|input| store.gathered_planes(input));
            let inputs = inputs.collect::<Result<_, _>>()?;
            let margin = stage.inputs.first().and_then(|input| store.margin(input));
            let rows = PartOfImage { rows, margin };
            self.cpu
                .call_native(step, Some(rows), inputs, targets, self.work)
        })
    }

    fn drain(&self, task: &Task) -> Result<(), RunError> {
        let stage = &self.flow.stages[task.stage];
        let reads = &self.work.plan.steps[stage.steps.start].reads;
        let sources = inputs_of(stage, reads).map(|input| self.store.rows(input, task));
        let sources: Vec<_> = sources.collect::<Result<_, _>>()?;
        if let Some(drain) = self.work.drains.at(stage.steps.start)
            && let Sink::Rows(sink) | Sink::Rectangle(sink, _) = &drain.sink
        {
            sink.take_rows(self.flow.rows_of(task.bands.clone()), &sources);
        }
        Ok(())
    }
}

/// A stage's input for each of its step's reads, which may repeat.
fn inputs_of<'a>(stage: &'a Stage, reads: &'a [usize]) -> impl Iterator<Item = &'a Input> {
    let input = |&read: &usize| stage.inputs.iter().find(|input| input.resource == read);
    reads.iter().filter_map(input)
}

fn tape_planes<'a>(
    store: &'a Store,
    input: &Input,
    task: &Task,
) -> Result<Vec<Plane<'a>>, RunError> {
    let is_gathered_or_whole = input.reach.is_some() || !store.is_banded(input);
    let planes = if is_gathered_or_whole {
        store.gathered_planes(input)?
    } else {
        store.rows(input, task)?
    };
    let as_plane = |words| match store.margin(input) {
        Some(margin) => Plane::Window(words, margin),
        None if is_gathered_or_whole => Plane::Apart(words),
        None => Plane::Rows(words),
    };
    Ok(planes
        .into_iter()
        .map(bytemuck::cast_slice)
        .map(as_plane)
        .collect())
}

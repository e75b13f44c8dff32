//! Runs one step of a job, or one sweep, on whichever back end the job has.

use crate::cache::is_worth_writing;
use crate::chain::Chain;
use crate::drain::Sink;
use crate::executor::Executor;
use crate::identity::name_in_memory;
use crate::job::{Images, Work};
use crate::{Backend, RunError, Runtime, Texels};
use std::ops::Range;
use texgraph_compiler::{Step, Write};

impl Runtime {
    /// Runs the next step if there is one, and completes the outputs if that was the last.
    pub(crate) async fn run_next_step(&self, work: &mut Work) -> Result<(), RunError> {
        let plan = work.plan.clone();
        let executor = work.executor.clone();
        if executor.backend() == Backend::Gpu && self.backends.is_gpu_abandoned() {
            return Err(RunError::gpu_lost());
        }

        if !work.has_run_every_step() {
            let (steps, written) = self.run_sweep(work).await?;
            self.keep_results(&plan.steps[steps.clone()], written, work)
                .await?;
            work.next_step = steps.end;
            let passes = steps.filter(|&step| work.drains.at(step).is_none());
            work.stats.passes_run += passes.count();
            let fraction = work.next_step as f32 / plan.steps.len() as f32;
            work.progress.set_fraction(fraction);
        }

        if work.has_run_every_step() {
            // An output may be a picture that no step has read.
            self.load_pictures(work, plan.outputs.iter().map(|output| output.resource))?;
            self.deliver_in_flight(work).await?;
            executor.finish(work).await?;
        }
        Ok(())
    }

    /// Runs the next sweep, which on a GPU is one step. Gives its steps, and the image of each of
    /// their writes in turn if it is whole.
    async fn run_sweep(
        &self,
        work: &mut Work,
    ) -> Result<(Range<usize>, Vec<Option<Texels>>), RunError> {
        let plan = work.plan.clone();
        let layout = work.layout.clone();
        let first = work.next_step;
        let is_on_cpu = work.executor.backend() == Backend::Cpu;
        let sweep = layout.sweep_at(first).filter(|_| is_on_cpu);
        let steps = sweep.map_or(first..first + 1, |sweep| layout.steps(sweep));
        let banded = sweep.and_then(|sweep| Some((sweep.stages.clone(), sweep.order.as_ref()?)));
        if banded.is_none() && steps.len() == 1 {
            let written = self.run_step(&plan.steps[first], work).await?;
            return Ok((steps, written.into_iter().map(Some).collect()));
        }

        self.load_pictures(work, plan.steps[first].reads.iter().copied())?;
        let cpu = &self.backends.cpu;
        let chain = Chain {
            steps: &plan.steps[steps.clone()],
        };
        let written = self.install(|| match banded {
            Some((stages, order)) => cpu.run_sweep(stages, order, work),
            None => cpu.run_chain(chain, work),
        })?;
        Ok((steps, written))
    }

    async fn run_step(&self, step: &Step, work: &mut Work) -> Result<Vec<Texels>, RunError> {
        let budget = work.spilling_budget();
        let mut band_rows = None;
        if let Some(budget) = &budget {
            band_rows = self.make_room_for_step(step, work, budget)?;
        }
        self.load_pictures(work, step.reads.iter().copied())?;

        let executor = work.executor.clone();
        if let Some(drain) = work.drains.at(work.next_step) {
            self.drain(&drain.sink, step, work).await?;
            Ok(Vec::new())
        } else if let Some((rows, budget)) = band_rows.zip(budget) {
            let cpu = &self.backends.cpu;
            self.install(|| cpu.run_in_bands(step, work, rows, &budget.folder))
        } else if executor.can_run(step) {
            executor.run(step, work).await
        } else {
            self.run_through_memory(step, work).await
        }
    }

    /// Gives a sink the whole images that its step reads.
    async fn drain(&self, sink: &Sink, step: &Step, work: &Work) -> Result<(), RunError> {
        if let Sink::Rows(sink) = sink
            && self.drain_packed(sink, step, work).await?
        {
            return Ok(());
        }
        let mut sources = Vec::new();
        for &resource in &step.reads {
            let texels = work.images.get(resource)?;
            sources.push(self.backends.owner_of(texels).read(texels, 0).await?);
        }
        self.install(|| sink.take_whole(&sources));
        for image in sources {
            self.recycle(image);
        }
        Ok(())
    }

    /// Gives the job and the cache what some steps have written, and takes back what they release.
    async fn keep_results(
        &self,
        steps: &[Step],
        written: Vec<Option<Texels>>,
        work: &mut Work,
    ) -> Result<(), RunError> {
        let mut written = written.into_iter();
        for step in steps {
            for (write, texels) in step.writes.iter().zip(&mut written) {
                if let Some(texels) = texels {
                    self.store(work, write, &texels).await?;
                    work.images.set(write.resource, texels);
                }
            }
            for &resource in &step.releases {
                if let Some(texels) = work.images.take(resource) {
                    self.backends.recycle(texels);
                }
            }
        }
        Ok(())
    }

    /// Runs a step of a GPU's job on the CPU. What it writes is uploaded when it is next read.
    async fn run_through_memory(
        &self,
        step: &Step,
        work: &mut Work,
    ) -> Result<Vec<Texels>, RunError> {
        let mut copies = Images::none(&work.plan);
        for &resource in &step.reads {
            let copy = self.backends.download(work.images.get(resource)?).await?;
            copies.set(resource, copy);
        }
        let mut in_memory = work.with_images(copies);
        let written = self.backends.cpu.run(step, &mut in_memory).await?;
        work.stats = in_memory.stats;
        Ok(written)
    }

    /// Caches an image if it is an output, lies at the frontier of an edit, or was chosen to be
    /// kept. The `cache` module says why.
    async fn store(&self, work: &Work, write: &Write, texels: &Texels) -> Result<(), RunError> {
        if texels.is_spilled() {
            return Ok(());
        }
        let is_output = work
            .plan
            .outputs
            .iter()
            .any(|output| output.key == write.key);
        if write.frontier || is_output || work.kept.contains(&write.key) {
            let name = name_in_memory(write.key, work.executor.backend());
            for evicted in self.cache.keep_in_memory(name, texels) {
                self.backends.recycle(evicted);
            }
        }
        if write.frontier && self.cache.has_disk() && is_worth_writing(texels, write.cost) {
            let identity = self.identity_of(&*work.executor);
            let copy = self.backends.download(texels).await?;
            self.cache.save(write, identity, &copy);
            self.backends.recycle(copy);
        }
        Ok(())
    }
}

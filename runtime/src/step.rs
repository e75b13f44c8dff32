//! Runs one step of a job, or one chain, on whichever back end the job has.

use crate::cache::is_worth_writing;
use crate::chain::{Chain, Pace, unread_releases};
use crate::executor::Executor;
use crate::identity::name_in_memory;
use crate::job::{Images, Work};
use crate::{Backend, RunError, Runtime, Texels};
use texgraph_compiler::{Step, Write};

impl Runtime {
    /// Runs the next step if there is one, and completes the outputs if that was the last.
    pub(crate) async fn run_next_step(&self, work: &mut Work) -> Result<(), RunError> {
        let plan = work.plan.clone();
        let executor = work.executor.clone();
        if executor.backend() == Backend::Gpu && self.backends.is_gpu_abandoned() {
            return Err(RunError::gpu_lost());
        }

        let pace = match executor.backend() {
            Backend::Cpu => work.pace,
            _ => Pace::Steps,
        };
        if let Some(chain) = Chain::starting_at(&plan, work.next_step, pace) {
            self.release(unread_releases(&chain.steps[0]), work);
            let written = self.run_chain(chain, work).await?;
            self.keep_results(chain, written, work).await?;
            work.next_step += chain.steps.len();
            work.stats.passes_run += chain.steps.len();
            let fraction = work.next_step as f32 / plan.steps.len() as f32;
            work.progress.set_fraction(fraction);
        }

        if work.has_run_every_step() {
            // An output may be a picture that no step has read.
            self.load_pictures(work, plan.outputs.iter().map(|output| output.resource))?;
            executor.finish(work).await?;
        }
        Ok(())
    }

    /// Gives the image of each write of each step in turn, unless it is transient.
    async fn run_chain(
        &self,
        chain: Chain<'_>,
        work: &mut Work,
    ) -> Result<Vec<Option<Texels>>, RunError> {
        if let [step] = chain.steps {
            let written = self.run_step(step, work).await?;
            return Ok(written.into_iter().map(Some).collect());
        }
        self.load_pictures(work, chain.steps[0].reads.iter().copied())?;
        self.install(|| self.backends.cpu.run_chain(chain, work))
    }

    async fn run_step(&self, step: &Step, work: &mut Work) -> Result<Vec<Texels>, RunError> {
        let budget = work.spilling_budget();
        let mut band_rows = None;
        if let Some(budget) = &budget {
            band_rows = self.make_room_for_step(step, work, budget)?;
        }
        self.load_pictures(work, step.reads.iter().copied())?;

        let executor = work.executor.clone();
        if let Some((rows, budget)) = band_rows.zip(budget) {
            let cpu = &self.backends.cpu;
            self.install(|| cpu.run_in_bands(step, work, rows, &budget.folder))
        } else if executor.can_run(step) {
            executor.run(step, work).await
        } else {
            self.run_through_memory(step, work).await
        }
    }

    /// Gives the job and the cache what a chain has written, and takes back what it releases.
    async fn keep_results(
        &self,
        chain: Chain<'_>,
        written: Vec<Option<Texels>>,
        work: &mut Work,
    ) -> Result<(), RunError> {
        let mut written = written.into_iter();
        for step in chain.steps {
            for (write, texels) in step.writes.iter().zip(&mut written) {
                if let Some(texels) = texels {
                    self.store(work, write, &texels).await?;
                    work.images.set(write.resource, texels);
                }
            }
            self.release(step.releases.iter().copied(), work);
        }
        Ok(())
    }

    fn release(&self, resources: impl Iterator<Item = usize>, work: &mut Work) {
        for resource in resources {
            if let Some(texels) = work.images.take(resource) {
                self.backends.recycle(texels);
            }
        }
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

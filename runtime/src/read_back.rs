//! Drains a GPU's images as a file's bytes, while later passes run.
//!
//! A drain's step only submits the packing and the copy. Its sink is given the bytes at the next
//! such step or at the job's end, by when the device has other work or has finished.

use crate::executor::Task;
use crate::job::Work;
use crate::{Backend, RowSink, RunError, Runtime, lock};
use std::sync::{Arc, Mutex};
use texgraph_compiler::Step;
use texgraph_images::PackedImage;

/// The file that a job has on its way from the GPU, if any. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct InFlight(Arc<Mutex<Option<ReadBack>>>);

struct ReadBack {
    sink: Arc<dyn RowSink>,
    bytes: Task<'static, PackedImage>,
}

impl Runtime {
    /// Has the GPU pack what a drain's step reads, if the job is there and the sink takes bytes.
    /// Says whether it did.
    pub(crate) async fn drain_packed(
        &self,
        sink: &Arc<dyn RowSink>,
        step: &Step,
        work: &Work,
    ) -> Result<bool, RunError> {
        if work.executor.backend() != Backend::Gpu {
            return Ok(false);
        }
        let mut sources = Vec::new();
        for &resource in &step.reads {
            sources.push(work.images.get(resource)?.clone());
        }
        let channels: Vec<usize> = sources.iter().map(|texels| texels.channels()).collect();
        let Some(packing) = sink.packing(&channels) else {
            return Ok(false);
        };

        let read_back = ReadBack {
            bytes: work.executor.pack(&packing, &sources).await?,
            sink: sink.clone(),
        };
        self.deliver_in_flight(work).await?;
        *lock(&work.in_flight.0) = Some(read_back);
        Ok(true)
    }

    /// Is pending until the file that is in flight has come, and gives it to its sink.
    pub(crate) async fn deliver_in_flight(&self, work: &Work) -> Result<(), RunError> {
        let Some(read_back) = lock(&work.in_flight.0).take() else {
            return Ok(());
        };
        let ReadBack { sink, bytes } = read_back;
        let image = bytes.await?;
        self.install(|| sink.take_packed(&image));
        Ok(())
    }
}

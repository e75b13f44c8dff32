//! A wgpu device whose failures are errors, and whose work can be awaited without blocking.
//!
//! The device may be the host's, so its error handlers and its callback for being lost are left
//! alone, and another thread may be polling it or submitting to it.

use crate::{RunError, lock};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Poll;

/// A device and its queue.
pub(super) struct Device {
    pub(super) raw: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    /// Whether the adapter is really the CPU, so that its images take main memory.
    pub(super) is_software: bool,
    /// Our submissions that may not have finished, oldest first.
    in_flight: Mutex<Vec<Submission>>,
    /// See [`RuntimeOptions::mock_gpu`](crate::RuntimeOptions::mock_gpu).
    requests_left: Option<Arc<AtomicU64>>,
}

/// Work that has been given to the queue.
#[derive(Clone)]
pub(super) struct Submission {
    index: wgpu::SubmissionIndex,
    /// Set by wgpu, on whichever thread polls the device after the work has finished.
    is_finished: Arc<AtomicBool>,
}

impl Submission {
    fn is_finished(&self) -> bool {
        self.is_finished.load(Ordering::Acquire)
    }
}

/// Sets a flag when the callback that holds it has run, or has been dropped.
///
/// If a host resizes its surface while work is being submitted, wgpu refuses, and drops the
/// callbacks of the work that had finished without calling them.
struct Signal(Arc<AtomicBool>);

impl Drop for Signal {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Release);
    }
}

/// A buffer that can be read once the work submitted so far has finished.
pub(super) struct Mapping {
    buffer: wgpu::Buffer,
    /// Set by wgpu, on whichever thread polls the device, whether or not the buffer was mapped.
    is_over: Arc<AtomicBool>,
}

impl Mapping {
    /// Call it inside [`Device::guard`].
    pub(super) fn start(buffer: wgpu::Buffer) -> Self {
        let is_over = Arc::new(AtomicBool::new(false));
        let signal = Signal(is_over.clone());
        buffer.map_async(wgpu::MapMode::Read, .., move |_| drop(signal));
        Self { buffer, is_over }
    }
}

impl Device {
    pub(super) fn new(
        raw: wgpu::Device,
        queue: wgpu::Queue,
        requests_left: Option<Arc<AtomicU64>>,
    ) -> Self {
        Self {
            is_software: raw.adapter_info().device_type == wgpu::DeviceType::Cpu,
            raw,
            queue,
            in_flight: Mutex::default(),
            requests_left,
        }
    }

    /// Runs calls to wgpu and returns their errors, which would otherwise reach the host's handler
    /// or panic.
    pub(super) fn guard<T>(
        &self,
        work: impl FnOnce() -> Result<T, RunError>,
    ) -> Result<T, RunError> {
        if let Some(left) = &self.requests_left {
            let take_one = |left: u64| left.checked_sub(1);
            let taken = left.try_update(Ordering::Relaxed, Ordering::Relaxed, take_one);
            taken.map_err(|_| out_of_memory())?;
        }
        self.while_alive(work)
    }

    /// The same for calls that ask for no memory.
    fn while_alive<T>(&self, work: impl FnOnce() -> Result<T, RunError>) -> Result<T, RunError> {
        self.catch_errors(|| {
            if !self.is_alive() {
                return Err(RunError::gpu_lost());
            }
            // wgpu panics if the device is lost while it is being polled.
            match catch_unwind(AssertUnwindSafe(work)) {
                Ok(result) if self.is_alive() => result,
                _ => Err(RunError::gpu_lost()),
            }
        })
    }

    pub(super) fn is_lost(&self) -> bool {
        self.catch_errors(|| Ok(self.is_alive())) != Ok(true)
    }

    /// Makes a buffer. Call it inside [`Device::guard`].
    pub(super) fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.raw.create_buffer(&wgpu::BufferDescriptor {
            label: Some("texgraph buffer"),
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// Is pending until [`Device::submit`] would return at once. A software driver takes one
    /// submission at a time, and blocks the caller of the next.
    pub(super) async fn ready_to_submit(&self) -> Result<(), RunError> {
        let is_idle = || lock(&self.in_flight).iter().all(Submission::is_finished);
        self.until(|| !self.is_software || is_idle()).await
    }

    /// Submits commands, after any writes that are queued. Call it inside [`Device::guard`].
    pub(super) fn submit(
        &self,
        commands: impl IntoIterator<Item = wgpu::CommandBuffer>,
    ) -> Submission {
        let submission = Submission {
            index: self.queue.submit(commands),
            is_finished: Arc::default(),
        };
        let signal = Signal(submission.is_finished.clone());
        self.queue.on_submitted_work_done(move || drop(signal));

        let mut in_flight = lock(&self.in_flight);
        in_flight.retain(|earlier| !earlier.is_finished());
        in_flight.push(submission.clone());
        submission
    }

    /// Is pending until a submission has finished.
    pub(super) async fn finished(&self, submission: &Submission) -> Result<(), RunError> {
        self.until(|| submission.is_finished()).await
    }

    /// Submits the writes that are queued, and is pending until all work so far has finished.
    pub(super) async fn flush(&self) -> Result<(), RunError> {
        self.ready_to_submit().await?;
        let submission = self.guard(|| Ok(self.submit([])))?;
        self.finished(&submission).await?;
        // A lost device reports its work as finished too.
        self.while_alive(|| Ok(()))
    }

    /// Is pending until a buffer is mapped, then shows its bytes to a function and unmaps it.
    pub(super) async fn read<T>(
        &self,
        mapping: &Mapping,
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<T, RunError> {
        let is_over = || mapping.is_over.load(Ordering::Acquire);
        self.until(is_over).await?;
        // The guard reports a lost device, which is the likely cause of a failure.
        self.guard(|| {
            let failed = || RunError::Device("an image could not be read back from the GPU".into());
            let mapped = mapping.buffer.get_mapped_range(..).map_err(|_| failed())?;
            let value = read(&mapped);
            drop(mapped);
            mapping.buffer.unmap();
            Ok(value)
        })
    }

    /// Is pending until one of wgpu's callbacks has made a condition true.
    async fn until(&self, condition: impl Fn() -> bool) -> Result<(), RunError> {
        std::future::poll_fn(move |_| {
            if !condition() {
                self.run_callbacks(wgpu::PollType::Poll)?;
            }
            if condition() {
                Poll::Ready(Ok(()))
            } else {
                Poll::Pending
            }
        })
        .await
    }

    /// Sleeps until the oldest of our unfinished submissions has finished.
    pub(super) fn wait(&self) {
        let oldest = lock(&self.in_flight)
            .iter()
            .find(|submission| !submission.is_finished())
            .cloned();
        let Some(oldest) = oldest else { return };
        // If the device has failed, the pending task finds that out when it is next polled.
        let _ = self.run_callbacks(wgpu::PollType::Wait {
            submission_index: Some(oldest.index),
            timeout: None,
        });
    }

    fn run_callbacks(&self, how: wgpu::PollType) -> Result<(), RunError> {
        self.while_alive(|| match self.raw.poll(how) {
            Ok(_) => Ok(()),
            Err(error) => Err(RunError::Device(format!(
                "the GPU did not finish its work: {error}"
            ))),
        })
    }

    /// A lost device reports nothing except to the host's callback. But it can map no buffer.
    fn is_alive(&self) -> bool {
        let buffer = self.raw.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: wgpu::COPY_BUFFER_ALIGNMENT,
            usage: wgpu::BufferUsages::MAP_WRITE,
            mapped_at_creation: true,
        });
        buffer.get_mapped_range_mut(..).is_ok()
    }

    fn catch_errors<T>(&self, work: impl FnOnce() -> Result<T, RunError>) -> Result<T, RunError> {
        // Running out of memory makes later calls invalid, so its scope is innermost and is
        // reported first.
        let filters = [
            wgpu::ErrorFilter::Validation,
            wgpu::ErrorFilter::Internal,
            wgpu::ErrorFilter::OutOfMemory,
        ];
        let scopes = filters.map(|filter| self.raw.push_error_scope(filter));
        let result = work();

        let mut first_error = None;
        for scope in scopes.into_iter().rev() {
            // wgpu checks each call as it is made, so this does not wait for the device.
            let error = pollster::block_on(scope.pop());
            first_error = first_error.or(error);
        }
        match first_error {
            None => result,
            Some(wgpu::Error::OutOfMemory { .. }) => Err(out_of_memory()),
            Some(error) => Err(RunError::Device(format!(
                "the GPU refused the work: {}",
                error.to_string().trim()
            ))),
        }
    }
}

fn out_of_memory() -> RunError {
    RunError::Device("the GPU ran out of memory".into())
}

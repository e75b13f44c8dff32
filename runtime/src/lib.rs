//! Runs texgraph plans on the GPU or the CPU, through a cache.
//!
//! A [`Runtime`] starts a [`Job`] for a plan and runs it a step at a time, so the host decides
//! which thread works and when. The GPU back end needs the `gpu` feature.
//!
//! ```
//! use std::sync::Arc;
//! use texgraph_images::Image;
//! use texgraph_runtime::{Progress, Runtime, RuntimeOptions};
//! # let grey = texgraph_graph_model::Kind::Float;
//! # let plan = texgraph_compiler::lone_native_step("region/distance", [4, 1], grey, 1.0, 0, &[0]).unwrap();
//!
//! // This plan measures the distance to a mask, which it needs as a picture.
//! let mask = Image::from_planes([4, 1], vec![vec![1.0, 0.0, 0.0, 0.0]]).unwrap();
//! let runtime = Runtime::new(RuntimeOptions::default());
//! let mut job = runtime.start(Arc::new(plan), vec![Arc::new(mask)], Progress::default())?;
//! while !runtime.advance(&mut job)? {}
//! let distance = runtime.read(&job.outputs()[0])?;
//! assert_eq!(distance.planes().next().unwrap(), [0.0, 0.25, 0.5, 0.25]);
//! # Ok::<(), texgraph_runtime::RunError>(())
//! ```
//!
//! To read the code, follow a job: `choice` picks its back end, `planning` consults the `cache`
//! and starts it, `step` runs each step on an `executor` (`cpu` or `gpu`), and `fall_back` moves it
//! to the CPU if the GPU fails.

mod backends;
mod cache;
mod chain;
mod choice;
mod cpu;
mod drain;
mod error;
mod executor;
mod fall_back;
#[cfg(feature = "gpu")]
mod gpu;
mod identity;
mod job;
mod lru;
mod memory;
mod options;
mod pictures;
mod planning;
mod pool;
mod progress;
mod read_back;
mod runtime;
mod spill;
mod step;
mod sweep;
mod tape;
mod texels;
mod validate;

pub use cache::{CacheInfo, DiskCache, Foresight};
pub use drain::{Drain, ImageSink, RowSink, Sink};
pub use error::RunError;
pub use job::{Job, Stats, Status};
pub use memory::{peak_memory, peak_memory_of_bake};
pub use options::{Backend, InstructionSet, RuntimeOptions};
pub use pictures::{LazyPicture, Loading};
pub use planning::Planning;
pub use progress::Progress;
pub use runtime::Runtime;
pub use texels::Texels;
#[cfg(feature = "gpu")]
pub use wgpu;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex even if a thread panicked with it. Ours guard caches and pools, which are valid at
/// every moment.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

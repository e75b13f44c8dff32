//! The threads that compute, decode and encode.
//!
//! All parallel work is written with rayon, and runs inside [`Threads::install`]. If the host wants
//! no threads, or the system has none to give, the calling thread does the same work alone.

use crate::{RunError, memory};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;

const WORKER_STACK: usize = 8 << 20;

/// Under a limit on memory, there is one worker for this much of it. Besides its stack, each may
/// reserve 64 MiB of address space for a heap.
const ROOM_PER_WORKER: u64 = 192 << 20;

/// A runtime's workers, which are started when they are first needed.
pub(crate) struct Threads {
    wanted: ThreadCount,
    pool: OnceLock<ThreadPool>,
}

/// How many workers the host wants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ThreadCount {
    #[default]
    OnePerCore,
    Exactly(usize),
    None,
}

impl Threads {
    pub(crate) fn new(wanted: ThreadCount) -> Self {
        Self {
            wanted,
            pool: OnceLock::new(),
        }
    }

    /// Runs a function so that its use of rayon keeps to the workers, or else to this thread.
    pub(crate) fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match self.start() {
            Some(pool) => pool.install(work),
            None => on_this_thread(work),
        }
    }

    /// The workers, if there can be any. After a failure to start them, the next call tries again.
    pub(crate) fn start(&self) -> Option<&ThreadPool> {
        if let Some(pool) = self.pool.get() {
            return Some(pool);
        }
        // Asked for 0, rayon starts one per core.
        let mut count = match self.wanted {
            ThreadCount::OnePerCore => 0,
            ThreadCount::Exactly(count) => count,
            ThreadCount::None => return None,
        };
        self.check_room().ok()?;

        let room = memory::mappable();
        if let Some(room) = room {
            if count == 0 {
                count = std::thread::available_parallelism().map_or(1, usize::from);
            }
            count = count.min((room / ROOM_PER_WORKER) as usize).max(1);
        }
        let pool = spawn_workers(count).or_else(|| spawn_workers(1))?;
        if room.is_some() {
            // A thread's heap is reserved by its first allocation, which must come before what is
            // left is measured.
            pool.broadcast(|_| std::hint::black_box(Box::new(0_u8)));
        }
        Some(self.pool.get_or_init(|| pool))
    }

    /// Fails if memory is too short even for one worker's stack. The calling thread is no way out
    /// then, since its own stack must grow as far.
    pub(crate) fn check_room(&self) -> Result<(), RunError> {
        if memory::has_room_for_thread(WORKER_STACK) {
            return Ok(());
        }
        let reason = "the memory limit leaves no room for its stack";
        Err(match self.wanted {
            ThreadCount::None => RunError::memory_refused(WORKER_STACK as u64),
            _ => RunError::NoThread(reason.into()),
        })
    }
}

fn spawn_workers(count: usize) -> Option<ThreadPool> {
    ThreadPoolBuilder::new()
        .num_threads(count)
        .stack_size(WORKER_STACK)
        .thread_name(|index| format!("texgraph-{index}"))
        .build()
        .ok()
}

/// Runs a function with this thread as the only worker of a pool, for as long as that takes.
///
/// Outside any pool, rayon would start its global one. Its own `use_current_thread` cannot be
/// undone, so it would leave the host's later use of rayon on this thread with no other workers.
#[expect(
    unsafe_code,
    reason = "rayon has no scoped way to lend a pool a thread"
)]
fn on_this_thread<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    if rayon::current_thread_index().is_some() {
        return work();
    }

    // Make a pool, and keep its one worker's main loop instead of giving it to a new thread.
    let mut main_loop = None;
    let builder = ThreadPoolBuilder::new().num_threads(1);
    let pool = builder
        .spawn_handler(|worker| {
            main_loop = Some(worker);
            Ok(())
        })
        .build();
    let (Ok(pool), Some(main_loop)) = (pool, main_loop) else {
        return work();
    };

    // Queue the work. Once its pool is dropped, the loop runs what is queued and returns.
    let mut result = None;
    let job: Box<dyn FnOnce() + Send + '_> =
        Box::new(|| result = Some(catch_unwind(AssertUnwindSafe(work))));
    // SAFETY: only the lifetime changes. The pool has no other worker, so the job can run only
    // inside `main_loop.run()`, while all that it borrows is alive. That returns only once the job
    // has run and been dropped, since a spawned job keeps its pool from terminating.
    let job: Box<dyn FnOnce() + Send + 'static> = unsafe { std::mem::transmute(job) };
    pool.spawn(job);
    drop(pool);
    main_loop.run();

    match result.expect("a pool runs its jobs before it terminates") {
        Ok(value) => value,
        Err(panic) => resume_unwind(panic),
    }
}

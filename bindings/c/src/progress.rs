//! Watching and cancelling a call from another thread.

use crate::boundary::{Status, free};

/// Lets any thread watch a call, and cancel it.
pub(crate) struct Progress(pub(crate) texgraph::Progress);

/// Makes a progress to pass to a call.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn texgraph_progress_new() -> *mut Progress {
    Box::into_raw(Box::new(Progress(texgraph::Progress::default())))
}

/// Stops every call that has this progress, now or later. No file is left half written.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn texgraph_progress_cancel(progress: *const Progress) -> Status {
    // SAFETY: it is null, or a progress that has not been freed.
    let Some(progress) = (unsafe { progress.as_ref() }) else {
        return Status::BadArgument;
    };
    progress.0.cancel();
    Status::Ok
}

/// How much of a render or a bake is done, from 0 to 1. For null it is 0.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn texgraph_progress_fraction(progress: *const Progress) -> f32 {
    // SAFETY: it is null, or a progress that has not been freed.
    unsafe { progress.as_ref() }.map_or(0.0, |progress| progress.0.fraction())
}

/// Frees a progress that no call is using. Null is ignored.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn texgraph_progress_free(progress: *mut Progress) {
    // SAFETY: it came from `texgraph_progress_new`.
    unsafe { free(progress) }
}

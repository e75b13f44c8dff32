//! Ctrl-C, SIGTERM and SIGHUP: ending the process so that no temporary file is left.
//!
//! A signal ends a command as soon as no file is being written. A bake is first asked to stop, so
//! that it can report what it did, and only a second signal ends it. Signals belong to the process,
//! so this state does too. A command that a host embeds never calls [`catch`].

use crate::commands::Invocation;
use crate::report::CANCELLED_STATUS;
use std::sync::{Mutex, MutexGuard, Once, PoisonError, RwLock};
use texgraph::{DiskCache, Progress};

/// Held for reading while a file is being written, and for writing by the thread that ends the
/// process.
static WRITES: RwLock<()> = RwLock::new(());
static RUNNING: Mutex<Running> = Mutex::new(Running::NOTHING);

/// Handles signals on a command's behalf, until the guard is dropped.
pub(crate) fn catch(invocation: &Invocation) -> Guard {
    static LISTENING: Once = Once::new();
    *running() = Running {
        cache: invocation.cache_in_use(),
        bake: invocation
            .stops_by_itself()
            .then(|| invocation.progress.clone()),
    };
    LISTENING.call_once(platform::listen);
    Guard(())
}

pub(crate) struct Guard(());

impl Drop for Guard {
    fn drop(&mut self) {
        *running() = Running::NOTHING;
    }
}

/// Runs something that makes temporary files. No signal that is caught here ends the process in the
/// middle of it.
pub(crate) fn uninterrupted<T>(write: impl FnOnce() -> T) -> T {
    let _writing = WRITES.read();
    write()
}

/// What a signal must know about the command that is running.
struct Running {
    cache: Option<DiskCache>,
    bake: Option<Progress>,
}

impl Running {
    const NOTHING: Self = Self {
        cache: None,
        bake: None,
    };
}

fn running() -> MutexGuard<'static, Running> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `default_action` does what the signal would have done, had it not been caught.
fn respond(default_action: impl FnOnce()) {
    let running = running();
    if let Some(bake) = &running.bake
        && !bake.is_cancelled()
    {
        bake.cancel();
        return;
    }
    // The wait is short even in a bake, since that is cancelled by now.
    let _no_writes = WRITES.write();
    if let Some(cache) = &running.cache {
        cache.close();
    }
    if running.bake.is_none() {
        default_action();
    }
    std::process::exit(CANCELLED_STATUS.into());
}

#[cfg(unix)]
mod platform {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::low_level::emulate_default_handler;

    const STACK_BYTES: usize = 128 << 10;

    /// Catches the signals that would end the process. One that is ignored, as `nohup` has it, or
    /// that a host handles, is left as it is. So are they all if there can be no thread to answer.
    pub(super) fn listen() {
        let (ready, is_ready) = std::sync::mpsc::channel::<()>();
        let answer = move || {
            let fatal = [SIGINT, SIGTERM, SIGHUP]
                .into_iter()
                .filter(|&signal| has_default_action(signal));
            let Ok(mut signals) = signal_hook::iterator::Signals::new(fatal) else {
                return;
            };
            drop(ready);
            for signal in signals.forever() {
                // A shell leaves its loop only if the command died of the signal itself.
                super::respond(|| {
                    let _ = emulate_default_handler(signal);
                });
            }
        };
        let _ = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(answer);
        // This ends when `ready` is dropped: the handlers are in place, or never will be.
        let _ = is_ready.recv();
    }

    #[expect(unsafe_code, reason = "only `sigaction` says what a signal would do")]
    fn has_default_action(signal: libc::c_int) -> bool {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills in the
        // current one.
        unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut current) == 0
                && current.sa_sigaction == libc::SIG_DFL
        }
    }
}

#[cfg(not(unix))]
mod platform {
    pub(super) fn listen() {
        // It fails if a host has a handler of its own, which the host then keeps.
        let _ = ctrlc::set_handler(|| super::respond(|| ()));
    }
}

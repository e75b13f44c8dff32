//! Ctrl-C, SIGTERM and SIGHUP: ending the process so that no temporary file is left.
//!
//! A signal ends a command as soon as no file is being written. A bake is first asked to stop, so that it can report
//! what it did, and only a second signal ends it. Signals belong to the process, so this state does too.

use std::sync::{Mutex, MutexGuard, Once, PoisonError, RwLock};
use texgraph::{DiskCache, Progress};

/// Held for reading while a file is being written, and for writing by the thread that ends the process.
static WRITES: RwLock<()> = RwLock::new(());
static COMMAND: Mutex<Command> = Mutex::new(Command {
    cache: None,
    bake: None,
});

/// What a signal must know about the command that is running.
#[derive(Default)]
struct Command {
    cache: Option<DiskCache>,
    bake: Option<Progress>,
}

fn command() -> MutexGuard<'static, Command> {
    COMMAND.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs something that makes temporary files. No signal that can be caught ends the process in the middle of it.
pub(crate) fn uninterrupted<T>(write: impl FnOnce() -> T) -> T {
    let _writing = WRITES.read();
    write()
}

/// Lives as long as one command runs.
pub(crate) struct Signals(());

impl Signals {
    pub(crate) fn watch(cache: Option<DiskCache>) -> Self {
        static LISTENING: Once = Once::new();
        *command() = Command { cache, bake: None };
        LISTENING.call_once(platform::listen);
        Self(())
    }

    /// Makes the first signal cancel the progress that is returned, and not end the process.
    pub(crate) fn cancel_first(&self) -> Progress {
        command().bake.insert(Progress::default()).clone()
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        *command() = Command::default();
    }
}

/// `end` does what the signal would have done, had it not been caught.
fn respond(end: impl FnOnce()) {
    let command = command();
    if let Some(bake) = command.bake.as_ref().filter(|bake| !bake.is_cancelled()) {
        return bake.cancel();
    }
    // The wait is short even in a bake, since that is cancelled by now.
    let _no_writes = WRITES.write();
    if let Some(cache) = &command.cache {
        cache.close();
    }
    if command.bake.is_none() {
        end();
    }
    std::process::exit(130);
}

#[cfg(unix)]
mod platform {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::low_level::emulate_default_handler;

    const STACK_BYTES: usize = 128 << 10;

    /// Catches the signals that would end the process. One that is ignored, as `nohup` has it, or that a host handles,
    /// is left as it is. So are they all if there can be no thread to answer them.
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
                super::respond(|| _ = emulate_default_handler(signal));
            }
        };
        _ = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(answer);
        _ = is_ready.recv();
    }

    #[expect(unsafe_code, reason = "only `sigaction` says what a signal would do")]
    fn has_default_action(signal: libc::c_int) -> bool {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills in the current one.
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
        _ = ctrlc::set_handler(|| super::respond(|| ()));
    }
}

//! The texgraph command line, as a library: a studio's own `texgraph` is a `main` that calls
//! [`run`].
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     texgraph_cli::run(texgraph::Config::default().library("/studio/nodes"))
//! }
//! ```
//!
//! A program that handles signals itself, or runs several commands, calls [`run_embedded`]:
//!
//! ```
//! use std::process::ExitCode;
//! use texgraph::{Config, Progress};
//!
//! let progress = Progress::default();
//! let arguments = ["texgraph", "nodes", "filter/blur"];
//! let status = texgraph_cli::run_embedded(Config::default(), arguments, &progress);
//! assert_eq!(status, ExitCode::SUCCESS);
//!
//! // The host's own signal handler, or its Stop button, would do this with a clone.
//! progress.cancel();
//! let status = texgraph_cli::run_embedded(Config::default(), arguments, &progress);
//! assert_eq!(status, ExitCode::from(130));
//! ```

mod advice;
mod arguments;
mod commands;
mod depfile;
mod progress;
mod report;
mod signals;
mod terminal;

use commands::Invocation;
use std::ffi::OsString;
use std::process::ExitCode;
pub use texgraph;
use texgraph::{Config, Progress};

/// Runs the process's command line with a host's resolvers, functions and nodes. Flags add to the
/// configuration.
///
/// It catches Ctrl-C, SIGTERM and SIGHUP, so that they leave no temporary file, and its handlers
/// stay for the life of the process.
pub fn run(config: Config) -> ExitCode {
    run_with_arguments(config, std::env::args_os())
}

/// Like [`run`], for other arguments. The first is the program's name.
pub fn run_with_arguments(
    config: Config,
    arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>,
) -> ExitCode {
    match Invocation::parse(arguments, config, Progress::default()) {
        Ok(invocation) => {
            let _signals = signals::catch(&invocation);
            invocation.run()
        }
        Err(status) => status,
    }
}

/// Runs one command inside a host's process: it installs no signal handler and never ends the
/// process. The first argument is the program's name.
///
/// Commands share nothing but the files that they name and the disk cache, so they may run one
/// after another or on several threads. Each prints as the program would, and reads the same
/// `TEXGRAPH_*` variables.
///
/// Any thread may [cancel](Progress::cancel) `progress`. The command then stops at its next step,
/// leaves no file half written, and gives the status 130. A `bake --watch` that is only waiting
/// gives success. Cancelling cannot be undone, so it also stops later commands with that
/// `progress`.
///
/// The crate's front page has an example.
pub fn run_embedded(
    config: Config,
    arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>,
    progress: &Progress,
) -> ExitCode {
    match Invocation::parse(arguments, config, progress.clone()) {
        Ok(invocation) => invocation.run(),
        Err(status) => status,
    }
}

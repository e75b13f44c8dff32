//! The texgraph command line, as a library: a studio's own `texgraph` is a `main` that calls [`run`].
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     texgraph_cli::run(texgraph::Config::default().library("/studio/nodes"))
//! }
//! ```

mod arguments;
mod commands;
mod depfile;
mod progress;
mod report;
mod signals;
mod terminal;

use clap::Parser;
use std::ffi::OsString;
use std::process::ExitCode;
pub use texgraph;
use texgraph::Config;

/// Runs the process's command line with a host's resolvers, functions and nodes. Flags add to the configuration.
pub fn run(config: Config) -> ExitCode {
    run_with_arguments(config, std::env::args_os())
}

/// Like [`run`], for other arguments. The first is the program's name.
pub fn run_with_arguments(
    config: Config,
    arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>,
) -> ExitCode {
    match arguments::Arguments::try_parse_from(arguments) {
        Ok(arguments) => commands::run(config, arguments),
        Err(error) => {
            // There is nowhere left to say that printing failed.
            _ = error.print();
            ExitCode::from(if error.use_stderr() { 2 } else { 0 })
        }
    }
}

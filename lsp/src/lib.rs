//! The language server behind `texgraph lsp`.
//!
//! ```no_run
//! let config = texgraph::Config::default().library("/studio/nodes");
//! texgraph_lsp::Server::new(config).serve(std::io::stdin(), std::io::stdout())?;
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! # Method
//!
//! The editor's buffers lie over the host's files (`buffers`), so whatever texgraph reads, it reads
//! as the author sees it. Two threads work on them, each with a session of its own.
//!
//! - The `checker` waits for a pause in the typing, compiles each open file as `texgraph check`
//!   would, and publishes the `diagnostics`. The next edit cancels it.
//! - The thread that serves answers requests at once, and compiles nothing. `syntax` makes a tree
//!   of any text, however broken, and texgraph's own reader makes a graph of that tree. The keys
//!   that lead to the `cursor` say what may be written there, which is a list of `names`.
//!   Completion offers that list; hover and go to definition look the written name up in it.

mod buffers;
mod check;
mod checker;
mod cursor;
mod diagnostics;
mod dispatch;
mod file_kind;
mod names;
mod outline;
mod requests;
mod syntax;
mod text;
mod transport;
mod uri;
mod workspace;

use std::io::{self, Read, Write};
use std::path::PathBuf;
use texgraph::{Config, Progress};

/// A language server that has not started yet. The crate's front page has an example.
#[derive(Clone, Debug)]
pub struct Server {
    config: Config,
    tokens_file: Option<PathBuf>,
    finds_projects: bool,
    copies_folder: Option<PathBuf>,
    progress: Progress,
}

/// Why a server has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The editor asked it to shut down, and then left. The protocol's exit status for that is 0.
    ShutDown,
    /// The editor left without asking. The protocol's exit status for that is 1.
    Abandoned,
    /// Its [`Progress`](Server::cancelled_by) was cancelled.
    Cancelled,
}

impl Server {
    /// A server with a host's libraries, tokens, nodes, resolvers and files.
    pub fn new(config: Config) -> Self {
        Self {
            config,
            tokens_file: None,
            finds_projects: true,
            copies_folder: None,
            progress: Progress::default(),
        }
    }

    /// Takes the table for `@` keys from a file, which is read again whenever it changes.
    pub fn tokens_file(self, path: impl Into<PathBuf>) -> Self {
        Self {
            tokens_file: Some(path.into()),
            ..self
        }
    }

    /// Does not look for a project above a graph, to take libraries and tokens from.
    pub fn without_projects(self) -> Self {
        Self {
            finds_projects: false,
            ..self
        }
    }

    /// Lets go to definition reach the shipped nodes, by writing copies of their text in a folder.
    pub fn copies_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            copies_folder: Some(folder.into()),
            ..self
        }
    }

    /// Stops the server when any thread cancels `progress`.
    pub fn cancelled_by(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Serves one editor until it leaves. It fails if `output` does, or if no thread can start.
    pub fn serve(
        self,
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> io::Result<Ending> {
        let incoming = transport::listen(input)?;
        dispatch::run(self, &incoming, transport::Client::new(output))
    }
}

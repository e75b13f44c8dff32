//! `texgraph lsp`: the language server, on standard input and output.

use super::Context;
use crate::arguments::Lsp;
use crate::report::CANCELLED_STATUS;
use std::io::{stdin, stdout};
use std::process::ExitCode;
use texgraph::Config;
use texgraph_lsp::{Ending, Server};

pub(super) fn run(context: &Context, arguments: &Lsp, config: Config) -> ExitCode {
    let mut server = Server::new(config).cancelled_by(context.progress.clone());
    if let Some(path) = &arguments.tokens {
        server = server.tokens_file(path);
    }
    if !context.finds_projects {
        server = server.without_projects();
    }
    if let Some(cache) = &context.cache {
        server = server.copies_folder(cache.folder().join("nodes"));
    }
    match server.serve(stdin(), stdout()) {
        Ok(Ending::ShutDown) => ExitCode::SUCCESS,
        Ok(Ending::Cancelled) => ExitCode::from(CANCELLED_STATUS),
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            let message = format!("the language server has stopped: {error}");
            context.report.note(&message);
            ExitCode::FAILURE
        }
    }
}

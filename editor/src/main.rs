//! The `texgraph-editor` program.

use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;
use texgraph::{Config, Session};
use texgraph_editor::Editor;

/// A node editor for procedural texture graphs.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The graph to edit. One that does not exist is made when it is first saved
    file: Option<PathBuf>,
    /// A library folder of node types; may be repeated
    #[arg(long = "lib", value_name = "DIR")]
    libraries: Vec<PathBuf>,
    /// The table for `@` keys
    #[arg(long, value_name = "FILE")]
    tokens: Option<PathBuf>,
}

fn run(arguments: Arguments) -> Result<(), Box<dyn std::error::Error>> {
    if let Some(folder) = arguments.libraries.iter().find(|folder| !folder.is_dir()) {
        return Err(format!("there is no library folder `{}`", folder.display()).into());
    }
    let mut config = Config::default();
    for folder in &arguments.libraries {
        config = config.library(folder);
    }
    let mut editor = Editor::new(Session::new(config));
    if let Some(tokens) = arguments.tokens {
        editor.load_tokens(tokens)?;
    }
    match arguments.file {
        Some(file) if file.exists() => editor.open(file)?,
        Some(file) => editor.create(file),
        None => {}
    }
    Ok(editor.run()?)
}

fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

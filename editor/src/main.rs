//! The `texgraph-editor` program.

use clap::{Parser, ValueEnum};
use std::path::PathBuf;
use std::process::ExitCode;
use texgraph::{Backend, Config, MeshOptions, Session};
use texgraph_editor::Editor;

/// A node editor for procedural texture graphs.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The graphs to edit, each in a tab. One that does not exist is made when it is first saved
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A library folder of node types; may be repeated
    #[arg(long = "lib", value_name = "DIR")]
    libraries: Vec<PathBuf>,
    /// The table for `@` keys
    #[arg(long, value_name = "FILE")]
    tokens: Option<PathBuf>,
    /// Do not look for a texgraph.ron above the graph
    #[arg(long)]
    no_project: bool,
    /// A mesh to show the material on, and to bake its mesh maps from
    #[arg(long, value_name = "LOW")]
    mesh: Option<PathBuf>,
    /// The detailed version of that mesh
    #[arg(long, value_name = "HIGH", requires = "mesh")]
    high: Option<PathBuf>,
    /// Where images are made: auto is the window's GPU if that is hardware, or else the CPU
    #[arg(long, ignore_case = true)]
    backend: Option<BackendName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum BackendName {
    Auto,
    Gpu,
    Cpu,
}

fn run(arguments: Arguments) -> Result<(), Box<dyn std::error::Error>> {
    let mut config = match arguments.backend {
        None | Some(BackendName::Auto) => Config::default(),
        Some(BackendName::Gpu) => Config::default().backend(Backend::Gpu),
        Some(BackendName::Cpu) => Config::default().backend(Backend::Cpu),
    };
    for folder in &arguments.libraries {
        config = config.library(folder);
    }
    let session = Session::new(config);
    for folder in &arguments.libraries {
        session.check_library_folder(folder)?;
    }
    let mut editor = Editor::new(session);
    if arguments.no_project {
        editor.ignore_projects();
    }
    if let Some(tokens) = arguments.tokens {
        editor.load_tokens(tokens)?;
    }
    // Only Linux has a folder for state.
    if let Some(folder) = dirs::state_dir().or_else(dirs::data_local_dir) {
        editor.set_state_folder(folder.join("texgraph").join("editor"));
    }
    if arguments.files.is_empty() {
        editor.show_start_screen();
    }
    for (position, file) in arguments.files.into_iter().enumerate() {
        if file.exists() {
            editor.open_in_tab(file)?;
            continue;
        }
        if position > 0 {
            editor.add_tab();
        }
        editor.create(file);
    }
    if let Some(low) = arguments.mesh {
        let mut mesh = MeshOptions::new(low);
        if let Some(high) = arguments.high {
            mesh = mesh.high(high);
        }
        editor.set_mesh(Some(mesh));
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

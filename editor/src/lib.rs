//! A node editor for texgraph, written against nothing but the public API of the [`texgraph`]
//! crate.
//!
//! A studio can start it with its own resolvers and kernels, or show it in any [`egui::Ui`]
//! through [`Editor::show`]:
//!
//! ```no_run
//! use texgraph::{Config, Session};
//! use texgraph_editor::Editor;
//!
//! let mut editor = Editor::new(Session::new(Config::default().library("studio/nodes")));
//! editor.open("wall.ron")?;
//! editor.run()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod canvas;
mod commands;
mod dialogs;
mod editor;
mod export;
mod file_dialogs;
mod inspector;
mod palette;
mod pictures;
mod problems;
mod saving;
mod task;
mod theme;
mod viewport;
mod watch;
mod workspace;

pub use editor::Editor;

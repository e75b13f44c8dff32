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

mod autosave;
mod backup_file;
mod canvas;
mod commands;
mod compiling;
mod costs;
mod dialogs;
mod drawable;
mod drops;
mod editor;
mod export;
mod file_dialogs;
mod gpu;
mod inspector;
mod menus;
mod meta;
mod overdue;
mod pacing;
mod palette;
mod pictures;
mod problems;
mod publish;
mod recovery;
mod saving;
mod seams;
mod search_field;
mod settings;
mod start;
mod state;
mod tabs;
mod task;
mod theme;
mod timeline;
mod views;
mod watch;
mod window;
mod workspace;

pub use editor::Editor;

//! The files and folders that a path in a file could name.
//!
//! They are listed from the disk, since a host's `Files` lists only whole trees.

use super::{Spelling, Symbol};
use lsp_types::CompletionItemKind;
use std::path::Path;
use texgraph::{Source, Span};

/// No more of one folder's entries are offered.
const MAX_ENTRIES: usize = 5000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    /// A file, or a folder on the way to one.
    Any,
    Folder,
}

/// A half-typed path up to its last `/`.
pub(super) fn folder_of(typed: &str) -> &str {
    typed.trim_end_matches(|character| character != '/')
}

/// The entries of the folder that a half-typed path has got to. A folder's name ends with `/`.
pub(super) fn near(home: &Path, typed: &str, wanted: Wanted) -> Vec<Symbol> {
    let folder = folder_of(typed);
    let entries = home.join(folder).read_dir().into_iter().flatten().flatten();
    let mut symbols = Vec::new();
    for entry in entries.take(MAX_ENTRIES) {
        let name = entry.file_name();
        let Some(name) = name.to_str().filter(|name| !name.starts_with('.')) else {
            continue;
        };
        if entry.path().is_dir() {
            let path = format!("{folder}{name}/");
            symbols.push(symbol(&path, CompletionItemKind::Folder));
        } else if wanted == Wanted::Any {
            let path = format!("{folder}{name}");
            symbols.push(symbol(&path, CompletionItemKind::File));
        }
    }
    symbols.sort_by(|a, b| a.name.cmp(&b.name));
    symbols
}

/// The file that a path names, if it is there.
pub(super) fn file(home: &Path, written: &str) -> Option<Symbol> {
    let path = home.join(written.replace('\\', "/"));
    let metadata = path.metadata().ok().filter(|found| found.is_file())?;
    let mut symbol = symbol(written, CompletionItemKind::File);
    symbol.detail = format!("a file of {} bytes", metadata.len());
    Some(symbol.defined_at(&Span::new(&Source::new(path, ""), 0..0)))
}

fn symbol(path: &str, kind: CompletionItemKind) -> Symbol {
    Symbol::new(path, kind, Spelling::Quoted)
}

//! The files that some work read, which nothing that it writes may replace.

use crate::paths::real_path;
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use texgraph_graph_model::{Code, Diagnostic, IndexMap};

/// What a file was read as.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Graph,
    /// A sub-graph or a kernel.
    NodeType,
    Include,
    Picture,
    Mesh,
    Tokens,
    Project,
    /// Whatever a resolver reads.
    Data,
}

#[derive(Clone)]
pub(crate) struct Input {
    /// As the user or the graph spelled it.
    pub(crate) path: PathBuf,
    pub(crate) role: Role,
    /// The graph that it was read for, unless it was named by itself.
    pub(crate) reader: Option<PathBuf>,
}

/// Files that were read, by the host's canonical names for them.
#[derive(Clone, Default)]
pub(crate) struct Inputs(IndexMap<PathBuf, Input>);

impl Inputs {
    /// A file keeps the role that it was first read in.
    pub(crate) fn add(&mut self, canonical: PathBuf, input: Input) {
        self.0.entry(canonical).or_insert(input);
    }

    pub(crate) fn add_all(&mut self, others: &Self) {
        for (canonical, input) in &others.0 {
            self.add(canonical.clone(), input.clone());
        }
    }

    /// Refuses the first of these writes that would replace an input. Each has the words for what
    /// would be written.
    ///
    /// No spelling is trusted: the file system is asked whether two paths are one file, which sees
    /// through links of both kinds and through case. Only files of one length can be, so few are
    /// ever opened.
    pub(crate) fn check_writes<'a>(
        &self,
        writes: impl IntoIterator<Item = (impl AsRef<str>, &'a Path)>,
    ) -> Result<(), Diagnostic> {
        let mut by_length: HashMap<u64, Vec<(&Path, &Input)>> = HashMap::new();
        for (canonical, input) in &self.0 {
            if let Some(length) = file_length(canonical) {
                by_length
                    .entry(length)
                    .or_default()
                    .push((canonical, input));
            }
        }
        for (what, path) in writes {
            // `new/../wall.png` leads nowhere now, but will once the write has made its folders.
            let climbs = path.components().any(|part| part == Component::ParentDir);
            let target = if climbs { real_path(path) } else { path.into() };
            let Some(alike) = file_length(&target).and_then(|length| by_length.get(&length)) else {
                continue;
            };
            for (canonical, input) in alike {
                if same_file::is_same_file(canonical, &target).unwrap_or(false) {
                    return Err(input.would_be_replaced(what.as_ref(), path));
                }
            }
        }
        Ok(())
    }
}

impl Input {
    fn would_be_replaced(&self, what: &str, path: &Path) -> Diagnostic {
        let role = match self.role {
            Role::Graph => "the graph",
            Role::NodeType => "the sub-graph or kernel",
            Role::Include => "the included document",
            Role::Picture => "the picture",
            Role::Mesh => "the mesh",
            Role::Tokens => "the tokens file",
            Role::Project => "the project file",
            Role::Data => "the file",
        };
        let mut message = format!(
            "{what} would be written to `{}`, over {role} `{}`",
            path.display(),
            self.path.display()
        );
        if let Some(reader) = &self.reader {
            message += &format!(" that `{}` reads", reader.display());
        }
        Diagnostic::error(Code::SAME_PATH, message)
            .with_help("write to another folder, or under another name")
    }
}

fn file_length(path: &Path) -> Option<u64> {
    std::fs::metadata(path)
        .ok()
        .filter(std::fs::Metadata::is_file)
        .map(|file| file.len())
}

//! Which files a session has read, for build tools and for watching.

use crate::inputs::{Input, Inputs, Role};
use crate::pictures::file_of;
use crate::{Options, Project};
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use texgraph_compiler::Key;
use texgraph_graph_model::{Files, Graph, IndexMap};

/// Files that were read or looked for, with what they held at the time.
#[derive(Clone)]
pub struct FilesRead {
    files: Arc<dyn Files>,
    /// By path and the limit that it was read to. `None` is a file that could not be read.
    contents: IndexMap<(PathBuf, usize), Option<Key>>,
}

fn fingerprint(read: &io::Result<Vec<u8>>, limit: usize) -> Option<Key> {
    read.as_ref()
        .ok()
        .map(|bytes| Key::of(&[&bytes[..bytes.len().min(limit)]]))
}

impl FilesRead {
    /// The files that were read, each once.
    pub fn found(&self) -> Vec<&Path> {
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        for ((path, _), contents) in &self.contents {
            if contents.is_some() && seen.insert(path) {
                found.push(path.as_path());
            }
        }
        found
    }

    /// Every path whose file mattered, even by being absent.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.contents.keys().map(|(path, _)| path.as_path())
    }

    /// Reads them all again, and says whether any has changed, appeared or gone. It trusts no
    /// modification time.
    pub fn has_changed(&self) -> bool {
        self.contents.iter().any(|((path, limit), before)| {
            fingerprint(&self.files.read(path, *limit), *limit) != *before
        })
    }
}

/// The host's files, with a note of each read.
pub(crate) struct Recorder {
    files: Arc<dyn Files>,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    /// What has been read or looked for since the host last asked.
    contents: IndexMap<(PathBuf, usize), Option<Key>>,
    /// Those of them that were read.
    inputs: Inputs,
    /// The file of the graph that is being compiled, and what has been read for it so far.
    compilation: Option<(PathBuf, Inputs)>,
    /// What each imported file included when it was last opened.
    includes: HashMap<PathBuf, Inputs>,
    /// The file that the session's tokens came from.
    tokens: Inputs,
    /// The files that the session's project came from.
    project: Inputs,
}

impl Recorder {
    pub(crate) fn new(files: Arc<dyn Files>) -> Self {
        Self {
            files,
            log: Mutex::default(),
        }
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn take(&self) -> FilesRead {
        let mut log = self.log();
        log.inputs = Inputs::default();
        FilesRead {
            files: self.files.clone(),
            contents: std::mem::take(&mut log.contents),
        }
    }

    /// What has been read since the last [`take`](Self::take).
    pub(crate) fn inputs(&self) -> Inputs {
        self.log().inputs.clone()
    }

    /// Starts a list of what one compilation reads, with what was read for it beforehand.
    pub(crate) fn begin_compilation(&self, graph: &Graph, options: &Options) {
        let path = graph
            .span
            .source()
            .map_or(Path::new("<graph>"), |source| source.path());
        let mut inputs = self.named_input(path, Role::Graph);

        let mut log = self.log();
        inputs.add_all(&log.tokens);
        inputs.add_all(&log.project);
        if let Some(includes) = log.includes.get(path) {
            inputs.add_all(includes);
        }
        log.compilation = Some((path.into(), inputs));
        drop(log);

        // A picture that was supplied is the user's own, even if no node turns out to read it.
        for picture in options.picture_files() {
            self.note_input(Role::Picture, None, file_of(picture));
        }
    }

    pub(crate) fn end_compilation(&self) -> Inputs {
        self.log()
            .compilation
            .take()
            .map(|(_, inputs)| inputs)
            .unwrap_or_default()
    }

    /// Says which file the session's tokens now come from, if any.
    pub(crate) fn set_tokens_file(&self, path: Option<&Path>) {
        let tokens = path.map(|path| self.named_input(path, Role::Tokens));
        self.log().tokens = tokens.unwrap_or_default();
    }

    /// Says which project the session now works in, if any.
    pub(crate) fn set_project(&self, project: Option<&Project>) {
        let mut inputs = Inputs::default();
        if let Some(project) = project {
            inputs = self.named_input(project.path(), Role::Project);
            if let Some(path) = &project.tokens_file {
                inputs.add_all(&self.named_input(path, Role::Tokens));
            }
        }
        self.log().project = inputs;
    }

    /// A list of one file, which the user named and no graph did.
    fn named_input(&self, path: &Path, role: Role) -> Inputs {
        let input = Input {
            path: path.into(),
            role,
            reader: None,
        };
        let mut inputs = Inputs::default();
        inputs.add(self.files.canonical(path), input);
        inputs
    }

    /// The files as the importer of a file that is being opened sees them.
    pub(crate) fn included_by<'a>(&'a self, document: &'a Path) -> impl Files + 'a {
        self.log().includes.remove(document);
        Reading {
            recorder: self,
            role: Role::Include,
            document: Some(document),
        }
    }

    /// The files, as they are read in one role.
    pub(crate) fn reading(&self, role: Role) -> impl Files {
        Reading {
            recorder: self,
            role,
            document: None,
        }
    }

    /// Takes over what another session knows of the files that its tokens, project and imports
    /// came from.
    pub(crate) fn share_sources_of(&self, other: &Self) {
        let other = other.log();
        let mut log = self.log();
        log.tokens = other.tokens.clone();
        log.project = other.project.clone();
        log.includes = other.includes.clone();
    }

    /// A picture's bytes and their key.
    pub(crate) fn read_keyed(&self, path: &Path, limit: usize) -> io::Result<(Vec<u8>, Key)> {
        self.read_as(Role::Picture, None, path, limit)
    }

    /// A file's bytes and their key. `document` is the one that includes it, if any does.
    pub(crate) fn read_as(
        &self,
        role: Role,
        document: Option<&Path>,
        path: &Path,
        limit: usize,
    ) -> io::Result<(Vec<u8>, Key)> {
        let read = self.look_at(path, limit)?;
        // A limit of 0 only asks whether the file is there.
        if limit > 0 {
            self.note_input(role, document, path);
        }
        Ok(read)
    }

    /// Reads a file whose contents matter, but which may turn out to be no input.
    pub(crate) fn look_at(&self, path: &Path, limit: usize) -> io::Result<(Vec<u8>, Key)> {
        let read = self.files.read(path, limit);
        let key = fingerprint(&read, limit);
        // The first look counts, so that a file which changes between two looks is seen to have
        // changed.
        self.log()
            .contents
            .entry((path.into(), limit))
            .or_insert(key);
        Ok((read?, key.unwrap_or(Key::from_bytes([0; 16]))))
    }

    pub(crate) fn note_input(&self, role: Role, document: Option<&Path>, path: &Path) {
        let canonical = self.files.canonical(path);
        let mut input = Input {
            path: path.into(),
            role,
            reader: document.map(Path::to_owned),
        };
        let log = &mut *self.log();
        if let Some(document) = document {
            log.includes
                .entry(document.into())
                .or_default()
                .add(canonical.clone(), input.clone());
        } else if let Some((graph, inputs)) = &mut log.compilation {
            input.reader = Some(graph.clone());
            inputs.add(canonical.clone(), input.clone());
        }
        log.inputs.add(canonical, input);
    }
}

/// The files, as they are read in one role.
struct Reading<'a> {
    recorder: &'a Recorder,
    role: Role,
    document: Option<&'a Path>,
}

impl Files for Reading<'_> {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        self.recorder
            .read_as(self.role, self.document, path, limit)
            .map(|(bytes, _)| bytes)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.recorder.list(folder)
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        self.recorder.canonical(path)
    }
}

/// The files as the search for node types sees them.
impl Files for Recorder {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        self.read_as(Role::NodeType, None, path, limit)
            .map(|(bytes, _)| bytes)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        self.files.list(folder)
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        self.files.canonical(path)
    }
}

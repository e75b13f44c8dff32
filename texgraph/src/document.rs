//! A graph file that is being edited.

mod backup;

pub use backup::Backup;

use crate::destination::Destination;
use crate::edit::Edit;
use crate::file_change::{Contents, FileChange};
use crate::relocate::{each_graph, folder_of, real_folder, relocate};
use crate::{Options, Session};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use texgraph_graph_model::{Code, Diagnostic, Graph, Source};

/// The oldest steps are forgotten once their texts take this many bytes.
const MOST_HISTORY_BYTES: usize = 256 << 20;

/// A graph with its file's text and a history of edits.
///
/// Each edit changes only the text that it has to, so comments, order and `meta` survive, and
/// undoing it restores the file byte for byte.
///
/// ```
/// use texgraph::{Document, Session};
///
/// let (mut session, mut document) = (Session::default(), Document::empty("clouds.ron"));
/// document.edit(&mut session, |edit| {
///     let noise = edit.add_node("noise/perlin")?;
///     edit.set_value(&noise, "octaves", 5)?;
///     edit.set_output("height", &noise)
/// })?;
/// assert_eq!(document.graph().outputs["height"], "perlin");
/// document.undo();
/// assert!(document.graph().nodes.is_empty());
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
pub struct Document {
    source: Arc<Source>,
    graph: Arc<Graph>,
    /// Whether the graph has changes that the text is yet to get.
    is_text_behind: bool,
    earlier: Vec<Arc<Source>>,
    undone: Vec<Arc<Source>>,
    /// The text that needs no saving, if any.
    saved: Option<Arc<Source>>,
    /// What its file is taken to hold. Anything else there is someone else's work.
    known: Contents,
    /// That of the last session that it was used with.
    destination: Destination,
}

impl Document {
    /// A graph with nothing in it, to be saved at `path`.
    pub fn empty(path: impl Into<PathBuf>) -> Self {
        let source = Source::new(path, "Graph(\n    version: 1,\n)\n");
        let graph = Arc::new(Graph::read(&source).unwrap_or_default());
        Self {
            graph,
            is_text_behind: false,
            saved: Some(source.clone()),
            source,
            earlier: Vec::new(),
            undone: Vec::new(),
            known: Contents::NoFile,
            destination: Destination::Disk,
        }
    }

    /// Like [`empty`](Self::empty), but it starts as some text, such as a template's. Paths in that
    /// are relative to `path`.
    pub fn with_text(
        path: impl Into<PathBuf>,
        text: impl Into<String>,
    ) -> Result<Self, Diagnostic> {
        let mut document = Self::empty(path);
        document.show(document.source.with_text(text.into()))?;
        document.saved = Some(document.source.clone());
        Ok(document)
    }

    /// Starts to edit a graph. One that was imported or built in code becomes a RON file that is
    /// not yet saved.
    ///
    /// A node that could not be imported stays broken, with the reason as its `doc`.
    pub fn new(session: &Session, graph: impl Into<Arc<Graph>>) -> Result<Self, Diagnostic> {
        let graph = graph.into();
        let original = graph.span.source();
        let relocated = || relocate(session, &graph, Some(folder_of(&graph)));
        let mut saved = None;
        let source = match original {
            Some(original) if session.is_imported(original.path()) => {
                let mut converted = relocated();
                keep_import_errors(&mut converted);
                Source::new(original.path().with_extension("ron"), converted.to_ron())
            }
            Some(original) if original.text() == graph.to_ron() => {
                saved = Some(original.clone());
                original.clone()
            }
            Some(original) => original.with_text(relocated().to_ron()),
            None => Source::new("untitled.ron", relocated().to_ron()),
        };
        let known = match original {
            Some(original) if original.path() == source.path() => {
                Contents::of(&original.to_bytes())
            }
            _ => Contents::NoFile,
        };
        let graph = Arc::new(Graph::read(&source)?);
        Ok(Self {
            graph,
            is_text_behind: false,
            source,
            earlier: Vec::new(),
            undone: Vec::new(),
            saved,
            known,
            destination: session.destination().clone(),
        })
    }

    /// Counts it as never saved, for text that did not come from the file that it names.
    pub(crate) fn forget_file(&mut self) {
        self.saved = None;
        self.known = Contents::NoFile;
    }

    /// The graph as it is now, ready for [`Session::compile`].
    pub fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }

    /// The text that a save would write.
    pub fn text(&self) -> &str {
        self.source.text()
    }

    /// The text with every picture's path made absolute, for a caller that cannot know where it
    /// will be saved.
    pub fn portable_text(&self, session: &Session) -> String {
        relocate(session, &self.graph, None).to_ron()
    }

    /// Where it is saved.
    pub fn path(&self) -> &Path {
        self.source.path()
    }

    /// Whether it differs from what was last opened or saved.
    pub fn is_modified(&self) -> bool {
        let saved = self.saved.as_ref();
        self.is_text_behind || saved.is_none_or(|saved| saved.text() != self.text())
    }

    /// Makes some changes as one step of the history. If `change` fails, nothing is changed.
    pub fn edit<T>(
        &mut self,
        session: &mut Session,
        change: impl FnOnce(&mut Edit) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        self.update_text()?;
        let before = self.source.clone();
        let result = self.amend(session, change)?;
        self.end_step(before);
        Ok(result)
    }

    /// Lets an undo return to `before`, if the text has changed since.
    fn end_step(&mut self, before: Arc<Source>) {
        if before.text() == self.text() {
            return;
        }
        self.earlier.push(before);
        let mut bytes = 0;
        let too_old = self.earlier.iter().rposition(|source| {
            bytes += source.text().len();
            bytes > MOST_HISTORY_BYTES
        });
        self.earlier.drain(..too_old.unwrap_or(0));
    }

    /// Like [`edit`](Self::edit), but as part of the last step, as the moves of a slider are part
    /// of one drag.
    pub fn amend<T>(
        &mut self,
        session: &mut Session,
        change: impl FnOnce(&mut Edit) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        self.update_text()?;
        self.destination = session.destination().clone();
        let mut edit = Edit::new(session, Graph::clone(&self.graph));
        let result = change(&mut edit)?;
        let text = edit.into_file().to_ron();
        if text != self.text() {
            self.show(self.source.with_text(text))?;
            self.undone.clear();
        }
        Ok(result)
    }

    /// Like [`amend`](Self::amend), but only the [graph](Self::graph) changes for now. Rewriting the
    /// text is most of an edit's time, which in a large file is too long for each move of a slider.
    ///
    /// The text catches up at [`update_text`](Self::update_text), or at the next edit, undo or save.
    ///
    /// ```
    /// # use texgraph::{Document, Session};
    /// # let (mut session, mut document) = (Session::default(), Document::empty("clouds.ron"));
    /// let noise = document.edit(&mut session, |edit| edit.add_node("noise/perlin"))?;
    /// for octaves in 2..=5 {
    ///     document.amend_graph(&mut session, |edit| edit.set_value(&noise, "octaves", octaves))?;
    /// }
    /// assert!(!document.text().contains("octaves"));
    /// document.update_text()?;
    /// assert!(document.text().contains(r#""octaves": 5"#));
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn amend_graph<T>(
        &mut self,
        session: &mut Session,
        change: impl FnOnce(&mut Edit) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let mut edit = Edit::new(session, Graph::clone(&self.graph));
        let result = change(&mut edit)?;
        self.graph = Arc::new(edit.into_file());
        self.is_text_behind = true;
        self.undone.clear();
        Ok(result)
    }

    /// Writes what [`amend_graph`](Self::amend_graph) has changed into the text, if anything. If no
    /// file can say that, the graph goes back to what the text says.
    pub fn update_text(&mut self) -> Result<(), Diagnostic> {
        if !std::mem::take(&mut self.is_text_behind) {
            return Ok(());
        }
        let written = self.show(self.source.with_text(self.graph.to_ron()));
        if written.is_err() {
            self.show(self.source.clone())?;
        }
        written
    }

    fn show(&mut self, source: Arc<Source>) -> Result<(), Diagnostic> {
        self.graph = Arc::new(Graph::read(&source)?);
        self.source = source;
        Ok(())
    }

    /// Whether a wire would be allowed, and if not the diagnostic that it would bring. `subgraph`
    /// is as in [`Edit::enter`].
    pub fn check_wire(
        &self,
        session: &mut Session,
        subgraph: Option<&str>,
        source: &str,
        node: &str,
        port: &str,
    ) -> Result<(), Diagnostic> {
        self.check_wire_with(session, &Options::default(), subgraph, source, node, port)
    }

    /// Like [`check_wire`](Self::check_wire), for the options that the host compiles with. An input
    /// that they feed a picture, for instance, cannot go to a port that needs a constant.
    pub fn check_wire_with(
        &self,
        session: &mut Session,
        options: &Options,
        subgraph: Option<&str>,
        source: &str,
        node: &str,
        port: &str,
    ) -> Result<(), Diagnostic> {
        let mut edit = Edit::new(session, Graph::clone(&self.graph));
        edit.enter(subgraph)?.connect(source, node, port)?;
        let after = edit.into_file();
        let [before, after] =
            [self.graph.clone(), Arc::new(after)].map(|graph| session.compile(graph, options));
        let codes = [
            Code::CYCLE,
            Code::WRONG_KIND,
            Code::NEEDS_CONSTANT,
            Code::UNKNOWN_PORT,
            Code::UNKNOWN_SOURCE,
        ];
        for new in after.diagnostics() {
            let is_same =
                |old: &Diagnostic| old.path() == new.path() && old.message() == new.message();
            if codes.contains(&new.code()) && !before.diagnostics().iter().any(is_same) {
                return Err(new.clone());
            }
        }
        Ok(())
    }

    /// Whether there is a step to undo.
    pub fn can_undo(&self) -> bool {
        !self.earlier.is_empty()
    }

    /// Whether there is a step to redo.
    pub fn can_redo(&self) -> bool {
        !self.undone.is_empty()
    }

    /// Takes back the last step, and says whether there was one.
    pub fn undo(&mut self) -> bool {
        // Changes that cannot be written are lost to a redo, but are undone all the same.
        let _ = self.update_text();
        let Some(source) = self.earlier.pop() else {
            return false;
        };
        self.undone.push(self.source.clone());
        self.show(source).is_ok()
    }

    /// Makes the last step that was undone again, and says whether there was one.
    pub fn redo(&mut self) -> bool {
        let Some(source) = self.undone.pop() else {
            return false;
        };
        self.earlier.push(self.source.clone());
        self.show(source).is_ok()
    }

    /// Reads its file from the disk, and says if someone else has changed, made or deleted it since
    /// it was opened or saved.
    ///
    /// Ask just before a save, which would replace their work, and before closing, since a deleted
    /// file lives on only here.
    ///
    /// ```
    /// # use texgraph::Document;
    /// # let folder = tempfile::tempdir().unwrap();
    /// let mut document = Document::empty(folder.path().join("wall.ron"));
    /// document.save()?;
    /// std::fs::write(document.path(), "Graph(nodes: {").unwrap();
    ///
    /// let change = document.file_change().unwrap();
    /// // The user is asked, and chooses their own version.
    /// document.overrule(change);
    /// assert!(document.file_change().is_none() && document.is_modified());
    /// document.save()?;
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn file_change(&self) -> Option<FileChange> {
        let found = self.destination.contents(self.path());
        (found != self.known).then_some(FileChange(found))
    }

    /// Keeps the document in spite of a change to its file, and so counts as modified. A later
    /// change is reported anew.
    pub fn overrule(&mut self, change: FileChange) {
        self.known = change.0;
        self.saved = None;
    }

    /// Takes up what its file holds now, as a step that can be undone. If the file does not open,
    /// nothing is changed.
    pub fn reload(&mut self, session: &Session) -> Result<(), Diagnostic> {
        let fresh = Self::new(session, session.open(self.path())?)?;
        self.update_text()?;
        if fresh.text() != self.text() {
            self.undone.clear();
        }
        let before = std::mem::replace(&mut self.source, fresh.source);
        self.graph = fresh.graph;
        self.saved = fresh.saved;
        self.known = fresh.known;
        self.end_step(before);
        Ok(())
    }

    /// Replaces its file whole or not at all, in the encoding that it was read in. A read-only file
    /// is refused.
    ///
    /// It does not look for [someone else's change](Self::file_change).
    pub fn save(&mut self) -> Result<(), Diagnostic> {
        self.update_text()?;
        let bytes = self.source.to_bytes();
        let contents = Contents::of(&bytes);
        if self.destination.contents(self.path()) != contents {
            self.destination.check_writable(self.path())?;
            self.destination.save(self.path(), &bytes)?;
        }
        self.saved = Some(self.source.clone());
        self.known = contents;
        Ok(())
    }

    /// Saves it as another file, with its paths still leading to the same files. So do those in
    /// each step of its history.
    pub fn save_as(
        &mut self,
        session: &Session,
        path: impl Into<PathBuf>,
    ) -> Result<(), Diagnostic> {
        self.update_text()?;
        let path = path.into();
        if session.is_imported(&path) {
            let error = Diagnostic::error(
                Code::IO,
                format!("`{}` would be imported, not read as RON", path.display()),
            );
            return Err(error.with_help("end its name with `.ron`"));
        }
        let mut copy = Self::empty(&path);
        copy.destination = session.destination().clone();
        copy.show(moved(session, &self.source, &path)?)?;
        let moved_steps = |steps: &[Arc<Source>]| {
            let steps = steps.iter().map(|step| moved(session, step, &path));
            steps.collect::<Result<Vec<_>, _>>()
        };
        copy.earlier = moved_steps(&self.earlier)?;
        copy.undone = moved_steps(&self.undone)?;
        copy.save()?;
        *self = copy;
        Ok(())
    }
}

/// A graph's text as it must be written in another file.
fn moved(session: &Session, source: &Arc<Source>, to: &Path) -> Result<Arc<Source>, Diagnostic> {
    let folder = to.parent().unwrap_or(Path::new(""));
    if real_folder(folder) == real_folder(source.folder()) {
        return Ok(Source::new(to, source.text()));
    }
    let graph = Arc::new(Graph::read(source)?);
    let text = relocate(session, &graph, Some(folder)).to_ron();
    Ok(Source::new(to, text))
}

/// Puts what an importer found wrong with a file's nodes where RON can hold it.
pub(crate) fn keep_import_errors(file: &mut Graph) {
    each_graph(file, |graph| {
        for node in graph.nodes.values_mut() {
            let error = node.faults.iter().find(|found| found.is_error());
            if let Some(diagnostic) = error.or(node.faults.first()) {
                node.doc = diagnostic.message().into();
            }
            if error.is_some() || node.type_name.is_empty() {
                // No type has this name, so the node stays broken until someone replaces it.
                node.type_name = "(not imported)".into();
            }
        }
    });
}

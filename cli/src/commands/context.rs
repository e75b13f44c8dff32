//! What a command works with, and the steps that commands share.

use crate::arguments::{OneGraph, Seeds, Settings};
use crate::progress::Bar;
use crate::report::Report;
use crate::signals::uninterrupted;
use std::path::{Path, PathBuf};
use texgraph::{
    Code, Compiled, Diagnostic, DiskCache, Export, FilesRead, Graph, Options, Progress, Rendered,
    Session, Target,
};

/// A method that gives `None` has reported why.
pub(super) struct Context {
    pub(super) session: Session,
    pub(super) report: Report,
    pub(super) cache: Option<DiskCache>,
    pub(super) progress: Progress,
    pub(super) depfile: Option<PathBuf>,
    /// The files that the command has made, which are the depfile's targets.
    pub(super) written: Vec<PathBuf>,
}

impl Context {
    pub(super) fn check_not_cancelled(&mut self) -> Option<()> {
        if self.progress.is_cancelled() {
            let error = Diagnostic::error(Code::CANCELLED, "the work was cancelled");
            return self.report.fail(error);
        }
        Some(())
    }

    pub(super) fn load_tokens(&mut self, settings: &Settings) -> Option<()> {
        if let Some(path) = &settings.tokens
            && let Err(errors) = self.session.load_tokens(path)
        {
            self.report.add_all(&errors);
            return None;
        }
        Some(())
    }

    /// The options of a command that makes each graph once.
    pub(super) fn options(&mut self, settings: &Settings) -> Option<Options> {
        if let Some(Seeds::Range(_)) = settings.seed {
            let message = "only `bake` takes a range of seeds";
            return self
                .report
                .fail(Diagnostic::error(Code::OUT_OF_RANGE, message));
        }
        self.load_tokens(settings)?;
        Some(settings.options())
    }

    /// Reads a command's graph, and the options to compile it with.
    pub(super) fn open(&mut self, arguments: &OneGraph) -> Option<(Graph, Options)> {
        let options = self.options(&arguments.settings)?;
        let graph = self.report.accept(self.session.open(&arguments.file))?;
        Some((graph, options))
    }

    /// Compiles a graph that must have no errors.
    pub(super) fn compile(&mut self, arguments: &OneGraph) -> Option<Compiled> {
        let (graph, options) = self.open(arguments)?;
        let compiled = self.session.compile(graph, &options);
        self.report.add_all(compiled.diagnostics())?;
        self.check_not_cancelled()?;
        Some(compiled)
    }

    /// A graph compiled for each tile that is to be made, starting with this one.
    pub(super) fn with_further_tiles(
        &mut self,
        first: Compiled,
        settings: &Settings,
        options: &Options,
    ) -> Option<Vec<Compiled>> {
        let mut tiles = vec![first.clone()];
        for &tile in settings.further_tiles(&first) {
            self.check_not_cancelled()?;
            let options = options.clone().tile(tile);
            let compiled = self.session.compile(first.graph().clone(), &options);
            self.report.add_all(compiled.diagnostics())?;
            tiles.push(compiled);
        }
        Some(tiles)
    }

    pub(super) fn render(&mut self, compiled: &Compiled, targets: &[Target]) -> Option<Rendered> {
        let bar = Bar::show(&mut self.report, 1, &self.progress);
        let render = self
            .session
            .start_render(compiled, targets, self.progress.clone());
        let result = render.finish();
        bar.hide(&mut self.report);

        let rendered = self.report.accept(result)?;
        for note in rendered.notes() {
            self.report.note(&format!("note: {note}"));
        }
        self.report.add_all(rendered.diagnostics())?;
        Some(rendered)
    }

    /// Makes sure that these files and the depfile would replace neither each other nor anything
    /// that has been read. Each comes with the words that an error calls it by.
    ///
    /// A command calls it when it has read everything, and before it writes anything.
    pub(super) fn check_writes<'a>(
        &mut self,
        writes: impl IntoIterator<Item = (&'a str, &'a Path)>,
    ) -> Option<()> {
        let mut writes: Vec<(&str, &Path)> = writes.into_iter().collect();
        if let Some(depfile) = &self.depfile {
            writes.push(("the depfile", depfile));
        }
        let paths = writes.iter().map(|&(_, path)| path);
        self.report.accept(Export::check_distinct(paths))?;
        self.report.accept(self.session.check_writes(writes))
    }

    /// Writes one of the command's results, and prints its path.
    pub(super) fn save(&mut self, path: &Path, bytes: &[u8]) -> Option<()> {
        let saved = uninterrupted(|| self.session.save_file(path, bytes));
        self.report.accept(saved)?;
        self.written.push(path.into());
        self.report.say(&path.to_string_lossy());
        Some(())
    }

    /// Writes the depfile, if one was asked for and all went well, and gives the files that were
    /// read.
    pub(super) fn write_depfile(&mut self) -> FilesRead {
        if self.depfile.is_some() && !self.report.has_errors() {
            // This is the only check for a command that writes nothing else.
            self.check_writes([]);
        }
        let files_read = self.session.take_files_read();
        let mut targets = std::mem::take(&mut self.written);
        if let Some(depfile) = &self.depfile
            && !self.report.has_errors()
        {
            // Where a command makes no file, its depfile stands as its own target.
            if targets.is_empty() {
                targets.push(depfile.clone());
            }
            crate::depfile::write(&mut self.report, depfile, &targets, &files_read.found());
        }
        files_read
    }

    /// Brings the disk cache back within its budget.
    pub(super) fn trim_cache(&self) {
        if let Some(cache) = &self.cache {
            cache.trim();
        }
    }
}

/// The files that several graphs would write.
#[derive(Default)]
pub(super) struct Batch {
    graphs: Vec<GraphWrites>,
}

struct GraphWrites {
    /// What an error calls any of the files.
    description: String,
    paths: Vec<PathBuf>,
}

impl Batch {
    pub(super) fn add(&mut self, graph: &Path, paths: Vec<PathBuf>) {
        let description = format!("an output of `{}`", graph.display());
        self.graphs.push(GraphWrites { description, paths });
    }

    /// In the form that [`Context::check_writes`] takes.
    pub(super) fn writes(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.graphs.iter().flat_map(|graph| {
            let paths = graph.paths.iter();
            paths.map(|path| (graph.description.as_str(), path.as_path()))
        })
    }
}

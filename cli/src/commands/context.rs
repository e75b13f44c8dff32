//! What a command works with, and the steps that commands share.

use super::folder_of;
use crate::arguments::{OneGraph, Seeds, Settings};
use crate::progress::Bar;
use crate::report::Report;
use crate::signals::uninterrupted;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use texgraph::{
    Code, Compiled, Diagnostic, DiskCache, Export, FilesRead, Graph, Options, Progress, Project,
    Rendered, Session, Target,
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
    pub(super) finds_projects: bool,
    /// What has been found above each folder in this round.
    pub(super) projects: HashMap<PathBuf, FoundProject>,
}

type FoundProject = Result<Option<Arc<Project>>, Vec<Diagnostic>>;

impl Context {
    pub(super) fn check_not_cancelled(&mut self) -> Option<()> {
        if self.progress.is_cancelled() {
            let error = Diagnostic::error(Code::CANCELLED, "the work was cancelled");
            return self.report.fail(error);
        }
        Some(())
    }

    pub(super) fn load_tokens(&mut self, path: Option<&Path>) -> Option<()> {
        match path.map(|path| self.session.load_tokens(path)) {
            Some(loaded) => self.report.accept_all(loaded),
            None => Some(()),
        }
    }

    /// The project in or above a folder, if there is one and the flags allow it.
    pub(super) fn find_project(&mut self, folder: &Path) -> Option<Option<Arc<Project>>> {
        if !self.finds_projects {
            return Some(None);
        }
        let found = self.projects.entry(folder.into());
        let found = found.or_insert_with(|| self.session.find_project(folder));
        let project = self.report.accept_all(found.clone())?;
        let warnings = project.iter().flat_map(|project| project.warnings());
        self.report.add_all(warnings)?;
        Some(project)
    }

    /// Has the session work in the project in or above a folder.
    pub(super) fn enter_project(&mut self, folder: &Path) -> Option<()> {
        let project = self.find_project(folder)?;
        self.session.set_project(project);
        Some(())
    }

    pub(super) fn open_project(&mut self, file: &Path) -> Option<Arc<Project>> {
        let project = self.report.accept_all(self.session.open_project(file))?;
        self.report.add_all(project.warnings())?;
        Some(project)
    }

    pub(super) fn refuse_range_of_seeds(&mut self, settings: &Settings) -> Option<()> {
        if let Some(Seeds::Range(_)) = settings.seed {
            let message = "only `bake` takes a range of seeds";
            return self
                .report
                .fail(Diagnostic::error(Code::OUT_OF_RANGE, message));
        }
        Some(())
    }

    /// Reads a command's graph in its project, and the options to compile it with.
    pub(super) fn open(&mut self, arguments: &OneGraph) -> Option<(Graph, Options)> {
        let settings = &arguments.settings;
        self.refuse_range_of_seeds(settings)?;
        if settings.variant.len() > 1 {
            let message = "only `bake` and `check` take several variants";
            return self
                .report
                .fail(Diagnostic::error(Code::OUT_OF_RANGE, message));
        }
        if settings.mesh_flags.splits().next().is_some() {
            let message = "only `mesh`, `bake` and `check` split a mesh";
            return self
                .report
                .fail(Diagnostic::error(Code::OUT_OF_RANGE, message));
        }
        self.load_tokens(settings.tokens.as_deref())?;
        let graph = self.report.accept(self.session.open(&arguments.file))?;
        self.enter_project(folder_of(&arguments.file))?;
        Some((graph, settings.options()))
    }

    /// Compiles a graph that must have no errors.
    pub(super) fn compile(&mut self, arguments: &OneGraph) -> Option<Compiled> {
        let (graph, options) = self.open(arguments)?;
        let compiled = self.session.compile(graph, &options);
        self.report.add_all(compiled.diagnostics())?;
        self.check_not_cancelled()?;
        Some(compiled)
    }

    pub(super) fn render(&mut self, compiled: &Compiled, targets: &[Target]) -> Option<Rendered> {
        let bar = Bar::show(&mut self.report, 1, &self.progress);
        let render = self
            .session
            .start_render(compiled, targets, self.progress.clone());
        let result = render.finish();
        bar.hide(&mut self.report);

        let rendered = self.report.accept(result)?;
        for note in compiled.mesh_notes().iter().chain(rendered.notes()) {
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
        self.report.accept(self.find_bad_write(writes))
    }

    /// Like [`check_writes`](Self::check_writes), but reports nothing.
    pub(super) fn find_bad_write<'a>(
        &self,
        writes: impl IntoIterator<Item = (&'a str, &'a Path)>,
    ) -> Result<(), Diagnostic> {
        let mut writes: Vec<(&str, &Path)> = writes.into_iter().collect();
        if let Some(depfile) = &self.depfile {
            writes.push(("the depfile", depfile));
        }
        Export::check_distinct(writes.iter().map(|&(_, path)| path))?;
        self.session.check_writes(writes)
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
        self.projects.clear();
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

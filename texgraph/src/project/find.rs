//! Opening a project, and finding the one above a folder.

use super::Project;
use crate::Session;
use crate::inputs::Role;
use std::iter::successors;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, Files, MAX_FILE_BYTES, Source};

impl Session {
    /// Reads a project file, whatever it is called. See [`set_project`](Self::set_project).
    pub fn open_project(&self, path: impl AsRef<Path>) -> Result<Arc<Project>, Vec<Diagnostic>> {
        let path = path.as_ref();
        let bytes = self.read(path, Role::Project);
        self.read_project(bytes.and_then(|bytes| Source::decode(path, bytes)))
    }

    /// Reads the nearest `texgraph.ron` in or above a folder, such as a graph's. A file of that name
    /// which [is no project](Project::is_in) is passed over.
    ///
    /// Each place that is looked at counts among [the files read](Self::take_files_read), so a
    /// watcher sees a nearer project appear.
    pub fn find_project(
        &self,
        folder: impl AsRef<Path>,
    ) -> Result<Option<Arc<Project>>, Vec<Diagnostic>> {
        let files = self.recorder();
        let start = folder.as_ref().components();
        let start: PathBuf = start.filter(|part| *part != Component::CurDir).collect();
        let upwards = |start| {
            successors(Some(start), move |folder: &PathBuf| {
                folder_above(files, folder)
            })
        };
        // A link may lead into a project from outside it.
        let real = files.canonical(&start.join("."));
        for folder in upwards(start).chain(upwards(real)) {
            let path = folder.join(Project::FILE_NAME);
            let Ok((bytes, _)) = files.look_at(&path, MAX_FILE_BYTES) else {
                continue;
            };
            let source = Source::decode(&path, bytes);
            // The error for a file that is not text has the part of it that is.
            let text = match &source {
                Ok(source) => Some(source),
                Err(error) => error.span().source(),
            };
            if text.is_some_and(Project::is_in) {
                files.note_input(Role::Project, None, &path);
                return self.read_project(source).map(Some);
            }
        }
        Ok(None)
    }

    fn read_project(
        &self,
        source: Result<Arc<Source>, Diagnostic>,
    ) -> Result<Arc<Project>, Vec<Diagnostic>> {
        let source = source.map_err(|error| vec![error])?;
        Project::read(&source, &self.recorder().reading(Role::Tokens)).map(Arc::new)
    }
}

/// The folder that holds another. A relative path stays relative, so that depfiles and reports do
/// not depend on where a project is checked out.
fn folder_above(files: &dyn Files, folder: &Path) -> Option<PathBuf> {
    if folder.file_name().is_some() {
        return folder.parent().map(Path::to_owned);
    }
    // Files that are not on a disk have no absolute names, and nothing above their top.
    let real = files.canonical(&folder.join("."));
    let has_parent = real.is_absolute() && real.parent().is_some();
    has_parent.then(|| folder.join(".."))
}

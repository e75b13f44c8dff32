//! One thread's view of the files, and the session that serves each.

use crate::Server;
use crate::buffers::{Buffers, Overlay};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use texgraph::resolve::Tokens;
use texgraph::{Backend, Diagnostic, Project, Session, Source};

pub(crate) struct Workspace {
    pub(crate) files: Overlay,
    pub(crate) copies_folder: Option<PathBuf>,
    tokens_file: Option<PathBuf>,
    finds_projects: bool,
    /// The project that was last found above each folder. It stands in while its file is broken, so
    /// that a half-typed line there does not make every library's types unknown.
    projects: HashMap<PathBuf, Option<Arc<Project>>>,
    /// It is kept, since it remembers the kernels that it has checked.
    session: Session,
}

impl Workspace {
    pub(crate) fn new(server: &Server, buffers: &Buffers) -> Self {
        let files = Overlay::new(buffers.clone());
        // Nothing is rendered, and constants are folded on the CPU in any case.
        let config = server.config.clone().backend(Backend::Cpu);
        Self {
            session: Session::new(config.files(files.clone())),
            files,
            copies_folder: server.copies_folder.clone(),
            tokens_file: server.tokens_file.clone(),
            finds_projects: server.finds_projects,
            projects: HashMap::new(),
        }
    }

    /// The session with a file's project and tokens, and what is wrong with those.
    pub(crate) fn session_for(&mut self, file: &Source) -> (&mut Session, Vec<Diagnostic>) {
        // Otherwise its record of reads would only grow.
        self.session.take_files_read();
        let mut errors = Vec::new();
        if let Some(path) = &self.tokens_file
            && let Err(in_tokens) = self.session.load_tokens(path)
        {
            self.session.set_tokens(Tokens::default());
            errors = in_tokens;
        }

        let project = self.projects.entry(file.folder().into()).or_default();
        if self.finds_projects {
            match self.session.find_project(file.folder()) {
                Ok(found) => *project = found,
                Err(in_project) => {
                    errors.extend(in_project.into_iter().filter(Diagnostic::is_error))
                }
            }
        }
        self.session.set_project(project.clone());
        (&mut self.session, errors)
    }
}

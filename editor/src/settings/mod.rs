//! The library folders, the tokens and the project that the window works with.

mod dialog;

use crate::watch::Watched;
use crate::{Editor, theme};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use texgraph::{Code, Diagnostic, Ron, RonData, Source};

#[derive(Clone, Default)]
pub(crate) struct Settings {
    /// Those that were added from inside the editor.
    libraries: Vec<PathBuf>,
    tokens: Option<PathBuf>,
    pub(crate) project: ProjectChoice,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) enum ProjectChoice {
    /// The one in or above each graph's folder.
    #[default]
    Nearest,
    None,
    File(PathBuf),
    /// The one that the host's session came with.
    Given,
}

impl Settings {
    /// Reads `Settings(libraries: ["…"], tokens: "…", project: "…")`, where any field may be left
    /// out and the project may be `false`.
    pub(crate) fn read(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let expected = |what: &str, found: &Ron| {
            let message = format!("expected {what}, found {}", found.describe());
            Diagnostic::error(Code::SYNTAX, message)
        };
        let path = |value: &Ron| match value.as_name() {
            Some(name) => Ok(name.to_path()),
            None => Err(expected("a path", value)),
        };

        let tree = Ron::read(source)?;
        if tree.as_entries().is_none() {
            return Err(expected("settings", &tree));
        }
        let mut settings = Self::default();
        if let Some(list) = tree.get("libraries") {
            for folder in list.as_items().ok_or_else(|| expected("a list", list))? {
                settings.libraries.push(path(folder)?);
            }
        }
        settings.tokens = tree.get("tokens").map(path).transpose()?;
        settings.project = match tree.get("project") {
            None => ProjectChoice::Nearest,
            Some(value) if *value == Ron::from(false) => ProjectChoice::None,
            Some(value) => ProjectChoice::File(path(value)?),
        };
        Ok(settings)
    }

    pub(crate) fn to_text(&self) -> String {
        let path = |path: &PathBuf| Ron::from(&*path.to_string_lossy());
        let mut fields = Vec::new();
        let mut add = |name: &str, value| fields.push((RonData::Word(name.into()).into(), value));
        let libraries = self.libraries.iter().map(path).collect();
        add("libraries", RonData::List(libraries).into());
        if let Some(tokens) = &self.tokens {
            add("tokens", path(tokens));
        }
        match &self.project {
            ProjectChoice::None => add("project", false.into()),
            ProjectChoice::File(file) => add("project", path(file)),
            ProjectChoice::Nearest | ProjectChoice::Given => {}
        }
        let record = RonData::Record(Some("Settings".into()), fields);
        format!("{}\n", Ron::from(record))
    }
}

impl Editor {
    /// Works in no project from now on.
    pub fn ignore_projects(&mut self) {
        self.settings.project = ProjectChoice::None;
        self.workspace.notice = None;
        self.follow_project();
    }

    /// Reads the table for `@` keys from a file, now and whenever it changes.
    pub fn load_tokens(&mut self, path: impl Into<PathBuf>) -> Result<(), Diagnostic> {
        let path = path.into();
        let session = &mut self.workspace.session;
        session.take_files_read();
        let errors = session.load_tokens(&path).err();
        self.watch
            .follow(Watched::Tokens, session.take_files_read());
        self.settings.tokens = Some(path);
        self.workspace.compile();
        match errors.into_iter().flatten().next() {
            Some(first) => Err(first),
            None => Ok(()),
        }
    }

    pub(crate) fn reload_tokens(&mut self) {
        if let Some(path) = self.settings.tokens.clone() {
            let loaded = self.load_tokens(path);
            self.workspace.report(loaded);
        }
    }

    /// Puts remembered settings in force, where the host has chosen nothing.
    pub(crate) fn take_up_settings(&mut self, remembered: Settings) {
        for folder in remembered.libraries {
            let found = self.workspace.session.check_library_folder(&folder);
            self.workspace.report(found);
            self.workspace.session.add_library_folder(&folder);
            self.settings.libraries.push(folder);
        }
        if self.settings.tokens.is_none() {
            self.settings.tokens = remembered.tokens;
            self.reload_tokens();
        }
        if self.settings.project == ProjectChoice::Nearest {
            self.settings.project = remembered.project;
        }
        self.follow_project();
    }

    /// Works in the document's project, now and as that changes, and compiles in it.
    pub(crate) fn follow_project(&mut self) {
        // A new graph is in no folder yet, so it stays in the project of the last.
        let folder = self.document().path().with_file_name("");
        if self.file.is_named || folder != Path::new("") {
            self.file.project_folder = folder;
        }

        let session = &mut self.workspace.session;
        session.take_files_read();
        let found = match &self.settings.project {
            ProjectChoice::Nearest => session.find_project(&self.file.project_folder),
            ProjectChoice::None => Ok(None),
            ProjectChoice::File(path) => session.open_project(path).map(Some),
            ProjectChoice::Given => Ok(session.project().cloned()),
        };
        let files = session.take_files_read();

        let diagnostics = match found {
            Ok(project) => {
                let warnings = project.as_ref().map(|project| project.warnings().to_vec());
                session.set_project(project);
                warnings.unwrap_or_default()
            }
            Err(errors) => {
                // While someone is editing the project, its last good state stands.
                let last = session.project();
                if !last.is_some_and(|last| files.found().contains(&last.path())) {
                    session.set_project(None);
                }
                errors
            }
        };
        self.watch.follow(Watched::Project, files);
        if let Some(first) = diagnostics.first() {
            let place = first.span().source().map(|_| format!("{}: ", first.span()));
            let text = place.unwrap_or_default() + &theme::explain(first);
            self.workspace.say_error(text);
        }
        self.workspace.compile();
    }
}

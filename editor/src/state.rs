//! What the editor remembers from one run to the next: its settings and the recent files.
//!
//! Several editors may share the folder. So each change is made to what the file holds at that
//! moment, and not to what this editor read when it started.

use crate::autosave::Autosave;
use crate::file_dialogs::absolute;
use crate::settings::Settings;
use crate::{Editor, theme};
use std::path::{Path, PathBuf};
use texgraph::{Code, Diagnostic, Source, save_file};

const BACKUPS: &str = "backups";
const RECENT: &str = "recent.txt";
const SETTINGS: &str = "settings.ron";
const MOST_RECENT_FILES: usize = 12;

impl Editor {
    /// Gives it a folder for backups of unsaved work, the recent files and its settings, and takes up
    /// what is there. Until then it keeps none of those on disk.
    ///
    /// The folder is made when it is first needed, and any number of editors may share it. Tokens or
    /// a project that the host chooses win over those that are remembered.
    pub fn set_state_folder(&mut self, folder: impl Into<PathBuf>) {
        let folder = absolute(&folder.into());
        self.recent = read_recent(&folder);
        let settings = read_settings(&folder);
        if let Ok(settings) = &settings {
            self.take_up_settings(settings.clone());
        }
        self.workspace.report(settings);

        let autosave = Autosave::start(folder.join(BACKUPS)).map_err(|error| {
            let message = format!("unsaved work cannot be backed up: {error}");
            Diagnostic::error(Code::IO, message)
        });
        self.autosave = self.workspace.report(autosave);
        self.state_folder = Some(folder);
        self.state_notice = self.workspace.notice.take();
        self.offer_lost_work(None);
    }

    /// Puts a file at the head of the recent ones.
    pub(crate) fn remember_file(&mut self, path: &Path) {
        let path = absolute(path);
        self.reread_recent();
        self.recent.retain(|known| *known != path);
        self.recent.insert(0, path);
        self.recent.truncate(MOST_RECENT_FILES);

        if let Some(folder) = &self.state_folder {
            let paths = self.recent.iter().filter_map(|path| path.to_str());
            let lines: String = paths.flat_map(|path| [path, "\n"]).collect();
            // The list is a convenience, and its failure must not hide the news of a save.
            let _ = save_file(folder.join(RECENT), lines.as_bytes());
        }
    }

    /// Takes up the files that other editors have opened.
    pub(crate) fn reread_recent(&mut self) {
        if let Some(folder) = &self.state_folder {
            self.recent = read_recent(folder);
        }
    }

    /// Changes the settings that are in force, and those that are remembered.
    pub(crate) fn change_settings(&mut self, change: impl Fn(&mut Settings)) {
        change(&mut self.settings);
        let Some(folder) = &self.state_folder else {
            return;
        };
        let saved = read_settings(folder).and_then(|mut remembered| {
            change(&mut remembered);
            save_file(folder.join(SETTINGS), remembered.to_text().as_bytes())
        });
        if let Err(error) = saved {
            let cause = theme::explain(&error);
            self.workspace
                .say_error(format!("This will not be remembered: {cause}"));
        }
    }
}

fn read_recent(folder: &Path) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(folder.join(RECENT)).unwrap_or_default();
    let paths = text.lines().map(PathBuf::from);
    let paths = paths.filter(|path| path.is_absolute());
    paths.take(MOST_RECENT_FILES).collect()
}

fn read_settings(folder: &Path) -> Result<Settings, Diagnostic> {
    let path = folder.join(SETTINGS);
    if !path.is_file() {
        return Ok(Settings::default());
    }
    let unreadable = |cause: &str| {
        let message = format!("cannot read `{}`: {cause}", path.display());
        Diagnostic::error(Code::IO, message).with_help("mend it or delete it")
    };
    let bytes = std::fs::read(&path).map_err(|error| unreadable(&error.to_string()))?;
    let settings = Source::decode(&path, bytes).and_then(|source| Settings::read(&source));
    settings.map_err(|error| unreadable(error.message()))
}

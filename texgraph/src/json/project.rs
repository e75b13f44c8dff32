//! The call `set_project`.

use super::request::bad_request;
use super::{Failure, Json};
use crate::{Export, Session};
use serde::Deserialize;
use serde_json::json;
use std::path::PathBuf;

/// With neither field, the session leaves its project.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SetProject {
    file: Option<PathBuf>,
    /// A folder to look in and above.
    folder: Option<PathBuf>,
}

impl SetProject {
    pub(super) fn run(&self, session: &mut Session) -> Result<Json, Failure> {
        let project = match (&self.file, &self.folder) {
            (Some(file), None) => Some(session.open_project(file).map_err(Failure)?),
            (None, Some(folder)) => session.find_project(folder).map_err(Failure)?,
            (None, None) => None,
            (Some(_), Some(_)) => {
                return Err(bad_request("give a `file` or a `folder`, and not both").into());
            }
        };
        let found = project.as_deref();
        let reply = json!({
            "path": found.map(|project| project.path().to_string_lossy()),
            "presets": Export::preset_names(found),
            "diagnostics": found.map_or(&[][..], |project| project.warnings()),
        });
        session.set_project(project);
        Ok(reply)
    }
}

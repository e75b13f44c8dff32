//! Presets by name, as a project file, a flag or a dialog chooses them.

use super::Project;
use crate::{Export, Preset};
use indexmap::IndexSet;
use texgraph_graph_model::{Code, Diagnostic, Name};

impl Export {
    /// Uses the preset of a name: the project's own, or else a built-in one.
    pub fn preset_named(self, name: &str, project: Option<&Project>) -> Result<Self, Diagnostic> {
        if let Some(own) = project.and_then(|project| project.presets.get(name)) {
            return Ok(self.custom_preset(own.clone()));
        }
        if let Ok(built_in) = name.parse::<Preset>() {
            return Ok(self.preset(built_in));
        }
        let message = match project {
            Some(project) => format!(
                "there is no preset `{name}`, built in or in `{}`",
                project.path.display()
            ),
            None => format!("`{name}` is not a built-in preset, and the graph is in no project"),
        };
        let error = Diagnostic::error(Code::UNKNOWN_PRESET, message);
        Err(error.with_suggestion(name, Self::preset_names(project)))
    }

    /// The names that [`preset_named`](Self::preset_named) takes, the project's own first.
    pub fn preset_names(project: Option<&Project>) -> Vec<&str> {
        let own = project
            .into_iter()
            .flat_map(|project| project.presets.keys());
        let mut names: IndexSet<&str> = own.map(Name::as_str).collect();
        names.extend(Preset::ALL.iter().map(|preset| preset.name()));
        names.into_iter().collect()
    }
}

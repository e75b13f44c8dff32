//! The call `bake`.

use super::documents::GraphSource;
use super::options::JsonOptions;
use super::render::refuse_errors;
use super::reply::Contents;
use super::request::named;
use super::{Failure, Json, Reply, value, written_file};
use crate::{CustomPreset, Diagnostic, Export, Graph, Options, Progress, Session};
use serde::Deserialize;
use serde_json::json;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Bake {
    pub(super) graph: GraphSource,
    #[serde(default)]
    pub(super) options: JsonOptions,
    /// With none, the files are the reply's buffers.
    folder: Option<PathBuf>,
    /// What the files' names start with. By default, the name of the graph's file.
    name: Option<String>,
    format: Option<String>,
    /// A name, or a map of templates.
    preset: Option<Json>,
    #[serde(default)]
    deny_warnings: bool,
}

impl Bake {
    pub(super) fn run(
        &self,
        session: &mut Session,
        graph: &Arc<Graph>,
        options: &Options,
        progress: &Progress,
    ) -> Result<Reply, Failure> {
        let export = self.export(session, graph, options)?;
        let first = session.try_compile(graph.clone(), options, progress)?;
        let tiles = session.with_further_tiles(first, options, progress)?;
        // Nothing is written until every tile is known to be sound.
        for compiled in &tiles {
            refuse_errors(compiled.diagnostics())?;
            if self.folder.is_some() {
                export.check(compiled)?;
            }
        }

        let mut reply = Reply::default();
        let mut files = Vec::new();
        let mut diagnostics: Vec<Diagnostic> = Vec::new();
        let mut notes = Vec::new();
        for compiled in &tiles {
            let mut bake = session.start_bake(compiled, &export, progress.clone());
            if self.folder.is_none() {
                bake = bake.to_bytes();
            }
            let baked = bake.compute()?.write()?;
            for file in baked.files {
                let mut entry = written_file(&file);
                if let Some(bytes) = file.bytes {
                    entry["buffer"] = reply.attach(Contents::Bytes(bytes)).into();
                }
                files.push(entry);
            }
            notes.extend(baked.notes);
            for warning in compiled.diagnostics().iter().chain(&baked.warnings) {
                if !diagnostics.contains(warning) {
                    diagnostics.push(warning.clone());
                }
            }
        }
        if let Some(cache) = &session.disk_cache {
            cache.trim();
        }
        reply.json = json!({"files": files, "diagnostics": diagnostics, "notes": notes});
        Ok(reply)
    }

    fn export(
        &self,
        session: &Session,
        graph: &Graph,
        options: &Options,
    ) -> Result<Export, Failure> {
        let file = graph.span.source().and_then(|file| file.path().file_stem());
        let own_name = file.map_or("untitled".into(), |stem| stem.to_string_lossy());
        let folder = self.folder.clone().unwrap_or_default();
        let mut export = Export::new(folder, self.name.as_deref().unwrap_or(&own_name));
        if let Some(format) = &self.format {
            export = export.format(named(format)?);
        }
        export = match &self.preset {
            Some(Json::String(name)) => match session.project() {
                Some(project) => export.preset_named(name, Some(project))?,
                None => export.preset(named(name)?),
            },
            Some(entries) => export.custom_preset(
                CustomPreset::read("preset", &value::read(entries)?).map_err(Failure)?,
            ),
            None => export,
        };
        if let Some(variant) = &options.variant {
            export = export.variant(variant.clone());
        }
        if self.deny_warnings {
            export = export.deny_warnings();
        }
        Ok(export)
    }
}

//! The call `bake`.

use super::documents::GraphSource;
use super::options::JsonOptions;
use super::render::refuse_errors;
use super::request::named;
use super::{Failure, Reply, written_file};
use crate::{Compiled, Diagnostic, Export, Graph, Options, Progress, Session};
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
    folder: PathBuf,
    /// What the files' names start with. By default, the name of the graph's file.
    name: Option<String>,
    format: Option<String>,
    preset: Option<String>,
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
        let export = self.export(graph)?;
        let tiles = self.compile_tiles(session, graph, options);
        // Nothing is written until every tile is known to be sound.
        for compiled in &tiles {
            refuse_errors(compiled.diagnostics())?;
            export.check(compiled)?;
        }

        let mut files = Vec::new();
        let mut diagnostics: Vec<Diagnostic> = Vec::new();
        let mut notes = Vec::new();
        for compiled in &tiles {
            let bake = session.start_bake(compiled, &export, progress.clone());
            let baked = bake.compute()?.write()?;
            files.extend(baked.files.iter().map(written_file));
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
        Ok(json!({"files": files, "diagnostics": diagnostics, "notes": notes}).into())
    }

    fn export(&self, graph: &Graph) -> Result<Export, Diagnostic> {
        let file = graph.span.source().and_then(|file| file.path().file_stem());
        let own_name = file.map_or("untitled".into(), |stem| stem.to_string_lossy());
        let mut export = Export::new(&self.folder, self.name.as_deref().unwrap_or(&own_name));
        if let Some(format) = &self.format {
            export = export.format(named(format)?);
        }
        if let Some(preset) = &self.preset {
            export = export.preset(named(preset)?);
        }
        if self.deny_warnings {
            export = export.deny_warnings();
        }
        Ok(export)
    }

    /// One compilation for each UDIM tile, unless the options pick one or the graph has none.
    fn compile_tiles(
        &self,
        session: &mut Session,
        graph: &Arc<Graph>,
        options: &Options,
    ) -> Vec<Compiled> {
        let first = session.compile(graph.clone(), options);
        let mut tiles = vec![first.clone()];
        if !self.options.picks_tile() {
            for &tile in first.tiles().iter().skip(1) {
                tiles.push(session.compile(graph.clone(), &options.clone().tile(tile)));
            }
        }
        tiles
    }
}

//! What rays find out about a bake's meshes as a whole.
//!
//! It is found when a graph is first compiled with them, which also shows that every file can be read.
//! The caches keep it, so that a later run need not parse the high mesh.

use super::source::Source;
use serde::{Deserialize, Serialize};
use std::sync::PoisonError;
use texgraph_compiler::Key;
use texgraph_graph_model::Diagnostic;
use texgraph_mesh::Set;
use texgraph_runtime::DiskCache;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Survey {
    pub(super) reach: Option<f32>,
    pub(super) notes: Vec<String>,
}

impl Source {
    pub(super) fn survey(
        &self,
        set: Set,
        disk_cache: Option<&DiskCache>,
    ) -> Result<Survey, Diagnostic> {
        let surveys = || self.surveys.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = surveys().get(&set) {
            return Ok(known.clone());
        }

        let name = name_on_disk(Key::of(&[
            b"survey",
            self.key.as_bytes(),
            format!("{set:?}").as_bytes(),
        ]));
        let cached = disk_cache.and_then(|cache| serde_json::from_slice(&cache.get(name)?).ok());
        let survey = match cached {
            Some(survey) => survey,
            None => {
                let survey = self.cast_rays(set)?;
                if let Some((cache, bytes)) = disk_cache.zip(serde_json::to_vec(&survey).ok()) {
                    cache.put(name, &bytes);
                }
                survey
            }
        };
        surveys().insert(set, survey.clone());
        Ok(survey)
    }

    fn cast_rays(&self, set: Set) -> Result<Survey, Diagnostic> {
        let baker = self.baker()?;
        Ok(Survey {
            notes: baker.notes(set).map_err(|error| self.explain(&error))?,
            reach: baker.reach(),
        })
    }
}

/// Rays are cast on the CPU whatever the back end, so only the build tells results apart.
pub(super) fn name_on_disk(key: Key) -> Key {
    Key::of(&[
        b"mesh",
        env!("TEXGRAPH_FINGERPRINT").as_bytes(),
        key.as_bytes(),
    ])
}

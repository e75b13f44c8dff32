//! Renders the files that a bake lacks, a frame at a time. A still is one frame.

use super::{Bake, Baked, Encoders, File, State, read_all};
use crate::Compiled;
use crate::recipe::Recipe;
use crate::render::{Render, explain};
use crate::stopwatch::Stopwatch;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use texgraph_graph_model::Diagnostic;
use texgraph_runtime::{Foresight, Progress, Texels};

impl Bake {
    /// Computes the files that have to be, and says how long it spent on encoding.
    pub(super) fn render_missing(
        &self,
        files: &mut [File],
        baked: &mut Baked,
    ) -> Result<Duration, Diagnostic> {
        let mut missing: Vec<&mut File> = files
            .iter_mut()
            .filter(|file| matches!(file.state, State::Computed(_)))
            .collect();
        let mut encoding_time = Duration::ZERO;
        if missing.iter().any(|file| !file.cells.is_empty()) {
            self.render_sheets(&mut missing, baked)?;
            return Ok(encoding_time);
        }
        let by_frame: Vec<_> = missing.chunk_by_mut(|a, b| a.is_beside(b)).collect();
        let count = by_frame.len();
        for (position, files) in by_frame.into_iter().enumerate() {
            encoding_time +=
                self.render_frame(files, &self.progress.part(position, count), baked)?;
        }
        Ok(encoding_time)
    }

    /// Gives some files of one frame their images, all in one render, and says how long it spent on
    /// encoding.
    fn render_frame(
        &self,
        missing: &mut [&mut File],
        progress: &Progress,
        baked: &mut Baked,
    ) -> Result<Duration, Diagnostic> {
        let frame = &missing[0].frame.clone();
        for file in missing.iter().filter(|file| !file.recipe.file.can_stream()) {
            let checked = self
                .runtime
                .check_budget(file.recipe.bytes_to_encode(frame));
            checked.map_err(|error| explain(frame, error))?;
        }

        // What is stored for an edit of one frame would serve no other.
        let is_animated = frame.0.flipbook.number.is_some();
        let foresight = if is_animated {
            Foresight::None
        } else {
            self.foresight
        };
        let files = missing.iter().map(|file| (&*file.path, &file.recipe));
        let (render, encoders) = self.start_render(frame, &files.collect::<Vec<_>>(), progress);
        let encoders = Arc::new(encoders);
        let rendered = render
            .foresight(foresight)
            .for_bake(encoders.clone())
            .finish()?;
        baked.add_work_of(&rendered);

        let mut waiting = Vec::new();
        for (position, (file, entry)) in missing.iter_mut().zip(rendered.images).enumerate() {
            let (_, sources) = entry?;
            match encoders.take(position) {
                Some(encoded) => file.state = State::Encoded(encoded?),
                None => waiting.push((&mut **file, sources)),
            }
        }
        if is_animated {
            return Ok(encoders.time() + self.encode_now(waiting)?);
        }
        self.hold_images(waiting)?;
        Ok(encoders.time())
    }

    pub(super) fn start_render(
        &self,
        frame: &Compiled,
        files: &[(&Path, &Recipe)],
        progress: &Progress,
    ) -> (Render, Encoders) {
        let recipes = files.iter().map(|&(_, recipe)| Ok(recipe.clone()));
        (
            Render::new(&self.runtime, frame, recipes.collect(), progress.clone()),
            Encoders::new(files, frame, &self.runtime, progress),
        )
    }

    /// Encodes a frame's files, so that its images are gone before the next frame's are made. It
    /// says how long that took.
    fn encode_now(&self, files: Vec<(&mut File, Vec<Texels>)>) -> Result<Duration, Diagnostic> {
        let started = Stopwatch::start();
        for (file, sources) in files {
            let images = read_all(&self.runtime, &file.frame, &sources)?;
            let encoded = self
                .runtime
                .install(|| file.encode(&images, &self.progress));
            file.state = State::Encoded(encoded?);
        }
        Ok(started.elapsed())
    }

    /// Gives files their images. If memory is short, those are taken out of it, so that each file
    /// has all of it for its encoding.
    fn hold_images(&self, files: Vec<(&mut File, Vec<Texels>)>) -> Result<(), Diagnostic> {
        let has_room = self.has_room_to_encode(&files);
        for (file, sources) in files {
            file.state = if has_room {
                State::Computed(read_all(&self.runtime, &self.compiled, &sources)?)
            } else {
                let spilled = sources.into_iter().map(|texels| self.runtime.spill(texels));
                let spilled = spilled.collect::<Result<_, _>>();
                State::Spilled(spilled.map_err(|error| explain(&self.compiled, error))?)
            };
        }
        Ok(())
    }

    /// Whether all the images are in memory, and can stay there while the files are encoded.
    fn has_room_to_encode(&self, files: &[(&mut File, Vec<Texels>)]) -> bool {
        let mut together = 0;
        let mut largest_encoder = 0;
        for (file, sources) in files {
            if sources.iter().any(Texels::is_spilled) {
                return false;
            }
            together += file.recipe.bytes_to_encode(&self.compiled);
            let encoder = file.recipe.file.working_bytes(self.compiled.size());
            largest_encoder = largest_encoder.max(encoder);
        }
        self.runtime.check_budget(together).is_ok()
            && self.runtime.make_room_for(largest_encoder).is_ok()
    }
}

//! The second half of a bake: encoding its files and putting them in place.
//!
//! Every file is first written under a temporary name. None takes its place until all are ready
//! and no warning forbids it, so a bake that fails or is cancelled changes nothing.

use super::{Baked, File, State, WrittenFile, cache_scaling, check_cancelled, read_all};
use crate::destination::{Destination, Pending};
use crate::render::{explain, first_not_finite};
use crate::save::Staging;
use crate::temporary::Sweeper;
use crate::{Compiled, Export};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;
use texgraph_graph_model::{Code, Diagnostic, FlatDiagnostic, FlatNodeId, Severity};
use texgraph_images::{Encoded, Image, Scaling};
use texgraph_runtime::{DiskCache, Progress, Runtime};

/// A graph's images, in memory and ready to be encoded and written.
pub struct ComputedBake {
    pub(super) runtime: Arc<Runtime>,
    pub(super) cache: Option<DiskCache>,
    pub(super) sweeper: Sweeper,
    pub(super) destination: Destination,
    pub(super) returns_bytes: bool,
    pub(super) compiled: Compiled,
    pub(super) export: Export,
    pub(super) files: Vec<File>,
    pub(super) baked: Baked,
    pub(super) encoding_time: Duration,
    pub(super) progress: Progress,
}

/// What encoding found wrong with the texels of a file's image.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TexelWarning {
    NotFinite,
    Translucent,
    CutAlpha,
}

/// A file that is encoded, and ready to take its place.
struct Prepared {
    /// `None` if the file is already as it should be.
    staged: Option<Pending>,
    warnings: Vec<TexelWarning>,
    scaling: Scaling,
}

impl ComputedBake {
    /// Encodes every file, and only then replaces any. If it is cancelled it stops soon, and leaves
    /// nothing behind.
    pub fn write(mut self) -> Result<Baked, Diagnostic> {
        if self.destination.is_disk() {
            self.sweeper.sweep(&self.export.folder);
        }
        let staging = Staging::new(self.sweeper.clone(), self.progress.clone());
        let prepared = self.for_each_file(|file| self.prepare(file, &staging));
        // Cancelling makes encoders and writes fail, and is the cause to report.
        check_cancelled(&self.progress)?;
        let mut prepared = prepared?;

        self.report_warnings(&prepared)?;
        self.commit(&mut prepared)?;

        // An engine's own file is in place by now, so a note can say what it holds.
        let notes = self.closing_notes(&prepared);
        self.baked.notes.extend(notes);

        // The next graph of a batch can use the images' memory.
        for file in self.files {
            if let State::Computed(images) = file.state {
                for image in images {
                    self.runtime.recycle(image);
                }
            }
        }
        Ok(self.baked)
    }

    /// How much of [`compute`](super::Bake::compute)'s time went into encoding files as their images
    /// were made.
    pub fn encoding_time(&self) -> Duration {
        self.encoding_time
    }

    /// Whether there is memory to compute another graph of this size while this one is written.
    pub fn leaves_room(&self) -> bool {
        let mut held = 0;
        let mut encoding = 0;
        for file in &self.files {
            encoding += self.encoding_bytes(file);
            if let State::Computed(images) = &file.state {
                let planes = images.iter().flat_map(|image| image.planes());
                held += planes.map(size_of_val).sum::<usize>() as u64;
            }
        }
        // Computing seldom takes more than twice what it leaves.
        self.runtime.has_room_to_spare(encoding + 2 * held)
    }

    /// Adds each warning to the result once, or fails on the first if warnings are denied.
    fn report_warnings(&mut self, prepared: &[Prepared]) -> Result<(), Diagnostic> {
        let mut found = Vec::new();
        for (file, prepared) in self.files.iter().zip(prepared) {
            found.extend(prepared.warnings.iter().map(|&warning| (file, warning)));
        }
        // Finding the cause takes a render, so one frame speaks for the others.
        let mut seen = HashSet::new();
        found.retain(|&(file, warning)| seen.insert((file.recipe.file.name(), warning)));
        for (file, warning) in found {
            let warning = self.diagnose(file, warning);
            check_cancelled(&self.progress)?;
            if self.export.least_fatal == Severity::Warning {
                return Err(warning.with_severity(Severity::Error));
            }
            if !self.baked.warnings.contains(&warning) {
                self.baked.warnings.push(warning);
            }
        }
        Ok(())
    }

    /// What the user must know of the files as they now are.
    fn closing_notes(&self, prepared: &[Prepared]) -> Vec<String> {
        let read_beside = |name: &str| {
            let bytes = self.destination.read(&self.export.folder.join(name))?;
            String::from_utf8(bytes).ok()
        };
        let files = self
            .files
            .iter()
            .map(|file| &file.recipe.file)
            .zip(prepared);
        let mut peaks = HashMap::new();
        for (file, Prepared { scaling, .. }) in files.clone() {
            let peak = peaks.entry(file.name()).or_insert(scaling.scale);
            *peak = scaling.scale.max(*peak);
        }

        let mut notes = Vec::new();
        for (file, &Prepared { scaling, .. }) in files {
            // Of frames that are clipped, only the brightest is worth a note.
            let is_clipped = file.has_scaling() && !file.is_rescaled();
            if is_clipped && peaks.get(file.name()) != Some(&scaling.scale) {
                continue;
            }
            if is_clipped {
                peaks.remove(file.name());
            }
            notes.extend(file.closing_note(scaling, read_beside));
        }
        notes
    }

    /// Moves the staged files into place, and lists every file in the result.
    fn commit(&mut self, prepared: &mut [Prepared]) -> Result<(), Diagnostic> {
        for (file, prepared) in self.files.iter().zip(prepared) {
            let written = prepared.staged.is_some();
            if let Some(staged) = prepared.staged.take() {
                staged.commit()?;
            }
            let applied = if file.recipe.file.is_rescaled() {
                prepared.scaling
            } else {
                Scaling::NONE
            };
            self.baked.files.push(WrittenFile {
                name: file.recipe.file.name().into(),
                path: file.path.clone(),
                frame: file.frame.0.flipbook.number,
                written,
                kept: !written && file.recipe.file.keeps_existing(),
                scale: applied.scale,
                offset: applied.offset,
                bytes: self
                    .returns_bytes
                    .then(|| self.destination.read(&file.path))
                    .flatten(),
            });
        }
        Ok(())
    }

    fn encoding_bytes(&self, file: &File) -> u64 {
        match file.state {
            State::Computed(_) | State::Spilled(_) => {
                file.recipe.file.working_bytes(self.compiled.file_size())
            }
            State::Current | State::Cached(_) | State::Encoded(_) => 0,
        }
    }

    /// Encodes all the files at once if there is memory for that, and else one at a time.
    fn for_each_file<T: Send>(
        &self,
        work: impl Fn(&File) -> Result<T, Diagnostic> + Sync,
    ) -> Result<Vec<T>, Diagnostic> {
        let together = self
            .files
            .iter()
            .map(|file| self.encoding_bytes(file))
            .sum();
        let is_spilled = |file: &File| matches!(file.state, State::Spilled(_));
        if !self.files.iter().any(is_spilled) && self.runtime.make_room_for(together).is_ok() {
            return self
                .runtime
                .install(|| self.files.par_iter().map(&work).collect());
        }
        let alone = |file| {
            self.runtime
                .make_room_for(self.encoding_bytes(file))
                .map_err(|error| explain(&self.compiled, error))?;
            self.runtime.install(|| work(file))
        };
        self.files.iter().map(alone).collect()
    }

    fn prepare(&self, file: &File, staging: &Staging) -> Result<Prepared, Diagnostic> {
        check_cancelled(&self.progress)?;
        let staged = match &file.state {
            State::Current => None,
            State::Cached(bytes) => self.destination.stage(staging, &file.path, bytes)?,
            State::Encoded(encoded) => return self.stage(file, encoded, staging),
            State::Computed(images) => return self.encode(file, images, staging),
            State::Spilled(sources) => {
                let images = read_all(&self.runtime, &self.compiled, sources)?;
                self.runtime
                    .make_room_for(self.encoding_bytes(file))
                    .map_err(|error| explain(&self.compiled, error))?;
                return self.encode(file, &images, staging);
            }
        };
        Ok(Prepared {
            staged,
            warnings: Vec::new(),
            scaling: file.scaling,
        })
    }

    fn encode(
        &self,
        file: &File,
        images: &[Arc<Image>],
        staging: &Staging,
    ) -> Result<Prepared, Diagnostic> {
        let encoded = file.encode(images, &self.progress)?;
        self.stage(file, &encoded, staging)
    }

    /// Stages a file that has been encoded, and keeps its bytes in the disk cache.
    fn stage(
        &self,
        file: &File,
        encoded: &Encoded,
        staging: &Staging,
    ) -> Result<Prepared, Diagnostic> {
        let recipe = &file.recipe;
        let staged = self
            .destination
            .stage(staging, &file.path, &encoded.bytes)?;

        let mut warnings = Vec::new();
        if encoded.not_finite {
            warnings.push(TexelWarning::NotFinite);
        }
        if encoded.translucent {
            warnings.push(TexelWarning::Translucent);
        }
        if encoded.cut_alpha {
            warnings.push(TexelWarning::CutAlpha);
        }

        check_cancelled(&self.progress)?;
        // A file with a warning is made anew each time, so that the warning is too.
        if warnings.is_empty()
            && let Some(cache) = &self.cache
        {
            cache.put(file.key, &encoded.bytes);
            if recipe.file.has_scaling() {
                cache_scaling(cache, file.key, encoded.scaling);
            }
        }
        Ok(Prepared {
            staged,
            warnings,
            scaling: encoded.scaling,
        })
    }

    /// A warning about an image file, on the node or the preset's expression that caused it.
    fn diagnose(&self, file: &File, warning: TexelWarning) -> Diagnostic {
        let image = &file.recipe.sources[0];
        let output_node = image.operands().first().and_then(|first| first.node());
        let expression = &file.recipe.span;
        let origins = &file.frame.0.flattened.origins;
        let locate = |node, diagnostic| origins.locate(FlatDiagnostic { node, diagnostic });
        let on_output = |diagnostic: Diagnostic| {
            if !image.is_operand() && expression.source().is_some() {
                return diagnostic.at(expression.clone());
            }
            locate(output_node, diagnostic)
        };
        match warning {
            TexelWarning::NotFinite => {
                let progress = self.progress.clone();
                let first = first_not_finite(&self.runtime, &file.frame, image, progress);
                let node = first.and_then(FlatNodeId::from_index);
                let help = "they are written as 0; look for a division by zero, \
                            or a root or logarithm of a negative number";
                let warn = |message| Diagnostic::warning(Code::NOT_FINITE, message).with_help(help);
                if node.is_none() && expression.source().is_some() {
                    return warn("this comes to texels that are NaN or infinite")
                        .at(expression.clone());
                }
                let message = "this node is the first to make texels that are NaN or infinite";
                locate(node.or(output_node), warn(message))
            }
            TexelWarning::Translucent => {
                let message = "this leaves the base colour translucent: its alpha is below 1";
                let help = "`c * 0.8` scales alpha too; write `vec4(c.rgb * 0.8, c.a)`, \
                            or use `math/multiply`";
                on_output(Diagnostic::warning(Code::TRANSLUCENT, message).with_help(help))
            }
            TexelWarning::CutAlpha => {
                let name = file.recipe.file.file_name();
                let message = format!(
                    "this is partly transparent, and `{name}` is BC1, which cuts alpha to 0 or 1"
                );
                let help = "the format `dds` keeps alpha";
                on_output(Diagnostic::warning(Code::CUT_ALPHA, message).with_help(help))
            }
        }
    }
}

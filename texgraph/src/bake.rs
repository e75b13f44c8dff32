//! Writing a graph's outputs as files, doing no more than has to be done.

use crate::render::{Render, explain, first_not_finite};
use crate::save::{Staged, Staging};
use crate::target::{Recipe, broken};
use crate::temporary::Sweeper;
use crate::{Compiled, Export, Session};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use texgraph_compiler::Key;
use texgraph_graph_model::{Code, Diagnostic, FlatDiagnostic, FlatNodeId, Operand, Severity};
use texgraph_images::Image;
use texgraph_runtime::{Backend, DiskCache, Progress, Runtime, Stats};

impl Session {
    /// Computes and writes a graph's outputs. With an error, in the graph or on the way, no file is changed.
    ///
    /// It never writes over a file that the graph was made from: see [`Export::check`].
    ///
    /// ```
    /// # use texgraph::{Export, Graph, Options, Session};
    /// # let folder = tempfile::tempdir().unwrap();
    /// let graph = Graph::parse(r#"Graph(size: (16, 16), nodes: {"n": (type: "noise/perlin")}, outputs: {"height": "n"})"#)?;
    /// let mut session = Session::default();
    /// let compiled = session.compile(graph, &Options::default());
    /// let baked = session.bake(&compiled, &Export::new(folder.path(), "clouds"))?;
    /// assert!(baked.files[0].path.ends_with("clouds_height.png"));
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn bake(&self, compiled: &Compiled, export: &Export) -> Result<Baked, Diagnostic> {
        self.start_bake(compiled, export, Progress::default())
            .compute()?
            .write()
    }

    /// Like [`bake`](Self::bake), but in two halves that any thread can run, so that one graph can be written while the
    /// next is computed. It does no work yet, and does not borrow the session.
    pub fn start_bake(&self, compiled: &Compiled, export: &Export, progress: Progress) -> Bake {
        Bake {
            runtime: self.runtime.clone(),
            disk_cache: self.disk_cache.clone(),
            sweeper: self.sweeper.clone(),
            compiled: compiled.clone(),
            export: export.clone(),
            progress,
        }
    }
}

/// A bake that any thread can compute.
pub struct Bake {
    runtime: Arc<Runtime>,
    disk_cache: Option<DiskCache>,
    sweeper: Sweeper,
    compiled: Compiled,
    export: Export,
    progress: Progress,
}

impl Bake {
    /// Computes the images of the files that are not already as they should be.
    pub fn compute(self) -> Result<ComputedBake, Diagnostic> {
        let planned = self.export.checked_files(&self.compiled)?;
        let identity = self.runtime.identity();
        let mut files = Vec::new();
        for (path, recipe) in planned {
            let recipe_key = recipe.key(&self.compiled).ok_or_else(broken)?;
            let key = Key::of(&[b"file", identity.as_bytes(), recipe_key.as_bytes()]);
            let (state, emission_strength) = self
                .recall(&path, &recipe, key)
                .unwrap_or((State::Computed(Vec::new()), 1.0));
            files.push(File {
                path,
                recipe,
                key,
                state,
                emission_strength,
            });
        }

        let backend = self.runtime.backend();
        let mut baked = Baked {
            files: Vec::new(),
            warnings: Vec::new(),
            stats: Stats::default(),
            backend,
            notes: Vec::new(),
        };
        let mut missing: Vec<&mut File> = files
            .iter_mut()
            .filter(|file| matches!(file.state, State::Computed(_)))
            .collect();
        if !missing.is_empty() {
            let recipes = missing.iter().map(|file| Ok(file.recipe.clone())).collect();
            let rendered = Render::new(
                &self.runtime,
                &self.compiled,
                recipes,
                self.progress.clone(),
            )
            .finish()?;
            for (target, file) in missing.iter_mut().enumerate() {
                file.state = State::Computed(rendered.sources(target)?.1);
            }
            baked.stats = rendered.stats();
            baked.backend = rendered.backend();
            baked.notes = rendered.notes().into();
        }
        baked.notes.extend(
            self.export
                .notes(&self.compiled, files.iter().map(|file| &file.recipe)),
        );

        Ok(ComputedBake {
            runtime: self.runtime,
            // What the CPU made in the GPU's stead must not be remembered as the GPU's.
            cache: self.disk_cache.filter(|_| baked.backend == backend),
            sweeper: self.sweeper,
            compiled: self.compiled,
            export: self.export,
            files,
            baked,
            progress: self.progress,
        })
    }

    /// The state and the emission strength of a file that need not be computed.
    fn recall(&self, path: &Path, recipe: &Recipe, key: Key) -> Option<(State, f32)> {
        if recipe.file.keeps_existing() && path.exists() {
            return Some((State::Current, 1.0));
        }
        let cache = self.disk_cache.as_ref()?;
        let digest = cache.digest(key)?;
        let strength = match recipe.file.limits_emission() {
            true => f32::from_le_bytes(cache.get(strength_key(key))?.try_into().ok()?),
            false => 1.0,
        };
        let is_current =
            path.is_file() && std::fs::read(path).is_ok_and(|bytes| Key::of(&[&bytes]) == digest);
        let state = if is_current {
            State::Current
        } else {
            State::Cached(cache.get(key)?)
        };
        Some((state, strength))
    }
}

/// An emissive map's strength is cached beside it, so that a bake which computes nothing has the same notes.
fn strength_key(file: Key) -> Key {
    Key::of(&[b"emission strength", file.as_bytes()])
}

struct File {
    path: PathBuf,
    recipe: Recipe,
    key: Key,
    state: State,
    /// As the cache has it. That of a computed file is not known until it is encoded.
    emission_strength: f32,
}

enum State {
    /// The file is as it should be.
    Current,
    Cached(Vec<u8>),
    /// The images that it is encoded from.
    Computed(Vec<Arc<Image>>),
}

/// A graph's images, in memory and ready to be encoded and written.
pub struct ComputedBake {
    runtime: Arc<Runtime>,
    cache: Option<DiskCache>,
    sweeper: Sweeper,
    compiled: Compiled,
    export: Export,
    files: Vec<File>,
    baked: Baked,
    progress: Progress,
}

/// What a bake did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Baked {
    /// Each file that the graph makes.
    pub files: Vec<WrittenFile>,
    /// What only the texels could show, such as a NaN.
    pub warnings: Vec<Diagnostic>,
    /// The work that it took.
    pub stats: Stats,
    /// Where it was computed, which is never `Auto`.
    pub backend: Backend,
    /// What the user should know, such as why the work fell back to the CPU.
    pub notes: Vec<String>,
}

/// One file of a bake.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WrittenFile {
    /// The output's name, or that of a preset's file, such as `orm`.
    pub name: String,
    /// Where it is.
    pub path: PathBuf,
    /// False if it was not touched, because it was already as it should be or was kept.
    pub written: bool,
    /// Whether it is an engine's own file that was there already. People tune those, so it was not even compared.
    pub kept: bool,
}

/// What is wrong with a file's texels.
#[derive(PartialEq)]
enum Blemish {
    NotFinite(Operand),
    Translucent(Operand),
}

/// A file that is encoded, and ready to take its place.
struct Prepared {
    /// `None` if the file is already as it should be.
    staged: Option<Staged>,
    blemishes: Vec<Blemish>,
    emission_strength: f32,
}

impl ComputedBake {
    /// Encodes every file, and only then replaces any. If it is cancelled it stops soon, and leaves nothing behind.
    pub fn write(mut self) -> Result<Baked, Diagnostic> {
        self.sweeper.sweep(&self.export.folder);
        let staging = Staging::new(self.sweeper.clone(), self.progress.clone());
        let prepared = self.for_each_file(|file| self.prepare(file, &staging));
        // Cancelling makes encoders and writes fail, and is the cause to report.
        self.check_cancelled()?;
        let mut prepared = prepared?;

        for blemish in prepared.iter().flat_map(|file| &file.blemishes) {
            let warning = self.explain(blemish);
            self.check_cancelled()?;
            if self.export.least_fatal == Severity::Warning {
                return Err(warning.with_severity(Severity::Error));
            }
            if !self.baked.warnings.contains(&warning) {
                self.baked.warnings.push(warning);
            }
        }

        for (file, prepared) in self.files.iter().zip(&mut prepared) {
            let written = prepared
                .staged
                .take()
                .map(Staged::commit)
                .transpose()?
                .is_some();
            let kept = !written && file.recipe.file.keeps_existing();
            let name = file.recipe.file.name().into();
            self.baked.files.push(WrittenFile {
                name,
                path: file.path.clone(),
                written,
                kept,
            });
        }

        let read_beside = |name: &str| std::fs::read_to_string(self.export.folder.join(name)).ok();
        for (file, prepared) in self.files.into_iter().zip(prepared) {
            self.baked.notes.extend(
                file.recipe
                    .file
                    .emission_note(prepared.emission_strength, read_beside),
            );
            if let State::Computed(images) = file.state {
                images
                    .into_iter()
                    .for_each(|image| self.runtime.recycle(image));
            }
        }
        Ok(self.baked)
    }

    /// Whether there is memory to compute another graph of this size while this one is written.
    pub fn leaves_room(&self) -> bool {
        let images = self.files.iter().flat_map(|file| {
            if let State::Computed(images) = &file.state {
                &images[..]
            } else {
                &[]
            }
        });
        let held: usize = images
            .flat_map(|image| image.planes())
            .map(size_of_val)
            .sum();
        let encoding: u64 = self
            .files
            .iter()
            .map(|file| self.encoding_bytes(file))
            .sum();
        // Computing seldom takes more than twice what it leaves.
        self.runtime.has_room_to_spare(encoding + 2 * held as u64)
    }

    fn encoding_bytes(&self, file: &File) -> u64 {
        match file.state {
            State::Computed(_) => file.recipe.file.working_bytes(self.compiled.size()),
            State::Current | State::Cached(_) => 0,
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
        if self.runtime.make_room_for(together).is_ok() {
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

    fn check_cancelled(&self) -> Result<(), Diagnostic> {
        if self.progress.is_cancelled() {
            Err(Diagnostic::error(Code::CANCELLED, "the work was cancelled"))
        } else {
            Ok(())
        }
    }

    fn prepare(&self, file: &File, staging: &Staging) -> Result<Prepared, Diagnostic> {
        self.check_cancelled()?;
        let staged = match &file.state {
            State::Current => None,
            State::Cached(bytes) => staging.stage(&file.path, bytes)?,
            State::Computed(images) => return self.encode(file, images, staging),
        };
        Ok(Prepared {
            staged,
            blemishes: Vec::new(),
            emission_strength: file.emission_strength,
        })
    }

    fn encode(
        &self,
        file: &File,
        images: &[Arc<Image>],
        staging: &Staging,
    ) -> Result<Prepared, Diagnostic> {
        let File {
            path, recipe, key, ..
        } = file;
        let images: Vec<&Image> = images.iter().map(Arc::as_ref).collect();
        let encoded = recipe.file.encode_unless(
            &|| self.progress.is_cancelled(),
            self.compiled.size(),
            &images,
        );
        let encoded = encoded.map_err(|error| {
            Diagnostic::error(
                Code::IO,
                format!("cannot encode `{}`: {error}", path.display()),
            )
        })?;
        let staged = staging.stage(path, &encoded.bytes)?;

        let not_finite = recipe
            .file
            .sources()
            .iter()
            .zip(&recipe.sources)
            .filter(|(output, _)| encoded.not_finite.contains(output));
        let mut blemishes: Vec<Blemish> = not_finite
            .map(|(_, source)| Blemish::NotFinite(source.clone()))
            .collect();
        blemishes.extend(
            recipe
                .sources
                .first()
                .filter(|_| encoded.translucent)
                .cloned()
                .map(Blemish::Translucent),
        );

        self.check_cancelled()?;
        // A file with a warning is made anew each time, so that the warning is too.
        if let Some(cache) = self.cache.as_ref().filter(|_| blemishes.is_empty()) {
            cache.put(*key, &encoded.bytes);
            if recipe.file.limits_emission() {
                cache.put(strength_key(*key), &encoded.emission_strength.to_le_bytes());
            }
        }
        Ok(Prepared {
            staged,
            blemishes,
            emission_strength: encoded.emission_strength,
        })
    }

    fn explain(&self, blemish: &Blemish) -> Diagnostic {
        let (Blemish::NotFinite(operand) | Blemish::Translucent(operand)) = blemish;
        let last = operand.node();
        let (node, diagnostic) = match blemish {
            Blemish::NotFinite(_) => (
                first_not_finite(&self.runtime, &self.compiled, operand, self.progress.clone()).and_then(FlatNodeId::from_index).or(last),
                Diagnostic::warning(Code::NOT_FINITE, "this node is the first to make texels that are NaN or infinite")
                    .with_help("they are written as 0; look for a division by zero, or a root or logarithm of a negative number"),
            ),
            Blemish::Translucent(_) => (
                last,
                Diagnostic::warning(Code::TRANSLUCENT, "this leaves the base colour translucent: its alpha is below 1")
                    .with_help("`c * 0.8` scales alpha too; write `vec4(c.rgb * 0.8, c.a)`, or use `math/multiply`"),
            ),
        };
        self.compiled
            .0
            .flattened
            .origins
            .locate(FlatDiagnostic { node, diagnostic })
    }
}

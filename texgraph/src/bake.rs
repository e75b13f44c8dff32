//! Writing a graph's outputs as files, doing no more than has to be done.
//!
//! A bake has two halves. [`Bake::compute`] gives each file a key, asks the disk cache about it,
//! and renders the images of only those files that the cache does not have.
//! [`ComputedBake::write`] then encodes them and puts them in place. Where it saves memory, a file
//! is [encoded](encoders) during the first half, and waits in memory as its bytes.
//!
//! An animation is one bake, with a render for each of its [`frames`]. Either each has files of
//! its own, or they are laid out in [`sheets`].

mod encoders;
mod frames;
mod sheets;
mod write;

pub(crate) use encoders::Encoders;
pub use write::ComputedBake;

use crate::destination::Destination;
use crate::export::PlannedFile;
use crate::recipe::{Recipe, broken};
use crate::render::{choose_runtime, explain};
use crate::temporary::Sweeper;
use crate::{Compiled, Export, Rendered, Session};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use texgraph_compiler::Key;
use texgraph_graph_model::{Code, Diagnostic, MemoryFiles};
use texgraph_images::{Encoded, ExportError, Image, Scaling};
use texgraph_runtime::{Backend, DiskCache, Foresight, Progress, Runtime, Stats, Texels};

impl Session {
    /// Computes and writes a graph's outputs. With an error, in the graph or on the way, no file is
    /// changed.
    ///
    /// It never writes over a file that the graph was made from: see [`Export::check`].
    ///
    /// ```
    /// # use texgraph::{Export, Graph, Options, Session};
    /// # let folder = tempfile::tempdir().unwrap();
    /// let graph = Graph::parse(r#"Graph(
    ///     size: (16, 16),
    ///     nodes: {"n": (type: "noise/perlin")},
    ///     outputs: {"height": "n"},
    /// )"#)?;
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

    /// Like [`bake`](Self::bake), but writes nothing. Each of the result's files has its
    /// [`bytes`](WrittenFile::bytes).
    ///
    /// ```
    /// # use texgraph::{Export, Graph, Options, Session};
    /// # let graph = Graph::parse(r#"Graph(size: 8, nodes: {"n": (type: "noise/perlin")}, outputs: {"height": "n"})"#)?;
    /// let mut session = Session::default();
    /// let compiled = session.compile(graph, &Options::default());
    /// let baked = session.bake_to_bytes(&compiled, &Export::new("", "clouds"))?;
    /// assert!(baked.files[0].bytes.as_ref().unwrap().starts_with(b"\x89PNG"));
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn bake_to_bytes(&self, compiled: &Compiled, export: &Export) -> Result<Baked, Diagnostic> {
        let bake = self.start_bake(compiled, export, Progress::default());
        bake.to_bytes().compute()?.write()
    }

    /// Like [`bake`](Self::bake), but in two halves that any thread can run, so that one graph can
    /// be written while the next is computed. It does no work yet, and does not borrow the session.
    pub fn start_bake(&self, compiled: &Compiled, export: &Export, progress: Progress) -> Bake {
        Bake {
            runtime: self.runtime.clone(),
            disk_cache: self.disk_cache.clone(),
            sweeper: self.sweeper.clone(),
            destination: self.destination().clone(),
            returns_bytes: false,
            compiled: compiled.clone(),
            export: export.clone(),
            foresight: Foresight::Predicted,
            progress,
        }
    }
}

/// A bake that any thread can compute.
pub struct Bake {
    runtime: Arc<Runtime>,
    disk_cache: Option<DiskCache>,
    sweeper: Sweeper,
    destination: Destination,
    /// Whether the destination is its own, so that the result must have the files.
    returns_bytes: bool,
    compiled: Compiled,
    export: Export,
    foresight: Foresight,
    progress: Progress,
}

impl Bake {
    /// Has it give each file's [`bytes`](WrittenFile::bytes) in its result, and write none.
    #[must_use]
    pub fn to_bytes(self) -> Self {
        Self {
            destination: Destination::host(Arc::new(MemoryFiles::default())),
            returns_bytes: true,
            ..self
        }
    }

    /// Stores no images for a first edit, which saves time and room in the cache where no edit will
    /// follow, as in a range of seeds.
    #[must_use]
    pub fn without_prediction(self) -> Self {
        Self {
            foresight: Foresight::None,
            ..self
        }
    }

    /// About the most memory that computing takes on the CPU with nothing cached, for images and for
    /// the files that are encoded meanwhile. It fails where [`Export::check`] does.
    pub fn peak_memory(&self) -> Result<u64, Diagnostic> {
        let files = self.export.checked_files(&self.compiled)?;
        let mut of_first_frame = Vec::new();
        let mut kept = 0;
        for PlannedFile {
            path,
            frame,
            recipe,
            cells,
        } in &files
        {
            if is_numbered_later(frame) {
                kept += recipe.file.most_bytes(frame.size());
                continue;
            }
            of_first_frame.push((path.as_path(), recipe));
            if !cells.is_empty() {
                kept += recipe.sheet_bytes(frame) + recipe.file.working_bytes(frame.file_size());
            }
        }
        let (render, encoders) = self.start_render(&self.compiled, &of_first_frame, &self.progress);
        Ok(kept + render.peak_memory(&encoders))
    }

    /// Computes the images of the files that are not already as they should be.
    pub fn compute(mut self) -> Result<ComputedBake, Diagnostic> {
        let (backend, mut files) = self.choose_backend()?;
        let mut baked = Baked {
            files: Vec::new(),
            warnings: Vec::new(),
            stats: Stats::default(),
            backend,
            notes: Vec::new(),
        };
        let encoding_time = self.render_missing(&mut files, &mut baked)?;
        let of_first_frame = files.iter().filter(|file| !is_numbered_later(&file.frame));
        let recipes = of_first_frame.map(|file| &file.recipe);
        baked
            .notes
            .extend(self.export.notes(&self.compiled, recipes));

        Ok(ComputedBake {
            runtime: self.runtime,
            // What the CPU made in the GPU's stead must not be remembered as the GPU's.
            cache: self.disk_cache.filter(|_| baked.backend == backend),
            sweeper: self.sweeper,
            destination: self.destination,
            returns_bytes: self.returns_bytes,
            compiled: self.compiled,
            export: self.export,
            files,
            baked,
            encoding_time,
            progress: self.progress,
        })
    }

    /// The back end and the files. If the cache has them all, no device is opened.
    fn choose_backend(&mut self) -> Result<(Backend, Vec<File>), Diagnostic> {
        let is_missing = |file: &&File| matches!(file.state, State::Computed(_));
        let mut planned = Vec::new();
        for (backend, identity) in self.runtime.known_identities() {
            let files = self.plan_files(identity)?;
            if !files.iter().any(|file| is_missing(&file)) {
                return Ok((backend, files));
            }
            planned.push((identity, files));
        }
        if let Some((_, files)) = planned.first()
            && let Some(first) = files.iter().find(is_missing)
        {
            // One frame speaks for them all.
            let missing = files
                .iter()
                .filter(is_missing)
                .filter(|file| file.is_beside(first));
            let recipes = missing.map(|file| &file.recipe);
            self.runtime = choose_runtime(&self.runtime, &first.frame, recipes, bytes_from_gpu);
        }

        // Planning reads and hashes files, so it is repeated only for a device that was not known.
        let (backend, identity) = self.runtime.find_identity();
        match planned.into_iter().find(|(known, _)| *known == identity) {
            Some((_, files)) => Ok((backend, files)),
            None => Ok((backend, self.plan_files(identity)?)),
        }
    }

    /// The files to write, each with what the cache knows of it.
    fn plan_files(&self, identity: Key) -> Result<Vec<File>, Diagnostic> {
        let planned = if self.returns_bytes {
            self.export.possible_files(&self.compiled)?
        } else {
            self.export.checked_files(&self.compiled)?
        };
        let mut files = Vec::new();
        for planned in planned {
            let recipe_key = self.key_of(&planned).ok_or_else(broken)?;
            let mut file = File {
                path: planned.path,
                frame: planned.frame,
                recipe: planned.recipe,
                cells: planned.cells,
                key: Key::of(&[b"file", identity.as_bytes(), recipe_key.as_bytes()]),
                state: State::Computed(Vec::new()),
                scaling: Scaling::NONE,
            };
            if file.recipe.file.keeps_existing() && self.destination.has(&file.path) {
                file.state = State::Current;
            } else if let Some((state, scaling)) = self.look_up(&file) {
                file.state = state;
                file.scaling = scaling;
            }
            files.push(file);
        }
        Ok(files)
    }

    /// What decides a file's bytes on one back end. `None` if a source is broken.
    fn key_of(&self, file: &PlannedFile) -> Option<Key> {
        if file.cells.is_empty() {
            return file.recipe.key(&file.frame);
        }
        let mut bytes = self.compiled.file_size().map(u32::to_le_bytes).concat();
        for (cell, frame) in file.cells.iter().zip(self.compiled.frames()) {
            bytes.extend(cell.key(frame)?.as_bytes());
        }
        Some(Key::of(&[b"sheet", &bytes]))
    }

    /// The state and the scaling of a file that the disk cache has.
    fn look_up(&self, file: &File) -> Option<(State, Scaling)> {
        let cache = self.disk_cache.as_ref()?;
        let digest = cache.digest(file.key)?;
        let mut scaling = Scaling::NONE;
        if file.recipe.file.has_scaling() {
            scaling = cached_scaling(cache, file.key)?;
        }
        let has_digest = |bytes: Vec<u8>| Key::of(&[&bytes]) == digest;
        let state = if self.destination.read(&file.path).is_some_and(has_digest) {
            State::Current
        } else {
            State::Cached(cache.get(file.key)?)
        };
        Some((state, scaling))
    }
}

/// What a GPU hands over for a file: its texels as they are written, or else its images.
fn bytes_from_gpu(recipe: &Recipe, compiled: &Compiled) -> u64 {
    if recipe.file.can_pack() {
        recipe.file.most_bytes(compiled.size())
    } else {
        recipe.source_bytes(compiled)
    }
}

/// A map's scaling is cached beside it, so that a bake which computes nothing has the same report.
fn scaling_key(file: Key) -> Key {
    Key::of(&[b"scaling", file.as_bytes()])
}

fn cache_scaling(cache: &DiskCache, file: Key, scaling: Scaling) {
    let numbers = [scaling.scale, scaling.offset].map(f32::to_le_bytes);
    cache.put(scaling_key(file), numbers.as_flattened());
}

fn cached_scaling(cache: &DiskCache, file: Key) -> Option<Scaling> {
    let bytes = cache.get(scaling_key(file))?;
    let (numbers, _) = bytes.as_chunks();
    Some(Scaling {
        scale: f32::from_le_bytes(*numbers.first()?),
        offset: f32::from_le_bytes(*numbers.get(1)?),
    })
}

/// One file of a bake, on its way to the disk.
struct File {
    path: PathBuf,
    /// These three are as in a [`PlannedFile`].
    frame: Compiled,
    recipe: Recipe,
    cells: Vec<Recipe>,
    key: Key,
    state: State,
    /// As the cache has it. That of a computed file is not known until it is encoded.
    scaling: Scaling,
}

/// Whether a frame has files of its own, and is not the first.
fn is_numbered_later(frame: &Compiled) -> bool {
    frame.0.flipbook.number > Some(0)
}

impl File {
    /// Whether both are made by one render.
    fn is_beside(&self, other: &Self) -> bool {
        self.frame.0.flipbook.number == other.frame.0.flipbook.number
    }

    fn encode(&self, images: &[Arc<Image>], progress: &Progress) -> Result<Encoded, Diagnostic> {
        let images: Vec<&Image> = images.iter().map(Arc::as_ref).collect();
        let is_cancelled = || progress.is_cancelled();
        let encoded =
            self.recipe
                .file
                .encode_unless(&is_cancelled, self.frame.file_size(), &images);
        explain_encoding(encoded, &self.path, progress)
    }
}

fn explain_encoding(
    encoded: Result<Encoded, ExportError>,
    path: &Path,
    progress: &Progress,
) -> Result<Encoded, Diagnostic> {
    // Cancelling makes encoders fail, and is the cause to report.
    check_cancelled(progress)?;
    encoded.map_err(|error| {
        let message = format!("cannot encode `{}`: {error}", path.display());
        Diagnostic::error(Code::IO, message)
    })
}

/// Some images, in main memory.
fn read_all(
    runtime: &Runtime,
    compiled: &Compiled,
    sources: &[Texels],
) -> Result<Vec<Arc<Image>>, Diagnostic> {
    let images = sources.iter().map(|texels| runtime.read(texels));
    let images = images.collect::<Result<_, _>>();
    images.map_err(|error| explain(compiled, error))
}

pub(crate) fn check_cancelled(progress: &Progress) -> Result<(), Diagnostic> {
    if progress.is_cancelled() {
        Err(Diagnostic::error(Code::CANCELLED, "the work was cancelled"))
    } else {
        Ok(())
    }
}

enum State {
    /// The file is as it should be.
    Current,
    /// Its bytes, from the disk cache.
    Cached(Vec<u8>),
    /// The images that it is encoded from.
    Computed(Vec<Arc<Image>>),
    /// Those images, outside main memory until the file's turn.
    Spilled(Vec<Texels>),
    /// What has been made of them already.
    Encoded(Encoded),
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

impl Baked {
    /// Counts one of the renders that it took.
    fn add_work_of(&mut self, rendered: &Rendered) {
        self.stats.passes_run += rendered.stats().passes_run;
        self.stats.shaders_compiled += rendered.stats().shaders_compiled;
        // Work falls back from the GPU to the CPU, and never the other way.
        if self.backend != Backend::Cpu {
            self.backend = rendered.backend();
        }
        for note in rendered.notes() {
            if !self.notes.contains(note) {
                self.notes.push(note.clone());
            }
        }
    }
}

/// One file of a bake.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WrittenFile {
    /// The output's name, or that of a preset's file, such as `orm`.
    pub name: String,
    /// Where it is.
    pub path: PathBuf,
    /// The [frame](crate::Options::frames) that it shows, unless it is a still or a sheet.
    pub frame: Option<u32>,
    /// False if it was not touched, because it was already as it should be or was kept.
    pub written: bool,
    /// Whether it is an engine's own file that was there already. People tune those, so it was not
    /// even compared.
    pub kept: bool,
    /// What to multiply the file's values by to get the output's. It is 1, except for bright light
    /// and displacements.
    pub scale: f32,
    /// What to add after that.
    pub offset: f32,
    /// What it holds, if the bake was [to bytes](Session::bake_to_bytes).
    pub bytes: Option<Vec<u8>>,
}

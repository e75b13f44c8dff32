//! Writing a graph's outputs as files, doing no more than has to be done.

use crate::render::{Render, explain, first_not_finite};
use crate::save::Staged;
use crate::target::{Recipe, broken, recipes};
use crate::{Compiled, Session, purpose};
use rayon::prelude::*;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use texgraph_compiler::Key;
use texgraph_graph_model::{Code, Diagnostic, Fault, Operand, Severity};
use texgraph_images::{Format, Image, Preset, has_usage};
use texgraph_runtime::{Backend, DiskCache, Progress, Runtime, Stats};

/// Where and how a graph's outputs are written: as `<folder>/<stem>_<output>.png`, unless told otherwise.
#[derive(Clone, Debug)]
pub struct Export {
    folder: PathBuf,
    stem: String,
    format: Format,
    preset: Option<Preset>,
    least_fatal: Severity,
}

impl Export {
    /// PNG files in a folder, with no preset.
    pub fn new(folder: impl Into<PathBuf>, stem: impl Into<String>) -> Self {
        Self {
            folder: folder.into(),
            stem: stem.into(),
            format: Format::Png,
            preset: None,
            least_fatal: Severity::Error,
        }
    }

    /// Chooses the files' format.
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Packs and names the maps for an engine, and adds that engine's own files.
    pub fn preset(self, preset: Preset) -> Self {
        Self { preset: Some(preset), ..self }
    }

    /// Writes nothing if there is even a warning.
    pub fn deny_warnings(self) -> Self {
        Self { least_fatal: Severity::Warning, ..self }
    }

    /// The files that a bake would write.
    pub fn paths(&self, compiled: &Compiled) -> Result<Vec<PathBuf>, Diagnostic> {
        Ok(self.files(compiled)?.into_iter().map(|(path, _)| path).collect())
    }

    /// Refuses paths of which two are the same file, even if only on a system that ignores case.
    pub fn check_distinct<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<(), Diagnostic> {
        let mut seen = HashMap::new();
        let Some((first, second)) =
            paths.into_iter().find_map(|path| Some((seen.insert(path.to_string_lossy().to_lowercase(), path)?, path)))
        else {
            return Ok(());
        };
        let message = match first == second {
            true => format!("two outputs would both be written to the path `{}`", first.display()),
            false => format!("`{}` and `{}` are the same path on Windows and macOS", first.display(), second.display()),
        };
        Err(Diagnostic::error(Code::SAME_PATH, message)
            .with_help("rename an output or a graph, or bake them to different folders"))
    }

    fn files(&self, compiled: &Compiled) -> Result<Vec<(PathBuf, Recipe)>, Diagnostic> {
        let salt = self.folder.to_string_lossy().replace('\\', "/");
        let place = |recipe: Recipe| {
            (self.folder.join(recipe.file.file_name()), Recipe { file: recipe.file.with_salt(&salt), ..recipe })
        };
        let files: Vec<_> = recipes(compiled, &self.stem, self.format, self.preset)?.into_iter().map(place).collect();
        Self::check_distinct(files.iter().map(|(path, _)| path.as_path()))?;
        Ok(files)
    }
}

impl Session {
    /// Computes and writes a graph's outputs. With an error, in the graph or on the way, no file is changed.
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
        self.start_bake(compiled, export, Progress::default()).compute()?.write()
    }

    /// Like [`bake`](Self::bake), but in two halves that any thread can run, so that one graph can be written while the
    /// next is computed. It does no work yet, and does not borrow the session.
    pub fn start_bake(&self, compiled: &Compiled, export: &Export, progress: Progress) -> Bake {
        let (runtime, disk_cache) = (self.runtime.clone(), self.disk_cache.clone());
        Bake { runtime, disk_cache, compiled: compiled.clone(), export: export.clone(), progress }
    }
}

/// A bake that any thread can compute.
pub struct Bake {
    runtime: Arc<Runtime>,
    disk_cache: Option<DiskCache>,
    compiled: Compiled,
    export: Export,
    progress: Progress,
}

impl Bake {
    /// Computes the images of the files that are not already as they should be.
    pub fn compute(self) -> Result<ComputedBake, Diagnostic> {
        let (compiled, export, progress) = (&self.compiled, &self.export, self.progress.clone());
        if let Some(fault) = compiled.diagnostics().iter().find(|fault| fault.severity() >= export.least_fatal) {
            return Err(fault.clone().with_severity(Severity::Error));
        }
        if compiled.outputs().is_empty() {
            let error =
                Diagnostic::error(Code::UNKNOWN_OUTPUT, "the graph has no outputs, so there is nothing to bake");
            return Err(error.with_help("add one, such as `outputs: {\"height\": \"a_node\"}`"));
        }
        let (identity, backend) = (self.runtime.identity(), self.runtime.backend());
        let mut files = Vec::new();
        for (path, recipe) in export.files(compiled)? {
            let key = Key::of(&[b"file", identity.as_bytes(), recipe.key(compiled).ok_or_else(broken)?.as_bytes()]);
            let state = if recipe.file.keeps_existing() && path.exists() {
                State::Current
            } else {
                self.remembered(&path, key)
            };
            files.push(File { path, recipe, key, state });
        }
        let mut missing: Vec<&mut File> =
            files.iter_mut().filter(|file| matches!(file.state, State::Computed(_))).collect();
        let mut baked =
            Baked { files: Vec::new(), warnings: Vec::new(), stats: Stats::default(), backend, notes: Vec::new() };
        if !missing.is_empty() {
            let recipes = missing.iter().map(|file| Ok(file.recipe.clone())).collect();
            let rendered = Render::new(&self.runtime, compiled, recipes, progress.clone()).finish()?;
            for (target, file) in missing.iter_mut().enumerate() {
                file.state = State::Computed(rendered.sources(target)?.1);
            }
            (baked.stats, baked.backend, baked.notes) = (rendered.stats(), rendered.backend(), rendered.notes().into());
        }
        if let Some((preset, name)) = export.preset.zip(compiled.outputs().iter().find(|name| !has_usage(name))) {
            let known = "base_color, normal, roughness, metallic, occlusion, height, emissive and opacity";
            baked.notes.push(format!("`{name}` is written alone, since the `{preset}` preset knows only {known}"));
        }
        if export.format != Format::Exr {
            baked.notes.extend(purpose::guesses(compiled));
        }
        // What the CPU made in the GPU's stead must not be remembered as the GPU's.
        let cache = self.disk_cache.clone().filter(|_| baked.backend == backend);
        Ok(ComputedBake {
            runtime: self.runtime.clone(),
            cache,
            compiled: compiled.clone(),
            files,
            baked,
            progress,
            least_fatal: export.least_fatal,
        })
    }

    fn remembered(&self, path: &Path, key: Key) -> State {
        let cached = self.disk_cache.as_ref().and_then(|cache| {
            let digest = cache.digest(key)?;
            let is_current = path.is_file() && std::fs::read(path).is_ok_and(|bytes| Key::of(&[&bytes]) == digest);
            if is_current { Some(State::Current) } else { cache.get(key).map(State::Cached) }
        });
        cached.unwrap_or(State::Computed(Vec::new()))
    }
}

struct File {
    path: PathBuf,
    recipe: Recipe,
    key: Key,
    state: State,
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
    compiled: Compiled,
    files: Vec<File>,
    baked: Baked,
    progress: Progress,
    least_fatal: Severity,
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

impl ComputedBake {
    /// Encodes every file, and only then replaces any.
    pub fn write(mut self) -> Result<Baked, Diagnostic> {
        let staged = self.for_each_file(|file| self.stage(file));
        let (staged, blemishes): (Vec<_>, Vec<_>) = staged?.into_iter().unzip();
        for blemish in blemishes.into_iter().flatten() {
            let warning = self.explain(&blemish);
            if self.least_fatal == Severity::Warning {
                return Err(warning.with_severity(Severity::Error));
            }
            if !self.baked.warnings.contains(&warning) {
                self.baked.warnings.push(warning);
            }
        }
        self.check_cancelled()?;
        for (file, staged) in self.files.into_iter().zip(staged) {
            let written = staged.map(Staged::commit).transpose()?.is_some();
            let kept = !written && file.recipe.file.keeps_existing();
            self.baked.files.push(WrittenFile { name: file.recipe.file.name().into(), path: file.path, written, kept });
            if let State::Computed(images) = file.state {
                images.into_iter().for_each(|image| self.runtime.recycle(image));
            }
        }
        Ok(self.baked)
    }

    /// Whether there is memory to compute another graph of this size while this one is written.
    pub fn leaves_room(&self) -> bool {
        let images = self
            .files
            .iter()
            .flat_map(|file| if let State::Computed(images) = &file.state { &images[..] } else { &[] });
        let held: usize = images.flat_map(|image| image.planes()).map(size_of_val).sum();
        let encoding: u64 = self.files.iter().map(|file| self.encoding_bytes(file)).sum();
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
        let together = self.files.iter().map(|file| self.encoding_bytes(file)).sum();
        if self.runtime.make_room_for(together).is_ok() {
            return self.runtime.install(|| self.files.par_iter().map(&work).collect());
        }
        let alone = |file| {
            self.runtime.make_room_for(self.encoding_bytes(file)).map_err(|error| explain(&self.compiled, error))?;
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

    fn stage(&self, File { path, recipe, key, state }: &File) -> Result<(Option<Staged>, Vec<Blemish>), Diagnostic> {
        self.check_cancelled()?;
        let images: Vec<&Image> = match state {
            State::Current => return Ok((None, Vec::new())),
            State::Cached(bytes) => return Ok((Staged::new(path, bytes)?, Vec::new())),
            State::Computed(images) => images.iter().map(Arc::as_ref).collect(),
        };
        let encoded = recipe.file.encode(self.compiled.size(), &images);
        let encoded = encoded
            .map_err(|error| Diagnostic::error(Code::IO, format!("cannot encode `{}`: {error}", path.display())))?;
        let not_finite =
            recipe.file.sources().iter().zip(&recipe.sources).filter(|(output, _)| encoded.not_finite.contains(output));
        let mut blemishes: Vec<Blemish> = not_finite.map(|(_, source)| Blemish::NotFinite(source.clone())).collect();
        blemishes.extend(recipe.sources.first().filter(|_| encoded.translucent).cloned().map(Blemish::Translucent));
        // A file with a warning is made anew each time, so that the warning is too.
        if let Some(cache) = self.cache.as_ref().filter(|_| blemishes.is_empty()) {
            cache.put(*key, &encoded.bytes);
        }
        Ok((Staged::new(path, &encoded.bytes)?, blemishes))
    }

    fn explain(&self, blemish: &Blemish) -> Diagnostic {
        let (Blemish::NotFinite(operand) | Blemish::Translucent(operand)) = blemish;
        let last = if let Operand::Output { node, .. } = operand { *node as usize } else { usize::MAX };
        let (node, diagnostic) = match blemish {
            Blemish::NotFinite(_) => (
                first_not_finite(&self.runtime, &self.compiled, operand).unwrap_or(last),
                Diagnostic::warning(Code::NOT_FINITE, "this node is the first to make texels that are NaN or infinite")
                    .with_help("they are written as 0; look for a division by zero, or a root or logarithm of a negative number"),
            ),
            Blemish::Translucent(_) => (
                last,
                Diagnostic::warning(Code::TRANSLUCENT, "this leaves the base colour translucent: its alpha is below 1")
                    .with_help("`c * 0.8` scales alpha too; write `vec4(c.rgb * 0.8, c.a)`, or use `math/multiply`"),
            ),
        };
        self.compiled.0.flattened.origins.locate(Fault { node, diagnostic })
    }
}

//! The images that a render made, and the forms in which a host can have them.

use crate::Compiled;
use crate::recipe::{Recipe, broken};
use crate::render::{Render, explain};
use std::sync::Arc;
use texgraph_graph_model::{Code, Diagnostic, Kind};
use texgraph_images::Image;
use texgraph_runtime::{Backend, Progress, Runtime, Stats, Texels};

/// Finished images, numbered as their targets were. They stay on their back end until they are
/// asked for, and fetching one from the GPU waits for it. If that fails, `Auto` computes the image
/// again on the CPU.
pub struct Rendered {
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) compiled: Compiled,
    /// Each target's recipe and the images that it is made from, or why it was not made.
    pub(crate) images: Vec<Result<(Recipe, Vec<Texels>), Diagnostic>>,
    pub(crate) stats: Stats,
    pub(crate) backend: Backend,
    pub(crate) notes: Vec<String>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Rendered {
    /// A target's values: linear, unclamped, and with as many channels as its kind.
    pub fn image(&self, target: usize) -> Result<Arc<Image>, Diagnostic> {
        let (recipe, mut sources) = self.sources(target)?;
        if !recipe.is_packed {
            return sources.pop().ok_or_else(broken);
        }
        let sources: Vec<&Image> = sources.iter().map(Arc::as_ref).collect();
        let pack = || recipe.file.pack(recipe.size(&self.compiled), &sources);
        Ok(Arc::new(self.runtime.install(pack)))
    }

    /// A target's texels as red, green, blue and alpha bytes, encoded as its PNG file would be.
    pub fn rgba8(&self, target: usize) -> Result<Vec<u8>, Diagnostic> {
        let (recipe, sources) = self.sources(target)?;
        let sources: Vec<&Image> = sources.iter().map(Arc::as_ref).collect();
        let encode = || recipe.file.to_rgba8(recipe.size(&self.compiled), &sources);
        Ok(self.runtime.install(encode))
    }

    /// A target as a filterable texture on the session's device: `Rgba8UnormSrgb` for colour, else
    /// `Rgba8Unorm`.
    #[cfg(feature = "gpu")]
    pub fn texture(&self, target: usize) -> Result<crate::wgpu::Texture, Diagnostic> {
        use crate::wgpu::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};
        let (recipe, sources) = self.entry(target)?;
        let format = if recipe.file.is_srgb() {
            Rgba8UnormSrgb
        } else {
            Rgba8Unorm
        };
        let texture = if let [source] = &sources[..]
            && source.is_on_device()
            && let Some(packing) = recipe.file.rgba8_packing(source.channels())
        {
            self.runtime.pack_rgba8(&packing, sources, format)
        } else {
            let size = recipe.size(&self.compiled);
            self.runtime
                .upload_rgba8(size, &self.rgba8(target)?, format)
        };
        texture.map_err(|error| explain(&self.compiled, error))
    }

    /// The `f32` texture that holds an output or a node's image, with no copy, if the GPU computed
    /// it.
    #[cfg(feature = "gpu")]
    pub fn float_texture(&self, target: usize) -> Option<&crate::wgpu::Texture> {
        let (recipe, sources) = self.entry(target).ok()?;
        if recipe.is_packed {
            return None;
        }
        sources.first()?.texture()
    }

    /// The kind of a target's image, if it was made.
    pub fn kind(&self, target: usize) -> Option<Kind> {
        let (recipe, _) = self.entry(target).ok()?;
        Some(recipe.kind)
    }

    /// Whether a target was made, and [is colour](Compiled::is_color).
    pub fn is_color(&self, target: usize) -> bool {
        let entry = self.entry(target);
        entry.is_ok_and(|(recipe, _)| recipe.is_color(&self.compiled))
    }

    /// The work that it took.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    /// Where it was computed, which is never `Auto`.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// What the user should know, such as why the work fell back to the CPU.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What compiling could not see: each node whose picture turned out to be damaged, or had
    /// changed, when it was decoded. The targets that need such a node were not made.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    fn entry(&self, target: usize) -> Result<&(Recipe, Vec<Texels>), Diagnostic> {
        let Some(entry) = self.images.get(target) else {
            let message = format!("only {} targets were asked for", self.images.len());
            return Err(Diagnostic::error(Code::UNKNOWN_OUTPUT, message));
        };
        entry.as_ref().map_err(Diagnostic::clone)
    }

    /// A target's recipe, and the images that it is made from, in main memory.
    pub(crate) fn sources(&self, target: usize) -> Result<(&Recipe, Vec<Arc<Image>>), Diagnostic> {
        let (recipe, sources) = self.entry(target)?;
        let images = sources.iter().map(|texels| self.runtime.read(texels));
        let error = match images.collect() {
            Ok(images) => return Ok((recipe, images)),
            Err(error) => error,
        };
        let Some((on_cpu, _)) = self.runtime.after_failed_read(&error) else {
            return Err(explain(&self.compiled, error));
        };
        let recipes = vec![Ok(recipe.clone())];
        let again = Render::new(&on_cpu, &self.compiled, recipes, Progress::default()).finish()?;
        let (_, images) = again.sources(0)?;
        Ok((recipe, images))
    }
}

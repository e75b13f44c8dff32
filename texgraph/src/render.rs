//! Computing images, a step at a time.

use crate::recipe::{Recipe, broken};
use crate::{Compiled, Session, Target};
use std::sync::Arc;
use texgraph_compiler::{Fusion, History, Key, NoHistory, TexturePlan};
use texgraph_graph_model::{Code, Diagnostic, FlatDiagnostic, FlatNodeId, Kind, Operand, Severity};
use texgraph_images::Image;
use texgraph_runtime::{Backend, Job, Progress, RunError, Runtime, Stats, Texels};

/// A sub-graph that reads a damaged picture may have any number of instances.
const MOST_NODES_BLAMED: usize = 1000;

impl Session {
    /// Computes some targets, reusing whatever has not changed. Those that cannot be made do not stop the others.
    pub fn render(&self, compiled: &Compiled, targets: &[Target]) -> Result<Rendered, Diagnostic> {
        self.start_render(compiled, targets, Progress::default())
            .finish()
    }

    /// Like [`render`](Self::render), but does no work yet. Any thread may watch or cancel it through `progress`.
    pub fn start_render(
        &self,
        compiled: &Compiled,
        targets: &[Target],
        progress: Progress,
    ) -> Render {
        Render::new(
            &self.runtime,
            compiled,
            targets
                .iter()
                .map(|target| target.recipe(compiled))
                .collect(),
            progress,
        )
    }
}

/// Work in hand. Poll it between frames, or send it to a thread and finish it there. Dropping it abandons it.
///
/// ```
/// # use texgraph::{Graph, Options, Progress, Session, Target};
/// # let graph = Graph::parse(r#"Graph(nodes: {"n": (type: "noise/perlin")}, outputs: {"height": "n"})"#)?;
/// # let mut session = Session::default();
/// # let compiled = session.compile(graph, &Options::default().size([8, 8]));
/// let progress = Progress::default();
/// let mut render = session.start_render(&compiled, &[Target::node(["n"])], progress.clone());
/// while !render.poll() {
///     println!("{:.0}%", progress.fraction() * 100.0);
/// }
/// assert_eq!(render.finish()?.rgba8(0)?.len(), 8 * 8 * 4);
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
pub struct Render {
    runtime: Arc<Runtime>,
    compiled: Compiled,
    recipes: Vec<Result<Recipe, Diagnostic>>,
    progress: Progress,
    job: Option<Job>,
    /// How often the images that a plan counted on have been found gone.
    replans: u32,
    failure: Option<RunError>,
    bad_pictures: Vec<Diagnostic>,
}

struct Remembered<'a>(&'a Runtime);

impl History for Remembered<'_> {
    fn is_stored(&mut self, key: Key) -> bool {
        self.0.is_stored(key)
    }

    fn was_seen(&mut self, key: Key) -> bool {
        self.0.was_seen(key)
    }

    fn see(&mut self, keys: &[Key]) {
        self.0.mark_seen(keys);
    }
}

impl Render {
    pub(crate) fn new(
        runtime: &Arc<Runtime>,
        compiled: &Compiled,
        recipes: Vec<Result<Recipe, Diagnostic>>,
        progress: Progress,
    ) -> Self {
        let recipes = recipes.into_iter().map(|recipe| {
            recipe.and_then(|recipe| recipe.key(compiled).map(|_| recipe).ok_or_else(broken))
        });
        Self {
            runtime: runtime.clone(),
            compiled: compiled.clone(),
            recipes: recipes.collect(),
            progress,
            job: None,
            replans: 0,
            failure: None,
            bad_pictures: Vec::new(),
        }
    }

    /// Runs one pass, and says whether [`finish`](Self::finish) would now return at once.
    pub fn poll(&mut self) -> bool {
        if self.failure.is_some() {
            return true;
        }
        match self.advance() {
            Ok(finished) => return finished,
            Err(RunError::Replan) if self.replans < 2 => {
                (self.job, self.replans) = (None, self.replans + 1)
            }
            Err(RunError::Picture { key, message }) => self.give_up_picture(key, &message),
            Err(error) => self.failure = Some(error),
        }
        self.failure.is_some()
    }

    /// Fails the targets that need a picture, so that the others can be planned again without it.
    fn give_up_picture(&mut self, key: Key, message: &str) {
        self.job = None;
        let parts = &self.compiled.0;
        let is_bad = |reference: &str| {
            parts
                .pictures
                .get(reference)
                .is_some_and(|found| found.lazy().key() == Some(key))
        };
        let on_node = |node: usize| {
            // As with a fault found by compiling, it is an error only if an output that was asked for needs the node.
            let severity = if parts.needed[node] {
                Severity::Error
            } else {
                Severity::Warning
            };
            let diagnostic = Diagnostic::error(Code::BAD_IMAGE, message).with_severity(severity);
            parts.flattened.origins.locate(FlatDiagnostic {
                node: FlatNodeId::from_index(node),
                diagnostic,
            })
        };
        for (node, _) in parts
            .program
            .pictures()
            .filter(|(_, reference)| is_bad(reference))
            .take(MOST_NODES_BLAMED)
        {
            let diagnostic = on_node(node.index());
            if !self.bad_pictures.contains(&diagnostic) {
                self.bad_pictures.push(diagnostic);
            }
        }
        for entry in &mut self.recipes {
            let Ok(recipe) = entry else { continue };
            let plan = self
                .compiled
                .plan_for(&unnamed(&recipe.sources), &mut NoHistory);
            if let Some(need) = plan.pictures.iter().find(|need| is_bad(&need.reference)) {
                *entry = Err(on_node(need.node).with_severity(Severity::Error));
            }
        }
    }

    fn advance(&mut self) -> Result<bool, RunError> {
        let job = match &mut self.job {
            Some(job) => job,
            None => {
                let sources = self
                    .recipes
                    .iter()
                    .flatten()
                    .flat_map(|recipe| &recipe.sources);
                let wanted = unnamed(sources);
                let history: &mut dyn History = if self.replans == 0 {
                    &mut Remembered(&self.runtime)
                } else {
                    &mut NoHistory
                };
                let plan = Arc::new(self.compiled.plan_for(&wanted, history));
                self.job.insert(start(
                    &self.runtime,
                    &self.compiled,
                    plan,
                    self.progress.clone(),
                )?)
            }
        };
        self.runtime.advance(job)
    }

    /// Does whatever work is left.
    pub fn finish(mut self) -> Result<Rendered, Diagnostic> {
        while !self.poll() {}
        let job = match (self.failure, self.job) {
            (None, Some(job)) => job,
            (failure, _) => {
                return Err(explain(
                    &self.compiled,
                    failure.unwrap_or(RunError::Cancelled),
                ));
            }
        };
        let mut outputs = job.outputs().into_iter();
        let mut with_texels = |recipe: Recipe| {
            let texels = outputs.by_ref().take(recipe.sources.len()).collect();
            (recipe, texels)
        };

        Ok(Rendered {
            images: self
                .recipes
                .into_iter()
                .map(|recipe| recipe.map(&mut with_texels))
                .collect(),
            stats: job.stats(),
            backend: job.backend(),
            notes: job.notes().to_vec(),
            diagnostics: self.bad_pictures,
            runtime: self.runtime,
            compiled: self.compiled,
        })
    }
}

fn unnamed<'a>(sources: impl IntoIterator<Item = &'a Operand>) -> Vec<(String, Operand)> {
    sources
        .into_iter()
        .map(|source| (String::new(), source.clone()))
        .collect()
}

fn start(
    runtime: &Runtime,
    compiled: &Compiled,
    plan: Arc<TexturePlan>,
    progress: Progress,
) -> Result<Job, RunError> {
    let pictures = plan
        .pictures
        .iter()
        .filter_map(|need| Some(compiled.0.pictures.get(&need.reference)?.lazy()))
        .collect();
    runtime.start_lazily(plan, pictures, progress)
}

pub(crate) fn explain(compiled: &Compiled, error: RunError) -> Diagnostic {
    let (code, node) = match error {
        RunError::EndlessLoop { node } => (Code::KERNEL, Some(node)),
        RunError::Kernel { node, .. } => (Code::KERNEL, node),
        RunError::Cancelled => (Code::CANCELLED, None),
        RunError::OutOfMemory { .. } | RunError::NoThread(_) => (Code::LIMIT, None),
        _ => (Code::BACKEND, None),
    };
    let diagnostic = error.help().into_iter().fold(
        Diagnostic::error(code, error.to_string()),
        Diagnostic::with_help,
    );
    compiled.0.flattened.origins.locate(FlatDiagnostic {
        node: node.and_then(FlatNodeId::from_index),
        diagnostic,
    })
}

/// Finished images, numbered as their targets were. They stay on their back end until they are asked for.
pub struct Rendered {
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) compiled: Compiled,
    pub(crate) images: Vec<Result<(Recipe, Vec<Texels>), Diagnostic>>,
    stats: Stats,
    backend: Backend,
    notes: Vec<String>,
    diagnostics: Vec<Diagnostic>,
}

impl Rendered {
    /// A target's values: linear, unclamped, and with as many channels as its kind.
    pub fn image(&self, target: usize) -> Result<Arc<Image>, Diagnostic> {
        let (recipe, mut sources) = self.sources(target)?;
        if !recipe.is_packed {
            return sources.pop().ok_or_else(broken);
        }
        let sources: Vec<&Image> = sources.iter().map(Arc::as_ref).collect();
        Ok(Arc::new(self.runtime.install(|| {
            recipe.file.pack(self.compiled.size(), &sources)
        })))
    }

    /// A target's texels as red, green, blue and alpha bytes, encoded as its PNG file would be.
    pub fn rgba8(&self, target: usize) -> Result<Vec<u8>, Diagnostic> {
        let (recipe, sources) = self.sources(target)?;
        let sources: Vec<&Image> = sources.iter().map(Arc::as_ref).collect();
        Ok(self
            .runtime
            .install(|| recipe.file.to_rgba8(self.compiled.size(), &sources)))
    }

    /// A target as a filterable texture on the session's device: `Rgba8UnormSrgb` for colour, else `Rgba8Unorm`.
    #[cfg(feature = "gpu")]
    pub fn texture(&self, target: usize) -> Result<crate::wgpu::Texture, Diagnostic> {
        use crate::wgpu::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};
        let format = if self.entry(target)?.0.file.is_srgb() {
            Rgba8UnormSrgb
        } else {
            Rgba8Unorm
        };
        self.runtime
            .upload_rgba8(self.compiled.size(), &self.rgba8(target)?, format)
            .map_err(|error| explain(&self.compiled, error))
    }

    /// The `f32` texture that holds an output or a node's image, with no copy, if the GPU computed it.
    #[cfg(feature = "gpu")]
    pub fn float_texture(&self, target: usize) -> Option<&crate::wgpu::Texture> {
        self.entry(target)
            .ok()
            .filter(|(recipe, _)| !recipe.is_packed)?
            .1
            .first()?
            .texture()
    }

    /// The kind of a target's image, if it was made.
    pub fn kind(&self, target: usize) -> Option<Kind> {
        Some(self.entry(target).ok()?.0.kind)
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

    /// What compiling could not see: each node whose picture turned out to be damaged, or had changed, when it was
    /// decoded. The targets that need such a node were not made.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    fn entry(&self, target: usize) -> Result<&(Recipe, Vec<Texels>), Diagnostic> {
        let unknown = || {
            Diagnostic::error(
                Code::UNKNOWN_OUTPUT,
                format!("only {} targets were asked for", self.images.len()),
            )
        };
        self.images
            .get(target)
            .ok_or_else(unknown)?
            .as_ref()
            .map_err(Diagnostic::clone)
    }

    pub(crate) fn sources(&self, target: usize) -> Result<(&Recipe, Vec<Arc<Image>>), Diagnostic> {
        let (recipe, texels) = self.entry(target)?;
        let images: Result<_, _> = texels
            .iter()
            .map(|texels| self.runtime.read(texels))
            .collect();
        Ok((
            recipe,
            images.map_err(|error| explain(&self.compiled, error))?,
        ))
    }
}

/// Runs a pass per node for an operand, and gives the first flat node whose image is not finite.
pub(crate) fn first_not_finite(
    runtime: &Runtime,
    compiled: &Compiled,
    operand: &Operand,
    progress: Progress,
) -> Option<usize> {
    let plan = Arc::new(compiled.0.program.plan(
        &[(String::new(), operand.clone())],
        Fusion::PassPerNode,
        &mut NoHistory,
    ));
    let mut job = start(runtime, compiled, plan.clone(), progress).ok()?;
    for step in &plan.steps {
        let is_last = runtime.advance(&mut job).ok()?;
        for write in &step.writes {
            let is_finite =
                |image: Arc<Image>| image.planes().flatten().all(|value| value.is_finite());
            if is_last || !is_finite(runtime.read(job.resource(write.resource)?).ok()?) {
                return Some(write.node);
            }
        }
    }
    None
}

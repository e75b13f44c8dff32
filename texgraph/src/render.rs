//! Computing images, a step at a time.
//!
//! A [`Render`] plans its targets against the cache when it is first polled, and then drives the
//! runtime's job. It plans again if stored images have gone with the GPU, or if a picture turns out
//! to be damaged, in which case the targets that need the picture are left out.

use crate::handover::{Handover, release_early};
use crate::recipe::{Recipe, broken};
use crate::{Compiled, Rendered, Session, Target};
use std::sync::Arc;
use texgraph_compiler::{Fusion, Key, NoHistory, TexturePlan};
use texgraph_graph_model::{Code, Diagnostic, FlatDiagnostic, FlatNodeId, Operand, Severity};
use texgraph_runtime::{
    Backend, Foresight, Job, Planning, Progress, RunError, Runtime, Status, Texels,
};

/// A sub-graph that reads a damaged picture may have any number of instances.
const MOST_NODES_BLAMED: usize = 1000;

/// How often a render plans again after stored images have gone, before it gives up.
const MOST_REPLANS: u32 = 2;

impl Session {
    /// Computes some targets, reusing whatever has not changed. Those that cannot be made do not
    /// stop the others.
    pub fn render(&self, compiled: &Compiled, targets: &[Target]) -> Result<Rendered, Diagnostic> {
        self.start_render(compiled, targets, Progress::default())
            .finish()
    }

    /// Like [`render`](Self::render), but does no work yet. Any thread may watch or cancel it
    /// through `progress`.
    pub fn start_render(
        &self,
        compiled: &Compiled,
        targets: &[Target],
        progress: Progress,
    ) -> Render {
        let recipes = targets.iter().map(|target| target.recipe(compiled));
        Render::new(&self.runtime, compiled, recipes.collect(), progress)
            .foresight(Foresight::Stored)
    }
}

/// Work in hand. Poll it between frames, or send it to a thread and finish it there. Dropping it
/// abandons it.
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
    /// How to make each target, or why it cannot be made.
    recipes: Vec<Result<Recipe, Diagnostic>>,
    progress: Progress,
    foresight: Foresight,
    /// Whether a poll may run several passes, and targets may be taken before the end.
    is_for_bake: bool,
    /// The targets that the job is yet to hand over.
    handovers: Vec<Handover>,
    /// `None` until the targets have been planned, and when they must be planned again.
    job: Option<Job>,
    /// How often the images that a plan counted on have been found gone.
    replans: u32,
    /// What stopped the whole render.
    error: Option<RunError>,
    bad_pictures: Vec<Diagnostic>,
}

impl Render {
    pub(crate) fn new(
        runtime: &Arc<Runtime>,
        compiled: &Compiled,
        mut recipes: Vec<Result<Recipe, Diagnostic>>,
        progress: Progress,
    ) -> Self {
        for entry in &mut recipes {
            // What depends on a broken node has no key.
            if let Ok(recipe) = entry
                && recipe.key(compiled).is_none()
            {
                *entry = Err(broken());
            }
        }
        Self {
            runtime: runtime.clone(),
            compiled: compiled.clone(),
            recipes,
            progress,
            foresight: Foresight::None,
            is_for_bake: false,
            handovers: Vec::new(),
            job: None,
            replans: 0,
            error: None,
            bad_pictures: Vec::new(),
        }
    }

    /// Has it cache images for edits that may follow.
    pub(crate) fn foresight(self, foresight: Foresight) -> Self {
        Self { foresight, ..self }
    }

    /// Like [`finish`](Self::finish), in less memory: passes run together, and a target that is done
    /// early may be given to `take`, with its sources. The result then lacks it.
    pub(crate) fn finish_for_bake(
        mut self,
        mut take: impl FnMut(usize, Vec<Texels>) -> Result<(), Diagnostic>,
    ) -> Result<Rendered, Diagnostic> {
        self.is_for_bake = true;
        while self.advance() {
            let Some(job) = &self.job else { continue };
            let is_due = |handover: &mut Handover| handover.steps_run <= job.stats().passes_run;
            for handover in self.handovers.extract_if(.., is_due) {
                let sources = handover.resources.iter();
                let sources = sources.map(|&resource| job.resource(resource).cloned());
                take(
                    handover.target,
                    sources.collect::<Option<_>>().ok_or_else(broken)?,
                )?;
                self.recipes[handover.target] = Err(broken());
            }
        }
        self.finish()
    }

    /// Runs at most one pass, and says whether [`finish`](Self::finish) would now return at once.
    ///
    /// It never waits for the GPU: while that is busy, it returns `false` having done nothing. So a
    /// thread with nothing else to do should call `finish`, which sleeps meanwhile.
    pub fn poll(&mut self) -> bool {
        self.poll_status() == Status::Finished
    }

    /// Does whatever work is left, waiting for the GPU if it must.
    pub fn finish(mut self) -> Result<Rendered, Diagnostic> {
        while self.advance() {}
        let job = match (self.error, self.job) {
            (None, Some(job)) => job,
            (error, _) => {
                let error = error.unwrap_or(RunError::Cancelled);
                return Err(explain(&self.compiled, error));
            }
        };

        // The job's outputs are the sources of each recipe in turn.
        let mut outputs = job.outputs().into_iter();
        let mut images = Vec::new();
        for entry in self.recipes {
            images.push(entry.map(|recipe| {
                let texels = outputs.by_ref().take(recipe.sources.len()).collect();
                (recipe, texels)
            }));
        }
        Ok(Rendered {
            runtime: self.runtime,
            compiled: self.compiled,
            images,
            stats: job.stats(),
            backend: job.backend(),
            notes: job.notes().to_vec(),
            diagnostics: self.bad_pictures,
        })
    }

    /// Does the next piece of work, waiting for the GPU if it must, and says whether more is left.
    fn advance(&mut self) -> bool {
        loop {
            match self.poll_status() {
                Status::Pending => self.runtime.wait(),
                Status::Advanced => return true,
                Status::Finished => return false,
            }
        }
    }

    /// Polls the job and deals with its errors. A render that has failed counts as finished.
    fn poll_status(&mut self) -> Status {
        if self.error.is_some() {
            return Status::Finished;
        }
        match self.poll_job() {
            Ok(status) => return status,
            Err(RunError::Replan) if self.replans < MOST_REPLANS => self.replans += 1,
            // A plan that caches nothing for later edits may fit, or may spill.
            Err(RunError::OutOfMemory { .. }) if self.replans == 0 && self.job.is_none() => {
                self.replans += 1;
            }
            Err(RunError::Picture { key, message }) => self.give_up_picture(key, &message),
            Err(error) => {
                self.error = Some(error);
                return Status::Finished;
            }
        }
        self.job = None;
        Status::Advanced
    }

    fn poll_job(&mut self) -> Result<Status, RunError> {
        let job = match &mut self.job {
            Some(job) => job,
            None => {
                let recipes = self.recipes.iter().flatten();
                self.runtime = choose_runtime(&self.runtime, &self.compiled, recipes);
                let (job, handovers) = self.plan_and_start()?;
                self.handovers = handovers;
                self.job.insert(job)
            }
        };
        self.runtime.poll(job)
    }

    fn plan_and_start(&self) -> Result<(Job, Vec<Handover>), RunError> {
        let recipes = self.recipes.iter().flatten();
        let wanted = unnamed(recipes.flat_map(|recipe| &recipe.sources));
        let mut planning = self.runtime.planning().foresight(self.foresight);
        if self.is_for_bake {
            planning = planning.in_chains();
        }
        // Once stored images have let a plan down, the next counts on none.
        let mut plan = if self.replans == 0 {
            self.compiled.plan_for(&wanted, &mut planning)
        } else {
            planning = planning.may_spill();
            self.compiled.plan_for(&wanted, &mut NoHistory)
        };

        // A job that may spill, or fall back from a GPU, keeps its outputs to the end.
        let mut handovers = Vec::new();
        if self.is_for_bake && self.replans == 0 && self.runtime.backend() == Backend::Cpu {
            let entries = self.recipes.iter().enumerate();
            let targets =
                entries.filter_map(|(target, entry)| Some((target, entry.as_ref().ok()?)));
            handovers = release_early(&mut plan, &targets.collect::<Vec<_>>(), &self.runtime);
        }
        let progress = self.progress.clone();
        let job = start(planning, &self.compiled, Arc::new(plan), progress)?;
        Ok((job, handovers))
    }

    /// Fails the targets that need a picture, so that the others can be planned again without it.
    fn give_up_picture(&mut self, key: Key, message: &str) {
        let parts = &self.compiled.0;
        let is_bad = |reference: &str| {
            let found = parts.pictures.get(reference);
            found.is_some_and(|found| found.lazy().key() == Some(key))
        };
        let on_node = |node: usize, severity| {
            parts.flattened.origins.locate(FlatDiagnostic {
                node: FlatNodeId::from_index(node),
                diagnostic: Diagnostic::error(Code::BAD_IMAGE, message).with_severity(severity),
            })
        };

        // Report each node that reads it. As when compiling, that is an error only if an output
        // that was asked for needs the node.
        let pictures = parts.program.pictures();
        let readers = pictures.filter(|(_, reference)| is_bad(reference));
        for (node, _) in readers.take(MOST_NODES_BLAMED) {
            let severity = if parts.needed[node.index()] {
                Severity::Error
            } else {
                Severity::Warning
            };
            let diagnostic = on_node(node.index(), severity);
            if !self.bad_pictures.contains(&diagnostic) {
                self.bad_pictures.push(diagnostic);
            }
        }

        // A target needs it if a plan for that target alone does.
        for entry in &mut self.recipes {
            let Ok(recipe) = entry else { continue };
            let wanted = unnamed(&recipe.sources);
            let plan = self.compiled.plan_for(&wanted, &mut NoHistory);
            if let Some(need) = plan.pictures.iter().find(|need| is_bad(&need.reference)) {
                *entry = Err(on_node(need.node, Severity::Error));
            }
        }
    }
}

/// The runtime, held to the back end that should make these recipes' images first.
pub(crate) fn choose_runtime<'a>(
    runtime: &Arc<Runtime>,
    compiled: &Compiled,
    recipes: impl Iterator<Item = &'a Recipe>,
) -> Arc<Runtime> {
    runtime.choose(|| {
        let wanted = unnamed(recipes.flat_map(|recipe| &recipe.sources));
        compiled.plan_for(&wanted, &mut NoHistory)
    })
}

/// Operands as the planner takes its outputs. A render finds them by position, not by name.
pub(crate) fn unnamed<'a>(
    sources: impl IntoIterator<Item = &'a Operand>,
) -> Vec<(String, Operand)> {
    sources
        .into_iter()
        .map(|source| (String::new(), source.clone()))
        .collect()
}

/// Starts a plan with the pictures that compiling found for it.
pub(crate) fn start(
    planning: Planning<'_>,
    compiled: &Compiled,
    plan: Arc<TexturePlan>,
    progress: Progress,
) -> Result<Job, RunError> {
    let pictures = plan
        .pictures
        .iter()
        .filter_map(|need| Some(compiled.0.pictures.get(&need.reference)?.lazy()))
        .collect();
    planning.start(plan, pictures, progress)
}

/// The diagnostic for an error of the runtime's, on the node that caused it if one did.
pub(crate) fn explain(compiled: &Compiled, error: RunError) -> Diagnostic {
    let node = match error {
        RunError::EndlessLoop { node } => Some(node),
        RunError::Kernel { node, .. } => node,
        _ => None,
    };
    compiled.0.flattened.origins.locate(FlatDiagnostic {
        node: node.and_then(FlatNodeId::from_index),
        diagnostic: diagnostic_of(&error),
    })
}

/// The diagnostic for an error of the runtime's, which names no node yet.
pub(crate) fn diagnostic_of(error: &RunError) -> Diagnostic {
    let code = match error {
        RunError::EndlessLoop { .. } | RunError::Kernel { .. } => Code::KERNEL,
        RunError::Cancelled => Code::CANCELLED,
        RunError::OutOfMemory { .. } | RunError::NoThread(_) => Code::LIMIT,
        RunError::Spill(_) => Code::IO,
        _ => Code::BACKEND,
    };
    let diagnostic = Diagnostic::error(code, error.to_string());
    match error.help() {
        Some(help) => diagnostic.with_help(help),
        None => diagnostic,
    }
}

/// Runs a pass per node for an operand that is not finite, and gives the first flat node whose
/// image is not.
pub(crate) fn first_not_finite(
    runtime: &Runtime,
    compiled: &Compiled,
    operand: &Operand,
    progress: Progress,
) -> Option<usize> {
    let wanted = unnamed([operand]);
    let program = &compiled.0.program;
    let plan = Arc::new(program.plan(&wanted, Fusion::PassPerNode, &mut NoHistory));
    let mut job = start(runtime.planning(), compiled, plan.clone(), progress).ok()?;
    for step in &plan.steps {
        let is_last = runtime.advance(&mut job).ok()?;
        for write in &step.writes {
            if is_last {
                return Some(write.node);
            }
            let image = runtime.read(job.resource(write.resource)?).ok()?;
            if !image.planes().flatten().all(|value| value.is_finite()) {
                return Some(write.node);
            }
        }
    }
    None
}

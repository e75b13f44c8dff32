//! Computing images, a step at a time.
//!
//! A [`Render`] plans its targets against the cache when it is first polled, and then drives the
//! runtime's job. It plans again if stored images have gone with the GPU, or if a picture turns out
//! to be damaged, in which case the targets that need the picture are left out. It also does if
//! memory is short, or if a warp reads further than warps usually do.

use crate::bake::Encoders;
use crate::crop::Crop;
use crate::recipe::{Recipe, broken};
use crate::{Compiled, Rendered, Session, Target};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use texgraph_compiler::{Formula, Fusion, Key, NoHistory, TexturePlan};
use texgraph_graph_model::{Code, Diagnostic, FlatDiagnostic, FlatNodeId, Severity};
use texgraph_runtime::{
    Backend, Drain, Foresight, Job, Planning, Progress, RunError, Runtime, Sink, Status,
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
    /// Those of a bake, which may take its targets before the end.
    encoders: Option<Arc<Encoders>>,
    /// What collects each target that is a rectangle.
    crops: HashMap<usize, Arc<Crop>>,
    /// The job's drains, and so the outputs that it will lack.
    drained: Vec<Range<usize>>,
    thrift: Thrift,
    /// Whether it takes each reach that varies to be what it usually is, until one is not.
    guesses: bool,
    /// `None` until the targets have been planned, and when they must be planned again.
    job: Option<Job>,
    /// How often the images that a plan counted on have been found gone.
    replans: u32,
    /// What stopped the whole render.
    error: Option<RunError>,
    bad_pictures: Vec<Diagnostic>,
}

/// What a render gives up to fit in memory, or once stored images have let it down.
#[derive(Clone, Copy, PartialEq)]
enum Thrift {
    Nothing,
    /// It counts on no cached image, caches none for later edits, and has thin bands.
    Caching,
    /// It may also spill images to files, and so holds no encoded file meanwhile.
    Speed,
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
                *entry =
                    Err(compiled.why_broken(recipe.sources.iter().flat_map(Formula::operands)));
            }
        }
        let mut crops = HashMap::new();
        for (target, entry) in recipes.iter().enumerate() {
            if let Some(rectangle) = entry.as_ref().ok().and_then(|own| own.rectangle.clone()) {
                crops.insert(target, Arc::new(Crop::new(rectangle)));
            }
        }
        Self {
            runtime: runtime.clone(),
            compiled: compiled.clone(),
            recipes,
            progress,
            foresight: Foresight::None,
            encoders: None,
            crops,
            drained: Vec::new(),
            thrift: Thrift::Nothing,
            guesses: true,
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

    /// Has it work in less memory: passes run together, and targets may go to their encoders as they
    /// are made. The result has no images for those.
    pub(crate) fn for_bake(self, encoders: Arc<Encoders>) -> Self {
        Self {
            encoders: Some(encoders),
            ..self
        }
    }

    /// Runs at most one pass, and says whether [`finish`](Self::finish) would now return at once.
    /// Where a target is a [rectangle](Target::rectangle), it may run several.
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

        // The job's outputs are the sources of each recipe in turn, but for those that it drained.
        let mut outputs = job.outputs().into_iter();
        let mut next_source = 0;
        let mut images = Vec::new();
        for (target, entry) in self.recipes.into_iter().enumerate() {
            images.push(entry.and_then(|recipe| {
                let sources = next_source..next_source + recipe.sources.len();
                next_source = sources.end;
                let texels = match self.crops.get(&target) {
                    Some(crop) => crop.finish().ok_or_else(broken)?,
                    None if self.drained.contains(&sources) => Vec::new(),
                    None => outputs.by_ref().take(sources.len()).collect(),
                };
                Ok((recipe, texels))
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
            Err(RunError::Replan) if self.replans < MOST_REPLANS => {
                self.replans += 1;
                self.thrift = self.more_thrift().unwrap_or(self.thrift);
            }
            Err(RunError::OutOfMemory { .. })
                if self.job.is_none()
                    && let Some(thrift) = self.more_thrift() =>
            {
                self.thrift = thrift;
            }
            Err(RunError::PastReach { .. }) if self.guesses => self.guesses = false,
            Err(RunError::Picture { key, message }) => self.give_up_picture(key, &message),
            Err(error) => {
                self.error = Some(match &self.encoders {
                    Some(encoders) => encoders.with_least_need(error),
                    None => error,
                });
                return Status::Finished;
            }
        }
        self.job = None;
        Status::Advanced
    }

    fn more_thrift(&self) -> Option<Thrift> {
        match (self.thrift, &self.encoders) {
            (Thrift::Nothing, Some(_)) => Some(Thrift::Caching),
            (Thrift::Nothing, None) => Some(Thrift::Speed),
            (Thrift::Caching, Some(encoders)) if encoders.check_can_wait().is_ok() => {
                Some(Thrift::Speed)
            }
            _ => None,
        }
    }

    fn poll_job(&mut self) -> Result<Status, RunError> {
        let job = match self.job.take() {
            Some(job) => job,
            None => self.plan_and_start()?,
        };
        self.runtime.poll(self.job.insert(job))
    }

    fn plan_and_start(&mut self) -> Result<Job, RunError> {
        let recipes = self.recipes.iter().flatten();
        self.runtime = choose_runtime(&self.runtime, &self.compiled, recipes, Recipe::source_bytes);
        let wanted = self.wanted();
        let mut planning = self.runtime.planning().foresight(self.foresight);
        if self.encoders.is_some() || !self.crops.is_empty() {
            planning = planning.in_sweeps(self.guesses);
        }
        let plan = match self.thrift {
            Thrift::Nothing => self.compiled.plan_for(&wanted, &mut planning),
            _ => self.compiled.plan_for(&wanted, &mut NoHistory),
        };
        planning = match self.thrift {
            Thrift::Nothing => planning,
            Thrift::Caching => planning.in_thin_bands(),
            Thrift::Speed => planning.in_thin_bands().may_spill(),
        };

        let drains = match &self.encoders {
            Some(_) if self.thrift == Thrift::Speed => Vec::new(),
            Some(encoders) => {
                encoders.drains(&plan, self.outputs_of_targets(), self.runtime.backend())
            }
            None => self.crop_drains(),
        };
        self.drained = drains.iter().map(|drain| drain.outputs.clone()).collect();
        let progress = self.progress.clone();
        start(
            planning.draining(drains),
            &self.compiled,
            Arc::new(plan),
            progress,
        )
    }

    /// The sources of each target that can be made, in turn.
    fn wanted(&self) -> Vec<(String, Formula)> {
        let recipes = self.recipes.iter().flatten();
        unnamed(recipes.flat_map(|recipe| &recipe.sources))
    }

    /// The most memory that it would take for a bake on the CPU, with nothing cached.
    pub(crate) fn peak_memory(&self, encoders: &Encoders) -> u64 {
        let plan = self.compiled.plan_for(&self.wanted(), &mut NoHistory);
        let drains = encoders.drains(&plan, self.outputs_of_targets(), Backend::Cpu);
        self.runtime.peak_memory_in_sweeps(&plan, &drains)
    }

    /// Each target that can be made, with the positions of its sources among the plan's outputs.
    fn outputs_of_targets(&self) -> Vec<(usize, Range<usize>)> {
        let mut targets = Vec::new();
        let mut next = 0;
        for (target, entry) in self.recipes.iter().enumerate() {
            if let Ok(recipe) = entry {
                targets.push((target, next..next + recipe.sources.len()));
                next += recipe.sources.len();
            }
        }
        targets
    }

    fn crop_drains(&self) -> Vec<Drain> {
        let drain = |(target, outputs): (usize, Range<usize>)| {
            let recipe = self.recipes[target].as_ref().ok()?;
            let crop = self.crops.get(&target)?.clone();
            Some(Drain {
                outputs,
                sink: Sink::Rectangle(crop, recipe.rectangle.clone()?),
                kept_bytes: recipe.source_bytes(&self.compiled),
                working_bytes: 0,
            })
        };
        let targets = self.outputs_of_targets().into_iter();
        targets.filter_map(drain).collect()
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

/// The runtime, held to the back end that should make these recipes' images first. `read_back`
/// gives the bytes that a GPU would hand over for each.
pub(crate) fn choose_runtime<'a>(
    runtime: &Arc<Runtime>,
    compiled: &Compiled,
    recipes: impl Iterator<Item = &'a Recipe> + Clone,
    read_back: fn(&Recipe, &Compiled) -> u64,
) -> Arc<Runtime> {
    let area = |[width, height]: [u32; 2]| f64::from(width) * f64::from(height);
    let mut read_back_bytes = 0;
    let mut share_wanted: f64 = 0.0;
    for recipe in recipes.clone() {
        read_back_bytes += read_back(recipe, compiled);
        share_wanted = share_wanted.max(area(recipe.size(compiled)) / area(compiled.size()));
    }
    let plan = || {
        let wanted = unnamed(recipes.flat_map(|recipe| &recipe.sources));
        compiled.plan_for(&wanted, &mut NoHistory)
    };
    runtime.choose(plan, read_back_bytes, share_wanted)
}

/// Operands or formulas as the planner takes its outputs. A render finds them by position, not by name.
pub(crate) fn unnamed<'a, T: Clone + 'a>(
    sources: impl IntoIterator<Item = &'a T>,
) -> Vec<(String, T)> {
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
        RunError::Kernel { node, .. } | RunError::PastReach { node } => node,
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
        RunError::EndlessLoop { .. } | RunError::Kernel { .. } | RunError::PastReach { .. } => {
            Code::KERNEL
        }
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

/// Runs a pass per node for an image that is not finite, and gives the first flat node whose
/// image is not.
pub(crate) fn first_not_finite(
    runtime: &Runtime,
    compiled: &Compiled,
    image: &Formula,
    progress: Progress,
) -> Option<usize> {
    let wanted = unnamed([image]);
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

//! Baking a batch, as `bake` and `build` do: each graph is encoded while the next is computed.
//!
//! A *job* is one graph file with one variant, size, seed, UDIM tile and part of a mesh. A batch has
//! two phases:
//!
//! 1. [`plan_jobs`] compiles each variant, size and tile once, and lists the files that the jobs
//!    would write. Nothing is written until it is known that no job would replace another's file,
//!    or a file that was read.
//! 2. [`run_jobs`] is a pipeline of two stages. This thread computes a job's images while a second
//!    thread encodes and writes the images of the job before.
//!
//! At most one job is being written at a time, so files are written and reported in the jobs'
//! order, and at most two jobs' images are in memory. Where there is no room for two, the stages
//! take turns. A job with errors is skipped, and the others still bake.

use super::Context;
use super::costs::say_costs;
use super::request::{Request, Writes, differ_only_in_seed};
use crate::progress::Bar;
use crate::report::{count, milliseconds};
use crate::signals::uninterrupted;
use serde_json::{Value, json};
use std::sync::Arc;
use std::thread::{Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};
use texgraph::{Baked, Code, Compiled, ComputedBake, Diagnostic, Graph, NodeCost, SetMember};

/// What came of a batch.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) written: usize,
    pub(super) unchanged: usize,
    /// Jobs, where the others count files.
    pub(super) failed: usize,
}

/// Bakes and reports all that can be made. It gives `None` if nothing may be written.
pub(super) fn bake(context: &mut Context, requests: &[Request], profiles: bool) -> Option<Tally> {
    let mut jobs = plan_jobs(context, requests)?;
    run_jobs(context, &mut jobs, profiles);
    if profiles {
        profile_jobs(context, &mut jobs);
    }
    let graphs = jobs.iter().map(to_json).collect();
    context.report.set("graphs", graphs);

    let mut tally = Tally::default();
    for job in &jobs {
        let Some(baked) = &job.outcome.baked else {
            tally.failed += 1;
            continue;
        };
        let written = baked.files.iter().filter(|file| file.written).count();
        tally.written += written;
        tally.unchanged += baked.files.len() - written;
    }
    Some(tally)
}

struct Job<'a> {
    request: &'a Request,
    member: SetMember,
    tile: Option<u32>,
    /// `None` if there are errors, and once it is no longer needed.
    source: Option<Source>,
    outcome: Outcome,
}

impl Job<'_> {
    fn name(&self) -> String {
        let mut name = self.request.name_of(&self.member);
        if let Some(seed) = self.member.seed {
            name += &format!(", seed {seed}");
        }
        if let Some(tile) = self.tile {
            name += &format!(", tile {tile}");
        }
        name
    }
}

/// A graph file compiled for one tile and its first seed, which the jobs of all its seeds share.
#[derive(Clone)]
struct Source {
    compiled: Compiled,
    seed: Option<i64>,
    /// How long reading and compiling took.
    time: Duration,
}

/// What is known of a job so far.
#[derive(Default)]
struct Outcome {
    passes: Option<usize>,
    /// That of its mesh.
    reach: Option<f32>,
    /// Set once its files are written.
    baked: Option<Baked>,
    compile_time: Duration,
    run_time: Duration,
    write_time: Duration,
    profile: Option<Vec<NodeCost>>,
}

fn plan_jobs<'a>(context: &mut Context, requests: &'a [Request]) -> Option<Vec<Job<'a>>> {
    let mut jobs = Vec::new();
    let mut writes = Writes::default();
    for request in requests {
        let mut started = Instant::now();
        let opened = request.open(context);
        let graph = request.enter(context, opened);
        let members = request
            .set
            .members(&mut context.session, &graph.clone().unwrap_or_default());
        let members = context.report.accept(members)?;

        for seeds in members.chunk_by(differ_only_in_seed) {
            context.check_not_cancelled()?;
            let compile =
                |graph| compile_sources(context, request, graph, seeds, started, &mut writes);
            // With errors there is still a job for each seed, to stand in the report.
            let sources = match graph.as_ref().and_then(compile) {
                Some(sources) => sources.into_iter().map(Some).collect(),
                None => vec![None],
            };
            for member in seeds {
                jobs.extend(sources.iter().map(|source| Job {
                    request,
                    member: member.clone(),
                    tile: source.as_ref().and_then(|source| source.compiled.tile()),
                    source: source.clone(),
                    outcome: Outcome::default(),
                }));
            }
            started = Instant::now();
        }
    }
    context.check_not_cancelled()?;
    writes.check(context)?;
    Some(jobs)
}

/// One for each tile, or just one if the graph has no tiles.
fn compile_sources(
    context: &mut Context,
    request: &Request,
    graph: &Arc<Graph>,
    seeds: &[SetMember],
    started: Instant,
    writes: &mut Writes,
) -> Option<Vec<Source>> {
    let first = context.session.compile(graph.clone(), &seeds[0].options);
    let tiles = request.plan(context, first, seeds, writes)?;
    let time = started.elapsed() / tiles.len() as u32;
    let source = |compiled| Source {
        compiled,
        seed: seeds[0].seed,
        time,
    };
    Some(tiles.into_iter().map(source).collect())
}

fn run_jobs(context: &mut Context, jobs: &mut [Job], keeps_sources: bool) {
    let job_count = jobs.len();
    let bar = Bar::show(&mut context.report, job_count as u64, &context.progress);
    std::thread::scope(|scope| {
        let mut writing: Option<Writing> = None;
        for (number, job) in jobs.iter_mut().enumerate() {
            if context.progress.is_cancelled() {
                break;
            }
            bar.begin(number as u64, &job.name());
            if let Some(previous) = writing.take_if(|previous| !previous.may_overlap) {
                previous.finish(context);
            }
            let computed = compute(context, job);
            // A source holds on to the pictures that were decoded for it.
            if !keeps_sources {
                job.source = None;
            }
            if let Some(previous) = writing.take() {
                previous.finish(context);
            }
            if let Some(computed) = computed {
                // Asking how much memory is free takes time, so the last job does not.
                let may_overlap = number + 1 < job_count && computed.leaves_room();
                let started = Writing::start(scope, job, computed, may_overlap);
                writing = context.report.accept(started);
            }
        }
        if let Some(last) = writing {
            last.finish(context);
        }
    });
    bar.hide(&mut context.report);

    // A cancel that came too late to stop anything is not reported.
    if jobs.iter().any(|job| job.outcome.baked.is_none()) {
        context.check_not_cancelled();
    }
}

/// The first stage: a job's images, in memory.
fn compute(context: &mut Context, job: &mut Job) -> Option<ComputedBake> {
    let source = job.source.as_ref()?;
    let started = Instant::now();
    let mut compiled = source.compiled.clone();
    if job.member.seed == source.seed {
        job.outcome.compile_time = source.time;
    } else {
        let mut options = job.member.options.clone();
        if let Some(tile) = job.tile.filter(|_| compiled.tiles().len() > 1) {
            options = options.tile(tile);
        }
        context.session.set_project(job.request.project.clone());
        compiled = context.session.compile(compiled.graph().clone(), &options);
        job.request.report(context, compiled.diagnostics())?;
    }
    job.outcome.reach = compiled.mesh_reach();
    job.outcome.passes = Some(compiled.plan().steps.len() * compiled.frames().count());
    job.outcome.compile_time += started.elapsed();

    let started = Instant::now();
    let progress = context.progress.clone();
    let mut export = job.member.export.clone();
    if context.report.deny_warnings {
        export = export.deny_warnings();
    }
    let mut bake = context.session.start_bake(&compiled, &export, progress);
    // The images of every seed in a range would crowd the finished files out of the cache.
    if job.member.seed.is_some() {
        bake = bake.without_prediction();
    }
    let computed = bake.compute();
    if let Ok(computed) = &computed {
        job.outcome.write_time = computed.encoding_time();
    }
    job.outcome.run_time = started.elapsed().saturating_sub(job.outcome.write_time);
    context.report.accept(computed)
}

/// The second stage: a job whose files are being encoded and written on another thread.
struct Writing<'scope, 'a> {
    job: &'scope mut Job<'a>,
    thread: ScopedJoinHandle<'scope, (Result<Baked, Diagnostic>, Duration)>,
    /// Whether memory has room for the next job's images beside this one's.
    may_overlap: bool,
}

impl<'scope, 'a> Writing<'scope, 'a> {
    fn start(
        scope: &'scope Scope<'scope, '_>,
        job: &'scope mut Job<'a>,
        computed: ComputedBake,
        may_overlap: bool,
    ) -> Result<Self, Diagnostic> {
        let write = || {
            let started = Instant::now();
            let written = uninterrupted(|| computed.write());
            (written, started.elapsed())
        };
        match std::thread::Builder::new().spawn_scoped(scope, write) {
            Ok(thread) => Ok(Self {
                job,
                thread,
                may_overlap,
            }),
            Err(error) => {
                let message = format!("cannot start a thread: {error}");
                Err(Diagnostic::error(Code::LIMIT, message))
            }
        }
    }

    /// Waits for the files, and reports them.
    fn finish(self, context: &mut Context) {
        let (written, time) = match self.thread.join() {
            Ok(result) => result,
            Err(panic) => std::panic::resume_unwind(panic),
        };
        self.job.outcome.baked = context.report.accept(written);
        self.job.outcome.write_time += time;
        report_job(context, self.job);
    }
}

fn report_job(context: &mut Context, job: &Job) {
    let outcome = &job.outcome;
    let Some(baked) = &outcome.baked else { return };
    context.report.add_all(&baked.warnings);
    for note in &baked.notes {
        context.report.note(&format!("note: {note}"));
    }

    let name = job.name();
    let passes_run = baked.stats.passes_run;
    let passes = count(outcome.passes.unwrap_or(0).max(passes_run), "pass");
    let backend = baked.backend.name().to_uppercase();
    let time = milliseconds(outcome.compile_time + outcome.run_time + outcome.write_time);
    context.report.say(&format!(
        "{name}: ran {passes_run} of {passes} on the {backend} in {time:.0} ms"
    ));

    for file in &baked.files {
        context.written.push(file.path.clone());
        let verb = if file.written {
            "wrote"
        } else if file.kept {
            "kept"
        } else {
            "unchanged"
        };
        context
            .report
            .say(&format!("  {verb:9} {}", file.path.display()));
    }
}

/// Measures the nodes of each job that was baked, now that nothing else is running. Of a range of
/// seeds, the first stands for them all.
fn profile_jobs(context: &mut Context, jobs: &mut [Job]) {
    for job in jobs {
        let Some(source) = &job.source else { continue };
        if job.outcome.baked.is_none() || job.member.seed != source.seed {
            continue;
        }
        let profiled = context
            .session
            .profile(&source.compiled, context.progress.clone());
        if let Some(costs) = context.report.accept(profiled) {
            let costs = costs.nodes();
            let heading = format!(
                "{}: costliest nodes, each in a pass of its own on the CPU",
                job.name()
            );
            say_costs(&context.report, &heading, &costs);
            job.outcome.profile = Some(costs);
        }
    }
}

fn to_json(job: &Job) -> Value {
    let outcome = &job.outcome;
    let baked = outcome.baked.as_ref();
    let files = baked.iter().flat_map(|baked| &baked.files);
    let outputs: Value = files.map(texgraph::json::written_file).collect();
    let times = json!({
        "compile": milliseconds(outcome.compile_time),
        "run": milliseconds(outcome.run_time),
        "write": milliseconds(outcome.write_time),
    });
    json!({
        "file": job.request.set.graph().to_string_lossy(),
        "name": job.request.set.name(),
        "variant": job.member.variant,
        "size": baked.is_some().then_some(job.member.size),
        "seed": job.member.seed,
        "tile": job.tile.or(job.member.mesh_tile),
        "mesh_material": job.member.mesh_material,
        "reach": outcome.reach,
        "backend": baked.map(|baked| baked.backend.name()),
        "outputs": outputs,
        "passes": outcome.passes,
        "passes_run": baked.map(|baked| baked.stats.passes_run),
        "shaders_compiled": baked.map(|baked| baked.stats.shaders_compiled),
        "ms": baked.is_some().then_some(times),
        "profile": outcome.profile.as_deref().map(texgraph::json::node_costs),
        "notes": baked.map(|baked| &baked.notes),
    })
}

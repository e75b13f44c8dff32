//! `texgraph bake`: one graph or a batch, each encoded while the next is computed.
//!
//! A *job* is one graph file with one seed and one UDIM tile, and a *round* bakes every job once. `--watch` starts
//! another round whenever a file that the last one read has changed. A round has two phases:
//!
//! 1. [`plan_jobs`] compiles each file once and lists the files that its jobs would write. Nothing
//!    is written until it is known that no job would replace another's file, or a file that was
//!    read.
//! 2. [`run_jobs`] is a pipeline of two stages. This thread computes a job's images while a second
//!    thread encodes and writes the images of the job before.
//!
//! At most one job is being written at a time, so files are written and reported in the jobs'
//! order, and at most two jobs' images are in memory. Where there is no room for two, the stages
//! take turns. A job with errors is skipped, and the others still bake.

use super::costs::say_costs;
use super::watch::Watch;
use super::{Batch, Context, stem};
use crate::arguments::{Bake, Seeds};
use crate::progress::Bar;
use crate::report::{count, milliseconds};
use crate::signals::uninterrupted;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread::{Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};
use texgraph::{Baked, Code, Compiled, ComputedBake, Diagnostic, Export, FilesRead, NodeCost};

const MOST_SEEDS: i64 = 100_000;

pub(super) fn run(mut context: Context, arguments: &Bake) -> ExitCode {
    let mut watch = None;
    if arguments.watch {
        watch = context.report.accept(Watch::new());
    }
    loop {
        let files_read = run_round(&mut context, arguments);
        context.trim_cache();
        let status = context.report.finish();
        let Some(watch) = &mut watch else {
            return status;
        };
        if context.progress.is_cancelled() {
            return status;
        }

        let files = count(files_read.found().len(), "file");
        let mut note = format!("watching {files} (Ctrl-C stops)");
        if status != ExitCode::SUCCESS {
            note = format!("the last good files are kept; {note}");
        }
        context.report.note(&note);
        if !watch.wait(&files_read, &context.progress) {
            return ExitCode::SUCCESS;
        }
    }
}

fn run_round(context: &mut Context, arguments: &Bake) -> FilesRead {
    context.report.set("graphs", json!([]));
    if let Some(mut jobs) = plan_jobs(context, arguments) {
        run_jobs(context, arguments, &mut jobs);
        if arguments.profile {
            profile_jobs(context, &mut jobs);
        }
        context
            .report
            .set("graphs", jobs.iter().map(to_json).collect());
    }
    context.write_depfile()
}

struct Job<'a> {
    file: &'a Path,
    /// Given only if it is one of a range.
    seed: Option<i64>,
    tile: Option<u32>,
    export: Export,
    /// `None` if the file has errors.
    source: Option<Source>,
    outcome: Outcome,
}

impl Job<'_> {
    fn name(&self) -> String {
        let mut name = self.file.display().to_string();
        if let Some(seed) = self.seed {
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
    /// Set once its files are written.
    baked: Option<Baked>,
    compile_time: Duration,
    run_time: Duration,
    write_time: Duration,
    profile: Option<Vec<NodeCost>>,
}

fn plan_jobs<'a>(context: &mut Context, arguments: &'a Bake) -> Option<Vec<Job<'a>>> {
    context.load_tokens(&arguments.settings)?;
    let seeds = context.report.accept(list_seeds(arguments))?;
    let mut jobs = Vec::new();
    let mut batch = Batch::default();
    for file in &arguments.files {
        let mut sources = compile_sources(context, arguments, file, seeds[0]).unwrap_or_default();
        let mut exports = Vec::new();
        let mut paths: Vec<PathBuf> = Vec::new();
        for &seed in &seeds {
            context.check_not_cancelled()?;
            let mut export = arguments.destination.export(&stem(file), seed);
            let check = |source: &Source| export.check(&source.compiled);
            let of_tiles: Result<Vec<_>, _> = sources.iter().map(check).collect();
            match context.report.accept(of_tiles) {
                Some(of_tiles) => paths.extend(of_tiles.concat()),
                // If one job's files cannot be written, none of the graph's are.
                None => sources.clear(),
            }
            if context.report.deny_warnings {
                export = export.deny_warnings();
            }
            exports.push(export);
        }

        // A file with errors still has a job for each seed, to stand in the report.
        let mut sources: Vec<_> = sources.into_iter().map(Some).collect();
        if sources.is_empty() {
            sources.push(None);
        } else {
            batch.add(file, paths);
        }
        for (&seed, export) in seeds.iter().zip(exports) {
            for source in &sources {
                jobs.push(Job {
                    file,
                    seed,
                    tile: source.as_ref().and_then(|source| source.compiled.tile()),
                    export: export.clone(),
                    source: source.clone(),
                    outcome: Outcome::default(),
                });
            }
        }
    }
    context.check_writes(batch.writes())?;
    Some(jobs)
}

/// The `seed` of each of a file's jobs. There is at least one.
fn list_seeds(arguments: &Bake) -> Result<Vec<Option<i64>>, Diagnostic> {
    let Some(Seeds::Range(range)) = &arguments.settings.seed else {
        return Ok(vec![None]);
    };
    if range.end().saturating_sub(*range.start()) >= MOST_SEEDS {
        let message = "one run bakes at most 100,000 seeds";
        return Err(Diagnostic::error(Code::LIMIT, message));
    }
    Ok(range.clone().map(Some).collect())
}

/// One for each tile, or just one if the graph has no tiles.
fn compile_sources(
    context: &mut Context,
    arguments: &Bake,
    file: &Path,
    seed: Option<i64>,
) -> Option<Vec<Source>> {
    let started = Instant::now();
    let mut options = arguments.settings.options();
    if let Some(seed) = seed {
        options = options.seed(seed);
    }
    let graph = context.report.accept(context.session.open(file))?;
    let compiled = context.session.compile(graph, &options);
    context.report.add_all(compiled.diagnostics())?;
    let tiles = context.with_further_tiles(compiled, &arguments.settings, &options)?;
    let time = started.elapsed() / tiles.len() as u32;
    let source = |compiled| Source {
        compiled,
        seed,
        time,
    };
    Some(tiles.into_iter().map(source).collect())
}

fn run_jobs(context: &mut Context, arguments: &Bake, jobs: &mut [Job]) {
    let job_count = jobs.len();
    let bar = Bar::show(&mut context.report, job_count as u64, &context.progress);
    std::thread::scope(|scope| {
        let mut writing: Option<Writing> = None;
        for (number, job) in jobs.iter_mut().enumerate() {
            if context.progress.is_cancelled() {
                break;
            }
            bar.begin(number as u64, &job.file.to_string_lossy());
            if let Some(previous) = writing.take_if(|previous| !previous.may_overlap) {
                previous.finish(context);
            }
            let computed = compute(context, arguments, job);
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
fn compute(context: &mut Context, arguments: &Bake, job: &mut Job) -> Option<ComputedBake> {
    let source = job.source.as_ref()?;
    let started = Instant::now();
    let mut compiled = source.compiled.clone();
    match job.seed {
        Some(seed) if job.seed != source.seed => {
            let mut options = arguments.settings.options().seed(seed);
            if let Some(tile) = job.tile.filter(|_| compiled.tiles().len() > 1) {
                options = options.tile(tile);
            }
            compiled = context.session.compile(compiled.graph().clone(), &options);
            context.report.add_all(compiled.diagnostics())?;
        }
        _ => job.outcome.compile_time = source.time,
    }
    job.outcome.passes = Some(compiled.plan().steps.len());
    job.outcome.compile_time += started.elapsed();

    let started = Instant::now();
    let progress = context.progress.clone();
    let mut bake = context.session.start_bake(&compiled, &job.export, progress);
    // The images of every seed in a range would crowd the finished files out of the cache.
    if job.seed.is_some() {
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
        if job.outcome.baked.is_none() || job.seed != source.seed {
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
        "file": job.file.to_string_lossy(),
        "seed": job.seed,
        "tile": job.tile,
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

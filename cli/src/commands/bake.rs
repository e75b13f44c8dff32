//! `texgraph bake`: one graph or a batch, each encoded while the next is computed.

use super::{Batch, Context, stem};
use crate::arguments::{Bake, Seeds};
use crate::progress::Bar;
use crate::report::{count, milliseconds};
use crate::signals::uninterrupted;
use serde_json::{Value, json};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use texgraph::{Baked, Code, Compiled, Diagnostic, DiskCache, Export, FilesRead, Progress};

const MOST_SEEDS: i64 = 100_000;

pub(super) fn run(
    mut context: Context,
    arguments: &Bake,
    cache: Option<DiskCache>,
    progress: &Progress,
) -> ExitCode {
    let mut watch = arguments
        .watch
        .then(super::watch::Watch::new)
        .and_then(|watch| context.report.accept(watch));
    loop {
        let files_read = round(&mut context, arguments, progress);
        cache.iter().for_each(DiskCache::trim);
        let status = context.report.finish();
        let Some(watch) = watch.as_mut().filter(|_| !progress.is_cancelled()) else {
            return status;
        };
        let kept = if status == ExitCode::SUCCESS {
            ""
        } else {
            "the last good files are kept; "
        };
        context.report.note(&format!(
            "{kept}watching {} (Ctrl-C stops)",
            count(files_read.found().len(), "file")
        ));
        if !watch.wait(&files_read, progress) {
            return ExitCode::SUCCESS;
        }
    }
}

/// One graph file with one seed.
struct Job<'a> {
    file: &'a Path,
    seed: Option<i64>,
    export: Export,
    /// The file compiled for its first seed, and how long reading and compiling took. With errors there is none.
    first: Option<(Compiled, Duration)>,
    is_first: bool,
}

#[derive(Default)]
struct Outcome {
    baked: Option<Baked>,
    passes: Option<usize>,
    /// Compiling, running and writing.
    times: [Duration; 3],
}

fn round(context: &mut Context, arguments: &Bake, progress: &Progress) -> FilesRead {
    context.report.set("graphs", json!([]));
    if let Some(jobs) = jobs(context, arguments, progress) {
        bake_all(context, arguments, &jobs, progress);
    }
    context.write_depfile()
}

/// Compiles each file once, and makes sure that no job would write a file that any job reads or another writes.
fn jobs<'a>(
    context: &mut Context,
    arguments: &'a Bake,
    progress: &Progress,
) -> Option<Vec<Job<'a>>> {
    context.load_tokens(&arguments.settings)?;
    let seeds: Vec<Option<i64>> = match &arguments.settings.seed {
        Some(Seeds::Range(range)) if range.end().saturating_sub(*range.start()) >= MOST_SEEDS => {
            context.report.complain([&Diagnostic::error(
                Code::LIMIT,
                "one run bakes at most 100,000 seeds",
            )]);
            return None;
        }
        Some(Seeds::Range(range)) => range.clone().map(Some).collect(),
        _ => vec![None],
    };
    let mut jobs = Vec::new();
    let mut batch = Batch::default();
    for file in &arguments.files {
        let mut first = compile_first(context, arguments, file, seeds[0]);
        let mut paths = Vec::new();
        let mut exports = Vec::new();
        for &seed in &seeds {
            if progress.is_cancelled() {
                return context.report.accept(Err(cancelled()));
            }
            let export = arguments.destination.export(&stem(file), seed);
            if let Some((compiled, _)) = &first {
                match context.report.accept(export.check(compiled)) {
                    Some(own) => paths.extend(own),
                    None => first = None,
                }
            }
            exports.push(if context.report.deny_warnings {
                export.deny_warnings()
            } else {
                export
            });
        }
        if first.is_some() {
            batch.add(file, paths);
        }
        for (&seed, export) in seeds.iter().zip(exports) {
            jobs.push(Job {
                file,
                seed,
                export,
                first: first.clone(),
                is_first: seed == seeds[0],
            });
        }
    }
    context.check_writes(batch.writes())?;
    Some(jobs)
}

/// A file compiled for its first seed, unless it has errors, and how long that took.
fn compile_first(
    context: &mut Context,
    arguments: &Bake,
    file: &Path,
    seed: Option<i64>,
) -> Option<(Compiled, Duration)> {
    let started = Instant::now();
    let options = seed
        .into_iter()
        .fold(arguments.settings.options(), texgraph::Options::seed);
    let graph = context.report.accept(context.session.open(file))?;
    let compiled = context.session.compile(graph, &options);
    context
        .report
        .complain(compiled.diagnostics())
        .then(|| (compiled, started.elapsed()))
}

fn bake_all(context: &mut Context, arguments: &Bake, jobs: &[Job], progress: &Progress) {
    let bar = Bar::show(&mut context.report, jobs.len() as u64, progress);
    let mut outcomes: Vec<Outcome> = Vec::new();
    std::thread::scope(|scope| {
        let mut writing: Option<std::thread::ScopedJoinHandle<_>> = None;
        let mut may_overlap = false;
        for position in 0..=jobs.len() {
            let mut outcome = Outcome::default();
            let job = jobs.get(position).filter(|_| !progress.is_cancelled());
            job.inspect(|job| bar.begin(position as u64, &job.file.to_string_lossy()));
            let mut finish_writing = |context: &mut Context| {
                let Some(thread) = writing.take() else { return };
                let (written, time) = thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                let earlier = &mut outcomes[position - 1];
                earlier.baked = context.report.accept(written);
                earlier.times[2] = time;
                announce(context, &jobs[position - 1], earlier);
            };
            if !may_overlap {
                finish_writing(context);
            }
            let computed =
                job.and_then(|job| compute(context, arguments, job, progress, &mut outcome));
            finish_writing(context);
            may_overlap = position + 1 < jobs.len()
                && computed
                    .as_ref()
                    .is_some_and(texgraph::ComputedBake::leaves_room);
            writing = computed.and_then(|bake| {
                let write = || {
                    let started = Instant::now();
                    (uninterrupted(|| bake.write()), started.elapsed())
                };
                let thread = std::thread::Builder::new().spawn_scoped(scope, write);
                let no_thread = |error| {
                    Diagnostic::error(Code::LIMIT, format!("cannot start a thread: {error}"))
                };
                context.report.accept(thread.map_err(no_thread))
            });
            outcomes.push(outcome);
        }
    });
    bar.hide(&mut context.report);
    outcomes.pop();
    if progress.is_cancelled() && outcomes.iter().any(|outcome| outcome.baked.is_none()) {
        context.report.complain([&cancelled()]);
    }
    context.report.set(
        "graphs",
        jobs.iter()
            .zip(&outcomes)
            .map(|(job, outcome)| to_json(job, outcome))
            .collect(),
    );
}

fn cancelled() -> Diagnostic {
    Diagnostic::error(Code::CANCELLED, "the work was cancelled")
}

fn compute(
    context: &mut Context,
    arguments: &Bake,
    job: &Job,
    progress: &Progress,
    outcome: &mut Outcome,
) -> Option<texgraph::ComputedBake> {
    let (started, (mut compiled, mut earlier)) = (Instant::now(), job.first.clone()?);
    if let (Some(seed), false) = (job.seed, job.is_first) {
        (compiled, earlier) = (
            context.session.compile(
                compiled.graph().clone(),
                &arguments.settings.options().seed(seed),
            ),
            Duration::ZERO,
        );
        context
            .report
            .complain(compiled.diagnostics())
            .then_some(())?;
    }
    outcome.passes = Some(compiled.plan().steps.len());
    outcome.times[0] = earlier + started.elapsed();
    let started = Instant::now();
    let bake = context
        .session
        .start_bake(&compiled, &job.export, progress.clone())
        .compute();
    outcome.times[1] = started.elapsed();
    context.report.accept(bake)
}

fn announce(context: &mut Context, job: &Job, outcome: &Outcome) {
    let Some(baked) = &outcome.baked else { return };
    context.report.complain(&baked.warnings);
    baked
        .notes
        .iter()
        .for_each(|note| context.report.note(&format!("note: {note}")));
    context.report.say(&format!(
        "{}{}: ran {} of {} on the {} in {:.0} ms",
        job.file.display(),
        job.seed
            .map_or(String::new(), |seed| format!(", seed {seed}")),
        baked.stats.passes_run,
        count(
            outcome.passes.unwrap_or(0).max(baked.stats.passes_run),
            "pass"
        ),
        baked.backend.name().to_uppercase(),
        milliseconds(outcome.times.iter().sum()),
    ));
    for file in &baked.files {
        context.wrote(&file.path);
        context.report.say(&format!(
            "  {:9} {}",
            if file.written {
                "wrote"
            } else if file.kept {
                "kept"
            } else {
                "unchanged"
            },
            file.path.display()
        ));
    }
}

fn to_json(
    job: &Job,
    Outcome {
        baked,
        passes,
        times,
    }: &Outcome,
) -> Value {
    let files = baked.iter().flat_map(|baked| &baked.files);
    let outputs: Vec<Value> = files
        .map(|file| json!({"name": file.name, "path": file.path.to_string_lossy(), "written": file.written}))
        .collect();
    let [compile, run, write] = times.map(milliseconds);
    json!({
        "file": job.file.to_string_lossy(),
        "seed": job.seed,
        "backend": baked.as_ref().map(|baked| baked.backend.name()),
        "outputs": outputs,
        "passes": passes,
        "passes_run": baked.as_ref().map(|baked| baked.stats.passes_run),
        "shaders_compiled": baked.as_ref().map(|baked| baked.stats.shaders_compiled),
        "ms": baked.as_ref().map(|_| json!({"compile": compile, "run": run, "write": write})),
        "notes": baked.as_ref().map(|baked| &baked.notes),
    })
}

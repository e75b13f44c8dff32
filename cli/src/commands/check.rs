//! `texgraph check`: everything that a bake does short of running.

use super::{Batch, Context, stem};
use crate::arguments::{Check, Settings};
use crate::report::{count, milliseconds};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::time::Instant;
use texgraph::{Compiled, Export, Options};

pub(super) fn run(context: &mut Context, arguments: &Check) -> Option<()> {
    context.report.set("graphs", json!([]));
    let options = context.options(&arguments.settings)?;
    let mut graphs = Vec::new();
    let mut batch = Batch::default();
    for file in &arguments.files {
        context.check_not_cancelled()?;
        let export = arguments.destination.export(&stem(file), None);
        graphs.push(check_file(
            context,
            file,
            &arguments.settings,
            &options,
            &export,
            &mut batch,
        ));
    }
    context.report.set("graphs", graphs.into());

    // Graphs that are checked together need not be baked together, unless a folder is named.
    if arguments.destination.out.is_some() {
        context.check_writes(batch.writes())?;
    }
    Some(())
}

/// Gives the file's entry in the JSON, and adds what it would write to the batch.
fn check_file(
    context: &mut Context,
    file: &Path,
    settings: &Settings,
    options: &Options,
    export: &Export,
    batch: &mut Batch,
) -> Value {
    let name = file.to_string_lossy();
    let started = Instant::now();
    let Some(graph) = context.report.accept(context.session.open(file)) else {
        return json!({"file": name, "flat_nodes": null, "passes": null, "ms": null});
    };
    let parse_time = started.elapsed();
    let compiled = context.session.compile(graph, options);
    let plan = compiled.plan();
    let plan_errors = compiled.validate(&plan);
    let compile_time = started.elapsed() - parse_time - compiled.flatten_time();

    let mut passes = None;
    let diagnostics = compiled.diagnostics().iter().chain(&plan_errors);
    if context.report.add_all(diagnostics).is_some()
        && let Some(paths) = paths_of_every_tile(context, &compiled, settings, options, export)
    {
        batch.add(file, paths);
        passes = Some(plan.steps.len());
        let nodes = count(compiled.flat_node_count(), "node");
        let steps = count(plan.steps.len(), "pass");
        context.report.say(&format!("{name}: {nodes} in {steps}"));
    }
    json!({
        "file": name,
        "flat_nodes": compiled.flat_node_count(),
        "passes": passes,
        "ms": {
            "parse": milliseconds(parse_time),
            "flatten": milliseconds(compiled.flatten_time()),
            "compile": milliseconds(compile_time),
        },
    })
}

fn paths_of_every_tile(
    context: &mut Context,
    first: &Compiled,
    settings: &Settings,
    options: &Options,
    export: &Export,
) -> Option<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for compiled in context.with_further_tiles(first.clone(), settings, options)? {
        paths.extend(context.report.accept(export.check(&compiled))?);
    }
    Some(paths)
}

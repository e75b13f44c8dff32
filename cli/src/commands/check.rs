//! `texgraph check`.

use super::{Batch, Context, stem};
use crate::arguments::Check;
use crate::report::{count, milliseconds};
use serde_json::{Value, json};
use std::path::Path;
use std::time::Instant;
use texgraph::{Export, Options};

pub(super) fn run(context: &mut Context, arguments: &Check) -> Option<()> {
    context.report.set("graphs", json!([]));
    let options = context.options(&arguments.settings)?;
    let mut graphs = Vec::new();
    let mut batch = Batch::default();
    for file in &arguments.files {
        let export = arguments.destination.export(&stem(file), None);
        let unread = || json!({"file": file.to_string_lossy(), "flat_nodes": null, "passes": null, "ms": null});
        graphs.push(check(context, file, &options, &export, &mut batch).unwrap_or_else(unread));
    }
    context.report.set("graphs", graphs.into());

    // Graphs that are checked together need not be baked together, unless a folder is named for them.
    if arguments.destination.out.is_some() {
        context.check_writes(batch.writes())?;
    }
    Some(())
}

fn check(
    context: &mut Context,
    file: &Path,
    options: &Options,
    export: &Export,
    batch: &mut Batch,
) -> Option<Value> {
    let started = Instant::now();
    let graph = context.report.accept(context.session.open(file))?;
    let parse = started.elapsed();
    let compiled = context.session.compile(graph, options);
    let plan = compiled.plan();
    let faults = compiled.validate(&plan);
    let compile = started.elapsed() - parse - compiled.flatten_time();
    let is_sound = context
        .report
        .complain(compiled.diagnostics().iter().chain(&faults));
    let mut passes = None;
    if is_sound && let Some(paths) = context.report.accept(export.check(&compiled)) {
        batch.add(file, paths);
        passes = Some(plan.steps.len());
    }
    if let Some(passes) = passes {
        context.report.say(&format!(
            "{}: {} in {}",
            file.display(),
            count(compiled.flat_node_count(), "node"),
            count(passes, "pass")
        ));
    }
    let [parse, flatten, compile] = [parse, compiled.flatten_time(), compile].map(milliseconds);
    let times = json!({"parse": parse, "flatten": flatten, "compile": compile});
    Some(
        json!({"file": file.to_string_lossy(), "flat_nodes": compiled.flat_node_count(), "passes": passes, "ms": times}),
    )
}

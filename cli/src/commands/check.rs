//! `texgraph check`: everything that a bake or a build does short of running.

use super::Context;
use super::request::{Request, Writes, differ_only_in_seed};
use crate::arguments::Check;
use crate::report::{count, milliseconds};
use serde_json::{Value, json};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use texgraph::{Diagnostic, Graph, Project, SetMember};

pub(super) fn run(context: &mut Context, arguments: &Check) -> Option<()> {
    context.report.set("graphs", json!([]));
    context.refuse_range_of_seeds(&arguments.settings)?;
    context.load_tokens(arguments.settings.tokens.as_deref())?;
    let mut graphs = Vec::new();
    let mut writes = Writes::default();
    for file in &arguments.files {
        context.check_not_cancelled()?;
        let opened = Opened::new(context, file);
        if opened.is_project() {
            check_project(context, file, arguments, &mut graphs);
        } else {
            let request =
                Request::of_flags(context, file, &arguments.destination, &arguments.settings);
            graphs.extend(check_request(
                context,
                &request,
                opened,
                arguments,
                &mut writes,
            ));
        }
    }
    context.report.set("graphs", graphs.into());

    // Graphs that are checked together need not be baked together, unless a folder is named.
    if arguments.destination.out.is_some() {
        writes.check(context)?;
    }
    Some(())
}

/// A file, read as a graph.
struct Opened {
    graph: Result<Arc<Graph>, Diagnostic>,
    time: Duration,
}

impl Opened {
    fn new(context: &Context, file: &Path) -> Self {
        let started = Instant::now();
        Self {
            graph: context.session.open(file).map(Arc::new),
            time: started.elapsed(),
        }
    }

    fn is_project(&self) -> bool {
        let span = match &self.graph {
            Ok(graph) if graph.faults.is_empty() => return false,
            Ok(graph) => &graph.span,
            Err(error) => error.span(),
        };
        span.source().is_some_and(Project::is_in)
    }
}

/// Checks a project's bakes as one batch, and adds their entries to the JSON.
fn check_project(
    context: &mut Context,
    file: &Path,
    arguments: &Check,
    graphs: &mut Vec<Value>,
) -> Option<()> {
    let project = context.open_project(file)?;
    let mut writes = Writes::default();
    for request in Request::of_project(&project) {
        context.check_not_cancelled()?;
        let opened = Opened::new(context, request.set.graph());
        graphs.extend(check_request(
            context,
            &request,
            opened,
            arguments,
            &mut writes,
        ));
    }
    writes.check(context)
}

/// Gives an entry of the JSON for each variant and size, and adds what they would write.
fn check_request(
    context: &mut Context,
    request: &Request,
    opened: Opened,
    arguments: &Check,
    writes: &mut Writes,
) -> Vec<Value> {
    let file = request.set.graph().to_string_lossy();
    let Some(graph) = request.enter(context, opened.graph) else {
        return vec![json!({
            "file": file, "variant": null, "size": null, "flat_nodes": null, "passes": null,
            "seams": null, "ms": null,
        })];
    };
    let members = request.set.members(&mut context.session, &graph);
    let members = context.report.accept(members);
    let mut entries = Vec::new();
    for seeds in members.unwrap_or_default().chunk_by(differ_only_in_seed) {
        let mut entry = check_member(context, request, &graph, seeds, writes);
        entry["ms"]["parse"] = milliseconds(opened.time).into();
        if arguments.seams {
            entry["seams"] = check_seams(context, request, &graph, &seeds[0]).into();
        }
        entries.push(entry);
    }
    entries
}

/// Checks members that differ only in their seeds, of which the first stands for them all.
fn check_member(
    context: &mut Context,
    request: &Request,
    graph: &Arc<Graph>,
    seeds: &[SetMember],
    writes: &mut Writes,
) -> Value {
    let member = &seeds[0];
    let started = Instant::now();
    let compiled = context.session.compile(graph.clone(), &member.options);
    let plan = compiled.plan();
    let plan_errors = compiled.validate(&plan);
    let compile_time = started.elapsed() - compiled.flatten_time();

    let mut passes = None;
    let diagnostics = compiled.diagnostics().iter().chain(&plan_errors);
    if request.report(context, diagnostics).is_some()
        && request
            .plan(context, compiled.clone(), seeds, writes)
            .is_some()
    {
        passes = Some(plan.steps.len());
        let name = request.name_of(member);
        let nodes = count(compiled.flat_node_count(), "node");
        let steps = count(plan.steps.len(), "pass");
        context.report.say(&format!("{name}: {nodes} in {steps}"));
    }
    json!({
        "file": request.set.graph().to_string_lossy(),
        "variant": member.variant,
        "size": member.size,
        "flat_nodes": compiled.flat_node_count(),
        "passes": passes,
        "seams": null,
        "ms": {
            "parse": null,
            "flatten": milliseconds(compiled.flatten_time()),
            "compile": milliseconds(compile_time),
        },
    })
}

/// Reports the seams of a member, and gives them as JSON. One with errors is not searched.
fn check_seams(
    context: &mut Context,
    request: &Request,
    graph: &Arc<Graph>,
    member: &SetMember,
) -> Option<Value> {
    let session = &mut context.session;
    let compiled = session.compile(graph.clone(), &member.options);
    if compiled.has_errors() {
        return None;
    }
    let seams = session.find_seams(graph.clone(), &member.options, &context.progress);
    let seams = context.report.accept(seams)?;
    request.report(context, seams.iter().map(|seam| &seam.diagnostic));

    let verdict = match seams.len() {
        0 if !compiled.is_meant_to_tile() => "not meant to tile, so not searched for seams".into(),
        0 => "no seams".into(),
        found => count(found, "seam"),
    };
    let name = request.name_of(member);
    context.report.say(&format!("{name}: {verdict}"));
    Some(seams.iter().map(texgraph::json::seam).collect())
}

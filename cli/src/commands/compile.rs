//! `texgraph flatten` and `texgraph compile`: the stages between a graph and its images, written out.

use super::{Context, stem};
use crate::arguments::OneGraph;
use crate::signals::uninterrupted;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;
use texgraph::plan::{Dispatch, Step, TexturePlan};
use texgraph::{Compiled, Name, save_file};

pub(super) fn flatten(context: &mut Context, graph: &OneGraph) -> Option<()> {
    context.report.declare(&["graph"]);
    let text = context.compile(graph)?.to_flat_graph().to_ron();
    context.report.say(text.trim_end());
    context.report.set("graph", text.into());
    Some(())
}

pub(super) fn run(context: &mut Context, graph: &OneGraph, folder: &Path) -> Option<()> {
    context.report.declare(&["plan", "shaders", "passes"]);
    let compiled = context.compile(graph)?;
    let (plan, stem) = (compiled.plan(), stem(&graph.file));
    context
        .report
        .complain(&compiled.validate(&plan))
        .then_some(())?;

    let mut files = vec![(
        folder.join(format!("{stem}.plan.json")),
        format!("{:#}\n", with_origins(&compiled, &plan)),
    )];
    for (number, step) in plan.steps.iter().enumerate() {
        // The bands of a fused pass share their shader.
        let parts = if step.algorithm.is_some() {
            &step.dispatches[..]
        } else {
            &step.dispatches[..1]
        };
        for (part, dispatch) in parts.iter().enumerate() {
            let part = if parts.len() > 1 {
                format!("_{part}")
            } else {
                String::new()
            };
            let path = folder.join(format!("{stem}_{number:03}{part}.wgsl"));
            files.push((path, commented(&compiled, &plan, step, dispatch)));
        }
    }
    let roles = std::iter::once("the plan").chain(std::iter::repeat("a shader"));
    context.check_writes(roles.zip(files.iter().map(|(path, _)| path.as_path())))?;

    for (path, text) in &files {
        context
            .report
            .accept(uninterrupted(|| save_file(path, text.as_bytes())))?;
        context.wrote(path);
        context.report.say(&path.to_string_lossy());
    }
    let mut paths = files
        .iter()
        .map(|(path, _)| Value::from(path.to_string_lossy()));
    context.report.set("plan", paths.next().into());
    context.report.set("shaders", paths.collect());
    context.report.set("passes", plan.steps.len().into());
    Some(())
}

/// The plan, with the path of ids behind each flat node that it names.
fn with_origins(compiled: &Compiled, plan: &TexturePlan) -> Value {
    let path = |node: usize| {
        (
            node.to_string(),
            compiled
                .path_of(node)
                .iter()
                .map(Name::as_str)
                .collect::<Value>(),
        )
    };
    let mut object = json!(plan);
    object["origins"] = Value::Object(
        plan.steps
            .iter()
            .flat_map(|step| &step.nodes)
            .map(|node| path(node.node))
            .collect(),
    );
    object
}

/// A shader with each node named beside its call, on the lines that the plan gives.
fn commented(compiled: &Compiled, plan: &TexturePlan, step: &Step, dispatch: &Dispatch) -> String {
    // Quoting keeps a line break in an id from ending the comment.
    let name = |node: usize| format!("{:?}", compiled.path_of(node).join("/"));
    let callers: HashMap<u32, usize> = step
        .nodes
        .iter()
        .map(|node| (node.call.max(1), node.node))
        .collect();
    let line = |(text, number): (&str, u32)| match callers.get(&number) {
        Some(&node) => format!("{text} // Node {}\n", name(node)),
        None => format!("{text}\n"),
    };
    plan.shaders[dispatch.shader]
        .lines()
        .zip(1..)
        .map(line)
        .collect()
}

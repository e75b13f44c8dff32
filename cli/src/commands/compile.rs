//! `texgraph flatten` and `texgraph compile`: the stages between a graph and its images, written
//! out.

use super::{Context, stem};
use crate::arguments::OneGraph;
use serde_json::json;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use texgraph::Compiled;
use texgraph::plan::{Step, TexturePlan};

pub(super) fn flatten(context: &mut Context, arguments: &OneGraph) -> Option<()> {
    context.report.declare(&["graph"]);
    let text = context.compile(arguments)?.to_flat_graph().to_ron();
    context.report.say(text.trim_end());
    context.report.set("graph", text.into());
    Some(())
}

pub(super) fn run(context: &mut Context, arguments: &OneGraph, folder: &Path) -> Option<()> {
    context.report.declare(&["plan", "shaders", "passes"]);
    let (graph, options) = context.open(arguments)?;
    let compiled = context.session.compile(graph, &options);
    context.report.add_all(compiled.diagnostics())?;
    let plan = context.session.export_plan(&compiled, &options);
    context.check_not_cancelled()?;
    context.report.add_all(&compiled.validate(&plan))?;

    let stem = stem(&arguments.file);
    let plan_path = folder.join(format!("{stem}.plan.json"));
    let shaders = shader_files(&compiled, &plan, folder, &stem);
    let mut writes = vec![("the plan", plan_path.as_path())];
    for shader in &shaders {
        writes.push(("a shader", &shader.path));
    }
    let drawings = drawing_files(&compiled, &plan, folder);
    for (path, _) in &drawings {
        writes.push(("a drawing", path));
    }
    context.check_writes(writes)?;

    let plan_text = format!("{:#}\n", json!(plan));
    context.save(&plan_path, plan_text.as_bytes())?;
    for shader in &shaders {
        context.save(&shader.path, shader.text.as_bytes())?;
    }
    for (path, png) in &drawings {
        context.save(path, png)?;
    }
    let shader_paths = shaders.iter().map(|shader| shader.path.to_string_lossy());
    context
        .report
        .set("plan", plan_path.to_string_lossy().into());
    context.report.set("shaders", shader_paths.collect());
    context.report.set("passes", plan.steps.len().into());
    Some(())
}

/// The pictures that no host could find for itself, each named after its reference.
fn drawing_files(
    compiled: &Compiled,
    plan: &TexturePlan,
    folder: &Path,
) -> Vec<(PathBuf, Vec<u8>)> {
    let file = |reference: &str| {
        let name = format!("{}.png", reference.replace(':', "_"));
        Some((folder.join(name), compiled.drawn_png(reference)?))
    };
    let needs = plan.pictures.iter();
    needs.filter_map(|need| file(&need.reference)).collect()
}

struct ShaderFile {
    path: PathBuf,
    text: String,
}

fn shader_files(
    compiled: &Compiled,
    plan: &TexturePlan,
    folder: &Path,
    stem: &str,
) -> Vec<ShaderFile> {
    let mut files = Vec::new();
    for (number, step) in plan.steps.iter().enumerate() {
        // The bands of a fused pass share their shader.
        let dispatches = match step.algorithm {
            Some(_) => &step.dispatches[..],
            None => &step.dispatches[..1],
        };
        for (part, dispatch) in dispatches.iter().enumerate() {
            let name = match dispatches.len() {
                1 => format!("{stem}_{number:03}.wgsl"),
                _ => format!("{stem}_{number:03}_{part}.wgsl"),
            };
            files.push(ShaderFile {
                path: folder.join(name),
                text: with_node_names(compiled, step, &plan.shaders[dispatch.shader]),
            });
        }
    }
    files
}

/// A shader with each node named beside its call, on the lines that the plan gives.
fn with_node_names(compiled: &Compiled, step: &Step, shader: &str) -> String {
    let mut node_on_line = HashMap::new();
    for node in &step.nodes {
        // A whole-image node has no call, so it is named on the first line.
        node_on_line.insert(node.call.max(1), node.node);
    }
    let mut text = String::new();
    for (number, line) in (1..).zip(shader.lines()) {
        text += line;
        if let Some(&node) = node_on_line.get(&number) {
            // Quoting keeps a line break in an id from ending the comment.
            text += &format!(" // Node {:?}", compiled.path_of(node).join("/"));
        }
        text.push('\n');
    }
    text
}

//! The inspector for the graph itself.

use super::rows::{self, drop_down, middle, refusal, row, section, setting, text_setting};
use super::{inputs, outputs, types, variants};
use crate::commands::Command;
use crate::workspace::{Scope, Workspace};
use egui::{RichText, Ui};
use texgraph::{Diagnostic, Edges, Port};

pub(super) fn show(ui: &mut Ui, workspace: &mut Workspace, commands: &mut Vec<Command>) {
    let graph = workspace.graph();
    let is_top = workspace.instance.is_empty();
    let is_editable = workspace.is_editable();
    if let Scope::Subgraph(name) = workspace.scope() {
        setting(ui, "sub-graph", |ui| {
            types::name_field(ui, workspace, "Type name", &name)
        });
    }
    if let Some(doc) = rows::doc_field(
        ui,
        workspace,
        "graph doc",
        &graph.doc,
        "What this graph makes",
    ) {
        workspace.change(|edit| {
            edit.graph_mut().doc = doc;
            Ok(())
        });
    }

    let has_values = !graph.inputs.is_empty() || !graph.variants.is_empty();
    // What was being typed when another variant is clicked belongs to the one before.
    let variant = variants::active(workspace, &graph);
    if is_top && has_values {
        section(ui, "Variants", true, |ui| variants::show(ui, workspace));
    }
    inputs::show(ui, workspace, commands, variant);
    section(ui, "Outputs", is_editable, |ui| {
        outputs::show(ui, workspace)
    });
    section(ui, "Graph", is_editable, |ui| {
        if is_top {
            show_size_and_seed(ui, workspace);
        }
        show_edges(ui, workspace);
    });
    if is_top {
        section(ui, "Sub-graphs and kernels", true, |ui| {
            types::show(ui, workspace, commands)
        });
    }
}

/// A sub-graph may leave its edges to the graph around it.
fn show_edges(ui: &mut Ui, workspace: &mut Workspace) {
    let is_top = workspace.instance.is_empty();
    let name = |edges: Option<Edges>| match edges {
        None if !is_top => "inherit",
        _ => edges.unwrap_or_default().name(),
    };
    let mut options = vec![None, Some(Edges::Clamp), Some(Edges::Clear)];
    if !is_top {
        options.insert(1, Some(Edges::Wrap));
    }

    let shown = name(workspace.graph().edges);
    let entries: Vec<&str> = options.iter().copied().map(name).collect();
    let chosen = row(
        ui,
        RichText::new("edges").weak(),
        &Port::edges().doc,
        |ui| middle(ui, |ui| drop_down(ui, "graph edges", shown, &entries)),
    );
    if let Some(position) = chosen {
        workspace.change(|edit| {
            edit.graph_mut().edges = options[position];
            Ok(())
        });
    }
}

fn show_size_and_seed(ui: &mut Ui, workspace: &mut Workspace) {
    let graph = workspace.graph();
    let [width, height] = graph.size;
    if let Some(text) = text_setting(ui, "size", &format!("{width} x {height}")) {
        workspace.change(|edit| {
            edit.graph_mut().size = read_size(&text)?;
            Ok(())
        });
    }
    if let Some(text) = text_setting(ui, "seed", &graph.seed.to_string()) {
        let not_a_number = |_| refusal(format!("`{text}` is not a whole number"));
        workspace.change(|edit| {
            edit.graph_mut().seed = text.trim().parse().map_err(not_a_number)?;
            Ok(())
        });
    }
}

fn read_size(text: &str) -> Result<[u32; 2], Diagnostic> {
    let sides: Result<Vec<u32>, _> = text
        .split(['x', '×', ','])
        .map(|side| side.trim().parse())
        .collect();
    match sides.as_deref() {
        Ok(&[side]) if side > 0 => Ok([side; 2]),
        Ok(&[width, height]) if width > 0 && height > 0 => Ok([width, height]),
        _ => Err(refusal(format!("`{text}` is not a size"))
            .with_help("write one such as `1024` or `2048 x 512`")),
    }
}

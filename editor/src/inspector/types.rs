//! The sub-graphs and kernels that the file declares.

use super::field::Field;
use super::rows::{middle, remove_button, row};
use crate::commands::Command;
use crate::workspace::Workspace;
use egui::{RichText, Ui};
use texgraph::{Diagnostic, Edit, Graph, Name};

/// Whether a type on the canvas is one that the document declares.
pub(super) fn is_own(workspace: &Workspace, name: &str) -> bool {
    workspace.declares(name) && workspace.is_editable()
}

/// A field that renames one of the file's types.
pub(super) fn name_field(ui: &mut Ui, workspace: &mut Workspace, label: &str, name: &str) {
    if let Some(new_name) = Field::new(label, name).show(ui) {
        workspace.change(|edit| edit.rename_type(name, new_name.trim()));
    }
}

/// Gives the selected node another type, and keeps it selected if its id follows that.
pub(super) fn replace(
    workspace: &mut Workspace,
    id: &str,
    type_name: impl FnOnce(&Edit) -> Result<Name, Diagnostic>,
) {
    let replaced = workspace.change(|edit| {
        let type_name = type_name(edit)?;
        edit.replace_type(id, &type_name)
    });
    if let Some(id) = replaced {
        workspace.selection = vec![id];
    }
}

/// A row for each, and a button for a new kernel.
pub(super) fn show(ui: &mut Ui, workspace: &mut Workspace, commands: &mut Vec<Command>) {
    let file = workspace.file().clone();
    let subgraphs = file.subgraphs.keys().map(|name| (name, "sub-graph"));
    let kernels = file.kernels.keys().map(|name| (name, "kernel"));
    for (name, what) in subgraphs.chain(kernels) {
        let uses = count_instances(&file, name);
        let label = RichText::new(format!("{what} ×{uses}")).weak();
        row(
            ui,
            label,
            "How many nodes of this file have that type",
            |ui| {
                middle(ui, |ui| {
                    name_field(ui, workspace, &format!("type {name}"), name)
                });
                if uses == 0 && remove_button(ui, &format!("the type {name}")) {
                    workspace.change(|edit| edit.remove_type(name));
                }
            },
        );
    }
    Command::NewKernel.button(ui, workspace, commands);
}

fn count_instances(file: &Graph, type_name: &Name) -> usize {
    let inner = file
        .subgraphs
        .values()
        .flat_map(|graph| graph.nodes.values());
    let nodes = file.nodes.values().chain(inner);
    nodes.filter(|node| node.type_name == *type_name).count()
}

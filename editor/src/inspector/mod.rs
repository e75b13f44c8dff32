//! The panel that shows and changes the selected node, or else the graph's own inputs and outputs.
//!
//! It keeps nothing of the graph. What is being edited comes from the document in each frame, and
//! only what wires and keys come to is taken from the compilation, which may lag behind.

mod code;
mod colour;
mod condition;
mod controls;
mod curve;
mod declaration;
mod field;
mod files;
mod gradient;
mod graph;
mod inputs;
mod kernel;
mod node;
mod outputs;
mod points;
mod port_row;
mod rows;
mod slot;
mod types;
mod variants;

pub(crate) use files::{FileKind, FileRequest};
pub(crate) use gradient::Sampler;

use crate::commands::Command;
use crate::workspace::Workspace;
use egui::{ScrollArea, Ui};

pub(crate) fn show(ui: &mut Ui, workspace: &mut Workspace, commands: &mut Vec<Command>) {
    let subject = (workspace.instance.clone(), workspace.selection.clone());
    // A child that takes no room, since a panel grows to fit any row that is too wide.
    let area = ui.available_rect_before_wrap();
    ui.advance_cursor_after_rect(area);
    ui.new_child(egui::UiBuilder::new().max_rect(area))
        .push_id(subject, |ui| {
            ui.spacing_mut().scroll = egui::style::ScrollStyle::solid();
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                match workspace.selection.len() {
                    0 => graph::show(ui, workspace, commands),
                    1 => node::show(ui, workspace, commands),
                    _ => show_several(ui, workspace, commands),
                }
            });
        });
}

fn show_several(ui: &mut Ui, workspace: &Workspace, commands: &mut Vec<Command>) {
    ui.heading(format!("{} nodes", workspace.selection.len()));
    ui.horizontal(|ui| {
        for command in [
            Command::Group,
            Command::Bypass,
            Command::Duplicate,
            Command::Delete,
        ] {
            command.button(ui, workspace, commands);
        }
    });
}

//! The panel that shows and changes the selected node, or else the graph's own inputs and outputs.

mod controls;
mod graph;
mod node;
mod ramps;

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
                    0 => graph::show(ui, workspace),
                    1 => node::show(ui, workspace, commands),
                    count => {
                        ui.heading(format!("{count} nodes"));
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
                }
            });
        });
}

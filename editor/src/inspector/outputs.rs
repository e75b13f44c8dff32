//! The graph's outputs: their names, and what each is for.

use super::field::Field;
use super::rows::{BUTTON_WIDTH, column, drop_down, middle, remove_button, room_beside};
use crate::workspace::Workspace;
use egui::{RichText, Ui};
use texgraph::{Graph, Name, usage_slots};

const USAGE_WIDTH: f32 = 150.0;
const BY_NAME: &str = "used by its name";

pub(super) fn show(ui: &mut Ui, workspace: &mut Workspace) {
    let graph = workspace.graph();
    if graph.outputs.is_empty() {
        ui.weak("Drop a wire on Outputs to make one.");
    }
    // A sub-graph's usages are ignored, and declared materials say what each output is for.
    let has_usages = workspace.instance.is_empty() && graph.materials.is_empty();
    for (name, source) in &graph.outputs {
        ui.horizontal_top(|ui| {
            if has_usages && Graph::star_output(name, source).is_none() {
                let width =
                    room_beside(ui, USAGE_WIDTH + BUTTON_WIDTH + ui.spacing().item_spacing.x);
                column(ui, width, |ui| show_name(ui, workspace, name));
                middle(ui, |ui| show_usage(ui, workspace, &graph, name));
            } else {
                middle(ui, |ui| show_name(ui, workspace, name));
            }
            if remove_button(ui, &format!("output {name}")) {
                workspace.change(|edit| edit.remove_output(name));
            }
        });
    }
}

fn show_name(ui: &mut Ui, workspace: &mut Workspace, name: &Name) {
    if let Some(new_name) = Field::new(&format!("output {name}"), name).show(ui) {
        workspace.change(|edit| edit.rename_output(name, new_name.trim()));
    }
}

fn show_usage(ui: &mut Ui, workspace: &mut Workspace, graph: &Graph, name: &Name) {
    let mut entries = vec![BY_NAME];
    entries.extend(usage_slots(graph).iter().map(|slot| slot.usage));
    entries.push("displacement");
    let shown = match graph.usages.get(name) {
        Some(usage) => RichText::new(usage.as_str()),
        None => RichText::new(BY_NAME).weak(),
    };
    let Some(position) = drop_down(ui, &format!("output {name} usage"), shown, &entries) else {
        return;
    };
    workspace.change(|edit| {
        let usages = &mut edit.graph_mut().usages;
        match entries[position] {
            BY_NAME => usages.shift_remove(name),
            usage => usages.insert(name.clone(), usage.into()),
        };
        Ok(())
    });
}

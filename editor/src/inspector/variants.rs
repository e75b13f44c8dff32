//! Saving, switching and managing the graph's variants.

use super::field::Field;
use super::rows::{middle, row, row_menu};
use super::slot::{Place, Slot};
use crate::canvas::free_name;
use crate::theme;
use crate::workspace::Workspace;
use egui::{Button, RichText, Ui};
use texgraph::{Diagnostic, Edit, Graph, IndexMap, Name, Ron};

const NAME_FIELD: &str = "variant name";

/// The variant that is being looked at, with its values.
pub(super) fn active<'a>(
    workspace: &Workspace,
    file: &'a Graph,
) -> Option<(&'a Name, &'a IndexMap<Name, Ron>)> {
    file.variants.get_key_value(workspace.variant.as_ref()?)
}

pub(super) fn show(ui: &mut Ui, workspace: &mut Workspace) {
    let file = workspace.file().clone();
    let current = active(workspace, &file).map(|(name, _)| name);
    let is_unnamed = ui.id().with("has just been saved");
    let was_just_saved = ui
        .data_mut(|data| data.remove_temp(is_unnamed))
        .unwrap_or(false);
    ui.horizontal_wrapped(|ui| {
        for variant in [None].into_iter().chain(file.variants.keys().map(Some)) {
            let label = variant.map_or("Defaults", |name| name);
            let button = ui.add(Button::new(label).selected(variant == current));
            if theme::named(button, &format!("variant {label}")).clicked() {
                switch(workspace, variant.cloned());
            }
        }
        let button = theme::named(ui.button("+"), "Save as a variant");
        if button
            .on_hover_text("Save the values below as a new variant")
            .clicked()
        {
            let name = free_name("variant", |name| file.variants.contains_key(name));
            let saved =
                workspace.change(|edit| edit.save_variant(&name, current.map(Name::as_str)));
            if saved.is_some() {
                switch(workspace, Some(name.into()));
                ui.data_mut(|data| data.insert_temp(is_unnamed, true));
            }
        }
        if current.is_none() && !file.variants.is_empty() {
            row_menu(ui, "variant", |ui| show_updates(ui, workspace, &file, None));
        }
    });

    let Some(name) = current else {
        return;
    };
    let label = RichText::new("Editing").color(theme::ACCENT);
    let doc = "The controls below show and change this variant. The defaults stay as they are.";
    row(ui, label, doc, |ui| {
        let typed = middle(ui, |ui| {
            if was_just_saved {
                Field::focus(ui, NAME_FIELD);
            }
            Field::new(NAME_FIELD, name).show(ui)
        });
        if let Some(new_name) = typed.as_deref().map(str::trim)
            && workspace
                .change(|edit| edit.rename_variant(name, new_name))
                .is_some()
        {
            switch(workspace, Some(new_name.into()));
        }
        row_menu(ui, "variant", |ui| show_menu(ui, workspace, &file, name));
    });
}

fn switch(workspace: &mut Workspace, variant: Option<Name>) {
    workspace.variant = variant;
    workspace.compile();
}

fn show_menu(ui: &mut Ui, workspace: &mut Workspace, file: &Graph, name: &Name) {
    show_updates(ui, workspace, file, Some(name));
    if ui.button("Make these the defaults").clicked() {
        workspace.change(|edit| make_defaults(edit, file, name));
    }
    if ui.button("Delete this variant").clicked() {
        switch(workspace, None);
        workspace.change(|edit| edit.remove_variant(name));
    }
}

/// An entry for each other variant, which gives it the values that are shown.
fn show_updates(ui: &mut Ui, workspace: &mut Workspace, file: &Graph, current: Option<&Name>) {
    for other in file.variants.keys().filter(|&other| Some(other) != current) {
        if ui
            .button(format!("Update {other} with these values"))
            .clicked()
        {
            workspace.change(|edit| edit.save_variant(other, current.map(Name::as_str)));
        }
    }
}

fn make_defaults(edit: &mut Edit, file: &Graph, variant: &Name) -> Result<(), Diagnostic> {
    for port in &file.inputs {
        if let Some(value) = file.variants[variant].get(&port.name) {
            let slot = Slot {
                port: port.clone(),
                place: Place::Default,
            };
            slot.set(edit, value.clone())?;
        }
    }
    Ok(())
}

//! The inspector for the graph itself: its inputs, outputs, size and seed.

use super::controls::{self, Change, Field, middle, row};
use crate::canvas::free_name;
use crate::theme;
use crate::workspace::Workspace;
use egui::{RichText, Ui};
use texgraph::{Code, Diagnostic, Edit, Kind, Port, Ron, Value};

pub(super) fn show(ui: &mut Ui, workspace: &mut Workspace) {
    let graph = workspace.graph();
    if !graph.doc.is_empty() {
        ui.label(RichText::new(&graph.doc).weak());
    }
    ui.add_enabled_ui(workspace.is_editable(), |ui| {
        ui.set_opacity(1.0);
        let mut group = None;
        for port in &graph.inputs {
            if group.replace(&port.group) != Some(&port.group) {
                theme::section(
                    ui,
                    if port.group.is_empty() {
                        "Inputs"
                    } else {
                        &port.group
                    },
                );
            }
            ui.push_id(port.name.as_str(), |ui| show_input(ui, workspace, port));
        }
        ui.menu_button("Add an input", |ui| {
            for &kind in Kind::ALL.iter().filter(|&&kind| kind != Kind::Choice) {
                if ui.button(kind.to_string()).clicked() {
                    let name = free_name("Input", |name| graph.input(name).is_some());
                    workspace.change(|edit| edit.add_input(Port::new(name, kind)));
                }
            }
        });
        theme::section(ui, "Outputs");
        for (name, source) in &graph.outputs {
            row(ui, RichText::new(source.as_str()).weak(), "", |ui| {
                if let Some(new_name) = middle(ui, |ui| {
                    Field::new(&format!("output {name}"), name).show(ui)
                }) {
                    workspace.change(|edit| edit.rename_output(name, new_name.trim()));
                }
                if ui.button("×").on_hover_text("Remove").clicked() {
                    workspace.change(|edit| edit.remove_output(name));
                }
            });
        }
        if workspace.instance.is_empty() {
            show_size_and_seed(ui, workspace);
        }
    });
}

fn show_size_and_seed(ui: &mut Ui, workspace: &mut Workspace) {
    let graph = workspace.graph();
    theme::section(ui, "Graph");
    let [width, height] = graph.size;
    if let Some(text) = labelled_field(ui, "size", &format!("{width} x {height}")) {
        workspace.change(|edit| {
            edit.graph_mut().size = read_size(&text)?;
            Ok(())
        });
    }
    if let Some(text) = labelled_field(ui, "seed", &graph.seed.to_string()) {
        let not_a_number = |_| refusal(format!("`{text}` is not a whole number"));
        workspace.change(|edit| {
            edit.graph_mut().seed = text.trim().parse().map_err(not_a_number)?;
            Ok(())
        });
    }
}

fn refusal(message: String) -> Diagnostic {
    Diagnostic::error(Code::REFUSED_EDIT, message)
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

fn labelled_field(ui: &mut Ui, name: &str, text: &str) -> Option<String> {
    row(ui, RichText::new(name).weak(), "", |ui| {
        middle(ui, |ui| Field::new(name, text).show(ui))
    })
}

fn show_input(ui: &mut Ui, workspace: &mut Workspace, port: &Port) {
    let memory = ui.id().with("is open");
    let mut is_open = ui.data(|data| data.get_temp(memory)).unwrap_or(false);
    let is_instance = !workspace.instance.is_empty();
    row(ui, port.name.as_str().into(), &port.doc, |ui| {
        middle(ui, |ui| {
            if is_instance {
                ui.horizontal(|ui| ui.label(setting(workspace, port)));
            } else {
                show_default(ui, workspace, port);
            }
        });
        theme::named(
            ui.toggle_value(&mut is_open, "…"),
            &format!("{} details", port.name),
        );
    });
    ui.data_mut(|data| data.insert_temp(memory, is_open));
    if is_open {
        egui::Frame::new()
            .fill(theme::CANVAS)
            .inner_margin(6)
            .corner_radius(3)
            .show(ui, |ui| {
                if is_instance {
                    row(ui, RichText::new("default").weak(), "", |ui| {
                        middle(ui, |ui| show_default(ui, workspace, port))
                    });
                }
                show_details(ui, workspace, port);
            });
    }
}

/// What an input comes to in the instance on the canvas.
fn setting(workspace: &Workspace, port: &Port) -> RichText {
    let inputs = workspace
        .compiled
        .node(&workspace.instance)
        .map(|view| view.inputs)
        .unwrap_or_default();
    let view = inputs
        .into_iter()
        .find(|(own, _)| own.name == port.name)
        .map(|(_, view)| (view.value, view.kind));
    match view.unwrap_or_default() {
        (Some(value @ Value::Choice(_)), _) => {
            RichText::new(controls::as_typed(port, &value)).monospace()
        }
        (Some(value), _) => RichText::new(theme::brief(&value)).monospace(),
        (None, Some(kind)) => {
            RichText::new(format!("a {kind} image")).color(theme::of_kind(Some(kind)))
        }
        (None, None) => RichText::new("unknown").weak(),
    }
}

fn change_input(
    edit: &mut Edit,
    name: &str,
    change: impl FnOnce(&mut Port),
) -> Result<(), Diagnostic> {
    let port = edit
        .graph_mut()
        .inputs
        .iter_mut()
        .find(|port| port.name == name);
    port.map(change)
        .ok_or_else(|| refusal(format!("there is no input `{name}`")))
}

fn show_default(ui: &mut Ui, workspace: &mut Workspace, port: &Port) {
    let set = |edit: &mut Edit, written: Ron| {
        let value = port.clamp(port.read(&written)?).0;
        change_input(edit, &port.name, |port| {
            port.default = Some(value);
            port.defaults_to_uv = false;
        })
    };
    let change = if port.defaults_to_uv {
        Field::new(&port.name, "uv").show(ui).map(Change::Typed)
    } else {
        controls::value(ui, port, &port.default_value())
    };
    match change {
        Some(Change::Moved(value)) => {
            workspace.adjust(|edit| set(edit, value));
        }
        Some(Change::Typed(text)) if text.starts_with('=') && port.kind != Kind::Text => {
            workspace.say_error(
                "An input's default is a plain value. Expressions go on the ports of nodes.".into(),
            );
        }
        Some(Change::Typed(text)) => {
            workspace.change(|edit| set(edit, Ron::from_typed(&text, port.kind)));
        }
        None => {}
    }
}

fn show_details(ui: &mut Ui, workspace: &mut Workspace, port: &Port) {
    let name = port.name.as_str();
    if let Some(new_name) = labelled_field(ui, "name", name) {
        workspace.change(|edit| edit.rename_input(name, new_name.trim()));
    }
    if port.kind.channels().is_some() || port.kind == Kind::Int {
        for (label, bound) in [("min", &port.min), ("max", &port.max)] {
            let shown = bound
                .as_ref()
                .map(|bound| controls::as_typed(port, bound))
                .unwrap_or_default();
            let Some(text) = labelled_field(ui, label, &shown) else {
                continue;
            };
            workspace.change(|edit| {
                let bound = (!text.trim().is_empty())
                    .then(|| port.read(&Ron::from_typed(&text, port.kind)))
                    .transpose()?;
                change_input(edit, name, |port| {
                    if label == "min" {
                        port.min = bound;
                    } else {
                        port.max = bound;
                    }
                })
            });
        }
    }
    if let Some(group) = labelled_field(ui, "group", &port.group) {
        workspace.change(|edit| change_input(edit, name, |port| port.group = group));
    }
    if let Some(doc) = labelled_field(ui, "doc", &port.doc) {
        workspace.change(|edit| change_input(edit, name, |port| port.doc = doc));
    }
    if ui.button("Remove this input").clicked() {
        workspace.change(|edit| edit.remove_input(name));
    }
}

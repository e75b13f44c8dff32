//! One port of the selected node: its control, or the wire or the key that speaks for it.

use super::controls::{self, Change};
use super::field::Field;
use super::files::{self, FileKind};
use super::rows::{middle, row, row_menu};
use super::slot::{PICTURE_PREFIX, Slot};
use crate::commands::Command;
use crate::theme;
use crate::workspace::Workspace;
use egui::{Button, Label, RichText, Ui};
use texgraph::{Kind, Name, Node, NodeView, Port, PortView, Ron, TextUse, Value};

pub(super) struct PortRow<'a> {
    id: &'a Name,
    node: &'a Node,
    slot: Slot,
    /// `None` for the common ports, and for a name in an expression that nothing feeds.
    resolved: Option<&'a PortView>,
}

impl<'a> PortRow<'a> {
    pub(super) fn new(
        workspace: &Workspace,
        id: &'a Name,
        node: &'a Node,
        port: &Port,
        view: Option<&'a NodeView>,
    ) -> Self {
        let mut inputs = view.into_iter().flat_map(|view| &view.inputs);
        let resolved = inputs.find(|(own, _)| own.name == port.name);
        Self {
            id,
            node,
            slot: Slot::on_node(workspace, id, node, port),
            resolved: resolved.map(|(_, view)| view),
        }
    }

    pub(super) fn port(&self) -> &Port {
        &self.slot.port
    }

    fn typed(&self) -> Option<&Ron> {
        self.node.values.get(&self.port().name)
    }

    fn is_set(&self) -> bool {
        self.typed().is_some() || !self.slot.keys().is_empty()
    }

    /// The source of its own wire, or of a `*` wire that brings it an image.
    fn source(&self) -> Option<&Name> {
        let name = &self.port().name;
        let is_image = self.resolved.is_some_and(|view| view.value.is_none());
        let mut stars = self.node.star_wires().into_iter();
        let star = stars.find(|wire| is_image && !self.is_set() && wire.output_for(name).is_some());
        self.node.wires.get(name).or(star.map(|wire| wire.source))
    }

    /// What it comes to, if that is a constant.
    pub(super) fn value(&self) -> Option<Value> {
        let port = self.port();
        let resolved = || port.convert(self.resolved?.value.clone()?).ok();
        if self.node.wires.contains_key(&port.name) || !self.slot.keys().is_empty() {
            return resolved();
        }
        if let Some(typed) = self.typed() {
            return Some(port.clamp(port.read(typed).ok()?).0);
        }
        let is_open = port.defaults_to_uv || (port.kind == Kind::Any && port.default.is_none());
        let may_be_shared = self.resolved.is_some() && !self.node.star_wires().is_empty();
        if is_open || may_be_shared {
            return resolved();
        }
        Some(port.default_value())
    }

    pub(super) fn show(&self, ui: &mut Ui, workspace: &mut Workspace, commands: &mut Vec<Command>) {
        let port = self.port();
        if self.node.type_name == "expr" && port.name == "code" {
            return self.show_code(ui, workspace);
        }
        let colour = if self.is_set() {
            theme::TEXT
        } else {
            theme::FAINT
        };
        let label = RichText::new(port.name.as_str()).color(colour);
        let doc = format!("{}: {}. {}", port.name, port.kind, port.doc);
        let text_use = files::use_on_node(workspace, self.node, port);
        row(ui, label, &doc, |ui| {
            let change = middle(ui, |ui| self.show_control(ui, text_use));
            self.slot.apply(change, workspace, commands);
            row_menu(ui, &port.name, |ui| self.show_menu(ui, workspace, commands));
        });
    }

    fn show_code(&self, ui: &mut Ui, workspace: &mut Workspace) {
        let port = self.port();
        let typed = self.typed().and_then(Ron::as_text);
        let code = typed.map_or_else(|| controls::as_typed(port, &port.default_value()), unindent);
        if let Some(code) = Field::code("code", &code).show(ui) {
            workspace.change(|edit| edit.set_value(self.id, "code", code.as_str()));
        }
    }

    fn show_control(&self, ui: &mut Ui, text_use: Option<TextUse>) -> Option<Change> {
        let port = self.port();
        let value = self.value();
        let kind = self.resolved.and_then(|view| view.kind);
        let outcome = value.as_ref().map(|value| controls::as_shown(port, value));
        if let Some(source) = self.source() {
            let text = match outcome {
                Some(outcome) => format!("from {source}: {outcome}"),
                None => format!("from {source}"),
            };
            let text = RichText::new(text).color(theme::of_kind(kind));
            ui.horizontal(|ui| ui.add(Label::new(text).truncate()));
            return None;
        }
        if let Some(key) = self.slot.keys().first() {
            let change = self.show_key(ui, key);
            if let Some(outcome) = outcome.filter(|_| kind.is_some()) {
                ui.label(RichText::new(format!("→ {outcome}")).monospace().weak());
            }
            return change;
        }
        let text = match (value, self.typed()) {
            (Some(value), _) => return controls::value(ui, port, &value, text_use),
            (None, Some(unreadable)) => unreadable.to_string(),
            (None, None) if port.defaults_to_uv => "uv".into(),
            (None, None) => String::new(),
        };
        Field::new(&port.name, &text).show(ui).map(Change::Typed)
    }

    fn show_key(&self, ui: &mut Ui, key: &Name) -> Option<Change> {
        let name = &self.port().name;
        let prefix = self.slot.prefix_of(key);
        let written = &self.node.values[key];
        let rest = written
            .as_text()
            .map_or_else(|| written.to_string(), unindent);
        let text = format!("{prefix}{rest}");
        let field = Field::formula(name, &text);
        if prefix == PICTURE_PREFIX {
            return files::path_field(ui, field, name, FileKind::Picture);
        }
        field.show(ui).map(Change::Typed)
    }

    fn show_menu(&self, ui: &mut Ui, workspace: &mut Workspace, commands: &mut Vec<Command>) {
        let port = self.port();
        if self.node.wires.contains_key(&port.name) {
            if ui.button("Disconnect").clicked() {
                workspace.change(|edit| edit.disconnect(self.id, &port.name));
            }
            return;
        }
        let value = self.value().unwrap_or_else(|| port.default_value());
        if self.slot.keys().is_empty() {
            Command::Expose(self.id.clone(), port.name.clone()).button(ui, workspace, commands);
            if let Some(text) = as_expression(&value)
                && ui.button("Use an expression").clicked()
            {
                workspace.change(|edit| self.slot.set_typed(edit, &text));
            }
        } else if ui.button("Keep just the value").clicked() {
            workspace.change(|edit| self.slot.set(edit, port.write(&value)));
        }
        if !port.needs_constant() && ui.button("Use a picture…").clicked() {
            let browse = Change::Browse(FileKind::Picture);
            self.slot.apply(Some(browse), workspace, commands);
        }
        if ui
            .add_enabled(self.is_set(), Button::new("Reset"))
            .clicked()
        {
            workspace.change(|edit| self.slot.reset(edit));
        }
    }
}

/// What is typed for an expression that gives a value, if one can.
fn as_expression(value: &Value) -> Option<String> {
    let value = value.as_read();
    let numbers: Vec<String> = value.channels().iter().map(f32::to_string).collect();
    match &numbers[..] {
        [] => None,
        [number] => Some(format!("={number}")),
        _ => Some(format!("=vec{}({})", numbers.len(), numbers.join(", "))),
    }
}

/// Text without the indentation that lines it up in its file.
fn unindent(text: &str) -> String {
    let lines: Vec<&str> = text.trim().lines().map(str::trim_start).collect();
    lines.join("\n")
}

//! The inspector for one node.

use super::controls::{self, Change, Field, middle, row};
use crate::commands::Command;
use crate::theme;
use crate::workspace::Workspace;
use egui::{RichText, Ui};
use texgraph::{Diagnostic, Edit, Kind, Name, Node, Port, PortView, Ron, Value};

/// What starts the keys of the shipped resolvers: an expression, a random range and a token.
const PREFIXES: [&str; 3] = ["=", "~", "@"];

pub(super) fn show(ui: &mut Ui, workspace: &mut Workspace, commands: &mut Vec<Command>) {
    let graph = workspace.graph();
    let compiled = workspace.compiled.clone();
    let Some((id, node)) = workspace
        .only_selected()
        .and_then(|id| graph.nodes.get_key_value(&id))
    else {
        return;
    };
    let path = workspace.path_to(id);
    let is_editable = workspace.is_editable();
    let view = compiled.node(&path);
    let node_type = view.as_ref().and_then(|view| view.node_type.as_ref());
    let type_doc = node_type.map_or("", |node_type| node_type.doc());
    show_heading(ui, workspace, commands, id, node, type_doc);
    ui.separator();

    let ports = node_type
        .map(|node_type| texgraph::ports_of(node_type, node))
        .unwrap_or_default();
    let diagnostics = || {
        compiled
            .diagnostics()
            .iter()
            .filter(|diagnostic| diagnostic.path().starts_with(&path))
    };
    let is_on = |diagnostic: &Diagnostic, port: &Port| {
        diagnostic.path() == path && diagnostic.port() == Some(&port.name)
    };
    ui.add_enabled_ui(is_editable, |ui| {
        ui.set_opacity(1.0);
        let mut group = "";
        for port in &ports {
            if std::mem::replace(&mut group, &port.group) != port.group && !port.group.is_empty() {
                theme::section(ui, &port.group);
            }
            let resolved = view
                .iter()
                .flat_map(|view| &view.inputs)
                .find(|(own, _)| own.name == port.name);
            let resolved = resolved.map(|(_, view)| view);
            let keys = workspace.session.keys_of(node, port);
            ui.push_id(port.name.as_str(), |ui| {
                PortRow {
                    id,
                    node,
                    port,
                    keys,
                    resolved,
                }
                .show(ui, workspace, commands)
            });
            for diagnostic in diagnostics().filter(|one| is_on(one, port)) {
                show_diagnostic(ui, diagnostic);
            }
        }
        show_stray_values(ui, workspace, id, node, &ports);
    });
    let on_no_port = diagnostics().filter(|one| !ports.iter().any(|port| is_on(one, port)));
    for diagnostic in on_no_port.take(8) {
        show_diagnostic(ui, diagnostic);
    }
}

/// The node's name, its docs, and the commands for it.
fn show_heading(
    ui: &mut Ui,
    workspace: &mut Workspace,
    commands: &mut Vec<Command>,
    id: &Name,
    node: &Node,
    type_doc: &str,
) {
    let is_editable = workspace.is_editable();
    ui.add_enabled_ui(is_editable, |ui| {
        ui.style_mut().override_text_style = Some(egui::TextStyle::Heading);
        if let Some(name) = Field::new("Node name", id)
            .show(ui)
            .map(|name| Name::from(name.trim()))
            && workspace
                .change(|edit| edit.rename_node(id, &name))
                .is_some()
        {
            workspace.selection = vec![name];
        }
    });
    let doc = [type_doc, &node.doc].join(" ");
    ui.label(
        RichText::new(format!("{}  ·  {doc}", node.type_name).trim_end_matches([' ', '·']))
            .small()
            .weak(),
    );
    ui.horizontal(|ui| {
        if ui
            .add_enabled(
                is_editable,
                egui::Checkbox::new(&mut { node.bypass }, "Bypass"),
            )
            .changed()
        {
            commands.push(Command::Bypass);
        }
        for command in [Command::Enter, Command::Ungroup, Command::Publish] {
            command.button(ui, workspace, commands);
        }
    });
}

/// The values that belong to no port: the node's type is unknown, or they are misspelt.
fn show_stray_values(
    ui: &mut Ui,
    workspace: &mut Workspace,
    id: &Name,
    node: &Node,
    ports: &[Port],
) {
    let claimed: Vec<Name> = ports
        .iter()
        .flat_map(|port| workspace.session.keys_of(node, port))
        .collect();
    for (key, value) in &node.values {
        if !claimed.contains(key) && ports.iter().all(|port| port.name != *key) {
            row(
                ui,
                RichText::new(key.as_str()).color(theme::WARNING),
                "",
                |ui| {
                    middle(ui, |ui| {
                        ui.add(
                            egui::Label::new(RichText::new(value.to_string()).monospace()).wrap(),
                        )
                    });
                    if ui.button("×").on_hover_text("Remove").clicked() {
                        workspace.change(|edit| edit.remove_value(id, key));
                    }
                },
            );
        }
    }
}

fn show_diagnostic(ui: &mut Ui, diagnostic: &Diagnostic) {
    ui.label(
        RichText::new(theme::explain(diagnostic))
            .small()
            .color(theme::of_severity(diagnostic)),
    );
}

struct PortRow<'a> {
    id: &'a Name,
    node: &'a Node,
    port: &'a Port,
    /// The resolvers' keys that speak for it.
    keys: Vec<Name>,
    /// `None` for the seed, and for a name in an expression that nothing feeds.
    resolved: Option<&'a PortView>,
}

impl PortRow<'_> {
    fn show(&self, ui: &mut Ui, workspace: &mut Workspace, commands: &mut Vec<Command>) {
        let Self { id, node, port, .. } = *self;
        if port.name == "code" && port.kind == Kind::Text {
            let code = node
                .values
                .get("code")
                .and_then(Ron::as_text)
                .map_or_else(|| controls::as_typed(port, &port.default_value()), unindent);
            if let Some(code) = Field::formula("code", &code).show(ui) {
                workspace.change(|edit| edit.set_value(id, "code", code.as_str()));
            }
            return;
        }
        let is_set = node.values.contains_key(&port.name) || !self.keys.is_empty();
        let label = RichText::new(port.name.as_str()).color(if is_set {
            theme::TEXT
        } else {
            theme::FAINT
        });
        row(
            ui,
            label,
            &format!("{}: {}. {}", port.name, port.kind, port.doc),
            |ui| {
                match middle(ui, |ui| self.show_control(ui, is_set)) {
                    Some(Change::Moved(value)) => {
                        workspace.adjust(|edit| self.set(edit, &port.name, value));
                    }
                    Some(Change::Typed(text)) => {
                        workspace.change(|edit| self.set_typed(edit, text.trim()));
                    }
                    None => {}
                }
                let menu =
                    ui.menu_button("…", |ui| self.show_menu(ui, is_set, workspace, commands));
                theme::named(menu.response, &format!("{} menu", port.name));
            },
        );
    }

    fn value(&self) -> Option<Value> {
        let typed = || {
            self.node
                .values
                .get(&self.port.name)
                .and_then(|value| self.port.read(value).ok())
        };
        let resolved = self.resolved.and_then(|view| view.value.clone());
        let converted = resolved.and_then(|value| self.port.convert(value).ok());
        converted.or_else(|| {
            typed()
                .filter(|_| self.keys.is_empty() && !self.node.wires.contains_key(&self.port.name))
        })
    }

    fn show_control(&self, ui: &mut Ui, is_set: bool) -> Option<Change> {
        let (port, value) = (self.port, self.value());
        let kind = self.resolved.and_then(|view| view.kind);
        let outcome = value.as_ref().map(|value| match value {
            Value::Choice(_) => controls::as_typed(port, value),
            _ => theme::brief(value),
        });
        let is_shared = !is_set && self.resolved.is_some() && value.is_none();
        if let Some(source) = self.node.wires.get(&port.name).or(self
            .node
            .wires
            .get("*")
            .filter(|_| is_shared))
        {
            let text = outcome.map_or(format!("from {source}"), |outcome| {
                format!("from {source}: {outcome}")
            });
            ui.horizontal(|ui| {
                ui.add(egui::Label::new(RichText::new(text).color(theme::of_kind(kind))).truncate())
            });
            return None;
        }
        if let Some(key) = self.keys.first() {
            let written = &self.node.values[key];
            let text = format!(
                "{}{}",
                self.prefix_of(key),
                written
                    .as_text()
                    .map_or_else(|| written.to_string(), unindent)
            );
            let typed = Field::formula(&port.name, &text).show(ui);
            if let Some(outcome) = outcome.filter(|_| kind.is_some()) {
                ui.label(RichText::new(format!("→ {outcome}")).monospace().weak());
            }
            return typed.map(Change::Typed);
        }
        let text = match (value, self.node.values.get(&port.name)) {
            (Some(value), _) => return controls::value(ui, port, &value),
            (None, Some(unreadable)) => unreadable.to_string(),
            (None, None) if port.defaults_to_uv => "uv".into(),
            (None, None) if port.kind == Kind::Any => String::new(),
            (None, None) => return controls::value(ui, port, &port.default_value()),
        };
        Field::new(&port.name, &text).show(ui).map(Change::Typed)
    }

    fn show_menu(
        &self,
        ui: &mut Ui,
        is_set: bool,
        workspace: &mut Workspace,
        commands: &mut Vec<Command>,
    ) {
        let Self { id, port, .. } = *self;
        if self.node.wires.contains_key(&port.name) {
            if ui.button("Disconnect").clicked() {
                workspace.change(|edit| edit.disconnect(id, &port.name));
            }
            return;
        }
        let value = self.value().unwrap_or_else(|| port.default_value());
        if self.keys.is_empty() {
            Command::Expose(id.clone(), port.name.clone()).button(ui, workspace, commands);
            let numbers: Vec<String> = value
                .as_read()
                .channels()
                .iter()
                .map(f32::to_string)
                .collect();
            if !numbers.is_empty() && ui.button("Use an expression").clicked() {
                let text = if let [number] = &numbers[..] {
                    format!("={number}")
                } else {
                    format!("=vec{}({})", numbers.len(), numbers.join(", "))
                };
                workspace.change(|edit| self.set_typed(edit, &text));
            }
        } else if ui.button("Keep just the value").clicked() {
            workspace.change(|edit| self.set(edit, &port.name, port.write(&value)));
        }
        if ui.add_enabled(is_set, egui::Button::new("Reset")).clicked() {
            workspace.change(|edit| edit.reset_port(id, &port.name));
        }
    }

    /// What a key has before the port's name, which stands before its value in the field.
    fn prefix_of<'a>(&self, key: &'a str) -> &'a str {
        key.strip_suffix(self.port.name.as_str())
            .filter(|prefix| !prefix.is_empty())
            .unwrap_or(key)
    }

    fn set_typed(&self, edit: &mut Edit, text: &str) -> Result<(), Diagnostic> {
        let name = &self.port.name;
        if text.is_empty() {
            return edit.reset_port(self.id, name);
        }
        let own = self
            .keys
            .iter()
            .map(|key| (self.prefix_of(key), key.to_string()));
        let mut keys = own.chain(PREFIXES.map(|prefix| (prefix, format!("{prefix}{name}"))));
        match keys.find_map(|(prefix, key)| Some((prefix, key, text.strip_prefix(prefix)?.trim())))
        {
            Some(("=" | "@", key, rest)) => self.set(edit, &key, rest.into()),
            Some((_, key, rest)) => self.set(edit, &key, Ron::from_typed(rest, Kind::Any)),
            None => {
                let value = Ron::from_typed(text, self.port.kind);
                // A seed may also be a list, which is no value of any kind.
                if name != "seed" || value.as_items().is_none() {
                    self.port.read(&value)?;
                }
                self.set(edit, name, value)
            }
        }
    }

    /// Sets the typed value or one key, and removes any other key that would compete with it.
    fn set(&self, edit: &mut Edit, key: &str, value: Ron) -> Result<(), Diagnostic> {
        for other in &self.keys {
            if *other != key {
                edit.remove_value(self.id, other)?;
            }
        }
        edit.set_value(self.id, key, value)
    }
}

/// Text without the indentation that lines it up in its file.
fn unindent(text: &str) -> String {
    text.trim()
        .lines()
        .map(str::trim_start)
        .collect::<Vec<_>>()
        .join("\n")
}

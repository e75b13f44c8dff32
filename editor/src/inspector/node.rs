//! The inspector for one node.

use super::controls::Change;
use super::field::Field;
use super::files::{self, FileKind, FileRequest};
use super::port_row::PortRow;
use super::rows::{self, enabled_if, middle, remove_button, row, section, setting};
use super::{kernel, types};
use crate::commands::Command;
use crate::theme;
use crate::workspace::Workspace;
use egui::{Checkbox, Label, RichText, TextStyle, Ui};
use texgraph::{Diagnostic, Name, Node, NodeType, NodeView, Port};

/// How many diagnostics that are on no port are listed.
const MOST_LISTED: usize = 8;

pub(super) fn show(ui: &mut Ui, workspace: &mut Workspace, commands: &mut Vec<Command>) {
    let graph = workspace.graph();
    let selected = workspace.only_selected();
    let Some((id, node)) = selected.and_then(|id| graph.nodes.get_key_value(&id)) else {
        return;
    };
    let path = workspace.path_to(id);
    let view = workspace.node(&path);
    let node_type = type_of(workspace, node, view.as_ref());
    let is_editable = workspace.is_editable();
    enabled_if(ui, is_editable, |ui| show_name(ui, workspace, id));
    show_type(ui, workspace, commands, id, node, node_type.as_ref());
    show_commands(ui, workspace, commands, node);
    if let Some(doc) = rows::doc_field(ui, workspace, "note", &node.doc, "A note on this node") {
        workspace.change(|edit| edit.node_mut(id).map(|node| node.doc = doc));
    }

    let ports = node_type.as_ref().map(|own| texgraph::ports_of(own, node));
    let ports = ports.unwrap_or_default();
    let is_within = |diagnostic: &&Diagnostic| diagnostic.path().starts_with(&path);
    let diagnostics: Vec<_> = workspace.diagnostics().filter(is_within).cloned().collect();
    let is_on = |diagnostic: &Diagnostic, port: &Port| {
        diagnostic.path() == path && diagnostic.port() == Some(&port.name)
    };

    // A port with something wrong is shown whatever its condition says.
    let row_of = |port| PortRow::new(workspace, id, node, port, view.as_ref());
    let all: Vec<PortRow> = ports.iter().map(row_of).collect();
    let value_of = |port: &Port| all.iter().find(|row| row.port().name == port.name)?.value();
    let is_shown = |row: &&PortRow| {
        workspace.session.is_shown(row.port(), &ports, value_of)
            || diagnostics.iter().any(|one| is_on(one, row.port()))
    };
    let shown: Vec<&PortRow> = all.iter().filter(is_shown).collect();
    let heading_of = |row: &&PortRow| heading(row.port(), node_type.as_ref()).to_owned();
    for (heading, group) in rows::grouped(shown, heading_of) {
        section(ui, &heading, is_editable, |ui| {
            for row in group {
                ui.push_id(row.port().name.as_str(), |ui| {
                    row.show(ui, workspace, commands)
                });
                for diagnostic in diagnostics.iter().filter(|one| is_on(one, row.port())) {
                    rows::diagnostic(ui, diagnostic);
                }
            }
        });
    }
    enabled_if(ui, is_editable, |ui| {
        show_stray_values(ui, workspace, id, node, &ports)
    });

    let is_own_kernel = is_editable && workspace.file().kernels.contains_key(&node.type_name);
    let is_shown_elsewhere = |diagnostic: &Diagnostic| {
        ports.iter().any(|port| is_on(diagnostic, port))
            || (is_own_kernel && kernel::marks_it(workspace, &node.type_name, diagnostic))
    };
    let others = diagnostics.iter().filter(|one| !is_shown_elsewhere(one));
    for diagnostic in others.take(MOST_LISTED) {
        rows::diagnostic(ui, diagnostic);
    }
    if is_own_kernel {
        kernel::show(ui, workspace, commands, &node.type_name);
    }
}

/// The file's own types may have been edited since they were compiled.
fn type_of(workspace: &Workspace, node: &Node, view: Option<&NodeView>) -> Option<NodeType> {
    if types::is_own(workspace, &node.type_name) {
        return workspace
            .session
            .node_type(workspace.file(), &node.type_name)
            .ok();
    }
    view?.node_type.clone()
}

/// The section that a port is listed in.
fn heading<'a>(port: &'a Port, node_type: Option<&NodeType>) -> &'a str {
    let is_common = match port.name.as_str() {
        "seed" => true,
        "repeat" => node_type.is_some_and(NodeType::can_repeat),
        "edges" => node_type.is_some_and(NodeType::takes_edges),
        _ => false,
    };
    match port.group.as_str() {
        _ if is_common => "Common",
        "" => "Ports",
        group => group,
    }
}

fn show_name(ui: &mut Ui, workspace: &mut Workspace, id: &Name) {
    ui.style_mut().override_text_style = Some(TextStyle::Heading);
    let Some(typed) = Field::new("Node name", id).show(ui) else {
        return;
    };
    let name = Name::from(typed.trim());
    if workspace
        .change(|edit| edit.rename_node(id, &name))
        .is_some()
    {
        workspace.selection = vec![name];
    }
}

/// The type's name and doc. The name can be changed if it is this file's own, or a path.
fn show_type(
    ui: &mut Ui,
    workspace: &mut Workspace,
    commands: &mut Vec<Command>,
    id: &Name,
    node: &Node,
    node_type: Option<&NodeType>,
) {
    let name = &node.type_name;
    let is_file = name.starts_with("./") || name.starts_with("../");
    let mut about = node_type.map_or("", NodeType::doc).to_owned();
    if types::is_own(workspace, name) {
        let is_kernel = workspace.file().kernels.contains_key(name);
        let label = if is_kernel { "kernel" } else { "sub-graph" };
        setting(ui, label, |ui| {
            types::name_field(ui, workspace, "Type name", name)
        });
    } else if is_file && workspace.is_editable() {
        let field = Field::new("Type file", name);
        match setting(ui, "graph", |ui| {
            files::path_field(ui, field, "Type file", FileKind::Graph)
        }) {
            Some(Change::Typed(typed)) => {
                types::replace(workspace, id, |_| Ok(typed.trim().into()))
            }
            Some(_) => commands.push(Command::ChooseFile(Box::new(FileRequest::node_type(id)))),
            None => {}
        }
    } else if about.is_empty() {
        about = name.to_string();
    } else {
        about = format!("{name}  ·  {about}");
    }
    if !about.is_empty() {
        ui.label(RichText::new(about).small().weak());
    }
}

fn show_commands(ui: &mut Ui, workspace: &Workspace, commands: &mut Vec<Command>, node: &Node) {
    ui.horizontal(|ui| {
        let mut is_bypassed = node.bypass;
        let checkbox = Checkbox::new(&mut is_bypassed, "Bypass");
        if ui.add_enabled(workspace.is_editable(), checkbox).changed() {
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
    let keys_of = |port| workspace.session.keys_of(node, port);
    let claimed: Vec<Name> = ports.iter().flat_map(keys_of).collect();
    for (key, value) in &node.values {
        if claimed.contains(key) || ports.iter().any(|port| port.name == *key) {
            continue;
        }
        let label = RichText::new(key.as_str()).color(theme::WARNING);
        row(ui, label, "", |ui| {
            let text = RichText::new(value.to_string()).monospace();
            middle(ui, |ui| ui.add(Label::new(text).wrap()));
            if remove_button(ui, key) {
                workspace.change(|edit| edit.remove_value(id, key));
            }
        });
    }
}

//! How a port is declared, whether by a graph or by a kernel: its name, range, options and doc.

use super::condition;
use super::controls::{self, Change};
use super::field::Field;
use super::rows::{close_details, drop_down, middle, remove_button, row, setting, text_setting};
use super::slot::{Place, Slot};
use crate::canvas::free_name;
use crate::commands::Command;
use crate::workspace::Workspace;
use egui::{Id, RichText, Ui};
use texgraph::{Kind, Name, Port, PortList, Ron, TextUse, Value};

/// One of some ports.
pub(super) struct Declaration<'a> {
    pub(super) list: PortList<'a>,
    pub(super) ports: &'a [Port],
    pub(super) port: &'a Port,
    /// Its row's. It goes by position, so that the details stay open when the name changes.
    pub(super) id: Id,
}

/// What one of the ports of a list is called.
pub(super) fn noun(list: PortList) -> &'static str {
    match list {
        PortList::KernelInputs(_) => "kernel input",
        PortList::KernelOutputs(_) => "kernel output",
        _ => "input",
    }
}

/// Those that a port of a list may have.
pub(super) fn kinds(list: PortList) -> Vec<Kind> {
    let is_output = matches!(list, PortList::KernelOutputs(_));
    let kinds = Kind::ALL.iter().copied();
    kinds.filter(|kind| !is_output || kind.may_vary()).collect()
}

/// A port with enough in it for its control to be used at once.
pub(super) fn new_port(list: PortList, name: &str, kind: Kind) -> Port {
    let mut port = Port::new(name, kind);
    match kind {
        Kind::Choice => port.options = vec!["first".into(), "second".into()],
        // A kernel can use a `Text` only as the path of a picture.
        Kind::Text => port.gather = list.kernel().is_some(),
        Kind::Curve => port.default = Some(Value::Curve([[0.0; 2], [1.0; 2]].into())),
        Kind::Gradient => {
            let stops = [(0.0, [0.0, 0.0, 0.0, 1.0]), (1.0, [1.0; 4])];
            port.default = Some(Value::Gradient(stops.into()));
        }
        _ => {}
    }
    port
}

/// A menu of kinds, which adds a port of the one that is chosen.
pub(super) fn add_button(ui: &mut Ui, workspace: &mut Workspace, list: PortList, ports: &[Port]) {
    let (label, wanted) = match list {
        PortList::KernelInputs(_) => ("Add a kernel input", "input"),
        PortList::KernelOutputs(_) => ("Add a kernel output", "output"),
        _ => ("Add an input", "Input"),
    };
    ui.menu_button(label, |ui| {
        for kind in kinds(list) {
            if ui.button(kind.to_string()).clicked() {
                let name = free_name(wanted, |name| ports.iter().any(|port| port.name == name));
                let port = new_port(list, &name, kind);
                workspace.change(|edit| edit.add_port(list, port));
            }
        }
    });
}

impl Declaration<'_> {
    pub(super) fn change(&self, workspace: &mut Workspace, change: impl FnOnce(&mut Port)) {
        workspace.change(|edit| edit.port_mut(self.list, &self.port.name).map(change));
    }

    /// All its settings but its kind and, for a graph's input, its default.
    pub(super) fn show(&self, ui: &mut Ui, workspace: &mut Workspace, commands: &mut Vec<Command>) {
        let Self { list, port, .. } = *self;
        if let Some(name) = text_setting(ui, "name", &port.name) {
            workspace.change(|edit| edit.rename_port(list, &port.name, name.trim()));
        }
        if matches!(list, PortList::KernelInputs(_)) {
            setting(ui, "default", |ui| {
                self.show_default(ui, workspace, commands)
            });
            self.show_gathering(ui, workspace);
        }
        if !matches!(list, PortList::KernelOutputs(_)) {
            self.show_range(ui, workspace);
            self.show_options(ui, workspace);
            if let Some(group) = text_setting(ui, "group", &port.group) {
                self.change(workspace, |port| port.group = group.trim().into());
            }
            condition::show(ui, workspace, self);
        }
        if let Some(doc) = setting(ui, "doc", |ui| Field::prose("doc", &port.doc).show(ui)) {
            self.change(workspace, |port| port.doc = doc);
        }
        if ui.button(format!("Remove this {}", noun(list))).clicked() {
            close_details(ui, self.id);
            workspace.change(|edit| edit.remove_port(list, &port.name));
        }
    }

    pub(super) fn show_default(
        &self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        commands: &mut Vec<Command>,
    ) {
        let mut port = self.port.clone();
        let change = if port.defaults_to_uv {
            Field::new(&port.name, "uv").show(ui).map(Change::Typed)
        } else {
            // The node's own control for it has the port's name already.
            if self.list.kernel().is_some() {
                port.name = "default".into();
            }
            controls::value(ui, &port, &port.default_value(), self.text_use(workspace))
        };
        let place = match self.list.kernel() {
            Some(kernel) => Place::KernelDefault(kernel.into()),
            None => Place::Default,
        };
        let port = self.port.clone();
        Slot { port, place }.apply(change, workspace, commands);
    }

    /// What becomes of its text, if it is a `Text`.
    pub(super) fn text_use(&self, workspace: &Workspace) -> Option<TextUse> {
        if self.port.kind != Kind::Text {
            return None;
        }
        let (session, file) = (&workspace.session, workspace.file());
        match self.list.kernel() {
            Some(kernel) => session.use_of_port(file, kernel, &self.port.name),
            None => session.use_of_input(file, &workspace.graph(), &self.port.name),
        }
    }

    fn show_gathering(&self, ui: &mut Ui, workspace: &mut Workspace) {
        const WAYS: [&str; 2] = ["at this texel", "anywhere, with sample"];
        let port = self.port;
        if !port.kind.may_vary() && port.kind != Kind::Text {
            return;
        }
        let shown = WAYS[usize::from(port.gather)];
        if let Some(way) = setting(ui, "read", |ui| drop_down(ui, "read", shown, &WAYS)) {
            self.change(workspace, |port| port.gather = way == 1);
        }
    }

    fn show_range(&self, ui: &mut Ui, workspace: &mut Workspace) {
        let port = self.port;
        if port.kind.channels().is_none() && port.kind != Kind::Int {
            return;
        }
        let mut bounds = [port.min.clone(), port.max.clone()];
        for (position, label) in ["min", "max"].into_iter().enumerate() {
            let shown = bounds[position]
                .as_ref()
                .map(|bound| controls::as_typed(port, bound));
            let Some(text) = text_setting(ui, label, &shown.unwrap_or_default()) else {
                continue;
            };
            let typed = (!text.trim().is_empty()).then(|| Ron::from_typed(&text, port.kind));
            let bound = typed.map(|typed| port.read(&typed)).transpose();
            let Some(bound) = workspace.report(bound) else {
                continue;
            };
            bounds[position] = bound;
            match bounds.each_ref().map(|bound| bound.as_ref()?.as_number()) {
                [Some(min), Some(max)] if min > max => {
                    workspace.say_error(format!("A min of {min} would be above the max of {max}"));
                }
                _ => self.change(workspace, |port| [port.min, port.max] = bounds.clone()),
            }
        }
    }

    fn show_options(&self, ui: &mut Ui, workspace: &mut Workspace) {
        let Self { list, port, .. } = *self;
        if port.kind != Kind::Choice {
            return;
        }
        for (position, option) in port.options.iter().enumerate() {
            let label = if position == 0 { "options" } else { "" };
            row(ui, RichText::new(label).weak(), "", |ui| {
                self.show_option(ui, workspace, option)
            });
        }
        let field = Field::new("new option", "").hint("Add an option");
        if let Some(option) = setting(ui, "", |ui| field.show(ui)) {
            workspace.change(|edit| edit.add_option(list, &port.name, option.trim()));
        }
    }

    fn show_option(&self, ui: &mut Ui, workspace: &mut Workspace, option: &Name) {
        let Self { list, port, .. } = *self;
        let name = format!("option {option}");
        if let Some(new_name) = middle(ui, |ui| Field::new(&name, option).show(ui)) {
            workspace.change(|edit| edit.rename_option(list, &port.name, option, new_name.trim()));
        }
        if remove_button(ui, &name) {
            workspace.change(|edit| edit.remove_option(list, &port.name, option));
        }
    }
}

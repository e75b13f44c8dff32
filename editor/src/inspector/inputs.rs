//! The graph's inputs. Their controls set the active variant's values, or else the defaults.

use super::controls;
use super::declaration::{self, Declaration};
use super::rows::{self, details, details_button, enabled_if, middle, row, section, setting};
use super::slot::{Place, Slot};

use crate::commands::Command;
use crate::theme;
use crate::workspace::Workspace;
use egui::{RichText, Stroke, Ui};
use texgraph::{IndexMap, Name, NodeView, Port, PortList, PortView, Ron, Value};

/// Where the inputs get their values.
enum Values<'a> {
    Defaults,
    Variant(&'a Name, &'a IndexMap<Name, Ron>),
    /// The instance that is on the canvas sets them.
    Instance(Option<NodeView>),
}

impl Values<'_> {
    /// `None` for an image, and for what is broken.
    fn of(&self, port: &Port) -> Option<Value> {
        match self {
            Self::Variant(_, values) if values.contains_key(&port.name) => {
                Some(port.clamp(port.read(&values[&port.name]).ok()?).0)
            }
            Self::Instance(_) => self.in_instance(port)?.value.clone(),
            _ => (!port.defaults_to_uv).then(|| port.default_value()),
        }
    }

    fn in_instance(&self, port: &Port) -> Option<&PortView> {
        let Self::Instance(Some(view)) = self else {
            return None;
        };
        let input = view.inputs.iter().find(|(own, _)| own.name == port.name);
        input.map(|(_, view)| view)
    }
}

pub(super) fn show(
    ui: &mut Ui,
    workspace: &mut Workspace,
    commands: &mut Vec<Command>,
    variant: Option<(&Name, &IndexMap<Name, Ron>)>,
) {
    let graph = workspace.graph();
    let ports = &graph.inputs[..];
    let values = match variant {
        _ if !workspace.instance.is_empty() => {
            Values::Instance(workspace.node(&workspace.instance))
        }
        Some((name, values)) => Values::Variant(name, values),
        None => Values::Defaults,
    };

    // One that is being declared stays, or it would vanish as its condition was chosen.
    let scope = ui.id();
    let memory = scope.with("lists hidden inputs");
    let mut lists_hidden = ui.data(|data| data.get_temp(memory)).unwrap_or(false);
    let mut inputs = Vec::new();
    let mut hidden = 0;
    for (position, port) in ports.iter().enumerate() {
        let input = Input {
            declaration: Declaration {
                list: PortList::Inputs,
                ports,
                port,
                id: scope.with(("input", position)),
            },
            values: &values,
            is_hidden: !workspace
                .session
                .is_shown(port, ports, |other| values.of(other)),
        };
        hidden += usize::from(input.is_hidden);
        if !input.is_hidden || lists_hidden || rows::has_open_details(ui, input.declaration.id) {
            inputs.push(input);
        }
    }

    let is_editable = workspace.is_editable();
    let mut groups = rows::grouped(inputs, |input| {
        match input.declaration.port.group.as_str() {
            "" => "Inputs".into(),
            group => group.into(),
        }
    });
    if groups.is_empty() {
        groups.insert("Inputs".into(), Vec::new());
    }
    for (heading, group) in groups {
        section(ui, &heading, is_editable, |ui| {
            for input in group {
                ui.push_id(input.declaration.id, |ui| {
                    input.show(ui, workspace, commands)
                });
            }
        });
    }
    ui.horizontal(|ui| {
        enabled_if(ui, is_editable, |ui| {
            declaration::add_button(ui, workspace, PortList::Inputs, ports);
        });
        if hidden > 0
            && ui
                .checkbox(&mut lists_hidden, format!("List {hidden} hidden"))
                .changed()
        {
            ui.data_mut(|data| data.insert_temp(memory, lists_hidden));
        }
    });
}

struct Input<'a> {
    declaration: Declaration<'a>,
    values: &'a Values<'a>,
    /// Whether its `shown_if` is false.
    is_hidden: bool,
}

impl Input<'_> {
    fn show(&self, ui: &mut Ui, workspace: &mut Workspace, commands: &mut Vec<Command>) {
        let port = self.declaration.port;
        let is_variant = matches!(self.values, Values::Variant(..));
        let is_varied = is_variant && self.values.of(port) != Values::Defaults.of(port);
        let mut label = RichText::new(port.name.as_str());
        if self.is_hidden {
            label = label.weak().italics();
        } else if is_varied {
            label = label.color(theme::ACCENT);
        }

        let top = ui.cursor().top();
        let is_open = row(ui, label, &port.doc, |ui| {
            middle(ui, |ui| self.show_value(ui, workspace, commands));
            details_button(ui, self.declaration.id, &port.name)
        });
        if is_variant {
            let edge = ui.max_rect().left() + rows::LABEL_WIDTH + 1.0;
            let rows = top..=ui.min_rect().bottom();
            ui.painter()
                .vline(edge, rows, Stroke::new(2.0, theme::ACCENT));
        }
        if is_open {
            details(ui, |ui| self.show_details(ui, workspace, commands));
        }
    }

    fn show_value(&self, ui: &mut Ui, workspace: &mut Workspace, commands: &mut Vec<Command>) {
        let port = self.declaration.port;
        match self.values {
            Values::Defaults => self.declaration.show_default(ui, workspace, commands),
            Values::Instance(_) => _ = ui.horizontal(|ui| ui.label(self.describe_setting())),
            Values::Variant(variant, _) => {
                let value = self.values.of(port).unwrap_or_else(|| port.default_value());
                let change =
                    controls::value(ui, port, &value, self.declaration.text_use(workspace));
                self.slot_in(variant).apply(change, workspace, commands);
            }
        }
    }

    fn slot_in(&self, variant: &Name) -> Slot {
        Slot {
            port: self.declaration.port.clone(),
            place: Place::Variant(variant.clone()),
        }
    }

    /// What it comes to in the instance on the canvas.
    fn describe_setting(&self) -> RichText {
        let port = self.declaration.port;
        let view = self.values.in_instance(port);
        match (self.values.of(port), view.and_then(|view| view.kind)) {
            (Some(value), _) => RichText::new(controls::as_shown(port, &value)).monospace(),
            (None, Some(kind)) => {
                RichText::new(format!("a {kind} image")).color(theme::of_kind(Some(kind)))
            }
            (None, None) => RichText::new("unknown").weak(),
        }
    }

    fn show_details(&self, ui: &mut Ui, workspace: &mut Workspace, commands: &mut Vec<Command>) {
        let port = self.declaration.port;
        match self.values {
            Values::Defaults => {}
            Values::Instance(_) => setting(ui, "default", |ui| {
                self.declaration.show_default(ui, workspace, commands);
            }),
            Values::Variant(variant, values) => setting(ui, "default", |ui| {
                ui.label(controls::as_shown(port, &port.default_value()));
                if values.contains_key(&port.name) && ui.button("Follow the default").clicked() {
                    workspace.change(|edit| self.slot_in(variant).reset(edit));
                }
            }),
        }
        self.declaration.show(ui, workspace, commands);
    }
}

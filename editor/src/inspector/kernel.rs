//! The definition of one of the file's kernels: its WGSL, its ports and its doc.

use super::code::{self, Mark};
use super::declaration::{self, Declaration};
use super::field::Field;
use super::rows::{details, details_button, drop_down, middle, row, section};
use crate::commands::Command;
use crate::theme;
use crate::workspace::Workspace;
use egui::{RichText, Ui};
use texgraph::{Diagnostic, Kernel, Name, Port, PortList};

/// One of a kernel's two pieces of WGSL.
#[derive(Clone, Copy)]
enum Part {
    Body,
    Helpers,
}

impl Part {
    fn of(self, kernel: &Kernel) -> &Name {
        match self {
            Self::Body => &kernel.body,
            Self::Helpers => &kernel.helpers,
        }
    }

    fn set(self, kernel: &mut Kernel, text: Name) {
        match self {
            Self::Body => kernel.body = text,
            Self::Helpers => kernel.helpers = text,
        }
    }

    /// Where a diagnostic lies in it. Its span is in the text that was compiled.
    fn mark<'a>(self, workspace: &Workspace, kernel: &str, of: &'a Diagnostic) -> Option<Mark<'a>> {
        Mark::of(of, self.of(workspace.compiled.graph().kernels.get(kernel)?))
    }
}

/// Whether a diagnostic is shown at a line of a kernel's WGSL.
pub(super) fn marks_it(workspace: &Workspace, kernel: &str, diagnostic: &Diagnostic) -> bool {
    let mut parts = [Part::Body, Part::Helpers].into_iter();
    parts.any(|part| part.mark(workspace, kernel, diagnostic).is_some())
}

pub(super) fn show(
    ui: &mut Ui,
    workspace: &mut Workspace,
    commands: &mut Vec<Command>,
    name: &str,
) {
    let Some(kernel) = workspace.file().kernels.get(name).cloned() else {
        return;
    };
    section(ui, "Kernel", true, |ui| {
        let doc = Field::prose("kernel doc", &kernel.doc).hint("What the kernel does");
        if let Some(doc) = doc.show(ui) {
            workspace.change(|edit| edit.kernel_mut(name).map(|kernel| kernel.doc = doc));
        }
        ui.weak("body: runs for each texel, and assigns the outputs");
        show_code(ui, workspace, name, &kernel, Part::Body, "body");
        ui.weak("helpers: functions and constants for it");
        show_code(ui, workspace, name, &kernel, Part::Helpers, "helpers");
    });
    for (title, list, ports) in [
        (
            "Kernel inputs",
            PortList::KernelInputs(name),
            &kernel.inputs,
        ),
        (
            "Kernel outputs",
            PortList::KernelOutputs(name),
            &kernel.outputs,
        ),
    ] {
        section(ui, title, true, |ui| {
            for (position, port) in ports.iter().enumerate() {
                let id = ui.id().with(position);
                let declaration = Declaration {
                    list,
                    ports,
                    port,
                    id,
                };
                ui.push_id(position, |ui| {
                    show_port(ui, workspace, commands, &declaration)
                });
            }
            declaration::add_button(ui, workspace, list, ports);
        });
    }
}

fn show_code(
    ui: &mut Ui,
    workspace: &mut Workspace,
    name: &str,
    kernel: &Kernel,
    part: Part,
    label: &str,
) {
    // Each instance of the kernel may report the same thing.
    let mut diagnostics: Vec<&Diagnostic> = workspace.compiled.diagnostics().iter().collect();
    diagnostics.sort_by_key(|diagnostic| diagnostic.span().range().start);
    diagnostics
        .dedup_by(|one, other| one.span() == other.span() && one.message() == other.message());
    let mark = |diagnostic| part.mark(workspace, name, diagnostic);
    let marks: Vec<Mark> = diagnostics.into_iter().filter_map(mark).collect();

    if let Some(text) = code::show(ui, label, part.of(kernel), &marks) {
        workspace.change(|edit| {
            edit.kernel_mut(name)
                .map(|kernel| part.set(kernel, text.into()))
        });
    }
}

fn show_port(
    ui: &mut Ui,
    workspace: &mut Workspace,
    commands: &mut Vec<Command>,
    declaration: &Declaration,
) {
    let port = declaration.port;
    let name = format!("{} {}", declaration::noun(declaration.list), port.name);
    let kinds = declaration::kinds(declaration.list);
    let is_open = row(ui, port.name.as_str().into(), &port.doc, |ui| {
        let entries: Vec<String> = kinds.iter().map(ToString::to_string).collect();
        let shown = RichText::new(port.kind.to_string()).color(theme::of_kind(Some(port.kind)));
        let chosen = middle(ui, |ui| {
            drop_down(ui, &format!("{name} kind"), shown, &entries)
        });
        if let Some(position) = chosen {
            let new = declaration::new_port(declaration.list, &port.name, kinds[position]);
            declaration.change(workspace, |port| change_kind(port, new));
        }
        details_button(ui, declaration.id, &name)
    });
    if is_open {
        details(ui, |ui| declaration.show(ui, workspace, commands));
    }
}

/// Keeps what does not depend on the kind.
fn change_kind(port: &mut Port, new: Port) {
    let old = std::mem::replace(port, new);
    port.doc = old.doc;
    port.group = old.group;
    port.shown_if = old.shown_if;
    port.used = old.used;
    port.meta = old.meta;
    if old.gather && old.kind.may_vary() && port.kind.may_vary() {
        port.gather = true;
        port.reach = old.reach;
        port.pyramid = old.pyramid;
        port.premultiply = old.premultiply;
        port.srgb = old.srgb;
    }
}

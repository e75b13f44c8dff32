//! The list of everything that is wrong with the graph.

use crate::canvas::Canvas;
use crate::theme;
use crate::workspace::Workspace;
use egui::{Button, RichText, ScrollArea, Ui};
use texgraph::{Diagnostic, Name};

pub(crate) fn show(ui: &mut Ui, workspace: &mut Workspace, canvas: &mut Canvas) {
    let compiled = workspace.compiled.clone();
    let faults = compiled.diagnostics();
    theme::section(ui, &format!("Problems ({})", faults.len()));
    ScrollArea::vertical().auto_shrink(false).show_rows(
        ui,
        ui.spacing().interact_size.y,
        faults.len(),
        |ui, rows| {
            for fault in &faults[rows] {
                let severity = RichText::new(if fault.is_error() { "error" } else { "warning" });
                let place = RichText::new(place(fault)).color(theme::FORMULA);
                let text = (
                    severity.color(theme::of_fault(fault)),
                    place,
                    theme::explain(fault),
                );
                let entry = ui.add(Button::new(text).frame_when_inactive(false).truncate());
                let hint = format!(
                    "{}\nClick to select the node here, or double-click to go to the fault.",
                    fault.span()
                );
                let entry = entry.on_hover_text(hint);
                if entry.clicked() {
                    let is_here = fault.node_within(&workspace.instance).is_some();
                    let depth = match () {
                        () if entry.double_clicked() => fault.path().len().saturating_sub(1),
                        () if is_here => workspace.instance.len(),
                        () => 0,
                    };
                    workspace.enter(fault.path()[..depth].to_vec());
                    workspace.selection = fault
                        .node_within(&workspace.instance)
                        .map(Name::from)
                        .into_iter()
                        .collect();
                    canvas.reveal_selection();
                }
            }
        },
    );
}

fn place(fault: &Diagnostic) -> String {
    let path = fault
        .path()
        .iter()
        .map(Name::as_str)
        .collect::<Vec<_>>()
        .join(" › ");
    match fault.port() {
        _ if path.is_empty() => fault
            .span()
            .line_and_column()
            .map_or(path, |(line, _)| format!("line {line}")),
        Some(port) => format!("{path} · {port}"),
        None => path,
    }
}

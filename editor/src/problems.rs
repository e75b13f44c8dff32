//! The list of everything that is wrong with the graph.

use crate::canvas::Canvas;
use crate::theme;
use crate::workspace::Workspace;
use egui::{AtomExt, Button, RichText, ScrollArea, Ui};
use texgraph::{Diagnostic, Name};

pub(crate) fn show(ui: &mut Ui, workspace: &mut Workspace, canvas: &mut Canvas) {
    let diagnostics: Vec<Diagnostic> = workspace.diagnostics().cloned().collect();
    theme::section(ui, &format!("Problems ({})", diagnostics.len()));
    ScrollArea::vertical().auto_shrink(false).show_rows(
        ui,
        ui.spacing().interact_size.y,
        diagnostics.len(),
        |ui, rows| {
            for diagnostic in &diagnostics[rows] {
                let severity = RichText::new(if diagnostic.is_error() {
                    "error"
                } else {
                    "warning"
                });
                let location = RichText::new(location(diagnostic)).color(theme::FORMULA);
                let explanation = theme::explain(diagnostic);
                let text = (
                    severity.color(theme::of_severity(diagnostic)),
                    location,
                    explanation.as_str().atom_shrink(true),
                );
                let entry = ui.add(Button::new(text).frame_when_inactive(false).truncate());
                let hint = format!(
                    "{explanation}\n{}\nClick to select the node here, or double-click to go to the cause.",
                    diagnostic.span()
                );
                let entry = entry.on_hover_text(hint);
                if entry.clicked() {
                    let is_here = diagnostic.node_within(&workspace.instance).is_some();
                    let depth = if entry.double_clicked() {
                        diagnostic.path().len().saturating_sub(1)
                    } else if is_here {
                        workspace.instance.len()
                    } else {
                        0
                    };
                    workspace.enter(diagnostic.path()[..depth].to_vec());
                    workspace.selection = diagnostic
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

fn location(diagnostic: &Diagnostic) -> String {
    let path = diagnostic
        .path()
        .iter()
        .map(Name::as_str)
        .collect::<Vec<_>>()
        .join(" › ");
    match diagnostic.port() {
        _ if path.is_empty() => diagnostic
            .span()
            .line_and_column()
            .map_or(path, |(line, _)| format!("line {line}")),
        Some(port) => format!("{path} · {port}"),
        None => path,
    }
}

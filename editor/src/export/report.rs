//! What an export did to each file.

use crate::theme;
use egui::{Align2, Context, Grid, Label, RichText, ScrollArea, Ui, Window, vec2};
use std::path::PathBuf;
use texgraph::{Baked, Code, Diagnostic, WrittenFile};

#[derive(Default)]
pub(crate) struct ExportReport {
    folder: PathBuf,
    files: Vec<WrittenFile>,
    warnings: Vec<Diagnostic>,
    notes: Vec<String>,
    /// What ended it early. The tiles that were done by then are among the files.
    pub(super) error: Option<Diagnostic>,
}

impl ExportReport {
    pub(super) fn of_folder(folder: PathBuf) -> Self {
        Self {
            folder,
            ..Self::default()
        }
    }

    pub(super) fn of_failure(error: Diagnostic) -> Self {
        Self {
            error: Some(error),
            ..Self::default()
        }
    }

    /// Adds the bake of one tile.
    pub(crate) fn add(&mut self, baked: Baked) {
        self.files.extend(baked.files);
        add_new(&mut self.warnings, baked.warnings);
        add_new(&mut self.notes, baked.notes);
    }

    pub(super) fn went_well(&self) -> bool {
        self.error.is_none() && self.warnings.is_empty()
    }

    pub(super) fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    /// One line for the status bar.
    pub(super) fn summary(&self) -> String {
        let mut counts = Vec::new();
        for fate in [WRITTEN, UNCHANGED, KEPT] {
            let count = self
                .files
                .iter()
                .filter(|file| fate_of(file) == fate)
                .count();
            if count > 0 || fate == WRITTEN {
                counts.push(format!("{count} {fate}"));
            }
        }
        let files = format!("{}: {}", self.folder.display(), counts.join(", "));
        let cause = self.error.as_ref().map(|error| match error.code() {
            Code::CANCELLED => "it was stopped".into(),
            _ => at_node(error),
        });
        match (cause, self.warnings.first()) {
            (Some(cause), _) if !self.has_files() => format!("Nothing was exported: {cause}"),
            (Some(cause), _) => format!("Only some tiles went to {files}. Then {cause}"),
            (None, Some(warning)) => format!("Exported to {files}, but {}", at_node(warning)),
            (None, None) => format!("Exported to {files}"),
        }
    }

    /// Shows it in a window that does not stop the work. Says whether that is still open.
    pub(crate) fn show(&self, context: &Context) -> bool {
        let mut is_open = true;
        let window = Window::new(RichText::new("The last export").size(14.0))
            .open(&mut is_open)
            .collapsible(false)
            .resizable(false)
            .pivot(Align2::RIGHT_BOTTOM)
            .default_pos(context.content_rect().max - vec2(8.0, 34.0));
        window.show(context, |ui| {
            ui.set_width(360.0);
            let folder = RichText::new(self.folder.to_string_lossy()).weak();
            ui.add(Label::new(folder).truncate());
            let list = ScrollArea::vertical().max_height(320.0);
            list.auto_shrink([false, true]).show(ui, |ui| {
                Grid::new("exported").show(ui, |ui| self.show_files(ui));
                for found in self.error.iter().chain(&self.warnings) {
                    ui.colored_label(theme::of_severity(found), at_node(found));
                }
                for note in &self.notes {
                    ui.weak(format!("Note: {note}"));
                }
            });
        });
        is_open
    }

    fn show_files(&self, ui: &mut Ui) {
        for file in &self.files {
            let fate = fate_of(file);
            let name = file.path.strip_prefix(&self.folder).unwrap_or(&file.path);
            let name = name.to_string_lossy();
            ui.colored_label(
                if file.written {
                    theme::ACCENT
                } else {
                    theme::FAINT
                },
                fate,
            );
            theme::named(ui.label(&*name), &format!("{fate} {name}"));
            if file.kept {
                ui.weak("delete it to renew it");
            } else if file.scale != 1.0 || file.offset != 0.0 {
                ui.weak(format!("scale {}, offset {}", file.scale, file.offset));
            }
            ui.end_row();
        }
    }
}

const WRITTEN: &str = "written";
/// It held the same bytes already.
const UNCHANGED: &str = "unchanged";
/// It is an engine's own file, which someone may have tuned, so it was not even compared.
const KEPT: &str = "kept";

fn fate_of(file: &WrittenFile) -> &'static str {
    if file.written {
        WRITTEN
    } else if file.kept {
        KEPT
    } else {
        UNCHANGED
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: Vec<T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

fn at_node(diagnostic: &Diagnostic) -> String {
    let text = theme::explain(diagnostic);
    match diagnostic.node() {
        Some(node) => format!("at `{node}`: {text}"),
        None => text,
    }
}

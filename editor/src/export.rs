//! Exporting the maps: the dialog's choices, and the bake that runs in the background.

use crate::dialogs::Dialog;
use crate::file_dialogs::absolute;
use crate::task::Task;
use crate::{Editor, theme};
use egui::{ComboBox, Context, RichText, Ui};
use std::path::Path;
use texgraph::{Baked, Compiled, Export, Format, Options, Preset, Progress};

const SIDES: [u32; 6] = [256, 512, 1024, 2048, 4096, 8192];

/// The export dialog's choices, which last from one export to the next.
pub(crate) struct ExportChoices {
    pub(crate) folder: String,
    stem: String,
    format: Format,
    preset: Option<Preset>,
    /// `None` is the graph's own size.
    side: Option<u32>,
}

impl ExportChoices {
    pub(crate) fn for_document(path: &Path) -> Self {
        let folder = absolute(&path.with_file_name("out"));
        let stem = path.file_stem().unwrap_or_default();
        Self {
            folder: folder.to_string_lossy().into(),
            stem: stem.to_string_lossy().into(),
            format: Format::Png,
            preset: None,
            side: None,
        }
    }

    fn export(&self) -> Export {
        let export = Export::new(self.folder.trim(), self.stem.trim()).format(self.format);
        match self.preset {
            Some(preset) => export.preset(preset),
            None => export,
        }
    }

    /// Shows every choice but the folder, and the files that they come to.
    pub(crate) fn show(&mut self, ui: &mut Ui, compiled: &Compiled) {
        let grid = egui::Grid::new("export").num_columns(2).min_col_width(60.0);
        grid.show(ui, |ui| {
            ui.label("Name");
            theme::named(ui.text_edit_singleline(&mut self.stem), "Export name");
            ui.end_row();

            ui.label("Preset");
            ui.horizontal(|ui| {
                ui.selectable_value(&mut self.preset, None, "none");
                for &preset in Preset::ALL {
                    ui.selectable_value(&mut self.preset, Some(preset), preset.to_string());
                }
            });
            ui.end_row();

            ui.label("Format");
            ui.horizontal(|ui| {
                for &format in Format::ALL {
                    ui.selectable_value(&mut self.format, format, format.to_string());
                }
            });
            ui.end_row();

            ui.label("Size");
            self.choose_size(ui, compiled.graph().size);
            ui.end_row();
        });
        ui.label(self.describe_files(compiled));
    }

    fn choose_size(&mut self, ui: &mut Ui, [width, height]: [u32; 2]) {
        let own_size = format!("{width} × {height}");
        let chosen = self.side.map_or(own_size.clone(), |side| side.to_string());
        let menu = ComboBox::from_id_salt("size").selected_text(chosen);
        menu.show_ui(ui, |ui| {
            ui.selectable_value(&mut self.side, None, own_size);
            for side in SIDES {
                ui.selectable_value(&mut self.side, Some(side), side.to_string());
            }
        });
    }

    fn describe_files(&self, compiled: &Compiled) -> RichText {
        match self.export().paths(compiled) {
            Ok(paths) => {
                let names = paths.iter().filter_map(|path| path.file_name());
                let names: Vec<_> = names.map(|name| name.to_string_lossy()).collect();
                RichText::new(names.join(",  ")).weak()
            }
            Err(error) => RichText::new(theme::explain(&error)).color(theme::ERROR),
        }
    }
}

impl Editor {
    pub(crate) fn start_export(&mut self, context: &Context) {
        let mut options = Options::default();
        if let Some(side) = self.export_choices.side {
            options = options.longer_side(side);
        }
        let graph = self.workspace.file().clone();
        let session = &mut self.workspace.session;
        let progress = Progress::default();
        let export = self.export_choices.export();
        let compiled = session.compile(graph.clone(), &options);
        let first = session.start_bake(&compiled, &export, progress.clone());
        let mut further = Vec::new();
        for &tile in compiled.tiles().iter().skip(1) {
            let compiled = session.compile(graph.clone(), &options.clone().tile(tile));
            further.push(session.start_bake(&compiled, &export, progress.clone()));
        }
        self.export = Some(Task::start(context, progress, move || {
            let mut all = first.compute()?.write()?;
            for bake in further {
                let baked = bake.compute()?.write()?;
                all.files.extend(baked.files);
                all.warnings.extend(baked.warnings);
            }
            Ok(all)
        }));
    }

    /// Tells the user how the export went, if it has just ended.
    pub(crate) fn finish_export(&mut self, context: &Context) {
        let Some(result) = Task::finished(&mut self.export) else {
            return;
        };
        let went_well = result.as_ref().is_ok_and(|baked| baked.warnings.is_empty());
        match result {
            Ok(baked) => self.report_export(&baked),
            Err(error) => {
                let text = format!("Nothing was exported: {}", theme::explain(&error));
                self.workspace.say_error(text);
            }
        }
        if let Some(Dialog::Exporting) = self.dialog {
            self.dialog = None;
            // A user who was waiting to quit must still get to read what went wrong.
            if went_well {
                self.quit(context);
            }
        }
    }

    fn report_export(&mut self, baked: &Baked) {
        let folder = baked.files.first().and_then(|file| file.path.parent());
        let folder = folder.unwrap_or(Path::new("")).display();
        let text = format!("Exported {} files to {folder}", baked.files.len());
        let Some(warning) = baked.warnings.first() else {
            return self.workspace.say(text);
        };
        let node = warning.node().unwrap_or_default();
        let warning = theme::explain(warning);
        self.workspace
            .say_error(format!("{text}, but at `{node}`: {warning}"));
    }
}

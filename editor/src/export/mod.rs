//! Exporting the maps: the dialog's choices, and the bake that runs in the background.

mod report;

pub(crate) use report::ExportReport;

use crate::dialogs::{Dialog, answer, folder_field};
use crate::editor::name_of;
use crate::file_dialogs::{Chooser, Purpose, absolute};
use crate::task::Task;
use crate::workspace::Workspace;
use crate::{Editor, theme};
use egui::{ComboBox, Context, RichText, Ui};
use std::path::Path;
use std::sync::Arc;
use texgraph::{
    Compiled, Diagnostic, Export, Format, Graph, MeshOptions, Name, Options, Progress, Project,
    Session,
};

const SIDES: [u32; 6] = [256, 512, 1024, 2048, 4096, 8192];

/// The export dialog's choices, which last from one export to the next.
pub(crate) struct ExportChoices {
    pub(crate) folder: String,
    stem: String,
    format: Format,
    preset: Option<String>,
    compilation: Compilation,
    /// The graph as it would be exported. The preview will not do, since a preset may put the size
    /// in the files' names.
    compiled: Option<Compiled>,
    compiling: Option<Task<Compiled>>,
}

/// The choices that the graph is compiled with.
#[derive(Clone, Default, PartialEq)]
struct Compilation {
    /// `None` is the graph's own size.
    side: Option<u32>,
    variant: Option<Name>,
    mesh: Option<MeshOptions>,
    time: f32,
}

impl Compilation {
    fn options(&self) -> Options {
        let mut options = Options::default().time(self.time);
        if let Some(side) = self.side {
            options = options.longer_side(side);
        }
        if let Some(variant) = &self.variant {
            options = options.variant(variant.as_str());
        }
        if let Some(mesh) = &self.mesh {
            options = options.mesh(mesh.clone());
        }
        options
    }

    /// Adds a row to the dialog's grid for each choice that the workspace has.
    fn show(&mut self, ui: &mut Ui, workspace: &Workspace) {
        let variants = &workspace.file().variants;
        if !variants.is_empty() {
            ui.label("Variant");
            ui.horizontal_wrapped(|ui| {
                ui.selectable_value(&mut self.variant, None, "defaults");
                for name in variants.keys() {
                    ui.selectable_value(&mut self.variant, Some(name.clone()), name.as_str());
                }
            });
            ui.end_row();
        }
        if let Some(mesh) = &workspace.mesh {
            ui.label("Mesh");
            ui.horizontal(|ui| {
                ui.selectable_value(&mut self.mesh, None, "no mesh");
                ui.selectable_value(&mut self.mesh, Some(mesh.clone()), name_of(mesh.low_file()));
            });
            ui.end_row();
        }
        if workspace.time != 0.0 {
            ui.label("Time");
            ui.horizontal(|ui| {
                ui.selectable_value(&mut self.time, 0.0, "0");
                let now = format!("{:.3}, as on show", workspace.time);
                ui.selectable_value(&mut self.time, workspace.time, now);
            });
            ui.end_row();
        }
    }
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
            compilation: Compilation::default(),
            compiled: None,
            compiling: None,
        }
    }

    fn export(&self, project: Option<&Project>) -> Result<Export, Diagnostic> {
        let mut export = Export::new(self.folder.trim(), self.stem.trim()).format(self.format);
        if let Some(variant) = &self.compilation.variant {
            export = export.variant(variant.clone());
        }
        match &self.preset {
            Some(name) => export.preset_named(name, project),
            None => Ok(export),
        }
    }

    /// Shows every choice, and the files that they come to. Says whether the user wants to browse for
    /// the folder.
    fn show(&mut self, ui: &mut Ui, workspace: &Workspace) -> bool {
        let graph = workspace.file();
        let project = workspace.session.project().cloned();
        let before = self.compilation.clone();
        let grid = egui::Grid::new("export").num_columns(2).min_col_width(60.0);
        let mut is_browsing = false;
        grid.show(ui, |ui| {
            ui.label("Folder");
            is_browsing = folder_field(ui, &mut self.folder);
            ui.end_row();

            ui.label("Name");
            theme::named(ui.text_edit_singleline(&mut self.stem), "Export name");
            ui.end_row();

            ui.label("Preset");
            ui.horizontal_wrapped(|ui| {
                ui.selectable_value(&mut self.preset, None, "none");
                for name in Export::preset_names(project.as_deref()) {
                    ui.selectable_value(&mut self.preset, Some(name.into()), name);
                }
            });
            ui.end_row();

            ui.label("Format");
            ui.horizontal_wrapped(|ui| {
                for &format in Format::ALL {
                    ui.selectable_value(&mut self.format, format, format.to_string());
                }
            });
            ui.end_row();

            ui.label("Size");
            self.choose_size(ui, graph.size);
            ui.end_row();

            self.compilation.show(ui, workspace);
        });
        if before != self.compilation {
            self.forget_compiled();
        }
        let files = match self.compiled(ui.ctx(), workspace) {
            Some(compiled) => self.describe_files(&compiled, project.as_deref()),
            None => RichText::new("…").weak(),
        };
        ui.label(files);
        is_browsing
    }

    fn forget_compiled(&mut self) {
        self.compiled = None;
        self.compiling = None;
    }

    /// `None` while it is on its way.
    fn compiled(&mut self, context: &Context, workspace: &Workspace) -> Option<Compiled> {
        if let Some(Ok(compiled)) = Task::finished(&mut self.compiling) {
            self.compiled = Some(compiled);
        } else if self.compiled.is_none() && self.compiling.is_none() {
            let mut session = workspace.session.sibling();
            let graph = workspace.file().clone();
            let options = self.compilation.options();
            let compile = move |progress| session.try_compile(graph, &options, &progress);
            self.compiling = Some(Task::start(context, compile));
        }
        self.compiled.clone()
    }

    fn choose_size(&mut self, ui: &mut Ui, [width, height]: [u32; 2]) {
        let own_size = format!("{width} × {height}");
        let chosen_side = &mut self.compilation.side;
        let chosen = chosen_side.map_or(own_size.clone(), |side| side.to_string());
        let menu = ComboBox::from_id_salt("size").selected_text(chosen);
        menu.show_ui(ui, |ui| {
            ui.selectable_value(chosen_side, None, own_size);
            for side in SIDES {
                ui.selectable_value(chosen_side, Some(side), side.to_string());
            }
        });
    }

    fn describe_files(&self, compiled: &Compiled, project: Option<&Project>) -> RichText {
        match self
            .export(project)
            .and_then(|export| export.check(compiled))
        {
            Ok(paths) => {
                let names = paths.iter().filter_map(|path| path.file_name());
                let names: Vec<_> = names.map(|name| name.to_string_lossy()).collect();
                let mut text = names.join(",  ");
                if let [_, further @ ..] = compiled.tiles()
                    && !further.is_empty()
                {
                    text += &format!(",  and the same for {} more tiles", further.len());
                }
                RichText::new(text).weak()
            }
            Err(error) => RichText::new(theme::explain(&error)).color(theme::ERROR),
        }
    }
}

impl Editor {
    /// Opens the dialog, with the variant, the mesh and the time that are on show.
    pub(crate) fn begin_exporting(&mut self) {
        let choices = &mut self.file.export_choices;
        choices.compilation.variant = self.workspace.variant.clone();
        choices.compilation.mesh = self.workspace.mesh.clone();
        choices.compilation.time = self.workspace.time;
        choices.forget_compiled();
        self.last_export = None;
        self.dialog = Some(Dialog::Export);
    }

    pub(crate) fn ask_how_to_export(&mut self, ui: &mut Ui) -> Option<()> {
        ui.heading("Export the maps");
        let choices = &mut self.file.export_choices;
        if choices.show(ui, &self.workspace) {
            let start = Path::new(choices.folder.trim());
            self.dialog = Some(Dialog::File(Chooser::folder(start, Purpose::ExportFolder)));
        }
        if answer(ui, &["Export", "Cancel"])? == "Export" {
            self.start_export(ui.ctx());
        }
        Some(())
    }

    fn start_export(&mut self, context: &Context) {
        let choices = &mut self.file.export_choices;
        choices.forget_compiled();
        let project = self.workspace.session.project().map(|project| &**project);
        let export = choices.export(project);
        let Some(export) = self.workspace.report(export) else {
            return;
        };
        let job = Job {
            session: self.workspace.session.sibling(),
            graph: self.workspace.file().clone(),
            options: choices.compilation.options(),
            export,
        };
        let mut report = ExportReport::of_folder(choices.folder.trim().into());
        self.workspace.notice = None;
        self.export = Some(Task::start(context, move |progress| {
            report.error = job.run(&progress, &mut report).err();
            Ok(report)
        }));
    }

    /// Its window stays until it is closed, or Escape is pressed outside a dialog.
    pub(crate) fn show_last_export(&mut self, context: &Context) {
        let is_escaped =
            self.dialog.is_none() && context.input(|input| input.key_pressed(egui::Key::Escape));
        self.last_export
            .take_if(|report| !report.show(context) || is_escaped);
    }

    /// Tells the user how the export went, if it has just ended.
    pub(crate) fn finish_export(&mut self, context: &Context) {
        let Some(result) = Task::finished(&mut self.export) else {
            return;
        };
        let report = result.unwrap_or_else(ExportReport::of_failure);
        let went_well = report.went_well();
        if went_well {
            self.workspace.say(report.summary());
        } else {
            self.workspace.say_error(report.summary());
        }
        self.last_export = report.has_files().then_some(report);

        if let Some(Dialog::Exporting) = self.dialog {
            self.dialog = None;
            // A user who was waiting to quit must still get to read what went wrong.
            if went_well {
                self.quit(context);
            }
        }
    }
}

/// An export, as its thread has it.
struct Job {
    session: Session,
    graph: Arc<Graph>,
    options: Options,
    export: Export,
}

impl Job {
    fn run(self, progress: &Progress, report: &mut ExportReport) -> Result<(), Diagnostic> {
        let Self {
            mut session,
            graph,
            options,
            export,
        } = self;
        let first = session.try_compile(graph, &options, progress)?;
        let tiles = session.with_further_tiles(first, &options, progress)?;
        // Nothing is written until every tile is known to be sound.
        for tile in &tiles {
            export.check(tile)?;
        }
        for tile in &tiles {
            let bake = session.start_bake(tile, &export, progress.clone());
            report.add(bake.compute()?.write()?);
        }
        Ok(())
    }
}

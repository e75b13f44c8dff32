//! The window, and the life of the document in it.

use crate::canvas::Canvas;
use crate::commands::{Command, EDIT_MENU, FILE_MENU, GRAPH_MENU};
use crate::dialogs::Dialog;
use crate::export::ExportChoices;
use crate::palette::Palette;
use crate::pictures::{Pictures, Subject};
use crate::saving::Loss;
use crate::task::Task;
use crate::viewport::Viewport;
use crate::watch::Watch;
use crate::workspace::{Scope, Workspace};
use crate::{inspector, problems, theme};
use egui::{
    Align, CentralPanel, ColorImage, Context, Event, Frame, Id, Layout, Panel, RichText, Ui,
    ViewportCommand,
};
use std::path::{Path, PathBuf};
use texgraph::{Baked, Diagnostic, Document, Session};

const HINTS: &str =
    "Space adds a node  ·  Double-click enters a sub-graph  ·  Middle-drag pans  ·  F frames";
pub(crate) const UNTITLED: &str = "untitled.ron";

/// The whole editor: one document, and the panels that show and change it. The crate's front page
/// has an example.
pub struct Editor {
    pub(crate) workspace: Workspace,
    pub(crate) canvas: Canvas,
    pub(crate) dialog: Option<Dialog>,
    pub(crate) export_choices: ExportChoices,
    pub(crate) export: Option<Task<Baked>>,
    pictures: Pictures,
    viewport: Viewport,
    palette: Palette,
    pub(crate) watch: Watch,
    /// Whether the user chose the document's path, so that saving need not ask for one.
    pub(crate) is_named: bool,
    /// What was wrong with the document's file when it was last looked at.
    pub(crate) loss: Option<Loss>,
    /// Whether the window was kept from closing, and the Quit command has yet to follow.
    pub(crate) was_asked_to_close: bool,
    pub(crate) may_close: bool,
    /// The window's, once the first frame has been shown.
    title: Option<String>,
}

impl Editor {
    /// An editor with an empty graph.
    pub fn new(session: Session) -> Self {
        Self {
            workspace: Workspace::new(session, Document::empty(UNTITLED)),
            canvas: Canvas::default(),
            dialog: None,
            export_choices: ExportChoices::for_document(Path::new(UNTITLED)),
            export: None,
            pictures: Pictures::default(),
            viewport: Viewport::default(),
            palette: Palette::default(),
            watch: Watch::default(),
            is_named: false,
            loss: None,
            was_asked_to_close: false,
            may_close: false,
            title: None,
        }
    }

    /// Replaces the document by a file's graph, without asking. If it cannot be read, nothing
    /// changes.
    pub fn open(&mut self, path: impl AsRef<Path>) -> Result<(), Diagnostic> {
        let path = path.as_ref();
        let document = Document::new(&self.workspace.session, self.workspace.session.open(path)?)?;
        // An imported document has another path than it was read from, and that file may be
        // someone's work.
        let is_named = document.path() == path;
        self.replace(document, is_named);
        Ok(())
    }

    /// Replaces the document by an empty graph that will be saved at `path`, without asking.
    pub fn create(&mut self, path: impl Into<PathBuf>) {
        self.replace(Document::empty(path), true);
    }

    /// Reads the table for `@` keys from a file, now and whenever it changes.
    pub fn load_tokens(&mut self, path: impl Into<PathBuf>) -> Result<(), Diagnostic> {
        self.watch.load_tokens(&mut self.workspace, path.into())
    }

    /// Sets the longer side of the maps behind the preview, from 1 to 2048. It is 1024 at first.
    pub fn set_preview_size(&mut self, side: u32) {
        self.workspace.preview_side = side.clamp(1, 2048);
        self.workspace.compile();
    }

    /// The graph that is being edited.
    pub fn document(&self) -> &Document {
        &self.workspace.document
    }

    /// The picture in the preview, if there is one.
    pub fn preview(&self) -> Option<&ColorImage> {
        self.pictures.preview().map(|(picture, _)| &**picture)
    }

    /// Whether pictures or an export are still on their way.
    pub fn is_busy(&self) -> bool {
        self.pictures.is_busy(&self.workspace) || self.export.is_some()
    }

    /// Shows it in a window of its own, until that is closed.
    pub fn run(self) -> eframe::Result {
        let viewport = egui::ViewportBuilder::default()
            .with_inner_size([1600.0, 960.0])
            .with_min_inner_size([900.0, 560.0]);
        let options = eframe::NativeOptions {
            viewport,
            ..Default::default()
        };
        eframe::run_native("texgraph", options, Box::new(|_| Ok(Box::new(self))))
    }

    /// Shows one frame of it. The first sets the style of the whole context.
    pub fn show(&mut self, ui: &mut Ui) {
        let context = &ui.ctx().clone();
        if self.title.is_none() {
            theme::apply(context);
            ui.set_style(context.global_style());
        }
        self.guard_closing(context);
        // While a button is down something is being dragged, and the graph must not change under
        // it.
        let is_pointer_down = context.input(|input| input.pointer.any_down());
        let mut commands = Vec::new();
        if self.dialog.is_none() && !is_pointer_down {
            self.read_keys(context, &mut commands);
            if self.watch.update(context, &mut self.workspace) {
                self.meet_change_on_disk();
            }
        }
        if std::mem::take(&mut self.was_asked_to_close) {
            commands.push(Command::Quit);
        }
        self.finish_export(context);
        self.show_panels(ui, &mut commands);
        self.show_dialog(context);
        for command in commands {
            self.obey(context, command);
            context.request_repaint();
        }
        self.workspace.is_dragging &= is_pointer_down;
        self.update_title(context);
    }

    fn update_title(&mut self, context: &Context) {
        let is_unsaved = self.document().is_modified() || self.loss.is_some();
        let mark = if is_unsaved { "*" } else { "" };
        let title = format!("{}{mark} – texgraph", self.file_name());
        if self.title.as_ref() != Some(&title) {
            self.title = Some(title.clone());
            context.send_viewport_cmd(ViewportCommand::Title(title));
        }
    }

    fn read_keys(&mut self, context: &Context, commands: &mut Vec<Command>) {
        let focused = context.memory(|memory| memory.focused());
        let is_typing = field_in_use(context).is_some();
        for event in context.input(|input| input.events.clone()) {
            match (Command::of_event(&event), focused) {
                // Leaving the field makes it hand over its text, before the command is obeyed at
                // the end of the frame.
                (Some(command), Some(field)) if FILE_MENU.contains(&command) => {
                    context.memory_mut(|memory| memory.surrender_focus(field));
                    commands.push(command);
                }
                _ if is_typing || self.canvas.takes_key(&event) => {}
                // At once, so that the letters which follow go to its search and are not taken for
                // commands.
                (Some(Command::AddNode), _) => self.obey(context, Command::AddNode),
                (Some(command), _) => commands.push(command),
                (None, _) => {
                    if let Event::Paste(text) = &event {
                        self.canvas.paste(
                            &mut self.workspace,
                            text,
                            Some(self.canvas.place_for_new_nodes()),
                        );
                    }
                }
            }
        }
    }

    fn show_panels(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let revision = self.workspace.revision;
        Panel::top("menus").show(ui, |ui| {
            egui::MenuBar::new().ui(ui, |ui| {
                for (title, menu) in [
                    ("File", FILE_MENU),
                    ("Edit", EDIT_MENU),
                    ("Graph", GRAPH_MENU),
                ] {
                    ui.menu_button(title, |ui| {
                        Command::menu(menu, ui, &self.workspace, commands)
                    });
                }
            });
        });
        Panel::bottom("status").show(ui, |ui| self.show_status(ui));
        let subject = self.show_inspector(ui, commands);
        self.show_palette(ui);
        if !self.workspace.compiled.diagnostics().is_empty() {
            let panel = Panel::bottom("problems")
                .resizable(true)
                .default_size(110.0);
            panel.show(ui, |ui| {
                problems::show(ui, &mut self.workspace, &mut self.canvas)
            });
        }
        Panel::top("breadcrumbs").show(ui, |ui| ui.horizontal(|ui| self.show_breadcrumbs(ui)));
        CentralPanel::no_frame().show(ui, |ui| {
            self.canvas
                .show(ui, &mut self.workspace, &self.pictures, commands)
        });
        self.pictures.update(ui.ctx(), &mut self.workspace, subject);
        if revision != self.workspace.revision {
            ui.ctx().request_repaint();
        }
    }

    /// Shows the preview over the inspector, and gives what the preview should show.
    fn show_inspector(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) -> Subject {
        let panel = Panel::right("inspector")
            .frame(side_frame())
            .default_size(390.0)
            .size_range(340.0..=800.0);
        let shown = panel.show(ui, |ui| {
            let subject = self.viewport.show(ui, &mut self.workspace, &self.pictures);
            ui.add_space(4.0);
            inspector::show(ui, &mut self.workspace, commands);
            subject
        });
        shown.inner
    }

    fn show_palette(&mut self, ui: &mut Ui) {
        let panel = Panel::left("palette")
            .frame(side_frame())
            .default_size(160.0)
            .size_range(120.0..=320.0);
        panel.show(ui, |ui| {
            if let Some(type_name) = self.palette.show(ui, &self.workspace) {
                let at = self.canvas.place_for_new_nodes();
                self.canvas
                    .add_node(&mut self.workspace, &type_name, at, None);
            }
        });
    }

    fn show_breadcrumbs(&mut self, ui: &mut Ui) {
        let instance = self.workspace.instance.clone();
        let names = [self.file_name()]
            .into_iter()
            .chain(instance.iter().map(ToString::to_string));
        for (depth, name) in names.enumerate() {
            if depth > 0 {
                ui.weak("›");
            }
            let text = RichText::new(name).color(if depth == instance.len() {
                theme::ACCENT
            } else {
                theme::TEXT
            });
            if ui
                .add(egui::Button::new(text).frame_when_inactive(false))
                .clicked()
            {
                self.workspace.enter(instance[..depth].to_vec());
            }
        }
        if let Some(loss) = self.loss {
            ui.label(
                RichText::new(format!("the file {}", loss.describe()))
                    .small()
                    .color(theme::ERROR),
            );
        }
        let note = match self.workspace.scope() {
            Scope::File if self.document().is_modified() => "unsaved changes".into(),
            Scope::File => return,
            Scope::Subgraph(name) => format!("an instance of {name}; changes apply to all of them"),
            Scope::Foreign(name) => {
                format!("an instance of {name}, which is not part of this file: read-only")
            }
        };
        ui.add(egui::Label::new(RichText::new(note).small().weak()).truncate());
    }

    fn show_status(&mut self, ui: &mut Ui) {
        let size = [ui.available_width(), 20.0].into();
        ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
            self.show_background_work(ui);
            let text = match &self.workspace.notice {
                Some(notice) if notice.is_error => RichText::new(&notice.text).color(theme::ERROR),
                Some(notice) => RichText::new(&notice.text).color(theme::TEXT),
                None => RichText::new(HINTS).weak(),
            };
            let label = egui::Label::new(text).truncate();
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(label));
        });
    }

    fn show_background_work(&mut self, ui: &mut Ui) {
        if let Some(export) = &self.export {
            let bar = egui::ProgressBar::new(export.progress.fraction());
            if ui.button("Stop").clicked() {
                self.export = None;
            }
            ui.add(bar.desired_width(160.0).text("Exporting"));
            ui.ctx().request_repaint_after_secs(0.1);
        } else if self.is_busy() {
            ui.weak("Rendering…");
        }
    }

    pub(crate) fn file_name(&self) -> String {
        self.document()
            .path()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }

    pub(crate) fn replace(&mut self, document: Document, is_named: bool) {
        self.export_choices = ExportChoices::for_document(document.path());
        self.canvas = Canvas::default();
        self.pictures = Pictures::default();
        self.is_named = is_named;
        self.workspace.document = document;
        self.workspace.notice = None;
        self.workspace.instance.clear();
        self.workspace.selection.clear();
        self.watch_document();
        self.workspace.compile();
    }
}

fn side_frame() -> Frame {
    Frame::new().fill(theme::PANEL).inner_margin(8)
}

/// The text field that has the focus.
pub(crate) fn field_in_use(context: &Context) -> Option<Id> {
    context
        .memory(|memory| memory.focused())
        .filter(|&id| egui::TextEdit::load_state(context, id).is_some())
}

impl eframe::App for Editor {
    // A minimised window shows no frames, but can still be closed.
    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        self.guard_closing(context);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}

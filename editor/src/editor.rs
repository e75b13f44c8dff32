//! The window, and the life of the document in it.

use crate::autosave::Autosave;
use crate::canvas::Canvas;
use crate::commands::Command;
use crate::costs::CostView;
use crate::dialogs::Dialog;
use crate::drops::Drops;
use crate::export::{ExportChoices, ExportReport};
use crate::pacing::Backlog;
use crate::palette::Palette;
use crate::pictures::Pictures;
use crate::seams::SeamSearch;
use crate::settings::{ProjectChoice, Settings};
use crate::start::StartScreen;
use crate::tabs::{TabFile, TabId, Tabs};
use crate::task::Task;
use crate::timeline::Timeline;
use crate::views::{Subject, Views};
use crate::watch::{Watch, Watched};
use crate::window::DeviceErrors;
use crate::workspace::{Notice, Scope, Workspace};
use crate::{inspector, problems, theme};
use egui::mutex::Mutex;
use egui::{
    Align, CentralPanel, ColorImage, Context, Event, Frame, Id, Layout, Panel, RichText, Ui,
    ViewportCommand,
};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use texgraph::{Diagnostic, Document, Session};

const HINTS: &str =
    "Space adds a node  ·  Double-click enters a sub-graph  ·  Middle-drag pans  ·  F zooms to fit";
pub(crate) const UNTITLED: &str = "untitled.ron";

/// The whole editor: the open documents, and the panels that show and change one of them. The
/// crate's front page has an example.
pub struct Editor {
    pub(crate) workspace: Workspace,
    pub(crate) canvas: Canvas,
    pub(crate) dialog: Option<Dialog>,
    pub(crate) drops: Drops,
    pub(crate) device_errors: Arc<Mutex<DeviceErrors>>,
    backlog: Backlog,
    pub(crate) export: Option<Task<ExportReport>>,
    pub(crate) last_export: Option<ExportReport>,
    pub(crate) pictures: Pictures,
    pub(crate) seams: SeamSearch,
    pub(crate) views: Views,
    pub(crate) timeline: Timeline,
    pub(crate) cost_view: CostView,
    pub(crate) palette: Palette,
    pub(crate) watch: Watch,
    pub(crate) file: TabFile,
    pub(crate) tabs: Tabs,
    /// While there is one, it is shown in place of the document.
    pub(crate) start: Option<StartScreen>,
    pub(crate) settings: Settings,
    pub(crate) state_folder: Option<PathBuf>,
    /// What was wrong with that folder, until a frame shows it. Opening a file would clear it.
    pub(crate) state_notice: Option<Notice>,
    pub(crate) recent: Vec<PathBuf>,
    pub(crate) autosave: Option<Autosave>,
    /// Whether the window was kept from closing, and the Quit command has yet to follow.
    pub(crate) was_asked_to_close: bool,
    pub(crate) may_close: bool,
    /// The window's, once the first frame has been shown.
    title: Option<String>,
}

impl Editor {
    /// An editor with an empty graph.
    ///
    /// It works in the [project](texgraph::Project) above the graph that is open, and at first in
    /// that above the working folder. If the session has a project already, that one stays.
    pub fn new(session: Session) -> Self {
        let mut settings = Settings::default();
        if session.project().is_some() {
            settings.project = ProjectChoice::Given;
        }
        let mut editor = Self {
            workspace: Workspace::new(session, Document::empty(UNTITLED)),
            canvas: Canvas::default(),
            dialog: None,
            drops: Drops::default(),
            export: None,
            last_export: None,
            pictures: Pictures::default(),
            device_errors: Arc::default(),
            backlog: Backlog::default(),
            seams: SeamSearch::default(),
            views: Views::default(),
            timeline: Timeline::default(),
            cost_view: CostView::default(),
            palette: Palette::default(),
            watch: Watch::default(),
            file: TabFile::untitled(TabId::default(), PathBuf::new()),
            tabs: Tabs::default(),
            start: None,
            settings,
            state_folder: None,
            state_notice: None,
            recent: Vec::new(),
            autosave: None,
            was_asked_to_close: false,
            may_close: false,
            title: None,
        };
        editor.follow_project();
        editor
    }

    /// Replaces the document on show by a file's graph, without asking. If it cannot be read,
    /// nothing changes.
    pub fn open(&mut self, path: impl AsRef<Path>) -> Result<(), Diagnostic> {
        let document = self.read_document(path.as_ref())?;
        self.take_up(document, path.as_ref());
        Ok(())
    }

    pub(crate) fn read_document(&self, path: &Path) -> Result<Document, Diagnostic> {
        let session = &self.workspace.session;
        Document::new(session, session.open(path)?)
    }

    /// Replaces the document on show by one that was read from `path`.
    pub(crate) fn take_up(&mut self, document: Document, path: &Path) {
        // An imported document has another path than it was read from, and that file may be
        // someone's work.
        let own_path = document.path().to_owned();
        self.replace(document, own_path == path);
        self.remember_file(path);
        self.offer_lost_work(Some(&own_path));
    }

    /// Replaces the document on show by an empty graph that will be saved at `path`, without asking.
    pub fn create(&mut self, path: impl Into<PathBuf>) {
        let path = path.into();
        self.replace(Document::empty(&path), true);
        self.offer_lost_work(Some(&path));
    }

    /// Sets the longer side of the maps behind the views, from 1 to 2048. It is 1024 at first.
    pub fn set_preview_size(&mut self, side: u32) {
        self.workspace.preview_side = side.clamp(1, 2048);
        self.workspace.compile();
    }

    /// The graph that is being edited.
    pub fn document(&self) -> &Document {
        &self.workspace.document
    }

    /// The picture in the view that was clicked last, if there is one. At first that is the 3D view,
    /// whose picture is fetched from the GPU. The 2D view gives its whole image.
    pub fn preview(&self) -> Option<&ColorImage> {
        self.views.picture()
    }

    /// Whether a compilation, pictures, costs or an export are still on their way.
    pub fn is_busy(&self) -> bool {
        self.is_rendering() || self.start.is_none() && self.pictures.costs.is_busy(&self.workspace)
    }

    pub(crate) fn is_rendering(&self) -> bool {
        let is_drawing =
            self.pictures.is_busy(&self.workspace) || self.views.is_busy(&self.workspace);
        // Nothing is drawn behind the start screen.
        self.workspace.is_compiling() || is_drawing && self.start.is_none() || self.export.is_some()
    }

    /// Waits until the document has been compiled as it is now, which otherwise happens on another
    /// thread. The next frame shows its problems and values.
    pub fn finish_compiling(&mut self) {
        self.workspace.finish_compiling();
    }

    /// Whether the badges for seams are yet to catch up with the graph.
    pub fn is_searching_for_seams(&self) -> bool {
        self.seams.is_pending(&self.workspace)
    }

    /// Shows one frame of it. The first sets the style of the whole context.
    pub fn show(&mut self, ui: &mut Ui) {
        let context = &ui.ctx().clone();
        if self.title.is_none() {
            theme::apply(context);
            ui.set_style(context.global_style());
        }
        if let Some(notice) = self.state_notice.take() {
            self.workspace.notice = Some(notice);
        }
        self.guard_closing(context);
        self.tend_device(context);
        self.workspace.receive_compilation();
        // While a button is down something is being dragged, and the graph must not change under
        // it.
        let is_pointer_down = context.input(|input| input.pointer.any_down());
        let mut commands = Vec::new();
        if self.dialog.is_none() && !is_pointer_down {
            self.read_keys(context, &mut commands);
            self.follow_files(context);
        }
        if std::mem::take(&mut self.was_asked_to_close) {
            commands.push(Command::Quit);
        }
        self.finish_export(context);
        self.show_panels(ui, &mut commands);
        self.receive_drops(context);
        self.show_last_export(context);
        self.show_dialog(context);
        for command in commands {
            self.obey(context, command);
            context.request_repaint();
        }
        if !is_pointer_down {
            self.workspace.end_drag();
        }
        self.workspace.start_compilation(context);
        self.update_seams(context, is_pointer_down);
        self.update_title(context);
        self.back_up(context);
    }

    fn follow_files(&mut self, context: &Context) {
        match self.watch.update(context, &self.workspace) {
            None => {}
            Some(Watched::Document) => self.meet_change_on_disk(),
            Some(Watched::Tokens) => self.reload_tokens(),
            Some(Watched::Dependencies) => self.workspace.compile(),
            Some(Watched::Project) => {
                self.workspace.notice = None;
                self.follow_project();
            }
        }
    }

    /// The canvas must not change under a button that is down.
    fn update_seams(&mut self, context: &Context, is_pointer_down: bool) {
        let is_busy = self.is_busy();
        if !is_pointer_down && self.seams.update(context, &mut self.workspace, is_busy) {
            self.canvas.update_badges(&self.workspace);
            context.request_repaint();
        }
    }

    fn update_title(&mut self, context: &Context) {
        let is_unsaved = self.file.is_unsaved(self.document());
        let mark = if is_unsaved { "*" } else { "" };
        let title = match self.start {
            Some(_) => "texgraph".into(),
            None => format!("{}{mark} – texgraph", self.file_name()),
        };
        if self.title.as_ref() != Some(&title) {
            self.title = Some(title.clone());
            context.send_viewport_cmd(ViewportCommand::Title(title));
        }
    }

    fn read_keys(&mut self, context: &Context, commands: &mut Vec<Command>) {
        let focused = context.memory(|memory| memory.focused());
        let is_typing = field_in_use(context).is_some();
        let mut has_opened_field = false;
        for event in context.input(|input| input.events.clone()) {
            // The letter of the key that has opened a field is not typed into it.
            if std::mem::take(&mut has_opened_field) && matches!(event, Event::Text(_)) {
                continue;
            }
            match (Command::of_event(&event), focused) {
                // Leaving the field makes it hand over its text, before the command is obeyed at
                // the end of the frame.
                (Some(command), Some(field)) if command.works_while_typing() => {
                    context.memory_mut(|memory| memory.surrender_focus(field));
                    commands.push(command);
                }
                (None, _) if self.start.is_some() => {}
                _ if is_typing || self.canvas.takes_key(&event) => {}
                // At once, so that the letters which follow go to its search and are not taken for
                // commands.
                (Some(command), _) if command.opens_field() => {
                    has_opened_field = true;
                    self.obey(context, command)
                }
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
        Panel::top("menus").show(ui, |ui| self.show_menu_bar(ui, commands));
        Panel::bottom("status").show(ui, |ui| self.show_status(ui));
        if self.start.is_some() {
            return self.show_start(ui, commands);
        }
        self.show_inspector(ui, commands);
        self.show_palette(ui);
        self.timeline.show(ui, &mut self.workspace);
        if self.workspace.diagnostics().next().is_some() {
            let panel = Panel::bottom("problems")
                .resizable(true)
                .default_size(110.0);
            panel.show(ui, |ui| {
                problems::show(ui, &mut self.workspace, &mut self.canvas)
            });
        }
        if let Some(role) = self.views.show(ui, &mut self.workspace) {
            self.choose_mesh(role);
        }
        Panel::top("breadcrumbs").show(ui, |ui| ui.horizontal(|ui| self.show_breadcrumbs(ui)));
        CentralPanel::no_frame().show(ui, |ui| {
            self.canvas
                .show(ui, &mut self.workspace, &self.pictures, commands)
        });
        self.pictures.update(ui.ctx(), &mut self.workspace);
        self.views.update(ui.ctx(), &mut self.workspace);
        self.update_costs(ui.ctx());
        if revision != self.workspace.revision {
            ui.ctx().request_repaint();
        }
    }

    fn show_inspector(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let panel = Panel::right("inspector")
            .frame(side_frame())
            .default_size(390.0)
            .size_range(340.0..=800.0);
        panel.show(ui, |ui| inspector::show(ui, &mut self.workspace, commands));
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
        if let Some(loss) = self.file.loss {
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
                None if self.start.is_some() => RichText::new(""),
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
                export.progress.cancel();
            }
            ui.add(bar.desired_width(160.0).text("Exporting"));
            ui.ctx().request_repaint_after_secs(0.1);
        } else if self.workspace.is_compiling_slowly() {
            ui.weak("Compiling…");
        } else if self.is_busy() {
            ui.weak("Rendering…");
        }
    }

    pub(crate) fn file_name(&self) -> String {
        name_of(self.document().path())
    }

    pub(crate) fn replace(&mut self, document: Document, is_named: bool) {
        self.start = None;
        self.file.export_choices = ExportChoices::for_document(document.path());
        self.canvas = Canvas::default();
        self.pictures = Pictures::default();
        self.views.switch_document(&mut Subject::default());
        self.file.is_named = is_named;
        self.timeline = Timeline::default();
        self.workspace.replace_document(document);
        self.watch_document();
        self.follow_project();
    }
}

pub(crate) fn name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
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

    fn raw_input_hook(&mut self, context: &Context, input: &mut egui::RawInput) {
        if self.backlog.pace(&mut input.events) {
            context.request_repaint();
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
    }
}

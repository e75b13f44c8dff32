//! Several documents in one window.
//!
//! The document on show is in the fields of the [`Editor`], and each other one is parked in a
//! [`Tab`]. Showing a tab swaps the two. The session and the device stay: they are the
//! window's, so that its library folders, tokens and caches serve every tab.

use crate::canvas::Canvas;
use crate::commands::Command;
use crate::editor::{Editor, UNTITLED, name_of};
use crate::export::ExportChoices;
use crate::pictures::Pictures;
use crate::saving::Loss;
use crate::seams::SeamSearch;
use crate::theme;
use crate::timeline::Timeline;
use crate::views::Subject;
use crate::workspace::Workspace;
use egui::{Button, CornerRadius, Frame, Margin, RichText, ScrollArea, Stroke, Ui};
use std::mem::swap;
use std::path::{Path, PathBuf};
use texgraph::{Diagnostic, DiskFiles, Document, Files};

/// Tells a tab from every other that the window has had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct TabId(u64);

/// How a tab's document stands to the disk.
pub(crate) struct TabFile {
    pub(crate) id: TabId,
    /// Whether the user chose the document's path, so that saving need not ask for one.
    pub(crate) is_named: bool,
    /// What was wrong with the document's file when it was last looked at.
    pub(crate) loss: Option<Loss>,
    /// Where its project is looked for from.
    pub(crate) project_folder: PathBuf,
    pub(crate) export_choices: ExportChoices,
}

impl TabFile {
    pub(crate) fn untitled(id: TabId, project_folder: PathBuf) -> Self {
        Self {
            id,
            is_named: false,
            loss: None,
            project_folder,
            export_choices: ExportChoices::for_document(Path::new(UNTITLED)),
        }
    }

    /// Whether the document holds work that its file was last seen not to.
    pub(crate) fn is_unsaved(&self, document: &Document) -> bool {
        document.is_modified() || self.loss.is_some()
    }
}

/// All that the editor keeps of a document that is not on show.
struct Tab {
    workspace: Workspace,
    canvas: Canvas,
    pictures: Pictures,
    subject: Subject,
    seams: SeamSearch,
    timeline: Timeline,
    file: TabFile,
}

pub(crate) struct Tabs {
    /// In the order of the bar. The one that is `None` is on show.
    parked: Vec<Option<Tab>>,
    last_id: TabId,
    /// The tab that the bar was last scrolled to.
    revealed: TabId,
}

impl Default for Tabs {
    fn default() -> Self {
        Self {
            parked: vec![None],
            last_id: TabId::default(),
            revealed: TabId::default(),
        }
    }
}

impl Tabs {
    fn position_on_show(&self) -> usize {
        self.parked.iter().position(Option::is_none).unwrap_or(0)
    }
}

impl Editor {
    /// Every open document, in the order of the tabs.
    pub fn documents(&self) -> impl Iterator<Item = &Document> {
        self.each_tab().map(|(_, document)| document)
    }

    /// Adds a tab with an empty graph, and shows it.
    pub fn add_tab(&mut self) {
        let is_free = |path: &String| !self.documents().any(|open| name_of(open.path()) == *path);
        let numbered = (2..).map(|number| format!("untitled_{number}.ron"));
        let mut names = [UNTITLED.to_owned()].into_iter().chain(numbered);
        let document = Document::empty(names.find(is_free).unwrap_or_default());

        self.tabs.last_id.0 += 1;
        let tab = Tab {
            workspace: self.workspace.for_another(document),
            canvas: Canvas::default(),
            pictures: Pictures::default(),
            subject: Subject::default(),
            seams: SeamSearch::default(),
            timeline: Timeline::default(),
            file: TabFile::untitled(self.tabs.last_id, self.file.project_folder.clone()),
        };
        self.tabs.parked.push(Some(tab));
        self.show_tab(self.tabs.last_id);
        self.file.export_choices = ExportChoices::for_document(self.document().path());
    }

    /// Shows a file's graph: in the tab that has it, or in an empty one that has not been touched, or
    /// else in a new one. If it cannot be read, nothing changes.
    pub fn open_in_tab(&mut self, path: impl AsRef<Path>) -> Result<(), Diagnostic> {
        let path = path.as_ref();
        if let Some(id) = self.tab_with_file(path) {
            self.show_tab(id);
            return Ok(());
        }
        let document = self.read_document(path)?;
        self.make_room();
        self.take_up(document, path);
        Ok(())
    }

    pub(crate) fn each_tab(&self) -> impl Iterator<Item = (&TabFile, &Document)> {
        self.tabs.parked.iter().map(|tab| match tab {
            Some(tab) => (&tab.file, &tab.workspace.document),
            None => (&self.file, self.document()),
        })
    }

    pub(crate) fn tab_with_file(&self, path: &Path) -> Option<TabId> {
        let mut named = self.each_tab().filter(|(file, _)| file.is_named);
        let found = named.find(|(_, document)| is_same_file(document.path(), path));
        found.map(|(file, _)| file.id)
    }

    fn position_of(&self, id: TabId) -> Option<usize> {
        self.each_tab().position(|(file, _)| file.id == id)
    }

    /// Whether the document on show is a new one that nothing has been done to.
    fn is_blank(&self) -> bool {
        let document = self.document();
        let has_history = document.can_undo() || document.can_redo();
        let has_content = document.is_modified() || !document.graph().nodes.is_empty();
        !(self.file.is_named || has_history || has_content)
    }

    /// Whether the only document is the blank one that stands behind the start screen.
    fn has_no_tabs(&self) -> bool {
        self.start.is_some() && self.tabs.parked.len() == 1 && self.is_blank()
    }

    /// Shows a blank document, for another to replace.
    pub(crate) fn make_room(&mut self) {
        if !self.is_blank() {
            self.add_tab();
        }
    }

    pub(crate) fn show_new_graph(&mut self) {
        if self.has_no_tabs() {
            self.start = None;
        } else {
            self.add_tab();
        }
    }

    pub(crate) fn show_tab(&mut self, id: TabId) {
        self.start = None;
        let left = self.tabs.position_on_show();
        let position = self.position_of(id);
        let Some(mut tab) = position.and_then(|position| self.tabs.parked[position].take()) else {
            return;
        };
        swap(&mut self.workspace, &mut tab.workspace);
        swap(&mut self.workspace.session, &mut tab.workspace.session);
        swap(&mut self.workspace.gpu, &mut tab.workspace.gpu);
        swap(&mut self.canvas, &mut tab.canvas);
        swap(&mut self.pictures, &mut tab.pictures);
        self.views.switch_document(&mut tab.subject);
        swap(&mut self.seams, &mut tab.seams);
        swap(&mut self.timeline, &mut tab.timeline);
        swap(&mut self.file, &mut tab.file);
        self.tabs.parked[left] = Some(tab);

        // Nothing has watched its files, and the palette has listed another graph's types.
        self.palette = Default::default();
        self.watch.forget_dependencies();
        self.follow_project();
        self.watch_document();
        if self.file_change().is_some() {
            self.meet_change_on_disk();
        }
    }

    /// Shows the tab that is so many to the right, going round at the ends.
    pub(crate) fn step_through_tabs(&mut self, steps: isize) {
        if self.has_no_tabs() {
            return;
        }
        let ids: Vec<TabId> = self.each_tab().map(|(file, _)| file.id).collect();
        let steps = if self.start.is_some() { 0 } else { steps };
        let position = self.tabs.position_on_show() as isize + steps;
        self.show_tab(ids[position.rem_euclid(ids.len() as isize) as usize]);
    }

    /// Closes a tab without asking. The last one gives way to the start screen.
    pub(crate) fn drop_tab(&mut self, id: TabId) {
        let Some(position) = self.position_of(id) else {
            return;
        };
        if self.tabs.parked.len() == 1 {
            self.replace(Document::empty(UNTITLED), false);
            self.show_start_screen();
            return;
        }
        if id == self.file.id {
            let is_last = position + 1 == self.tabs.parked.len();
            self.start = None;
            self.step_through_tabs(if is_last { -1 } else { 1 });
        }
        self.tabs.parked.remove(position);
    }

    pub(crate) fn show_tab_bar(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        ui.spacing_mut().item_spacing.x = 2.0;
        let start = tab_frame(ui, self.start.is_some(), |ui, text| ui.add(text("Start")));
        if start.clicked() {
            commands.push(Command::StartScreen);
        }
        if self.has_no_tabs() {
            return;
        }

        let needs_revealing = self.tabs.revealed != self.file.id;
        self.tabs.revealed = self.file.id;
        let hidden = egui::scroll_area::ScrollBarVisibility::AlwaysHidden;
        ui.style_mut().always_scroll_the_only_direction = true;
        let bar = ScrollArea::horizontal().scroll_bar_visibility(hidden);
        bar.show(ui, |ui| {
            for (file, document) in self.each_tab() {
                let is_on_show = file.id == self.file.id && self.start.is_none();
                let tab = ui.push_id(file.id, |ui| {
                    show_one(ui, file, document, is_on_show, commands)
                });
                if is_on_show && needs_revealing {
                    tab.response.scroll_to_me(None);
                }
            }
            let add = theme::named(ui.button("+"), "add a tab");
            if add.on_hover_text("A new graph").clicked() {
                commands.push(Command::New);
            }
        });
    }
}

pub(crate) fn is_same_file(first: &Path, second: &Path) -> bool {
    let real = |path| DiskFiles.canonical(&crate::file_dialogs::absolute(path));
    real(first) == real(second)
}

fn show_one(
    ui: &mut Ui,
    file: &TabFile,
    document: &Document,
    is_on_show: bool,
    commands: &mut Vec<Command>,
) {
    let name = name_of(document.path());
    let (title, cross) = tab_frame(ui, is_on_show, |ui, text| {
        let title = theme::named(ui.add(text(&name)), &format!("tab {name}"));
        if file.is_unsaved(document) {
            let mark = ui.label(RichText::new("●").small().color(theme::ACCENT));
            theme::named(mark, &format!("{name} is unsaved")).on_hover_text("Unsaved changes");
        }
        let cross = theme::named(ui.add(text("×")), &format!("close {name}"));
        (title, cross)
    });
    let title = if file.is_named {
        title.on_hover_text(document.path().to_string_lossy())
    } else {
        title.on_hover_text("Not in a file yet")
    };
    if cross.clicked() || title.middle_clicked() {
        commands.push(Command::CloseTab(Some(file.id)));
    } else if title.clicked() {
        commands.push(Command::ShowTab(file.id));
    }
}

/// The shape of a tab. Its contents are given a way to make buttons in its colour.
fn tab_frame<T>(
    ui: &mut Ui,
    is_on_show: bool,
    contents: impl FnOnce(&mut Ui, &dyn Fn(&str) -> Button<'static>) -> T,
) -> T {
    let (fill, colour) = if is_on_show {
        (theme::RAISED, theme::TEXT)
    } else {
        (theme::CANVAS, theme::FAINT)
    };
    let text = |text: &str| Button::new(RichText::new(text).color(colour)).frame(false);
    let frame = Frame::new()
        .fill(fill)
        .corner_radius(CornerRadius::same(3))
        .inner_margin(Margin::symmetric(10, 0));
    let shown = frame.show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 7.0;
        contents(ui, &text)
    });
    if is_on_show {
        let area = shown.response.rect;
        let stroke = Stroke::new(2.0, theme::ACCENT);
        ui.painter()
            .hline(area.x_range(), area.bottom() - 1.0, stroke);
    }
    shown.inner
}

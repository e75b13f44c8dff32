//! What menus, buttons and keys ask for.

use crate::Editor;
use crate::canvas::Alignment;
use crate::dialogs::Dialog;
use crate::file_dialogs::Chooser;
use crate::inspector::FileRequest;
use crate::tabs::TabId;
use crate::workspace::Workspace;
use egui::{Button, Context, Event, Key, KeyboardShortcut, Modifiers, Ui};
use std::path::PathBuf;
use texgraph::Name;

#[derive(Clone, PartialEq)]
pub(crate) enum Command {
    New,
    Open,
    OpenFile(PathBuf),
    Save,
    SaveAs,
    Export,
    Settings,
    /// `None` is the tab on show.
    CloseTab(Option<TabId>),
    ShowTab(TabId),
    NextTab,
    PreviousTab,
    StartScreen,
    Quit,
    Undo,
    Redo,
    Cut,
    Copy,
    /// Asks the system for the clipboard, which arrives as an event.
    Paste,
    Duplicate,
    Delete,
    /// Deletes, and joins the wires on either side.
    Dissolve,
    Replace,
    SelectAll,
    AddNode,
    Group,
    Ungroup,
    Bypass,
    Publish,
    Enter,
    Leave,
    Arrange,
    Align(Alignment),
    AddFrame,
    AddComment,
    Find,
    Minimap,
    Frame,
    /// A node and its port.
    Expose(Name, Name),
    NewKernel,
    ChooseFile(Box<FileRequest>),
}

use Command::*;

/// Only a command that is in one of these answers to its keys.
pub(crate) const MENUS: [(&str, &[Command]); 5] = [
    ("File", FILE_MENU),
    ("Edit", EDIT_MENU),
    ("Graph", GRAPH_MENU),
    ("Arrange", ARRANGE_MENU),
    ("View", VIEW_MENU),
];
const FILE_MENU: &[Command] = &[
    New,
    Open,
    Save,
    SaveAs,
    Export,
    Settings,
    CloseTab(None),
    Quit,
];
const VIEW_MENU: &[Command] = &[Frame, Minimap, StartScreen, NextTab, PreviousTab];
pub(crate) const EDIT_MENU: &[Command] = &[
    Undo, Redo, Cut, Copy, Paste, Duplicate, Delete, Dissolve, SelectAll, Find,
];
pub(crate) const GRAPH_MENU: &[Command] = &[
    AddNode, NewKernel, Replace, Group, Ungroup, Bypass, Publish, Enter, Leave,
];
const ARRANGE_MENU: &[Command] = &[
    AddFrame,
    AddComment,
    Arrange,
    Align(Alignment::Left),
    Align(Alignment::Right),
    Align(Alignment::Top),
    Align(Alignment::Bottom),
    Align(Alignment::Row),
    Align(Alignment::SpreadAcross),
    Align(Alignment::SpreadDown),
];
pub(crate) const NODE_MENU: &[Command] = &[
    Enter, Cut, Copy, Duplicate, Delete, Dissolve, Replace, Bypass, AddFrame, Group, Ungroup,
    Publish,
];

impl Command {
    fn describe(&self) -> (&'static str, Option<KeyboardShortcut>) {
        let with = |modifiers| move |key| Some(KeyboardShortcut::new(modifiers, key));
        let [plain, control, shifted] = [
            Modifiers::NONE,
            Modifiers::COMMAND,
            Modifiers::COMMAND | Modifiers::SHIFT,
        ]
        .map(with);
        let shift = with(Modifiers::SHIFT);
        match self {
            New => ("New", control(Key::N)),
            OpenFile(_) | ShowTab(_) => ("Open", None),
            Open => ("Open…", control(Key::O)),
            Save => ("Save", control(Key::S)),
            SaveAs => ("Save as…", shifted(Key::S)),
            Export => ("Export…", control(Key::E)),
            Settings => ("Libraries and project…", control(Key::Comma)),
            CloseTab(_) => ("Close the tab", control(Key::W)),
            // On a Mac, Command and Tab belongs to the system.
            NextTab => ("Next tab", with(Modifiers::CTRL)(Key::Tab)),
            PreviousTab => (
                "Previous tab",
                with(Modifiers::CTRL | Modifiers::SHIFT)(Key::Tab),
            ),
            StartScreen => ("Start screen", None),
            Quit => ("Quit", control(Key::Q)),
            Undo => ("Undo", control(Key::Z)),
            Redo => ("Redo", shifted(Key::Z)),
            Cut => ("Cut", control(Key::X)),
            Copy => ("Copy", control(Key::C)),
            Paste => ("Paste", control(Key::V)),
            Duplicate => ("Duplicate", control(Key::D)),
            Delete => ("Delete", plain(Key::Delete)),
            Dissolve => ("Delete and reconnect", control(Key::Delete)),
            Replace => ("Replace with…", with(Modifiers::SHIFT)(Key::Space)),
            SelectAll => ("Select all", control(Key::A)),
            AddNode => ("Add a node…", plain(Key::Space)),
            Group => ("Group…", control(Key::G)),
            Ungroup => ("Ungroup", shifted(Key::G)),
            Bypass => ("Bypass", plain(Key::B)),
            Publish => ("Publish…", None),
            Enter => ("Enter", plain(Key::I)),
            Leave => ("Leave", plain(Key::U)),
            Arrange => ("Arrange nodes", plain(Key::L)),
            Align(Alignment::Left) => ("Align left", shift(Key::A)),
            Align(Alignment::Right) => ("Align right", shift(Key::D)),
            Align(Alignment::Top) => ("Align tops", shift(Key::W)),
            Align(Alignment::Bottom) => ("Align bottoms", shift(Key::S)),
            Align(Alignment::Row) => ("Align middles", shift(Key::M)),
            Align(Alignment::SpreadAcross) => ("Distribute across", shift(Key::H)),
            Align(Alignment::SpreadDown) => ("Distribute down", shift(Key::V)),
            AddFrame => ("Add a frame", plain(Key::J)),
            AddComment => ("Add a comment", plain(Key::C)),
            Find => ("Find…", control(Key::F)),
            Minimap => ("Show or hide the minimap", plain(Key::M)),
            Frame => ("Zoom to fit", plain(Key::F)),
            NewKernel => ("New kernel", None),
            ChooseFile(_) => ("Choose a file…", None),
            Expose(..) => ("Expose as an input…", None),
        }
    }

    /// Whether it is about the window, and so makes sense with no document on show.
    fn is_for_window(&self) -> bool {
        let is_for_tabs = matches!(self, CloseTab(Some(_)) | ShowTab(_) | NextTab | PreviousTab);
        is_for_tabs
            || matches!(
                self,
                New | Open | OpenFile(_) | Settings | StartScreen | Quit
            )
    }

    /// Whether it opens a field on the canvas, for the letters that follow.
    pub(crate) fn opens_field(&self) -> bool {
        matches!(self, AddNode | Replace | AddFrame | AddComment | Find)
    }

    pub(crate) fn works_while_typing(&self) -> bool {
        self.is_for_window() || FILE_MENU.contains(self)
    }

    pub(crate) fn is_possible(&self, workspace: &Workspace) -> bool {
        let is_instance = || {
            workspace
                .only_selected()
                .is_some_and(|id| workspace.is_instance(&workspace.path_to(&id)))
        };
        match self {
            New | Open | OpenFile(_) | Save | SaveAs | Export | Settings | Quit => true,
            CloseTab(_) | ShowTab(_) | NextTab | PreviousTab | StartScreen => true,
            SelectAll | Frame | Find | Minimap => true,
            Undo => workspace.document.can_undo(),
            Redo => workspace.document.can_redo(),
            Enter => is_instance(),
            Leave => !workspace.instance.is_empty(),
            _ if !workspace.is_editable() => false,
            Paste | AddNode | AddFrame | AddComment | Arrange | Expose(..) => true,
            Align(_) => workspace.selection.len() > 1,
            Cut | Copy | Duplicate | Delete | Group | Bypass => !workspace.selection.is_empty(),
            NewKernel | ChooseFile(_) => true,
            Dissolve => !workspace.selection.is_empty(),
            Replace => workspace.only_selected().is_some(),
            Ungroup => is_instance(),
            Publish => selected_subgraph(workspace).is_some(),
        }
    }

    pub(crate) fn menu(
        commands: &[Self],
        ui: &mut Ui,
        workspace: &Workspace,
        asked: &mut Vec<Self>,
    ) {
        for command in commands {
            command.entry(ui, command.is_possible(workspace), asked);
        }
    }

    /// Its line of a menu.
    pub(crate) fn entry(&self, ui: &mut Ui, is_enabled: bool, asked: &mut Vec<Self>) {
        let label = self.describe().0;
        let button = Button::new(label).shortcut_text(self.keys(ui.ctx()));
        if crate::theme::named(ui.add_enabled(is_enabled, button), label).clicked() {
            asked.push(self.clone());
        }
    }

    /// Its shortcut, for reading.
    pub(crate) fn keys(&self, context: &Context) -> String {
        let shortcut = self.describe().1;
        let keys = shortcut.map_or(String::new(), |keys| context.format_shortcut(&keys));
        keys.replace("Comma", ",")
    }

    /// A button for it, if it is possible.
    pub(crate) fn button(self, ui: &mut Ui, workspace: &Workspace, asked: &mut Vec<Self>) {
        if self.is_possible(workspace) && ui.button(self.describe().0).clicked() {
            asked.push(self);
        }
    }

    /// What a key press asks for.
    pub(crate) fn of_event(event: &Event) -> Option<Self> {
        match *event {
            Event::Copy => Some(Copy),
            Event::Cut => Some(Cut),
            Event::Key {
                key: Key::Backspace,
                pressed: true,
                modifiers,
                ..
            } => Some(if modifiers.command { Dissolve } else { Delete }),
            Event::Key {
                key: Key::Y,
                pressed: true,
                modifiers,
                ..
            } if modifiers.command => Some(Redo),
            Event::Key {
                key,
                pressed: true,
                modifiers,
                ..
            } => {
                let is_it = |keys: KeyboardShortcut| {
                    keys.logical_key == key && modifiers.matches_exact(keys.modifiers)
                };
                let mut commands = MENUS.into_iter().flat_map(|(_, menu)| menu);
                commands
                    .find(|command| command.describe().1.is_some_and(is_it))
                    .cloned()
            }
            _ => None,
        }
    }
}

/// The file's sub-graph that the one selected node is an instance of.
fn selected_subgraph(workspace: &Workspace) -> Option<Name> {
    let name = workspace
        .graph()
        .nodes
        .get(&workspace.only_selected()?)?
        .type_name
        .clone();
    workspace
        .file()
        .subgraphs
        .contains_key(&name)
        .then_some(name)
}

/// Bypasses every selected node, unless all are bypassed already: then it restores them.
fn toggle_bypass(workspace: &mut Workspace) {
    let graph = workspace.graph();
    let selection = workspace.selection.clone();
    let mut nodes = selection.iter().filter_map(|id| graph.nodes.get(id));
    let bypass = nodes.any(|node| !node.bypass);
    workspace.change(|edit| {
        for id in &selection {
            edit.node_mut(id)?.bypass = bypass;
        }
        Ok(())
    });
}

impl Editor {
    pub(crate) fn can_obey(&self, command: &Command) -> bool {
        match self.start {
            Some(_) => command.is_for_window(),
            None if matches!(command, Cut | Copy | Duplicate | Delete)
                && self.canvas.has_selected_notes() =>
            {
                self.workspace.is_editable()
            }
            None => command.is_possible(&self.workspace),
        }
    }

    pub(crate) fn obey(&mut self, context: &Context, command: Command) {
        if !self.can_obey(&command) {
            return;
        }
        let workspace = &mut self.workspace;
        let selection = workspace.selection.clone();
        match command {
            New => self.show_new_graph(),
            Quit => self.quit(context),
            Open => {
                let chooser = Chooser::open(&self.folder_to_browse(), &self.workspace.session);
                self.dialog = Some(Dialog::File(chooser));
            }
            OpenFile(path) => self.open_or_explain(&path),
            Settings => {
                workspace.notice = None;
                self.dialog = Some(Dialog::Settings);
            }
            CloseTab(id) => self.close_tab_if_saved(id.unwrap_or(self.file.id)),
            ShowTab(id) => self.show_tab(id),
            NextTab => self.step_through_tabs(1),
            PreviousTab => self.step_through_tabs(-1),
            StartScreen => self.show_start_screen(),
            Save => self.save(context, None),
            SaveAs => self.ask_where_to_save(None),
            Export if self.export.is_some() => {
                workspace.say_error("An export is running: wait for it, or stop it".into())
            }
            Export => self.begin_exporting(),
            Undo | Redo => {
                if command == Undo {
                    workspace.document.undo();
                } else {
                    workspace.document.redo();
                }
                workspace.notice = None;
                workspace.compile();
            }
            Copy => context.copy_text(self.canvas.copy(workspace)),
            Cut => {
                self.obey(context, Copy);
                self.obey(context, Delete);
            }
            Paste => context.send_viewport_cmd(egui::ViewportCommand::RequestPaste),
            Duplicate => {
                let text = self.canvas.copy(workspace);
                self.canvas.paste(workspace, &text, None);
            }
            Delete => self.canvas.delete_selection(workspace),
            Dissolve => {
                workspace.change(|edit| selection.iter().try_for_each(|id| edit.dissolve_node(id)));
            }
            Replace => self.canvas.ask_for_other_type(selection[0].clone()),
            SelectAll => self.canvas.select_all(workspace),
            AddNode => self.canvas.open_palette(),
            NewKernel => self.canvas.add_new_kernel(workspace),
            ChooseFile(request) => self.ask_for_file(*request),
            Group => self.dialog = Some(Dialog::Group("group".into())),
            Ungroup => {
                if let Some(ids) = workspace.change(|edit| edit.ungroup(&selection[0])) {
                    workspace.selection = ids;
                    self.canvas.forget_places(workspace);
                }
            }
            Bypass => toggle_bypass(workspace),
            Publish => {
                if let Some(subgraph) = selected_subgraph(workspace) {
                    self.begin_publishing(subgraph);
                }
            }
            Enter => workspace.enter(workspace.path_to(&selection[0])),
            Leave => workspace.enter(workspace.instance[..workspace.instance.len() - 1].to_vec()),
            Arrange => self.canvas.arrange(workspace),
            Align(alignment) => self.canvas.align(workspace, alignment),
            AddFrame => self.canvas.add_frame(workspace),
            AddComment => self.canvas.add_comment(workspace),
            Find => self.canvas.open_finder(workspace),
            Minimap => self.canvas.toggle_minimap(),
            Frame => self.canvas.frame(&selection),
            Expose(node, port) => {
                self.dialog = Some(Dialog::Expose {
                    name: port.to_string(),
                    node,
                    port,
                })
            }
        }
    }
}

//! What menus, buttons and keys ask for.

use crate::Editor;
use crate::dialogs::{Dialog, Leaving};
use crate::file_dialogs::{Chooser, absolute};
use crate::workspace::Workspace;
use egui::{Button, Context, Event, Key, KeyboardShortcut, Modifiers, Ui};
use std::path::Path;
use texgraph::Name;

#[derive(Clone, PartialEq)]
pub(crate) enum Command {
    New,
    Open,
    Save,
    SaveAs,
    Export,
    Quit,
    Undo,
    Redo,
    Cut,
    Copy,
    /// Asks the system for the clipboard, which arrives as an event.
    Paste,
    Duplicate,
    Delete,
    SelectAll,
    AddNode,
    Group,
    Ungroup,
    Bypass,
    Publish,
    Enter,
    Leave,
    Arrange,
    Frame,
    /// A node and its port.
    Expose(Name, Name),
}

use Command::*;

pub(crate) const FILE_MENU: &[Command] = &[New, Open, Save, SaveAs, Export, Quit];
pub(crate) const EDIT_MENU: &[Command] =
    &[Undo, Redo, Cut, Copy, Paste, Duplicate, Delete, SelectAll];
pub(crate) const GRAPH_MENU: &[Command] = &[
    AddNode, Group, Ungroup, Bypass, Publish, Enter, Leave, Arrange, Frame,
];
pub(crate) const NODE_MENU: &[Command] = &[
    Enter, Cut, Copy, Duplicate, Delete, Bypass, Group, Ungroup, Publish,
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
        match self {
            New => ("New", control(Key::N)),
            Open => ("Open…", control(Key::O)),
            Save => ("Save", control(Key::S)),
            SaveAs => ("Save as…", shifted(Key::S)),
            Export => ("Export…", control(Key::E)),
            Quit => ("Quit", control(Key::Q)),
            Undo => ("Undo", control(Key::Z)),
            Redo => ("Redo", shifted(Key::Z)),
            Cut => ("Cut", control(Key::X)),
            Copy => ("Copy", control(Key::C)),
            Paste => ("Paste", control(Key::V)),
            Duplicate => ("Duplicate", control(Key::D)),
            Delete => ("Delete", plain(Key::Delete)),
            SelectAll => ("Select all", control(Key::A)),
            AddNode => ("Add a node…", plain(Key::Space)),
            Group => ("Group…", control(Key::G)),
            Ungroup => ("Ungroup", shifted(Key::G)),
            Bypass => ("Bypass", plain(Key::B)),
            Publish => ("Publish…", None),
            Enter => ("Enter", plain(Key::I)),
            Leave => ("Leave", plain(Key::U)),
            Arrange => ("Arrange nodes", plain(Key::L)),
            Frame => ("Frame", plain(Key::F)),
            Expose(..) => ("Expose as an input…", None),
        }
    }

    pub(crate) fn is_possible(&self, workspace: &Workspace) -> bool {
        let is_instance = || {
            workspace
                .only_selected()
                .is_some_and(|id| workspace.compiled.inside(&workspace.path_to(&id)).is_some())
        };
        match self {
            New | Open | Save | SaveAs | Export | Quit | SelectAll | Frame => true,
            Undo => workspace.document.can_undo(),
            Redo => workspace.document.can_redo(),
            Enter => is_instance(),
            Leave => !workspace.instance.is_empty(),
            _ if !workspace.is_editable() => false,
            Paste | AddNode | Arrange | Expose(..) => true,
            Cut | Copy | Duplicate | Delete | Group | Bypass => !workspace.selection.is_empty(),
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
            let (label, shortcut) = command.describe();
            let keys = shortcut
                .map(|shortcut| ui.ctx().format_shortcut(&shortcut))
                .unwrap_or_default();
            let button = ui.add_enabled(
                command.is_possible(workspace),
                Button::new(label).shortcut_text(keys),
            );
            if crate::theme::named(button, label).clicked() {
                asked.push(command.clone());
            }
        }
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
                ..
            } => Some(Delete),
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
                let mut commands = [FILE_MENU, EDIT_MENU, GRAPH_MENU].into_iter().flatten();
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
    pub(crate) fn obey(&mut self, context: &Context, command: Command) {
        let workspace = &mut self.workspace;
        if !command.is_possible(workspace) {
            return;
        }
        let selection = workspace.selection.clone();
        let path = workspace.document.path().to_owned();
        let folder = path
            .parent()
            .filter(|folder| folder != &Path::new(""))
            .unwrap_or(Path::new("."));
        match command {
            New => self.leave_if_saved(context, Leaving::New),
            Quit => self.quit(context),
            Open => self.dialog = Some(Dialog::File(Chooser::open(folder, &workspace.session))),
            Save => self.save(context, None),
            SaveAs => self.ask_where_to_save(None),
            Export if self.export.is_some() => {
                workspace.say_error("An export is running: wait for it, or stop it".into())
            }
            Export => self.dialog = Some(Dialog::Export),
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
            Delete => {
                workspace.change(|edit| {
                    for id in &selection {
                        edit.remove_node(id)?;
                    }
                    Ok(())
                });
            }
            SelectAll => workspace.selection = workspace.graph().nodes.keys().cloned().collect(),
            AddNode => self.canvas.open_palette(),
            Group => self.dialog = Some(Dialog::Group("group".into())),
            Ungroup => {
                if let Some(ids) = workspace.change(|edit| edit.ungroup(&selection[0])) {
                    workspace.selection = ids;
                    self.canvas.forget_places(workspace);
                }
            }
            Bypass => toggle_bypass(workspace),
            Publish => {
                let library = workspace
                    .session
                    .library_folders()
                    .first()
                    .map_or(folder, |library| library);
                let folder = absolute(library).to_string_lossy().into();
                let subgraph = selected_subgraph(workspace);
                self.dialog = subgraph.map(|subgraph| Dialog::Publish { subgraph, folder });
            }
            Enter => workspace.enter(workspace.path_to(&selection[0])),
            Leave => workspace.enter(workspace.instance[..workspace.instance.len() - 1].to_vec()),
            Arrange => self.canvas.arrange(workspace),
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

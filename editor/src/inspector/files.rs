//! Choosing the files that ports and types name.

use super::controls::Change;
use super::field::Field;
use super::rows::{BUTTON_WIDTH, column, room_beside, small_button};
use super::slot::Slot;
use super::{Sampler, types};
use crate::dialogs::Dialog;
use crate::file_dialogs::Chooser;
use crate::workspace::Workspace;
use crate::{Editor, theme};
use egui::{Context, Ui};
use std::path::{Path, PathBuf};
use texgraph::{Kind, Name, Node, Port, Session, TextUse};

const PICTURE_EXTENSIONS: &[&str] = &[
    "png", "jpg", "jpeg", "tif", "tiff", "exr", "hdr", "webp", "gif", "tga", "bmp", "dds",
];

/// The kinds of file that a graph can name.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileKind {
    Picture,
    Svg,
    Font,
    Graph,
    /// For a `Text` that feeds nothing yet.
    Any,
}

impl FileKind {
    /// `None` for words, which are no path.
    pub(super) fn for_text(text_use: Option<TextUse>) -> Option<Self> {
        match text_use {
            Some(TextUse::Words) => None,
            Some(TextUse::Picture) => Some(Self::Picture),
            Some(TextUse::Svg) => Some(Self::Svg),
            Some(TextUse::Font) => Some(Self::Font),
            _ => Some(Self::Any),
        }
    }

    /// What a file is, by its extension.
    pub(crate) fn of(path: &Path, session: &Session) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_lowercase();
        let kinds = [Self::Picture, Self::Svg, Self::Font, Self::Graph];
        kinds
            .into_iter()
            .find(|kind| kind.extensions(session).contains(&extension))
    }

    /// In lower case. There are none for a kind that may have any.
    pub(crate) fn extensions(self, session: &Session) -> Vec<String> {
        let extensions = match self {
            Self::Picture => PICTURE_EXTENSIONS.to_vec(),
            Self::Svg => vec!["svg"],
            Self::Font => vec!["ttf", "otf", "ttc"],
            Self::Graph => [vec!["ron"], session.imported_extensions()].concat(),
            Self::Any => Vec::new(),
        };
        extensions.into_iter().map(String::from).collect()
    }

    /// The words for one of them, and for several.
    pub(crate) fn names(self) -> [&'static str; 2] {
        match self {
            Self::Picture => ["a picture", "Pictures"],
            Self::Svg => ["an SVG", "SVGs"],
            Self::Font => ["a font", "Fonts"],
            Self::Graph => ["a graph", "Graphs"],
            Self::Any => ["a file", "Files"],
        }
    }
}

/// A file that the user is to choose, and what it is for.
#[derive(Clone, PartialEq)]
pub(crate) struct FileRequest {
    pub(crate) kind: FileKind,
    purpose: Purpose,
}

#[derive(Clone, PartialEq)]
enum Purpose {
    Path(Slot),
    Gradient(Slot),
    /// The type of this node.
    Type(Name),
}

impl FileRequest {
    pub(super) fn path(kind: FileKind, slot: Slot) -> Self {
        let purpose = Purpose::Path(slot);
        Self { kind, purpose }
    }

    pub(super) fn gradient(slot: Slot) -> Self {
        Self {
            kind: FileKind::Picture,
            purpose: Purpose::Gradient(slot),
        }
    }

    pub(super) fn node_type(id: &Name) -> Self {
        Self {
            kind: FileKind::Graph,
            purpose: Purpose::Type(id.clone()),
        }
    }

    /// The request for the first port of a node on the canvas that takes a kind of file and has no
    /// wire, if there is one.
    pub(crate) fn for_node(workspace: &Workspace, id: &Name, kind: FileKind) -> Option<Self> {
        let graph = workspace.graph();
        let node = graph.nodes.get(id)?;
        let node_type = workspace
            .session
            .node_type(workspace.file(), &node.type_name)
            .ok()?;
        let takes_it = |port: &&Port| {
            !node.wires.contains_key(&port.name)
                && FileKind::for_text(use_on_node(workspace, node, port)) == Some(kind)
        };
        let port = node_type.inputs().iter().find(takes_it)?;
        Some(Self::path(kind, Slot::on_node(workspace, id, node, port)))
    }
}

/// What becomes of the text on a node's port, if it is a `Text`.
pub(super) fn use_on_node(workspace: &Workspace, node: &Node, port: &Port) -> Option<TextUse> {
    if port.kind != Kind::Text {
        return None;
    }
    let session = &workspace.session;
    session.use_of_port(workspace.file(), &node.type_name, &port.name)
}

/// A field for a path, beside a button that asks for a file dialog.
pub(super) fn path_field(ui: &mut Ui, field: Field, name: &str, kind: FileKind) -> Option<Change> {
    let row = ui.horizontal_top(|ui| {
        let typed = column(ui, room_beside(ui, BUTTON_WIDTH), |ui| field.show(ui));
        let button = theme::named(ui.add(small_button("🗀")), &format!("{name} browse"));
        let [one, _] = kind.names();
        let is_asked = button.on_hover_text(format!("Choose {one}")).clicked();
        is_asked
            .then_some(Change::Browse(kind))
            .or(typed.map(Change::Typed))
    });
    row.inner
}

impl Editor {
    pub(crate) fn ask_for_file(&mut self, request: FileRequest) {
        let folder = self.folder_to_browse();
        let chooser = Chooser::for_request(request, &folder, &self.workspace.session);
        self.dialog = Some(Dialog::File(chooser));
    }

    /// Does with a file what it was asked for.
    pub(crate) fn use_file(&mut self, context: &Context, request: FileRequest, file: PathBuf) {
        match request.purpose {
            Purpose::Path(slot) => {
                self.workspace.change(|edit| {
                    let path = edit.written_path(file)?;
                    slot.set_path(edit, &path)
                });
            }
            Purpose::Type(id) => {
                types::replace(&mut self.workspace, &id, |edit| edit.written_type(file));
            }
            Purpose::Gradient(slot) => {
                let sampler = Sampler::new(context, file, slot);
                self.dialog = Some(Dialog::Sample(Box::new(sampler)));
            }
        }
    }
}

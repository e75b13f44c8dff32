//! Files that are dragged in from the desktop.

use crate::editor::name_of;
use crate::inspector::{FileKind, FileRequest};
use crate::views::{MeshRole, use_mesh};
use crate::{Editor, theme};
use egui::{Align2, Area, Context, Frame, Id, Order, Pos2, vec2};
use std::path::{Path, PathBuf};
use texgraph::{Diagnostic, Edit, Name};

/// The window hears nothing of the pointer during a drag, and only soon after the drop where it is.
const LONGEST_WAIT_SECONDS: f64 = 0.4;
/// How far apart the nodes for several files stand.
const ROW_PITCH: f32 = 260.0;
const HINT: &str = "On the canvas, a picture, an SVG, a font or a graph becomes a node.\n\
                    On a node or its inspector, it becomes that node's file.\n\
                    Elsewhere a graph opens. A mesh is shown with the material on it.";

/// Dropped files that wait for the place of the pointer.
#[derive(Default)]
pub(crate) struct Drops {
    files: Vec<PathBuf>,
    time: f64,
}

impl Editor {
    /// Call it after the canvas has been shown, which finds what the pointer is over.
    pub(crate) fn receive_drops(&mut self, context: &Context) {
        if context.input(|input| !input.raw.hovered_files.is_empty()) {
            show_hint(context);
        }
        let now = context.input(|input| input.time);
        for file in context.input(|input| input.raw.dropped_files.clone()) {
            self.drops.files.push(file.path().into());
            self.drops.time = now;
        }
        if self.drops.files.is_empty() {
            return;
        }
        context.request_repaint();
        let is_pointer_known = context.input(|input| input.pointer.latest_pos().is_some());
        if !is_pointer_known && now < self.drops.time + LONGEST_WAIT_SECONDS {
            return;
        }

        let mut files = std::mem::take(&mut self.drops.files);
        // A low mesh must come before its high one.
        files.sort_by_key(|file| MeshRole::of(file));
        if self.dialog.is_some() {
            let text = "Close the dialog, and drop the file again";
            return self.workspace.say_error(text.into());
        }
        let is_on_canvas = self.start.is_none() && self.canvas.has_pointer();
        // Several files cannot all be one node's.
        let receiver = match files.len() {
            1 if is_on_canvas => self.canvas.node_under_pointer(),
            1 if is_pointer_known && self.start.is_none() => self.workspace.only_selected(),
            _ => None,
        };
        let mut place = self.canvas.place_for_new_nodes();
        for file in files {
            match FileKind::of(&file, &self.workspace.session) {
                Some(FileKind::Graph) if !is_on_canvas => self.open_or_explain(&file),
                Some(kind) => {
                    self.put_in_graph(context, kind, file, receiver.as_ref(), place);
                    place.y += ROW_PITCH;
                }
                None => self.receive_other(file),
            }
        }
    }

    /// Gives a file to a node if that takes one of its kind, and otherwise makes a node for it.
    fn put_in_graph(
        &mut self,
        context: &Context,
        kind: FileKind,
        file: PathBuf,
        receiver: Option<&Name>,
        place: Pos2,
    ) {
        self.leave_start_screen();
        if let Some(id) = receiver
            && let Some(request) = FileRequest::for_node(&self.workspace, id, kind)
        {
            self.workspace.selection = vec![id.clone()];
            return self.use_file(context, request, file);
        }
        let add = |edit: &mut Edit| add_node_for(edit, kind, &file);
        self.canvas.place_node(&mut self.workspace, place, add);
    }

    fn leave_start_screen(&mut self) {
        if self.start.is_some() {
            self.show_new_graph();
        }
    }

    fn receive_other(&mut self, file: PathBuf) {
        if let Some(role) = MeshRole::of(&file) {
            self.leave_start_screen();
            return use_mesh(&mut self.workspace, role, file);
        }
        let name = name_of(&file);
        let text = format!("{name} is not a picture, an SVG, a font, a mesh or a graph");
        self.workspace.say_error(text);
    }
}

/// Adds the node that reads a file, under that file's name if no node has it.
fn add_node_for(edit: &mut Edit, kind: FileKind, file: &Path) -> Result<Name, Diagnostic> {
    let (type_name, port) = match kind {
        FileKind::Graph => return edit.add_node(&edit.written_type(file)?),
        FileKind::Svg => ("source/svg", "file"),
        FileKind::Font => ("source/text", "font"),
        FileKind::Picture | FileKind::Any => ("source/bitmap", "file"),
    };
    let id = edit.add_node(type_name)?;
    let path = edit.written_path(file)?;
    edit.set_value(&id, port, path.as_str())?;

    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.replace(|character: char| !character.is_alphanumeric(), "_");
    Ok(edit.rename_node(&id, &name).map_or(id, |()| name.into()))
}

fn show_hint(context: &Context) {
    let area = Area::new(Id::new("hint for drops")).order(Order::Tooltip);
    let area = area.anchor(Align2::CENTER_TOP, vec2(0.0, 80.0));
    area.interactable(false).show(context, |ui| {
        let frame = Frame::popup(ui.style()).inner_margin(14);
        frame.stroke((1.0, theme::ACCENT)).show(ui, |ui| {
            ui.add(egui::Label::new(HINT).extend());
        });
    });
}

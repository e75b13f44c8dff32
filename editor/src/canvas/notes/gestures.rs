//! Selecting, moving and resizing a note, and its menu.

use super::drawing::Touch;
use super::stored::COLOURS;
use super::typing::Typing;
use super::{LEAST_SIZE, NoteKind, frame_around};
use crate::canvas::Canvas;
use crate::canvas::parts::Parts;
use crate::canvas::selection::{adds_to_selection, drag_movement};
use crate::theme;
use crate::workspace::Workspace;
use egui::{Align, Align2, Button, PointerButton, Rect, Response, Stroke, Ui, Vec2};

/// A note that is being dragged, as things were when that began.
pub(super) struct Grab {
    pub(super) note: usize,
    area: Rect,
    /// All that moves, the note included.
    moving: Parts,
}

impl Canvas {
    /// Acts on what the pointer did to a part of a note in this frame.
    pub(in crate::canvas) fn handle_note(
        &mut self,
        touch: &Touch,
        workspace: &mut Workspace,
        zoom: f32,
    ) {
        let Touch { note, response, .. } = touch;
        if !workspace.is_editable() || *note >= self.notes.all.len() {
            return;
        }
        self.click_note(*note, response, workspace);
        if response.drag_started_by(PointerButton::Primary) {
            let is_alone = response.ctx.input(|input| input.modifiers.alt);
            self.grab_note(*note, is_alone, workspace);
        }
        if response.dragged_by(PointerButton::Primary) {
            self.is_dragging = true;
            self.drag_note(touch, zoom);
        } else if response.drag_stopped_by(PointerButton::Primary)
            && let Some(grab) = self.notes.grab.take()
        {
            self.drop_note(touch, &grab, workspace);
        }
        response.context_menu(|ui| self.show_note_menu(ui, *note, workspace));
    }

    fn click_note(&mut self, note: usize, response: &Response, workspace: &mut Workspace) {
        let mut selected = self.notes.selected.clone();
        let was_selected = selected.contains(&note);
        let is_grabbed = response.drag_started_by(PointerButton::Primary);
        let adds = adds_to_selection(&response.ctx);
        if response.clicked() || response.secondary_clicked() || is_grabbed && !was_selected {
            if !adds {
                workspace.selection.clear();
                selected.clear();
            }
            selected.retain(|&other| other != note);
            if !(adds && was_selected) {
                selected.push(note);
            }
            self.notes.select(selected, workspace);
        }
        if response.double_clicked() && !adds {
            self.start_typing(note, workspace);
        }
    }

    fn start_typing(&mut self, note: usize, workspace: &Workspace) {
        self.notes.typing = Some(Typing::of(self.notes.all[note].clone(), workspace));
    }

    /// The selection moves with a note, and so does what each of its frames holds.
    fn grab_note(&mut self, note: usize, is_alone: bool, workspace: &Workspace) {
        let mut moving = self.selected_parts(workspace);
        for &frame in self.notes.selected.iter().filter(|_| !is_alone) {
            moving.add(self.contents_of(frame));
        }
        let area = self.notes.all[note].area;
        self.notes.grab = Some(Grab { note, area, moving });
    }

    fn drag_note(&mut self, touch: &Touch, zoom: f32) {
        let Some(grab) = self.notes.grab.take() else {
            return;
        };
        match touch.handle {
            Some(handle) => {
                let way = touch.response.total_drag_delta().unwrap_or_default() / zoom;
                let note = &mut self.notes.all[grab.note];
                note.area = resized(grab.area, handle, way.round());
                note.fit_text(&touch.response.ctx);
            }
            None => self.shift(&grab.moving, drag_movement(&touch.response) / zoom),
        }
        self.notes.grab = Some(grab);
        touch.response.ctx.request_repaint();
    }

    fn drop_note(&mut self, touch: &Touch, grab: &Grab, workspace: &mut Workspace) {
        if touch.handle.is_some() {
            self.save_notes(workspace);
        } else {
            self.settle(&grab.moving);
            workspace.change(|edit| self.write_moved(edit, &grab.moving));
        }
    }

    fn show_note_menu(&mut self, ui: &mut Ui, note: usize, workspace: &mut Workspace) {
        ui.horizontal(|ui| self.show_colours(ui, note, workspace));
        let is_frame = self.notes.all[note].kind == NoteKind::Frame;
        if ui
            .button(if is_frame { "Rename" } else { "Edit" })
            .clicked()
        {
            self.start_typing(note, workspace);
        }
        let mut contents = self.contents_of(note);
        if let Some(bounds) = self.bounds_of_parts(&contents) {
            if ui.button("Fit to its contents").clicked() {
                self.notes.all[note].area = frame_around(bounds);
                self.save_notes(workspace);
            }
            if ui.button("Select it and its contents").clicked() {
                contents.notes.push(note);
                self.select_parts(contents, workspace);
            }
        }
        let delete = if is_frame {
            "Delete the frame"
        } else {
            "Delete"
        };
        if ui.button(delete).clicked() {
            self.notes.all.remove(note);
            self.notes.selected.clear();
            self.save_notes(workspace);
        }
    }

    fn show_colours(&mut self, ui: &mut Ui, note: usize, workspace: &mut Workspace) {
        ui.spacing_mut().item_spacing.x = 3.0;
        for (name, colour) in COLOURS {
            let mut swatch = Button::new("").fill(colour).min_size(Vec2::splat(19.0));
            if self.notes.all[note].colour == colour {
                swatch = swatch.stroke(Stroke::new(1.5, theme::TEXT));
            }
            if theme::named(ui.add(swatch), name).clicked() {
                self.notes.all[note].colour = colour;
                self.save_notes(workspace);
            }
        }
    }
}

/// An area with one edge or corner moved, as far as the least size allows.
fn resized(mut area: Rect, handle: Align2, way: Vec2) -> Rect {
    for axis in 0..2 {
        let room = area.size()[axis] - LEAST_SIZE[axis];
        match handle[axis] {
            Align::Min => area.min[axis] += way[axis].min(room),
            Align::Max => area.max[axis] += way[axis].max(-room),
            Align::Center => {}
        }
    }
    area
}

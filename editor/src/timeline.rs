//! Scrubbing and playing a graph that reads `time`.

use crate::theme;
use crate::workspace::Workspace;
use egui::{Align, Button, DragValue, Layout, Panel, Slider, SliderClamping, Ui};

const HEIGHT: f32 = 30.0;

pub(crate) struct Timeline {
    /// While it plays, the window's clock when `time` last moved.
    moved_at: Option<f64>,
    loops: bool,
    /// `time` runs from 0 to this, in so many seconds.
    end: f32,
    seconds: f32,
}

impl Default for Timeline {
    fn default() -> Self {
        Self {
            moved_at: None,
            loops: true,
            end: 1.0,
            seconds: 2.0,
        }
    }
}

impl Timeline {
    /// Adds a panel at the bottom of what is left of the window, if the graph reads `time`.
    pub(crate) fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace) {
        if !workspace.reads_time {
            self.moved_at = None;
            return;
        }
        let now = ui.input(|input| input.time);
        let mut time = workspace.time;
        // Each step waits for the last to be compiled, which also asks for the next frame. So a slow
        // graph skips frames, and still keeps its pace.
        if !workspace.is_compiling() {
            time = self.advance(time, now);
        }
        let panel = Panel::bottom("timeline").resizable(false);
        panel.exact_size(HEIGHT).show(ui, |ui| {
            ui.horizontal_centered(|ui| {
                self.show_play_button(ui, &mut time, now);
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    self.show_settings(ui);
                    self.show_scrubber(ui, &mut time);
                });
            });
        });
        if time != workspace.time && time.is_finite() {
            workspace.time = time;
            workspace.compile();
        }
        if self.moved_at.is_some() && !workspace.is_compiling() {
            ui.ctx().request_repaint();
        }
    }

    fn advance(&mut self, time: f32, now: f64) -> f32 {
        let Some(moved_at) = self.moved_at else {
            return time;
        };
        self.moved_at = Some(now);
        let later = time + (now - moved_at) as f32 / self.seconds * self.end;
        if later < self.end {
            later
        } else if self.loops {
            later % self.end
        } else {
            self.moved_at = None;
            self.end
        }
    }

    fn show_play_button(&mut self, ui: &mut Ui, time: &mut f32, now: f64) {
        let is_playing = self.moved_at.is_some();
        let button = Button::new(if is_playing { "Pause" } else { "Play" });
        if !ui.add(button.min_size([52.0, 0.0].into())).clicked() {
            return;
        }
        self.moved_at = (!is_playing).then_some(now);
        if !is_playing && *time >= self.end {
            *time = 0.0;
        }
    }

    /// From right to left.
    fn show_settings(&mut self, ui: &mut Ui) {
        ui.checkbox(&mut self.loops, "Loop");
        let seconds = DragValue::new(&mut self.seconds).range(0.1..=600.0);
        let seconds = ui.add(seconds.speed(0.05).suffix(" s"));
        theme::named(seconds, "Duration").on_hover_text("How long it takes to play");
        ui.weak("in");
        let end = DragValue::new(&mut self.end).range(0.01..=10_000.0);
        let end = ui.add(end.speed(0.05).update_while_editing(false));
        theme::named(end, "End").on_hover_text("The time that it plays up to");
        ui.weak("of");
    }

    /// From right to left. Setting the time pauses.
    fn show_scrubber(&mut self, ui: &mut Ui, time: &mut f32) {
        // A widget may round the value that it is shown, so each gets a copy.
        let mut typed = *time;
        let field = DragValue::new(&mut typed).speed(0.002 * self.end);
        let field = ui.add(field.fixed_decimals(3).update_while_editing(false));
        let field = theme::named(field, "Time");
        ui.weak("time");

        let mut scrubbed = *time;
        ui.spacing_mut().slider_width = ui.available_width().max(40.0);
        let slider = Slider::new(&mut scrubbed, 0.0..=self.end)
            .clamping(SliderClamping::Edits)
            .smart_aim(false)
            .trailing_fill(true)
            .show_value(false);
        let slider = theme::named(ui.add(slider), "Timeline");

        if field.changed() {
            *time = typed;
        } else if slider.changed() {
            *time = scrubbed;
        }
        if field.changed() || field.has_focus() || slider.is_pointer_button_down_on() {
            self.moved_at = None;
        }
    }
}

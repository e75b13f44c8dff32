//! Keeps a slow frame from blurring what the pointer did.
//!
//! egui looks only at the pointer's last place in a frame. So a press that is followed by a move
//! grabs whatever lies at the end of that move, and a move next to a button's event is put on the
//! wrong side of it. A frame's events therefore end where moves and buttons meet.

use egui::Event;

/// The events that are left for later frames.
#[derive(Default)]
pub(crate) struct Backlog(Vec<Event>);

impl Backlog {
    /// Replaces the new events by this frame's, and says whether any are left.
    pub(crate) fn pace(&mut self, events: &mut Vec<Event>) -> bool {
        self.0.append(events);
        let mut has_move = false;
        let mut has_button = false;
        let boundary = self.0.iter().position(|event| {
            has_move |= matches!(event, Event::PointerMoved(_));
            has_button |= matches!(event, Event::PointerButton { .. });
            has_move && has_button
        });
        events.extend(self.0.drain(..boundary.unwrap_or(self.0.len())));
        !self.0.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use egui::{Modifiers, PointerButton, pos2};

    #[test]
    fn a_whole_drag_in_one_frame_takes_four_and_keeps_its_order() {
        let moved = |x| Event::PointerMoved(pos2(x, 0.0));
        let button = |x, pressed| Event::PointerButton {
            pos: pos2(x, 0.0),
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        let frames = [
            vec![moved(1.0)],
            vec![button(1.0, true)],
            vec![moved(2.0), moved(3.0)],
            vec![button(3.0, false), Event::Text("a".into())],
        ];
        let mut backlog = Backlog::default();
        let mut events = frames.concat();
        for (position, frame) in frames.iter().enumerate() {
            assert_eq!(backlog.pace(&mut events), position < 3);
            assert_eq!(std::mem::take(&mut events), *frame);
        }
    }
}

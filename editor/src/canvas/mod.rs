//! The canvas: the graph as cards and wires, to move about, select, drag and rewire.
//!
//! The document is the only truth, and each frame goes one way round it:
//!
//! 1. [`Canvas::refresh`] turns the graph into cards, if it has changed, and finds each an area.
//! 2. egui-snarl draws a throw-away `Snarl` of those cards. It changes nothing: the [`Viewer`]
//!    only notes what the user does.
//! 3. What was noted becomes edits of the document, which the next frame shows.
//!
//! So undo, a reload and an edit in the inspector need no code here. The canvas itself keeps only
//! what a file does not say: the view, and the places of cards that have no `at`.
//!
//! `cards` and `areas` run in step: the graph's inputs, each node in order, then its outputs. A
//! snarl's [`NodeId`] is a position in both, and holds only until the next refresh. Places are in
//! the graph's space, which a *view* maps to the screen.

mod cards;
mod layout;
mod navigation;
mod places;
mod selection;
mod viewer;
mod wiring;

use crate::commands::Command;
use crate::palette::{DraggedType, Palette};
use crate::pictures::Pictures;
use crate::workspace::{Scope, Workspace};
use cards::{Card, Role};
use egui::emath::TSTransform;
use egui::{Id, Pos2, Rect, Ui, Vec2};
use egui_snarl::ui::SnarlWidget;
use egui_snarl::{InPinId, NodeId, Snarl};
use std::collections::HashMap;
use texgraph::Name;
use viewer::Viewer;
use wiring::Menu;

#[derive(Default)]
pub(crate) struct Canvas {
    /// The revision and the instance that the cards show.
    built_for: Option<(u64, Vec<Name>)>,
    cards: Vec<Card>,
    areas: Vec<Rect>,
    /// The places that the file does not give. Looking at a file must not change it, so they are
    /// kept here.
    places: HashMap<Scope, HashMap<Role, Pos2>>,
    /// From the graph's space to the panel's, for each instance that has been seen.
    views: HashMap<Vec<Name>, TSTransform>,
    to_frame: Option<Vec<Name>>,
    reveals_selection: bool,
    /// `None` while it is off the canvas, or over something that covers it.
    pointer: Option<Pos2>,
    /// The middle of what is in view.
    middle: Pos2,
    /// Where the drag of a selection box began.
    marquee_start: Option<Pos2>,
    menu: Option<(Pos2, Menu)>,
    palette: Palette,
}

impl Canvas {
    pub(crate) fn show(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        pictures: &Pictures,
        commands: &mut Vec<Command>,
    ) {
        self.refresh(workspace);
        let panel = ui.available_rect_before_wrap();
        let view_in_panel = self.update_view(workspace, panel.size());
        let view = TSTransform::from_translation(panel.min.to_vec2()) * view_in_panel;

        // A menu's answer may change the graph, which must be drawn as it is now.
        self.show_menu(ui, workspace, view);
        self.refresh(workspace);

        // Draw, and note what the user does.
        let mut viewer = Viewer {
            cards: &self.cards,
            areas: &self.areas,
            pictures,
            selection: &workspace.selection,
            view,
            wirings: Vec::new(),
            responses: Vec::new(),
        };
        let background = SnarlWidget::new()
            .id(Id::new("canvas"))
            .style(viewer::style())
            .show(&mut self.to_snarl(), &mut viewer, ui);
        let Viewer {
            wirings, responses, ..
        } = viewer;

        // Act on it.
        self.pointer = pointer_over(ui, panel).map(|at| view.inverse() * at);
        self.middle = view.inverse() * panel.center();
        self.pan_and_zoom(ui, &workspace.instance);
        self.select_by_marquee(ui, &background, workspace, view);
        if background.secondary_clicked() && workspace.is_editable() {
            self.open_palette();
        }
        for (card, response) in responses {
            self.handle_card(card, &response, workspace, commands);
        }
        for wiring in wirings {
            self.handle_wiring(wiring, workspace);
            ui.ctx().request_repaint();
        }
        self.add_dropped_type(ui, workspace);
    }

    fn card(&self, id: NodeId) -> &Card {
        &self.cards[id.0]
    }

    fn to_snarl(&self) -> Snarl<NodeId> {
        let mut snarl = Snarl::new();
        for (index, area) in self.areas.iter().enumerate() {
            snarl.insert_node(area.min, NodeId(index));
        }
        for (index, card) in self.cards.iter().enumerate() {
            let node = NodeId(index);
            for (input, pin) in card.inputs.iter().enumerate() {
                if let Some(source) = pin.source {
                    snarl.connect(source, InPinId { node, input });
                }
            }
        }
        snarl
    }

    /// Adds a node where an entry of the palette has been let go.
    fn add_dropped_type(&mut self, ui: &Ui, workspace: &mut Workspace) {
        if let Some(pointer) = self.pointer
            && ui.input(|input| input.pointer.any_released())
            && let Some(dragged) = egui::DragAndDrop::take_payload::<DraggedType>(ui.ctx())
        {
            let corner = pointer - Vec2::new(cards::WIDTH, cards::TITLE_HEIGHT) / 2.0;
            self.add_node(workspace, &dragged.0, corner, None);
        }
    }
}

/// The pointer's place on the screen, if it is over the panel and no menu or dialog is between.
fn pointer_over(ui: &Ui, panel: Rect) -> Option<Pos2> {
    let pointer = ui.input(|input| input.pointer.latest_pos())?;
    let layer = ui.ctx().layer_id_at(pointer);
    let is_covered = layer.is_some_and(|layer| layer.order != egui::Order::Background);
    (panel.contains(pointer) && !is_covered).then_some(pointer)
}

/// `wanted`, with a number if that is taken.
pub(crate) fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted}_{number}"));
    [wanted.to_owned()]
        .into_iter()
        .chain(numbered)
        .find(|name| !is_taken(name))
        .unwrap_or_default()
}

//! The canvas: moving about, selecting, dragging and wiring.

mod cards;
mod layout;
mod places;
mod viewer;

use crate::commands::{Command, NODE_MENU};
use crate::palette::{DraggedType, Palette};
use crate::pictures::Pictures;
use crate::theme;
use crate::workspace::{Scope, Workspace};
use cards::{Card, Role};
use egui::emath::TSTransform;
use egui::{Button, Id, Key, PointerButton, Pos2, Rect, Response, Stroke, StrokeKind, Ui, Vec2};
use egui_snarl::ui::SnarlWidget;
use egui_snarl::{InPinId, NodeId, OutPinId, Snarl};
use std::collections::HashMap;
use std::ops::RangeInclusive;
use texgraph::{Diagnostic, Name};
use viewer::{Viewer, Wiring};

const ZOOMS: RangeInclusive<f32> = 0.08..=2.5;

#[derive(Default)]
pub(crate) struct Canvas {
    /// The revision and the instance that the cards show.
    built_for: Option<(u64, Vec<Name>)>,
    cards: Vec<Card>,
    areas: Vec<Rect>,
    /// The places that the file does not give. Looking at a file must not change it, so they are kept here.
    places: HashMap<Scope, HashMap<Role, Pos2>>,
    /// From the graph's space to the panel's, for each instance that has been seen.
    views: HashMap<Vec<Name>, TSTransform>,
    to_frame: Option<Vec<Name>>,
    reveals_selection: bool,
    /// These three are in the graph's space.
    pointer: Option<Pos2>,
    middle: Pos2,
    marquee_start: Option<Pos2>,
    menu: Option<(Pos2, Menu)>,
    palette: Palette,
}

/// A wire with one end in the air.
#[derive(Clone)]
pub(crate) enum Loose {
    From(String),
    To(Name, Name),
}

enum Menu {
    Palette(Option<Loose>),
    /// A source, a node, and its ports with whether each would take the wire.
    Ports(String, Name, Vec<(Name, Result<(), Diagnostic>)>),
}

impl Canvas {
    /// Fits some nodes, or the whole graph if there are none, into the next frame.
    pub(crate) fn frame(&mut self, nodes: &[Name]) {
        self.to_frame = Some(nodes.into());
    }

    /// Brings the selection into view, if it is not.
    pub(crate) fn reveal_selection(&mut self) {
        self.reveals_selection = true;
    }

    pub(crate) fn open_palette(&mut self) {
        self.open_menu(Menu::Palette(None));
    }

    /// Whether a menu is open, which then has the keyboard.
    pub(crate) fn takes_key(&mut self, event: &egui::Event) -> bool {
        if let (Some(_), egui::Event::Text(text)) = (&self.menu, event) {
            self.palette.type_ahead(text);
        }
        self.menu.is_some()
    }

    fn open_menu(&mut self, menu: Menu) {
        self.palette = Palette::focused();
        self.menu = Some((self.place_for_new_nodes(), menu));
    }

    pub(crate) fn show(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        pictures: &Pictures,
        commands: &mut Vec<Command>,
    ) {
        self.refresh(workspace);
        let (panel, instance) = (ui.available_rect_before_wrap(), workspace.instance.clone());
        let view =
            TSTransform::from_translation(panel.min.to_vec2()) * self.view(workspace, panel.size());
        self.show_menu(ui, workspace, view);
        self.refresh(workspace);

        let mut snarl = Snarl::new();
        for (card, area) in self.areas.iter().enumerate() {
            snarl.insert_node(area.min, card);
        }
        for (to, card) in self.cards.iter().enumerate() {
            for (input, (from, output)) in card
                .inputs
                .iter()
                .enumerate()
                .filter_map(|(input, pin)| Some((input, pin.source?)))
            {
                snarl.connect(
                    OutPinId {
                        node: NodeId(from),
                        output,
                    },
                    InPinId {
                        node: NodeId(to),
                        input,
                    },
                );
            }
        }
        let (cards, areas, selection) =
            (&self.cards[..], &self.areas[..], &workspace.selection[..]);
        let mut viewer = Viewer {
            cards,
            areas,
            pictures,
            selection,
            view,
            wirings: Vec::new(),
            responses: Vec::new(),
        };
        let background = SnarlWidget::new()
            .id(Id::new("canvas"))
            .style(viewer::style())
            .show(&mut snarl, &mut viewer, ui);
        let Viewer {
            wirings, responses, ..
        } = viewer;

        let pointer = ui.input(|input| input.pointer.latest_pos());
        let is_over = |at: &Pos2| {
            panel.contains(*at)
                && ui
                    .ctx()
                    .layer_id_at(*at)
                    .is_none_or(|layer| layer.order == egui::Order::Background)
        };
        self.pointer = pointer.filter(is_over).map(|at| view.inverse() * at);
        self.middle = view.inverse() * panel.center();
        self.navigate(ui, &instance);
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
        if let Some(at) = self
            .pointer
            .filter(|_| ui.input(|input| input.pointer.any_released()))
            && let Some(dragged) = egui::DragAndDrop::take_payload::<DraggedType>(ui.ctx())
        {
            self.add_node(
                workspace,
                &dragged.0,
                at - Vec2::new(cards::WIDTH, cards::TITLE_HEIGHT) / 2.0,
                None,
            );
        }
    }

    fn view(&mut self, workspace: &Workspace, size: Vec2) -> TSTransform {
        let (known, panel) = (
            self.views.get(&workspace.instance).copied(),
            Rect::from_min_size(Pos2::ZERO, size),
        );
        let centred = |area: Rect, zoom: f32| {
            TSTransform::new(size / 2.0 - area.center().to_vec2() * zoom, zoom)
        };
        let mut view = known
            .filter(|_| self.to_frame.is_none())
            .unwrap_or_else(|| {
                let area = self
                    .bounds_of(&self.to_frame.clone().unwrap_or_default())
                    .expand(24.0);
                centred(
                    area,
                    (size / area.size()).min_elem().clamp(*ZOOMS.start(), 1.0),
                )
            });
        let selected = self.bounds_of(&workspace.selection);
        if std::mem::take(&mut self.reveals_selection)
            && !workspace.selection.is_empty()
            && !panel.contains_rect(view * selected)
        {
            view = centred(selected, view.scaling);
        }
        self.to_frame = None;
        self.views.insert(workspace.instance.clone(), view);
        view
    }

    fn navigate(&mut self, ui: &Ui, instance: &[Name]) {
        let (Some(pointer), Some(view)) = (self.pointer, self.views.get_mut(instance)) else {
            return;
        };
        let before = *view;
        ui.input(|input| {
            let is_panning = input.pointer.middle_down()
                || input.pointer.secondary_down() && input.pointer.is_decidedly_dragging();
            let factor = input.zoom_delta() * (input.smooth_scroll_delta().y * 0.004).exp();
            let zoom = (view.scaling * factor).clamp(*ZOOMS.start(), *ZOOMS.end());
            view.translation +=
                pointer.to_vec2() * (view.scaling - zoom) + Vec2::X * input.smooth_scroll_delta().x;
            view.translation += if is_panning {
                input.pointer.delta()
            } else {
                Vec2::ZERO
            };
            view.scaling = zoom;
        });
        if *view != before {
            ui.ctx().request_repaint();
        }
    }

    fn select_by_marquee(
        &mut self,
        ui: &Ui,
        background: &Response,
        workspace: &mut Workspace,
        view: TSTransform,
    ) {
        let (modifiers, pointer) = ui.input(|input| (input.modifiers, input.pointer.clone()));
        let adds = modifiers.shift || modifiers.command;
        if background.clicked() && !adds {
            workspace.selection.clear();
        }
        // With Shift down, the snarl takes the background's drags for itself.
        let is_on_nothing = self
            .pointer
            .is_some_and(|at| self.areas.iter().all(|area| !area.expand(8.0).contains(at)));
        if background.drag_started_by(PointerButton::Primary)
            || modifiers.shift && pointer.primary_pressed() && is_on_nothing
        {
            self.marquee_start = pointer.press_origin().map(|at| view.inverse() * at);
        }
        let Some((start, end)) = self.marquee_start.zip(pointer.latest_pos()) else {
            return;
        };
        let marquee = Rect::from_two_pos(start, view.inverse() * end);
        if pointer.primary_down() {
            let painter = ui
                .ctx()
                .layer_painter(background.layer_id)
                .with_clip_rect(view.inverse() * ui.clip_rect());
            let stroke = Stroke::new(1.0 / view.scaling, theme::ACCENT);
            painter.rect(
                marquee,
                0.0,
                theme::ACCENT.gamma_multiply(0.08),
                stroke,
                StrokeKind::Inside,
            );
            return;
        }
        self.marquee_start = None;
        let touched = self
            .cards
            .iter()
            .zip(&self.areas)
            .filter(|(_, area)| area.intersects(marquee));
        let touched: Vec<Name> = touched.filter_map(|(card, _)| card.id().cloned()).collect();
        workspace
            .selection
            .retain(|id| adds && !touched.contains(id));
        workspace.selection.extend(touched);
    }

    fn handle_card(
        &mut self,
        index: usize,
        response: &Response,
        workspace: &mut Workspace,
        commands: &mut Vec<Command>,
    ) {
        let id = self.cards[index].id().cloned();
        let is_selected = id
            .as_ref()
            .is_some_and(|id| workspace.selection.contains(id));
        let adds = response
            .ctx
            .input(|input| input.modifiers.shift || input.modifiers.command);
        let is_grabbed =
            response.drag_started_by(PointerButton::Primary) || response.secondary_clicked();
        if response.clicked() || is_grabbed && !is_selected {
            workspace
                .selection
                .retain(|other| adds && Some(other) != id.as_ref());
            workspace
                .selection
                .extend(id.clone().filter(|_| !(adds && is_selected)));
            response.ctx.request_repaint();
        }
        if response.double_clicked() && !adds {
            commands.push(Command::Enter);
        }
        if id.is_some() {
            response.context_menu(|ui| Command::menu(NODE_MENU, ui, workspace, commands));
        }
        let is_dropped = response.drag_stopped_by(PointerButton::Primary);
        if !response.dragged_by(PointerButton::Primary) && !is_dropped {
            return;
        }
        let is_written = id.is_some() && workspace.is_editable();
        for (other, (card, area)) in self.cards.iter().zip(&mut self.areas).enumerate() {
            if other == index
                || id.is_some() && card.id().is_some_and(|id| workspace.selection.contains(id))
            {
                let corner = area.min + response.drag_delta();
                *area = Rect::from_min_size(
                    if is_dropped { corner.round() } else { corner },
                    area.size(),
                );
                if !is_written {
                    self.places
                        .entry(workspace.scope())
                        .or_default()
                        .insert(card.role.clone(), area.min);
                }
            }
        }
        response.ctx.request_repaint();
        if is_dropped && is_written {
            workspace.change(|edit| {
                self.write_places(edit);
                Ok(())
            });
        }
    }

    fn handle_wiring(&mut self, wiring: Wiring, workspace: &mut Workspace) {
        let source = |pin: OutPinId| self.cards[pin.node.0].source(pin.output);
        let port = |pin: InPinId| self.cards[pin.node.0].inputs[pin.input].name.clone();
        let card_under_pointer = self
            .pointer
            .and_then(|at| self.areas.iter().rposition(|area| area.contains(at)));
        match wiring {
            Wiring::Connect(from, to) => source(from).into_iter().for_each(|source| {
                let port = self.cards[to.node.0].inputs[to.input].name.clone();
                self.connect(workspace, source, to.node.0, port);
            }),
            // The wires that one click removes are one step.
            Wiring::Disconnect(pin) => drop(match (self.cards[pin.node.0].id(), port(pin)) {
                (Some(id), Some(port)) => workspace.adjust(|edit| edit.disconnect(id, &port)),
                (None, Some(output)) => workspace.adjust(|edit| edit.remove_output(&output)),
                (_, None) => None,
            }),
            _ if !workspace.is_editable() => {}
            Wiring::DroppedOutput(pin) => match (source(pin), card_under_pointer) {
                (Some(source), Some(card)) if card != pin.node.0 => {
                    self.connect(workspace, source, card, None)
                }
                (Some(source), None) => self.open_menu(Menu::Palette(Some(Loose::From(source)))),
                _ => {}
            },
            Wiring::DroppedInput(pin) => match card_under_pointer {
                Some(card) if card == pin.node.0 => {}
                Some(card) => self.handle_wiring(
                    Wiring::Connect(
                        OutPinId {
                            node: NodeId(card),
                            output: 0,
                        },
                        pin,
                    ),
                    workspace,
                ),
                None => {
                    let loose = self.cards[pin.node.0].id().cloned().zip(port(pin));
                    self.open_menu(Menu::Palette(
                        loose.map(|(node, port)| Loose::To(node, port)),
                    ));
                }
            },
        }
    }

    /// Wires a source to a card. With no port, it asks which, or makes a new output.
    fn connect(
        &mut self,
        workspace: &mut Workspace,
        source: String,
        card: usize,
        port: Option<Name>,
    ) {
        let card = &self.cards[card];
        let whole = source.split('.').next().unwrap_or_default();
        let source_for = |port: &str| if port == "*" { whole } else { &source };
        match (&card.role, port) {
            (Role::Inputs, _) => {}
            (Role::Node(id), Some(port)) => workspace.connect(source_for(&port), id, &port),
            (Role::Node(id), None) => {
                let ports = card
                    .inputs
                    .iter()
                    .filter_map(|pin| pin.name.as_ref())
                    .chain(&card.other_ports);
                let ports = ports
                    .map(|port| {
                        (
                            port.clone(),
                            workspace.check_wire(source_for(port), id, port),
                        )
                    })
                    .collect();
                self.open_menu(Menu::Ports(source, id.clone(), ports));
            }
            (Role::Outputs, name) => {
                let wanted = source.rsplit(['.', '$']).next().unwrap_or_default();
                let name = name.unwrap_or_else(|| {
                    free_name(wanted, |name| workspace.graph().outputs.contains_key(name)).into()
                });
                workspace.change(|edit| edit.set_output(&name, &source));
            }
        }
    }

    fn show_menu(&mut self, ui: &Ui, workspace: &mut Workspace, view: TSTransform) {
        let Some((at, menu)) = self.menu.take() else {
            return;
        };
        let area = egui::Area::new(Id::new(("canvas menu", std::mem::discriminant(&menu))));
        let shown = area
            .order(egui::Order::Foreground)
            .fixed_pos(view * at)
            .show(ui.ctx(), |ui| {
                let contents = |ui: &mut Ui| match &menu {
                    Menu::Palette(wire) => {
                        ui.set_width(220.0);
                        ui.set_height(320.0);
                        let type_name = self.palette.show(ui, workspace)?;
                        self.add_node(workspace, &type_name, at, wire.clone());
                        Some(())
                    }
                    Menu::Ports(source, id, ports) => {
                        ui.weak(format!("Wire {source} to"));
                        let (port, _) =
                            ports.iter().fold(None, |chosen, entry @ (port, verdict)| {
                                let button =
                                    Button::new(if *port == "*" { "all by name" } else { port })
                                        .frame_when_inactive(false);
                                let why_not = verdict
                                    .as_ref()
                                    .err()
                                    .map(theme::explain)
                                    .unwrap_or_default();
                                ui.add_enabled(verdict.is_ok(), button)
                                    .on_disabled_hover_text(why_not)
                                    .clicked()
                                    .then_some(entry)
                                    .or(chosen)
                            })?;
                        let card = self.cards.iter().position(|card| card.id() == Some(id))?;
                        self.connect(workspace, source.clone(), card, Some(port.clone()));
                        Some(())
                    }
                };
                egui::Frame::menu(ui.style()).show(ui, contents).inner
            });
        let is_dismissed = ui.input(|input| {
            let is_outside = input
                .pointer
                .press_origin()
                .is_some_and(|at| !shown.response.rect.contains(at));
            input.key_pressed(Key::Escape) || input.pointer.any_pressed() && is_outside
        });
        if shown.inner.is_none() && !is_dismissed {
            self.menu = Some((at, menu));
        }
    }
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

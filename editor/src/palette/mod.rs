//! The searchable list of node types.

mod details;

use crate::search_field::{SearchField, Typing, show_match};
use crate::theme;
use crate::workspace::Workspace;
use details::Details;
use egui::{RichText, ScrollArea, Ui};
use std::sync::Arc;
use texgraph::{NodeType, OpenWire, search_types, search_types_for};

const THIS_FILE: &str = "this file";

#[derive(Default)]
pub(crate) struct Palette {
    search: SearchField,
    /// The wire that the node is wanted for.
    wire: Option<OpenWire>,
    types: Vec<Entry>,
    /// The revision that `types` was listed for.
    listed_at: Option<u64>,
    /// The positions in `types` that a search found, the best first.
    matches: Vec<usize>,
    /// The text of that search.
    searched_for: Option<String>,
    details: Details,
}

struct Entry {
    name: String,
    /// A type that cannot be read is an empty graph here, so it is found by its name alone.
    node_type: NodeType,
    /// Why it cannot be read.
    error: Option<String>,
}

/// A type on its way from the palette to the canvas.
pub(crate) struct DraggedType(pub(crate) String);

/// What the pointer does in the list, as positions in [`Palette::types`].
#[derive(Default)]
struct Pointing {
    hovered: Option<usize>,
    clicked: Option<usize>,
}

impl Palette {
    /// One that is ready to be typed in.
    pub(crate) fn focused() -> Self {
        Self {
            search: SearchField::focused(),
            ..Self::default()
        }
    }

    /// Prefers the types that fit a wire.
    pub(crate) fn for_wire(self, wire: Option<OpenWire>) -> Self {
        Self { wire, ..self }
    }

    /// Takes what is typed before the search field has the focus.
    pub(crate) fn type_ahead(&mut self, text: &str) {
        self.search.type_ahead(text);
    }

    /// Gives the type that was chosen.
    pub(crate) fn show(&mut self, ui: &mut Ui, workspace: &Workspace) -> Option<String> {
        if self.listed_at != Some(workspace.revision) && !workspace.is_dragging {
            self.list(workspace);
        }
        let area = ui.available_rect_before_wrap();
        let typing = self.search.show(ui, "Search nodes");
        self.update_matches();
        let highlighted = self.search.highlighted_of(&self.matches).copied();
        let list = ScrollArea::vertical().auto_shrink(false);
        let pointing = list
            .show(ui, |ui| self.show_matches(ui, workspace, &typing))
            .inner;

        let highlighted_if = |condition: bool| highlighted.filter(|_| condition);
        let shown = highlighted_if(typing.has_focus).or(pointing.hovered);
        if let Some(shown) = shown.filter(|_| ui.ctx().dragged_id().is_none()) {
            self.details.show(ui, area, workspace, &self.types[shown]);
        } else if !ui.rect_contains_pointer(area) {
            // A type may have changed by the next time, so its picture is not kept.
            self.details = Details::default();
        }
        let chosen = pointing.clicked.or(highlighted_if(typing.is_entered))?;
        self.search.text.clear();
        Some(self.types[chosen].name.clone())
    }

    /// The whole list is under headings, and one that is ranked is not.
    fn show_matches(&mut self, ui: &mut Ui, workspace: &Workspace, typing: &Typing) -> Pointing {
        ui.spacing_mut().item_spacing.y = 1.0;
        let is_ranked = self.wire.is_some() || !self.search.text.trim().is_empty();
        let is_pointer_moving = ui.input(|input| input.pointer.delta() != egui::Vec2::ZERO);
        let highlighted = typing.has_focus.then_some(self.search.highlighted);
        let mut pointing = Pointing::default();
        let mut heading = None;
        for (rank, &position) in self.matches.iter().enumerate() {
            let entry = &self.types[position];
            let (category, short) = categorise(workspace, &entry.name);
            if !is_ranked && heading.replace(category) != Some(category) {
                theme::section(ui, category);
            }
            let mut text = RichText::new(short);
            if self.wire.is_some_and(|wire| !wire.fits(&entry.node_type)) {
                text = text.weak();
            }
            let colour = theme::of_type(workspace.file(), &entry.name);
            let note = if is_ranked { category } else { "" };
            let is_highlighted = highlighted == Some(rank);
            let row = show_match(ui, colour, text, note, is_highlighted);
            let row = theme::named(row, &entry.name);

            if is_highlighted && typing.has_moved {
                row.scroll_to_me(None);
            }
            if row.drag_started() {
                row.dnd_set_drag_payload(DraggedType(entry.name.clone()));
            }
            if row.hovered() {
                pointing.hovered = Some(position);
            }
            // A pointer at rest leaves the highlight to the keys.
            if row.hovered() && is_pointer_moving && typing.has_focus {
                self.search.highlighted = rank;
            }
            if row.clicked() {
                pointing.clicked = Some(position);
            }
        }
        if self.matches.is_empty() {
            ui.weak("No node matches");
        }
        pointing
    }

    fn list(&mut self, workspace: &Workspace) {
        let mut names = workspace.session.type_names(workspace.file());
        names.sort_by_cached_key(|name| {
            let category = categorise(workspace, name).0;
            (
                category != THIS_FILE,
                name.contains('/'),
                category.to_owned(),
            )
        });
        self.listed_at = Some(workspace.revision);
        self.searched_for = None;
        if !names.iter().eq(self.types.iter().map(|entry| &entry.name)) {
            let entry = |name| Entry::new(name, workspace);
            self.types = names.into_iter().map(entry).collect();
            return;
        }
        // Reading every library file is too much to do after each edit, which changes none of them.
        for entry in &mut self.types {
            if categorise(workspace, &entry.name).0 == THIS_FILE {
                *entry = Entry::new(entry.name.clone(), workspace);
            }
        }
    }

    fn update_matches(&mut self) {
        let query = &self.search.text;
        if self.searched_for.as_ref() == Some(query) {
            return;
        }
        self.searched_for = Some(query.clone());
        let types = self.types.iter();
        let types = types.map(|entry| (entry.name.as_str(), &entry.node_type));
        let names = match self.wire {
            Some(wire) => search_types_for(wire, query, types),
            None => search_types(query, types),
        };
        let position = |name| self.types.iter().position(|entry| entry.name == name);
        self.matches = names.into_iter().filter_map(position).collect();
    }
}

impl Entry {
    fn new(name: String, workspace: &Workspace) -> Self {
        let node_type = workspace.session.node_type(workspace.file(), &name);
        Self {
            name,
            error: node_type.as_ref().err().map(theme::explain),
            node_type: node_type.unwrap_or_else(|_| NodeType::Graph(Arc::default())),
        }
    }
}

/// The heading that a type is listed under, and its name there.
fn categorise<'a>(workspace: &Workspace, name: &'a str) -> (&'a str, &'a str) {
    if workspace.declares(name) {
        (THIS_FILE, name)
    } else {
        name.rsplit_once('/').unwrap_or(("general", name))
    }
}

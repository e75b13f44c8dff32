//! The searchable list of node types.

use crate::theme;
use crate::workspace::Workspace;
use egui::{Button, Key, Modifiers, RichText, ScrollArea, Sense, TextEdit, Ui, vec2};

const THIS_FILE: &str = "this file";

#[derive(Default)]
pub(crate) struct Palette {
    search: String,
    /// The match that Enter takes.
    highlighted: usize,
    types: Vec<Entry>,
    /// The revision that `types` was listed for.
    listed_at: Option<u64>,
    wants_focus: bool,
}

struct Entry {
    name: String,
    doc: String,
}

/// A type on its way from the palette to the canvas.
pub(crate) struct DraggedType(pub(crate) String);

impl Palette {
    /// One that is ready to be typed in.
    pub(crate) fn focused() -> Self {
        Self {
            wants_focus: true,
            ..Self::default()
        }
    }

    /// Takes what is typed before the search field has the focus.
    pub(crate) fn type_ahead(&mut self, text: &str) {
        if self.wants_focus {
            self.search = format!("{}{text}", self.search).trim_start().into();
        }
    }

    /// Gives the type that was chosen.
    pub(crate) fn show(&mut self, ui: &mut Ui, workspace: &Workspace) -> Option<String> {
        if self.listed_at != Some(workspace.revision) && !workspace.is_dragging {
            self.list(workspace);
        }
        let id = ui.id().with("search");

        // The arrow keys move the highlight, so they are taken before the field sees them.
        let mut step = 0;
        if ui.memory(|memory| memory.has_focus(id)) {
            let presses = |key| {
                ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize
            };
            step = presses(Key::ArrowDown) - presses(Key::ArrowUp);
        }
        let search = TextEdit::singleline(&mut self.search)
            .id(id)
            .hint_text("Search nodes")
            .desired_width(f32::INFINITY);
        let search = theme::named(ui.add(search), "Search nodes");
        if self.wants_focus && !ui.is_sizing_pass() {
            self.wants_focus = false;
            search.request_focus();
            egui::text_edit::TextEditState::default().store(ui.ctx(), id);
        }

        let matches = matches(&self.types, &self.search);
        let from = if search.changed() {
            0
        } else {
            self.highlighted
        };
        self.highlighted = from
            .saturating_add_signed(step)
            .min(matches.len().saturating_sub(1));
        let is_entered = search.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        let mut chosen = matches
            .get(self.highlighted)
            .filter(|_| is_entered)
            .map(|entry| entry.name.clone());

        // The whole list is under headings, and a search's matches are not.
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            let mut heading = None;
            for (index, Entry { name, doc }) in matches.iter().enumerate() {
                let (category, short) = categorise(workspace, name);
                if self.search.is_empty() && heading.replace(category) != Some(category) {
                    theme::section(ui, category);
                }
                let is_highlighted = search.has_focus() && index == self.highlighted;
                let text = if self.search.is_empty() { short } else { name };
                let entry = show_entry(ui, workspace, name, text, is_highlighted);
                if is_highlighted && step != 0 {
                    entry.scroll_to_me(None);
                }
                if theme::named(entry, name).on_hover_text(doc).clicked() {
                    chosen = Some(name.clone());
                }
            }
            if matches.is_empty() {
                ui.label(RichText::new("No node matches").weak());
            }
        });
        if chosen.is_some() {
            self.search.clear();
        }
        chosen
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
        // Finding the docs reads every library file, which is too much to do after each edit.
        if !names.iter().eq(self.types.iter().map(|entry| &entry.name)) {
            let doc = |name: &str| match workspace.session.node_type(workspace.file(), name) {
                Ok(node_type) => format!("{name}\n{}", node_type.doc()).trim().into(),
                Err(error) => theme::explain(&error),
            };
            self.types = names
                .iter()
                .map(|name| Entry {
                    name: name.clone(),
                    doc: doc(name),
                })
                .collect();
        }
    }
}

/// A type's button, marked with its colour, which can also be dragged onto the canvas.
fn show_entry(
    ui: &mut Ui,
    workspace: &Workspace,
    name: &str,
    text: &str,
    is_highlighted: bool,
) -> egui::Response {
    let button = Button::selectable(is_highlighted, ("  ", text, egui::Atom::grow()))
        .truncate()
        .sense(Sense::click_and_drag())
        .min_size(vec2(ui.available_width(), 0.0));
    let entry = ui.add(button);
    let mark =
        egui::Rect::from_center_size(entry.rect.left_center() + vec2(8.0, 0.0), vec2(8.0, 8.0));
    ui.painter()
        .rect_filled(mark, 2.0, theme::of_type(workspace.file(), name));
    entry.dnd_set_drag_payload(DraggedType(name.into()));
    entry
}

/// The heading that a type is listed under, and its name there.
fn categorise<'a>(workspace: &Workspace, name: &'a str) -> (&'a str, &'a str) {
    let is_own = workspace.file().subgraphs.contains_key(name)
        || workspace.file().kernels.contains_key(name);
    if is_own {
        (THIS_FILE, name)
    } else {
        name.rsplit_once('/').unwrap_or(("general", name))
    }
}

/// The types whose names or docs hold every word, with the closest names first.
fn matches<'a>(types: &'a [Entry], search: &str) -> Vec<&'a Entry> {
    let search = search.trim().to_lowercase();
    let holds_all = |text: &str| {
        search
            .split_whitespace()
            .all(|word| text.to_lowercase().contains(word))
    };
    let mut found: Vec<_> = types
        .iter()
        .filter(|entry| holds_all(&entry.name) || holds_all(&entry.doc))
        .collect();
    found.sort_by_key(|Entry { name, .. }| {
        let short = name.rsplit('/').next().unwrap_or(name).to_lowercase();
        (
            short != search,
            !short.starts_with(&search),
            !holds_all(name),
        )
    });
    found
}

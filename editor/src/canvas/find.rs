//! Finding a node, a frame or a comment by its name, and going to it.

use super::Canvas;
use super::menus::Menu;
use crate::search_field::{SearchField, show_match};
use crate::theme;
use crate::workspace::Workspace;
use egui::{Color32, RichText, ScrollArea, Ui};
use std::collections::{HashSet, VecDeque};
use texgraph::{Graph, Name};

const WIDTH: f32 = 320.0;
const HEIGHT: f32 = 260.0;
/// Those beyond this many are only counted.
const MOST_MATCHES: usize = 60;

/// Something that can be found.
pub(super) struct Findable {
    /// The ids that lead to the graph that it is in.
    instance: Vec<Name>,
    thing: Thing,
    /// What it is listed as.
    label: String,
    /// A node's type, or the kind of a note.
    kind: String,
    colour: Color32,
    /// A node's id or a note's text, in lower case.
    name: String,
}

enum Thing {
    Node(Name),
    /// Its position among the notes on the canvas.
    Note(usize),
}

impl Findable {
    /// How well a query in lower case matches, where less is better. `None` if it does not.
    fn rank(&self, query: &str) -> Option<usize> {
        let kind = self.kind.to_lowercase();
        let is_in_either = |word: &str| self.name.contains(word) || kind.contains(word);
        let tests = [
            self.name == query,
            self.name.starts_with(query),
            self.name.contains(query),
            query.split_whitespace().all(is_in_either),
        ];
        tests.iter().position(|&passes| passes)
    }
}

impl Canvas {
    pub(crate) fn open_finder(&mut self, workspace: &Workspace) {
        self.refresh(workspace);
        let mut all = nodes_of(&workspace.graph(), &workspace.instance, workspace);
        for (position, note) in self.notes.all.iter().enumerate() {
            all.push(Findable {
                instance: workspace.instance.clone(),
                thing: Thing::Note(position),
                label: note.title().into(),
                kind: note.kind.name().into(),
                colour: note.colour,
                name: note.text.to_lowercase(),
            });
        }
        all.extend(nodes_elsewhere(workspace));
        self.open_menu(Menu::Find(all));
        self.finder = SearchField::focused();
    }

    /// Shows the search, and gives `Some` once it has gone to what was chosen.
    pub(super) fn find(
        &mut self,
        ui: &mut Ui,
        workspace: &mut Workspace,
        all: &[Findable],
    ) -> Option<()> {
        ui.set_width(WIDTH);
        let typing = self.finder.show(ui, "Find by name or type");
        let query = self.finder.text.trim().to_lowercase();
        let ranked = all.iter().filter_map(|one| Some((one.rank(&query)?, one)));
        let mut matches: Vec<(usize, &Findable)> = ranked.collect();
        matches.sort_by_key(|(rank, _)| *rank);
        let count = matches.len();
        matches.truncate(MOST_MATCHES);

        let highlighted = self.finder.highlighted_of(&matches);
        let mut chosen = highlighted.filter(|_| typing.is_entered).map(|one| one.1);
        let list = ScrollArea::vertical().min_scrolled_height(HEIGHT);
        list.max_height(HEIGHT).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            for (position, &(_, one)) in matches.iter().enumerate() {
                let is_highlighted = position == self.finder.highlighted;
                let label = RichText::new(&one.label);
                let row = show_match(ui, one.colour, label, &one.kind, is_highlighted);
                if is_highlighted && typing.has_moved {
                    row.scroll_to_me(None);
                }
                if theme::named(row, &format!("go to {}", one.label)).clicked() {
                    chosen = Some(one);
                }
            }
            if count == 0 {
                ui.weak("Nothing matches");
            } else if count > MOST_MATCHES {
                ui.weak(format!("and {} more", count - MOST_MATCHES));
            }
        });
        self.go_to(chosen?, workspace);
        ui.ctx().request_repaint();
        Some(())
    }

    fn go_to(&mut self, found: &Findable, workspace: &mut Workspace) {
        workspace.enter(found.instance.clone());
        self.refresh(workspace);
        workspace.selection.clear();
        let mut notes = Vec::new();
        // A reload may have taken it away since it was listed.
        match &found.thing {
            Thing::Node(id) if workspace.graph().nodes.contains_key(id) => {
                workspace.selection.push(id.clone())
            }
            Thing::Note(note) if *note < self.notes.all.len() => notes.push(*note),
            _ => {}
        }
        self.notes.select(notes, workspace);
        self.frame(&workspace.selection);
    }
}

/// Those in another graph than the canvas's are listed with the way there.
fn nodes_of(graph: &Graph, instance: &[Name], workspace: &Workspace) -> Vec<Findable> {
    let way = match instance {
        _ if instance == workspace.instance => String::new(),
        [] => "top › ".into(),
        _ => instance.iter().map(|id| format!("{id} › ")).collect(),
    };
    let findable = |(id, node): (&Name, &texgraph::Node)| Findable {
        instance: instance.into(),
        thing: Thing::Node(id.clone()),
        label: format!("{way}{id}"),
        kind: node.type_name.to_string(),
        colour: theme::of_type(workspace.file(), &node.type_name),
        name: id.to_lowercase(),
    };
    graph.nodes.iter().map(findable).collect()
}

/// The nodes of the file's other graphs. A sub-graph is listed once, by its nearest instance.
fn nodes_elsewhere(workspace: &Workspace) -> Vec<Findable> {
    let file = workspace.file();
    let scope = workspace.scope();
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = VecDeque::from([(None, file, Vec::new())]);
    while let Some((subgraph, graph, instance)) = pending.pop_front() {
        if subgraph != scope.subgraph() {
            found.extend(nodes_of(graph, &instance, workspace));
        }
        for (id, node) in &graph.nodes {
            if let Some(inner) = file.subgraphs.get(&node.type_name)
                && seen.insert(&node.type_name)
            {
                let way = [instance.as_slice(), std::slice::from_ref(id)].concat();
                pending.push_back((Some(node.type_name.as_str()), inner, way));
            }
        }
    }
    found
}

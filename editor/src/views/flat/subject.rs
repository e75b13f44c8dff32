//! Which image the 2D view shows.

use crate::theme;
use crate::workspace::Workspace;
use egui::{ComboBox, Ui};
use texgraph::{Name, Target};

/// What the menu leaves for the rest of the header.
const WIDTH_OF_BUTTONS: f32 = 215.0;

/// An output of the selected node or else of the graph, unless one of those is pinned.
#[derive(Default)]
pub(crate) struct Subject {
    pinned: Option<Owner>,
    /// The output that was last chosen of the graph, and of any node.
    output: Option<Name>,
    port: Option<Name>,
}

/// Something that has outputs.
#[derive(Clone)]
enum Owner {
    Graph,
    Node(Vec<Name>),
}

impl Subject {
    pub(super) fn target(&self, workspace: &Workspace) -> Option<Target> {
        let owner = self.owner(workspace);
        let name = self.name_among(&owner, &owner.outputs(workspace))?;
        Some(match owner {
            Owner::Graph => Target::output(&*name),
            Owner::Node(path) => Target::node(path).port(&*name),
        })
    }

    /// Why there is no picture.
    pub(super) fn explain_absence(&self, workspace: &Workspace) -> String {
        match self.owner(workspace) {
            Owner::Node(path) if workspace.compiled.node(&path).is_none() => {
                format!("The pinned node {} is gone", path.join("/"))
            }
            Owner::Graph if workspace.file().outputs.is_empty() => {
                "Select a node to see its image".into()
            }
            _ if workspace.compiled.has_errors() => {
                "This image cannot be made: see the problems".into()
            }
            _ => "This is not an image".into(),
        }
    }

    /// The pin, and a menu of the outputs.
    pub(super) fn show(&mut self, ui: &mut Ui, workspace: &Workspace) {
        let owner = self.owner(workspace);
        let names = owner.outputs(workspace);
        let shown = self.name_among(&owner, &names).unwrap_or("".into());
        let title = match &owner {
            Owner::Graph => shown.to_string(),
            Owner::Node(path) if names.len() < 2 => path.join("/"),
            Owner::Node(path) => format!("{}.{shown}", path.join("/")),
        };
        let chosen = match owner {
            Owner::Graph => &mut self.output,
            Owner::Node(_) => &mut self.port,
        };
        let width = (ui.available_width() - WIDTH_OF_BUTTONS).clamp(60.0, 170.0);
        let menu = ComboBox::from_id_salt("subject")
            .width(width)
            .height(400.0)
            .truncate()
            .selected_text(title);
        ui.allocate_ui([width, ui.spacing().interact_size.y].into(), |ui| {
            let menu = menu.show_ui(ui, |ui| {
                for name in names {
                    if ui.selectable_label(name == shown, &*name).clicked() {
                        *chosen = Some(name);
                    }
                }
            });
            theme::named(menu.response, "Image of the 2D view");
        });

        let pin = ui.selectable_label(self.pinned.is_some(), "Pin");
        let pin = pin.on_hover_text("Keep this image here while other nodes are edited");
        if pin.clicked() {
            self.pinned = self.pinned.is_none().then_some(owner);
        }
    }

    fn owner(&self, workspace: &Workspace) -> Owner {
        if let Some(pinned) = &self.pinned {
            return pinned.clone();
        }
        let selected = workspace.only_selected().map(|id| workspace.path_to(&id));
        let compiled = selected.filter(|path| workspace.compiled.node(path).is_some());
        compiled.map_or(Owner::Graph, Owner::Node)
    }

    /// The one that was chosen, or else the first.
    fn name_among(&self, owner: &Owner, names: &[Name]) -> Option<Name> {
        let chosen = match owner {
            Owner::Graph => &self.output,
            Owner::Node(_) => &self.port,
        };
        let chosen = chosen.as_ref().filter(|name| names.contains(name));
        chosen.or(names.first()).cloned()
    }
}

impl Owner {
    fn outputs(&self, workspace: &Workspace) -> Vec<Name> {
        let compiled = &workspace.compiled;
        match self {
            Self::Graph => compiled.graph().outputs.keys().cloned().collect(),
            Self::Node(path) => {
                let outputs = compiled.node(path).into_iter().flat_map(|it| it.outputs);
                outputs.map(|(name, _)| name).collect()
            }
        }
    }
}

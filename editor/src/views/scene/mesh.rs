//! Choosing the user's mesh, whose maps the graph reads and which the 3D view shows.

use crate::Editor;
use crate::dialogs::Dialog;
use crate::editor::name_of;
use crate::file_dialogs::Chooser;
use crate::workspace::Workspace;
use egui::Ui;
use std::path::{Path, PathBuf};
use texgraph::MeshOptions;

/// These have UVs, and so can be a low mesh.
const LOW_EXTENSIONS: [&str; 3] = ["obj", "gltf", "glb"];
const HIGH_EXTENSIONS: [&str; 2] = ["ply", "stl"];
/// How the name of a high mesh's file may end.
const HIGH_SUFFIXES: [&str; 4] = ["high", "hi", "hp", "highpoly"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MeshRole {
    /// The one that is drawn, and whose UVs the maps follow.
    Low,
    /// The one that detail is baked from.
    High,
}

impl MeshRole {
    /// What a file looks like by its name, if it is a mesh.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_lowercase();
        let stem = path.file_stem()?.to_string_lossy().to_lowercase();
        let suffix = stem.rsplit(['_', '.', '-', ' ']).next()?;
        if HIGH_EXTENSIONS.contains(&&*extension) {
            Some(Self::High)
        } else if !LOW_EXTENSIONS.contains(&&*extension) {
            None
        } else if HIGH_SUFFIXES.contains(&suffix) {
            Some(Self::High)
        } else {
            Some(Self::Low)
        }
    }
}

impl Editor {
    /// Bakes the graph's mesh maps from a mesh, shows the material on it and exports with it; or
    /// stops doing so. A mesh that cannot be used is listed among the problems.
    ///
    /// ```no_run
    /// use texgraph::{MeshOptions, Session};
    ///
    /// let mut editor = texgraph_editor::Editor::new(Session::default());
    /// editor.open("barrel.ron")?;
    /// editor.set_mesh(Some(MeshOptions::new("barrel.obj").high("barrel_high.ply")));
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn set_mesh(&mut self, mesh: Option<MeshOptions>) {
        set_mesh(&mut self.workspace, mesh);
    }

    /// Asks for a mesh's file, starting beside the last mesh or else the graph.
    pub(crate) fn choose_mesh(&mut self, role: MeshRole) {
        let mesh = self.workspace.mesh.as_ref();
        let start = mesh.map_or(self.document().path(), MeshOptions::low_file);
        self.dialog = Some(Dialog::File(Chooser::mesh(start, role)));
    }
}

fn set_mesh(workspace: &mut Workspace, mesh: Option<MeshOptions>) {
    workspace.mesh = mesh;
    workspace.compile();
}

/// Takes a file as one of the meshes. A new low mesh has no high one.
pub(crate) fn use_mesh(workspace: &mut Workspace, role: MeshRole, path: PathBuf) {
    let mesh = match (role, workspace.mesh.clone()) {
        (MeshRole::Low, _) => MeshOptions::new(path),
        (MeshRole::High, Some(mesh)) => mesh.high(path),
        (MeshRole::High, None) => {
            let name = name_of(&path);
            return workspace.say_error(format!("{name} is a high mesh: load the low one first"));
        }
    };
    set_mesh(workspace, Some(mesh));
}

/// Whether the graph reads maps of a mesh, and has none.
pub(super) fn is_wanting(workspace: &Workspace) -> bool {
    let is_mesh_map = |reference: &str| reference.starts_with("meshmap:");
    let pictures = || workspace.compiled.pictures_needed();
    workspace.mesh.is_none() && pictures().into_iter().any(is_mesh_map)
}

/// The entries of the menu of shapes that load and remove meshes. Gives the one to choose a file for.
pub(super) fn menu(ui: &mut Ui, workspace: &mut Workspace) -> Option<MeshRole> {
    if ui.button("Load a mesh…").clicked() {
        return Some(MeshRole::Low);
    }
    let mesh = workspace.mesh.clone()?;
    if ui.button("Load its high mesh…").clicked() {
        return Some(MeshRole::High);
    }
    if let Some(high) = mesh.high_file()
        && ui.button(format!("Remove {}", name_of(high))).clicked()
    {
        set_mesh(workspace, Some(MeshOptions::new(mesh.low_file())));
    }
    let low = name_of(mesh.low_file());
    if ui.button(format!("Remove {low}")).clicked() {
        set_mesh(workspace, None);
    }
    None
}

//! Nodes that come from elsewhere than the palette: for a dropped file, or of a new kernel.

use super::Canvas;
use crate::workspace::Workspace;
use egui::Pos2;
use texgraph::{Diagnostic, Edit, Name};

impl Canvas {
    /// Whether the pointer was over the canvas when that was last shown.
    pub(crate) fn has_pointer(&self) -> bool {
        self.pointer.is_some()
    }

    pub(crate) fn node_under_pointer(&self) -> Option<Name> {
        self.card(self.card_under_pointer()?).id().cloned()
    }

    /// Declares a kernel, and adds a node of it.
    pub(crate) fn add_new_kernel(&mut self, workspace: &mut Workspace) {
        self.place_node(workspace, self.place_for_new_nodes(), |edit| {
            let kernel = edit.add_kernel("kernel")?;
            edit.add_node(&kernel)
        });
    }

    /// Puts the node that `add` makes at a place and selects it, all as one step.
    pub(crate) fn place_node(
        &mut self,
        workspace: &mut Workspace,
        at: Pos2,
        add: impl FnOnce(&mut Edit) -> Result<Name, Diagnostic>,
    ) {
        self.refresh(workspace);
        if let Some(id) = workspace.change(|edit| self.add_at(edit, at, add)) {
            workspace.selection = vec![id];
        }
    }
}

//! What each node on the canvas costs, worked out on another thread.

use crate::Editor;
use crate::task::Task;
use crate::workspace::Workspace;
use egui::{Context, Ui};
use std::collections::HashMap;
use texgraph::{Name, NodeCost};

/// Which costs the cards show.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum CostView {
    #[default]
    Hidden,
    Estimated,
    Measured,
}

impl CostView {
    /// Its entries in a menu. Choosing the one that is on turns it off.
    pub(crate) fn menu(&mut self, ui: &mut Ui) {
        let estimated = "Each node's share of the outputs' arithmetic";
        let measured = "How long each node takes alone on the CPU, at the preview's size";
        for (view, label, help) in [
            (Self::Estimated, "Estimated costs", estimated),
            (Self::Measured, "Measured costs", measured),
        ] {
            let mut is_on = *self == view;
            if ui.checkbox(&mut is_on, label).on_hover_text(help).changed() {
                *self = if is_on { view } else { Self::Hidden };
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Costs {
    /// They stay while their successors are on their way.
    by_node: HashMap<Name, NodeCost>,
    view: CostView,
    /// The revision of the graph's contents that the last task was started for.
    started_for: Option<u64>,
    task: Option<Task<Vec<NodeCost>>>,
}

impl Editor {
    /// Called once a frame, after the canvas is drawn.
    pub(crate) fn update_costs(&mut self, context: &Context) {
        let is_rendering = self.is_rendering();
        let costs = &mut self.pictures.costs;
        costs.update(context, &mut self.workspace, self.cost_view, is_rendering);
    }
}

impl Costs {
    /// `None` for a node that does no work for any output.
    pub(crate) fn of(&self, id: &str) -> Option<&NodeCost> {
        self.by_node.get(id)
    }

    pub(crate) fn is_busy(&self, workspace: &Workspace) -> bool {
        let is_stale = self.started_for != Some(workspace.contents_revision);
        self.view != CostView::Hidden && (is_stale || self.task.is_some())
    }

    /// Nothing is measured while the editor `is_rendering`, which would spoil the times.
    fn update(
        &mut self,
        context: &Context,
        workspace: &mut Workspace,
        view: CostView,
        is_rendering: bool,
    ) {
        if self.view != view {
            *self = Self::default();
            self.view = view;
        }
        if let Some(result) = Task::finished(&mut self.task) {
            let costs = workspace.report(result).into_iter().flatten();
            self.by_node = costs.map(|cost| (cost.id.clone(), cost)).collect();
            context.request_repaint();
        }
        if self.started_for == Some(workspace.contents_revision) {
            return;
        }
        match view {
            CostView::Estimated if self.task.is_none() => self.start(context, workspace),
            CostView::Measured if is_rendering => self.task = None,
            CostView::Measured => self.start(context, workspace),
            CostView::Estimated | CostView::Hidden => {}
        }
    }

    fn start(&mut self, context: &Context, workspace: &Workspace) {
        let is_measured = self.view == CostView::Measured;
        let session = workspace.session.sibling();
        let compiled = workspace.compiled.clone();
        let instance = workspace.instance.clone();
        self.started_for = Some(workspace.contents_revision);
        self.task = Some(Task::start(context, move |progress| {
            let costs = if is_measured {
                session.profile(&compiled, progress)?
            } else {
                compiled.estimate_costs()
            };
            Ok(costs.within(&instance))
        }));
    }
}

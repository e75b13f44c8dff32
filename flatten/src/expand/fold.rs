//! Finds the value of a node's output, where only a constant will do.
//!
//! # Method
//!
//! Nothing is folded until it is asked for. Then a depth-first walk goes upstream from the node,
//! and gives up at the first image that it meets. On the way back it has the [`Folder`] evaluate
//! each node. Every outcome is remembered, so all the folding of a walk is linear in the graph.
//!
//! # Invariant
//!
//! A port that takes images is never given a folded value: it goes on reading the node. So it does
//! not begin to clamp it, colour is still told from data, and no texel depends on what was folded.

use super::Walk;
use crate::Folder;
use crate::ids::SiteId;
use std::collections::HashMap;
use texgraph_graph_model::{Diagnostic, FlatGraph, FlatNodeId, Operand, Value, Work};

/// What is known of the flat nodes that have been asked about.
#[derive(Default)]
pub(crate) struct Folds {
    outcomes: HashMap<FlatNodeId, Outcome>,
    /// The folder's errors. One is logged only once something turns out to need the value.
    errors: HashMap<FlatNodeId, Diagnostic>,
}

enum Outcome {
    /// One for each output.
    Constants(Vec<Value>),
    Image,
    Broken {
        cause: FlatNodeId,
    },
}

/// What an operand has turned out to be.
#[derive(Clone, Copy)]
pub(crate) enum Folded<'a> {
    Constant(&'a Value),
    Image,
    /// It might have been a constant, but for this node's error.
    Broken {
        cause: FlatNodeId,
    },
}

impl Folds {
    /// What an operand is. One that has not been folded counts as an image.
    pub(crate) fn get<'a>(&'a self, operand: &'a Operand) -> Folded<'a> {
        match operand {
            Operand::Constant(value) => Folded::Constant(value),
            Operand::Output { node, port } => match self.outcomes.get(node) {
                Some(Outcome::Constants(values)) => {
                    let value = values.get(*port as usize);
                    value.map_or(Folded::Image, Folded::Constant)
                }
                Some(&Outcome::Broken { cause }) => Folded::Broken { cause },
                Some(Outcome::Image) | None => Folded::Image,
            },
            _ => Folded::Image,
        }
    }

    /// Settles what an operand is. A chain of nodes may be too long for recursion.
    pub(super) fn fold(&mut self, flat: &FlatGraph, operand: &Operand, folder: &mut dyn Folder) {
        let Some(root) = operand.node().filter(|root| !self.is_settled(*root)) else {
            return;
        };
        // Each node on the way upstream, with how many of its inputs are known to be no images.
        let mut path = vec![(root, 0)];
        while let Some((id, checked)) = path.pop() {
            let node = &flat[id];
            let outcome = match node.inputs.get(checked) {
                _ if matches!(node.work, Work::Broken | Work::Poisoned) => {
                    Outcome::Broken { cause: id }
                }
                Some(&Operand::Output { node: source, .. }) if !self.is_settled(source) => {
                    path.push((id, checked));
                    path.push((source, 0));
                    continue;
                }
                Some(input) if matches!(self.get(input), Folded::Image) => Outcome::Image,
                Some(_) => {
                    path.push((id, checked + 1));
                    continue;
                }
                None => self.evaluate(flat, id, folder),
            };
            self.outcomes.insert(id, outcome);
        }
    }

    fn is_settled(&self, node: FlatNodeId) -> bool {
        self.outcomes.contains_key(&node)
    }

    /// The outcome for a node whose inputs are all settled.
    fn evaluate(&mut self, flat: &FlatGraph, node: FlatNodeId, folder: &mut dyn Folder) -> Outcome {
        let mut inputs = Vec::new();
        for input in &flat[node].inputs {
            match self.get(input) {
                Folded::Constant(value) => inputs.push(value.clone()),
                Folded::Image => return Outcome::Image,
                Folded::Broken { cause } => return Outcome::Broken { cause },
            }
        }
        match folder.fold(flat, node, &inputs) {
            Ok(Some(values)) => Outcome::Constants(values),
            Ok(None) => Outcome::Image,
            Err(error) => {
                self.errors.insert(node, error);
                Outcome::Broken { cause: node }
            }
        }
    }
}

impl Walk<'_> {
    /// A broken flat node to stand for an operand whose value was needed and could not be had.
    pub(super) fn fail_to_fold(&mut self, site: Option<SiteId>, operand: Operand) -> Operand {
        if let Folded::Broken { cause } = self.folds.get(&operand)
            && let Some(error) = self.folds.errors.get(&cause).cloned()
        {
            return self.fail(self.sites.of_flat_node(cause), &error, vec![operand]);
        }
        self.push_work(site, Work::Broken, vec![operand])
    }
}

/// Takes the output of every node for an image.
pub(super) struct NoFolder;

impl Folder for NoFolder {
    fn fold(
        &mut self,
        _flat: &FlatGraph,
        _node: FlatNodeId,
        _inputs: &[Value],
    ) -> Result<Option<Vec<Value>>, Diagnostic> {
        Ok(None)
    }
}

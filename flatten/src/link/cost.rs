//! The limits on inlining, and the counting that meets them before any memory is spent.
//!
//! Thirty sub-graphs that each use the next twice make a small file and a billion nodes. A
//! template's cost is the sum of its nodes' costs, and its sub-graphs are linked before it, so the
//! count takes time in proportion to the file.

use super::Linker;
use crate::ids::NodeId;
use crate::template::{Cost, Interface, NodeTemplate, Role, Template};
use texgraph_graph_model::{Code, Diagnostic, Name, Node, Ron, Value};

const MAX_DEPTH: usize = 64;
const MAX_NODES: u64 = 1_000_000;
const MAX_WORK: u64 = 50_000_000;
/// Hashing or copying this much text takes about as long as the work for one token.
const BYTES_PER_TOKEN: usize = 32;

impl Linker<'_, '_> {
    /// The cost of one instance of a template, or an error on the node that takes it past a limit.
    pub(super) fn count_cost(&self, template: &Template) -> Result<Cost, Diagnostic> {
        let mut cost = Cost {
            work: template.outputs.len() as u64,
            ..Cost::default()
        };
        for node in template.nodes.ids() {
            cost.work += own_work(template, node);
            match template.role(node) {
                Role::SubGraph(inner) => {
                    let inner = self.templates[inner].cost;
                    cost.nodes += inner.nodes;
                    cost.work += inner.work;
                    cost.depth = cost.depth.max(inner.depth + 1);
                }
                Role::PassThrough(_) => {}
                Role::Broken if template.written(node).bypass => {}
                Role::Primitive(_) | Role::Broken => cost.nodes += 1,
            }
            if cost.nodes > MAX_NODES {
                let message =
                    "inlining the sub-graphs would give more than the limit of 1,000,000 nodes";
                return Err(self.limit_error(template.name(node), message));
            }
            if cost.work > MAX_WORK {
                return Err(self.too_much_work(template.name(node)));
            }
        }
        Ok(cost)
    }

    /// Counts work that the linker itself is about to do for a node.
    pub(super) fn spend_linking_work(&mut self, work: u64, node: &Name) -> Result<(), Diagnostic> {
        self.linking_work += work;
        if self.linking_work > MAX_WORK {
            return Err(self.too_much_work(node));
        }
        Ok(())
    }

    /// Refuses a sub-graph node of the open graph whose `levels_inside` would lie too deep.
    #[inline(never)]
    pub(super) fn check_depth(&self, levels_inside: usize, node: &Name) -> Result<(), Diagnostic> {
        if self.open.len() + levels_inside > MAX_DEPTH {
            let message = format!("sub-graphs are nested deeper than the limit of {MAX_DEPTH}");
            return Err(self.limit_error(node, &message));
        }
        Ok(())
    }

    fn too_much_work(&self, node: &Name) -> Diagnostic {
        let message = "inlining would take more than the limit of 50,000,000 instances, ports and \
            expression tokens";
        self.limit_error(node, message)
    }

    /// Nothing is expanded past a limit, so the path comes from the open graphs and not from sites.
    #[cold]
    fn limit_error(&self, node: &Name, message: &str) -> Diagnostic {
        let around = self.open.iter().filter_map(|open| open.node_name.as_ref());
        let path = around.chain([node]).cloned().collect();
        Diagnostic::error(Code::LIMIT, message)
            .with_help("use fewer levels of sub-graphs, or fewer instances on each")
            .with_path(path)
            .at(node.span().clone())
    }
}

/// The work of matching a node to its ports: one step a port, and as many again for each key that
/// resolvers must be asked about.
pub(super) fn matching_work(node: &Node, interface: &Interface) -> u64 {
    let is_no_port = |key: &&Name| interface.find_input(key).is_none();
    let keys = node.values.keys().filter(is_no_port).count() as u64;
    let ports_with_seed = interface.inputs().len() as u64 + 1;
    (1 + keys) * ports_with_seed
}

/// The work of expanding one node, leaving out any sub-graph that it stands for.
fn own_work(template: &Template, node: NodeId) -> u64 {
    let linked = &template.nodes[node];
    let ports = linked.feeds.len() + linked.output_count();
    let other_parts = linked.stray.len() + linked.diagnostics.len() + linked.typed_seed.len();
    let mut claimed_tokens = 0;
    for key in linked.feeds.values().filter_map(|feed| feed.claim) {
        let (_, value) = template.entry(node, key);
        claimed_tokens += tokens_in_value(value);
    }
    (1 + ports + other_parts + claimed_tokens + work_on_texts(linked)) as u64
}

/// The work that each instance of a node takes over texts that are no resolver's: code, ports'
/// conditions and messages.
fn work_on_texts(linked: &NodeTemplate) -> usize {
    let mut bytes = 0;
    for feed in linked.feeds.values() {
        if let Some(Value::Text(text)) = &feed.typed {
            bytes += text.len();
        }
    }
    for diagnostic in &linked.diagnostics {
        bytes += diagnostic.message().len();
    }

    let mut tokens = 0;
    for port in linked.inputs() {
        let conditions = [&port.used, &port.pyramid, &port.premultiply, &port.srgb];
        for condition in conditions.into_iter().flatten() {
            tokens += tokens_in_text(condition);
        }
    }
    bytes / BYTES_PER_TOKEN + tokens
}

/// What a key's value means is the resolver's business, but its work grows with the tokens.
fn tokens_in_value(value: &Ron) -> usize {
    match value.as_text() {
        Some(text) => tokens_in_text(text),
        None => tokens_in_text(&value.to_string()),
    }
}

/// Counts words and marks. A text of long words or much white space counts by its length.
fn tokens_in_text(text: &str) -> usize {
    let mut tokens = 0;
    let mut was_in_word = false;
    for character in text.chars() {
        let is_in_word = character.is_alphanumeric() || matches!(character, '_' | '.');
        let continues_word = is_in_word && was_in_word;
        if !continues_word && !character.is_whitespace() {
            tokens += 1;
        }
        was_in_word = is_in_word;
    }
    usize::max(tokens, text.len() / BYTES_PER_TOKEN)
}

//! The counting that meets the limits on inlining before any memory is spent.
//!
//! Thirty sub-graphs that each use the next twice make a small file and a billion nodes. A
//! template's cost is the sum of its nodes' costs, and its sub-graphs are linked before it, so the
//! count takes time in proportion to the file.

use super::Linker;
use crate::cost::{self, Cost, InstanceCost};
use crate::ids::NodeId;
use crate::template::{Interface, NodeTemplate, Role, Template};
use texgraph_graph_model::{Code, Diagnostic, Name, Node, Ron, Value};

pub(crate) const MAX_DEPTH: usize = 64;
/// Hashing or copying this much text takes about as long as the work for one token.
const BYTES_PER_TOKEN: usize = 32;

impl Linker<'_, '_> {
    /// Fills in the costs of a template and its nodes, or gives an error on the node that takes it
    /// past a limit.
    pub(super) fn count_cost(&self, template: &mut Template) -> Result<(), Diagnostic> {
        let outputs = Cost::of_work(template.outputs.len() as u64);
        let mut total = InstanceCost {
            once: outputs,
            as_typed: outputs,
            depth: 0,
        };
        for node in template.nodes.ids() {
            template.nodes[node].own_cost = own_cost(template, node);
            let round = cost::of_round(&self.templates, template, node);
            total.once = total.once.plus(round.once);
            total.as_typed = total.as_typed.plus(as_typed(template, node, round));
            total.depth = total.depth.max(round.depth);
            self.check_cost(total.once, template.name(node))?;
        }
        template.cost = total;
        Ok(())
    }

    /// Counts work that the linker itself is about to do for a node.
    pub(super) fn spend_linking_work(&mut self, work: u64, node: &Name) -> Result<(), Diagnostic> {
        self.linking_work += work;
        self.check_cost(Cost::of_work(self.linking_work), node)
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

    fn check_cost(&self, cost: Cost, node: &Name) -> Result<(), Diagnostic> {
        match cost.exceeded_limit() {
            Some(limit) => Err(self.limit_error(node, &format!("inlining would {limit}"))),
            None => Ok(()),
        }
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
/// resolvers must be asked about, and for each wire such as `*`.
pub(super) fn matching_work(node: &Node, interface: &Interface) -> u64 {
    let is_no_port = |key: &&Name| interface.find_input(key).is_none();
    let keys = node.values.keys().filter(is_no_port).count() as u64;
    let stars = node.star_wires().len() as u64;
    let ports_with_seed = interface.inputs().len() as u64 + 1;
    (1 + keys + stars) * ports_with_seed
}

/// The cost of one round of a node, leaving out any sub-graph that it stands for.
fn own_cost(template: &Template, node: NodeId) -> Cost {
    let nodes = match template.role(node) {
        Role::SubGraph(_) | Role::PassThrough(_) => 0,
        Role::Broken if template.written(node).bypass => 0,
        Role::Primitive(_) | Role::Broken => 1,
    };
    let work = own_work(template, node);
    Cost { nodes, work }
}

/// The least that all the rounds of a node are known to take before the walk.
fn as_typed(template: &Template, node: NodeId, round: InstanceCost) -> Cost {
    let linked = &template.nodes[node];
    let Some(input) = linked.given_repeat() else {
        return round.as_typed;
    };
    let feed = &linked.feeds[input];
    let is_typed = feed.claim.is_none() && !template.written(node).bypass;
    match feed.typed {
        Some(Value::Int(rounds @ 1..)) if is_typed => round.as_typed.times(rounds as u64),
        // It may have no rounds, and then nothing inside it repeats.
        _ => round.once,
    }
}

fn own_work(template: &Template, node: NodeId) -> u64 {
    let linked = &template.nodes[node];
    let inputs_with_seed = linked.input_count() + 1;
    let ports = inputs_with_seed + linked.output_count();
    let other_parts = linked.stray.len()
        + linked.references.len()
        + linked.diagnostics.len()
        + linked.typed_seed.len();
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
        let expressions = [
            &port.used,
            &port.reach,
            &port.pyramid,
            &port.premultiply,
            &port.srgb,
        ];
        for expression in expressions.into_iter().flatten() {
            tokens += tokens_in_text(expression);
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

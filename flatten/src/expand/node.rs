//! The visit to one node of one instance.

use super::repeat::is_passed_on;
use super::resolve::{PortAnswers, is_settled};
use super::{Instance, Walk};
use crate::cost::Cost;
use crate::ids::{NodeId, SiteId, TemplateId};
use crate::template::{Interface, NodeTemplate, Role};
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use texgraph_graph_model::table::Id;
use texgraph_graph_model::{
    Diagnostic, Edges, FlatNode, FlatNodeId, Operand, Primitive, Value, Work,
};

/// What is known so far of the node that is being expanded.
pub(super) struct Visit<'a> {
    pub(super) instance: &'a Instance<'a>,
    pub(super) id: NodeId,
    pub(super) linked: &'a NodeTemplate,
    /// The site that its flat nodes and diagnostics are recorded at.
    pub(super) site: Option<SiteId>,
    /// The count that its `repeat` came to. With none it runs once.
    pub(super) rounds: Option<u32>,
    /// The first flat node of this round, if it adds any.
    pub(super) first_flat_node: FlatNodeId,
    /// The walk's cost when this round began.
    pub(super) cost_before_round: Cost,
    /// What each input of its type came to, in this round.
    pub(super) inputs: Vec<Operand>,
    /// The outputs of the last round that has ended. There are none before the first has.
    pub(super) outputs: Vec<Operand>,
    /// A seed from a wire or a resolver, which replaces the typed one.
    pub(super) computed_seed: Option<i64>,
    /// What its port `edges` came to, unless it inherits them.
    pub(super) own_edges: Option<Edges>,
    /// The broken flat nodes that stand for its own errors.
    pub(super) errors: Vec<Operand>,
}

impl Visit<'_> {
    pub(super) fn edges(&self) -> Edges {
        self.own_edges.unwrap_or(self.instance.edges)
    }

    fn seed_run(&self) -> &[i64] {
        match &self.computed_seed {
            Some(seed) => std::slice::from_ref(seed),
            None => &self.linked.typed_seed,
        }
    }
}

impl Walk<'_> {
    /// A sub-graph leads back here once for each level of nesting. The steps that do not recurse
    /// are never inlined, so that their locals are not on the stack meanwhile.
    pub(super) fn expand_node(&mut self, instance: &Instance, id: NodeId) {
        let mut visit = Visit {
            instance,
            id,
            linked: &instance.template.nodes[id],
            site: instance.visible_site(id),
            rounds: None,
            first_flat_node: self.flat.next_id(),
            cost_before_round: self.cost,
            inputs: Vec::new(),
            outputs: Vec::new(),
            computed_seed: None,
            own_edges: None,
            errors: Vec::new(),
        };
        let role = self.start_visit(&mut visit);
        let round_before = self.last_round;

        // With no rounds, the inputs must still be found and passed on.
        for round in 0..visit.rounds.unwrap_or(1).max(1) {
            self.start_round(&mut visit, role, round);
            visit.outputs = match role {
                Role::Primitive(primitive) => self.push_primitive(&visit, primitive),
                Role::SubGraph(template) => self.expand_subgraph(&visit, template),
                Role::PassThrough(interface) => pass_through(interface, &visit.inputs),
                Role::Broken => self.push_broken_node(&mut visit),
            };
            self.finish_round(&mut visit, round);
            // Nothing that later rounds make could be used.
            if !visit.errors.is_empty() || self.cancelled.load(Relaxed) {
                break;
            }
        }
        self.last_round = round_before;
        self.finish_visit(visit);
    }

    /// Reports what the linker found, counts the rounds, and gives what each of them becomes.
    #[inline(never)]
    fn start_visit<'v>(&mut self, visit: &mut Visit<'v>) -> Role<'v> {
        let linked = visit.linked;
        for diagnostic in &linked.diagnostics {
            self.report_for_node(visit, diagnostic);
        }
        if self.cancelled.load(Relaxed) {
            return Role::Broken;
        }
        let role = visit.instance.template.role(visit.id);
        visit.rounds = self.count_rounds(visit, role);
        match (visit.rounds, &linked.interface) {
            (Some(0), Some(interface)) => Role::PassThrough(interface),
            _ => role,
        }
    }

    /// Finds one round's inputs, its seed, its edges and its errors.
    #[inline(never)]
    fn start_round(&mut self, visit: &mut Visit, role: Role, round: u32) {
        visit.first_flat_node = self.flat.next_id();
        visit.cost_before_round = self.cost;
        let linked = visit.linked;
        let mut seed = None;
        if let Some(interface) = &linked.interface {
            let mut answers = self.answers_for_round(visit, interface, round);
            self.find_inputs(visit, interface, &mut answers);
            seed = self.find_seed(visit, &mut answers);
            visit.own_edges = self.find_edges(visit, &mut answers);
        }

        // Errors behind a stray wire will matter once it is mended, so they count as needed now.
        if !linked.stray.is_empty() && !visit.errors.is_empty() {
            let stray = linked.stray.iter();
            let mut causes: Vec<_> = stray.map(|&link| self.read(visit.instance, link)).collect();
            causes.append(&mut visit.errors);
            let broken = self.push_work(visit.site, Work::Broken, causes);
            visit.errors.push(broken);
        }

        // The seed's port takes only a whole number, so anything else there is broken.
        match seed {
            Some(Operand::Constant(Value::Int(seed))) => visit.computed_seed = Some(seed),
            Some(broken) => {
                visit.computed_seed = Some(0);
                visit.errors.push(broken);
            }
            None => visit.computed_seed = None,
        }

        // The compiler converts what enters a primitive's ports, but it sees no other ports.
        if !matches!(role, Role::Primitive(_)) {
            for (input, port) in visit.inputs.iter_mut().zip(linked.inputs()) {
                self.convert_at_border(visit.site, port, input);
            }
        }
    }

    /// Asks the resolver about the ports whose keys count in a round.
    fn answers_for_round(
        &mut self,
        visit: &mut Visit,
        interface: &Interface,
        round: u32,
    ) -> PortAnswers {
        let iteration = interface.repeat_input.map(|_| round);
        // A key such as `1 / Steps` must not fail for a round that never runs.
        if visit.rounds == Some(0) {
            return self.ask_resolver(visit, iteration, &is_passed_on(interface));
        }
        let is_open = |input| {
            let is_carried = round > 0 && interface.carried_into(input).is_some();
            !is_carried && Some(input) != interface.repeat_input
        };
        self.ask_resolver(visit, iteration, &is_open)
    }

    #[inline(never)]
    fn push_primitive(&mut self, visit: &Visit, primitive: &Arc<Primitive>) -> Vec<Operand> {
        let work = Work::Primitive(primitive.clone());
        let seeds = visit.instance.seeds.of_node(visit.seed_run());
        let mut node = FlatNode::new(work, visit.inputs.clone(), seeds);
        node.edges = visit.edges();
        let node = self.push(visit.site, node);
        let ports = 0..visit.linked.output_count() as u32;
        ports.map(|port| Operand::Output { node, port }).collect()
    }

    fn expand_subgraph(&mut self, visit: &Visit, template: TemplateId) -> Vec<Operand> {
        let around = visit.instance;
        let site = around.sites.site(visit.id);
        let declared_edges = self.templates[template].graph.edges;
        self.expansions += 1;
        let inside = Instance {
            template: &self.templates[template],
            sites: self
                .sites
                .add_instance(self.templates, template, Some(site)),
            parent: visit.site,
            settings: &visit.inputs,
            seeds: &around.seeds.inside(visit.seed_run()),
            edges: visit.own_edges.or(declared_edges).unwrap_or(around.edges),
            expansion: self.expansions,
            is_authored: around.is_authored,
            is_repeated: around.is_repeated || visit.rounds.is_some_and(|rounds| rounds > 1),
            has_folded_settings: Cell::new(is_settled(&visit.inputs)),
        };
        self.expand(&inside)
    }

    /// One broken flat node is every output. It takes the errors over, so none needs poisoning.
    #[inline(never)]
    fn push_broken_node(&mut self, visit: &mut Visit) -> Vec<Operand> {
        let mut causes = visit.inputs.clone();
        causes.append(&mut visit.errors);
        let broken = self.push_work(visit.site, Work::Broken, causes);
        vec![broken; visit.linked.output_count()]
    }

    /// A site keeps the inputs of the first round, since those are what the author gave.
    #[inline(never)]
    fn finish_round(&mut self, visit: &mut Visit, round: u32) {
        if let Err(error) = self.check_later_rounds(visit, round) {
            self.report_for_node(visit, &error);
        }
        if round == 0 {
            let site = visit.instance.sites.site(visit.id);
            self.sites.set_inputs(site, visit.inputs.drain(..));
        }
        visit.inputs.clear();
        self.record_round(visit, round);
    }

    /// Makes the outputs depend on the node's errors, and stores them.
    #[inline(never)]
    fn finish_visit(&mut self, mut visit: Visit) {
        if !visit.errors.is_empty() {
            let cause = self.push_work(visit.site, Work::Broken, visit.errors);
            for output in &mut visit.outputs {
                let inputs = vec![output.clone(), cause.clone()];
                *output = self.push_work(visit.site, Work::Poisoned, inputs);
            }
        }
        let site = visit.instance.sites.site(visit.id);
        self.sites[site].rounds = visit.rounds;
        self.sites.set_outputs(site, visit.linked, visit.outputs);
    }

    /// Logs a diagnostic on the node. An error also breaks the node.
    pub(super) fn report_for_node(&mut self, visit: &mut Visit, diagnostic: &Diagnostic) {
        if diagnostic.is_error() {
            let broken = self.fail(visit.site, diagnostic, Vec::new());
            visit.errors.push(broken);
        } else {
            self.report(visit.site, diagnostic);
        }
    }
}

/// The outputs of a bypassed node or a `value` node. With no input to pass on, an output is 0.
#[inline(never)]
fn pass_through(interface: &Interface, inputs: &[Operand]) -> Vec<Operand> {
    let mut outputs = Vec::with_capacity(interface.outputs.len());
    for output in &interface.outputs {
        outputs.push(match inputs.get(interface.passed_input(output).index()) {
            Some(input) => input.clone(),
            None => Operand::Constant(Value::Float(0.0)),
        });
    }
    outputs
}

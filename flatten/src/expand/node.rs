//! The visit to one node of one instance.

use super::{Instance, Walk};
use crate::ids::{NodeId, SiteId, TemplateId};
use crate::template::{Interface, NodeTemplate, Role};
use std::sync::Arc;
use texgraph_graph_model::table::Id;
use texgraph_graph_model::{Diagnostic, FlatNode, Operand, Primitive, Value, Work};

/// What is known so far of the node that is being expanded.
pub(super) struct Visit<'a> {
    pub(super) instance: &'a Instance<'a>,
    pub(super) id: NodeId,
    pub(super) linked: &'a NodeTemplate,
    /// The site that its flat nodes and diagnostics are recorded at.
    pub(super) site: Option<SiteId>,
    /// What each input of its type came to.
    pub(super) inputs: Vec<Operand>,
    /// A seed from a wire or a resolver, which replaces the typed one.
    pub(super) computed_seed: Option<i64>,
    /// The broken flat nodes that stand for its own errors.
    pub(super) errors: Vec<Operand>,
}

impl Visit<'_> {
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
        let role = instance.template.role(id);
        let mut visit = Visit {
            instance,
            id,
            linked: &instance.template.nodes[id],
            site: instance.visible_site(id),
            inputs: Vec::new(),
            computed_seed: None,
            errors: Vec::new(),
        };
        self.start_visit(&mut visit, role);
        let outputs = match role {
            Role::Primitive(primitive) => self.push_primitive(&visit, primitive),
            Role::SubGraph(template) => self.expand_subgraph(&visit, template),
            Role::PassThrough(interface) => pass_through(interface, &visit.inputs),
            Role::Broken => self.push_broken_node(&mut visit),
        };
        self.finish_visit(visit, outputs);
    }

    /// Finds the node's inputs, its seed and its errors.
    #[inline(never)]
    fn start_visit(&mut self, visit: &mut Visit, role: Role) {
        let linked = visit.linked;
        for diagnostic in &linked.diagnostics {
            self.report_for_node(visit, diagnostic);
        }

        let mut seed = None;
        if let Some(interface) = &linked.interface {
            let mut answers = self.ask_resolver(visit, interface);
            self.find_inputs(visit, interface, &mut answers);
            seed = self.find_seed(visit, &mut answers);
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
            None => {}
        }

        // The compiler converts what enters a primitive's ports, but it sees no other ports.
        if !matches!(role, Role::Primitive(_)) {
            for (input, port) in visit.inputs.iter_mut().zip(linked.inputs()) {
                self.convert_at_border(visit.site, port, input);
            }
        }
    }

    #[inline(never)]
    fn push_primitive(&mut self, visit: &Visit, primitive: &Arc<Primitive>) -> Vec<Operand> {
        let work = Work::Primitive(primitive.clone());
        let seeds = visit.instance.seeds.of_node(visit.seed_run());
        let node = self.push(visit.site, FlatNode::new(work, visit.inputs.clone(), seeds));
        let ports = 0..visit.linked.output_count() as u32;
        ports.map(|port| Operand::Output { node, port }).collect()
    }

    fn expand_subgraph(&mut self, visit: &Visit, template: TemplateId) -> Vec<Operand> {
        let around = visit.instance;
        let site = around.sites.site(visit.id);
        self.expansions += 1;
        let inside = Instance {
            template: &self.templates[template],
            sites: self
                .sites
                .add_instance(self.templates, template, Some(site)),
            parent: visit.site,
            settings: &visit.inputs,
            seeds: &around.seeds.inside(visit.seed_run()),
            expansion: self.expansions,
            is_authored: around.is_authored,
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

    /// Makes the outputs depend on the node's errors, and stores what every port came to.
    #[inline(never)]
    fn finish_visit(&mut self, visit: Visit, mut outputs: Vec<Operand>) {
        if !visit.errors.is_empty() {
            let cause = self.push_work(visit.site, Work::Broken, visit.errors);
            for output in &mut outputs {
                let inputs = vec![output.clone(), cause.clone()];
                *output = self.push_work(visit.site, Work::Poisoned, inputs);
            }
        }
        let site = visit.instance.sites.site(visit.id);
        self.sites.set_operands(site, visit.inputs, outputs);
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

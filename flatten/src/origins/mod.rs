//! Origins: the way back from a flat graph to what its author wrote.
//!
//! # Method
//!
//! A *site* is one node in one instance of its graph. Sites form a tree: the nodes on the author's
//! canvas are its roots, and a sub-graph node's children are the nodes inside it. Each flat node
//! records its site, so following parents gives its path of ids, and a path leads down to a site
//! and to what that site's ports came to. No path is stored, so a node costs the same at any depth.
//!
//! Later stages know only flat nodes. Their diagnostics, and the walk's own [`Log`], become what
//! the author sees in [`Origins::report`], which merges repeats, settles each one's severity, gives
//! it a span and a path, and sorts them.
//!
//! # Invariants
//!
//! - An instance's sites lie together in the order of its graph's nodes, and the author's come
//!   first. So sorting by outermost site sorts by the order of the author's file.
//! - Every flat node has an entry in the sites, which is `None` if no written node is to blame.
//! - Past a limit there are no sites and no top instance, and the log holds the reason.

mod influence;
mod log;
mod sites;

pub(crate) use log::{Log, Occurrence};
pub(crate) use sites::{InstanceSites, Sites};

use crate::ids::{NodeId, SiteId};
use crate::template::{NodeTemplate, Template, Templates};
use std::collections::HashMap;
use texgraph_graph_model::table::Id;
use texgraph_graph_model::{
    Code, Diagnostic, FlatDiagnostic, FlatNodeId, Graph, Name, NodeType, Operand, Ron, Span,
};

const MAX_DIAGNOSTICS: usize = 1000;

/// The way back from a flat graph to what its author wrote.
#[derive(Default)]
pub struct Origins {
    pub(crate) templates: Templates,
    pub(crate) sites: Sites,
    /// The one instance of the author's graph.
    pub(crate) top: Option<InstanceSites>,
    pub(crate) log: Log,
    /// The port that each flat node feeds, of those that resolvers' answers have made.
    pub(crate) answered_ports: HashMap<FlatNodeId, Name>,
}

impl Origins {
    /// Every diagnostic, from flattening and from `later` stages, on the nodes that the author can
    /// select.
    ///
    /// An error that breaks only flat nodes which are not `needed` is a warning. Errors come first.
    pub fn report(
        &self,
        later: &[FlatDiagnostic],
        needed: impl Fn(usize) -> bool,
    ) -> Vec<Diagnostic> {
        let mut log = self.log.clone();
        let later = later.iter().cloned().map(|flat| self.on_authors_port(flat));
        log.add_flat(&self.sites, &later.collect::<Vec<_>>());

        let mut located: Vec<_> = log
            .weigh(|node| needed(node.index()))
            .map(|(diagnostic, site)| (self.add_span(diagnostic, site), site))
            .collect();
        located.sort_by_key(|(diagnostic, site)| {
            let is_warning = !diagnostic.is_error();
            let outermost = site.map(|site| self.sites[site].outermost);
            (is_warning, outermost, diagnostic.span().range().start)
        });

        // Paths are made last, for only those that are shown.
        located
            .into_iter()
            .take(MAX_DIAGNOSTICS)
            .map(|(diagnostic, site)| self.add_path(self.mention_rounds(diagnostic, site), site))
            .collect()
    }

    /// A diagnostic about one flat node, as one about the node that the author can select.
    pub fn locate(&self, flat: FlatDiagnostic) -> Diagnostic {
        let flat = self.on_authors_port(flat);
        let site = self.site_of(flat.node);
        let diagnostic = self.add_span(flat.diagnostic, site);
        self.add_path(diagnostic, site)
    }

    /// The ids that lead from the author's canvas to a flat node.
    pub fn path(&self, flat_node: usize) -> Vec<Name> {
        match self.site_of(FlatNodeId::from_index(flat_node)) {
            Some(site) => self.path_to(site),
            None => Vec::new(),
        }
    }

    /// The node that these ids lead to from the author's canvas. The way through a repeated node
    /// leads into its last round.
    pub fn node<T: AsRef<str>>(&self, path: &[T]) -> Option<ResolvedNode<'_>> {
        let (name, around) = path.split_last()?;
        let instance = self.find_instance(around)?;
        let template = &self.templates[instance.template];
        let node = template.find_node(name.as_ref())?;
        let linked = &template.nodes[node];
        Some(ResolvedNode {
            linked,
            rounds: self.sites[instance.site(node)].rounds,
            inputs: self.sites.inputs(instance.site(node), linked),
            outputs: self.sites.outputs(instance.site(node), linked),
        })
    }

    /// The graph inside the instance that these ids lead to, which for none is the author's.
    pub fn graph<T: AsRef<str>>(&self, instance: &[T]) -> Option<&Graph> {
        let instance = self.find_instance(instance)?;
        Some(&self.templates[instance.template].graph)
    }

    fn find_instance<T: AsRef<str>>(&self, path: &[T]) -> Option<InstanceSites> {
        let mut instance = self.top?;
        for name in path {
            let node = self.templates[instance.template].find_node(name.as_ref())?;
            instance = self.sites[instance.site(node)].inside?;
        }
        Some(instance)
    }

    /// The author has not written the node that an answer has made, and does not know its ports.
    fn on_authors_port(&self, mut flat: FlatDiagnostic) -> FlatDiagnostic {
        if let Some(port) = flat.node.and_then(|node| self.answered_ports.get(&node)) {
            flat.diagnostic = flat.diagnostic.moved_to_port(port);
        }
        flat
    }

    fn site_of(&self, node: Option<FlatNodeId>) -> Option<SiteId> {
        self.sites.of_flat_node(node?)
    }

    fn path_to(&self, site: SiteId) -> Vec<Name> {
        let mut path = Vec::new();
        let mut next = Some(site);
        while let Some(site) = next {
            let site = self.sites[site];
            path.push(self.templates[site.template].name(site.node).clone());
            next = site.parent;
        }
        path.reverse();
        path
    }

    fn add_path(&self, diagnostic: Diagnostic, site: Option<SiteId>) -> Diagnostic {
        match site {
            Some(site) => diagnostic.with_path(self.path_to(site)),
            None => diagnostic,
        }
    }

    /// Says what else feeds a port that refuses what it is given, since no wire shows a round's.
    fn mention_rounds(&self, diagnostic: Diagnostic, site: Option<SiteId>) -> Diagnostic {
        let is_refusal = [Code::WRONG_KIND, Code::NEEDS_CONSTANT].contains(&diagnostic.code());
        if is_refusal
            && let Some(site) = site.map(|site| self.sites[site])
            && site.rounds.is_some_and(|rounds| rounds > 1)
            && let Some(interface) = &self.templates[site.template].nodes[site.node].interface
            && let Some(port) = diagnostic.port()
            && let Some(input) = interface.find_input(port)
            && let Some(output) = interface.carried_into(input)
        {
            let output = &interface.outputs[output.index()];
            let mut help = format!("this node repeats, so its own `{output}` feeds `{port}`");
            if let Some(advice) = diagnostic.help() {
                help += &format!("; {advice}");
            }
            return diagnostic.with_help(help);
        }
        diagnostic
    }

    /// Gives a diagnostic with no span that of whatever feeds its port, or else of its node's id.
    fn add_span(&self, mut diagnostic: Diagnostic, site: Option<SiteId>) -> Diagnostic {
        let Some(site) = site else {
            return diagnostic;
        };
        let site = self.sites[site];
        let template = &self.templates[site.template];
        // `at` keeps the first span that it is given.
        if let Some(port) = diagnostic.port()
            && let Some(span) = span_of_feed(template, site.node, port)
        {
            diagnostic = diagnostic.at(span.clone());
        }
        diagnostic.at(template.name(site.node).span().clone())
    }
}

/// Where a port's wire, claimed value or typed value is written.
fn span_of_feed<'a>(template: &'a Template, id: NodeId, port: &str) -> Option<&'a Span> {
    let node = template.written(id);
    let linked = &template.nodes[id];
    let input = linked.interface.as_ref()?.find_input(port);
    let feed = &linked.feeds[input.unwrap_or(linked.seed_input())];

    if let Some(source) = node.wires.get(port) {
        return Some(source.span());
    }
    if let Some(star) = &feed.star
        && let Some(source) = node.wires.get(star)
    {
        return Some(source.span());
    }
    if let Some(key) = feed.claim {
        let (_, value) = template.entry(id, key);
        return Some(value.span());
    }
    node.values.get(port).map(Ron::span)
}

/// One node in one instance, with what its ports came to.
#[derive(Clone, Copy)]
pub struct ResolvedNode<'a> {
    linked: &'a NodeTemplate,
    rounds: Option<u32>,
    inputs: &'a [Operand],
    outputs: &'a [Operand],
}

impl<'a> ResolvedNode<'a> {
    /// Its type, if that was found. An `expr` node's has the ports that the node gives it.
    pub fn node_type(&self) -> Option<&'a NodeType> {
        Some(&self.linked.interface.as_ref()?.node_type)
    }

    /// The count that its `repeat` came to. `None` if it is given none, is bypassed, or has an
    /// error there.
    pub fn rounds(&self) -> Option<u32> {
        self.rounds
    }

    /// What feeds each of the type's inputs, in the first round.
    pub fn inputs(&self) -> &'a [Operand] {
        self.inputs
    }

    /// What each of the type's outputs is, after the last round.
    pub fn outputs(&self) -> &'a [Operand] {
        self.outputs
    }
}

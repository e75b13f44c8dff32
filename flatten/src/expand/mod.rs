//! Expansion: one walk over every node of every instance, which writes the flat graph.
//!
//! # Method
//!
//! An *instance* is a template together with its *settings*, one [`Operand`] for each of its
//! graph's inputs. The walk starts with the author's graph ([`top`]) and visits an instance's nodes
//! in the template's order. At each node ([`node`]) it:
//!
//! 1. finds an operand for each input ([`inputs`]), asking the resolver if there are claims
//!    ([`resolve`], [`answers`]);
//! 2. finds an operand for each output: a primitive adds a flat node, a sub-graph is expanded at
//!    once with those inputs as its settings, and a bypass passes its inputs on;
//! 3. stores both at the node's site, where later wires read them.
//!
//! A node with a `repeat` goes through the first two steps once a round ([`repeat`]). Where a port
//! or a resolver needs a constant and meets a node's output, that node is evaluated ([`fold`]).
//!
//! An error does not stop the walk. It becomes a [`Work::Broken`] flat node, and each output of the
//! node that has it is wrapped in a [`Work::Poisoned`] node that reads the broken one. Whether the
//! error matters is then a question of which flat nodes the wanted outputs reach.
//!
//! # Invariants
//!
//! - A node is visited after those that it reads, so each flat node reads only earlier ones.
//! - Each site is visited once, for all of its rounds. The time is linear in the cost that has
//!   been counted, and the recursion is no deeper than the linker's limit.
//! - A constant that reaches a port has been converted to its kind and clamped to its range.
//! - Every error on a node has a broken flat node that all of the node's outputs depend on.

mod answers;
mod fold;
mod inputs;
mod node;
mod repeat;
mod resolve;
mod top;

pub(crate) use fold::{Folded, Folds};

use crate::common_ports::CommonPorts;
use crate::cost::Cost;
use crate::ids::{NodeId, SiteId};
use crate::link::Linker;
use crate::origins::{InstanceSites, Log, Occurrence, Sites};
use crate::template::{Link, Template, Templates};
use crate::{FlattenOptions, Flattened, Folder, Origins, SubGraphValues, TypeSearch};
use resolve::SettingsRead;
use std::cell::Cell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use texgraph_graph_model::table::Id;
use texgraph_graph_model::{
    Catalog, Diagnostic, Edges, Files, FlatGraph, FlatNode, FlatNodeId, Graph, Name, Operand,
    Primitive, Seeds, Work,
};

/// Replaces each sub-graph node by that graph's contents, each repeated node by its rounds, and
/// each port by what it is worth.
///
/// It never fails: what is broken becomes a [`Work::Broken`] node, and
/// [`Flattened::diagnostics`] says why. It evaluates no node, so a port that needs a constant
/// refuses the output of any. See [`flatten_and_fold`].
pub fn flatten(
    graph: &Arc<Graph>,
    search: &mut TypeSearch,
    resolver: &mut dyn SubGraphValues,
    options: &FlattenOptions,
) -> Flattened {
    flatten_and_fold(graph, search, resolver, &mut fold::NoFolder, options)
}

/// Like [`flatten`], but where a constant is needed of a node whose inputs are constants, `folder`
/// is asked for it.
pub fn flatten_and_fold(
    graph: &Arc<Graph>,
    search: &mut TypeSearch,
    resolver: &mut dyn SubGraphValues,
    folder: &mut dyn Folder,
    options: &FlattenOptions,
) -> Flattened {
    let mut flat = FlatGraph::default();
    flat.size = options.size.unwrap_or(graph.size);
    flat.seed = options.seed.unwrap_or(graph.seed);
    flat.time = options.time;
    flat.edges = graph.edges.unwrap_or_default();

    let mut diagnostics = resolver.prepare(graph);
    let catalog = search.catalog;
    let files = search.resolver_files;
    let mut linker = Linker::new(search, resolver);
    let roots = top::link_roots(&mut linker, graph, &flat, options, &mut diagnostics);
    let templates = linker.into_templates();

    let mut walk = Walk {
        templates: &templates,
        catalog,
        files,
        cancelled: &options.cancelled,
        expression_types: HashMap::new(),
        resolver,
        folder,
        common_ports: &CommonPorts::new(),
        root_seeds: Seeds::new(flat.seed),
        flat,
        sites: Sites::default(),
        log: Log::default(),
        answered_ports: HashMap::new(),
        folds: Folds::default(),
        settings_read: SettingsRead::default(),
        cost: Cost::default(),
        last_round: None,
        expansions: 0,
    };
    for diagnostic in &diagnostics {
        walk.report_for_graph(diagnostic);
    }
    let top = match roots {
        Ok(roots) => Some(walk.expand_roots(roots, options)),
        Err(error) => {
            walk.report_for_graph(&error);
            None
        }
    };

    let mut flattened = Flattened {
        graph: walk.flat,
        origins: Origins {
            sites: walk.sites,
            log: walk.log,
            answered_ports: walk.answered_ports,
            top,
            templates,
        },
    };
    let findings = resolver.finish(&flattened);
    let Origins { log, sites, .. } = &mut flattened.origins;
    log.add_flat(sites, &findings);
    flattened
}

struct Walk<'a> {
    templates: &'a Templates,
    catalog: &'a dyn Catalog,
    /// Those that resolvers read.
    files: &'a dyn Files,
    cancelled: &'a AtomicBool,
    /// The type `expr` with each list of ports that an answer has needed.
    expression_types: HashMap<Vec<String>, Arc<Primitive>>,
    resolver: &'a mut dyn SubGraphValues,
    folder: &'a mut dyn Folder,
    common_ports: &'a CommonPorts,
    /// The graph's seed alone.
    root_seeds: Seeds,
    flat: FlatGraph,
    sites: Sites,
    log: Log,
    /// See [`Origins`].
    answered_ports: HashMap<FlatNodeId, Name>,
    folds: Folds,
    settings_read: SettingsRead,
    /// One round of every node, and the further rounds of those that have been reached.
    cost: Cost,
    /// What new flat nodes follow: see [`FlatNode::follows`].
    last_round: Option<u32>,
    /// How many sub-graph instances have been started.
    expansions: u64,
}

/// One expansion of one graph.
struct Instance<'a> {
    template: &'a Template,
    sites: InstanceSites,
    /// The sub-graph node that it is the inside of.
    parent: Option<SiteId>,
    /// What each of the graph's inputs is worth.
    settings: &'a [Operand],
    seeds: &'a Seeds,
    /// Those of its nodes that choose none.
    edges: Edges,
    /// A number that tells resolvers this instance from the others.
    expansion: u64,
    /// Whether the author can select its nodes. Those that feed inputs from outside are hidden.
    is_authored: bool,
    /// Whether it lies inside a node that runs more than once.
    is_repeated: bool,
    /// Whether all its settings are known to be constants, images or broken.
    has_folded_settings: Cell<bool>,
}

impl Instance<'_> {
    /// The site to record for a node's flat nodes and diagnostics.
    fn visible_site(&self, node: NodeId) -> Option<SiteId> {
        self.is_authored.then_some(self.sites.site(node))
    }
}

impl Walk<'_> {
    /// Expands every node of an instance, and gives its outputs.
    fn expand(&mut self, instance: &Instance) -> Vec<Operand> {
        for &node in &instance.template.order {
            self.expand_node(instance, node);
        }
        self.read_outputs(instance)
    }

    #[inline(never)]
    fn read_outputs(&mut self, instance: &Instance) -> Vec<Operand> {
        let template = instance.template;
        let mut outputs = Vec::with_capacity(template.outputs.len());
        for link in &template.outputs {
            outputs.push(match link {
                Ok(link) => self.read(instance, *link),
                Err(error) => self.fail(instance.parent, error, Vec::new()),
            });
        }
        outputs
    }

    /// What a link carries in this instance. A node that it names must have been visited.
    fn read(&self, instance: &Instance, link: Link) -> Operand {
        match link {
            Link::Input(input) => instance.settings[input.index()].clone(),
            Link::Node { node, output } => {
                let linked = &instance.template.nodes[node];
                let outputs = self.sites.outputs(instance.sites.site(node), linked);
                outputs[output.index()].clone()
            }
        }
    }

    fn push(&mut self, site: Option<SiteId>, mut node: FlatNode) -> FlatNodeId {
        node.follows = self.last_round;
        self.sites.add_flat_node(site);
        self.flat.push(node)
    }

    /// Adds a flat node of the flattener's own, which has one output and no seed.
    fn push_work(&mut self, site: Option<SiteId>, work: Work, inputs: Vec<Operand>) -> Operand {
        let node = self.push(site, FlatNode::new(work, inputs, self.root_seeds.clone()));
        Operand::Output { node, port: 0 }
    }

    /// Logs a diagnostic that no node is to blame for, and that breaks nothing.
    fn report_for_graph(&mut self, diagnostic: &Diagnostic) {
        self.report(None, diagnostic);
    }

    /// Logs a diagnostic that breaks no flat node, and so keeps its severity.
    fn report(&mut self, site: Option<SiteId>, diagnostic: &Diagnostic) {
        let occurrence = Occurrence {
            site,
            flat_node: None,
        };
        self.log.add(&self.sites, diagnostic, occurrence);
    }

    /// Logs an error, and gives the broken flat node that stands for it. That node reads `inputs`,
    /// so that they count as needed whenever it is.
    fn fail(&mut self, site: Option<SiteId>, error: &Diagnostic, inputs: Vec<Operand>) -> Operand {
        let broken = self.push_work(site, Work::Broken, inputs);
        let occurrence = Occurrence {
            site,
            flat_node: broken.node(),
        };
        self.log.add(&self.sites, error, occurrence);
        broken
    }
}

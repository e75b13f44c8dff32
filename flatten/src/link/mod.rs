//! Linking: makes a [`Template`] of every graph that is reached, and counts what inlining would
//! take.
//!
//! # Method
//!
//! A graph may have a million instances, so whatever is the same in all of them is done here, once.
//! The linker goes depth first from the author's graph. For each graph it:
//!
//! 1. finds each node's type, and links that first if it is a sub-graph (this file);
//! 2. gives each `expr` node the ports that its code names ([`expressions`]);
//! 3. matches each node's wires and keys to its ports ([`ports`], [`sources`], [`references`]), and
//!    warns of wires that do nothing ([`wiring`]);
//! 4. sorts the nodes, and cuts any loops ([`order`]);
//! 5. adds up the cost of one instance from the costs of its sub-graphs ([`cost`]).
//!
//! # Invariants
//!
//! - A graph is linked once. It is known by its address, which its template keeps alive.
//! - A template refers only to earlier templates. A node that would lead back into a graph that is
//!   still open gets a `recursion` error and no inner template, so expansion ends.
//! - Every [`Link`](crate::template::Link) names a port that exists, and links form no loop.
//! - Only a limit makes linking fail. Any other error is kept on its node, since only the caller
//!   knows whether an output that it wants depends on that node.
//! - Once linking succeeds, one round of every node is within every limit. Expansion checks only
//!   the further rounds.

mod cost;
mod expressions;
mod order;
mod ports;
mod references;
mod sources;
mod wiring;

pub(crate) use cost::MAX_DEPTH;

use crate::SubGraphValues;
use crate::common_ports::CommonPorts;
use crate::cost::InstanceCost;
use crate::ids::TemplateId;
use crate::template::{Interface, NodeTemplate, Template, Templates, ids_by_name};
use crate::types::{Found, Home, TypeSearch};
use sources::Suggestions;
use std::collections::HashMap;
use std::sync::Arc;
use texgraph_graph_model::{Code, Diagnostic, Graph, Name, Node, NodeType, Severity};

/// Each node that uses another file repeats at most this many of that file's diagnostics.
const MAX_REPEATED_DIAGNOSTICS: usize = 100;

pub(crate) struct Linker<'a, 'b> {
    search: &'a mut TypeSearch<'b>,
    resolver: &'a dyn SubGraphValues,
    common_ports: CommonPorts,
    templates: Templates,
    template_ids: HashMap<*const Graph, TemplateId>,
    /// By the address of the graph or kernel, which the interface keeps alive.
    interfaces: HashMap<*const (), Arc<Interface>>,
    /// The diagnostics of each other file as a whole. Every node that uses the file repeats them.
    file_diagnostics: HashMap<*const Graph, Vec<Diagnostic>>,
    /// The graphs that are being linked, outermost first.
    open: Vec<OpenGraph>,
    suggestions: Suggestions,
    /// The ports that nodes have been given, and the pairs of a port and a key that resolvers will
    /// be asked about. Both grow as a product, so they are counted before any cost is known.
    linking_work: u64,
}

/// A graph whose linking has begun and not ended.
struct OpenGraph {
    address: *const Graph,
    /// Its type as the node that leads to it writes that, or the author's file's name.
    type_name: Name,
    /// The id of the node that leads to it. The author's graph has none.
    node_name: Option<Name>,
}

impl<'a, 'b> Linker<'a, 'b> {
    pub(crate) fn new(search: &'a mut TypeSearch<'b>, resolver: &'a dyn SubGraphValues) -> Self {
        Self {
            search,
            resolver,
            common_ports: CommonPorts::new(),
            templates: Templates::default(),
            template_ids: HashMap::new(),
            interfaces: HashMap::new(),
            file_diagnostics: HashMap::new(),
            open: Vec::new(),
            suggestions: Suggestions::default(),
            linking_work: 0,
        }
    }

    /// Links the author's graph, or gives the limit that it is past. What is wrong with its file as
    /// a whole is added to `diagnostics`.
    pub(crate) fn link_file(
        &mut self,
        graph: &Arc<Graph>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<TemplateId, Diagnostic> {
        let graph = &self.search.spell_out_outputs(graph);
        self.search.adopt(graph);
        let source = graph.span.source();
        let file_name = source.and_then(|source| source.path().file_name());
        let home = Home {
            file: graph.clone(),
            shipped: false,
        };
        self.open.push(OpenGraph {
            address: Arc::as_ptr(graph),
            type_name: file_name.unwrap_or_default().to_string_lossy().into(),
            node_name: None,
        });
        let top = self.link(graph, &home)?;
        self.open.clear();

        diagnostics.extend(diagnostics_of_file(graph, self.search));

        // Nothing expands a sub-graph that no node uses, so its nodes' errors are only warnings.
        for subgraph in graph.subgraphs.values() {
            let linked = self.search.as_spelled_out(subgraph);
            if self.template_ids.contains_key(&Arc::as_ptr(linked)) {
                continue;
            }
            for error in subgraph.nodes.values().flat_map(|node| &node.faults) {
                diagnostics.push(error.clone().with_severity(Severity::Warning));
            }
        }
        Ok(top)
    }

    /// Links a graph that holds only shipped nodes.
    pub(crate) fn link_shipped(&mut self, graph: &Arc<Graph>) -> Result<TemplateId, Diagnostic> {
        let home = Home {
            file: graph.clone(),
            shipped: true,
        };
        self.link(graph, &home)
    }

    pub(crate) fn into_templates(self) -> Templates {
        self.templates
    }

    /// This and [`Self::link_subgraph`] call each other once for each level of nesting. The steps
    /// that do not recurse are never inlined, so that their locals are not on the stack meanwhile.
    fn link(&mut self, graph: &Arc<Graph>, home: &Home) -> Result<TemplateId, Diagnostic> {
        let mut nodes = Vec::with_capacity(graph.nodes.len());
        for (name, node) in &graph.nodes {
            let mut linked = NodeTemplate::default();
            linked.diagnostics.extend(Graph::unreported_id_error(name));
            let found = self.find_type(node, home, &mut linked);
            if let Some(found) = &found
                && let NodeType::Graph(subgraph) = &found.node_type
                && !node.bypass
            {
                match self.check_recursion(subgraph, node) {
                    Ok(()) => {
                        let home = found.home.as_ref().unwrap_or(home);
                        linked.inner = Some(self.link_subgraph(subgraph, home, name, node)?);
                    }
                    Err(error) => linked.diagnostics.push(error),
                }
            }
            if let Some(interface) = &linked.interface {
                self.spend_linking_work(cost::matching_work(node, interface), name)?;
            }
            nodes.push(linked);
        }
        self.finish_template(graph, home, nodes)
    }

    /// The template of the sub-graph that a node stands for, which its first use links.
    fn link_subgraph(
        &mut self,
        subgraph: &Arc<Graph>,
        home: &Home,
        name: &Name,
        node: &Node,
    ) -> Result<TemplateId, Diagnostic> {
        let address = Arc::as_ptr(subgraph);
        if let Some(&template) = self.template_ids.get(&address) {
            self.check_depth(self.templates[template].cost.depth, name)?;
            return Ok(template);
        }
        // What lies inside it is checked as it is linked.
        self.check_depth(0, name)?;
        self.open.push(OpenGraph {
            address,
            type_name: node.type_name.clone(),
            node_name: Some(name.clone()),
        });
        let template = self.link(subgraph, home)?;
        self.open.pop();
        Ok(template)
    }

    /// Steps 2 to 5 of the method, for nodes whose types are known.
    #[inline(never)]
    fn finish_template(
        &mut self,
        graph: &Arc<Graph>,
        home: &Home,
        nodes: Vec<NodeTemplate>,
    ) -> Result<TemplateId, Diagnostic> {
        let mut template = Template {
            graph: graph.clone(),
            file: home.file.span.top_of_file(),
            input_ids: ids_by_name(graph.inputs.iter().map(|port| &port.name)),
            nodes: nodes.into(),
            order: Vec::new(),
            outputs: Vec::new(),
            cost: InstanceCost::default(),
        };
        self.give_expressions_ports(&mut template)?;
        for node in template.nodes.ids() {
            self.feed_ports(&mut template, node);
            self.link_references(&mut template, node);
            let warnings = wiring::warnings(&template, node, self.search.catalog);
            template.nodes[node].diagnostics.extend(warnings);
        }
        for (name, source) in &graph.outputs {
            let link = sources::link_output(&template, name, source, &mut self.suggestions);
            template.outputs.push(link);
        }
        order::sort(&mut template);
        self.count_cost(&mut template)?;

        let id = self.templates.push(template);
        self.template_ids.insert(Arc::as_ptr(graph), id);
        Ok(id)
    }

    /// Looks up a node's type, and fills in what follows from that alone.
    #[inline(never)]
    fn find_type(&mut self, node: &Node, home: &Home, linked: &mut NodeTemplate) -> Option<Found> {
        let diagnostics = &mut linked.diagnostics;
        diagnostics.extend_from_slice(&node.faults);
        // The reader has already said why such a node has no type.
        if node.type_name.is_empty() && !node.faults.is_empty() {
            return None;
        }
        let found = match self.search.find(home, &node.type_name, diagnostics) {
            Ok(found) => found,
            Err(error) => {
                diagnostics.push(error.at(node.type_name.span().clone()));
                return None;
            }
        };
        let in_other_file = self.diagnostics_in_other_file(&found);
        diagnostics.extend(in_other_file.iter().take(MAX_REPEATED_DIAGNOSTICS).cloned());

        linked.is_shipped = match &found.node_type {
            NodeType::Graph(_) => found.home.as_ref().is_some_and(|home| home.shipped),
            NodeType::Primitive(primitive) => primitive.shipped,
        };
        linked.interface = Some(self.interface(&found.node_type));
        Some(found)
    }

    /// The interface that all nodes of a type share.
    fn interface(&mut self, node_type: &NodeType) -> Arc<Interface> {
        let address = match node_type {
            NodeType::Graph(graph) => Arc::as_ptr(graph).cast(),
            NodeType::Primitive(primitive) => Arc::as_ptr(&primitive.kernel).cast(),
        };
        self.interfaces
            .entry(address)
            .or_insert_with(|| Interface::new(node_type.clone()))
            .clone()
    }

    /// What the reader found in the file that a type comes from, unless that is the author's file
    /// or the asking node's own.
    fn diagnostics_in_other_file<'s>(&'s mut self, found: &'s Found) -> &'s [Diagnostic] {
        let authors_file = self.open.first().map(|top| top.address);
        if let Some(home) = &found.home
            && !home.shipped
            && authors_file != Some(Arc::as_ptr(&home.file))
        {
            return self
                .file_diagnostics
                .entry(Arc::as_ptr(&home.file))
                .or_insert_with(|| diagnostics_of_file(&home.file, self.search));
        }
        match &found.node_type {
            NodeType::Primitive(primitive) if !found.in_same_file => &primitive.kernel.faults,
            _ => &[],
        }
    }

    /// Refuses a sub-graph that the node which stands for it is already inside.
    #[inline(never)]
    fn check_recursion(&self, subgraph: &Arc<Graph>, node: &Node) -> Result<(), Diagnostic> {
        let address = Arc::as_ptr(subgraph);
        let Some(start) = self.open.iter().position(|open| open.address == address) else {
            return Ok(());
        };
        let chain: Vec<&str> = self.open[start..]
            .iter()
            .map(|open| open.type_name.as_str())
            .collect();
        let first = chain[0];
        let message = format!("`{first}` contains itself: {} → {first}", chain.join(" → "));
        Err(Diagnostic::error(Code::RECURSION, message)
            .with_help("remove one node of that chain")
            .at(node.type_name.span().clone()))
    }
}

/// What is wrong with a file, other than inside its nodes.
fn diagnostics_of_file(file: &Graph, search: &TypeSearch) -> Vec<Diagnostic> {
    let mut diagnostics = file.errors_outside_nodes();
    diagnostics.extend(search.shadows(file));
    for graph in std::iter::once(file).chain(file.subgraphs.values().map(Arc::as_ref)) {
        diagnostics.extend(wiring::check_lone_star_output(graph));
    }
    diagnostics
}

//! Makes a [`Template`] of every graph that is reached, and counts what inlining them would take.

mod order;
mod ports;
mod wiring;

use crate::SubGraphValues;
use crate::template::{Cost, Interface, NodeTemplate, Template, positions};
use crate::types::{Found, Home, TypeSearch};
use std::collections::HashMap;
use std::sync::Arc;
use texgraph_graph_model::{
    Builtin, Code, Diagnostic, Graph, Name, Node, NodeType, Port, Severity, Value,
};

const MAX_DEPTH: usize = 64;
const MAX_NODES: u64 = 1_000_000;
const MAX_WORK: u64 = 50_000_000;
/// Hashing or copying this much text takes about as long as the work for one token.
const BYTES_PER_TOKEN: usize = 32;

pub(crate) struct Linker<'a, 'b> {
    search: &'a mut TypeSearch<'b>,
    resolver: &'a dyn SubGraphValues,
    seed_port: Port,
    pub(crate) templates: Vec<Template>,
    linked: HashMap<*const Graph, usize>,
    /// By the address of the graph or kernel, which the interface keeps alive.
    interfaces: HashMap<*const (), Arc<Interface>>,
    /// The faults of each other file as a whole, which every node that uses the file is blamed for.
    file_faults: HashMap<*const Graph, Vec<Diagnostic>>,
    /// The graphs that are being linked, outermost first, each with the type and id of the node that leads to it.
    open: Vec<(*const Graph, Name, Name)>,
    /// Only so many faults are reported, so later ones need no costly suggestion.
    suggestions_left: usize,
    /// The ports that nodes have been given, and the pairs of a port and a key that resolvers will be asked about.
    /// Both grow as a product, so they are counted before any graph's cost is known.
    linking_work: u64,
}

impl<'a, 'b> Linker<'a, 'b> {
    pub(crate) fn new(search: &'a mut TypeSearch<'b>, resolver: &'a dyn SubGraphValues) -> Self {
        let (templates, linked, interfaces, file_faults, open) = Default::default();
        Self {
            search,
            resolver,
            seed_port: Port::seed(),
            templates,
            linked,
            interfaces,
            file_faults,
            open,
            suggestions_left: 1000,
            linking_work: 0,
        }
    }

    /// Gives the position of the author's graph among the templates, or the limit that it is past.
    pub(crate) fn link_file(
        &mut self,
        graph: &Arc<Graph>,
        faults: &mut Vec<Diagnostic>,
    ) -> Result<usize, Diagnostic> {
        self.search.adopt(graph);
        let name = graph
            .span
            .source()
            .and_then(|source| source.path().file_name())
            .unwrap_or_default();
        self.open.push((
            Arc::as_ptr(graph),
            name.to_string_lossy().into(),
            Name::default(),
        ));
        let top = self.link(
            graph,
            &Home {
                file: graph.clone(),
                shipped: false,
            },
        )?;
        self.open.clear();
        faults.extend(self.faults_of_file(graph));
        let unused = graph
            .subgraphs
            .values()
            .filter(|graph| !self.linked.contains_key(&Arc::as_ptr(graph)));
        let in_unused = unused
            .flat_map(|graph| graph.nodes.values())
            .flat_map(|node| &node.faults);
        faults.extend(in_unused.map(|fault| fault.clone().with_severity(Severity::Warning)));
        Ok(top)
    }

    /// The template of a graph that holds only shipped nodes.
    pub(crate) fn link_shipped(&mut self, graph: &Arc<Graph>) -> Result<usize, Diagnostic> {
        self.link(
            graph,
            &Home {
                file: graph.clone(),
                shipped: true,
            },
        )
    }

    fn faults_of_file(&self, file: &Graph) -> Vec<Diagnostic> {
        let of_graphs = file
            .faults
            .iter()
            .chain(file.subgraphs.values().flat_map(|graph| &graph.faults));
        let of_kernels = file.kernels.values().flat_map(|kernel| &kernel.faults);
        of_graphs
            .chain(of_kernels)
            .cloned()
            .chain(self.search.shadows(file))
            .collect()
    }

    fn link(&mut self, graph: &Arc<Graph>, home: &Home) -> Result<usize, Diagnostic> {
        let mut nodes = Vec::with_capacity(graph.nodes.len());
        for (id, node) in &graph.nodes {
            let linked = self.find_type(id, node, home)?;
            self.linking_work += linked
                .interface
                .as_ref()
                .map_or(0, |interface| linking_work(node, interface));
            if self.linking_work > MAX_WORK {
                return Err(self.too_much_work(id));
            }
            nodes.push(linked);
        }
        let input_positions = positions(graph.inputs.iter().map(|port| &port.name));
        let mut template = Template {
            graph: graph.clone(),
            input_positions,
            nodes,
            order: vec![],
            outputs: vec![],
            cost: Cost::default(),
        };
        self.narrow_expressions(&mut template)?;
        for position in 0..template.nodes.len() {
            self.feed_ports(&mut template, position);
            let warnings = wiring::warnings(&template, position, self.search.catalog);
            template.nodes[position].faults.extend(warnings);
        }
        template.outputs = graph
            .outputs
            .values()
            .map(|source| self.link_source(&template, source))
            .collect();
        order::sort(&mut template);
        template.cost = self.count(&template)?;
        self.linked.insert(Arc::as_ptr(graph), self.templates.len());
        self.templates.push(template);
        Ok(self.templates.len() - 1)
    }

    fn find_type(
        &mut self,
        id: &Name,
        node: &Node,
        home: &Home,
    ) -> Result<NodeTemplate, Diagnostic> {
        let mut template = NodeTemplate {
            faults: node.faults.clone(),
            ..NodeTemplate::default()
        };
        if node.type_name.is_empty() && !node.faults.is_empty() {
            return Ok(template);
        }
        let found = match self
            .search
            .find(home, &node.type_name, &mut template.faults)
        {
            Ok(found) => found,
            Err(error) => {
                template
                    .faults
                    .push(error.at(node.type_name.span().clone()));
                return Ok(template);
            }
        };
        template
            .faults
            .extend(self.faults_elsewhere(&found).into_iter().take(100));
        template.is_shipped = match &found.node_type {
            NodeType::Graph(_) => found.home.as_ref().is_some_and(|home| home.shipped),
            NodeType::Primitive(primitive) => primitive.shipped,
        };
        let address = match &found.node_type {
            NodeType::Graph(graph) => Arc::as_ptr(graph).cast(),
            NodeType::Primitive(primitive) => Arc::as_ptr(&primitive.kernel).cast(),
        };
        let interface = self
            .interfaces
            .entry(address)
            .or_insert_with(|| Interface::new(found.node_type.clone()));
        template.interface = Some(interface.clone());
        let (NodeType::Graph(graph), false) = (&found.node_type, node.bypass) else {
            return Ok(template);
        };
        if let Some(start) = self
            .open
            .iter()
            .position(|(open, ..)| *open == Arc::as_ptr(graph))
        {
            let chain: Vec<&str> = self.open[start..]
                .iter()
                .map(|(_, name, _)| name.as_str())
                .collect();
            let message = format!(
                "`{0}` contains itself: {1} → {0}",
                chain[0],
                chain.join(" → ")
            );
            let error = Diagnostic::error(Code::RECURSION, message)
                .with_help("remove one node of that chain");
            template
                .faults
                .push(error.at(node.type_name.span().clone()));
            return Ok(template);
        }
        template.inner = self.linked.get(&Arc::as_ptr(graph)).copied();
        if self.open.len()
            + template
                .inner
                .map_or(0, |inner| self.templates[inner].cost.depth)
            > MAX_DEPTH
        {
            return Err(self.limit(
                id,
                format!("sub-graphs are nested deeper than the limit of {MAX_DEPTH}"),
            ));
        }
        if template.inner.is_none() {
            self.open
                .push((Arc::as_ptr(graph), node.type_name.clone(), id.clone()));
            template.inner = Some(self.link(graph, found.home.as_ref().unwrap_or(home))?);
            self.open.pop();
        }
        Ok(template)
    }

    /// The reader's faults in the file that a type comes from, unless that is the file in hand.
    fn faults_elsewhere(&mut self, found: &Found) -> Vec<Diagnostic> {
        match (&found.home, &found.node_type) {
            (Some(home), _)
                if !home.shipped
                    && self
                        .open
                        .first()
                        .is_none_or(|top| top.0 != Arc::as_ptr(&home.file)) =>
            {
                if !self.file_faults.contains_key(&Arc::as_ptr(&home.file)) {
                    self.file_faults
                        .insert(Arc::as_ptr(&home.file), self.faults_of_file(&home.file));
                }
                self.file_faults[&Arc::as_ptr(&home.file)]
                    .iter()
                    .take(100)
                    .cloned()
                    .collect()
            }
            (_, NodeType::Primitive(primitive)) if !found.in_same_file => {
                primitive.kernel.faults.clone()
            }
            _ => Vec::new(),
        }
    }

    fn count(&self, template: &Template) -> Result<Cost, Diagnostic> {
        let mut cost = Cost {
            work: template.outputs.len() as u64,
            ..Cost::default()
        };
        for ((id, node), linked) in template.graph.nodes.iter().zip(&template.nodes) {
            let claimed = linked.feeds.iter().filter_map(|feed| feed.claim);
            let tokens: usize = claimed
                .map(|key| count_tokens(&node.values[key as usize]))
                .sum();
            let parts = linked.feeds.len()
                + linked.output_count()
                + linked.stray.len()
                + linked.faults.len();
            cost.work +=
                (1 + parts + linked.typed_seed.len() + tokens + weight_of_texts(linked)) as u64;
            match (
                linked.inner,
                linked
                    .interface
                    .as_ref()
                    .map(|interface| &interface.node_type),
            ) {
                (Some(inner), _) => {
                    let inner = self.templates[inner].cost;
                    cost.nodes += inner.nodes;
                    cost.work += inner.work;
                    cost.depth = cost.depth.max(inner.depth + 1);
                }
                (_, Some(NodeType::Primitive(primitive)))
                    if primitive.builtin == Some(Builtin::Value) => {}
                _ => cost.nodes += u64::from(!node.bypass),
            }
            if cost.nodes > MAX_NODES {
                return Err(self.limit(
                    id,
                    "inlining the sub-graphs would give more than the limit of 1,000,000 nodes"
                        .into(),
                ));
            }
            if cost.work > MAX_WORK {
                return Err(self.too_much_work(id));
            }
        }
        Ok(cost)
    }

    fn too_much_work(&self, id: &Name) -> Diagnostic {
        let message = "inlining would take more than the limit of 50,000,000 instances, ports and expression tokens";
        self.limit(id, message.into())
    }

    fn limit(&self, id: &Name, message: String) -> Diagnostic {
        let path = self
            .open
            .iter()
            .skip(1)
            .map(|(_, _, id)| id)
            .chain([id])
            .cloned()
            .collect();
        Diagnostic::error(Code::LIMIT, message)
            .with_help("use fewer levels of sub-graphs, or fewer instances on each")
            .with_path(path)
            .at(id.span().clone())
    }

    fn suggest<T: AsRef<str>>(
        &mut self,
        error: Diagnostic,
        name: &str,
        known: impl IntoIterator<Item = T>,
    ) -> Diagnostic {
        self.suggestions_left = self.suggestions_left.saturating_sub(1);
        if self.suggestions_left == 0 {
            error
        } else {
            error.with_suggestion(name, known)
        }
    }
}

/// A node's ports, and as many again for each key that is not a port's name.
fn linking_work(node: &Node, interface: &Interface) -> u64 {
    let keys = node
        .values
        .keys()
        .filter(|key| !interface.input_positions.contains_key(*key) && *key != "seed");
    (1 + keys.count() as u64) * (1 + interface.node_type.inputs().len() as u64)
}

/// The work that each instance of a node takes over texts that are no resolver's: code, conditions and complaints.
fn weight_of_texts(linked: &NodeTemplate) -> usize {
    let typed = linked.feeds.iter().filter_map(|feed| match &feed.typed {
        Some(Value::Text(text)) => Some(text.len()),
        _ => None,
    });
    let bytes = typed
        .chain(linked.faults.iter().map(|fault| fault.message().len()))
        .sum::<usize>();
    let ports = linked
        .interface
        .iter()
        .flat_map(|interface| interface.node_type.inputs());
    let conditions = ports
        .flat_map(|port| [&port.used, &port.pyramid, &port.premultiply])
        .flatten();
    bytes / BYTES_PER_TOKEN
        + conditions
            .map(|condition| tokens_in(condition))
            .sum::<usize>()
}

/// The words and marks in a key's value. What they mean is the resolver's business, but its work grows with them.
fn count_tokens(value: &texgraph_graph_model::Ron) -> usize {
    value
        .as_text()
        .map_or_else(|| tokens_in(&value.to_string()), tokens_in)
}

fn tokens_in(text: &str) -> usize {
    let in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    let before = std::iter::once(' ').chain(text.chars());
    let starts = text
        .chars()
        .zip(before)
        .filter(|&(c, before)| !(c.is_whitespace() || (in_word(c) && in_word(before))));
    starts.count().max(text.len() / BYTES_PER_TOKEN)
}

//! Carries along the nodes and inputs that resolvers' keys name.
//!
//! Edits know how to carry wires. So for the length of an edit each such reference is *lifted*: it
//! becomes a wire to a port that no type has. Afterwards it is *lowered*: wherever that wire now
//! leads is written into the key.

use super::keys::describe;
use super::{Edit, refusal};
use texgraph_flatten::{Claim, SubGraphValues};
use texgraph_graph_model::{Diagnostic, Graph, Name, Node, Port, Ron};

/// A key whose sources have been lifted.
pub(super) struct Lifted {
    key: Name,
    port: Port,
    /// As text of its own, which the sources' spans lie in.
    value: Ron,
    /// Each with the port of its wire.
    sources: Vec<(Name, Name)>,
}

impl Edit<'_> {
    /// Makes a change to the graph's wires that its keys' references follow too. If they cannot,
    /// nothing is changed.
    pub(super) fn with_references<T>(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let before = self.file.clone();
        let mut graph = self.graph().clone();
        self.lift_references(&mut graph);
        self.graph_mut().nodes = graph.nodes;
        let result = change(self).and_then(|value| self.lower_references().map(|()| value));
        if result.is_err() {
            self.file = before;
            self.lifted.clear();
        }
        result
    }

    /// Gives the nodes of a graph a wire for each of their references.
    pub(super) fn lift_references(&mut self, graph: &mut Graph) {
        for position in 0..graph.nodes.len() {
            let node = &graph.nodes[position];
            let mut wires = Vec::new();
            for (port, key) in self.claimed_keys(node) {
                let Ok(value) = node.values[&key].to_string().parse() else {
                    continue;
                };
                let number = self.lifted.len();
                let sources = self.sources_named(graph, &port, &key, &value).into_iter();
                let with_port = |(at, source)| (format!("\0{number} {at}").into(), source);
                let sources: Vec<(Name, Name)> = sources.enumerate().map(with_port).collect();
                if !sources.is_empty() {
                    wires.extend(sources.clone());
                    self.lifted.push(Lifted {
                        key,
                        port,
                        value,
                        sources,
                    });
                }
            }
            graph.nodes[position].wires.extend(wires);
        }
    }

    /// Each key of a node that a resolver claims, with the first port that it is claimed for.
    fn claimed_keys(&self, node: &Node) -> Vec<(Port, Name)> {
        let mut claimed: Vec<(Port, Name)> = Vec::new();
        for port in self.ports(node).unwrap_or_default() {
            for key in self.session.keys_of(node, &port) {
                if claimed.iter().all(|(_, other)| *other != key) {
                    claimed.push((port.clone(), key));
                }
            }
        }
        claimed
    }

    fn sources_named(&self, graph: &Graph, port: &Port, key: &Name, value: &Ron) -> Vec<Name> {
        let claim = Claim::new(port, None, key, value);
        let mut sources = self.session.resolvers.sources(graph, &claim);
        sources.sort_by_key(|source| source.span().range().start);
        sources
    }

    /// Takes every lifted wire of the file off, and writes it into its key.
    pub(super) fn lower_references(&mut self) -> Result<(), Diagnostic> {
        let lifted = std::mem::take(&mut self.lifted);
        let entered = self.subgraph;
        let mut result = Ok(());
        for subgraph in (0..self.file.subgraphs.len()).map(Some).chain([None]) {
            self.subgraph = subgraph;
            for key in &lifted {
                result = result.and(self.lower(key));
            }
        }
        self.subgraph = entered;
        result
    }

    /// Lowers a key, if its node is in the graph that has been entered.
    fn lower(&mut self, lifted: &Lifted) -> Result<(), Diagnostic> {
        let ports = || lifted.sources.iter().map(|(port, _)| port);
        let has_any = |node: &Node| ports().any(|port| node.wires.contains_key(port));
        let Some(position) = self.graph().nodes.values().position(has_any) else {
            return Ok(());
        };

        // A reference whose wire has been dropped stays as it was written.
        let wires = &mut self.graph_mut().nodes[position].wires;
        let lead = |(port, old): &(Name, Name)| wires.shift_remove(port).unwrap_or(old.clone());
        let meant: Vec<Name> = lifted.sources.iter().map(lead).collect();
        if lifted.sources.iter().map(|(_, old)| old).eq(&meant) {
            return Ok(());
        }

        let Some(value) = self.naming(lifted, &meant) else {
            let id = &self.graph().nodes.keys()[position];
            let meant: Vec<&str> = meant.iter().map(Name::as_str).collect();
            return Err(refusal(format!(
                "{} cannot be carried over: its resolver would not read `{}` in it",
                describe(id, &lifted.key),
                meant.join("`, `")
            )));
        };
        let node = &mut self.graph_mut().nodes[position];
        node.values.insert(lifted.key.clone(), value);
        Ok(())
    }

    /// A value for a key in which its resolver finds just these sources.
    ///
    /// An expression cannot hold a `$`. So an input may also be written by its bare name, if the
    /// resolver then says that it reads it.
    fn naming(&self, lifted: &Lifted, meant: &[Name]) -> Option<Ron> {
        let Lifted { port, key, .. } = lifted;
        let names = |value: &Ron| self.sources_named(self.graph(), port, key, value);
        let as_wires: Vec<&str> = meant.iter().map(Name::as_str).collect();
        if let Some(value) = lifted
            .with_texts(&as_wires)
            .filter(|value| names(value) == meant)
        {
            return Some(value);
        }

        let bare: Vec<&str> = meant
            .iter()
            .map(|name| name.trim_start_matches('$'))
            .collect();
        let value = lifted.with_texts(&bare)?;
        let claim = Claim::new(port, None, key, &value);
        let reads = self.session.resolvers.reads(&claim)?;
        let is_read = |input: &str| reads.iter().any(|name| name == input);
        let mut inputs = meant.iter().filter_map(|name| name.strip_prefix('$'));
        let nodes = meant.iter().filter(|name| !name.starts_with('$'));
        (inputs.all(is_read) && nodes.eq(&names(&value))).then_some(value)
    }
}

impl Lifted {
    /// The value with other texts in the places of its sources, if that can be read.
    fn with_texts(&self, texts: &[&str]) -> Option<Ron> {
        let old = self.value.span().text();
        let mut text = String::new();
        let mut copied_to = 0;
        for ((_, source), new) in self.sources.iter().zip(texts) {
            source.span().source()?;
            text += old.get(copied_to..source.span().range().start)?;
            text += new;
            copied_to = source.span().range().end;
        }
        (text + old.get(copied_to..)?).parse().ok()
    }
}

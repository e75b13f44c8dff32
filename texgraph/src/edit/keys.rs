//! Resolvers' keys, and carrying them from one scope to another.

use super::{Edit, refusal};
use crate::Session;
use texgraph_flatten::{Claim, SubGraphValues};
use texgraph_graph_model::{Diagnostic, Name, Node, Port, Ron};

impl Session {
    /// The keys in a node's `values` that resolvers claim for a port.
    pub fn keys_of(&self, node: &Node, port: &Port) -> Vec<Name> {
        node.values
            .keys()
            .filter(|key| **key != port.name && self.resolvers.claims(port, key))
            .cloned()
            .collect()
    }
}

/// A resolver's key on a node, with the names that it reads from its scope.
pub(super) struct Reader {
    node: Name,
    pub(super) key: Name,
    port: Port,
    /// As text of its own, which the names' spans lie in.
    value: Ron,
    pub(super) names: Vec<Name>,
}

impl Reader {
    pub(super) fn describe(&self) -> String {
        describe(&self.node, &self.key)
    }

    /// Whether the key is for a host's resolver, whose answer may depend on more than it reads.
    pub(super) fn is_hosts(&self) -> bool {
        !self.key.starts_with(['=', '~', '@']) && !self.key.starts_with("pic:")
    }

    pub(super) fn reads(&self, name: &str) -> bool {
        self.names.iter().any(|read| read == name)
    }
}

pub(super) fn describe(node: &str, key: &str) -> String {
    format!("the key `{key}` of `{node}`")
}

/// What a name becomes: some text, and the names which that text reads.
pub(super) struct Replacement {
    pub(super) text: String,
    pub(super) names: Vec<Name>,
}

impl Replacement {
    pub(super) fn name(name: &str) -> Self {
        Self {
            text: name.into(),
            names: vec![name.into()],
        }
    }
}

impl Edit<'_> {
    /// A node's keys. It fails on one whose resolver cannot say what it reads, unless a wire
    /// silences it.
    pub(super) fn readers(&self, id: &Name, node: &Node) -> Result<Vec<Reader>, Diagnostic> {
        let is_plain = |key: &Name| key.chars().all(|c| c.is_alphanumeric() || c == '_');
        let ports = match self.ports(node) {
            Ok(ports) => ports,
            Err(_) => match node.values.keys().find(|key| !is_plain(key)) {
                Some(key) => {
                    return Err(refusal(format!(
                        "{} cannot be carried over, as the node's type is unknown",
                        describe(id, key)
                    )));
                }
                None => return Ok(Vec::new()),
            },
        };
        let mut readers: Vec<Reader> = Vec::new();
        for port in &ports {
            for key in self.session.keys_of(node, port) {
                let value: Ron = node.values[&key].to_string().parse()?;
                let is_a_port = ports.iter().any(|port| port.name == key);
                if is_a_port || readers.iter().any(|reader| reader.key == key) {
                    continue;
                }
                match self.names_read(port, &key, &value) {
                    Some(names) => readers.push(Reader {
                        node: id.clone(),
                        key,
                        port: port.clone(),
                        value,
                        names,
                    }),
                    None if node.wires.contains_key(&port.name) => {}
                    None => {
                        let error = refusal(format!(
                            "{} cannot be carried over: its resolver cannot say what it reads",
                            describe(id, &key)
                        ));
                        return Err(error
                            .with_help("mend it if it is broken, or replace it by a typed value"));
                    }
                }
            }
        }
        Ok(readers)
    }

    fn names_read(&self, port: &Port, key: &Name, value: &Ron) -> Option<Vec<Name>> {
        let mut names = self
            .session
            .resolvers
            .reads(&Claim::new(port, None, key, value))?;
        names.sort_by_key(|name| name.span().range().start);
        Some(names)
    }

    /// A key's value with some of its names replaced. It fails unless the result reads just what it
    /// is meant to.
    pub(super) fn rewritten(
        &self,
        reader: &Reader,
        mut replace: impl FnMut(&Name) -> Result<Option<Replacement>, Diagnostic>,
    ) -> Result<Ron, Diagnostic> {
        let refused = || {
            let key = reader.describe();
            let message =
                format!("{key} cannot be carried over: a name would not mean in it what it should");
            let help = "an expression can read only a name of letters, digits and `_` \
                        that no `let` in it binds";
            refusal(message).with_help(help)
        };

        // Copy the old text, splicing each replacement in at its name's span.
        let old = reader.value.span().text();
        let mut text = String::new();
        let mut copied_to = 0;
        let mut meant = Vec::new();
        for name in &reader.names {
            let Some(replacement) = replace(name)? else {
                meant.push(name.clone());
                continue;
            };
            if name.span().source().is_none() {
                return Err(refused());
            }
            let range = name.span().range();
            text += old.get(copied_to..range.start).ok_or_else(refused)?;
            text += &replacement.text;
            copied_to = range.end;
            meant.extend(replacement.names);
        }
        text += old.get(copied_to..).ok_or_else(refused)?;

        // Ask the resolver again, since a new name may be captured or may not parse as a name.
        let value: Ron = text.parse().map_err(|_| refused())?;
        if self.names_read(&reader.port, &reader.key, &value) == Some(meant) {
            Ok(value)
        } else {
            Err(refused())
        }
    }
}

//! The names that may be written at a place in a file, and what each stands for.
//!
//! [`role`] says what kind of name the keys around a place ask for. This file lists the names of
//! each role, as [`Symbol`]s.

mod expression;
mod paths;
mod role;
mod scope;
mod symbol;
mod terms;

pub(crate) use symbol::{Spelling, Symbol};

use crate::cursor::{Cursor, Slot};
use crate::file_kind::FileKind;
use role::Role;
use scope::Scope;
use std::collections::HashSet;
use std::ops::Range;
use texgraph::{Endpoint, Kind, Name, Node, Port, Ron, Session};

/// Where one name is written, or is about to be.
pub(crate) struct Place<'a> {
    /// The bytes of the name.
    pub(crate) range: Range<usize>,
    pub(crate) is_quoted: bool,
    name: String,
    role: Role,
    scope: Scope<'a>,
    /// The keys that the same map or record has already.
    taken: HashSet<Name>,
}

impl<'a> Place<'a> {
    pub(crate) fn new(
        session: &'a Session,
        kind: Option<FileKind>,
        tree: &Ron,
        cursor: &Cursor,
        offset: usize,
    ) -> Option<Self> {
        let scope = Scope::new(session, kind, tree, cursor);
        let mut place = Self {
            range: cursor.range(),
            is_quoted: cursor.is_quoted,
            name: cursor.token.to_string(),
            role: role::at(&scope, kind, cursor)?,
            scope,
            taken: HashSet::new(),
        };
        if cursor.slot == Slot::Key {
            place.taken.extend(cursor.other_keys());
        }
        if place.is_expression() {
            let text = cursor.token.span().source()?.text();
            place.range = expression::name_at(text, place.range, offset)?;
            place.name = text[place.range.clone()].into();
        }
        Some(place)
    }

    pub(crate) fn is_expression(&self) -> bool {
        matches!(self.role, Role::Expression(_))
    }

    /// What could be written here, the likeliest first.
    pub(crate) fn offers(&self) -> Vec<Symbol> {
        let mut symbols = match &self.role {
            Role::Type => self.types(),
            Role::Path(wanted) => paths::near(self.scope.folder(), &self.name, *wanted),
            Role::Declaration(_) => Vec::new(),
            _ => self.names(),
        };
        let mut seen = self.taken.clone();
        symbols.retain(|symbol| seen.insert(symbol.name.as_str().into()));
        symbols
    }

    /// What the name that is written here stands for.
    pub(crate) fn symbol(&self) -> Option<Symbol> {
        let name = self.name.as_str();
        match &self.role {
            Role::Type => self.scope.type_symbol(name),
            Role::Path(_) => paths::file(self.scope.folder(), name),
            Role::Declaration(symbol) => Some(symbol.clone()),
            Role::Value(port) => Some(Symbol::port(port)),
            Role::Source { .. } => self.scope.source_symbol(name),
            _ => self.names().into_iter().find(|symbol| symbol.name == name),
        }
    }

    /// The names of a role that has only so many.
    fn names(&self) -> Vec<Symbol> {
        let graph = &self.scope.graph;
        match &self.role {
            Role::Terms(terms, spelling) => terms::symbols(terms, *spelling),
            Role::Wire(node) => wire_keys(&self.scope.ports(node)),
            Role::ValueKey(node) => self.value_keys(node),
            Role::Value(port) => values_of(port),
            Role::Source { reader, key } => self.sources(reader.as_deref(), key),
            Role::OneOf(symbols) => symbols.clone(),
            Role::Input => graph.inputs.iter().map(Symbol::port).collect(),
            Role::Output => {
                let graph = self.scope.session.spell_out_outputs(graph);
                graph.outputs.iter().map(Symbol::graph_output).collect()
            }
            Role::Token => {
                let tokens = self.scope.session.tokens();
                tokens.iter().map(Symbol::token).collect()
            }
            Role::Expression(own) => expression::names(self.scope.session, own),
            Role::Type | Role::Path(_) | Role::Declaration(_) => Vec::new(),
        }
    }

    /// The types in the category or the folder that has been typed, since some editors match only
    /// what follows the last `/`. With neither, all that have names, and the files beside this one.
    fn types(&self) -> Vec<Symbol> {
        let start = paths::folder_of(&self.name);
        let mut symbols = Vec::new();
        if start.starts_with("./") || start.starts_with("../") {
            symbols.extend(self.file_types(start));
        } else {
            symbols.extend(self.named_types(start));
        }
        if start.is_empty() {
            symbols.extend(self.file_types("./"));
        }
        symbols.retain(|symbol| !self.scope.is_around_place(&symbol.name));
        symbols
    }

    /// The file's own types come first. A category that does not exist narrows nothing.
    fn named_types(&self, category: &str) -> Vec<Symbol> {
        let file = &self.scope.file;
        let own = file.subgraphs.keys().chain(file.kernels.keys());
        let mut names: Vec<String> = own.map(Name::to_string).collect();
        names.extend(self.scope.session.type_names(file));
        if names.iter().any(|name| name.starts_with(category)) {
            names.retain(|name| name.starts_with(category));
        }
        // A type whose file is broken for the moment is still a name to offer.
        let symbol = |name: &String| {
            let symbol = self.scope.type_symbol(name);
            symbol.unwrap_or_else(|| Symbol::broken_type(name))
        };
        names.iter().map(symbol).collect()
    }

    /// The files in a folder that are types, and the folders in it.
    fn file_types(&self, folder: &str) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        for symbol in paths::near(self.scope.folder(), folder, paths::Wanted::Any) {
            if symbol.name.ends_with('/') {
                symbols.push(symbol);
            } else if self.scope.is_type_file(&symbol.name) {
                symbols.extend(self.scope.type_symbol(&symbol.name));
            }
        }
        symbols
    }

    /// Each port's name, and then its keys for the shipped resolvers.
    fn value_keys(&self, node: &Node) -> Vec<Symbol> {
        let ports = self.scope.ports(node);
        let mut symbols: Vec<Symbol> = ports.iter().map(Symbol::port).collect();
        let has_tokens = self.scope.session.tokens().iter().next().is_some();
        for (prefix, doc) in terms::KEYS {
            for port in &ports {
                let is_number = port.kind.converts_to(Kind::Any);
                let suits_port = match *prefix {
                    "=" | "~" => is_number,
                    "@" => has_tokens,
                    _ => !port.needs_constant(),
                };
                if suits_port || self.name.starts_with(prefix) {
                    symbols.push(Symbol::key(prefix, doc, port));
                }
            }
        }
        symbols
    }

    /// The sources for a wire or an output with this key. No node can read itself.
    fn sources(&self, reader: Option<&str>, key: &str) -> Vec<Symbol> {
        let graph = &self.scope.graph;
        let others = graph.nodes.keys().filter(|id| Some(id.as_str()) != reader);
        let mut names = Vec::new();
        if key.ends_with('*') {
            // An output takes all of a node's outputs with `node.*`, and a wire with `node`.
            let port = reader.is_none().then_some("*");
            names.extend(others.map(|id| Endpoint::Node(id, port).to_string()));
        } else if let Endpoint::Node(id, Some(_)) = Endpoint::parse(&self.name) {
            names = self.scope.outputs_of(id);
        } else {
            names.extend(graph.inputs.iter().map(|port| format!("${}", port.name)));
            for id in others {
                names.push(id.to_string());
                let outputs = self.scope.outputs_of(id);
                if outputs.len() > 1 {
                    names.extend(outputs);
                }
            }
        }
        let symbols = names.iter().map(|name| self.scope.source_symbol(name));
        symbols.flatten().collect()
    }
}

/// Each port's name, then `*`, and a key such as `top_*` if there are both `top_height` and `height`.
fn wire_keys(ports: &[Port]) -> Vec<Symbol> {
    let mut symbols: Vec<Symbol> = ports.iter().map(Symbol::port).collect();
    symbols.push(Symbol::star(""));
    let names: HashSet<&str> = ports.iter().map(|port| port.name.as_str()).collect();
    for port in ports {
        if let Some((prefix, rest)) = port.name.split_once('_')
            && names.contains(rest)
        {
            symbols.push(Symbol::star(&format!("{prefix}_")));
        }
    }
    symbols
}

/// The values of a port that has only so many.
fn values_of(port: &Port) -> Vec<Symbol> {
    match port.kind {
        Kind::Bool => terms::symbols(terms::BOOLS, Spelling::Bare),
        _ => {
            let options = port.options.iter();
            options.map(|option| Symbol::option(port, option)).collect()
        }
    }
}

//! What kind of name belongs at a place, which the keys that lead there decide.

use super::paths::Wanted;
use super::scope::Scope;
use super::terms::{self, Term};
use super::{Spelling, Symbol, expression};
use crate::cursor::{Cursor, Slot};
use crate::file_kind::FileKind;
use texgraph::{Format, Kind, Name, Node, Port, Preset, Ron};

pub(super) enum Role {
    /// One of the format's own words.
    Terms(&'static [Term], Spelling),
    /// A name that the author is making up.
    Declaration(Symbol),
    Type,
    /// A key of this node's `wires`.
    Wire(Node),
    /// A key of this node's `values`.
    ValueKey(Node),
    /// What is typed for this port.
    Value(Port),
    /// What is wired to a key of the node `reader`, or with no reader to an output of the graph.
    Source {
        reader: Option<String>,
        key: String,
    },
    /// An input of the graph around the place.
    Input,
    /// An output of the graph around the place.
    Output,
    Token,
    /// One of these, which are listed already.
    OneOf(Vec<Symbol>),
    Path(Wanted),
    /// An expression, which sees these names besides the functions.
    Expression(Vec<Symbol>),
}

pub(super) fn at(scope: &Scope, kind: Option<FileKind>, cursor: &Cursor) -> Option<Role> {
    let path: Vec<&str> = cursor.path.iter().map(Name::as_str).collect();
    let finder = Finder { scope, cursor };
    match (kind, &path[..]) {
        (_, []) if cursor.slot == Slot::Value => Some(words(terms::FILES)),
        (Some(FileKind::Graph), _) => finder.in_graph_file(&path),
        (Some(FileKind::Kernel), _) => finder.in_kernel(&path),
        (Some(FileKind::Project), _) => finder.in_project(&path),
        (None, _) => None,
    }
}

fn fields(terms: &'static [Term]) -> Role {
    Role::Terms(terms, Spelling::Field)
}

fn words(terms: &'static [Term]) -> Role {
    Role::Terms(terms, Spelling::Bare)
}

/// Each method takes the keys that lead to the cursor from the record that it is named for.
struct Finder<'a> {
    scope: &'a Scope<'a>,
    cursor: &'a Cursor<'a>,
}

impl Finder<'_> {
    fn in_graph_file(&self, path: &[&str]) -> Option<Role> {
        match (path, self.cursor.slot) {
            (["subgraphs" | "kernels"], Slot::Key) => {
                let symbol = self.scope.type_symbol(&self.cursor.token)?;
                Some(Role::Declaration(symbol))
            }
            (["subgraphs", _], Slot::Value) => Some(words(&[terms::GRAPH])),
            (["subgraphs", _], _) => Some(fields(terms::subgraph_fields())),
            (["subgraphs", _, rest @ ..], _) => self.in_graph(rest),
            (["kernels", _], Slot::Value) => Some(words(&[terms::KERNEL])),
            (["kernels", _, rest @ ..], _) => self.in_kernel(rest),
            _ => self.in_graph(path),
        }
    }

    fn in_graph(&self, path: &[&str]) -> Option<Role> {
        let graph = &self.scope.graph;
        Some(match (path, self.cursor.slot) {
            ([], _) => fields(terms::GRAPH_FIELDS),
            (["edges"], Slot::Value) => words(terms::EDGES),
            (["inputs", rest @ ..], _) => {
                self.in_ports(&graph.inputs, terms::graph_port_fields(), rest)?
            }
            (["variants", _, rest @ ..], _) => self.in_settings(rest)?,
            (["nodes"], Slot::Key) => {
                Role::Declaration(self.scope.source_symbol(&self.cursor.token)?)
            }
            (["nodes", _], Slot::Key | Slot::Either) => fields(terms::NODE_FIELDS),
            (["nodes", id, rest @ ..], _) => self.in_node(id, rest)?,
            (["outputs"], Slot::Key) => Role::Terms(terms::OUTPUTS, Spelling::Quoted),
            (["outputs", key], Slot::Value) => Role::Source {
                reader: None,
                key: key.to_string(),
            },
            (["materials", _], Slot::Key | Slot::Either) => fields(terms::MATERIAL_FIELDS),
            (["materials", _, "maps"], Slot::Key) => Role::Terms(terms::usages(), Spelling::Quoted),
            (["materials", _, "maps", _] | ["materials", _, "others"], _) => Role::Output,
            (["default_outputs"], _) | (["usages"], Slot::Key) => Role::Output,
            (["usages", _], Slot::Value) => Role::Terms(terms::usages(), Spelling::Quoted),
            _ => return None,
        })
    }

    fn in_node(&self, id: &str, path: &[&str]) -> Option<Role> {
        let node = self.scope.graph.nodes.get(id)?;
        Some(match (path, self.cursor.slot) {
            (["type"], Slot::Value) => Role::Type,
            (["bypass"], Slot::Value) => words(terms::BOOLS),
            (["wires"], Slot::Key) => Role::Wire(node.clone()),
            (["wires", key], Slot::Value) => Role::Source {
                reader: Some(id.into()),
                key: key.to_string(),
            },
            (["values"], Slot::Key) => Role::ValueKey(node.clone()),
            (["values", key], Slot::Value | Slot::Either) => self.under_key(node, key)?,
            _ => return None,
        })
    }

    /// The role of what is written under a key of a node's `values`.
    fn under_key(&self, node: &Node, key: &str) -> Option<Role> {
        let is_quoted = self.cursor.is_quoted;
        if key.starts_with('=') {
            let names = expression::names_on_port(&self.scope.graph);
            return is_quoted.then_some(Role::Expression(names));
        }
        if node.type_name == "expr" && key == "code" {
            let names = expression::names_per_texel(self.scope, node);
            return is_quoted.then_some(Role::Expression(names));
        }
        if key.starts_with('@') {
            return Some(Role::Token);
        }
        if key.starts_with("pic:") {
            return Some(Role::Path(Wanted::Any));
        }
        let name = key.strip_prefix('~').unwrap_or(key);
        let ports = self.scope.ports(node);
        Some(value_of(ports.iter().find(|port| port.name == name)?))
    }

    /// In a map from a graph's inputs to their values.
    fn in_settings(&self, path: &[&str]) -> Option<Role> {
        match (path, self.cursor.slot) {
            ([], Slot::Key) => Some(Role::Input),
            ([input], Slot::Value) => Some(value_of(self.scope.graph.input(input)?)),
            _ => None,
        }
    }

    fn in_kernel(&self, path: &[&str]) -> Option<Role> {
        let kernel = &self.scope.kernel;
        match path {
            [] => Some(fields(terms::KERNEL_FIELDS)),
            ["inputs", rest @ ..] => self.in_ports(&kernel.inputs, terms::PORT_FIELDS, rest),
            ["outputs", rest @ ..] => self.in_ports(&kernel.outputs, terms::PORT_FIELDS, rest),
            _ => None,
        }
    }

    fn in_ports(&self, ports: &[Port], own: &'static [Term], path: &[&str]) -> Option<Role> {
        let port = |name: &str| ports.iter().find(|port| port.name == name);
        Some(match (path, self.cursor.slot) {
            ([], Slot::Key) => Role::Declaration(Symbol::port(port(&self.cursor.token)?)),
            ([_], Slot::Value) => words(terms::KINDS),
            ([_], _) => fields(own),
            ([name, "default"], Slot::Value) => match port(name)? {
                port if port.kind == Kind::Vec2 => words(terms::UV),
                port => value_of(port),
            },
            ([_, "unit"], Slot::Value) => words(terms::UNITS),
            ([_, "constant" | "gather" | "keeps_alpha"], Slot::Value) => words(terms::BOOLS),
            ([_, "reach" | "pyramid" | "premultiply" | "srgb" | "used"], Slot::Value)
                if self.cursor.is_quoted =>
            {
                Role::Expression(ports.iter().map(Symbol::variable).collect())
            }
            _ => return None,
        })
    }

    fn in_project(&self, path: &[&str]) -> Option<Role> {
        Some(match (path, self.cursor.slot) {
            ([], _) => fields(terms::PROJECT_FIELDS),
            (["libraries"], _) => Role::Path(Wanted::Folder),
            (["tokens"], Slot::Value) => Role::Path(Wanted::Any),
            (["presets", _, _, rest @ ..], _) => self.in_file_of_preset(rest)?,
            (["bakes", rest @ ..], _) => self.in_bake(rest)?,
            _ => return None,
        })
    }

    fn in_file_of_preset(&self, path: &[&str]) -> Option<Role> {
        Some(match (path, self.cursor.slot) {
            ([], Slot::Key | Slot::Either) => fields(terms::PRESET_FILE_FIELDS),
            ([] | ["texel"], Slot::Value) if self.cursor.is_quoted => {
                Role::Expression(terms::symbols(terms::usages(), Spelling::Bare))
            }
            (["format"], Slot::Value) => formats(),
            (["space"], Slot::Value) => words(terms::SPACES),
            (["usage"], Slot::Value) => Role::Terms(terms::usages(), Spelling::Quoted),
            (["optional"], Slot::Value) => words(terms::BOOLS),
            _ => return None,
        })
    }

    fn in_bake(&self, path: &[&str]) -> Option<Role> {
        let graph = &self.scope.graph;
        Some(match (path, self.cursor.slot) {
            ([], Slot::Key | Slot::Either) => fields(terms::BAKE_FIELDS),
            (["graph"] | ["pictures", _], Slot::Value) => Role::Path(Wanted::Any),
            (["mesh"], Slot::Key | Slot::Either) => fields(terms::MESH_FIELDS),
            (["mesh"] | ["mesh", "low" | "high" | "cage"], Slot::Value) => Role::Path(Wanted::Any),
            (["out"], Slot::Value) => Role::Path(Wanted::Folder),
            (["format"], Slot::Value) => formats(),
            (["preset"], Slot::Value) => {
                let own = self.cursor.parents.first()?.get("presets");
                let own = own.and_then(Ron::as_entries).unwrap_or_default();
                let own = own.iter().filter_map(|(key, _)| key.as_name());
                let built_in = Preset::ALL.iter().map(|preset| preset.name().into());
                one_of(own.chain(built_in))
            }
            (["variants"], _) => one_of(graph.variants.keys().cloned()),
            (["materials"], _) => one_of(graph.materials.keys().cloned()),
            (["outputs"], _) => Role::Output,
            (["variants", _, rest @ ..] | ["set" | "pictures", rest @ ..], _) => {
                self.in_settings(rest)?
            }
            _ => return None,
        })
    }
}

fn one_of(names: impl Iterator<Item = Name>) -> Role {
    Role::OneOf(names.map(|name| Symbol::choice(&name)).collect())
}

fn formats() -> Role {
    one_of(Format::ALL.iter().map(|format| format.name().into()))
}

/// A `Text` is taken for a path, unless the port's name says that it holds words.
fn value_of(port: &Port) -> Role {
    let holds_words = port.name == "text" || port.name == "code";
    if port.kind == Kind::Text && !holds_words {
        Role::Path(Wanted::Any)
    } else {
        Role::Value(port.clone())
    }
}

//! Replacing a sub-graph node by what is inside it.

use super::group::centre;
use super::keys::{Reader, Replacement, describe};
use super::{Edit, refusal, source_node, sources, typed_seed, with_node};
use crate::Options;
use std::collections::HashMap;
use std::sync::Arc;
use texgraph_expr::{self as expr, Expr, Type};
use texgraph_graph_model::{
    Diagnostic, Endpoint, Graph, Kind, Name, Node, NodeType, Port, Ron, RonData, Value,
};

/// What stands in, outside a sub-graph, for one of its inputs.
enum StandIn {
    /// A source that already has the input's kind and range.
    Source(Name),
    /// Converted and clamped.
    Constant(Value),
    /// An expression of the outer graph's inputs that does the conversion and the clamping itself.
    Expression(String),
    /// Only the port itself can say what it is worth, so a one-port sub-graph must stay.
    Port,
}

impl Edit<'_> {
    /// Replaces a sub-graph node by copies of the nodes inside it, and gives their ids.
    ///
    /// Its seed is written into theirs, and its settings into their values and expressions. Where a wire was converted
    /// or clamped on its way in, a small sub-graph stays behind to do that.
    pub fn ungroup(&mut self, id: &str) -> Result<Vec<Name>, Diagnostic> {
        self.preserving(|edit, suspects| {
            let reads_it = |(other, node): &(&Name, &Node)| {
                *other == id || node.wires.get("*").is_some_and(|from| from == id)
            };
            let starred: Vec<Name> = edit
                .graph()
                .nodes
                .iter()
                .filter(reads_it)
                .map(|(other, _)| other.clone())
                .collect();
            starred
                .iter()
                .try_for_each(|other| edit.spell_out_star(other))?;
            let instance = edit.node(id)?.clone();
            let mut inner = edit.contents(id, &instance)?;
            let prefix = edit.seed_prefix(id, &instance)?;
            let stand_ins: Result<HashMap<_, _>, _> = inner
                .inputs
                .iter()
                .map(|port| Ok((port.name.clone(), edit.stand_in(id, &instance, port)?)))
                .collect();
            let stand_ins = stand_ins?;

            let position = edit
                .graph_mut()
                .nodes
                .shift_remove_full(id)
                .map_or(0, |(position, ..)| position);
            let later = edit.graph_mut().nodes.split_off(position);
            let mut ungrouping = Ungrouping {
                instance: &instance,
                ports: &inner.inputs.clone(),
                stand_ins,
                made: HashMap::new(),
                later,
            };
            let ids = ungrouping.reserve_ids(edit, &mut inner);
            let shift = instance
                .at
                .zip(centre(inner.nodes.values()))
                .map(|(to, from)| [to[0] - from[0], to[1] - from[1]]);
            for (new_id, mut node) in ids
                .iter()
                .zip(std::mem::take(&mut inner.nodes).into_values())
            {
                for reader in edit.readers(new_id, &node)? {
                    suspects.extend(
                        (!reader.key.starts_with(['=', '~', '@'])).then(|| reader.describe()),
                    );
                    let value = edit
                        .rewritten(&reader, |name| ungrouping.replacement(edit, &reader, name))?;
                    node.values.insert(reader.key, value);
                }
                if !prefix.is_empty() {
                    edit.seed_prefix(new_id, &node)?;
                    let own = Some(typed_seed(&node))
                        .filter(|own| !own.is_empty())
                        .unwrap_or(vec![0]);
                    node.values.insert(
                        "seed".into(),
                        RonData::List(prefix.iter().chain(&own).map(|&seed| seed.into()).collect())
                            .into(),
                    );
                }
                node.at = node
                    .at
                    .zip(shift)
                    .map(|(at, shift)| [at[0] + shift[0], at[1] + shift[1]]);
                edit.graph_mut().nodes.insert(new_id.clone(), node);
                ungrouping.feed(edit, new_id)?;
            }

            let mut outputs = HashMap::new();
            for (number, (name, source)) in inner.outputs.iter().enumerate() {
                let names = [
                    Some(Name::from(format!("{id}.{name}"))),
                    (number == 0).then(|| id.into()),
                ];
                outputs.extend(names.into_iter().flatten().map(|name| (name, source)));
            }
            // The nodes that came out have been wired already, and one of them may have taken the instance's id.
            let mut outer = edit.graph().clone();
            outer.nodes.retain(|other, _| {
                !ids.contains(other) && ungrouping.made.values().all(|made| made != other)
            });
            outer.nodes.extend(ungrouping.later.clone());
            for source in sources(&mut outer).filter(|source| source_node(source) == Some(id)) {
                let missing = || {
                    refusal(format!("something reads `{source}`, which does not exist"))
                        .with_help("remove that wire first")
                };
                *source = ungrouping.source(edit, outputs.get(source).ok_or_else(missing)?);
            }
            edit.graph_mut().nodes.extend(outer.nodes);
            edit.graph_mut().outputs = outer.outputs;
            edit.forget_if_unused(&instance.type_name);
            Ok(ids)
        })
    }

    /// The graph that a node stands for, with the types and paths in it meaning the same in this file.
    fn contents(&mut self, id: &str, instance: &Node) -> Result<Graph, Diagnostic> {
        match (
            self.file.subgraphs.get(&instance.type_name),
            self.node_type(&instance.type_name)?,
        ) {
            _ if instance.bypass => Err(refusal(format!(
                "`{id}` is bypassed, so nothing inside it is in use"
            ))),
            (Some(own), _) => Ok(Graph::clone(own)),
            (None, NodeType::Graph(file)) => Ok(self.adopt(&file)),
            _ => Err(refusal(format!("`{id}` is not a sub-graph node"))),
        }
    }

    /// The seeds that a node puts before those inside it. It fails unless they are typed.
    fn seed_prefix(&self, id: &str, node: &Node) -> Result<Vec<i64>, Diagnostic> {
        let key = self
            .session
            .keys_of(node, &Port::seed())
            .first()
            .map(|key| describe(id, key));
        match key.or_else(|| {
            node.wires
                .contains_key("seed")
                .then(|| format!("the wire to `seed` of `{id}`"))
        }) {
            Some(what) => Err(refusal(format!(
                "{what} cannot be carried over: only typed seeds can be written as a list"
            ))),
            None => Ok(typed_seed(node)
                .into_iter()
                .filter(|&seed| seed != 0)
                .collect()),
        }
    }

    fn stand_in(&mut self, id: &str, instance: &Node, port: &Port) -> Result<StandIn, Diagnostic> {
        let is_unbounded = port.min.is_none() && port.max.is_none();
        if let Some(source) = instance.wires.get(&port.name) {
            let outer = source
                .strip_prefix('$')
                .and_then(|name| self.graph().input(name))
                .cloned();
            let is_same = match &outer {
                _ if is_unbounded && port.kind == Kind::Any => true,
                Some(outer) => {
                    (outer.kind, &outer.options) == (port.kind, &port.options)
                        && (is_unbounded || (&outer.min, &outer.max) == (&port.min, &port.max))
                }
                None => self.arrives_unchanged(source, port),
            };
            let as_expression =
                outer.filter(|outer| outer.needs_constant() || self.is_read_by_key(instance, port));
            let as_expression = as_expression
                .and_then(|outer| self.conforming(&outer.name, port))
                .map(StandIn::Expression);
            return Ok(if is_same {
                StandIn::Source(source.clone())
            } else {
                as_expression.unwrap_or(StandIn::Port)
            });
        }
        Ok(
            match (
                self.session.keys_of(instance, port).first(),
                instance.values.get(&port.name),
            ) {
                (Some(key), _) => {
                    let text = instance.values[key]
                        .as_text()
                        .filter(|_| key.starts_with('='));
                    text.and_then(|text| self.conforming(text, port))
                        .map_or(StandIn::Port, StandIn::Expression)
                }
                (None, Some(typed)) => {
                    let refused = |error: Diagnostic| {
                        refusal(format!("`{id}` has a fault: {}", error.message()))
                    };
                    StandIn::Constant(port.clamp(port.read(typed).map_err(refused)?).0)
                }
                (None, None) if port.defaults_to_uv => StandIn::Port,
                (None, None) => StandIn::Constant(port.default_value()),
            },
        )
    }

    /// Whether a key inside an instance reads this input, which shows that it is never an image.
    fn is_read_by_key(&self, instance: &Node, port: &Port) -> bool {
        let Ok(NodeType::Graph(inner)) = self.node_type(&instance.type_name) else {
            return false;
        };
        let mentions = |value: &Ron| {
            value
                .as_text()
                .and_then(|text| Expr::parse(text).ok())
                .is_some_and(|code| code.free_names().any(|(name, _)| port.name == name))
        };
        inner
            .nodes
            .values()
            .flat_map(|node| &node.values)
            .any(|(key, value)| key.starts_with('=') && mentions(value))
    }

    /// Whether a node's output is an image of a port's own kind. Inside a sub-graph that may differ between instances.
    fn arrives_unchanged(&mut self, source: &str, port: &Port) -> bool {
        let (Endpoint::Node(from, output), None) = (Endpoint::parse(source), self.subgraph) else {
            return false;
        };
        let outputs = self
            .session
            .compile(self.file.clone(), &Options::default())
            .node(&[from])
            .map(|node| node.outputs)
            .unwrap_or_default();
        let view = outputs
            .iter()
            .find(|(name, _)| output.is_none_or(|output| name == output))
            .map(|(_, view)| view);
        view.is_some_and(|view| {
            view.kind == Some(port.kind)
                && (view.value.is_none() || (port.min.is_none() && port.max.is_none()))
        })
    }

    /// An expression that gives what a port would make of this one.
    fn conforming(&self, text: &str, port: &Port) -> Option<String> {
        let given = Expr::parse(text)
            .ok()?
            .check(&self.session.functions, |name| {
                match (self.graph().input(name), name) {
                    (Some(input), _) => Type::of_lanes(input.kind.as_read().channels()?),
                    (None, "time") => Some(Type::Float),
                    (None, name) => (name == "resolution").then_some(Type::Vec2),
                }
            });
        let text = match (given.ok()?, port.kind) {
            (Type::Float, Kind::Float)
            | (Type::Vec2, Kind::Vec2)
            | (Type::Vec3, Kind::Vec3)
            | (Type::Vec4, Kind::Vec4)
            | (_, Kind::Any) => text.into(),
            (Type::Float, Kind::Int) => format!("round({text})"),
            (Type::Float, Kind::Bool) => format!("({text}) != 0"),
            (Type::Float, Kind::Choice) => format!(
                "clamp(round({text}), 0, {})",
                port.options.len().saturating_sub(1)
            ),
            (Type::Float, Kind::Vec2) => format!("vec2(1, 1) * ({text})"),
            (Type::Float, Kind::Vec3) => format!("vec3(1, 1, 1) * ({text})"),
            _ => return None,
        };
        let bound = |bound: &Option<Value>| {
            bound
                .as_ref()
                .map(|bound| bound.as_number().ok_or(()))
                .transpose()
                .ok()
        };
        Some(match (bound(&port.min)?, bound(&port.max)?) {
            (Some(min), Some(max)) => format!("clamp({text}, {min}, {max})"),
            (Some(min), None) => format!("max({text}, {min})"),
            (None, Some(max)) => format!("min({text}, {max})"),
            (None, None) => text,
        })
    }
}

struct Ungrouping<'a> {
    instance: &'a Node,
    ports: &'a [Port],
    stand_ins: HashMap<Name, StandIn>,
    /// The nodes that have been made to stand for inputs.
    made: HashMap<Name, Name>,
    /// The nodes after the instance, which are out of the graph while the new ones take its place.
    later: texgraph_graph_model::IndexMap<Name, Node>,
}

impl Ungrouping<'_> {
    fn insert(&self, edit: &mut Edit, wanted: &str, node: Node) -> Name {
        let id = super::free_name(&wanted.replace(['.', '$'], "_"), |id| {
            edit.graph().nodes.contains_key(id) || self.later.contains_key(id)
        });
        edit.graph_mut().nodes.insert(id.clone(), node);
        id
    }

    /// Takes a free id for each inner node, and makes the inner wires use those.
    fn reserve_ids(&self, edit: &mut Edit, inner: &mut Graph) -> Vec<Name> {
        let ids: Vec<Name> = inner
            .nodes
            .keys()
            .map(|id| self.insert(edit, id, Node::default()))
            .collect();
        let renamed: HashMap<Name, &Name> = inner.nodes.keys().cloned().zip(&ids).collect();
        for source in sources(inner) {
            if let Some(id) = source_node(source).and_then(|id| renamed.get(id)) {
                *source = with_node(source, id);
            }
        }
        ids
    }

    fn replacement(
        &self,
        edit: &Edit,
        reader: &Reader,
        name: &Name,
    ) -> Result<Option<Replacement>, Diagnostic> {
        let refused = |why: &str| {
            refusal(format!(
                "{} cannot be carried over: it reads `{name}`, {why}",
                reader.describe()
            ))
        };
        let text = match self.stand_ins.get(name) {
            None if edit.graph().input(name).is_some() => {
                return Err(refused("which an input of this graph would hide"));
            }
            None => return Ok(None),
            Some(StandIn::Source(source)) if source.starts_with('$') => {
                return Ok(Some(Replacement::name(&source[1..])));
            }
            Some(StandIn::Expression(text)) if reader.key.starts_with('=') => {
                text.replace(['\n', '\r'], " ")
            }
            Some(StandIn::Constant(value)) if reader.key.starts_with('=') => {
                match value.as_read().channels() {
                    [number] => number.to_string(),
                    numbers => format!(
                        "vec{}({})",
                        numbers.len(),
                        numbers
                            .iter()
                            .map(f32::to_string)
                            .collect::<Vec<_>>()
                            .join(", ")
                    ),
                }
            }
            Some(_) => return Err(refused("which outside the sub-graph is no input")),
        };
        let parsed: Expr = text
            .parse()
            .map_err(|error: expr::Error| refused(error.message()))?;
        let needs_brackets = !text
            .chars()
            .all(|c| c.is_alphanumeric() || c == '.' || c == '_');
        let names = parsed.free_names().map(|(name, _)| name.into()).collect();
        Ok(Some(Replacement {
            text: if needs_brackets {
                format!("({text})")
            } else {
                text
            },
            names,
        }))
    }

    /// Replaces a node's wires from the sub-graph's inputs.
    fn feed(&mut self, edit: &mut Edit, id: &str) -> Result<(), Diagnostic> {
        for (name, source) in edit.node(id)?.wires.clone() {
            let port = edit.port(id, &name).ok().filter(|port| port.name != "seed");
            let typed = match (
                source
                    .strip_prefix('$')
                    .and_then(|input| self.stand_ins.get(input)),
                port,
            ) {
                (Some(StandIn::Constant(value)), Some(port)) => port
                    .convert(value.clone())
                    .ok()
                    .map(|value| (name.to_string(), port.write(&value))),
                (Some(StandIn::Expression(text)), Some(_)) => {
                    Some((format!("={name}"), text.as_str().into()))
                }
                _ => None,
            };
            match typed {
                Some((key, value)) => {
                    edit.reset_port(id, &name)?;
                    edit.node_mut(id)?.wires.shift_remove(&name);
                    edit.set_value(id, &key, value)?;
                }
                None => {
                    let source = self.source(edit, &source);
                    edit.node_mut(id)?.wires.insert(name, source);
                }
            }
        }
        Ok(())
    }

    /// What a source inside the sub-graph is called outside it.
    fn source(&mut self, edit: &mut Edit, inner: &Name) -> Name {
        let Some(port) = self
            .ports
            .iter()
            .find(|port| inner.strip_prefix('$') == Some(&port.name))
        else {
            return inner.clone();
        };
        let node = match (&self.stand_ins[&port.name], self.made.get(&port.name)) {
            (StandIn::Source(source), _) | (_, Some(source)) => return source.clone(),
            (StandIn::Constant(value), _) if value.kind().may_vary() => {
                Node::new("value").with_value("in", value)
            }
            (StandIn::Expression(text), _) => Node::new("value").with_value("=in", text.as_str()),
            _ => {
                // The same port under the same seed gets the same answer from any resolver.
                let (mut adapter, mut node) = (Graph::default(), self.instance.clone());
                adapter.inputs.push(port.clone());
                adapter.outputs.insert("out".into(), inner.clone());
                let keys = edit.session.keys_of(&node, port);
                node.values.retain(|key, _| {
                    *key == port.name || keys.contains(key) || (key == "seed" && !keys.is_empty())
                });
                node.wires.retain(|name, _| *name == port.name);
                node.type_name = edit.free_type_name(&format!("port/{}", port.name));
                edit.file
                    .subgraphs
                    .insert(node.type_name.clone(), Arc::new(adapter));
                node
            }
        };
        let id = self.insert(edit, &port.name, node);
        self.made.insert(port.name.clone(), id.clone());
        id
    }
}

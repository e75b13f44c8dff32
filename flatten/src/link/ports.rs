//! Matches a node's wires, values and resolver keys to its ports.

use super::Linker;
use crate::template::{Feed, Interface, Link, Template};
use std::cell::LazyCell;
use std::sync::Arc;
use texgraph_graph_model::{
    Builtin, Catalog, Code, Diagnostic, Endpoint, Kernel, Kind, Name, Node, NodeType, Port, Ron,
};

impl Linker<'_, '_> {
    /// Gives each `expr` node an interface of its own, with a port for each free name that the node feeds.
    pub(super) fn narrow_expressions(&mut self, template: &mut Template) -> Result<(), Diagnostic> {
        for position in 0..template.nodes.len() {
            let Some(primitive) = expression_type(template.nodes[position].interface.as_deref())
            else {
                continue;
            };
            let node = &template.graph.nodes[position];
            let code = node
                .values
                .get("code")
                .and_then(Ron::as_text)
                .or_else(|| node.values.get("code").is_none().then_some("0"));
            let star = node
                .wires
                .get("*")
                .and_then(|source| template.graph.nodes.get_index_of(source));
            let star = star.map(|source| template.nodes[source].interface.as_ref());
            let mut kernel = Kernel::clone(&primitive.kernel);
            // Code that does not parse is reported by the compiler. Until then, every wire is taken to be meant for it.
            let names = code.and_then(|code| self.search.catalog.free_names(code));
            let names = names.unwrap_or_else(|| {
                node.wires
                    .keys()
                    .filter(|name| *name != "*")
                    .map(Name::to_string)
                    .collect()
            });
            let keys = node.values.len()
                - names
                    .iter()
                    .filter(|name| node.values.contains_key(name.as_str()))
                    .count();
            self.linking_work += keys as u64 * names.len() as u64;
            if self.linking_work > super::MAX_WORK {
                return Err(self.too_much_work(&template.graph.nodes.keys()[position]));
            }
            for port in names
                .into_iter()
                .filter(|name| name != "code")
                .map(|name| Port::new(name, Kind::Any))
            {
                let is_fed = node.wires.contains_key(&port.name)
                    || node.values.contains_key(&port.name)
                    || star.is_some_and(|source| {
                        source.is_none_or(|source| source.output_positions.contains_key(&port.name))
                    })
                    || node
                        .values
                        .keys()
                        .any(|key| self.resolver.claims(&port, key));
                kernel.inputs.extend(is_fed.then_some(port));
            }
            let mut primitive = Arc::unwrap_or_clone(primitive.clone());
            primitive.kernel = Arc::new(kernel);
            template.nodes[position].interface =
                Some(Interface::new(NodeType::Primitive(Arc::new(primitive))));
        }
        Ok(())
    }

    pub(super) fn feed_ports(&mut self, template: &mut Template, position: usize) {
        let mut linked = std::mem::take(&mut template.nodes[position]);
        // A node may be wired to itself, so its interface stays in view.
        template.nodes[position].interface = linked.interface.clone();
        let node = &template.graph.nodes[position];
        let interface = linked.interface.clone();
        let inputs = interface
            .as_ref()
            .map_or(&[][..], |interface| interface.node_type.inputs());
        let is_expression = expression_type(interface.as_deref()).is_some();
        let find = |name: &str| match &interface {
            Some(interface) => interface
                .input_positions
                .get(name)
                .copied()
                .or((name == "seed").then_some(inputs.len())),
            None => None,
        };
        let catalog = self.search.catalog;
        let known = LazyCell::new(|| input_names(catalog, interface.as_deref()?, node));
        linked.feeds = vec![Feed::default(); inputs.len() + 1];

        for (name, source) in node.wires.iter().filter(|(name, _)| *name != "*") {
            let link = self
                .link_source(template, source)
                .map_err(|error| linked.faults.push(error.on_port(name)))
                .ok();
            match find(name) {
                Some(0) if is_expression => {
                    linked.feeds[0].broken = true;
                    linked
                        .faults
                        .push(code_is_typed(Code::NEEDS_CONSTANT, name));
                }
                Some(port) => {
                    linked.feeds[port] = Feed {
                        wire: link,
                        broken: link.is_none(),
                        ..Feed::default()
                    }
                }
                None => {
                    linked.stray.extend(link);
                    let known = interface.as_ref().zip(known.as_ref());
                    linked.faults.extend(
                        known.map(|(interface, known)| {
                            self.unknown_port(interface, node, name, known)
                        }),
                    );
                }
            }
        }
        let Some(interface) = &interface else {
            return template.nodes[position] = linked;
        };

        for (index, (key, value)) in node.values.iter().enumerate() {
            if let Some(port) = find(key) {
                if node.wires.contains_key(key) {
                    continue;
                }
                let read = match inputs.get(port) {
                    Some(port) => port.read(value),
                    None => self.read_seed(value, &mut linked.typed_seed),
                };
                let feed = &mut linked.feeds[port];
                feed.typed = read
                    .map_err(|error| linked.faults.push(error.on_port(key)))
                    .ok();
                feed.broken |= feed.typed.is_none();
                continue;
            }
            let ports = inputs.iter().chain([&self.seed_port]).enumerate();
            let claimed: Vec<_> = ports
                .filter(|(_, port)| self.resolver.claims(port, key))
                .collect();
            if claimed.is_empty() {
                linked.faults.extend(
                    known
                        .as_ref()
                        .map(|known| self.unknown_port(interface, node, key, known)),
                );
                continue;
            }
            for (port, Port { name, .. }) in claimed
                .into_iter()
                .filter(|(_, port)| !node.wires.contains_key(&port.name))
            {
                let feed = &mut linked.feeds[port];
                let fault = match feed.claim.replace(index as u32) {
                    _ if is_expression && port == 0 => code_is_typed(Code::UNKNOWN_PORT, key),
                    Some(earlier) => conflict(&node.values.keys()[earlier as usize], key, name),
                    None => continue,
                };
                feed.broken = true;
                linked.faults.push(fault);
            }
        }

        if let Some(source) = node.wires.get("*") {
            let open = linked
                .feeds
                .iter_mut()
                .zip(inputs)
                .skip(usize::from(is_expression));
            let open = open.filter(|(feed, _)| {
                feed.wire.is_none() && feed.claim.is_none() && feed.typed.is_none() && !feed.broken
            });
            match template.graph.nodes.get_index_of(source) {
                Some(from) => {
                    let outputs = template.nodes[from]
                        .interface
                        .as_ref()
                        .map(|interface| &interface.output_positions);
                    for (feed, port) in open {
                        let output =
                            outputs.map_or(Some(0), |outputs| outputs.get(&port.name).copied());
                        feed.wire = output.map(|output| Link::Node {
                            node: from as u32,
                            output: output as u32,
                        });
                    }
                }
                None => {
                    let error = match Endpoint::parse(source) {
                        Endpoint::Node(id, None) => self.unknown_node(template, id),
                        _ => Diagnostic::error(
                            Code::UNKNOWN_SOURCE,
                            format!("`*` reads a whole node, not `{source}`"),
                        )
                        .with_help("give it a node's id alone"),
                    };
                    linked
                        .faults
                        .push(error.on_port("*").at(source.span().clone()));
                    open.for_each(|(feed, _)| feed.broken = true);
                }
            }
        }
        linked
            .feeds
            .iter_mut()
            .filter(|feed| feed.broken)
            .for_each(|feed| feed.claim = None);
        template.nodes[position] = linked;
    }

    /// Reads one seed or a list of them into `run`, and gives the last.
    fn read_seed(
        &self,
        value: &Ron,
        run: &mut Vec<i64>,
    ) -> Result<texgraph_graph_model::Value, Diagnostic> {
        let mut last = self.seed_port.default_value();
        for seed in value.as_items().unwrap_or(std::slice::from_ref(value)) {
            last = self.seed_port.read(seed)?;
            run.extend(Ron::from(&last).as_integer());
        }
        Ok(last)
    }

    fn unknown_port(
        &mut self,
        interface: &Interface,
        node: &Node,
        key: &Name,
        names: &[String],
    ) -> Diagnostic {
        let mut message = format!("`{}` has no input `{key}`", node.type_name);
        if expression_type(Some(interface)).is_some() {
            message = format!("this node's code does not use `{key}`");
        }
        let bare = key.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '_');
        let prefix = &key[..key.len() - bare.len()];
        if interface.input_positions.contains_key(bare) || key.contains(':') {
            message += ", and no resolver claims that key";
        }
        let error = Diagnostic::error(Code::UNKNOWN_PORT, message)
            .on_port(key)
            .at(key.span().clone());
        let names = names.iter().map(String::as_str).chain(["seed"]);
        // Any single letter is near any other, so one that is already fed is no likely meaning.
        let is_fed = |name: &str| node.wires.contains_key(name) || node.values.contains_key(name);
        let names = names.filter(|name| name.len() > 1 || !is_fed(name));
        if expression_type(Some(interface)).is_some()
            && names.clone().all(|name| matches!(name, "code" | "seed"))
        {
            return error.with_help("remove it, or use it in the code");
        }
        match interface.input_positions.contains_key(bare) {
            true => self.suggest(error, key, names),
            false => self.suggest(error, key, names.map(|name| format!("{prefix}{name}"))),
        }
    }

    pub(super) fn link_source(
        &mut self,
        template: &Template,
        source: &Name,
    ) -> Result<Link, Diagnostic> {
        let unknown = |message| Diagnostic::error(Code::UNKNOWN_SOURCE, message);
        let link = match Endpoint::parse(source) {
            Endpoint::Node(id, _)
                if source.parse::<f32>().is_ok() && !template.graph.nodes.contains_key(id) =>
            {
                Err(unknown(format!("`{source}` is a number, not a node"))
                    .with_help("type it under `values`; for a constant output, add a `value` node"))
            }
            Endpoint::Input(name) => template
                .input_positions
                .get(name)
                .map(|&input| Link::Input(input as u32))
                .ok_or_else(|| {
                    let inputs = template
                        .graph
                        .inputs
                        .iter()
                        .map(|port| format!("${}", port.name));
                    self.suggest(
                        unknown(format!("this graph has no input `{name}`")),
                        source,
                        inputs,
                    )
                }),
            Endpoint::Node(id, port) => match template.graph.nodes.get_index_of(id) {
                None => Err(self.unknown_node(template, id)),
                Some(node) => {
                    let output = match (&template.nodes[node].interface, port) {
                        (Some(interface), Some(port)) => interface
                            .output_positions
                            .get(port)
                            .copied()
                            .ok_or_else(|| {
                                self.suggest(
                                    unknown(format!("`{id}` has no output `{port}`")),
                                    port,
                                    &interface.outputs,
                                )
                            }),
                        (Some(interface), None) if interface.outputs.is_empty() => {
                            Err(unknown(format!("`{id}` has no outputs")))
                        }
                        _ => Ok(0),
                    };
                    output.map(|output| Link::Node {
                        node: node as u32,
                        output: output as u32,
                    })
                }
            },
        };
        link.map_err(|error| error.at(source.span().clone()))
    }

    fn unknown_node(&mut self, template: &Template, id: &str) -> Diagnostic {
        let error = Diagnostic::error(
            Code::UNKNOWN_SOURCE,
            format!("this graph has no node `{id}`"),
        );
        if template.input_positions.contains_key(id) {
            return error.with_help(format!("did you mean the input, `${id}`?"));
        }
        self.suggest(error, id, template.graph.nodes.keys())
    }
}

fn expression_type(interface: Option<&Interface>) -> Option<&Arc<texgraph_graph_model::Primitive>> {
    match &interface?.node_type {
        NodeType::Primitive(primitive) if primitive.builtin == Some(Builtin::Expr) => {
            Some(primitive)
        }
        _ => None,
    }
}

/// What a node's wires and keys could have meant. It is not known for an `expr` node whose code cannot be read.
fn input_names(catalog: &dyn Catalog, interface: &Interface, node: &Node) -> Option<Vec<String>> {
    match node
        .values
        .get("code")
        .filter(|_| expression_type(Some(interface)).is_some())
    {
        Some(code) => Some(
            catalog
                .free_names(code.as_text()?)?
                .into_iter()
                .chain(["code".into()])
                .collect(),
        ),
        None => Some(
            interface
                .node_type
                .inputs()
                .iter()
                .map(|port| port.name.to_string())
                .collect(),
        ),
    }
}

fn code_is_typed(code: Code, key: &Name) -> Diagnostic {
    Diagnostic::error(
        code,
        "the `code` of an `expr` node is always typed, since it decides the node's ports",
    )
    .with_help("write it under `values`, as `\"code\": \"..\"`")
    .on_port("code")
    .at(key.span().clone())
}

fn conflict(earlier: &Name, later: &Name, port: &Name) -> Diagnostic {
    Diagnostic::error(
        Code::CONFLICTING_KEYS,
        format!("both `{earlier}` and `{later}` speak for `{port}`"),
    )
    .with_help("remove one of them")
    .on_port(port)
    .at(later.span().clone())
}

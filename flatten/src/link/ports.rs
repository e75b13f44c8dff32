//! Matches a node's wires, values and resolver keys to its ports.
//!
//! Named wires are matched first, and silence any value or key for the same port. Then come the
//! entries of `values`. Last, wires such as `*` feed the ports that nothing else has spoken for.
//!
//! The ports `repeat` and `edges` get only what nothing else wants: no `*` wire, and no key that a
//! resolver claims for another port. So a graph that does not mention them is never changed by them.

use super::Linker;
use super::sources::{self, Suggestions};
use crate::SubGraphValues;
use crate::common_ports::CommonPorts;
use crate::ids::{InputId, KeyId, NodeId, OutputId};
use crate::template::{Feed, Interface, Link, Template};
use std::cell::OnceCell;
use texgraph_graph_model::table::{Id, Table, with_ids};
use texgraph_graph_model::{Catalog, Code, Diagnostic, Name, Node, Port, Ron, StarWire, Value};

impl Linker<'_, '_> {
    /// Fills in a node's feeds. Every node of the template must have its interface by now.
    pub(super) fn feed_ports(&mut self, template: &mut Template, id: NodeId) {
        let port_count = template.nodes[id].input_count() + CommonPorts::COUNT;
        let mut matcher = Matcher {
            template,
            id,
            node: template.written(id),
            catalog: self.search.catalog,
            resolver: self.resolver,
            common_ports: &self.common_ports,
            suggestions: &mut self.suggestions,
            known_names: OnceCell::new(),
            feeds: vec![Feed::default(); port_count].into(),
            typed_seed: Vec::new(),
            stray: Vec::new(),
            errors: Vec::new(),
        };
        matcher.match_all();

        let Matcher {
            feeds,
            typed_seed,
            stray,
            errors,
            ..
        } = matcher;
        let linked = &mut template.nodes[id];
        linked.feeds = feeds;
        linked.typed_seed = typed_seed;
        linked.stray = stray;
        linked.diagnostics.extend(errors);
    }
}

/// The matching of one node.
struct Matcher<'a> {
    template: &'a Template,
    id: NodeId,
    node: &'a Node,
    catalog: &'a dyn Catalog,
    resolver: &'a dyn SubGraphValues,
    common_ports: &'a CommonPorts,
    suggestions: &'a mut Suggestions,
    /// The result of [`known_names`], which the first unknown name asks for.
    known_names: OnceCell<Option<Vec<String>>>,

    feeds: Table<InputId, Feed>,
    typed_seed: Vec<i64>,
    stray: Vec<Link>,
    errors: Vec<Diagnostic>,
}

impl<'a> Matcher<'a> {
    fn match_all(&mut self) {
        let node = self.node;
        let interface = self.template.nodes[self.id].interface.as_deref();
        // An input may have a name that ends in `*`, though not `*` alone.
        let is_star = |key: &Name| {
            let is_input = interface.is_some_and(|own| own.input_ids.contains_key(key));
            key == "*" || (key.ends_with('*') && !is_input)
        };
        for (name, source) in &node.wires {
            if !is_star(name) {
                self.match_wire(interface, name, source);
            }
        }
        let Some(interface) = interface else {
            return;
        };

        for (key_id, (key, value)) in with_ids(&node.values) {
            match interface.find_input(key) {
                Some(input)
                    if self.optional_port(interface, input).is_some()
                        && self.offer_to_inputs(interface, key_id, key) => {}
                Some(_) if node.wires.contains_key(key) => {}
                Some(input) => self.match_typed_value(interface, input, key, value),
                None => self.match_resolver_key(interface, key_id, key),
            }
        }
        for wire in node.star_wires() {
            if is_star(wire.key) {
                self.match_star(interface, wire);
            }
        }

        // A resolver is not asked about a port that already has an error.
        for feed in self.feeds.values_mut() {
            if feed.broken {
                feed.claim = None;
            }
        }
    }

    /// Those of `repeat` and `edges` that the node has.
    fn optional_ports(
        &self,
        interface: &Interface,
    ) -> impl Iterator<Item = (InputId, &'a Port)> + use<'a> {
        let repeat = interface.repeat_input.zip(Some(&self.common_ports.repeat));
        let edges = interface.edges_input.zip(Some(&self.common_ports.edges));
        repeat.into_iter().chain(edges)
    }

    fn optional_port(&self, interface: &Interface, input: InputId) -> Option<&'a Port> {
        let mut ports = self.optional_ports(interface);
        ports.find_map(|(own, port)| (own == input).then_some(port))
    }

    fn match_wire(&mut self, interface: Option<&Interface>, name: &Name, source: &Name) {
        let link = match sources::link(self.template, source, self.suggestions) {
            Ok(link) => Some(link),
            Err(error) => {
                self.errors.push(error.on_port(name));
                None
            }
        };
        if let Some(interface) = interface {
            match interface.find_input(name) {
                Some(input) if interface.is_code(input) => {
                    self.break_port(input, code_is_typed(Code::NEEDS_CONSTANT, name));
                    return;
                }
                Some(input) => {
                    self.feeds[input].wire = link;
                    self.feeds[input].broken = link.is_none();
                    return;
                }
                None => self.report_unknown_port(interface, name),
            }
        }
        if let Some(link) = link {
            self.stray.push(link);
        }
    }

    fn match_typed_value(&mut self, interface: &Interface, input: InputId, key: &str, value: &Ron) {
        let declared = interface.inputs().get(input.index());
        let read = match declared.or(self.optional_port(interface, input)) {
            Some(port) => port.read(value),
            None => self.read_seeds(value),
        };
        match read {
            Ok(value) => self.feeds[input].typed = Some(value),
            Err(error) => self.break_port(input, error.on_port(key)),
        }
    }

    /// Reads one seed or a list of them into `typed_seed`, and gives the last.
    fn read_seeds(&mut self, value: &Ron) -> Result<Value, Diagnostic> {
        let seeds = value.as_items().unwrap_or(std::slice::from_ref(value));
        let mut last = self.common_ports.seed.default_value();
        for seed in seeds {
            last = self.common_ports.seed.read(seed)?;
            if let Value::Int(seed) = last {
                self.typed_seed.push(seed);
            }
        }
        Ok(last)
    }

    /// Offers a key that is no port's name to the resolver.
    fn match_resolver_key(&mut self, interface: &Interface, key_id: KeyId, key: &Name) {
        if self.offer_to_inputs(interface, key_id, key) {
            return;
        }
        let mut optional = self.optional_ports(interface);
        match optional.find(|(_, port)| self.resolver.claims(port, key)) {
            Some((input, port)) => self.add_claim(interface, input, port, key_id),
            None => self.report_unknown_port(interface, key),
        }
    }

    /// Whether the resolver claims a key for any of the type's inputs or the seed. It may claim it
    /// for several.
    fn offer_to_inputs(&mut self, interface: &Interface, key_id: KeyId, key: &Name) -> bool {
        let mut is_claimed = false;
        for (input, port) in with_ids(interface.inputs().iter().chain([&self.common_ports.seed])) {
            if self.resolver.claims(port, key) {
                is_claimed = true;
                self.add_claim(interface, input, port, key_id);
            }
        }
        is_claimed
    }

    fn add_claim(&mut self, interface: &Interface, input: InputId, port: &Port, key_id: KeyId) {
        if self.node.wires.contains_key(&port.name) {
            return;
        }
        let (key, _) = self.template.entry(self.id, key_id);
        let earlier = self.feeds[input].claim.replace(key_id);
        if interface.is_code(input) {
            self.break_port(input, code_is_typed(Code::UNKNOWN_PORT, key));
        } else if let Some(earlier) = earlier {
            let (earlier, _) = self.template.entry(self.id, earlier);
            self.break_port(input, conflict(earlier, key, &port.name));
        }
    }

    /// Feeds each port that is still free from the source's output that the wire has for it.
    fn match_star(&mut self, interface: &Interface, wire: StarWire) {
        let source = sources::link_star(self.template, wire, self.suggestions);
        for (input, port) in with_ids(interface.inputs()) {
            let Some(output_name) = wire.output_for(&port.name) else {
                continue;
            };
            let feed = &mut self.feeds[input];
            if feed.is_given() || feed.broken || interface.is_code(input) {
                continue;
            }
            let Ok(node) = source else {
                feed.broken = true;
                continue;
            };
            let output = match &self.template.nodes[node].interface {
                Some(interface) => interface.output_ids.get(output_name).copied(),
                None => Some(OutputId::FIRST),
            };
            if let Some(output) = output {
                feed.wire = Some(Link::Node { node, output });
                feed.star = Some(wire.key.clone());
            }
        }
        if let Err(error) = source {
            self.errors.push(error.on_port(wire.key));
        }
    }

    fn break_port(&mut self, input: InputId, error: Diagnostic) {
        self.feeds[input].broken = true;
        self.errors.push(error);
    }

    fn report_unknown_port(&mut self, interface: &Interface, key: &Name) {
        let node = self.node;
        let known = self
            .known_names
            .get_or_init(|| known_names(self.catalog, interface, node));
        if let Some(known) = known {
            let error = unknown_port(interface, node, key, known, self.suggestions);
            self.errors.push(error);
        }
    }
}

/// What a node's wires and keys could have meant. That is not known for an `expr` node whose code
/// cannot be read, so none of its names is called wrong.
fn known_names(catalog: &dyn Catalog, interface: &Interface, node: &Node) -> Option<Vec<String>> {
    if interface.is_expression()
        && let Some(code) = node.values.get("code")
    {
        let mut names = catalog.free_names(code.as_text()?)?;
        names.push("code".into());
        return Some(names);
    }
    let ports = interface.inputs().iter();
    Some(ports.map(|port| port.name.to_string()).collect())
}

fn unknown_port(
    interface: &Interface,
    node: &Node,
    key: &Name,
    known: &[String],
    suggestions: &mut Suggestions,
) -> Diagnostic {
    // A resolver's key is usually a mark and then a port's name, as in `=radius`.
    let bare = key.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '_');
    let mark = &key[..key.len() - bare.len()];
    let marks_a_port = interface.input_ids.contains_key(bare);

    let mut message = if interface.is_expression() {
        format!("this node's code does not use `{key}`")
    } else {
        format!("`{}` has no input `{key}`", node.type_name)
    };
    if marks_a_port || key.contains(':') {
        message += ", and no resolver claims that key";
    }
    let error = Diagnostic::error(Code::UNKNOWN_PORT, message)
        .on_port(key)
        .at(key.span().clone());

    if bare == "repeat" && !marks_a_port && interface.repeat_input.is_none() {
        let help = "`expr` and `value` nodes have no `repeat`; \
                    put the node in a sub-graph, and repeat that";
        return error.with_help(help);
    }

    if bare == "edges" && !marks_a_port && interface.edges_input.is_none() {
        let help = "`expr` and `value` nodes have no `edges`, since they read no other texel";
        return error.with_help(help);
    }

    // Any single letter is near any other, so one that is already fed is no likely meaning.
    let is_fed = |name: &str| node.wires.contains_key(name) || node.values.contains_key(name);
    let names = known.iter().map(String::as_str).chain(["seed"]);
    let names = names.chain(interface.repeat_input.map(|_| "repeat"));
    let names = names.chain(interface.edges_input.map(|_| "edges"));
    let names = names.filter(|name| name.len() > 1 || !is_fed(name));
    if interface.is_expression() && names.clone().all(|name| matches!(name, "code" | "seed")) {
        error.with_help("remove it, or use it in the code")
    } else if marks_a_port {
        // The name is right, so it is the mark that is wrong.
        suggestions.add(error, key, names)
    } else {
        suggestions.add(error, key, names.map(|name| format!("{mark}{name}")))
    }
}

fn code_is_typed(code: Code, key: &Name) -> Diagnostic {
    let message = "the `code` of an `expr` node is always typed, since it decides the node's ports";
    Diagnostic::error(code, message)
        .with_help("write it under `values`, as `\"code\": \"..\"`")
        .on_port("code")
        .at(key.span().clone())
}

fn conflict(earlier: &Name, later: &Name, port: &Name) -> Diagnostic {
    let message = format!("both `{earlier}` and `{later}` speak for `{port}`");
    Diagnostic::error(Code::CONFLICTING_KEYS, message)
        .with_help("remove one of them")
        .on_port(port)
        .at(later.span().clone())
}

//! Instances of node graphs, which become nodes whose type is a sub-graph.
//!
//! A node graph is instantiated in two ways. A node of a custom category *calls* the graph that
//! implements its definition, and supplies the inputs. A `<nodegraph>` among the members *stands
//! alone*, and its own `<input>`s are connected to the scope around it.
//!
//! # Method
//!
//! 1. Each declared input gets a value in the outer scope: what it is given, or else its default.
//! 2. That value [crosses](Value::cross) the border. Each part of it that is numbers becomes a port
//!    of the sub-graph and a wire or value on the instance. Inside, it is the wire from that port.
//! 3. Strings, file names and tokens cannot travel on wires, so they are built into the sub-graph.
//!    The node graph is converted in a scope of its own, once for each distinct [`Interface`].
//! 4. The sub-graph's outputs cross back, as wires from the ports of the instance.
//!
//! # Invariants
//!
//! - The inner scope sees nothing of the outer one but the interface, which holds no outer id and
//!   no number but defaults. So instances that differ only in numbers share one sub-graph.
//! - An input that fails is a broken value, and not a broken instance: it stops only the outputs
//!   that read it. An input that is unknown or of the wrong type does break the instance.
//! - `Import::open_graphs` lists the node graphs around the current scope. That finds recursion,
//!   and bounds how deeply this module and `scope.rs` call each other.

use crate::catalog::{Implementation, merged_children};
use crate::import::Import;
use crate::literal::Tokens;
use crate::ports::{input_port, source_of};
use crate::scope::Scope;
use crate::tiles::{Sets, tile_source};
use crate::value::{Failure, Feed, Outputs, Shape, Value, fail};
use crate::xml::{Element, ElementId, MAX_DEPTH};
use std::rc::Rc;
use std::sync::Arc;
use texgraph_graph_model::{self as model, Code, Diagnostic, Graph, IndexMap, Name, Node, Port};

/// A key of this many bytes counts as one node towards the import's limit, which bounds memory.
const KEY_BYTES_PER_UNIT_OF_WORK: usize = 256;

/// All that the inside of a node graph is told by an instance.
#[derive(Default)]
struct Interface<'a> {
    ports: Vec<Port>,
    /// What each `interfacename` stands for: wires from the ports, or text.
    values: Vec<(&'a str, Value)>,
    tokens: Tokens,
}

/// Instances with equal keys share a sub-graph.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct SubgraphKey {
    graph: ElementId,
    /// The interface as text, since its floats cannot be hashed.
    interface: String,
}

/// A node graph that has been converted.
#[derive(Clone)]
pub(crate) struct Subgraph {
    type_name: Name,
    /// Its results, as they are inside it.
    outputs: Rc<Outputs>,
    /// The sets of tiles that it reads.
    sets: Rc<Sets>,
}

/// One instance, while its inputs are being bound.
struct Instance<'a, 'id> {
    id: &'id Name,
    /// Whether a node calls the graph. If not, the graph stands alone.
    is_call: bool,
    /// The inputs of the node that calls it.
    given: IndexMap<&'a str, Element<'a>>,
    /// The node that will stand for it in the outer graph.
    node: Node,
    interface: Interface<'a>,
}

/// What a declared input is worth in the outer scope.
struct Binding {
    value: Value,
    /// The value that the declaration gives it, if there is a valid one.
    default: Option<Value>,
}

impl<'a> Scope<'a, '_> {
    /// Adds the instance of a node graph that stands alone.
    pub(crate) fn node_graph(&mut self, id: &Name, graph: Element<'a>) -> Result<Outputs, Failure> {
        let implementation = self.import.catalog.with_definitions(graph);
        let caller = None;
        self.instance(id, caller, implementation)
    }

    /// Adds a node whose type is the sub-graph of `implementation`, and gives its results.
    pub(crate) fn instance(
        &mut self,
        id: &Name,
        caller: Option<Element<'a>>,
        implementation: Implementation<'a>,
    ) -> Result<Outputs, Failure> {
        // Definitions override the graph's own declarations, and the caller overrides their tokens.
        let mut declarers = vec![implementation.graph];
        declarers.extend(implementation.definitions);
        let declared = merged_children(&declarers, Element::inputs);
        if let Some(caller) = caller {
            declarers.push(caller);
        }
        let mut instance = Instance {
            id,
            is_call: caller.is_some(),
            given: merged_children(caller.as_slice(), Element::inputs),
            node: Node::default(),
            interface: Interface::default(),
        };
        self.import.spend(declared.len(), id.span());
        self.check_input_names(&instance, &declared)?;

        // Take the tokens and the inputs in.
        instance.interface.tokens = self.passed_tokens(&declarers);
        for &input in declared.values() {
            let binding = self.bind(&instance, input)?;
            instance.pass_in(input, binding);
        }

        let subgraph = self
            .import
            .subgraph(id, implementation.graph, instance.interface)?;
        let mut node = instance.node;
        node.type_name = Name::new(subgraph.type_name.as_str(), id.span().clone());
        if let Some(port) = self.import.tile_port() {
            node.wires.insert(port.name, tile_source(id));
        }
        self.sets_read.extend(subgraph.sets.iter());
        let id = self.add(id, node);

        // Bring the outputs back.
        self.import.spend(subgraph.outputs.len(), id.span());
        let mut carry = |port: &str, _: &Feed| Name::new(format!("{id}.{port}"), id.span().clone());
        let mut outputs = Outputs::new();
        for (name, inner) in subgraph.outputs.iter() {
            outputs.insert(name.clone(), inner.cross(name, &mut carry));
        }
        Ok(outputs)
    }

    fn check_input_names(
        &self,
        instance: &Instance,
        declared: &IndexMap<&str, Element>,
    ) -> Result<(), Diagnostic> {
        for (&name, input) in &instance.given {
            if !declared.contains_key(name) {
                let message = format!("the definition of `{}` has no input `{name}`", instance.id);
                let name = input.spanned_name();
                let known = declared.keys().copied();
                return Err(self
                    .import
                    .unknown_name(Code::UNKNOWN_PORT, message, &name, known));
            }
        }
        Ok(())
    }

    /// The tokens of these elements. One with an `interfacename` passes on a token of this scope.
    fn passed_tokens(&self, declarers: &[Element<'a>]) -> Tokens {
        let mut tokens = Tokens::new();
        for (name, token) in merged_children(declarers, Element::tokens) {
            let text = match self.tokens.get(token.text("interfacename")) {
                Some(passed_on) => passed_on.as_str(),
                None => token.text("value"),
            };
            tokens.insert(name.to_owned(), text.to_owned());
        }
        tokens
    }

    /// Finds the value of a declared input: what it is given, its default, its geometry or zero.
    fn bind(
        &mut self,
        instance: &Instance<'a, '_>,
        input: Element<'a>,
    ) -> Result<Binding, Failure> {
        let name = input.name();
        let type_name = input.type_name();
        let supplier = instance.supplier_of(input);
        // A call's values are converted to the unit of the declaration, and others to metres.
        let declared = instance.is_call.then_some(input);

        let default = self.literal(input, declared, &instance.interface.tokens);
        let supplied = match supplier {
            Some(supplier) => self.declared_connection(supplier, declared),
            None => Ok(None),
        };
        let mut binding = match (supplied, default) {
            // An error in a default that is not used does not matter.
            (Ok(Some(value)), default) => Binding {
                value,
                default: default.unwrap_or_default(),
            },
            (Ok(None), Ok(Some(default))) => Binding {
                value: default.clone(),
                default: Some(default),
            },
            (Ok(None), Ok(None)) => {
                let geometry = self.default_geometry(input)?;
                Binding {
                    value: geometry.unwrap_or(Value::zero(Shape::of(type_name))),
                    default: None,
                }
            }
            (Err(failure), _) | (Ok(None), Err(failure)) => Binding {
                value: Value::Broken(self.add_broken(&input.spanned_name(), failure)),
                default: None,
            },
        };

        if !binding.value.fits(type_name) {
            let given = binding.value.shape().type_name();
            let message = format!("`{name}` takes a `{type_name}`, not a `{given}`");
            return fail(Code::WRONG_KIND, &supplier.unwrap_or(input).span(), message);
        }
        // The loose inputs of a top-level node graph are the material's own parameters.
        if self.is_document() && !instance.is_call && supplier.is_none() {
            binding.value = self.expose(&format!("{}/{name}", instance.id), input, binding.value);
        }
        Ok(binding)
    }
}

impl<'a> Instance<'a, '_> {
    /// The element that supplies a declared input: the caller's, or else itself if it is connected.
    fn supplier_of(&self, declared: Element<'a>) -> Option<Element<'a>> {
        // As in MaterialX's renderer, only a connection replaces the geometry that is a default.
        let defaults_to_geometry = declared.attribute("defaultgeomprop").is_some();
        match self.given.get(declared.name()) {
            Some(&given) if !(defaults_to_geometry && given.is_literal()) => Some(given),
            _ => declared.is_connected().then_some(declared),
        }
    }

    /// Takes an input's value across the border, through a port for each of its parts.
    fn pass_in(&mut self, input: Element<'a>, binding: Binding) {
        let default = match &binding.default {
            Some(Value::Numbers(feed)) => Some(feed),
            _ => None,
        };
        let inner = binding.value.cross(input.name(), &mut |name, feed| {
            let mut port = input_port(name, feed.kind(), input);
            if let Some(Feed::Constant(numbers)) = default {
                port.default = model::Value::from_numbers(numbers);
            }
            if default != Some(feed) {
                feed.connect(&mut self.node, &port.name, self.id.span());
            }
            let source = source_of(&port);
            self.interface.ports.push(port);
            source
        });
        self.interface.values.push((input.name(), inner));
    }
}

impl SubgraphKey {
    fn new(graph: Element, interface: &Interface) -> Self {
        let defaults: Vec<_> = interface.ports.iter().map(|port| &port.default).collect();
        Self {
            graph: graph.id,
            interface: format!("{:?}{defaults:?}{:?}", interface.values, interface.tokens),
        }
    }
}

impl<'a> Import<'a> {
    /// The sub-graph of a node graph with this interface, for the instance called `id`.
    fn subgraph(
        &mut self,
        id: &Name,
        graph: Element<'a>,
        interface: Interface<'a>,
    ) -> Result<Subgraph, Failure> {
        let key = SubgraphKey::new(graph, &interface);
        self.spend(key.interface.len() / KEY_BYTES_PER_UNIT_OF_WORK, id.span());
        if let Some(known) = self.converted.get(&key) {
            return Ok(known.clone());
        }

        self.check_nesting(id, graph)?;
        self.open_graphs.push(graph);
        let (converted, outputs, sets) = self.convert_node_graph(graph, interface);
        self.open_graphs.pop();

        let subgraph = Subgraph {
            type_name: self.unused_type_name(graph),
            outputs: Rc::new(outputs),
            sets: Rc::new(sets),
        };
        self.subgraphs
            .insert(subgraph.type_name.clone(), Arc::new(converted));
        self.converted.insert(key, subgraph.clone());
        Ok(subgraph)
    }

    /// Refuses to open a node graph inside itself, or too deep.
    fn check_nesting(&mut self, id: &Name, graph: Element) -> Result<(), Failure> {
        if let Some(start) = self.open_graphs.iter().position(|open| open.id == graph.id) {
            let names: Vec<_> = self.open_graphs[start..]
                .iter()
                .map(|open| open.name())
                .collect();
            let name = graph.name();
            let message = format!("`{name}` contains itself: {} → {name}", names.join(" → "));
            return fail(Code::RECURSION, id.span(), message);
        }
        if self.open_graphs.len() == MAX_DEPTH {
            let message = format!("node graphs are nested deeper than the limit of {MAX_DEPTH}");
            let error = Diagnostic::error(Code::LIMIT, message).at(id.span().clone());
            self.limit_error = Some(error.clone());
            return Err(error.into());
        }
        Ok(())
    }

    /// Converts a node graph in a scope of its own. Gives the graph, its results inside it, and the
    /// sets of tiles that it reads.
    fn convert_node_graph(
        &mut self,
        graph: Element<'a>,
        interface: Interface<'a>,
    ) -> (Graph, Outputs, Sets) {
        let mut scope = Scope::new(self, graph);
        scope.graph.inputs = interface.ports;
        scope.graph.inputs.extend(scope.import.tile_port());
        scope.interface = interface.values.into_iter().collect();
        scope.tokens = interface.tokens;
        scope.convert_all();

        // Each part of each result is an output, under the name that it will cross back by.
        let mut outputs = Outputs::new();
        for (output, value) in scope.outputs() {
            value.cross(output.name(), &mut |name, feed| {
                let name = Name::new(name, output.span());
                let source = scope.source(&name, feed);
                scope.graph.outputs.insert(name, source.clone());
                source
            });
            outputs.insert(output.name().into(), value);
        }
        let sets = scope.sets.into_values().flatten().collect();
        (scope.graph, outputs, sets)
    }

    fn unused_type_name(&self, graph: Element) -> Name {
        // The prefix keeps a node graph called `value` or `expr` from hiding those types.
        let mut name = format!("graph/{}", graph.name());
        while self.subgraphs.contains_key(name.as_str()) {
            name = format!("{name}#{}", self.subgraphs.len());
        }
        Name::new(name, graph.span())
    }
}

//! The start of the walk: the author's graph, whose inputs are set from outside.
//!
//! An input may be fed by a node that is in no file, such as the bitmap behind a picture that the
//! host supplies. Those nodes make a second graph, the *feeder*, which is expanded first. A third may
//! pad the outputs, and is expanded last, once for each.

use super::inputs::{default_operand, placed};
use super::resolve::is_settled;
use super::{Instance, Walk};
use crate::FlattenOptions;
use crate::ids::TemplateId;
use crate::link::Linker;
use crate::options::Given;
use crate::origins::InstanceSites;
use crate::template::Template;
use std::cell::Cell;
use std::sync::Arc;
use texgraph_graph_model::{
    Builtin, Code, Diagnostic, FlatGraph, Graph, Kind, MAX_SIDE, Node, Operand, Port, Work,
};

/// The templates that no node leads to.
pub(super) struct Roots {
    top: TemplateId,
    feeder: TemplateId,
    padding: Option<TemplateId>,
}

/// Links the author's graph and the feeder, or gives the reason why nothing can be expanded.
pub(super) fn link_roots(
    linker: &mut Linker,
    graph: &Arc<Graph>,
    flat: &FlatGraph,
    options: &FlattenOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Roots, Diagnostic> {
    let top = linker.link_file(graph, diagnostics)?;
    check_size_and_time(flat)?;
    let feeder = linker.link_shipped(&feeder_graph(options))?;
    let padding = options
        .padding
        .as_ref()
        .map(|node| linker.link_shipped(&padding_graph(node)));
    Ok(Roots {
        top,
        feeder,
        padding: padding.transpose()?,
    })
}

fn check_size_and_time(flat: &FlatGraph) -> Result<(), Diagnostic> {
    if !flat.size.iter().all(|side| (1..=MAX_SIDE).contains(side)) {
        let [width, height] = flat.size;
        let message = format!(
            "the size {width}x{height} is outside the limit: each side is from 1 to {MAX_SIDE} \
            texels"
        );
        return Err(Diagnostic::error(Code::LIMIT, message));
    }
    if !flat.time.is_finite() {
        let message = "the time is not a finite number";
        return Err(Diagnostic::error(Code::NOT_FINITE, message));
    }
    Ok(())
}

/// The nodes that feed the author's inputs from outside, with an output for each such input.
fn feeder_graph(options: &FlattenOptions) -> Arc<Graph> {
    let mut graph = Graph::default();
    for (position, (input, given)) in options.inputs.iter().enumerate() {
        if let Given::Node(node, output) = given {
            // An input's name may hold a `.`, which a node's id may not.
            let id = position.to_string();
            let source = format!("{id}.{output}");
            graph.nodes.insert(id.into(), *node.clone());
            graph.outputs.insert(input.clone(), source.into());
        }
    }
    Arc::new(graph)
}

fn padding_graph(node: &Node) -> Arc<Graph> {
    let mut graph = Graph::default();
    graph.inputs.push(Port::new("in", Kind::Any));
    graph
        .nodes
        .insert("pad".into(), node.clone().with_wire("in", "$in"));
    graph.outputs.insert("out".into(), "pad".into());
    Arc::new(graph)
}

impl Walk<'_> {
    /// Expands everything, fills in the flat graph's settings and outputs, and gives the sites of
    /// the author's own nodes.
    pub(super) fn expand_roots(&mut self, roots: Roots, options: &FlattenOptions) -> InstanceSites {
        let top = &self.templates[roots.top];
        let feeder = &self.templates[roots.feeder];
        let top_sites = self.sites.add_instance(self.templates, roots.top, None);
        let seeds = self.root_seeds.clone();
        self.cost = top.cost.once;

        let fed = self.expand_hidden(roots.feeder, &[]);

        // Each input has a value from the options, an output of the feeder, or its default.
        self.report_unknown_inputs(top, options);
        let mut settings = Vec::new();
        for port in &top.graph.inputs {
            let given = if let Some(Given::Value(value)) = options.inputs.get(&port.name) {
                port.read(value).map(Operand::Constant)
            } else if let Some(output) = feeder.graph.outputs.get_index_of(&port.name) {
                Ok(fed[output].clone())
            } else {
                Ok(placed(
                    default_operand(port, &port.default_value()),
                    &top.file,
                ))
            };
            settings.push(self.accept_setting(port, given));
        }

        let mut outputs = self.expand(&Instance {
            template: top,
            sites: top_sites,
            parent: None,
            settings: &settings,
            seeds: &seeds,
            edges: self.flat.edges,
            expansion: 0,
            is_authored: true,
            is_repeated: false,
            has_folded_settings: Cell::new(is_settled(&settings)),
        });

        if let Some(padding) = roots.padding {
            for output in &mut outputs {
                if self.needs_padding(output) {
                    *output = self
                        .expand_hidden(padding, std::slice::from_ref(output))
                        .remove(0);
                }
            }
        }

        let input_names = top.graph.inputs.iter().map(|port| port.name.clone());
        self.flat.settings = input_names.zip(settings).collect();
        self.flat.outputs = top.graph.outputs.keys().cloned().zip(outputs).collect();
        top_sites
    }

    /// Expands a graph whose nodes the author cannot select, and gives its outputs.
    fn expand_hidden(&mut self, template: TemplateId, settings: &[Operand]) -> Vec<Operand> {
        let instance = Instance {
            template: &self.templates[template],
            sites: self.sites.add_instance(self.templates, template, None),
            parent: None,
            settings,
            seeds: &self.root_seeds.clone(),
            edges: self.flat.edges,
            expansion: 0,
            is_authored: false,
            is_repeated: false,
            has_folded_settings: Cell::new(true),
        };
        self.expand(&instance)
    }

    fn needs_padding(&self, output: &Operand) -> bool {
        let Some(node) = output.node() else {
            return *output == Operand::Uv;
        };
        match &self.flat[node].work {
            Work::Primitive(primitive) => primitive.builtin != Some(Builtin::MeshMap),
            _ => true,
        }
    }

    fn report_unknown_inputs(&mut self, top: &Template, options: &FlattenOptions) {
        for name in options.inputs.keys() {
            if top.input_ids.contains_key(name) {
                continue;
            }
            let file = match top.graph.span.source() {
                Some(source) => format!("`{}`", source.path().display()),
                None => "the graph".to_owned(),
            };
            let message = format!("{file} has no input `{name}`");
            let known = top.graph.inputs.iter().map(|port| &port.name);
            let error = Diagnostic::error(Code::UNKNOWN_PORT, message)
                .on_port(name)
                .with_suggestion(name, known)
                .at(name.span().clone());
            self.report_for_graph(&error);
        }
    }

    /// What an input of the author's graph comes to. One that is set wrongly is an error whether or
    /// not anything reads it.
    fn accept_setting(&mut self, port: &Port, given: Result<Operand, Diagnostic>) -> Operand {
        let no_node = None;
        match given.and_then(|operand| self.accept(no_node, port, &operand)) {
            Ok(mut operand) => {
                self.convert_at_border(no_node, port, &mut operand);
                operand
            }
            Err(error) => {
                self.report_for_graph(&error.on_port(&port.name));
                self.push_work(no_node, Work::Broken, Vec::new())
            }
        }
    }
}

//! The walk: one pass over every node of every instance.

use crate::link::Linker;
use crate::options::Given;
use crate::origins::{Occurrence, Site};
use crate::seam::is_broken;
use crate::template::{Feed, Interface, Link, NodeTemplate, Template};
use crate::{Claim, FlattenOptions, Origins, SubGraphScope, SubGraphValues, TypeSearch};
use std::ops::Range;
use std::sync::Arc;
use texgraph_graph_model::{
    Builtin, Code, Diagnostic, FlatGraph, FlatNode, Graph, Kind, MAX_SIDE, Name, NodeType, Operand,
    Port, Seeds, Value, Work,
};

/// A flat graph and the way back from it.
#[derive(Default)]
#[non_exhaustive]
pub struct Flattened {
    /// The nodes. Past a limit there are none, and no outputs.
    pub graph: FlatGraph,
    /// Where they came from, and what was wrong.
    pub origins: Origins,
}

/// Replaces each sub-graph node by that graph's contents, and each port by what it is worth.
///
/// It never fails: what is broken becomes a [`Work::Broken`] node, and [`Origins::report`] says why.
pub fn flatten(
    graph: &Arc<Graph>,
    search: &mut TypeSearch,
    resolver: &mut dyn SubGraphValues,
    options: &FlattenOptions,
) -> Flattened {
    let mut flat = FlatGraph::default();
    (flat.size, flat.seed, flat.time) = (
        options.size.unwrap_or(graph.size),
        options.seed.unwrap_or(graph.seed),
        options.time,
    );
    let mut faults = resolver.prepare(graph);
    let mut linker = Linker::new(search, resolver);
    let linked = linker.link_file(graph, &mut faults).and_then(|top| {
        check_options(&flat)?;
        Ok((top, linker.link_shipped(&feeding_graph(options))?))
    });
    let origins = Origins {
        templates: linker.templates,
        ..Origins::default()
    };
    let mut walk = Walk {
        resolver,
        root_seeds: Seeds::new(flat.seed),
        flat,
        origins,
        expansions: 0,
    };
    faults
        .iter()
        .chain(linked.as_ref().err())
        .for_each(|fault| walk.complain(None, fault, None));
    if let Ok((top, feeding)) = linked {
        walk.top(top, feeding, options);
    }
    Flattened {
        graph: walk.flat,
        origins: walk.origins,
    }
}

fn check_options(flat: &FlatGraph) -> Result<(), Diagnostic> {
    let [width, height] = flat.size;
    if !flat.size.iter().all(|side| (1..=MAX_SIDE).contains(side)) {
        let message = format!(
            "the size {width}x{height} is outside the limit: each side is from 1 to {MAX_SIDE} texels"
        );
        return Err(Diagnostic::error(Code::LIMIT, message));
    }
    if flat.time.is_finite() {
        Ok(())
    } else {
        Err(Diagnostic::error(
            Code::NOT_FINITE,
            "the time is not a finite number",
        ))
    }
}

/// The nodes that feed the author's inputs from outside, with an output for each such input.
fn feeding_graph(options: &FlattenOptions) -> Arc<Graph> {
    let mut graph = Graph::default();
    for (position, (input, given)) in options.inputs.iter().enumerate() {
        if let Given::Node(node, output) = given {
            graph
                .nodes
                .insert(position.to_string().into(), *node.clone());
            graph
                .outputs
                .insert(input.clone(), format!("{position}.{output}").into());
        }
    }
    Arc::new(graph)
}

struct Walk<'a> {
    resolver: &'a mut dyn SubGraphValues,
    root_seeds: Seeds,
    flat: FlatGraph,
    origins: Origins,
    expansions: u64,
}

/// One expansion of one graph.
struct Instance<'a> {
    template: &'a Template,
    /// The sub-graph node that it is the inside of.
    site: Option<u32>,
    first_site: u32,
    settings: &'a [Operand],
    seeds: &'a Seeds,
    seed_port: &'a Port,
    expansion: u64,
    /// Whether its nodes are the author's business. Those that feed inputs from outside are not.
    authored: bool,
}

impl Instance<'_> {
    fn site_of(&self, position: usize) -> Option<u32> {
        self.authored.then_some(self.first_site + position as u32)
    }
}

/// The flat nodes that stand for one node's own faults.
type Faults = Vec<Operand>;

impl Walk<'_> {
    fn top(&mut self, top: usize, feeding: usize, options: &FlattenOptions) {
        // The walk reads the templates while it adds to the origins, so it holds them meanwhile.
        let templates = std::mem::take(&mut self.origins.templates);
        self.origins.top = Some(top);
        let first_sites =
            [top, feeding].map(|template| self.reserve_sites(&templates, template, None));
        let (seeds, seed_port) = (self.root_seeds.clone(), Port::seed());
        let instance = |template: usize, first_site, settings, authored| Instance {
            template: &templates[template],
            site: None,
            first_site,
            settings,
            seeds: &seeds,
            seed_port: &seed_port,
            expansion: 0,
            authored,
        };
        let fed = self.expand(&templates, &instance(feeding, first_sites[1], &[], false));

        let graph = &templates[top].graph;
        for name in options
            .inputs
            .keys()
            .filter(|name| !templates[top].input_positions.contains_key(*name))
        {
            let file = graph.span.source().map_or("the graph".into(), |source| {
                format!("`{}`", source.path().display())
            });
            let error =
                Diagnostic::error(Code::UNKNOWN_PORT, format!("{file} has no input `{name}`"))
                    .on_port(name);
            self.complain(
                None,
                &error.with_suggestion(name, graph.inputs.iter().map(|port| &port.name)),
                None,
            );
        }
        let mut settings = Vec::new();
        for port in &graph.inputs {
            let given = match (
                options.inputs.get(&port.name),
                templates[feeding].graph.outputs.get_index_of(&port.name),
            ) {
                (Some(Given::Value(value)), _) => port.read(value).map(Operand::Constant),
                (_, Some(output)) => Ok(fed[output].clone()),
                _ => Ok(default_operand(port, &port.default_value())),
            };
            // An input that was set wrongly is an error whether or not anything reads it.
            let accepted = given
                .and_then(|operand| self.accept(None, port, operand))
                .unwrap_or_else(|error| {
                    self.complain(None, &error.on_port(&port.name), None);
                    self.push(None, Work::Broken, Vec::new())
                });
            settings.push(self.cross_border(None, port, accepted));
        }
        let outputs = self.expand(&templates, &instance(top, first_sites[0], &settings, true));
        self.flat.outputs = graph.outputs.keys().cloned().zip(outputs).collect();
        self.flat.settings = graph
            .inputs
            .iter()
            .map(|port| port.name.clone())
            .zip(settings)
            .collect();
        self.origins.templates = templates;
    }

    fn reserve_sites(
        &mut self,
        templates: &[Template],
        template: usize,
        parent: Option<u32>,
    ) -> u32 {
        let Origins {
            sites, operands, ..
        } = &mut self.origins;
        let first = sites.len() as u32;
        for (node, linked) in (0..).zip(&templates[template].nodes) {
            let blame = parent.map_or(first + node, |parent| sites[parent as usize].blame);
            sites.push(Site {
                parent,
                blame,
                template: template as u32,
                node,
                first_operand: operands.len() as u32,
                first_child: 0,
            });
            operands.resize(
                operands.len() + linked.input_count() + linked.output_count(),
                Operand::Uv,
            );
        }
        first
    }

    /// Expands every node of an instance, and gives its outputs.
    fn expand(&mut self, templates: &[Template], instance: &Instance) -> Vec<Operand> {
        for &position in &instance.template.order {
            self.node(templates, instance, position);
        }
        let output = |(link, source): (&Result<Link, Diagnostic>, &Name)| match link {
            Ok(link) => self.read(instance, *link),
            Err(error) => self.fail(
                instance.site,
                &error.clone().at(source.span().clone()),
                Vec::new(),
            ),
        };
        instance
            .template
            .outputs
            .iter()
            .zip(instance.template.graph.outputs.values())
            .map(output)
            .collect()
    }

    fn read(&self, instance: &Instance, link: Link) -> Operand {
        match link {
            Link::Input(input) => instance.settings[input as usize].clone(),
            Link::Node { node, output } => {
                let outputs = self.operands(instance, node as usize).start
                    + instance.template.nodes[node as usize].input_count();
                self.origins.operands[outputs + output as usize].clone()
            }
        }
    }

    fn operands(&self, instance: &Instance, position: usize) -> Range<usize> {
        let linked = &instance.template.nodes[position];
        let start =
            self.origins.sites[instance.first_site as usize + position].first_operand as usize;
        start..start + linked.input_count() + linked.output_count()
    }

    fn node(&mut self, templates: &[Template], instance: &Instance, position: usize) {
        let (linked, node) = (
            &instance.template.nodes[position],
            &instance.template.graph.nodes[position],
        );
        let own_site = instance.first_site + position as u32;
        let site = instance.site_of(position);
        let mut faults = Faults::new();
        for fault in &linked.faults {
            self.note(site, fault, &mut faults);
        }
        let (mut inputs, seed) = match &linked.interface {
            Some(interface) => self.inputs(templates, instance, position, interface, &mut faults),
            None => (Vec::new(), None),
        };
        if !linked.stray.is_empty() && !faults.is_empty() {
            let read = linked
                .stray
                .iter()
                .map(|&link| self.read(instance, link))
                .chain(faults)
                .collect();
            faults = vec![self.push(site, Work::Broken, read)];
        }
        let run = match &seed {
            Some(Operand::Constant(Value::Int(seed))) => std::slice::from_ref(seed),
            Some(broken) => {
                faults.push(broken.clone());
                &[]
            }
            None => &linked.typed_seed,
        };

        let ports = linked
            .interface
            .as_ref()
            .map_or(&[][..], |interface| interface.node_type.inputs());
        let primitive =
            linked
                .interface
                .as_ref()
                .and_then(|interface| match &interface.node_type {
                    NodeType::Primitive(primitive)
                        if !node.bypass && primitive.builtin != Some(Builtin::Value) =>
                    {
                        Some(primitive)
                    }
                    _ => None,
                });
        if primitive.is_none() {
            for (input, port) in inputs.iter_mut().zip(ports) {
                *input = self.cross_border(site, port, input.clone());
            }
        }
        let mut outputs = match (primitive, linked.inner, &linked.interface) {
            (Some(primitive), ..) => {
                let seeds = instance.seeds.of_node(run);
                let node = self.flat.push(FlatNode::new(
                    Work::Primitive(primitive.clone()),
                    inputs.clone(),
                    seeds,
                ));
                self.origins.flat_sites.push(site);
                (0..linked.output_count() as u32)
                    .map(|port| Operand::Output { node, port })
                    .collect()
            }
            (_, Some(inner), _) => {
                let first_site = self.reserve_sites(templates, inner, Some(own_site));
                self.origins.sites[own_site as usize].first_child = first_site;
                self.expansions += 1;
                let (template, seeds, expansion) = (
                    &templates[inner],
                    &instance.seeds.inside(run),
                    self.expansions,
                );
                let inside = Instance {
                    template,
                    site,
                    first_site,
                    settings: &inputs,
                    seeds,
                    expansion,
                    ..*instance
                };
                self.expand(templates, &inside)
            }
            (_, _, Some(interface))
                if node.bypass || matches!(interface.node_type, NodeType::Primitive(_)) =>
            {
                passed_through(interface, &inputs)
            }
            _ => {
                let read = inputs
                    .iter()
                    .cloned()
                    .chain(std::mem::take(&mut faults))
                    .collect();
                vec![self.push(site, Work::Broken, read); linked.output_count()]
            }
        };
        if !faults.is_empty() {
            let cause = self.push(site, Work::Broken, faults);
            for output in &mut outputs {
                *output = self.push(site, Work::Poisoned, vec![output.clone(), cause.clone()]);
            }
        }
        let range = self.operands(instance, position);
        self.origins
            .operands
            .splice(range, inputs.into_iter().chain(outputs));
    }

    /// What each port is worth: its wire, a resolver's answer, its typed value or its default. And the seed, unless
    /// that is left to what is typed.
    fn inputs(
        &mut self,
        templates: &[Template],
        instance: &Instance,
        position: usize,
        interface: &Interface,
        faults: &mut Faults,
    ) -> (Vec<Operand>, Option<Operand>) {
        let site = instance.site_of(position);
        let mut answers = self
            .resolve(templates, instance, position, interface, faults)
            .into_iter();
        let mut given = |port: &Port, feed: &Feed, typed: Option<&Value>| {
            if feed.broken {
                answers.next();
                return Some(self.push(
                    site,
                    Work::Broken,
                    faults.first().cloned().into_iter().collect(),
                ));
            }
            let wired = feed.wire.map(|link| self.read(instance, link));
            let operand = wired
                .or(answers.next().flatten())
                .or(typed.cloned().map(Operand::Constant))?;
            Some(
                self.accept(site, port, operand.clone())
                    .unwrap_or_else(|error| {
                        faults.push(self.fail(site, &error.on_port(&port.name), vec![operand]));
                        faults[faults.len() - 1].clone()
                    }),
            )
        };
        let feeds = &instance.template.nodes[position].feeds;
        let inputs = (interface
            .node_type
            .inputs()
            .iter()
            .zip(feeds)
            .zip(&interface.defaults))
        .map(|((port, feed), default)| {
            given(port, feed, feed.typed.as_ref()).unwrap_or_else(|| default_operand(port, default))
        })
        .collect();
        (
            inputs,
            feeds
                .last()
                .and_then(|feed| given(instance.seed_port, feed, None)),
        )
    }

    /// Asks the resolver about a node's claims. Gives an entry for each port, or none if there are no claims.
    fn resolve(
        &mut self,
        templates: &[Template],
        instance: &Instance,
        position: usize,
        interface: &Interface,
        faults: &mut Faults,
    ) -> Vec<Option<Operand>> {
        let NodeTemplate {
            feeds, typed_seed, ..
        } = &instance.template.nodes[position];
        let nodes = &instance.template.graph.nodes;
        let (id, node) = (&nodes.keys()[position], &nodes[position]);
        let ports = interface
            .node_type
            .inputs()
            .iter()
            .chain([instance.seed_port]);
        let claims: Vec<Claim> = (ports.zip(feeds))
            .filter_map(|(port, feed)| {
                let (key, value) = node.values.get_index(feed.claim? as usize)?;
                Some(Claim::new(port, feed.typed.as_ref(), key, value))
            })
            .collect();
        if claims.is_empty() {
            return Vec::new();
        }
        let own_site = instance.first_site + position as u32;
        let written = |site: u32| {
            let site = self.origins.sites[site as usize];
            templates[site.template as usize]
                .graph
                .nodes
                .get_index(site.node as usize)
        };
        let scope = SubGraphScope {
            template: instance.template,
            flat: &self.flat,
            settings: instance.settings,
            type_name: instance
                .site
                .and_then(written)
                .map(|(_, node)| &node.type_name),
            expansion: instance.expansion,
            node: (id, node),
            seeds: &instance.seeds.of_node(typed_seed),
            blame: written(self.origins.sites[own_site as usize].blame).map_or(id, |(id, _)| id),
            broken_reads: Default::default(),
        };
        let answers = self.resolver.resolve(&scope, &claims);
        let broken_reads = scope.broken_reads.into_inner();

        let site = instance.site_of(position);
        let offered = |port: &str| {
            let index = interface
                .input_positions
                .get(port)
                .copied()
                .or((port == "seed").then_some(feeds.len() - 1))?;
            Some((index, feeds[index].claim? as usize))
        };
        let mut operands = vec![None; feeds.len()];
        for (port, value) in answers.values {
            match offered(&port).filter(|&(index, _)| operands[index].is_none()) {
                Some((index, key)) => {
                    // A path that a resolver makes up is relative to the file that holds its key.
                    let placed = |text: &Name| {
                        Name::new(text.as_str(), text.span().or(node.values[key].span()))
                    };
                    operands[index] = Some(Operand::Constant(if let Value::Text(text) = &value {
                        Value::Text(placed(text))
                    } else {
                        value
                    }));
                }
                None => {
                    let why = if offered(&port).is_some() {
                        "more than once"
                    } else {
                        "although it was not asked to"
                    };
                    let error = Diagnostic::error(
                        Code::BAD_RESOLVER,
                        format!("a resolver answered for `{port}` {why}"),
                    );
                    self.note(
                        site,
                        &error
                            .on_port(&port)
                            .with_help("this is a fault in the host's resolver"),
                        faults,
                    );
                }
            }
        }
        for complaint in &answers.complaints {
            self.note(site, complaint, faults);
            if let Some((index, _)) = complaint
                .port()
                .and_then(offered)
                .filter(|_| complaint.is_error())
            {
                operands[index] = faults.last().cloned();
            }
        }
        if !broken_reads.is_empty() {
            let cause = self.push(site, Work::Broken, broken_reads);
            let left_out = operands
                .iter_mut()
                .zip(feeds)
                .filter(|(operand, feed)| operand.is_none() && feed.claim.is_some());
            left_out.for_each(|(operand, _)| *operand = Some(cause.clone()));
        }
        operands
    }

    /// Converts and clamps a constant, and refuses an image where only a constant will do.
    fn accept(
        &mut self,
        site: Option<u32>,
        port: &Port,
        operand: Operand,
    ) -> Result<Operand, Diagnostic> {
        match operand {
            Operand::Constant(value) => {
                let (value, warning) = port.clamp(port.convert(value)?);
                warning
                    .into_iter()
                    .for_each(|warning| self.complain(site, &warning.on_port(&port.name), None));
                Ok(Operand::Constant(value))
            }
            _ if port.needs_constant() && !is_broken(&self.flat, &operand) => {
                Err(Diagnostic::error(
                    Code::NEEDS_CONSTANT,
                    format!("`{}` needs a constant, but is given an image", port.name),
                )
                .with_help(format!(
                    "type a value, or compute one with an expression under the key `\"={}\"`",
                    port.name
                )))
            }
            _ => Ok(operand),
        }
    }

    /// Keeps the conversion of an image that enters a port of something which will not be in the flat graph.
    fn cross_border(&mut self, site: Option<u32>, port: &Port, operand: Operand) -> Operand {
        let known = match operand {
            Operand::Uv => Kind::Vec2,
            Operand::Output { node, port: output } => match &self.flat[node].work {
                Work::Primitive(primitive) => primitive.kernel.outputs[output as usize].kind,
                Work::Convert(_, kind) => *kind,
                _ => port.kind,
            },
            _ => port.kind,
        };
        if known == port.kind || port.kind == Kind::Any {
            return operand;
        }
        self.push(
            site,
            Work::Convert(port.name.clone(), port.kind),
            vec![operand],
        )
    }

    fn push(&mut self, site: Option<u32>, work: Work, inputs: Vec<Operand>) -> Operand {
        let node = self
            .flat
            .push(FlatNode::new(work, inputs, self.root_seeds.clone()));
        self.origins.flat_sites.push(site);
        Operand::Output { node, port: 0 }
    }

    fn complain(&mut self, site: Option<u32>, diagnostic: &Diagnostic, flat: Option<u32>) {
        self.origins
            .complaints
            .add(&self.origins.sites, diagnostic, Occurrence { site, flat });
    }

    /// Records an error, and gives the broken flat node that stands for it.
    fn fail(&mut self, site: Option<u32>, error: &Diagnostic, read: Vec<Operand>) -> Operand {
        self.complain(site, error, Some(self.flat.nodes.len() as u32));
        self.push(site, Work::Broken, read)
    }

    fn note(&mut self, site: Option<u32>, diagnostic: &Diagnostic, faults: &mut Faults) {
        match diagnostic.is_error() {
            true => faults.push(self.fail(site, diagnostic, Vec::new())),
            false => self.complain(site, diagnostic, None),
        }
    }
}

fn default_operand(port: &Port, default: &Value) -> Operand {
    if port.defaults_to_uv {
        Operand::Uv
    } else {
        Operand::Constant(default.clone())
    }
}

/// The outputs of a bypassed node or a `value` node: each is the input of the same name, or else the first.
fn passed_through(interface: &Interface, inputs: &[Operand]) -> Vec<Operand> {
    let input = |output: &Name| inputs.get(interface.passed_input(output));
    interface
        .outputs
        .iter()
        .map(|output| {
            input(output)
                .cloned()
                .unwrap_or(Operand::Constant(Value::Float(0.0)))
        })
        .collect()
}

//! Where every flat node came from, and the one place where faults become diagnostics.

use crate::template::{NodeTemplate, Template};
use std::collections::HashMap;
use texgraph_graph_model::{
    Code, Diagnostic, FlatDiagnostic, Graph, Name, Node, NodeType, Operand, Severity, Span,
};

const MOST_DIAGNOSTICS: usize = 1000;

/// The way back from a flat graph to what its author wrote.
#[derive(Default)]
pub struct Origins {
    pub(crate) templates: Vec<Template>,
    /// One for each node of each instance. An instance's are together, in its graph's order, the author's first.
    pub(crate) sites: Vec<Site>,
    pub(crate) top: Option<usize>,
    /// For each site: its inputs, and then its outputs.
    pub(crate) operands: Vec<Operand>,
    /// The site of each flat node. Those that stand for the author's inputs and outputs have none.
    pub(crate) flat_sites: Vec<Option<u32>>,
    pub(crate) complaints: Complaints,
}

#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) parent: Option<u32>,
    /// The site of the outermost node around it, which may be itself.
    pub(crate) blame: u32,
    pub(crate) template: u32,
    pub(crate) node: u32,
    pub(crate) first_operand: u32,
    /// For an inlined sub-graph, the site of its first node.
    pub(crate) first_child: u32,
}

/// Complaints, each kept once per place and blamed node however often it is met.
#[derive(Clone, Default)]
pub(crate) struct Complaints {
    positions: HashMap<(Span, Option<u32>, Code, String), usize>,
    list: Vec<(Diagnostic, Vec<Occurrence>)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Occurrence {
    pub(crate) site: Option<u32>,
    /// The flat node that it breaks. With none, its severity does not depend on what is needed.
    pub(crate) flat: Option<u32>,
}

impl Complaints {
    pub(crate) fn add(&mut self, sites: &[Site], diagnostic: &Diagnostic, occurrence: Occurrence) {
        let site = occurrence.site.map(|site| sites[site as usize]);
        let mut detail = diagnostic.port().unwrap_or_default().to_owned();
        if diagnostic.span().source().is_none() {
            // Until it has a span, its place is its node, or failing that its words.
            detail += &site.map_or(diagnostic.message().into(), |site| {
                format!(" {} {}", site.template, site.node)
            });
        }
        let key = (
            diagnostic.span().clone(),
            site.map(|site| site.blame),
            diagnostic.code(),
            detail,
        );
        let position = *self.positions.entry(key).or_insert(self.list.len());
        if position == self.list.len() {
            self.list.push((diagnostic.clone(), Vec::new()));
        }
        let occurrences = &mut self.list[position].1;
        if occurrences.is_empty() || occurrence.flat.is_some() {
            occurrences.push(occurrence);
        }
    }
}

/// One node in one instance, with what its ports came to.
#[derive(Clone, Copy)]
pub struct ResolvedNode<'a> {
    linked: &'a NodeTemplate,
    operands: &'a [Operand],
}

impl<'a> ResolvedNode<'a> {
    /// Its type, if that was found. An `expr` node's has the ports that the node gives it.
    pub fn node_type(&self) -> Option<&'a NodeType> {
        self.linked
            .interface
            .as_ref()
            .map(|interface| &interface.node_type)
    }

    /// What feeds each of the type's inputs.
    pub fn inputs(&self) -> &'a [Operand] {
        &self.operands[..self.linked.input_count()]
    }

    /// What each of the type's outputs is.
    pub fn outputs(&self) -> &'a [Operand] {
        &self.operands[self.linked.input_count()..][..self.linked.output_count()]
    }
}

impl Origins {
    /// Every complaint, from flattening and from later stages' `faults`, on the nodes that the author can select.
    ///
    /// A fault that breaks only flat nodes which are not `needed` is a warning. Errors come first.
    pub fn report(
        &self,
        faults: &[FlatDiagnostic],
        needed: impl Fn(usize) -> bool,
    ) -> Vec<Diagnostic> {
        let mut complaints = self.complaints.clone();
        for fault in faults {
            let site = fault
                .node
                .and_then(|node| *self.flat_sites.get(node.index())?);
            complaints.add(
                &self.sites,
                &fault.diagnostic,
                Occurrence {
                    site,
                    flat: fault.node.map(|node| node.index() as u32),
                },
            );
        }
        let mut chosen: Vec<_> = (complaints.list.into_iter())
            .map(|(diagnostic, occurrences)| {
                match occurrences
                    .iter()
                    .find(|occurrence| occurrence.flat.is_none_or(|flat| needed(flat as usize)))
                {
                    Some(occurrence) => (diagnostic, occurrence.site),
                    None => (
                        diagnostic.with_severity(Severity::Warning),
                        occurrences[0].site,
                    ),
                }
            })
            .map(|(diagnostic, site)| (self.place(site, diagnostic), site))
            .collect();
        chosen.sort_by_key(|(diagnostic, site)| {
            let blame = site.map(|site| self.sites[site as usize].blame);
            (
                !diagnostic.is_error(),
                blame,
                diagnostic.span().range().start,
            )
        });
        chosen
            .into_iter()
            .take(MOST_DIAGNOSTICS)
            .map(|(diagnostic, site)| self.blame(site, diagnostic))
            .collect()
    }

    /// A complaint about one flat node, as one about the node that the author can select.
    pub fn locate(&self, fault: FlatDiagnostic) -> Diagnostic {
        let site = fault
            .node
            .and_then(|node| *self.flat_sites.get(node.index())?);
        self.blame(site, self.place(site, fault.diagnostic))
    }

    /// The ids that lead from the author's canvas to a flat node.
    pub fn path(&self, flat_node: usize) -> Vec<Name> {
        self.site_path(self.flat_sites.get(flat_node).copied().flatten())
    }

    /// The node that these ids lead to from the author's canvas.
    pub fn node<T: AsRef<str>>(&self, path: &[T]) -> Option<ResolvedNode<'_>> {
        let (id, instance) = path.split_last()?;
        let (template, first_site) = self.enter(instance)?;
        let position = template.graph.nodes.get_index_of(id.as_ref())?;
        let first_operand = self.sites[first_site + position].first_operand as usize;
        Some(ResolvedNode {
            linked: &template.nodes[position],
            operands: &self.operands[first_operand..],
        })
    }

    /// The graph inside the instance that these ids lead to, which for none is the author's.
    pub fn graph<T: AsRef<str>>(&self, instance: &[T]) -> Option<&Graph> {
        self.enter(instance).map(|(template, _)| &*template.graph)
    }

    fn enter<T: AsRef<str>>(&self, instance: &[T]) -> Option<(&Template, usize)> {
        instance.iter().try_fold(
            (&self.templates[self.top?], 0),
            |(template, first_site), id| {
                let position = template.graph.nodes.get_index_of(id.as_ref())?;
                Some((
                    &self.templates[template.nodes[position].inner?],
                    self.sites[first_site + position].first_child as usize,
                ))
            },
        )
    }

    fn written(&self, site: u32) -> (&Name, &Node) {
        let site = self.sites[site as usize];
        let nodes = &self.templates[site.template as usize].graph.nodes;
        nodes
            .get_index(site.node as usize)
            .expect("a site is made only for a node of its template")
    }

    fn site_path(&self, site: Option<u32>) -> Vec<Name> {
        let sites = std::iter::successors(site, |&site| self.sites[site as usize].parent);
        let mut path: Vec<Name> = sites.map(|site| self.written(site).0.clone()).collect();
        path.reverse();
        path
    }

    fn blame(&self, site: Option<u32>, diagnostic: Diagnostic) -> Diagnostic {
        if site.is_some() {
            diagnostic.with_path(self.site_path(site))
        } else {
            diagnostic
        }
    }

    /// Gives a diagnostic with no span that of whatever feeds its port, or else that of its node's id.
    fn place(&self, site: Option<u32>, diagnostic: Diagnostic) -> Diagnostic {
        let Some(site) = site.filter(|_| diagnostic.span().source().is_none()) else {
            return diagnostic;
        };
        let (id, node) = self.written(site);
        let site = self.sites[site as usize];
        let linked = &self.templates[site.template as usize].nodes[site.node as usize];
        let fed_by = diagnostic.port().and_then(|port| {
            let position = linked
                .interface
                .as_ref()?
                .input_positions
                .get(port)
                .copied();
            let feed = &linked.feeds[position.unwrap_or(linked.feeds.len() - 1)];
            let wire = node
                .wires
                .get(port)
                .or(feed.wire.and(node.wires.get("*")))
                .map(Name::span);
            let value = feed
                .claim
                .map(|key| &node.values[key as usize])
                .or(node.values.get(port));
            wire.or(value.map(|value| value.span()))
        });
        diagnostic.at(fed_by.map_or(id.span().clone(), |span| span.or(id.span())))
    }
}

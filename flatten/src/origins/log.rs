//! Collects diagnostics, keeping one of each however many instances meet it.

use super::Sites;
use crate::ids::{NodeId, SiteId, TemplateId};
use texgraph_graph_model::{
    Code, Diagnostic, FlatDiagnostic, FlatNodeId, IndexMap, Severity, Span,
};

/// Diagnostics in the order that they were first met.
#[derive(Clone, Default)]
pub(crate) struct Log(IndexMap<Key, Entry>);

/// One time that a diagnostic was met.
#[derive(Clone, Copy)]
pub(crate) struct Occurrence {
    /// `None` where no node that the author wrote is to blame.
    pub(crate) site: Option<SiteId>,
    /// The flat node that it breaks. With none, its severity does not depend on what is needed.
    pub(crate) flat_node: Option<FlatNodeId>,
}

/// Diagnostics with equal keys count as one, even if their messages quote different values.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    code: Code,
    port: String,
    location: Location,
    /// An error inside a sub-graph is shown once for each node on the author's canvas that has it.
    outermost: Option<SiteId>,
}

/// The best that is known of where a diagnostic is written.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Location {
    Span(Span),
    Node(TemplateId, NodeId),
    Unknown { message: String },
}

#[derive(Clone)]
struct Entry {
    diagnostic: Diagnostic,
    /// The first, and every later one that breaks a flat node.
    occurrences: Vec<Occurrence>,
}

impl Log {
    pub(crate) fn add(&mut self, sites: &Sites, diagnostic: &Diagnostic, occurrence: Occurrence) {
        let site = occurrence.site.map(|site| sites[site]);
        let location = if diagnostic.span().source().is_some() {
            Location::Span(diagnostic.span().clone())
        } else if let Some(site) = site {
            Location::Node(site.template, site.node)
        } else {
            let message = diagnostic.message().to_owned();
            Location::Unknown { message }
        };
        let key = Key {
            code: diagnostic.code(),
            port: diagnostic.port().unwrap_or_default().to_owned(),
            location,
            outermost: site.map(|site| site.outermost),
        };
        let entry = self.0.entry(key).or_insert_with(|| Entry {
            diagnostic: diagnostic.clone(),
            occurrences: Vec::new(),
        });
        if entry.occurrences.is_empty() || occurrence.flat_node.is_some() {
            entry.occurrences.push(occurrence);
        }
    }

    /// Adds what was found in the finished flat graph.
    pub(crate) fn add_flat(&mut self, sites: &Sites, found: &[FlatDiagnostic]) {
        for FlatDiagnostic { node, diagnostic } in found {
            let occurrence = Occurrence {
                site: node.and_then(|node| sites.of_flat_node(node)),
                flat_node: *node,
            };
            self.add(sites, diagnostic, occurrence);
        }
    }

    /// Each diagnostic with the site of its first occurrence that matters. One that breaks only
    /// flat nodes which are not `needed` becomes a warning.
    pub(super) fn weigh(
        self,
        needed: impl Fn(FlatNodeId) -> bool,
    ) -> impl Iterator<Item = (Diagnostic, Option<SiteId>)> {
        self.0.into_values().map(move |entry| {
            let matters = |occurrence: &&Occurrence| occurrence.flat_node.is_none_or(&needed);
            match entry.occurrences.iter().find(matters) {
                Some(occurrence) => (entry.diagnostic, occurrence.site),
                None => {
                    let warning = entry.diagnostic.with_severity(Severity::Warning);
                    (warning, entry.occurrences[0].site)
                }
            }
        })
    }
}

//! Links what a node's claims name in its graph, so that those nodes are expanded before it.

use super::{Linker, sources};
use crate::Claim;
use crate::ids::NodeId;
use crate::template::{Reference, Template};

impl Linker<'_, '_> {
    /// Fills in the references of a node whose ports have been fed. One that leads nowhere breaks its
    /// port.
    pub(super) fn link_references(&mut self, template: &mut Template, id: NodeId) {
        let linked = &template.nodes[id];
        let ports = linked.inputs().iter().chain(self.common_ports.all());
        let mut references = Vec::new();
        let mut errors = Vec::new();
        for (port, (input, feed)) in ports.zip(linked.feeds.iter()) {
            let Some(key) = feed.claim else { continue };
            let (key, value) = template.entry(id, key);
            let claim = Claim::new(port, feed.typed.as_ref(), key, value);
            for source in self.resolver.sources(&template.graph, &claim) {
                match sources::link(template, &source, &mut self.suggestions) {
                    Ok(link) => references.push(Reference {
                        input,
                        source,
                        link,
                    }),
                    Err(error) => {
                        errors.push((input, error.on_port(&port.name).at(value.span().clone())));
                    }
                }
            }
        }

        let linked = &mut template.nodes[id];
        linked.references = references;
        for (input, error) in errors {
            linked.feeds[input].break_off();
            linked.diagnostics.push(error);
        }
    }
}

//! The ports of `expr` nodes, which depend on each node's code.

use super::Linker;
use crate::template::{Interface, Template};
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, Kernel, Kind, Name, Node, NodeType, Port, StarWire};

/// The code of an `expr` node that types none.
const DEFAULT_CODE: &str = "0";

impl Linker<'_, '_> {
    /// Gives each `expr` node an interface of its own, with a port for each free name that the node
    /// feeds. The other free names are left to the compiler, which knows `uv` and `time`.
    pub(super) fn give_expressions_ports(
        &mut self,
        template: &mut Template,
    ) -> Result<(), Diagnostic> {
        for id in template.nodes.ids() {
            let interface = template.nodes[id].interface.as_deref();
            let Some(shared) = interface.and_then(Interface::as_expression) else {
                continue;
            };
            let node = template.written(id);
            let names = self.candidate_names(node);
            let stars = node.star_wires();

            // Each name is tried against each key that is not one, and each wire such as `*`.
            let is_typed = |name: &&String| node.values.contains_key(name.as_str());
            let other_keys = node.values.len() - names.iter().filter(is_typed).count();
            let pairs = (other_keys + stars.len()) as u64 * names.len() as u64;
            self.spend_linking_work(pairs, template.name(id))?;

            let mut kernel = Kernel::clone(&shared.kernel);
            for name in names.into_iter().filter(|name| name != "code") {
                let port = Port::new(name, Kind::Any);
                let offers = |&wire: &StarWire| star_offers(template, wire, &port.name);
                if self.is_fed_by_name(node, &port) || stars.iter().any(offers) {
                    kernel.inputs.push(port);
                }
            }
            let mut own = shared.clone();
            own.kernel = Arc::new(kernel);
            template.nodes[id].interface = Some(Interface::new(NodeType::Primitive(Arc::new(own))));
        }
        Ok(())
    }

    /// The free names in a node's code. Code that does not parse is reported by the compiler, and
    /// until then every wire is taken to be meant for it.
    fn candidate_names(&self, node: &Node) -> Vec<String> {
        let code = match node.values.get("code") {
            Some(code) => code.as_text(),
            None => Some(DEFAULT_CODE),
        };
        if let Some(names) = code.and_then(|code| self.search.catalog.free_names(code)) {
            return names;
        }
        let wired = node.wires.keys().filter(|name| !name.ends_with('*'));
        wired.map(Name::to_string).collect()
    }

    fn is_fed_by_name(&self, node: &Node, port: &Port) -> bool {
        let is_claimed = |key: &Name| self.resolver.claims(port, key);
        node.wires.contains_key(&port.name)
            || node.values.contains_key(&port.name)
            || node.values.keys().any(is_claimed)
    }
}

/// Whether a wire such as `*` comes from a node that has an output for this input.
fn star_offers(template: &Template, wire: StarWire, input: &str) -> bool {
    let source = wire.node().and_then(|id| template.find_node(id));
    let (Some(source), Some(output)) = (source, wire.output_for(input)) else {
        return false;
    };
    match &template.nodes[source].interface {
        Some(interface) => interface.output_ids.contains_key(output),
        // A node of no known type might have any output, and has an error of its own.
        None => true,
    }
}

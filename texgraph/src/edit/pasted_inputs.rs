//! Bringing along the inputs that pasted nodes use.

use super::{Edit, free_name};
use std::collections::HashSet;
use texgraph_graph_model::{Diagnostic, Endpoint, Graph, Name, Port};

impl Edit<'_> {
    /// A graph that is about to be pasted, with only the inputs that its nodes use, each under the
    /// name that it is to have here.
    pub(super) fn with_inputs_for_here(&mut self, pasted: Graph) -> Result<Graph, Diagnostic> {
        let mut other = Edit::new(self.session, pasted);
        let used = other.with_references(|other| Ok(other.names_in_use()))?;
        let mut pasted = other.into_file();
        pasted.inputs.retain(|port| used.contains(&port.name));
        for port in &mut pasted.inputs {
            // The condition is about other inputs, which may have stayed behind.
            port.shown_if = None;
        }

        for port in pasted.inputs.clone() {
            let is_siblings = |name: &str| used.contains(name) || pasted.input(name).is_some();
            let name = free_name(&port.name, |name| {
                port.name != name && is_siblings(name) || !self.can_stand_for(name, &port)
            });
            let mut other = Edit::new(self.session, pasted);
            other.rename_input(&port.name, &name)?;
            pasted = other.into_file();
        }
        Ok(pasted)
    }

    /// Adds those of the inputs that this graph lacks.
    pub(super) fn add_missing_inputs(&mut self, inputs: Vec<Port>) -> Result<(), Diagnostic> {
        for port in inputs {
            if self.graph().input(&port.name).is_none() {
                self.add_input(port)?;
            }
        }
        Ok(())
    }

    /// The inputs that the nodes' wires come from, and the names that their keys read.
    fn names_in_use(&self) -> HashSet<Name> {
        let mut names = HashSet::new();
        for (id, node) in &self.graph().nodes {
            // A broken node can be pasted too, and reports what it lacks.
            for reader in self.readers(id, node).unwrap_or_default() {
                names.extend(reader.names);
            }
            for source in node.wires.values() {
                if let Endpoint::Input(input) = Endpoint::parse(source) {
                    names.insert(input.into());
                }
            }
        }
        names
    }

    /// Whether a name is free for a pasted input, or is that of an input which can take its place.
    fn can_stand_for(&self, name: &str, pasted: &Port) -> bool {
        let Some(own) = self.graph().input(name) else {
            return self.check_new_input(name).is_ok();
        };
        let is_alike = own.kind == pasted.kind && own.options == pasted.options;
        // Under another name it must have the default too, as one from an earlier paste has.
        is_alike && (own.name == pasted.name || own.default == pasted.default)
    }
}

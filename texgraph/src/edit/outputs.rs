//! Making, renaming and removing a graph's outputs.

use super::{Edit, refusal, rename_key, sources};
use texgraph_graph_model::{Diagnostic, Graph, Name, Port};

impl Edit<'_> {
    /// Adds an output, or gives one another source.
    pub fn set_output(&mut self, name: &str, source: &str) -> Result<(), Diagnostic> {
        self.check_source(source)?;
        self.graph_mut().outputs.insert(name.into(), source.into());
        Ok(())
    }

    /// Renames an output and, for a sub-graph, the wires that read it from every instance in the
    /// file.
    pub fn rename_output(&mut self, name: &str, new_name: &str) -> Result<(), Diagnostic> {
        self.spell_out_outputs();
        let outputs = &self.graph().outputs;
        if !outputs.contains_key(name) {
            return Err(refusal(format!("there is no output `{name}`"))
                .with_suggestion(name, outputs.keys()));
        }
        if new_name == name {
            return Ok(());
        }
        if new_name.is_empty() || outputs.contains_key(new_name) {
            return Err(refusal(format!(
                "`{name}` needs a name that no other output has"
            )));
        }
        self.in_every_user(|edit, type_name| {
            edit.with_references(|edit| edit.follow_output(type_name, name, new_name))
        })?;
        let graph = self.graph_mut();
        rename_key(&mut graph.outputs, name, new_name);
        rename_key(&mut graph.usages, name, new_name);
        let materials = graph.materials.values_mut();
        let of_materials =
            materials.flat_map(|material| material.maps.values_mut().chain(&mut material.others));
        for output in graph.default_outputs.iter_mut().chain(of_materials) {
            if *output == name {
                *output = new_name.into();
            }
        }
        Ok(())
    }

    /// Points the wires that read an output of a type's instances at its new name.
    pub(super) fn follow_output(
        &mut self,
        type_name: &Name,
        name: &str,
        new_name: &str,
    ) -> Result<(), Diagnostic> {
        let nodes = self.graph().nodes.clone();
        let is_instance = |id: &str| {
            nodes
                .get(id)
                .is_some_and(|node| node.type_name == *type_name)
        };

        // A `*` wire goes by names, so it would lose this output or gain it.
        let mut readers = Vec::new();
        for (id, node) in &nodes {
            for wire in node.star_wires() {
                let has_either_name = |port: &Port| {
                    let output = wire.output_for(&port.name);
                    output == Some(name) || output == Some(new_name)
                };
                if self
                    .ports(node)
                    .is_ok_and(|ports| ports.iter().any(has_either_name))
                {
                    readers.push((id.as_str(), wire.node()));
                }
            }
        }
        self.spell_out_stars(|reader, from| {
            is_instance(from) && reader.is_none_or(|id| readers.contains(&(id, Some(from))))
        })?;
        for source in sources(self.graph_mut()) {
            if let Some((id, port)) = source.split_once('.')
                && port == name
                && is_instance(id)
            {
                *source = format!("{id}.{new_name}").into();
            }
        }
        Ok(())
    }

    /// Removes an output.
    pub fn remove_output(&mut self, name: &str) -> Result<(), Diagnostic> {
        if !name.ends_with('*') {
            self.spell_out_outputs();
        }
        let graph = self.graph_mut();
        if graph.outputs.shift_remove(name).is_none() {
            return Err(refusal(format!("there is no output `{name}`")));
        }
        forget_removed_outputs(graph);
        Ok(())
    }
}

/// Takes the outputs that are gone out of the lists that name them.
pub(super) fn forget_removed_outputs(graph: &mut Graph) {
    // Any name may be among those that a star stands for.
    if graph.has_star_outputs() {
        return;
    }
    let exists = |name: &Name| graph.outputs.contains_key(name);
    graph.default_outputs.retain(exists);
    graph.usages.retain(|output, _| exists(output));
    for material in graph.materials.values_mut() {
        material.retain_outputs(exists);
    }
}

//! Making, renaming and removing a graph's inputs.

use super::keys::{Replacement, describe};
use super::{Edit, refusal, rename_key, sources};
use texgraph_flatten::SubGraphValues;
use texgraph_graph_model::{Diagnostic, Name, Port};

impl Edit<'_> {
    pub(super) fn input_position(&self, name: &str) -> Result<usize, Diagnostic> {
        let inputs = &self.graph().inputs;
        let unknown = || {
            refusal(format!("there is no input `{name}`"))
                .with_suggestion(name, inputs.iter().map(|port| &port.name))
        };
        inputs
            .iter()
            .position(|port| port.name == name)
            .ok_or_else(unknown)
    }

    /// Refuses a name that is taken, or that would hide one which a key already reads, such as `time`.
    fn check_new_input(&self, name: &str) -> Result<(), Diagnostic> {
        if name.is_empty() || name == "seed" || name == "*" || self.graph().input(name).is_some() {
            return Err(refusal(format!(
                "an input cannot be called `{name}`: that name is taken"
            )));
        }
        let mut readers = self
            .graph()
            .nodes
            .iter()
            .flat_map(|(id, node)| self.readers(id, node).unwrap_or_default());
        match readers
            .find(|reader| reader.reads(name))
            .filter(|_| ["time", "resolution", "pi", "tau"].contains(&name))
        {
            Some(reader) => Err(refusal(format!(
                "an input called `{name}` would hide the `{name}` that {} reads",
                reader.describe()
            ))),
            None => Ok(()),
        }
    }

    /// Adds an input at the end.
    pub fn add_input(&mut self, port: Port) -> Result<(), Diagnostic> {
        self.check_new_input(&port.name)?;
        self.graph_mut().inputs.push(port);
        Ok(())
    }

    /// Removes an input, and the wires and outputs that read it.
    pub fn remove_input(&mut self, name: &str) -> Result<(), Diagnostic> {
        let (position, source) = (self.input_position(name)?, format!("${name}"));
        let graph = self.graph_mut();
        graph.inputs.remove(position);
        graph
            .nodes
            .values_mut()
            .for_each(|node| node.wires.retain(|_, wire| *wire != source.as_str()));
        graph.outputs.retain(|_, wire| *wire != source.as_str());
        Ok(())
    }

    /// Makes a new input like a node's port, with that port's value as its default, and wires it to the port.
    pub fn expose(&mut self, node: &str, port: &str, input: &str) -> Result<(), Diagnostic> {
        self.preserving(|edit, _| {
            let (declared, written) = (edit.port(node, port)?, edit.node(node)?);
            if written.wires.contains_key(port) {
                return Err(refusal(format!("`{port}` of `{node}` has a wire"))
                    .with_help("remove the wire first"));
            }
            if let Some(key) = edit.session.keys_of(written, &declared).first() {
                return Err(
                    refusal(format!("{} speaks for that port", describe(node, key)))
                        .with_help("replace it by a typed value first"),
                );
            }
            let mut exposed = Port::new(input, declared.kind);
            exposed.default = written
                .values
                .get(port)
                .map(|value| declared.read(value))
                .transpose()?
                .map(|value| declared.clamp(value).0);
            exposed.defaults_to_uv = declared.defaults_to_uv && exposed.default.is_none();
            exposed.default = exposed.default.or(declared.default);
            (exposed.min, exposed.max, exposed.slider, exposed.options) = (
                declared.min,
                declared.max,
                declared.slider,
                declared.options,
            );
            (exposed.constant, exposed.unit, exposed.doc) =
                (declared.constant, declared.unit, declared.doc);
            edit.add_input(exposed)?;
            edit.remove_value(node, port)?;
            edit.connect(&format!("${input}"), node, port)
        })
    }

    /// Renames an input in every wire and key that reads it and, for a sub-graph, on every instance in the file.
    pub fn rename_input(&mut self, name: &str, new_name: &str) -> Result<(), Diagnostic> {
        let position = self.input_position(name)?;
        if name == new_name {
            return Ok(());
        }
        self.check_new_input(new_name)?;
        self.preserving(|edit, suspects| {
            for (id, node) in edit.graph().nodes.clone() {
                for reader in edit
                    .readers(&id, &node)?
                    .iter()
                    .filter(|reader| reader.reads(name))
                {
                    let value = edit.rewritten(reader, |read| {
                        Ok((read == name).then(|| Replacement::name(new_name)))
                    })?;
                    edit.set_value(&id, &reader.key, value)?;
                }
            }
            let old = edit.graph().inputs[position].clone();
            let mut new = old.clone();
            new.name = new_name.into();
            if let Some(subgraph) = edit.subgraph {
                let type_name = edit.file.subgraphs.keys()[subgraph].clone();
                for owner in (0..edit.file.subgraphs.len()).map(Some).chain([None]) {
                    edit.subgraph = owner;
                    edit.rename_on_instances(&type_name, &old, &new, suspects)?;
                }
                edit.subgraph = Some(subgraph);
            }
            let (graph, source) = (edit.graph_mut(), format!("${name}"));
            sources(graph)
                .filter(|wire| **wire == source.as_str())
                .for_each(|wire| *wire = format!("${new_name}").into());
            graph.inputs[position] = new;
            Ok(())
        })
    }

    fn rename_on_instances(
        &mut self,
        type_name: &Name,
        old: &Port,
        new: &Port,
        suspects: &mut Vec<String>,
    ) -> Result<(), Diagnostic> {
        let instances = self
            .graph()
            .nodes
            .iter()
            .filter(|(_, node)| node.type_name == *type_name);
        for id in instances.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            // A `*` goes by name, so it would lose this port or gain it.
            self.spell_out_star(&id)?;
            for key in self.session.keys_of(self.node(&id)?, old) {
                let renamed = key
                    .rsplit_once(old.name.as_str())
                    .map_or(key.to_string(), |(before, after)| {
                        format!("{before}{}{after}", new.name)
                    });
                if !self.session.resolvers.claims(new, &renamed) {
                    return Err(refusal(format!(
                        "{} cannot be carried over: no resolver claims `{renamed}`",
                        describe(&id, &key)
                    )));
                }
                suspects.extend((!key.starts_with('=')).then(|| describe(&id, &key)));
                rename_key(&mut self.node_mut(&id)?.values, &key, &renamed);
            }
            let node = self.node_mut(&id)?;
            rename_key(&mut node.wires, &old.name, &new.name);
            rename_key(&mut node.values, &old.name, &new.name);
        }
        Ok(())
    }
}

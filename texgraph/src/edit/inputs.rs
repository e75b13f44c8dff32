//! Making, renaming and removing a graph's inputs.

use super::keys::{Replacement, describe};
use super::{Edit, conditions, refusal, rename_key, sources};
use texgraph_flatten::SubGraphValues;
use texgraph_graph_model::{Diagnostic, Name, Port};

/// What a key can read without an input of that name.
const BUILT_IN_NAMES: [&str; 5] = ["time", "resolution", "iteration", "pi", "tau"];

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

    /// Refuses a name that is taken, or that would hide one which a key already reads, such as
    /// `time`.
    pub(super) fn check_new_input(&self, name: &str) -> Result<(), Diagnostic> {
        if name.is_empty() || name == "seed" || name == "*" || self.graph().input(name).is_some() {
            return Err(refusal(format!(
                "an input cannot be called `{name}`: that name is taken"
            )));
        }
        if !BUILT_IN_NAMES.contains(&name) {
            return Ok(());
        }
        for (id, node) in &self.graph().nodes {
            let readers = self.readers(id, node).unwrap_or_default();
            if let Some(reader) = readers.iter().find(|reader| reader.reads(name)) {
                let key = reader.describe();
                return Err(refusal(format!(
                    "an input called `{name}` would hide the `{name}` that {key} reads"
                )));
            }
        }
        Ok(())
    }

    /// Adds an input at the end.
    pub fn add_input(&mut self, port: Port) -> Result<(), Diagnostic> {
        self.check_new_input(&port.name)?;
        self.graph_mut().inputs.push(port);
        Ok(())
    }

    /// Removes an input, the wires and outputs that read it, its values in variants, and each
    /// `shown_if` that depends on it.
    pub fn remove_input(&mut self, name: &str) -> Result<(), Diagnostic> {
        let position = self.input_position(name)?;
        let source = format!("${name}");
        let graph = self.graph_mut();
        let before = graph.inputs.clone();
        graph.inputs.remove(position);
        conditions::forget_missing_inputs(&mut graph.inputs, &before);
        for node in graph.nodes.values_mut() {
            node.wires.retain(|_, wire| *wire != source.as_str());
        }
        graph.outputs.retain(|_, wire| *wire != source.as_str());
        for values in graph.variants.values_mut() {
            values.shift_remove(name);
        }
        Ok(())
    }

    /// Makes a new input like a node's port, with that port's value as its default, and wires it to
    /// the port.
    pub fn expose(&mut self, node: &str, port: &str, input: &str) -> Result<(), Diagnostic> {
        self.preserving(|edit, _| {
            let declared = edit.port(node, port)?;
            let written = edit.node(node)?;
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
            if let Some(typed) = written.values.get(port) {
                let (clamped, _warning) = declared.clamp(declared.read(typed)?);
                exposed.default = Some(clamped);
            } else {
                exposed.default = declared.default;
                exposed.defaults_to_uv = declared.defaults_to_uv;
            }
            exposed.min = declared.min;
            exposed.max = declared.max;
            exposed.slider = declared.slider;
            exposed.options = declared.options;
            exposed.constant = declared.constant;
            exposed.unit = declared.unit;
            exposed.doc = declared.doc;
            edit.add_input(exposed)?;
            edit.remove_value(node, port)?;
            edit.connect(&format!("${input}"), node, port)
        })
    }

    /// Renames an input in every wire, key, variant and `shown_if` that names it and, for a
    /// sub-graph, on every instance in the file.
    pub fn rename_input(&mut self, name: &str, new_name: &str) -> Result<(), Diagnostic> {
        let position = self.input_position(name)?;
        if name == new_name {
            return Ok(());
        }
        self.check_new_input(new_name)?;
        self.preserving(|edit, suspects| {
            edit.rename_in_keys(name, new_name)?;
            conditions::follow_input(&mut edit.graph_mut().inputs, name, new_name)?;

            let old = edit.graph().inputs[position].clone();
            let mut new = old.clone();
            new.name = new_name.into();
            edit.in_every_user(|edit, type_name| {
                edit.rename_on_instances(type_name, &old, &new, suspects)
            })?;

            let graph = edit.graph_mut();
            for source in sources(graph) {
                if source.strip_prefix('$') == Some(name) {
                    *source = format!("${new_name}").into();
                }
            }
            for values in graph.variants.values_mut() {
                rename_key(values, name, new_name);
            }
            graph.inputs[position] = new;
            Ok(())
        })
    }

    /// Rewrites the keys of this graph's nodes that read an input.
    fn rename_in_keys(&mut self, name: &str, new_name: &str) -> Result<(), Diagnostic> {
        let rename = |read: &Name| Ok((read == name).then(|| Replacement::name(new_name)));
        for (id, node) in self.graph().nodes.clone() {
            for reader in self.readers(&id, &node)? {
                if reader.reads(name) {
                    let value = self.rewritten(&reader, rename)?;
                    self.set_value(&id, &reader.key, value)?;
                }
            }
        }
        Ok(())
    }

    /// Renames a port in the wires, values and keys of this graph's instances of a type.
    pub(super) fn rename_on_instances(
        &mut self,
        type_name: &Name,
        old: &Port,
        new: &Port,
        suspects: &mut Vec<String>,
    ) -> Result<(), Diagnostic> {
        for id in self.instances_of(type_name) {
            // A `*` goes by name, so it would lose this port or gain it.
            self.spell_out_wires(&id)?;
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
                if !key.starts_with('=') {
                    suspects.push(describe(&id, &key));
                }
                rename_key(&mut self.node_mut(&id)?.values, &key, &renamed);
            }
            let node = self.node_mut(&id)?;
            rename_key(&mut node.wires, &old.name, &new.name);
            rename_key(&mut node.values, &old.name, &new.name);
        }
        Ok(())
    }
}

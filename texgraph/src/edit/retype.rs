//! Giving a node another type, with as much of its wiring and its values as fits.

use super::rewire::{fits, is_for_images, kind_of};
use super::{Edit, sources};
use texgraph_graph_model::{Diagnostic, Endpoint, Name, Node, Port};

impl Edit<'_> {
    /// Gives a node another type, and gives its id. An id that only repeated the old type's name
    /// becomes the new one's.
    ///
    /// A wire, a value or a key stays if a port of the same name takes it. Any other wire into an
    /// image port moves to the first free one that takes it, and the rest is dropped. What read the
    /// node reads the output of the same name, or else the first.
    ///
    /// ```
    /// use texgraph::{Document, Session};
    ///
    /// let (mut session, mut document) = (Session::default(), Document::empty("clouds.ron"));
    /// document.edit(&mut session, |edit| {
    ///     let noise = edit.add_node("noise/perlin")?;
    ///     let blur = edit.add_node("filter/blur")?;
    ///     edit.connect(&noise, &blur, "in")?;
    ///     edit.set_output("height", &blur)?;
    ///     edit.replace_type(&blur, "color/invert")
    /// })?;
    /// assert_eq!(document.graph().nodes["invert"].wires["in"], "perlin");
    /// assert_eq!(document.graph().outputs["height"], "invert");
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn replace_type(&mut self, id: &str, type_name: &str) -> Result<Name, Diagnostic> {
        self.node_type(type_name)?;
        if self.node(id)?.type_name == type_name {
            return Ok(id.into());
        }
        // The stars of a node whose type is unknown cannot be spelled out, and stay as they are.
        if self.node_type(&self.node(id)?.type_name).is_ok() {
            self.spell_out_stars(|reader, from| reader == Some(id) || from == id)?;
        }
        let old = self.node(id)?.clone();

        // A node that is added has the id and the seed that the new type would be given.
        let fresh_id = self.add_node(type_name)?;
        let fresh = self.graph_mut().nodes.shift_remove(&fresh_id);
        let mut new = Node::new(type_name);
        new.at = old.at;
        new.bypass = old.bypass;
        new.doc = old.doc.clone();
        new.meta = old.meta.clone();
        self.carry_values(&old, &mut new)?;
        for (key, seed) in fresh.unwrap_or_default().values {
            new.values.entry(key).or_insert(seed);
        }
        self.carry_wires(&old, &mut new)?;
        self.carry_readers(id, &old, &new)?;
        *self.node_mut(id)? = new;

        if !is_named_after_type(id, &old.type_name) {
            return Ok(id.into());
        }
        self.rename_node(id, &fresh_id)?;
        Ok(fresh_id)
    }

    fn carry_values(&self, old: &Node, new: &mut Node) -> Result<(), Diagnostic> {
        let old_ports = self.ports(old).unwrap_or_default();
        let mut kept = Vec::new();
        for port in self.ports(new)? {
            let typed = old.values.get(&port.name);
            if let Some(Ok(value)) = typed.map(|typed| port.read(typed)) {
                let (_, out_of_range) = port.clamp(value);
                if out_of_range.is_none() {
                    kept.push(port.name.clone());
                }
            }
            // What a key comes to is not known here, so it is taken to suit the port that it had.
            let old_kind = find_port(&old_ports, &port.name).map(|port| port.kind);
            if old_kind == Some(port.kind) || fits(old_kind, port.kind) {
                kept.extend(self.session.keys_of(old, &port));
            }
        }
        new.values = old.values.clone();
        new.values.retain(|key, _| kept.contains(key));
        Ok(())
    }

    fn carry_wires(&mut self, old: &Node, new: &mut Node) -> Result<(), Diagnostic> {
        let compiled = self.compile_alone(self.graph().clone());
        let old_ports = self.ports(old).unwrap_or_default();
        let ports = self.ports(new)?;

        // Namesakes go first, so that no other wire takes their ports.
        let mut homeless = Vec::new();
        for (name, source) in &old.wires {
            let kind = kind_of(&compiled, source);
            let old_port = find_port(&old_ports, name);
            let is_constant = source.starts_with('$') || old_port.is_some_and(Port::needs_constant);
            let takes_it =
                |port: &Port| fits(kind, port.kind) && (is_constant || !port.needs_constant());
            if name.ends_with('*') || find_port(&ports, name).is_some_and(takes_it) {
                new.wires.insert(name.clone(), source.clone());
            } else if old_port.is_none_or(|port| is_for_images(port, &old_ports)) {
                homeless.push((source, kind));
            }
        }
        for (source, kind) in homeless {
            if let Some(port) = self.free_image_port(new, &ports, kind) {
                new.wires.insert(port, source.clone());
            }
        }
        Ok(())
    }

    fn carry_readers(&mut self, id: &str, old: &Node, new: &Node) -> Result<(), Diagnostic> {
        let old_type = self.node_type(&old.type_name).ok();
        let old_outputs = old_type.as_ref().map(|known| known.output_names());
        let old_first = old_outputs.unwrap_or_default().first().copied().cloned();
        let new_type = self.node_type(&new.type_name)?;
        let outputs = new_type.output_names();
        self.with_references(|edit| {
            for source in sources(edit.graph_mut()) {
                if let Endpoint::Node(from, output) = Endpoint::parse(source)
                    && from == id
                    && output != Some("*")
                {
                    // The first output goes by the node's id alone.
                    let read = output.or(old_first.as_deref());
                    let mut others = outputs.iter().skip(1).map(|name| name.as_str());
                    let namesake = others.find(|&name| Some(name) == read);
                    *source = Endpoint::Node(id, namesake).to_string().into();
                }
            }
            Ok(())
        })
    }
}

fn find_port<'a>(ports: &'a [Port], name: &Name) -> Option<&'a Port> {
    ports.iter().find(|port| port.name == *name)
}

/// Whether an id is such as `blur` or `blur_2`, for the type `filter/blur`.
fn is_named_after_type(id: &str, type_name: &str) -> bool {
    let stem = type_name.rsplit('/').next().unwrap_or(type_name);
    let number = id
        .strip_prefix(stem)
        .and_then(|rest| rest.strip_prefix('_'));
    id == stem || number.is_some_and(|number| number.parse::<u32>().is_ok())
}

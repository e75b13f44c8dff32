//! Saving, changing, renaming and removing a file's variants.

use super::{Edit, refusal, rename_key};
use texgraph_graph_model::{Diagnostic, IndexMap, Kind, Material, Name, Ron};

impl Edit<'_> {
    /// Stores the value of every input as a variant, in place of any of that name. They are the
    /// values of the variant `from`, and otherwise the defaults.
    ///
    /// Later changes of the defaults then leave it as it is. Variants belong to the file's own
    /// graph, whichever is [entered](Self::enter).
    ///
    /// ```
    /// # use texgraph::{Document, Graph, Session};
    /// # let mut session = Session::default();
    /// let graph = Graph::parse(r#"Graph(inputs: {"Rough": Float(default: 0.5)})"#)?;
    /// let mut document = Document::new(&session, graph)?;
    /// document.edit(&mut session, |edit| {
    ///     edit.save_variant("dry", None)?;
    ///     edit.save_variant("wet", Some("dry"))?;
    ///     edit.variant_mut("wet")?.insert("Rough".into(), 0.25.into());
    ///     Ok(())
    /// })?;
    /// assert_eq!(document.graph().variants["dry"]["Rough"].as_number(), Some(0.5));
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn save_variant(&mut self, name: &str, from: Option<&str>) -> Result<(), Diagnostic> {
        check_variant_name(name)?;
        let mut values = IndexMap::new();
        for port in &self.file.inputs {
            // These stand for an image or for each tile in turn, which no value can say.
            let is_open = port.defaults_to_uv
                || (port.kind == Kind::Any && port.default.is_none())
                || port.name == Material::TILE_INPUT;
            if !is_open {
                values.insert(port.name.clone(), port.write(&port.default_value()));
            }
        }
        if let Some(from) = from {
            values.extend(self.variant_mut(from)?.clone());
        }

        // The entries that it has keep their places, and so their comments.
        let stored = self.file.variants.entry(name.into()).or_default();
        stored.retain(|input, _| values.contains_key(input));
        stored.extend(values);
        Ok(())
    }

    /// A variant's values, by the names of their inputs.
    pub fn variant_mut(&mut self, name: &str) -> Result<&mut IndexMap<Name, Ron>, Diagnostic> {
        let variants = &mut self.file.variants;
        match variants.get_index_of(name) {
            Some(position) => Ok(&mut variants[position]),
            None => Err(refusal(format!("there is no variant `{name}`"))
                .with_suggestion(name, variants.keys())),
        }
    }

    /// Gives a variant another name.
    pub fn rename_variant(&mut self, name: &str, new_name: &str) -> Result<(), Diagnostic> {
        self.variant_mut(name)?;
        check_variant_name(new_name)?;
        if new_name != name && self.file.variants.contains_key(new_name) {
            return Err(refusal(format!("there is already a variant `{new_name}`")));
        }
        rename_key(&mut self.file.variants, name, new_name);
        Ok(())
    }

    /// Removes a variant.
    pub fn remove_variant(&mut self, name: &str) -> Result<(), Diagnostic> {
        self.variant_mut(name)?;
        self.file.variants.shift_remove(name);
        Ok(())
    }
}

/// A variant's name becomes part of its files' names.
fn check_variant_name(name: &str) -> Result<(), Diagnostic> {
    if name.trim().is_empty() || name.contains(['/', '\\']) {
        return Err(refusal(format!("`{name}` cannot be a variant's name"))
            .with_help("use a name that a file could have"));
    }
    Ok(())
}

//! The geometric properties of the flat plane that a document is baked on.

use crate::scope::Scope;
use crate::value::{Failure, Names, Shape, Value, fail};
use crate::xml::Element;
use texgraph_graph_model::{Code, Diagnostic, Name};

/// What modelling tools call their texture coordinates.
const TEXCOORD_ALIASES: [&str; 7] = ["st", "st0", "st1", "uv", "UV0", "UVMap", "map1"];

impl<'a> Scope<'a, '_> {
    /// A node that reads a property by name. Where the plane lacks it, the default stands in.
    pub(crate) fn property(&mut self, id: &Name, node: Element<'a>) -> Result<Value, Failure> {
        let given = self.given_inputs(node)?;
        let name = match given.get("geomprop").or(given.get("varname")) {
            Some(Value::Text(name)) => name.text.as_str(),
            _ => "",
        };
        let is_texcoord = TEXCOORD_ALIASES.contains(&name);
        let property = if is_texcoord { "texcoord" } else { name };
        if let Some(value) = self.geometry(id, property, Shape::of(node.type_name()))? {
            return Ok(value);
        }

        let default = given.get("default").or(given.get("fallback"));
        let default = self.value_of_own_type(id, node, default)?;
        let message = format!("a flat plane has no property `{name}`, so `{id}` gives its default");
        let warning = Diagnostic::warning(Code::UNSUPPORTED, message).at(id.span().clone());
        Ok(self.stand_in(id, default, warning))
    }

    /// What an input's `defaultgeomprop` names, if it has one.
    pub(crate) fn default_geometry(&mut self, input: Element) -> Result<Option<Value>, Failure> {
        let Some(name) = input.attribute("defaultgeomprop") else {
            return Ok(None);
        };
        let property = match self.import.catalog.get("geompropdef", name) {
            Some(definition) => definition.text("geomprop"),
            None => name.as_str(),
        };
        let Some(value) = self.geometry(name, property, Shape::of(input.type_name()))? else {
            let message = format!("a flat plane has no property `{name}` of this type");
            return fail(Code::UNSUPPORTED, name.span(), message);
        };
        Ok(Some(value))
    }

    /// A standard property, if the plane has it in this shape.
    ///
    /// A graph computes each once, in nodes that have the span of their first `user`.
    pub(crate) fn geometry(
        &mut self,
        user: &Name,
        property: &str,
        shape: Shape,
    ) -> Result<Option<Value>, Failure> {
        let Some(category) = category_of(property) else {
            return Ok(None);
        };
        if let Some(known) = self.geometry.get(&(category, shape)) {
            return Ok(Some(known.clone()));
        }
        let library = self.import.library.clone();
        let Some(definition) = library.find(category, shape.type_name(), &[]) else {
            return Ok(None);
        };
        let id = Name::new(format!("geometry/{category}"), user.span().clone());
        let outputs = self.run(&id, definition, shape.type_name(), &[], &Names::new())?;
        self.geometry.insert((category, shape), outputs[0].clone());
        Ok(Some(outputs[0].clone()))
    }
}

/// The category of node that makes a standard property.
pub(crate) fn category_of(property: &str) -> Option<&'static str> {
    match property {
        "UV0" | "texcoord" => Some("texcoord"),
        "Pobject" | "Pworld" | "position" => Some("position"),
        "Nobject" | "Nworld" | "normal" => Some("normal"),
        "Tobject" | "Tworld" | "tangent" => Some("tangent"),
        "Bobject" | "Bworld" | "bitangent" => Some("bitangent"),
        "geomcolor" => Some("geomcolor"),
        _ => None,
    }
}

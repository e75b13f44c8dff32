//! Decides what a node's category means, and converts the nodes of the standard library.

use crate::color_space::ColorSpace;
use crate::library::Argument;
use crate::picture::obey_source_color_space;
use crate::ports::port_name;
use crate::scope::Scope;
use crate::value::{Failure, Names, Outputs, Shape, Value, fail};
use crate::xml::Element;
use texgraph_graph_model::{Code, Diagnostic, Name, Node};

/// Nodes that make numbers from what a flat bake does not have.
const NEED_A_SCENE: [&str; 4] = [
    "viewdirection",
    "facingratio",
    "gooch_shade",
    "ambientocclusion",
];

impl<'a> Scope<'a, '_> {
    /// Converts a node. A definition in the document comes before one in the standard library.
    pub(crate) fn node(&mut self, id: &Name, node: Element<'a>) -> Result<Outputs, Failure> {
        let category = node.tag();
        if let Some(shader) = self.shader(id, node) {
            return Ok(shader.into_outputs());
        }
        if let Some(implementation) = self.import.catalog.find(node) {
            return self.instance(id, Some(node), implementation);
        }
        if let Some(outputs) = self.translation(id, node) {
            return Ok(outputs);
        }
        if let Some(space) = category.strip_suffix("_to_lin_rec709") {
            return self.linearisation(id, node, space).map(Value::into_outputs);
        }

        let is_in_library = !self.import.library.definitions(category).is_empty();
        match category.as_str() {
            "constant" | "dot" => self.constant(id, node).map(Value::into_outputs),
            "geompropvalue" | "geompropvalueuniform" | "UsdPrimvarReader" => {
                self.property(id, node).map(Value::into_outputs)
            }
            "swizzle" => self.swizzle_node(id, node).map(Value::into_outputs),
            _ if node.type_name().is_empty() && category != "material" => {
                fail(Code::SYNTAX, id.span(), format!("`{id}` has no `type`"))
            }
            _ if is_in_library && makes_plain_values(node) => self.library_node(id, node),
            _ => Err(self.unsupported_node(id, node).into()),
        }
    }

    /// Converts a node by the definition that fits its inputs.
    fn library_node(&mut self, id: &Name, node: Element<'a>) -> Result<Outputs, Failure> {
        let library = self.import.library.clone();
        let category = node.tag();
        let mut given = self.given_inputs(node)?;
        obey_source_color_space(&mut given);

        // As in MaterialX's renderer, only a connection replaces the geometry that is a default.
        for input in node.inputs().filter(|input| input.is_literal()) {
            let defaults_to_geometry = library
                .parameters(category)
                .any(|known| known.name == input.name() && known.defaults_to_geometry());
            if defaults_to_geometry {
                given.shift_remove(input.name());
            }
        }

        let mut arguments = Vec::new();
        for input in node.inputs() {
            if let Some(value) = given.get(&port_name(input.name())) {
                arguments.push(Argument {
                    name: input.name(),
                    shape: value.shape(),
                    type_name: input.type_name(),
                });
            }
        }
        match library.find(category, node.type_name(), &arguments) {
            Some(definition) => self.run(id, definition, node.type_name(), &arguments, &given),
            None => Err(self.no_definition_fits(id, node, &arguments).into()),
        }
    }

    /// The values that a node's inputs are given, by port name. It fails if any is broken.
    pub(crate) fn given_inputs(&mut self, node: Element<'a>) -> Result<Names, Failure> {
        let mut given = Names::new();
        for input in node.inputs() {
            let Some(value) = self.connection(input)? else {
                continue;
            };
            let earlier = given.insert(port_name(input.name()), value);
            if earlier.is_some() {
                let message = format!("`{}` stands twice here", input.name());
                return fail(Code::DUPLICATE, &input.span(), message);
            }
        }

        // A mistake in the document comes before what is only unsupported, which a bake may skip.
        let broken = given.values().filter_map(Value::as_broken);
        match broken.min_by_key(|broken| broken.is_unsupported) {
            Some(broken) => Err(Failure::Upstream(broken.clone())),
            None => Ok(given),
        }
    }

    /// A `constant` or a `dot`, each of which passes on one input of any type.
    fn constant(&mut self, id: &Name, node: Element<'a>) -> Result<Value, Failure> {
        let given = self.given_inputs(node)?;
        let category = node.tag();
        let port = if category == "dot" { "in" } else { "value" };
        if let Some(name) = given.keys().find(|&name| name != port && name != "note") {
            let message = format!("`{category}` has no input `{name}`");
            return fail(Code::UNKNOWN_PORT, id.span(), message);
        }

        let value = self.value_of_own_type(id, node, given.get(port))?;
        let Value::Numbers(feed) = value else {
            return Ok(value);
        };
        let source = self.add_with_input(id, Node::new("value"), &feed);
        Ok(Value::wire(source, feed.channels()))
    }

    /// A node that takes a colour out of a space, such as `acescg_to_lin_rec709`.
    fn linearisation(
        &mut self,
        id: &Name,
        node: Element<'a>,
        space: &str,
    ) -> Result<Value, Failure> {
        let space = ColorSpace::named(&Name::new(space, node.tag().span().clone()))?;
        let given = self.given_inputs(node)?;
        let color = self.value_of_own_type(id, node, given.get("in"))?;
        let shape = color.shape();
        match space.to_linear_code(shape) {
            Some(code) => self.expression(id, &code, shape, &color.into_input()),
            None => Ok(color),
        }
    }

    fn swizzle_node(&mut self, id: &Name, node: Element<'a>) -> Result<Value, Failure> {
        let given = self.given_inputs(node)?;
        if let Some(Value::Numbers(feed)) = given.get("in")
            && let Some(Value::Text(channels)) = given.get("channels")
        {
            return self.swizzle(id, feed, &channels.text);
        }
        let message = format!("`{id}` needs both `in` and `channels`");
        fail(Code::UNKNOWN_PORT, id.span(), message)
    }

    /// An input that must have its node's type, or that type's default if it is not given.
    pub(crate) fn value_of_own_type(
        &self,
        id: &Name,
        node: Element,
        given: Option<&Value>,
    ) -> Result<Value, Failure> {
        let type_name = node.type_name();
        let shape = Shape::of(type_name);
        match (given, shape) {
            (Some(value), _) if value.shape() == shape => Ok(value.clone()),
            (Some(value), _) => {
                let given = value.shape().type_name();
                let message = format!("`{id}` is a `{type_name}`, but is given a `{given}`");
                fail(Code::WRONG_KIND, id.span(), message)
            }
            (None, Shape::Matrix(size)) => Ok(Value::identity(size)),
            (None, _) => Ok(Value::zero(shape)),
        }
    }

    /// Why none of the library's definitions of a node's category fits it.
    fn no_definition_fits(&self, id: &Name, node: Element, arguments: &[Argument]) -> Diagnostic {
        let category = node.tag();
        let known = || {
            self.import
                .library
                .parameters(category)
                .map(|known| known.name)
        };
        for input in node.inputs() {
            if known().all(|name| name != input.name()) {
                let name = input.spanned_name();
                let message = format!("`{category}` has no input `{name}`");
                return self
                    .import
                    .unknown_name(Code::UNKNOWN_PORT, message, &name, known());
            }
        }

        let inputs: Vec<_> = arguments
            .iter()
            .map(|argument| format!("{}: {}", argument.name, argument.type_name))
            .collect();
        let type_name = node.type_name();
        let message = format!(
            "no `{category}` makes a `{type_name}` from ({})",
            inputs.join(", ")
        );
        Diagnostic::error(Code::WRONG_KIND, message).at(id.span().clone())
    }

    /// Why a node is of a kind that cannot be converted at all.
    fn unsupported_node(&self, id: &Name, node: Element) -> Diagnostic {
        let category = node.tag();
        let catalog = &self.import.catalog;
        let reason = if category == "material" {
            "is the form that materials had before MaterialX 1.38"
        } else if node.type_name() == "surfaceshader" && node.inputs().any(takes_scattering) {
            "builds a surface from BSDFs or other shaders, and no set of maps can hold that"
        } else if node.type_name() == "surfaceshader" {
            "is not one of the shaders that are read"
        } else if !makes_plain_values(node) {
            let type_name = node.type_name();
            &format!("makes a `{type_name}`, and a flat bake holds only numbers")
        } else if NEED_A_SCENE.contains(&category.as_str()) {
            "needs a viewer or a scene, and a flat bake has neither"
        } else if category.contains("_hair_") {
            "belongs to a hair shader, and is not imported"
        } else if catalog.defines(category) {
            "has no definition of this type and version with a node graph"
        } else {
            let message = format!("`{id}` is a `{category}`, which is not defined");
            let standard = self.import.library.categories();
            let known = catalog
                .categories()
                .chain(standard)
                .chain(["constant", "dot"]);
            return self
                .import
                .unknown_name(Code::UNKNOWN_TYPE, message, category, known);
        };
        let message = format!("`{id}` is a `{category}`, which {reason}");
        Diagnostic::error(Code::UNSUPPORTED, message)
            .with_help("outputs that do not need this node can still be baked")
            .at(category.span().clone())
    }
}

/// Whether a node makes numbers or text, and not a shader, a closure or an array.
fn makes_plain_values(node: Element) -> bool {
    let type_name = node.type_name();
    type_name == "multioutput" || Shape::of(type_name) != Shape::Other
}

fn takes_scattering(input: Element) -> bool {
    ["BSDF", "EDF", "surfaceshader"].contains(&input.type_name())
}

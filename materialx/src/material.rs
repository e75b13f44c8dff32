//! Shaders and materials, which become maps.
//!
//! A surface shader has a map for each role that `shaders.txt` gives it, and one for each connected
//! input that is no role by itself.

use crate::formulas::Formulas;
use crate::library::{Definition, Step};
use crate::scope::Scope;
use crate::value::{Failure, Feed, Map, Outputs, Shape, Value, is_color};
use crate::xml::Element;
use texgraph_graph_model::{Code, Diagnostic, Name};

/// The roles that every engine has a map for. Their outputs have the same names.
const COMMON_ROLES: [&str; 7] = [
    "base_color",
    "roughness",
    "metallic",
    "normal",
    "occlusion",
    "emissive",
    "opacity",
];
const DISPLACEMENT: &str = "displacement";
/// Starts the name of an output for any other role.
const EXTRA: &str = "extra/";

impl<'a> Scope<'a, '_> {
    /// The maps of a node, if it is a material or a shader that is read for them.
    pub(crate) fn shader(&mut self, id: &Name, node: Element<'a>) -> Option<Value> {
        let library = self.import.library.clone();
        let maps = match (node.tag().as_str(), node.type_name()) {
            ("surfacematerial", _) => self.material(id, node),
            ("displacement", _) => self.displacement(id, node).into_iter().collect(),
            (category, "surfaceshader" | "") => self.surface(id, node, library.shader(category)?),
            _ => return None,
        };
        Some(Value::Shader(maps))
    }

    /// The results of a node, if it translates one shader's inputs to another's.
    pub(crate) fn translation(&mut self, id: &Name, node: Element<'a>) -> Option<Outputs> {
        let library = self.import.library.clone();
        let definition = library.translation(node.tag())?;
        self.warn_of_unknown_inputs(node, definition);
        let mut formulas = Formulas::new(self, id, node, definition);
        let mut outputs = Outputs::new();
        for step in definition.steps.iter().filter(|step| step.is_output) {
            outputs.insert(step.name.into(), formulas.step(step));
        }
        Some(outputs)
    }

    /// The maps of a material's shaders. A broken shader stands as one broken map.
    fn material(&mut self, id: &Name, material: Element<'a>) -> Vec<Map> {
        let mut maps = Vec::new();
        for input in material.inputs() {
            if !input.is_connected() || input.name() == "backsurfaceshader" {
                continue;
            }
            let broken = match self.connection(input) {
                Ok(Some(Value::Shader(of_shader))) => {
                    maps.extend(of_shader);
                    continue;
                }
                Ok(Some(Value::Broken(broken))) => broken,
                Ok(_) => continue,
                Err(failure) => self.add_broken(&id_of_input(id, input), failure),
            };
            maps.push(map_of(input, Value::Broken(broken)));
        }
        maps
    }

    /// The map of a displacement shader, if that is connected.
    fn displacement(&mut self, id: &Name, shader: Element<'a>) -> Option<Map> {
        let is_source = |input: &Element| input.name() == DISPLACEMENT && input.is_connected();
        let input = shader.inputs().find(is_source)?;
        let id = id_of_input(id, input);
        let value = match self.scaled_displacement(&id, shader) {
            Ok(value) => value,
            Err(failure) => Value::Broken(self.add_broken(&id, failure)),
        };
        let mut map = map_of(input, value);
        if matches!(map.value.shape(), Shape::Numbers(2..)) {
            map.name = Name::new(DISPLACEMENT, input.span());
        }
        Some(map)
    }

    fn scaled_displacement(&mut self, id: &Name, shader: Element<'a>) -> Result<Value, Failure> {
        let mut given = self.given_inputs(shader)?;
        let amount = given.swap_remove(DISPLACEMENT);
        let amount = amount.unwrap_or(Value::zero(Shape::SCALAR));
        let scale = match given.swap_remove("scale") {
            Some(scale) if scale.shape() == Shape::SCALAR => scale,
            _ => Value::constant(Shape::SCALAR, &[1.0]),
        };
        let shape = amount.shape();
        let mut names = amount.into_input();
        names.insert("scale".into(), scale);
        self.expression(id, "in * scale", shape, &names)
    }

    fn surface(&mut self, id: &Name, shader: Element<'a>, definition: &Definition) -> Vec<Map> {
        self.warn_of_unknown_inputs(shader, definition);
        let mut formulas = Formulas::new(self, id, shader, definition);
        let mut maps = Vec::new();
        for input in shader.inputs().filter(|input| input.is_connected()) {
            maps.extend(connected_map(&mut formulas, definition, input));
        }

        let mut is_switched_off = false;
        for step in &definition.steps {
            if step.name == "when" {
                is_switched_off = formulas.is_zero(step);
            } else if step.is_output && !is_switched_off {
                add_role(&mut formulas, step, &mut maps);
            }
        }
        maps
    }

    /// Such an input does nothing in MaterialX's renderer either, but its author meant it to.
    fn warn_of_unknown_inputs(&mut self, node: Element, definition: &Definition) {
        for input in node.inputs() {
            if definition.parameter(input.name()).is_some() {
                continue;
            }
            let name = input.spanned_name();
            let message = format!(
                "`{}` has no input `{name}`, so it plays no part",
                node.tag()
            );
            let known = definition.parameters.iter().map(|known| known.name);
            let error = self
                .import
                .unknown_name(Code::UNKNOWN_PORT, message, &name, known);
            self.warn(error);
        }
    }

    pub(crate) fn warn(&mut self, diagnostic: Diagnostic) {
        let severity = texgraph_graph_model::Severity::Warning;
        self.graph.faults.push(diagnostic.with_severity(severity));
    }
}

/// The map that a connected input asks for: that of its role, or else its own value.
fn connected_map<'a>(
    formulas: &mut Formulas<'a, '_, '_>,
    definition: &Definition,
    input: Element<'a>,
) -> Option<Map> {
    let given = formulas.given(input)?;
    if !matches!(given, Value::Numbers(_) | Value::Broken(_)) {
        return None;
    }
    let mut map = map_of(input, given);
    let name = input.name();
    let is_its_role =
        |step: &&Step| step.is_output && map.name == step.name && COMMON_ROLES.contains(&step.name);
    let is_direction = name.ends_with("normal") || name.ends_with("tangent");

    if let Some(step) = definition.steps.iter().find(is_its_role) {
        map.value = formulas.step(step);
        map.is_color = step.type_name.is_some_and(is_color);
        map.roles.push(step.name);
    } else if is_direction && definition.parameter(name).is_some() {
        let formula = format!("normalize({name}) * 0.5 + 0.5");
        map.value = formulas.formula(name, &formula, Shape::Numbers(3));
    }
    Some(map)
}

/// Gives a role to the map that holds its value already, or else to a new one.
fn add_role(formulas: &mut Formulas, step: &Step, maps: &mut Vec<Map>) {
    let role = match step.name.strip_prefix("lost_") {
        Some(_) if formulas.is_zero(step) => return,
        Some(input) => input,
        None => step.name,
    };
    if maps.iter().any(|map| map.roles.contains(&role)) {
        return;
    }
    let value = formulas.step(step);
    let is_color = step.type_name.is_some_and(is_color);
    let is_common = COMMON_ROLES.contains(&role);

    // A common role's map may be packed into another's file, so no other role shares it.
    let holds_value =
        |map: &&mut Map| map.value == value && map.is_color == is_color && !map.has_common_role();
    if !is_common
        && let Some(map) = maps
            .iter_mut()
            .filter(|map| map.is_default)
            .find(holds_value)
    {
        map.roles.push(role);
        return;
    }

    let prefix = if is_common { "" } else { EXTRA };
    let is_constant = matches!(value, Value::Numbers(Feed::Constant(_)));
    maps.push(Map {
        name: Name::new(
            format!("{prefix}{role}"),
            formulas.id_for(role).span().clone(),
        ),
        is_color,
        value,
        roles: vec![role],
        is_default: is_common && !is_constant,
    });
}

impl Map {
    fn has_common_role(&self) -> bool {
        let is_common = |role: &&str| COMMON_ROLES.contains(role) || *role == DISPLACEMENT;
        self.roles.iter().any(is_common)
    }
}

/// A shader's input as a map, under our name for it or else its own.
fn map_of(input: Element, value: Value) -> Map {
    let name = match input.name() {
        "diffuseColor" | "baseColor" => "base_color",
        "specular_roughness" => "roughness",
        "metalness" | "base_metalness" => "metallic",
        "geometry_normal" => "normal",
        "emission_color" | "emissiveColor" | "in" => "emissive",
        "geometry_opacity" | "alpha" => "opacity",
        DISPLACEMENT => "height",
        other => other,
    };
    let name = Name::new(name, input.span());
    let mut map = Map::new(name, is_color(input.type_name()), value);
    if input.name() == DISPLACEMENT {
        map.roles.push(DISPLACEMENT);
    }
    map
}

fn id_of_input(id: &Name, input: Element) -> Name {
    Name::new(format!("{id}/{}", input.name()), input.span())
}

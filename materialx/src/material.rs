//! Shaders and materials, whose connected inputs become maps.

use crate::scope::Scope;
use crate::value::{Failure, Map, Shape, Value, is_color};
use crate::xml::Element;
use texgraph_graph_model::Name;

/// The luminance of `in`, by MaterialX's default coefficients.
const LUMINANCE: &str = "dot(in, vec3(0.2722287, 0.6740818, 0.0536895))";

/// Whether a node of this category is read for its maps.
pub(crate) fn is_shader(category: &str) -> bool {
    matches!(
        category,
        "standard_surface"
            | "open_pbr_surface"
            | "gltf_pbr"
            | "UsdPreviewSurface"
            | "surface_unlit"
            | "displacement"
            | "surfacematerial"
    )
}

impl<'a> Scope<'a, '_> {
    /// The maps of a shader, or of a material's shaders. A broken one does not stop the others.
    pub(crate) fn shader(&mut self, id: &Name, shader: Element<'a>) -> Value {
        let mut maps = Vec::new();
        for input in shader.inputs() {
            if !input.is_connected() || input.name() == "backsurfaceshader" {
                continue;
            }
            let input_id = Name::new(format!("{id}/{}", input.name()), input.span());
            match self.maps_of_input(&input_id, shader, input) {
                Ok(found) => maps.extend(found),
                Err(failure) => {
                    let broken = self.add_broken(&input_id, failure);
                    maps.push(map_of(input, Value::Broken(broken)));
                }
            }
        }
        Value::Shader(maps)
    }

    fn maps_of_input(
        &mut self,
        id: &Name,
        shader: Element<'a>,
        input: Element<'a>,
    ) -> Result<Vec<Map>, Failure> {
        Ok(match self.connection(input)? {
            Some(Value::Shader(maps)) => maps,
            // A displacement's scale is no map of its own: it goes into the height.
            Some(Value::Numbers(_)) if input.name() == "scale" => Vec::new(),
            Some(value @ Value::Numbers(_)) => {
                vec![self.encode(id, shader, map_of(input, value))?]
            }
            Some(value @ Value::Broken(_)) => vec![map_of(input, value)],
            Some(Value::Matrix(_) | Value::Text(_)) | None => Vec::new(),
        })
    }

    /// Puts a shader's input into the form that our map of that name has.
    fn encode(&mut self, id: &Name, shader: Element<'a>, mut map: Map) -> Result<Map, Failure> {
        let shape = map.value.shape();
        let is_vector = shape == Shape::Numbers(3);
        let is_direction = map.name.ends_with("normal") || map.name.ends_with("tangent");
        let mut names = map.value.clone().into_input();

        if map.name == "height" && shader.tag() == "displacement" {
            names.insert("scale".into(), self.displacement_scale(shader)?);
            map.value = self.expression(id, "in * scale", shape, &names)?;
            if shape != Shape::SCALAR {
                map.name = Name::new("displacement", map.name.span().clone());
            }
        } else if is_vector && map.name == "opacity" {
            map.value = self.expression(id, LUMINANCE, Shape::SCALAR, &names)?;
        } else if is_vector && is_direction {
            map.value = self.expression(id, "normalize(in) * 0.5 + 0.5", shape, &names)?;
        }
        Ok(map)
    }

    fn displacement_scale(&mut self, shader: Element<'a>) -> Result<Value, Failure> {
        Ok(match self.given_inputs(shader)?.swap_remove("scale") {
            Some(scale) if scale.shape() == Shape::SCALAR => scale,
            _ => Value::constant(Shape::SCALAR, &[1.0]),
        })
    }
}

/// A shader's input as a map, under our name for it or else its own.
fn map_of(input: Element, value: Value) -> Map {
    let name = match input.name() {
        "diffuseColor" => "base_color",
        "specular_roughness" => "roughness",
        "metalness" | "base_metalness" => "metallic",
        "geometry_normal" => "normal",
        "emission_color" | "emissiveColor" => "emissive",
        "geometry_opacity" | "alpha" => "opacity",
        "displacement" => "height",
        other => other,
    };
    Map {
        name: Name::new(name, input.span()),
        is_color: is_color(input.type_name()) && name != "opacity",
        value,
    }
}

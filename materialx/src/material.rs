//! The maps of materials, and the outputs of the whole graph.

use crate::scope::Scope;
use crate::value::{Feed, Map, Shape, Stop, Value, fault, is_color};
use crate::xml::Element;

use texgraph_graph_model::{Code, IndexMap, Name};

pub(crate) fn is_shader(category: &str) -> bool {
    let surfaces = [
        "standard_surface",
        "open_pbr_surface",
        "gltf_pbr",
        "UsdPreviewSurface",
        "surface_unlit",
    ];
    surfaces.contains(&category) || matches!(category, "displacement" | "surfacematerial")
}

/// Our name for a shader's input, or else its own.
fn map_name(input: &str) -> &str {
    match input {
        "diffuseColor" => "base_color",
        "specular_roughness" => "roughness",
        "metalness" | "base_metalness" => "metallic",
        "geometry_normal" => "normal",
        "emission_color" | "emissiveColor" => "emissive",
        "geometry_opacity" | "alpha" => "opacity",
        "displacement" => "height",
        other => other,
    }
}

/// An image that the graph could output.
struct Candidate {
    map: Map,
    is_of_material: bool,
}

impl<'a> Scope<'a, '_> {
    /// The connected inputs of a shader, or of a material's shaders. A broken one does not stop the others.
    pub(crate) fn shader(&mut self, id: &Name, element: Element<'a>) -> Result<Value, Stop> {
        let mut maps = Vec::new();
        for input in element
            .inputs()
            .filter(|input| input.is_connected() && input.name() != "backsurfaceshader")
        {
            let mut name = Name::new(map_name(input.name()), input.span());
            let id = Name::new(format!("{id}/{}", input.name()), input.span());
            let value = self.connection(input, None).and_then(|value| match value {
                Some(value @ Value::Numbers(_)) => self.encode(&id, element, &mut name, value),
                value => Ok(value),
            });
            match value.unwrap_or_else(|stop| Some(Value::Broken(self.broken(&id, stop)))) {
                Some(Value::Shader(inner)) => maps.extend(inner),
                Some(value @ (Value::Numbers(_) | Value::Broken(_))) => {
                    maps.push(Map {
                        is_color: is_color(input.text("type")) && name != "opacity",
                        name,
                        value,
                    });
                }
                _ => {}
            }
        }
        Ok(Value::Shader(maps))
    }

    /// A shader's input in the form that our map of that name has.
    fn encode(
        &mut self,
        id: &Name,
        shader: Element<'a>,
        name: &mut Name,
        value: Value,
    ) -> Result<Option<Value>, Stop> {
        let (shape, mut names) = (
            value.shape(),
            crate::standard::Names::from([("in".into(), value)]),
        );
        let is_direction = name.ends_with("normal") || name.ends_with("tangent");
        let (code, shape) = match (name.as_str(), shape) {
            ("scale", _) => return Ok(None),
            ("height", _) if shader.tag() == "displacement" => {
                let scale = self
                    .arguments(shader)?
                    .swap_remove("scale")
                    .filter(|scale| scale.shape() == Shape::Numbers(1));
                names.insert(
                    "scale".into(),
                    scale.unwrap_or(Value::constant(Shape::Numbers(1), &[1.0])),
                );
                if shape != Shape::Numbers(1) {
                    *name = Name::new("displacement", name.span().clone());
                }
                ("in * scale", shape)
            }
            ("opacity", Shape::Numbers(3)) => (
                "dot(in, vec3(0.2722287, 0.6740818, 0.0536895))",
                Shape::Numbers(1),
            ),
            (_, Shape::Numbers(3)) if is_direction => ("normalize(in) * 0.5 + 0.5", shape),
            _ => return Ok(names.swap_remove("in")),
        };
        self.expression(id, code, shape, &names).map(Some)
    }

    pub(crate) fn write_outputs(&mut self) {
        let mut candidates = self.candidates();
        if candidates.is_empty() {
            // A library of definitions has nothing else to show but what they make by default.
            let members: Vec<_> = self.members.values().copied().collect();
            for graph in members {
                if self.importer.catalog.is_implementation(graph)
                    && !self.results.contains_key(&graph.index)
                {
                    self.convert(graph);
                }
            }
            candidates = self.candidates();
        }
        let has_material = candidates.iter().any(|candidate| candidate.is_of_material);
        let mut colors = IndexMap::new();
        for Candidate {
            map,
            is_of_material,
        } in candidates
        {
            let value = match map.value {
                Value::Matrix(_) | Value::Text(_) => {
                    let message = format!(
                        "`{}` is a `{}`, which no image can hold",
                        map.name,
                        map.value.shape().type_name()
                    );
                    fault(Code::UNSUPPORTED, map.name.span(), message)
                }
                Value::Broken(broken) => Err(Stop::Upstream(broken)),
                Value::Numbers(feed) if map.is_color => self.color(&map.name, feed, &mut colors),
                Value::Numbers(feed) => Ok(self.source(&map.name, &feed)),
                Value::Shader(_) => continue,
            };
            let (source, is_unsupported) = match value.map_err(|stop| self.broken(&map.name, stop))
            {
                Ok(source) => (source, false),
                Err(broken) => (broken.source, broken.is_unsupported),
            };
            // A fault in the document stops a plain bake, but what is only beyond a flat bake is left out of it.
            if is_of_material == has_material && !is_unsupported {
                self.graph.default_outputs.push(map.name.clone());
            }
            self.graph.outputs.insert(map.name, source);
        }
        if self.graph.default_outputs.len() == self.graph.outputs.len() {
            self.graph.default_outputs.clear();
        }
    }

    /// Gives a feed the kind `Color`, once.
    fn color(
        &mut self,
        id: &Name,
        feed: Feed,
        known: &mut IndexMap<Name, Name>,
    ) -> Result<Name, Stop> {
        let source = self.source(id, &feed);
        if !known.contains_key(&source) {
            let names = [(
                "in".into(),
                Value::Numbers(Feed::Wire(source.clone(), feed.channels())),
            )]
            .into();
            let id = Name::new(format!("{id}/color"), id.span().clone());
            if let Value::Numbers(feed) =
                &self.kernel(&id, "materialx/color", Shape::Other, &names)?[0]
            {
                known.insert(source.clone(), self.source(&id, feed));
            }
        }
        Ok(known.get(&source).unwrap_or(&source).clone())
    }

    /// The maps of the materials, and then the outputs of the document and of its node graphs.
    fn candidates(&self) -> Vec<Candidate> {
        let mut outputs: Vec<(String, Element, Value)> = self
            .outputs()
            .into_iter()
            .map(|(output, value)| (output.name().into(), output, value))
            .collect();
        let (mut materials, mut shaders) = (Vec::new(), Vec::new());
        for &member in self.members.values() {
            let Some(results) = self.results.get(&member.index) else {
                continue;
            };
            let value = |name: Option<&str>| match results {
                Ok(results) => name
                    .map_or(results.values().next(), |name| results.get(name))
                    .cloned(),
                Err(broken) => Some(Value::Broken(broken.clone())),
            };
            if member.tag() == "nodegraph" {
                let named = |output| {
                    Some((
                        format!("{}/{}", member.name(), Element::name(output)),
                        output,
                        value(Some(output.name()))?,
                    ))
                };
                outputs.extend(member.children_called("output").filter_map(named));
            } else if let Some(Value::Shader(maps)) =
                value(None).filter(|_| member.tag() != "output")
            {
                if member.text("type") == "material" {
                    &mut materials
                } else {
                    &mut shaders
                }
                .push((member.name().to_owned(), maps));
            }
        }
        for (name, output, value) in &outputs {
            if let (Value::Shader(maps), true) = (value, name.contains('/')) {
                if output.text("type") == "material" {
                    &mut materials
                } else {
                    &mut shaders
                }
                .push((name.clone(), maps.clone()));
            }
        }

        let mut candidates = IndexMap::<Name, Candidate>::new();
        for (name, output, value) in outputs
            .into_iter()
            .filter(|(_, _, value)| !matches!(value, Value::Shader(_)))
        {
            let map = Map {
                name: Name::new(name, output.span()),
                is_color: is_color(output.text("type")),
                value,
            };
            candidates.entry(map.name.clone()).or_insert(Candidate {
                map,
                is_of_material: false,
            });
        }
        let owners = if materials.is_empty() {
            shaders
        } else {
            materials
        };
        for (position, (owner, maps)) in owners
            .into_iter()
            .filter(|(_, maps)| !maps.is_empty())
            .enumerate()
        {
            for mut map in maps {
                if position > 0
                    || candidates
                        .get(&map.name)
                        .is_some_and(|taken| taken.map != map)
                {
                    map.name = Name::new(format!("{owner}/{}", map.name), map.name.span().clone());
                }
                candidates
                    .entry(map.name.clone())
                    .or_insert(Candidate {
                        map,
                        is_of_material: true,
                    })
                    .is_of_material = true;
            }
        }
        let mut candidates: Vec<_> = candidates.into_values().collect();
        candidates.sort_by_key(|candidate| !candidate.is_of_material);
        candidates
    }
}

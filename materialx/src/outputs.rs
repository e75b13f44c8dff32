//! Chooses and names the outputs of the whole graph, its materials, and what a plain bake writes.
//!
//! The maps of materials come first, or those of shaders if there is no material. The `<output>`s
//! of the document and of its node graphs follow.

use crate::scope::Scope;
use crate::tiles::Sets;
use crate::value::{Failure, Feed, Map, Shape, Value, fail, is_color};
use crate::xml::Element;
use std::collections::HashSet;
use texgraph_graph_model::{self as model, Code, IndexMap, Material, Name, Node, Ron};

/// An image that the graph could output.
struct Candidate {
    map: Map,
    is_of_material: bool,
}

/// A node or an `<output>` with its result, under the name that the graph would give it.
struct Product<'a> {
    name: String,
    element: Element<'a>,
    /// The member of the document that holds it, or is it.
    member: Element<'a>,
    value: Value,
}

/// A material of the document, or a shader that stands in for one.
struct Surface<'a> {
    name: Name,
    member: Element<'a>,
    maps: Vec<Map>,
}

impl Surface<'_> {
    /// Whether enough of it can be baked to make an engine's material.
    fn is_exported(&self) -> bool {
        let has_no_surface = self.maps.iter().any(|map| map.name == "surfaceshader");
        let mut connected = self.maps.iter().filter(|map| map.is_default).peekable();
        let is_all_refused = connected.peek().is_some() && connected.all(Map::is_unsupported);
        !has_no_surface && !is_all_refused
    }
}

/// For the source of a wire, the node that gives it the kind `Color`.
type ColorNodes = IndexMap<Name, Name>;

impl<'a> Scope<'a, '_> {
    /// Fills in the graph's outputs and materials, once every member has been converted.
    pub(crate) fn write_outputs(&mut self) {
        let mut candidates = self.candidates();
        if candidates.is_empty() {
            // A library of definitions has nothing else to show but what they make by default.
            self.convert_implementations();
            candidates = self.candidates();
        }

        let is_connected =
            |candidate: &Candidate| candidate.is_of_material && candidate.map.is_default;
        let has_connected_maps = candidates.iter().any(is_connected);
        let mut color_nodes = ColorNodes::new();
        for candidate in candidates {
            let map = candidate.map;
            let mut is_default =
                map.is_default && (candidate.is_of_material || !has_connected_maps);
            let source = match self.image_source(&map, &mut color_nodes) {
                Ok(Some(source)) => source,
                Ok(None) => continue,
                Err(failure) => {
                    // A mistake stops a plain bake, but what is only unsupported is left out of it.
                    let broken = self.add_broken(&map.name, failure);
                    is_default &= !broken.is_unsupported;
                    broken.source
                }
            };
            if is_default {
                self.graph.default_outputs.push(map.name.clone());
            }
            self.graph.outputs.insert(map.name, source);
        }

        let owned = self.graph.materials.values().flat_map(Material::outputs);
        let owned: HashSet<Name> = owned.cloned().collect();
        self.declare_tiles_of_outputs(&owned);
        self.settle_defaults(&owned);
    }

    /// Only a material has tiles, so other outputs that may read sets of them are made into one.
    fn declare_tiles_of_outputs(&mut self, owned: &HashSet<Name>) {
        let sets: Sets = self.sets.values().flatten().copied().collect();
        let mut material = Material::default();
        material.others.clone_from(&self.graph.default_outputs);
        material.others.retain(|name| !owned.contains(name));
        if !sets.is_empty() && !material.others.is_empty() {
            material.tiles = self.tiles_of(&sets);
            self.graph
                .materials
                .entry("outputs".into())
                .or_insert(material);
        }
    }

    /// An empty list of defaults stands for every output, so it is used only where that is right.
    fn settle_defaults(&mut self, owned: &HashSet<Name>) {
        let graph = &mut self.graph;
        if graph.materials.is_empty() && graph.default_outputs.len() == graph.outputs.len() {
            graph.default_outputs.clear();
        }
        if graph.default_outputs.is_empty() && owned.len() < graph.outputs.len() {
            let first = graph.materials.values().flat_map(Material::outputs).next();
            graph.default_outputs.extend(first.cloned());
        }
    }

    /// Converts each node graph that implements a definition, as if it stood alone.
    fn convert_implementations(&mut self) {
        let members: Vec<_> = self.members.values().copied().collect();
        for member in members {
            let is_converted = self.results.contains_key(&member.id);
            if self.import.catalog.is_implementation(member) && !is_converted {
                self.convert(member);
            }
        }
    }

    /// The source of a map's image. A shader has none.
    fn image_source(
        &mut self,
        map: &Map,
        color_nodes: &mut ColorNodes,
    ) -> Result<Option<Name>, Failure> {
        let name = &map.name;
        match &map.value {
            Value::Numbers(feed) if map.is_color => self.color(name, feed, color_nodes).map(Some),
            Value::Numbers(feed) => Ok(Some(self.source(name, feed))),
            Value::Shader(_) => Ok(None),
            Value::Broken(broken) => Err(Failure::Upstream(broken.clone())),
            Value::Matrix(_) | Value::Text(_) => {
                let type_name = map.value.shape().type_name();
                let message = format!("`{name}` is a `{type_name}`, which no image can hold");
                fail(Code::UNSUPPORTED, name.span(), message)
            }
        }
    }

    /// Gives a feed the kind `Color`, with one node however many outputs share the feed.
    fn color(&mut self, id: &Name, feed: &Feed, known: &mut ColorNodes) -> Result<Name, Failure> {
        if let Feed::Constant(numbers) = feed {
            let mut channels = [1.0; 4];
            channels[..numbers.len()].copy_from_slice(numbers);
            let color = Ron::from(&model::Value::Color(channels));
            return Ok(self.add(id, Node::new("value").with_value("in", color)));
        }
        let source = self.source(id, feed);
        if let Some(node) = known.get(&source) {
            return Ok(node.clone());
        }
        let id = Name::new(format!("{id}/color"), id.span().clone());
        let inputs = Value::wire(source.clone(), feed.channels()).into_input();
        let outputs = self.kernel(&id, "materialx/color", Shape::Other, &inputs)?;
        let Value::Numbers(Feed::Wire(node, _)) = &outputs[0] else {
            return Ok(source);
        };
        known.insert(source, node.clone());
        Ok(node.clone())
    }

    /// The maps of the materials, and then the outputs of the document and of its node graphs.
    ///
    /// It declares the materials, since their maps get their names here.
    fn candidates(&mut self) -> Vec<Candidate> {
        // Outputs choose their names first.
        let outputs = self.named_outputs();
        let mut by_name = IndexMap::<Name, Candidate>::new();
        for output in &outputs {
            if matches!(output.value, Value::Shader(_)) {
                continue;
            }
            let name = Name::new(output.name.as_str(), output.element.span());
            let is_color = is_color(output.element.type_name());
            by_name.entry(name.clone()).or_insert(Candidate {
                map: Map::new(name, is_color, output.value.clone()),
                is_of_material: false,
            });
        }

        // The first material's maps have plain names, unless one is taken by a different image.
        for (position, mut surface) in self.surfaces(outputs).into_iter().enumerate() {
            let is_exported = surface.is_exported();
            surface.maps.retain(|map| map.is_default || is_exported);
            for map in &mut surface.maps {
                let differs = |other: &Candidate| {
                    other.map.value != map.value || other.map.is_color != map.is_color
                };
                if position > 0 || by_name.get(&map.name).is_some_and(differs) {
                    let qualified = format!("{}/{}", surface.name, map.name);
                    map.name = Name::new(qualified, map.name.span().clone());
                }
                let candidate = by_name.entry(map.name.clone()).or_insert(Candidate {
                    map: map.clone(),
                    is_of_material: true,
                });
                // The image may have been an output already.
                candidate.is_of_material = true;
            }
            if is_exported {
                self.declare(surface);
            }
        }

        let mut candidates: Vec<_> = by_name.into_values().collect();
        candidates.sort_by_key(|candidate| !candidate.is_of_material);
        candidates
    }

    /// Adds a material, whose maps have the names of their outputs.
    fn declare(&mut self, surface: Surface) {
        let mut material = Material::default();
        for map in surface.maps.iter().filter(|map| !map.is_unsupported()) {
            let mut has_role = false;
            for &role in &map.roles {
                if !material.maps.contains_key(role) {
                    material.maps.insert(role.into(), map.name.clone());
                    has_role = true;
                }
            }
            if !has_role {
                material.others.push(map.name.clone());
            }
        }
        let sets = self.sets.get(&surface.member.id).cloned();
        material.tiles = self.tiles_of(&sets.unwrap_or_default());
        self.graph.materials.insert(surface.name, material);
    }

    /// The document's own outputs, and then those of its node graphs as `graph/output`.
    fn named_outputs(&self) -> Vec<Product<'a>> {
        let mut outputs = Vec::new();
        for (element, value) in self.outputs() {
            outputs.push(Product {
                name: element.name().to_owned(),
                element,
                member: element,
                value,
            });
        }
        for &graph in self
            .members
            .values()
            .filter(|member| member.tag() == "nodegraph")
        {
            for element in graph.outputs() {
                if let Some(value) = self.named_result(graph, element.name()) {
                    outputs.push(Product {
                        name: format!("{}/{}", graph.name(), element.name()),
                        element,
                        member: graph,
                        value,
                    });
                }
            }
        }
        outputs
    }

    /// The materials that have any maps, or the shaders if there is no material.
    ///
    /// The first that has a connected input comes first, and so has the plain names.
    fn surfaces(&self, outputs: Vec<Product<'a>>) -> Vec<Surface<'a>> {
        // One is made by a node of the document, or inside a node graph. An output of the document
        // only repeats one of those.
        let mut products = Vec::new();
        for &element in self.members.values() {
            let is_node = !matches!(element.tag().as_str(), "nodegraph" | "output");
            if is_node && let Some(value) = self.first_result(element) {
                products.push(Product {
                    name: element.name().to_owned(),
                    element,
                    member: element,
                    value,
                });
            }
        }
        products.extend(
            outputs
                .into_iter()
                .filter(|output| output.name.contains('/')),
        );

        let mut materials = Vec::new();
        let mut shaders = Vec::new();
        for product in products {
            let Value::Shader(maps) = product.value else {
                continue;
            };
            let surface = Surface {
                name: Name::new(product.name, product.element.span()),
                member: product.member,
                maps,
            };
            if product.element.type_name() == "material" {
                materials.push(surface);
            } else {
                shaders.push(surface);
            }
        }
        if materials.is_empty() {
            materials = shaders;
        }
        materials.retain(|surface| !surface.maps.is_empty());
        let is_connected = |surface: &Surface| surface.maps.iter().any(|map| map.is_default);
        if let Some(first) = materials.iter().position(is_connected) {
            materials[..=first].rotate_right(1);
        }
        materials
    }
}

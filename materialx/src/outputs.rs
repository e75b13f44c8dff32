//! Chooses and names the outputs of the whole graph, and those that a plain bake writes.
//!
//! The maps of materials come first, or those of shaders if there is no material. The `<output>`s
//! of the document and of its node graphs follow.

use crate::scope::Scope;
use crate::value::{Failure, Feed, Map, Shape, Value, fail, is_color};
use crate::xml::Element;
use texgraph_graph_model::{Code, IndexMap, Name};

/// An image that the graph could output.
struct Candidate {
    map: Map,
    is_of_material: bool,
}

/// A node or an `<output>` with its result, under the name that the graph would give it.
struct Product<'a> {
    name: String,
    element: Element<'a>,
    value: Value,
}

/// For the source of a wire, the node that gives it the kind `Color`.
type ColorNodes = IndexMap<Name, Name>;

impl<'a> Scope<'a, '_> {
    /// Fills in the graph's outputs, once every member has been converted.
    pub(crate) fn write_outputs(&mut self) {
        let mut candidates = self.candidates();
        if candidates.is_empty() {
            // A library of definitions has nothing else to show but what they make by default.
            self.convert_implementations();
            candidates = self.candidates();
        }

        let has_material = candidates.iter().any(|candidate| candidate.is_of_material);
        let mut color_nodes = ColorNodes::new();
        for candidate in candidates {
            let map = candidate.map;
            let mut is_default = candidate.is_of_material || !has_material;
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

        // An empty list means all of them.
        if self.graph.default_outputs.len() == self.graph.outputs.len() {
            self.graph.default_outputs.clear();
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
    fn candidates(&self) -> Vec<Candidate> {
        // Outputs choose their names first.
        let outputs = self.named_outputs();
        let mut by_name = IndexMap::<Name, Candidate>::new();
        for output in &outputs {
            if matches!(output.value, Value::Shader(_)) {
                continue;
            }
            let map = Map {
                name: Name::new(output.name.as_str(), output.element.span()),
                is_color: is_color(output.element.type_name()),
                value: output.value.clone(),
            };
            by_name.entry(map.name.clone()).or_insert(Candidate {
                map,
                is_of_material: false,
            });
        }

        // The first material's maps have plain names, unless one is taken by a different image.
        for (position, (material, maps)) in self.materials(outputs).into_iter().enumerate() {
            for mut map in maps {
                let is_taken = by_name.get(&map.name).is_some_and(|other| other.map != map);
                if position > 0 || is_taken {
                    let qualified = format!("{material}/{}", map.name);
                    map.name = Name::new(qualified, map.name.span().clone());
                }
                let candidate = by_name.entry(map.name.clone()).or_insert(Candidate {
                    map,
                    is_of_material: true,
                });
                // The image may have been an output already.
                candidate.is_of_material = true;
            }
        }

        let mut candidates: Vec<_> = by_name.into_values().collect();
        candidates.sort_by_key(|candidate| !candidate.is_of_material);
        candidates
    }

    /// The document's own outputs, and then those of its node graphs as `graph/output`.
    fn named_outputs(&self) -> Vec<Product<'a>> {
        let mut outputs = Vec::new();
        for (element, value) in self.outputs() {
            outputs.push(Product {
                name: element.name().to_owned(),
                element,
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
                        value,
                    });
                }
            }
        }
        outputs
    }

    /// The name and maps of each material that has any, or of each shader if there is no material.
    fn materials(&self, outputs: Vec<Product<'a>>) -> Vec<(String, Vec<Map>)> {
        // One is made by a node of the document, or inside a node graph. An output of the document
        // only repeats one of those.
        let mut products = Vec::new();
        for &element in self.members.values() {
            let is_node = !matches!(element.tag().as_str(), "nodegraph" | "output");
            if is_node && let Some(value) = self.first_result(element) {
                products.push(Product {
                    name: element.name().to_owned(),
                    element,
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
            if product.element.type_name() == "material" {
                materials.push((product.name, maps));
            } else {
                shaders.push((product.name, maps));
            }
        }
        if materials.is_empty() {
            materials = shaders;
        }
        materials.retain(|(_, maps)| !maps.is_empty());
        materials
    }
}

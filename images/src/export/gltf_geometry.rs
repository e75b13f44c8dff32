//! What a glTF scene's material is on: a model, or else a rectangle.

use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::model::{Finish, Model, ModelPart, ModelVertex, bounds};

// glTF uses OpenGL's numbers for these.
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

// Positions in the scene's lists.
const TEXTURED_MATERIAL: u32 = 0;
const PLAIN_MATERIAL: u32 = 1;
const VERTEX_VIEW: u32 = 0;
const INDEX_VIEW: u32 = 1;

/// Each attribute's name and type, and how many bytes into a vertex it starts.
const ATTRIBUTES: [(&str, &str, usize); 4] = [
    ("POSITION", "VEC3", 0),
    ("NORMAL", "VEC3", 12),
    ("TANGENT", "VEC4", 24),
    ("TEXCOORD_0", "VEC2", 40),
];

/// The texture coordinates of two triangles, from the top left.
const RECTANGLE: [[f32; 2]; 6] = [
    [0.0, 0.0],
    [0.0, 1.0],
    [1.0, 1.0],
    [0.0, 0.0],
    [1.0, 1.0],
    [1.0, 0.0],
];

/// A scene's nodes, each with a mesh of its own, and the data that they read.
#[derive(Default)]
pub(super) struct Geometry {
    pub(super) nodes: Vec<Value>,
    pub(super) meshes: Vec<Value>,
    pub(super) accessors: Vec<Value>,
    /// Whether the scene needs a plain material after the textured one.
    pub(super) has_plain_faces: bool,
    vertex_bytes: Vec<u8>,
    index_bytes: Vec<u8>,
}

impl Geometry {
    /// An upright rectangle of the maps' shape, one metre along its longer side.
    pub(super) fn rectangle(name: &str, size: [u32; 2]) -> Self {
        let longer_side = size[0].max(size[1]) as f32;
        let [width, height] = size.map(|side| side as f32 / longer_side);
        let vertices = RECTANGLE.map(|[u, v]| ModelVertex {
            position: [(u - 0.5) * width, (0.5 - v) * height, 0.0],
            normal: [0.0, 0.0, 1.0],
            tangent: [1.0, 0.0, 0.0, 1.0],
            uv: [u, v],
        });

        let mut geometry = Self::default();
        let attributes = geometry.add_vertices(&vertices);
        let primitive = json!({"attributes": attributes, "material": TEXTURED_MATERIAL});
        geometry.add_node(name, json!({"primitives": [primitive]}));
        geometry
    }

    /// A node for each part that has a face to write. `None` if no part has.
    pub(super) fn of_model(model: &Model) -> Option<Self> {
        let mut geometry = Self::default();
        for part in &model.parts {
            let textured = geometry.add_primitive(part, Finish::Textured, TEXTURED_MATERIAL);
            let plain = geometry.add_primitive(part, Finish::Plain, PLAIN_MATERIAL);
            geometry.has_plain_faces |= plain.is_some();
            let primitives: Vec<Value> = textured.into_iter().chain(plain).collect();
            if !primitives.is_empty() {
                let mesh = json!({"name": part.name, "primitives": primitives});
                geometry.add_node(&part.name, mesh);
            }
        }
        (!geometry.nodes.is_empty()).then_some(geometry)
    }

    pub(super) fn buffer_views(&self) -> Vec<Value> {
        let mut views = vec![json!({
            "buffer": 0,
            "byteLength": self.vertex_bytes.len(),
            "byteStride": ModelVertex::BYTES,
            "target": ARRAY_BUFFER,
        })];
        if !self.index_bytes.is_empty() {
            views.push(json!({
                "buffer": 0,
                "byteOffset": self.vertex_bytes.len(),
                "byteLength": self.index_bytes.len(),
                "target": ELEMENT_ARRAY_BUFFER,
            }));
        }
        views
    }

    /// The one buffer, which holds its own data.
    pub(super) fn buffer(&self) -> Value {
        // A vertex has 48 bytes and a triangle's indices have 12, so neither needs padding.
        let mut uri = String::from("data:application/octet-stream;base64,");
        push_base64(&mut uri, &self.vertex_bytes);
        push_base64(&mut uri, &self.index_bytes);
        let length = self.vertex_bytes.len() + self.index_bytes.len();
        json!({"byteLength": length, "uri": uri})
    }

    fn add_node(&mut self, name: &str, mesh: Value) {
        let position = self.meshes.len();
        self.nodes.push(json!({"name": name, "mesh": position}));
        self.meshes.push(mesh);
    }

    /// The part's faces of one finish, if it has any. Corners that are alike become one vertex.
    fn add_primitive(&mut self, part: &ModelPart, finish: Finish, material: u32) -> Option<Value> {
        let faces = part.faces.iter().filter(|face| face.finish == finish);
        let mut known = IndexSet::new();
        let mut vertices = Vec::new();
        let mut indices = Vec::new();
        for corner in faces.flat_map(|face| face.corners) {
            let (index, is_new) = known.insert_full(corner.to_bytes());
            if is_new {
                vertices.push(corner);
            }
            indices.push(index as u32);
        }
        if indices.is_empty() {
            return None;
        }

        let attributes = self.add_vertices(&vertices);
        let indices = self.add_indices(&indices);
        Some(json!({"attributes": attributes, "indices": indices, "material": material}))
    }

    /// Gives the `attributes` of a primitive that reads them.
    fn add_vertices(&mut self, vertices: &[ModelVertex]) -> Value {
        let position_accessor = self.accessors.len();
        let mut attributes = json!({});
        for (name, kind, offset) in ATTRIBUTES {
            attributes[name] = self.accessors.len().into();
            self.accessors.push(json!({
                "bufferView": VERTEX_VIEW,
                "byteOffset": self.vertex_bytes.len() + offset,
                "componentType": FLOAT,
                "count": vertices.len(),
                "type": kind,
            }));
        }
        let [least, greatest] = bounds(vertices.iter().map(|vertex| vertex.position));
        self.accessors[position_accessor]["min"] = json!(least);
        self.accessors[position_accessor]["max"] = json!(greatest);

        let bytes = vertices.iter().flat_map(|vertex| vertex.to_bytes());
        self.vertex_bytes.extend(bytes);
        attributes
    }

    /// Gives the position of their accessor.
    fn add_indices(&mut self, indices: &[u32]) -> usize {
        self.accessors.push(json!({
            "bufferView": INDEX_VIEW,
            "byteOffset": self.index_bytes.len(),
            "componentType": UNSIGNED_INT,
            "count": indices.len(),
            "type": "SCALAR",
        }));
        let bytes = indices.iter().flat_map(|index| index.to_le_bytes());
        self.index_bytes.extend(bytes);
        self.accessors.len() - 1
    }
}

/// Encodes bytes whose number is a multiple of three, which need no padding.
fn push_base64(text: &mut String, bytes: &[u8]) {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (groups, _) = bytes.as_chunks();
    for &[high, middle, low] in groups {
        let bits = u32::from_be_bytes([0, high, middle, low]);
        for shift in [18, 12, 6, 0] {
            text.push(char::from(DIGITS[(bits >> shift) as usize % 64]));
        }
    }
}

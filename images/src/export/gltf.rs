//! Writes a material as a glTF 2.0 scene.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::material::{Light, Material, Surface};
use crate::Image;
use crate::cutout::Transparency;

const STRENGTH_EXTENSION: &str = "KHR_materials_emissive_strength";

// glTF uses OpenGL's numbers for these.
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const LINEAR: u32 = 9729;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;

/// The texture coordinates of two triangles, from the top left.
const VERTICES: [[f32; 2]; 6] = [
    [0.0, 0.0],
    [0.0, 1.0],
    [1.0, 1.0],
    [0.0, 0.0],
    [1.0, 1.0],
    [1.0, 0.0],
];

/// The material on an upright rectangle of the maps' shape, one metre along its longer side.
pub(super) fn write(material: &Material, size: [u32; 2], sources: &[&Image]) -> String {
    let mut textures = Textures::default();
    let described = describe(material, sources, &mut textures);
    let image = |file: &String| json!({"uri": percent_encode(file)});
    let images: Vec<Value> = textures.files.iter().map(image).collect();

    let longer_side = size[0].max(size[1]) as f32;
    let [half_width, half_height] = size.map(|side| 0.5 * side as f32 / longer_side);
    let buffer = vertex_buffer(half_width, half_height);
    let mut positions = accessor(0, "VEC3");
    positions["min"] = json!([-half_width, -half_height, 0.0]);
    positions["max"] = json!([half_width, half_height, 0.0]);
    let accessors = [
        positions,
        accessor(12, "VEC3"),
        accessor(24, "VEC4"),
        accessor(40, "VEC2"),
    ];
    let attributes = json!({"POSITION": 0, "NORMAL": 1, "TANGENT": 2, "TEXCOORD_0": 3});
    let view = json!({
        "buffer": 0,
        "byteLength": buffer.len(),
        "byteStride": buffer.len() / VERTICES.len(),
        "target": ARRAY_BUFFER,
    });
    let uri = format!("data:application/octet-stream;base64,{}", base64(&buffer));

    let mut scene = json!({
        "asset": {"version": "2.0", "generator": "texgraph"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": material.name, "mesh": 0}],
        "meshes": [{"primitives": [{"attributes": attributes, "material": 0}]}],
        "materials": [described],
        "accessors": accessors,
        "bufferViews": [view],
        "buffers": [{"byteLength": buffer.len(), "uri": uri}],
    });
    if let Some(extensions) = described["extensions"].as_object() {
        scene["extensionsUsed"] = extensions.keys().cloned().collect();
    }
    // glTF forbids an empty list.
    if !images.is_empty() {
        // Wrapping is the default.
        scene["samplers"] = json!([{"magFilter": LINEAR, "minFilter": LINEAR_MIPMAP_LINEAR}]);
        scene["textures"] = (0..images.len())
            .map(|image| json!({"sampler": 0, "source": image}))
            .collect();
        scene["images"] = Value::Array(images);
    }
    format!("{scene:#}\n")
}

/// The emission strength that the text of a `.gltf` states.
pub(super) fn stated_strength(text: &str) -> Option<f32> {
    let scene: Value = serde_json::from_str(text).ok()?;
    let extension = &scene["materials"][0]["extensions"][STRENGTH_EXTENSION];
    Some(extension["emissiveStrength"].as_f64()? as f32)
}

/// The files that a material uses. Each has the image and the texture of its position.
#[derive(Default)]
pub(super) struct Textures {
    files: IndexSet<String>,
}

impl Textures {
    /// A reference to the texture of this file.
    pub(super) fn add(&mut self, file: &str) -> Value {
        let (index, _) = self.files.insert_full(file.to_owned());
        json!({"index": index})
    }
}

/// A number with the digits of an `f32`, so that 0.3 does not become 0.30000001192092896.
pub(super) fn number(value: f32) -> Value {
    json!(value.to_string().parse::<f64>().unwrap_or_default())
}

/// The material's JSON.
fn describe(material: &Material, sources: &[&Image], textures: &mut Textures) -> Value {
    let mut described = json!({"name": material.name});
    let mut pbr = json!({});
    if let Some(file) = &material.base_color {
        pbr["baseColorTexture"] = textures.add(file);
    }
    if material.base_color_factor != [1.0; 4] {
        pbr["baseColorFactor"] = json!(material.base_color_factor.map(number));
    }
    match material.surface {
        Surface::Factors {
            roughness,
            metallic,
        } => {
            pbr["metallicFactor"] = number(metallic);
            pbr["roughnessFactor"] = number(roughness);
        }
        Surface::Packed(ref file) => {
            pbr["metallicFactor"] = json!(1.0);
            pbr["metallicRoughnessTexture"] = textures.add(file);
            described["occlusionTexture"] = textures.add(file);
        }
    }
    described["pbrMetallicRoughness"] = pbr;
    if let Some(file) = &material.normal {
        described["normalTexture"] = textures.add(file);
    }

    match &material.light {
        Light::None => {}
        Light::Factor { color, .. } => described["emissiveFactor"] = json!(color.map(number)),
        Light::Map { file, .. } => {
            described["emissiveTexture"] = textures.add(file);
            described["emissiveFactor"] = json!([1.0, 1.0, 1.0]);
        }
    }
    let strength = material.light.strength(sources);
    if strength > 1.0 {
        described["extensions"][STRENGTH_EXTENSION]["emissiveStrength"] = number(strength);
    }

    for extra in &material.extras {
        extra.describe(&mut described, sources, textures);
    }
    described["alphaMode"] = json!(match material.opacity.transparency(sources) {
        Transparency::Opaque => "OPAQUE",
        Transparency::Cutout => "MASK",
        Transparency::Blended => "BLEND",
    });
    // A volume's surface has an inside and an outside.
    let has_volume = described
        .pointer("/extensions/KHR_materials_volume")
        .is_some();
    described["doubleSided"] = json!(!has_volume);
    described
}

/// Each vertex's position, normal, tangent and texture coordinates, end to end.
fn vertex_buffer(half_width: f32, half_height: f32) -> Vec<u8> {
    let normal = [0.0, 0.0, 1.0];
    let tangent = [1.0, 0.0, 0.0, 1.0];
    let mut floats = Vec::new();
    for [u, v] in VERTICES {
        floats.extend([
            (2.0 * u - 1.0) * half_width,
            (1.0 - 2.0 * v) * half_height,
            0.0,
        ]);
        floats.extend(normal);
        floats.extend(tangent);
        floats.extend([u, v]);
    }
    floats.into_iter().flat_map(f32::to_le_bytes).collect()
}

/// Describes the attribute that starts this many bytes into each vertex.
fn accessor(offset: u32, kind: &str) -> Value {
    json!({
        "bufferView": 0,
        "byteOffset": offset,
        "componentType": FLOAT,
        "count": VERTICES.len(),
        "type": kind,
    })
}

fn percent_encode(text: &str) -> String {
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            encoded.push(char::from(byte));
        } else {
            encoded.push_str(&format!("%{byte:02X}"));
        }
    }
    encoded
}

/// Encodes bytes whose number is a multiple of three, which need no padding.
fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut encoded = String::new();
    let (groups, _) = bytes.as_chunks();
    for &[high, middle, low] in groups {
        let bits = u32::from_be_bytes([0, high, middle, low]);
        for shift in [18, 12, 6, 0] {
            encoded.push(char::from(DIGITS[(bits >> shift) as usize % 64]));
        }
    }
    encoded
}

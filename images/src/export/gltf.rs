//! Writes a material as a glTF 2.0 scene.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::gltf_geometry::Geometry;
use super::material::{Light, Material, Surface};
use crate::Image;
use crate::cutout::Transparency;
use crate::model::Finish;

const STRENGTH_EXTENSION: &str = "KHR_materials_emissive_strength";

// glTF uses OpenGL's numbers for these.
const LINEAR: u32 = 9729;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;
const CLAMP_TO_EDGE: u32 = 33071;

/// The material on its model, or else on a rectangle.
pub(super) fn write(material: &Material, size: [u32; 2], sources: &[&Image]) -> String {
    let mut textures = Textures::default();
    let described = describe(material, sources, &mut textures);
    let image = |file: &String| json!({"uri": percent_encode(file)});
    let images: Vec<Value> = textures.files.iter().map(image).collect();

    let geometry = material.model.as_deref().and_then(Geometry::of_model);
    let geometry = geometry.unwrap_or_else(|| Geometry::rectangle(&material.name, size));
    let mut materials = vec![described.clone()];
    materials.extend(geometry.has_plain_faces.then(plain_material));

    let mut scene = json!({
        "asset": {"version": "2.0", "generator": "texgraph"},
        "scene": 0,
        "scenes": [{"nodes": Vec::from_iter(0..geometry.nodes.len())}],
        "nodes": geometry.nodes,
        "meshes": geometry.meshes,
        "materials": materials,
        "accessors": geometry.accessors,
        "bufferViews": geometry.buffer_views(),
        "buffers": [geometry.buffer()],
    });
    if let Some(extensions) = described["extensions"].as_object() {
        scene["extensionsUsed"] = extensions.keys().cloned().collect();
    }
    // glTF forbids an empty list.
    if !images.is_empty() {
        let mut sampler = json!({"magFilter": LINEAR, "minFilter": LINEAR_MIPMAP_LINEAR});
        // Wrapping is the default.
        if !material.wraps {
            sampler["wrapS"] = CLAMP_TO_EDGE.into();
            sampler["wrapT"] = CLAMP_TO_EDGE.into();
        }
        scene["samplers"] = json!([sampler]);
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

/// For the faces that the maps do not cover.
fn plain_material() -> Value {
    let grey = Finish::PLAIN_ALBEDO;
    let base_color = [grey, grey, grey, 1.0].map(number);
    json!({
        "name": "untextured",
        "pbrMetallicRoughness": {
            "baseColorFactor": base_color,
            "metallicFactor": 0.0,
            "roughnessFactor": number(Finish::PLAIN_ROUGHNESS),
        },
        "doubleSided": true,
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

//! The text files that tell an engine what the images are.

use serde_json::{Value, json};

use super::{Channel, emission};
use crate::Image;
use crate::cutout::{THRESHOLD, Transparency};
use crate::relief::Heights;
use crate::usage::Usage;

const GLTF_STRENGTH: &str = "KHR_materials_emissive_strength";
const GODOT_STRENGTH: &str = "emission_energy_multiplier = ";

/// A material, with the file name of each map that it has.
#[derive(Clone, Debug)]
pub(super) struct Material {
    pub(super) name: String,
    pub(super) base_color: Option<String>,
    pub(super) normal: Option<String>,
    pub(super) height: Option<String>,
    pub(super) emissive: Option<String>,
    /// Occlusion, roughness and metallic.
    pub(super) packed: Option<String>,
    /// False if there is no base colour, or only a white one that carries the opacity.
    pub(super) has_base_color: bool,
    /// The channel that becomes the base colour's alpha.
    pub(super) alpha: Option<Channel>,
    /// The source that is the emissive map, if that is divided by its strength.
    pub(super) light: Option<usize>,
    /// The sources that are the height and the normal, which together say how deep the parallax should be.
    pub(super) relief: Option<[usize; 2]>,
}

impl Material {
    fn emission_strength(&self, sources: &[&Image]) -> f32 {
        self.light
            .map_or(1.0, |source| emission::strength(sources[source]))
    }

    /// A glTF 2.0 scene: the material on an upright rectangle of the maps' shape, one metre along its longer side.
    pub(super) fn to_gltf(&self, size: [u32; 2], sources: &[&Image]) -> String {
        let mut images = Vec::new();
        let mut texture = |file: &Option<String>| {
            images.push(json!({"uri": percent_encode(file.as_ref()?.as_bytes())}));
            Some(json!({"index": images.len() - 1}))
        };
        let mut material =
            json!({"name": self.name, "pbrMetallicRoughness": {"metallicFactor": 0.0}});
        if let Some(texture) = texture(&self.base_color) {
            material["pbrMetallicRoughness"]["baseColorTexture"] = texture;
        }
        if let Some(texture) = texture(&self.packed) {
            material["pbrMetallicRoughness"]["metallicFactor"] = json!(1.0);
            material["pbrMetallicRoughness"]["metallicRoughnessTexture"] = texture.clone();
            material["occlusionTexture"] = texture;
        }
        if let Some(texture) = texture(&self.normal) {
            material["normalTexture"] = texture;
        }
        if let Some(texture) = texture(&self.emissive) {
            material["emissiveTexture"] = texture;
            material["emissiveFactor"] = json!([1.0, 1.0, 1.0]);
        }
        let strength = self.emission_strength(sources);
        if strength > 1.0 {
            material["extensions"][GLTF_STRENGTH]["emissiveStrength"] = json!(strength);
        }
        material["alphaMode"] = json!(match transparency(self.alpha, sources) {
            Transparency::Opaque => "OPAQUE",
            Transparency::Cutout => "MASK",
            Transparency::Blended => "BLEND",
        });
        material["doubleSided"] = json!(true);

        let [x, y] = size.map(|side| 0.5 * side as f32 / size[0].max(size[1]) as f32);
        // Each corner is a position, a normal, a tangent and a texture coordinate, whose origin is the top left.
        let corner = |u: f32, v: f32| {
            [
                (2.0 * u - 1.0) * x,
                (1.0 - 2.0 * v) * y,
                0.0,
                0.0,
                0.0,
                1.0,
                1.0,
                0.0,
                0.0,
                1.0,
                u,
                v,
            ]
        };
        let corners = [
            (0.0, 0.0),
            (0.0, 1.0),
            (1.0, 1.0),
            (0.0, 0.0),
            (1.0, 1.0),
            (1.0, 0.0),
        ];
        let buffer: Vec<u8> = corners
            .into_iter()
            .flat_map(|(u, v)| corner(u, v))
            .flat_map(f32::to_le_bytes)
            .collect();
        let accessor = |offset: u32, kind: &str| json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": corners.len(), "type": kind});
        let mut positions = accessor(0, "VEC3");
        positions["min"] = json!([-x, -y, 0.0]);
        positions["max"] = json!([x, y, 0.0]);
        let attributes = json!({"POSITION": 0, "NORMAL": 1, "TANGENT": 2, "TEXCOORD_0": 3});
        let uri = format!("data:application/octet-stream;base64,{}", base64(&buffer));
        let mut scene = json!({
            "asset": {"version": "2.0", "generator": "texgraph"},
            "scene": 0,
            "scenes": [{"nodes": [0]}],
            "nodes": [{"name": self.name, "mesh": 0}],
            "meshes": [{"primitives": [{"attributes": attributes, "material": 0}]}],
            "materials": [material],
            "accessors": [positions, accessor(12, "VEC3"), accessor(24, "VEC4"), accessor(40, "VEC2")],
            "bufferViews": [{"buffer": 0, "byteLength": buffer.len(), "byteStride": 48, "target": 34962}],
            "buffers": [{"byteLength": buffer.len(), "uri": uri}],
        });
        if strength > 1.0 {
            scene["extensionsUsed"] = json!([GLTF_STRENGTH]);
        }
        // glTF forbids an empty list.
        if !images.is_empty() {
            // The filters are linear and trilinear, and wrapping is the default.
            scene["samplers"] = json!([{"magFilter": 9729, "minFilter": 9987}]);
            scene["textures"] = (0..images.len())
                .map(|image| json!({"sampler": 0, "source": image}))
                .collect();
            scene["images"] = Value::Array(images);
        }
        format!("{scene:#}\n")
    }

    /// A Godot 4 `ORMMaterial3D`. Its paths are relative, so the folder can go anywhere in a project.
    pub(super) fn to_godot(&self, sources: &[&Image]) -> String {
        let slots = [
            (&self.base_color, "albedo", ""),
            (&self.packed, "orm", "ao_enabled = true\n"),
            (&self.normal, "normal", "normal_enabled = true\n"),
            (&self.emissive, "emission", "emission_enabled = true\n"),
            (&self.height, "heightmap", "heightmap_enabled = true\n"),
        ];
        let (mut textures, mut properties) = (String::new(), String::new());
        properties += match transparency(self.alpha, sources) {
            Transparency::Opaque => "",
            Transparency::Blended => "transparency = 1\n",
            Transparency::Cutout => "transparency = 2\n",
        };
        // Names are sanitised, so they hold no quote, backslash or line break that would need escaping.
        for (file, slot, switch) in slots {
            if let Some(file) = file {
                textures +=
                    &format!("[ext_resource type=\"Texture2D\" path=\"{file}\" id=\"{slot}\"]\n");
                properties += &format!("{switch}{slot}_texture = ExtResource(\"{slot}\")\n");
            }
        }
        let strength = self.emission_strength(sources);
        if strength > 1.0 {
            properties += &format!("{GODOT_STRENGTH}{strength:?}\n");
        }
        if let Some([heights, normals]) = self.relief.map(|pair| pair.map(|source| sources[source]))
        {
            let heights = Heights {
                size: heights.size().map(|side| side as usize),
                values: heights.plane(0),
            };
            // Godot counts in hundredths of a tile.
            properties += &format!(
                "heightmap_scale = {:.2}\n",
                (100.0 * heights.depth_implied_by(normals)).min(16.0)
            );
        }
        // With no texture, an ORM material reads white and so is wholly metal.
        let class = if self.packed.is_some() {
            "ORMMaterial3D"
        } else {
            "StandardMaterial3D"
        };
        let name = &self.name;
        format!(
            "[gd_resource type=\"{class}\" format=3]\n\n{textures}\n[resource]\nresource_name = \"{name}\"\n{properties}"
        )
    }
}

/// The emission strength that the text of a `.gltf` or a `.tres` states.
pub(super) fn strength_in(material: &str) -> Option<f32> {
    match serde_json::from_str::<Value>(material) {
        Ok(scene) => Some(
            scene["materials"][0]["extensions"][GLTF_STRENGTH]["emissiveStrength"].as_f64()? as f32,
        ),
        Err(_) => material
            .lines()
            .find_map(|line| line.strip_prefix(GODOT_STRENGTH))?
            .trim()
            .parse()
            .ok(),
    }
}

fn transparency(alpha: Option<Channel>, sources: &[&Image]) -> Transparency {
    Transparency::of(
        alpha
            .and_then(|alpha| alpha.plane(sources))
            .unwrap_or_default(),
    )
}

/// What Unity's importer is told about one texture.
#[derive(Clone, Debug)]
pub(super) struct UnityTexture {
    pub(super) usage: Option<Usage>,
    pub(super) is_srgb: bool,
    /// The channel that becomes its alpha, if it is the base colour.
    pub(super) alpha: Option<Channel>,
    pub(super) salt: String,
}

impl UnityTexture {
    /// The `.meta` of this name. Its GUID is a hash of the salt and the name, so it is the same at every bake.
    pub(super) fn to_meta(&self, file_name: &str, size: [u32; 2], sources: &[&Image]) -> String {
        let hash = blake3::hash([&self.salt, file_name].join("\0").as_bytes()).to_hex();
        // Unity makes the mips itself, and keeps a cutout's coverage only when it is asked to.
        let coverage = match transparency(self.alpha, sources) {
            Transparency::Cutout => {
                format!(
                    "\n    mipMapsPreserveCoverage: 1\n    alphaTestReferenceValue: {THRESHOLD}"
                )
            }
            _ => String::new(),
        };
        format!(
            "fileFormatVersion: 2
guid: {guid}
TextureImporter:
  serializedVersion: 11
  mipmaps:
    enableMipMap: 1
    sRGBTexture: {srgb}{coverage}
  maxTextureSize: {largest}
  textureSettings:
    serializedVersion: 2
    filterMode: 2
    aniso: 4
    wrapU: 0
    wrapV: 0
    wrapW: 0
  nPOTScale: 0
  alphaUsage: 1
  alphaIsTransparency: {transparency}
  textureType: {texture_type}
  textureShape: 1
  platformSettings:
  - serializedVersion: 3
    buildTarget: DefaultTexturePlatform
    maxTextureSize: {largest}
    textureFormat: -1
    textureCompression: 1
",
            guid = &hash[..32],
            srgb = u8::from(self.is_srgb),
            largest = size[0].max(size[1]).clamp(2048, 16_384).next_power_of_two(),
            transparency = u8::from(self.usage == Some(Usage::BaseColor)),
            texture_type = u8::from(self.usage == Some(Usage::Normal)),
        )
    }
}

fn percent_encode(bytes: &[u8]) -> String {
    let encode = |&byte: &u8| match byte {
        b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    bytes.iter().map(encode).collect()
}

/// Encodes bytes whose number is a multiple of three, which need no padding.
fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let groups = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&[high, middle, low]| u32::from_be_bytes([0, high, middle, low]));
    groups
        .flat_map(|group| {
            [18, 12, 6, 0].map(|shift| char::from(DIGITS[(group >> shift) as usize % 64]))
        })
        .collect()
}

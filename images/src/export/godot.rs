//! Writes a material as a Godot 4 resource.

use texgraph_maths::srgb;

use super::material::{Light, Material, Relief, Surface};
use crate::Image;
use crate::cutout::Transparency;
use crate::relief::Heights;

const STRENGTH_PROPERTY: &str = "emission_energy_multiplier";
/// The end of the range that Godot's inspector offers.
const MAX_HEIGHTMAP_SCALE: f32 = 16.0;
/// How far a number may move when Godot saves the file again.
const SAVING_TOLERANCE: f32 = 0.002;

/// A property that holds one of the material's constants.
struct Factor {
    property: &'static str,
    /// One number, or a colour's four.
    numbers: Vec<f32>,
    /// What each is if the file does not state the property.
    default: f32,
}

/// The text of a `.tres`. Its paths are relative, so the folder can go anywhere in a project.
pub(super) fn write(material: &Material, sources: &[&Image]) -> String {
    let mut properties = String::from(match material.opacity.transparency(sources) {
        Transparency::Opaque => "",
        Transparency::Blended => "transparency = 1\n",
        Transparency::Cutout => "transparency = 2\n",
    });

    // Each map is declared as a resource, and put in a slot that may need switching on.
    let mut textures = String::new();
    for (file, slot, switch) in slots(material) {
        // Names are sanitised, so they hold no quote, backslash or line break to escape.
        textures += &format!("[ext_resource type=\"Texture2D\" path=\"{file}\" id=\"{slot}\"]\n");
        properties += &format!("{switch}{slot}_texture = ExtResource(\"{slot}\")\n");
    }

    if let Light::Factor { .. } = material.light {
        properties += "emission_enabled = true\n";
    }
    for factor in factors(material) {
        if !factor.is_stated_in("") {
            properties += &format!("{}\n", factor.line());
        }
    }
    let strength = material.light.strength(sources);
    if strength > 1.0 && matches!(material.light, Light::Map { .. }) {
        properties += &format!("{STRENGTH_PROPERTY} = {strength:?}\n");
    }
    if let Some(relief) = &material.relief {
        let scale = heightmap_scale(relief, sources);
        properties += &format!("heightmap_scale = {scale:.2}\n");
    }
    if !material.wraps {
        properties += "texture_repeat = false\n";
    }

    // With no texture, an ORM material reads white and so is wholly metal.
    let class = match material.surface {
        Surface::Packed(_) => "ORMMaterial3D",
        Surface::Factors { .. } => "StandardMaterial3D",
    };
    let name = &material.name;
    format!(
        "[gd_resource type=\"{class}\" format=3]\n\n{textures}\n\
         [resource]\nresource_name = \"{name}\"\n{properties}"
    )
}

/// A `.tres` that exists is kept, so a constant that has changed since does not reach it.
pub(super) fn note_if_outdated(material: &Material, file: &str, text: &str) -> Option<String> {
    // Someone who has replaced the file with something else wants no advice on it.
    if !text.starts_with("[gd_resource") {
        return None;
    }
    let mut lacking = Vec::new();
    for factor in factors(material) {
        if !factor.is_stated_in(text) {
            lacking.push(format!("`{}`", factor.line()));
        }
    }
    for (map, ..) in slots(material) {
        if !text.contains(map) {
            lacking.push(format!("`{map}`"));
        }
    }
    (!lacking.is_empty()).then(|| {
        let lacking = lacking.join(", ");
        format!("`{file}` was kept, and lacks {lacking}; delete it to get a fresh one")
    })
}

/// The emission strength that the text of a `.tres` states.
pub(super) fn stated_strength(text: &str) -> Option<f32> {
    stated(text, STRENGTH_PROPERTY)?.first().copied()
}

/// Each file that the material reads, with its slot and the line that switches that on.
fn slots(material: &Material) -> Vec<(&str, &'static str, &'static str)> {
    let packed = match &material.surface {
        Surface::Packed(file) => Some(file),
        Surface::Factors { .. } => None,
    };
    let light = match &material.light {
        Light::Map { file, .. } => Some(file),
        _ => None,
    };
    let slots = [
        (material.base_color.as_ref(), "albedo", ""),
        (packed, "orm", "ao_enabled = true\n"),
        (
            material.normal.as_ref(),
            "normal",
            "normal_enabled = true\n",
        ),
        (light, "emission", "emission_enabled = true\n"),
        (
            material.height.as_ref(),
            "heightmap",
            "heightmap_enabled = true\n",
        ),
    ];
    let mut filled = Vec::new();
    for (file, slot, switch) in slots {
        filled.extend(file.map(|file| (file.as_str(), slot, switch)));
    }
    filled
}

/// The properties that hold the material's constants. Godot's colours are sRGB.
fn factors(material: &Material) -> Vec<Factor> {
    let mut factors = Vec::new();
    let mut add = |property, numbers: &[f32], default| {
        factors.push(Factor {
            property,
            numbers: numbers.to_vec(),
            default,
        });
    };
    let srgb = |[red, green, blue, alpha]: [f32; 4]| {
        let encode = |linear: f32| srgb::from_linear(linear.into()) as f32;
        [encode(red), encode(green), encode(blue), alpha]
    };

    if material.base_color_factor != [1.0; 4] {
        add("albedo_color", &srgb(material.base_color_factor), 1.0);
    }
    if let Surface::Factors {
        roughness,
        metallic,
    } = material.surface
    {
        add("roughness", &[roughness], 1.0);
        add("metallic", &[metallic], 0.0);
    }
    if let Light::Factor { color, strength } = material.light {
        let [red, green, blue] = color;
        add("emission", &srgb([red, green, blue, 1.0]), 0.0);
        add(STRENGTH_PROPERTY, &[strength], 1.0);
    }
    factors
}

impl Factor {
    fn line(&self) -> String {
        let property = self.property;
        match self.numbers[..] {
            [red, green, blue, alpha] => {
                format!("{property} = Color({red:.5}, {green:.5}, {blue:.5}, {alpha})")
            }
            _ => format!("{property} = {:?}", self.numbers[0]),
        }
    }

    fn is_stated_in(&self, text: &str) -> bool {
        let stated = stated(text, self.property).unwrap_or(vec![self.default; self.numbers.len()]);
        let is_close = |(own, stated): (&f32, f32)| (own - stated).abs() <= SAVING_TOLERANCE * own;
        self.numbers.iter().zip(stated).all(is_close)
    }
}

/// The numbers that the text of a `.tres` gives a property.
fn stated(text: &str, property: &str) -> Option<Vec<f32>> {
    let start = format!("{property} = ");
    let value = text.lines().find_map(|line| line.strip_prefix(&start))?;
    let numbers = value
        .trim()
        .trim_start_matches("Color(")
        .trim_end_matches(')');
    numbers
        .split(',')
        .map(|number| number.trim().parse().ok())
        .collect()
}

/// The depth of the parallax, which Godot counts in hundredths of a tile.
fn heightmap_scale(relief: &Relief, sources: &[&Image]) -> f32 {
    let source = sources[relief.height];
    let stretched = relief
        .fit
        .as_ref()
        .map(|fit| fit.scaling(source).stored(source));
    let stored = stretched.as_ref().unwrap_or(source);
    let heights = Heights {
        size: stored.size().map(|side| side as usize),
        values: stored.plane(0),
    };
    (100.0 * heights.depth_implied_by(sources[relief.normal])).min(MAX_HEIGHTMAP_SCALE)
}

//! Writes a material as a Godot 4 resource.

use super::material::{Material, transparency};
use crate::Image;
use crate::cutout::Transparency;
use crate::relief::Heights;

const STRENGTH_PROPERTY: &str = "emission_energy_multiplier = ";
/// The end of the range that Godot's inspector offers.
const MAX_HEIGHTMAP_SCALE: f32 = 16.0;

/// The text of a `.tres`. Its paths are relative, so the folder can go anywhere in a project.
pub(super) fn write(material: &Material, sources: &[&Image]) -> String {
    let mut properties = String::from(match transparency(material.alpha, sources) {
        Transparency::Opaque => "",
        Transparency::Blended => "transparency = 1\n",
        Transparency::Cutout => "transparency = 2\n",
    });

    // Each map is declared as a resource, and put in a slot that may need switching on.
    let slots = [
        (&material.base_color, "albedo", ""),
        (&material.packed, "orm", "ao_enabled = true\n"),
        (&material.normal, "normal", "normal_enabled = true\n"),
        (&material.emissive, "emission", "emission_enabled = true\n"),
        (&material.height, "heightmap", "heightmap_enabled = true\n"),
    ];
    let mut textures = String::new();
    for (file, slot, switch) in slots {
        // Names are sanitised, so they hold no quote, backslash or line break to escape.
        let Some(file) = file else { continue };
        textures += &format!("[ext_resource type=\"Texture2D\" path=\"{file}\" id=\"{slot}\"]\n");
        properties += &format!("{switch}{slot}_texture = ExtResource(\"{slot}\")\n");
    }

    let strength = material.emission_strength(sources);
    if strength > 1.0 {
        properties += &format!("{STRENGTH_PROPERTY}{strength:?}\n");
    }
    if let Some(relief) = material.relief {
        let scale = heightmap_scale(sources[relief.height], sources[relief.normal]);
        properties += &format!("heightmap_scale = {scale:.2}\n");
    }

    // With no texture, an ORM material reads white and so is wholly metal.
    let class = match material.packed {
        Some(_) => "ORMMaterial3D",
        None => "StandardMaterial3D",
    };
    let name = &material.name;
    format!(
        "[gd_resource type=\"{class}\" format=3]\n\n{textures}\n\
         [resource]\nresource_name = \"{name}\"\n{properties}"
    )
}

/// The emission strength that the text of a `.tres` states.
pub(super) fn stated_strength(text: &str) -> Option<f32> {
    let value = text
        .lines()
        .find_map(|line| line.strip_prefix(STRENGTH_PROPERTY))?;
    value.trim().parse().ok()
}

/// The depth of the parallax, which Godot counts in hundredths of a tile.
fn heightmap_scale(heights: &Image, normals: &Image) -> f32 {
    let heights = Heights {
        size: heights.size().map(|side| side as usize),
        values: heights.plane(0),
    };
    (100.0 * heights.depth_implied_by(normals)).min(MAX_HEIGHTMAP_SCALE)
}

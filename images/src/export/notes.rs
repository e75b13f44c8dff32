//! What an engine will make of a set of files, where that is not what their author would expect.

use super::extensions::{self, Texture};
use super::{Body, ExportFile, Format, MapSet, Preset};
use crate::usage::Usage;

/// What the user should know about these files of one [`layout`](super::layout). No texel is
/// needed.
///
/// ```
/// use texgraph_images::{Content, Format, layout, notes};
///
/// let files = layout("wall", &[("height", Content::Float)], Format::Dds, None)?;
/// assert!(notes(&files, [32, 32], None).is_empty());
/// assert!(notes(&files, [30, 32], None)[0].contains("multiples of 4"));
/// # Ok::<(), texgraph_images::ExportError>(())
/// ```
pub fn notes<'a>(
    files: impl IntoIterator<Item = &'a ExportFile>,
    size: [u32; 2],
    preset: Option<Preset>,
) -> Vec<String> {
    let mut notes = Vec::new();
    for file in files {
        for note in notes_on(file, size, preset) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }
    notes
}

fn notes_on(file: &ExportFile, [width, height]: [u32; 2], preset: Option<Preset>) -> Vec<String> {
    let mut notes = Vec::new();
    let is_whole_blocks = width.is_multiple_of(4) && height.is_multiple_of(4);
    match &file.body {
        Body::Image(map) if map.format.is_block_compressed() => {
            if map.format == Format::Bc1 && !map.is_alpha_coverage() && map.channels == 4 {
                notes.push(format!(
                    "`{}` lacks its fourth channel, since BC1 holds three of data; dds holds four",
                    file.file_name
                ));
            }
            if preset == Some(Preset::Unreal) {
                notes.push(format!(
                    "Unreal cannot import block-compressed {} files; give it png or exr, which it \
                     compresses itself",
                    map.format
                ));
            }
            if !is_whole_blocks {
                notes.push(format!(
                    "Direct3D and WebGPU refuse a block-compressed texture of {width}x{height}; \
                     make both sides multiples of 4"
                ));
            }
        }
        Body::Gltf(material) | Body::Godot(material) if !material.has_base_color => {
            let usage = Usage::BaseColor.name();
            notes.push(format!(
                "`{}` will be white, since the graph has no `{usage}` output",
                file.file_name
            ));
        }
        Body::Unity(_) if !is_whole_blocks => {
            notes.push(format!(
                "Unity leaves a texture of {width}x{height} uncompressed; make both sides \
                 multiples of 4"
            ));
        }
        _ => {}
    }
    notes
}

impl MapSet<'_> {
    /// One note on all that the material has and its export cannot hold, if there is any.
    pub fn left_out(&self, preset: Option<Preset>) -> Option<String> {
        let mut lost = Vec::new();
        let mut is_more_in_gltf = false;
        for map in &self.maps {
            let Some(role) = map.role.filter(|_| map.usage().is_none()) else {
                continue;
            };
            match extensions::property(role) {
                None if extensions::is_zero(map.constant) => {}
                None => lost.push(format!("`{role}`")),
                Some(property) if !property.is_active(self) => {}
                Some(_) if preset != Some(Preset::Gltf) => {
                    lost.push(format!("`{role}`"));
                    is_more_in_gltf = true;
                }
                Some(property) => {
                    let has_no_map = matches!(property.texture, Texture::None);
                    if has_no_map && map.constant.is_none() && role != extensions::DIRECTION {
                        lost.push(format!("the variation of `{role}` about its mean"));
                    }
                }
            }
        }
        if lost.is_empty() {
            return None;
        }

        let material = self.material?;
        let lost = lost.join(", ");
        let mut note = format!("left out of the material `{material}`: {lost}");
        if is_more_in_gltf {
            note += "; the `gltf` preset keeps more";
        }
        Some(note)
    }
}

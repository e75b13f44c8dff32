//! Decides which files a set of outputs becomes.

use super::emission::Emission;
use super::error::Cause;
use super::material::{Material, ReliefSources};
use super::packed::Lane;
use super::unity::UnityTexture;
use super::{Body, Channel, ExportError, ExportFile, Format, Map, Preset};
use crate::Content;
use crate::formats::exr::Alpha;
use crate::usage::{Usage, is_color};

/// The files to write for these outputs, which are given by name and kind. No texel is needed yet.
///
/// Two files may come out with one name, as `a/b` and `a_b` do; the caller checks for that.
///
/// ```
/// use texgraph_images::{Content, Format, Preset, layout};
///
/// let outputs = [
///     ("Albedo", Content::Color),
///     ("roughness", Content::Float),
///     ("AO", Content::Float),
/// ];
/// let files = layout("wall", &outputs, Format::Png, Some(Preset::Godot))?;
/// let names: Vec<_> = files.iter().map(|file| file.file_name()).collect();
/// assert_eq!(names, ["wall_Albedo.png", "wall_orm.png", "wall.tres"]);
/// # Ok::<(), texgraph_images::ExportError>(())
/// ```
pub fn layout(
    stem: &str,
    outputs: &[(&str, Content)],
    format: Format,
    preset: Option<Preset>,
) -> Result<Vec<ExportFile>, ExportError> {
    let usages = outputs.iter().map(|(name, _)| Usage::of(name)).collect();
    let layout = Layout {
        stem: avoid_devices(sanitize(stem), preset),
        outputs,
        usages,
        format,
        preset,
    };
    let Some(preset) = preset else {
        return Ok((0..outputs.len())
            .map(|output| layout.single(output))
            .collect());
    };
    layout.check(preset)?;

    Ok(layout.preset_files(preset))
}

struct Layout<'a> {
    stem: String,
    outputs: &'a [(&'a str, Content)],
    /// What each output's name says that it is for.
    usages: Vec<Option<Usage>>,
    format: Format,
    preset: Option<Preset>,
}

impl Layout<'_> {
    fn preset_files(&self, preset: Preset) -> Vec<ExportFile> {
        use Usage::{Metallic, Occlusion, Opacity, Roughness};

        // An output has a file of its own, unless it becomes a channel of another.
        let mut files = Vec::new();
        for (output, usage) in self.usages.iter().enumerate() {
            if !matches!(usage, Some(Occlusion | Roughness | Metallic | Opacity)) {
                files.push(self.single(output));
            }
        }
        // Opacity is the base colour's alpha, so without one it needs a white one.
        if self.find(Usage::BaseColor).is_none()
            && let Some(opacity) = self.grey(Opacity)
        {
            let white = Lane::Constant(1.0);
            let lanes = vec![white, white, white, Lane::Copy(opacity)];
            let usage = Usage::BaseColor;
            files.push(self.image(usage.name(), lanes, Some(usage), Content::Color));
        }
        let mut packed_name = None;
        if let Some(packed) = self.packed(preset) {
            packed_name = Some(packed.file_name.clone());
            files.push(packed);
        }

        // The text files describe those images.
        let descriptions = match preset {
            Preset::Gltf => vec![self.material("gltf", Body::Gltf, &files, packed_name)],
            Preset::Godot => vec![self.material("tres", Body::Godot, &files, packed_name)],
            Preset::Unity => files.iter().filter_map(unity_meta).collect(),
            Preset::Unreal => Vec::new(),
        };
        files.extend(descriptions);
        files
    }

    /// Refuses a format or outputs that the preset cannot describe.
    fn check(&self, preset: Preset) -> Result<(), Cause> {
        if !preset.formats().contains(&self.format) {
            return Err(Cause::UnusableFormat(preset, self.format));
        }
        for (output, &(name, content)) in self.outputs.iter().enumerate() {
            let Some(usage) = self.usages[output] else {
                continue;
            };
            if let Some(first) = self.find(usage).filter(|&first| first != output) {
                let first = self.outputs[first].0.to_owned();
                return Err(Cause::UsageClaimedTwice {
                    usage: usage.name(),
                    first,
                    second: name.to_owned(),
                });
            }
            if usage == Usage::Normal && content.channels() < 3 {
                return Err(Cause::FlatNormal {
                    name: name.to_owned(),
                });
            }
        }
        Ok(())
    }

    fn find(&self, usage: Usage) -> Option<usize> {
        self.usages.iter().position(|&own| own == Some(usage))
    }

    /// The first channel of the output with this usage.
    fn grey(&self, usage: Usage) -> Option<Channel> {
        self.find(usage)
            .map(|source| Channel { source, channel: 0 })
    }

    /// The file of one output.
    fn single(&self, source: usize) -> ExportFile {
        let (name, content) = self.outputs[source];
        let usage = self.usages[source];
        let mut lanes: Vec<_> = (0..content.channels())
            .map(|channel| Lane::Copy(Channel { source, channel }))
            .collect();
        if lanes.len() == 2 {
            lanes.push(Lane::Constant(0.0));
        }
        if usage == Some(Usage::Normal) && self.preset == Some(Preset::Unreal) {
            lanes[1] = Lane::Invert(Channel { source, channel: 1 });
        }
        if usage == Some(Usage::BaseColor)
            && self.preset.is_some()
            && let Some(opacity) = self.grey(Usage::Opacity)
        {
            lanes.resize(3, lanes[0]);
            lanes.push(Lane::Copy(opacity));
            return self.image(name, lanes, usage, Content::Color);
        }
        self.image(name, lanes, usage, content)
    }

    /// The file that holds occlusion, roughness and metallic, if there is any of them.
    fn packed(&self, preset: Preset) -> Option<ExportFile> {
        let occlusion = self.grey(Usage::Occlusion);
        let roughness = self.grey(Usage::Roughness);
        let metallic = self.grey(Usage::Metallic);
        if occlusion.is_none() && roughness.is_none() && metallic.is_none() {
            return None;
        }
        let occlusion = occlusion.map_or(Lane::Constant(1.0), Lane::Copy);
        let metallic = metallic.map_or(Lane::Constant(0.0), Lane::Copy);
        Some(if preset == Preset::Unity {
            let smoothness = roughness.map_or(Lane::Constant(0.0), Lane::Invert);
            self.image(
                "mask",
                vec![metallic, occlusion, Lane::Constant(0.0), smoothness],
                None,
                Content::Vec4,
            )
        } else {
            let roughness = roughness.map_or(Lane::Constant(1.0), Lane::Copy);
            self.image(
                "orm",
                vec![occlusion, roughness, metallic],
                None,
                Content::Vec3,
            )
        })
    }

    /// An image file, from lanes whose sources are positions in the outputs.
    fn image(
        &self,
        name: &str,
        lanes: Vec<Lane<Channel>>,
        usage: Option<Usage>,
        content: Content,
    ) -> ExportFile {
        // The file lists the outputs that it reads, and its lanes refer to that list.
        let mut sources: Vec<_> = lanes
            .iter()
            .filter_map(|lane| Some(lane.plane()?.source))
            .collect();
        sources.dedup();
        let renumber = |Channel { source, channel }| {
            Some(Channel {
                source: sources.iter().position(|&own| own == source)?,
                channel,
            })
        };
        let is_color = is_color(usage, content);
        let map = Map {
            lanes: lanes
                .into_iter()
                .map(|lane| lane.map(0.0, renumber))
                .collect(),
            format: if self.format == Format::Png && usage == Some(Usage::Height) {
                Format::Png16
            } else {
                self.format
            },
            usage,
            is_color,
            // Engines take an EXR's values as they are, and expect straight alpha.
            exr_alpha: if is_color && self.preset.is_none() {
                Alpha::Premultiplied
            } else {
                Alpha::Straight
            },
            warns_if_translucent: usage == Some(Usage::BaseColor) && content == Content::Vec4,
            emission: self.emission().filter(|_| usage == Some(Usage::Emissive)),
        };
        let file_name = format!(
            "{}_{}.{}",
            self.stem,
            sanitize(name),
            self.format.extension()
        );
        ExportFile {
            name: name.to_owned(),
            file_name,
            sources,
            body: Body::Image(map),
        }
    }

    /// What becomes of light above 1. `None` if the format holds it.
    fn emission(&self) -> Option<Emission> {
        match self.preset {
            _ if self.format == Format::Exr => None,
            Some(Preset::Gltf) => Some(Emission::Scaled {
                material: format!("{}.gltf", self.stem),
            }),
            Some(Preset::Godot) => Some(Emission::Scaled {
                material: format!("{}.tres", self.stem),
            }),
            _ => Some(Emission::Clipped),
        }
    }

    /// The file that describes the material. It reads texels to say how to blend, and how bright
    /// and deep it is.
    fn material(
        &self,
        extension: &str,
        body: fn(Material) -> Body,
        files: &[ExportFile],
        packed: Option<String>,
    ) -> ExportFile {
        let file = |usage| {
            files
                .iter()
                .find(|file| file.map().is_some_and(|map| map.usage == Some(usage)))
        };
        let file_name = |usage| file(usage).map(|file| file.file_name.clone());
        let alpha = file(Usage::BaseColor).and_then(alpha_of);
        let light = self.emission().and(self.find(Usage::Emissive));
        let relief = match self.preset {
            // Only Godot's material has parallax.
            Some(Preset::Godot) => self.find(Usage::Height).zip(self.find(Usage::Normal)),
            _ => None,
        };

        let mut sources = Vec::new();
        let mut add_source = |output: usize| {
            sources.push(output);
            sources.len() - 1
        };
        let material = Material {
            name: self.stem.clone(),
            base_color: file_name(Usage::BaseColor),
            normal: file_name(Usage::Normal),
            height: file_name(Usage::Height),
            emissive: file_name(Usage::Emissive),
            packed,
            has_base_color: self.find(Usage::BaseColor).is_some(),
            alpha: alpha.map(|alpha| Channel {
                source: add_source(alpha.source),
                ..alpha
            }),
            light: light.map(&mut add_source),
            relief: relief.map(|(height, normal)| ReliefSources {
                height: add_source(height),
                normal: add_source(normal),
            }),
        };
        let file_name = format!("{}.{extension}", self.stem);
        ExportFile {
            name: extension.to_owned(),
            file_name,
            sources,
            body: body(material),
        }
    }
}

/// The channel that is a file's alpha, with its source as a position in the outputs.
fn alpha_of(file: &ExportFile) -> Option<Channel> {
    let Channel { source, channel } = file.map()?.lanes.get(3)?.plane()?;
    Some(Channel {
        source: file.sources[source],
        channel,
    })
}

fn unity_meta(texture: &ExportFile) -> Option<ExportFile> {
    let usage = texture.map()?.usage;
    let alpha = alpha_of(texture).filter(|_| usage == Some(Usage::BaseColor));
    Some(ExportFile {
        name: format!("{}.meta", texture.name),
        file_name: format!("{}.meta", texture.file_name),
        sources: alpha.iter().map(|alpha| alpha.source).collect(),
        body: Body::Unity(UnityTexture {
            usage,
            is_srgb: texture.is_srgb(),
            alpha: alpha.map(|alpha| Channel { source: 0, ..alpha }),
            salt: String::new(),
        }),
    })
}

/// Replaces each character that some platform forbids in a file's name.
fn sanitize(name: &str) -> String {
    name.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_")
}

/// On Windows, a file whose name up to the first dot is that of a device, as in `aux.tres`, is that
/// device.
fn avoid_devices(mut stem: String, preset: Option<Preset>) -> String {
    let first = stem.split('.').next().unwrap_or_default();
    let is_device = matches!(
        first.trim_end().to_ascii_lowercase().as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    );
    // Only a material's file has nothing between the stem and its extension.
    let has_material = matches!(preset, Some(Preset::Gltf | Preset::Godot));
    if is_device && (stem.contains('.') || has_material) {
        stem.insert(first.len(), '_');
    }
    stem
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_file_is_a_device_on_windows() {
        let last = |(stem, preset)| {
            layout(stem, &[("height", Content::Float)], Format::Png, preset)
                .unwrap()
                .pop()
                .unwrap()
                .file_name
        };
        let cases = [
            ("Aux", Some(Preset::Godot)),
            ("com1.v2", None),
            ("aux", None),
            ("cone", Some(Preset::Gltf)),
        ];
        assert_eq!(
            cases.map(last),
            [
                "Aux_.tres",
                "com1_.v2_height.png",
                "aux_height.png",
                "cone.gltf"
            ]
        );
    }
}

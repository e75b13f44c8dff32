//! Decides which image files a set of outputs becomes.
//!
//! An output has a file of its own, unless a preset packs it into another's. An optional output
//! has none if the engine's material can hold it as a number, or has no place for it.

use super::error::Cause;
use super::extensions::{self, Property, Texture};
use super::map_set::{DISPLACEMENT, MapSet, MapSource, is_common_role};
use super::packed::Lane;
use super::scaling::Fit;
use super::unity::UnityTexture;
use super::{Body, Channel, ExportError, ExportFile, Format, Map, Preset};
use crate::Content;
use crate::formats::exr::Alpha;
use crate::usage::{Usage, is_color};

const WHITE: Lane<Channel> = Lane::Constant(1.0);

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
    let map = |&(name, content)| MapSource::new(name, content);
    let set = MapSet {
        stem,
        maps: outputs.iter().map(map).collect(),
        ..MapSet::default()
    };
    set.layout(format, preset)
}

impl MapSet<'_> {
    /// Like [`layout`], for maps with roles and constants. The files' sources are positions in
    /// [`maps`](Self::maps).
    pub fn layout(
        &self,
        format: Format,
        preset: Option<Preset>,
    ) -> Result<Vec<ExportFile>, ExportError> {
        let layout = Layout {
            set: self,
            format,
            preset,
        };
        let Some(preset) = preset else {
            return Ok(layout.own_files());
        };
        layout.check(preset)?;

        let mut files = layout.own_files();
        files.extend(layout.white_with_opacity());
        files.extend(layout.packed(preset));
        if preset == Preset::Gltf {
            files.extend(layout.repacked_for_extensions());
        }

        // The text files describe those images.
        let mut descriptions = Vec::from_iter(layout.material(&files));
        if preset == Preset::Unity {
            descriptions.extend(files.iter().filter_map(|file| layout.unity_meta(file)));
        }
        files.extend(descriptions);
        Ok(files)
    }
}

pub(super) struct Layout<'a> {
    pub(super) set: &'a MapSet<'a>,
    pub(super) format: Format,
    pub(super) preset: Option<Preset>,
}

impl Layout<'_> {
    /// Refuses a format or outputs that the preset cannot describe.
    fn check(&self, preset: Preset) -> Result<(), Cause> {
        if !preset.formats().contains(&self.format) {
            return Err(Cause::UnusableFormat(preset, self.format));
        }
        for (position, map) in self.set.maps.iter().enumerate() {
            let Some(usage) = self.set.usage_of(map) else {
                continue;
            };
            if let Some(first) = self.set.find(usage).filter(|&first| first != position) {
                return Err(Cause::UsageClaimedTwice {
                    usage: usage.name(),
                    first: self.set.maps[first].name.to_owned(),
                    second: map.name.to_owned(),
                });
            }
            if usage == Usage::Normal && map.content.channels() < 3 {
                return Err(Cause::FlatNormal {
                    name: map.name.to_owned(),
                });
            }
        }
        Ok(())
    }

    /// The files that are named after outputs. One that plays several roles is written for the
    /// first.
    fn own_files(&self) -> Vec<ExportFile> {
        let mut files = indexmap::IndexMap::new();
        for (position, map) in self.set.maps.iter().enumerate() {
            if self.has_own_file(map) {
                let file = self.own_file(position);
                files.entry(file.name.clone()).or_insert(file);
            }
        }
        files.into_values().collect()
    }

    fn has_own_file(&self, map: &MapSource) -> bool {
        use Usage::{BaseColor, Emissive, Metallic, Occlusion, Opacity, Roughness};

        let Some(preset) = self.preset else {
            return !map.is_optional || map.role.is_some_and(is_common_role);
        };
        let is_factor = map.constant.is_some() && preset.writes_material();
        match self.set.usage_of(map) {
            // One that is not named for its usage may be wanted for something else too.
            Some(Occlusion | Roughness | Metallic | Opacity) => {
                !map.is_optional && Usage::of(map.name).is_none()
            }
            _ if !map.is_optional => true,
            Some(BaseColor) => !is_factor || self.varies(Opacity),
            Some(Emissive) => !is_factor,
            Some(_) => true,
            None => match self.property(map).map(|property| property.texture) {
                Some(Texture::Own(_)) => !is_factor,
                Some(Texture::Normal(_)) => true,
                _ => map.role == Some(DISPLACEMENT),
            },
        }
    }

    fn own_file(&self, source: usize) -> ExportFile {
        let map = &self.set.maps[source];
        let usage = map.usage();
        let mut lanes: Vec<_> = (0..map.content.channels())
            .map(|channel| Lane::Copy(Channel { source, channel }))
            .collect();
        if lanes.len() == 2 {
            lanes.push(Lane::Constant(0.0));
        }
        if usage == Some(Usage::Normal) && self.preset == Some(Preset::Unreal) {
            lanes[1] = Lane::Invert(Channel { source, channel: 1 });
        }
        if self.set.usage_of(map) == Some(Usage::BaseColor)
            && self.preset.is_some()
            && self.set.find(Usage::Opacity).is_some()
        {
            lanes.resize(3, lanes[0]);
            lanes.extend(self.opacity_lane());
            return self.image(&self.set.own(map.name), lanes, usage, Content::Color);
        }

        let mut file = self.image(&self.set.own(map.name), lanes, usage, map.content);
        if let Body::Image(image) = &mut file.body {
            self.suit_to_role(image, map);
        }
        file
    }

    /// What the roles that are no usage ask of a file.
    fn suit_to_role(&self, image: &mut Map, map: &MapSource) {
        if map.role == Some(DISPLACEMENT) && self.format != Format::Exr {
            image.fit = Some(Fit::Stretch);
        }
        if let Some(property) = self.property(map) {
            image.is_color = property.is_color();
            image.fit = property.is_divided().then_some(Fit::Divide);
        }
    }

    /// Opacity is the base colour's alpha, so without one it needs a white one.
    fn white_with_opacity(&self) -> Option<ExportFile> {
        if self.set.find(Usage::BaseColor).is_some() {
            return None;
        }
        let lanes = vec![WHITE, WHITE, WHITE, self.opacity_lane()?];
        let name = self.set.own(Usage::BaseColor.name());
        Some(self.image(&name, lanes, Some(Usage::BaseColor), Content::Color))
    }

    /// The base colour's alpha, unless there is no opacity or the material holds it as a number.
    fn opacity_lane(&self) -> Option<Lane<Channel>> {
        let source = self.set.find(Usage::Opacity)?;
        (!self.is_only_a_factor(source)).then(|| self.lane(source, 0))
    }

    /// The file that holds occlusion, roughness and metallic, if any of them needs one.
    fn packed(&self, preset: Preset) -> Option<ExportFile> {
        let usages = [Usage::Occlusion, Usage::Roughness, Usage::Metallic];
        let sources = usages.map(|usage| self.set.find(usage));
        let mut present = sources.into_iter().flatten();
        if present.all(|source| self.is_only_a_factor(source)) && !self.is_occluded() {
            return None;
        }

        let [occlusion, roughness, metallic] = sources;
        let lane = |source: Option<usize>, missing| match source {
            Some(source) => self.lane(source, 0),
            None => Lane::Constant(missing),
        };
        let occlusion = lane(occlusion, 1.0);
        let roughness = lane(roughness, 1.0);
        let metallic = lane(metallic, 0.0);
        Some(if preset == Preset::Unity {
            let smoothness = roughness.inverted();
            let lanes = vec![metallic, occlusion, Lane::Constant(0.0), smoothness];
            self.image(&self.set.own("mask"), lanes, None, Content::Vec4)
        } else {
            let lanes = vec![occlusion, roughness, metallic];
            self.image(&self.set.own("orm"), lanes, None, Content::Vec3)
        })
    }

    /// The files for those of glTF's extensions that read a map from a channel of their choosing.
    fn repacked_for_extensions(&self) -> Vec<ExportFile> {
        let mut files = Vec::new();
        for (source, map) in self.set.maps.iter().enumerate() {
            let Some(property) = self.property(map) else {
                continue;
            };
            let name = self.set.own(&property.repacked_name());
            let lanes = match property.texture {
                Texture::Alpha(_) if map.constant.is_none() => {
                    vec![WHITE, WHITE, WHITE, self.lane(source, 0)]
                }
                Texture::Anisotropy(_) => {
                    let direction = self.set.find_role(extensions::DIRECTION);
                    let direction = direction.filter(|&at| self.set.maps[at].constant.is_none());
                    // The material turns the map by a constant direction.
                    match direction {
                        Some(at) => vec![self.lane(at, 0), self.lane(at, 1), self.lane(source, 0)],
                        None if map.constant.is_some() => continue,
                        None => vec![WHITE, Lane::Constant(0.5), self.lane(source, 0)],
                    }
                }
                _ => continue,
            };
            files.push(self.image(&name, lanes, None, Content::Vec4));
        }
        files
    }

    /// Where the preset's material puts a map whose role is no usage.
    pub(super) fn property(&self, map: &MapSource) -> Option<&'static Property> {
        let property = extensions::property(map.role?)?;
        let is_used = self.preset == Some(Preset::Gltf) && property.is_active(self.set);
        is_used.then_some(property)
    }

    /// The value of the map with this usage, if there is one and it is constant.
    pub(super) fn constant(&self, usage: Usage) -> Option<[f32; 4]> {
        self.set.maps[self.set.find(usage)?].constant
    }

    pub(super) fn varies(&self, usage: Usage) -> bool {
        self.set.find(usage).is_some() && self.constant(usage).is_none()
    }

    /// No engine has a number for occlusion, so any that darkens needs a file.
    pub(super) fn is_occluded(&self) -> bool {
        let constant = self.constant(Usage::Occlusion);
        self.varies(Usage::Occlusion) || constant.is_some_and(|[light, ..]| light < 1.0)
    }

    pub(super) fn is_only_a_factor(&self, source: usize) -> bool {
        let map = &self.set.maps[source];
        let has_factors = self.preset.is_some_and(Preset::writes_material);
        has_factors && map.is_optional && map.constant.is_some()
    }

    /// A channel of a map. An optional constant is not rendered just to be copied.
    fn lane(&self, source: usize, channel: usize) -> Lane<Channel> {
        let map = &self.set.maps[source];
        match map.constant {
            Some(constant) if map.is_optional => Lane::Constant(constant[channel]),
            _ => Lane::Copy(Channel { source, channel }),
        }
    }

    /// An image file, from lanes whose sources are positions in the set's maps.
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
            fit: self.light_fit().filter(|_| usage == Some(Usage::Emissive)),
        };
        let extension = self.format.extension();
        ExportFile {
            name: name.to_owned(),
            file_name: self.set.image_file(name, extension, self.preset),
            sources,
            body: Body::Image(map),
        }
    }

    /// What becomes of light above 1. `None` if the format holds it.
    pub(super) fn light_fit(&self) -> Option<Fit> {
        if self.format == Format::Exr {
            return None;
        }
        let extension = self.preset.and_then(Preset::material_extension);
        let material = extension.map(|extension| self.set.material_file(extension, self.preset));
        if material.is_none() && self.set.material.is_none() {
            return Some(Fit::ClipLight);
        }
        Some(Fit::DimLight { material })
    }

    fn unity_meta(&self, texture: &ExportFile) -> Option<ExportFile> {
        let usage = texture.map()?.usage;
        let mut sources = Vec::new();
        let is_base_color = usage == Some(Usage::BaseColor);
        let opacity = self.opacity(is_base_color.then_some(texture), &mut sources);
        Some(ExportFile {
            name: format!("{}.meta", texture.name),
            file_name: format!("{}.meta", texture.file_name),
            sources,
            body: Body::Unity(UnityTexture {
                usage,
                is_srgb: texture.is_srgb(),
                opacity,
                salt: String::new(),
            }),
        })
    }
}

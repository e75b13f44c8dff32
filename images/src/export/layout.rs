//! Decides which image files a set of outputs becomes.
//!
//! An output has a file of its own, unless a preset packs it into another's. An optional output
//! has none if the engine's material can hold it as a number, or has no place for it.

use super::error::Cause;
use super::extensions::{self, Property, Texture};
use super::map_set::{DISPLACEMENT, MapSet, MapSource, is_common_role};
use super::scaling::Fit;
use super::unity::UnityTexture;
use super::{Binding, Body, ExportError, ExportFile, Expression, Format, Map, Preset};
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
        for map in &self.set.maps {
            if let Some(usage) = self.set.usage_of(map) {
                self.set.check_usage(usage)?;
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
            // A material's map that is not named for its role may be wanted for something else too.
            Some(Occlusion | Roughness | Metallic | Opacity) => {
                self.set.material.is_some() && !map.is_optional && Usage::of(map.name).is_none()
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
        let name = self.set.own(map.name);
        if self.set.usage_of(map) == Some(Usage::BaseColor)
            && self.preset.is_some()
            && self.set.find(Usage::Opacity).is_some()
        {
            return self.base_color_with_opacity(&name);
        }

        let mut file = self.image(&name, usage, map.content);
        file.sources = vec![source];
        if usage == Some(Usage::Normal) && self.preset == Some(Preset::Unreal) {
            let code = match map.content.channels() {
                1 => "normal",
                2 => "vec2(normal.x, 1 - normal.y)",
                3 => "vec3(normal.x, 1 - normal.y, normal.z)",
                _ => "vec4(normal.x, 1 - normal.y, normal.z, normal.w)",
            };
            file = file.holding(code, [("normal", Binding::of_map(source, map.content))]);
        }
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
        let opacity = self.set.find(Usage::Opacity)?;
        if self.set.find(Usage::BaseColor).is_some() || self.is_only_a_factor(opacity) {
            return None;
        }
        Some(self.base_color_with_opacity(&self.set.own(Usage::BaseColor.name())))
    }

    /// Opacity replaces the base colour's alpha. Where the material holds it as a number, the file
    /// has none.
    fn base_color_with_opacity(&self, name: &str) -> ExportFile {
        let [base_color, opacity] = self.bind([Usage::BaseColor, Usage::Opacity]);
        let file = |content| self.image(name, Some(Usage::BaseColor), content);
        if opacity
            .1
            .map()
            .is_some_and(|source| self.is_only_a_factor(source))
        {
            file(Content::Rgb).holding("base_color.rgb", [base_color])
        } else {
            file(Content::Color).holding("vec4(base_color.rgb, opacity)", [base_color, opacity])
        }
    }

    /// The file that holds occlusion, roughness and metallic, if any of them needs one.
    fn packed(&self, preset: Preset) -> Option<ExportFile> {
        let bindings = self.bind([Usage::Occlusion, Usage::Roughness, Usage::Metallic]);
        let mut present = bindings.iter().filter_map(|(_, binding)| binding.map());
        if present.all(|source| self.is_only_a_factor(source)) && !self.is_occluded() {
            return None;
        }
        let (name, content, code) = match preset {
            Preset::Unity => (
                "mask",
                Content::Vec4,
                "vec4(metallic, occlusion, 0, 1 - roughness)",
            ),
            _ => ("orm", Content::Vec3, "vec3(occlusion, roughness, metallic)"),
        };
        let file = self.image(&self.set.own(name), None, content);
        Some(file.holding(code, bindings))
    }

    /// The files for those of glTF's extensions that read a map from a channel of their choosing.
    fn repacked_for_extensions(&self) -> Vec<ExportFile> {
        // The material turns the map by a constant direction.
        let direction = self.set.find_role(extensions::DIRECTION);
        let direction = direction.filter(|&at| self.set.maps[at].constant.is_none());
        let direction = direction.map(|at| ("direction", Binding::of_map(at, Content::Vec2)));

        let mut files = Vec::new();
        for (source, map) in self.set.maps.iter().enumerate() {
            let Some(property) = self.property(map) else {
                continue;
            };
            let name = self.set.own(&property.repacked_name());
            let file = |content| self.image(&name, None, content);
            let amount = ("amount", Binding::of_map(source, Content::Float));
            files.push(match (property.texture, direction) {
                (Texture::Anisotropy(_), Some(direction)) => {
                    file(Content::Vec3).holding("vec3(direction, amount)", [direction, amount])
                }
                _ if map.constant.is_some() => continue,
                (Texture::Anisotropy(_), None) => {
                    file(Content::Vec3).holding("vec3(1, 0.5, amount)", [amount])
                }
                (Texture::Alpha(_), _) => {
                    file(Content::Vec4).holding("vec4(1, 1, 1, amount)", [amount])
                }
                _ => continue,
            });
        }
        files
    }

    /// Some usages, under their own names.
    fn bind<const N: usize>(&self, usages: [Usage; N]) -> [(&'static str, Binding); N] {
        usages.map(|usage| (usage.name(), self.set.bind_usage(usage)))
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

    /// An image file that has no source yet.
    fn image(&self, name: &str, usage: Option<Usage>, content: Content) -> ExportFile {
        let is_color = is_color(usage, content);
        let map = Map {
            channels: content.channels(),
            format: match usage {
                Some(Usage::Height) => self.format.with_bits(16).unwrap_or(self.format),
                _ => self.format,
            },
            usage,
            wraps: true,
            is_color,
            is_alpha_data: false,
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
            sources: Vec::new(),
            expression: None,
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
            expression: None,
            body: Body::Unity(UnityTexture {
                usage,
                is_srgb: texture.is_srgb(),
                opacity,
                wraps: true,
                salt: String::new(),
            }),
        })
    }
}

impl ExportFile {
    /// Gives an image file an expression, whose maps are then its sources.
    fn holding<const N: usize>(
        self,
        code: &'static str,
        bindings: [(&'static str, Binding); N],
    ) -> Self {
        let maps = bindings.iter().filter_map(|(_, binding)| binding.map());
        Self {
            sources: maps.collect(),
            expression: Some(Expression {
                code,
                bindings: bindings.into(),
            }),
            ..self
        }
    }
}

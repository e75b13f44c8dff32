//! What an engine's material file has to say, whichever the engine.
//!
//! A material refers to a file only if something in that file varies. Otherwise it states the
//! number.

use std::sync::Arc;

use super::extensions::{self, Extra, Texture};
use super::layout::Layout;
use super::scaling::{self, Fit};
use super::{Body, ExportFile, Preset};
use crate::Image;
use crate::cutout::Transparency;
use crate::model::Model;
use crate::usage::Usage;

/// A material, with the file name of each map that it reads. Its sources are positions in those of
/// its own file.
#[derive(Clone, Debug)]
pub(super) struct Material {
    pub(super) name: String,
    pub(super) base_color: Option<String>,
    /// Linear colour and alpha, which multiply the map.
    pub(super) base_color_factor: [f32; 4],
    /// False if there is no base colour, or only a white one that carries the opacity.
    pub(super) has_base_color: bool,
    pub(super) opacity: Opacity,
    pub(super) surface: Surface,
    pub(super) normal: Option<String>,
    pub(super) height: Option<String>,
    pub(super) light: Light,
    pub(super) relief: Option<Relief>,
    pub(super) extras: Vec<Extra>,
    /// Whether its maps repeat.
    pub(super) wraps: bool,
    /// What a `.gltf` puts it on, if not a rectangle.
    pub(super) model: Option<Arc<Model>>,
}

/// A channel of one of a file's sources.
#[derive(Clone, Copy, Debug)]
pub(super) struct Channel {
    source: usize,
    channel: usize,
}

/// What decides how a material is blended.
#[derive(Clone, Copy, Debug)]
pub(super) enum Opacity {
    Constant(f32),
    /// It is a cutout if it is nearly all 0 or 1.
    Approximate(Channel),
    /// It is a cutout only if it is all 0 or 1.
    Exact(Channel),
}

#[derive(Clone, Debug)]
pub(super) enum Surface {
    Factors {
        roughness: f32,
        metallic: f32,
    },
    /// The file of occlusion, roughness and metallic.
    Packed(String),
}

#[derive(Clone, Debug)]
pub(super) enum Light {
    None,
    /// A linear colour in 0..1, and what multiplies it.
    Factor {
        color: [f32; 3],
        strength: f32,
    },
    Map {
        file: String,
        /// Given if the file is divided by this source's strength.
        source: Option<usize>,
    },
}

/// The sources that together say how deep the parallax should be.
#[derive(Clone, Debug)]
pub(super) struct Relief {
    pub(super) height: usize,
    pub(super) normal: usize,
    /// How the height's file differs from its source.
    pub(super) fit: Option<Fit>,
}

impl Opacity {
    pub(super) fn transparency(self, sources: &[&Image]) -> Transparency {
        let plane = |alpha: Channel| {
            let plane = sources
                .get(alpha.source)
                .and_then(|image| image.plane(alpha.channel));
            plane.unwrap_or_default()
        };
        match self {
            Self::Constant(alpha) => Transparency::exactly(&[alpha]),
            Self::Approximate(alpha) => Transparency::of(plane(alpha)),
            Self::Exact(alpha) => Transparency::exactly(plane(alpha)),
        }
    }
}

impl Light {
    fn of_constant([red, green, blue, _]: [f32; 4]) -> Self {
        let brightest = red.max(green).max(blue);
        if brightest <= 0.0 {
            return Self::None;
        }
        let strength = scaling::divisor(brightest);
        let color = [red, green, blue].map(|channel| (channel / strength).clamp(0.0, 1.0));
        Self::Factor { color, strength }
    }

    pub(super) fn strength(&self, sources: &[&Image]) -> f32 {
        match *self {
            Self::Factor { strength, .. } => strength,
            Self::Map {
                source: Some(source),
                ..
            } => scaling::peak(sources[source]),
            _ => 1.0,
        }
    }
}

impl Layout<'_> {
    /// The file that describes the material, if the preset has one. It reads texels to say how to
    /// blend, and how bright and deep the material is.
    pub(super) fn material(&self, files: &[ExportFile]) -> Option<ExportFile> {
        let preset = self.preset?;
        let extension = preset.material_extension()?;
        let mut sources = Vec::new();

        let color_varies = self.varies(Usage::BaseColor) || self.varies(Usage::Opacity);
        let base_color = self
            .file_of(Usage::BaseColor, files)
            .filter(|_| color_varies);
        let base_color_factor = self.base_color_factor(base_color);
        let opacity = match self.opacity(base_color, &mut sources) {
            Opacity::Constant(alpha) => Opacity::Constant(alpha * base_color_factor[3]),
            varying => varying,
        };
        let file_name = |usage| Some(self.file_of(usage, files)?.file_name.clone());
        let material = Material {
            name: self.set.material_name(self.preset),
            base_color: base_color.map(|file| file.file_name.clone()),
            base_color_factor,
            has_base_color: self.set.find(Usage::BaseColor).is_some(),
            opacity,
            surface: self.surface(files),
            normal: file_name(Usage::Normal),
            height: file_name(Usage::Height),
            light: self.light(files, &mut sources),
            relief: self.relief(files, &mut sources),
            extras: self.extras(files, &mut sources),
            wraps: true,
            model: None,
        };
        Some(ExportFile {
            name: self.set.own(extension),
            file_name: self.set.material_file(extension, self.preset),
            sources,
            expression: None,
            body: match preset {
                Preset::Godot => Body::Godot(material),
                _ => Body::Gltf(material),
            },
        })
    }

    /// The file of the map that has this usage. Opacity has a base colour even if the set has none.
    fn file_of<'f>(&self, usage: Usage, files: &'f [ExportFile]) -> Option<&'f ExportFile> {
        let source = match self.set.find(usage) {
            None if usage == Usage::BaseColor => self.set.find(Usage::Opacity)?,
            found => found?,
        };
        let name = self.set.maps[source].name;
        let holds_map = |file: &&ExportFile| match file.sources.first() {
            Some(&first) => self.set.maps[first].name == name,
            None => false,
        };
        let has_usage = |file: &&ExportFile| file.map().is_some_and(|map| map.usage == Some(usage));
        // An output that plays two roles has one file, which may be encoded for the other.
        let mut candidates = files.iter().filter(holds_map);
        candidates.clone().find(has_usage).or(candidates.next())
    }

    /// The constants that the base colour's file, if the material reads one, does not hold.
    fn base_color_factor(&self, file: Option<&ExportFile>) -> [f32; 4] {
        let mut factor = [1.0; 4];
        if file.is_none() {
            factor = self.constant(Usage::BaseColor).unwrap_or(factor);
        }
        if file.and_then(|file| self.alpha_of(file)).is_none()
            && let Some([opacity, ..]) = self.constant(Usage::Opacity)
        {
            factor[3] = opacity;
        }
        factor.map(|channel| channel.clamp(0.0, 1.0))
    }

    /// The alpha of a base colour's file.
    pub(super) fn opacity(&self, file: Option<&ExportFile>, sources: &mut Vec<usize>) -> Opacity {
        let Some(alpha) = file.and_then(|file| self.alpha_of(file)) else {
            return Opacity::Constant(1.0);
        };
        if let Some(constant) = self.set.maps[alpha.source].constant {
            return Opacity::Constant(constant[alpha.channel]);
        }
        let alpha = Channel {
            source: add(sources, alpha.source),
            ..alpha
        };
        match self.set.material {
            Some(_) => Opacity::Exact(alpha),
            None => Opacity::Approximate(alpha),
        }
    }

    /// The channel that is a base colour's alpha, with its source as a position in the set's maps.
    fn alpha_of(&self, file: &ExportFile) -> Option<Channel> {
        let channel = match file.expression {
            Some(_) => Channel {
                source: self.set.find(Usage::Opacity)?,
                channel: 0,
            },
            None => Channel {
                source: file.sources[0],
                channel: 3,
            },
        };
        (file.map()?.channels == 4).then_some(channel)
    }

    fn surface(&self, files: &[ExportFile]) -> Surface {
        let varies = self.varies(Usage::Roughness) || self.varies(Usage::Metallic);
        if (varies || self.is_occluded())
            && let Some(file) = named(files, &self.set.own("orm"))
        {
            return Surface::Packed(file);
        }
        let factor = |usage, missing| match self.constant(usage) {
            Some([value, ..]) => value.clamp(0.0, 1.0),
            None => missing,
        };
        Surface::Factors {
            roughness: factor(Usage::Roughness, 1.0),
            metallic: factor(Usage::Metallic, 0.0),
        }
    }

    fn light(&self, files: &[ExportFile], sources: &mut Vec<usize>) -> Light {
        // Light that has a file anyway is read from it, so that the file and the strength agree.
        if let Some(source) = self.set.find(Usage::Emissive)
            && self.is_only_a_factor(source)
            && let Some(constant) = self.set.maps[source].constant
        {
            return Light::of_constant(constant);
        }
        let Some(file) = self.file_of(Usage::Emissive, files) else {
            return Light::None;
        };
        Light::Map {
            file: file.file_name.clone(),
            source: file.is_rescaled().then(|| add(sources, file.sources[0])),
        }
    }

    /// Only Godot's material has parallax.
    fn relief(&self, files: &[ExportFile], sources: &mut Vec<usize>) -> Option<Relief> {
        if self.preset != Some(Preset::Godot) {
            return None;
        }
        let height = self.file_of(Usage::Height, files)?;
        let normal = self.set.find(Usage::Normal)?;
        Some(Relief {
            height: add(sources, height.sources[0]),
            normal: add(sources, normal),
            fit: height.map()?.fit.clone(),
        })
    }

    /// What goes into glTF's extensions.
    fn extras(&self, files: &[ExportFile], sources: &mut Vec<usize>) -> Vec<Extra> {
        let mut extras = Vec::new();
        for (source, map) in self.set.maps.iter().enumerate() {
            let Some(property) = self.property(map) else {
                continue;
            };
            let file = match property.texture {
                Texture::None => None,
                Texture::Own(_) if map.constant.is_some() => None,
                Texture::Own(_) | Texture::Normal(_) => named(files, &self.set.own(map.name)),
                Texture::Alpha(_) | Texture::Anisotropy(_) => {
                    named(files, &self.set.own(&property.repacked_name()))
                }
            };
            let value = match (file, map.constant) {
                (Some(file), _) => extensions::Value::Map {
                    file,
                    divided: property.is_divided().then(|| add(sources, source)),
                },
                (None, Some(constant)) => extensions::Value::Constant(constant),
                // The strength's map holds a direction that varies.
                (None, None) if property.role == extensions::DIRECTION => continue,
                (None, None) => extensions::Value::MeanOf(add(sources, source)),
            };
            extras.push(Extra { property, value });
        }
        extras
    }
}

/// Adds a source to a file's, and gives its position there.
fn add(sources: &mut Vec<usize>, source: usize) -> usize {
    sources.push(source);
    sources.len() - 1
}

/// The file name of the last image that has this name.
fn named(files: &[ExportFile], name: &str) -> Option<String> {
    let file = files.iter().rfind(|file| file.name == name)?;
    Some(file.file_name.clone())
}

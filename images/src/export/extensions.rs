//! The roles that only glTF has a place for, in its `KHR_materials_*` extensions.

use serde_json::{Value as Json, json};

use super::gltf::{Textures, number};
use super::map_set::MapSet;
use super::scaling;
use crate::Image;
use crate::texels::finite;

/// The role of the direction in which highlights are stretched: a `Vec2`, encoded 0..1.
pub(super) const DIRECTION: &str = "anisotropy_direction";

/// Where one role goes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Property {
    pub(super) role: &'static str,
    /// What follows `KHR_materials_`.
    extension: &'static str,
    factor: Factor,
    pub(super) texture: Texture,
    /// The roles without which it does nothing.
    needs: &'static [&'static str],
}

/// The key of a property's number, and what that may be.
#[derive(Clone, Copy, Debug)]
enum Factor {
    None,
    /// From 0 to 1.
    Share(&'static str),
    /// From 0 up.
    Amount(&'static str),
    /// An index of refraction, from 1 up.
    Index(&'static str),
    /// Above 0. Without it, the distance is infinite.
    Distance(&'static str),
    /// The role is in micrometres, and the number in nanometres.
    Film(&'static str),
    /// From 0 to 1 in each channel.
    Color(&'static str),
    /// From 0 up in each channel.
    Tint(&'static str),
    /// The angle of an encoded direction.
    Angle(&'static str),
}

/// The key of a property's texture, and which file that is.
#[derive(Clone, Copy, Debug)]
pub(super) enum Texture {
    None,
    /// The output's own file. A grey one serves whichever of red and green is read.
    Own(&'static str),
    /// The output's own file, even if it is constant.
    Normal(&'static str),
    /// A white file with the output in its alpha.
    Alpha(&'static str),
    /// A file with the direction in red and green, and the strength in blue.
    Anisotropy(&'static str),
}

#[rustfmt::skip]
const PROPERTIES: &[Property] = {
    use Factor::{Amount, Angle, Color, Distance, Film, Index, Share, Tint};
    use Texture::{Alpha, Anisotropy, Normal, Own};
    const VOLUME: &[&str] = &["transmission", "thickness"];
    &[
        row("ior", "ior", Index("ior"), Texture::None, &[]),
        row("specular", "specular", Share("specularFactor"), Alpha("specularTexture"), &[]),
        row("specular_color", "specular", Tint("specularColorFactor"), Own("specularColorTexture"), &[]),
        row("transmission", "transmission", Share("transmissionFactor"), Own("transmissionTexture"), &["transmission"]),
        row("thickness", "volume", Amount("thicknessFactor"), Own("thicknessTexture"), VOLUME),
        row("attenuation_color", "volume", Color("attenuationColor"), Texture::None, VOLUME),
        row("attenuation_distance", "volume", Distance("attenuationDistance"), Texture::None, VOLUME),
        row("dispersion", "dispersion", Amount("dispersion"), Texture::None, &["transmission", "thickness", "dispersion"]),
        row("clearcoat", "clearcoat", Share("clearcoatFactor"), Own("clearcoatTexture"), &["clearcoat"]),
        row("clearcoat_roughness", "clearcoat", Share("clearcoatRoughnessFactor"), Own("clearcoatRoughnessTexture"), &["clearcoat"]),
        row("clearcoat_normal", "clearcoat", Factor::None, Normal("clearcoatNormalTexture"), &["clearcoat"]),
        row("sheen_color", "sheen", Color("sheenColorFactor"), Own("sheenColorTexture"), &["sheen_color"]),
        row("sheen_roughness", "sheen", Share("sheenRoughnessFactor"), Alpha("sheenRoughnessTexture"), &["sheen_color"]),
        row("iridescence", "iridescence", Share("iridescenceFactor"), Own("iridescenceTexture"), &["iridescence"]),
        row("iridescence_ior", "iridescence", Index("iridescenceIor"), Texture::None, &["iridescence"]),
        row("iridescence_thickness", "iridescence", Film("iridescenceThicknessMaximum"), Own("iridescenceThicknessTexture"), &["iridescence"]),
        row("anisotropy", "anisotropy", Share("anisotropyStrength"), Anisotropy("anisotropyTexture"), &["anisotropy"]),
        row(DIRECTION, "anisotropy", Angle("anisotropyRotation"), Texture::None, &["anisotropy"]),
    ]
};

const fn row(
    role: &'static str,
    extension: &'static str,
    factor: Factor,
    texture: Texture,
    needs: &'static [&'static str],
) -> Property {
    Property {
        role,
        extension,
        factor,
        texture,
        needs,
    }
}

pub(super) fn property(role: &str) -> Option<&'static Property> {
    PROPERTIES.iter().find(|property| property.role == role)
}

impl Property {
    /// Whether the set has each role that it needs, and none of those is 0 everywhere.
    pub(super) fn is_active(&self, set: &MapSet) -> bool {
        let is_on = |role: &&str| match set.find_role(role) {
            Some(source) => !is_zero(set.maps[source].constant),
            None => false,
        };
        self.needs.iter().all(is_on)
    }

    pub(super) fn is_color(&self) -> bool {
        matches!(self.factor, Factor::Color(_) | Factor::Tint(_))
    }

    /// Whether its map may pass 1, and so is divided by a factor.
    pub(super) fn is_divided(&self) -> bool {
        matches!(
            self.factor,
            Factor::Amount(_) | Factor::Film(_) | Factor::Tint(_)
        ) && matches!(self.texture, Texture::Own(_))
    }

    /// The name of a file that is made for it alone.
    pub(super) fn repacked_name(&self) -> String {
        format!("gltf_{}", self.role)
    }
}

pub(super) fn is_zero(constant: Option<[f32; 4]>) -> bool {
    constant.is_some_and(|channels| channels[..3] == [0.0; 3])
}

/// A property as one material sets it.
#[derive(Clone, Debug)]
pub(super) struct Extra {
    pub(super) property: &'static Property,
    pub(super) value: Value,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Constant([f32; 4]),
    Map {
        file: String,
        /// Given if the file is divided by this source's peak.
        divided: Option<usize>,
    },
    /// A source that varies, where glTF has no texture.
    MeanOf(usize),
}

impl Extra {
    /// Adds it to a material's JSON.
    pub(super) fn describe(
        &self,
        material: &mut Json,
        sources: &[&Image],
        textures: &mut Textures,
    ) {
        let name = format!("KHR_materials_{}", self.property.extension);
        let extension = &mut material["extensions"][name];
        let value = match &self.value {
            Value::Constant(constant) => *constant,
            Value::MeanOf(source) => mean(sources[*source]),
            Value::Map { file, divided } => {
                self.describe_texture(extension, textures.add(file));
                [divided.map_or(1.0, |source| scaling::peak(sources[source])); 4]
            }
        };

        let [first, second, third, _] = value;
        let color = |most: f32| json!([first, second, third].map(|it| number(it.clamp(0.0, most))));
        match self.property.factor {
            Factor::None => {}
            Factor::Share(key) => extension[key] = number(first.clamp(0.0, 1.0)),
            Factor::Amount(key) => extension[key] = number(first.max(0.0)),
            Factor::Index(key) => extension[key] = number(first.max(1.0)),
            Factor::Distance(key) if first > 0.0 => extension[key] = number(first),
            Factor::Distance(_) => {}
            Factor::Film(key) => extension[key] = number((1000.0 * first).clamp(0.0, f32::MAX)),
            Factor::Color(key) => extension[key] = color(1.0),
            Factor::Tint(key) => extension[key] = color(f32::MAX),
            Factor::Angle(key) => extension[key] = number(libm::atan2f(second - 0.5, first - 0.5)),
        }
    }

    fn describe_texture(&self, extension: &mut Json, texture: Json) {
        use Texture::{Alpha, Anisotropy, Normal, Own};
        if let Own(key) | Normal(key) | Alpha(key) | Anisotropy(key) = self.property.texture {
            extension[key] = texture;
        }
        // The map runs from this thickness to the factor.
        if let Factor::Film(_) = self.property.factor {
            extension["iridescenceThicknessMinimum"] = json!(0.0);
        }
    }
}

/// The mean of each channel, with a grey repeated.
fn mean(image: &Image) -> [f32; 4] {
    std::array::from_fn(|channel| {
        let plane = image.plane(channel).or(image.plane(0)).unwrap_or_default();
        let sum: f64 = plane.iter().map(|&value| f64::from(finite(value))).sum();
        (sum / plane.len() as f64) as f32
    })
}

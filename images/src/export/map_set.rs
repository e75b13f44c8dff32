//! The outputs that are exported together, and the names of their files.

use super::Preset;
use super::error::Cause;
use crate::Content;
use crate::usage::Usage;

/// The role of a height in the scene's units, which need not lie in 0..1.
pub(super) const DISPLACEMENT: &str = "displacement";

/// The outputs that make one material, on one tile.
#[derive(Clone, Debug, Default)]
pub struct MapSet<'a> {
    /// Starts the name of each file.
    pub stem: &'a str,
    /// The name of a material that states the roles of its maps. Without one, each map's own name
    /// is its role.
    pub material: Option<&'a str>,
    /// Sets its files apart from those of other sets.
    pub prefix: Option<&'a str>,
    /// The UDIM tile, which ends the name of each file.
    pub tile: Option<u32>,
    /// The frame of an animation, which comes before that.
    pub frame: Option<u32>,
    /// An output is listed once for each role that it plays.
    pub maps: Vec<MapSource<'a>>,
}

/// One output of a [`MapSet`].
#[derive(Clone, Copy, Debug)]
pub struct MapSource<'a> {
    /// The output's name.
    pub name: &'a str,
    /// The part that it plays, such as `roughness` or `clearcoat`.
    pub role: Option<&'a str>,
    /// Its kind.
    pub content: Content,
    /// Its value, if every texel has the same. A grey fills the first three channels, and a missing
    /// alpha is 1.
    pub constant: Option<[f32; 4]>,
    /// Whether it is written only if the material cannot do without its file.
    pub is_optional: bool,
}

impl<'a> MapSource<'a> {
    /// An output that varies, and is known by its name alone.
    pub fn new(name: &'a str, content: Content) -> Self {
        Self {
            name,
            role: None,
            content,
            constant: None,
            is_optional: false,
        }
    }

    /// What it is encoded as.
    pub(super) fn usage(&self) -> Option<Usage> {
        match self.role {
            Some(DISPLACEMENT) => (self.content == Content::Float).then_some(Usage::Height),
            Some(role) => Usage::of(role),
            None => Usage::of(self.name),
        }
    }
}

/// Whether every preset has a place for a map of this role.
pub fn is_common_role(role: &str) -> bool {
    role == DISPLACEMENT || Usage::of(role).is_some()
}

impl MapSet<'_> {
    /// The part that a map plays in the material.
    pub(super) fn usage_of(&self, map: &MapSource) -> Option<Usage> {
        let has_no_role = self.material.is_some() && map.role.is_none();
        map.usage().filter(|_| !has_no_role)
    }

    /// The position of the map that has this usage.
    pub(super) fn find(&self, usage: Usage) -> Option<usize> {
        let has_usage = |map| self.usage_of(map) == Some(usage);
        self.maps.iter().position(has_usage)
    }

    /// Refuses two maps with one usage, and a normal map that is no vector.
    pub(super) fn check_usage(&self, usage: Usage) -> Result<(), Cause> {
        let has_usage = |map: &&MapSource| self.usage_of(map) == Some(usage);
        let mut maps = self.maps.iter().filter(has_usage);
        match (maps.next(), maps.next()) {
            (Some(first), Some(second)) => Err(Cause::UsageClaimedTwice {
                usage: usage.name(),
                first: first.name.to_owned(),
                second: second.name.to_owned(),
            }),
            (Some(map), None) if usage == Usage::Normal && map.content.channels() < 3 => {
                let name = map.name.to_owned();
                Err(Cause::FlatNormal { name })
            }
            _ => Ok(()),
        }
    }

    /// The position of the map that states this role.
    pub(super) fn find_role(&self, role: &str) -> Option<usize> {
        self.maps.iter().position(|map| map.role == Some(role))
    }

    /// What the file of an output, or of a packed map, is called so that no other set has the same.
    pub fn own(&self, name: &str) -> String {
        match self.prefix {
            Some(prefix) if !name.starts_with(&format!("{prefix}/")) => format!("{prefix}/{name}"),
            _ => name.to_owned(),
        }
    }

    /// The file of an image with this name.
    pub(super) fn image_file(&self, name: &str, extension: &str, preset: Option<Preset>) -> String {
        let stem = self.safe_stem(preset);
        self.file(&format!("{stem}_{}", sanitize(name)), extension)
    }

    /// The file of the engine's material.
    pub(super) fn material_file(&self, extension: &str, preset: Option<Preset>) -> String {
        match self.prefix {
            Some(prefix) => self.image_file(prefix, extension, preset),
            None => self.file(&self.safe_stem(preset), extension),
        }
    }

    /// What the engine calls the material.
    pub(super) fn material_name(&self, preset: Option<Preset>) -> String {
        let name = match self.material {
            Some(material) => sanitize(material),
            None => self.safe_stem(preset),
        };
        match self.tile {
            Some(tile) if tile != FIRST_TILE => format!("{name}_{tile}"),
            _ => name,
        }
    }

    fn file(&self, start: &str, extension: &str) -> String {
        format!(
            "{start}{}{}.{extension}",
            self.frame_ending(),
            self.tile_ending()
        )
    }

    /// What its frame adds to a file's name, such as `_0007`.
    pub fn frame_ending(&self) -> String {
        self.frame
            .map(|frame| format!("_{frame:04}"))
            .unwrap_or_default()
    }

    /// What its tile adds to a file's name, such as `.1001`.
    pub fn tile_ending(&self) -> String {
        self.tile.map(|tile| format!(".{tile}")).unwrap_or_default()
    }

    fn safe_stem(&self, preset: Option<Preset>) -> String {
        let stem = sanitize(self.stem);
        // Only a material's file has nothing between the stem and its extension.
        if stem.contains('.') || preset.is_some_and(Preset::writes_material) {
            no_device(&stem)
        } else {
            stem
        }
    }
}

/// The tile whose texture coordinates run from 0 to 1.
const FIRST_TILE: u32 = 1001;

/// Replaces each character that some platform forbids in a file's name.
pub fn sanitize(name: &str) -> String {
    name.replace(is_forbidden_in_names, "_")
}

/// Whether some platform forbids a character in a file's name.
pub fn is_forbidden_in_names(character: char) -> bool {
    character.is_control() || r#"/\:*?"<>|"#.contains(character)
}

/// On Windows, a file whose name up to the first dot is that of a device, as in `aux.tres`, is that
/// device. Such a name gains a `_`.
pub fn no_device(name: &str) -> String {
    let first = name.split('.').next().unwrap_or_default();
    let is_device = matches!(
        first.trim_end().to_ascii_lowercase().as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    );
    let mut name = name.to_owned();
    if is_device {
        name.insert(first.len(), '_');
    }
    name
}

#[cfg(test)]
mod tests {
    use crate::{Content, Format, Preset, layout};

    #[test]
    fn no_file_is_a_device_on_windows() {
        let last = |(stem, preset)| {
            let files = layout(stem, &[("height", Content::Float)], Format::Png, preset);
            files.unwrap().pop().unwrap().file_name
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

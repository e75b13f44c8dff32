//! Writes the `.meta` file that tells Unity how to import a texture.

use super::material::Opacity;
use crate::Image;
use crate::cutout::{THRESHOLD, Transparency};
use crate::usage::Usage;

/// What Unity's importer is told about one texture.
#[derive(Clone, Debug)]
pub(super) struct UnityTexture {
    pub(super) usage: Option<Usage>,
    pub(super) is_srgb: bool,
    /// Its alpha, if it is the base colour.
    pub(super) opacity: Opacity,
    pub(super) wraps: bool,
    pub(super) salt: String,
}

impl UnityTexture {
    /// The `.meta` of this name. Its GUID is a hash of the salt and the name, so it is the same at
    /// every bake.
    pub(super) fn to_meta(&self, file_name: &str, size: [u32; 2], sources: &[&Image]) -> String {
        let hash = blake3::hash([&self.salt, file_name].join("\0").as_bytes()).to_hex();
        // Unity makes the mips itself, and keeps a cutout's coverage only when it is asked to.
        let coverage = match self.opacity.transparency(sources) {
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
    wrapU: {clamps}
    wrapV: {clamps}
    wrapW: {clamps}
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
            clamps = u8::from(!self.wraps),
            largest = size[0].max(size[1]).clamp(2048, 16_384).next_power_of_two(),
            transparency = u8::from(self.usage == Some(Usage::BaseColor)),
            texture_type = u8::from(self.usage == Some(Usage::Normal)),
        )
    }
}

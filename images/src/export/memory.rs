//! How much memory encoding takes.

use super::{ExportFile, Format};

impl ExportFile {
    /// About the most bytes that the finished file has, for texels that do not compress.
    pub fn most_bytes(&self, [width, height]: [u32; 2]) -> u64 {
        let Some(map) = self.map() else { return 0 };
        let channels = map.lane_count() as u64;
        let per_texel = match map.format {
            Format::Png | Format::Tga | Format::Tiff => channels,
            Format::Png16 | Format::Tiff16 => 2 * channels,
            Format::Exr => 4 * channels,
            Format::Ktx2 | Format::Dds | Format::Astc => 2,
            Format::Bc1 => 1,
        };
        u64::from(width) * u64::from(height) * per_texel
    }

    /// The most bytes that encoding holds at once, besides the sources. It assumes texels that do
    /// not compress.
    pub fn working_bytes(&self, [width, height]: [u32; 2]) -> u64 {
        let Some(map) = self.map() else { return 0 };
        let channels = map.lane_count() as u64;
        let per_texel = match map.format {
            // The strips, and the file that they are joined into.
            Format::Png => 2 * channels + 1,
            Format::Png16 => 4 * channels + 1,
            // The strips or the rows, and a file that doubles as it grows.
            Format::Tga | Format::Tiff => 3 * channels + 1,
            Format::Tiff16 => 6 * channels + 1,
            // The packed floats, their blocks with room to grow, and a file that doubles as it
            // grows.
            Format::Exr => 18 * channels,
            // The packed floats, two copies of the next level, alpha's own levels, and the blocks
            // twice over.
            Format::Ktx2 | Format::Dds | Format::Bc1 | Format::Astc => 6 * channels + 8,
        };
        let rescaled_copy = if map.is_rescaled() { 4 * channels } else { 0 };
        u64::from(width) * u64::from(height) * (per_texel + rescaled_copy)
    }
}

//! The files of a studio's own preset, whose names and texels the caller has worked out.

use super::map_set::DISPLACEMENT;
use super::scaling::Fit;
use super::{Body, ExportFile, Format, Map, MapSource};
use crate::Content;
use crate::formats::exr::Alpha;
use crate::usage::Usage;

/// One image of a preset that is not built in.
#[derive(Clone, Debug)]
pub struct CustomFile<'a> {
    /// What reports call it.
    pub name: &'a str,
    /// Its path in the export's folder.
    pub file_name: String,
    /// How it is encoded.
    pub format: Format,
    /// What its one source holds.
    pub content: Content,
    /// Whether it is stored as sRGB.
    pub is_color: bool,
    /// Whether a colour's fourth channel is data, and no coverage.
    pub is_alpha_data: bool,
    /// Whether arithmetic on all four channels of a colour has changed its alpha in passing.
    pub is_alpha_changed: bool,
    /// The usage that its blocks and mips are to suit.
    pub usage: Option<&'a str>,
    /// The map that its source is, if it is just one.
    pub copy_of: Option<&'a MapSource<'a>>,
}

impl From<CustomFile<'_>> for ExportFile {
    fn from(file: CustomFile<'_>) -> Self {
        let usage = file.usage.and_then(Usage::of);
        let fit = match file.copy_of {
            _ if file.format == Format::Exr => None,
            Some(map) if map.role == Some(DISPLACEMENT) => Some(Fit::Stretch),
            _ => (usage == Some(Usage::Emissive)).then_some(Fit::ClipLight),
        };
        let is_vector = file.copy_of.is_some_and(|map| map.content == Content::Vec4);
        Self {
            name: file.name.to_owned(),
            file_name: file.file_name,
            sources: Vec::new(),
            expression: None,
            body: Body::Image(Map {
                channels: file.content.channels(),
                format: file.format,
                usage,
                wraps: true,
                is_color: file.is_color,
                is_alpha_data: file.is_alpha_data,
                exr_alpha: Alpha::Straight,
                warns_if_translucent: file.is_alpha_changed
                    || usage == Some(Usage::BaseColor) && is_vector,
                fit,
            }),
        }
    }
}

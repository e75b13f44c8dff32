//! Whether an output is written as colour or as data, from its name and from what the compiler
//! knows of its value.

use crate::Compiled;
use texgraph_compiler::{Alpha, Intent, Purpose};
use texgraph_graph_model::{Kind, Operand};
use texgraph_images::{Content, has_usage};

const COLOR_WORDS: &[&str] = &[
    "color",
    "colour",
    "basecolor",
    "albedo",
    "diffuse",
    "emissive",
    "emission",
    "tint",
    "palette",
    "srgb",
];
const NORMAL_WORDS: &[&str] = &["normal", "normals", "normalmap", "nrm"];
const DATA_WORDS: &[&str] = &[
    "roughness",
    "metallic",
    "metalness",
    "occlusion",
    "ao",
    "height",
    "opacity",
    "smoothness",
    "gloss",
    "displacement",
    "orm",
    "ormh",
    "arm",
    "rma",
    "rmo",
    "mra",
    "mrao",
    "mro",
    "mask",
    "masks",
    "maskmap",
    "pack",
    "packed",
    "data",
    "flow",
    "splat",
    "weights",
];

/// What an output's name says that it is for. The last word that says anything counts, so
/// `color_mask` is data.
pub(crate) fn purpose_of(name: &str) -> Purpose {
    let purpose_of_word = |word: &str| match word {
        _ if COLOR_WORDS.contains(&word) && has_usage(name) => Some(Purpose::MaterialColor),
        _ if COLOR_WORDS.contains(&word) => Some(Purpose::Color),
        _ if NORMAL_WORDS.contains(&word) => Some(Purpose::Normal),
        _ if DATA_WORDS.contains(&word) => Some(Purpose::Data),
        _ => None,
    };
    in_words(name)
        .split(' ')
        .rev()
        .find_map(purpose_of_word)
        .unwrap_or(Purpose::Unknown)
}

/// A name in lower case, with spaces between its words, so that `detailNormal_2` is `detail
/// normal`.
fn in_words(name: &str) -> String {
    let mut words = String::new();
    let mut previous = ' ';
    for character in name.chars() {
        if previous.is_lowercase() && character.is_uppercase() {
            words.push(' ');
        }
        words.push(if character.is_alphabetic() {
            character.to_ascii_lowercase()
        } else {
            ' '
        });
        previous = character;
    }
    words
}

/// What an operand holds when it is written under this name, if it is an image.
pub(crate) fn content_of(compiled: &Compiled, name: &str, operand: &Operand) -> Option<Content> {
    let program = &compiled.0.program;
    let meaning = program.meaning(operand);
    let kind = program.kind(operand)?.as_read();
    let is_color = match meaning.intent {
        // The usage decides on sRGB. A `Vec4` is watched for an alpha that was not meant.
        _ if has_usage(name) => kind == Kind::Color && meaning.alpha == Alpha::Intact,
        Intent::Data => false,
        Intent::Color => true,
        intent => match purpose_of(name) {
            Purpose::MaterialColor | Purpose::Color => true,
            Purpose::Normal | Purpose::Data => false,
            Purpose::Unknown => intent >= Intent::PossibleColor,
        },
    };
    content_of_kind(kind, is_color)
}

/// What an image of some kind holds, given whether it is colour.
pub(crate) fn content_of_kind(kind: Kind, is_color: bool) -> Option<Content> {
    match kind {
        Kind::Float => Some(Content::Float),
        Kind::Vec2 => Some(Content::Vec2),
        Kind::Vec3 => Some(if is_color {
            Content::Rgb
        } else {
            Content::Vec3
        }),
        Kind::Vec4 | Kind::Color => Some(if is_color {
            Content::Color
        } else {
            Content::Vec4
        }),
        _ => None,
    }
}

/// A note for each output that could be colour or data, where neither its value nor its name says
/// which.
pub(crate) fn guesses(compiled: &Compiled) -> Vec<String> {
    let mut notes = Vec::new();
    for name in compiled.outputs() {
        if purpose_of(name) != Purpose::Unknown || compiled.0.selection.role(name).is_some() {
            continue;
        }
        let operand = &compiled.0.flattened.graph.outputs[name];
        match compiled.0.program.meaning(operand).intent {
            Intent::PossibleColor => notes.push(format!(
                "`{name}` is written as sRGB colour; \
                 if it is data, take it from `xyz` or name it like `{name}_data`"
            )),
            Intent::PossibleData => notes.push(format!(
                "`{name}` is written as data; for sRGB colour, name it like `{name}_color`"
            )),
            _ => {}
        }
    }
    notes
}

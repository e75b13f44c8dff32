//! Turns the settings of `source/text` and `source/svg` into pictures.
//!
//! Compiling reads the font or the document and sets it, which finds every error and warning. The
//! texels are drawn only when a pass reads them.

use super::drawn::{DRAWN, DrawnPicture};
use super::{Found, MAX_PICTURE_BYTES, PictureFinder, cannot_read};
use crate::inputs::Role;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use texgraph_compiler::{Drawing, Drawn, Key, PictureInfo, Placement};
use texgraph_graph_model::{Code, Diagnostic, MAX_FILE_BYTES, Source, resolve_path};
use texgraph_images::draw::{Anchor, DrawError, Lettering, Svg, TextStyle};

/// How many missing characters, or things left out, one warning names.
const MOST_NAMED: usize = 8;

/// A picture, and what will be missing from it.
type Prepared = (DrawnPicture, Option<Diagnostic>);

impl PictureFinder<'_> {
    /// Prepares a drawing, unless an equal one came before.
    pub(super) fn drawn(&mut self, drawing: Drawing<'_>) -> Result<Drawn, Diagnostic> {
        let request = (drawing.settings(), drawing.file());
        if let Some(drawn) = self.drawings.get(&request) {
            return drawn.clone();
        }
        let prepared = if drawing.is_text() {
            self.text(drawing)
        } else {
            self.svg(drawing)
        };
        let drawn = prepared.map(|(picture, warning)| {
            let drawn = Drawn {
                reference: format!("{DRAWN}{}", picture.key),
                info: picture.info,
                warnings: Vec::from_iter(warning),
            };
            let found = Found::Drawn(Arc::new(picture));
            self.found.insert(drawn.reference.clone(), Ok(found));
            drawn
        });
        self.drawings.entry(request).or_insert(drawn).clone()
    }

    fn text(&self, drawing: Drawing<'_>) -> Result<Prepared, Diagnostic> {
        let path = drawing.file();
        let read = |path: &Path| self.read_source(path, "font", drawing.file_port());
        let font = path.as_deref().map(read).transpose()?;
        let bytes = font.as_ref().map(|(bytes, _)| &bytes[..]);
        let lettering = Lettering::new(drawing.text("text"), bytes, text_style(drawing));
        let lettering = lettering.map_err(|error| match &path {
            Some(path) if !error.is_limit => cannot_draw(path, &error).on_port("font"),
            _ => Diagnostic::error(Code::LIMIT, error.message).on_port("text"),
        })?;
        let warning = missing_glyphs(lettering.missing(), path.as_deref());

        let size = drawing.size();
        let position = drawing.vec2("position");
        let origin = [0, 1].map(|axis| position[axis] * size[axis] as f32);
        let em = drawing.number("size") * size[0] as f32;
        let degrees = drawing.number("rotation");
        let key = key_of(drawing, font.map(|(_, key)| key));
        let draw = move || lettering.draw(size, origin, em, degrees);
        let picture = DrawnPicture {
            key,
            info: PictureInfo::new(size, 1, key),
            working_bytes: 0,
            draw: Box::new(move |_| draw().map_err(|error| error.message)),
            kept: OnceLock::new(),
        };
        Ok((picture, warning))
    }

    fn svg(&self, drawing: Drawing<'_>) -> Result<Prepared, Diagnostic> {
        let Some(path) = drawing.file() else {
            let error = Diagnostic::error(Code::MISSING_IMAGE, "this node names no SVG");
            return Err(error
                .on_port("file")
                .with_help("give `file` the path of one"));
        };
        let (bytes, own_key) = self.read_source(&path, "SVG", drawing.file_port())?;
        let source = svg_text(&path, bytes).map_err(|error| error.on_port("file"))?;

        // The pictures that it links to are read now, and are part of its key.
        let keys = Mutex::new(vec![own_key]);
        let files = self.files;
        let read_link = |link: &str| {
            let read = files.read_keyed(&resolve_path(source.folder(), link), MAX_PICTURE_BYTES);
            let key = read.as_ref().map_or(Key::of(&[]), |(_, key)| *key);
            let mut keys = keys.lock().unwrap_or_else(PoisonError::into_inner);
            keys.push(key);
            read.map(|(bytes, _)| bytes)
                .map_err(|error| error.kind().to_string())
        };
        let svg = Svg::read(source.text(), &read_link);
        let svg = svg.map_err(|error| cannot_draw(&path, &error).on_port("file"))?;
        let warning = left_out(svg.left_out(), &path);

        let size = drawing.size();
        let place = Placement::new(drawing.text("fit"), svg.size(), size);
        let key = key_of(drawing, keys.into_inner().unwrap_or_default());
        let working_bytes = svg.working_bytes(size, place.extent);
        let draw = move || svg.draw(size, place.origin, place.extent);
        let picture = DrawnPicture {
            key,
            info: PictureInfo::new(size, 4, key),
            working_bytes,
            draw: Box::new(move |_| draw().map_err(|error| error.message)),
            kept: OnceLock::new(),
        };
        Ok((picture, warning))
    }

    /// The bytes of a font or a document, and their key.
    fn read_source(
        &self,
        path: &Path,
        what: &str,
        port: &str,
    ) -> Result<(Vec<u8>, Key), Diagnostic> {
        let read = self.files.read_as(Role::Data, None, path, MAX_FILE_BYTES);
        let error = match read {
            Ok((bytes, key)) if bytes.len() <= MAX_FILE_BYTES => return Ok((bytes, key)),
            Ok(_) => {
                let message = format!("`{}` is past the limit of 64 MiB", path.display());
                Diagnostic::error(Code::LIMIT, message)
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let message = format!("there is no {what} `{}`", path.display());
                let help = format!("`{port}` takes a path, relative to the file that it is in");
                Diagnostic::error(Code::MISSING_IMAGE, message).with_help(help)
            }
            Err(error) => cannot_read(path, &error),
        };
        Err(error.on_port(port))
    }
}

fn text_style(drawing: Drawing<'_>) -> TextStyle {
    TextStyle {
        weight: drawing.number("weight"),
        align: match drawing.text("align") {
            "left" => 0.0,
            "right" => 1.0,
            _ => 0.5,
        },
        anchor: match drawing.text("anchor") {
            "top" => Anchor::Top,
            "baseline" => Anchor::Baseline,
            "bottom" => Anchor::Bottom,
            _ => Anchor::Middle,
        },
        letter_spacing: drawing.number("letter_spacing"),
        line_spacing: drawing.number("line_spacing"),
        kerning: drawing.number("kerning") != 0.0,
    }
}

/// An SVG's text, in any encoding that a graph may have.
fn svg_text(path: &Path, bytes: Vec<u8>) -> Result<Arc<Source>, Diagnostic> {
    let help = if bytes.starts_with(&[0x1f, 0x8b]) {
        "it is compressed; save it as plain SVG"
    } else {
        "save an SVG as UTF-8, and read a picture with `source/bitmap`"
    };
    Source::decode(path, bytes).map_err(|_| {
        let path = path.display();
        let message = format!("cannot use `{path}`: it is not text in UTF-8 or UTF-16");
        Diagnostic::error(Code::BAD_IMAGE, message).with_help(help)
    })
}

fn key_of(drawing: Drawing<'_>, files: impl IntoIterator<Item = Key>) -> Key {
    let files: Vec<u8> = files.into_iter().flat_map(|key| *key.as_bytes()).collect();
    Key::of(&[b"drawing", drawing.settings().as_bytes(), &files])
}

fn cannot_draw(path: &Path, error: &DrawError) -> Diagnostic {
    let code = if error.is_limit {
        Code::LIMIT
    } else {
        Code::BAD_IMAGE
    };
    Diagnostic::error(code, format!("cannot use `{}`: {error}", path.display()))
}

fn missing_glyphs(characters: &[char], font: Option<&Path>) -> Option<Diagnostic> {
    let name = |&character: &char| {
        let number = u32::from(character);
        format!("`{}` (U+{number:04X})", character.escape_debug())
    };
    let names = listed(&Vec::from_iter(characters.iter().map(name)))?;
    let message = match font {
        Some(path) => format!("the font `{}` has no {names}", path.display()),
        None => format!("the built-in font has no {names}"),
    };
    let warning = Diagnostic::warning(Code::MISSING_GLYPH, message).on_port("text");
    Some(warning.with_help("give `font` the path of a font that has every character"))
}

fn left_out(things: &[String], path: &Path) -> Option<Diagnostic> {
    let message = format!("`{}` is drawn without {}", path.display(), listed(things)?);
    Some(Diagnostic::warning(Code::UNSUPPORTED, message).on_port("file"))
}

/// The first few, and how many more there are. `None` if there is none.
fn listed(names: &[String]) -> Option<String> {
    match names.len() {
        0 => None,
        1..=MOST_NAMED => Some(names.join(", ")),
        count => {
            let first = names[..MOST_NAMED].join(", ");
            Some(format!("{first} and {} more", count - MOST_NAMED))
        }
    }
}

//! Sets text in a font, and draws how much of each texel it covers.
//!
//! Each line is cut into runs of one direction, and HarfRust turns each run into glyphs with their
//! places. Their outlines are joined into one path, measured in ems. They are never hinted, so the
//! shapes do not depend on the size.

use harfrust::{Direction, Feature, ShapeOptions, Shaper, ShaperData, ShaperInstance};
use harfrust::{Tag, UnicodeBuffer};
use rayon::prelude::*;
use resvg::tiny_skia::{FillRule, Mask, Path, PathBuilder, Transform};
use skrifa::instance::{Location, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, GlyphId, MetadataProvider};
use unicode_bidi::ParagraphBidiInfo;

use super::{DrawError, average, guarded};
use crate::Image;

const MOST_CHARACTERS: usize = 65_536;
/// From this weight, the built-in font is the bold one.
const LEAST_BOLD: f32 = 600.0;
/// The rasteriser takes 4×4 samples of a pixel, so a texel of this many pixels a side has 256.
const PIXELS_PER_TEXEL: usize = 4;
const BAND_ROWS: usize = 32;

/// How text is set. Lengths are in ems.
#[derive(Clone, Copy, Debug)]
pub struct TextStyle {
    /// From 100 to 900. A font that is not variable has only its own.
    pub weight: f32,
    /// The share of each line's width that lies left of the origin.
    pub align: f32,
    /// What lies at the origin's height.
    pub anchor: Anchor,
    /// The room added between characters.
    pub letter_spacing: f32,
    /// The distance between baselines, as a multiple of the font's own.
    pub line_spacing: f32,
    /// Whether pairs such as `AV` are moved together.
    pub kerning: bool,
}

/// A height in a block of text.
#[derive(Clone, Copy, Debug)]
pub enum Anchor {
    /// The top of the first line's capitals.
    Top,
    /// Half way from there to the last baseline.
    Middle,
    /// The first baseline.
    Baseline,
    /// The lowest that the last line's letters may reach.
    Bottom,
}

/// Text that has been set, and is ready to draw.
///
/// ```
/// use texgraph_images::draw::{Anchor, Lettering, TextStyle};
///
/// let style = TextStyle {
///     weight: 700.0,
///     align: 0.5,
///     anchor: Anchor::Middle,
///     letter_spacing: 0.0,
///     line_spacing: 1.0,
///     kerning: true,
/// };
/// let image = Lettering::new("I", None, style)?.draw([32, 32], [16.0, 16.0], 32.0, 0.0)?;
/// assert_eq!(image.texel(16, 16).unwrap()[0], 1.0);
/// # Ok::<(), texgraph_images::draw::DrawError>(())
/// ```
#[derive(Debug)]
pub struct Lettering {
    /// In ems, with y down. `None` if nothing is drawn.
    outline: Option<Path>,
    missing: Vec<char>,
}

impl Lettering {
    /// Sets text in the font that these bytes hold, or else in the built-in Noto Sans.
    pub fn new(text: &str, font: Option<&[u8]>, style: TextStyle) -> Result<Self, DrawError> {
        if text.chars().count() > MOST_CHARACTERS {
            let message = "the text is past the limit of 65,536 characters";
            return Err(DrawError::limit(message));
        }
        let bytes = match font {
            Some(bytes) => bytes,
            None if style.weight < LEAST_BOLD => notosans::REGULAR_TTF,
            None => notosans::BOLD_TTF,
        };
        guarded(|| Ok(set(text, &open(bytes)?, style)))
    }

    /// The characters that the font cannot draw, each once.
    pub fn missing(&self) -> &[char] {
        &self.missing
    }

    /// The share of each texel that is covered. `origin` and `em` are in texels, and the text turns
    /// clockwise about its origin.
    pub fn draw(
        &self,
        size: [u32; 2],
        origin: [f32; 2],
        em: f32,
        degrees: f32,
    ) -> Result<Image, DrawError> {
        let [width, height] = size.map(|side| side as usize);
        let mut coverage = vec![0.0; width * height];

        let pixels = PIXELS_PER_TEXEL as f32;
        let (sin, cos) = libm::sincosf(degrees.to_radians());
        let [sin, cos] = [sin, cos].map(|part| part * em * pixels);
        let [x, y] = origin.map(|texels| texels * pixels);
        let to_pixels = Transform::from_row(cos, sin, -sin, cos, x, y);
        let outline = self.outline.clone();
        if let Some(outline) = outline.and_then(|outline| outline.transform(to_pixels)) {
            let bands = coverage.par_chunks_mut(BAND_ROWS * width).enumerate();
            bands.try_for_each(|(number, band)| {
                guarded(|| draw_band(&outline, number * BAND_ROWS, width, band))
            })?;
        }
        Ok(Image::new(size, vec![coverage]))
    }
}

/// Fills the rows from `top` on. The outline is in pixels.
fn draw_band(outline: &Path, top: usize, width: usize, band: &mut [f32]) -> Result<(), DrawError> {
    let [across, down] = [width, band.len() / width].map(|side| (side * PIXELS_PER_TEXEL) as u32);
    let top = (top * PIXELS_PER_TEXEL) as f32;
    let bounds = outline.bounds();
    if bounds.bottom() <= top || bounds.top() >= top + down as f32 {
        return Ok(());
    }
    let mut mask = Mask::new(across, down).ok_or_else(|| DrawError::limit("it is too wide"))?;
    let to_band = Transform::from_translate(0.0, -top);
    let is_antialiased = true;
    mask.fill_path(outline, FillRule::Winding, is_antialiased, to_band);
    average(mask.data(), 1, PIXELS_PER_TEXEL, width, band);
    Ok(())
}

/// The font in a file, or the first of a collection.
fn open(bytes: &[u8]) -> Result<FontRef<'_>, DrawError> {
    let refusal = |message| Err(DrawError::unreadable(message));
    if bytes.starts_with(b"wOF") {
        return refusal("it is a web font (WOFF), which is not read; convert it to TTF or OTF");
    }
    let Ok(font) = FontRef::from_index(bytes, 0) else {
        return refusal("it is not a TrueType or OpenType font");
    };
    let mut tables = font.table_directory.table_records().iter();
    if tables.any(|table| table.length() > 0 && font.table_data(table.tag()).is_none()) {
        return refusal("the font is cut short");
    }
    if font.outline_glyphs().format().is_none() {
        return refusal("the font has no outlines, as one of bitmaps or emoji may not");
    }
    Ok(font)
}

fn set(text: &str, font: &FontRef<'_>, style: TextStyle) -> Lettering {
    let location = font.axes().location([("wght", style.weight)]);
    let instance = ShaperInstance::from_coords(font, location.coords().iter().copied());
    let tables = ShaperData::new(font);
    let mut setter = Setter {
        font,
        shaper: tables.shaper(font).instance(Some(&instance)).build(),
        location,
        style,
        missing: Vec::new(),
    };

    // Find the first baseline. The font measures upwards, and in ems at this size.
    let metrics = font.metrics(Size::new(1.0), &setter.location);
    let leading = style.line_spacing * (metrics.ascent - metrics.descent + metrics.leading);
    let capitals = metrics.cap_height.filter(|&height| height > 0.0);
    let capitals = capitals.unwrap_or_else(|| setter.height_of('H').unwrap_or(metrics.ascent));
    let to_last_line = leading * (text.lines().count().max(1) - 1) as f32;
    let first_baseline = match style.anchor {
        Anchor::Top => capitals,
        Anchor::Middle => (capitals - to_last_line) / 2.0,
        Anchor::Baseline => 0.0,
        Anchor::Bottom => metrics.descent - to_last_line,
    };

    let mut outline = PathBuilder::new();
    for (number, line) in text.lines().enumerate() {
        let (glyphs, width) = setter.line(&line.replace('\t', "    "));
        let baseline = first_baseline + number as f32 * leading;
        let to_place = Transform::from_translate(-style.align * width, baseline);
        if let Some(glyphs) = glyphs.and_then(|glyphs| glyphs.transform(to_place)) {
            outline.push_path(&glyphs);
        }
    }
    Lettering {
        outline: outline.finish(),
        missing: setter.missing,
    }
}

/// Sets lines in one font and style.
struct Setter<'a> {
    font: &'a FontRef<'a>,
    shaper: Shaper<'a>,
    /// The weight, if the font is variable.
    location: Location,
    style: TextStyle,
    missing: Vec<char>,
}

impl Setter<'_> {
    /// A line's outline, from the left end of its baseline, and its width.
    fn line(&mut self, line: &str) -> (Option<Path>, f32) {
        if line.is_empty() {
            return (None, 0.0);
        }
        let mut pen = self.pen();
        let mut x = 0.0;
        let bidi = ParagraphBidiInfo::new(line, None);
        let (levels, runs) = bidi.visual_runs(0..line.len());
        for run in runs {
            let direction = if levels[run.start].is_rtl() {
                Direction::RightToLeft
            } else {
                Direction::LeftToRight
            };
            x = self.run(&line[run], direction, x, &mut pen);
        }
        (pen.path.finish(), x - self.style.letter_spacing)
    }

    /// Draws text of one direction from `x` on, and gives where the next would start.
    fn run(&mut self, text: &str, direction: Direction, mut x: f32, pen: &mut Pen) -> f32 {
        let mut buffer = UnicodeBuffer::new();
        buffer.push_str(text);
        buffer.set_direction(direction);
        buffer.guess_segment_properties();

        // Letters that are spaced apart must not be joined into ligatures.
        let joins = self.style.letter_spacing == 0.0;
        let switches = [(b"kern", self.style.kerning), (b"liga", joins)];
        let features = switches.map(|(tag, is_on)| Feature::new(Tag::new(tag), is_on.into(), ..));
        let options = ShapeOptions::new().features(&features);
        let shaped = self.shaper.shape(buffer, options);

        let glyphs = shaped.glyph_infos();
        let to_ems = pen.to_ems;
        for (number, (glyph, place)) in glyphs.iter().zip(shaped.glyph_positions()).enumerate() {
            pen.origin = [
                x + place.x_offset as f32 * to_ems,
                -place.y_offset as f32 * to_ems,
            ];
            let id = GlyphId::new(glyph.glyph_id);
            if !self.trace(id, pen) || id == GlyphId::NOTDEF {
                self.note_missing(&text[glyph.cluster as usize..]);
            }
            x += place.x_advance as f32 * to_ems;
            // A letter and its accents are one cluster, and stay together.
            let next = glyphs.get(number + 1);
            if next.is_none_or(|next| next.cluster != glyph.cluster) {
                x += self.style.letter_spacing;
            }
        }
        x
    }

    /// Blames the first character that the font lacks, or else the very first.
    fn note_missing(&mut self, rest: &str) {
        let characters = self.font.charmap();
        let lacking = rest.chars().find(|&own| characters.map(own).is_none());
        if let Some(character) = lacking.or(rest.chars().next())
            && !self.missing.contains(&character)
        {
            self.missing.push(character);
        }
    }

    /// Whether the glyph's outline could be read.
    fn trace(&self, glyph: GlyphId, pen: &mut Pen) -> bool {
        let outline = self.font.outline_glyphs().get(glyph);
        let settings = (Size::unscaled(), &self.location);
        outline.is_some_and(|outline| outline.draw(settings, pen).is_ok())
    }

    fn height_of(&self, character: char) -> Option<f32> {
        let mut pen = self.pen();
        self.trace(self.font.charmap().map(character)?, &mut pen);
        Some(-pen.path.finish()?.bounds().top())
    }

    fn pen(&self) -> Pen {
        Pen {
            path: PathBuilder::new(),
            origin: [0.0; 2],
            to_ems: 1.0 / self.shaper.units_per_em().max(1) as f32,
        }
    }
}

/// Takes outlines in the font's units with y up, and keeps them in ems with y down.
struct Pen {
    path: PathBuilder,
    origin: [f32; 2],
    to_ems: f32,
}

impl Pen {
    fn point(&self, x: f32, y: f32) -> [f32; 2] {
        let [left, baseline] = self.origin;
        [left + x * self.to_ems, baseline - y * self.to_ems]
    }
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        let [x, y] = self.point(x, y);
        self.path.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        let [x, y] = self.point(x, y);
        self.path.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        let [x1, y1] = self.point(x1, y1);
        let [x, y] = self.point(x, y);
        self.path.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        let [x1, y1] = self.point(x1, y1);
        let [x2, y2] = self.point(x2, y2);
        let [x, y] = self.point(x, y);
        self.path.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}

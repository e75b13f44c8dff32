//! Reads and draws SVG, with resvg.
//!
//! resvg passes over what it cannot draw in silence, so all such things are looked for here and
//! listed. It is given no way to a file or the network: the caller reads the pictures that a
//! document links to.

use std::sync::{Arc, Mutex, PoisonError};

use image::ImageFormat;
use percent_encoding::percent_decode_str;
use rayon::prelude::*;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, Group, ImageHrefResolver, ImageKind, Node, Paint, Resolvers, Tree};

use super::svg_survey::{check_extent, list_left_out};
use super::{DrawError, average, guarded};
use crate::{Image, read_header};

/// A small image is drawn up to this large and then shrunk, since resvg takes few samples a pixel.
const FINE_SIDE: u32 = 2048;
const MOST_PIXELS_PER_TEXEL: u32 = 4;

/// Gives the bytes of a file that a document names by its path, or says why it cannot.
pub type ReadLink<'a> = &'a (dyn Fn(&str) -> Result<Vec<u8>, String> + Sync);

/// A document that has been read, and is ready to draw.
///
/// ```
/// use texgraph_images::draw::Svg;
///
/// let text = r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2">
///     <rect width="1" height="2" fill="red"/>
/// </svg>"#;
/// let svg = Svg::read(text, &|_| Err("there are no files".into()))?;
/// let image = svg.draw([1, 1], [0.0, 0.0], [1.0, 1.0])?;
/// assert_eq!(image.texel(0, 0), Some([1.0, 0.0, 0.0, 0.5]));
/// # Ok::<(), texgraph_images::draw::DrawError>(())
/// ```
#[derive(Debug)]
pub struct Svg {
    tree: Tree,
    left_out: Vec<String>,
}

impl Svg {
    /// Reads a document's text.
    pub fn read(text: &str, read_link: ReadLink<'_>) -> Result<Self, DrawError> {
        let unreadable = |error: &dyn std::fmt::Display| {
            DrawError::unreadable(format!("it is not valid SVG: {error}"))
        };
        // Illustrator declares its namespaces as entities.
        let options = roxmltree::ParsingOptions {
            allow_dtd: true,
            ..Default::default()
        };
        let xml = roxmltree::Document::parse_with_options(text, options);
        let xml = xml.map_err(|error| unreadable(&error))?;
        if xml.root_element().tag_name().name() != "svg" {
            return Err(unreadable(&"its outermost element is not `svg`"));
        }
        check_extent(&xml)?;

        let left_out = Mutex::new(list_left_out(&xml));
        let keep_or_list = |what: &str, picture: Result<ImageKind, String>| {
            let list = |why: &String| {
                let mut left_out = left_out.lock().unwrap_or_else(PoisonError::into_inner);
                left_out.push(format!("{what} ({why})"));
            };
            picture.inspect_err(list).ok()
        };
        let resolvers = Resolvers {
            image_href: ImageHrefResolver {
                resolve_data: Box::new(|_, bytes, _, _| {
                    keep_or_list("an embedded picture", picture(bytes))
                }),
                resolve_string: Box::new(|link, _, _| {
                    let bytes = path_of(link).and_then(|path| read_link(&path));
                    let linked = bytes.and_then(|bytes| picture(Arc::new(bytes)));
                    keep_or_list(&format!("the picture `{link}`"), linked)
                }),
            },
        };
        let tree = guarded(|| {
            let tree = Tree::from_xmltree(&xml, &usvg::Options::default(), &resolvers);
            tree.map_err(|error| unreadable(&error))
        })?;
        drop(resolvers);

        let mut left_out = left_out.into_inner().unwrap_or_default();
        left_out.sort();
        left_out.dedup();
        Ok(Self { tree, left_out })
    }

    /// The width and height of its page, at 96 to the inch.
    pub fn size(&self) -> [f32; 2] {
        [self.tree.size().width(), self.tree.size().height()]
    }

    /// What it holds that will not be drawn, each with the reason.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    /// About the memory that [drawing](Self::draw) takes, besides the image.
    pub fn working_bytes(&self, size: [u32; 2], extent: [f32; 2]) -> u64 {
        let side = pixels_per_texel(size) as f32;
        let [across, down] = [0, 1].map(|axis| side * extent[axis] / self.size()[axis]);
        let tile = largest_tile(self.tree.root(), Transform::from_scale(across, down));
        // The canvas, and two layers for groups with an opacity or a mask.
        let layers = 3.0 * (size[0] as f32 * side) * (size[1] as f32 * side);
        // No machine has a petabyte, and sums of this cannot overflow.
        (4.0 * (layers + tile)).min(1e15) as u64
    }

    /// Draws its page with the top left corner at `origin` and over `extent`, both in texels.
    ///
    /// The colours are encoded as sRGB, and alpha is straight.
    pub fn draw(
        &self,
        size: [u32; 2],
        origin: [f32; 2],
        extent: [f32; 2],
    ) -> Result<Image, DrawError> {
        let side = pixels_per_texel(size);
        let canvas = Pixmap::new(size[0] * side, size[1] * side);
        let mut canvas = canvas.ok_or_else(|| DrawError::limit("it is too large to draw"))?;
        let origin = origin.map(|texels| texels * side as f32);
        let extent = extent.map(|texels| texels * side as f32);
        let [across, down] = [0, 1].map(|axis| extent[axis] / self.size()[axis]);
        let to_pixels = Transform::from_row(across, 0.0, 0.0, down, origin[0], origin[1]);
        guarded(|| {
            resvg::render(&self.tree, to_pixels, &mut canvas.as_mut());
            Ok(())
        })?;
        clear_around(&mut canvas, origin, extent);

        let [width, height] = size.map(|side| side as usize);
        let plane = |channel: usize| {
            let mut plane = vec![0.0; width * height];
            let samples = &canvas.data()[channel..];
            average(samples, 4, side as usize, width, &mut plane);
            plane
        };
        let mut planes: Vec<Vec<f32>> = (0..4).into_par_iter().map(plane).collect();
        let (colours, alpha) = planes.split_at_mut(3);
        for plane in colours {
            for (value, alpha) in plane.iter_mut().zip(&alpha[0]) {
                *value /= alpha.max(f32::MIN_POSITIVE);
            }
        }
        Ok(Image::new(size, planes))
    }
}

fn pixels_per_texel([width, height]: [u32; 2]) -> u32 {
    (FINE_SIDE / width.max(height).max(1)).clamp(1, MOST_PIXELS_PER_TEXEL)
}

/// The most pixels that the tiles of patterns take at once. resvg draws a whole tile, however little
/// of it shows.
fn largest_tile(group: &Group, to_pixels: Transform) -> f32 {
    let mut largest = 0.0_f32;
    for node in group.children() {
        let own = to_pixels.pre_concat(node.abs_transform());
        if let Node::Group(inner) = node {
            largest = largest.max(largest_tile(inner, to_pixels));
            if let Some(mask) = inner.mask() {
                largest = largest.max(largest_tile(mask.root(), own));
            }
        }
        let Node::Path(path) = node else { continue };
        let fill = path.fill().map(usvg::Fill::paint);
        let stroke = path.stroke().map(usvg::Stroke::paint);
        for paint in [fill, stroke] {
            if let Some(Paint::Pattern(pattern)) = paint {
                let (across, down) = own.pre_concat(pattern.transform()).get_scale();
                let tile = pattern.rect().width() * across * pattern.rect().height() * down;
                let inner = largest_tile(pattern.root(), Transform::from_scale(across, down));
                largest = largest.max(tile + inner);
            }
        }
    }
    largest
}

/// Clears what was drawn off the page, where artists leave their scraps.
fn clear_around(canvas: &mut Pixmap, origin: [f32; 2], extent: [f32; 2]) {
    let page = |axis: usize| origin[axis] as usize..(origin[axis] + extent[axis]).ceil() as usize;
    let [columns, rows] = [0, 1].map(page);
    let width = canvas.width() as usize;
    let (pixels, _) = canvas.data_mut().as_chunks_mut::<4>();
    for (y, row) in pixels.chunks_mut(width).enumerate() {
        if rows.contains(&y) {
            row[..columns.start.min(width)].fill([0; 4]);
            row[columns.end.min(width)..].fill([0; 4]);
        } else {
            row.fill([0; 4]);
        }
    }
}

/// The path that a link stands for, unless it leads to another machine.
fn path_of(link: &str) -> Result<String, String> {
    let link = percent_decode_str(link.trim()).decode_utf8_lossy();
    let link = link.replace('\\', "/");
    let path = match link.strip_prefix("file:///") {
        Some(on_a_drive) if on_a_drive.get(1..2) == Some(":") => on_a_drive.to_owned(),
        Some(from_the_root) => format!("/{from_the_root}"),
        None => link,
    };
    // On Windows, a path that starts with two slashes names a server.
    if path.contains("://") || path.starts_with("//") {
        return Err("nothing is fetched from the network".into());
    }
    Ok(path)
}

/// A picture as resvg takes it, if it is one that resvg can decode.
fn picture(bytes: Arc<Vec<u8>>) -> Result<ImageKind, String> {
    let kind = match image::guess_format(&bytes) {
        Ok(ImageFormat::Png) => ImageKind::PNG,
        Ok(ImageFormat::Jpeg) => ImageKind::JPEG,
        Ok(ImageFormat::Gif) => ImageKind::GIF,
        Ok(ImageFormat::WebP) => ImageKind::WEBP,
        _ => return Err("it is not a PNG, JPEG, GIF or WebP".into()),
    };
    read_header(&bytes, "").map_err(|error| error.to_string())?;
    Ok(kind(bytes))
}

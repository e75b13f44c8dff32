//! Pictures to judge a material by. They are made by [`Rendered::lit`], [`Rendered::preview`] and
//! [`Rendered::sheet`], and have three linear channels.
//!
//! ```
//! use texgraph::preview::{PreviewShape, encode_srgb_png};
//! # use texgraph::{Graph, Options, Session, Target};
//! # let text = r#"Graph(nodes: {"n": (type: "noise/perlin")}, outputs: {"roughness": "n"})"#;
//! # let graph = Graph::parse(text)?;
//! # let mut session = Session::default();
//! # let compiled = session.compile(graph, &Options::default().size([8, 8]));
//!
//! let rendered = session.render(&compiled, &[Target::output("roughness")])?;
//! let icon = rendered.lit(PreviewShape::Sphere, 32)?;
//! assert!(encode_srgb_png(&icon).starts_with(b"\x89PNG"));
//! # Ok::<(), texgraph::Diagnostic>(())
//! ```

pub use texgraph_compiler::curve_at;
pub use texgraph_images::{PreviewShape, encode_srgb_png};

use crate::Rendered;
use crate::recipe::Recipe;
use crate::render::explain;
use texgraph_graph_model::Diagnostic;
use texgraph_images::{Content, Image};

impl Rendered {
    /// The material on one shape in a studio, as a square picture from 1 to 4096 pixels a side.
    ///
    /// Its maps are those targets that are outputs. They are found as presets find them,
    /// and any may be missing. If none has such a name, the first is shown as the base colour.
    pub fn lit(&self, shape: PreviewShape, side: u32) -> Result<Image, Diagnostic> {
        self.make_room(lit_bytes(side))?;
        self.with_maps(|maps| texgraph_images::lit(shape, side, maps))
    }

    /// The [`lit`](Self::lit) sphere and plane above a labelled thumbnail of each map.
    pub fn preview(&self) -> Result<Image, Diagnostic> {
        // Each of the two shapes is up to 882 pixels a side, and they lie above thumbnails of up to
        // 288.
        let [width, height] = self.compiled.size();
        let side = width.max(height).clamp(512, 1024) * 882 / 1024;
        self.make_room(
            lit_bytes(side) + cells_bytes(2, side) + cells_bytes(self.images.len() + 6, side / 3),
        )?;
        self.with_maps(|maps| texgraph_images::preview(self.compiled.size(), maps))
    }

    /// A contact sheet of the first targets, one for each label. One that could not be made is
    /// crossed out.
    ///
    /// `cell_side` is kept between 16 and 4096.
    pub fn sheet<T: AsRef<str>>(&self, labels: &[T], cell_side: u32) -> Image {
        let image = |target| {
            let (recipe, _) = self.images.get::<usize>(target)?.as_ref().ok()?;
            Some((recipe.content, self.image(target).ok()?))
        };
        let images: Vec<_> = (0..labels.len()).map(image).collect();
        let cells: Vec<_> = std::iter::zip(labels, &images)
            .map(|(label, image)| {
                (
                    label.as_ref(),
                    image.as_ref().map(|(content, image)| (*content, &**image)),
                )
            })
            .collect();
        self.runtime
            .install(|| texgraph_images::sheet(&cells, cell_side))
    }

    /// Like [`sheet`](Self::sheet), but answers `limit` if there is no memory for it.
    pub fn try_sheet<T: AsRef<str>>(
        &self,
        labels: &[T],
        cell_side: u32,
    ) -> Result<Image, Diagnostic> {
        self.make_room(cells_bytes(labels.len(), cell_side))?;
        Ok(self.sheet(labels, cell_side))
    }

    /// Drawing aborts if an allocation fails, so it starts only when there is room.
    fn make_room(&self, bytes: u64) -> Result<(), Diagnostic> {
        self.runtime
            .make_room_for(bytes)
            .map_err(|error| explain(&self.compiled, error))
    }

    /// A map of the first material is called by its usage, so that the preview finds it.
    fn label<'a>(&self, recipe: &'a Recipe) -> &'a str {
        let name = recipe.file.name();
        let first = self.compiled.0.selection.materials.first();
        let is_of_first = first.is_some_and(|first| {
            let maps = &self.compiled.graph().materials[first].maps;
            maps.values().any(|output| output == name)
        });
        recipe.file.usage().filter(|_| is_of_first).unwrap_or(name)
    }

    fn with_maps(
        &self,
        draw: impl FnOnce(&[(&str, Content, &Image)]) -> Image + Send,
    ) -> Result<Image, Diagnostic> {
        let mut maps = Vec::new();
        for (target, entry) in self.images.iter().enumerate() {
            if let Some((recipe, _)) = entry.as_ref().ok().filter(|(recipe, _)| recipe.is_output) {
                maps.push((self.label(recipe), recipe.content, self.image(target)?));
            }
        }
        let maps: Vec<_> = maps
            .iter()
            .map(|(name, content, image)| (*name, *content, &**image))
            .collect();
        Ok(self.runtime.install(|| draw(&maps)))
    }
}

/// The most that lighting a shape takes: the maps as they are reduced, their mip levels, and the
/// picture.
fn lit_bytes(side: u32) -> u64 {
    let side = u64::from(side.clamp(1, 4096));
    140 * side.next_power_of_two().min(2048).pow(2) + 32 * side.pow(2)
}

/// The most that square pictures take: each by itself, then on the canvas with its label, and then
/// in a PNG file.
fn cells_bytes(count: usize, side: u32) -> u64 {
    36 * count as u64 * u64::from(side.clamp(16, 4096)).pow(2)
}

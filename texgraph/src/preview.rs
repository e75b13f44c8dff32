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

use crate::recipe::Recipe;
use crate::render::explain;
use crate::{Compiled, Rendered, Target};
use texgraph_graph_model::{Diagnostic, IndexMap, Name};
use texgraph_images::{Content, Image, usage_named};

impl Compiled {
    /// The output that [`Rendered::lit`] takes for each usage, for a host that lights the material
    /// itself. The usages are `base_color`, `normal`, `roughness`, `metallic`, `occlusion`,
    /// `height`, `emissive` and `opacity`, and any may be missing.
    ///
    /// ```
    /// # use texgraph::{Graph, Options, Session};
    /// let graph = Graph::parse(r#"Graph(nodes: {"n": (type: "noise/perlin")}, outputs: {"AO": "n"})"#)?;
    /// let compiled = Session::default().compile(graph, &Options::default());
    /// assert_eq!(compiled.material_maps()["occlusion"], "AO");
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn material_maps(&self) -> IndexMap<&'static str, Name> {
        let mut maps = IndexMap::new();
        for output in self.outputs() {
            if let Ok(recipe) = Target::output(output.as_str()).recipe(self)
                && let Some(usage) = usage_named(self.label(&recipe))
            {
                maps.entry(usage).or_insert_with(|| output.clone());
            }
        }
        maps
    }

    /// A map of the first material is called by its usage, as is any that the graph gives one, so that the preview finds it.
    fn label<'a>(&self, recipe: &'a Recipe) -> &'a str {
        let name = recipe.file.name();
        let first = self.0.selection.materials.first();
        let is_of_first = first.is_some_and(|first| {
            let maps = &self.graph().materials[first].maps;
            maps.values().any(|output| output == name)
        });
        let is_declared = is_of_first || self.graph().usages.contains_key(name);
        recipe.file.usage().filter(|_| is_declared).unwrap_or(name)
    }
}

impl Rendered {
    /// The material on one shape in a studio, as a square picture from 1 to 4096 pixels a side.
    ///
    /// Its maps are those targets that are outputs. They are found as presets find them,
    /// and any may be missing. If none has such a name, the first is shown as the base colour.
    pub fn lit(&self, shape: PreviewShape, side: u32) -> Result<Image, Diagnostic> {
        self.make_room(lit_bytes(side))?;
        self.with_maps(|maps| texgraph_images::lit(shape, side, maps))
    }

    /// The [`lit`](Self::lit) sphere and plane above a labelled thumbnail of each map. If there is a
    /// [mesh](crate::Options::mesh), four views of it take their place.
    pub fn preview(&self) -> Result<Image, Diagnostic> {
        // Each shape or view is up to 882 pixels a side, and they lie above thumbnails of up to 288.
        let size = self.compiled.size();
        let side = size[0].max(size[1]).clamp(512, 1024) * 882 / 1024;
        let thumbnails = cells_bytes(self.images.len() + 6, side / 3);
        let Some(mesh) = &self.compiled.0.mesh else {
            self.make_room(lit_bytes(side) + cells_bytes(2, side) + thumbnails)?;
            return self.with_maps(|maps| texgraph_images::preview(size, maps));
        };

        // On a mesh, maps are kept twice as fine.
        let maps_side = size[0].max(size[1]).min(2 * side);
        let views = lit_bytes(maps_side) + cells_bytes(4, side) + mesh.model_bytes();
        self.make_room(views + thumbnails)?;
        let model = mesh.model();
        self.with_maps(|maps| texgraph_images::preview_on(model, size, maps))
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

    fn with_maps(
        &self,
        draw: impl FnOnce(&[(&str, Content, &Image)]) -> Image + Send,
    ) -> Result<Image, Diagnostic> {
        let mut maps = Vec::new();
        for (target, entry) in self.images.iter().enumerate() {
            if let Some((recipe, _)) = entry.as_ref().ok().filter(|(recipe, _)| recipe.is_output) {
                maps.push((
                    self.compiled.label(recipe),
                    recipe.content,
                    self.image(target)?,
                ));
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

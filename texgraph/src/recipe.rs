//! How a target or a file is made from the images that the compiler can compute.

use crate::Compiled;
use crate::crop::{Rectangle, size_of_rectangle};
use crate::map_sets::{map_sets, map_source};
use crate::texel::Texel;
use std::collections::HashSet;
use texgraph_compiler::{Formula, Key, Shape};
use texgraph_graph_model::{Code, Diagnostic, Kind, Name, Operand, Span};
use texgraph_images::{Content, ExportFile, Format, MapSet, MapSource, Preset};

/// A target is laid out as a file is, under a name that is never written.
pub(crate) const UNWRITTEN_STEM: &str = "map";

/// How to make one target or file from some images.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub(crate) file: ExportFile,
    pub(crate) sources: Vec<Formula>,
    pub(crate) kind: Kind,
    pub(crate) content: Content,
    /// Where a preset's author wrote its expression.
    pub(crate) span: Span,
    /// Whether it is a preset's, and so a host gets the file's channels and not its source's.
    pub(crate) is_packed: bool,
    /// Whether it is a [`Target::output`](crate::Target::output), and so one of the material's
    /// maps.
    pub(crate) is_output: bool,
    /// The part of it that is wanted, if not all.
    pub(crate) rectangle: Option<Rectangle>,
}

impl Recipe {
    /// One operand alone, as it would be written under this name and in this role.
    pub(crate) fn of_operand(
        compiled: &Compiled,
        name: &str,
        role: Option<&str>,
        operand: &Operand,
    ) -> Result<Self, Diagnostic> {
        let map = map_source(compiled, name, role, operand);
        let set = MapSet {
            stem: UNWRITTEN_STEM,
            maps: vec![map.ok_or_else(|| compiled.why_broken([operand]))?],
            ..MapSet::default()
        };
        let no_preset = None;
        let mut recipes = lay_out(compiled, &set, &[operand], Format::Png, no_preset)?;
        recipes.pop().ok_or_else(broken)
    }

    /// A file whose one source is an expression.
    pub(crate) fn of_texel(
        compiled: &Compiled,
        file: ExportFile,
        texel: Texel,
        span: Span,
    ) -> Self {
        let kind = texel.formula.kind(&compiled.0.program);
        Self {
            file,
            sources: vec![texel.formula],
            kind: kind.unwrap_or(Kind::Vec4),
            content: texel.content,
            span,
            is_packed: true,
            is_output: false,
            rectangle: None,
        }
    }

    /// The width and height of its image.
    pub(crate) fn size(&self, compiled: &Compiled) -> [u32; 2] {
        let rectangle = self.rectangle.as_ref();
        rectangle.map_or(compiled.size(), size_of_rectangle)
    }

    /// What its sources take in memory, at that size.
    pub(crate) fn source_bytes(&self, compiled: &Compiled) -> u64 {
        let bytes = |source: &Formula| {
            let channels = source.kind(&compiled.0.program).and_then(Kind::channels);
            Shape::image(self.size(compiled), channels.unwrap_or(1) as u32).bytes()
        };
        self.sources.iter().map(bytes).sum()
    }

    /// What its sources take when every frame is laid out in a sheet.
    pub(crate) fn sheet_bytes(&self, compiled: &Compiled) -> u64 {
        let [columns, rows] = compiled.0.flipbook.sheet.unwrap_or([1, 1]);
        self.source_bytes(compiled) * u64::from(columns * rows)
    }

    /// Whether its images can share a sheet with another's.
    pub(crate) fn matches(&self, own: &Compiled, other: &Self, others: &Compiled) -> bool {
        self.file.file_name() == other.file.file_name()
            && self.file.recipe() == other.file.recipe()
            && self.source_bytes(own) == other.source_bytes(others)
    }

    /// What its sources and its encoder take together.
    pub(crate) fn bytes_to_encode(&self, compiled: &Compiled) -> u64 {
        self.source_bytes(compiled) + self.file.working_bytes(compiled.size())
    }

    /// A key that, on one back end, decides its bytes. `None` if a source is broken.
    pub(crate) fn key(&self, compiled: &Compiled) -> Option<Key> {
        let mut sources = compiled.size().map(u32::to_le_bytes).concat();
        for source in &self.sources {
            sources.extend(source.key(&compiled.0.program)?.as_bytes());
        }
        Some(Key::of(&[self.file.recipe().as_bytes(), &sources]))
    }
}

/// The files for the outputs that were asked for.
pub(crate) fn recipes(
    compiled: &Compiled,
    stem: &str,
    format: Format,
    preset: Option<Preset>,
) -> Result<Vec<Recipe>, Diagnostic> {
    let requested: HashSet<&str> = compiled.outputs().iter().map(Name::as_str).collect();
    let outputs = &compiled.0.flattened.graph.outputs;
    let mut recipes = Vec::new();
    for set in map_sets(compiled, stem, preset) {
        let operands: Vec<_> = set.maps.iter().map(|map| &outputs[map.name]).collect();
        let mut own = lay_out(compiled, &set, &operands, format, preset)?;
        if !is_wanted_whole(compiled, &set, &own, &requested) {
            keep_requested(&mut own, &set, &requested);
        }
        recipes.extend(own);
    }
    Ok(recipes)
}

/// Whether all of a set's files are written, with the engine's material if there is one.
fn is_wanted_whole(
    compiled: &Compiled,
    set: &MapSet,
    recipes: &[Recipe],
    requested: &HashSet<&str>,
) -> bool {
    let has_material_file = recipes.iter().any(|recipe| recipe.file.is_material());
    if !compiled.0.selection.named.is_empty() && !has_material_file {
        return false;
    }
    // Outputs that only lie beside a graph's materials make none of their own.
    let is_material = set.material.is_some()
        || compiled.graph().materials.is_empty()
        || (set.prefix.is_none() && set.tile.is_some())
        || set
            .maps
            .iter()
            .any(|map| compiled.0.selection.has_usage(map.name));
    let is_wanted = |map: &MapSource| map.is_optional || requested.contains(map.name);
    is_material && set.maps.iter().all(is_wanted)
}

/// Keeps only the images that hold a requested output, and their `.meta` files.
fn keep_requested(recipes: &mut Vec<Recipe>, set: &MapSet, requested: &HashSet<&str>) {
    let is_requested = |&source: &usize| requested.contains(set.maps[source].name);
    let mut kept = HashSet::new();
    for Recipe { file, .. } in recipes.iter() {
        if file.is_image() && file.sources().iter().any(is_requested) {
            kept.insert(file.name().to_owned());
        }
    }
    recipes.retain(|Recipe { file, .. }| {
        let image = file
            .name()
            .strip_suffix(".meta")
            .filter(|_| !file.is_image());
        !file.is_material() && kept.contains(image.unwrap_or(file.name()))
    });
}

/// The files that a set makes in a format, packed as a preset says. It has one map for each of the
/// `operands`.
fn lay_out(
    compiled: &Compiled,
    set: &MapSet,
    operands: &[&Operand],
    format: Format,
    preset: Option<Preset>,
) -> Result<Vec<Recipe>, Diagnostic> {
    let files = set
        .layout(format, preset)
        .map_err(|error| Diagnostic::error(Code::UNSUPPORTED, error.to_string()))?;

    let mut recipes = Vec::new();
    for file in files {
        // A file that is not named after an output packs several, and so is four channels of data.
        let namesake = set
            .maps
            .iter()
            .position(|map| set.own(map.name) == file.name());
        let kind = namesake.and_then(|map| compiled.0.program.kind(operands[map]));
        let image = |&source: &usize| compiled.at_own_size(set.maps[source].name, operands[source]);
        let sources = match file.expression() {
            Some(expression) => vec![Texel::built_in(compiled, set, expression)?.formula],
            None => file.sources().iter().map(image).collect::<Result<_, _>>()?,
        };
        recipes.push(Recipe {
            sources,
            kind: kind.map_or(Kind::Vec4, Kind::as_read),
            content: namesake.map_or(Content::Vec4, |map| set.maps[map].content),
            span: Span::default(),
            is_packed: preset.is_some(),
            is_output: false,
            rectangle: None,
            file,
        });
    }
    Ok(recipes)
}

/// The error for an image that depends on a broken node.
pub(crate) fn broken() -> Diagnostic {
    let message = "this image cannot be made until the graph's errors are fixed";
    Diagnostic::error(Code::UNKNOWN_OUTPUT, message)
}

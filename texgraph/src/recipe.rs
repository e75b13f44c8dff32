//! How a target or a file is made from the images that the compiler can compute.

use crate::Compiled;
use crate::purpose::content_of;
use std::collections::HashSet;
use texgraph_compiler::Key;
use texgraph_graph_model::{Code, Diagnostic, Kind, Name, Operand};
use texgraph_images::{Content, ExportFile, Format, Preset, has_usage, layout};

/// A target is laid out as a file is, under a name that is never written.
pub(crate) const UNWRITTEN_STEM: &str = "map";

/// How to make one target or file from the images of some operands.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub(crate) file: ExportFile,
    pub(crate) sources: Vec<Operand>,
    pub(crate) kind: Kind,
    pub(crate) content: Content,
    /// Whether its values are not just those of its one source.
    pub(crate) is_packed: bool,
    /// Whether it is a [`Target::output`](crate::Target::output), and so one of the material's
    /// maps.
    pub(crate) is_output: bool,
}

impl Recipe {
    /// One operand alone, as it would be written under this name.
    pub(crate) fn of_operand(
        compiled: &Compiled,
        name: &str,
        operand: &Operand,
    ) -> Result<Self, Diagnostic> {
        let no_preset = None;
        let outputs = [(name, operand)];
        let mut recipes = lay_out(compiled, &outputs, UNWRITTEN_STEM, Format::Png, no_preset)?;
        recipes.pop().ok_or_else(broken)
    }

    /// A key that, on one back end, decides its bytes. `None` if a source is broken.
    pub(crate) fn key(&self, compiled: &Compiled) -> Option<Key> {
        let mut sources = compiled.size().map(u32::to_le_bytes).concat();
        for source in &self.sources {
            sources.extend(compiled.0.program.key(source)?.as_bytes());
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
    let defaults = &compiled.graph().default_outputs;
    let defaults: HashSet<&str> = defaults.iter().map(Name::as_str).collect();

    // A preset's files mix outputs, so they are laid out for the whole material even if only a part
    // is asked for.
    let mut outputs = Vec::new();
    for (name, operand) in &compiled.0.flattened.graph.outputs {
        let name = name.as_str();
        let is_default = defaults.is_empty() || defaults.contains(name);
        let is_of_material = preset.is_some() && is_default && has_usage(name);
        let is_wanted = requested.contains(name) || is_of_material;
        if is_wanted && compiled.0.program.key(operand).is_some() {
            outputs.push((name, operand));
        }
    }
    let mut recipes = lay_out(compiled, &outputs, stem, format, preset)?;
    if outputs.iter().all(|(name, _)| requested.contains(name)) {
        return Ok(recipes);
    }

    // Of a part, keep only the images that hold a requested output, and their `.meta` files.
    let is_requested = |&source: &usize| requested.contains(outputs[source].0);
    let mut kept = HashSet::new();
    for Recipe { file, .. } in &recipes {
        if file.is_image() && file.sources().iter().any(is_requested) {
            kept.insert(file.file_name().to_owned());
        }
    }
    recipes.retain(|recipe| kept.contains(recipe.file.file_name().trim_end_matches(".meta")));
    Ok(recipes)
}

/// The files that these named operands make in a format, packed as a preset says.
fn lay_out(
    compiled: &Compiled,
    outputs: &[(&str, &Operand)],
    stem: &str,
    format: Format,
    preset: Option<Preset>,
) -> Result<Vec<Recipe>, Diagnostic> {
    let mut contents = Vec::new();
    for &(name, operand) in outputs {
        let content = content_of(compiled, name, operand).ok_or_else(broken)?;
        contents.push((name, content));
    }
    let files = layout(stem, &contents, format, preset)
        .map_err(|error| Diagnostic::error(Code::UNSUPPORTED, error.to_string()))?;

    let mut recipes = Vec::new();
    for file in files {
        // A file that is not named after an output packs several, and so is four channels of data.
        let namesake = outputs.iter().position(|(name, _)| *name == file.name());
        let kind = namesake.and_then(|output| compiled.0.program.kind(outputs[output].1));
        let operand = |&source: &usize| outputs[source].1.clone();
        recipes.push(Recipe {
            sources: file.sources().iter().map(operand).collect(),
            kind: kind.map_or(Kind::Vec4, Kind::as_read),
            content: namesake.map_or(Content::Vec4, |output| contents[output].1),
            is_packed: preset.is_some(),
            is_output: false,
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

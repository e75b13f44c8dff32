//! The files that a preset makes of a compiled graph: one for each entry and material.

use super::CustomPreset;
use super::entry::{Entry, EntryUsage};
use super::template::{Placeholder, Template};
use crate::Compiled;
use crate::map_sets::whole_sets;
use crate::recipe::Recipe;
use crate::texel::Texel;
use indexmap::IndexSet;
use std::collections::HashMap;
use texgraph_compiler::Alpha;
use texgraph_expr::{Expr, Functions, Value};
use texgraph_graph_model::{Code, Diagnostic, Name};
use texgraph_images::{Bound, CustomFile, MapSet, has_usage, sanitize, usage_named};

/// What an export, and not the graph, puts in the files' names.
#[derive(Clone, Copy)]
pub(crate) struct Naming<'a> {
    pub(crate) stem: &'a str,
    pub(crate) variant: Option<&'a Name>,
    /// In place of the compiled graph's.
    pub(crate) seed: Option<i64>,
}

impl CustomPreset {
    /// The files for the outputs that were asked for.
    pub(crate) fn recipes(
        &self,
        compiled: &Compiled,
        naming: Naming,
    ) -> Result<Vec<Recipe>, Diagnostic> {
        if let Some(variant) = naming.variant {
            check_variant(variant)?;
        }
        let mut recipes = Vec::new();
        let mut entries_by_path = HashMap::new();
        for set in whole_sets(compiled, naming.stem) {
            for entry in self.entries.iter() {
                let texel = Texel::new(compiled, &set, &entry.texel)?;
                if !entry.is_wanted(compiled, &set, &texel) {
                    continue;
                }
                let template = &entry.template;
                let path = path_of(template, compiled, &set, naming)
                    .map_err(|error| error.at(template.text.span().clone()))?;
                if let Some(earlier) = entries_by_path.insert(path.to_lowercase(), template) {
                    return Err(collision(&earlier.text, &template.text, &path));
                }
                recipes.push(entry.recipe(compiled, &set, texel, path));
            }
        }
        if recipes.is_empty() {
            let name = &self.name;
            let message = format!("no file of the preset `{name}` reads what was asked for");
            return Err(Diagnostic::error(Code::UNKNOWN_OUTPUT, message));
        }
        Ok(recipes)
    }

    /// A note for each material in which a default may stand in for an output with an odd name.
    pub(crate) fn notes(&self, compiled: &Compiled) -> Vec<String> {
        let mut notes = Vec::new();
        for set in whole_sets(compiled, "") {
            let mut missing = IndexSet::new();
            let mut unread: Vec<_> = set.maps.iter().enumerate().collect();
            unread.retain(|(_, map)| map.role.is_none() && !has_usage(map.name));
            for entry in self.entries.iter() {
                for (name, binding) in Texel::bindings(&set, &entry.texel).unwrap_or_default() {
                    match binding.value {
                        Bound::Map(read) => unread.retain(|&(position, _)| position != read),
                        Bound::Missing(_) if entry.is_optional => {}
                        Bound::Missing(_) => drop(missing.insert(format!("`{name}`"))),
                    }
                }
            }
            if let Some((_, map)) = unread.first()
                && !missing.is_empty()
                && set.material.is_none()
            {
                let missing = Vec::from_iter(missing).join(", ");
                notes.push(format!(
                    "the preset `{}` takes defaults for {missing} and does not write `{}`; \
                     the graph's `usages` can say what that is for",
                    self.name, map.name
                ));
            }
        }
        notes
    }
}

impl Entry {
    fn is_wanted(&self, compiled: &Compiled, set: &MapSet, texel: &Texel) -> bool {
        let named = &compiled.0.selection.named;
        let mut read = texel.maps().map(|position| set.maps[position].name);
        if !named.is_empty() {
            return read.any(|output| named.contains(output));
        }
        !self.is_optional || read.next().is_some()
    }

    fn recipe(&self, compiled: &Compiled, set: &MapSet, texel: Texel, path: String) -> Recipe {
        let usage = match self.usage {
            EntryUsage::Stated(usage) => usage,
            EntryUsage::Inferred => {
                infer_usage(&texel).filter(|&usage| usage != "normal" || keeps_flat(&self.texel))
            }
        };
        let is_color = match self.usage {
            EntryUsage::Stated(Some(usage)) => matches!(usage, "base_color" | "emissive"),
            EntryUsage::Stated(None) | EntryUsage::Inferred => texel.content.is_color(),
        };
        let alpha = texel.formula.meaning(&compiled.0.program).alpha;
        let file = CustomFile {
            name: &self.template.text,
            file_name: path,
            format: self.format,
            content: texel.content,
            is_color: self.is_srgb.unwrap_or(is_color),
            is_alpha_data: usage.is_none()
                && !texel.bindings.iter().all(|(_, it)| it.content.is_color()),
            is_alpha_changed: texel.copy_of.is_none() && alpha != Alpha::Intact,
            usage,
            copy_of: texel.copy_of.map(|position| &set.maps[position]),
        };
        Recipe::of_texel(compiled, file.into(), texel, self.texel.span().clone())
    }
}

/// An expression that reworks one usage and keeps its channels is still that usage, as a normal map
/// with its green turned over is. A colour that reads the opacity is a base colour.
fn infer_usage(texel: &Texel) -> Option<&'static str> {
    let is_color = texel.content.is_color();
    let is_opacity = |(name, _): &(Name, _)| usage_named(name) == Some("opacity");
    match &texel.bindings[..] {
        bindings if is_color && bindings.iter().any(is_opacity) => Some("base_color"),
        [(name, read)] if read.content == texel.content || is_color => usage_named(name),
        _ => None,
    }
}

/// Whether an expression of a normal map leaves a flat one flat. If not, as with `normal.xzy`, no shader
/// could rebuild its third channel.
fn keeps_flat(code: &str) -> bool {
    const FLAT: [f32; 3] = [0.5, 0.5, 1.0];
    let flat_normal = |name: &str| usage_named(name).map(|_| Value::Vec3(FLAT));
    let (expression, _reported_when_compiled) = Expr::parse_recovering(code);
    let result = expression.eval(&Functions::default(), flat_normal);
    result.is_ok_and(|value| {
        let mut channels = value.as_slice().iter().zip(FLAT);
        channels.all(|(found, flat)| (found - flat).abs() < 0.01)
    })
}

/// A template's path for one material. What the template leaves out of the material, the frame and the tile is
/// added as in a plain bake.
fn path_of(
    template: &Template,
    compiled: &Compiled,
    set: &MapSet,
    naming: Naming,
) -> Result<String, Diagnostic> {
    let seed = naming.seed.unwrap_or(compiled.0.flattened.graph.seed);
    let [width, height] = compiled.file_size();
    let [frame_width, frame_height] = compiled.size();
    let value_of = |placeholder| match placeholder {
        Placeholder::Name => match set.prefix {
            Some(material) if !template.has(Placeholder::Material) => {
                sanitize(&format!("{}_{material}", naming.stem))
            }
            _ => sanitize(naming.stem),
        },
        Placeholder::Variant => sanitize(naming.variant.map_or("", Name::as_str)),
        Placeholder::Size => frame_width.max(frame_height).to_string(),
        Placeholder::Width => width.to_string(),
        Placeholder::Height => height.to_string(),
        Placeholder::Seed => seed.to_string(),
        Placeholder::Material => sanitize(set.material.or(set.prefix).unwrap_or_default()),
        Placeholder::Frame => set.frame_ending().trim_start_matches('_').into(),
        Placeholder::Sheet => match compiled.0.flipbook.sheet {
            Some([columns, rows]) => format!("{columns}x{rows}"),
            None => String::new(),
        },
        Placeholder::Udim => set.tile.map(|tile| tile.to_string()).unwrap_or_default(),
    };
    let mut ending = String::new();
    if !template.has(Placeholder::Frame) {
        ending += &set.frame_ending();
    }
    if !template.has(Placeholder::Udim) {
        ending += &set.tile_ending();
    }
    template.fill(value_of, &ending)
}

fn check_variant(variant: &Name) -> Result<(), Diagnostic> {
    if !variant.contains(['/', '\\']) && variant != ".." {
        return Ok(());
    }
    let message = format!("the variant's name `{variant}` would lead to another folder");
    Err(Diagnostic::error(Code::BAD_PATH, message)
        .with_help("rename it; for a folder of each variant, start the templates with `{variant}/`")
        .at(variant.span().clone()))
}

fn collision(earlier: &Name, later: &Name, path: &str) -> Diagnostic {
    let (message, help) = if earlier == later {
        (
            format!("two materials would both be written to `{path}`"),
            "add `{material}` to this template",
        )
    } else {
        (
            format!("`{earlier}` and `{later}` would both be written to `{path}`"),
            "change one of them; case makes no difference on Windows and macOS",
        )
    };
    Diagnostic::error(Code::SAME_PATH, message)
        .with_help(help)
        .at(later.span().clone())
}

//! The images that a host can ask for.

use crate::Compiled;
use crate::purpose::content_of;
use std::collections::HashSet;
use texgraph_compiler::Key;
use texgraph_graph_model::{Code, Diagnostic, Kind, Name, Operand};
use texgraph_images::{Content, ExportFile, Format, Preset, has_usage, layout};

/// An image to render: an output, any node's output in any instance, or a map as an engine wants it.
///
/// ```
/// use texgraph::{Preset, Target};
///
/// let targets = [Target::output("height"), Target::node(["wall", "bricks"]).port("random"), Target::map(Preset::Unreal, "orm")];
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target(Place);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Place {
    Output(String),
    Node(Vec<String>, Option<String>),
    Map(Preset, String),
}

/// How to make one target or file from the images of some operands.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub(crate) file: ExportFile,
    pub(crate) sources: Vec<Operand>,
    pub(crate) kind: Kind,
    pub(crate) content: Content,
    /// Whether its values are not just those of its one source.
    pub(crate) is_packed: bool,
    /// Whether it is a [`Target::output`], and so one of the material's maps.
    pub(crate) is_output: bool,
}

impl Target {
    /// An output of the graph.
    pub fn output(name: impl Into<String>) -> Self {
        Self(Place::Output(name.into()))
    }

    /// The first output of the node that these ids lead to, from the author's canvas through instances.
    pub fn node<T: AsRef<str>>(path: impl IntoIterator<Item = T>) -> Self {
        Self(Place::Node(
            path.into_iter().map(|id| id.as_ref().into()).collect(),
            None,
        ))
    }

    /// Chooses another output of a [`node`](Self::node).
    pub fn port(self, port: impl Into<String>) -> Self {
        if let Place::Node(path, _) = self.0 {
            Self(Place::Node(path, Some(port.into())))
        } else {
            self
        }
    }

    /// One of the maps that a preset writes, such as `orm`, or `normal` with that engine's green.
    pub fn map(preset: Preset, name: impl Into<String>) -> Self {
        Self(Place::Map(preset, name.into()))
    }

    pub(crate) fn recipe(&self, compiled: &Compiled) -> Result<Recipe, Diagnostic> {
        let flattened = &compiled.0.flattened;
        let (name, operand) = match &self.0 {
            Place::Output(name) => {
                let unknown =
                    || crate::session::unknown_output(compiled.graph(), &name.as_str().into());
                (
                    name.as_str(),
                    flattened
                        .graph
                        .outputs
                        .get(name.as_str())
                        .ok_or_else(unknown)?,
                )
            }
            Place::Node(path, port) => {
                let output = flattened.origins.node(path).and_then(|node| {
                    let names = node.node_type()?.output_names();
                    node.outputs().get(port.as_ref().map_or(Some(0), |port| {
                        names.iter().position(|name| *name == port.as_str())
                    })?)
                });
                let unknown = || {
                    Diagnostic::error(
                        Code::UNKNOWN_SOURCE,
                        format!("`{}` has no such output", path.join("/")),
                    )
                };
                ("node", output.ok_or_else(unknown)?)
            }
            Place::Map(preset, name) => {
                let mut recipes = recipes(compiled, "map", Format::Png, Some(*preset))?;
                recipes.retain(|recipe| recipe.file.is_image());
                let unknown = Diagnostic::error(
                    Code::UNKNOWN_OUTPUT,
                    format!("the preset `{preset}` makes no map `{name}` of this graph"),
                )
                .with_suggestion(name, recipes.iter().map(|recipe| recipe.file.name()));
                return recipes
                    .into_iter()
                    .find(|recipe| recipe.file.name() == name)
                    .ok_or(unknown);
            }
        };
        let recipe = lay_out(compiled, &[(name, operand)], "map", Format::Png, None)?
            .pop()
            .ok_or_else(broken)?;
        Ok(Recipe {
            is_output: matches!(self.0, Place::Output(_)),
            ..recipe
        })
    }
}

pub(crate) fn broken() -> Diagnostic {
    Diagnostic::error(
        Code::UNKNOWN_OUTPUT,
        "this image cannot be made until the graph's faults are mended",
    )
}

/// The files for the outputs that were asked for.
pub(crate) fn recipes(
    compiled: &Compiled,
    stem: &str,
    format: Format,
    preset: Option<Preset>,
) -> Result<Vec<Recipe>, Diagnostic> {
    let (all, asked) = (
        &compiled.0.flattened.graph.outputs,
        compiled
            .outputs()
            .iter()
            .map(Name::as_str)
            .collect::<HashSet<_>>(),
    );
    // A preset's files mix outputs, so they are laid out for the whole material even if only a part is asked for.
    let usual: HashSet<&str> = compiled
        .graph()
        .default_outputs
        .iter()
        .map(Name::as_str)
        .collect();
    let is_wanted = |name: &str| {
        asked.contains(name)
            || preset.is_some() && has_usage(name) && (usual.is_empty() || usual.contains(name))
    };
    let outputs = all.iter().map(|(name, operand)| (name.as_str(), operand));
    let outputs: Vec<_> = outputs
        .filter(|(name, operand)| is_wanted(name) && compiled.0.program.key(operand).is_some())
        .collect();
    let mut recipes = lay_out(compiled, &outputs, stem, format, preset)?;
    if outputs.iter().any(|(name, _)| !asked.contains(name)) {
        let holds_asked = |file: &ExportFile| {
            file.is_image()
                && file
                    .sources()
                    .iter()
                    .any(|&source| asked.contains(outputs[source].0))
        };
        let images = recipes
            .iter()
            .map(|recipe| &recipe.file)
            .filter(|file| holds_asked(file));
        let names: HashSet<String> = images.map(|file| file.file_name().into()).collect();
        recipes.retain(|recipe| names.contains(recipe.file.file_name().trim_end_matches(".meta")));
    }
    Ok(recipes)
}

fn lay_out(
    compiled: &Compiled,
    outputs: &[(&str, &Operand)],
    stem: &str,
    format: Format,
    preset: Option<Preset>,
) -> Result<Vec<Recipe>, Diagnostic> {
    let kind = |operand| compiled.0.program.kind(operand).map(Kind::as_read);
    let contents: Option<Vec<_>> = outputs
        .iter()
        .map(|&(name, operand)| Some((name, content_of(compiled, name, operand)?)))
        .collect();
    let contents = contents.ok_or_else(broken)?;
    let files = layout(stem, &contents, format, preset);
    let recipe = |file: ExportFile| {
        let sources: Vec<Operand> = file
            .sources()
            .iter()
            .map(|&source| outputs[source].1.clone())
            .collect();
        let own = outputs.iter().position(|(name, _)| *name == file.name());
        Recipe {
            kind: own
                .and_then(|own| kind(outputs[own].1))
                .unwrap_or(Kind::Vec4),
            content: own.map_or(Content::Vec4, |own| contents[own].1),
            is_packed: preset.is_some(),
            is_output: false,
            sources,
            file,
        }
    };
    Ok(files
        .map_err(|error| Diagnostic::error(Code::UNSUPPORTED, error.to_string()))?
        .into_iter()
        .map(recipe)
        .collect())
}

impl Recipe {
    /// Stands for its bytes, given the back end.
    pub(crate) fn key(&self, compiled: &Compiled) -> Option<Key> {
        let mut sources = compiled.size().map(u32::to_le_bytes).concat();
        for source in &self.sources {
            sources.extend(compiled.0.program.key(source)?.as_bytes());
        }
        Some(Key::of(&[self.file.recipe().as_bytes(), &sources]))
    }
}

//! The images that a host can ask for.

use crate::Compiled;
use crate::crop::Rectangle;
use crate::recipe::{Recipe, UNWRITTEN_STEM, recipes};
use crate::selection::unknown_output;
use texgraph_graph_model::{Code, Diagnostic, Operand};
use texgraph_images::{Format, Preset};

/// An image to render: an output, any node's output in any instance, or a map as an engine wants
/// it.
///
/// ```
/// use texgraph::{Preset, Target};
///
/// let targets = [
///     Target::output("height"),
///     Target::node(["wall", "bricks"]).port("random"),
///     Target::map(Preset::Unreal, "orm"),
/// ];
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    subject: Subject,
    /// The top left texel and the size of the part that is wanted.
    rectangle: Option<[[u32; 2]; 2]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Subject {
    Output(String),
    Node(Vec<String>, Option<String>),
    Map(Preset, String),
}

impl Target {
    fn whole(subject: Subject) -> Self {
        Self {
            subject,
            rectangle: None,
        }
    }

    /// An output of the graph.
    pub fn output(name: impl Into<String>) -> Self {
        Self::whole(Subject::Output(name.into()))
    }

    /// The first output of the node that these ids lead to, from the author's canvas through
    /// instances.
    pub fn node<T: AsRef<str>>(path: impl IntoIterator<Item = T>) -> Self {
        Self::whole(Subject::Node(
            path.into_iter().map(|id| id.as_ref().into()).collect(),
            None,
        ))
    }

    /// Chooses another output of a [`node`](Self::node).
    pub fn port(mut self, port: impl Into<String>) -> Self {
        if let Subject::Node(_, chosen) = &mut self.subject {
            *chosen = Some(port.into());
        }
        self
    }

    /// One of the maps that a preset writes, such as `orm`, or `normal` with that engine's green.
    pub fn map(preset: Preset, name: impl Into<String>) -> Self {
        Self::whole(Subject::Map(preset, name.into()))
    }

    /// Asks for only a rectangle, given its top left texel and its size. It has the bits that it has
    /// in the whole image.
    ///
    /// The CPU computes little more than that, and what lies within its nodes'
    /// reach. So a host can zoom into an image that is far too large to render.
    ///
    /// ```
    /// # use texgraph::{Graph, Options, Session, Target};
    /// # let graph = Graph::parse(r#"Graph(nodes: {"n": (type: "noise/perlin")}, outputs: {"height": "n"})"#)?;
    /// let mut session = Session::default();
    /// let compiled = session.compile(graph, &Options::default().size([16384, 16384]));
    /// let in_view = Target::output("height").rectangle([9000, 4000], [640, 480]);
    /// assert_eq!(session.render(&compiled, &[in_view])?.image(0)?.size(), [640, 480]);
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    #[must_use]
    pub fn rectangle(self, corner: [u32; 2], size: [u32; 2]) -> Self {
        Self {
            rectangle: Some([corner, size]),
            ..self
        }
    }

    /// How its image is made from a compiled graph.
    pub(crate) fn recipe(&self, compiled: &Compiled) -> Result<Recipe, Diagnostic> {
        let mut recipe = match &self.subject {
            Subject::Output(name) => output_recipe(compiled, name),
            Subject::Node(path, port) => node_recipe(compiled, path, port.as_deref()),
            Subject::Map(preset, name) => map_recipe(compiled, *preset, name),
        }?;
        if let Some([corner, size]) = self.rectangle {
            recipe.rectangle = Some(rectangle_within(compiled.size(), corner, size)?);
        }
        Ok(recipe)
    }
}

fn rectangle_within(
    image: [u32; 2],
    corner: [u32; 2],
    size: [u32; 2],
) -> Result<Rectangle, Diagnostic> {
    let sides = [0, 1].map(|axis| corner[axis]..corner[axis].saturating_add(size[axis]));
    let fits = |axis: usize| !sides[axis].is_empty() && sides[axis].end <= image[axis];
    if fits(0) && fits(1) {
        return Ok(sides);
    }
    let message = format!(
        "a rectangle of {}x{} at ({}, {}) is empty, or not inside the image of {}x{}",
        size[0], size[1], corner[0], corner[1], image[0], image[1]
    );
    Err(Diagnostic::error(Code::OUT_OF_RANGE, message))
}

fn output_recipe(compiled: &Compiled, name: &str) -> Result<Recipe, Diagnostic> {
    let Some(operand) = compiled.0.flattened.graph.outputs.get(name) else {
        return Err(unknown_output(compiled.graph(), &name.into()));
    };
    let role = compiled.0.selection.role(name);
    let mut recipe = Recipe::of_operand(compiled, name, role, operand)?;
    recipe.is_output = true;
    Ok(recipe)
}

fn node_recipe(
    compiled: &Compiled,
    path: &[String],
    port: Option<&str>,
) -> Result<Recipe, Diagnostic> {
    let Some(operand) = node_output(compiled, path, port) else {
        let message = format!("`{}` has no such output", path.join("/"));
        return Err(Diagnostic::error(Code::UNKNOWN_SOURCE, message));
    };
    let no_role = None;
    Recipe::of_operand(compiled, "node", no_role, operand)
}

/// What a node's output came to. With no `port` that is its first.
fn node_output<'a>(
    compiled: &'a Compiled,
    path: &[String],
    port: Option<&str>,
) -> Option<&'a Operand> {
    let node = compiled.0.flattened.origins.node(path)?;
    let names = node.node_type()?.output_names();
    let position = match port {
        Some(port) => names.iter().position(|name| *name == port)?,
        None => 0,
    };
    node.outputs().get(position)
}

fn map_recipe(compiled: &Compiled, preset: Preset, name: &str) -> Result<Recipe, Diagnostic> {
    let mut maps = recipes(compiled, UNWRITTEN_STEM, Format::Png, Some(preset))?;
    maps.retain(|map| map.file.is_image());
    if let Some(position) = maps.iter().position(|map| map.file.name() == name) {
        return Ok(maps.swap_remove(position));
    }
    let message = format!("the preset `{preset}` makes no map `{name}` of this graph");
    let known = maps.iter().map(|map| map.file.name());
    Err(Diagnostic::error(Code::UNKNOWN_OUTPUT, message).with_suggestion(name, known))
}

//! What one compilation is for.

use crate::MeshOptions;
use crate::pictures::PictureSource;
use std::path::PathBuf;
use texgraph_compiler::Fusion;
use texgraph_graph_model::{Graph, IndexMap, Material, Name, Ron};
use texgraph_images::Picture;

/// The size, seed, time, inputs and outputs to compile a graph for. By default they are the graph's
/// own.
///
/// ```
/// let options = texgraph::Options::default()
///     .longer_side(512)
///     .seed(3)
///     .set("Tint", "#a53")
///     .output("height");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) size: Option<Size>,
    pub(crate) seed: Option<i64>,
    pub(crate) time: f32,
    pub(crate) variant: Option<Name>,
    pub(crate) inputs: IndexMap<Name, Input>,
    pub(crate) outputs: Vec<String>,
    pub(crate) materials: Vec<String>,
    pub(crate) mesh: Option<MeshOptions>,
    pub(crate) fusion: Fusion,
    pub(crate) supersample: Option<u32>,
    pub(crate) frames: Option<u32>,
    pub(crate) sheet: Option<[u32; 2]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Size {
    Exact([u32; 2]),
    LongerSide(u32),
}

#[derive(Clone, Debug)]
pub(crate) enum Input {
    Value(Ron),
    Text(String),
    Picture(PictureSource),
}

impl Options {
    /// Sets the width and height.
    pub fn size(self, size: [u32; 2]) -> Self {
        Self {
            size: Some(Size::Exact(size)),
            ..self
        }
    }

    /// Sets the longer side, and keeps the graph's aspect.
    pub fn longer_side(self, side: u32) -> Self {
        Self {
            size: Some(Size::LongerSide(side)),
            ..self
        }
    }

    /// Replaces the graph's seed.
    pub fn seed(self, seed: i64) -> Self {
        Self {
            seed: Some(seed),
            ..self
        }
    }

    /// Sets `time`, which is otherwise 0.
    pub fn time(self, time: f32) -> Self {
        Self { time, ..self }
    }

    /// Gives the inputs the values of one of the graph's [`variants`](Graph::variants). An input
    /// that these options set keeps that value, in whichever order the two are given.
    ///
    /// ```
    /// # use texgraph::{Graph, Options, Session, Value};
    /// let graph = Graph::parse(r#"Graph(
    ///     inputs: {"Rough": Float(default: 0.8)},
    ///     variants: {"wet": {"Rough": 0.1}},
    /// )"#)?;
    /// let wet = Session::default().compile(graph, &Options::default().variant("wet"));
    /// assert_eq!(wet.input("Rough").unwrap().value, Some(Value::Float(0.1)));
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn variant(self, name: impl Into<String>) -> Self {
        Self {
            variant: Some(Name::from(name.into())),
            ..self
        }
    }

    /// Gives an input of the graph a value. A path is relative to the graph's file, as if it were
    /// written there.
    pub fn set(self, input: impl Into<String>, value: impl Into<Ron>) -> Self {
        self.with_input(input.into(), Input::Value(value.into()))
    }

    /// Gives an input a value as a person would type it: as in a file, but quotes and outer
    /// brackets are optional. A path is relative to the working folder.
    pub fn set_text(self, input: impl Into<String>, text: impl Into<String>) -> Self {
        self.with_input(input.into(), Input::Text(text.into()))
    }

    /// Feeds an input, or a reference such as `meshmap:curvature`, from a file. sRGB is decoded for
    /// a `Color`, and for an `Any` input that the graph uses as colour.
    pub fn picture_file(self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        self.with_input(
            name.into(),
            Input::Picture(PictureSource::File(path.into())),
        )
    }

    /// Like [`picture_file`](Self::picture_file), for a picture in memory. Its texels are hashed
    /// here, once.
    pub fn picture(self, name: impl Into<String>, picture: Picture) -> Self {
        self.with_input(
            name.into(),
            Input::Picture(PictureSource::in_memory(picture)),
        )
    }

    /// Bakes from a mesh each map that a `source/mesh_map` asks for, unless a
    /// [picture](Self::picture) is supplied for it, and pads the outputs beyond the mesh's islands.
    pub fn mesh(self, mesh: MeshOptions) -> Self {
        Self {
            mesh: Some(mesh),
            ..self
        }
    }

    /// Asks for an output. If any is asked for, errors that only the others depend on are warnings.
    pub fn output(mut self, name: impl Into<String>) -> Self {
        self.outputs.push(name.into());
        self
    }

    /// Asks for one of the graph's [materials](crate::Material), and leaves out whatever is in no
    /// material that is asked for. An [`output`](Self::output) may then be named by its role.
    pub fn material(mut self, name: impl Into<String>) -> Self {
        self.materials.push(name.into());
        self
    }

    /// Chooses one of the [`Compiled::tiles`](crate::Compiled::tiles), in place of the first.
    pub fn tile(self, tile: u32) -> Self {
        self.set(Material::TILE_INPUT, i64::from(tile))
    }

    /// Chooses how many nodes share a pass. It changes speed, and on a GPU rounding.
    pub fn fusion(self, fusion: Fusion) -> Self {
        Self { fusion, ..self }
    }

    fn with_input(mut self, name: String, input: Input) -> Self {
        self.inputs.insert(name.into(), input);
        self
    }

    pub(crate) fn picture_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.values().filter_map(|input| match input {
            Input::Picture(PictureSource::File(path)) => Some(path),
            _ => None,
        })
    }

    pub(crate) fn size_for(&self, graph: &Graph) -> [u32; 2] {
        let longer = f64::from(graph.size[0].max(graph.size[1]));
        let scaled = |own: u32, side: u32| {
            ((f64::from(own) * f64::from(side) / longer).round() as u32).max(side.min(1))
        };
        match self.size {
            Some(Size::Exact(size)) => size,
            Some(Size::LongerSide(side)) => graph.size.map(|own| scaled(own, side)),
            None => graph.size,
        }
    }
}

//! What travels along a MaterialX connection, in terms of texgraph's wires.

use std::path::PathBuf;
use texgraph_graph_model::{Code, Diagnostic, Kind, Name, Node, Ron, Span};

/// A MaterialX type, less the distinctions that do not change how it is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    /// One to four channels. Integers and booleans are held as floats.
    Numbers(usize),
    Matrix(usize),
    Text,
    /// A shader, a closure, an array or anything else.
    Other,
}

impl Shape {
    pub(crate) fn of(type_name: &str) -> Self {
        match type_name {
            "float" | "integer" | "boolean" => Self::Numbers(1),
            "vector2" => Self::Numbers(2),
            "vector3" | "color3" => Self::Numbers(3),
            "vector4" | "color4" => Self::Numbers(4),
            "matrix33" => Self::Matrix(3),
            "matrix44" => Self::Matrix(4),
            "string" | "filename" => Self::Text,
            _ => Self::Other,
        }
    }

    /// The plainest type of this shape.
    pub(crate) fn type_name(self) -> &'static str {
        match self {
            Self::Numbers(channels) => ["float", "vector2", "vector3", "vector4"][channels - 1],
            Self::Matrix(3) => "matrix33",
            Self::Matrix(_) => "matrix44",
            Self::Text => "string",
            Self::Other => "shader",
        }
    }
}

pub(crate) fn is_color(type_name: &str) -> bool {
    matches!(type_name, "color3" | "color4")
}

pub(crate) fn kind_of(channels: usize) -> Kind {
    [Kind::Any, Kind::Float, Kind::Vec2, Kind::Vec3, Kind::Vec4][channels]
}

/// One to four channels, as something that can feed a port.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Feed {
    Constant(Vec<f32>),
    Wire(Name, usize),
}

impl Feed {
    pub(crate) fn channels(&self) -> usize {
        match self {
            Self::Constant(numbers) => numbers.len(),
            Self::Wire(_, channels) => *channels,
        }
    }

    pub(crate) fn connect(&self, node: &mut Node, port: &str, span: &Span) {
        let port = Name::new(port, span.clone());
        let value: Ron = match self {
            Self::Wire(source, _) => {
                node.wires.insert(port, source.clone());
                return;
            }
            Self::Constant(numbers) => match numbers[..] {
                [x, y] => [x, y].into(),
                [x, y, z] => [x, y, z].into(),
                [x, y, z, w] => [x, y, z, w].into(),
                _ => numbers[0].into(),
            },
        };
        node.values.insert(port, value.at(span.clone()));
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Numbers(Feed),
    /// Its rows.
    Matrix(Vec<Feed>),
    /// A string or a file's name, which is known while importing.
    Text(Text),
    /// The maps of a material, under our names for them.
    Shader(Vec<Map>),
    Broken(Broken),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Text {
    pub(crate) text: Name,
    /// The folder that it is relative to, as a path.
    pub(crate) folder: PathBuf,
    pub(crate) color_space: Option<Name>,
    /// Whether the colour space is written beside it, and not inherited.
    pub(crate) has_own_space: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Map {
    pub(crate) name: Name,
    pub(crate) is_color: bool,
    pub(crate) value: Value,
}

/// The result of a node that could not be converted.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Broken {
    pub(crate) source: Name,
    /// Whether the document is valid, but means something that a flat bake cannot.
    pub(crate) is_unsupported: bool,
}

impl Value {
    pub(crate) fn shape(&self) -> Shape {
        match self {
            Self::Numbers(feed) => Shape::Numbers(feed.channels()),
            Self::Matrix(rows) => Shape::Matrix(rows.len()),
            Self::Text(_) => Shape::Text,
            Self::Shader(_) | Self::Broken(_) => Shape::Other,
        }
    }

    /// Numbers in a shape, row by row. A single one fills it.
    pub(crate) fn constant(shape: Shape, numbers: &[f32]) -> Self {
        let row = |row: usize, size: usize| {
            Feed::Constant(
                (0..size)
                    .map(|column| numbers[(row * size + column) % numbers.len()])
                    .collect(),
            )
        };
        match shape {
            Shape::Numbers(size) => Self::Numbers(row(0, size)),
            Shape::Matrix(size) => Self::Matrix((0..size).map(|index| row(index, size)).collect()),
            Shape::Text => Self::Text(Text::default()),
            Shape::Other => Self::Shader(Vec::new()),
        }
    }

    /// The same value beyond a sub-graph's border. `carry` takes each part over under a name, and gives its source there.
    pub(crate) fn cross(&self, name: &str, carry: &mut dyn FnMut(&str, &Feed) -> Name) -> Self {
        let mut part = |name: &str, feed: &Feed| Feed::Wire(carry(name, feed), feed.channels());
        match self {
            Self::Numbers(feed) => Self::Numbers(part(name, feed)),
            Self::Matrix(rows) => Self::Matrix(
                rows.iter()
                    .enumerate()
                    .map(|(row, feed)| part(&format!("{name}/{row}"), feed))
                    .collect(),
            ),
            Self::Text(_) => self.clone(),
            Self::Shader(maps) => {
                let cross = |map: &Map| Map {
                    value: map.value.cross(&format!("{name}/{}", map.name), carry),
                    ..map.clone()
                };
                Self::Shader(maps.iter().map(cross).collect())
            }
            Self::Broken(broken) => Self::Broken(Broken {
                source: carry(name, &Feed::Wire(broken.source.clone(), 0)),
                ..*broken
            }),
        }
    }
}

/// A node's results by name. The first is the one that a connection gets by default.
pub(crate) type Outputs = texgraph_graph_model::IndexMap<String, Value>;

pub(crate) fn only(value: Value) -> Outputs {
    Outputs::from([("out".into(), value)])
}

/// Why a node has no results.
pub(crate) enum Stop {
    Fault(Diagnostic),
    /// It reads a broken node, which has the diagnostic.
    Upstream(Broken),
}

impl From<Diagnostic> for Stop {
    fn from(fault: Diagnostic) -> Self {
        Self::Fault(fault)
    }
}

pub(crate) fn fault<T>(code: Code, span: &Span, message: String) -> Result<T, Stop> {
    Err(Diagnostic::error(code, message).at(span.clone()).into())
}

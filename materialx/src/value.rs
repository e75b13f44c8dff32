//! What travels along a MaterialX connection, in terms of texgraph's wires.

use std::path::PathBuf;
use texgraph_graph_model::{Code, Diagnostic, IndexMap, Kind, Name, Node, Ron, Span};

/// What an input is given, or what a node makes.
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

/// One to four channels, as something that can feed a port.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Feed {
    Constant(Vec<f32>),
    /// A wire's source, and how many channels it has.
    Wire(Name, usize),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Text {
    pub(crate) text: Name,
    /// The folder that it is relative to, which tells equal file names of two documents apart.
    pub(crate) folder: PathBuf,
    pub(crate) color_space: Option<Name>,
    /// Whether the colour space is written beside it, and not inherited.
    pub(crate) has_own_space: bool,
}

/// A value that could become one of the graph's output images.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Map {
    pub(crate) name: Name,
    pub(crate) is_color: bool,
    pub(crate) value: Value,
    /// The parts that it plays in its material.
    pub(crate) roles: Vec<&'static str>,
    /// Whether it is written as a file even where a factor could hold it.
    pub(crate) is_default: bool,
}

impl Map {
    /// One that has no role, and is written by default.
    pub(crate) fn new(name: Name, is_color: bool, value: Value) -> Self {
        Self {
            name,
            is_color,
            value,
            roles: Vec::new(),
            is_default: true,
        }
    }

    pub(crate) fn is_unsupported(&self) -> bool {
        let broken = self.value.as_broken();
        broken.is_some_and(|broken| broken.is_unsupported)
    }
}

/// The result of a node that could not be converted.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Broken {
    /// A wire's source that leads to the node with the error.
    pub(crate) source: Name,
    /// Whether the document is valid, but means something that a flat bake cannot.
    pub(crate) is_unsupported: bool,
}

/// Values by name: the inputs of a node, or what the steps of a definition can read.
pub(crate) type Names = IndexMap<String, Value>;

/// A node's results by name. The first is the one that a connection gets by default.
pub(crate) type Outputs = IndexMap<String, Value>;

impl Value {
    pub(crate) fn wire(source: Name, channels: usize) -> Self {
        Self::Numbers(Feed::Wire(source, channels))
    }

    /// A string that is not a file's name.
    pub(crate) fn string(text: Name) -> Self {
        Self::Text(Text {
            text,
            ..Text::default()
        })
    }

    /// Numbers in a shape, row by row. A single one fills it.
    pub(crate) fn constant(shape: Shape, numbers: &[f32]) -> Self {
        let row = |row: usize, size: usize| {
            let repeated = numbers.iter().copied().cycle();
            Feed::Constant(repeated.skip(row * size).take(size).collect())
        };
        match shape {
            Shape::Numbers(size) => Self::Numbers(row(0, size)),
            Shape::Matrix(size) => Self::Matrix((0..size).map(|index| row(index, size)).collect()),
            Shape::Text => Self::Text(Text::default()),
            Shape::Other => Self::Shader(Vec::new()),
        }
    }

    /// Zeros, an empty string, or a shader with no maps.
    pub(crate) fn zero(shape: Shape) -> Self {
        Self::constant(shape, &[0.0])
    }

    pub(crate) fn identity(size: usize) -> Self {
        Self::Matrix((0..size).map(|row| Feed::axis(row, size)).collect())
    }

    pub(crate) fn shape(&self) -> Shape {
        match self {
            Self::Numbers(feed) => Shape::Numbers(feed.channels()),
            Self::Matrix(rows) => Shape::Matrix(rows.len()),
            Self::Text(_) => Shape::Text,
            Self::Shader(_) | Self::Broken(_) => Shape::Other,
        }
    }

    pub(crate) fn as_broken(&self) -> Option<&Broken> {
        match self {
            Self::Broken(broken) => Some(broken),
            _ => None,
        }
    }

    /// Whether it can stand for this type. A broken value can, since it has its error already.
    pub(crate) fn fits(&self, type_name: &str) -> bool {
        matches!(self, Self::Broken(_)) || self.shape() == Shape::of(type_name)
    }

    /// The results of a node that has only this one.
    pub(crate) fn into_outputs(self) -> Outputs {
        Outputs::from([("out".into(), self)])
    }

    /// The names for an expression or a kernel that reads only this, as `in`.
    pub(crate) fn into_input(self) -> Names {
        Names::from([("in".into(), self)])
    }

    /// The same value on the other side of a sub-graph's border.
    ///
    /// A wire carries four channels at most, so a matrix crosses row by row and a shader map by
    /// map. `carry` takes each such part over under a name, and gives its source on the other side.
    pub(crate) fn cross(&self, name: &str, carry: &mut dyn FnMut(&str, &Feed) -> Name) -> Self {
        match self {
            Self::Numbers(feed) => Self::wire(carry(name, feed), feed.channels()),
            Self::Matrix(rows) => {
                let mut crossed = Vec::new();
                for (number, row) in rows.iter().enumerate() {
                    let source = carry(&format!("{name}/{number}"), row);
                    crossed.push(Feed::Wire(source, row.channels()));
                }
                Self::Matrix(crossed)
            }
            Self::Text(_) => self.clone(),
            Self::Shader(maps) => {
                let mut crossed = maps.clone();
                for map in &mut crossed {
                    map.value = map.value.cross(&format!("{name}/{}", map.name), carry);
                }
                Self::Shader(crossed)
            }
            Self::Broken(broken) => {
                // With no channels, its port takes any kind.
                let feed = Feed::Wire(broken.source.clone(), 0);
                Self::Broken(Broken {
                    source: carry(name, &feed),
                    is_unsupported: broken.is_unsupported,
                })
            }
        }
    }
}

impl Feed {
    /// A row of the identity matrix.
    pub(crate) fn axis(row: usize, size: usize) -> Self {
        Self::Constant((0..size).map(|column| f32::from(column == row)).collect())
    }

    pub(crate) fn channels(&self) -> usize {
        match self {
            Self::Constant(numbers) => numbers.len(),
            Self::Wire(_, channels) => *channels,
        }
    }

    /// The kind of a port that takes it.
    pub(crate) fn kind(&self) -> Kind {
        [Kind::Any, Kind::Float, Kind::Vec2, Kind::Vec3, Kind::Vec4][self.channels()]
    }

    /// Gives it to a port of a node, as a wire or as a value.
    pub(crate) fn connect(&self, node: &mut Node, port: &str, span: &Span) {
        let port = Name::new(port, span.clone());
        match self {
            Self::Wire(source, _) => {
                node.wires.insert(port, source.clone());
            }
            Self::Constant(numbers) => {
                let value: Ron = match numbers[..] {
                    [x, y] => [x, y].into(),
                    [x, y, z] => [x, y, z].into(),
                    [x, y, z, w] => [x, y, z, w].into(),
                    _ => numbers[0].into(),
                };
                node.values.insert(port, value.at(span.clone()));
            }
        }
    }
}

/// A MaterialX type, less the distinctions that do not change how it is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    /// One to four channels. Integers and booleans are held as floats.
    Numbers(usize),
    /// A square matrix with this many rows.
    Matrix(usize),
    Text,
    /// A shader, a closure, an array or anything else.
    Other,
}

impl Shape {
    pub(crate) const SCALAR: Self = Self::Numbers(1);

    pub(crate) fn of(type_name: &str) -> Self {
        match type_name {
            "float" | "integer" | "boolean" => Self::SCALAR,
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

/// Why a node has no results.
pub(crate) enum Failure {
    /// An error of its own.
    Error(Diagnostic),
    /// It reads a broken node, which has the error.
    Upstream(Broken),
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error)
    }
}

/// Fails with an error at `span`.
pub(crate) fn fail<T>(code: Code, span: &Span, message: String) -> Result<T, Failure> {
    Err(Diagnostic::error(code, message).at(span.clone()).into())
}

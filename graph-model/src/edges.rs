//! What lies beyond an image's border.

use crate::Value;
use std::fmt;

/// What a node finds where it reads beyond the border of an image.
///
/// ```
/// # use texgraph_graph_model as texgraph;
/// use texgraph::{Edges, Graph};
///
/// let decal = Graph::parse("Graph(edges: Clear)")?;
/// assert_eq!(decal.edges, Some(Edges::Clear));
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Edges {
    /// The other side of the image, so that it tiles.
    #[default]
    Wrap,
    /// The nearest texel of the border.
    Clamp,
    /// Zero in every channel, alpha too.
    Clear,
}

impl Edges {
    /// All of them, in the order of [the port's](crate::Port::edges) options.
    #[doc(hidden)]
    pub const ALL: [Self; 3] = [Self::Wrap, Self::Clamp, Self::Clear];

    /// Its name as an option of the port.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wrap => "wrap",
            Self::Clamp => "clamp",
            Self::Clear => "clear",
        }
    }

    /// The one that a value of [the port](crate::Port::edges) chooses, unless it is `inherit`.
    pub fn from_choice(value: &Value) -> Option<Self> {
        match *value {
            Value::Choice(index) => Self::ALL.get(index as usize).copied(),
            _ => None,
        }
    }

    /// The one of this name, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        let mut all = Self::ALL.into_iter();
        all.find(|edges| edges.name().eq_ignore_ascii_case(name))
    }
}

/// As a graph's field writes it.
impl fmt::Display for Edges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

//! The expressions that presets pack maps with, and what their names stand for.

use super::{ExportError, MapSet, MapSource};
use crate::Content;
use crate::usage::{Usage, simplified};

/// How a built-in preset computes a file's texel from some maps.
#[derive(Clone, Debug)]
pub struct Expression {
    /// In the language of `expr` nodes.
    pub code: &'static str,
    /// Each name that it reads.
    pub bindings: Vec<(&'static str, Binding)>,
}

/// What a name in an expression stands for.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// Where its values come from.
    pub value: Bound,
    /// What it is read as. A usage has one kind whatever the graph gives it, so that an expression
    /// suits every graph.
    pub content: Content,
}

/// Where the values of a [`Binding`] come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// The map at this position in the set.
    Map(usize),
    /// The default of a usage that the set lacks, as a constant of four channels.
    Missing([f32; 4]),
}

impl Binding {
    /// The map at a position in the set, read as `content`.
    pub(super) fn of_map(position: usize, content: Content) -> Self {
        Self {
            value: Bound::Map(position),
            content,
        }
    }

    /// The position of its map, unless it is a default.
    pub fn map(self) -> Option<usize> {
        match self.value {
            Bound::Map(position) => Some(position),
            Bound::Missing(_) => None,
        }
    }
}

impl MapSet<'_> {
    /// Looks a name up as a usage, then as a role, and then among the outputs.
    pub fn bind(&self, name: &str) -> Result<Option<Binding>, ExportError> {
        if let Some(usage) = Usage::of(name) {
            self.check_usage(usage)?;
            return Ok(Some(self.bind_usage(usage)));
        }
        let is_spelled_alike = |map: &MapSource| {
            let own = simplified(map.name);
            own == simplified(name) || own == simplified(&self.own(name))
        };
        let position = self
            .find_role(name)
            .or_else(|| self.maps.iter().position(|map| map.name == name))
            .or_else(|| self.maps.iter().position(is_spelled_alike));
        Ok(position.map(|position| Binding::of_map(position, self.maps[position].content)))
    }

    /// The map that has a usage, or else that usage's default.
    pub(super) fn bind_usage(&self, usage: Usage) -> Binding {
        let missing = Bound::Missing(usage.default_value());
        Binding {
            value: self.find(usage).map_or(missing, Bound::Map),
            content: usage.content(),
        }
    }
}

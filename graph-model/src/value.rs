//! Kinds, and constants of them.

use crate::colour::colour_to_ron;
use crate::{Name, Ron, RonData};
use std::fmt;
use std::sync::Arc;

/// What a port carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A number, or a grey image.
    Float,
    /// Two numbers.
    Vec2,
    /// Three numbers.
    Vec3,
    /// Four numbers.
    Vec4,
    /// A linear colour with straight alpha.
    Color,
    /// Whichever of the five kinds above it is given.
    Any,
    /// A whole number.
    Int,
    /// True or false.
    Bool,
    /// One of a port's options.
    Choice,
    /// A string, such as a path.
    Text,
    /// Colours at positions.
    Gradient,
    /// Points that a curve runs through.
    Curve,
}

impl Kind {
    /// Every kind.
    pub const ALL: &[Self] = {
        use Kind::*;
        &[
            Float, Vec2, Vec3, Vec4, Color, Any, Int, Bool, Choice, Text, Gradient, Curve,
        ]
    };

    /// How many numbers a texel of this kind has, for the five kinds that an image can be.
    pub fn channels(self) -> Option<usize> {
        match self {
            Self::Float => Some(1),
            Self::Vec2 => Some(2),
            Self::Vec3 => Some(3),
            Self::Vec4 | Self::Color => Some(4),
            _ => None,
        }
    }

    /// Whether it may differ from texel to texel.
    pub fn may_vary(self) -> bool {
        self == Self::Any || self.channels().is_some()
    }

    /// The kind that it reads as in arithmetic: `Int`, `Bool` and `Choice` are a `Float`.
    pub fn as_read(self) -> Self {
        if matches!(self, Self::Int | Self::Bool | Self::Choice) {
            Self::Float
        } else {
            self
        }
    }

    /// Whether a value of this kind may feed a port of another.
    pub fn converts_to(self, port: Self) -> bool {
        use Kind::*;
        match (self.as_read(), port.as_read()) {
            (from, Any) => from.may_vary(),
            (Float, Vec2 | Vec3 | Color) | (Vec3 | Vec4, Color) | (Color, Vec3 | Vec4) => true,
            (from, to) => from == to,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

/// A constant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A number.
    Float(f32),
    /// Two numbers.
    Vec2([f32; 2]),
    /// Three numbers.
    Vec3([f32; 3]),
    /// Four numbers.
    Vec4([f32; 4]),
    /// Linear red, green and blue, and straight alpha.
    Color([f32; 4]),
    /// A whole number.
    Int(i64),
    /// True or false.
    Bool(bool),
    /// The position of an option, from 0.
    Choice(u32),
    /// A string, which remembers the file that it was written in.
    Text(Name),
    /// Positions in rising order, each with a linear colour.
    Gradient(Arc<[(f32, [f32; 4])]>),
    /// Points, from left to right.
    Curve(Arc<[[f32; 2]]>),
}

impl Value {
    /// What a port of this kind is with no default.
    pub fn zero(kind: Kind) -> Self {
        match kind {
            Kind::Float | Kind::Any => Self::Float(0.0),
            Kind::Vec2 => Self::Vec2([0.0; 2]),
            Kind::Vec3 => Self::Vec3([0.0; 3]),
            Kind::Vec4 => Self::Vec4([0.0; 4]),
            Kind::Color => Self::Color([0.0, 0.0, 0.0, 1.0]),
            Kind::Int => Self::Int(0),
            Kind::Bool => Self::Bool(false),
            Kind::Choice => Self::Choice(0),
            Kind::Text => Self::Text(Name::default()),
            Kind::Gradient => Self::Gradient(Arc::new([])),
            Kind::Curve => Self::Curve(Arc::new([])),
        }
    }

    /// A `Float` or a vector, for one to four numbers.
    pub fn from_numbers(numbers: &[f32]) -> Option<Self> {
        match *numbers {
            [x] => Some(Self::Float(x)),
            [x, y] => Some(Self::Vec2([x, y])),
            [x, y, z] => Some(Self::Vec3([x, y, z])),
            [x, y, z, w] => Some(Self::Vec4([x, y, z, w])),
            _ => None,
        }
    }

    /// Its kind, which is never `Any`.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Float(_) => Kind::Float,
            Self::Vec2(_) => Kind::Vec2,
            Self::Vec3(_) => Kind::Vec3,
            Self::Vec4(_) => Kind::Vec4,
            Self::Color(_) => Kind::Color,
            Self::Int(_) => Kind::Int,
            Self::Bool(_) => Kind::Bool,
            Self::Choice(_) => Kind::Choice,
            Self::Text(_) => Kind::Text,
            Self::Gradient(_) => Kind::Gradient,
            Self::Curve(_) => Kind::Curve,
        }
    }

    /// Its value, if it reads as a single number.
    pub fn as_number(&self) -> Option<f32> {
        match *self {
            Self::Float(number) => Some(number),
            Self::Int(number) => Some(number as f32),
            Self::Bool(value) => Some(f32::from(u8::from(value))),
            Self::Choice(index) => Some(index as f32),
            _ => None,
        }
    }

    /// The channels of a `Float`, a vector or a `Color`. Other kinds have none.
    pub fn channels(&self) -> &[f32] {
        match self {
            Self::Float(number) => std::slice::from_ref(number),
            Self::Vec2(numbers) => numbers,
            Self::Vec3(numbers) => numbers,
            Self::Vec4(numbers) | Self::Color(numbers) => numbers,
            _ => &[],
        }
    }

    /// The value as it reads in arithmetic: `Int`, `Bool` and `Choice` become a `Float`.
    pub fn as_read(&self) -> Self {
        self.as_number().map_or_else(|| self.clone(), Self::Float)
    }

    pub(crate) fn is_finite(&self) -> bool {
        let all_finite = |numbers: &[f32]| numbers.iter().all(|number| number.is_finite());
        match self {
            Self::Gradient(stops) => stops
                .iter()
                .all(|(at, colour)| at.is_finite() && all_finite(colour)),
            Self::Curve(points) => all_finite(points.as_flattened()),
            _ => all_finite(self.channels()),
        }
    }
}

impl From<&Value> for Ron {
    fn from(value: &Value) -> Self {
        let stop = |&(at, colour): &(f32, _)| {
            RonData::Tuple(None, vec![at.into(), colour_to_ron(colour)]).into()
        };
        match value {
            &Value::Float(number) => number.into(),
            &Value::Vec2(numbers) => numbers.into(),
            &Value::Vec3(numbers) => numbers.into(),
            &Value::Vec4(numbers) => numbers.into(),
            &Value::Color(colour) => colour_to_ron(colour),
            &Value::Int(number) => number.into(),
            &Value::Bool(value) => value.into(),
            &Value::Choice(index) => i64::from(index).into(),
            Value::Text(text) => text.into(),
            Value::Gradient(stops) => RonData::List(stops.iter().map(stop).collect()).into(),
            Value::Curve(points) => {
                RonData::List(points.iter().map(|&point| point.into()).collect()).into()
            }
        }
    }
}

impl From<Value> for Ron {
    fn from(value: Value) -> Self {
        (&value).into()
    }
}

impl From<f32> for Value {
    fn from(number: f32) -> Self {
        Self::Float(number)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ron::from(self).fmt(f)
    }
}

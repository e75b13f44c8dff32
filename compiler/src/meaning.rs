//! Whether a value is colour or data, which its kind alone does not say.
//!
//! `color/combine` gives a `Color` whether it is fed light or roughness, and `c.rgb` is a `Vec3`
//! that is still light. So each node's output carries a [`Meaning`] beside its kind. It changes no
//! texel by itself: it decides whether an expression gives a `Color`, and whether a file is written
//! as sRGB.

use texgraph_expr::{Effect, Expr, Functions, LaneFact};
use texgraph_graph_model::{Kind, Primitive};

/// Whether a value is colour or data, and how well that is known. Where values are combined, the
/// greatest wins, since a colour times a mask is a colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Intent {
    /// Numbers and vectors.
    #[default]
    Data,
    /// Channels of a colour that an expression picked with `.xyz`.
    LikelyData,
    /// What an expression makes of a [`PossibleColor`](Self::PossibleColor).
    PossibleData,
    /// A `Color` whose numbers nothing has called light: greys that were combined, or a picture
    /// that was not decoded.
    PossibleColor,
    /// What an expression makes of a colour.
    LikelyColor,
    /// A constant, a decoded picture, or what a kernel declares to be a `Color`.
    Color,
}

/// What an expression has done to a colour's alpha in passing, by working on all four lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Alpha {
    /// Nothing.
    #[default]
    Intact,
    /// Scaled it, as `c * 0.8` does. It is still a coverage, but seldom the one that was meant.
    Scaled,
    /// Added to it or taken from it, as `1 - c` does. It is no coverage, so the value is not a
    /// `Color`.
    Lost,
}

/// What is known about a value beyond its kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Meaning {
    /// Colour or data.
    pub intent: Intent,
    /// What became of its alpha.
    pub alpha: Alpha,
}

impl Meaning {
    pub(crate) fn new(intent: Intent) -> Self {
        Self {
            intent,
            alpha: Alpha::Intact,
        }
    }

    /// The meaning of a value of which only the kind is known.
    pub(crate) fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Color => Self::new(Intent::Color),
            _ => Self::new(Intent::Data),
        }
    }

    /// The meaning of a value that has been converted. An author who converts says what the value
    /// is to be.
    pub(crate) fn converted(self, from: Kind, to: Kind) -> Self {
        match to {
            _ if from != to => Self::of_kind(to),
            Kind::Color => Self::new(self.intent),
            _ => self,
        }
    }

    fn merged(self, other: Self) -> Self {
        Self {
            intent: self.intent.max(other.intent),
            alpha: self.alpha.max(other.alpha),
        }
    }
}

/// Whether a kind is known, and has the channels for a colour.
pub(crate) fn may_be_colour(kind: Option<Kind>) -> bool {
    matches!(kind, Some(Kind::Vec3 | Kind::Vec4 | Kind::Color))
}

/// The meaning of a kernel's output, given the kind and the meaning of what feeds each input.
///
/// An output is what the inputs of its own declared kind are. With no such input, it is what its
/// kind says.
pub(crate) fn of_kernel_output(
    primitive: &Primitive,
    output: usize,
    given: &[(Kind, Meaning)],
) -> Meaning {
    let declared = primitive.kernel.outputs[output].kind;
    // Greys that are combined may as well be packed data as light.
    if primitive.shipped && primitive.name == "color/combine" && declared == Kind::Color {
        return Meaning::new(Intent::PossibleColor);
    }

    let mut merged: Option<Meaning> = None;
    for (port, &(kind, meaning)) in primitive.kernel.inputs.iter().zip(given) {
        if port.kind != declared {
            continue;
        }
        let meaning = match declared {
            Kind::Any => meaning,
            _ => meaning.converted(kind, declared),
        };
        merged = Some(merged.map_or(meaning, |others| others.merged(meaning)));
    }
    merged.unwrap_or(Meaning::of_kind(declared))
}

/// The kind and the meaning of an expression's result, which has three or four lanes.
///
/// It is colour if each of its first three lanes is either a literal or made from a colour's red,
/// green or blue.
pub(crate) fn of_expression(
    expression: &Expr,
    functions: &Functions,
    kind: Kind,
    names: impl Fn(&str) -> (Kind, Meaning),
) -> (Kind, Meaning) {
    let lanes = expression.trace(functions, |name| {
        let (kind, meaning) = names(name);
        Lane::all_of(kind, meaning)
    });
    let colour_lanes = lanes.iter().take(Lane::ALPHA);
    let intent = colour_lanes
        .filter_map(|lane| lane.intent)
        .min()
        .unwrap_or_default();

    // Only four lanes that may be colour can be a `Color`, and only if the last is still an alpha.
    let is_colour = intent >= Intent::PossibleData;
    match lanes.get(Lane::ALPHA) {
        Some(&Lane { alpha, .. }) if is_colour => {
            let kind = match alpha {
                Alpha::Intact | Alpha::Scaled => Kind::Color,
                Alpha::Lost => Kind::Vec4,
            };
            (kind, Meaning { intent, alpha })
        }
        _ => (kind, Meaning::new(intent)),
    }
}

/// What one lane within an expression holds.
#[derive(Clone, Copy, Default)]
struct Lane {
    /// A literal has none, since it suits colour and data alike.
    intent: Option<Intent>,
    alpha: Alpha,
}

impl Lane {
    const ALPHA: usize = 3;

    /// The lanes of a value that an expression reads. What it makes of them is less certain.
    fn all_of(kind: Kind, meaning: Meaning) -> Vec<Self> {
        let intent = match meaning.intent {
            Intent::Color => Intent::LikelyColor,
            Intent::PossibleColor => Intent::PossibleData,
            other => other,
        };
        let lane = |position| match position {
            Self::ALPHA => Self {
                intent: Some(Intent::Data),
                alpha: meaning.alpha,
            },
            _ => Self {
                intent: Some(intent),
                alpha: Alpha::Intact,
            },
        };
        (0..kind.channels().unwrap_or(1)).map(lane).collect()
    }
}

impl LaneFact for Lane {
    fn combine(effect: Effect, lane: usize, operands: &[Self]) -> Self {
        let intent = match effect {
            Effect::Replace => Some(Intent::Data),
            _ => operands.iter().filter_map(|operand| operand.intent).max(),
        };
        let done_here = match (lane, effect) {
            (Self::ALPHA, Effect::Scale) => Alpha::Scaled,
            (Self::ALPHA, Effect::Offset) => Alpha::Lost,
            _ => Alpha::Intact,
        };
        let alpha = operands
            .iter()
            .map(|operand| operand.alpha)
            .fold(done_here, Alpha::max);
        Self { intent, alpha }
    }

    fn as_coordinate(self) -> Self {
        Self {
            intent: self.intent.map(|intent| intent.min(Intent::LikelyData)),
            ..self
        }
    }

    fn as_channel(self, lane: usize) -> Self {
        let intent = match lane {
            Self::ALPHA => Intent::Data,
            _ => Intent::LikelyColor,
        };
        Self {
            intent: Some(intent),
            alpha: Alpha::Intact,
        }
    }
}

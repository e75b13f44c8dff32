//! The declaration of an input or of a kernel's output.

use crate::{Edges, Kind, Name, Ron, Value};

/// What a number measures, for resolvers and editors that want to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// A fraction of the image's width.
    Length,
    /// Degrees.
    Angle,
}

/// An input of a graph or a kernel, or an output of a kernel.
///
/// ```
/// # use texgraph_graph_model as texgraph;
/// use texgraph::{Kind, Port, Value};
///
/// let port = Port::new("Tint", Kind::Color);
/// assert_eq!(port.read(&0.5.into()), Ok(Value::Color([0.5, 0.5, 0.5, 1.0])));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Port {
    /// Its name.
    pub name: Name,
    /// What it carries.
    pub kind: Kind,
    /// Its value when nothing feeds it. See [`Port::default_value`].
    pub default: Option<Value>,
    /// Whether it is the texel's own `uv` when nothing feeds it.
    pub defaults_to_uv: bool,
    /// Constants below this are clamped. A single number bounds every channel but a colour's alpha.
    pub min: Option<Value>,
    /// Constants above this are clamped.
    pub max: Option<Value>,
    /// The range that a slider should cover, where that is not `min` to `max`. It clamps nothing.
    pub slider: Option<[f32; 2]>,
    /// The options of a `Choice`.
    pub options: Vec<Name>,
    /// Whether it refuses an image, although its kind could be one.
    pub constant: bool,
    /// What it measures.
    pub unit: Option<Unit>,
    /// What it is for.
    pub doc: String,
    /// A heading to list it under.
    pub group: String,
    /// An expression of the other inputs' values. Where it is 0, an editor hides this input. It
    /// changes no texel.
    pub shown_if: Option<Name>,
    /// A host's own data.
    pub meta: Option<Ron>,
    /// On a kernel's input: the kernel reads it as a whole image, at any texel. A gathered `Text`
    /// names a picture.
    pub gather: bool,
    /// On a gathered input: an expression of the kernel's constant inputs and `resolution` that
    /// gives the furthest length from a texel at which it is read. With none, that is anywhere.
    pub reach: Option<Name>,
    /// On a gathered input: an expression of the kernel's constant inputs that says when it needs
    /// mip levels.
    pub pyramid: Option<Name>,
    /// On a gathered input: an expression of the kernel's constant inputs that says when a `Color`
    /// arrives multiplied by its alpha, so that sums of its texels are weighted by alpha.
    pub premultiply: Option<Name>,
    /// On a gathered input: an expression of the kernel's constant inputs that says when it arrives
    /// decoded from sRGB, so that sums of its texels are sums of light.
    pub srgb: Option<Name>,
    /// On a kernel's input: an expression of its constant inputs. Where that is 0, what feeds the
    /// input is pruned.
    pub used: Option<Name>,
    /// On a kernel's `Any` output: a `Color` takes its alpha from the first `Any` input that is
    /// given a `Color`.
    pub keeps_alpha: bool,
}

impl Port {
    /// A port with no default, range or doc.
    pub fn new(name: impl Into<Name>, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
            default: None,
            defaults_to_uv: false,
            min: None,
            max: None,
            slider: None,
            options: Vec::new(),
            constant: false,
            unit: None,
            doc: String::new(),
            group: String::new(),
            shown_if: None,
            meta: None,
            gather: false,
            reach: None,
            pyramid: None,
            premultiply: None,
            srgb: None,
            used: None,
            keeps_alpha: false,
        }
    }

    /// The `seed` port that every node has.
    pub fn seed() -> Self {
        Self {
            doc: "Chooses the node's random numbers.".into(),
            ..Self::new("seed", Kind::Int)
        }
    }

    /// The `repeat` port of each node whose type [can repeat](crate::NodeType::can_repeat).
    pub fn repeat() -> Self {
        Self {
            default: Some(Value::Int(1)),
            min: Some(Value::Int(0)),
            slider: Some([0.0, 32.0]),
            doc: "How many times the node runs, each round on the outputs of the one before. \
                  0 is a bypass."
                .into(),
            ..Self::new("repeat", Kind::Int)
        }
    }

    /// The `edges` port of each node whose type [takes one](crate::NodeType::takes_edges). Its last
    /// option is the default, and leaves the choice to the graph.
    pub fn edges() -> Self {
        let names = Edges::ALL.map(Edges::name);
        Self {
            options: names
                .into_iter()
                .chain(["inherit"])
                .map(Name::from)
                .collect(),
            default: Some(Value::Choice(names.len() as u32)),
            doc: "What the node, and all that is inside it, reads beyond an image's border.".into(),
            ..Self::new("edges", Kind::Choice)
        }
    }

    /// Its default or else its kind's zero, within its range.
    pub fn default_value(&self) -> Value {
        let converted = self.default.clone().map(|value| self.convert(value));
        let value = match converted {
            Some(Ok(value)) => value,
            _ => Value::zero(self.kind),
        };
        // The reader has warned of a default that is out of range.
        let (clamped, _warning) = self.clamp(value);
        clamped
    }

    /// Whether it accepts only a value that is the same for every texel.
    pub fn needs_constant(&self) -> bool {
        self.constant || !self.kind.may_vary()
    }

    /// A value as a file would write it on this port, which for a `Choice` is the option's name.
    pub fn write(&self, value: &Value) -> Ron {
        if let &Value::Choice(index) = value
            && let Some(option) = self.options.get(index as usize)
        {
            return option.as_str().into();
        }
        value.into()
    }
}

//! One use of a native node.

use texgraph_graph_model::{Edges, Kind, Name, Value};

/// A length is cut to this, which is far more than any image's side, so that it stays finite.
const MAX_TEXELS: f32 = 1e9;

/// What a native node is asked to do: the size, the constants, the kinds and the outputs that are
/// needed.
#[derive(Clone, Debug)]
pub struct Call {
    size: [u32; 2],
    seed: u32,
    edges: Edges,
    inputs: Vec<CallInput>,
    /// Every output, and whether it is needed.
    outputs: Vec<(Name, bool)>,
}

/// What feeds one input of a [`Call`].
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct CallInput {
    pub name: Name,
    pub kind: Kind,
    pub constant: Option<Value>,
    /// Whether the node is given an image of it, as it is for every input that could be one.
    pub is_image: bool,
}

impl Call {
    /// A call of which every output is needed.
    #[doc(hidden)]
    pub fn new(size: [u32; 2], seed: u32, inputs: Vec<CallInput>, outputs: Vec<Name>) -> Self {
        let outputs = outputs.into_iter().map(|name| (name, true)).collect();
        Self {
            size,
            seed,
            edges: Edges::Wrap,
            inputs,
            outputs,
        }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_edges(self, edges: Edges) -> Self {
        Self { edges, ..self }
    }

    /// The same call, for the outputs at these positions alone.
    #[doc(hidden)]
    pub fn for_outputs(&self, needed: &[usize]) -> Self {
        let mut call = self.clone();
        for (position, (_, is_needed)) in call.outputs.iter_mut().enumerate() {
            *is_needed = needed.contains(&position);
        }
        call
    }

    /// The width and height of the graph's images.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// A hash of the node's seeds. It is 0 unless the node says that it [reads
    /// it](crate::NativeNode::reads_seed).
    pub fn seed(&self) -> u32 {
        self.seed
    }

    /// What the node should find where it reads beyond the border of an image.
    pub fn edges(&self) -> Edges {
        self.edges
    }

    pub(crate) fn wraps(&self) -> bool {
        self.edges == Edges::Wrap
    }

    /// An input's value, unless an image feeds it or there is no such input.
    pub fn constant(&self, input: &str) -> Option<&Value> {
        self.input(input)?.constant.as_ref()
    }

    /// A constant `Float`, `Int`, `Bool` or `Choice` as a number. Anything else is 0.
    pub fn number(&self, input: &str) -> f32 {
        self.constant(input)
            .and_then(Value::as_number)
            .unwrap_or(0.0)
    }

    /// An input's kind, which is never `Any`.
    pub fn kind(&self, input: &str) -> Option<Kind> {
        Some(self.input(input)?.kind)
    }

    /// How many channels an input's image has.
    pub fn channels(&self, input: &str) -> u32 {
        self.kind(input).and_then(Kind::channels).unwrap_or(1) as u32
    }

    /// Whether anything reads an output. One that is not needed has no image to write.
    pub fn needs(&self, output: &str) -> bool {
        self.output_position(output)
            .is_some_and(|position| self.outputs[position].1)
    }

    /// A length, which is a fraction of the width, in texels.
    pub(crate) fn texels(&self, input: &str) -> f32 {
        (self.number(input) * self.size[0] as f32).min(MAX_TEXELS)
    }

    /// An input's position among those that are images.
    pub(crate) fn image_position(&self, input: &str) -> Option<usize> {
        self.inputs
            .iter()
            .filter(|own| own.is_image)
            .position(|own| own.name == input)
    }

    pub(crate) fn output_position(&self, output: &str) -> Option<usize> {
        self.outputs.iter().position(|(name, _)| *name == output)
    }

    pub(crate) fn output_name(&self, position: usize) -> &str {
        &self.outputs[position].0
    }

    fn input(&self, name: &str) -> Option<&CallInput> {
        self.inputs.iter().find(|input| input.name == name)
    }
}

//! Images that are computed from a program's, and asked for only after it has been compiled.
//!
//! A preset packs a graph's outputs, but is chosen later than the graph is compiled. So a
//! [`Formula`] is a small tree of calls over the program's operands. A plan adds its operations to
//! the program's, and they are then ordered, fused and cached as any others are.

use crate::wgsl::Function;
use crate::{Meaning, Program};
use std::sync::Arc;
use texgraph_graph_model::{Kind, Operand};

/// An image that a plan can be asked for: an operand, or something computed from operands.
#[derive(Clone)]
pub struct Formula(pub(crate) Form);

#[derive(Clone)]
pub(crate) enum Form {
    Operand(Operand),
    Call(Arc<FormulaCall>),
}

/// A function of one output, run at each texel of an image.
pub(crate) struct FormulaCall {
    pub(crate) function: Arc<Function>,
    pub(crate) inputs: Vec<(Formula, Access)>,
    pub(crate) size: [u32; 2],
    pub(crate) meaning: Meaning,
}

/// How a call reads one of its inputs.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    /// At the same texel, as this kind.
    Texel(Kind),
    /// At any texels, so that it may have another size.
    Gathered,
}

impl From<Operand> for Formula {
    fn from(operand: Operand) -> Self {
        Self(Form::Operand(operand))
    }
}

impl From<FormulaCall> for Formula {
    fn from(call: FormulaCall) -> Self {
        Self(Form::Call(Arc::new(call)))
    }
}

impl Formula {
    /// The operands that it is computed from.
    pub fn operands(&self) -> Vec<&Operand> {
        match &self.0 {
            Form::Operand(operand) => vec![operand],
            Form::Call(call) => {
                let inputs = call.inputs.iter();
                inputs.flat_map(|(input, _)| input.operands()).collect()
            }
        }
    }

    /// Whether it is an operand as it stands.
    pub fn is_operand(&self) -> bool {
        matches!(self.0, Form::Operand(_))
    }

    /// Its kind, unless an error hides it.
    pub fn kind(&self, program: &Program) -> Option<Kind> {
        match &self.0 {
            Form::Operand(operand) => program.kind(operand).map(Kind::as_read),
            Form::Call(call) => Some(call.function.outputs[0]),
        }
    }

    /// Whether it is colour or data.
    pub fn meaning(&self, program: &Program) -> Meaning {
        match &self.0 {
            Form::Operand(operand) => program.meaning(operand),
            Form::Call(call) => call.meaning,
        }
    }
}

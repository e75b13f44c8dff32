//! What an expression evaluates to, and reading and writing through pointers.
//!
//! There is no memory at run time. A read at a computed index becomes a look-up if the whole array
//! is constant, and otherwise a `Select` for each element. So does a write.

use super::{Frame, Lowering, Result, unsupported};
use crate::tape::graph::{Graph, Id, TRUE, ZERO};
use crate::tape::op::Op;
use naga::{Expression, Handle, TypeInner};

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// Scalars in the order of their declaration. A matrix goes column by column.
    Data(Vec<Id>),
    Pointer(Pointer),
    /// The pass's read binding at this position.
    Read(usize),
    /// The pass's write binding at this position.
    Write(usize),
}

impl Value {
    pub(super) fn data(&self) -> Result<&[Id]> {
        match self {
            Self::Data(data) => Ok(data),
            _ => Err(unsupported()),
        }
    }

    pub(super) fn pointer(&self) -> Result<&Pointer> {
        match self {
            Self::Pointer(pointer) => Ok(pointer),
            _ => Err(unsupported()),
        }
    }
}

/// A position in a list of scalars.
#[derive(Clone, Debug, Default)]
pub(super) struct Pointer {
    /// Whether the list is the uniforms rather than the cells.
    uniform: bool,
    offset: usize,
    /// What each lane adds to the offset, if an index was computed.
    choice: Option<Choice>,
}

#[derive(Clone, Debug)]
struct Choice {
    offsets: Vec<usize>,
    /// A position in `offsets`.
    position: Id,
}

impl Pointer {
    pub(super) fn to_cell(offset: usize) -> Self {
        Self {
            offset,
            ..Self::default()
        }
    }

    pub(super) fn to_uniforms() -> Self {
        Self {
            uniform: true,
            ..Self::default()
        }
    }

    /// The cells that something of this size may cover.
    pub(super) fn cells(&self, size: usize) -> std::ops::Range<usize> {
        let furthest = self.further_offsets().iter().max().unwrap_or(&0);
        self.offset..self.offset + furthest + size
    }

    /// Everything that a lane might add to the offset.
    fn further_offsets(&self) -> &[usize] {
        self.choice.as_ref().map_or(&[0], |choice| &choice.offsets)
    }

    /// Moves to the element at a computed index, of `count` that each have `size` scalars.
    fn choose(&mut self, graph: &mut Graph, index: Id, count: usize, size: usize) {
        let mut offsets = Vec::new();
        for offset in self.further_offsets() {
            offsets.extend((0..count).map(|element| offset + element * size));
        }
        let earlier = self.choice.as_ref().map_or(ZERO, |choice| choice.position);
        let index = graph.with_word(Op::UnsignedMin, index, count as u32 - 1);
        let first = graph.with_word(Op::WrappingMul, earlier, count as u32);
        let position = graph.op(Op::WrappingAdd, &[first, index]);
        self.choice = Some(Choice { offsets, position });
    }

    /// Reads `size` scalars from a list whose entries `entry` gives.
    fn read(
        &self,
        graph: &mut Graph,
        size: usize,
        entry: impl Fn(&mut Graph, usize) -> Id,
    ) -> Vec<Id> {
        let read_scalar = |at| {
            let Some(Choice { offsets, position }) = &self.choice else {
                return entry(graph, at);
            };
            let candidates = offsets.iter().map(|offset| entry(graph, at + offset));
            let candidates: Vec<Id> = candidates.collect();
            pick(graph, &candidates, *position)
        };
        (self.offset..self.offset + size).map(read_scalar).collect()
    }
}

/// The candidate at each lane's position.
fn pick(graph: &mut Graph, candidates: &[Id], position: Id) -> Id {
    let constants = candidates.iter().map(|&id| graph.constant(id));
    if let Some(table) = constants.collect() {
        return graph.look_up(table, position);
    }
    let mut picked = candidates[0];
    for (own_position, &candidate) in (1..).zip(&candidates[1..]) {
        let is_chosen = graph.with_word(Op::SameBits, position, own_position);
        picked = graph.select(is_chosen, candidate, picked);
    }
    picked
}

impl<'a> Lowering<'a> {
    /// A member or an element of a value, or a pointer to one. The index is unsigned, and clamped.
    pub(super) fn access(
        &mut self,
        frame: &mut Frame<'a>,
        part: Handle<Expression>,
        whole: Handle<Expression>,
        index: Id,
    ) -> Result<Value> {
        let size = self.size(frame, part);
        let count = self.size(frame, whole) / size;
        let whole_type = match self.type_of(frame, whole) {
            TypeInner::Pointer { base, .. } => &self.shader.module.types[*base].inner,
            ty => ty,
        };

        // Data is indexed as if through a pointer to its first scalar.
        let base = self.value(frame, whole)?;
        let mut pointer = match &base {
            Value::Pointer(pointer) => pointer.clone(),
            _ => Pointer::default(),
        };
        match (whole_type, self.graph.constant(index)) {
            (TypeInner::Struct { members, .. }, Some(index)) => {
                for member in members.iter().take(index as usize) {
                    pointer.offset += self.shader.size_of(member.ty);
                }
            }
            (_, Some(index)) => pointer.offset += (index as usize).min(count - 1) * size,
            (_, None) => pointer.choose(&mut self.graph, index, count, size),
        }
        self.effort += pointer.further_offsets().len() * size / 2;
        Ok(match base {
            Value::Data(data) => Value::Data(pointer.read(&mut self.graph, size, |_, at| data[at])),
            _ => Value::Pointer(pointer),
        })
    }

    pub(super) fn load(&mut self, pointer: &Pointer, size: usize) -> Vec<Id> {
        if pointer.uniform {
            let words = self.pass.uniforms.as_flattened();
            pointer.read(&mut self.graph, size, |graph, at| {
                graph.word(words.get(at).copied().unwrap_or(0))
            })
        } else {
            pointer.read(&mut self.graph, size, |_, at| self.cells[at])
        }
    }

    /// Changes the cells of this path. It needs no mask, since other paths have their own cells.
    pub(super) fn store(&mut self, pointer: &Pointer, value: &[Id]) -> Result<()> {
        if pointer.uniform {
            return Err(unsupported());
        }
        for (position, offset) in (0..).zip(pointer.further_offsets()) {
            let is_chosen = match &pointer.choice {
                Some(choice) if choice.offsets.len() > 1 => {
                    self.graph
                        .with_word(Op::SameBits, choice.position, position)
                }
                _ => TRUE,
            };
            let cells = &mut self.cells[pointer.offset + offset..];
            for (cell, &scalar) in cells.iter_mut().zip(value) {
                *cell = match is_chosen {
                    TRUE => scalar,
                    _ => self.graph.select(is_chosen, scalar, *cell),
                };
            }
        }
        Ok(())
    }
}

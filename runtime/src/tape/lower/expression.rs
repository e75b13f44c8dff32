//! Values, pointers and operators.

use super::{Frame, Lowering, Result, size_of};
use crate::tape::TapeError;
use crate::tape::graph::{Graph, Id, TRUE, ZERO};
use crate::tape::op::Op;
use naga::{
    BinaryOperator, Expression, Handle, Literal, RelationalFunction, ScalarKind, TypeInner,
    UnaryOperator,
};

pub(super) const SIGN: u32 = 1 << 31;

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// Scalars in the order of their declaration. A matrix goes column by column.
    Data(Vec<Id>),
    Pointer(Pointer),
    /// The pass's read binding at this position.
    Read(usize),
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

pub(super) fn unsupported() -> TapeError {
    TapeError::unsupported("this expression cannot run on the CPU")
}

/// A place in a list of scalars.
#[derive(Clone, Debug)]
pub(super) struct Pointer {
    /// Whether the list is the uniforms rather than the cells.
    uniform: bool,
    offset: usize,
    /// If an index was computed: a node that chooses one of several further offsets, by its position among them.
    choice: Option<(Id, Vec<usize>)>,
}

impl Pointer {
    pub(super) fn to_cell(offset: usize) -> Self {
        Self {
            uniform: false,
            offset,
            choice: None,
        }
    }

    pub(super) fn to_uniforms() -> Self {
        Self {
            uniform: true,
            offset: 0,
            choice: None,
        }
    }

    /// The cells that something of this size may cover.
    pub(super) fn cells(&self, size: usize) -> std::ops::Range<usize> {
        let furthest = self
            .choice
            .iter()
            .flat_map(|(_, offsets)| offsets)
            .max()
            .unwrap_or(&0);
        self.offset..self.offset + furthest + size
    }

    /// Reads `size` scalars from a list whose entries `entry` gives.
    fn read(
        &self,
        graph: &mut Graph,
        size: usize,
        entry: impl Fn(&mut Graph, usize) -> Id,
    ) -> Vec<Id> {
        let read = |at| {
            let Some((choice, offsets)) = &self.choice else {
                return entry(graph, at);
            };
            let candidates: Vec<Id> = offsets
                .iter()
                .map(|offset| entry(graph, at + offset))
                .collect();
            match candidates
                .iter()
                .map(|&candidate| graph.known(candidate))
                .collect()
            {
                Some(table) => graph.look_up(table, *choice),
                None => (1..).zip(&candidates[1..]).fold(
                    candidates[0],
                    |so_far, (position, &candidate)| {
                        let chosen = graph.with_word(Op::SameBits, *choice, position);
                        graph.select(chosen, candidate, so_far)
                    },
                ),
            }
        };
        (self.offset..self.offset + size).map(read).collect()
    }

    fn choices(&self) -> usize {
        self.choice.as_ref().map_or(1, |(_, offsets)| offsets.len())
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn type_of(&self, frame: &Frame<'a>, handle: Handle<Expression>) -> &'a TypeInner {
        frame.info[handle].ty.inner_with(&self.shader.module.types)
    }

    pub(super) fn is_pointer(&self, frame: &Frame<'a>, handle: Handle<Expression>) -> bool {
        self.type_of(frame, handle).pointer_space().is_some()
    }

    /// The number of scalars in an expression's value, or in what it points to.
    pub(super) fn size(&self, frame: &Frame<'a>, handle: Handle<Expression>) -> usize {
        match *self.type_of(frame, handle) {
            TypeInner::Pointer { base, .. } => self.shader.type_sizes[base.index()],
            TypeInner::ValuePointer { size, .. } => size.map_or(1, |size| size as usize),
            ref ty => size_of(ty, &self.shader.type_sizes),
        }
    }

    pub(super) fn kind(&self, frame: &Frame<'a>, handle: Handle<Expression>) -> Result<ScalarKind> {
        self.type_of(frame, handle)
            .scalar_kind()
            .ok_or_else(unsupported)
    }

    /// Evaluates an expression at this point of the program.
    pub(super) fn emit(&mut self, frame: &mut Frame<'a>, handle: Handle<Expression>) -> Result<()> {
        let value = self.evaluate(frame, handle)?;
        self.steps += value.data().map_or(1, <[Id]>::len);
        frame.values[handle.index()] = Some(value);
        Ok(())
    }

    /// Constants, arguments and variables are never emitted, so they are evaluated when first used.
    pub(super) fn value(
        &mut self,
        frame: &mut Frame<'a>,
        handle: Handle<Expression>,
    ) -> Result<Value> {
        if frame.values[handle.index()].is_none() {
            self.emit(frame, handle)?;
        }
        frame.values[handle.index()].clone().ok_or_else(unsupported)
    }

    pub(super) fn data(
        &mut self,
        frame: &mut Frame<'a>,
        handle: Handle<Expression>,
    ) -> Result<Vec<Id>> {
        match self.value(frame, handle)? {
            Value::Data(data) => Ok(data),
            _ => Err(unsupported()),
        }
    }

    /// The value of one of the module's own expressions.
    pub(super) fn constant(&mut self, handle: Handle<Expression>) -> Result<Vec<Id>> {
        self.construct(
            &self.shader.module.global_expressions[handle],
            Self::constant,
        )
    }

    /// Evaluates the kinds of expression that a constant is made of.
    fn construct(
        &mut self,
        expression: &Expression,
        mut part: impl FnMut(&mut Self, Handle<Expression>) -> Result<Vec<Id>>,
    ) -> Result<Vec<Id>> {
        Ok(match *expression {
            Expression::Literal(Literal::F32(value)) => vec![self.graph.float(value)],
            Expression::Literal(Literal::U32(value)) => vec![self.graph.word(value)],
            Expression::Literal(Literal::I32(value)) => vec![self.graph.word(value as u32)],
            Expression::Literal(Literal::Bool(value)) => vec![if value { TRUE } else { ZERO }],
            Expression::Constant(constant) => {
                self.constant(self.shader.module.constants[constant].init)?
            }
            Expression::ZeroValue(ty) => vec![ZERO; self.shader.type_sizes[ty.index()]],
            Expression::Splat { size, value } => part(self, value)?.repeat(size as usize),
            Expression::Compose { ref components, .. } => components
                .iter()
                .map(|&component| part(self, component))
                .collect::<Result<Vec<_>>>()?
                .concat(),
            _ => return Err(unsupported()),
        })
    }

    fn evaluate(&mut self, frame: &mut Frame<'a>, handle: Handle<Expression>) -> Result<Value> {
        Ok(Value::Data(match frame.function.expressions[handle] {
            Expression::FunctionArgument(position) => {
                return Ok(frame.arguments[position as usize].clone());
            }
            Expression::GlobalVariable(global) => return Ok(self.globals[global.index()].clone()),
            Expression::LocalVariable(local) => {
                return Ok(Value::Pointer(Pointer::to_cell(
                    frame.locals[local.index()],
                )));
            }
            Expression::AccessIndex { base, index } => {
                let index = self.graph.word(index);
                return self.access(frame, handle, base, index);
            }
            Expression::Access { base, index } => {
                let mut position = self.data(frame, index)?[0];
                if self.kind(frame, index)? == ScalarKind::Sint {
                    position = self.graph.op(Op::SignedMax, &[position, ZERO]);
                }
                return self.access(frame, handle, base, position);
            }
            Expression::Load { pointer } => {
                let (pointer, size) = (self.value(frame, pointer)?, self.size(frame, handle));
                self.load(pointer.pointer()?, size)
            }
            Expression::Swizzle {
                size,
                vector,
                pattern,
            } => {
                let vector = self.data(frame, vector)?;
                pattern[..size as usize]
                    .iter()
                    .map(|&component| vector[component as usize])
                    .collect()
            }
            Expression::Unary { op, expr } => {
                let (kind, data, graph) = (
                    self.kind(frame, expr)?,
                    self.data(frame, expr)?,
                    &mut self.graph,
                );
                each([&data], |[a]| match (op, kind) {
                    (UnaryOperator::Negate, ScalarKind::Float) => graph.negate(a),
                    (UnaryOperator::Negate, _) => graph.op(Op::WrappingSub, &[ZERO, a]),
                    _ => graph.not(a),
                })
            }
            Expression::Binary { op, left, right } => self.binary(frame, op, left, right)?,
            Expression::Select {
                condition,
                accept,
                reject,
            } => {
                let parts = [
                    self.data(frame, condition)?,
                    self.data(frame, accept)?,
                    self.data(frame, reject)?,
                ];
                each([&parts[0], &parts[1], &parts[2]], |inputs| {
                    self.graph.op(Op::Select, &inputs)
                })
            }
            Expression::Relational {
                fun: fun @ (RelationalFunction::All | RelationalFunction::Any),
                argument,
            } => {
                let op = if fun == RelationalFunction::All {
                    Op::And
                } else {
                    Op::Or
                };
                self.data(frame, argument)?
                    .into_iter()
                    .reduce(|a, b| self.graph.op(op, &[a, b]))
                    .into_iter()
                    .collect()
            }
            Expression::Math {
                fun,
                arg,
                arg1,
                arg2,
                arg3,
            } => {
                let mut arguments: [Vec<Id>; 4] = Default::default();
                for (data, argument) in arguments
                    .iter_mut()
                    .zip([Some(arg), arg1, arg2, arg3].into_iter().flatten())
                {
                    *data = self.data(frame, argument)?;
                }
                let ty = self.type_of(frame, arg);
                self.graph
                    .builtin(fun, ty, arguments.each_ref().map(Vec::as_slice))
                    .ok_or_else(unsupported)?
            }
            Expression::As {
                expr,
                convert: None,
                ..
            } => self.data(frame, expr)?,
            Expression::As { expr, kind, .. } => {
                let (from, data) = (self.kind(frame, expr)?, self.data(frame, expr)?);
                each([&data], |[a]| self.graph.convert(a, from, kind))
            }
            Expression::ImageLoad {
                image,
                coordinate,
                level,
                array_index: None,
                ..
            } => {
                let (image, coordinate) =
                    (self.value(frame, image)?, self.data(frame, coordinate)?);
                let level = level.map_or(Ok(vec![ZERO]), |level| self.data(frame, level))?[0];
                self.load_texel(&image, &coordinate, level)?
            }
            Expression::ImageQuery { image, query } => {
                let image = self.value(frame, image)?;
                match query {
                    naga::ImageQuery::Size { level } => {
                        let level =
                            level.map_or(Ok(vec![ZERO]), |level| self.data(frame, level))?[0];
                        self.image_size(&image, level)?.into()
                    }
                    naga::ImageQuery::NumLevels => {
                        vec![self.graph.word(self.levels(&image)?.len() as u32)]
                    }
                    _ => return Err(unsupported()),
                }
            }
            ref expression => self.construct(expression, |this, part| this.data(frame, part))?,
        }))
    }

    /// A member or an element of a value, or a pointer to one. The index is unsigned, and is clamped.
    fn access(
        &mut self,
        frame: &mut Frame<'a>,
        part: Handle<Expression>,
        whole: Handle<Expression>,
        index: Id,
    ) -> Result<Value> {
        let (size, base) = (self.size(frame, part), self.value(frame, whole)?);
        let mut pointer = base
            .pointer()
            .cloned()
            .unwrap_or_else(|_| Pointer::to_cell(0));
        let count = self.size(frame, whole) / size;
        let ty = match self.type_of(frame, whole) {
            TypeInner::Pointer { base, .. } => &self.shader.module.types[*base].inner,
            ty => ty,
        };
        match (ty, self.graph.known(index)) {
            (TypeInner::Struct { members, .. }, Some(index)) => {
                let before = members.iter().take(index as usize);
                pointer.offset += before
                    .map(|member| self.shader.type_sizes[member.ty.index()])
                    .sum::<usize>();
            }
            (_, Some(index)) => pointer.offset += (index as usize).min(count - 1) * size,
            (_, None) => {
                let (choice, offsets) = pointer.choice.unwrap_or((ZERO, vec![0]));
                let index = self
                    .graph
                    .with_word(Op::UnsignedMin, index, count as u32 - 1);
                let choice = self.graph.with_word(Op::WrappingMul, choice, count as u32);
                let offsets = offsets
                    .iter()
                    .flat_map(|offset| (0..count).map(move |element| offset + element * size));
                pointer.choice = Some((
                    self.graph.op(Op::WrappingAdd, &[choice, index]),
                    offsets.collect(),
                ));
            }
        }
        self.steps += pointer.choices() * size / 2;
        Ok(match base {
            Value::Data(data) => Value::Data(pointer.read(&mut self.graph, size, |_, at| data[at])),
            _ => Value::Pointer(pointer),
        })
    }

    fn load(&mut self, pointer: &Pointer, size: usize) -> Vec<Id> {
        if pointer.uniform {
            let words = self.pass.uniforms.as_flattened();
            pointer.read(&mut self.graph, size, |graph, at| {
                graph.word(words.get(at).copied().unwrap_or(0))
            })
        } else {
            pointer.read(&mut self.graph, size, |_, at| self.cells[at])
        }
    }

    pub(super) fn store(&mut self, pointer: &Pointer, value: &[Id]) -> Result<()> {
        if pointer.uniform {
            return Err(unsupported());
        }
        let (choice, offsets) = pointer
            .choice
            .as_ref()
            .map_or((ZERO, &[0][..]), |(choice, offsets)| (*choice, offsets));
        for (position, offset) in (0..).zip(offsets) {
            let chosen = if offsets.len() == 1 {
                TRUE
            } else {
                self.graph.with_word(Op::SameBits, choice, position)
            };
            for (cell, &value) in self.cells[pointer.offset + offset..].iter_mut().zip(value) {
                *cell = if chosen == TRUE {
                    value
                } else {
                    self.graph.select(chosen, value, *cell)
                };
            }
        }
        Ok(())
    }

    fn binary(
        &mut self,
        frame: &mut Frame<'a>,
        op: BinaryOperator,
        left: Handle<Expression>,
        right: Handle<Expression>,
    ) -> Result<Vec<Id>> {
        use TypeInner::{Matrix, Vector};
        let (kind, a, b) = (
            self.kind(frame, left)?,
            self.data(frame, left)?,
            self.data(frame, right)?,
        );
        let shared = match (op, self.type_of(frame, left), self.type_of(frame, right)) {
            (
                BinaryOperator::Multiply,
                Matrix {
                    columns: shared, ..
                },
                Matrix { .. } | Vector { .. },
            )
            | (BinaryOperator::Multiply, Vector { size: shared, .. }, Matrix { .. }) => {
                *shared as usize
            }
            _ => return Ok(each([&a, &b], |[a, b]| self.graph.binary(op, kind, a, b))),
        };
        // A vector is one row on the left, and one column on the right.
        let rows = a.len() / shared;
        let entries = b
            .chunks(shared)
            .flat_map(|column| (0..rows).map(move |row| (row, column)));
        let row = |row| a[row..].iter().copied().step_by(rows).collect::<Vec<_>>();
        Ok(entries
            .map(|(position, column)| self.graph.dot(kind, &row(position), column))
            .collect())
    }
}

/// Applies a function to each component, repeating the arguments that are single scalars.
pub(super) fn each<const N: usize>(
    arguments: [&[Id]; N],
    mut function: impl FnMut([Id; N]) -> Id,
) -> Vec<Id> {
    let count = arguments
        .iter()
        .map(|argument| argument.len())
        .max()
        .unwrap_or(0);
    let component = |argument: &[Id], at| *argument.get(at).or(argument.first()).unwrap_or(&ZERO);
    (0..count)
        .map(|at| function(arguments.map(|argument| component(argument, at))))
        .collect()
}

/// The one of three operations that suits floats, signed integers or anything else.
pub(super) fn by_kind(kind: ScalarKind, [float, signed, unsigned]: [Op; 3]) -> Op {
    match kind {
        ScalarKind::Float => float,
        ScalarKind::Sint => signed,
        _ => unsigned,
    }
}

impl Graph {
    pub(super) fn negate(&mut self, a: Id) -> Id {
        self.with_word(Op::Xor, a, SIGN)
    }

    pub(super) fn binary(&mut self, op: BinaryOperator, kind: ScalarKind, a: Id, b: Id) -> Id {
        use BinaryOperator as B;
        use Op::*;
        let float = kind == ScalarKind::Float;
        let ops = match op {
            B::Add => [Add, WrappingAdd, WrappingAdd],
            B::Subtract => [Sub, WrappingSub, WrappingSub],
            B::Multiply => [Mul, WrappingMul, WrappingMul],
            B::Divide => [Div, SignedDiv, UnsignedDiv],
            B::Modulo if float => {
                let quotient = self.op(Div, &[a, b]);
                let whole = self.op(Trunc, &[quotient]);
                let product = self.op(Mul, &[whole, b]);
                return self.op(Sub, &[a, product]);
            }
            B::Modulo => [SignedRem, SignedRem, UnsignedRem],
            B::Equal => [Equal, SameBits, SameBits],
            B::Less => [Less, SignedLess, UnsignedLess],
            B::LessEqual if float => [LessEqual; 3],
            B::NotEqual | B::LessEqual => {
                let opposite = self.binary(
                    if op == B::NotEqual { B::Equal } else { B::Less },
                    kind,
                    b,
                    a,
                );
                return self.not(opposite);
            }
            B::Greater => return self.binary(B::Less, kind, b, a),
            B::GreaterEqual => return self.binary(B::LessEqual, kind, b, a),
            B::And | B::LogicalAnd => [And; 3],
            B::InclusiveOr | B::LogicalOr => [Or; 3],
            B::ExclusiveOr => [Xor; 3],
            B::ShiftLeft => [ShiftLeft; 3],
            B::ShiftRight => [SignedShiftRight, SignedShiftRight, UnsignedShiftRight],
        };
        self.op(by_kind(kind, ops), &[a, b])
    }

    pub(super) fn dot(&mut self, kind: ScalarKind, a: &[Id], b: &[Id]) -> Id {
        let products = each([a, b], |[a, b]| {
            self.binary(BinaryOperator::Multiply, kind, a, b)
        });
        products
            .into_iter()
            .reduce(|sum, product| self.binary(BinaryOperator::Add, kind, sum, product))
            .unwrap_or(ZERO)
    }

    fn convert(&mut self, a: Id, from: ScalarKind, to: ScalarKind) -> Id {
        use ScalarKind::{Bool, Float, Sint, Uint};
        match (from, to) {
            (Float, Sint) => self.op(Op::ToSigned, &[a]),
            (Float, Uint) => self.op(Op::ToUnsigned, &[a]),
            (Sint, Float) => self.op(Op::SignedToFloat, &[a]),
            (Uint, Float) => self.op(Op::UnsignedToFloat, &[a]),
            (Bool, Float) => self.with_float(Op::And, a, 1.0),
            (Bool, Sint | Uint) => self.with_word(Op::And, a, 1),
            (Float | Sint | Uint, Bool) => self.binary(BinaryOperator::NotEqual, from, a, ZERO),
            _ => a,
        }
    }
}

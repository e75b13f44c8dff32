//! Evaluates naga's expressions.

use super::operator::each;
use super::value::{Pointer, Value};
use super::{Frame, Lowering, Result, size_of, unsupported};
use crate::tape::graph::{Id, TRUE, ZERO};
use crate::tape::op::Op;
use naga::{
    BinaryOperator, Expression, Handle, ImageQuery, Literal, RelationalFunction, ScalarKind,
    TypeInner,
};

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
            TypeInner::Pointer { base, .. } => self.shader.size_of(base),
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
        self.effort += value.data().map_or(1, <[Id]>::len);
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

    fn scalar_or_zero(
        &mut self,
        frame: &mut Frame<'a>,
        handle: Option<Handle<Expression>>,
    ) -> Result<Id> {
        handle.map_or(Ok(ZERO), |handle| self.scalar(frame, handle))
    }

    pub(super) fn scalar(
        &mut self,
        frame: &mut Frame<'a>,
        handle: Handle<Expression>,
    ) -> Result<Id> {
        Ok(self.data(frame, handle)?[0])
    }

    /// The value of one of the module's own expressions.
    pub(super) fn global_expression(&mut self, handle: Handle<Expression>) -> Result<Vec<Id>> {
        self.construct(
            &self.shader.module.global_expressions[handle],
            Self::global_expression,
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
                self.global_expression(self.shader.module.constants[constant].init)?
            }
            Expression::ZeroValue(ty) => vec![ZERO; self.shader.size_of(ty)],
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
                let mut position = self.scalar(frame, index)?;
                if self.kind(frame, index)? == ScalarKind::Sint {
                    position = self.graph.op(Op::SignedMax, &[position, ZERO]);
                }
                return self.access(frame, handle, base, position);
            }
            Expression::Load { pointer } => {
                let pointer = self.value(frame, pointer)?;
                let size = self.size(frame, handle);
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
                let kind = self.kind(frame, expr)?;
                let data = self.data(frame, expr)?;
                each([&data], |[a]| self.graph.unary(op, kind, a))
            }
            Expression::Binary { op, left, right } => self.binary(frame, op, left, right)?,
            Expression::Select {
                condition,
                accept,
                reject,
            } => {
                let condition = self.data(frame, condition)?;
                let accept = self.data(frame, accept)?;
                let reject = self.data(frame, reject)?;
                each([&condition, &accept, &reject], |inputs| {
                    self.graph.op(Op::Select, &inputs)
                })
            }
            Expression::Relational { fun, argument } => {
                let op = match fun {
                    RelationalFunction::All => Op::And,
                    RelationalFunction::Any => Op::Or,
                    _ => return Err(unsupported()),
                };
                let booleans = self.data(frame, argument)?.into_iter();
                let combined = booleans.reduce(|a, b| self.graph.op(op, &[a, b]));
                vec![combined.ok_or_else(unsupported)?]
            }
            Expression::Math {
                fun,
                arg,
                arg1,
                arg2,
                arg3,
            } => {
                let mut arguments: [Vec<Id>; 4] = Default::default();
                let handles = [Some(arg), arg1, arg2, arg3].into_iter().flatten();
                for (data, argument) in arguments.iter_mut().zip(handles) {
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
                let from = self.kind(frame, expr)?;
                let data = self.data(frame, expr)?;
                each([&data], |[a]| self.graph.convert(a, from, kind))
            }
            Expression::ImageLoad {
                image,
                coordinate,
                level,
                array_index: None,
                ..
            } => {
                let image = self.value(frame, image)?;
                let coordinate = self.data(frame, coordinate)?;
                let level = self.scalar_or_zero(frame, level)?;
                self.load_texel(&image, &coordinate, level)?
            }
            Expression::ImageQuery { image, query } => {
                let image = self.value(frame, image)?;
                match query {
                    ImageQuery::Size { level } => {
                        let level = self.scalar_or_zero(frame, level)?;
                        self.image_size(&image, level)?.into()
                    }
                    ImageQuery::NumLevels => {
                        vec![self.graph.word(self.read(&image)?.sizes.len() as u32)]
                    }
                    _ => return Err(unsupported()),
                }
            }
            ref expression => self.construct(expression, |this, part| this.data(frame, part))?,
        }))
    }

    fn binary(
        &mut self,
        frame: &mut Frame<'a>,
        op: BinaryOperator,
        left: Handle<Expression>,
        right: Handle<Expression>,
    ) -> Result<Vec<Id>> {
        use TypeInner::{Matrix, Vector};
        let kind = self.kind(frame, left)?;
        let a = self.data(frame, left)?;
        let b = self.data(frame, right)?;
        // A product with a matrix sums along the dimension that its two sides share.
        let shared = match (self.type_of(frame, left), self.type_of(frame, right)) {
            (Matrix { columns, .. }, Matrix { .. } | Vector { .. }) => Some(*columns as usize),
            (Vector { size, .. }, Matrix { .. }) => Some(*size as usize),
            _ => None,
        };
        Ok(match (op, shared) {
            (BinaryOperator::Multiply, Some(shared)) => self.graph.product(kind, &a, &b, shared),
            _ => each([&a, &b], |[a, b]| self.graph.binary(op, kind, a, b)),
        })
    }
}

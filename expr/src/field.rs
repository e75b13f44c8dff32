//! An expression that is recorded once, and then sampled at many points in Rust.

use std::fmt;

use crate::error::BAD_EXPRESSION;
use crate::lower::Operand;
use crate::program::{InputId, Recorder, Target};
use crate::routine::Routine;
use crate::{Error, Expr, Functions, Type, Value};

const AXES: [&str; 3] = ["x", "y", "z"];

/// An expression of `x`, `y` and `z`, checked and folded once to be sampled at many points.
///
/// It gives the same bits as [`Expr::eval`]. With the feature `cranelift`, `compile` makes it native
/// code.
///
/// ```
/// use texgraph_expr::{Expr, Field, Functions, Value};
///
/// let sphere = Expr::parse("length(vec3(x, y, z)) - radius")?;
/// let radius = |name: &str| (name == "radius").then_some(Value::Float(1.0));
/// let field = Field::new(&sphere, &Functions::default(), radius).unwrap();
/// assert_eq!(field.sample_2d([3.0, 4.0]), Value::Float(4.0));
/// assert_eq!(field.sample_3d([1.0, 2.0, 2.0]), Value::Float(2.0));
/// # Ok::<(), texgraph_expr::Error>(())
/// ```
#[derive(Clone)]
pub struct Field {
    routine: Routine,
    /// A value for each variable, for the samples that are given none.
    zeros: Vec<Value>,
}

impl Field {
    /// `values` binds every name other than `x`, `y` and `z`, for the life of the field.
    pub fn new(
        expr: &Expr,
        functions: &Functions,
        values: impl FnMut(&str) -> Option<Value>,
    ) -> Result<Self, Vec<Error>> {
        Self::with_variables(expr, functions, &[], values)
    }

    /// A field with further names, such as `time`, that are given a value at each
    /// [`sample`](Self::sample). `values` binds the rest.
    ///
    /// ```
    /// use texgraph_expr::{Expr, Field, Functions, Type, Value};
    ///
    /// let drift = Expr::parse("x - time")?;
    /// let variables = [("time", Type::Float)];
    /// let field = Field::with_variables(&drift, &Functions::default(), &variables, |_| None).unwrap();
    /// assert_eq!(field.sample([3.0, 0.0], &[0.5.into()])?, Value::Float(2.5));
    /// # Ok::<(), texgraph_expr::Error>(())
    /// ```
    pub fn with_variables(
        expr: &Expr,
        functions: &Functions,
        variables: &[(&str, Type)],
        mut values: impl FnMut(&str) -> Option<Value>,
    ) -> Result<Self, Vec<Error>> {
        if let Some((axis, _)) = variables.iter().find(|(name, _)| AXES.contains(name)) {
            let message =
                format!("`{axis}` is a coordinate of the point, and cannot be a variable");
            return Err(vec![Error::new(BAD_EXPRESSION, message, 0..0)]);
        }
        let recorder = Recorder::new(Target::Rust);
        let point = recorder.input(InputId(variables.len()), Type::Vec3);
        let program = recorder.record_function(expr, functions, variables, |name| {
            match AXES.iter().position(|&axis| axis == name) {
                Some(axis) => Some(Operand::single(point.lanes()[axis])),
                None => values(name).map(|value| Operand::constant(&recorder, &value)),
            }
        })?;
        let zeros = variables.iter().map(|&(_, ty)| Value::from_fn(ty, |_| 0.0));
        Ok(Self {
            routine: Routine::new(program, functions, variables),
            zeros: zeros.collect(),
        })
    }

    /// The same field as native code, which gives the same bits. It needs the feature `cranelift`.
    ///
    /// It fails with `limit` past 10,000 operations, and with `unsupported` where Cranelift cannot
    /// make or run code. `self` works all the same.
    #[cfg(feature = "cranelift")]
    pub fn compile(&self) -> Result<Self, Vec<Error>> {
        Ok(Self {
            routine: self.routine.clone().compile()?,
            zeros: self.zeros.clone(),
        })
    }

    /// The type of every sample.
    pub fn result_type(&self) -> Type {
        self.routine.program.result.ty
    }

    /// The value at a point, given one for each variable in order. It fails only if those are not
    /// of the variables' number and types.
    #[inline(always)]
    pub fn sample(&self, point: impl Point, variables: &[Value]) -> Result<Value, Error> {
        self.routine.run(point.coordinates(), variables)
    }

    /// The value at a point of the plane where `z` is 0, with any variables at 0.
    #[inline(always)]
    pub fn sample_2d(&self, point: [f32; 2]) -> Value {
        self.sample_3d(point.coordinates())
    }

    /// The value at a point, with any variables at 0.
    #[inline(always)]
    pub fn sample_3d(&self, point: [f32; 3]) -> Value {
        // The zeros always fit.
        let sample = self.routine.run(point, &self.zeros);
        sample.unwrap_or(Value::Float(f32::NAN))
    }
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Field")
            .field("result_type", &self.result_type())
            .finish_non_exhaustive()
    }
}

/// Where a [`Field`] is sampled: an array of two or three `f32`, or with the feature `glam` one of
/// its vectors.
pub trait Point {
    /// Its `x`, `y` and `z`. In the plane, `z` is 0.
    fn coordinates(self) -> [f32; 3];
}

impl Point for [f32; 2] {
    #[inline]
    fn coordinates(self) -> [f32; 3] {
        [self[0], self[1], 0.0]
    }
}

impl Point for [f32; 3] {
    #[inline]
    fn coordinates(self) -> [f32; 3] {
        self
    }
}

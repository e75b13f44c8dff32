//! Values whose numbers need not be `f32`, and their types.

use std::fmt;

use crate::value::{first, matrix, vector};
use crate::{Type, Value};

/// The type of each number in a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Element {
    /// `bool`.
    Bool,
    /// `i32`.
    I32,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
}

impl Element {
    /// The type of a value that holds these in some shape. [`Type::Float`] is a single one.
    pub fn shaped(self, shape: Type) -> ValueType {
        ValueType {
            element: self,
            shape,
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "bool",
            Self::I32 => "i32",
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}

/// The type of a [`TypedValue`]. A matrix holds only fractions.
///
/// ```
/// use texgraph_expr::Type;
/// use texgraph_expr::typed::{Element, ValueType};
///
/// assert_eq!(Element::Bool.shaped(Type::Vec3).to_string(), "vec3<bool>");
/// assert_eq!(ValueType::from(Element::I32).to_string(), "i32");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueType {
    /// What it holds.
    pub element: Element,
    /// How many, and how they are arranged.
    pub shape: Type,
}

impl From<Element> for ValueType {
    fn from(element: Element) -> Self {
        element.shaped(Type::Float)
    }
}

impl From<Type> for ValueType {
    fn from(shape: Type) -> Self {
        Element::F32.shaped(shape)
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.shape {
            Type::Float => self.element.fmt(f),
            shape => write!(f, "{shape}<{}>", self.element),
        }
    }
}

/// Declares [`TypedValue`] from rows of the form `Variant(contents) = element shape reader`.
macro_rules! typed_values {
    ($($variant:ident($contents:ty) = $element:ident $shape:ident $read:ident;)*) => {
        /// What a name is bound to in [`Expr::eval_typed`](crate::Expr::eval_typed), and what that
        /// gives. Each variant's contents convert to it with `into`.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum TypedValue {
            /// A number, a vector or a matrix of `f32`.
            F32(Value),
            $(
                #[doc = concat!("A `", stringify!($contents), "`.")]
                $variant($contents),
            )*
        }

        impl TypedValue {
            /// Its type.
            pub fn value_type(&self) -> ValueType {
                match self {
                    Self::F32(value) => value.value_type().into(),
                    $(Self::$variant(_) => Element::$element.shaped(Type::$shape),)*
                }
            }

            /// Its numbers, exactly, and column by column for a matrix. `true` is 1.
            pub fn to_numbers(&self) -> Vec<f64> {
                match self {
                    Self::F32(value) => value.as_slice().iter().copied().map(f64::from).collect(),
                    $(Self::$variant(contents) => contents.flatten(),)*
                }
            }

            pub(super) fn from_numbers(ty: ValueType, numbers: &[f64]) -> Self {
                match (ty.element, ty.shape) {
                    $((Element::$element, Type::$shape) => {
                        Self::$variant($read(&convert_all(numbers)))
                    })*
                    _ => Self::F32(Value::from_fn(ty.shape, |lane| numbers[lane] as f32)),
                }
            }
        }

        $(impl From<$contents> for TypedValue {
            fn from(contents: $contents) -> Self {
                Self::$variant(contents)
            }
        })*
    };
}

typed_values! {
    Bool(bool) = Bool Float first;
    BVec2([bool; 2]) = Bool Vec2 vector;
    BVec3([bool; 3]) = Bool Vec3 vector;
    BVec4([bool; 4]) = Bool Vec4 vector;
    I32(i32) = I32 Float first;
    IVec2([i32; 2]) = I32 Vec2 vector;
    IVec3([i32; 3]) = I32 Vec3 vector;
    IVec4([i32; 4]) = I32 Vec4 vector;
    F64(f64) = F64 Float first;
    DVec2([f64; 2]) = F64 Vec2 vector;
    DVec3([f64; 3]) = F64 Vec3 vector;
    DVec4([f64; 4]) = F64 Vec4 vector;
    DMat2([[f64; 2]; 2]) = F64 Mat2 matrix;
    DMat3([[f64; 3]; 3]) = F64 Mat3 matrix;
    DMat4([[f64; 4]; 4]) = F64 Mat4 matrix;
}

impl<T: Into<Value>> From<T> for TypedValue {
    fn from(value: T) -> Self {
        Self::F32(value.into())
    }
}

/// A number, or an array of them to any depth.
trait Flatten {
    fn flatten(&self) -> Vec<f64>;
}

impl<T: Number> Flatten for T {
    fn flatten(&self) -> Vec<f64> {
        vec![(*self).into()]
    }
}

impl<T: Flatten, const LENGTH: usize> Flatten for [T; LENGTH] {
    fn flatten(&self) -> Vec<f64> {
        self.iter().flat_map(T::flatten).collect()
    }
}

/// The Rust type of an element.
trait Number: Copy + Into<f64> {
    fn from_exact(number: f64) -> Self;
}

impl Number for bool {
    fn from_exact(number: f64) -> Self {
        number != 0.0
    }
}

impl Number for i32 {
    fn from_exact(number: f64) -> Self {
        number as Self
    }
}

impl Number for f64 {
    fn from_exact(number: f64) -> Self {
        number
    }
}

fn convert_all<T: Number>(numbers: &[f64]) -> Vec<T> {
    numbers.iter().copied().map(T::from_exact).collect()
}

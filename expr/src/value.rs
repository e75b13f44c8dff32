//! The values of the language, and their types.

use std::fmt;

/// The type of a [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// One number.
    Float,
    /// Two numbers.
    Vec2,
    /// Three numbers.
    Vec3,
    /// Four numbers.
    Vec4,
    /// A 2 by 2 matrix.
    Mat2,
    /// A 3 by 3 matrix.
    Mat3,
    /// A 4 by 4 matrix.
    Mat4,
}

impl Type {
    /// The type as WGSL spells it, such as `vec2f`.
    pub fn wgsl(self) -> &'static str {
        match self {
            Self::Float => "f32",
            Self::Vec2 => "vec2f",
            Self::Vec3 => "vec3f",
            Self::Vec4 => "vec4f",
            Self::Mat2 => "mat2x2f",
            Self::Mat3 => "mat3x3f",
            Self::Mat4 => "mat4x4f",
        }
    }

    /// The number or the vector that has this many lanes, for one to four.
    pub fn of_lanes(lanes: usize) -> Option<Self> {
        (1..=4).contains(&lanes).then(|| Self::vector(lanes))
    }

    /// Like [`of_lanes`](Self::of_lanes), for a count that is known to be in range.
    pub(crate) fn vector(lanes: usize) -> Self {
        match lanes {
            ..=1 => Self::Float,
            2 => Self::Vec2,
            3 => Self::Vec3,
            _ => Self::Vec4,
        }
    }

    /// Whether it is one of the matrices.
    pub fn is_matrix(self) -> bool {
        matches!(self, Self::Mat2 | Self::Mat3 | Self::Mat4)
    }

    /// The length of a vector, or of a matrix's column.
    pub(crate) fn side(self) -> usize {
        match self {
            Self::Float => 1,
            Self::Vec2 | Self::Mat2 => 2,
            Self::Vec3 | Self::Mat3 => 3,
            Self::Vec4 | Self::Mat4 => 4,
        }
    }

    /// How many numbers it holds.
    pub(crate) fn lanes(self) -> usize {
        if self.is_matrix() {
            self.side() * self.side()
        } else {
            self.side()
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Float => f.write_str("number"),
            matrix if matrix.is_matrix() => write!(f, "mat{}", matrix.side()),
            vector => write!(f, "vec{}", vector.side()),
        }
    }
}

/// What a name is bound to, and what an expression gives. A matrix is an array of columns.
///
/// ```
/// use texgraph_expr::{Type, Value};
///
/// let value = Value::from([1.0, 0.5]);
/// assert_eq!((value.value_type(), value.as_slice()), (Type::Vec2, &[1.0, 0.5][..]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// One number.
    Float(f32),
    /// Two numbers.
    Vec2([f32; 2]),
    /// Three numbers.
    Vec3([f32; 3]),
    /// Four numbers.
    Vec4([f32; 4]),
    /// A 2 by 2 matrix.
    Mat2([[f32; 2]; 2]),
    /// A 3 by 3 matrix.
    Mat3([[f32; 3]; 3]),
    /// A 4 by 4 matrix.
    Mat4([[f32; 4]; 4]),
}

impl Value {
    /// A number or a vector, for one to four numbers.
    pub fn from_slice(numbers: &[f32]) -> Option<Self> {
        let ty = Type::of_lanes(numbers.len())?;
        Some(Self::from_fn(ty, |lane| numbers[lane]))
    }

    /// Its type.
    #[inline]
    pub fn value_type(&self) -> Type {
        match self {
            Self::Float(_) => Type::Float,
            Self::Vec2(_) => Type::Vec2,
            Self::Vec3(_) => Type::Vec3,
            Self::Vec4(_) => Type::Vec4,
            Self::Mat2(_) => Type::Mat2,
            Self::Mat3(_) => Type::Mat3,
            Self::Mat4(_) => Type::Mat4,
        }
    }

    /// Its numbers, column by column for a matrix.
    #[inline]
    pub fn as_slice(&self) -> &[f32] {
        match self {
            Self::Float(number) => std::slice::from_ref(number),
            Self::Vec2(lanes) => lanes,
            Self::Vec3(lanes) => lanes,
            Self::Vec4(lanes) => lanes,
            Self::Mat2(columns) => columns.as_flattened(),
            Self::Mat3(columns) => columns.as_flattened(),
            Self::Mat4(columns) => columns.as_flattened(),
        }
    }

    /// Its numbers as a Rust type, if that is of the same type.
    ///
    /// ```
    /// let value = texgraph_expr::Value::Vec2([1.0, 0.5]);
    /// assert_eq!(value.get::<[f32; 2]>(), Some([1.0, 0.5]));
    /// assert_eq!(value.get::<f32>(), None);
    /// ```
    #[inline]
    pub fn get<T: RustValue>(&self) -> Option<T> {
        (self.value_type() == T::TYPE).then(|| T::from_numbers(self.as_slice()))
    }

    #[inline]
    pub(crate) fn from_fn(ty: Type, lane: impl Fn(usize) -> f32) -> Self {
        use std::array::from_fn;
        match ty {
            Type::Float => Self::Float(lane(0)),
            Type::Vec2 => Self::Vec2(from_fn(lane)),
            Type::Vec3 => Self::Vec3(from_fn(lane)),
            Type::Vec4 => Self::Vec4(from_fn(lane)),
            Type::Mat2 => Self::Mat2(from_fn(|column| from_fn(|row| lane(column * 2 + row)))),
            Type::Mat3 => Self::Mat3(from_fn(|column| from_fn(|row| lane(column * 3 + row)))),
            Type::Mat4 => Self::Mat4(from_fn(|column| from_fn(|row| lane(column * 4 + row)))),
        }
    }
}

/// A Rust type that holds the values of one [`Type`]: `f32`, an array, or with the feature `glam`
/// one of its vectors or matrices.
pub trait RustValue: Into<Value> {
    /// The type of every value that it converts to.
    const TYPE: Type;

    /// Makes one from as many numbers as its type holds, column by column for a matrix.
    fn from_numbers(numbers: &[f32]) -> Self;
}

macro_rules! conversions {
    ($($variant:ident($contents:ty) = $from_numbers:expr;)*) => {$(
        impl From<$contents> for Value {
            #[inline]
            fn from(contents: $contents) -> Self {
                Self::$variant(contents)
            }
        }

        impl RustValue for $contents {
            const TYPE: Type = Type::$variant;

            #[inline]
            fn from_numbers(numbers: &[f32]) -> Self {
                $from_numbers(numbers)
            }
        }
    )*};
}

conversions! {
    Float(f32) = first;
    Vec2([f32; 2]) = vector;
    Vec3([f32; 3]) = vector;
    Vec4([f32; 4]) = vector;
    Mat2([[f32; 2]; 2]) = matrix;
    Mat3([[f32; 3]; 3]) = matrix;
    Mat4([[f32; 4]; 4]) = matrix;
}

#[inline]
pub(crate) fn first<T: Copy>(numbers: &[T]) -> T {
    numbers[0]
}

#[inline]
pub(crate) fn vector<T: Copy, const SIDE: usize>(numbers: &[T]) -> [T; SIDE] {
    std::array::from_fn(|lane| numbers[lane])
}

#[inline]
pub(crate) fn matrix<T: Copy, const SIDE: usize>(numbers: &[T]) -> [[T; SIDE]; SIDE] {
    std::array::from_fn(|column| vector(&numbers[column * SIDE..]))
}

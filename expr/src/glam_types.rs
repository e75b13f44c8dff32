//! Lets `glam`'s vectors and matrices stand wherever arrays do.

use glam::{Mat2, Mat3, Mat3A, Mat4, Vec2, Vec3, Vec3A, Vec4};

use crate::{Point, RustValue, Type, Value};

/// Takes rows of the form `glam's type = our variant, its method to an array, and from a slice`.
macro_rules! values {
    ($($glam:ident = $variant:ident, $to_array:ident, $from_slice:ident;)*) => {$(
        impl From<$glam> for Value {
            #[inline]
            fn from(value: $glam) -> Self {
                Self::$variant(value.$to_array())
            }
        }

        impl RustValue for $glam {
            const TYPE: Type = Type::$variant;

            #[inline]
            fn from_numbers(numbers: &[f32]) -> Self {
                Self::$from_slice(numbers)
            }
        }
    )*};
}

values! {
    Vec2 = Vec2, to_array, from_slice;
    Vec3 = Vec3, to_array, from_slice;
    Vec3A = Vec3, to_array, from_slice;
    Vec4 = Vec4, to_array, from_slice;
    Mat2 = Mat2, to_cols_array_2d, from_cols_slice;
    Mat3 = Mat3, to_cols_array_2d, from_cols_slice;
    Mat3A = Mat3, to_cols_array_2d, from_cols_slice;
    Mat4 = Mat4, to_cols_array_2d, from_cols_slice;
}

macro_rules! points {
    ($($glam:ident)*) => {$(
        impl Point for $glam {
            #[inline]
            fn coordinates(self) -> [f32; 3] {
                self.to_array().coordinates()
            }
        }
    )*};
}

points!(Vec2 Vec3 Vec3A);

//! The names and shapes of the standard functions. Their meanings are in `lower`.

use crate::Type;

/// A standard function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Builtin {
    Scalar(ScalarFunction),
    Construct(Type),
    Dot,
    Cross,
    Length,
    Distance,
    Normalize,
    Color,
    Luminance,
    Hash,
    Any,
    All,
}

/// Declares [`ScalarFunction`] from rows of the form `Variant(argument count) = "name" | "alias"`.
macro_rules! scalar_functions {
    ($($variant:ident($count:literal) = $($name:literal)|+,)*) => {
        /// A function of single numbers, which works lane by lane on vectors.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum ScalarFunction {
            $($variant),*
        }

        impl ScalarFunction {
            const NAMES: &[(&str, Self)] = &[$($(($name, Self::$variant)),+),*];

            fn argument_count(self) -> usize {
                match self {
                    $(Self::$variant => $count),*
                }
            }
        }
    };
}

scalar_functions! {
    Pi(0) = "pi",
    Tau(0) = "tau",
    E(0) = "e",
    Sin(1) = "sin",
    Cos(1) = "cos",
    Tan(1) = "tan",
    Asin(1) = "asin",
    Acos(1) = "acos",
    Atan(1) = "atan",
    Atan2(2) = "atan2",
    Sinh(1) = "sinh",
    Cosh(1) = "cosh",
    Tanh(1) = "tanh",
    Exp(1) = "exp",
    Exp2(1) = "exp2",
    Log(1) = "log" | "ln",
    Log2(1) = "log2",
    Log10(1) = "log10",
    Pow(2) = "pow",
    Sqrt(1) = "sqrt",
    InverseSqrt(1) = "inversesqrt",
    Abs(1) = "abs",
    Sign(1) = "sign",
    Floor(1) = "floor",
    Ceil(1) = "ceil",
    Round(1) = "round",
    Trunc(1) = "trunc",
    Fract(1) = "fract",
    Min(2) = "min",
    Max(2) = "max",
    Clamp(3) = "clamp",
    Saturate(1) = "saturate",
    Mix(3) = "mix" | "lerp",
    Step(2) = "step",
    Smoothstep(3) = "smoothstep",
    InverseLerp(3) = "inverse_lerp",
    Remap(5) = "remap",
    Noise(2) = "noise",
    Perlin(2) = "perlin",
    Simplex(2) = "simplex",
    Perlin3(3) = "perlin3",
    Simplex3(3) = "simplex3",
    Fbm(3) = "fbm",
}

impl Builtin {
    /// Every name, with the function that it stands for.
    pub(crate) fn all() -> impl Iterator<Item = (&'static str, Self)> {
        const OTHERS: &[(&str, Builtin)] = &[
            ("vec2", Builtin::Construct(Type::Vec2)),
            ("vec3", Builtin::Construct(Type::Vec3)),
            ("vec4", Builtin::Construct(Type::Vec4)),
            ("mat2", Builtin::Construct(Type::Mat2)),
            ("mat3", Builtin::Construct(Type::Mat3)),
            ("mat4", Builtin::Construct(Type::Mat4)),
            ("dot", Builtin::Dot),
            ("cross", Builtin::Cross),
            ("length", Builtin::Length),
            ("distance", Builtin::Distance),
            ("normalize", Builtin::Normalize),
            ("color", Builtin::Color),
            ("luminance", Builtin::Luminance),
            ("hash", Builtin::Hash),
            ("any", Builtin::Any),
            ("all", Builtin::All),
        ];
        let scalars = ScalarFunction::NAMES
            .iter()
            .map(|&(name, function)| (name, Self::Scalar(function)));
        scalars.chain(OTHERS.iter().copied())
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        let (_, builtin) = Self::all().find(|(known, _)| *known == name)?;
        Some(builtin)
    }

    /// Whether no host may register its name. That holds only for the functions of the first
    /// release. A host may have had a later one's name first, so the host's function wins.
    pub(crate) fn is_reserved(self) -> bool {
        !matches!(
            self,
            Self::Color | Self::Luminance | Self::Hash | Self::Any | Self::All
        )
    }

    /// How many arguments it takes. One that gathers its arguments' lanes has no fixed count.
    pub(crate) fn argument_count(self) -> Option<usize> {
        match self {
            Self::Scalar(function) => Some(function.argument_count()),
            Self::Construct(_) | Self::Color | Self::Hash => None,
            Self::Length | Self::Normalize | Self::Luminance | Self::Any | Self::All => Some(1),
            Self::Dot | Self::Cross | Self::Distance => Some(2),
        }
    }
}

/// What a name means when neither `let` nor the caller binds it.
pub(crate) fn constant(name: &str) -> Option<f64> {
    match name {
        "pi" => Some(std::f64::consts::PI),
        "tau" => Some(std::f64::consts::TAU),
        _ => None,
    }
}

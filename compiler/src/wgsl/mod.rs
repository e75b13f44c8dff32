//! Kernels as WGSL functions, and passes made of them.
//!
//! [`Function::build`] turns one kernel into one checked function, and [`write_pass`] pastes such
//! functions into the shader of a pass. A kernel is checked once, alone, so a pass needs no check.
//!
//! | Stage of a kernel | Modules |
//! |---|---|
//! | Its text is bounded before naga sees it | [`tokens`], [`kernel_text`], [`extent`] |
//! | It is written as a function | [`specialisation`], [`writer`], [`prelude`], [`edges`] |
//! | naga checks that | [`check`], [`error`] |
//! | Our own rules are checked on naga's module | [`measure`], [`stops`], [`portable`] |
//! | Its calls of `sin`, `cos` and `tan` become the prelude's | [`angles`] |

mod angles;
mod check;
mod edges;
mod error;
mod extent;
mod function;
mod kernel_text;
mod measure;
mod pass;
mod portable;
mod prelude;
mod specialisation;
mod stops;
mod tokens;
mod writer;

pub(crate) use check::validate;
pub(crate) use error::WgslError;
pub(crate) use function::Function;
pub(crate) use pass::{Call, write_pass};
pub use prelude::PRELUDE;
pub(crate) use specialisation::{Specialisation, port_kind};
pub use tokens::wgsl_names;

use texgraph_graph_model::Kind;

/// The WGSL type of a port. `Any` has been settled before this is asked.
fn type_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Vec2 => "vec2f",
        Kind::Vec3 => "vec3f",
        Kind::Vec4 | Kind::Color => "vec4f",
        Kind::Int | Kind::Choice => "i32",
        Kind::Bool => "bool",
        Kind::Gradient | Kind::Curve => "Stops",
        _ => "f32",
    }
}

/// The swizzle that takes a kind's channels from a texel.
fn swizzle_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Float => ".x",
        Kind::Vec2 => ".xy",
        Kind::Vec3 => ".xyz",
        _ => "",
    }
}

/// `value` of one kind as another. It also widens any kind to a texel, and fills a `Vec4` from a
/// `Float`.
fn convert(value: &str, from: Kind, to: Kind) -> String {
    match (from, to) {
        _ if from.channels() == to.channels() => value.into(),
        (Kind::Float, Kind::Color) => format!("vec4f(vec3f({value}), 1.0)"),
        (Kind::Float, _) => format!("{}({value})", type_of(to)),
        (Kind::Vec2, _) => format!("vec4f({value}, 0.0, 1.0)"),
        (Kind::Vec3, _) => format!("vec4f({value}, 1.0)"),
        _ => format!("{value}{}", swizzle_of(to)),
    }
}

fn declare_uniforms(rows: usize) -> String {
    format!("@group(0) @binding(0) var<uniform> tg_uniforms: array<vec4u, {rows}>;\n")
}

//! Kernels as WGSL functions, and passes made of them.

mod check;
mod extent;
mod function;
mod pass;
mod portable;
mod prelude;
mod stops;
mod tokens;

pub(crate) use check::validate;
pub(crate) use function::{Function, Specialisation};
pub(crate) use pass::{Band, Call, write_pass};
pub use prelude::PRELUDE;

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
    ["", ".x", ".xy", ".xyz", ""][kind.channels().unwrap_or(0)]
}

/// `value` of one kind as another. It also widens any kind to a texel, and fills a `Vec4` from a `Float`.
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

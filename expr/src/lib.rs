//! Typed maths expressions with one meaning in Rust and in WGSL.
//!
//! ```
//! use texgraph_expr::{Expr, Functions, Type, Value};
//!
//! let functions = Functions::default();
//! let expr = Expr::parse("length(p) * (1 + 1)")?;
//!
//! let value = expr.eval(&functions, |name| (name == "p").then_some(Value::Vec2([3.0, 4.0])));
//! assert_eq!(value, Ok(Value::Float(10.0)));
//!
//! let wgsl = expr.to_wgsl(&functions, |_| Some((Type::Vec2, "place".to_owned()))).unwrap();
//! assert!(wgsl.statements().contains("place.x * place.x"));
//! # Ok::<(), texgraph_expr::Error>(())
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `cranelift` | Native code, from `Expr::compile` and `Field::compile` |
//! | `lua` | Lua source, from `Expr::to_lua` |
//! | `glam` | `glam`'s vectors and matrices as values and points |

// The stages, in order:
//
// 1. `syntax` parses text to a flat tree, and `build` and `macros` make the same tree from Rust.
// 2. `check` gives the tree a type.
// 3. `lower` spells every operator and function as scalar `operation`s, for any machine. Some
//    compute them, for `Expr::eval` and for `typed`. Another records a `program`.
// 4. Each back end takes a program. `wgsl` and `lua` print it, `routine` interprets it, and `native`
//    compiles it.

pub mod build;
mod builtin;
mod check;
pub mod dew;
mod error;
mod expr;
mod field;
mod fold;
mod functions;
#[cfg(feature = "glam")]
mod glam_types;
mod lower;
#[cfg(feature = "lua")]
mod lua;
mod macros;
#[cfg(feature = "cranelift")]
mod native;
mod operation;
mod program;
mod routine;
mod syntax;
pub mod tagged;
mod trace;
pub mod tree;
pub mod typed;
mod value;
mod wgsl;

pub use error::Error;
pub use expr::Expr;
pub use field::{Field, Point};
pub use fold::Known;
pub use functions::{Closure, Function, Functions};
#[cfg(feature = "lua")]
pub use lua::Lua;
#[doc(hidden)]
pub use macros::Comparison;
#[cfg(feature = "cranelift")]
pub use native::NativeExpr;
pub use rhizome_dew_scalar::ScalarFn;
#[doc(hidden)]
pub use trace::{Effect, LaneFact};
pub use value::{RustValue, Type, Value};
pub use wgsl::Wgsl;

// The files are links to the manual, which packaging replaces with copies.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Manual;

#[cfg(all(
    doctest,
    feature = "cranelift",
    feature = "glam",
    feature = "test-with-mlua"
))]
#[doc = include_str!("../BACK_ENDS.md")]
struct BackEndsManual;

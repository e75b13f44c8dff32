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

// The stages, in order:
//
// 1. `syntax` parses text to a flat tree, and `build` and `macros` make the same tree from Rust.
// 2. `check` gives the tree a type.
// 3. `lower` spells every operator and function as scalar `operation`s, for either of two machines.
//    One computes them, for `Expr::eval`. The other records a `program`.
// 4. `wgsl` prints a program, and `field` runs one.

pub mod build;
mod builtin;
mod check;
pub mod dew;
mod error;
mod expr;
mod field;
mod fold;
mod functions;
mod lower;
mod macros;
mod operation;
mod program;
mod syntax;
pub mod tagged;
mod trace;
pub mod tree;
pub mod typed;
mod value;
mod wgsl;

pub use error::Error;
pub use expr::Expr;
pub use field::Field;
pub use fold::Known;
pub use functions::{Closure, Function, Functions};
#[doc(hidden)]
pub use macros::Comparison;
pub use rhizome_dew_scalar::ScalarFn;
#[doc(hidden)]
pub use trace::{Effect, LaneFact};
pub use value::{RustValue, Type, Value};
pub use wgsl::Wgsl;

// The file is a link to the manual, which packaging replaces with a copy.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Manual;

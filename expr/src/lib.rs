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

// Text becomes a flat tree in `syntax`, and `check` types it. `lower` then spells every operator and function as
// scalar operations, once, for two machines: one computes them, and the other records a `Program` to print as WGSL.
pub mod build;
mod builtin;
mod check;
mod error;
mod expr;
mod field;
mod functions;
mod lower;
mod macros;
mod operation;
mod program;
mod syntax;
mod trace;
mod value;
mod wgsl;

pub use error::Error;
pub use expr::Expr;
pub use field::Field;
pub use functions::Functions;
#[doc(hidden)]
pub use macros::Comparison;
pub use rhizome_dew_scalar::ScalarFn;
#[doc(hidden)]
pub use trace::{Effect, LaneFact};
pub use value::{Type, Value};
pub use wgsl::Wgsl;

// The file is a link to the manual, which packaging replaces with a copy.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Manual;

//! The resolvers that come with texgraph. They use nothing that a host's own resolver could not.
//!
//! | Resolver | Key | Value |
//! |---|---|---|
//! | [`Expressions`] | `"=radius"` | `"Amount * 0.5"` |
//! | [`Variation`] | `"~radius"` | `(0.1, 0.3)` |
//! | [`Pictures`] | `"pic:mask"` | `"dirt.png"` |
//! | [`Tokens`] | `"@tint"` | `"rust"` |
//!
//! ```
//! use texgraph_resolvers::{Chain, Expressions, Variation};
//!
//! let resolver = Chain::default().with(Expressions::default()).with(Variation::default());
//! ```

mod chain;
mod expressions;
mod pictures;
mod tokens;
mod variation;

pub use chain::Chain;
pub use expressions::Expressions;
pub use pictures::Pictures;
pub use tokens::Tokens;
pub use variation::Variation;

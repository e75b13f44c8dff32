//! Inlines sub-graphs, asking resolvers what ports are worth.
//!
//! This is the only crate that knows that sub-graphs exist. [`flatten`] gives a flat graph and its
//! [`Origins`], which turn whatever a later stage says about a flat node into a diagnostic about a
//! node that the author can select.
//!
//! The modules, in the order that a graph passes through them:
//!
//! 1. `link` reads each graph once, however often it is used, into a `template`. It asks `types`
//!    what each node's type stands for.
//! 2. `expand` walks every instance of every template and writes the flat nodes. It asks resolvers
//!    through `seam`, and has nodes evaluated through `folder`.
//! 3. `origins` is what the walk leaves behind: the way back from flat nodes to written ones.
//! 4. `unparse` turns a flat graph into one that can be saved.

mod common_ports;
mod cost;
mod expand;
mod flattened;
mod folder;
mod ids;
mod link;
mod options;
mod origins;
mod seam;
mod template;
mod types;
mod unparse;

pub use expand::{flatten, flatten_and_fold};
pub use flattened::Flattened;
pub use folder::Folder;
pub use options::FlattenOptions;
pub use origins::{Origins, ResolvedNode};
pub use seam::{Answer, Answers, Claim, MockScope, Setting, SubGraphScope, SubGraphValues};
pub use types::TypeSearch;

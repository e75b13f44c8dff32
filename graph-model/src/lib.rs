//! Texture graphs, their values and diagnostics, and their file format.
//!
//! Everything that is read remembers where it was written, so that a diagnostic can point there and
//! a save can leave the rest of the file alone.
//!
//! A file's bytes become a [`Source`], `syntax` parses that into a [`Ron`] tree, and `read` makes a
//! [`Graph`] of the tree. `write` goes the other way. A [`FlatGraph`] is what the flattener makes
//! of a graph, and is defined here so that the compiler need not depend on the flattener.
//!
//! ```
//! use texgraph_graph_model::Graph;
//!
//! let mut graph = Graph::parse("Graph(seed: 7) // Lucky.").unwrap();
//! graph.seed = 8;
//! assert_eq!(graph.to_ron(), "Graph(seed: 8) // Lucky.");
//! ```

mod code;
mod colour;
mod convert;
mod diagnostic;
mod edges;
mod files;
mod flat;
mod graph;
mod import;
mod input_set;
mod material;
mod node_type;
mod port;
mod read;
mod rules;
mod seeds;
mod source;
mod suggest;
mod syntax;
#[doc(hidden)]
pub mod table;
mod value;
mod write;

pub use code::Code;
pub use convert::wrong_kind;
pub use diagnostic::{Diagnostic, Severity};
pub use edges::Edges;
pub use files::{DiskFiles, Files, MemoryFiles, WriteFiles, is_file_type, resolve_path};
pub use flat::{FlatDiagnostic, FlatGraph, FlatNode, FlatNodeId, Operand, Round, Work};
pub use graph::{Endpoint, Graph, Kernel, Node, StarWire};
pub use import::{ForeignFile, Importer, Importers};
pub use indexmap::IndexMap;
#[doc(hidden)]
pub use input_set::InputSet;
pub use material::{Material, is_tile_set, tile_path};
pub use node_type::{Builtin, Catalog, NodeType, Primitive};
pub use port::{Port, Unit};
#[doc(hidden)]
pub use read::Reader;
pub use seeds::Seeds;
pub use source::{Name, Source, Span};
pub use suggest::did_you_mean;
pub use syntax::{Ron, RonData};
pub use value::{Kind, Value};

/// The newest version of the file format that this build reads.
pub const FORMAT_VERSION: i64 = 1;
/// The longest side, in texels, of any image.
pub const MAX_SIDE: u32 = 16_384;
/// The size of the largest graph file, in bytes.
pub const MAX_FILE_BYTES: usize = 64 << 20;

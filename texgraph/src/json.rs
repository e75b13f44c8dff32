//! One JSON form for graphs, edits, options, node types, port values and diagnostics.
//!
//! It is for hosts in other languages. A [`Service`] answers named calls, whose arguments and
//! replies are JSON, with texels and files beside them as bytes. A [`Resolver`] puts the host's own
//! function behind a prefix of keys. [`SCHEMA`] describes every shape.
//!
//! ```
//! use texgraph::{Config, Progress, json::Service};
//!
//! let mut service = Service::new(r#"{"backend": "cpu"}"#, Config::default())?;
//! let arguments = r#"{
//!     "graph": {"json": {
//!         "nodes": {"ramp": {"type": "expr", "values": {"code": "x"}}},
//!         "outputs": {"height": "ramp"}
//!     }},
//!     "options": {"size": [2, 1]}
//! }"#;
//! let mut reply = service.call("render", arguments, &[], &Progress::default())?;
//! assert_eq!(reply.json["images"][0]["name"], "height");
//! let texels = reply.buffers.remove(0).into_bytes();
//! assert_eq!(texels, [0.25_f32, 0.75].map(f32::to_ne_bytes).concat());
//! # Ok::<(), texgraph::json::Failure>(())
//! ```

mod bake;
mod describe;
mod documents;
mod edits;
mod graph;
mod options;
mod project;
mod render;
mod reply;
mod request;
mod resolver;
mod service;
mod settings;
mod value;

pub use describe::{node_costs, node_type, port, port_value, seam, written_file};
pub use graph::{graph, read_graph};
pub use reply::{Buffer, Failure, Reply};
pub use resolver::Resolver;
pub use serde_json::Value as Json;
pub use service::Service;

/// The JSON Schema of every shape. A call's are `#/$defs/NAME.arguments` and `#/$defs/NAME.reply`.
pub const SCHEMA: &str = include_str!("json/schema.json");

/// The code for a call that does not exist, or whose arguments have the wrong shape.
pub const BAD_REQUEST: crate::Code = crate::Code::new("bad-request");

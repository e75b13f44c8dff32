//! texgraph compiles procedural texture graphs to fused WGSL, and bakes them on the CPU or the GPU.
//!
//! A [`Session`] holds what a host supplies and what is worth keeping between bakes. It compiles a
//! [`Graph`] into a [`Compiled`], which has the diagnostics, and renders any of its outputs or
//! nodes:
//!
//! ```
//! use texgraph::{Graph, Options, Session, Target};
//!
//! let graph = Graph::parse(r#"Graph(
//!     inputs: {"Amount": Float(default: 0.5)},
//!     nodes: {"ramp": (type: "expr", values: {"code": "x * k", "=k": "Amount * 2"})},
//!     outputs: {"height": "ramp"},
//! )"#)?;
//! let mut session = Session::default();
//! let compiled = session.compile(graph, &Options::default().size([4, 4]).set("Amount", 0.25));
//! assert!(compiled.diagnostics().is_empty());
//!
//! let rendered = session.render(&compiled, &[Target::output("height")])?;
//! assert_eq!(rendered.image(0)?.texel(3, 0).unwrap()[0], 0.4375);
//! # Ok::<(), texgraph::Diagnostic>(())
//! ```
//!
//! - To write files as the command line does, see [`Session::bake`].
//! - To take libraries, tokens, presets and bakes from a `texgraph.ron`, see [`Project`].
//! - To pack and name them as a studio does, see [`CustomPreset`].
//! - To edit a graph, with undo, see [`Document`].
//! - To give keys such as `"cm:radius"` a meaning, see [`resolve::SubGraphValues`].
//! - To inline a graph and compile it yourself, see [`flatten`].
//! - To add a node that works on whole images, see [`native::NativeNode`].
//! - To read another file format, see [`import::Importer`].
//! - To find which nodes cost most, see [`Costs`].
//! - To find the node that keeps a graph from tiling, see [`Session::find_seams`].
//! - To serve a host in another language, see [`json`].
//! - To run the WGSL yourself, see [`Session::export_plan`].
//! - To show a material lit, see [`preview`].
//!
//! The `gpu` feature adds the wgpu back end. Without it, and by default with it, work runs on the
//! CPU.

mod bake;
mod bake_set;
mod color_uses;
mod compiled;
mod config;
mod costs;
mod crop;
mod custom_preset;
mod destination;
mod document;
mod edit;
mod example;
mod export;
mod export_plan;
mod file_change;
mod files_read;
mod flipbook;
mod inputs;
pub mod json;
mod map_sets;
mod mesh;
mod options;
mod output_ports;
mod paths;
mod pictures;
mod port_role;
pub mod preview;
mod project;
mod purpose;
mod reads_time;
mod recipe;
mod relocate;
mod render;
mod rendered;
mod save;
mod seams;
mod search;
mod selection;
mod session;
mod shown_if;
mod stopwatch;
mod supersample;
mod target;
mod temporary;
mod texel;
mod text_use;
mod unity;
mod usage_slots;
mod variants;

pub use bake::{Bake, Baked, ComputedBake, WrittenFile};
pub use bake_set::{BakeSet, SetMember};
pub use compiled::{Compiled, NodeView, PortView};
pub use config::Config;
pub use costs::{Costs, NodeCost};
pub use custom_preset::CustomPreset;
pub use document::{Backup, Document};
pub use edit::{Edit, PortList, WireEnd, ports_of};
pub use export::Export;
pub use file_change::FileChange;
pub use files_read::FilesRead;
pub use mesh::{MeshOptions, MeshTriangle, MeshVertex, Split};
pub use options::Options;
pub use pictures::decode_picture;
pub use port_role::PortRole;
pub use project::Project;
pub use render::Render;
pub use rendered::Rendered;
pub use save::save_file;
pub use seams::{Axes, Seam};
pub use search::{OpenWire, search_types, search_types_for};
pub use session::Session;
pub use shown_if::option_in_condition;
pub use target::Target;
pub use text_use::TextUse;
pub use usage_slots::{UsageSlot, usage_slots};

pub use texgraph_compiler::{Fusion, Key};
pub use texgraph_expr as expr;
pub use texgraph_graph_model::{
    Code, Diagnostic, DiskFiles, Edges, Endpoint, Files, Graph, IndexMap, Kernel, Kind, Material,
    MemoryFiles, Name, Node, NodeType, Port, Primitive, Ron, RonData, Severity, Source, Span,
    StarWire, Unit, Value, WriteFiles,
};
pub use texgraph_images::{Format, Image, Picture, Preset, UnknownName};

#[cfg(feature = "gpu")]
pub use texgraph_runtime::wgpu;
pub use texgraph_runtime::{Backend, CacheInfo, DiskCache, InstructionSet, Progress, Stats};

/// What a resolver is written against, and the resolvers that every session has.
pub mod resolve {
    pub use texgraph_flatten::{
        Answer, Answers, Claim, MockScope, Setting, SubGraphScope, SubGraphValues,
    };
    pub use texgraph_graph_model::Seeds;
    pub use texgraph_resolvers::{Chain, Expressions, Pictures, Tokens, Variation};
}

/// Flattening by itself: a graph, types and a resolver in, and a flat graph and its origins out.
///
/// It checks no kernel and computes no texel. A resolver's
/// [`finish`](resolve::SubGraphValues::finish) is given the same result.
///
/// ```
/// use std::sync::Arc;
/// use texgraph::flatten::{FlattenOptions, Library, Operand, TypeSearch, flatten};
/// use texgraph::{Graph, MemoryFiles, Value, resolve::Expressions};
///
/// let graph = Arc::new(Graph::parse(r#"Graph(
///     nodes: {"soft": (type: "filter/blur", values: {"=radius": "iteration / 4", "repeat": 2})},
/// )"#)?);
/// let (library, files) = (Library::default(), MemoryFiles::default());
/// let mut types = TypeSearch::new(&library, &files);
/// let flat = flatten(&graph, &mut types, &mut Expressions::default(), &FlattenOptions::default());
///
/// assert_eq!(flat.graph.nodes[1].inputs[1], Operand::Constant(Value::Float(0.25)));
/// assert_eq!(flat.origins.path(1), ["soft"]);
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
pub mod flatten {
    pub use texgraph_flatten::{
        FlattenOptions, Flattened, Folder, Origins, ResolvedNode, TypeSearch, flatten,
        flatten_and_fold,
    };
    pub use texgraph_graph_model::{
        Catalog, FlatDiagnostic, FlatGraph, FlatNode, FlatNodeId, Operand, Work,
    };
    pub use texgraph_library::Library;
}

/// What a whole-image node in Rust is written against. Register one with [`Config::native_node`].
pub mod native {
    pub use texgraph_native::{Call, Cpu, Gpu, Measurement, NativeError, NativeNode};
}

/// What a reader of another file format is written against. Register one with
/// [`Config::importer`].
pub mod import {
    pub use texgraph_graph_model::{ForeignFile, Importer};
    pub use texgraph_materialx::MaterialX;
}

/// A plan as plain data, for hosts that run the WGSL themselves.
pub mod plan {
    pub use texgraph_compiler::{
        Algorithm, Binding, Contents, Dispatch, NodeLines, Parameter, PictureNeed, PlanOutput,
        Reach, Resource, Shape, Step, TexturePlan, Uniform, Write,
    };
    pub use texgraph_runtime::{peak_memory, peak_memory_of_bake};
}

/// These hold closures, devices or megabytes of texels, so they print as their names alone.
macro_rules! debug_as_name {
    ($($name:ident),*) => {$(
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

debug_as_name!(
    Bake,
    Compiled,
    ComputedBake,
    Config,
    FilesRead,
    Render,
    Rendered,
    Session
);

//! Reads a MaterialX document as an ordinary [`Graph`].
//!
//! Node graphs and custom definitions become sub-graphs, and the standard library's nodes become `expr` nodes and
//! kernels of the graph's own. Names keep their places in the XML, so later diagnostics point there.
//!
//! ```
//! use texgraph_graph_model::{MemoryFiles, Source};
//!
//! let text = r#"<materialx version="1.39">
//!     <noise2d name="clouds" type="float"/>
//!     <output name="height" type="float" nodename="clouds"/>
//! </materialx>"#;
//! let graph = texgraph_materialx::read(&Source::new("sky.mtlx", text), &MemoryFiles::default())?;
//! assert_eq!(graph.outputs["height"], "clouds");
//! # Ok::<(), texgraph_graph_model::Diagnostic>(())
//! ```

mod instance;
mod library;
mod literal;
mod material;
mod picture;
mod scope;
mod standard;
mod value;
mod xml;

use std::path::Path;
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, Files, Graph, Source};

/// Whether a file's name says that it is a MaterialX document.
pub fn is_document(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("mtlx"))
}

/// Reads a document, with its includes, and looks for its pictures.
///
/// It fails only where there is no graph to speak of. A node that cannot be converted is kept as a broken one, which
/// stops only the outputs that need it.
pub fn read(source: &Arc<Source>, files: &dyn Files) -> Result<Graph, Diagnostic> {
    let document = xml::Document::read(source, files)?;
    scope::Importer::new(document.root(), files)?.import()
}

//! Reads a MaterialX document as an ordinary [`Graph`].
//!
//! Node graphs and custom definitions become sub-graphs, and the standard library's nodes become
//! `expr` nodes and kernels of the graph's own. Names keep their spans in the XML, so later
//! diagnostics point there.
//!
//! `xml` reads the elements, `catalog` indexes their definitions, and `import` drives the rest. A
//! `scope` converts members in order, finding each input's `value` through `connection`. A member
//! is an `instance` of a node graph, a `material`, or a `standard` node that runs the `steps` of a
//! definition in the `library`. Last, `outputs` names the images.
//!
//! ```
//! use texgraph_graph_model::{ForeignFile, Importer, MemoryFiles};
//! use texgraph_materialx::MaterialX;
//!
//! let text = r#"<materialx version="1.39">
//!     <noise2d name="clouds" type="float"/>
//!     <output name="height" type="float" nodename="clouds"/>
//! </materialx>"#;
//! let files = MemoryFiles::default();
//! let file = ForeignFile::new("sky.mtlx".as_ref(), text.as_bytes(), &files);
//! let graph = MaterialX::default().import(&file)?;
//! assert_eq!(graph.outputs["height"], "clouds");
//! # Ok::<(), texgraph_graph_model::Diagnostic>(())
//! ```

mod catalog;
mod color_space;
mod connection;
mod geometry;
mod import;
mod instance;
mod library;
mod literal;
mod material;
mod outputs;
mod picture;
mod ports;
mod scope;
mod standard;
mod steps;
mod value;
mod xml;

use texgraph_graph_model::{Diagnostic, ForeignFile, Graph, Importer};

/// The importer of MaterialX documents, which a session has for `.mtlx` files.
///
/// It reads a document with its includes, and looks for its pictures. A node that cannot be
/// converted is kept as a broken one, which stops only the outputs that need it.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct MaterialX;

impl Importer for MaterialX {
    fn import(&self, file: &ForeignFile) -> Result<Graph, Diagnostic> {
        let source = &file.source()?;
        let files = file.files();
        let document = xml::Document::read(source, files)?;
        import::import(document.root(), files)
    }
}

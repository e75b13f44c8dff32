//! Reads a MaterialX document as an ordinary [`Graph`].
//!
//! Node graphs and custom definitions become sub-graphs, and the standard library's nodes become
//! `expr` nodes and kernels of the graph's own. Names keep their spans in the XML, so later
//! diagnostics point there.
//!
//! `xml` reads the elements, `catalog` indexes their definitions, and `import` drives the rest. A
//! `scope` converts members in order, finding each input's `value` through `connection`. A member
//! is an `instance` of a node graph, a `material`, or a `standard` node that runs the `steps` of a
//! definition in the `library`. A material's maps come from `formulas`, and its pictures through
//! `search` and `tiles`. Last, `outputs` names the images.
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
mod formulas;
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
mod search;
mod standard;
mod steps;
mod tiles;
mod value;
mod xml;

use search::Search;
use std::path::PathBuf;
use texgraph_graph_model::{Diagnostic, ForeignFile, Graph, Importer};

/// The importer of MaterialX documents, which a session has for `.mtlx` files.
///
/// It reads a document with its includes, and looks for its pictures. A node that cannot be
/// converted is kept as a broken one, which stops only the outputs that need it.
///
/// To change its settings, register another for the extension `mtlx`.
#[derive(Clone, Debug, Default)]
pub struct MaterialX {
    search_path: Vec<PathBuf>,
    unfiltered_pictures: bool,
}

impl MaterialX {
    /// Adds a folder to look in for pictures and includes that are not beside their document.
    pub fn search_path(mut self, folder: impl Into<PathBuf>) -> Self {
        self.search_path.push(folder.into());
        self
    }

    /// Reads a picture at its full size even where it is shrunk, so that fine detail aliases.
    pub fn unfiltered_pictures(self) -> Self {
        Self {
            unfiltered_pictures: true,
            ..self
        }
    }
}

impl Importer for MaterialX {
    fn import(&self, file: &ForeignFile) -> Result<Graph, Diagnostic> {
        let search = Search {
            files: file.files(),
            folders: &self.search_path,
        };
        let document = xml::Document::read(&file.source()?, search)?;
        import::import(document.root(), search, !self.unfiltered_pictures)
    }
}

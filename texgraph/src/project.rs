//! The project file: what a folder of graphs shares, and what is baked from them.

mod find;
mod mesh;
mod presets;
mod read;

pub(crate) use read::check_library_folder;

use crate::{BakeSet, CustomPreset};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, Files, IndexMap, Name, Ron, Source};
use texgraph_resolvers::Tokens;

/// A `texgraph.ron`: the libraries, tokens and presets of the graphs below it, and a list of bakes.
/// Paths in the file are relative to it; here they have been joined to its folder.
///
/// ```
/// use texgraph::{Config, MemoryFiles, Session};
///
/// let files = MemoryFiles::default();
/// files.insert("game/texgraph.ron", r#"Project(
///     tokens: {"wear": 0.25},
///     bakes: [(graph: "stone/slab.ron", out: "maps", sizes: [16, 8])],
/// )"#);
/// files.insert("game/stone/slab.ron", r#"Graph(
///     nodes: {"n": (type: "noise/perlin", values: {"@persistence": "wear"})},
///     outputs: {"height": "n"},
/// )"#);
/// let mut session = Session::new(Config::default().file_system(files));
///
/// let project = session.find_project("game/stone").unwrap().unwrap();
/// session.set_project(Some(project.clone()));
/// for set in project.bakes() {
///     let graph = session.open(set.graph())?;
///     for member in set.members(&mut session, &graph)? {
///         let compiled = session.compile(graph.clone(), &member.options);
///         let baked = session.bake(&compiled, &member.export)?;
///         assert!(baked.files[0].path.starts_with("game/maps"));
///     }
/// }
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
pub struct Project {
    path: PathBuf,
    libraries: Vec<PathBuf>,
    pub(crate) tokens: Tokens,
    /// Unless the tokens are written in the project's own file.
    pub(crate) tokens_file: Option<PathBuf>,
    presets: IndexMap<Name, CustomPreset>,
    bakes: Vec<BakeSet>,
    warnings: Vec<Diagnostic>,
}

impl Project {
    /// The name under which a project is [found](crate::Session::find_project).
    pub const FILE_NAME: &str = "texgraph.ron";

    /// Reads a project, or gives all that is wrong with it. `files` has its table of tokens and
    /// its library folders. Its graphs are not opened.
    pub fn read(source: &Arc<Source>, files: &dyn Files) -> Result<Self, Vec<Diagnostic>> {
        read::read_project(source, files)
    }

    /// Whether a text is meant as a project, even if it has errors. A graph or a table of tokens
    /// is not, whatever its file is called.
    pub fn is_in(source: &Arc<Source>) -> bool {
        match Ron::opening_word(source) {
            "Project" => true,
            "Graph" | "Kernel" => false,
            // The name before a record may be left out, or misspelt.
            _ => Ron::read(source).is_ok_and(|tree| read::has_own_field(&tree)),
        }
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its library folders, in the order that they are searched.
    pub fn libraries(&self) -> &[PathBuf] {
        &self.libraries
    }

    /// What it bakes, in order.
    pub fn bakes(&self) -> &[BakeSet] {
        &self.bakes
    }

    /// What is amiss, but leaves it usable: a library folder that is not there.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}

//! The import of one document: its entry point, and the state that all of its graphs share.

use crate::catalog::Catalog;
use crate::instance::{Subgraph, SubgraphKey};
use crate::library::Library;
use crate::scope::Scope;
use crate::search::Search;
use crate::tiles::{SetId, TileSet, possible_tiles};
use crate::xml::Element;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use texgraph_expr::Functions;
use texgraph_graph_model::{Code, Diagnostic, Graph, IndexMap, Kernel, Name, Span};

/// The most nodes and inputs to convert. Each distinct set of file names gives a definition a
/// sub-graph of its own, so a small document can ask for very many.
const MAX_WORK: usize = 1_000_000;

/// Suggestions are costly, and few of a huge graph's errors are shown, so they stop after this.
const MAX_WORK_WITH_SUGGESTIONS: usize = 2000;
const MAX_NAMES_TO_SUGGEST_FROM: usize = 2000;

/// Converts the document that has this root.
pub(crate) fn import<'a>(
    root: Element<'a>,
    search: Search<'a>,
    filters_pictures: bool,
) -> Result<Graph, Diagnostic> {
    let mut import = Import::new(root, search, filters_pictures)?;
    let graph = import.convert(root)?;
    let Some(first_tile) = import.sets.iter().map(|set| set.tiles[0]).min() else {
        return Ok(graph);
    };

    // Only converting shows that there are tiles, and they change every graph's inputs.
    let mut import = Import::new(root, search, filters_pictures)?;
    import.first_tile = Some(first_tile);
    import.convert(root)
}

/// What every [`Scope`] of one document shares.
pub(crate) struct Import<'a> {
    pub(crate) search: Search<'a>,
    pub(crate) filters_pictures: bool,
    pub(crate) functions: Functions,
    pub(crate) library: Rc<Library>,
    pub(crate) catalog: Catalog<'a>,
    /// The scale of each unit that the document defines.
    pub(crate) units: HashMap<&'a str, f64>,
    /// The sub-graphs so far. All belong to the outermost graph, however deeply they are used.
    pub(crate) subgraphs: IndexMap<Name, Arc<Graph>>,
    /// Those of the library's kernels that some node uses.
    pub(crate) kernels: IndexMap<Name, Arc<Kernel>>,
    /// The sub-graph that serves each kind of instance seen so far.
    pub(crate) converted: HashMap<SubgraphKey, Subgraph>,
    /// The node graphs that are being converted, outermost first.
    pub(crate) open_graphs: Vec<Element<'a>>,
    /// The names that each expression reads, so that each is parsed once.
    pub(crate) free_names: HashMap<Arc<str>, Rc<[String]>>,
    pub(crate) possible_tiles: Vec<u32>,
    /// The sets of tiles that have been found.
    pub(crate) sets: Vec<TileSet>,
    /// What each path of a set, as it is written, was found to be.
    pub(crate) set_ids: HashMap<PathBuf, Option<SetId>>,
    /// The lowest tile of any set, once the document is known to have some.
    pub(crate) first_tile: Option<u32>,
    /// The limit that the document has passed, which ends the import.
    pub(crate) limit_error: Option<Diagnostic>,
    /// The nodes and inputs so far.
    work: usize,
}

impl<'a> Import<'a> {
    fn new(
        root: Element<'a>,
        search: Search<'a>,
        filters_pictures: bool,
    ) -> Result<Self, Diagnostic> {
        Ok(Self {
            search,
            filters_pictures,
            functions: Functions::default(),
            library: Rc::new(Library::new()?),
            catalog: Catalog::new(root),
            units: defined_units(root),
            subgraphs: IndexMap::new(),
            kernels: IndexMap::new(),
            converted: HashMap::new(),
            open_graphs: Vec::new(),
            free_names: HashMap::new(),
            possible_tiles: possible_tiles(root),
            sets: Vec::new(),
            set_ids: HashMap::new(),
            first_tile: None,
            limit_error: None,
            work: 0,
        })
    }

    fn convert(&mut self, root: Element<'a>) -> Result<Graph, Diagnostic> {
        let mut scope = Scope::new(self, root);
        scope.read_document_inputs();
        scope.convert_all();
        scope.write_outputs();

        let mut graph = scope.graph;
        if let Some(error) = self.limit_error.take() {
            return Err(error);
        }
        graph.inputs.extend(self.tile_port());
        graph.subgraphs = std::mem::take(&mut self.subgraphs);
        graph.kernels = std::mem::take(&mut self.kernels);
        Ok(graph)
    }

    /// Counts work towards the limit. If this passes it, the error points at `span`.
    pub(crate) fn spend(&mut self, work: usize, span: &Span) {
        self.work += work;
        if self.work > MAX_WORK && self.limit_error.is_none() {
            let message = "converting this document would take more than the limit of 1,000,000 \
                           nodes and inputs";
            self.limit_error = Some(Diagnostic::error(Code::LIMIT, message).at(span.clone()));
        }
    }

    /// An error at a name that is not among those `known`, with the likeliest of them as a hint.
    pub(crate) fn unknown_name<'known>(
        &self,
        code: Code,
        message: String,
        name: &Name,
        known: impl Iterator<Item = &'known str>,
    ) -> Diagnostic {
        let error = Diagnostic::error(code, message).at(name.span().clone());
        if self.work > MAX_WORK_WITH_SUGGESTIONS {
            return error;
        }
        let mut known: Vec<_> = known.take(MAX_NAMES_TO_SUGGEST_FROM).collect();
        known.sort_unstable();
        known.dedup();
        error.with_suggestion(name, known)
    }
}

fn defined_units(root: Element<'_>) -> HashMap<&str, f64> {
    let mut units = HashMap::new();
    for definition in root.children_called("unitdef") {
        for unit in definition.children_called("unit") {
            if let Ok(scale) = unit.text("scale").parse() {
                units.insert(unit.name(), scale);
            }
        }
    }
    units
}

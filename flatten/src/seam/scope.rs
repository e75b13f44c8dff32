//! What a resolver can see of the graph that a node is written in.

use crate::expand::{Folded, Folds};
use crate::template::Template;
use std::cell::RefCell;
use std::io::ErrorKind;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use texgraph_graph_model::table::Id;
use texgraph_graph_model::{
    Code, Diagnostic, Files, Graph, IndexMap, MAX_FILE_BYTES, Name, Operand, Ron, Seeds, Span,
    Value,
};

/// What an input of the enclosing graph is worth in this instance.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Setting<'a> {
    /// One value, converted and clamped. What nodes compute from constants is one too, but is
    /// clamped only by an input that refuses images.
    Constant(&'a Value),
    /// It differs from texel to texel.
    Image,
    /// It has an error that is already reported. Leave the port out, and report nothing more.
    Broken,
}

/// The graph that a node is written in, as one instance of it.
pub struct SubGraphScope<'a> {
    pub(crate) graph: &'a Graph,
    /// The span of the file that the graph is in.
    pub(crate) file: &'a Span,
    /// A host's files are as safe after a panic as they were before resolvers could read them.
    pub(crate) files: AssertUnwindSafe<&'a dyn Files>,
    pub(crate) settings: Settings<'a>,
    pub(crate) time: f32,
    pub(crate) size: [u32; 2],
    pub(crate) iteration: Option<u32>,
    pub(crate) type_name: Option<&'a Name>,
    pub(crate) expansion: u64,
    pub(crate) node_id: &'a Name,
    pub(crate) meta: Option<&'a Ron>,
    pub(crate) seeds: &'a Seeds,
    pub(crate) blame: &'a Name,
}

/// Where a scope finds what its graph's inputs are worth.
pub(crate) enum Settings<'a> {
    Walk(WalkSettings<'a>),
    /// By name. One with no value is an image.
    Mock(&'a IndexMap<Name, Option<Value>>),
}

pub(crate) struct WalkSettings<'a> {
    pub(crate) template: &'a Template,
    pub(crate) folds: &'a Folds,
    pub(crate) operands: &'a [Operand],
    /// The broken settings that were asked for. Ports that are then left out depend on their
    /// errors.
    pub(crate) broken_reads: RefCell<Vec<Operand>>,
}

impl<'a> WalkSettings<'a> {
    fn get(&self, name: &str) -> Option<Setting<'a>> {
        let input = self.template.input_ids.get(name)?;
        let operand = &self.operands[input.index()];
        Some(match self.folds.get(operand) {
            Folded::Constant(value) => Setting::Constant(value),
            Folded::Image => Setting::Image,
            Folded::Broken { .. } => {
                self.broken_reads.borrow_mut().push(operand.clone());
                Setting::Broken
            }
        })
    }
}

impl<'a> SubGraphScope<'a> {
    /// The enclosing graph.
    pub fn graph(&self) -> &'a Graph {
        self.graph
    }

    /// The enclosing graph's type, as its instance names it. The author's own graph has none.
    pub fn type_name(&self) -> Option<&'a str> {
        self.type_name.map(Name::as_str)
    }

    /// A number that, within one walk, only this expansion of the enclosing graph has.
    pub fn expansion(&self) -> u64 {
        self.expansion
    }

    /// What the enclosing graph's input of this name is worth, if it has one.
    pub fn setting(&self, name: &str) -> Option<Setting<'a>> {
        match &self.settings {
            Settings::Walk(settings) => settings.get(name),
            Settings::Mock(values) => Some(
                values
                    .get(name)?
                    .as_ref()
                    .map_or(Setting::Image, Setting::Constant),
            ),
        }
    }

    /// Where a path leads that is written in the enclosing graph's file.
    pub fn path(&self, written: &str) -> PathBuf {
        Name::from(written).or_in(self.file).to_path()
    }

    /// Reads a file through the host's [`Files`], so that watching and depfiles see it.
    ///
    /// Each call reads it anew. Keep what you make of it by its [path](Self::path), until
    /// [`prepare`](crate::SubGraphValues::prepare) is next called.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>, Diagnostic> {
        let shown = path.display();
        let (code, message) = match self.files.read(path, MAX_FILE_BYTES) {
            Ok(bytes) if bytes.len() <= MAX_FILE_BYTES => return Ok(bytes),
            Ok(_) => {
                let limit = MAX_FILE_BYTES >> 20;
                (
                    Code::LIMIT,
                    format!("`{shown}` is longer than the limit of {limit} MiB"),
                )
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                (Code::IO, format!("there is no file `{shown}`"))
            }
            Err(error) => (Code::IO, format!("cannot read `{shown}`: {error}")),
        };
        Err(Diagnostic::error(code, message))
    }

    /// Which round of the node is asked about, from 0.
    ///
    /// `None` if its type [cannot repeat](texgraph_graph_model::NodeType::can_repeat), and in the
    /// call about `repeat` itself.
    pub fn iteration(&self) -> Option<u32> {
        self.iteration
    }

    /// The time that is being baked.
    pub fn time(&self) -> f32 {
        self.time
    }

    /// The width and height that are being baked, in texels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The id of the node whose ports are asked about.
    pub fn node_id(&self) -> &'a str {
        self.node_id
    }

    /// That node's `meta`.
    pub fn meta(&self) -> Option<&'a Ron> {
        self.meta
    }

    /// That node's randomness, from its typed seed.
    pub fn seeds(&self) -> &'a Seeds {
        self.seeds
    }

    /// The id of the outermost node, the one on the author's canvas.
    pub fn blame(&self) -> &'a str {
        self.blame
    }
}

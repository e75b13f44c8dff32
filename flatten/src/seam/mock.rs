//! A scope that a unit test can make, with no walk around it.

use super::{Settings, SubGraphScope};
use std::panic::AssertUnwindSafe;
use std::path::Path;
use texgraph_graph_model::{Graph, IndexMap, MemoryFiles, Name, Ron, Seeds, Value};

/// What a [`SubGraphScope`] is made from, to test a resolver by itself.
///
/// ```
/// # mod texgraph { pub use {texgraph_flatten as resolve, texgraph_graph_model::Value}; }
/// use texgraph::Value;
/// use texgraph::resolve::{MockScope, Setting};
///
/// let mock = MockScope::default().setting("Amount", 0.5).file("sizes.csv", "large,3");
/// let scope = mock.scope();
/// assert_eq!(scope.setting("Amount"), Some(Setting::Constant(&Value::Float(0.5))));
/// assert_eq!(scope.read(&scope.path("sizes.csv")).unwrap(), b"large,3");
/// ```
#[derive(Debug)]
#[must_use]
pub struct MockScope {
    graph: Graph,
    files: MemoryFiles,
    settings: IndexMap<Name, Option<Value>>,
    time: f32,
    iteration: Option<u32>,
    node_id: Name,
    meta: Option<Ron>,
    seeds: Seeds,
}

impl Default for MockScope {
    fn default() -> Self {
        Self::new(Graph::default())
    }
}

impl MockScope {
    /// The scope of a node called `node` in a graph, with that graph's size, seed and defaults.
    pub fn new(graph: Graph) -> Self {
        let inputs = graph.inputs.iter();
        let defaults = inputs.map(|port| (port.name.clone(), Some(port.default_value())));
        Self {
            files: MemoryFiles::default(),
            settings: defaults.collect(),
            time: 0.0,
            iteration: None,
            node_id: "node".into(),
            meta: None,
            seeds: Seeds::new(graph.seed),
            graph,
        }
    }

    /// Gives an input a constant.
    pub fn setting(mut self, input: &str, value: impl Into<Value>) -> Self {
        self.settings.insert(input.into(), Some(value.into()));
        self
    }

    /// Makes an input an image.
    pub fn image(mut self, input: &str) -> Self {
        self.settings.insert(input.into(), None);
        self
    }

    /// Adds a file for the resolver to read.
    pub fn file(self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path, bytes);
        self
    }

    /// Sets the width and height.
    pub fn size(mut self, size: [u32; 2]) -> Self {
        self.graph.size = size;
        self
    }

    /// Sets the time.
    pub fn time(self, time: f32) -> Self {
        Self { time, ..self }
    }

    /// Sets the node's round.
    pub fn iteration(mut self, iteration: u32) -> Self {
        self.iteration = Some(iteration);
        self
    }

    /// Sets the node's `meta`.
    pub fn meta(mut self, meta: Ron) -> Self {
        self.meta = Some(meta);
        self
    }

    /// The scope, for [`resolve`](crate::SubGraphValues::resolve).
    pub fn scope(&self) -> SubGraphScope<'_> {
        SubGraphScope {
            graph: &self.graph,
            file: &self.graph.span,
            files: AssertUnwindSafe(&self.files),
            settings: Settings::Mock(&self.settings),
            time: self.time,
            size: self.graph.size,
            iteration: self.iteration,
            type_name: None,
            expansion: 0,
            node_id: &self.node_id,
            meta: self.meta.as_ref(),
            seeds: &self.seeds,
            blame: &self.node_id,
        }
    }
}

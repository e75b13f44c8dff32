//! Tells what a `Text` is for: words that are drawn as they are written, or the path of some file.
//!
//! A graph's input does not say which it is, so its wires are followed down to the nodes.

use crate::Session;
use std::collections::HashSet;
use std::sync::Arc;
use texgraph_graph_model::{Builtin, Endpoint, Graph, Kind, Name, NodeType, Primitive};

/// What becomes of the text on a port, so that an editor can offer the right files for it.
///
/// ```
/// use std::sync::Arc;
/// use texgraph::{Graph, Session, TextUse};
///
/// let file = Arc::new(Graph::parse(r#"Graph(
///     inputs: {"Face": Text()},
///     nodes: {"sign": (type: "source/text", wires: {"font": "$Face"})},
/// )"#)?);
/// let session = Session::default();
/// assert_eq!(session.use_of_input(&file, &file, "Face"), Some(TextUse::Font));
/// assert_eq!(session.use_of_port(&file, "source/text", "text"), Some(TextUse::Words));
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum TextUse {
    /// It is drawn, by a `source/text`.
    Words,
    /// It is the path of a picture.
    Picture,
    /// It is the path of a font.
    Font,
    /// It is the path of an SVG.
    Svg,
}

impl Session {
    /// What becomes of the text on an input of a type, as the nodes of a file see that type. If it
    /// has several uses, this is the first in the order of [`TextUse`].
    pub fn use_of_port(&self, file: &Arc<Graph>, type_name: &str, port: &str) -> Option<TextUse> {
        Search::new(self).port(file, type_name, port)
    }

    /// The same for an input of `graph`, which is `file` or one of its sub-graphs.
    pub fn use_of_input(&self, file: &Arc<Graph>, graph: &Graph, input: &str) -> Option<TextUse> {
        Search::new(self).input(file, graph, input)
    }
}

/// Whether what is typed on this input of a type ends up as the words of a `source/text`.
pub(crate) fn port_takes_words(
    session: &Session,
    file: &Arc<Graph>,
    type_name: &Name,
    port: &str,
) -> bool {
    session.use_of_port(file, type_name, port) == Some(TextUse::Words)
}

/// The same for an input of `graph`, which is `file` or one of its sub-graphs.
pub(crate) fn input_takes_words(
    session: &Session,
    file: &Arc<Graph>,
    graph: &Graph,
    input: &str,
) -> bool {
    session.use_of_input(file, graph, input) == Some(TextUse::Words)
}

/// Sub-graphs that nest deeper than this do not compile.
const DEEPEST: usize = 256;

struct Search<'a> {
    session: &'a Session,
    /// The inputs that have been entered, by their graph's address. A broken file may have loops.
    entered: HashSet<(*const Graph, String)>,
    depth: usize,
}

impl<'a> Search<'a> {
    fn new(session: &'a Session) -> Self {
        Self {
            session,
            entered: HashSet::new(),
            depth: 0,
        }
    }

    fn port(&mut self, file: &Arc<Graph>, type_name: &str, port: &str) -> Option<TextUse> {
        match self.session.node_type(file, type_name).ok()? {
            NodeType::Primitive(primitive) => use_in_primitive(&primitive, port),
            NodeType::Graph(graph) => {
                let is_new = self.entered.insert((Arc::as_ptr(&graph), port.into()));
                if !is_new || self.depth >= DEEPEST {
                    return None;
                }
                let is_own = file.subgraphs.contains_key(type_name);
                let its_file = if is_own { file } else { &graph };
                self.input(its_file, &graph, port)
            }
        }
    }

    fn input(&mut self, file: &Arc<Graph>, graph: &Graph, input: &str) -> Option<TextUse> {
        self.depth += 1;
        let mut uses = Vec::new();
        for node in graph.nodes.values() {
            for (port, source) in &node.wires {
                if Endpoint::parse(source) == Endpoint::Input(input) {
                    uses.extend(self.port(file, &node.type_name, port));
                }
            }
        }
        self.depth -= 1;
        uses.into_iter().min()
    }
}

fn use_in_primitive(primitive: &Primitive, name: &str) -> Option<TextUse> {
    let mut inputs = primitive.kernel.inputs.iter();
    let port = inputs.find(|port| port.name == name && port.kind == Kind::Text)?;
    match primitive.builtin {
        Some(Builtin::Text) if name == "text" => Some(TextUse::Words),
        Some(Builtin::Text) => Some(TextUse::Font),
        Some(Builtin::Svg) => Some(TextUse::Svg),
        _ => port.gather.then_some(TextUse::Picture),
    }
}

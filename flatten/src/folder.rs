//! The seam between the flattener, which knows no kernels, and whatever can evaluate one.

use texgraph_graph_model::{Diagnostic, FlatGraph, FlatNodeId, Value};

/// Evaluates nodes whose inputs are all constants.
///
/// It is asked only where a constant may be needed, at most once for each flat node, and after it
/// has given constants for every node which that one reads. The node stays in the flat graph, and
/// ports that take images still read it there.
pub trait Folder {
    /// The value of each output of a node, or `None` if they may differ from texel to texel.
    ///
    /// `flat` is the graph so far, and `inputs` has the value of each of the node's inputs. The
    /// node is a primitive or a conversion. An error is reported on it if its value is needed.
    fn fold(
        &mut self,
        flat: &FlatGraph,
        node: FlatNodeId,
        inputs: &[Value],
    ) -> Result<Option<Vec<Value>>, Diagnostic>;
}

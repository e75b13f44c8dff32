//! The ports that come with being a node, whatever its type.

use texgraph_graph_model::Port;

/// They follow a type's own inputs in a node's feeds, in the order of the fields. A node has a feed
/// for each, even for one that its type does not take.
pub(crate) struct CommonPorts {
    pub(crate) seed: Port,
    pub(crate) repeat: Port,
    pub(crate) edges: Port,
}

impl CommonPorts {
    pub(crate) const COUNT: usize = 3;

    pub(crate) fn new() -> Self {
        Self {
            seed: Port::seed(),
            repeat: Port::repeat(),
            edges: Port::edges(),
        }
    }

    pub(crate) fn all(&self) -> [&Port; Self::COUNT] {
        [&self.seed, &self.repeat, &self.edges]
    }
}

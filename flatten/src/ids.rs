//! The flattener's typed indices.

use std::num::NonZeroU32;

texgraph_graph_model::define_ids! {
    /// A linked graph.
    TemplateId;
    /// A node of one graph, in the order that they are written.
    NodeId;
    /// An input of one graph or node type. A node's `seed` and `repeat` come after its type's
    /// inputs.
    InputId;
    /// An output of one node type.
    OutputId;
    /// A key in one node's `values`.
    KeyId;
    /// A node in one instance of its graph.
    SiteId;
    /// What one port of one site came to.
    OperandId;
}

impl InputId {
    pub(crate) const FIRST: Self = Self(NonZeroU32::MIN);
}

impl OutputId {
    pub(crate) const FIRST: Self = Self(NonZeroU32::MIN);
}

//! What decides a kernel's WGSL besides its text: its kinds, its switches and its edges.
//!
//! Numbers, gradients and seeds are not here. They are uniforms, so changing one builds no shader.

use crate::Key;
use texgraph_graph_model::{Edges, Kernel, Kind, Port};

/// All that makes one use of a kernel need other WGSL than another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Specialisation {
    /// The kind of its `Any` ports.
    pub(crate) any: Kind,
    /// The position of the first `Any` input that is given a `Color`.
    pub(crate) first_colour: Option<usize>,
    /// The value of each `Bool` and `Choice` input.
    pub(crate) switches: Vec<u32>,
    /// What its reads find beyond the border.
    pub(crate) edges: Edges,
    /// Whether the kernel comes with texgraph. It changes no texel, so it is not in the key.
    pub(crate) shipped: bool,
}

impl Specialisation {
    /// The specialisation of a kernel that has no switches and keeps no alpha.
    pub(crate) fn of(any: Kind) -> Self {
        Self {
            any,
            first_colour: None,
            switches: Vec::new(),
            edges: Edges::Wrap,
            shipped: false,
        }
    }

    pub(crate) fn kind(&self, port: &Port) -> Kind {
        port_kind(port, self.any)
    }

    /// The key of the function that this makes of a kernel. Docs, defaults and the type's name are
    /// not in it.
    pub(crate) fn key(&self, kernel: &Kernel) -> Key {
        // The first colour matters only to an output that takes its alpha.
        let keeps_alpha = kernel.outputs.iter().any(|port| port.keeps_alpha);
        let alpha_source = self.first_colour.filter(|_| keeps_alpha);

        let mut ports = format!("{alpha_source:?} {:?} {}", self.switches, self.edges);
        for port in kernel.inputs.iter().chain(&kernel.outputs) {
            let facts = (
                &port.name,
                port.kind,
                self.kind(port),
                port.gather,
                port.keeps_alpha,
                &port.options,
            );
            ports += &format!("{facts:?}");
        }
        Key::of(&[
            ports.as_bytes(),
            &[kernel.inputs.len() as u8],
            kernel.helpers.as_bytes(),
            kernel.body.as_bytes(),
        ])
    }
}

/// A port's kind, on a node whose `Any` ports are of the kind `any`.
pub(crate) fn port_kind(port: &Port, any: Kind) -> Kind {
    match port.kind {
        Kind::Any => any,
        declared => declared,
    }
}

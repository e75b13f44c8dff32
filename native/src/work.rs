//! A native node as the compiler and the runtime hold it.

use crate::{Algorithm, Call, NativeNode};
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use texgraph_graph_model::{Builtin, Kernel, Name, Primitive, Source};

/// The node type of a native node. An error in its ports is kept in the kernel, and reported where
/// the type is used.
pub fn read_ports(name: &Name, node: &dyn NativeNode) -> Primitive {
    let source = Source::new(format!("<native>/{name}"), node.ports());
    let kernel = Kernel::read(&source).unwrap_or_else(|error| {
        let mut broken = Kernel::default();
        broken.faults.push(error);
        broken
    });
    let mut primitive = Primitive::new(name.clone(), Arc::new(kernel));
    primitive.builtin = Some(Builtin::Native);
    primitive
}

/// A native node, and one call of it.
#[derive(Clone)]
pub struct Work {
    /// The node's type.
    pub name: Name,
    /// Its code.
    pub node: Arc<dyn NativeNode>,
    /// What it is asked to do.
    pub call: Call,
}

impl Work {
    /// What a plan calls this work.
    pub fn algorithm(&self) -> Algorithm {
        self.node
            .algorithm(&self.call)
            .unwrap_or_else(|| Algorithm::Native {
                name: self.name.to_string(),
            })
    }
}

/// The Rust that a step of a plan runs, if any. It is no part of the plan's data, so all values of
/// it are equal.
#[derive(Clone, Default)]
pub struct NativeCode(Option<Arc<AssertUnwindSafe<Work>>>);

impl NativeCode {
    /// The code of a step that does this work.
    pub fn new(work: Work) -> Self {
        // A call changes nothing in its node, so a panic leaves nothing half changed.
        Self(Some(Arc::new(AssertUnwindSafe(work))))
    }

    /// The work, unless the step is not a native node's or was read from a file.
    pub fn work(&self) -> Option<&Work> {
        self.0.as_deref().map(|work| &work.0)
    }
}

impl PartialEq for NativeCode {
    fn eq(&self, _other: &Self) -> bool {
        true
    }
}

impl fmt::Debug for NativeCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("NativeCode")
            .field(&self.work().map(|work| &work.name))
            .finish()
    }
}

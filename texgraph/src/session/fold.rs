//! Gives the flattener the values of constant nodes: the compiler lowers them, and the CPU runs
//! them.

use crate::render::diagnostic_of;
use texgraph_compiler::{Compiler, Constants};
use texgraph_flatten::Folder;
use texgraph_graph_model::{Diagnostic, FlatGraph, FlatNodeId, Value};
use texgraph_runtime::Runtime;

/// The folder of one walk.
pub(super) struct Folding<'a> {
    compiler: &'a mut Compiler,
    runtime: &'a Runtime,
    /// Most walks fold nothing, so this waits for the first node.
    constants: Option<Constants>,
}

impl<'a> Folding<'a> {
    pub(super) fn new(compiler: &'a mut Compiler, runtime: &'a Runtime) -> Self {
        Self {
            compiler,
            runtime,
            constants: None,
        }
    }
}

impl Folder for Folding<'_> {
    fn fold(
        &mut self,
        flat: &FlatGraph,
        node: FlatNodeId,
        _inputs: &[Value],
    ) -> Result<Option<Vec<Value>>, Diagnostic> {
        let constants = self
            .constants
            .get_or_insert_with(|| Constants::new(self.compiler, flat));
        constants.evaluate(self.compiler, flat, node, &|pass| {
            let outputs = self.runtime.run_one_texel(pass);
            outputs.map_err(|error| diagnostic_of(&error))
        })
    }
}

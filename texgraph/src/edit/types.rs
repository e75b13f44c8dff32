//! Making, renaming and removing the sub-graphs and kernels that a file declares.

use super::{Edit, refusal, rename_key};
use crate::relocate::each_graph;
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, Kernel, Kind, Name, Port, Value};

impl Edit<'_> {
    /// Declares a kernel to start from, and gives its name: `name`, with a number if that is taken.
    ///
    /// ```
    /// # use texgraph::{Document, Session};
    /// # let (mut session, mut document) = (Session::default(), Document::empty("wall.ron"));
    /// document.edit(&mut session, |edit| {
    ///     let kernel = edit.add_kernel("squared")?;
    ///     edit.kernel_mut(&kernel)?.body = "out = in * in;".into();
    ///     edit.add_node(&kernel)
    /// })?;
    /// assert_eq!(document.graph().nodes["squared"].type_name, "squared");
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn add_kernel(&mut self, name: &str) -> Result<Name, Diagnostic> {
        let mut amount = Port::new("amount", Kind::Float);
        amount.default = Some(Value::Float(1.0));
        let mut kernel = Kernel::default();
        kernel.inputs = vec![Port::new("in", Kind::Any), amount];
        kernel.outputs = vec![Port::new("out", Kind::Any)];
        kernel.body = "out = in * amount;".into();

        let name = self.free_type_name(name);
        self.file.kernels.insert(name.clone(), Arc::new(kernel));
        Ok(name)
    }

    pub(super) fn kernel(&self, name: &str) -> Result<&Kernel, Diagnostic> {
        let kernels = &self.file.kernels;
        kernels.get(name).map(Arc::as_ref).ok_or_else(|| {
            refusal(format!("`{name}` is not a kernel of this file"))
                .with_suggestion(name, kernels.keys())
        })
    }

    /// One of the file's kernels, for changing its WGSL or its `doc`.
    pub fn kernel_mut(&mut self, name: &str) -> Result<&mut Kernel, Diagnostic> {
        self.kernel(name)?;
        Ok(Arc::make_mut(&mut self.file.kernels[name]))
    }

    /// Renames one of the file's sub-graphs or kernels, there and on every instance. A name that
    /// would hide another type is refused.
    pub fn rename_type(&mut self, name: &str, new_name: &str) -> Result<(), Diagnostic> {
        self.check_declared(name)?;
        if new_name == name {
            return Ok(());
        }
        if new_name.is_empty() || new_name.starts_with(['.', '/', '\\']) {
            return Err(refusal(format!("`{new_name}` cannot be a type's name"))
                .with_help("start it with a letter"));
        }
        if self.free_type_name(new_name) != new_name {
            return Err(refusal(format!("there is already a type `{new_name}`")));
        }
        rename_key(&mut self.file.subgraphs, name, new_name);
        rename_key(&mut self.file.kernels, name, new_name);
        self.retype_instances(name, new_name);
        Ok(())
    }

    /// Has every instance of a type, in all the file's graphs, name another.
    pub(super) fn retype_instances(&mut self, name: &str, new_name: &str) {
        each_graph(&mut self.file, |graph| {
            for node in graph.nodes.values_mut() {
                if node.type_name == name {
                    node.type_name = new_name.into();
                }
            }
        });
    }

    /// Removes one of the file's sub-graphs or kernels, unless it has an instance.
    pub fn remove_type(&mut self, name: &str) -> Result<(), Diagnostic> {
        self.check_declared(name)?;
        if self.uses_type(name) {
            return Err(
                refusal(format!("`{name}` is in use")).with_help("delete its instances first")
            );
        }
        self.forget_if_unused(name);
        self.file.kernels.shift_remove(name);
        Ok(())
    }

    pub(super) fn declares(&self, name: &str) -> bool {
        self.file.subgraphs.contains_key(name) || self.file.kernels.contains_key(name)
    }

    fn check_declared(&self, name: &str) -> Result<(), Diagnostic> {
        if self.declares(name) {
            return Ok(());
        }
        Err(refusal(format!(
            "`{name}` is not a sub-graph or a kernel of this file"
        )))
    }
}

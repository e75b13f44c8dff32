//! Declaring ports, alike for a graph's inputs and for a kernel's inputs and outputs.

use super::wgsl::{option_constant, rename_words};
use super::{Edit, conditions, outputs, refusal};
use crate::shown_if::is_readable_name;
use texgraph_graph_model::{Diagnostic, Endpoint, Name, Port};

/// The ports among which an [`Edit`] changes one.
///
/// ```
/// use texgraph::{Document, PortList, Session};
///
/// let (mut session, mut document) = (Session::default(), Document::empty("wall.ron"));
/// document.edit(&mut session, |edit| {
///     let kernel = edit.add_kernel("scale")?;
///     edit.rename_port(PortList::KernelInputs(&kernel), "amount", "gain")
/// })?;
/// assert_eq!(document.graph().kernels["scale"].body, "out = in * gain;");
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PortList<'a> {
    /// The inputs of the graph that is being changed.
    Inputs,
    /// The inputs of the file's kernel of this name.
    KernelInputs(&'a str),
    /// The outputs of the file's kernel of this name.
    KernelOutputs(&'a str),
}

impl<'a> PortList<'a> {
    /// The name of the kernel, if they are a kernel's.
    pub fn kernel(self) -> Option<&'a str> {
        match self {
            Self::Inputs => None,
            Self::KernelInputs(kernel) | Self::KernelOutputs(kernel) => Some(kernel),
        }
    }
}

impl Edit<'_> {
    pub(super) fn ports_mut(&mut self, list: PortList) -> Result<&mut Vec<Port>, Diagnostic> {
        Ok(match list {
            PortList::Inputs => &mut self.graph_mut().inputs,
            PortList::KernelInputs(kernel) => &mut self.kernel_mut(kernel)?.inputs,
            PortList::KernelOutputs(kernel) => &mut self.kernel_mut(kernel)?.outputs,
        })
    }

    /// A port's declaration, for changing its default, range, doc, group or `shown_if`.
    pub fn port_mut(&mut self, list: PortList, name: &str) -> Result<&mut Port, Diagnostic> {
        let ports = self.ports_mut(list)?;
        match ports.iter().position(|port| port.name == name) {
            Some(position) => Ok(&mut ports[position]),
            None => Err(refusal(format!("there is no port `{name}`"))
                .with_suggestion(name, ports.iter().map(|port| &port.name))),
        }
    }

    /// Adds a port at the end. For a graph it is [`add_input`](Self::add_input).
    pub fn add_port(&mut self, list: PortList, port: Port) -> Result<(), Diagnostic> {
        if list == PortList::Inputs {
            return self.add_input(port);
        }
        let ports = self.ports_mut(list)?;
        check_kernel_port(&port.name, ports.iter())?;
        ports.push(port);
        Ok(())
    }

    /// Renames a port wherever the file names it. For a graph it is
    /// [`rename_input`](Self::rename_input).
    ///
    /// A kernel's WGSL follows. Its input and output of one name are one variable there, so both
    /// are renamed. A `~` key draws by its port's name, and so gives another number afterwards.
    pub fn rename_port(
        &mut self,
        list: PortList,
        name: &str,
        new_name: &str,
    ) -> Result<(), Diagnostic> {
        let Some(type_name) = list.kernel().map(Name::from) else {
            return self.rename_input(name, new_name);
        };
        self.port_mut(list, name)?;
        if new_name == name {
            return Ok(());
        }
        let mut kernel = self.kernel(&type_name)?.clone();
        check_kernel_port(new_name, kernel.inputs.iter().chain(&kernel.outputs))?;
        conditions::follow_input(&mut kernel.inputs, name, new_name)?;

        // The instances go first, while their type still has the old name.
        let mut words = vec![(name.to_owned(), new_name.to_owned())];
        if let Some(input) = kernel.inputs.iter_mut().find(|port| port.name == name) {
            let old = input.clone();
            input.name = new_name.into();
            self.in_every_graph(|edit| {
                edit.rename_on_instances(&type_name, &old, input, &mut Vec::new())
            })?;
            for option in &input.options {
                words.push((
                    option_constant(name, option),
                    option_constant(new_name, option),
                ));
            }
        }
        if let Some(output) = kernel.outputs.iter_mut().find(|port| port.name == name) {
            output.name = new_name.into();
            self.in_every_graph(|edit| {
                edit.with_references(|edit| edit.follow_output(&type_name, name, new_name))
            })?;
        }
        kernel.body = rename_words(&kernel.body, &words)?;
        *self.kernel_mut(&type_name)? = kernel;
        Ok(())
    }

    /// Removes a port. For a graph it is [`remove_input`](Self::remove_input).
    ///
    /// The instances of a kernel lose their wires and values for it. Its WGSL stays as it is.
    pub fn remove_port(&mut self, list: PortList, name: &str) -> Result<(), Diagnostic> {
        self.port_mut(list, name)?;
        match list {
            PortList::Inputs => return self.remove_input(name),
            PortList::KernelInputs(kernel) => {
                self.in_every_graph(|edit| edit.starve_instances(kernel, name))?;
            }
            PortList::KernelOutputs(kernel) => {
                let outputs = &self.kernel(kernel)?.outputs;
                if outputs.len() == 1 {
                    return Err(refusal(format!(
                        "`{name}` is the only output of `{kernel}`"
                    )));
                }
                let is_first = outputs[0].name == name;
                self.in_every_graph(|edit| {
                    edit.unwire_output(kernel, name, is_first);
                    Ok(())
                })?;
            }
        }
        let ports = self.ports_mut(list)?;
        let before = ports.clone();
        ports.retain(|port| port.name != name);
        conditions::forget_missing_inputs(ports, &before);
        Ok(())
    }

    /// The ids of this graph's instances of a type.
    pub(super) fn instances_of(&self, type_name: &str) -> Vec<Name> {
        let nodes = self.graph().nodes.iter();
        let instances = nodes.filter(|(_, node)| node.type_name == type_name);
        instances.map(|(id, _)| id.clone()).collect()
    }

    /// Takes a port's wire, value and keys off this graph's instances of a type.
    fn starve_instances(&mut self, type_name: &str, port: &str) -> Result<(), Diagnostic> {
        for id in self.instances_of(type_name) {
            self.reset_port(&id, port)?;
            self.node_mut(&id)?.wires.shift_remove(port);
        }
        Ok(())
    }

    /// Removes the wires and outputs that read an output of this graph's instances of a type.
    fn unwire_output(&mut self, type_name: &str, output: &str, is_first: bool) {
        let instances = self.instances_of(type_name);
        let stays = |key: &Name, source: &mut Name| match Endpoint::parse(source) {
            Endpoint::Node(id, port) if instances.iter().any(|instance| instance == id) => {
                key.ends_with('*') || port.map_or(!is_first, |port| port != output)
            }
            _ => true,
        };
        let graph = self.graph_mut();
        for node in graph.nodes.values_mut() {
            node.wires.retain(stays);
        }
        graph.outputs.retain(stays);
        outputs::forget_removed_outputs(graph);
    }
}

/// Refuses a name that is taken, or that is plainly none. Compiling knows WGSL's keywords too.
fn check_kernel_port<'a>(
    name: &str,
    mut others: impl Iterator<Item = &'a Port>,
) -> Result<(), Diagnostic> {
    if name == "seed" || others.any(|port| port.name == name) {
        return Err(refusal(format!(
            "a port cannot be called `{name}`: that name is taken"
        )));
    }
    if !is_readable_name(name) {
        return Err(
            refusal(format!("a kernel's port cannot be called `{name}`"))
                .with_help("use letters, digits and `_`"),
        );
    }
    Ok(())
}

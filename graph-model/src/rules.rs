//! What a graph must keep to beyond its syntax.
//!
//! The reader applies these rules as it goes. They are applied again before a graph is used, since it
//! may have been built or changed in code.

use crate::{Code, Diagnostic, Graph, Kernel, Kind, Name, Node, Port, Value};
use std::collections::HashSet;

pub(crate) fn check_id(id: &Name) -> Option<Diagnostic> {
    let error = || {
        Diagnostic::error(Code::RESERVED_NAME, format!("`{id}` cannot be a node's id"))
            .with_help("an id holds no `.` and does not start with `$`")
    };
    (!Node::is_valid_id(id)).then(error)
}

pub(crate) fn check_input_name(port: &Port) -> Option<Diagnostic> {
    let error = || {
        Diagnostic::error(
            Code::RESERVED_NAME,
            "every node already has an input called `seed`",
        )
        .with_help("remove this one, or rename it")
    };
    (port.name == "seed").then(error)
}

pub(crate) fn check_range(port: &Port) -> Option<Diagnostic> {
    let min = port.min.as_ref().and_then(Value::as_number)?;
    let max = port.max.as_ref().and_then(Value::as_number)?;
    let message = || format!("the `min` of `{}` is above its `max`", port.name);
    (min > max).then(|| Diagnostic::error(Code::OUT_OF_RANGE, message()))
}

pub(crate) fn check_options(port: &Port) -> Option<Diagnostic> {
    let message = || format!("the choice `{}` has no `options`", port.name);
    let has_none = port.kind == Kind::Choice && port.options.is_empty();
    has_none.then(|| Diagnostic::error(Code::SYNTAX, message()))
}

/// Sub-graphs and kernels are both types, and so share their names.
pub(crate) fn check_kernel_name(file: &Graph, name: &Name) -> Option<Diagnostic> {
    let error = || {
        let message = format!("`{name}` is both a sub-graph and a kernel");
        Diagnostic::error(Code::DUPLICATE, message).with_help("rename one of them")
    };
    file.subgraphs.contains_key(name).then(error)
}

pub(crate) fn misplaced_types(field: &str) -> Diagnostic {
    let message = format!("a sub-graph has no `{field}` of its own");
    let help = "move them to the top level of the file, where all its graphs see them";
    Diagnostic::error(Code::UNKNOWN_FIELD, message).with_help(help)
}

impl Graph {
    /// What is wrong with a file outside its nodes: its `faults`, those of its sub-graphs and
    /// kernels, and whatever the reader would have added had it been read as it is now.
    #[doc(hidden)]
    pub fn errors_outside_nodes(&self) -> Vec<Diagnostic> {
        let mut found = self.faults.clone();
        let mut broken_rules = check_inputs(&self.inputs);
        for subgraph in self.subgraphs.values() {
            found.extend_from_slice(&subgraph.faults);
            broken_rules.extend(check_inputs(&subgraph.inputs));
            if !subgraph.subgraphs.is_empty() {
                broken_rules.push(misplaced_types("subgraphs"));
            }
            if !subgraph.kernels.is_empty() {
                broken_rules.push(misplaced_types("kernels"));
            }
        }
        for (name, kernel) in &self.kernels {
            found.extend(kernel.errors());
            broken_rules.extend(check_kernel_name(self, name));
        }
        with_unreported(found, broken_rules)
    }

    /// The error of a node whose id is not allowed, unless the reader has reported it.
    #[doc(hidden)]
    pub fn unreported_id_error(id: &Name) -> Option<Diagnostic> {
        check_id(id).filter(|_| id.span().source().is_none())
    }
}

impl Kernel {
    /// Its `faults`, and whatever the reader would have added had it been read as it is now.
    #[doc(hidden)]
    pub fn errors(&self) -> Vec<Diagnostic> {
        let mut broken_rules = check_inputs(&self.inputs);
        broken_rules.extend(check_ports(&self.outputs));
        with_unreported(self.faults.clone(), broken_rules)
    }
}

/// The reader words one mistake once, in whichever way is likeliest to be its cause. So the rules add
/// nothing where it has found an error.
fn with_unreported(mut found: Vec<Diagnostic>, broken_rules: Vec<Diagnostic>) -> Vec<Diagnostic> {
    if !found.iter().any(Diagnostic::is_error) {
        found.extend(broken_rules);
    }
    found
}

fn check_inputs(ports: &[Port]) -> Vec<Diagnostic> {
    let mut errors = check_ports(ports);
    for port in ports {
        errors.extend(check_input_name(port).map(|error| error.on_port(&port.name)));
    }
    errors
}

fn check_ports(ports: &[Port]) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut names = HashSet::new();
    for port in ports {
        let name = &port.name;
        let repeated =
            || Diagnostic::error(Code::DUPLICATE, format!("two ports are called `{name}`"));
        let default = port.default.clone();
        let own = [
            (!names.insert(name)).then(repeated),
            check_range(port),
            check_options(port).or_else(|| port.convert(default?).err()),
        ];
        let placed = |error: Diagnostic| error.on_port(name).at(name.span().clone());
        errors.extend(own.into_iter().flatten().map(placed));
    }
    errors
}

//! Whether a graph is an animation.
//!
//! Kernels and `expr` nodes are found in the flat graph. An expression on a port has become a number
//! by then, so those are looked for in each graph that was inlined.

use crate::Compiled;
use std::collections::HashSet;
use texgraph_compiler::wgsl_names;
use texgraph_expr::Expr;
use texgraph_graph_model::{Builtin, FlatNode, Graph, Name, Operand, Ron, Value, Work};

const TIME: &str = "time";

impl Compiled {
    /// Whether any node's kernel or expression reads `time`, at any depth, so that a host should
    /// offer to [change it](crate::Options::time). It cannot tell that a host's resolver does.
    ///
    /// ```
    /// # use texgraph::{Graph, Options, Session};
    /// let graph = Graph::parse(r#"Graph(
    ///     nodes: {"soft": (type: "filter/blur", values: {"=radius": "time / 10"})},
    /// )"#)?;
    /// assert!(Session::default().compile(graph, &Options::default()).reads_time());
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn reads_time(&self) -> bool {
        self.0.flattened.graph.nodes.iter().any(node_reads_time) || self.has_time_on_a_port()
    }

    fn has_time_on_a_port(&self) -> bool {
        let mut seen = HashSet::new();
        let mut instances: Vec<Vec<&Name>> = vec![Vec::new()];
        while let Some(instance) = instances.pop() {
            let Some(graph) = self.inside(&instance) else {
                continue;
            };
            if !seen.insert(std::ptr::from_ref(graph)) {
                continue;
            }
            if ports_read_time(graph) {
                return true;
            }
            for id in graph.nodes.keys() {
                instances.push([&instance[..], &[id]].concat());
            }
        }
        false
    }
}

fn ports_read_time(graph: &Graph) -> bool {
    let values = graph.nodes.values().flat_map(|node| &node.values);
    let expressions = values.filter(|(key, _)| key.starts_with('='));
    let mut texts = expressions.filter_map(|(_, value)| Ron::as_text(value));
    graph.input(TIME).is_none() && texts.any(expression_reads_time)
}

fn node_reads_time(node: &FlatNode) -> bool {
    let Work::Primitive(primitive) = &node.work else {
        return false;
    };
    let kernel = &primitive.kernel;
    let is_hidden = kernel.inputs.iter().any(|port| port.name == TIME);
    if primitive.builtin != Some(Builtin::Expr) {
        return wgsl_reads_time(&kernel.helpers) || !is_hidden && wgsl_reads_time(&kernel.body);
    }
    let is_code_with_time = |input: &Operand| match input {
        Operand::Constant(Value::Text(code)) => expression_reads_time(code),
        _ => false,
    };
    !is_hidden && node.inputs.iter().any(is_code_with_time)
}

fn expression_reads_time(code: &str) -> bool {
    let has_the_name = |parsed: Expr| parsed.free_names().any(|(name, _)| name == TIME);
    code.contains(TIME) && Expr::parse(code).is_ok_and(has_the_name)
}

fn wgsl_reads_time(wgsl: &str) -> bool {
    wgsl.contains(TIME) && wgsl_names(wgsl).into_iter().any(|name| &wgsl[name] == TIME)
}

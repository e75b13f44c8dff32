//! Which vectors a graph takes for colours.
//!
//! A `Vec3` is data by its own account, yet one that is wired to `base_color` is light, and looks far
//! too dark if it is shown as data. So uses are followed upstream, from the outputs and from ports of
//! a stated kind, through the ports that take any kind. A use as data outweighs one as colour.

use crate::recipe::Recipe;
use crate::{Compiled, Target};
use std::collections::HashMap;
use texgraph_compiler::Formula;
use texgraph_graph_model::{FlatNode, FlatNodeId, Kind, Operand, Work};

/// What is made of a vector. Of several uses, the greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Color,
    Data,
}

/// The use of each flat node's vector outputs, by their positions, where one is known.
#[derive(Default)]
pub(crate) struct ColorUses(HashMap<FlatNodeId, HashMap<u32, Use>>);

impl ColorUses {
    fn of(compiled: &Compiled) -> Self {
        let flat = &compiled.0.flattened.graph;
        let mut uses = Self::default();
        for (name, operand) in &flat.outputs {
            if let Ok(recipe) = Target::output(name.as_str()).recipe(compiled) {
                let is_srgb = recipe.file.is_srgb();
                let used_as = if is_srgb { Use::Color } else { Use::Data };
                uses.add(compiled, operand, used_as);
            }
        }
        for (id, node) in flat.iter().rev() {
            let of_outputs = uses.0.get(&id).and_then(|own| own.values().max().copied());
            for (position, operand) in node.inputs.iter().enumerate() {
                let used_as = match port_kind(node, position) {
                    Some(Kind::Color) => Some(Use::Color),
                    Some(Kind::Vec3 | Kind::Vec4) => Some(Use::Data),
                    _ => of_outputs,
                };
                if let Some(used_as) = used_as {
                    uses.add(compiled, operand, used_as);
                }
            }
        }
        uses
    }

    fn add(&mut self, compiled: &Compiled, operand: &Operand, used_as: Use) {
        let channels = compiled.0.program.kind(operand).and_then(Kind::channels);
        if let &Operand::Output { node, port } = operand
            && channels >= Some(3)
        {
            let known = self.0.entry(node).or_default().entry(port);
            let known = known.or_insert(used_as);
            *known = used_as.max(*known);
        }
    }

    fn is_color(&self, operand: &Operand) -> bool {
        let Operand::Output { node, port } = operand else {
            return false;
        };
        self.0.get(node).and_then(|own| own.get(port)) == Some(&Use::Color)
    }
}

/// The kind that a port states. A sub-graph's `Vec3` port only hands its value on.
fn port_kind(node: &FlatNode, position: usize) -> Option<Kind> {
    match &node.work {
        Work::Primitive(primitive) => Some(primitive.kernel.inputs.get(position)?.kind),
        Work::Convert(_, Kind::Color) => Some(Kind::Color),
        _ => None,
    }
}

impl Recipe {
    pub(crate) fn is_color(&self, compiled: &Compiled) -> bool {
        if self.file.is_srgb() || self.is_output || self.is_packed {
            return self.file.is_srgb();
        }
        let uses = compiled
            .0
            .color_uses
            .get_or_init(|| ColorUses::of(compiled));
        let mut operands = self.sources.iter().flat_map(Formula::operands);
        operands.any(|operand| uses.is_color(operand))
    }
}

impl Compiled {
    /// Whether a target's values are linear light, which a screen needs as sRGB, and not data.
    ///
    /// It is so for whatever would be written as sRGB, and for a node's vector that the graph uses
    /// only as a colour.
    ///
    /// ```
    /// # use texgraph::{Graph, Options, Session, Target};
    /// let graph = Graph::parse(r#"Graph(
    ///     nodes: {
    ///         "paint": (type: "expr", values: {"code": "vec3(x, 0.2, 0.1)"}),
    ///         "tilt": (type: "expr", values: {"code": "vec3(x, 0.5, 1)"}),
    ///     },
    ///     outputs: {"base_color": "paint", "normal": "tilt"},
    /// )"#)?;
    /// let compiled = Session::default().compile(graph, &Options::default());
    /// assert!(compiled.is_color(&Target::node(["paint"])));
    /// assert!(!compiled.is_color(&Target::node(["tilt"])));
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn is_color(&self, target: &Target) -> bool {
        let recipe = target.recipe(self);
        recipe.is_ok_and(|recipe| recipe.is_color(self))
    }
}

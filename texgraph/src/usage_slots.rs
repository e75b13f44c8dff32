//! The maps that a material is made of, and which of them a graph has.

use texgraph_graph_model::{Graph, Kind, Name};
use texgraph_images::{usage_named, usage_names};

/// One of the maps that presets and previews look for among a graph's outputs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct UsageSlot {
    /// Its usual name, such as `base_color`. An output of this name fills it.
    pub usage: &'static str,
    /// The kind that it is read as.
    pub kind: Kind,
    /// The first output that fills it, by its name or by the graph's `usages`.
    pub output: Option<Name>,
}

/// A slot for each usage, for a host to offer when something is to become an output.
///
/// A graph that declares `materials` has none, since those say what each output is for.
///
/// ```
/// let graph = texgraph::Graph::parse(r#"Graph(
///     nodes: {"n": (type: "noise/perlin")},
///     outputs: {"Albedo": "n", "bumps": "n"},
///     usages: {"bumps": "height"},
/// )"#)?;
/// let slots = texgraph::usage_slots(&graph);
/// let output = |usage| slots.iter().find(|slot| slot.usage == usage)?.output.as_deref();
/// assert_eq!(output("base_color"), Some("Albedo"));
/// assert_eq!(output("height"), Some("bumps"));
/// assert_eq!(output("normal"), None);
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
pub fn usage_slots(graph: &Graph) -> Vec<UsageSlot> {
    if !graph.materials.is_empty() {
        return Vec::new();
    }
    let usage_of = |output: &Name| usage_named(graph.usages.get(output).unwrap_or(output));
    let mut slots = Vec::new();
    for usage in usage_names() {
        let kind = match usage {
            "base_color" | "emissive" => Kind::Color,
            "normal" => Kind::Vec3,
            _ => Kind::Float,
        };
        let mut outputs = graph.outputs.keys();
        let output = outputs.find(|output| usage_of(output) == Some(usage));
        slots.push(UsageSlot {
            usage,
            kind,
            output: output.cloned(),
        });
    }
    slots
}

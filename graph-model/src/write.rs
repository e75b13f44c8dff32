//! Graphs to RON.
//!
//! A graph is first made into a [`Ron`] tree, which leaves out every field that has its default.
//! That tree is then printed, or spliced into the text that the graph was read from.

use crate::syntax::splice;
use crate::{Graph, Kernel, Material, Name, Node, Port, Ron, RonData, Source};
use indexmap::IndexMap;
use ron::value::RawValue;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

impl Graph {
    /// The graph as a file. If it was read from one, only what has changed since is written anew:
    /// comments, order, spelling and even fields that the reader did not know stay as they were.
    pub fn to_ron(&self) -> String {
        let tree = self.tree();
        self.splice_into_source(&tree)
            .unwrap_or_else(|| format!("{tree}\n"))
    }

    /// `None` unless the graph is the whole of a file. A sub-graph, for one, is only part of it.
    fn splice_into_source(&self, new: &Ron) -> Option<String> {
        let source = self.span.source()?;
        let written = Ron::read(source).ok()?;
        if written.span() != &self.span {
            return None;
        }
        let old = Graph::from_tree(&written).ok()?.tree();
        Some(splice(source.text(), &written, &old, new))
    }

    fn tree(&self) -> Ron {
        let fields = [
            ("doc", text(&self.doc)),
            ("aliases", names(&self.aliases)),
            ("size", size(self.size)),
            ("seed", (self.seed != 0).then(|| self.seed.into())),
            (
                "edges",
                self.edges.map(|edges| Ron::word(&edges.to_string())),
            ),
            ("meta", self.meta.clone()),
            ("inputs", ports(&self.inputs)),
            ("variants", map(&self.variants, variant)),
            ("nodes", map(&self.nodes, node)),
            ("outputs", map(&self.outputs, Ron::from)),
            ("usages", map(&self.usages, Ron::from)),
            ("default_outputs", names(&self.default_outputs)),
            ("materials", map(&self.materials, material)),
            ("subgraphs", map(&self.subgraphs, |graph| graph.tree())),
            ("kernels", map(&self.kernels, |shared| kernel(shared))),
        ];
        record(Some("Graph"), fields)
    }
}

fn node(node: &Node) -> Ron {
    let fields = [
        ("type", Some(Ron::from(&node.type_name))),
        ("wires", map(&node.wires, Ron::from)),
        ("values", map(&node.values, Ron::clone)),
        ("bypass", flag(node.bypass)),
        ("doc", text(&node.doc)),
        ("meta", node.meta.clone()),
        ("at", node.at.map(Ron::from)),
    ];
    record(None, fields)
}

fn variant(values: &IndexMap<Name, Ron>) -> Ron {
    map(values, Ron::clone).unwrap_or_else(|| RonData::Map(Vec::new()).into())
}

fn material(material: &Material) -> Ron {
    let tiles = material.tiles.iter().map(|&tile| i64::from(tile).into());
    let fields = [
        ("maps", map(&material.maps, Ron::from)),
        ("others", names(&material.others)),
        ("tiles", list(tiles)),
    ];
    record(None, fields)
}

fn kernel(kernel: &Kernel) -> Ron {
    let fields = [
        ("doc", text(&kernel.doc)),
        ("aliases", names(&kernel.aliases)),
        ("meta", kernel.meta.clone()),
        ("inputs", ports(&kernel.inputs)),
        ("outputs", ports(&kernel.outputs)),
        ("helpers", text(&kernel.helpers)),
        ("body", text(&kernel.body)),
    ];
    record(Some("Kernel"), fields)
}

impl From<&Port> for Ron {
    fn from(port: &Port) -> Self {
        let default = if port.defaults_to_uv {
            Some(Ron::word("Uv"))
        } else {
            port.default.as_ref().map(|value| port.write(value))
        };
        let unit = port.unit.map(|unit| Ron::word(&format!("{unit:?}")));
        let fields = [
            ("options", names(&port.options)),
            ("default", default),
            ("min", port.min.as_ref().map(Ron::from)),
            ("max", port.max.as_ref().map(Ron::from)),
            ("slider", port.slider.map(Ron::from)),
            ("constant", flag(port.constant)),
            ("unit", unit),
            ("gather", flag(port.gather)),
            ("reach", port.reach.as_ref().map(Ron::from)),
            ("pyramid", port.pyramid.as_ref().map(Ron::from)),
            ("premultiply", port.premultiply.as_ref().map(Ron::from)),
            ("srgb", port.srgb.as_ref().map(Ron::from)),
            ("used", port.used.as_ref().map(Ron::from)),
            ("keeps_alpha", flag(port.keeps_alpha)),
            ("doc", text(&port.doc)),
            ("group", text(&port.group)),
            ("shown_if", port.shown_if.as_ref().map(Ron::from)),
            ("meta", port.meta.clone()),
        ];
        record(Some(&port.kind.to_string()), fields)
    }
}

/// A record of the fields that have values. The functions below give none for a default.
fn record<const N: usize>(name: Option<&str>, fields: [(&str, Option<Ron>); N]) -> Ron {
    let mut entries = Vec::new();
    for (field, value) in fields {
        if let Some(value) = value {
            entries.push((Ron::word(field), value));
        }
    }
    RonData::Record(name.map(Into::into), entries).into()
}

fn map<'a, T: 'a>(
    entries: impl IntoIterator<Item = (&'a Name, &'a T)>,
    write: impl Fn(&'a T) -> Ron,
) -> Option<Ron> {
    let entries: Vec<_> = entries
        .into_iter()
        .map(|(key, value)| (key.into(), write(value)))
        .collect();
    (!entries.is_empty()).then(|| RonData::Map(entries).into())
}

fn ports(ports: &[Port]) -> Option<Ron> {
    map(ports.iter().map(|port| (&port.name, port)), Ron::from)
}

fn size(size: [u32; 2]) -> Option<Ron> {
    let sides = size.map(|side| Ron::from(i64::from(side)));
    (size != Graph::DEFAULT_SIZE).then(|| RonData::Tuple(None, sides.into()).into())
}

fn text(text: &str) -> Option<Ron> {
    (!text.is_empty()).then(|| text.into())
}

fn names(names: &[Name]) -> Option<Ron> {
    list(names.iter().map(Ron::from))
}

fn list(items: impl Iterator<Item = Ron>) -> Option<Ron> {
    let items: Vec<Ron> = items.collect();
    (!items.is_empty()).then(|| RonData::List(items).into())
}

fn flag(flag: bool) -> Option<Ron> {
    flag.then(|| true.into())
}

/// In RON a graph is embedded as it is, comments and all. Any other format holds its text as a
/// string.
impl Serialize for Graph {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A file's `#![enable(..)]` lines cannot stand inside another document, so only the value
        // is taken.
        let file = Source::new("", self.to_ron());
        let value = Ron::read(&file).map_err(ser::Error::custom)?;
        let raw = RawValue::from_ron(value.span().text()).map_err(ser::Error::custom)?;
        raw.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Graph {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        Graph::parse(raw.get_ron()).map_err(de::Error::custom)
    }
}

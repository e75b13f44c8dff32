//! Graphs to RON.

use crate::syntax::splice;
use crate::{Graph, Kernel, Name, Node, Port, Ron, RonData, Source};
use ron::value::RawValue;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

impl Graph {
    /// The graph as a file. If it was read from one, only what has changed since is written anew: comments, order,
    /// spelling and even fields that the reader did not know stay as they were.
    pub fn to_ron(&self) -> String {
        let new = self.tree();
        let spliced = self.span.source().and_then(|source| {
            let written = Ron::read(source)
                .ok()
                .filter(|written| written.span() == &self.span)?;
            Some(splice(
                source.text(),
                &written,
                &Graph::from_tree(&written).ok()?.tree(),
                &new,
            ))
        });
        spliced.unwrap_or_else(|| format!("{new}\n"))
    }

    fn tree(&self) -> Ron {
        record(
            Some("Graph"),
            [
                ("doc", text(&self.doc)),
                (
                    "size",
                    (self.size != Self::DEFAULT_SIZE).then(|| {
                        RonData::Tuple(None, self.size.map(|side| i64::from(side).into()).into())
                            .into()
                    }),
                ),
                ("seed", (self.seed != 0).then(|| self.seed.into())),
                ("meta", self.meta.clone()),
                ("inputs", ports(&self.inputs)),
                ("nodes", map(&self.nodes, node)),
                ("outputs", map(&self.outputs, Ron::from)),
                ("default_outputs", names(&self.default_outputs)),
                ("subgraphs", map(&self.subgraphs, |graph| graph.tree())),
                ("kernels", map(&self.kernels, |tree| kernel(tree))),
            ],
        )
    }
}

fn record<const N: usize>(name: Option<&str>, fields: [(&str, Option<Ron>); N]) -> Ron {
    let fields = fields
        .into_iter()
        .filter_map(|(field, value)| Some((Ron::word(field), value?)));
    RonData::Record(name.map(Into::into), fields.collect()).into()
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

fn text(text: &str) -> Option<Ron> {
    (!text.is_empty()).then(|| text.into())
}

fn names(names: &[Name]) -> Option<Ron> {
    (!names.is_empty()).then(|| RonData::List(names.iter().map(Ron::from).collect()).into())
}

fn flag(flag: bool) -> Option<Ron> {
    flag.then(|| true.into())
}

fn node(node: &Node) -> Ron {
    record(
        None,
        [
            ("type", Some((&node.type_name).into())),
            ("wires", map(&node.wires, Ron::from)),
            ("values", map(&node.values, Ron::clone)),
            ("bypass", flag(node.bypass)),
            ("doc", text(&node.doc)),
            ("meta", node.meta.clone()),
            ("at", node.at.map(Ron::from)),
        ],
    )
}

fn kernel(kernel: &Kernel) -> Ron {
    record(
        Some("Kernel"),
        [
            ("doc", text(&kernel.doc)),
            ("meta", kernel.meta.clone()),
            ("inputs", ports(&kernel.inputs)),
            ("outputs", ports(&kernel.outputs)),
            ("helpers", text(&kernel.helpers)),
            ("body", text(&kernel.body)),
        ],
    )
}

fn ports(ports: &[Port]) -> Option<Ron> {
    map(ports.iter().map(|port| (&port.name, port)), Ron::from)
}

impl From<&Port> for Ron {
    fn from(port: &Port) -> Self {
        let default = port.default.as_ref().map(|value| port.write(value));
        record(
            Some(&port.kind.to_string()),
            [
                ("options", names(&port.options)),
                (
                    "default",
                    if port.defaults_to_uv {
                        Some(Ron::word("Uv"))
                    } else {
                        default
                    },
                ),
                ("min", port.min.as_ref().map(Ron::from)),
                ("max", port.max.as_ref().map(Ron::from)),
                ("slider", port.slider.map(Ron::from)),
                ("constant", flag(port.constant)),
                (
                    "unit",
                    port.unit.map(|unit| Ron::word(&format!("{unit:?}"))),
                ),
                ("gather", flag(port.gather)),
                ("pyramid", port.pyramid.as_ref().map(Ron::from)),
                ("premultiply", port.premultiply.as_ref().map(Ron::from)),
                ("used", port.used.as_ref().map(Ron::from)),
                ("keeps_alpha", flag(port.keeps_alpha)),
                ("doc", text(&port.doc)),
                ("group", text(&port.group)),
                ("meta", port.meta.clone()),
            ],
        )
    }
}

/// In RON a graph is embedded as it is, comments and all. Any other format holds its text as a string.
impl Serialize for Graph {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A file's `#![enable(..)]` lines cannot stand inside another document, so only the value is taken.
        let tree = Ron::read(&Source::new("", self.to_ron())).map_err(serde::ser::Error::custom)?;
        RawValue::from_ron(tree.span().text())
            .map_err(serde::ser::Error::custom)?
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Graph {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Graph::parse(Box::<RawValue>::deserialize(deserializer)?.get_ron())
            .map_err(serde::de::Error::custom)
    }
}

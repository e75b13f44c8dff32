//! [`Ron`] to graphs and kernels. The reader goes on past whatever it can, and leaves its complaints in `faults`.

use crate::{
    Code, Diagnostic, FORMAT_VERSION, Graph, Kernel, Kind, MAX_SIDE, Name, Node, NodeType, Port,
    Primitive, Ron, RonData, Source, Unit, Value,
};
use indexmap::IndexMap;
use std::collections::HashSet;
use std::sync::Arc;

const GRAPH_FIELDS: &[&str] = &[
    "version",
    "doc",
    "size",
    "seed",
    "inputs",
    "nodes",
    "outputs",
    "default_outputs",
    "subgraphs",
    "kernels",
    "meta",
];
const KERNEL_FIELDS: &[&str] = &[
    "version", "doc", "inputs", "outputs", "helpers", "body", "meta",
];
const NODE_FIELDS: &[&str] = &["type", "wires", "values", "at", "bypass", "doc", "meta"];
const PORT_FIELDS: &[&str] = &[
    "default", "min", "max", "slider", "options", "constant", "unit", "doc", "group", "meta",
];
const KERNEL_PORT_FIELDS: &[&str] = &["gather", "pyramid", "premultiply", "used", "keeps_alpha"];

impl Graph {
    /// Reads a graph file. It fails only where there is no graph to speak of; lesser faults are kept in the graph's,
    /// its nodes' and its kernels' `faults`, and are reported when it is flattened.
    pub fn read(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        Self::from_tree(&Ron::read(source)?)
    }

    pub(crate) fn from_tree(tree: &Ron) -> Result<Self, Diagnostic> {
        check_file(tree, "Graph")?;
        Ok(graph(tree))
    }
}

impl Kernel {
    /// Reads a kernel file. Faults that leave a kernel to speak of are kept in its `faults`.
    pub fn read(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let tree = Ron::read(source)?;
        check_file(&tree, "Kernel").map(|()| kernel(&tree))
    }
}

impl NodeType {
    /// Reads a file that holds either a graph or a kernel, as the type `name`.
    #[doc(hidden)]
    pub fn read(name: &str, source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let tree = Ron::read(source)?;
        if record_name(&tree).map_or(tree.get("body").is_none(), |name| name != "Kernel") {
            return Ok(Self::Graph(Arc::new(Graph::from_tree(&tree)?)));
        }
        check_file(&tree, "Kernel")?;
        Ok(Self::Primitive(Arc::new(Primitive::new(
            name.into(),
            Arc::new(kernel(&tree)),
        ))))
    }
}

impl Ron {
    /// Reads a map with names for keys. Of two equal keys the first counts, and the second is a fault.
    #[doc(hidden)]
    pub fn to_map(&self, faults: &mut Vec<Diagnostic>) -> IndexMap<Name, Ron> {
        let mut reader = Reader::default();
        let map = reader.map(self, |_, _, value| Some(value.clone()));
        faults.append(&mut reader.faults);
        map
    }
}

fn record_name(tree: &Ron) -> Option<&str> {
    match tree.data() {
        RonData::Record(name, _) | RonData::Tuple(name, _) => name.as_deref(),
        RonData::Word(name) => Some(name),
        _ => None,
    }
}

fn is_record(tree: &Ron, name: &str) -> bool {
    let has_fields = matches!(tree.data(), RonData::Word(_))
        || (tree.as_entries().is_some() && !matches!(tree.data(), RonData::Map(_)));
    has_fields && record_name(tree).is_none_or(|written| written == name)
}

fn check_file(tree: &Ron, name: &str) -> Result<(), Diagnostic> {
    let start = tree.span().source().map(|source| {
        crate::Span::new(
            source,
            tree.span().range().start..tree.span().range().start + 1,
        )
    });
    if matches!(tree.data(), RonData::Map(_)) {
        return Err(Diagnostic::error(
            Code::SYNTAX,
            "this looks like JSON, but graph files are RON",
        )
        .with_help(format!(
            "a file starts with `{name}(`, and its fields have no quotes, as in `nodes: {{..}}`"
        ))
        .at(start.unwrap_or_default()));
    }
    if let Some(version) = tree
        .get("version")
        .filter(|version| version.as_number() > Some(FORMAT_VERSION as f64))
    {
        let message = format!(
            "this file is in version {version} of the format, and this build reads up to {FORMAT_VERSION}"
        );
        return Err(Diagnostic::error(Code::NEWER_VERSION, message)
            .with_help("update texgraph")
            .at(version.span().clone()));
    }
    if !is_record(tree, name) {
        let message = format!("expected `{name}(..)`, but found {}", tree.describe());
        let error = Diagnostic::error(Code::SYNTAX, message).at(start.unwrap_or_default());
        let help = "a kernel is a node type: check or bake a graph that uses it";
        return Err(if record_name(tree) == Some("Kernel") {
            error.with_help(help)
        } else {
            error
        });
    }
    Ok(())
}

fn graph(tree: &Ron) -> Graph {
    let mut reader = Reader::default();
    let mut graph = Graph {
        span: tree.span().clone(),
        ..Graph::default()
    };
    for (field, value) in reader.fields(tree, "graph", &[GRAPH_FIELDS]) {
        match field {
            "version" => reader.version(value),
            "doc" => graph.doc = reader.doc(value),
            "size" => graph.size = reader.size(value).unwrap_or(graph.size),
            "seed" => {
                graph.seed = reader
                    .expect(value, "a whole number", Ron::as_integer)
                    .unwrap_or(0)
            }
            "inputs" => graph.inputs = reader.inputs(value, &[PORT_FIELDS]),
            "nodes" => {
                graph.nodes = reader.map(value, |reader, id, value| Some(reader.node(id, value)))
            }
            "outputs" => graph.outputs = reader.map(value, |reader, _, value| reader.source(value)),
            "default_outputs" => graph.default_outputs = reader.names(value),
            "subgraphs" => {
                graph.subgraphs = reader.map(value, |reader, _, value| reader.subgraph(value))
            }
            "kernels" => {
                let read = |tree: &Ron| is_record(tree, "Kernel").then(|| Arc::new(kernel(tree)));
                graph.kernels = reader.map(value, |reader, _, value| {
                    reader.expect(value, "`Kernel(..)`", read)
                });
            }
            _ => graph.meta = reader.any(value),
        }
    }
    for name in graph
        .kernels
        .keys()
        .filter(|name| graph.subgraphs.contains_key(*name))
    {
        let error = Diagnostic::error(
            Code::DUPLICATE,
            format!("`{name}` is both a sub-graph and a kernel"),
        );
        reader.faults.push(
            error
                .with_help("rename one of them")
                .at(name.span().clone()),
        );
    }
    Graph {
        faults: reader.faults,
        ..graph
    }
}

fn kernel(tree: &Ron) -> Kernel {
    let (mut reader, mut kernel) = (Reader::default(), Kernel::default());
    let port_fields = &[PORT_FIELDS, KERNEL_PORT_FIELDS];
    for (field, value) in reader.fields(tree, "kernel", &[KERNEL_FIELDS]) {
        match field {
            "version" => reader.version(value),
            "doc" => kernel.doc = reader.doc(value),
            "inputs" => kernel.inputs = reader.inputs(value, port_fields),
            "outputs" => kernel.outputs = reader.ports(value, port_fields),
            "helpers" => kernel.helpers = reader.text(value).unwrap_or_default(),
            "body" => kernel.body = reader.text(value).unwrap_or_default(),
            _ => kernel.meta = reader.any(value),
        }
    }
    Kernel {
        faults: reader.faults,
        ..kernel
    }
}

#[derive(Default)]
struct Reader {
    faults: Vec<Diagnostic>,
}

impl Reader {
    fn complain(&mut self, code: Code, message: String, about: &Ron) {
        self.faults
            .push(Diagnostic::error(code, message).at(about.span().clone()));
    }

    fn expect<'a, T>(
        &mut self,
        value: &'a Ron,
        what: &str,
        read: impl FnOnce(&'a Ron) -> Option<T>,
    ) -> Option<T> {
        let read = read(value);
        if read.is_none() {
            self.complain(
                Code::SYNTAX,
                format!("expected {what}, but found {}", value.describe()),
                value,
            );
        }
        read
    }

    fn text(&mut self, value: &Ron) -> Option<Name> {
        self.expect(value, "a string in quotes", |value| {
            value.as_text().and(value.as_name())
        })
    }

    fn source(&mut self, value: &Ron) -> Option<Name> {
        if value.as_number().is_none() {
            return self.text(value);
        }
        let error = Diagnostic::error(
            Code::SYNTAX,
            "expected a node's id in quotes, but found a number",
        );
        let help = "type it under `values`; for a constant output, add a `value` node";
        self.faults
            .push(error.with_help(help).at(value.span().clone()));
        None
    }

    fn doc(&mut self, value: &Ron) -> String {
        self.text(value)
            .map(|text| text.to_string())
            .unwrap_or_default()
    }

    fn names(&mut self, value: &Ron) -> Vec<Name> {
        self.expect(value, "a list of names", |list| {
            list.as_items()?.iter().map(Ron::as_name).collect()
        })
        .unwrap_or_default()
    }

    fn flag(&mut self, value: &Ron) -> bool {
        let read = |value: &Ron| {
            if let RonData::Bool(flag) = value.data() {
                Some(*flag)
            } else {
                None
            }
        };
        self.expect(value, "`true` or `false`", read)
            .unwrap_or(false)
    }

    fn pair(&mut self, value: &Ron) -> Option<[f32; 2]> {
        self.expect(value, "two numbers", |value| match value.as_items()? {
            [x, y] => Some([x.as_number()? as f32, y.as_number()? as f32])
                .filter(|pair| pair.iter().all(|x| x.is_finite())),
            _ => None,
        })
    }

    fn version(&mut self, value: &Ron) {
        if self.expect(value, "a version such as 1", Ron::as_integer) > Some(FORMAT_VERSION) {
            self.complain(
                Code::NEWER_VERSION,
                format!("this build reads the format up to version {FORMAT_VERSION}"),
                value,
            );
        }
    }

    fn size(&mut self, value: &Ron) -> Option<[u32; 2]> {
        let sides = self.expect(value, "a size such as `(1024, 1024)`", |value| match value
            .as_items()
        {
            Some([width, height]) => Some([width.as_integer()?, height.as_integer()?]),
            _ => value.as_integer().map(|side| [side; 2]),
        })?;
        if sides
            .iter()
            .any(|side| !(1..=MAX_SIDE.into()).contains(side))
        {
            self.complain(
                Code::LIMIT,
                format!("each side of an image is from 1 to {MAX_SIDE} texels"),
                value,
            );
            return None;
        }
        Some(sides.map(|side| side as u32))
    }

    fn duplicate(&mut self, key: &Ron) {
        let error = Diagnostic::error(
            Code::DUPLICATE,
            format!(
                "`{}` stands twice here",
                key.key_text().unwrap_or(key.span().text())
            ),
        );
        self.faults.push(
            error
                .with_help("only the first counts; rename or remove this one")
                .at(key.span().clone()),
        );
    }

    /// A value of any shape, in which only keys that stand twice are faults.
    fn any(&mut self, value: &Ron) -> Option<Ron> {
        let mut pending = vec![value];
        while let Some(part) = pending.pop() {
            if let RonData::List(items) | RonData::Tuple(_, items) = part.data() {
                pending.extend(items);
            }
            let mut seen = HashSet::new();
            for (key, value) in part.as_entries().unwrap_or_default() {
                if !seen.insert(key.key_text().unwrap_or(key.span().text())) {
                    self.duplicate(key);
                }
                pending.push(value);
            }
        }
        Some(value.clone())
    }

    /// The known fields of a record, each once, leaving out those that are `None`.
    fn fields<'a>(
        &mut self,
        record: &'a Ron,
        what: &str,
        known: &[&[&str]],
    ) -> Vec<(&'a str, &'a Ron)> {
        let mut fields: Vec<(&str, &Ron)> = Vec::new();
        for (key, value) in record.as_entries().unwrap_or_default() {
            let name = key.key_text().unwrap_or_default();
            if !known.iter().any(|known| known.contains(&name)) {
                let error = Diagnostic::error(
                    Code::UNKNOWN_FIELD,
                    format!("a {what} has no field `{name}`"),
                );
                self.faults.push(
                    error
                        .with_suggestion(name, known.concat())
                        .at(key.span().clone()),
                );
            } else if fields.iter().any(|(earlier, _)| *earlier == name) {
                self.duplicate(key);
            } else {
                fields.push((name, value));
            }
        }
        fields
            .retain(|(_, value)| !matches!(value.data(), RonData::Word(word) if &**word == "None"));
        fields
    }

    fn map<T>(
        &mut self,
        map: &Ron,
        mut read: impl FnMut(&mut Self, &Name, &Ron) -> Option<T>,
    ) -> IndexMap<Name, T> {
        let entries = |map| {
            if let RonData::Map(entries) = Ron::data(map) {
                Some(&entries[..])
            } else {
                None
            }
        };
        let entries = self
            .expect(map, "a map, such as `{\"name\": ..}`", entries)
            .unwrap_or_default();
        let mut items = IndexMap::with_capacity(entries.len());
        for (key, value) in entries {
            let Some(name) = self.expect(key, "a name in quotes", Ron::as_name) else {
                continue;
            };
            if items.contains_key(&name) {
                self.duplicate(key);
            } else if let Some(item) = read(self, &name, value) {
                items.insert(name, item);
            }
        }
        items
    }

    fn subgraph(&mut self, tree: &Ron) -> Option<Arc<Graph>> {
        let graph = self.expect(tree, "`Graph(..)`", |tree| {
            is_record(tree, "Graph").then(|| graph(tree))
        })?;
        for (key, _) in tree.as_entries().unwrap_or_default() {
            let misplaced = match key.key_text() {
                Some("subgraphs") => !graph.subgraphs.is_empty(),
                name => name == Some("kernels") && !graph.kernels.is_empty(),
            };
            if misplaced {
                let error = Diagnostic::error(
                    Code::UNKNOWN_FIELD,
                    format!("a sub-graph has no `{key}` of its own"),
                );
                let help = "move them to the top level of the file, where all its graphs see them";
                self.faults
                    .push(error.with_help(help).at(key.span().clone()));
            }
        }
        Some(Arc::new(graph))
    }

    fn node(&mut self, id: &Name, tree: &Ron) -> Node {
        if !Node::is_valid_id(id) {
            let error =
                Diagnostic::error(Code::RESERVED_NAME, format!("`{id}` cannot be a node's id"));
            self.faults.push(
                error
                    .with_help("an id holds no `.` and does not start with `$`")
                    .at(id.span().clone()),
            );
        }
        let (mut reader, mut node) = (Reader::default(), Node::default());
        let record = reader.expect(tree, "a node, such as `(type: \"value\")`", |tree| {
            is_record(tree, "Node").then_some(tree)
        });
        for (field, value) in record
            .map(|tree| reader.fields(tree, "node", &[NODE_FIELDS]))
            .unwrap_or_default()
        {
            match field {
                "type" => node.type_name = reader.text(value).unwrap_or_default(),
                "wires" => node.wires = reader.map(value, |reader, _, value| reader.source(value)),
                "values" => node.values = reader.map(value, |reader, _, value| reader.any(value)),
                "at" => node.at = reader.pair(value),
                "bypass" => node.bypass = reader.flag(value),
                "doc" => node.doc = reader.doc(value),
                _ => node.meta = reader.any(value),
            }
        }
        if tree.get("type").is_none() && reader.faults.is_empty() {
            reader.complain(Code::SYNTAX, format!("the node `{id}` has no `type`"), tree);
        }
        Node {
            faults: reader.faults,
            ..node
        }
    }

    fn inputs(&mut self, map: &Ron, known: &[&[&str]]) -> Vec<Port> {
        let ports = self.ports(map, known);
        // It stays, so that what reads it adds no complaints.
        if let Some(port) = ports.iter().find(|port| port.name == "seed") {
            let error = Diagnostic::error(
                Code::RESERVED_NAME,
                "every node already has an input called `seed`",
            );
            self.faults.push(
                error
                    .with_help("remove this one, or rename it")
                    .at(port.name.span().clone()),
            );
        }
        ports
    }

    fn ports(&mut self, map: &Ron, known: &[&[&str]]) -> Vec<Port> {
        self.map(map, |reader, name, value| {
            Some(reader.port(name, value, known))
        })
        .into_values()
        .collect()
    }

    fn port(&mut self, name: &Name, tree: &Ron, known: &[&[&str]]) -> Port {
        let Some(&kind) = Kind::ALL
            .iter()
            .find(|kind| record_name(tree).is_some() && is_record(tree, &kind.to_string()))
        else {
            let message = format!(
                "expected a kind, such as `Float(default: 0.5)`, but found {}",
                tree.describe()
            );
            let kinds = Kind::ALL.iter().map(Kind::to_string);
            let error = Diagnostic::error(Code::SYNTAX, message)
                .with_suggestion(record_name(tree).unwrap_or(""), kinds);
            self.faults.push(error.at(tree.span().clone()));
            return Port::new(name.clone(), Kind::Any);
        };
        let (mut port, mut default) = (Port::new(name.clone(), kind), None);
        let bound = Port::new(
            name.clone(),
            if kind == Kind::Int {
                Kind::Int
            } else {
                Kind::Any
            },
        );
        for (field, value) in self.fields(tree, "port", known) {
            match field {
                "default" => default = Some(value),
                "min" => port.min = self.value(&bound, value),
                "max" => port.max = self.value(&bound, value),
                "slider" => port.slider = self.pair(value),
                "options" => port.options = self.names(value),
                "constant" => port.constant = self.flag(value),
                "unit" => {
                    port.unit = self.expect(value, "`Length` or `Angle`", |value| {
                        match value.key_text()? {
                            "Length" => Some(Unit::Length),
                            "Angle" => Some(Unit::Angle),
                            _ => None,
                        }
                    });
                }
                "doc" => port.doc = self.doc(value),
                "group" => port.group = self.doc(value),
                "gather" => port.gather = self.flag(value),
                "pyramid" => port.pyramid = self.text(value),
                "premultiply" => port.premultiply = self.text(value),
                "used" => port.used = self.text(value),
                "keeps_alpha" => port.keeps_alpha = self.flag(value),
                _ => port.meta = self.any(value),
            }
        }
        let number = |bound: &Option<Value>| bound.as_ref()?.as_number();
        if number(&port.min)
            .zip(number(&port.max))
            .is_some_and(|(min, max)| min > max)
        {
            self.complain(
                Code::OUT_OF_RANGE,
                format!("the `min` of `{name}` is above its `max`"),
                tree,
            );
            (port.min, port.max) = (None, None);
        }
        if kind == Kind::Choice && port.options.is_empty() && self.faults.is_empty() {
            self.complain(
                Code::SYNTAX,
                format!("the choice `{name}` has no `options`"),
                tree,
            );
        }
        match default {
            Some(value)
                if value.key_text() == Some("Uv") && matches!(kind, Kind::Vec2 | Kind::Any) =>
            {
                port.defaults_to_uv = true
            }
            Some(value) => {
                port.default = self.value(&port, value);
                let warning = port
                    .default
                    .clone()
                    .and_then(|default| port.clamp(default).1);
                self.faults
                    .extend(warning.map(|warning| warning.on_port(name).at(value.span().clone())));
            }
            None => {}
        }
        port
    }

    fn value(&mut self, port: &Port, value: &Ron) -> Option<Value> {
        port.read(value)
            .map_err(|error| self.faults.push(error.on_port(&port.name)))
            .ok()
    }
}

//! The standard library's nodes, which become `expr` nodes and kernels.

use crate::library::{Argument, Definition, Step};
use crate::literal::parse_numbers;
use crate::material::is_shader;
use crate::scope::{Scope, port_name};
use crate::value::{Feed, Outputs, Shape, Stop, Text, Value, fault, only};
use crate::xml::Element;
use std::sync::Arc;
use texgraph_expr::Expr;
use texgraph_graph_model::{Code, Diagnostic, Kind, Name, Node, Ron};

/// The values that a definition's steps can read.
pub(crate) type Names = Outputs;

/// Nodes that make numbers from what a flat bake does not have.
const NEED_A_SCENE: [&str; 4] = [
    "viewdirection",
    "facingratio",
    "gooch_shade",
    "ambientocclusion",
];

impl<'a> Scope<'a, '_> {
    pub(crate) fn node(&mut self, id: &Name, element: Element<'a>) -> Result<Outputs, Stop> {
        let (category, type_name) = (element.tag(), element.text("type"));
        if is_shader(category) {
            return self.shader(id, element).map(only);
        }
        if let Some((lineage, graph)) = self.importer.catalog.find(element) {
            return self.instance(id, Some(element), lineage, graph);
        }
        let library = self.importer.library.clone();
        let is_flat = type_name == "multioutput" || Shape::of(type_name) != Shape::Other;
        match category.as_str() {
            "constant" | "dot" => return self.constant(id, element).map(only),
            "geompropvalue" | "geompropvalueuniform" | "UsdPrimvarReader" => {
                return self.property(id, element).map(only);
            }
            "swizzle" => {
                let given = self.arguments(element)?;
                if let (Some(Value::Numbers(feed)), Some(Value::Text(channels))) =
                    (given.get("in"), given.get("channels"))
                {
                    return self.swizzle(id, feed, &channels.text).map(only);
                }
                return fault(
                    Code::UNKNOWN_PORT,
                    id.span(),
                    format!("`{id}` needs both `in` and `channels`"),
                );
            }
            _ if type_name.is_empty() && category != "material" => {
                return fault(Code::SYNTAX, id.span(), format!("`{id}` has no `type`"));
            }
            _ if is_flat && !library.definitions(category).is_empty() => {}
            _ => {
                return Err(self
                    .refusal(id, element, is_flat)
                    .at(category.span().clone())
                    .into());
            }
        }
        let mut given = self.arguments(element)?;
        // As in MaterialX's renderer, only a connection replaces the geometry that an input defaults to.
        let known = || {
            library
                .definitions(category)
                .iter()
                .flat_map(Definition::parameters)
        };
        for input in element.inputs().filter(|input| input.is_typed()) {
            if known().any(|known| known.name == input.name() && known.defaults_to_geometry()) {
                given.shift_remove(input.name());
            }
        }
        let inputs = element
            .inputs()
            .filter_map(|input| Some((input, given.get(&port_name(input.name()))?)));
        let arguments: Vec<_> = inputs
            .map(|(input, value)| (input.name(), value.shape(), input.text("type")))
            .collect();
        if let Some(definition) = library.find(category, type_name, &arguments) {
            return self.run(id, definition, type_name, &arguments, &given);
        }
        let known = || known().map(|input| input.name);
        if let Some(input) = element
            .inputs()
            .find(|input| known().all(|name| name != input.name()))
        {
            let error = Diagnostic::error(
                Code::UNKNOWN_PORT,
                format!("`{category}` has no input `{}`", input.name()),
            );
            return Err(self
                .suggest(error, &Name::new(input.name(), input.span()), known())
                .into());
        }
        let inputs: Vec<_> = arguments
            .iter()
            .map(|(name, _, of)| format!("{name}: {of}"))
            .collect();
        fault(
            Code::WRONG_KIND,
            id.span(),
            format!(
                "no `{category}` makes a `{type_name}` from ({})",
                inputs.join(", ")
            ),
        )
    }

    fn refusal(&self, id: &Name, element: Element, is_flat: bool) -> Diagnostic {
        let (category, type_name, catalog) =
            (element.tag(), element.text("type"), &self.importer.catalog);
        let reason = match category.as_str() {
            "material" => "is the form that materials had before MaterialX 1.38".into(),
            _ if !is_flat => format!("makes a `{type_name}`, and a flat bake holds only numbers"),
            name if NEED_A_SCENE.contains(&name) => {
                "needs a viewer or a scene, and a flat bake has neither".into()
            }
            name if name.contains("_hair_") => {
                "belongs to a hair shader, and is not imported".into()
            }
            _ if catalog.defines(category) => {
                "has no definition of this type and version with a node graph".into()
            }
            _ => {
                let error = Diagnostic::error(
                    Code::UNKNOWN_TYPE,
                    format!("`{id}` is a `{category}`, which is not defined"),
                );
                let standard = self
                    .importer
                    .library
                    .categories()
                    .into_iter()
                    .chain(["constant", "dot"]);
                return self.suggest(error, category, catalog.categories().chain(standard));
            }
        };
        Diagnostic::error(
            Code::UNSUPPORTED,
            format!("`{id}` is a `{category}`, which {reason}"),
        )
        .with_help("outputs that do not need this node can still be baked")
    }

    /// The inputs that a node is given, none of them broken.
    pub(crate) fn arguments(&mut self, element: Element<'a>) -> Result<Names, Stop> {
        let mut given = Names::new();
        for input in element.inputs() {
            let Some(value) = self.connection(input, None)? else {
                continue;
            };
            if given.insert(port_name(input.name()), value).is_some() {
                return fault(
                    Code::DUPLICATE,
                    &input.span(),
                    format!("`{}` stands twice here", input.name()),
                );
            }
        }
        let broken = given.values().filter_map(|value| {
            if let Value::Broken(broken) = value {
                Some(broken)
            } else {
                None
            }
        });
        match broken.min_by_key(|broken| broken.is_unsupported) {
            Some(broken) => Err(Stop::Upstream(broken.clone())),
            None => Ok(given),
        }
    }

    /// One input of a node that takes any type, or that type's default.
    fn passed(
        &mut self,
        id: &Name,
        element: Element,
        value: Option<&Value>,
    ) -> Result<Value, Stop> {
        let shape = Shape::of(element.text("type"));
        let value = match value {
            Some(value) => value.clone(),
            None => self.default_value(
                id,
                if let Shape::Matrix(_) = shape {
                    "identity"
                } else {
                    ""
                },
                shape,
            )?,
        };
        if value.shape() != shape {
            let message = format!(
                "`{id}` is a `{}`, but is given a `{}`",
                element.text("type"),
                value.shape().type_name()
            );
            return fault(Code::WRONG_KIND, id.span(), message);
        }
        Ok(value)
    }

    fn constant(&mut self, id: &Name, element: Element<'a>) -> Result<Value, Stop> {
        let (given, port) = (
            self.arguments(element)?,
            if element.tag() == "dot" {
                "in"
            } else {
                "value"
            },
        );
        if let Some(name) = given
            .keys()
            .find(|name| ![port, "note"].contains(&name.as_str()))
        {
            return fault(
                Code::UNKNOWN_PORT,
                id.span(),
                format!("`{}` has no input `{name}`", element.tag()),
            );
        }
        Ok(match self.passed(id, element, given.get(port))? {
            Value::Numbers(feed) => Value::Numbers(Feed::Wire(
                self.add_with_input(id, Node::new("value"), &feed),
                feed.channels(),
            )),
            value => value,
        })
    }

    /// A property of the geometry. The plane has texture coordinates, and for the rest the node's default stands in.
    fn property(&mut self, id: &Name, element: Element<'a>) -> Result<Value, Stop> {
        let given = self.arguments(element)?;
        let name = match given.get("geomprop").or(given.get("varname")) {
            Some(Value::Text(name)) => name.text.as_str(),
            _ => "",
        };
        let shape = Shape::of(element.text("type"));
        let property = if matches!(name, "st" | "st0" | "st1" | "uv" | "UV0" | "UVMap" | "map1") {
            "texcoord"
        } else {
            name
        };
        if let Some(value) = self.geometric(id, property, shape)? {
            return Ok(value);
        }
        let value = self.passed(id, element, given.get("default").or(given.get("fallback")))?;
        let message = format!("a flat plane has no property `{name}`, so `{id}` gives its default");
        Ok(self.stand_in(
            id,
            value,
            Diagnostic::warning(Code::UNSUPPORTED, message).at(id.span().clone()),
        ))
    }

    /// A value that takes the place of something missing, with the warning that says so.
    pub(crate) fn stand_in(&mut self, id: &Name, value: Value, warning: Diagnostic) -> Value {
        let Value::Numbers(feed) = value else {
            self.graph.faults.push(warning);
            return value;
        };
        let mut node = Node::new("value");
        node.faults.push(warning);
        Value::Numbers(Feed::Wire(
            self.add_with_input(id, node, &feed),
            feed.channels(),
        ))
    }

    /// What an input's `defaultgeomprop` names, if it has one.
    pub(crate) fn default_geometry(&mut self, input: Element) -> Result<Option<Value>, Stop> {
        let Some(name) = input.attribute("defaultgeomprop") else {
            return Ok(None);
        };
        let property = self
            .importer
            .catalog
            .get("geompropdef", name)
            .map_or(name.as_str(), |own| own.text("geomprop"));
        match self.geometric(name, property, Shape::of(input.text("type")))? {
            None => fault(
                Code::UNSUPPORTED,
                name.span(),
                format!("a flat plane has no property `{name}` of this type"),
            ),
            value => Ok(value),
        }
    }

    /// A standard geometric property, which a graph computes once.
    fn geometric(
        &mut self,
        user: &Name,
        property: &str,
        shape: Shape,
    ) -> Result<Option<Value>, Stop> {
        let category = match property {
            "UV0" | "texcoord" => "texcoord",
            "Pobject" | "Pworld" | "position" => "position",
            "Nobject" | "Nworld" | "normal" => "normal",
            "Tobject" | "Tworld" | "tangent" => "tangent",
            "Bobject" | "Bworld" | "bitangent" => "bitangent",
            "geomcolor" => "geomcolor",
            _ => return Ok(None),
        };
        let (key, library) = ((category.to_owned(), shape), self.importer.library.clone());
        if let (None, Some(definition)) = (
            self.geometry.get(&key),
            library.find(category, shape.type_name(), &[]),
        ) {
            let id = Name::new(format!("geometry/{category}"), user.span().clone());
            let outputs = self.run(&id, definition, shape.type_name(), &[], &Names::new())?;
            self.geometry
                .extend(outputs.into_values().map(|value| (key.clone(), value)));
        }
        Ok(self.geometry.get(&key).cloned())
    }

    /// Picks channels by their letters, as documents did before 1.39.
    pub(crate) fn swizzle(
        &mut self,
        id: &Name,
        feed: &Feed,
        channels: &Name,
    ) -> Result<Value, Stop> {
        let pick = |letter: char| match "xyzw".find(letter).or("rgba".find(letter)) {
            Some(_) if feed.channels() == 1 => Some("in".into()),
            Some(index) if index < feed.channels() => {
                Some(format!("in.{}", &"xyzw"[index..=index]))
            }
            _ => matches!(letter, '0' | '1').then(|| letter.to_string()),
        };
        let code = match channels
            .chars()
            .map(pick)
            .collect::<Option<Vec<String>>>()
            .as_deref()
        {
            Some([only]) => only.clone(),
            Some(parts) if (2..=4).contains(&parts.len()) => {
                format!("vec{}({})", parts.len(), parts.join(", "))
            }
            _ => {
                let message = format!(
                    "`{channels}` does not pick from {} channels",
                    feed.channels()
                );
                return fault(Code::WRONG_KIND, channels.span(), message);
            }
        };
        self.expression(
            id,
            &code,
            Shape::Numbers(channels.len()),
            &[("in".into(), Value::Numbers(feed.clone()))].into(),
        )
    }

    /// A default as the library writes it.
    fn default_value(&mut self, id: &Name, text: &str, shape: Shape) -> Result<Value, Stop> {
        Ok(
            match (
                shape,
                parse_numbers(text).filter(|numbers| !numbers.is_empty()),
            ) {
                (Shape::Text, _) => Value::Text(Text {
                    text: text.into(),
                    ..Text::default()
                }),
                (_, Some(numbers)) => Value::constant(shape, &numbers),
                (Shape::Matrix(size), _) => {
                    Value::Matrix((0..size).map(|row| axis(row, size)).collect())
                }
                _ => self
                    .geometric(id, text, shape)?
                    .unwrap_or(Value::constant(shape, &[0.0])),
            },
        )
    }

    /// Adds the nodes of a definition's steps.
    fn run(
        &mut self,
        id: &Name,
        definition: &Definition,
        type_name: &str,
        arguments: &[Argument],
        given: &Names,
    ) -> Result<Outputs, Stop> {
        let (own, any) = (Shape::of(type_name), definition.any(arguments));
        let (mut names, mut outputs) = (Names::new(), Outputs::new());
        for parameter in definition.parameters() {
            let name = port_name(parameter.name);
            let value = match given.get(&name) {
                Some(value) => value.clone(),
                None => {
                    self.default_value(id, parameter.default, parameter.default_shape(own, any))?
                }
            };
            names.insert(name, value);
        }
        for step in definition.steps() {
            let id = if step.name == "out" {
                id.clone()
            } else {
                Name::new(format!("{id}/{}", step.name), id.span().clone())
            };
            let value = self.step(&id, &step, step.type_name.unwrap_or(type_name), &mut names)?;
            if step.is_output || step.name == "out" {
                outputs.insert(step.name.into(), value.clone());
            }
            names.insert(step.name.into(), value);
        }
        Ok(outputs)
    }

    fn step(
        &mut self,
        id: &Name,
        step: &Step,
        type_name: &str,
        names: &mut Names,
    ) -> Result<Value, Stop> {
        let shape = Shape::of(type_name);
        if let Some(value) = names.get(step.work) {
            return Ok(value.clone());
        }
        if let Some(name) = step.work.strip_prefix("@kernel ") {
            let outputs = self.kernel(id, &format!("materialx/{name}"), shape, names)?;
            names.extend(
                outputs
                    .iter()
                    .skip(1)
                    .map(|(port, value)| (format!("{}_{port}", step.name), value.clone())),
            );
            return Ok(outputs[0].clone());
        }
        match step.work.strip_prefix('@') {
            Some("picture") => self.picture(id, shape, names),
            Some("decode") => self.decode(id, type_name, names),
            Some(category) => self.call(id, category, type_name, names),
            None if shape == Shape::Text || parse_numbers(step.work).is_some() => {
                self.default_value(id, step.work, shape)
            }
            None => self.expression(id, step.work, shape, names),
        }
    }

    /// Runs another definition on those of the names that it takes.
    fn call(
        &mut self,
        id: &Name,
        category: &str,
        type_name: &str,
        names: &Names,
    ) -> Result<Value, Stop> {
        let library = self.importer.library.clone();
        let taken = library
            .definitions(category)
            .iter()
            .take(1)
            .flat_map(Definition::parameters);
        let arguments: Vec<_> = taken
            .filter_map(|input| Some((input.name, names.get(input.name)?.shape(), "")))
            .collect();
        match library.find(category, type_name, &arguments) {
            Some(definition) => {
                Ok(self.run(id, definition, type_name, &arguments, names)?[0].clone())
            }
            None => fault(
                Code::WRONG_KIND,
                id.span(),
                format!("no `{category}` makes the `{type_name}` that `{id}` needs"),
            ),
        }
    }

    /// Adds a node for one of the library's kernels, fed from the names that match its inputs.
    pub(crate) fn kernel(
        &mut self,
        id: &Name,
        name: &str,
        any: Shape,
        names: &Names,
    ) -> Result<Outputs, Stop> {
        let Some((name, kernel)) = self.importer.library.kernels.get_key_value(name) else {
            return fault(
                Code::UNKNOWN_TYPE,
                id.span(),
                format!("there is no kernel `{name}`"),
            );
        };
        let (mut node, kernel) = (
            Node::new(Name::new(name.as_str(), id.span().clone())),
            kernel.clone(),
        );
        self.importer
            .kernels
            .entry(name.clone())
            .or_insert_with(|| kernel.clone());
        for port in &kernel.inputs {
            match names.get(port.name.as_str()) {
                Some(Value::Numbers(feed)) => feed.connect(&mut node, &port.name, id.span()),
                Some(Value::Text(text)) => {
                    _ = node.values.insert(port.name.clone(), (&text.text).into())
                }
                _ => {}
            }
        }
        let id = self.add(id, node);
        let output = |(position, port): (usize, &texgraph_graph_model::Port)| {
            let source = if position == 0 {
                id.clone()
            } else {
                Name::new(format!("{id}.{}", port.name), id.span().clone())
            };
            let channels = match (port.kind, any) {
                (Kind::Any, Shape::Numbers(channels)) => channels,
                (kind, _) => kind.channels().unwrap_or(1),
            };
            (
                port.name.to_string(),
                Value::Numbers(Feed::Wire(source, channels)),
            )
        };
        Ok(kernel.outputs.iter().enumerate().map(output).collect())
    }

    /// Adds an `expr` node, or one for each row of a matrix.
    pub(crate) fn expression(
        &mut self,
        id: &Name,
        code: &str,
        shape: Shape,
        names: &Names,
    ) -> Result<Value, Stop> {
        let size = if let Shape::Numbers(size) | Shape::Matrix(size) = shape {
            size
        } else {
            1
        };
        let code: Arc<str> = code
            .replace("\n       ", "")
            .replace(".T", &".xyzw"[..=size])
            .into();
        let read = match self.importer.free_names.get(&code) {
            Some(read) => read.clone(),
            None => {
                let parsed = Expr::parse(&code)
                    .map_err(|error| Diagnostic::error(Code::BAD_EXPRESSION, error.message()))?;
                let read = parsed
                    .free_names()
                    .map(|(name, _)| name.to_owned())
                    .collect();
                self.importer
                    .free_names
                    .entry(code.clone())
                    .or_insert(read)
                    .clone()
            }
        };
        let mut add = |row: usize| {
            let mut node = Node::new("expr").with_value(
                "code",
                Ron::from(&Name::new(code.clone(), id.span().clone())),
            );
            for name in read.iter() {
                let of_matrix = || {
                    name.rsplit_once('_')
                        .and_then(|(name, row)| Some((names.get(name)?, row.parse().ok()?)))
                };
                match names.get(name).map(|value| (value, row)).or_else(of_matrix) {
                    Some((Value::Numbers(feed), _)) => feed.connect(&mut node, name, id.span()),
                    Some((Value::Matrix(rows), row)) => {
                        rows[row].connect(&mut node, name, id.span())
                    }
                    None if name == "axis" => axis(row, size).connect(&mut node, name, id.span()),
                    _ => {}
                }
            }
            Feed::Wire(self.add(id, node), size)
        };
        Ok(if let Shape::Matrix(_) = shape {
            Value::Matrix((0..size).map(add).collect())
        } else {
            Value::Numbers(add(0))
        })
    }
}

/// A row of the identity matrix.
fn axis(row: usize, size: usize) -> Feed {
    Feed::Constant((0..size).map(|column| f32::from(column == row)).collect())
}

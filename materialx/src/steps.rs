//! Runs a definition of the standard library, whose steps become `expr` nodes and kernels.
//!
//! A definition starts with one name for each of its parameters. Each step reads some of the names
//! so far, and adds or replaces its own.

use crate::import::Import;
use crate::library::{Argument, Definition, Step, Work};
use crate::literal::parse_numbers;
use crate::ports::port_name;
use crate::scope::Scope;
use crate::value::{Failure, Feed, Names, Outputs, Shape, Value, fail};
use std::rc::Rc;
use std::sync::Arc;
use texgraph_expr::Expr;
use texgraph_graph_model::{Code, Diagnostic, Kind, Name, Node, Ron};

impl Scope<'_, '_> {
    /// Adds the nodes of a definition, for a node of this type. There is at least one result.
    pub(crate) fn run(
        &mut self,
        id: &Name,
        definition: &Definition,
        type_name: &str,
        arguments: &[Argument],
        given: &Names,
    ) -> Result<Outputs, Failure> {
        let generics = definition.generics(type_name, arguments);
        let mut names = Names::new();
        for parameter in &definition.parameters {
            let name = port_name(parameter.name);
            let value = match given.get(&name) {
                Some(value) => value.clone(),
                None => {
                    self.library_value(id, parameter.default, parameter.default_shape(generics))?
                }
            };
            names.insert(name, value);
        }

        let mut outputs = Outputs::new();
        for step in &definition.steps {
            let step_id = match step.name {
                "out" => id.clone(),
                name => Name::new(format!("{id}/{name}"), id.span().clone()),
            };
            let step_type = step.type_name.unwrap_or(type_name);
            let value = self.step(&step_id, step, step_type, &mut names)?;
            if step.is_output {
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
    ) -> Result<Value, Failure> {
        let shape = Shape::of(type_name);
        match &step.work {
            Work::Formula(text) => {
                if let Some(earlier) = names.get(text) {
                    Ok(earlier.clone())
                } else if shape == Shape::Text || parse_numbers(text).is_some() {
                    self.library_value(id, text, shape)
                } else {
                    self.expression(id, text, shape, names)
                }
            }
            Work::Kernel(kernel) => {
                // The first output is the step's value, and each other is named `step_port`.
                let outputs = self.kernel(id, kernel, shape, names)?;
                for (port, value) in outputs.iter().skip(1) {
                    names.insert(format!("{}_{port}", step.name), value.clone());
                }
                Ok(outputs[0].clone())
            }
            Work::Call(category) => self.call(id, category, type_name, names),
            Work::Plane => self.plane_texcoord(id, shape),
            Work::Picture => self.picture(id, type_name, names),
            Work::Decode => self.decode(id, type_name, names),
        }
    }

    /// A value as the library writes it: a string, numbers, `identity` or a geometric property.
    fn library_value(&mut self, id: &Name, text: &str, shape: Shape) -> Result<Value, Failure> {
        if shape == Shape::Text {
            return Ok(Value::string(text.into()));
        }
        if let Some(numbers) = parse_numbers(text).filter(|numbers| !numbers.is_empty()) {
            return Ok(Value::constant(shape, &numbers));
        }
        if let Shape::Matrix(size) = shape {
            return Ok(Value::identity(size));
        }
        Ok(self
            .geometry(id, text, shape)?
            .unwrap_or(Value::zero(shape)))
    }

    /// Runs another definition, on those of the names that the first of its category takes.
    fn call(
        &mut self,
        id: &Name,
        category: &str,
        type_name: &str,
        names: &Names,
    ) -> Result<Value, Failure> {
        let library = self.import.library.clone();
        let mut arguments = Vec::new();
        if let Some(first) = library.definitions(category).first() {
            for parameter in &first.parameters {
                if let Some(value) = names.get(parameter.name) {
                    arguments.push(Argument {
                        name: parameter.name,
                        shape: value.shape(),
                        type_name: "",
                    });
                }
            }
        }
        let Some(definition) = library.find(category, type_name, &arguments) else {
            let message = format!("no `{category}` makes the `{type_name}` that `{id}` needs");
            return fail(Code::WRONG_KIND, id.span(), message);
        };
        let outputs = self.run(id, definition, type_name, &arguments, names)?;
        Ok(outputs[0].clone())
    }

    /// Adds a node for one of the library's kernels, fed from the names that match its inputs.
    ///
    /// An output of the kind `Any` is taken to have the shape `any`.
    pub(crate) fn kernel(
        &mut self,
        id: &Name,
        name: &str,
        any: Shape,
        names: &Names,
    ) -> Result<Outputs, Failure> {
        let library = self.import.library.clone();
        let Some((name, kernel)) = library.kernels.get_key_value(name) else {
            let message = format!("there is no kernel `{name}`");
            return fail(Code::UNKNOWN_TYPE, id.span(), message);
        };
        self.import.kernels.insert(name.clone(), kernel.clone());

        let mut node = Node::new(Name::new(name.as_str(), id.span().clone()));
        for port in &kernel.inputs {
            match names.get(port.name.as_str()) {
                Some(Value::Numbers(Feed::Constant(flag))) if port.kind == Kind::Bool => {
                    let flag = Ron::from(flag[0] != 0.0).at(id.span().clone());
                    node.values.insert(port.name.clone(), flag);
                }
                Some(Value::Numbers(feed)) => feed.connect(&mut node, &port.name, id.span()),
                Some(Value::Text(text)) => {
                    node.values.insert(port.name.clone(), (&text.text).into());
                }
                _ => {}
            }
        }
        let id = self.add(id, node);

        let mut outputs = Outputs::new();
        for port in &kernel.outputs {
            // A node's id alone stands for its first output.
            let source = if outputs.is_empty() {
                id.clone()
            } else {
                Name::new(format!("{id}.{}", port.name), id.span().clone())
            };
            let channels = match (port.kind, any) {
                (Kind::Any, Shape::Numbers(channels)) => channels,
                (kind, _) => kind.channels().unwrap_or(1),
            };
            outputs.insert(port.name.to_string(), Value::wire(source, channels));
        }
        Ok(outputs)
    }

    /// Adds an `expr` node that makes this shape, or one for each row of a matrix.
    pub(crate) fn expression(
        &mut self,
        id: &Name,
        code: &str,
        shape: Shape,
        names: &Names,
    ) -> Result<Value, Failure> {
        let size = match shape {
            Shape::Numbers(size) | Shape::Matrix(size) => size,
            Shape::Text | Shape::Other => 1,
        };
        let first_channels = &".xyzw"[..=size];
        let code = Name::new(code.replace(".T", first_channels), id.span().clone());
        let free_names = self.import.free_names_of(&code)?;

        let mut add_row = |row: usize| {
            let mut node = Node::new("expr").with_value("code", Ron::from(&code));
            for name in free_names.iter() {
                if let Some(feed) = feed_called(name, names, row, size) {
                    feed.connect(&mut node, name, id.span());
                }
            }
            Feed::Wire(self.add(id, node), size)
        };
        Ok(match shape {
            Shape::Matrix(_) => Value::Matrix((0..size).map(add_row).collect()),
            _ => Value::Numbers(add_row(0)),
        })
    }
}

/// What a name means to the expression that makes one row of a result of this size.
///
/// A matrix `m` means its own row of that number, and `m_2` a fixed row. `None` leaves the name to
/// the expression language, as `x` and `time` are.
fn feed_called(name: &str, names: &Names, row: usize, size: usize) -> Option<Feed> {
    let row_of = |value: &Value, row: usize| match value {
        Value::Numbers(feed) => Some(feed.clone()),
        Value::Matrix(rows) => rows.get(row).cloned(),
        _ => None,
    };
    if let Some(value) = names.get(name) {
        return row_of(value, row);
    }
    if name == "axis" {
        return Some(Feed::axis(row, size));
    }
    let (matrix, fixed_row) = name.rsplit_once('_')?;
    row_of(names.get(matrix)?, fixed_row.parse().ok()?)
}

impl Import<'_> {
    /// The names that an expression reads.
    pub(crate) fn free_names_of(&mut self, code: &str) -> Result<Rc<[String]>, Diagnostic> {
        if let Some(known) = self.free_names.get(code) {
            return Ok(known.clone());
        }
        let parsed = Expr::parse(code)
            .map_err(|error| Diagnostic::error(Code::BAD_EXPRESSION, error.message()))?;
        let names: Rc<[String]> = parsed
            .free_names()
            .map(|(name, _)| name.to_owned())
            .collect();
        self.free_names.insert(Arc::from(code), names.clone());
        Ok(names)
    }
}

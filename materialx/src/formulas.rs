//! Works out the formulas of `shaders.txt` for one node.
//!
//! Most inputs of a real shader are constants, and most of its layers are switched off. So unlike
//! a definition's steps, a formula is worked out only when it is asked for, and adds a node only if
//! it reads something that is connected. A broken input breaks only the formulas that need it.

use crate::library::{Definition, Parameter, Step, Work};
use crate::scope::Scope;
use crate::value::{Failure, Feed, Names, Shape, Value, fail};
use crate::xml::Element;
use std::collections::HashMap;
use texgraph_graph_model::{Code, Name};

/// Joins the factors of a product.
const TIMES: &str = " × ";

pub(crate) struct Formulas<'a, 'import, 'scope> {
    pub(crate) scope: &'scope mut Scope<'a, 'import>,
    id: &'scope Name,
    node: Element<'a>,
    definition: &'scope Definition,
    /// What each input is given, in the type that it is written with.
    given: HashMap<&'a str, Option<Value>>,
    /// The inputs that have been read, in their declared types.
    inputs: HashMap<&'static str, Value>,
    /// By the formula's text, so that equal formulas share a node.
    results: HashMap<(String, Shape), Value>,
}

impl<'a, 'import, 'scope> Formulas<'a, 'import, 'scope> {
    pub(crate) fn new(
        scope: &'scope mut Scope<'a, 'import>,
        id: &'scope Name,
        node: Element<'a>,
        definition: &'scope Definition,
    ) -> Self {
        Self {
            scope,
            id,
            node,
            definition,
            given: HashMap::new(),
            inputs: HashMap::new(),
            results: HashMap::new(),
        }
    }

    /// The value of a step, which may be broken.
    pub(crate) fn step(&mut self, step: &Step) -> Value {
        let shape = Shape::of(step.type_name.unwrap_or_default());
        self.formula(step.name, formula_of(step), shape)
    }

    /// The value of a formula. Any node that it needs is named after the shader and `name`.
    pub(crate) fn formula(&mut self, name: &str, formula: &str, shape: Shape) -> Value {
        let key = (formula.to_owned(), shape);
        if let Some(known) = self.results.get(&key) {
            return known.clone();
        }
        let id = self.id_for(name);
        let value = match self.simplified(formula) {
            Ok(code) => self.evaluate(&id, &code, shape),
            Err(failure) => Err(failure),
        };
        let value = self.or_broken(&id, value);
        self.results.insert(key, value.clone());
        value
    }

    /// Whether a step is known to be 0 everywhere.
    pub(crate) fn is_zero(&mut self, step: &Step) -> bool {
        let mut factors = formula_of(step).split(TIMES);
        factors.any(|factor| self.is_all(0.0, factor).unwrap_or(false))
    }

    /// What one of the node's inputs is given, if anything.
    pub(crate) fn given(&mut self, input: Element<'a>) -> Option<Value> {
        if let Some(known) = self.given.get(input.name()) {
            return known.clone();
        }
        let id = Name::new(format!("{}/{}", self.id, input.name()), input.span());
        let connection = self.scope.connection(input).transpose();
        let value = connection.map(|value| self.or_broken(&id, value));
        self.given.insert(input.name(), value.clone());
        value
    }

    /// A formula as an expression, without the parts that a constant makes trivial.
    fn simplified(&mut self, formula: &str) -> Result<String, Failure> {
        if let Some([start, _, share]) = arguments_of_mix(formula)
            && self.is_all(0.0, share)?
        {
            return Ok(start.into());
        }
        let mut factors = Vec::new();
        for factor in formula.split(TIMES) {
            if self.is_all(0.0, factor)? {
                return Ok("0".into());
            }
            if !self.is_all(1.0, factor)? {
                factors.push(factor);
            }
        }
        if factors.is_empty() {
            return Ok("1".into());
        }
        Ok(factors.join(" * "))
    }

    /// Whether an expression is a constant with this number in every channel.
    fn is_all(&mut self, number: f32, code: &str) -> Result<bool, Failure> {
        let names = self.names_in(code)?;
        let constant = self.scope.import.constant(code, &names);
        Ok(constant.is_some_and(|channels| channels.iter().all(|&channel| channel == number)))
    }

    fn evaluate(&mut self, id: &Name, code: &str, shape: Shape) -> Result<Value, Failure> {
        let names = self.names_in(code)?;
        if let Some(numbers) = self.scope.import.constant(code, &names) {
            return Ok(Value::constant(shape, &numbers));
        }
        let broken = names.values().filter_map(Value::as_broken);
        if let Some(broken) = broken.min_by_key(|broken| broken.is_unsupported) {
            return Err(Failure::Upstream(broken.clone()));
        }
        if let Some(value) = names.get(code).filter(|value| value.shape() == shape) {
            return Ok(value.clone());
        }

        // What is left of a product of colours may be one number.
        let is_all_scalar = names.values().all(|value| value.shape() == Shape::SCALAR);
        let code = match shape {
            Shape::Numbers(3) if is_all_scalar || code.contains(" * ") => &format!("vec3({code})"),
            _ => code,
        };
        self.scope.expression(id, code, shape, &names)
    }

    /// The inputs and steps that an expression reads.
    fn names_in(&mut self, code: &str) -> Result<Names, Failure> {
        let definition = self.definition;
        let mut names = Names::new();
        for name in self.scope.import.free_names_of(code)?.iter() {
            let is_named = |step: &&Step| !step.is_output && step.name == name;
            if let Some(parameter) = definition.parameter(name) {
                names.insert(name.clone(), self.input(parameter));
            } else if let Some(step) = definition.steps.iter().find(is_named) {
                names.insert(name.clone(), self.step(step));
            }
        }
        Ok(names)
    }

    /// An input in its declared type, or its default.
    fn input(&mut self, parameter: &Parameter) -> Value {
        if let Some(known) = self.inputs.get(parameter.name) {
            return known.clone();
        }
        // As in MaterialX's renderer, only a connection replaces the geometry that is a default.
        let counts = |input: &Element| input.is_connected() || !parameter.defaults_to_geometry();
        let is_named = |input: &Element| input.name() == parameter.name;
        let input = self.node.inputs().find(is_named).filter(counts);

        let id = self.id_for(parameter.name);
        let value = match input.and_then(|input| self.given(input)) {
            Some(given) => self.converted(&id, given, parameter.own_shape()),
            None => Ok(self.default_of(parameter)),
        };
        let value = self.or_broken(&id, value);
        self.inputs.insert(parameter.name, value.clone());
        value
    }

    fn default_of(&self, parameter: &Parameter) -> Value {
        // The first version of Standard Surface had its grey in the weight and not in the colour.
        let is_first_version = self.node.text("version") == "1.0.0"
            || self.node.text("nodedef") == "ND_standard_surface_surfaceshader_100";
        let is_old_standard = self.node.tag() == "standard_surface" && is_first_version;
        let numbers = match (parameter.name, parameter.default) {
            ("base", _) if is_old_standard => vec![0.8],
            ("base_color", _) if is_old_standard => vec![1.0],
            (_, "Nworld") => vec![0.0, 0.0, 1.0],
            (_, "Tworld") => vec![1.0, 0.0, 0.0],
            (_, text) => crate::literal::parse_numbers(text).unwrap_or(vec![0.0]),
        };
        Value::constant(parameter.own_shape(), &numbers)
    }

    /// Exporters give a colour to an input that takes a number, and the other way round.
    fn converted(&mut self, id: &Name, value: Value, shape: Shape) -> Result<Value, Failure> {
        let (Shape::Numbers(given), Shape::Numbers(wanted)) = (value.shape(), shape) else {
            if value.as_broken().is_some() {
                return Ok(value);
            }
            let given = value.shape().type_name();
            let message = format!("`{id}` takes a `{}`, not a `{given}`", shape.type_name());
            return fail(Code::WRONG_KIND, id.span(), message);
        };
        if given == wanted {
            return Ok(value);
        }
        let widened = ["vec4(vec3(in), 1)", "vec4(in, 0, 1)", "vec4(in, 1)", "in"][given - 1];
        let code = format!("{widened}.{}", &"xyzw"[..wanted]);
        let names = value.into_input();
        match self.scope.import.constant(&code, &names) {
            Some(numbers) => Ok(Value::constant(shape, &numbers)),
            None => self.scope.expression(id, &code, shape, &names),
        }
    }

    /// The id of a node that this shader adds. It points at the input of that name, if there is one.
    pub(crate) fn id_for(&self, name: &str) -> Name {
        let input = self.node.inputs().find(|input| input.name() == name);
        let span = input.map_or(self.id.span().clone(), Element::span);
        Name::new(format!("{}/{name}", self.id), span)
    }

    fn or_broken(&mut self, id: &Name, value: Result<Value, Failure>) -> Value {
        value.unwrap_or_else(|failure| Value::Broken(self.scope.add_broken(id, failure)))
    }
}

impl crate::import::Import<'_> {
    /// The channels of an expression, if all that it reads is constant and they are finite.
    fn constant(&self, code: &str, names: &Names) -> Option<Vec<f32>> {
        let mut constants = HashMap::new();
        for (name, value) in names {
            let Value::Numbers(Feed::Constant(numbers)) = value else {
                return None;
            };
            constants.insert(name.as_str(), texgraph_expr::Value::from_slice(numbers)?);
        }
        let expression = texgraph_expr::Expr::parse(code).ok()?;
        let result = expression.eval(&self.functions, |name| constants.get(name).copied());
        let channels = result.ok()?.as_slice().to_vec();
        let is_finite = channels.iter().all(|channel| channel.is_finite());
        is_finite.then_some(channels)
    }
}

fn formula_of(step: &Step) -> &str {
    match &step.work {
        Work::Formula(text) => text,
        _ => "",
    }
}

/// The three arguments, if the whole formula is one `mix` of plain names or numbers.
fn arguments_of_mix(formula: &str) -> Option<[&str; 3]> {
    let inside = formula.strip_prefix("mix(")?.strip_suffix(')')?;
    let arguments: Vec<&str> = inside.split(", ").collect();
    let are_plain = !arguments.concat().contains([' ', '(']);
    arguments.try_into().ok().filter(|_| are_plain)
}

//! The standard library: the definitions of its nodes, and the kernels that they use.
//!
//! `nodes.txt` holds the definitions and explains their form, and [`parse`] reads it. `shaders.txt`
//! holds the shaders in the same form.

mod parse;

use crate::value::Shape;
use std::collections::HashMap;
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, Graph, IndexMap, Kernel, Name, Source};

pub(crate) struct Library {
    /// By category, in the order in which they are written.
    definitions: HashMap<&'static str, Vec<Definition>>,
    /// Those of the shaders, and of the nodes that translate between them.
    shaders: HashMap<&'static str, Vec<Definition>>,
    pub(crate) kernels: IndexMap<Name, Arc<Kernel>>,
}

/// One overload of a category of node.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    /// The types that it makes, which may include the families `numbers` and `matrices`.
    types: Vec<&'static str>,
    pub(crate) parameters: Vec<Parameter>,
    /// At least one of them is an output.
    pub(crate) steps: Vec<Step>,
}

/// An input of a definition.
#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    declared_type: ParameterType,
    /// Whether a float will do in place of its type, which is written `~`.
    accepts_float: bool,
    pub(crate) default: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum ParameterType {
    /// `T`, the type that the node makes.
    Own,
    /// `A`, the type that the first such input is given.
    Any,
    Named(&'static str),
}

/// The shapes that `T` and `A` stand for in one node.
#[derive(Clone, Copy)]
pub(crate) struct Generics {
    own: Shape,
    any: Shape,
}

/// A value that a definition computes and names.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) name: &'static str,
    /// `None` for the type that the node makes.
    pub(crate) type_name: Option<&'static str>,
    pub(crate) is_output: bool,
    pub(crate) work: Work,
}

/// How a step gets its value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Work {
    /// An earlier name, a literal or an expression.
    Formula(String),
    /// The kernel of this full name.
    Kernel(String),
    /// A definition of this category.
    Call(String),
    /// The texture coordinates of the plane.
    Plane,
    Picture,
    Decode,
}

/// An input that a node is given.
pub(crate) struct Argument<'a> {
    pub(crate) name: &'a str,
    pub(crate) shape: Shape,
    /// The type that it is written with, which is empty if there is none.
    pub(crate) type_name: &'a str,
}

impl Library {
    /// Reads the embedded files. An error is a mistake in one of them, and points at its line.
    pub(crate) fn new() -> Result<Self, Diagnostic> {
        let kernels = Source::new("<MaterialX kernels>", include_str!("kernels.ron"));
        Ok(Self {
            definitions: parse::definitions(include_str!("nodes.txt"))?,
            shaders: parse::definitions(include_str!("shaders.txt"))?,
            kernels: Graph::read(&kernels)?.kernels,
        })
    }

    pub(crate) fn categories(&self) -> Vec<&'static str> {
        let mut categories: Vec<_> = self.definitions.keys().copied().collect();
        categories.sort_unstable();
        categories
    }

    pub(crate) fn definitions(&self, category: &str) -> &[Definition] {
        self.definitions.get(category).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn shader(&self, category: &str) -> Option<&Definition> {
        let definition = self.shaders.get(category)?.first();
        definition.filter(|_| !category.contains("_to_"))
    }

    pub(crate) fn translation(&self, category: &str) -> Option<&Definition> {
        let definition = self.shaders.get(category)?.first();
        definition.filter(|_| category.contains("_to_"))
    }

    /// The parameters of every definition of a category.
    pub(crate) fn parameters(&self, category: &str) -> impl Iterator<Item = &Parameter> {
        let definitions = self.definitions(category);
        definitions
            .iter()
            .flat_map(|definition| &definition.parameters)
    }

    /// The first definition that makes this type from arguments of these shapes.
    pub(crate) fn find(
        &self,
        category: &str,
        type_name: &str,
        arguments: &[Argument],
    ) -> Option<&Definition> {
        let mut fitting = self.definitions(category).iter().filter(|definition| {
            definition.makes(type_name) && definition.accepts(type_name, arguments)
        });
        let first = fitting.clone().next()?;

        // A float, an integer and a boolean have one shape, but a few nodes tell them apart.
        let exact =
            fitting.find(|other| other.types == first.types && other.has_scalar_types(arguments));
        Some(exact.unwrap_or(first))
    }
}

impl Definition {
    /// What `T` and `A` are in a node of this type with these arguments.
    pub(crate) fn generics(&self, type_name: &str, arguments: &[Argument]) -> Generics {
        let first_given = self
            .parameters
            .iter()
            .filter(|parameter| parameter.declared_type == ParameterType::Any)
            .find_map(|parameter| arguments.iter().find(|given| given.name == parameter.name));
        let any = match first_given.map(|given| given.shape) {
            Some(vector @ Shape::Numbers(2..)) => vector,
            _ => Shape::Numbers(2),
        };
        Generics {
            own: Shape::of(type_name),
            any,
        }
    }

    pub(crate) fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters
            .iter()
            .find(|parameter| parameter.name == name)
    }

    fn makes(&self, type_name: &str) -> bool {
        let shape = Shape::of(type_name);
        self.types.iter().any(|&listed| match listed {
            "numbers" => matches!(shape, Shape::Numbers(_)),
            "matrices" => matches!(shape, Shape::Matrix(_)),
            "boolean" | "multioutput" => listed == type_name,
            _ => Shape::of(listed) == shape,
        })
    }

    /// Whether each argument has a parameter that takes its shape.
    fn accepts(&self, type_name: &str, arguments: &[Argument]) -> bool {
        let generics = self.generics(type_name, arguments);
        arguments.iter().all(|argument| {
            self.parameter(argument.name)
                .is_some_and(|parameter| parameter.accepts(argument.shape, generics))
        })
    }

    /// Whether each float, integer or boolean parameter is given that very type.
    fn has_scalar_types(&self, arguments: &[Argument]) -> bool {
        arguments.iter().all(|argument| {
            let scalar_type = self
                .parameter(argument.name)
                .and_then(Parameter::scalar_type);
            scalar_type.is_none_or(|type_name| type_name == argument.type_name)
        })
    }
}

impl Parameter {
    /// Whether its default is a geometric property, whose names all start with a capital.
    pub(crate) fn defaults_to_geometry(&self) -> bool {
        self.default.starts_with(char::is_uppercase)
    }

    /// The shape of its default, which is a single number wherever that will do.
    pub(crate) fn default_shape(&self, generics: Generics) -> Shape {
        if self.accepts_float {
            Shape::SCALAR
        } else {
            self.shape(generics)
        }
    }

    /// The shape of a parameter that is not generic.
    pub(crate) fn own_shape(&self) -> Shape {
        self.shape(Generics {
            own: Shape::Other,
            any: Shape::Other,
        })
    }

    fn shape(&self, generics: Generics) -> Shape {
        match self.declared_type {
            ParameterType::Own => generics.own,
            ParameterType::Any => generics.any,
            ParameterType::Named(type_name) => Shape::of(type_name),
        }
    }

    fn accepts(&self, shape: Shape, generics: Generics) -> bool {
        shape == self.shape(generics) || (self.accepts_float && shape == Shape::SCALAR)
    }

    /// Its type, if that is `float`, `integer` or `boolean`.
    fn scalar_type(&self) -> Option<&'static str> {
        match self.declared_type {
            ParameterType::Named(name) if Shape::of(name) == Shape::SCALAR => Some(name),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use texgraph_expr::Expr;

    #[test]
    fn every_line_is_read_and_every_step_can_run() {
        let library = Library::new().unwrap_or_else(|error| panic!("{}", error.message()));
        for category in library.categories() {
            let definitions = library.definitions(category);
            for step in definitions.iter().flat_map(|definition| &definition.steps) {
                let can_run = match &step.work {
                    Work::Formula(text) => {
                        crate::literal::parse_numbers(text).is_some()
                            || Expr::parse(&text.replace(".T", ".xy")).is_ok()
                    }
                    Work::Kernel(name) => library.kernels.contains_key(name.as_str()),
                    Work::Call(called) => !library.definitions(called).is_empty(),
                    Work::Plane | Work::Picture | Work::Decode => true,
                };
                assert!(can_run, "`{category}` has the step {step:?}");
            }
        }
    }

    #[test]
    fn every_step_of_a_shader_is_a_formula() {
        let library = Library::new().unwrap();
        let shaders = library.shaders.values().flatten();
        for step in shaders.flat_map(|definition| &definition.steps) {
            let Work::Formula(text) = &step.work else {
                panic!("{step:?}");
            };
            assert!(Expr::parse(&text.replace('×', "*")).is_ok(), "{text}");
        }
    }
}

//! The standard library's definitions, which `nodes.txt` holds and explains, and the kernels that they use.

use crate::value::Shape;
use std::collections::HashMap;
use std::sync::Arc;
use texgraph_graph_model::{Diagnostic, Graph, IndexMap, Kernel, Name, Source};

pub(crate) struct Library {
    definitions: HashMap<&'static str, Vec<Definition>>,
    pub(crate) kernels: IndexMap<Name, Arc<Kernel>>,
}

#[derive(Clone)]
pub(crate) struct Definition {
    types: &'static str,
    inputs: &'static str,
    steps: &'static str,
}

pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    type_name: &'static str,
    pub(crate) default: &'static str,
}

pub(crate) struct Step {
    pub(crate) name: &'static str,
    pub(crate) type_name: Option<&'static str>,
    pub(crate) is_output: bool,
    pub(crate) work: &'static str,
}

/// An input that a node is given: its name, its shape, and the type that it is written with, if it is written.
pub(crate) type Argument<'a> = (&'a str, Shape, &'a str);

/// Splits text before each line that `starts` accepts.
fn paragraphs(text: &'static str, starts: fn(&str) -> bool) -> impl Iterator<Item = &'static str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let mut lines = rest.match_indices('\n').map(|(at, _)| at + 1);
        let paragraph;
        (paragraph, rest) =
            rest.split_at(lines.find(|&at| starts(&rest[at..])).unwrap_or(rest.len()));
        (!paragraph.is_empty()).then_some(paragraph)
    })
}

const CONTINUED: &str = "        ";

impl Library {
    pub(crate) fn new() -> Result<Self, Diagnostic> {
        let mut definitions: HashMap<_, Vec<_>> = HashMap::new();
        for text in paragraphs(include_str!("nodes.txt"), |line| !line.starts_with(' ')) {
            let header = paragraphs(text, |line| !line.starts_with(CONTINUED))
                .next()
                .unwrap_or_default();
            let Some((categories, rest)) = header.split_once(" -> ") else {
                continue;
            };
            let Some((types, inputs)) = rest.split_once('|') else {
                continue;
            };
            for category in categories.split(' ') {
                definitions.entry(category).or_default().push(Definition {
                    types,
                    inputs,
                    steps: &text[header.len()..],
                });
            }
        }
        let kernels = Graph::read(&Source::new(
            "<MaterialX kernels>",
            include_str!("kernels.ron"),
        ))?
        .kernels;
        Ok(Self {
            definitions,
            kernels,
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

    /// The definition that makes this type from these arguments.
    pub(crate) fn find(
        &self,
        category: &str,
        type_name: &str,
        arguments: &[Argument],
    ) -> Option<&Definition> {
        let own = Shape::of(type_name);
        let score = |definition: &Definition| {
            let (any, mut misfits) = (definition.any(arguments), 0);
            for &(name, shape, written) in arguments {
                let parameter = definition
                    .parameters()
                    .find(|parameter| parameter.name == name)?;
                if shape != parameter.shape(own, any)
                    && !(parameter.type_name.ends_with('~') && shape == Shape::Numbers(1))
                {
                    return None;
                }
                // A float, an integer and a boolean have one shape, but a few nodes tell them apart.
                misfits += usize::from(
                    Shape::of(parameter.type_name) == Shape::Numbers(1)
                        && parameter.type_name != written,
                );
            }
            Some(misfits)
        };
        let mut making = self
            .definitions(category)
            .iter()
            .filter(|definition| definition.makes(type_name));
        let first = making
            .clone()
            .find(|definition| score(definition).is_some())?;
        making
            .find(|other| other.types == first.types && score(other) == Some(0))
            .or(Some(first))
    }
}

impl Definition {
    fn makes(&self, type_name: &str) -> bool {
        let shape = Shape::of(type_name);
        self.types.split_whitespace().any(|listed| match listed {
            "numbers" => matches!(shape, Shape::Numbers(_)),
            "matrices" => matches!(shape, Shape::Matrix(_)),
            "boolean" | "multioutput" => listed == type_name,
            _ => Shape::of(listed) == shape,
        })
    }

    pub(crate) fn parameters(&self) -> impl Iterator<Item = Parameter> {
        self.inputs.split_whitespace().filter_map(|text| {
            let (name, rest) = text.split_once(':')?;
            rest.split_once('=').map(|(type_name, default)| Parameter {
                name,
                type_name,
                default,
            })
        })
    }

    /// What `A` stands for.
    pub(crate) fn any(&self, arguments: &[Argument]) -> Shape {
        let mut free = self
            .parameters()
            .filter(|parameter| parameter.type_name == "A");
        let given = free.find_map(|parameter| {
            arguments
                .iter()
                .find(|argument| argument.0 == parameter.name)
        });
        given
            .map(|argument| argument.1)
            .filter(|shape| matches!(shape, Shape::Numbers(2..)))
            .unwrap_or(Shape::Numbers(2))
    }

    pub(crate) fn steps(&self) -> impl Iterator<Item = Step> {
        paragraphs(self.steps, |line| !line.starts_with(CONTINUED)).filter_map(|text| {
            let (left, work) = text.trim().split_once(" = ")?;
            let declared = left.trim_start_matches("> ");
            let (name, type_name) = declared
                .split_once(':')
                .map_or((declared, None), |(name, of)| (name, Some(of)));
            Some(Step {
                name,
                type_name,
                is_output: left.starts_with('>'),
                work,
            })
        })
    }
}

impl Parameter {
    pub(crate) fn shape(&self, own: Shape, any: Shape) -> Shape {
        match self.type_name.trim_end_matches('~') {
            "T" => own,
            "A" => any,
            type_name => Shape::of(type_name),
        }
    }

    /// Whether its default is a geometric property, whose names all start with a capital.
    pub(crate) fn defaults_to_geometry(&self) -> bool {
        self.default.starts_with(char::is_uppercase)
    }

    /// The shape of its default, which is a single number wherever that will do.
    pub(crate) fn default_shape(&self, own: Shape, any: Shape) -> Shape {
        if self.type_name.ends_with('~') {
            Shape::Numbers(1)
        } else {
            self.shape(own, any)
        }
    }
}

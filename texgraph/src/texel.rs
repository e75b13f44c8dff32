//! A file's texel as an expression over a material's maps, which is how every preset packs them.

use crate::Compiled;
use crate::purpose::content_of_kind;
use crate::recipe::broken;
use texgraph_compiler::{Formula, Intent, Meaning, Variable, is_built_in_name};
use texgraph_expr::Expr;
use texgraph_graph_model::{Code, Diagnostic, Kind, Name, Operand, Value};
use texgraph_images::{Binding, Bound, Content, Expression, MapSet, usage_names};

/// An expression, compiled for one set of maps.
pub(crate) struct Texel {
    pub(crate) formula: Formula,
    pub(crate) content: Content,
    /// Each name that it reads, once.
    pub(crate) bindings: Vec<(Name, Binding)>,
    /// The position of the map whose name is the whole expression.
    pub(crate) copy_of: Option<usize>,
}

impl Texel {
    pub(crate) fn new(compiled: &Compiled, set: &MapSet, code: &Name) -> Result<Self, Diagnostic> {
        Self::compile(compiled, set, code, Self::bindings(set, code)?)
    }

    /// The expression of a built-in preset's file.
    pub(crate) fn built_in(
        compiled: &Compiled,
        set: &MapSet,
        expression: &Expression,
    ) -> Result<Self, Diagnostic> {
        let bindings = expression.bindings.iter();
        let bindings = bindings.map(|&(name, binding)| (name.into(), binding));
        Self::compile(compiled, set, &expression.code.into(), bindings.collect())
    }

    fn compile(
        compiled: &Compiled,
        set: &MapSet,
        code: &Name,
        bindings: Vec<(Name, Binding)>,
    ) -> Result<Self, Diagnostic> {
        let program = &compiled.0.program;
        let mut variables = Vec::new();
        for (name, binding) in &bindings {
            variables.push(variable(compiled, set, name, *binding)?);
        }

        let mut copy_of = None;
        if let [(name, binding)] = &bindings[..]
            && *name == code.trim()
            && let Bound::Map(position) = binding.value
        {
            copy_of = Some(position);
            // The output's own image serves, if it has the channels.
            if set.maps[position].content.channels() == binding.content.channels() {
                return Ok(Self {
                    formula: variables.remove(0).formula,
                    content: binding.content,
                    bindings,
                    copy_of,
                });
            }
        }

        let mut compiler = compiled.formula_compiler();
        let formula = compiler.formula(program, code, variables, compiled.size())?;
        let is_color = formula.meaning(program).intent >= Intent::PossibleColor;
        let kind = formula.kind(program).ok_or_else(broken)?;
        Ok(Self {
            formula,
            content: content_of_kind(kind, is_color).ok_or_else(broken)?,
            bindings,
            copy_of,
        })
    }

    /// What each of an expression's names stands for, but for those that every expression has.
    pub(crate) fn bindings(set: &MapSet, code: &Name) -> Result<Vec<(Name, Binding)>, Diagnostic> {
        let (expression, _reported_when_compiled) = Expr::parse_recovering(code);
        let mut bindings: Vec<(Name, Binding)> = Vec::new();
        for (name, range) in expression.free_names() {
            if bindings.iter().any(|(earlier, _)| earlier == name) {
                continue;
            }
            let span = code.span().within_string(range);
            match set.bind(name) {
                Ok(Some(binding)) => bindings.push((Name::new(name, span), binding)),
                Ok(None) if is_built_in_name(name) => {}
                Ok(None) => return Err(unknown_name(set, name).at(span)),
                Err(error) => {
                    return Err(Diagnostic::error(Code::UNSUPPORTED, error.to_string()).at(span));
                }
            }
        }
        Ok(bindings)
    }

    /// The positions of the maps that it reads.
    pub(crate) fn maps(&self) -> impl Iterator<Item = usize> {
        self.bindings.iter().filter_map(|(_, it)| it.map())
    }
}

fn variable(
    compiled: &Compiled,
    set: &MapSet,
    name: &Name,
    binding: Binding,
) -> Result<Variable, Diagnostic> {
    let formula = match binding.value {
        Bound::Map(position) => compiled.output(set.maps[position].name)?,
        Bound::Missing(channels) => {
            let value = Value::from_numbers(&channels[..binding.content.channels()]);
            Operand::Constant(value.ok_or_else(broken)?).into()
        }
    };
    let mut meaning = Meaning::default();
    if binding.content.is_color() {
        meaning.intent = Intent::Color;
    }
    let kind = match binding.content {
        Content::Float => Kind::Float,
        Content::Vec2 => Kind::Vec2,
        Content::Vec3 | Content::Rgb => Kind::Vec3,
        Content::Color => Kind::Color,
        _ => Kind::Vec4,
    };
    Ok(Variable {
        name: name.clone(),
        formula,
        kind,
        meaning,
    })
}

fn unknown_name(set: &MapSet, name: &str) -> Diagnostic {
    let whose = match set.material {
        Some(material) => format!("the material `{material}` of `{}`", set.stem),
        None => format!("`{}`", set.stem),
    };
    let message = format!("`{name}` is neither a usage nor an output of {whose}");
    let mut known: indexmap::IndexSet<&str> = usage_names().collect();
    known.extend(set.maps.iter().map(|map| map.role.unwrap_or(map.name)));
    Diagnostic::error(Code::UNKNOWN_NAME, message).with_suggestion(name, known)
}

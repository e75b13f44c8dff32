//! The control for a port's `shown_if`: menus for the usual conditions, over the expression itself.

use super::declaration::Declaration;
use super::field::Field;
use super::rows::{self, column, drop_down, setting};
use crate::workspace::Workspace;
use egui::Ui;
use texgraph::expr::Expr;
use texgraph::{Kind, Port, Value, option_in_condition};

const ALWAYS: &str = "always";
/// Operators, each with the words for it.
const FOR_CHOICES: &[(&str, &str)] = &[("==", "is"), ("!=", "is not")];
const FOR_NUMBERS: &[(&str, &str)] = &[
    (">", "is above"),
    ("<", "is below"),
    ("==", "is"),
    ("!=", "is not"),
];

/// A condition that the menus can show.
enum Simple<'a> {
    /// `Input` or `not Input`.
    Switch { input: &'a Port, is_on: bool },
    /// Such as `Input == value`.
    Comparison {
        input: &'a Port,
        operator: &'a str,
        value: &'a str,
    },
}

impl<'a> Simple<'a> {
    fn read(text: &'a str, inputs: &[&'a Port]) -> Option<Self> {
        let input = |name: &str| inputs.iter().copied().find(|port| port.name == name);
        let switch = |name, is_on| {
            let input = input(name).filter(|port| port.kind == Kind::Bool)?;
            Some(Self::Switch { input, is_on })
        };
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [name] => switch(name, true),
            ["not", name] => switch(name, false),
            [name, operator, value] => Some(Self::Comparison {
                input: input(name)?,
                operator,
                value,
            }),
            _ => None,
        }
    }

    fn input(&self) -> &'a Port {
        match self {
            Self::Switch { input, .. } | Self::Comparison { input, .. } => input,
        }
    }

    /// Shows what it asks of its input, and gives the new expression if that is changed.
    fn show(&self, ui: &mut Ui) -> Option<String> {
        let name = &self.input().name;
        match *self {
            Self::Switch { is_on, .. } => {
                let states = ["is off", "is on"];
                let chosen = drop_down(ui, "condition value", states[usize::from(is_on)], &states)?;
                Some([format!("not {name}"), name.to_string()][chosen].clone())
            }
            Self::Comparison {
                input,
                operator,
                value,
            } => {
                let row = ui.horizontal_top(|ui| {
                    let new_operator = column(ui, 80.0, |ui| show_operator(ui, input, operator));
                    let new_value =
                        column(ui, ui.available_width(), |ui| show_value(ui, input, value));
                    match (new_operator, new_value) {
                        (Some(operator), _) => Some(format!("{name} {operator} {value}")),
                        (None, value) => Some(format!("{name} {operator} {}", value?.trim())),
                    }
                });
                row.inner
            }
        }
    }
}

fn show_operator(ui: &mut Ui, input: &Port, operator: &str) -> Option<&'static str> {
    let known = if input.kind == Kind::Choice {
        FOR_CHOICES
    } else {
        FOR_NUMBERS
    };
    let own = known.iter().find(|(symbol, _)| *symbol == operator);
    let entries: Vec<&str> = known.iter().map(|&(_, words)| words).collect();
    let shown = own.map_or(operator, |&(_, words)| words);
    Some(known[drop_down(ui, "condition test", shown, &entries)?].0)
}

fn show_value(ui: &mut Ui, input: &Port, value: &str) -> Option<String> {
    if input.kind != Kind::Choice {
        return Field::new("condition value", value).show(ui);
    }
    let mut options = input.options.iter().enumerate();
    let own = options.find(|&(position, _)| option_in_condition(input, position) == value);
    let shown = own.map_or(value, |(_, option)| option);
    let chosen = drop_down(ui, "condition value", shown, &input.options)?;
    Some(option_in_condition(input, chosen))
}

/// The condition to start from when an input is chosen.
fn first_condition(input: &Port) -> String {
    let name = &input.name;
    match input.default_value() {
        Value::Bool(_) => name.to_string(),
        Value::Choice(position) => {
            format!(
                "{name} == {}",
                option_in_condition(input, position as usize)
            )
        }
        _ => format!("{name} > 0"),
    }
}

/// Whether the menus offer an input: it is one number, under a name that an expression can read.
fn can_be_tested(input: &Port) -> bool {
    let parsed = Expr::parse(&input.name);
    let is_a_name =
        parsed.is_ok_and(|parsed| parsed.free_names().any(|(name, _)| input.name == name));
    is_a_name && input.kind.as_read() == Kind::Float
}

pub(super) fn show(ui: &mut Ui, workspace: &mut Workspace, declaration: &Declaration) {
    let port = declaration.port;
    let others = declaration
        .ports
        .iter()
        .filter(|other| other.name != port.name);
    let inputs: Vec<&Port> = others.filter(|other| can_be_tested(other)).collect();
    let changed = setting(ui, "shown", |ui| show_controls(ui, port, &inputs));
    if let Some(text) = changed {
        let text = Some(text.trim()).filter(|text| !text.is_empty());
        declaration.change(workspace, |port| port.shown_if = text.map(Into::into));
    }
    if let Some(text) = &port.shown_if {
        let diagnostics = workspace.compiled.diagnostics().iter();
        for diagnostic in diagnostics.filter(|diagnostic| diagnostic.span() == text.span()) {
            rows::diagnostic(ui, diagnostic);
        }
    }
}

/// Gives the new expression, which is empty for none.
fn show_controls(ui: &mut Ui, port: &Port, inputs: &[&Port]) -> Option<String> {
    let simple = port
        .shown_if
        .as_ref()
        .and_then(|text| Simple::read(text, inputs));
    let entry = |input: &Port| format!("when {}", input.name);
    let mut entries = vec![ALWAYS.to_owned()];
    entries.extend(inputs.iter().map(|input| entry(input)));
    let shown = match (&simple, &port.shown_if) {
        (Some(simple), _) => entry(simple.input()),
        (None, Some(_)) => "when this is true".into(),
        (None, None) => ALWAYS.into(),
    };
    let chosen = drop_down(ui, "condition input", shown, &entries).map(|position| match position {
        0 => String::new(),
        _ => first_condition(inputs[position - 1]),
    });

    let tested = simple.and_then(|simple| simple.show(ui));
    let text = port.shown_if.as_ref();
    let typed = text.and_then(|text| Field::formula("condition", text).show(ui));
    chosen.or(tested).or(typed)
}

//! The two analyses that WGSL asks for and naga leaves out: where statements can lead, and which
//! pointers alias.

use super::{Refusal, range_of, start_of};
use crate::wgsl::check::{Checked, root, statements};
use naga::{Block, Expression, Function, Statement};

pub(super) fn check(checked: &Checked, refusals: &mut Vec<Refusal>) {
    for (function, _) in checked.own_functions() {
        let exits = exits_of(&function.body, refusals);
        if exits.goes_on && function.result.is_some() {
            let what = "a function that can reach its end without a `return`";
            let help = "end it with a `return`";
            refusals.push(Refusal::new(what, help, start_of(function)));
        }
    }
    // naga keeps functions after those that they call.
    let mut uses = Vec::new();
    for (_, function) in checked.module.functions.iter() {
        let own = check_pointers(function, &uses, refusals);
        uses.push(own);
    }
}

/// The ways out of some statements, whatever their conditions come to.
#[derive(Clone, Copy, Default)]
struct Exits {
    /// To the next statement.
    goes_on: bool,
    breaks: bool,
    returns: bool,
}

impl Exits {
    fn or(self, other: Self) -> Self {
        Self {
            goes_on: self.goes_on || other.goes_on,
            breaks: self.breaks || other.breaks,
            returns: self.returns || other.returns,
        }
    }
}

/// The ways out of a block. It also reports each loop that has no way out.
fn exits_of(block: &Block, refusals: &mut Vec<Refusal>) -> Exits {
    let mut exits = Exits {
        goes_on: true,
        ..Exits::default()
    };
    for (statement, &span) in block.span_iter() {
        let own = match statement {
            Statement::Break => Exits {
                breaks: true,
                ..Exits::default()
            },
            Statement::Return { .. } => Exits {
                returns: true,
                ..Exits::default()
            },
            Statement::Continue => Exits::default(),
            Statement::Block(inner) => exits_of(inner, refusals),
            Statement::If { accept, reject, .. } => {
                exits_of(accept, refusals).or(exits_of(reject, refusals))
            }
            Statement::Switch { cases, .. } => {
                let mut inner = Exits::default();
                // A case with several values is a run of empty ones that fall through to the last.
                for case in cases.iter().filter(|case| !case.fall_through) {
                    inner = inner.or(exits_of(&case.body, refusals));
                }
                Exits {
                    goes_on: inner.goes_on || inner.breaks,
                    breaks: false,
                    returns: inner.returns,
                }
            }
            Statement::Loop {
                body,
                continuing,
                break_if,
            } => {
                let inner = exits_of(body, refusals).or(exits_of(continuing, refusals));
                let goes_on = inner.breaks || break_if.is_some();
                if !goes_on && !inner.returns {
                    let help = "give it a condition, a `break` or a `return`";
                    refusals.push(Refusal::new("a loop with no way out", help, range_of(span)));
                }
                Exits {
                    goes_on,
                    breaks: false,
                    returns: inner.returns,
                }
            }
            _ => continue,
        };
        // A statement that cannot be reached adds no way out.
        if exits.goes_on {
            exits = Exits {
                goes_on: own.goes_on,
                ..exits.or(own)
            };
        }
    }
    exits
}

/// The most that a function does through one of its parameters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    None,
    Read,
    Write,
}

/// Reports calls that reach one variable by two pointers and write to it. Gives the use of each
/// parameter.
fn check_pointers(
    function: &Function,
    callees: &[Vec<Use>],
    refusals: &mut Vec<Refusal>,
) -> Vec<Use> {
    let mut uses = vec![Use::None; function.arguments.len()];
    let mut note = |pointer, how: Use| {
        if let Expression::FunctionArgument(position) = *root(function, pointer) {
            uses[position as usize] = uses[position as usize].max(how);
        }
    };
    for (_, expression) in function.expressions.iter() {
        if let Expression::Load { pointer } = *expression {
            note(pointer, Use::Read);
        }
    }
    for (statement, span) in statements(&function.body) {
        match statement {
            Statement::Store { pointer, .. } => note(*pointer, Use::Write),
            Statement::Call {
                function: callee,
                arguments,
                ..
            } => {
                let mut reached: Vec<(&Expression, Use)> = Vec::new();
                for (&argument, &how) in arguments.iter().zip(&callees[callee.index()]) {
                    if how == Use::None {
                        continue;
                    }
                    note(argument, how);
                    let variable = root(function, argument);
                    let conflicts = |&(other, before): &(&Expression, Use)| {
                        other == variable && before.max(how) == Use::Write
                    };
                    if reached.iter().any(conflicts) {
                        let what =
                            "two pointers into one variable, in a call that writes through either";
                        let help = "pass a copy as one of them";
                        refusals.push(Refusal::new(what, help, range_of(span)));
                        break;
                    }
                    reached.push((variable, how));
                }
            }
            _ => {}
        }
    }
    uses
}

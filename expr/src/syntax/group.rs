//! Has dew's parser decide how a run of binary operators groups.
//!
//! dew parses and drops its tree by recursion, and lends the tree but never gives it up. So it sees a long run through
//! a window: whatever lies off the right edge of its tree is settled, and that edge starts the next window.

use rhizome_dew_core::{Ast, Expr, ParseError};

use super::Operator;

const WINDOW: usize = 32;

/// Operator `n` of a run stands between operands `n` and `n + 1`.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Operand(usize),
    Operator(usize),
}

/// The operands and operators of a run, in post-order.
pub(super) fn post_order(operators: &[Operator]) -> Result<Vec<Step>, ParseError> {
    // One operator can group only one way, and most runs have only one.
    if operators.len() == 1 {
        return Ok(vec![Step::Operand(0), Step::Operand(1), Step::Operator(0)]);
    }
    let mut walk = Walk {
        steps: vec![Step::Operand(0)],
        window: Vec::new(),
        open: Vec::new(),
        first_new: 0,
    };
    for first_new in (0..operators.len()).step_by(WINDOW) {
        walk.first_new = first_new;
        walk.window
            .extend((first_new..operators.len().min(first_new + WINDOW)).rev());
        walk.window.append(&mut walk.open);
        let mut text = String::from("0");
        for &index in walk.window.iter().rev() {
            text.extend([" ", operators[index].symbol(), " 0"]);
        }
        walk.visit(Expr::parse(&text)?.ast(), true);
    }
    walk.steps.extend(walk.open.into_iter().map(Step::Operator));
    Ok(walk.steps)
}

struct Walk {
    steps: Vec<Step>,
    /// The operators that dew was shown and the walk has not met, last first.
    window: Vec<usize>,
    /// The operators whose right operand may yet grow, last first.
    open: Vec<usize>,
    first_new: usize,
}

impl Walk {
    fn visit(&mut self, ast: &Ast, on_right_edge: bool) {
        let (Ast::BinOp(_, left, right)
        | Ast::Compare(_, left, right)
        | Ast::And(left, right)
        | Ast::Or(left, right)) = ast
        else {
            return;
        };
        self.visit(left, false);
        let Some(index) = self.window.pop() else {
            return;
        };
        if index >= self.first_new {
            self.steps.push(Step::Operand(index + 1));
        }
        self.visit(right, on_right_edge);
        if on_right_edge {
            self.open.push(index);
        } else {
            self.steps.push(Step::Operator(index));
        }
    }
}

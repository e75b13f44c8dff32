//! Folds constants, from tree to tree.
//!
//! The tree is copied node by node, beside a stack of what is known about each subtree. A node
//! whose operands are all constants is computed, and its copy is replaced by the result. Only what
//! is known to be well typed is ever dropped, so folding hides no error.

use crate::check::type_of_node;
use crate::lower::{Evaluator, Operand, lower_node};
use crate::syntax::{Builder, Node, Term};
use crate::{Expr, Functions, Type, Value, builtin};

/// What is known about a name, for [`Expr::fold`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Known {
    /// Its value, which takes its place.
    Value(Value),
    /// Only its type, which lets an `if` with a constant condition drop a branch.
    Type(Type),
}

impl Known {
    fn value_type(self) -> Type {
        match self {
            Self::Value(value) => value.value_type(),
            Self::Type(ty) => ty,
        }
    }

    fn value(self) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value),
            Self::Type(_) => None,
        }
    }
}

impl Expr {
    /// A tree in which every constant part has been computed, as [`eval`](Self::eval) would. It
    /// gives the same bits, and a part with an error is left as it is.
    ///
    /// `names` says what is known about each free name. As elsewhere, a `pi` or a `tau` about which
    /// it says nothing is the constant.
    ///
    /// ```
    /// use texgraph_expr::{Expr, Functions, Known};
    ///
    /// let expr = Expr::parse("let k = gain * 2; x * (k + 1)")?;
    /// let gain = |name: &str| (name == "gain").then_some(Known::Value(1.5.into()));
    /// assert_eq!(expr.fold(&Functions::default(), gain).to_string(), "x * 4");
    /// # Ok::<(), texgraph_expr::Error>(())
    /// ```
    #[must_use]
    pub fn fold(
        &self,
        functions: &Functions,
        mut names: impl FnMut(&str) -> Option<Known>,
    ) -> Self {
        let mut folder = Folder {
            functions,
            copy: Builder::default(),
            stack: Vec::new(),
            locals: Vec::new(),
        };
        for node in &self.nodes {
            folder.visit(node, &mut names);
        }
        Self::built(folder.copy)
    }
}

struct Folder<'a> {
    functions: &'a Functions,
    copy: Builder,
    /// What is known about each subtree that awaits its parent.
    stack: Vec<Option<Known>>,
    /// What is known about the value of each enclosing `let`.
    locals: Vec<Option<Known>>,
}

impl Folder<'_> {
    fn visit(&mut self, node: &Node, mut names: impl FnMut(&str) -> Option<Known>) {
        let known = match &node.term {
            Term::Bind(_) => return self.bind(node),
            Term::Unbind => return self.unbind(node),
            Term::Number(literal) => {
                self.keep(node);
                return self.stack.push(Some(Known::Value(literal.single().into())));
            }
            Term::Free(name) => names(name).or_else(|| {
                let constant = builtin::constant(name)?;
                Some(Known::Value(Value::Float(constant as f32)))
            }),
            Term::Local { skip, .. } => self.locals[self.locals.len() - 1 - skip],
            term => {
                let operands = self.stack.split_off(self.stack.len() - term.child_count());
                let operands: Option<Vec<_>> = operands.into_iter().collect();
                let operands = operands.as_deref();
                let known = operands.and_then(|operands| self.result_of(node, operands));
                if *term == Term::If
                    && let Some(Known::Type(ty)) = known
                    && let Some(&[Known::Value(condition), then, otherwise]) = operands
                {
                    return self.choose(condition != Value::Float(0.0), [then, otherwise], ty);
                }
                known
            }
        };
        self.keep(node);
        self.complete(known);
    }

    /// A constant takes the place of each use, so its `let` goes.
    fn bind(&mut self, node: &Node) {
        let value = self.stack.pop().flatten();
        if let Some(Known::Value(_)) = value {
            self.copy.pop_subtree();
        } else {
            self.keep(node);
        }
        self.locals.push(value);
    }

    fn unbind(&mut self, node: &Node) {
        let value = self.locals.pop().flatten();
        if let Some(Known::Value(_)) = value {
            return;
        }
        let body = self.stack.pop().flatten();
        self.keep(node);
        self.complete(value.and(body));
    }

    fn result_of(&self, node: &Node, operands: &[Known]) -> Option<Known> {
        let types: Vec<_> = operands.iter().map(|known| known.value_type()).collect();
        let ty = type_of_node(node, self.functions, &types)?;
        let constant = |known: &Known| Some(Operand::constant(&Evaluator, &known.value()?));
        let Some(constants) = operands.iter().map(constant).collect::<Option<Vec<_>>>() else {
            return Some(Known::Type(ty));
        };
        let result = lower_node(&Evaluator, node, self.functions, &constants);
        Some(Known::Value(result.to_value()))
    }

    /// Replaces the three children of an `if` whose type is `ty` with the branch that it takes.
    fn choose(&mut self, holds: bool, [then, otherwise]: [Known; 2], ty: Type) {
        let otherwise = (self.copy.pop_subtree(), otherwise);
        let then = (self.copy.pop_subtree(), then);
        self.copy.pop_subtree();
        let (nodes, branch) = if holds { then } else { otherwise };
        self.copy.extend(&nodes);

        // A number is repeated across the lanes of the other branch.
        if branch.value_type() != ty {
            self.copy.push(Term::call(&ty.to_string(), 1), 0..0);
        }
        self.complete(Some(match branch {
            Known::Value(Value::Float(number)) => Known::Value(Value::from_fn(ty, |_| number)),
            Known::Value(_) => branch,
            Known::Type(_) => Known::Type(ty),
        }));
    }

    fn keep(&mut self, node: &Node) {
        self.copy.push(node.term.clone(), 0..0);
    }

    /// Notes what is known about the last subtree, and replaces it if that is its value.
    fn complete(&mut self, known: Option<Known>) {
        if let Some(Known::Value(value)) = known {
            self.copy.pop_subtree();
            self.copy.extend(&Expr::from(value).nodes);
        }
        self.stack.push(known);
    }
}

//! Type checking.
//!
//! A node with an error has no type. What reads it checks as much as it can without that type, and
//! says nothing about it, so each independent error is reported once and none follows from another.

mod call;

use crate::builtin;
use crate::error::{BAD_EXPRESSION, Error, UNKNOWN_NAME, WRONG_KIND};
use crate::syntax::{self, Node, Operator, Swizzle, Term};
use crate::{Functions, Type};

/// A node's type, or `None` where an error that has been reported hides it.
type MaybeType = Option<Type>;

/// The type of a tree, or its errors in source order. It asks `types` once for each occurrence of a
/// free name, in order.
pub(crate) fn check(
    nodes: &[Node],
    functions: &Functions,
    types: impl FnMut(&str) -> Option<Type>,
) -> Result<Type, Vec<Error>> {
    let mut checker = Checker {
        functions,
        types,
        errors: Vec::new(),
    };
    let root = syntax::walk(
        nodes,
        || true,
        |node, operands| checker.visit(node, operands),
    );
    let mut errors = checker.errors;
    match root.flatten() {
        Some(ty) if errors.is_empty() => Ok(ty),
        _ => {
            errors.sort_by_key(|error| error.span().start);
            Err(errors)
        }
    }
}

/// The type of an operator or a call whose operands have these types, if it has no error.
pub(crate) fn type_of_node(node: &Node, functions: &Functions, operands: &[Type]) -> Option<Type> {
    let mut checker = Checker {
        functions,
        types: |_: &str| None,
        errors: Vec::new(),
    };
    let operands: Vec<_> = operands.iter().copied().map(Some).collect();
    let ty = checker.visit(node, &operands);
    ty.filter(|_| checker.errors.is_empty())
}

struct Checker<'a, F> {
    functions: &'a Functions,
    types: F,
    errors: Vec<Error>,
}

impl<F: FnMut(&str) -> Option<Type>> Checker<'_, F> {
    fn visit(&mut self, node: &Node, operands: &[MaybeType]) -> MaybeType {
        match self.type_of(node, operands) {
            Ok(ty) => ty,
            Err(error) => {
                self.errors.push(error);
                None
            }
        }
    }

    fn type_of(&mut self, node: &Node, operands: &[MaybeType]) -> Result<MaybeType, Error> {
        match (&node.term, operands) {
            (Term::Number(_), _) => Ok(Some(Type::Float)),
            (Term::Free(name), _) => self.free_name(node, name).map(Some),
            (Term::Negate, &[operand]) => Ok(operand),
            (Term::Not, _) => lane_by_lane(node, "not", operands),
            (Term::Binary(operator), &[Some(left), Some(right)]) => {
                binary(node, *operator, left, right).map(Some)
            }
            (Term::If, &[condition, then, otherwise]) => {
                self.condition(node, condition);
                branches(node, then, otherwise)
            }
            (Term::Swizzle(letters), &[operand]) => swizzle(node, letters, operand).map(Some),
            (Term::Index(index), &[Some(operand)]) => element(node, *index, operand).map(Some),
            (Term::Call { name, builtin, .. }, arguments) => {
                let call = call::Call {
                    node,
                    name,
                    arguments,
                };
                call.check(*builtin, self.functions)
            }
            (Term::Invalid { .. }, _) => {
                let message = "this part of the expression could not be read";
                Err(Error::new(BAD_EXPRESSION, message, node.span.clone()))
            }
            // An operator or an index whose operand has no type.
            _ => Ok(None),
        }
    }

    fn free_name(&mut self, node: &Node, name: &str) -> Result<Type, Error> {
        if let Some(ty) = (self.types)(name) {
            return Ok(ty);
        }
        if builtin::constant(name).is_some() {
            return Ok(Type::Float);
        }
        let message = format!("unknown name `{name}`");
        Err(Error::new(UNKNOWN_NAME, message, node.span.clone()))
    }

    /// A wrong condition does not hide the type of its `if`.
    fn condition(&mut self, node: &Node, condition: MaybeType) {
        if let Some(ty) = condition
            && ty != Type::Float
        {
            let message = format!("the condition of `if` must be a number, but it is a {ty}");
            self.errors.push(type_error(node, message));
        }
    }
}

fn type_error(node: &Node, message: String) -> Error {
    Error::new(WRONG_KIND, message, node.span.clone())
}

/// The type that two operands share once a single number has been spread over a vector.
fn broadcast(left: Type, right: Type) -> Option<Type> {
    if left.is_matrix() || right.is_matrix() {
        return None;
    }
    match (left, right) {
        (Type::Float, other) | (other, Type::Float) => Some(other),
        _ => (left == right).then_some(left),
    }
}

/// The type of a function of single numbers that is applied to each lane of its arguments.
fn lane_by_lane(node: &Node, name: &str, arguments: &[MaybeType]) -> Result<MaybeType, Error> {
    let mut widest = Type::Float;
    for &ty in arguments.iter().flatten() {
        let Some(shared) = broadcast(widest, ty) else {
            let message = if ty.is_matrix() {
                format!("`{name}` takes numbers and vectors, but is given a {ty}")
            } else {
                format!("`{name}` cannot combine a {widest} and a {ty}")
            };
            return Err(type_error(node, message));
        };
        widest = shared;
    }
    // An argument with no type might have been a vector.
    if widest == Type::Float && arguments.contains(&None) {
        return Ok(None);
    }
    Ok(Some(widest))
}

fn binary(node: &Node, operator: Operator, left: Type, right: Type) -> Result<Type, Error> {
    let has_matrix = left.is_matrix() || right.is_matrix();
    let result = match operator {
        Operator::Add | Operator::Subtract if left == right => Some(left),
        Operator::Multiply if has_matrix => matrix_product(left, right),
        _ => broadcast(left, right),
    };
    if let Some(ty) = result {
        return Ok(ty);
    }

    let symbol = operator.symbol();
    let message = format!("`{symbol}` cannot combine a {left} and a {right}");
    let help = if has_matrix {
        "a matrix adds to one of its own size, and multiplies a number, or a vector or matrix of \
         its size"
    } else {
        "make the sizes match with a swizzle such as `v.xy`, or a constructor such as `vec3(v, 0)`"
    };
    Err(type_error(node, message).with_help(help))
}

/// The type of a product in which at least one side is a matrix.
fn matrix_product(left: Type, right: Type) -> Option<Type> {
    match (left, right) {
        (Type::Float, matrix) | (matrix, Type::Float) => Some(matrix),
        _ if left.side() != right.side() => None,
        _ if left.is_matrix() => Some(right),
        _ => Some(left),
    }
}

fn branches(node: &Node, then: MaybeType, otherwise: MaybeType) -> Result<MaybeType, Error> {
    let (Some(then), Some(otherwise)) = (then, otherwise) else {
        return Ok(None);
    };
    if then == otherwise {
        return Ok(Some(then));
    }
    if let Some(shared) = broadcast(then, otherwise) {
        return Ok(Some(shared));
    }
    let message = format!("one branch of this `if` is a {then}, and the other is a {otherwise}");
    Err(type_error(node, message))
}

/// The letters alone give the result's type, so it has one even if the operand has none.
fn swizzle(node: &Node, letters: &str, operand: MaybeType) -> Result<Type, Error> {
    let Some(swizzle) = Swizzle::parse(letters) else {
        let message = format!("`.{letters}` is not a swizzle");
        let help = "a swizzle is one to four letters, all from `xyzw` or all from `rgba`";
        return Err(Error::new(BAD_EXPRESSION, message, node.span.clone()).with_help(help));
    };
    if let Some(ty) = operand {
        let error = || type_error(node, format!("a {ty} has no `.{letters}`"));
        if ty.is_matrix() {
            return Err(error().with_help("take a column first, as in `m[0]`"));
        }
        if ty == Type::Float || swizzle.lanes().iter().any(|&lane| lane >= ty.side()) {
            return Err(error());
        }
    }
    Ok(Type::vector(swizzle.lanes().len()))
}

fn element(node: &Node, index: usize, ty: Type) -> Result<Type, Error> {
    if ty == Type::Float {
        return Err(type_error(node, "a number cannot be indexed".to_owned()));
    }
    if index >= ty.side() {
        let error = type_error(node, format!("a {ty} has no `[{index}]`"));
        return Err(error.with_help(format!("its indices are 0 to {}", ty.side() - 1)));
    }
    if ty.is_matrix() {
        Ok(Type::vector(ty.side()))
    } else {
        Ok(Type::Float)
    }
}

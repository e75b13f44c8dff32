//! Type checking. An operand that is at fault has no type, and raises no further errors.

use crate::builtin::{self, Builtin};
use crate::error::{BAD_EXPRESSION, Error, UNKNOWN_FUNCTION, UNKNOWN_NAME, WRONG_KIND};
use crate::syntax::{Node, Operator, Term, swizzle_lanes};
use crate::{Functions, Type};

/// Asks `types` once for each occurrence of a free name, in order.
pub(crate) fn check(
    nodes: &[Node],
    functions: &Functions,
    mut types: impl FnMut(&str) -> Option<Type>,
) -> Result<Type, Vec<Error>> {
    let mut stack: Vec<Option<Type>> = Vec::new();
    let mut locals = Vec::new();
    let mut errors = Vec::new();
    for node in nodes {
        let mut pop = || stack.pop().flatten();
        let outcome = match &node.term {
            Term::Number(_) => Ok(Some(Type::Float)),
            Term::Free(name) => {
                match types(name).or_else(|| builtin::constant(name).map(|_| Type::Float)) {
                    Some(kind) => Ok(Some(kind)),
                    None => Err(Error::new(
                        UNKNOWN_NAME,
                        format!("unknown name `{name}`"),
                        node.span.clone(),
                    )),
                }
            }
            Term::Local { skip, .. } => Ok(locals[locals.len() - 1 - skip]),
            Term::Bind(_) => {
                locals.push(pop());
                continue;
            }
            Term::Unbind => {
                locals.pop();
                continue;
            }
            Term::Negate => Ok(pop()),
            Term::Not => lane_by_lane(node, "not", &[pop()]),
            Term::Binary(operator) => {
                let (right, left) = (pop(), pop());
                left.zip(right)
                    .map(|(left, right)| binary(node, *operator, left, right))
                    .transpose()
            }
            Term::If => {
                let (otherwise, then, condition) = (pop(), pop(), pop());
                if let Some(kind) = condition.filter(|&kind| kind != Type::Float) {
                    errors.push(wrong(
                        node,
                        format!("the condition of `if` must be a number, but it is a {kind}"),
                    ));
                }
                then.zip(otherwise)
                    .map(|(then, otherwise)| branches(node, then, otherwise))
                    .transpose()
            }
            Term::Swizzle(letters) => swizzle(node, letters, pop()),
            Term::Index(index) => pop().map(|kind| element(node, *index, kind)).transpose(),
            Term::Call {
                name,
                builtin,
                count,
            } => {
                let first = stack.len() - count;
                let outcome = call(node, name, *builtin, &stack[first..], functions);
                stack.truncate(first);
                outcome
            }
        };
        stack.push(outcome.unwrap_or_else(|error| {
            errors.push(error);
            None
        }));
    }
    match stack.pop().flatten() {
        Some(kind) if errors.is_empty() => Ok(kind),
        _ => {
            errors.sort_by_key(|error| error.span().start);
            Err(errors)
        }
    }
}

fn wrong(node: &Node, message: String) -> Error {
    Error::new(WRONG_KIND, message, node.span.clone())
}

/// The type that two operands share once a single number has been spread over a vector.
fn broadcast(left: Type, right: Type) -> Option<Type> {
    match (left, right) {
        _ if left.is_matrix() || right.is_matrix() => None,
        (Type::Float, other) | (other, Type::Float) => Some(other),
        _ => (left == right).then_some(left),
    }
}

fn binary(node: &Node, operator: Operator, left: Type, right: Type) -> Result<Type, Error> {
    let has_matrix = left.is_matrix() || right.is_matrix();
    let kind = match operator {
        Operator::Add | Operator::Subtract if left == right => Some(left),
        Operator::Multiply if has_matrix => match (left, right) {
            (Type::Float, matrix) | (matrix, Type::Float) => Some(matrix),
            _ => {
                (left.side() == right.side()).then_some(if left.is_matrix() { right } else { left })
            }
        },
        _ => broadcast(left, right),
    };
    kind.ok_or_else(|| {
        wrong(node, format!("`{}` cannot combine a {left} and a {right}", operator.symbol())).with_help(if has_matrix {
            "a matrix adds to one of its own size, and multiplies a number, or a vector or matrix of its size"
        } else {
            "make the sizes match with a swizzle such as `v.xy`, or a constructor such as `vec3(v, 0)`"
        })
    })
}

fn branches(node: &Node, then: Type, otherwise: Type) -> Result<Type, Error> {
    let kind = if then == otherwise {
        Some(then)
    } else {
        broadcast(then, otherwise)
    };
    kind.ok_or_else(|| {
        wrong(
            node,
            format!("one branch of this `if` is a {then}, and the other is a {otherwise}"),
        )
    })
}

fn swizzle(node: &Node, letters: &str, operand: Option<Type>) -> Result<Option<Type>, Error> {
    let Some((lanes, count)) = swizzle_lanes(letters) else {
        let error = Error::new(
            BAD_EXPRESSION,
            format!("`.{letters}` is not a swizzle"),
            node.span.clone(),
        );
        return Err(
            error.with_help("a swizzle is one to four letters, all from `xyzw` or all from `rgba`")
        );
    };
    match operand {
        Some(kind) if kind.is_matrix() => Err(wrong(node, format!("a {kind} has no `.{letters}`"))
            .with_help("take a column first, as in `m[0]`")),
        Some(kind) if kind == Type::Float || lanes.iter().any(|&lane| lane >= kind.side()) => {
            Err(wrong(node, format!("a {kind} has no `.{letters}`")))
        }
        _ => Ok(Some(Type::vector(count))),
    }
}

fn element(node: &Node, index: usize, kind: Type) -> Result<Type, Error> {
    match kind {
        Type::Float => Err(wrong(node, "a number cannot be indexed".to_owned())),
        _ if index >= kind.side() => Err(wrong(node, format!("a {kind} has no `[{index}]`"))
            .with_help(format!("its indices are 0 to {}", kind.side() - 1))),
        _ if kind.is_matrix() => Ok(Type::vector(kind.side())),
        _ => Ok(Type::Float),
    }
}

fn call(
    node: &Node,
    name: &str,
    builtin: Option<Builtin>,
    arguments: &[Option<Type>],
    functions: &Functions,
) -> Result<Option<Type>, Error> {
    let count = match builtin {
        Some(builtin) => builtin.argument_count(),
        None => Some(
            functions
                .host(name)
                .ok_or_else(|| unknown_function(node, name, functions))?
                .argument_count,
        ),
    };
    if let Some(count) = count.filter(|&count| count != arguments.len()) {
        let plural = if count == 1 { "" } else { "s" };
        let message = format!(
            "`{name}` takes {count} argument{plural}, but is given {}",
            arguments.len()
        );
        let error = Error::new(BAD_EXPRESSION, message, node.span.clone());
        return Err(match (name, arguments) {
            ("atan", [_, _]) => error.with_help("did you mean `atan2`?"),
            ("noise" | "perlin" | "simplex", [Some(Type::Vec2)]) => {
                error.with_help(format!("write it like `{name}(p.x, p.y)`"))
            }
            _ => error,
        });
    }
    let known = || arguments.iter().flatten().copied();
    let require = |holds: bool, wanted: &str, result| {
        if holds {
            return Ok(result);
        }
        let given: Vec<_> = known().map(|kind| format!("a {kind}")).collect();
        let given = if given.is_empty() {
            "nothing".to_owned()
        } else {
            given.join(" and ")
        };
        Err(wrong(
            node,
            format!("`{name}` takes {wanted}, but is given {given}"),
        ))
    };
    let no_matrix = !known().any(Type::is_matrix);
    match builtin {
        None | Some(Builtin::Scalar(_)) => lane_by_lane(node, name, arguments),
        Some(Builtin::Construct(kind)) => construct(node, kind, arguments).map(Some),
        Some(Builtin::Length) => require(no_matrix, "a vector", Some(Type::Float)),
        Some(Builtin::Normalize) => require(no_matrix, "a vector", arguments[0]),
        Some(Builtin::Cross) => require(
            known().all(|kind| kind == Type::Vec3),
            "two of vec3",
            Some(Type::Vec3),
        ),
        Some(Builtin::Dot | Builtin::Distance) => require(
            no_matrix && known().next() == known().last(),
            "two vectors of one size",
            Some(Type::Float),
        ),
    }
}

fn lane_by_lane(
    node: &Node,
    name: &str,
    arguments: &[Option<Type>],
) -> Result<Option<Type>, Error> {
    let mut widest = Type::Float;
    for &kind in arguments.iter().flatten() {
        widest = broadcast(widest, kind).ok_or_else(|| {
            if kind.is_matrix() {
                wrong(
                    node,
                    format!("`{name}` takes numbers and vectors, but is given a {kind}"),
                )
            } else {
                wrong(
                    node,
                    format!("`{name}` cannot combine a {widest} and a {kind}"),
                )
            }
        })?;
    }
    Ok((widest != Type::Float || !arguments.contains(&None)).then_some(widest))
}

fn construct(node: &Node, kind: Type, arguments: &[Option<Type>]) -> Result<Type, Error> {
    let (side, lanes) = (kind.side(), kind.lanes());
    let are = |count, wanted| {
        arguments.len() == count && arguments.iter().all(|&argument| argument == Some(wanted))
    };
    let given: usize = arguments
        .iter()
        .flatten()
        .map(|argument| argument.lanes())
        .sum();
    let message = if arguments.contains(&None) || are(lanes, Type::Float) || are(1, kind) {
        return Ok(kind);
    } else if kind.is_matrix() {
        if are(side, Type::vector(side)) {
            return Ok(kind);
        }
        format!("`{kind}` takes {lanes} numbers, or {side} columns that are each a vec{side}")
    } else if arguments
        .iter()
        .flatten()
        .any(|argument| argument.is_matrix())
    {
        format!("`{kind}` takes numbers and vectors, but is given a matrix")
    } else if given == lanes || given == 1 {
        return Ok(kind);
    } else {
        format!("`{kind}` takes {lanes} numbers in all, or one to repeat, but is given {given}")
    };
    Err(wrong(node, message))
}

fn unknown_function(node: &Node, name: &str, functions: &Functions) -> Error {
    let error = Error::new(
        UNKNOWN_FUNCTION,
        format!("unknown function `{name}`"),
        node.span.clone(),
    );
    if matches!(name, "mod" | "fmod") {
        return error.with_help("write a remainder as `a % b`");
    }
    let lower = name.to_lowercase();
    let allowed = (name.chars().count() / 3).clamp(1, 3);
    let nearest = functions
        .names()
        .filter(|known| known.len().abs_diff(lower.len()) <= 2 * allowed)
        .map(|known| (strsim::osa_distance(&lower, &known.to_lowercase()), known))
        .min_by_key(|&(distance, _)| distance);
    match nearest {
        Some((distance, known)) if distance <= allowed => {
            error.with_help(format!("did you mean `{known}`?"))
        }
        _ => error,
    }
}

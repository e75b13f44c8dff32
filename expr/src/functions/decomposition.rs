//! An expression that stands for a host's function, and the checks that it must pass.

use super::{Function, Functions};
use crate::error::{BAD_EXPRESSION, Error, LIMIT, WRONG_KIND};
use crate::program::{InputId, Recorder, Target};
use crate::syntax::Term;
use crate::{Expr, Type};

/// How deep decompositions may call one another, since writing them out recurses.
const MAX_DEPTH: usize = 32;

pub(crate) struct Decomposition {
    pub(crate) body: Expr,
    pub(crate) result: Type,
    /// Which argument each occurrence of a free name in the body is. `None` is `pi` or `tau`.
    pub(crate) argument_places: Vec<Option<Place>>,
    /// The longest chain of decompositions that starts with this one.
    depth: usize,
}

/// Where an argument lies among the lanes of them all.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) first_lane: usize,
    pub(crate) ty: Type,
}

impl Decomposition {
    /// Checks that `body` can stand for a function that is added to `functions`.
    pub(super) fn new(
        functions: &Functions,
        function: &Function,
        body: &Expr,
    ) -> Result<Self, Error> {
        let name = &function.name;
        let depth = depth_of(functions, name, body)?;
        let result = try_out(functions, function, body).map_err(|mut all| all.swap_remove(0))?;
        if let Some(wanted) = function.result
            && wanted != result
        {
            let message =
                format!("the decomposition of `{name}` must give a {wanted}, but gives a {result}");
            return Err(Error::new(WRONG_KIND, message, body.span()));
        }
        let places = body.free_names().map(|(free, _)| place_of(function, free));
        Ok(Self {
            // Its spans would mean nothing in the text of an expression that calls it.
            body: body.clone().without_text(),
            result,
            argument_places: places.collect(),
            depth,
        })
    }
}

/// Writes the body out in full, which finds its errors and its type.
fn try_out(functions: &Functions, function: &Function, body: &Expr) -> Result<Type, Vec<Error>> {
    let recorder = Recorder::new(Target::Trial);
    let program = recorder.record(body, functions, |free| {
        let place = place_of(function, free)?;
        Some(recorder.input(InputId(place.first_lane), place.ty))
    })?;
    program.check_fit(functions)?;
    Ok(program.result.ty)
}

fn place_of(function: &Function, wanted: &str) -> Option<Place> {
    let mut first_lane = 0;
    for (name, ty) in function.parameters() {
        if name == wanted {
            return Some(Place { first_lane, ty });
        }
        first_lane += ty.lanes();
    }
    None
}

fn depth_of(functions: &Functions, name: &str, body: &Expr) -> Result<usize, Error> {
    let mut depth = 1;
    for node in &body.nodes {
        let Term::Call { name: called, .. } = &node.term else {
            continue;
        };
        if **called == *name {
            let message = format!("the decomposition of `{name}` calls `{name}` itself");
            return Err(Error::new(BAD_EXPRESSION, message, node.span.clone()));
        }
        if let Some(host) = functions.host(called)
            && let Some(inner) = &host.decomposition
        {
            depth = depth.max(inner.depth + 1);
        }
    }
    if depth > MAX_DEPTH {
        let message =
            format!("`{name}` goes through more than {MAX_DEPTH} levels of decompositions");
        return Err(Error::new(LIMIT, message, body.span()));
    }
    Ok(depth)
}

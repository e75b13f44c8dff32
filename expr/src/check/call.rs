//! Checks a call: that its function exists, and then the number and the types of its arguments.

use super::{MaybeType, lane_by_lane, type_error};
use crate::builtin::Builtin;
use crate::error::{BAD_EXPRESSION, Error, UNKNOWN_FUNCTION};
use crate::functions::{Callee, HostFunction};
use crate::syntax::Node;
use crate::{Functions, Type};

pub(super) struct Call<'a> {
    pub(super) node: &'a Node,
    pub(super) name: &'a str,
    pub(super) arguments: &'a [MaybeType],
}

impl Call<'_> {
    pub(super) fn check(
        &self,
        builtin: Option<Builtin>,
        functions: &Functions,
    ) -> Result<MaybeType, Error> {
        match functions.callee(self.name, builtin) {
            Some(Callee::Builtin(builtin)) => self.check_builtin(builtin),
            Some(Callee::Host(host)) => self.check_host(host),
            None => Err(self.unknown_function(functions)),
        }
    }

    fn check_host(&self, host: &HostFunction) -> Result<MaybeType, Error> {
        self.check_count(host.parameters.len())?;
        if host.is_lane_by_lane() {
            return lane_by_lane(self.node, self.name, self.arguments);
        }
        let mut pairs = self.arguments.iter().zip(&host.parameters);
        if pairs.any(|(given, wanted)| given.is_some_and(|given| given != *wanted)) {
            let wanted: Vec<_> = host.parameters.iter().map(|ty| format!("a {ty}")).collect();
            return Err(self.takes(&wanted.join(" and ")));
        }
        Ok(Some(host.result))
    }

    fn check_builtin(&self, builtin: Builtin) -> Result<MaybeType, Error> {
        if let Some(count) = builtin.argument_count() {
            self.check_count(count)?;
        }
        let has_matrix = self.known_types().any(Type::is_matrix);
        match builtin {
            Builtin::Scalar(_) => lane_by_lane(self.node, self.name, self.arguments),
            Builtin::Construct(ty) => {
                self.check_constructor(ty)?;
                Ok(Some(ty))
            }
            Builtin::Length | Builtin::Normalize | Builtin::Any | Builtin::All if has_matrix => {
                Err(self.takes("a vector"))
            }
            Builtin::Length | Builtin::Any | Builtin::All => Ok(Some(Type::Float)),
            Builtin::Color => {
                self.check_lanes(
                    &[1, 3, 4],
                    "red, green, blue and perhaps alpha, or one grey",
                )?;
                Ok(Some(Type::Vec4))
            }
            Builtin::Luminance => {
                self.check_lanes(&[1, 3, 4], "a colour or a grey")?;
                Ok(Some(Type::Float))
            }
            Builtin::Hash => {
                self.check_lanes(&[1, 2, 3, 4], "one to four numbers in all")?;
                Ok(Some(Type::Float))
            }
            Builtin::Normalize => Ok(self.arguments[0]),
            Builtin::Cross => {
                if self.known_types().any(|ty| ty != Type::Vec3) {
                    return Err(self.takes("two of vec3"));
                }
                Ok(Some(Type::Vec3))
            }
            Builtin::Dot | Builtin::Distance => {
                let differ = matches!(self.arguments, [Some(a), Some(b)] if a != b);
                if has_matrix || differ {
                    return Err(self.takes("two vectors of one size"));
                }
                Ok(Some(Type::Float))
            }
        }
    }

    fn check_count(&self, wanted: usize) -> Result<(), Error> {
        let name = self.name;
        let given = self.arguments.len();
        if given == wanted {
            return Ok(());
        }
        let plural = if wanted == 1 { "" } else { "s" };
        let message = format!("`{name}` takes {wanted} argument{plural}, but is given {given}");
        let error = Error::new(BAD_EXPRESSION, message, self.node.span.clone());
        Err(match (name, self.arguments) {
            ("atan", [_, _]) => error.with_help("did you mean `atan2`?"),
            ("noise" | "perlin" | "simplex", [Some(Type::Vec2)]) => {
                error.with_help(format!("write it like `{name}(p.x, p.y)`"))
            }
            _ => error,
        })
    }

    /// Checks how many lanes the arguments have in all.
    fn check_lanes(&self, allowed: &[usize], wanted: &str) -> Result<(), Error> {
        let given = self.known_types().map(Type::lanes).sum();
        let is_allowed = allowed.contains(&given) || self.arguments.contains(&None);
        if is_allowed && !self.known_types().any(Type::is_matrix) {
            return Ok(());
        }
        Err(self.takes(wanted))
    }

    fn check_constructor(&self, ty: Type) -> Result<(), Error> {
        let lanes = ty.lanes();
        if self.arguments.contains(&None) || self.are(lanes, Type::Float) || self.are(1, ty) {
            return Ok(());
        }
        let error = |message| Err(type_error(self.node, message));

        if ty.is_matrix() {
            let side = ty.side();
            if self.are(side, Type::vector(side)) {
                return Ok(());
            }
            return error(format!(
                "`{ty}` takes {lanes} numbers, or {side} columns that are each a vec{side}"
            ));
        }

        if self.known_types().any(Type::is_matrix) {
            return error(format!(
                "`{ty}` takes numbers and vectors, but is given a matrix"
            ));
        }
        let given: usize = self.known_types().map(Type::lanes).sum();
        if given != lanes && given != 1 {
            return error(format!(
                "`{ty}` takes {lanes} numbers in all, or one to repeat, but is given {given}"
            ));
        }
        Ok(())
    }

    fn known_types(&self) -> impl Iterator<Item = Type> {
        self.arguments.iter().flatten().copied()
    }

    /// Whether the arguments are exactly `count` values of one type.
    fn are(&self, count: usize, ty: Type) -> bool {
        self.arguments.len() == count && self.arguments.iter().all(|&given| given == Some(ty))
    }

    /// The error for arguments that are not what the function takes.
    fn takes(&self, wanted: &str) -> Error {
        let name = self.name;
        let given: Vec<_> = self.known_types().map(|ty| format!("a {ty}")).collect();
        let given = if given.is_empty() {
            "nothing".to_owned()
        } else {
            given.join(" and ")
        };
        type_error(
            self.node,
            format!("`{name}` takes {wanted}, but is given {given}"),
        )
    }

    fn unknown_function(&self, functions: &Functions) -> Error {
        let message = format!("unknown function `{}`", self.name);
        let error = Error::new(UNKNOWN_FUNCTION, message, self.node.span.clone());
        if matches!(self.name, "mod" | "fmod") {
            return error.with_help("write a remainder as `a % b`");
        }
        match nearest_function(self.name, functions) {
            Some(nearest) => error.with_help(format!("did you mean `{nearest}`?")),
            None => error,
        }
    }
}

/// The function that a name may be a misspelling of, ignoring case.
fn nearest_function<'a>(name: &str, functions: &'a Functions) -> Option<&'a str> {
    let lowercase = name.to_lowercase();
    let allowed_edits = (name.chars().count() / 3).clamp(1, 3);
    let (edits, nearest) = functions
        .names()
        .filter(|known| known.len().abs_diff(lowercase.len()) <= 2 * allowed_edits)
        .map(|known| {
            (
                strsim::osa_distance(&lowercase, &known.to_lowercase()),
                known,
            )
        })
        .min_by_key(|&(edits, _)| edits)?;
    (edits <= allowed_edits).then_some(nearest)
}

//! Reads JSON into the types that calls take, with errors that say where it is wrong.

use super::{BAD_REQUEST, Json};
use crate::Diagnostic;
use serde::de::DeserializeOwned;
use std::fmt::Display;
use std::str::FromStr;

pub(super) fn bad_request(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(BAD_REQUEST, message)
}

/// Parses text. `what` names it in the error.
pub(super) fn parse(text: &str, what: &str) -> Result<Json, Diagnostic> {
    serde_json::from_str(text).map_err(|error| bad_request(format!("malformed {what}: {error}")))
}

pub(super) fn read<T: DeserializeOwned>(json: Json, what: &str) -> Result<T, Diagnostic> {
    serde_path_to_error::deserialize(json)
        .map_err(|error| bad_request(format!("malformed {what}: {error}")))
}

/// Reads the variant of an enum that has this name.
pub(super) fn read_variant<T: DeserializeOwned>(
    name: &str,
    fields: Json,
    what: &str,
) -> Result<T, Diagnostic> {
    read(Json::from_iter([(name, fields)]), what)
}

/// A format or a preset.
pub(super) fn named<T: FromStr<Err: Display>>(name: &str) -> Result<T, Diagnostic> {
    T::from_str(name).map_err(|error| bad_request(error.to_string()))
}

/// The bytes that came with a call, which its arguments refer to by position.
#[derive(Clone, Copy)]
pub(super) struct Buffers<'a>(pub(super) &'a [&'a [u8]]);

impl<'a> Buffers<'a> {
    pub(super) fn get(self, position: usize) -> Result<&'a [u8], Diagnostic> {
        let count = self.0.len();
        let missing = || bad_request(format!("there is no buffer {position} among {count}"));
        self.0.get(position).copied().ok_or_else(missing)
    }
}

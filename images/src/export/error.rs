//! The ways in which an export fails.

use std::fmt;

use super::{Format, Preset};

/// Why files cannot be laid out or encoded.
#[derive(Clone, Debug)]
pub struct ExportError(Cause);

#[derive(Clone, Debug)]
pub(super) enum Cause {
    UnusableFormat(Preset, Format),
    UsageClaimedTwice {
        usage: &'static str,
        first: String,
        second: String,
    },
    FlatNormal {
        name: String,
    },
    WrongSources {
        file: String,
    },
    Encoder {
        file: String,
        message: String,
    },
    Cancelled,
}

impl From<Cause> for ExportError {
    fn from(cause: Cause) -> Self {
        Self(cause)
    }
}

impl fmt::Display for ExportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::UnusableFormat(preset, format) => {
                let usable: Vec<_> = preset
                    .formats()
                    .iter()
                    .map(|format| format.name())
                    .collect();
                write!(
                    f,
                    "the `{preset}` preset cannot refer to {format} files; choose from {}",
                    usable.join(", ")
                )
            }
            Cause::UsageClaimedTwice {
                usage,
                first,
                second,
            } => {
                write!(
                    f,
                    "the outputs `{first}` and `{second}` are both the material's {usage}; \
                     rename one"
                )
            }
            Cause::FlatNormal { name } => {
                write!(
                    f,
                    "the output `{name}` has fewer than three channels, and a normal map is a Vec3"
                )
            }
            Cause::WrongSources { file } => write!(
                f,
                "the images given for `{file}` are the wrong number or size"
            ),
            Cause::Encoder { file, message } => {
                write!(f, "`{file}` could not be encoded: {message}")
            }
            Cause::Cancelled => f.write_str("the work was cancelled"),
        }
    }
}

impl std::error::Error for ExportError {}

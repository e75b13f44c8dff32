//! Why a picture could not be read.

use std::fmt;

use super::LONGEST_SIDE;

/// Why a picture could not be read.
#[derive(Clone, Debug)]
pub struct DecodeError {
    format: &'static str,
    cause: Cause,
}

impl DecodeError {
    pub(super) fn new(format: &'static str, cause: Cause) -> Self {
        Self { format, cause }
    }

    /// Whether the picture was refused because a side is longer than 16,384 texels.
    pub fn is_too_large(&self) -> bool {
        matches!(self.cause, Cause::TooLarge(_))
    }

    /// The bytes that were asked for, if it was memory that ran out. The file may well be sound.
    pub fn memory_refused(&self) -> Option<u64> {
        if let Cause::OutOfMemory(bytes) = self.cause {
            Some(bytes)
        } else {
            None
        }
    }

    /// What the user can do about it.
    pub fn help(&self) -> Option<&'static str> {
        match self.cause {
            Cause::OtherFormat { help, .. } | Cause::Unsupported { help, .. } => Some(help),
            _ => None,
        }
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format = self.format;
        match &self.cause {
            Cause::Empty => write!(f, "the file is empty"),
            Cause::UnknownFormat => {
                write!(
                    f,
                    "the file is not a PNG, JPEG, TGA, BMP, EXR, TIFF, HDR, WebP, GIF or DDS \
                     picture"
                )
            }
            Cause::OtherFormat { what, .. } => write!(f, "the file is {what}, which is not read"),
            Cause::Unsupported { what, .. } => {
                write!(f, "the {format} file has {what}, which is not supported")
            }
            Cause::NoLayer { wanted, known } if known.is_empty() => {
                write!(f, "the file has no layer `{wanted}`, nor any with a name")
            }
            Cause::NoLayer { wanted, known } => {
                let known = known.join("`, `");
                write!(f, "the file has no layer `{wanted}`, only `{known}`")
            }
            Cause::TooLarge([width, height]) => {
                write!(
                    f,
                    "the picture is {width}×{height}, and a side may be at most {LONGEST_SIDE}"
                )
            }
            Cause::OutOfMemory(_) => write!(f, "memory ran out while decoding the {format} file"),
            Cause::Unreadable(cause) => {
                write!(
                    f,
                    "the {format} file is cut short, damaged or of an unsupported kind: {cause}"
                )
            }
        }
    }
}

impl std::error::Error for DecodeError {}

/// What went wrong, whichever the format.
#[derive(Clone, Debug)]
pub(super) enum Cause {
    Empty,
    UnknownFormat,
    /// A format that is recognised and not read.
    OtherFormat {
        what: &'static str,
        help: &'static str,
    },
    /// A sound file that uses a part of its format which is not read.
    Unsupported {
        what: String,
        help: &'static str,
    },
    NoLayer {
        wanted: String,
        known: Vec<String>,
    },
    TooLarge([u64; 2]),
    OutOfMemory(u64),
    Unreadable(String),
}

impl Cause {
    pub(super) fn unsupported(what: impl Into<String>, help: &'static str) -> Self {
        Self::Unsupported {
            what: what.into(),
            help,
        }
    }
}

impl<Error: fmt::Display> From<Error> for Cause {
    fn from(error: Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

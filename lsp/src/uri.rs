//! Between paths and `file:` URIs.
//!
//! The `url` crate would bring Unicode's tables for host names into every build of the command line.

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use std::path::{Path, PathBuf};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b':')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The file that a URI names. One such as `untitled:Untitled-1` names none.
pub(crate) fn to_path(uri: &Uri) -> Option<PathBuf> {
    let rest = uri.as_ref().strip_prefix("file:")?;
    let rest = percent_decode_str(rest).decode_utf8().ok()?;
    let local = ["///", "//localhost/"]
        .iter()
        .find_map(|start| rest.strip_prefix(start));
    Some(match local {
        Some(from_drive) if cfg!(windows) => from_drive.into(),
        Some(from_root) => Path::new("/").join(from_root),
        // `//server/share/wall.ron`, or the `/wall.ron` of an editor that writes one slash.
        None => rest.into_owned().into(),
    })
}

/// The URI of a file. A relative path starts from the working folder.
pub(crate) fn from_path(path: &Path) -> Uri {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let mut path = path.to_string_lossy().into_owned();
    if cfg!(windows) {
        let plain = path.replace(r"\\?\UNC\", r"\\").replace(r"\\?\", "");
        path = plain.replace('\\', "/");
    }
    let start = match path.as_bytes() {
        [b'/', b'/', ..] => "file:",
        [b'/', ..] => "file://",
        _ => "file:///",
    };
    format!("{start}{}", percent_encode(path.as_bytes(), ESCAPED)).into()
}

//! One name for a place on disk, however it is spelled.

use std::path::{Component, Path, PathBuf};

/// The absolute path, free of links and `..`, that this one will lead to once its missing folders
/// are made.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    let absolute = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());
    for part in absolute.components() {
        match part {
            Component::ParentDir => {
                real.pop();
            }
            Component::Normal(name) => {
                real.push(name);
                real = dunce::canonicalize(&real).unwrap_or(real);
            }
            _ => real.push(part),
        }
    }
    real
}

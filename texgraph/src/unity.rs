//! What makes a folder's Unity GUIDs its own.

use crate::paths::real_path;
use std::path::Path;

/// What the root of a checkout holds, for Git, Mercurial, Subversion and Unity's own version
/// control.
const CHECKOUT_MARKS: [&str; 4] = [".git", ".hg", ".svn", ".plastic"];

/// Text that differs between folders, but not between spellings of one or between checkouts of one
/// project.
///
/// It is the folder's place in its Unity project, with that project's own id. Outside any project
/// it is the place in a checkout, and outside those too it is the whole path.
pub(crate) fn folder_identity(folder: &Path) -> String {
    let folder = real_path(folder);
    let below = |root: &Path| {
        folder
            .strip_prefix(root)
            .unwrap_or(&folder)
            .to_string_lossy()
            .replace('\\', "/")
    };
    let is_project = |above: &&Path| above.join("ProjectSettings").is_dir();
    if let Some(project) = folder.ancestors().find(is_project) {
        let guid = product_guid(project).unwrap_or_default();
        return format!("project {guid} {}", below(project));
    }
    let is_checkout = |above: &&Path| CHECKOUT_MARKS.iter().any(|mark| above.join(mark).exists());
    match folder.ancestors().find(is_checkout) {
        Some(checkout) => format!("checkout {}", below(checkout)),
        None => format!("folder {}", folder.display()),
    }
}

fn product_guid(project: &Path) -> Option<String> {
    let settings =
        std::fs::read_to_string(project.join("ProjectSettings/ProjectSettings.asset")).ok()?;
    settings
        .lines()
        .find_map(|line| Some(line.trim().strip_prefix("productGUID: ")?.to_owned()))
}

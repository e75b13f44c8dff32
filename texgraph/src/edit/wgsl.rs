//! Renaming what a kernel's body reads.

use super::refusal;
use texgraph_compiler::wgsl_names;
use texgraph_graph_model::{Diagnostic, Name};

/// The constant by which a body knows an option, such as `mode_soft_light`.
pub(super) fn option_constant(port: &str, option: &str) -> String {
    format!("{port}_{}", option.to_lowercase().replace(' ', "_"))
}

/// A body with each old word replaced by its new one. Two words never become one.
pub(super) fn rename_words(body: &Name, renames: &[(String, String)]) -> Result<Name, Diagnostic> {
    let words = wgsl_names(body);
    let mut renamed = body.to_string();
    for range in words.iter().rev() {
        let word = &body[range.clone()];
        let Some((_, new)) = renames.iter().find(|(old, new)| old == word && new != word) else {
            continue;
        };
        if words.iter().any(|other| body[other.clone()] == *new) {
            return Err(refusal(format!(
                "the kernel's body uses both `{word}` and `{new}`"
            )));
        }
        if new.contains(|letter: char| !letter.is_alphanumeric() && letter != '_') {
            return Err(refusal(format!(
                "the kernel's body reads `{word}`, and could not read `{new}`"
            )));
        }
        renamed.replace_range(range.clone(), new);
    }
    Ok(renamed.into())
}

//! Renaming what a kernel's body reads.

use super::refusal;
use std::ops::Range;
use texgraph_graph_model::{Diagnostic, Name};

/// The constant by which a body knows an option, such as `mode_soft_light`.
pub(super) fn option_constant(port: &str, option: &str) -> String {
    format!("{port}_{}", option.to_lowercase().replace(' ', "_"))
}

/// A body with each old word replaced by its new one. Two words never become one.
pub(super) fn rename_words(body: &Name, renames: &[(String, String)]) -> Result<Name, Diagnostic> {
    let words = words_of(body);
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
        if !new.chars().all(is_in_word) {
            return Err(refusal(format!(
                "the kernel's body reads `{word}`, and could not read `{new}`"
            )));
        }
        renamed.replace_range(range.clone(), new);
    }
    Ok(renamed.into())
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Where the words are, other than those in comments and those that follow a `.`.
fn words_of(wgsl: &str) -> Vec<Range<usize>> {
    let mut words = Vec::new();
    let mut at = 0;
    while let Some(first) = wgsl[at..].chars().next() {
        let rest = &wgsl[at..];
        let length = if rest.starts_with("//") {
            rest.find('\n')
        } else if rest.starts_with("/*") {
            rest.find("*/").map(|end| end + 2)
        } else if is_in_word(first) {
            rest.find(|character| !is_in_word(character))
        } else {
            Some(first.len_utf8())
        };
        let end = at + length.unwrap_or(rest.len());
        if is_in_word(first) && !wgsl[..at].ends_with('.') {
            words.push(at..end);
        }
        at = end;
    }
    words
}

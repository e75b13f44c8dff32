//! Finds the names in a kernel's WGSL, which need not compile.

use std::ops::Range;

pub(crate) fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Where the words are, other than those in comments and those that follow a `.`.
pub(crate) fn words_of(wgsl: &str) -> Vec<Range<usize>> {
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

//! Matches the parts of a low mesh to those of a high one by name.

use crate::Mesh;
use std::collections::HashMap;

/// The words that say which of a pair a part is. Whatever follows one is ignored too.
const SUFFIXES: [&str; 8] = ["low", "high", "lo", "hi", "lp", "hp", "lowpoly", "highpoly"];
const SEPARATORS: [char; 4] = ['_', '.', '-', ' '];

/// Which high parts each low part may be projected onto.
pub(crate) struct Matches {
    /// For each low part, the group of high parts with its name, if there are any.
    pub(crate) of_low: Vec<Option<u32>>,
    /// The group of each high part.
    pub(crate) of_high: Vec<u32>,
}

impl Matches {
    pub(crate) fn by_name(low: &Mesh, high: &Mesh) -> Self {
        let mut groups = HashMap::new();
        let mut of_high = Vec::new();
        for name in &high.parts {
            let next = groups.len() as u32;
            of_high.push(*groups.entry(stem(name)).or_insert(next));
        }
        let of_low = low
            .parts
            .iter()
            .map(|name| groups.get(&stem(name)).copied());
        Self {
            of_low: of_low.collect(),
            of_high,
        }
    }
}

/// The words of a name that come before its suffix: `Lid_High.002` and `lid low` are both `lid`.
///
/// Maya names a part by all its groups, as in `lid_low crate_low`. So an earlier suffix goes too, if
/// a space follows it.
fn stem(name: &str) -> Vec<String> {
    let name = name.to_lowercase();
    let bare = |word: &str| word.trim_end_matches(SEPARATORS).to_owned();
    let is_suffix = |word: &str| SUFFIXES.contains(&bare(word).as_str());

    let mut words: Vec<&str> = name.split_inclusive(SEPARATORS).collect();
    if let Some(suffix @ 1..) = words.iter().rposition(|word| is_suffix(word)) {
        words.truncate(suffix);
    }
    let mut stem = Vec::new();
    for word in words {
        if stem.is_empty() || !(is_suffix(word) && word.ends_with(' ')) {
            stem.push(bare(word));
        }
    }
    stem
}

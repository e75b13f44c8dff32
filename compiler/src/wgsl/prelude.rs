//! The prelude, cut into items so that a shader holds only those that it reaches.

use super::tokens::{items, tokenize};
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

/// The WGSL that every kernel may call. It expects the uniforms to be declared as `tg_uniforms`.
pub const PRELUDE: &str = concat!(
    texgraph_maths::hash_wgsl!("hash"),
    texgraph_maths::srgb_wgsl!(),
    include_str!("prelude.wgsl"),
    include_str!("materialx.wgsl")
);

struct Index {
    positions: HashMap<String, usize>,
    /// Each item's text, and the items that it names.
    items: Vec<(&'static str, Vec<usize>)>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let tokens = tokenize(PRELUDE).unwrap_or_default();
    let items = items(&tokens);
    let positions: HashMap<String, usize> = items
        .iter()
        .map(|item| item.name.to_owned())
        .zip(0..)
        .collect();
    let items = (items.iter())
        .map(|item| {
            let named = item
                .tokens
                .iter()
                .filter(|token| token.is_name)
                .filter_map(|token| positions.get(token.text));
            (
                &PRELUDE[item.keyword.start..item.tokens[item.tokens.len() - 1].range().end],
                named.copied().collect(),
            )
        })
        .collect();
    Index { positions, items }
});

/// Some of the prelude's items, with all that they need.
#[derive(Clone, Default)]
pub(super) struct Excerpt(BTreeSet<usize>);

impl Excerpt {
    /// Adds the item of this name, if there is one.
    pub(super) fn include(&mut self, name: &str) {
        let mut pending = Vec::from_iter(INDEX.positions.get(name).copied());
        while let Some(item) = pending.pop() {
            if self.0.insert(item) {
                pending.extend(&INDEX.items[item].1);
            }
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    pub(super) fn write(&self, out: &mut String) {
        for &item in &self.0 {
            out.extend([INDEX.items[item].0, "\n\n"]);
        }
    }

    pub(super) fn names() -> impl Iterator<Item = &'static str> {
        let mut names: Vec<_> = INDEX.positions.keys().map(String::as_str).collect();
        names.sort_unstable();
        names.into_iter()
    }
}

//! The prelude, cut into items so that a shader holds only those that it reaches.

use super::edges;
use super::tokens::{items, tokenize};
use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

/// The WGSL that every kernel may call. It expects the uniforms to be declared as `tg_uniforms`.
pub const PRELUDE: &str = concat!(
    texgraph_maths::hash_wgsl!("hash"),
    texgraph_maths::srgb_wgsl!(),
    include_str!("prelude.wgsl"),
    include_str!("angles.wgsl"),
    include_str!("materialx.wgsl")
);

/// The same, with the versions of its reads for each sort of edges.
static WHOLE: LazyLock<String> = LazyLock::new(|| format!("{PRELUDE}{}", edges::versions(PRELUDE)));

/// The prelude's items, in the order that they are written in.
struct Index {
    items: Vec<IndexedItem>,
    /// The position of each item, by its name.
    positions: HashMap<&'static str, usize>,
}

struct IndexedItem {
    text: &'static str,
    /// The positions of the items that it names.
    dependencies: Vec<usize>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let tokens = tokenize(&WHOLE).unwrap_or_default();
    let items = items(&tokens);
    let positions: HashMap<&str, usize> = items.iter().map(|item| item.name).zip(0..).collect();

    let mut indexed = Vec::new();
    for item in &items {
        let names = item.tokens.iter().filter(|token| token.is_name);
        let dependencies = names.filter_map(|name| positions.get(name.text).copied());
        let last_token = item.tokens[item.tokens.len() - 1];
        indexed.push(IndexedItem {
            text: &WHOLE[item.keyword.start..last_token.range().end],
            dependencies: dependencies.collect(),
        });
    }
    Index {
        items: indexed,
        positions,
    }
});

/// Some of the prelude's items, with all that they need.
#[derive(Clone, Default)]
pub(super) struct Excerpt(BTreeSet<usize>);

impl Excerpt {
    /// Adds the item of this name, if there is one.
    pub(super) fn include(&mut self, name: &str) {
        let Some(&named) = INDEX.positions.get(name) else {
            return;
        };
        let mut pending = vec![named];
        while let Some(item) = pending.pop() {
            if self.0.insert(item) {
                pending.extend(&INDEX.items[item].dependencies);
            }
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    pub(super) fn write(&self, out: &mut String) {
        for &item in &self.0 {
            out.extend([INDEX.items[item].text, "\n\n"]);
        }
    }

    /// The name of every item that a kernel may use, in alphabetical order.
    pub(super) fn names() -> Vec<&'static str> {
        let mut names: Vec<_> = INDEX.positions.keys().copied().collect();
        names.retain(|name| !name.starts_with("tg_"));
        names.sort_unstable();
        names
    }
}

//! Splicing: carries a change over to the text that a value was read from, and leaves all else as
//! its author wrote it.
//!
//! # Method
//!
//! It is a merge of three trees:
//!
//! - `written` is the text as it was parsed, with spans, unknown fields and the author's spelling.
//! - `old` is what the writer would make of the graph that was read from that text.
//! - `new` is what the writer makes of the graph as it is now.
//!
//! `old` and `new` come from one writer, so they differ only where the graph has changed. The three
//! are walked together from the top. Where `old` equals `new`, nothing is done. Where both are
//! maps, or records of one name, their entries are matched with the written ones by key, and each
//! is then inserted, removed, renamed or walked in turn. Any other value is printed anew over its
//! span.
//!
//! The walk only collects edits. They are applied at the end, so every offset is one in the
//! original text.
//!
//! # Invariants
//!
//! - Reading the result and writing that graph gives `new`.
//! - With no change, the result is the text, byte for byte.
//! - A written entry that `old` lacks is an unknown field or a default that is spelt out. It stays,
//!   unless the whole value around it is printed anew.
//! - The order of a map's entries has meaning, and that of a record's fields has none.

use super::lex::skip_trivia;
use super::{Ron, RonData};
use std::collections::HashMap;
use std::ops::Range;

/// `written` was parsed from `text` and understood as `old`. Gives the text that will be understood
/// as `new`.
pub(crate) fn splice(text: &str, written: &Ron, old: &Ron, new: &Ron) -> String {
    let mut splicer = Splicer {
        text,
        edits: Vec::new(),
    };
    splicer.change_value(written, Some(old), new);
    splicer.apply()
}

struct Splicer<'a> {
    text: &'a str,
    edits: Vec<Edit>,
}

struct Edit {
    range: Range<usize>,
    replacement: String,
}

/// A key and its value.
type Entry = (Ron, Ron);

/// How the new entries of a map or a record correspond to the written ones.
struct Matching<'a> {
    written: &'a [Entry],
    /// Each new entry, with the written entry that it continues, if there is one.
    new: Vec<(&'a Entry, Option<&'a Entry>)>,
    /// The value under each old key.
    old_values: HashMap<&'a str, &'a Ron>,
    /// For each written entry, whether it stays in the text.
    stays: Vec<bool>,
}

/// Matches the entries of three values, or gives `None` where the value must be printed anew.
fn match_entries<'a>(whole: &'a Ron, old: Option<&'a Ron>, new: &'a Ron) -> Option<Matching<'a>> {
    let is_map = match (old.unwrap_or(new).data(), new.data()) {
        (RonData::Map(_), RonData::Map(_)) => true,
        (RonData::Record(before, _), RonData::Record(after, _)) if before == after => false,
        _ => return None,
    };
    let written = whole.as_entries()?;
    let old = old.and_then(Ron::as_entries).unwrap_or_default();
    let new = new.as_entries()?;
    // A new entry copies the layout of a written one, and is found by its name.
    if written.is_empty() || !all_keys_are_names(written) || !all_keys_are_names(new) {
        return None;
    }
    let written_positions = first_positions(written);
    let old_positions = first_positions(old);
    let new_positions = first_positions(new);

    // A new key in the place of one that has gone is that entry renamed, and keeps its comments.
    let may_be_renamed = is_map && old.len() == new.len();
    let mut continued = Vec::with_capacity(new.len());
    for (position, (key, _)) in new.iter().enumerate() {
        let mut found = written_positions.get(key.key_text()?);
        if found.is_none()
            && may_be_renamed
            && let Some(old_key) = old[position].0.key_text()
            && !new_positions.contains_key(old_key)
        {
            found = written_positions.get(old_key);
        }
        continued.push(found.copied());
    }
    if is_map && !continued.iter().flatten().is_sorted() {
        return None;
    }

    // An entry goes only if the writer had it and nothing continues it.
    let mut stays = Vec::with_capacity(written.len());
    for (key, _) in written {
        stays.push(!old_positions.contains_key(key.key_text()?));
    }
    for &position in continued.iter().flatten() {
        stays[position] = true;
    }
    // A value on one line that keeps none of its entries has no layout to preserve.
    if !stays.contains(&true) && !whole.span().text().contains('\n') {
        return None;
    }

    let continued = continued.into_iter().map(|found| Some(&written[found?]));
    let old_values = old_positions.into_iter().map(|(key, at)| (key, &old[at].1));
    Some(Matching {
        written,
        new: new.iter().zip(continued).collect(),
        old_values: old_values.collect(),
        stays,
    })
}

fn all_keys_are_names(entries: &[Entry]) -> bool {
    entries.iter().all(|(key, _)| key.key_text().is_some())
}

/// The position of each name's first entry, which is the one that the reader takes.
fn first_positions(entries: &[Entry]) -> HashMap<&str, usize> {
    let mut positions = HashMap::with_capacity(entries.len());
    for (position, (key, _)) in entries.iter().enumerate() {
        if let Some(name) = key.key_text() {
            positions.entry(name).or_insert(position);
        }
    }
    positions
}

impl Splicer<'_> {
    /// `old` is `None` where the writer left the value out, as it does a default.
    fn change_value(&mut self, written: &Ron, old: Option<&Ron>, new: &Ron) {
        if old == Some(new) {
            return;
        }
        match match_entries(written, old, new) {
            Some(matching) => self.change_entries(&matching),
            None => {
                let range = written.span().range();
                let printed = new.pretty(self.indent(range.start));
                self.replace(range, printed);
            }
        }
    }

    fn change_entries(&mut self, matching: &Matching) {
        let written = matching.written;

        // Each run of added entries goes after the written entry that comes before it in `new`.
        let mut previous = None;
        let mut added = Vec::new();
        for &(entry, continued) in &matching.new {
            let Some(continued) = continued else {
                added.push(entry);
                continue;
            };
            self.insert(written, previous, &added);
            added.clear();

            let (key, value) = entry;
            let (written_key, written_value) = continued;
            let name = written_key.key_text();
            if name != key.key_text() {
                self.replace(written_key.span().range(), key.to_string());
            }
            let old_value = name.and_then(|name| matching.old_values.get(name));
            self.change_value(written_value, old_value.copied(), value);
            previous = Some(continued);
        }
        self.insert(written, previous, &added);

        // Remove the entries that have gone.
        let last_kept = matching.stays.iter().rposition(|&stays| stays);
        for (position, entry) in written.iter().enumerate() {
            if matching.stays[position] {
                continue;
            }
            let is_in_tail = added.is_empty() && last_kept.is_some_and(|last| position > last);
            let comma_before = if is_in_tail {
                self.comma_between(&written[position - 1], entry)
            } else {
                None
            };
            self.remove(entry, comma_before);
        }
    }

    /// Inserts entries after a written one, or with none before the first, in that one's layout.
    fn insert(&mut self, written: &[Entry], after: Option<&Entry>, added: &[&Entry]) {
        if added.is_empty() {
            return;
        }
        let neighbour = start(after.unwrap_or(&written[0]));
        let indent = self.indent(neighbour);
        let has_own_line = self.starts_line(neighbour);
        let gap = if has_own_line {
            format!("\n{indent}")
        } else {
            " ".to_owned()
        };
        let items = added
            .iter()
            .map(|(key, value)| format!("{key}: {}", value.pretty(indent)));

        let Some(after) = after else {
            let text = items.map(|item| format!("{item},{gap}")).collect();
            return self.insert_text(neighbour, text);
        };
        let Some(past_comma) = self.past_comma(after) else {
            let text = items.map(|item| format!(",{gap}{item}")).collect();
            return self.insert_text(end(after), text);
        };
        // A comment at the end of the neighbour's line stays with the neighbour.
        let at = match self.line_end(past_comma) {
            Some(line_end) if has_own_line => line_end,
            _ => past_comma,
        };
        let text = items.map(|item| format!("{gap}{item},")).collect();
        self.insert_text(at, text);
    }

    /// Removes an entry with one comma, and leaves the comments around it alone. `comma_before` is
    /// given where nothing will follow the entry, so that `(a: 1, b: 2)` becomes `(a: 1)`.
    fn remove(&mut self, entry: &Entry, comma_before: Option<usize>) {
        let start = start(entry);
        let past_entry = self.past_comma(entry).unwrap_or(end(entry));
        let rest = self.text[past_entry..].trim_start_matches([' ', '\t']);
        let past_spaces = self.text.len() - rest.len();
        let next_line = rest.strip_prefix("\r\n").or(rest.strip_prefix('\n'));

        let range = match (self.starts_line(start), next_line, comma_before) {
            // It has its lines to itself, and they go with it.
            (true, Some(next_line), _) => {
                let line_start = start - self.indent(start).len();
                line_start..self.text.len() - next_line.len()
            }
            (false, _, Some(comma)) => comma..end(entry),
            _ => start..past_spaces,
        };
        self.replace(range, String::new());
    }

    fn insert_text(&mut self, at: usize, text: String) {
        self.replace(at..at, text);
    }

    fn replace(&mut self, range: Range<usize>, replacement: String) {
        self.edits.push(Edit { range, replacement });
    }

    /// The text with every edit made, in the line endings that it already has.
    fn apply(mut self) -> String {
        let text = self.text;
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        self.edits
            .sort_by_key(|edit| (edit.range.start, edit.range.end));

        let mut result = String::with_capacity(text.len());
        let mut done = 0;
        for Edit { range, replacement } in self.edits {
            // The removals of two neighbours may both take the comma between them.
            if range.start > done {
                result.push_str(&text[done..range.start]);
            }
            result.push_str(&replacement.replace('\n', newline));
            done = done.max(range.end);
        }
        result.push_str(&text[done..]);
        result
    }

    /// The white space that starts the line which holds `at`.
    fn indent(&self, at: usize) -> &str {
        let line_start = self.text[..at].rfind('\n').map_or(0, |end| end + 1);
        let line = &self.text[line_start..at];
        &line[..line.len() - line.trim_start().len()]
    }

    /// Whether only white space comes before `at` on its line.
    fn starts_line(&self, at: usize) -> bool {
        let before = self.text[..at].trim_end_matches([' ', '\t']);
        before.ends_with('\n')
    }

    /// The end of the line, if nothing but a line comment follows `at` on it.
    fn line_end(&self, at: usize) -> Option<usize> {
        let length = self.text[at..].find(['\r', '\n'])?;
        let rest = self.text[at..at + length].trim();
        (rest.is_empty() || rest.starts_with("//")).then_some(at + length)
    }

    /// The offset past the comma after an entry, if it has one.
    fn past_comma(&self, entry: &Entry) -> Option<usize> {
        let at = skip_trivia(self.text, end(entry)).ok()?;
        self.text[at..].starts_with(',').then_some(at + 1)
    }

    /// The offset of the comma between two entries, unless a comment follows it.
    fn comma_between(&self, first: &Entry, second: &Entry) -> Option<usize> {
        let past_comma = self.past_comma(first)?;
        let between = &self.text[past_comma..start(second)];
        between.trim().is_empty().then_some(past_comma - 1)
    }
}

/// Where a written entry starts.
fn start((key, _): &Entry) -> usize {
    key.span().range().start
}

/// Where a written entry ends, before any comma.
fn end((_, value): &Entry) -> usize {
    value.outer_end().unwrap_or(value.span().range().end)
}

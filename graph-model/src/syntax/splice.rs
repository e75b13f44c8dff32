//! Carries a change over to the text that a value was read from, leaving all else as its author wrote it.

use super::{Ron, RonData, parse::skip_trivia};
use std::collections::HashMap;
use std::ops::Range;

/// `written` was parsed from `text` and understood as `old`. Gives the text that will be understood as `new`.
pub(crate) fn splice(text: &str, written: &Ron, old: &Ron, new: &Ron) -> String {
    let mut splicer = Splicer {
        text,
        edits: Vec::new(),
    };
    splicer.value(written, Some(old), new);
    splicer
        .edits
        .sort_by_key(|(range, _)| (range.start, range.end));
    let (mut out, mut at) = (String::with_capacity(text.len()), 0);
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    for (range, replacement) in splicer.edits {
        out.push_str(&text[at..range.start.max(at)]);
        out.push_str(&replacement.replace('\n', newline));
        at = range.end.max(at);
    }
    out + &text[at..]
}

struct Splicer<'a> {
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
}

type Entry = (Ron, Ron);

/// Each key's first entry and its position.
fn by_key(entries: &[Entry]) -> HashMap<Option<&str>, (usize, &Entry)> {
    entries
        .iter()
        .enumerate()
        .rev()
        .map(|(position, entry)| (entry.0.key_text(), (position, entry)))
        .collect()
}

impl Splicer<'_> {
    fn value(&mut self, written: &Ron, old: Option<&Ron>, new: &Ron) {
        if old == Some(new) {
            return;
        }
        let same_shape = match (old.unwrap_or(new).data(), new.data()) {
            (RonData::Record(before, _), RonData::Record(after, _)) => before == after,
            (before, after) => matches!((before, after), (RonData::Map(_), RonData::Map(_))),
        };
        let before = old.and_then(Ron::as_entries).unwrap_or_default();
        let spliced = match (written.as_entries(), new.as_entries()) {
            (Some(entries), Some(after)) if same_shape && !entries.is_empty() => {
                self.entries(written, entries, before, new, after)
            }
            _ => false,
        };
        if !spliced {
            let range = written.span().range();
            self.edits
                .push((range.clone(), new.pretty(self.indent(range.start))));
        }
    }

    /// Gives `false`, having changed nothing, where entries cannot be matched up in order.
    fn entries(
        &mut self,
        whole: &Ron,
        written: &[Entry],
        old: &[Entry],
        new_whole: &Ron,
        new: &[Entry],
    ) -> bool {
        let (in_text, before, after) = (by_key(written), by_key(old), by_key(new));
        // A new key in the place of one that has gone is that entry renamed, and keeps its comments.
        let is_map = matches!(new_whole.data(), RonData::Map(_));
        let renamed_from = |position: usize| {
            let gone = old
                .get(position)
                .filter(|(key, _)| !after.contains_key(&key.key_text()));
            gone.filter(|_| is_map && old.len() == new.len())
                .map(|(key, _)| key.key_text())
        };
        let matched: Vec<Option<(usize, &Entry)>> = (new.iter().enumerate())
            .map(|(position, (key, _))| {
                in_text
                    .get(&key.key_text())
                    .or_else(|| in_text.get(&renamed_from(position)?))
                    .copied()
            })
            .collect();
        let in_order = !is_map
            || matched
                .iter()
                .flatten()
                .is_sorted_by_key(|(position, _)| position);
        if !in_order || in_text.contains_key(&None) || after.contains_key(&None) {
            return false;
        }

        let mut stays: Vec<bool> = written
            .iter()
            .map(|(key, _)| !before.contains_key(&key.key_text()))
            .collect();
        matched
            .iter()
            .flatten()
            .for_each(|&(position, _)| stays[position] = true);
        if !stays.contains(&true) && !whole.span().text().contains('\n') {
            return false;
        }
        let (mut previous, mut added) = (None, Vec::new());
        for (entry, found) in new.iter().zip(matched) {
            let Some((_, found)) = found else {
                added.push(entry);
                continue;
            };
            self.insert(written, previous, &std::mem::take(&mut added));
            if found.0.key_text() != entry.0.key_text() {
                self.edits
                    .push((found.0.span().range(), entry.0.to_string()));
            }
            self.value(
                &found.1,
                before.get(&found.0.key_text()).map(|(_, (_, value))| value),
                &entry.1,
            );
            previous = Some(found);
        }
        self.insert(written, previous, &added);
        let last_kept = stays.iter().rposition(|&stays| stays);
        for (position, entry) in written
            .iter()
            .enumerate()
            .filter(|&(position, _)| !stays[position])
        {
            let trails = last_kept.is_some_and(|last| position > last) && added.is_empty();
            self.remove(entry, trails.then(|| &written[position - 1]));
        }
        true
    }

    /// The white space that starts the line which holds `at`.
    fn indent(&self, at: usize) -> &str {
        let line = &self.text[self.text[..at].rfind('\n').map_or(0, |end| end + 1)..at];
        &line[..line.len() - line.trim_start().len()]
    }

    fn starts_line(&self, at: usize) -> bool {
        self.text[..at]
            .trim_end_matches([' ', '\t'])
            .ends_with('\n')
    }

    /// The offset past the comma after an entry, if it has one.
    fn past_comma(&self, (_, value): &Entry) -> Option<usize> {
        let at = skip_trivia(self.text, value.outer_end as usize).ok()?;
        self.text[at..].starts_with(',').then_some(at + 1)
    }

    /// The end of the line, if nothing but a line comment follows `at` on it.
    fn line_end(&self, at: usize) -> Option<usize> {
        let rest = &self.text[at..];
        let line = &rest[..rest.find(['\r', '\n'])?];
        (line.trim().is_empty() || line.trim().starts_with("//")).then_some(at + line.len())
    }

    fn insert(&mut self, written: &[Entry], after: Option<&Entry>, added: &[&Entry]) {
        if added.is_empty() {
            return;
        }
        let beside = after.unwrap_or(&written[0]).0.span().range().start;
        let indent = self.indent(beside).to_owned();
        let gap = if self.starts_line(beside) {
            format!("\n{indent}")
        } else {
            " ".into()
        };
        let texts = added
            .iter()
            .map(|(key, value)| format!("{key}: {}", value.pretty(&indent)));
        let (at, text): (usize, String) =
            match after.map(|entry| (entry.1.outer_end as usize, self.past_comma(entry))) {
                None => (beside, texts.map(|text| format!("{text},{gap}")).collect()),
                Some((end, None)) => (end, texts.map(|text| format!(",{gap}{text}")).collect()),
                Some((_, Some(comma))) => {
                    let at = self.line_end(comma).filter(|_| gap != " ").unwrap_or(comma);
                    (at, texts.map(|text| format!("{gap}{text},")).collect())
                }
            };
        self.edits.push((at..at, text));
    }

    /// `trailing` is the entry before it, where no entry after it stays. Comments around an entry are left alone.
    fn remove(&mut self, entry: &Entry, trailing: Option<&Entry>) {
        let start = entry.0.span().range().start;
        let end = self.past_comma(entry).unwrap_or(entry.1.outer_end as usize);
        let spaces =
            self.text[end..].len() - self.text[end..].trim_start_matches([' ', '\t']).len();
        let line_break = ["\r\n", "\n"]
            .into_iter()
            .find(|mark| self.text[end + spaces..].starts_with(mark));
        let joined = trailing
            .and_then(|before| self.past_comma(before))
            .filter(|&at| self.text[at..start].trim().is_empty());
        let range = match (line_break, joined) {
            (Some(mark), _) if self.starts_line(start) => {
                start - self.indent(start).len()..end + spaces + mark.len()
            }
            (_, Some(past_comma)) if !self.starts_line(start) => {
                past_comma - 1..entry.1.outer_end as usize
            }
            _ => start..end + spaces,
        };
        self.edits.push((range, String::new()));
    }
}

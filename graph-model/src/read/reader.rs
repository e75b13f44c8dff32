//! Reads the plain shapes that records are made of, and collects what is wrong with them.

use crate::{Code, Diagnostic, Name, Ron, RonData, Span};
use indexmap::IndexMap;
use std::collections::HashSet;

/// The reading of one graph, node or kernel. A method that meets the wrong shape reports it, and
/// gives `None` or an empty value.
#[doc(hidden)]
#[derive(Default)]
pub struct Reader {
    pub diagnostics: Vec<Diagnostic>,
}

impl Reader {
    pub fn report(&mut self, span: &Span, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic.at(span.clone()));
    }

    /// Reads a value with `read`, and if that fails reports that `what` was expected.
    pub fn expect<'a, T>(
        &mut self,
        value: &'a Ron,
        what: &str,
        read: impl FnOnce(&'a Ron) -> Option<T>,
    ) -> Option<T> {
        let result = read(value);
        if result.is_none() {
            self.report_unexpected(value, what);
        }
        result
    }

    pub fn report_unexpected(&mut self, value: &Ron, what: &str) {
        let message = format!("expected {what}, but found {}", value.describe());
        self.report(value.span(), Diagnostic::error(Code::SYNTAX, message));
    }

    /// A string, with its span.
    pub fn text(&mut self, value: &Ron) -> Option<Name> {
        self.expect(value, "a string in quotes", |value| match value.data() {
            RonData::Text(_) => value.as_name(),
            _ => None,
        })
    }

    /// A string whose span nothing will ask for.
    pub fn string(&mut self, value: &Ron) -> String {
        match self.text(value) {
            Some(text) => text.to_string(),
            None => String::new(),
        }
    }

    pub fn names(&mut self, value: &Ron) -> Vec<Name> {
        let names = self.expect(value, "a list of names", |list| {
            list.as_items()?.iter().map(Ron::as_name).collect()
        });
        names.unwrap_or_default()
    }

    pub fn flag(&mut self, value: &Ron) -> bool {
        if let RonData::Bool(flag) = value.data() {
            return *flag;
        }
        self.report_unexpected(value, "`true` or `false`");
        false
    }

    /// Two finite numbers.
    pub fn pair(&mut self, value: &Ron) -> Option<[f32; 2]> {
        self.expect(value, "two numbers", |value| {
            let [x, y] = value.as_items()? else {
                return None;
            };
            let x = x.as_number()? as f32;
            let y = y.as_number()? as f32;
            (x.is_finite() && y.is_finite()).then_some([x, y])
        })
    }

    /// A value of any shape, in which only a key that stands twice is an error.
    pub fn any(&mut self, value: &Ron) -> Option<Ron> {
        let mut pending = vec![value];
        while let Some(part) = pending.pop() {
            if let RonData::List(items) | RonData::Tuple(_, items) = part.data() {
                pending.extend(items);
            }
            let mut seen = HashSet::new();
            for (key, value) in part.as_entries().unwrap_or_default() {
                if !seen.insert(spelling(key)) {
                    self.report_duplicate(key);
                }
                pending.push(value);
            }
        }
        Some(value.clone())
    }

    /// The `known` fields of a record, each once, leaving out those that are `None`. `what` names
    /// the record in messages.
    pub fn fields<'a>(
        &mut self,
        record: &'a Ron,
        what: &str,
        known: &[&str],
    ) -> Vec<(&'a str, &'a Ron)> {
        let mut fields: Vec<(&str, &Ron)> = Vec::new();
        for (key, value) in record.as_entries().unwrap_or_default() {
            let name = key.key_text().unwrap_or_default();
            if !known.contains(&name) {
                let message = format!("a {what} has no field `{name}`");
                let error = Diagnostic::error(Code::UNKNOWN_FIELD, message);
                self.report(key.span(), error.with_suggestion(name, known));
            } else if fields.iter().any(|(earlier, _)| *earlier == name) {
                self.report_duplicate(key);
            } else {
                fields.push((name, value));
            }
        }
        fields.retain(|(_, value)| !is_none(value));
        fields
    }

    /// A map with names for keys. An entry that `read` gives nothing for is left out.
    pub fn map<T>(
        &mut self,
        map: &Ron,
        read: impl Fn(&mut Self, &Ron) -> Option<T>,
    ) -> IndexMap<Name, T> {
        self.map_with_names(map, |reader, _, value| read(reader, value))
    }

    /// The same as [`Self::map`], for items that need to know their keys.
    pub fn map_with_names<T>(
        &mut self,
        map: &Ron,
        read: impl Fn(&mut Self, &Name, &Ron) -> Option<T>,
    ) -> IndexMap<Name, T> {
        let RonData::Map(entries) = map.data() else {
            self.report_unexpected(map, "a map, such as `{\"name\": ..}`");
            return IndexMap::new();
        };
        let mut items = IndexMap::with_capacity(entries.len());
        for (key, value) in entries {
            let Some(name) = self.expect(key, "a name in quotes", Ron::as_name) else {
                continue;
            };
            if items.contains_key(&name) {
                self.report_duplicate(key);
            } else if let Some(item) = read(self, &name, value) {
                items.insert(name, item);
            }
        }
        items
    }

    pub fn report_duplicate(&mut self, key: &Ron) {
        let message = format!("`{}` stands twice here", spelling(key));
        let error = Diagnostic::error(Code::DUPLICATE, message)
            .with_help("only the first counts; rename or remove this one");
        self.report(key.span(), error);
    }
}

/// A key's name, or for a key of another shape its text as it is written.
fn spelling(key: &Ron) -> &str {
    key.key_text().unwrap_or(key.span().text())
}

fn is_none(value: &Ron) -> bool {
    matches!(value.data(), RonData::Word(word) if &**word == "None")
}

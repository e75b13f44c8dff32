//! [`Ron`] to text.
//!
//! A value is written on one line if it fits there, and otherwise with one item a line. A map of
//! records, such as a graph's nodes, always has one a line.

use super::{Ron, RonData};
use std::fmt::{self, Write};

/// The columns that a line should fit in.
const WIDTH: usize = 116;
/// The columns that are allowed for the key before a value, whose length is not known here.
const KEY_WIDTH: usize = 12;
const INDENT: &str = "    ";

impl fmt::Display for Ron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.pretty(""))
    }
}

/// A list, tuple, record or map, which all print alike.
struct Bracketed<'a> {
    name: &'a str,
    open: char,
    close: char,
    items: Vec<Item<'a>>,
}

struct Item<'a> {
    key: Option<&'a Ron>,
    value: &'a Ron,
}

impl Ron {
    /// The value as text, for a place on a line that starts with `indent`.
    pub(super) fn pretty(&self, indent: &str) -> String {
        let mut text = String::new();
        self.write(&mut text, Some(indent));
        text
    }

    /// With no `indent`, the value stays on its line.
    fn write(&self, out: &mut String, indent: Option<&str>) {
        // What was read is written as it was, so that `meta` keeps its spelling and comments.
        if self.outer_end().is_some() {
            out.push_str(&self.span.text().replace("\r\n", "\n"));
            return;
        }
        let Some(bracketed) = self.bracketed() else {
            self.write_plain(out);
            return;
        };
        out.push_str(bracketed.name);
        out.push(bracketed.open);
        match indent {
            Some(indent) if self.needs_lines(&bracketed.items, indent) => {
                write_on_lines(out, &bracketed.items, indent);
            }
            _ => write_on_one_line(out, &bracketed.items),
        }
        out.push(bracketed.close);
    }

    fn needs_lines(&self, items: &[Item], indent: &str) -> bool {
        if items.is_empty() {
            return false;
        }
        let is_map = matches!(self.data, RonData::Map(_));
        if is_map && items.iter().any(|item| item.value.as_entries().is_some()) {
            return true;
        }
        indent.len() + KEY_WIDTH + self.width(WIDTH) > WIDTH
    }

    fn bracketed(&self) -> Option<Bracketed<'_>> {
        let (name, open, close) = match &self.data {
            RonData::Tuple(name, _) | RonData::Record(name, _) => (name.as_deref(), '(', ')'),
            RonData::List(_) => (None, '[', ']'),
            RonData::Map(_) => (None, '{', '}'),
            _ => return None,
        };
        let items = match &self.data {
            RonData::List(values) | RonData::Tuple(_, values) => {
                values.iter().map(Item::without_key).collect()
            }
            _ => self.as_entries()?.iter().map(Item::with_key).collect(),
        };
        Some(Bracketed {
            name: name.unwrap_or_default(),
            open,
            close,
            items,
        })
    }

    /// Its length on one line. Counting stops once that is above `limit`.
    fn width(&self, limit: usize) -> usize {
        let Some(bracketed) = self.bracketed() else {
            let mut text = String::new();
            self.write_plain(&mut text);
            return text.len();
        };
        let mut width = bracketed.name.len();
        for item in bracketed.items {
            for part in [item.key, Some(item.value)].into_iter().flatten() {
                if width > limit {
                    return width;
                }
                // Each part has two characters after it: `: `, `, ` or, for the last, the brackets.
                width += part.width(limit - width) + 2;
            }
        }
        width
    }

    /// Writes a value that has no brackets.
    fn write_plain(&self, out: &mut String) {
        // Writing to a string cannot fail.
        let _ = match &self.data {
            RonData::Integer(number) => write!(out, "{number}"),
            RonData::Float(number) => write!(out, "{number:?}"),
            RonData::Bool(value) => write!(out, "{value}"),
            RonData::Word(word) => write!(out, "{word}"),
            RonData::Text(text) if suits_raw_string(text) => write!(out, "r#\"{text}\"#"),
            RonData::Text(text) => write!(out, "{text:?}"),
            _ => Ok(()),
        };
    }
}

impl<'a> Item<'a> {
    fn without_key(value: &'a Ron) -> Self {
        Self { key: None, value }
    }

    fn with_key((key, value): &'a (Ron, Ron)) -> Self {
        let key = Some(key);
        Self { key, value }
    }

    fn write(&self, out: &mut String, indent: Option<&str>) {
        if let Some(key) = self.key {
            key.write(out, None);
            out.push_str(": ");
        }
        self.value.write(out, indent);
    }
}

fn write_on_one_line(out: &mut String, items: &[Item]) {
    for (position, item) in items.iter().enumerate() {
        if position > 0 {
            out.push_str(", ");
        }
        item.write(out, None);
    }
}

fn write_on_lines(out: &mut String, items: &[Item], indent: &str) {
    let inner = format!("{indent}{INDENT}");
    for item in items {
        out.push('\n');
        out.push_str(&inner);
        item.write(out, Some(&inner));
        out.push(',');
    }
    out.push('\n');
    out.push_str(indent);
}

/// Several lines, such as a kernel's body, read best as they are, if a raw string can hold them.
fn suits_raw_string(text: &str) -> bool {
    text.contains('\n') && !text.contains('\r') && !text.contains("\"#")
}

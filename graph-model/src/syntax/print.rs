//! [`Ron`] to text.

use super::{Ron, RonData};
use std::fmt::{self, Write};

/// A value that fits in this many columns is written on one line.
const WIDTH: usize = 116;

impl fmt::Display for Ron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.pretty(""))
    }
}

/// One item between brackets.
type Item<'a> = (Option<&'a Ron>, &'a Ron);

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
        if self.outer_end != 0 {
            return out.push_str(&self.span.text().replace("\r\n", "\n"));
        }
        let Some((name, [open, close], items)) = self.brackets() else {
            return self.write_plain(out);
        };
        out.push_str(name);
        out.push(open);
        let holds_records = matches!(self.data, RonData::Map(_))
            && items.iter().any(|(_, value)| value.as_entries().is_some());
        let broken =
            indent.filter(|indent| holds_records || self.width(WIDTH) + indent.len() + 12 > WIDTH);
        let inner = broken
            .filter(|_| !items.is_empty())
            .map(|indent| format!("{indent}    "));
        for (position, (key, value)) in items.iter().enumerate() {
            match &inner {
                Some(inner) => out.extend(["\n", inner]),
                None if position > 0 => out.push_str(", "),
                None => {}
            }
            if let Some(key) = key {
                key.write(out, None);
                out.push_str(": ");
            }
            value.write(out, inner.as_deref());
            out.extend(inner.as_ref().map(|_| ','));
        }
        if let (Some(indent), Some(_)) = (indent, inner) {
            out.extend(["\n", indent]);
        }
        out.push(close);
    }

    fn brackets(&self) -> Option<(&str, [char; 2], Vec<Item<'_>>)> {
        let items = match &self.data {
            RonData::List(items) | RonData::Tuple(_, items) => {
                items.iter().map(|item| (None, item)).collect()
            }
            _ => self
                .as_entries()?
                .iter()
                .map(|(key, value)| (Some(key), value))
                .collect(),
        };
        Some(match &self.data {
            RonData::Tuple(name, _) | RonData::Record(name, _) => {
                (name.as_deref().unwrap_or(""), ['(', ')'], items)
            }
            RonData::List(_) => ("", ['[', ']'], items),
            _ => ("", ['{', '}'], items),
        })
    }

    /// Its length on one line, or anything above `most`.
    fn width(&self, most: usize) -> usize {
        let Some((name, _, items)) = self.brackets() else {
            let mut text = String::new();
            self.write_plain(&mut text);
            return text.len();
        };
        let mut width = name.len();
        for part in items
            .into_iter()
            .flat_map(|(key, value)| key.into_iter().chain([value]))
        {
            if width > most {
                break;
            }
            width += part.width(most - width) + 2;
        }
        width
    }

    fn write_plain(&self, out: &mut String) {
        // Writing to a string cannot fail.
        let _ = match &self.data {
            RonData::Integer(number) => write!(out, "{number}"),
            RonData::Float(number) => write!(out, "{number:?}"),
            RonData::Bool(value) => write!(out, "{value}"),
            RonData::Word(word) => write!(out, "{word}"),
            RonData::Text(text)
                if text.contains('\n') && !text.contains('\r') && !text.contains("\"#") =>
            {
                write!(out, "r#\"{text}\"#")
            }
            RonData::Text(text) => write!(out, "{text:?}"),
            _ => Ok(()),
        };
    }
}

//! Values as a file writes them, to JSON and back.
//!
//! JSON has fewer shapes than RON. Tuples and lists are both arrays, records and maps are objects,
//! and bare names are strings: no port tells those apart. `Color(..)` is `{"$color": [..]}`, and
//! anything else is `{"$ron": "its text"}`.

use super::Json;
use super::request::bad_request;
use crate::{Diagnostic, Ron, RonData};
use serde_json::{Map, json};

pub(super) fn write(ron: &Ron) -> Json {
    write_plain(ron).unwrap_or_else(|| json!({"$ron": ron.to_string()}))
}

fn write_plain(ron: &Ron) -> Option<Json> {
    let array = |items: &[Ron]| items.iter().map(write).collect::<Json>();
    Some(match ron.data() {
        RonData::Integer(number) => json!(number),
        RonData::Float(number) if number.is_finite() => json!(number),
        RonData::Bool(flag) => json!(flag),
        RonData::Word(word) if &**word == "None" => Json::Null,
        RonData::Text(text) | RonData::Word(text) => json!(&**text),
        RonData::List(items) | RonData::Tuple(None, items) => array(items),
        RonData::Tuple(Some(name), items) if &**name == "Color" => json!({"$color": array(items)}),
        RonData::Map(entries) | RonData::Record(None, entries) => {
            let mut object = Map::new();
            for (key, value) in entries {
                let key = key.as_name().filter(|key| !key.starts_with('$'))?;
                object.insert(key.to_string(), write(value));
            }
            object.into()
        }
        _ => return None,
    })
}

pub(super) fn read(json: &Json) -> Result<Ron, Diagnostic> {
    Ok(match json {
        Json::Null => word("None"),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => match number.as_i64() {
            Some(whole) => whole.into(),
            None => number.as_f64().unwrap_or(f64::NAN).into(),
        },
        Json::String(text) => text.as_str().into(),
        // Vectors, and the points of curves and gradients, are written as people write them.
        Json::Array(items) if (2..=4).contains(&items.len()) && items[0].is_number() => {
            RonData::Tuple(None, read_items(items)?).into()
        }
        Json::Array(items) => RonData::List(read_items(items)?).into(),
        Json::Object(object) => read_object(object)?,
    })
}

pub(super) fn read_items(items: &[Json]) -> Result<Vec<Ron>, Diagnostic> {
    items.iter().map(read).collect()
}

fn read_object(object: &Map<String, Json>) -> Result<Ron, Diagnostic> {
    if let Some((key, value)) = object.iter().find(|(key, _)| key.starts_with('$')) {
        return match (key.as_str(), value, object.len()) {
            ("$color", Json::Array(items), 1) => {
                Ok(RonData::Tuple(Some("Color".into()), read_items(items)?).into())
            }
            ("$ron", Json::String(text), 1) => text.parse(),
            _ => Err(bad_request(format!("`{key}` is misused in a value"))
                .with_help(r#"write `{"$color": [1, 0.5, 0]}` or `{"$ron": "text"}`"#)),
        };
    }
    let is_record = !object.is_empty() && object.keys().all(|key| is_word(key));
    let mut entries = Vec::new();
    for (key, value) in object {
        let key = if is_record {
            word(key)
        } else {
            key.as_str().into()
        };
        entries.push((key, read(value)?));
    }
    Ok(if is_record {
        RonData::Record(None, entries).into()
    } else {
        RonData::Map(entries).into()
    })
}

pub(super) fn word(text: &str) -> Ron {
    RonData::Word(text.into()).into()
}

/// Whether text reads back as itself when it is written with no quotes.
pub(super) fn is_word(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && text.parse::<Ron>().is_ok_and(|parsed| parsed == word(text))
}

//! The editor's own data, which lies under the key `editor` in the `meta` of a graph or a node.
//!
//! Other tools keep data in `meta` too, and all of that stays as it is written. So does whatever
//! under `editor` this version does not know. A reader takes what has the wrong shape as absent.

use egui::Pos2;
use texgraph::{Code, Diagnostic, Ron, RonData};

const EDITOR: &str = "editor";

/// No place is read from further out than this, where an `f32` still tells neighbours apart.
const FURTHEST: f64 = 1e6;

/// What the editor keeps under a key.
pub(crate) fn get<'a>(meta: &'a Option<Ron>, key: &str) -> Option<&'a Ron> {
    meta.as_ref()?.get(EDITOR)?.get(key)
}

/// Keeps a value under a key. `None` removes the key, and then `editor` and the `meta` itself if
/// that leaves them empty.
///
/// It fails where another tool has made `meta` something with no keys, such as a string.
pub(crate) fn set(meta: &mut Option<Ron>, key: &str, value: Option<Ron>) -> Result<(), Diagnostic> {
    if get(meta, key) == value.as_ref() {
        return Ok(());
    }
    let nothing = record([]);
    let outer = meta.as_ref().unwrap_or(&nothing);
    let own = outer.get(EDITOR).unwrap_or(&nothing);
    let own = with_field(own, key, value).ok_or_else(|| no_room("`editor` in `meta`", own))?;
    let own = (own != nothing).then_some(own);
    let outer = with_field(outer, EDITOR, own).ok_or_else(|| no_room("`meta`", outer))?;
    *meta = (outer != nothing).then_some(outer);
    Ok(())
}

/// Whether [`set`] can add a key.
pub(crate) fn has_room(meta: &Option<Ron>) -> bool {
    let has_keys = |value: &Ron| value.as_entries().is_some();
    let outer = meta.as_ref();
    outer.is_none_or(|outer| has_keys(outer) && outer.get(EDITOR).is_none_or(has_keys))
}

/// The items of the list under a key.
pub(crate) fn list<'a>(meta: &'a Option<Ron>, key: &str) -> &'a [Ron] {
    get(meta, key).and_then(Ron::as_items).unwrap_or_default()
}

/// Keeps a list under a key, or removes the key if the list is empty. It does not replace anything
/// but a list.
pub(crate) fn set_list(
    meta: &mut Option<Ron>,
    key: &str,
    items: Vec<Ron>,
) -> Result<(), Diagnostic> {
    if let Some(other) = get(meta, key).filter(|found| found.as_items().is_none()) {
        let message = format!("`{key}` in `meta` is {}, and not a list", other.describe());
        return Err(Diagnostic::error(Code::REFUSED_EDIT, message).with_help("mend it in the file"));
    }
    let list = (!items.is_empty()).then(|| RonData::List(items).into());
    set(meta, key, list)
}

fn no_room(place: &str, found: &Ron) -> Diagnostic {
    let found = found.describe();
    let message = format!("{place} is {found}, so the editor cannot keep its own data there");
    Diagnostic::error(Code::REFUSED_EDIT, message)
        .with_help("make it a record in the file, as in `meta: (note: \"text\")`")
}

/// `(name: value, ..)`
pub(crate) fn record<const N: usize>(fields: [(&str, Ron); N]) -> Ron {
    let fields = fields.map(|(name, value)| (word(name), value));
    RonData::Record(None, fields.into()).into()
}

/// A record or a map with one field set or removed. `None` if it is neither.
pub(crate) fn with_field(whole: &Ron, name: &str, value: Option<Ron>) -> Option<Ron> {
    let mut fields = whole.as_entries()?.to_vec();
    let is_map = matches!(whole.data(), RonData::Map(_));
    let is_wanted = |(key, _): &(Ron, Ron)| key.as_name().is_some_and(|key| key == name);
    match (fields.iter().position(is_wanted), value) {
        (Some(position), Some(value)) => fields[position].1 = value,
        (None, Some(value)) if is_map => fields.push((name.into(), value)),
        (None, Some(value)) => fields.push((word(name), value)),
        (_, None) => fields.retain(|field| !is_wanted(field)),
    }
    let data = match whole.data() {
        RonData::Record(tag, _) | RonData::Tuple(tag, _) => RonData::Record(tag.clone(), fields),
        _ => RonData::Map(fields),
    };
    Some(data.into())
}

fn word(name: &str) -> Ron {
    RonData::Word(name.into()).into()
}

/// A place on the canvas, from `(x, y)`.
pub(crate) fn read_point(written: &Ron) -> Option<Pos2> {
    let [x, y] = written.as_items()? else {
        return None;
    };
    let coordinate = |written: &Ron| {
        let number = written.as_number()?;
        (number.abs() <= FURTHEST).then_some(number as f32)
    };
    Some(Pos2::new(coordinate(x)?, coordinate(y)?))
}

/// A place on the canvas, rounded to whole points.
pub(crate) fn write_point(point: Pos2) -> Ron {
    <[f32; 2]>::from(point.round()).into()
}

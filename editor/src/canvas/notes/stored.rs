//! Notes as a graph's `meta` holds them:
//!
//! ```ron
//! editor: (
//!     frames: [(text: "Mortar", at: (0, 0), size: (400, 320), color: "#4f7fbf")],
//!     comments: [(text: "Too dark?", at: (20, -80), size: (220, 60), color: "#c9a53f")],
//! )
//! ```
//!
//! An entry with no place or size is not shown. It stays in the file, as do unknown fields.

use super::LEAST_SIZE;
use crate::meta;
use egui::{Color32, Rect};
use texgraph::{Diagnostic, Ron};

/// The colours that the menu offers. A file may have any.
pub(super) const COLOURS: [(&str, Color32); 8] = [
    ("blue", BLUE),
    ("teal", Color32::from_rgb(0x3f, 0xa5, 0xa5)),
    ("green", Color32::from_rgb(0x5f, 0xa5, 0x4f)),
    ("yellow", YELLOW),
    ("orange", Color32::from_rgb(0xd0, 0x7a, 0x3a)),
    ("red", Color32::from_rgb(0xc5, 0x50, 0x50)),
    ("purple", Color32::from_rgb(0x96, 0x68, 0xc8)),
    ("grey", Color32::from_rgb(0x85, 0x8a, 0x94)),
];
const BLUE: Color32 = Color32::from_rgb(0x4f, 0x7f, 0xbf);
const YELLOW: Color32 = Color32::from_rgb(0xc9, 0xa5, 0x3f);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NoteKind {
    Frame,
    Comment,
}

impl NoteKind {
    const ALL: [Self; 2] = [Self::Frame, Self::Comment];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Frame => "frame",
            Self::Comment => "comment",
        }
    }

    fn key(self) -> &'static str {
        match self {
            Self::Frame => "frames",
            Self::Comment => "comments",
        }
    }
}

#[derive(Clone)]
pub(crate) struct Note {
    pub(crate) kind: NoteKind,
    pub(crate) text: String,
    pub(crate) area: Rect,
    pub(crate) colour: Color32,
    /// The entry that it was read from, for the fields that this version does not know.
    written: Ron,
}

impl PartialEq for Note {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.text == other.text
            && self.area == other.area
            && self.colour == other.colour
    }
}

impl Note {
    pub(super) fn new(kind: NoteKind, area: Rect) -> Self {
        let (text, colour) = match kind {
            NoteKind::Frame => ("Frame", BLUE),
            NoteKind::Comment => ("Comment", YELLOW),
        };
        Self {
            kind,
            text: text.into(),
            area: Rect::from_min_size(area.min.round(), area.size().round()),
            colour,
            written: meta::record([]),
        }
    }

    fn read(kind: NoteKind, written: &Ron) -> Option<Self> {
        let corner = meta::read_point(written.get("at")?)?;
        let size = meta::read_point(written.get("size")?)?.to_vec2();
        let text_of = |field| written.get(field).and_then(Ron::as_text);
        let colour = text_of("color").and_then(|hex| Color32::from_hex(hex).ok());
        let mut note = Self::new(kind, Rect::from_min_size(corner, size.max(LEAST_SIZE)));
        note.text = text_of("text").unwrap_or_default().into();
        note.colour = colour.map_or(note.colour, Color32::to_opaque);
        note.written = written.clone();
        Some(note)
    }

    fn to_ron(&self) -> Ron {
        let mut entry = self.written.clone();
        if Self::read(self.kind, &entry).as_ref() == Some(self) {
            return entry;
        }
        let [red, green, blue, _] = self.colour.to_array();
        let colour = format!("#{red:02x}{green:02x}{blue:02x}");
        let fields = [
            ("text", self.text.as_str().into()),
            ("at", meta::write_point(self.area.min)),
            ("size", meta::write_point(self.area.size().to_pos2())),
            ("color", colour.as_str().into()),
        ];
        for (name, value) in fields {
            entry = meta::with_field(&entry, name, Some(value)).unwrap_or(entry);
        }
        entry
    }
}

/// The frames, and then the comments.
pub(crate) fn read(meta: &Option<Ron>) -> Vec<Note> {
    let each_kind = NoteKind::ALL.map(|kind| read_kind(meta, kind));
    each_kind.concat()
}

fn read_kind(meta: &Option<Ron>, kind: NoteKind) -> Vec<Note> {
    let entries = meta::list(meta, kind.key()).iter();
    entries
        .filter_map(|entry| Note::read(kind, entry))
        .collect()
}

/// Puts these notes in place of all that can be read.
pub(crate) fn write(meta: &mut Option<Ron>, notes: &[Note]) -> Result<(), Diagnostic> {
    for kind in NoteKind::ALL {
        let notes = notes.iter().filter(|note| note.kind == kind);
        if notes.clone().eq(&read_kind(meta, kind)) {
            continue;
        }
        let mut entries = meta::list(meta, kind.key()).to_vec();
        entries.retain(|entry| Note::read(kind, entry).is_none());
        entries.extend(notes.map(Note::to_ron));
        meta::set_list(meta, kind.key(), entries)?;
    }
    Ok(())
}

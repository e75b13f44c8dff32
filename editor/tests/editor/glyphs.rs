//! Every character that the editor may show is in its fonts.

use crate::user::User;
use egui::{Color32, FontId};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use texgraph::{DiskFiles, Files, Graph, Session};

/// Each character beyond ASCII, with one place that has it.
#[derive(Default)]
struct Characters(BTreeMap<char, String>);

impl Characters {
    fn add(&mut self, text: &str, place: &str) {
        for character in text.chars().filter(|character| !character.is_ascii()) {
            self.0.entry(character).or_insert_with(|| place.into());
        }
    }

    /// Adds those of the files in a folder, other than in lines of comment.
    fn add_folder(&mut self, folder: &str) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        for file in DiskFiles.list(&folder).unwrap() {
            let text = std::fs::read_to_string(folder.join(&file)).unwrap_or_default();
            for line in text.lines() {
                if !line.trim_start().starts_with("//") {
                    self.add(line, &file.to_string_lossy());
                }
            }
        }
    }

    fn add_shipped_nodes(&mut self) {
        let session = Session::default();
        let file = Arc::new(Graph::default());
        for name in session.type_names(&file) {
            let node_type = session.node_type(&file, &name).unwrap();
            self.add(node_type.doc(), &name);
            for port in node_type.inputs() {
                self.add(&port.doc, &name);
            }
        }
    }
}

#[test]
fn no_character_is_drawn_as_a_box() {
    let mut characters = Characters::default();
    // The library's messages are shown too.
    for folder in ["src", "../examples", "../texgraph/src", "../materialx/src"] {
        characters.add_folder(folder);
    }
    characters.add_shipped_nodes();
    assert!(characters.0.contains_key(&'…'));

    let user = User::opening("Graph()");
    for font in [FontId::proportional(14.0), FontId::monospace(14.0)] {
        // `has_glyph` denies every glyph of the font that has the box, so the pictures are compared.
        let picture_of = |character: char| {
            let galley = user.harness.ctx.fonts_mut(|fonts| {
                fonts.layout_no_wrap(character.into(), font.clone(), Color32::WHITE)
            });
            galley.rows[0].glyphs[0].uv_rect
        };
        // Neither is a character at all.
        let the_box = picture_of('\u{10fffe}');
        assert_eq!(picture_of('\u{10ffff}'), the_box);
        let mut missing = characters.0.clone();
        missing.retain(|&character, _| picture_of(character) == the_box);
        assert!(missing.is_empty(), "{font:?} lacks {missing:?}");
    }
}

//! A small file browser for dialogs.

use crate::theme;
use egui::{Button, Key, RichText, ScrollArea, TextEdit, Ui};
use std::path::{Path, PathBuf};

/// A path that can be typed, over a list of the folders and graphs beside it.
pub(crate) struct Browser {
    text: String,
    wants_file: bool,
    /// A folder, and its entries: whether each is a file, and its name.
    listing: Option<(PathBuf, Vec<(bool, String)>)>,
}

impl Browser {
    pub(crate) fn for_file(path: &Path) -> Self {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        Self {
            text: path.to_string_lossy().into(),
            wants_file: true,
            listing: None,
        }
    }

    pub(crate) fn for_folder(path: &Path) -> Self {
        Self {
            wants_file: false,
            ..Self::for_file(path)
        }
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.text.trim().into()
    }

    /// Says whether the path was confirmed, by Enter or a double click.
    pub(crate) fn show(&mut self, ui: &mut Ui) -> bool {
        let field = theme::named(
            ui.add(TextEdit::singleline(&mut self.text).desired_width(f32::INFINITY)),
            "Path",
        );
        let mut is_confirmed =
            field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        let path = self.path();
        let folder = path
            .ancestors()
            .find(|folder| folder.is_dir())
            .unwrap_or(Path::new("."));
        let file_name = path
            .file_name()
            .filter(|_| self.wants_file && folder != path)
            .unwrap_or_default();
        self.listing.take_if(|(listed, _)| listed != folder);
        let (_, entries) = self
            .listing
            .get_or_insert_with(|| (folder.into(), list(folder, self.wants_file)));
        egui::Frame::new()
            .fill(theme::WELL)
            .inner_margin(4)
            .corner_radius(3)
            .show(ui, |ui| {
                let area = ScrollArea::vertical()
                    .max_height(220.0)
                    .min_scrolled_height(220.0)
                    .auto_shrink(false);
                area.show_rows(
                    ui,
                    ui.spacing().interact_size.y,
                    entries.len(),
                    |ui, rows| {
                        for (is_file, name) in &entries[rows] {
                            let text = if *is_file {
                                RichText::new(name)
                            } else {
                                RichText::new(format!("🗀 {name}")).weak()
                            };
                            let entry = ui.add(Button::selectable(
                                *is_file && file_name == name.as_str(),
                                text,
                            ));
                            if entry.clicked() {
                                let chosen = match name.as_str() {
                                    _ if *is_file => folder.join(name),
                                    ".." => folder.parent().unwrap_or(folder).join(file_name),
                                    _ => folder.join(name).join(file_name),
                                };
                                self.text = chosen.to_string_lossy().into();
                                is_confirmed |= *is_file && entry.double_clicked();
                            }
                        }
                    },
                );
            });
        is_confirmed
    }
}

fn list(folder: &Path, wants_file: bool) -> Vec<(bool, String)> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut entries: Vec<(bool, String)> = entries
        .map(|entry| {
            (
                !entry.path().is_dir(),
                entry.file_name().to_string_lossy().into(),
            )
        })
        .collect();
    entries.retain(|(is_file, name)| {
        !name.starts_with('.')
            && (!is_file || wants_file && (name.ends_with(".ron") || name.ends_with(".mtlx")))
    });
    entries.sort_by_key(|(is_file, name)| (*is_file, name.to_lowercase()));
    entries.insert(0, (false, "..".into()));
    entries
}

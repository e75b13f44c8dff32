//! The bar at the top of the window.

use crate::commands::{Command, MENUS};
use crate::editor::{Editor, name_of};
use crate::theme;
use egui::{Button, MenuBar, RichText, Ui};

impl Editor {
    pub(crate) fn show_menu_bar(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        // The menus' titles are as tall as the tabs, so that their text lines up.
        ui.spacing_mut().interact_size.y = 22.0;
        MenuBar::new().ui(ui, |ui| {
            for (title, menu) in MENUS {
                ui.menu_button(title, |ui| {
                    if title == "View" {
                        self.views.menu(ui);
                        ui.separator();
                        self.cost_view.menu(ui);
                        ui.separator();
                    }
                    self.show_menu(ui, menu, commands);
                });
            }
            ui.add_space(12.0);
            self.show_tab_bar(ui, commands);
        });
    }

    fn show_menu(&self, ui: &mut Ui, menu: &[Command], commands: &mut Vec<Command>) {
        for command in menu {
            command.entry(ui, self.can_obey(command), commands);
            if *command == Command::Open {
                ui.menu_button("Open recent", |ui| self.show_recent(ui, commands));
            }
        }
    }

    fn show_recent(&self, ui: &mut Ui, commands: &mut Vec<Command>) {
        if self.recent.is_empty() {
            ui.weak("No files yet");
        }
        for path in &self.recent {
            let name = name_of(path);
            let folder = RichText::new(path.with_file_name("").to_string_lossy());
            let entry = ui.add(Button::new(&name).right_text(folder.small().weak()));
            if theme::named(entry, &format!("recent {name}")).clicked() {
                commands.push(Command::OpenFile(path.clone()));
            }
        }
    }
}

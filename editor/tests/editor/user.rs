//! Someone at the editor, with a folder of their own.

use crate::screen::Screen;
use egui::{Color32, Event, Key, Modifiers, PointerButton, Pos2, Rect, Vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tempfile::TempDir;
use texgraph::{Config, Graph, Options, Session, Target};
use texgraph_editor::Editor;

pub(crate) struct User {
    pub(crate) harness: Harness<'static, Editor>,
    folder: TempDir,
    /// Whether a look waits for the edits to be compiled.
    pub(crate) waits_for_compiling: bool,
}

impl User {
    /// Opens `graph.ron` with this text, in a folder that has a library folder `library`.
    pub(crate) fn opening(text: &str) -> Self {
        Self::opening_with(text, Config::default(), None)
    }

    /// The same with a host's configuration, and perhaps its device.
    pub(crate) fn opening_with(text: &str, config: Config, screen: Option<&Screen>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("library")).unwrap();
        std::fs::write(folder.path().join("graph.ron"), text).unwrap();
        let mut editor = Editor::new(Session::new(config.library(folder.path().join("library"))));
        editor.set_preview_size(32);
        editor.open(folder.path().join("graph.ron")).unwrap();
        Self::at_screen(editor, folder, screen)
    }

    /// Sits down at an editor that has been set up.
    pub(crate) fn at(editor: Editor, folder: TempDir) -> Self {
        Self::at_screen(editor, folder, None)
    }

    fn at_screen(mut editor: Editor, folder: TempDir, screen: Option<&Screen>) -> Self {
        let mut builder = Harness::builder()
            .with_size([1600.0, 1400.0])
            .with_step_dt(0.05);
        if let Some(screen) = screen {
            editor.set_render_state(&screen.0);
            builder = builder.renderer(screen.clone());
        }
        let mut user = Self {
            harness: builder.build_ui_state(|ui, editor: &mut Editor| editor.show(ui), editor),
            folder,
            waits_for_compiling: true,
        };
        user.look();
        user
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn on_disk(&self) -> String {
        std::fs::read_to_string(self.path("graph.ron")).unwrap()
    }

    pub(crate) fn text(&self) -> String {
        self.harness.state().document().text().into()
    }

    pub(crate) fn graph(&self) -> Arc<Graph> {
        self.harness.state().document().graph().clone()
    }

    /// A key of a node's `values`, as the file writes it.
    pub(crate) fn value(&self, node: &str, key: &str) -> Option<String> {
        self.graph().nodes[node]
            .values
            .get(key)
            .map(ToString::to_string)
    }

    /// Lets the edits so far be compiled and shown.
    pub(crate) fn look(&mut self) {
        for _ in 0..3 {
            if self.waits_for_compiling {
                self.harness.state_mut().finish_compiling();
            }
            self.harness.step();
        }
    }

    /// The deadline only turns a hang into a failure.
    pub(crate) fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(120);
        while !is_done(self) {
            assert!(Instant::now() < deadline, "it never happened");
            std::thread::sleep(Duration::from_millis(5));
            self.harness.step();
        }
        self.look();
    }

    /// Waits until nothing is on its way.
    pub(crate) fn rest(&mut self) {
        self.wait_until(|user| !user.harness.state().is_busy());
    }

    /// The preview's pixels, once it is finished.
    pub(crate) fn picture(&mut self) -> Vec<Color32> {
        self.rest();
        self.harness.state().preview().unwrap().pixels.clone()
    }

    pub(crate) fn sees(&self, label: &str) -> bool {
        self.harness.query_all_by_label(label).next().is_some()
    }

    pub(crate) fn reads(&self, words: &str) -> bool {
        self.harness
            .query_all_by_label_contains(words)
            .next()
            .is_some()
    }

    /// Of several things with one label, the one that was drawn last, and so is on top.
    pub(crate) fn find(&self, label: &str) -> Rect {
        self.harness
            .get_all_by_label(label)
            .next_back()
            .unwrap()
            .rect()
    }

    pub(crate) fn button(&mut self, pos: Pos2, button: PointerButton, pressed: bool) {
        self.harness.event(Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers: Modifiers::NONE,
        });
    }

    pub(crate) fn clicks(&mut self, at: Pos2, button: PointerButton, count: usize) {
        // Time passes, so that this is no double click with the last.
        self.harness.hover_at(at);
        self.harness.step();
        let later = self.harness.ctx.input(|input| input.time) + 0.7;
        self.harness.input_mut().time = Some(later);
        self.harness.step();
        self.harness.input_mut().time = None;
        for pressed in [true, false].repeat(count) {
            self.button(at, button, pressed);
        }
        self.look();
    }

    /// Rests the pointer on something for as long as a tooltip takes.
    pub(crate) fn hover(&mut self, label: &str) {
        self.harness.hover_at(self.find(label).center());
        self.harness.run_steps(20);
    }

    pub(crate) fn click_at(&mut self, at: Pos2) {
        self.clicks(at, PointerButton::Primary, 1);
    }

    pub(crate) fn click(&mut self, label: &str) {
        self.click_at(self.find(label).center());
    }

    pub(crate) fn double_click(&mut self, label: &str) {
        self.clicks(self.find(label).center(), PointerButton::Primary, 2);
    }

    pub(crate) fn right_click(&mut self, label: &str) {
        self.clicks(self.find(label).center(), PointerButton::Secondary, 1);
    }

    pub(crate) fn drag(&mut self, from: Pos2, to: Pos2) {
        self.hold(from, to);
        self.let_go(to);
    }

    /// Drags, and keeps the button down.
    pub(crate) fn hold(&mut self, from: Pos2, to: Pos2) {
        self.harness.hover_at(from);
        self.button(from, PointerButton::Primary, true);
        for step in 1..=3 {
            self.harness.hover_at(from.lerp(to, step as f32 / 3.0));
        }
    }

    pub(crate) fn let_go(&mut self, at: Pos2) {
        self.button(at, PointerButton::Primary, false);
        self.look();
    }

    pub(crate) fn drag_by(&mut self, label: &str, by: Vec2) {
        let from = self.find(label).center();
        self.drag(from, from + by);
    }

    pub(crate) fn drag_onto(&mut self, from: &str, to: &str) {
        self.drag(self.find(from).center(), self.find(to).center());
    }

    pub(crate) fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.look();
    }

    pub(crate) fn control(&mut self, key: Key) {
        self.press(Modifiers::COMMAND, key);
    }

    /// Presses a letter's key in the same frame as those before, as a fast typist does.
    pub(crate) fn type_at_once(&mut self, key: Key, text: &str) {
        let press = Event::Key {
            key,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: Modifiers::NONE,
        };
        let events = &mut self.harness.input_mut().events;
        events.extend([press, Event::Text(text.into())]);
    }

    /// Types where the focus is, and presses Enter.
    pub(crate) fn enter(&mut self, text: &str) {
        self.harness.event(Event::Text(text.into()));
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// Types a path as the name in the file dialog for saving, and presses Enter.
    pub(crate) fn name_the_file(&mut self, path: &Path) {
        self.look();
        self.control(Key::A);
        self.enter(path.to_str().unwrap());
        self.look();
    }

    /// Types a path into the file dialog's path bar, and presses Enter.
    pub(crate) fn go_to(&mut self, path: &Path) {
        self.look();
        self.fill("🖊", path.to_str().unwrap());
        self.look();
    }

    pub(crate) fn fill(&mut self, field: &str, text: &str) {
        self.click(field);
        self.control(Key::A);
        self.enter(text);
    }
}

/// The texels of every output, from a session that has seen nothing else.
pub(crate) fn images(text: &str) -> Vec<Vec<f32>> {
    let mut session = Session::default();
    let compiled = session.compile(
        Graph::parse(text).unwrap(),
        &Options::default().longer_side(32),
    );
    let targets: Vec<_> = compiled
        .outputs()
        .iter()
        .map(|name| Target::output(name.as_str()))
        .collect();
    let rendered = session.render(&compiled, &targets).unwrap();
    (0..targets.len())
        .map(|target| {
            rendered
                .image(target)
                .unwrap()
                .planes()
                .flatten()
                .copied()
                .collect()
        })
        .collect()
}

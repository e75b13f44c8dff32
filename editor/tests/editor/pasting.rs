//! Pasting nodes into another file.

use crate::user::{User, images};
use egui::{Event, Key, OutputCommand};

const WORN: &str = r##"Graph(
    inputs: {
        "Wear": Float(default: 0.25, max: 2),
        "Tint": Color(default: "#f80", shown_if: "Unused"),
        "Unused": Float(),
    },
    nodes: {
        "ramp": (type: "expr", values: {"code": "x * k", "=k": "Wear * 2"}),
        "tinted": (type: "math/multiply", wires: {"a": "ramp", "b": "$Tint"}),
    },
    outputs: {"out": "tinted"},
)"##;

impl User {
    /// Copies the selection, and gives what the clipboard then holds.
    pub(crate) fn copy(&mut self) -> String {
        self.harness.event(Event::Copy);
        self.harness.step();
        let commands = &self.harness.output().platform_output.commands;
        let copied = commands.iter().find_map(|command| match command {
            OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        });
        copied.unwrap()
    }

    pub(crate) fn paste(&mut self, text: &str) {
        self.harness.event(Event::Paste(text.into()));
        self.look();
    }

    fn input_names(&self) -> Vec<String> {
        let graph = self.graph();
        let names = graph.inputs.iter().map(|port| port.name.to_string());
        names.collect()
    }
}

/// The nodes of `WORN`, pasted into a graph with these inputs.
fn paste_among(inputs: &str) -> (User, String) {
    let mut user = User::opening(WORN);
    user.control(Key::A);
    let copied = user.copy();
    let text = format!(r#"Graph(inputs: {{{inputs}}}, outputs: {{"out": "tinted"}})"#);
    let mut user = User::opening(&text);
    user.paste(&copied);
    (user, copied)
}

#[test]
fn the_inputs_that_wires_and_keys_use_come_along_in_the_same_step() {
    let (mut user, _) = paste_among("");
    assert_eq!(user.input_names(), ["Wear", "Tint"]);
    assert!(images(&user.text()) == images(WORN));
    assert!(user.text().contains("max: 2") && !user.text().contains("Unused"));
    user.control(Key::Z);
    assert_eq!(user.text(), user.on_disk());
}

#[test]
fn an_input_of_the_same_name_and_kind_is_used() {
    let (user, _) = paste_among(r#""Wear": Float(default: 0.4)"#);
    assert_eq!(user.input_names(), ["Wear", "Tint"]);
    assert!(images(&user.text()) == images(&WORN.replace("0.25", "0.4")));
}

#[test]
fn an_input_of_another_kind_is_left_alone() {
    let inputs = r#""Wear": Bool(), "Wear_2": Float(default: 0.9), "Tint": Vec2()"#;
    let (mut user, copied) = paste_among(inputs);
    let names = ["Wear", "Wear_2", "Tint", "Wear_3", "Tint_2"];
    assert_eq!(user.input_names(), names);
    assert!(user.text().contains(inputs));
    assert!(images(&user.text()) == images(WORN));

    user.paste(&copied);
    assert_eq!(user.input_names(), names, "a second paste adds no more");
    assert_eq!(user.value("ramp_2", "=k").unwrap(), r#""Wear_3 * 2""#);
}

//! The edits behind the inspector: all that names a thing follows it, and comments stay.

use crate::user::images;
use texgraph::{Diagnostic, Document, Edit, Graph, Options, PortList, Session, Value};

fn edited(
    text: &str,
    change: impl FnOnce(&mut Edit) -> Result<(), Diagnostic>,
) -> Result<String, Diagnostic> {
    let mut session = Session::default();
    let mut document = Document::new(&session, Graph::parse(text).unwrap()).unwrap();
    document.edit(&mut session, change)?;
    Ok(document.text().into())
}

fn warnings(text: &str) -> Vec<String> {
    let compiled = Session::default().compile(Graph::parse(text).unwrap(), &Options::default());
    assert!(!compiled.has_errors(), "{:?}", compiled.diagnostics());
    let diagnostics = compiled.diagnostics().iter();
    diagnostics.map(|found| found.message().into()).collect()
}

const KERNEL: &str = r##"Graph(
    nodes: {
        "a": (type: "ramp", values: {"gain": 0.5, "axis": Down}),
        "b": (type: "ramp", values: {"=gain": "1 / 4"}),
        "sum": (type: "math/add", wires: {"a": "a.level", "b": "b"}),
    },
    outputs: {"height": "sum"},
    kernels: {
        // The only kernel.
        "ramp": Kernel(
            inputs: {
                "axis": Choice(options: ["across", "down"]), // Which way.
                "gain": Float(shown_if: "axis == down", used: "axis >= 0"),
            },
            outputs: {"level": Float()},
            body: r#"
                // The gain comes last.
                level = select(uv.x, uv.y, axis == axis_down) * gain;
            "#,
        ),
    },
)"##;

#[test]
fn a_kernel_its_ports_and_its_options_are_renamed_with_no_texel_changed() {
    let text = edited(KERNEL, |edit| {
        edit.rename_type("ramp", "slope")?;
        let inputs = PortList::KernelInputs("slope");
        edit.rename_port(inputs, "gain", "x")?;
        edit.rename_port(inputs, "axis", "way")?;
        edit.rename_option(inputs, "way", "down", "south")?;
        edit.rename_port(PortList::KernelOutputs("slope"), "level", "rise")
    });
    let expected = KERNEL
        .replace("\"ramp\"", "\"slope\"")
        .replace("gain\"", "x\"")
        .replace("* gain", "* x")
        .replace("axis", "way")
        .replace("Down", "\"south\"")
        .replace("down", "south")
        .replace("level", "rise");
    assert_eq!(text.unwrap(), expected);
    assert_eq!(images(&expected), images(KERNEL));
}

#[test]
fn a_name_that_would_be_confused_is_refused() {
    let inputs = PortList::KernelInputs("ramp");
    let refusal = |change: &dyn Fn(&mut Edit) -> Result<(), Diagnostic>| {
        edited(KERNEL, change).unwrap_err().message().to_owned()
    };
    assert!(refusal(&|edit| edit.rename_type("ramp", "filter/blur")).contains("already a type"));
    assert!(refusal(&|edit| edit.rename_type("ramp", "./ramp.ron")).contains("cannot be"));
    assert!(refusal(&|edit| edit.remove_type("ramp")).contains("in use"));
    assert!(refusal(&|edit| edit.rename_port(inputs, "gain", "uv")).contains("uses both"));
    assert!(refusal(&|edit| edit.rename_port(inputs, "gain", "level")).contains("taken"));
    assert!(refusal(&|edit| edit.add_option(inputs, "axis", "Down")).contains("already"));
    assert!(refusal(&|edit| edit.remove_option(inputs, "axis", "down")).contains("shown_if"));
}

#[test]
fn a_removed_port_of_a_kernel_leaves_its_instances() {
    let text = edited(KERNEL, |edit| {
        edit.remove_port(PortList::KernelInputs("ramp"), "axis")?;
        let outputs = PortList::KernelOutputs("ramp");
        edit.add_port(outputs, texgraph::Port::new("other", texgraph::Kind::Float))?;
        edit.remove_port(outputs, "level")
    });
    let graph = Graph::parse(&text.unwrap()).unwrap();
    assert_eq!(
        graph.nodes["a"].values.keys().collect::<Vec<_>>(),
        [&"gain"]
    );
    assert!(graph.nodes["sum"].wires.is_empty());
    assert_eq!(graph.kernels["ramp"].inputs[0].shown_if, None);
}

const WEATHER: &str = r#"Graph(
    inputs: {
        "Weather": Choice(default: "icy", options: [
            "dry", // Summer.
            "wet", // Autumn.
            "icy", // Winter.
        ]),
        "Slip": Float(shown_if: "Weather == icy or 2 == Weather"),
    },
    variants: {"a": {"Weather": 2}, "b": {"Weather": "wet", "Slip": 1}},
    nodes: {"n": (type: "value", wires: {"in": "$Slip"})},
    outputs: {"height": "n"},
)"#;

#[test]
fn the_comments_among_options_survive() {
    let added = edited(WEATHER, |edit| {
        edit.add_option(PortList::Inputs, "Weather", "hot")
    });
    let with_line = WEATHER.replace("Winter.\n", "Winter.\n            \"hot\",\n");
    assert_eq!(added.unwrap(), with_line);

    let renamed = edited(WEATHER, |edit| {
        edit.rename_option(PortList::Inputs, "Weather", "icy", "deep snow")
    });
    let expected = WEATHER
        .replace("\"icy\"", "\"deep snow\"")
        .replace("icy or 2", "deep_snow or deep_snow");
    assert_eq!(renamed.unwrap(), expected);

    let removed = edited(WEATHER, |edit| {
        edit.remove_option(PortList::Inputs, "Weather", "wet")
    });
    let expected = WEATHER
        .replace("\"wet\", //", "//")
        .replace("\"Weather\": \"wet\", ", "")
        .replace("\"Weather\": 2", "\"Weather\": \"icy\"")
        .replace("or 2", "or icy");
    assert_eq!(removed.unwrap(), expected);
}

#[test]
fn a_condition_follows_its_input() {
    let renamed = edited(WEATHER, |edit| edit.rename_input("Weather", "Sky"));
    assert_eq!(renamed.unwrap(), WEATHER.replace("Weather", "Sky"));
    let unreadable = edited(WEATHER, |edit| edit.rename_input("Weather", "The sky"));
    assert!(unreadable.unwrap_err().message().contains("could not read"));

    // Neither leaves a condition that reads an input which is not there.
    let removed = edited(WEATHER, |edit| edit.remove_input("Weather"));
    let grouped = edited(WEATHER, |edit| edit.group(&["n"], "inner").map(drop));
    for text in [removed, grouped] {
        assert_eq!(warnings(&text.unwrap()), [""; 0]);
    }
}

#[test]
fn a_broken_condition_shows_the_input_and_is_a_warning() {
    for (condition, cause) in [
        ("Weather == wett", "no input or option `wett`"),
        ("Weather ==", "expected a value"),
        ("Slip > 1", "itself"),
        ("vec2(Weather)", "several numbers"),
    ] {
        let text = WEATHER.replace("Weather == icy or 2 == Weather", condition);
        let [warning] = &warnings(&text)[..] else {
            panic!("{condition}");
        };
        assert!(
            warning.contains("`Slip` is always shown") && warning.contains(cause),
            "{warning}"
        );
        let inputs = Graph::parse(&text).unwrap().inputs;
        assert!(Session::default().is_shown(&inputs[1], &inputs, |_| Some(Value::Choice(0))));
    }
}

#[test]
fn an_option_is_told_from_one_of_its_name_in_another_choice() {
    let text = r#"Graph(inputs: {
        "A": Choice(options: ["on", "off"]),
        "B": Choice(options: ["off", "on"]),
        "C": Float(shown_if: "A == on and B == on"),
    })"#;
    let inputs = Graph::parse(text).unwrap().inputs;
    let is_shown = |a: u32, b: u32| {
        Session::default().is_shown(&inputs[2], &inputs, |port| {
            Some(Value::Choice(if port.name == "A" { a } else { b }))
        })
    };
    assert_eq!(
        [is_shown(0, 1), is_shown(0, 0), is_shown(1, 1)],
        [true, false, false]
    );
    assert_eq!(
        texgraph::json::port(&inputs[2])["shown_if"],
        "A == on and B == on"
    );
}

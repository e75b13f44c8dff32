//! The edits behind the wiring gestures, on graphs that are awkward to rewire.

use crate::user::images;
use texgraph::{Diagnostic, Document, Edit, Graph, Session, WireEnd};

const LAYERS: &str = r#"Graph(
    subgraphs: {
        "pair": Graph(
            nodes: {"a": (type: "noise/perlin"), "b": (type: "noise/perlin", values: {"seed": 2})},
            outputs: {"low": "a", "high": "b"},
        ),
        "relay": Graph(
            inputs: {"low": Float(), "high": Float()},
            nodes: {"flip": (type: "color/invert")},
            outputs: {"high": "$high", "low": "$low"},
        ),
    },
    nodes: {
        "pair": (type: "pair"),
        "relay": (type: "relay", wires: {"*": "pair"}),
        "mix": (type: "color/blend", wires: {"in": "relay.low", "top": "relay"}, values: {"opacity": 0.3}),
    },
    outputs: {"height": "mix", "*": "relay.*"},
)"#;

fn edited<T>(
    text: &str,
    change: impl FnOnce(&mut Edit) -> Result<T, Diagnostic>,
) -> Result<Document, Diagnostic> {
    let mut session = Session::default();
    let mut document = Document::new(&session, Graph::parse(text)?)?;
    document.edit(&mut session, change)?;
    Ok(document)
}

#[test]
fn dissolving_passes_each_output_on_by_name_through_stars() {
    let document = edited(LAYERS, |edit| edit.dissolve_node("relay")).unwrap();
    assert_eq!(document.graph().nodes["mix"].wires["top"], "pair.high");
    assert_eq!(images(document.text()), images(LAYERS));
}

#[test]
fn no_node_goes_into_a_star_or_a_wire_that_it_depends_on() {
    for (id, end, words) in [
        ("mix", WireEnd::Port("relay", "*"), "many wires"),
        ("pair", WireEnd::Port("mix", "in"), "read itself"),
        ("mix", WireEnd::Port("mix", "top"), "read itself"),
        ("pair", WireEnd::Port("mix", "opacity"), "no wire"),
        ("absent", WireEnd::Output("height"), "no node"),
    ] {
        let error = edited(LAYERS, |edit| edit.insert_into_wire(id, end)).unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn a_noise_does_not_take_a_grey_wire_for_one_of_its_settings() {
    let result = edited(LAYERS, |edit| {
        let noise = edit.add_node("noise/perlin")?;
        edit.insert_into_wire(&noise, WireEnd::Output("height"))
    });
    assert!(result.unwrap_err().message().contains("no free input"));
}

#[test]
fn a_node_goes_into_a_wire_of_a_sub_graph() {
    let document = edited(LAYERS, |edit| {
        edit.enter(Some("relay"))?
            .insert_into_wire("flip", WireEnd::Output("low"))
    });
    let relay = document.unwrap().graph().subgraphs["relay"].clone();
    assert_eq!(relay.nodes["flip"].wires["in"], "$low");
    assert_eq!(relay.outputs["low"], "flip");
}

#[test]
fn readers_of_a_replaced_node_keep_their_outputs_by_name() {
    let document = edited(LAYERS, |edit| edit.replace_type("relay", "pair")).unwrap();
    assert!(document.graph().nodes["pair_2"].wires.is_empty());
    let mix = &document.graph().nodes["mix"];
    assert_eq!(mix.wires["in"], "pair_2");
    assert_eq!(mix.wires["top"], "pair_2.high");
}

#[test]
fn a_node_of_an_unknown_type_can_be_replaced_or_dissolved() {
    let text = r#"Graph(
        nodes: {
            "clouds": (type: "noise/perlin"),
            "lost": (type: "gone", wires: {"image": "clouds"}, values: {"=radius": "0.01", "odd": 1}),
        },
        outputs: {"height": "lost.result"},
    )"#;
    let replaced = edited(text, |edit| edit.replace_type("lost", "filter/blur")).unwrap();
    let expected = text
        .replace("gone", "filter/blur")
        .replace("image", "in")
        .replace(r#", "odd": 1"#, "")
        .replace(".result", "");
    assert_eq!(images(replaced.text()), images(&expected));

    let dissolved = edited(text, |edit| edit.dissolve_node("lost")).unwrap();
    assert_eq!(dissolved.graph().outputs["height"], "clouds");
}

#[test]
fn a_change_to_the_graph_alone_reaches_the_text_and_the_history() {
    let mut session = Session::default();
    let mut document = edited(LAYERS, |edit| edit.set_value("mix", "opacity", 0.4)).unwrap();
    let mut slide = |document: &mut Document, opacity: f64| {
        let change = |edit: &mut Edit| edit.set_value("mix", "opacity", opacity);
        document.amend_graph(&mut session, change).unwrap();
    };
    slide(&mut document, 0.5);
    document.undo();
    assert_eq!(document.text(), LAYERS);
    document.redo();
    assert_eq!(document.text(), LAYERS.replace("0.3", "0.5"));

    slide(&mut document, 0.6);
    let removal = document.edit(&mut session, |edit| edit.remove_node("mix"));
    removal.unwrap();
    document.undo();
    assert_eq!(document.text(), LAYERS.replace("0.3", "0.6"));
}

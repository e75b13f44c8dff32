//! The JSON form says what the Rust API does. The Python package's tests hold it to its schema.

use crate::manual::blocks;
use serde_json::{Value, json};
use texgraph::json::{self, Failure, Reply, Resolver, Service};
use texgraph::{Config, Options, Progress, Ron, Session};
use texgraph_tests::{images, repository};

fn service() -> Service {
    Service::new("{}", Config::default()).unwrap()
}

fn call(service: &mut Service, name: &str, arguments: Value) -> Result<Reply, Failure> {
    service.call(name, &arguments.to_string(), &[], &Progress::default())
}

fn floats(mut reply: Reply) -> Vec<f32> {
    let bytes = reply.buffers.remove(0).into_bytes();
    let (numbers, _) = bytes.as_chunks();
    numbers.iter().copied().map(f32::from_ne_bytes).collect()
}

fn one_value(values: Value) -> Value {
    json!({"json": {
        "size": 1,
        "meta": {"width_cm": 200},
        "nodes": {"n": {"type": "value", "values": values}},
        "outputs": {"out": "n"},
    }})
}

#[test]
fn every_example_renders_the_same_after_going_through_json() {
    let mut session = Session::default();
    for entry in std::fs::read_dir(repository("examples")).unwrap() {
        let path = entry.unwrap().path();
        let original = session.open(&path).unwrap();
        let written = json::graph(&original);
        let copy = json::read_graph(&written, &path).unwrap();
        assert_eq!(json::graph(&copy), written, "{path:?}");
        let [before, after] = [original, copy].map(|graph| {
            let compiled = session.compile(graph, &Options::default().longer_side(16));
            assert_eq!(compiled.diagnostics(), [], "{path:?}");
            images(&session, &compiled)
        });
        assert_eq!(before, after, "{path:?}");
    }
}

#[test]
fn values_that_json_has_no_shape_for_survive() {
    let meta = json!({
        "tint": {"$color": [1, 0.5, 0]},
        "place": {"$ron": "Point(1, 2)"},
        "table": {"a b": "\"), x: (", "true": null},
    });
    let graph = json::read_graph(&json!({"meta": meta}), "a.ron").unwrap();
    let expected = r#"(tint: Color(1, 0.5, 0), place: Point(1, 2),
        table: {"a b": "\"), x: (", "true": None})"#;
    assert_eq!(graph.meta, Some(expected.parse::<Ron>().unwrap()));
    assert_eq!(json::graph(&graph)["meta"], meta);
}

#[test]
fn the_manuals_graph_takes_its_edits_as_one_step() {
    let parse = |text: &String| text.parse::<Value>().unwrap();
    let shown: Vec<Value> = blocks("docs/json.md", "json").iter().map(parse).collect();
    let service = &mut service();
    let opened = call(service, "open", json!({"graph": {"json": shown[0]}}));
    let opened = opened.unwrap().json;
    let id = &opened["document"];
    let edited = call(service, "edit", json!({"document": id, "edits": shown[1]}));
    assert_eq!(edited.unwrap().json["results"], json!(["soft", null, null]));

    let compiled = call(service, "compile", json!({"graph": {"document": id}}));
    let compiled = compiled.unwrap().json;
    assert_eq!(compiled["diagnostics"], json!([]));
    assert_eq!(compiled["nodes"]["soft"]["inputs"][1]["value"], 0.02);

    let half_good = json!([{"op": "remove_node", "node": "soft"}, {"op": "explode"}]);
    call(service, "edit", json!({"document": id, "edits": half_good})).unwrap_err();
    let undone = call(service, "undo", json!({"document": id})).unwrap();
    assert_eq!(undone.json["text"], opened["text"]);
}

#[test]
fn texels_go_in_and_come_out_interleaved() {
    let arguments = json!({
        "graph": {"text": r#"Graph(size: (2, 1), inputs: {"P": Vec3()}, outputs: {"out": "$P"})"#},
        "options": {"pictures": {"P": {"texels":
            {"buffer": 0, "size": [2, 1], "channels": 3, "type": "u8"}}}},
    });
    let render = |bytes: &[u8]| {
        service().call(
            "render",
            &arguments.to_string(),
            &[bytes],
            &Progress::default(),
        )
    };
    let reply = render(&[255, 0, 0, 0, 255, 255]).unwrap();
    assert_eq!(floats(reply), [1.0, 0.0, 0.0, 0.0, 1.0, 1.0]);
    let error = render(&[0; 5]).unwrap_err().to_string();
    assert!(error.contains("take 6 bytes, not 5"), "{error}");
}

#[test]
fn a_foreign_resolver_answers_refuses_or_fails() {
    let resolver = Resolver::new("cm:", |claim| {
        let claim: Value = claim.parse().unwrap();
        let width = claim["graph_meta"]["width_cm"].as_f64().unwrap();
        match &claim["value"] {
            Value::Number(cm) => Ok(json!({"value": cm.as_f64().unwrap() / width}).to_string()),
            Value::String(_) => Ok(r#"{"error": "not a length", "code": "no-length"}"#.into()),
            _ => Ok("{".into()),
        }
    });
    let mut service = Service::new("{}", Config::default().resolver(resolver)).unwrap();
    let mut render = |value: Value| {
        let graph = one_value(json!({"cm:in": value}));
        call(&mut service, "render", json!({"graph": graph}))
    };
    assert_eq!(floats(render(json!(50)).unwrap()), [0.25]);
    for (value, code) in [(json!("a"), "no-length"), (json!(true), "bad-resolver")] {
        let failure = render(value).unwrap_err().to_json();
        assert_eq!(failure["diagnostics"][0]["code"], code);
        assert_eq!(failure["diagnostics"][0]["node"], "n");
    }
}

#[test]
fn a_malformed_call_says_what_is_wrong() {
    let graph = one_value(json!({}));
    for (name, arguments, cause) in [
        ("rendre", json!({}), "rendre"),
        ("render", json!({}), "graph"),
        ("render", json!({"graph": {}}), "one of `file`"),
        (
            "render",
            json!({"graph": graph, "options": {"sede": 1}}),
            "sede",
        ),
        (
            "render",
            json!({"graph": graph, "options": {"seed": "a"}}),
            "options.seed",
        ),
        (
            "render",
            json!({"graph": graph, "targets": [{}]}),
            "a target is",
        ),
        (
            "render",
            json!({"graph": {"json": {"a: 1, b": 2}}}),
            "a: 1, b",
        ),
        (
            "render",
            json!({"graph": {"json": {"nodes": []}}}),
            "an object",
        ),
        (
            "bake",
            json!({"graph": graph, "folder": "a", "preset": "unrael"}),
            "unrael",
        ),
        ("undo", json!({"document": 4}), "no document 4"),
        (
            "write_file",
            json!({"path": "a", "buffer": 0}),
            "memory_files",
        ),
    ] {
        let failure = call(&mut service(), name, arguments).unwrap_err();
        assert_eq!(failure.diagnostics()[0].code(), json::BAD_REQUEST);
        assert!(failure.to_string().contains(cause), "{failure}");
    }
}

/// The error for an unknown name lists those that are known.
#[test]
fn the_schema_and_the_manual_have_every_call_and_edit() {
    let service = &mut service();
    call(service, "open", json!({"graph": {"json": {}}})).unwrap();
    let no_call = call(service, "?", json!({}));
    let no_edit = call(
        service,
        "edit",
        json!({"document": 1, "edits": [{"op": "?"}]}),
    );
    let manual = std::fs::read_to_string(repository("docs/json.md")).unwrap();
    for (result, in_schema) in [
        (no_call, r#""NAME.reply""#),
        (no_edit, r#""const": "NAME""#),
    ] {
        let message = result.unwrap_err().to_string();
        let (_, known) = message.split_once("expected one of").unwrap();
        for name in known.split('`').skip(1).step_by(2) {
            assert!(
                json::SCHEMA.contains(&in_schema.replace("NAME", name)),
                "{name}"
            );
            assert!(manual.contains(&format!("`{name}`")), "{name}");
        }
    }
}

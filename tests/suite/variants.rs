//! A graph's own variants.

use crate::command::{Sandbox, report};
use serde_json::json;
use texgraph::json::Service;
use texgraph::{Code, Config, Document, Options, Progress, Session, Severity, Value};
use texgraph_tests::parse;

const SLAB: &str = r#"Graph(
    size: 4,
    inputs: {"Rough": Float(default: 0.75, min: 0, max: 1), "Lift": Float(default: 0.5)},
    variants: {"dry": {}, "wet": {"Rough": 0.25, "Lift": 0.125}},
    outputs: {"roughness": "$Rough", "height": "$Lift"},
)"#;

fn rough_and_lift(text: &str, options: &Options) -> [Option<Value>; 2] {
    let compiled = Session::default().compile(parse(text), options);
    ["Rough", "Lift"].map(|input| compiled.input(input).unwrap().value)
}

#[test]
fn a_variant_replaces_defaults_and_what_is_set_replaces_it() {
    let plain = Options::default;
    for (options, expected) in [
        (plain(), [0.75, 0.5]),
        (plain().variant("dry"), [0.75, 0.5]),
        (plain().variant("wet"), [0.25, 0.125]),
        (plain().variant("wet").set("Rough", 1), [1.0, 0.125]),
        (plain().set_text("Rough", "1").variant("wet"), [1.0, 0.125]),
    ] {
        let expected = expected.map(|number| Some(Value::Float(number)));
        assert_eq!(rough_and_lift(SLAB, &options), expected, "{options:?}");
    }
}

#[test]
fn a_wrong_value_is_an_error_only_where_it_is_used() {
    for (wrong, code, place, help) in [
        (
            r#""Ruogh": 0.25"#,
            Code::UNKNOWN_PORT,
            r#""Ruogh""#,
            "`Rough`",
        ),
        (r#""Rough": (1, 2)"#, Code::WRONG_KIND, "(1, 2)", "`0.5`"),
    ] {
        let text = SLAB.replace(r#""Rough": 0.25"#, wrong);
        for (options, severity) in [
            (Options::default(), Severity::Warning),
            (Options::default().variant("dry"), Severity::Warning),
            (Options::default().variant("wet"), Severity::Error),
        ] {
            let compiled = Session::default().compile(parse(&text), &options);
            let [found] = compiled.diagnostics() else {
                panic!("{:?}", compiled.diagnostics());
            };
            assert_eq!((found.code(), found.severity()), (code, severity));
            assert_eq!(found.span().text(), place);
            assert!(found.help().unwrap().contains(help), "{found:?}");
        }
    }
}

#[test]
fn a_value_out_of_range_is_clamped_with_one_warning() {
    let text = SLAB.replace("0.25", "7");
    let options = Options::default().variant("wet");
    assert_eq!(rough_and_lift(&text, &options)[0], Some(Value::Float(1.0)));
    let compiled = Session::default().compile(parse(&text), &options);
    let found = compiled.diagnostics().iter();
    let found: Vec<_> = found.map(|one| (one.code(), one.span().text())).collect();
    assert_eq!(found, [(Code::OUT_OF_RANGE, "7")]);
}

#[test]
fn commands_take_a_variant_and_list_them() {
    let sandbox = Sandbox::new();
    sandbox.write("slab.ron", SLAB);
    let sampled = sandbox.json("sample slab.ron --set Lift=1 --variant wet");
    assert_eq!(sampled["outputs"]["roughness"]["mean"], json!([0.25]));
    assert_eq!(sampled["outputs"]["height"]["mean"], json!([1.0]));

    let wet = json!({"name": "wet", "values": {"Rough": 0.25, "Lift": 0.125}});
    let listed = json!([{"name": "dry", "values": {}}, wet]);
    assert_eq!(sandbox.json("info slab.ron")["variants"], listed);

    for command in ["bake", "check", "sample", "flatten", "compile", "preview"] {
        let error = sandbox.error(&format!("{command} slab.ron --variant wte"));
        assert_eq!(error["code"], "unknown-variant");
        assert!(error["help"].as_str().unwrap().contains("`dry`, `wet`"));
    }

    sandbox.write("slab.ron", SLAB.replace(r#""Lift": 0.125"#, r#""Lfit": 0"#));
    let (status, checked) = report(&sandbox.run("check slab.ron --json"));
    assert_eq!((status, &checked["diagnostics"][0]["line"]), (0, &json!(4)));
}

#[test]
fn the_json_form_takes_a_variant() {
    let mut service = Service::new("{}", Config::default()).unwrap();
    let call = json!({"graph": {"text": SLAB}, "options": {"variant": "wet"}}).to_string();
    let reply = service.call("compile", &call, &[], &Progress::default());
    assert_eq!(reply.unwrap().json["inputs"][0]["value"], 0.25);
}

#[test]
fn edits_of_inputs_keep_variants_right() {
    let mut session = Session::default();
    let mut document = Document::new(&session, parse(SLAB)).unwrap();
    let renamed = document.edit(&mut session, |edit| edit.rename_input("Rough", "Matt"));
    renamed.unwrap();
    assert!(document.text().contains(r#""Matt": 0.25"#));
    let removed = document.edit(&mut session, |edit| edit.remove_input("Lift"));
    removed.unwrap();

    let wet = session.compile(parse(document.text()), &Options::default().variant("wet"));
    assert_eq!(wet.diagnostics(), []);
    assert_eq!(wet.input("Matt").unwrap().value, Some(Value::Float(0.25)));
}

#[test]
fn a_variants_picture_is_still_found_after_saving_elsewhere() {
    let sandbox = Sandbox::new();
    sandbox.write("slab.ron", SLAB).json("bake slab.ron -o art");
    sandbox.write(
        "decal.ron",
        r#"Graph(
            size: 4,
            inputs: {"File": Text()},
            variants: {"flat": {"File": "art/slab_height.png"}},
            nodes: {"p": (type: "source/bitmap", wires: {"file": "$File"}, values: {"space": "linear"})},
            outputs: {"height": "p.grey"},
        )"#,
    );
    let session = Session::default();
    let graph = session.open(sandbox.path("decal.ron")).unwrap();
    let mut document = Document::new(&session, graph).unwrap();
    let moved = sandbox.path("moved/decal.ron");
    document.save_as(&session, moved).unwrap();
    let sampled = sandbox.json("sample moved/decal.ron --variant flat");
    let mean = sampled["outputs"]["height"]["mean"][0].as_f64().unwrap();
    assert!((mean - 0.5).abs() < 1e-4);
}

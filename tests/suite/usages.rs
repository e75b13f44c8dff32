//! An output that the graph gives a usage is treated as one of that name is.

use crate::command::Sandbox;
use texgraph::{Graph, Options, Session};
use texgraph_tests::parse;

const ODD: &str = r#"Graph(
    size: 8,
    nodes: {
        "a": (type: "noise/perlin"),
        "b": (type: "noise/perlin", values: {"seed": 1}),
        "c": (type: "expr", wires: {"a": "a"}, values: {"code": "vec3(a, x, y)"}),
    },
    outputs: {"paint": "c", "bumps": "a", "worn": "b", "metallic": "a", "tilt": "c"},
    usages: {"paint": "base_color", "bumps": "height", "worn": Roughness, "tilt": "normal"},
)"#;

const NAMES: [(&str, &str); 4] = [
    ("paint", "base_color"),
    ("bumps", "height"),
    ("worn", "roughness"),
    ("tilt", "normal"),
];

fn with_usual_names(text: &str) -> String {
    let rename = |text: String, (odd, usual)| text.replace(odd, usual);
    NAMES.into_iter().fold(text.into(), rename)
}

#[test]
fn every_bake_and_the_preview_are_as_if_it_had_that_name() {
    let sandbox = Sandbox::new();
    let lines: Vec<_> = ODD
        .lines()
        .filter(|line| !line.contains("usages"))
        .collect();
    let own = r#"Project(presets: {"own": {"a.png": "vec4(base_color.rgb * height, roughness)"}})"#;
    sandbox.write("texgraph.ron", own);
    sandbox.write("odd.ron", ODD);
    sandbox.write("usual.ron", with_usual_names(&lines.join("\n")));

    for flags in [
        "--format=png",
        "--format=dds",
        "--preset=unreal",
        "--preset=godot",
        "--preset=own",
    ] {
        for graph in ["odd", "usual"] {
            let report = sandbox.json(&format!(
                "bake {graph}.ron {flags} --no-cache --name g -o {graph}{flags}"
            ));
            assert_eq!(report["graphs"][0]["notes"], serde_json::json!([]));
        }
        let files = sandbox.list(&format!("odd{flags}"));
        assert_eq!(
            files.len(),
            sandbox.list(&format!("usual{flags}")).len(),
            "{flags}"
        );
        for file in files {
            let mut bytes = sandbox.read(&format!("odd{flags}/{file}"));
            if let Ok(text) = str::from_utf8(&bytes) {
                bytes = with_usual_names(text).into();
            }
            let usual = sandbox.read(&format!("usual{flags}/{}", with_usual_names(&file)));
            assert!(bytes == usual, "{flags}: {file}");
        }
    }

    let lit = |file| {
        let mut session = Session::default();
        let graph = session.open(sandbox.path(file)).unwrap();
        let compiled = session.compile(graph, &Options::default());
        let rendered = session.render(&compiled, &texgraph_tests::targets(&compiled));
        rendered
            .unwrap()
            .lit(texgraph::preview::PreviewShape::Sphere, 16)
            .unwrap()
    };
    assert!(lit("odd.ron") == lit("usual.ron"));
}

#[test]
fn usages_are_saved_and_flattened() {
    let usages = parse(ODD).usages;
    let flat = Session::default()
        .compile(parse(ODD), &Options::default())
        .to_flat_graph();
    assert_eq!(Graph::parse(&flat.to_ron()).unwrap().usages, usages);
}

#[test]
fn a_misspelt_usage_or_output_gets_a_suggestion() {
    let sandbox = Sandbox::new();
    for (right, wrong, help) in [
        (r#": "height""#, r#": "hieght""#, "did you mean `height`?"),
        (
            r#""worn": Roughness"#,
            r#""worm": Roughness"#,
            "did you mean `worn`?",
        ),
    ] {
        sandbox.write("g.ron", ODD.replace(right, wrong));
        let error = sandbox.error("bake g.ron");
        assert_eq!(error["help"], help);
        assert_eq!(error["line"], 9);
    }
}

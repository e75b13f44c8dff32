//! Files as people save them, and as they damage them.

use crate::cases::case_files;
use crate::command::Sandbox;
use texgraph::{Backend, Graph, Node, Options, Source};
use texgraph_tests::{Random, parse, session, targets};

const CLEAN: &str = r##"Graph(
    seed: 7,
    inputs: {"A": Float(default: 0.5), "B": Float()},
    nodes: {
        "part": (type: "./parts/half.ron", values: {"=v": "A + B"}),
        "k": (type: "k", wires: {"a": "part"}),
    },
    outputs: {"out": "k"},
    kernels: {"k": Kernel(inputs: {"a": Float()}, outputs: {"out": Float()}, body: r#"
        out = a + unit(seed);
    "#)},
)
"##;

#[test]
fn a_file_as_people_save_it_reads_as_the_clean_one() {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}")
            .encode_utf16()
            .flat_map(order)
            .collect::<Vec<u8>>()
    };
    let texts = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        format!("// Old Mac lines.\n{CLEAN}").replace('\n', "\r"),
        CLEAN.replace("    ", "\t").replace(": ", ":\u{a0}"),
        CLEAN.replace(
            "seed: 7",
            "/* a /* nested */ one */ seed /**/ : // here\n 7",
        ),
        CLEAN.replace("\"}", "\",}").trim_end().into(),
        format!("#![enable(implicit_some)]\n#![enable(unwrap_variant_newtypes)]\n{CLEAN}"),
        CLEAN.replace("Graph(", "(").replace("Kernel(", "("),
        CLEAN.replace("Float()", "Float"),
        CLEAN
            .replace("0.5", "Some(5e-1), min: None")
            .replace("seed: 7", "seed: Some(0x7), version: Some(1)"),
        CLEAN.replace("./parts/", ".\\\\parts\\\\"),
    ];
    let sandbox = Sandbox::new();
    sandbox.write(
        "parts/half.ron",
        r#"Graph(inputs: {"v": Float}, outputs: {"out": "$v"})"#,
    );
    let sample = |bytes: &[u8]| sandbox.write("g.ron", bytes).json("sample g.ron --size 2");
    let clean = sample(CLEAN.as_bytes());
    for bytes in texts
        .into_iter()
        .map(String::into_bytes)
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        assert_eq!(sample(&bytes), clean, "{}", String::from_utf8_lossy(&bytes));
        let source = Source::decode("g.ron", bytes.clone()).unwrap();
        assert_eq!(
            source
                .with_text(Graph::read(&source).unwrap().to_ron())
                .to_bytes(),
            bytes
        );
    }
}

#[test]
fn a_file_that_is_no_graph_names_the_cause_and_writes_nothing() {
    let cases: [(&[u8], &str, u64); 11] = [
        (b"", "empty", 1),
        (b"// Nothing yet.\n", "empty", 1),
        (b"{\n  \"nodes\": {\"a\": null}\n}", "JSON", 1),
        (
            b"Graph(\n<<<<<<< HEAD\nseed: 1,\n=======\nseed: 2,\n>>>>>>> theirs\n)",
            "conflict",
            2,
        ),
        ("Graph(\ndoc: \u{201c}wall\u{201d})".as_bytes(), "curly", 2),
        (
            "Graph(\nnodes: {\"a\u{201d}: (type: \"value\")})".as_bytes(),
            "curly",
            2,
        ),
        (b"Graph(\n\ndoc: \"caf\xe9\")", "UTF-8", 3),
        (b"Graph(\n seed: 1\n doc: \"x\")", "comma", 3),
        (b"Graph(\n nodes: {\n", "never closed", 2),
        (b"Graph(doc: \"a\\parts\")", "backslash", 1),
        (b"Kernel(body: \"\")", "Graph(..)", 1),
    ];
    let sandbox = Sandbox::new();
    for (bytes, cause, line) in cases {
        let error = sandbox.write("g.ron", bytes).error("bake g.ron");
        assert!(
            error["code"] == "syntax" && error["line"] == line && error.to_string().contains(cause),
            "{cause}: {error}"
        );
        assert_eq!(sandbox.run("bake g.ron").status.code(), Some(1));
    }
    assert!(
        sandbox.error("bake absent.ron")["message"]
            .as_str()
            .unwrap()
            .contains("no file `absent.ron`")
    );
    assert_eq!(sandbox.list("out"), [""; 0]);
}

#[test]
fn a_damaged_file_never_panics_and_blames_only_nodes_that_exist() {
    let texts: Vec<String> = case_files()
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    let scraps = [
        "\"", "(", ")", "{", "}", ",", ":", "$", ".", "=", "*", "-1", "1e99", "NaN", "é", "\n",
        "/*", "seed", "[]", "\"\"", "Any", "true",
    ];
    let mut session = session(Backend::Cpu);
    let mut compiled_count = 0;
    for seed in 0..4000 {
        let random = &mut Random(seed);
        let text = random.pick(&texts);
        let mut words: Vec<&str> = text
            .split_inclusive(|c: char| !c.is_alphanumeric())
            .flat_map(|word| {
                <[_; 2]>::from(word.split_at(word.floor_char_boundary(word.len() - 1)))
            })
            .collect();
        words.retain(|word| !word.is_empty());
        for _ in 0..1 + random.below(3) {
            let at = random.below(words.len());
            let is_like = |word: &&str| {
                word.starts_with(char::is_alphanumeric)
                    == words[at].starts_with(char::is_alphanumeric)
            };
            let others: Vec<&str> = words.iter().copied().filter(is_like).collect();
            words[at] = [
                random.pick(&scraps),
                "",
                random.pick(&others),
                random.pick(&others),
            ][random.below(4)];
        }
        let Ok(graph) = Graph::parse(&words.concat()) else {
            continue;
        };
        assert_eq!(graph.to_ron(), words.concat());
        let compiled = session.compile(graph, &Options::default().size([3, 2]));
        for error in compiled.diagnostics() {
            assert!(
                error
                    .node()
                    .is_none_or(|id| compiled.graph().nodes.contains_key(id)),
                "seed {seed}: {error}"
            );
            assert!(
                error.path().is_empty()
                    || error.code().as_str() == "limit"
                    || compiled.node(error.path()).is_some(),
                "seed {seed}: {error}"
            );
        }
        let rendered = session.render(&compiled, &targets(&compiled)).unwrap();
        assert!(
            compiled.has_errors()
                || (0..compiled.outputs().len()).all(|output| rendered.image(output).is_ok()),
            "seed {seed}"
        );
        compiled_count += 1;
    }
    assert!(compiled_count > 1000);
}

#[test]
fn saving_changes_only_what_changed() {
    let mut graph = parse(
        r#"// A wall.
Graph(
    nodes: {
        // The bricks.
        "a": (type: "value", values: {"in": 1.50 /* tuned */, "seed": 2}, meta: {1: 'x' /* ours */}), // First.
        "gone": (type: "value"),
        "b": (type: "value", colour: Red), // Last.
    },
    size: Some((64, 64))
)"#,
    );
    graph.nodes.shift_remove("gone");
    graph.nodes["a"].values.shift_remove("seed");
    graph.nodes["b"].bypass = true;
    graph.nodes.extend(
        [("c", 1), ("d", 2)]
            .map(|(id, number)| (id.into(), Node::new("value").with_value("in", number))),
    );
    graph.size = [32, 64];
    let wanted = r#"// A wall.
Graph(
    nodes: {
        // The bricks.
        "a": (type: "value", values: {"in": 1.50 /* tuned */}, meta: {1: 'x' /* ours */}), // First.
        "b": (type: "value", bypass: true, colour: Red), // Last.
        "c": (type: "value", values: {"in": 1}),
        "d": (type: "value", values: {"in": 2}),
    },
    size: Some((32, 64))
)"#;
    assert_eq!(graph.to_ron(), wanted);
}

#[test]
fn what_is_written_is_ron_and_goes_through_serde() {
    for path in case_files() {
        let Ok(mut graph) = Graph::parse(&std::fs::read_to_string(&path).unwrap()) else {
            continue;
        };
        graph.doc = "Quotes \" and \\ and\nlines \"# é\u{301}\0".into();
        graph.span = Default::default();
        let text = graph.to_ron();
        ron::from_str::<ron::Value>(&text)
            .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let through_ron: Graph = ron::from_str(&ron::to_string(&graph).unwrap()).unwrap();
        let through_json: Graph =
            serde_json::from_str(&serde_json::to_string(&graph).unwrap()).unwrap();
        for mut back in [through_ron, through_json] {
            back.span = Default::default();
            assert_eq!((&back.doc, &back.to_ron()), (&graph.doc, &text));
        }
    }
}

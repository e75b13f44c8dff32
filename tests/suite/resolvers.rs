//! The seven rules of the seam, pinned by a resolver that records what it is asked.

use std::sync::{Arc, Mutex};
use texgraph::flatten::{FlatDiagnostic, Flattened, Work};
use texgraph::resolve::{Answers, Claim, Setting, SubGraphScope, SubGraphValues};
use texgraph::{Code, Compiled, Config, Diagnostic, Graph, Options, Port, Session, Value};
use texgraph_tests::parse;

/// Claims `?port` and `!port`. It answers with the key's value, and misbehaves if that is one of a few words.
#[derive(Clone, Default)]
struct Recorder(Arc<Mutex<Vec<String>>>);

impl SubGraphValues for Recorder {
    fn prepare(&mut self, authored: &Graph) -> Vec<Diagnostic> {
        self.0
            .lock()
            .unwrap()
            .push(format!("prepare {}", authored.doc));
        (authored.doc == "bad")
            .then(|| Diagnostic::error(Code::new("bad-doc"), "no"))
            .into_iter()
            .collect()
    }

    fn claims(&self, port: &Port, key: &str) -> bool {
        key.strip_prefix(['?', '!']) == Some(&port.name)
    }

    fn resolve(&mut self, scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        let mut answers = Answers::default();
        let mut line = format!(
            "{} in {:?}, blaming {}:",
            scope.node_id(),
            scope.type_name(),
            scope.blame()
        );
        for claim in claims {
            let port = &claim.port().name;
            line += &format!(" {} = {}", claim.key(), claim.value());
            line.extend(claim.typed().map(|typed| format!(" over {typed}")));
            match (claim.value().as_number(), claim.value().as_text()) {
                (Some(number), _) => answers.set(port, number as f32),
                (_, Some("scope")) => {
                    let amount = if let Some(Setting::Constant(amount)) = scope.setting("Amount") {
                        amount.to_string()
                    } else {
                        "none".into()
                    };
                    let meta = scope.meta().map(ToString::to_string).unwrap_or_default();
                    let doc = &scope.graph().doc;
                    let seeds = scope.seeds().run();
                    line += &format!(
                        " [{doc} #{} {amount} {} {:?} {meta} {seeds:?}]",
                        scope.expansion(),
                        scope.time(),
                        scope.size()
                    );
                }
                (_, Some("stranger")) => answers.set(&"b".into(), 1.0),
                (_, Some("twice")) => (0..2).for_each(|_| answers.set(port, 1.0)),
                (_, Some("nan")) => answers.set(port, f32::NAN),
                (_, Some("text")) => answers.set(port, Value::Text("hello".into())),
                (_, Some("complain")) => {
                    answers.complain(claim, Diagnostic::error(Code::new("own-code"), "no"))
                }
                _ => {}
            }
        }
        self.0.lock().unwrap().push(line);
        answers
    }
}

/// Compiles some nodes, of which `n` is the output. Gives the calls to `resolve` too.
fn run(nodes: &str) -> (Compiled, Vec<String>) {
    let text = format!(
        r#"Graph(doc: "top", inputs: {{"Amount": Float(default: 1)}}, nodes: {{{nodes}}}, outputs: {{"out": "n"}}, subgraphs: {{
        "ports": Graph(inputs: {{"Amount": Float(default: 9, max: 10), "count": Int(), "tint": Color(), "four": Vec4()}}, outputs: {{"out": "$Amount"}}),
        "outer": Graph(doc: "mid", inputs: {{"Amount": Float(max: 5)}}, outputs: {{"out": "deep"}},
            nodes: {{"deep": (type: "ports", values: {{"?count": "scope", "Amount": 8, "seed": 3}}, meta: (tag: 1))}}),
    }})"#
    );
    let recorder = Recorder::default();
    let compiled = Session::new(Config::default().resolver(recorder.clone()))
        .compile(parse(&text), &Options::default().size([8, 4]).time(2.0));
    let mut calls = recorder.0.lock().unwrap().clone();
    assert_eq!(calls.remove(0), "prepare top");
    (compiled, calls)
}

fn codes(compiled: &Compiled) -> Vec<&'static str> {
    compiled
        .diagnostics()
        .iter()
        .map(|error| error.code().as_str())
        .collect()
}

fn values(compiled: &Compiled) -> Vec<String> {
    compiled
        .node(&["n"])
        .unwrap()
        .inputs
        .iter()
        .map(|(_, view)| view.value.as_ref().unwrap().to_string())
        .collect()
}

#[test]
fn rule_1_an_unclaimed_key_is_unknown_and_two_keys_conflict() {
    let (compiled, calls) =
        run(r#""n": (type: "ports", values: {"%count": 1, "?tint": 1, "!tint": 2})"#);
    assert_eq!(
        (codes(&compiled), calls.len()),
        (vec!["unknown-port", "conflicting-keys"], 0)
    );
}

#[test]
fn rule_2_a_wire_wins_silently() {
    let (compiled, calls) = run(
        r#""n": (type: "ports", wires: {"Amount": "$Amount"}, values: {"?Amount": "complain", "!Amount": 2})"#,
    );
    assert_eq!(
        (codes(&compiled), calls.len(), &*values(&compiled)[0]),
        (vec![], 0, "1.0")
    );
}

#[test]
fn rule_3_one_call_has_all_of_a_nodes_claims_and_a_node_with_none_has_no_call() {
    let (_, calls) = run(
        r#""plain": (type: "ports"), "n": (type: "ports", values: {"?Amount": (any: [Ron]), "Amount": 4, "!count": 2})"#,
    );
    assert_eq!(
        calls,
        ["n in None, blaming n: ?Amount = (any: [Ron]) over 4.0 !count = 2"]
    );
}

#[test]
fn rule_4_a_port_that_is_left_out_keeps_its_typed_value_or_its_default() {
    let (compiled, _) =
        run(r#""n": (type: "ports", values: {"?Amount": "skip", "?count": "skip", "count": 6})"#);
    assert_eq!(
        (codes(&compiled), &values(&compiled)[..2]),
        (vec![], &["9.0".to_owned(), "6".into()][..])
    );
}

#[test]
fn rule_5_the_scope_is_the_enclosing_one() {
    let (_, calls) = run(
        r#""m": (type: "outer", values: {"Amount": 7, "seed": 2}), "n": (type: "outer", wires: {"Amount": "m"}, values: {"?seed": "scope"})"#,
    );
    assert_eq!(
        calls,
        [
            r#"deep in Some("outer"), blaming m: ?count = "scope" [mid #1 5.0 2 [8, 4] (tag: 1) [2, 3]]"#,
            r#"n in None, blaming n: ?seed = "scope" [top #0 1.0 2 [8, 4]  [0]]"#,
            r#"deep in Some("outer"), blaming n: ?count = "scope" [mid #3 5.0 2 [8, 4] (tag: 1) [3]]"#,
        ]
    );
}

#[test]
fn rule_6_answers_are_converted_and_clamped_but_never_splatted_over_four_lanes() {
    let (compiled, _) =
        run(r#""n": (type: "ports", values: {"?Amount": 11, "?count": -2.5, "?tint": 1})"#);
    assert_eq!(
        (codes(&compiled), &values(&compiled)[..3]),
        (
            vec!["out-of-range"],
            &["10.0", "-3", "\"#ffffff\""].map(String::from)[..]
        )
    );
    assert_eq!(
        codes(&run(r#""n": (type: "ports", values: {"?four": 1})"#).0),
        ["wrong-kind"]
    );
}

#[test]
fn rule_7_shipped_nodes_go_through_the_same_seam() {
    let (compiled, calls) = run(
        r#""n": (type: "expr", values: {"code": "k * x", "?k": 3}), "blur": (type: "filter/blur", values: {"?radius": 0.5})"#,
    );
    assert_eq!(
        (codes(&compiled), calls.len(), &*values(&compiled)[1]),
        (vec![], 2, "3.0")
    );
    assert_eq!(
        compiled.node(&["blur"]).unwrap().inputs[1].1.value,
        Some(Value::Float(0.5))
    );
}

#[test]
fn a_resolver_that_misbehaves_gets_a_diagnostic_on_the_node() {
    for (word, code) in [
        ("stranger", "bad-resolver"),
        ("twice", "bad-resolver"),
        ("nan", "not-finite"),
        ("text", "wrong-kind"),
        ("complain", "own-code"),
    ] {
        let (compiled, _) = run(&format!(
            r#""n": (type: "math/add", values: {{"?a": "{word}"}})"#
        ));
        let [error] = compiled.diagnostics() else {
            panic!("{word}: {:?}", compiled.diagnostics())
        };
        assert_eq!(
            (error.code().as_str(), error.node(), error.is_error()),
            (code, Some("n"), true)
        );
        assert!(error.span().line_and_column().is_some());
    }
    let compiled = Session::new(Config::default().resolver(Recorder::default()))
        .compile(parse(r#"Graph(doc: "bad")"#), &Options::default());
    assert_eq!(codes(&compiled), ["bad-doc"]);
}

#[test]
fn variation_covers_its_range_evenly_and_both_ends_of_a_whole_one() {
    let graph = Arc::new(parse(
        r#"Graph(nodes: {"n": (type: "noise/perlin", values: {"~octaves": (1, 3), "~persistence": (0.2, 0.4)})})"#,
    ));
    let mut session = Session::default();
    let mut counts = [0; 3];
    let mut sum = 0.0;
    for seed in 0..600 {
        let inputs = session
            .compile(graph.clone(), &Options::default().seed(seed))
            .node(&["n"])
            .unwrap()
            .inputs;
        let [octaves, persistence] =
            [1, 2].map(|port| inputs[port].1.value.as_ref().unwrap().as_number().unwrap());
        assert!((0.2..=0.4).contains(&persistence));
        counts[octaves as usize - 1] += 1;
        sum += persistence;
    }
    // Four standard deviations each way.
    assert!(
        counts.iter().all(|count| (154..=246).contains(count)) && (sum / 600.0 - 0.3).abs() < 0.01,
        "{counts:?} {sum}"
    );
}

/// Claims `#port`, and records each call's round and ports. It refuses every `math/multiply`.
#[derive(Clone, Default)]
struct RoundRecorder(Arc<Mutex<Vec<String>>>);

impl SubGraphValues for RoundRecorder {
    fn claims(&self, port: &Port, key: &str) -> bool {
        key.strip_prefix('#') == Some(&port.name)
    }

    fn resolve(&mut self, scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        let mut answers = Answers::default();
        let mut line = format!("{:?}", scope.iteration());
        for claim in claims {
            line += &format!(" {}", claim.port().name);
            answers.set(&claim.port().name, 3.0);
        }
        self.0.lock().unwrap().push(line);
        answers
    }

    fn finish(&mut self, flattened: &Flattened) -> Vec<FlatDiagnostic> {
        let line = format!("finish {}", flattened.graph.nodes.len());
        self.0.lock().unwrap().push(line);
        let mut errors = Vec::new();
        for (id, node) in flattened.graph.iter() {
            if matches!(&node.work, Work::Primitive(own) if own.name == "math/multiply") {
                errors.push(FlatDiagnostic {
                    node: Some(id),
                    diagnostic: Diagnostic::error(Code::new("banned"), "no"),
                });
            }
        }
        errors
    }
}

#[test]
fn a_resolver_is_asked_for_the_count_then_once_a_round_and_then_sees_the_flat_graph() {
    let recorder = RoundRecorder::default();
    let graph = parse(
        r##"Graph(
            nodes: {
                "n": (type: "math/multiply", values: {"#a": 0, "#b": 0, "#repeat": 0}),
                "unused": (type: "math/multiply"),
            },
            outputs: {"out": "n"},
        )"##,
    );
    let mut session = Session::new(Config::default().resolver(recorder.clone()));
    let compiled = session.compile(graph, &Options::default());
    // After the first round, the round before feeds `a`.
    let calls = [
        "None repeat",
        "Some(0) a b",
        "Some(1) b",
        "Some(2) b",
        "finish 4",
    ];
    assert_eq!(*recorder.0.lock().unwrap(), calls);

    let diagnostics = compiled.diagnostics().iter();
    let found: Vec<_> = diagnostics
        .map(|one| (one.node(), one.is_error()))
        .collect();
    assert_eq!(found, [(Some("n"), true), (Some("unused"), false)]);
}

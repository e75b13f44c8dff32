//! Resolvers that answer with an image: an expression, a picture or a node's output.

use crate::command::Sandbox;
use std::sync::Arc;
use texgraph::expr::Expr;
use texgraph::resolve::{Answers, Claim, SubGraphScope, SubGraphValues};
use texgraph::{Code, Config, Document, Graph, Image, Name, Options, Port, Session};
use texgraph_tests::{bake, parse};

/// `"from:in": "node.port"` is a wire, and `"texel:in": "node * x"` an expression at each texel.
struct Images;

fn free_names(claim: &Claim) -> Vec<Name> {
    let code = claim
        .value()
        .as_text()
        .and_then(|text| Expr::parse(text).ok());
    let names = code.iter().flat_map(Expr::free_names);
    let span = claim.value().span();
    names
        .map(|(name, bytes)| Name::new(name, span.within_string(bytes)))
        .collect()
}

impl SubGraphValues for Images {
    fn claims(&self, port: &Port, key: &str) -> bool {
        let marks = ["from:", "texel:", "rogue:"];
        marks
            .iter()
            .any(|mark| key.strip_prefix(mark) == Some(&port.name))
    }

    fn resolve(&mut self, _scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        let mut answers = Answers::default();
        for claim in claims {
            let text = claim.value().as_name().unwrap();
            if claim.key().starts_with("texel:") {
                answers.expression(&claim.port().name, text);
            } else {
                answers.source(&claim.port().name, text);
            }
        }
        answers
    }

    fn reads(&self, claim: &Claim) -> Option<Vec<Name>> {
        let is_expression = claim.key().starts_with("texel:");
        Some(if is_expression {
            free_names(claim)
        } else {
            Vec::new()
        })
    }

    fn sources(&self, graph: &Graph, claim: &Claim) -> Vec<Name> {
        if claim.key().starts_with("from:") {
            return Vec::from_iter(claim.text());
        }
        let mut names = free_names(claim);
        names.retain(|name| claim.key().starts_with("texel:") && graph.nodes.contains_key(name));
        names
    }
}

fn session() -> Session {
    Session::new(Config::default().resolver(Images))
}

/// A graph whose output is the first of these nodes, which come before what they may read.
fn graph(nodes: &str) -> Graph {
    parse(&format!(
        r#"Graph(size: 16, inputs: {{"Wear": Float(default: 0.3)}}, outputs: {{"out": "a"}}, nodes: {{
            {nodes},
            "cells": (type: "noise/voronoi"),
        }})"#
    ))
}

fn images(graph: impl Into<Arc<Graph>>) -> Vec<Arc<Image>> {
    bake(&mut session(), graph, &Options::default())
}

#[test]
fn an_answer_gives_what_the_wires_that_it_stands_for_do() {
    let invert = |rest: &str| format!(r#""a": (type: "color/invert", {rest})"#);
    let expression = r#""e": (type: "expr", wires: {"cells": "cells", "Wear": "$Wear"},
        values: {"code": "cells * Wear + x"})"#;
    let cases = [
        (r#""from:in": "cells.random""#, "cells.random"),
        (r#""from:in": "$Wear""#, "$Wear"),
        (r#""texel:in": "cells * Wear + x""#, "e"),
    ];
    for (key, source) in cases {
        let wired = invert(&format!(r#"wires: {{"in": "{source}"}}"#));
        let expected = images(graph(&format!("{wired}, {expression}")));
        let keyed = graph(&invert(&format!("values: {{{key}}}")));
        assert_eq!(images(keyed.clone()), expected, "{key}");

        let flat = session()
            .compile(keyed, &Options::default())
            .to_flat_graph();
        assert_eq!(images(flat), expected, "{key}, flattened");
    }
}

#[test]
fn a_wrong_reference_is_one_error_on_its_node_and_port() {
    let cases = [
        (r#""from:in": "cels""#, Code::UNKNOWN_SOURCE),
        (r#""from:in": "cells.nothing""#, Code::UNKNOWN_SOURCE),
        (r#""from:in": "a""#, Code::CYCLE),
        (r#""from:in": "b""#, Code::CYCLE),
        (r#""texel:in": "b + 1""#, Code::CYCLE),
        (r#""rogue:in": "cells""#, Code::BAD_RESOLVER),
        (r#""pic:in": "nothing.png""#, Code::MISSING_IMAGE),
        (r#""pic:in": 3"#, Code::WRONG_KIND),
        (r#""from:radius": "cells""#, Code::NEEDS_CONSTANT),
    ];
    for (key, code) in cases {
        let graph = graph(&format!(
            r#""a": (type: "filter/blur", values: {{{key}}}),
               "b": (type: "color/invert", values: {{"from:in": "a"}})"#
        ));
        let compiled = session().compile(graph, &Options::default());
        let [error] = compiled.diagnostics() else {
            panic!("{key}: {:?}", compiled.diagnostics());
        };
        assert_eq!((error.code(), error.node()), (code, Some("a")), "{key}");
        assert!(
            key.contains(&format!(":{}", error.port().unwrap())),
            "{key}"
        );
    }
}

#[test]
fn edits_carry_references_along() {
    let graph = graph(
        r#""a": (type: "math/mix", values: {"from:a": "cells.random", "from:b": "b", "from:amount": "$Wear"}),
           "b": (type: "color/invert", values: {"texel:in": "cells * Wear + x"})"#,
    );
    let expected = images(graph.clone());
    let session = &mut session();
    let mut document = Document::new(session, graph).unwrap();
    let mut check = |change: &dyn Fn(&mut texgraph::Edit) -> Result<(), texgraph::Diagnostic>,
                     text| {
        document.edit(session, change).unwrap();
        assert!(
            document.text().contains(text),
            "{text} in {}",
            document.text()
        );
        assert_eq!(images(document.graph().clone()), expected, "{text}");
    };

    check(
        &|edit| edit.rename_node("cells", "stones"),
        r#""stones * Wear + x""#,
    );
    check(
        &|edit| edit.rename_input("Wear", "Age"),
        r#""from:amount": "$Age""#,
    );
    check(
        &|edit| edit.group(&["a"], "outer").map(drop),
        r#""from:a": "$random""#,
    );
    check(
        &|edit| edit.ungroup("outer").map(drop),
        r#""from:a": "stones.random""#,
    );
    check(
        &|edit| edit.group(&["b"], "inner").map(drop),
        r#""from:b": "inner.b""#,
    );

    let rename_output =
        |edit: &mut texgraph::Edit| edit.enter(Some("inner"))?.rename_output("b", "dark");
    check(&rename_output, r#""from:b": "inner.dark""#);

    // A pasted pair names each other, and not the nodes that they were copied from.
    let copied = document.copy(None, &["a", "stones"]);
    document.edit(session, |edit| edit.paste(&copied)).unwrap();
    let pasted = &document.graph().nodes["a_2"].values;
    assert_eq!(pasted["from:a"].as_text(), Some("stones_2.random"));
    assert_eq!(pasted["from:b"].as_text(), Some("inner.dark"));
}

#[test]
fn an_edit_that_a_key_cannot_follow_is_refused_and_changes_nothing() {
    let graph = graph(r#""a": (type: "color/invert", values: {"texel:in": "cells + 1"})"#);
    let session = &mut session();
    let mut document = Document::new(session, graph).unwrap();
    let before = document.graph().clone();
    let renaming = |edit: &mut texgraph::Edit| {
        let error = edit.rename_node("cells", "two words").unwrap_err();
        assert_eq!(edit.graph().to_ron(), before.to_ron());
        Ok(error)
    };
    let error = document.edit(session, renaming).unwrap();
    assert!(error.message().contains("`texel:in` of `a`"), "{error}");
}

#[test]
fn a_pic_key_is_a_bitmap_that_depfiles_see_and_that_follows_its_graph() {
    let sandbox = Sandbox::new();
    let graph =
        |node: &str| format!(r#"Graph(size: 8, outputs: {{"out": "a"}}, nodes: {{{node}}})"#);
    sandbox.write("art/dirt.ron", graph(r#""a": (type: "noise/white")"#));
    sandbox.json("bake art/dirt.ron -o art");
    sandbox.write(
        "art/keyed.ron",
        graph(
            r#""a": (type: "math/mix", values: {"b": 0.8, "pic:amount": ("dirt_out.png", Float)})"#,
        ),
    );
    sandbox.write(
        "art/wired.ron",
        graph(
            r#""a": (type: "math/mix", values: {"b": 0.8}, wires: {"amount": "p.grey"}),
               "p": (type: "source/bitmap", values: {"file": "dirt_out.png"})"#,
        ),
    );
    sandbox.json("bake art/keyed.ron -o out --depfile keyed.d");
    let depfile = std::fs::read_to_string(sandbox.path("keyed.d")).unwrap();
    assert!(depfile.contains("art/dirt_out.png"), "{depfile}");

    let session = Session::default();
    let open = |name| session.open(sandbox.path(name)).unwrap();
    let mut document = Document::new(&session, open("art/keyed.ron")).unwrap();
    document
        .save_as(&session, sandbox.path("moved.ron"))
        .unwrap();
    assert!(document.text().contains(r#"("art/dirt_out.png", Float)"#));
    for name in ["art/keyed.ron", "moved.ron"] {
        assert_eq!(images(open(name)), images(open("art/wired.ron")), "{name}");
    }
}

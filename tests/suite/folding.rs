//! Constants that fold through nodes: against those nodes' own images, and what folding costs.

use crate::library_subject::walk;
use std::collections::HashSet;
use std::fmt::Write;
use std::sync::Arc;
use texgraph::flatten::{
    FlatGraph, FlatNodeId, FlattenOptions, Folder, Library, Operand, TypeSearch, flatten,
    flatten_and_fold,
};
use texgraph::resolve::{Answers, Claim, Expressions, SubGraphScope, SubGraphValues};
use texgraph::{
    Backend, Code, Compiled, Config, Diagnostic, Graph, MemoryFiles, Options, Port, Session,
    Target, Value,
};
use texgraph_tests::{Random, backends, images, parse, session, targets};

/// A graph whose output `image` is a source, which also feeds a port that needs a constant.
fn probed(nodes: &str, source: &str) -> Graph {
    parse(&format!(
        r#"Graph(
            size: (6, 4),
            nodes: {{{nodes} "probe": (type: "probe", wires: {{"in": "{source}"}})}},
            outputs: {{"image": "{source}"}},
            subgraphs: {{"probe": Graph(inputs: {{"in": Any(constant: true)}}, outputs: {{"out": "$in"}})}},
        )"#
    ))
}

fn folded(compiled: &Compiled) -> Option<Value> {
    compiled.node(&["probe"])?.inputs.remove(0).1.value
}

fn is_every_texel(session: &Session, compiled: &Compiled, value: &Value) -> bool {
    let image = images(session, compiled).remove(0);
    let mut planes = image.planes().zip(value.channels());
    compiled.kind(&Target::output("image")) == Some(value.kind())
        && planes.all(|(plane, channel)| plane.iter().all(|texel| texel == channel))
}

#[test]
fn what_a_shipped_node_folds_to_is_its_image() {
    walk(|session, subject| {
        for output in subject.node_type.output_names() {
            let node = format!(
                r#""node": (type: "{}", values: {{"seed": 3}}),"#,
                subject.name
            );
            let graph = probed(&node, &format!("node.{output}"));
            let compiled = session.compile(graph, &Options::default());
            match folded(&compiled) {
                Some(value) if !is_every_texel(session, &compiled, &value) => {
                    return Err(format!("`{output}` is not {value} throughout"));
                }
                None if subject.name.starts_with("math/") => return Err("it does not fold".into()),
                _ => {}
            }
        }
        Ok(())
    });
}

#[test]
fn random_arithmetic_folds_to_the_bits_of_its_image() {
    let constants = ["0.3", "-2", "(0.1, 0.7, 0.4)", "Color(0.8, 0.5, 0.2, 0.5)"];
    let types = [
        r#""math/add", values: {"#,
        r#""math/multiply", values: {"#,
        r#""math/max", values: {"#,
        r#""math/mix", values: {"amount": 0.3,"#,
        r#""math/switch", values: {"which": 1,"#,
        r#""expr", values: {"code": "sin(a) * length(b) + time","#,
        r#""expr", values: {"code": "vec4((a * vec4(1)).rgb, length(b) / resolution.y)","#,
        r#""expr", values: {"code": "(a * vec4(1)).rgb * length(b)","#,
    ];
    let mut session = session(Backend::Cpu);
    let mut checked = 0;
    for seed in 0..150 {
        let random = &mut Random(seed);
        let mut nodes = String::new();
        for position in 0..6 {
            _ = write!(nodes, r#""n{position}": (type: {}"#, random.pick(&types));
            let mut wires = String::new();
            for port in ["a", "b"] {
                _ = match random.below(position + 1) {
                    0 => write!(nodes, r#""{port}": {},"#, random.pick(&constants)),
                    back => write!(wires, r#""{port}": "n{}","#, position - back),
                };
            }
            _ = write!(nodes, "}}, wires: {{{wires}}}),");
        }
        let compiled = session.compile(probed(&nodes, "n5"), &Options::default().time(0.25));
        // Kinds that do not fit make neither an image nor a constant.
        let value = folded(&compiled);
        assert_eq!(value.is_none(), compiled.has_errors(), "{nodes}");
        if let Some(value) = value {
            assert!(is_every_texel(&session, &compiled, &value), "{nodes}");
            checked += 1;
        }
    }
    assert!(checked > 75, "{checked}");
}

#[test]
fn a_node_with_more_inputs_than_a_pass_can_read_folds() {
    let mut nodes = String::new();
    let mut wires = String::new();
    let mut code = String::from("0");
    for term in 1..=20 {
        _ = write!(
            nodes,
            r#""n{term}": (type: "math/add", values: {{"a": {term}}}),"#
        );
        _ = write!(wires, r#""n{term}": "n{term}","#);
        _ = write!(code, " + {term} * n{term}");
    }
    _ = write!(
        nodes,
        r#""sum": (type: "expr", wires: {{{wires}}}, values: {{"code": "{code}"}}),"#
    );
    let compiled = Session::default().compile(probed(&nodes, "sum"), &Options::default());
    assert_eq!(folded(&compiled), Some(Value::Float(2870.0)));
}

#[test]
fn a_changed_number_builds_no_shader() {
    let graph = parse(
        r#"Graph(
            size: (16, 16),
            inputs: {"Detail": Float()},
            nodes: {
                "octaves": (type: "math/multiply", wires: {"a": "$Detail"}, values: {"b": 8}),
                "noise": (type: "noise/perlin", wires: {"octaves": "octaves", "persistence": "octaves"}),
            },
            outputs: {"out": "noise"},
        )"#,
    );
    for backend in backends() {
        let mut session = Session::new(Config::default().backend(backend));
        let built = [0.25, 0.5, 0.75].map(|detail| {
            let options = Options::default().set("Detail", detail);
            let compiled = session.compile(graph.clone(), &options);
            let rendered = session.render(&compiled, &targets(&compiled)).unwrap();
            rendered.stats().shaders_compiled
        });
        assert_eq!(built, [1, 0, 0]);
    }
}

/// Takes every node for `math/add`, and keeps those that it is asked about.
#[derive(Default)]
struct Adder(HashSet<FlatNodeId>);

impl Folder for Adder {
    fn fold(
        &mut self,
        _flat: &FlatGraph,
        node: FlatNodeId,
        inputs: &[Value],
    ) -> Result<Option<Vec<Value>>, Diagnostic> {
        assert!(self.0.insert(node), "{node:?} is asked about twice");
        let sum = inputs.iter().filter_map(Value::as_number).sum();
        Ok(Some(vec![Value::Float(sum)]))
    }
}

/// Each round needs the whole chain before it as a constant, and the chain is too long to recurse on.
const LONG_CHAIN: &str = r#"Graph(
    nodes: {
        "start": (type: "math/add", values: {"b": 1, "repeat": 100000}),
        "unread": (type: "math/add"),
        "all": (type: "step", wires: {"in": "start"}, values: {"repeat": 1000}),
    },
    outputs: {"out": "all.soft"},
    subgraphs: {"step": Graph(
        inputs: {"in": Float()},
        nodes: {
            "next": (type: "math/add", wires: {"a": "$in"}, values: {"b": 1}),
            "soft": (type: "filter/blur", wires: {"radius": "next"}),
        },
        outputs: {"in": "next", "soft": "soft"},
    )},
)"#;

#[test]
fn a_host_flattens_with_a_folder_of_its_own_which_is_asked_once_a_node_or_with_none() {
    let graph = Arc::new(parse(LONG_CHAIN));
    let library = Library::default();
    let files = MemoryFiles::default();
    let types = &mut TypeSearch::new(&library, &files);
    let resolver = &mut Expressions::default();
    let options = &FlattenOptions::default();

    let mut adder = Adder::default();
    let flat = flatten_and_fold(&graph, types, resolver, &mut adder, options);
    assert_eq!(flat.diagnostics(), []);
    // Nothing needs the blurs or `unread` as constants.
    assert_eq!(adder.0.len(), flat.graph.nodes.len() - 1001);
    let blur = flat.graph.outputs["out"].node().unwrap();
    let radius = Operand::Constant(Value::Float(101_000.0));
    assert_eq!(flat.graph[blur].inputs[1], radius);
    assert_eq!(flat.origins.path(blur.index()), ["all", "soft"]);

    let diagnostics = flatten(&graph, types, resolver, options).diagnostics();
    let codes: Vec<_> = diagnostics.iter().map(Diagnostic::code).collect();
    assert_eq!(codes, [Code::NEEDS_CONSTANT]);
}

/// `Expressions`, but with no word on what its keys read.
#[derive(Default)]
struct Secretive(Expressions);

impl SubGraphValues for Secretive {
    fn claims(&self, port: &Port, key: &str) -> bool {
        self.0.claims(port, key)
    }

    fn resolve(&mut self, scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        self.0.resolve(scope, claims)
    }
}

#[test]
fn only_the_settings_that_a_key_may_read_are_folded() {
    let graph = Arc::new(parse(
        r#"Graph(
            nodes: {
                "chain": (type: "math/add", values: {"b": 1, "repeat": 50}),
                "amount": (type: "math/add", values: {"a": 2, "b": 3}),
                "step": (type: "step", wires: {"in": "chain", "Amount": "amount"}),
            },
            outputs: {"out": "step"},
            subgraphs: {"step": Graph(
                inputs: {"in": Float(), "Amount": Float()},
                nodes: {"sum": (type: "math/add", wires: {"a": "$in"}, values: {"=b": "Amount * 2"})},
                outputs: {"out": "sum"},
            )},
        )"#,
    ));
    let folded_in_chain = |resolver: &mut dyn SubGraphValues| {
        let library = Library::default();
        let files = MemoryFiles::default();
        let types = &mut TypeSearch::new(&library, &files);
        let mut adder = Adder::default();
        let flat = flatten_and_fold(
            &graph,
            types,
            resolver,
            &mut adder,
            &FlattenOptions::default(),
        );
        let sum = flat.graph.outputs["out"].node().unwrap();
        assert_eq!(
            flat.graph[sum].inputs[1],
            Operand::Constant(Value::Float(10.0))
        );
        let is_in_chain = |node: &&FlatNodeId| flat.origins.path(node.index()) == ["chain"];
        adder.0.iter().filter(is_in_chain).count()
    };
    assert_eq!(folded_in_chain(&mut Expressions::default()), 0);
    assert_eq!(folded_in_chain(&mut Secretive::default()), 50);
}

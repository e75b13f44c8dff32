//! What a host needs beyond a bake to disk: its own files, several sessions, and graphs made in code.

use crate::command::Sandbox;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use texgraph::resolve::{Answers, Claim, SubGraphScope, SubGraphValues};
use texgraph::{
    Code, Config, DiskCache, Document, Export, Files, Graph, Kind, MemoryFiles, Name, Node,
    Options, Port, Preset, Progress, Session, Target, Value, decode_picture,
};
use texgraph_tests::{bake, parse, repository};

const NOISE: &str =
    r#"Graph(size: 8, nodes: {"n": (type: "noise/white")}, outputs: {"height": "n"})"#;

fn read(files: &MemoryFiles, path: impl AsRef<Path>) -> Vec<u8> {
    files.read(path.as_ref(), usize::MAX).unwrap()
}

#[test]
fn a_bake_has_the_same_bytes_on_disk_in_memory_and_in_the_hosts_files() {
    let sandbox = Sandbox::new();
    let export = Export::new(sandbox.path("out"), "wall").preset(Preset::Godot);
    let files = MemoryFiles::default();
    let mut on_disk = Session::default();
    let graph = on_disk.open(repository("examples/brick_wall.ron")).unwrap();
    let compiled = on_disk.compile(graph, &Options::default().size([32, 32]));

    let in_files = Session::new(Config::default().file_system(files.clone()));
    let to_bytes = on_disk.bake_to_bytes(&compiled, &export).unwrap();
    in_files.bake(&compiled, &export).unwrap();
    let again = in_files.bake(&compiled, &export).unwrap();
    assert!(again.files.iter().all(|file| !file.written));
    assert!(!sandbox.path("out").exists());

    let baked = on_disk.bake(&compiled, &export).unwrap();
    assert!(baked.files.len() > 4);
    for (file, in_memory) in baked.files.iter().zip(to_bytes.files) {
        let expected = std::fs::read(&file.path).unwrap();
        assert!(read(&files, &file.path) == expected, "{}", file.name);
        assert!(in_memory.bytes == Some(expected), "{}", file.name);
    }
}

#[test]
fn documents_and_commands_keep_to_the_hosts_files() {
    let files = MemoryFiles::default();
    files.insert("nowhere/lib/grain.ron", NOISE);
    files.insert("nowhere/g.ron", NOISE.replace("noise/white", "grain"));
    let config = Config::default().file_system(files.clone());
    let line = "texgraph bake nowhere/g.ron --lib nowhere/lib -o nowhere --no-cache --backend cpu";
    let status = texgraph_cli::run_embedded(config.clone(), line.split(' '), &Progress::default());
    assert_eq!(status, ExitCode::SUCCESS);
    let picture = decode_picture(&read(&files, "nowhere/g_height.png"), "g.png").unwrap();
    assert_eq!(picture.image().size(), [8, 8]);

    let session = &mut Session::new(config);
    let mut document = Document::new(session, session.open("nowhere/g.ron").unwrap()).unwrap();
    document
        .edit(session, |edit| edit.rename_node("n", "grit"))
        .unwrap();
    document.save().unwrap();
    assert_eq!(read(&files, "nowhere/g.ron"), document.text().as_bytes());
    assert!(document.file_change().is_none());
    files.insert("nowhere/g.ron", NOISE);
    assert!(document.file_change().is_some());
    assert!(!Path::new("nowhere").exists());
}

#[test]
fn the_command_line_uses_a_hosts_cache_unless_it_is_told_to_use_none() {
    let sandbox = Sandbox::new();
    sandbox.write("g.ron", NOISE);
    let [graph, out] = ["g.ron", "out"].map(|name| sandbox.path(name).display().to_string());
    for (name, flag) in [("unused", Some("--no-cache")), ("used", None)] {
        let config = Config::default().disk_cache(DiskCache::new(sandbox.path(name), 1 << 20));
        let line = ["texgraph", "bake", &graph, "-o", &out, "--backend", "cpu"];
        texgraph_cli::run_embedded(config, line.into_iter().chain(flag), &Progress::default());
        assert_eq!(sandbox.list(name).is_empty(), name == "unused");
    }
}

#[test]
fn siblings_share_their_images_and_sessions_of_one_config_do_not() {
    let config = Config::default();
    let first = Session::new(config.clone());
    let passes = |mut session: Session| {
        let compiled = session.compile(parse(NOISE), &Options::default());
        let rendered = session.render(&compiled, &[Target::output("height")]);
        rendered.unwrap().stats().passes_run
    };
    let sessions = [first.sibling(), first, Session::new(config)];
    assert_eq!(sessions.map(passes), [1, 0, 1]);
}

/// Counts the calls about `"host:port"`, and answers with a function of the scope.
struct Host<F>(Arc<AtomicUsize>, F);

impl<F: FnMut(&SubGraphScope) -> f32 + Send> SubGraphValues for Host<F> {
    fn claims(&self, port: &Port, key: &str) -> bool {
        key.strip_prefix("host:") == Some(&port.name)
    }

    fn resolve(&mut self, scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        self.0.fetch_add(1, Relaxed);
        let mut answers = Answers::default();
        answers.set(&claims[0].port().name, self.1(scope));
        answers
    }

    fn reads(&self, _claim: &Claim) -> Option<Vec<Name>> {
        Some(Vec::new())
    }
}

#[test]
fn a_cancelled_compilation_stops_at_once_and_leaves_the_session_whole() {
    let graph = Arc::new(parse(
        r#"Graph(size: 8, outputs: {"out": "all"}, nodes: {"all": (type: "step", values: {"repeat": 500})},
            subgraphs: {"step": Graph(inputs: {"in": Float()}, outputs: {"out": "add"}, nodes: {
                "add": (type: "math/add", wires: {"a": "$in"}, values: {"host:b": 0}),
            })})"#,
    ));
    let progress = Progress::default();
    let canceller = progress.clone();
    let calls = Arc::<AtomicUsize>::default();
    let cancel = move |_: &SubGraphScope| {
        canceller.cancel();
        0.5
    };
    let mut session = Session::new(Config::default().resolver(Host(calls.clone(), cancel)));
    let result = session.try_compile(graph.clone(), &Options::default(), &progress);
    assert_eq!(
        result.err().map(|error| error.code()),
        Some(Code::CANCELLED)
    );
    assert_eq!(calls.load(Relaxed), 1);

    let image = bake(&mut session, graph, &Options::default()).remove(0);
    assert_eq!(image.texel(0, 0).unwrap()[0], 250.0);
}

#[test]
fn grouping_is_refused_where_it_would_change_only_later_frames_or_a_mesh_bake() {
    let in_a_group = |scope: &SubGraphScope| f32::from(scope.type_name().is_some());
    type Answer = Box<dyn FnMut(&SubGraphScope) -> f32 + Send>;
    let cases: [(&str, Answer); 2] = [
        (
            "noise/white",
            Box::new(move |scope| scope.time() * in_a_group(scope)),
        ),
        ("mesh/dirt", Box::new(in_a_group)),
    ];
    for (source, answer) in cases {
        let graph = parse(&format!(
            r#"Graph(size: 8, outputs: {{"out": "add"}}, nodes: {{
                "source": (type: "{source}"),
                "add": (type: "math/add", wires: {{"a": "source"}}, values: {{"host:b": 0}}),
            }})"#
        ));
        let session = &mut Session::new(Config::default().resolver(Host(Arc::default(), answer)));
        let mut document = Document::new(session, graph).unwrap();
        let error = document
            .edit(session, |edit| edit.group(&["add"], "g"))
            .unwrap_err();
        assert!(error.message().contains("`host:b` of `add`"), "{error}");
    }
}

#[test]
fn a_graph_built_in_code_has_the_errors_of_its_text() {
    let port = |change: fn(&mut Port)| {
        let mut port = Port::new("Amount", Kind::Float);
        change(&mut port);
        move |graph: &mut Graph| graph.inputs.push(port.clone())
    };
    let changes: [&dyn Fn(&mut Graph); 7] = [
        &|graph| {
            graph.nodes.insert("a.b".into(), Node::new("value"));
        },
        &|graph| graph.inputs = vec![Port::new("A", Kind::Float); 2],
        &|graph| graph.nodes[0].values.extend([("sede".into(), 1.into())]),
        &port(|port| port.name = "seed".into()),
        &port(|port| port.kind = Kind::Choice),
        &port(|port| port.default = Some(Value::Text("much".into()))),
        &port(|port| {
            port.min = Some(2.0.into());
            port.max = Some(1.0.into());
        }),
    ];
    for (case, change) in changes.into_iter().enumerate() {
        let mut graph = Graph::default();
        graph.nodes.insert("n".into(), Node::new("noise/white"));
        graph.outputs.insert("out".into(), "n".into());
        change(&mut graph);
        let [from_text, in_code] = [parse(&graph.to_ron()), graph].map(|graph| {
            let compiled = Session::default().compile(graph, &Options::default());
            compiled.diagnostics().to_vec()
        });
        let [error] = &in_code[..] else {
            panic!("case {case}: {in_code:?}");
        };
        assert_eq!(error.code(), from_text[0].code(), "case {case}");
        let named = error.port().or(error.node()).unwrap();
        assert!(error.to_string().contains(&format!("`{named}`")), "{error}");
    }
}

#[test]
fn a_path_set_in_code_is_relative_to_the_graphs_file() {
    let files = MemoryFiles::default();
    let mut session = Session::new(Config::default().file_system(files.clone()));
    let noise = session.compile(parse(NOISE), &Options::default());
    session.bake(&noise, &Export::new("art", "n")).unwrap();
    files.insert(
        "art/g.ron",
        r#"Graph(size: 8, inputs: {"File": Text()}, outputs: {"out": "p"},
            nodes: {"p": (type: "source/bitmap", wires: {"file": "$File"})})"#,
    );
    let graph = session.open("art/g.ron").unwrap();
    let mut typed = graph.clone();
    typed.nodes[0] = Node::new("source/bitmap").with_value("file", "n_height.png");
    let mut by_default = graph.clone();
    by_default.inputs[0].default = Some(Value::Text("n_height.png".into()));

    let cases = [
        (typed, Options::default()),
        (by_default, Options::default()),
        (
            graph.clone(),
            Options::default().set("File", "n_height.png"),
        ),
        (
            graph,
            Options::default().set_text("File", "art/n_height.png"),
        ),
    ];
    for (graph, options) in cases {
        assert_eq!(session.compile(graph, &options).diagnostics(), []);
    }
}

#[test]
fn a_wire_is_checked_with_the_hosts_options() {
    let session = &mut Session::default();
    let graph = parse(
        r#"Graph(size: 8, inputs: {"Size": Float()}, outputs: {"out": "blur"},
            nodes: {"blur": (type: "filter/blur")})"#,
    );
    let document = Document::new(session, graph).unwrap();
    let noise = bake(session, parse(NOISE), &Options::default()).remove(0);
    let fed = Options::default().picture("Size", texgraph::Picture::linear(noise));
    assert!(
        document
            .check_wire(session, None, "$Size", "blur", "radius")
            .is_ok()
    );
    let refusal = document.check_wire_with(session, &fed, None, "$Size", "blur", "radius");
    assert_eq!(refusal.unwrap_err().code(), Code::NEEDS_CONSTANT);
}

#[test]
fn a_thumbnail_that_fails_names_the_error_that_it_depends_on() {
    let graph = parse(
        r#"Graph(size: 8, nodes: {
            "other": (type: "noise/perlim"),
            "bad": (type: "expr", values: {"code": "x + wear"}),
            "after": (type: "color/invert", wires: {"in": "bad"}),
        })"#,
    );
    let mut session = Session::default();
    let compiled = session.compile(graph, &Options::default());
    let rendered = session
        .render(&compiled, &[Target::node(["after"])])
        .unwrap();
    let error = rendered.image(0).unwrap_err();
    assert_eq!(error.node(), Some("bad"));
    assert!(error.message().contains("`wear`"), "{error}");
}

#[test]
fn an_edited_plan_is_reported_on_and_never_panics() {
    let compiled = Session::default().compile(parse(NOISE), &Options::default());
    let mut plan = compiled.plan();
    plan.steps[0].nodes[0].node = 999;
    plan.shaders[0] += "é(";
    assert_eq!(compiled.validate(&plan).len(), 1);
    plan.shaders.clear();
    assert!(
        compiled.validate(&plan)[0]
            .message()
            .contains("no shader 0")
    );
}

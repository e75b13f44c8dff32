//! Files of other formats: opened, edited, and used as node types.

use crate::command::Sandbox;
use texgraph::import::{ForeignFile, Importer, MaterialX};
use texgraph::{
    Code, Compiled, Config, Diagnostic, Document, Export, Graph, Name, Node, Options, Session,
};
use texgraph_tests::images;

/// Each line is one output: `number N`, `number-in FILE`, `type TYPE` or `picture FILE`.
struct Lines;

impl Importer for Lines {
    fn import(&self, file: &ForeignFile) -> Result<Graph, Diagnostic> {
        let source = file.source()?;
        let mut graph = Graph::default();
        for (index, line) in source.text().lines().enumerate() {
            let Some((verb, argument)) = line.split_once(' ') else {
                return Err(Diagnostic::error(Code::SYNTAX, "expected two words"));
            };
            let argument = Name::of_slice(&source, argument);
            let number = |text: &str| Node::new("value").with_value("in", parse_number(text));
            let node = match verb {
                "number" => number(&argument),
                "number-in" => {
                    let bytes = file.files().read(&argument.to_path(), 100).unwrap();
                    number(&String::from_utf8(bytes).unwrap())
                }
                "type" => Node::new(argument.clone()),
                // The path is given no span, as by an importer that does not bother.
                "picture" => Node::new("source/bitmap").with_value("file", argument.as_str()),
                _ => {
                    let mut node = number("0");
                    let error = Diagnostic::error(Code::UNSUPPORTED, "no such verb");
                    node.faults.push(error.at(argument.span().clone()));
                    node
                }
            };
            let id = Name::from(format!("line_{}", index + 1));
            graph.nodes.insert(id.clone(), node);
            graph.outputs.insert(id.clone(), id);
        }
        Ok(graph)
    }
}

fn parse_number(text: &str) -> f32 {
    text.parse().unwrap()
}

/// A session that reads `.lines` files, with the library folders `lib` and `later`.
fn session(sandbox: &Sandbox) -> Session {
    let config = Config::default()
        .importer("lines", Lines)
        .library(sandbox.path("lib"))
        .library(sandbox.path("later"));
    Session::new(config)
}

/// A graph with one node, `user`, of this type.
fn user_of(type_name: &str) -> String {
    format!(r#"Graph(nodes: {{"user": (type: "{type_name}")}}, outputs: {{"height": "user"}})"#)
}

fn compile(session: &mut Session, sandbox: &Sandbox, file: &str) -> Compiled {
    let graph = session.open(sandbox.path(file)).unwrap();
    session.compile(graph, &Options::default().size([2, 2]))
}

fn first_texel(session: &Session, compiled: &Compiled) -> f32 {
    images(session, compiled)[0].texel(0, 0).unwrap()[0]
}

/// What a node of this type gives, which must be with no diagnostics.
fn value_of(sandbox: &Sandbox, type_name: &str) -> f32 {
    sandbox.write("wall.ron", user_of(type_name));
    let mut session = session(sandbox);
    let compiled = compile(&mut session, sandbox, "wall.ron");
    assert_eq!(compiled.diagnostics(), []);
    first_texel(&session, &compiled)
}

/// The one diagnostic of a graph with a node of this type.
fn diagnostic_of(sandbox: &Sandbox, type_name: &str) -> Diagnostic {
    sandbox.write("wall.ron", user_of(type_name));
    let compiled = compile(&mut session(sandbox), sandbox, "wall.ron");
    assert_eq!(compiled.diagnostics().len(), 1, "{type_name}");
    compiled.diagnostics()[0].clone()
}

const GRAIN: &str = r#"<materialx version="1.39">
    <input name="gain" type="float" value="0.25"/>
    <noise2d name="noise" type="float">
        <input name="amplitude" type="float" interfacename="gain"/>
    </noise2d>
    <output name="height" type="float" nodename="noise"/>
</materialx>"#;

#[test]
fn a_file_of_any_format_is_a_type_by_path_and_by_name_in_any_case() {
    let sandbox = Sandbox::new();
    sandbox.write("parts/a.lines", "number 0.25");
    sandbox.write("parts/b.LINES", "type ./a.lines");
    sandbox.write("lib/stone/c.lines", "number 0.5");
    sandbox.write("later/stone/d.1.Lines", "type stone/c");
    sandbox.write("lib/notes.txt", "no type");
    assert_eq!(value_of(&sandbox, "./parts/a.lines"), 0.25);
    assert_eq!(value_of(&sandbox, "./parts/b.LINES"), 0.25);
    assert_eq!(value_of(&sandbox, "stone/c"), 0.5);
    assert_eq!(value_of(&sandbox, "stone/d.1"), 0.5);

    let shipped = Session::default().type_names(&Graph::default());
    let mut names = session(&sandbox).type_names(&Graph::default());
    names.retain(|name| !shipped.contains(name));
    assert_eq!(names, ["stone/c", "stone/d.1"]);

    let outside = diagnostic_of(&sandbox, "stone/../../parts/a");
    assert_eq!(outside.code(), Code::UNKNOWN_TYPE);
    let no_dot = diagnostic_of(&sandbox, "parts/a.lines");
    assert!(no_dot.help().unwrap().contains("`./parts/a.lines`"));
}

#[test]
fn an_imported_file_hides_no_other_type() {
    let sandbox = Sandbox::new();
    sandbox.write("half.lines", "number 0.5");
    for name in ["beside", "before", "value", "twice"] {
        sandbox.write(&format!("lib/{name}.lines"), "number 1");
    }
    sandbox.write("lib/beside.ron", user_of("../half.lines"));
    sandbox.write("later/before.ron", user_of("../half.lines"));
    assert_eq!(value_of(&sandbox, "beside"), 0.5);
    assert_eq!(value_of(&sandbox, "before"), 0.5);
    assert_eq!(value_of(&sandbox, "value"), 0.0);

    sandbox.write("later/twice.lines", "number 0");
    assert_eq!(diagnostic_of(&sandbox, "twice").code(), Code::SHADOWED);
}

#[test]
fn errors_in_an_imported_type_blame_the_node_that_uses_it() {
    let sandbox = Sandbox::new();
    sandbox.write("syntax.lines", "nonsense");
    sandbox.write("verb.lines", "frobnicate this");
    sandbox.write("itself.lines", "type ./itself.lines");
    sandbox.write("back.lines", "type ./wall.ron");
    sandbox.write("huge.lines", vec![b' '; (64 << 20) + 1]);
    sandbox.write("xml.mtlx", GRAIN.replace(r#"="noise"/>"#, r#"="nose"/>"#));
    for (file, code, line) in [
        ("syntax.lines", Code::SYNTAX, 1),
        ("verb.lines", Code::UNSUPPORTED, 1),
        ("itself.lines", Code::RECURSION, 1),
        ("back.lines", Code::RECURSION, 1),
        ("huge.lines", Code::LIMIT, 1),
        ("xml.mtlx", Code::UNKNOWN_SOURCE, 6),
    ] {
        let error = diagnostic_of(&sandbox, &format!("./{file}"));
        assert_eq!(error.code(), code, "{error}");
        assert_eq!(error.node(), Some("user"), "{error}");
        assert_eq!(error.span().source().unwrap().path(), sandbox.path(file));
        assert_eq!(error.span().line_and_column().unwrap().0, line, "{error}");
    }

    for level in 0..70 {
        let line = format!("type ./{}.lines", level + 1);
        sandbox.write(&format!("{level}.lines"), line);
    }
    assert_eq!(diagnostic_of(&sandbox, "./0.lines").code(), Code::LIMIT);
}

#[test]
fn a_path_with_no_span_is_still_relative_to_its_file() {
    let sandbox = Sandbox::new();
    sandbox.write("parts/scan.lines", "picture scan.png");
    sandbox.write("wall.ron", user_of("./parts/scan.lines"));
    let compiled = compile(&mut session(&sandbox), &sandbox, "wall.ron");
    let needed = std::path::Path::new(compiled.pictures_needed()[0]);
    assert_eq!(needed, sandbox.path("parts/scan.png"));
}

#[test]
fn what_an_importer_reads_is_watched_and_never_written_over() {
    for file in ["wall.lines", "wall.ron"] {
        let sandbox = Sandbox::new();
        sandbox.write(
            "wall.ron",
            user_of("./wall.lines").replace("height", "line_1"),
        );
        sandbox.write("wall.lines", "number-in wall_line_1.png");
        sandbox.write("wall_line_1.png", "0.75");
        let mut session = session(&sandbox);
        let compiled = compile(&mut session, &sandbox, file);
        assert_eq!(first_texel(&session, &compiled), 0.75);

        let export = Export::new(sandbox.path(""), "wall");
        assert_eq!(export.check(&compiled).unwrap_err().code(), Code::SAME_PATH);

        let read = session.take_files_read();
        let included = sandbox.path("wall_line_1.png");
        assert!(read.found().contains(&included.as_path()));
        assert!(!read.has_changed());
        sandbox.write("wall_line_1.png", "0.5");
        assert!(read.has_changed());
    }
}

#[test]
fn an_imported_document_is_saved_as_ron_and_its_broken_nodes_stay_broken() {
    let sandbox = Sandbox::new();
    sandbox.write("art/half.lines", "number 0.5");
    sandbox.write("art/wall.LINES", "type ./half.lines\nfrobnicate this");
    let mut session = session(&sandbox);
    let graph = session.open(sandbox.path("art/wall.LINES")).unwrap();
    let mut document = Document::new(&session, graph).unwrap();
    assert_eq!(document.path(), sandbox.path("art/wall.ron"));
    assert!(document.is_modified());

    assert!(document.save_as(&session, sandbox.path("b.Lines")).is_err());
    document.save_as(&session, sandbox.path("b.ron")).unwrap();
    let graph = session.open(sandbox.path("b.ron")).unwrap();
    assert_eq!(graph.nodes["line_2"].doc, "no such verb");
    let options = Options::default().size([2, 2]);
    assert!(session.compile(graph.clone(), &options).has_errors());
    let compiled = session.compile(graph, &options.output("line_1"));
    assert_eq!(first_texel(&session, &compiled), 0.5);
}

#[test]
fn an_imported_type_can_be_added_and_ungrouped() {
    let sandbox = Sandbox::new();
    sandbox.write("parts/grain.mtlx", GRAIN);
    sandbox.write("parts/mixed.lines", "number 0.5\nfrobnicate this");
    let mut session = session(&sandbox);
    let mut document = Document::empty(sandbox.path("wall.ron"));
    let added = document.edit(&mut session, |edit| {
        let grain = edit.add_node("./parts/grain.mtlx")?;
        edit.set_output("height", &grain)?;
        Ok([grain, edit.add_node("./parts/mixed.lines")?])
    });
    assert_eq!(added.unwrap(), ["grain", "mixed"]);

    // Ungrouping is refused if it would change the output.
    for id in ["grain", "mixed"] {
        document
            .edit(&mut session, |edit| edit.ungroup(id))
            .unwrap();
    }
    assert_eq!(document.graph().nodes["line_2"].type_name, "(not imported)");
}

#[test]
fn a_host_can_replace_an_importer_but_not_the_reader_of_ron() {
    let sandbox = Sandbox::new();
    sandbox.write("a.mtlx", "number 0.5");
    sandbox.write("b.xml", GRAIN);
    sandbox.write("c.ron", "Graph(seed: 3)");
    let config = Config::default()
        .importer("MTLX", Lines)
        .importer(".xml", MaterialX::default())
        .importer("ron", Lines);
    let session = Session::new(config);
    assert_eq!(session.imported_extensions(), ["mtlx", "xml"]);
    let open = |file| session.open(sandbox.path(file)).unwrap();
    assert!(open("a.mtlx").outputs.contains_key("line_1"));
    assert!(open("b.xml").outputs.contains_key("height"));
    assert_eq!(open("c.ron").seed, 3);
}

#[test]
fn the_command_line_takes_a_materialx_document_as_a_type() {
    let sandbox = Sandbox::new();
    sandbox.write("lib/stone/grain.mtlx", GRAIN);
    for type_name in ["./lib/stone/grain.mtlx", "stone/grain"] {
        let graph = user_of(type_name).replace(r#"")}"#, r#"", values: {"gain": 0.5})}"#);
        sandbox.write("wall.ron", graph);
        sandbox.json("bake lib/stone/grain.mtlx --set gain=0.5 --size 16 -o out");
        sandbox.json("bake wall.ron --lib lib --size 16 -o out --depfile wall.d");
        sandbox.write("flat.ron", sandbox.run("flatten wall.ron --lib lib").stdout);
        sandbox.json("bake flat.ron --size 16 -o out");

        let expected = sandbox.read("out/grain_height.png");
        assert_eq!(sandbox.read("out/wall_height.png"), expected);
        assert_eq!(sandbox.read("out/flat_height.png"), expected);
        let depfile = String::from_utf8(sandbox.read("wall.d")).unwrap();
        assert!(depfile.contains("grain.mtlx"), "{depfile}");
    }
    let listed = sandbox.json("nodes --lib lib").to_string();
    assert!(listed.contains(r#""stone/grain""#));
}

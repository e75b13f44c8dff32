//! Project files, and the graphs below them.

use crate::completion::{assert_offers, choices};
use crate::editor::{CURSOR, Editor, codes, range_of};
use texgraph::{Config, DiskFiles, Project, Source};
use texgraph_lsp::Server;

const PROJECT: &str = r#"Project(
    libraries: ["nodes"],
    tokens: {"wear": 0.5},
    bakes: [(graph: "art/slab.ron", variants: {"damp": {"Rough": 0.1}})],
)"#;
const SLAB: &str = r#"Graph(
    inputs: {"Rough": Float(), "Cut": Choice(options: ["sawn", "split"])},
    variants: {"wet": {}},
    nodes: {"n": (type: "cracks", values: {"@Width": "wear"})},
    outputs: {"height": "n"},
)"#;

fn with_project(editor: Editor) -> Editor {
    editor.save("texgraph.ron", PROJECT);
    editor.save("art/slab.ron", SLAB);
    let cracks = r#"Graph(inputs: {"Width": Float()}, outputs: {"out": "$Width"})"#;
    editor.save("nodes/cracks.ron", cracks);
    editor
}

#[test]
fn a_graph_has_the_libraries_and_tokens_of_the_project_as_it_is_being_edited() {
    let mut editor = with_project(Editor::new());
    assert!(editor.check("art/slab.ron", SLAB).is_empty());
    let offers = editor.offers("art/slab.ron", &SLAB.replace("wear", "wear¦"));
    assert_eq!(offers, ["wear"]);

    editor.edit("texgraph.ron", &PROJECT.replace("wear", "tear"));
    editor.expect_codes("art/slab.ron", &["unknown-name"]);
    editor.check("texgraph.ron", PROJECT);

    // While the project is broken, its graphs say so and nothing else.
    let found = editor.check("texgraph.ron", "Project(libraries: [");
    assert_eq!(codes(&found), ["syntax"]);
    editor.expect_codes("art/slab.ron", &["syntax"]);

    let server = |_: &_| Server::new(Config::default()).without_projects();
    let found = with_project(Editor::with(server)).check("art/slab.ron", SLAB);
    assert_eq!(codes(&found), ["unknown-type"]);
}

#[test]
fn a_projects_mistakes_show_where_they_are_written() {
    let mut editor = with_project(Editor::new());
    assert!(editor.check("texgraph.ron", PROJECT).is_empty());
    for (right, wrong, code) in [
        ("libraries", "libaries", "unknown-field"),
        ("\"art/slab.ron\"", "\"art/slap.ron\"", "io"),
        ("\"Rough\"", "\"Ruff\"", "unknown-port"),
    ] {
        let text = PROJECT.replace(right, wrong);
        let found = editor.check("texgraph.ron", &text);
        assert_eq!(codes(&found), [code]);
        let line = &range_of(&text, wrong)["start"]["line"];
        assert_eq!(&found[0]["range"]["start"]["line"], line);
    }

    editor.edit("texgraph.ron", PROJECT);
    editor.edit("art/slab.ron", &SLAB.replace("cracks", "nope"));
    let found = editor.expect_codes("texgraph.ron", &["unknown-type"]);
    assert_eq!(found[0]["range"], range_of(PROJECT, "\"art/slab.ron\""));
}

#[test]
fn a_bake_is_completed_from_its_graph() {
    let mut editor = with_project(Editor::new());
    for (typed, wanted) in [
        (r#"preset: "¦"#, ["studio", "unreal"]),
        (r#"variants: {"wet": {"¦"#, ["Rough", "Cut"]),
        (r#"set: {"Cut": "¦"#, ["sawn", "split"]),
        (r#"out: "¦"#, ["art/", "nodes/"]),
        (r#"variants: ["¦"#, ["wet"; 2]),
        (r#"outputs: ["¦"#, ["height"; 2]),
    ] {
        let start = r#"Project(presets: {"studio": {}}, bakes: [(graph: "art/slab.ron", "#;
        let offers = editor.offers("texgraph.ron", &format!("{start}{typed}"));
        assert_offers(&offers, &wanted, &[], typed);
    }
    let text = PROJECT.replace("slab.ron", "¦slab.ron");
    let found = editor.ask_in("definition", "texgraph.ron", &text);
    assert_eq!(found["uri"], editor.uri("art/slab.ron"));
}

#[test]
fn the_fields_on_offer_are_those_that_texgraph_reads() {
    let mut editor = Editor::new();
    for record in [
        "Project(¦)",
        "Project(bakes: [(¦)])",
        r#"Project(bakes: [(mesh: (¦), graph: "a.ron")])"#,
        r#"Project(presets: {"p": {"a.png": (¦)}})"#,
    ] {
        let source = Source::new("", record.replace(CURSOR, "qqqqqqqq: 0"));
        let errors = Project::read(&source, &DiskFiles).unwrap_err();
        let mut offers = editor.offers("texgraph.ron", record);
        offers.sort();
        assert_eq!(offers, choices(errors[0].help().unwrap()), "{record}");
    }
}

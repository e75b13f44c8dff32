//! Saving, exporting, publishing, and files that change on disk.

use crate::user::User;
use egui::{Key, Modifiers, ViewportCommand, ViewportEvent, ViewportId};

const GREY: &str = r#"// A comment.
Graph(
    size: (8, 8),
    inputs: {"Level": Float(default: 0.5)},
    nodes: {
        "part": (type: "shade"),
        // From another studio.
        "mystery": (type: "their/node", wires: {"knob": "part"}, values: {"dial": Strange(1, 2)}),
    },
    outputs: {"roughness": "part", "height": "$Level"},
    subgraphs: {"shade": Graph(nodes: {"flat": (type: "expr", values: {"code": "0.2"})}, outputs: {"out": "flat"})},
)
"#;

#[test]
fn a_save_changes_only_what_was_edited() {
    let mut user = User::opening(GREY);
    assert!(user.sees("warning on mystery") && user.sees("input knob of mystery"));
    user.click("Level field");
    user.harness.event(egui::Event::Text("0.75".into()));
    user.control(Key::S);
    assert_eq!(user.on_disk(), GREY.replace("0.5", "0.75"));
}

#[test]
fn unsaved_work_is_not_dropped_without_asking() {
    let mut user = User::opening(GREY);
    user.fill("Level field", "0.75");
    user.harness
        .input_mut()
        .viewports
        .get_mut(&ViewportId::ROOT)
        .unwrap()
        .events
        .push(ViewportEvent::Close);
    user.harness.step();
    assert!(
        user.harness.output().viewport_output[&ViewportId::ROOT]
            .commands
            .contains(&ViewportCommand::CancelClose)
    );
    user.look();
    user.click("Cancel");
    assert!(user.text().contains("0.75"));

    user.control(Key::W);
    user.click("Save");
    assert!(user.on_disk().contains("0.75") && user.graph().nodes.is_empty());

    user.click("New graph");
    user.press(Modifiers::NONE, Key::Space);
    user.enter("perlin");
    user.control(Key::S);
    let path = user.path("new");
    user.name_the_file(&path);
    assert_eq!(
        std::fs::read_to_string(user.path("new.ron")).unwrap(),
        user.text()
    );
}

#[test]
fn a_file_that_changes_is_reloaded_unless_that_would_drop_work() {
    let mut user = User::opening(GREY);
    let (first, second) = (GREY.replace("0.5", "0.1"), GREY.replace("0.5", "0.9"));
    std::fs::write(user.path("graph.ron"), "Graph(nodes: {").unwrap();
    user.wait_until(|user| user.reads("graph.ron:1"));
    assert_eq!(user.text(), GREY);
    texgraph::save_file(user.path("graph.ron"), first.as_bytes()).unwrap();
    user.wait_until(|user| user.text() == first);

    user.fill("Level field", "0.75");
    texgraph::save_file(user.path("graph.ron"), second.as_bytes()).unwrap();
    user.control(Key::S);
    assert_eq!(user.on_disk(), second);
    user.click("Reload");
    assert_eq!(user.text(), second);
}

#[test]
fn a_published_sub_graph_is_read_only_and_watched() {
    let mut user = User::opening(GREY);
    user.click("Tiled");
    user.click("node part");
    user.click("Publish…");
    user.click("Publish");
    assert!(user.graph().subgraphs.is_empty());
    assert_eq!(user.picture()[0].r(), 51);

    let before = user.text();
    user.double_click("node part");
    user.click("node flat");
    user.press(Modifiers::NONE, Key::Delete);
    assert!(user.reads("read-only") && user.sees("node flat") && user.text() == before);

    let published = user.path("library/shade.ron");
    std::fs::write(
        &published,
        std::fs::read_to_string(&published)
            .unwrap()
            .replace("0.2", "0.8"),
    )
    .unwrap();
    user.wait_until(|user| {
        user.harness
            .state()
            .preview()
            .is_some_and(|picture| picture.pixels[0].r() == 204)
    });
}

#[test]
fn an_export_writes_what_a_bake_with_that_preset_does() {
    let mut user = User::opening(GREY);
    user.control(Key::E);
    user.click("unreal");
    user.click("Export");
    user.wait_until(|user| user.reads("Exported"));

    let mut session = texgraph::Session::default();
    let compiled = session.compile(user.graph(), &texgraph::Options::default());
    let export =
        texgraph::Export::new(user.path("baked"), "graph").preset(texgraph::Preset::Unreal);
    session.bake(&compiled, &export).unwrap();
    for name in ["graph_orm.png", "graph_height.png"] {
        let [exported, baked] =
            ["out", "baked"].map(|folder| std::fs::read(user.path(folder).join(name)).unwrap());
        assert_eq!(exported, baked);
    }
}

#[test]
fn an_export_goes_to_the_folder_that_was_browsed_to() {
    let mut user = User::opening(GREY);
    user.control(Key::E);
    user.click("Browse…");
    user.wait_until(|user| user.reads("🗀 library"));
    user.click("🗀 library");
    user.click("Choose");
    user.click("Export");
    user.wait_until(|user| user.reads("Exported"));
    assert!(user.path("library/graph_height.png").is_file());
}

#[test]
fn the_project_above_a_graph_gives_it_types_tokens_and_presets() {
    let mut user = User::opening(
        r#"Graph(
            size: 8,
            inputs: {"Lift": Float()},
            variants: {"raised": {"Lift": 1}},
            nodes: {"part": (type: "shade", values: {"@Level": "wear"})},
            outputs: {"roughness": "part", "height": "$Lift"},
        )"#,
    );
    assert!(user.sees("error on part"));
    let shade = r#"Graph(inputs: {"Level": Float()}, outputs: {"out": "$Level"})"#;
    texgraph::save_file(user.path("nodes/shade.ron"), shade.as_bytes()).unwrap();
    let project = r#"Project(
        libraries: ["nodes"],
        tokens: {"wear": 0.25},
        presets: {"studio": {"{name}_{variant}_{size}.exr": (texel: "roughness + height")}},
    )"#;
    texgraph::save_file(user.path("texgraph.ron"), project.as_bytes()).unwrap();
    user.wait_until(|user| !user.sees("error on part"));

    // A slip in the project is shown, and its last good state stands.
    texgraph::save_file(user.path("texgraph.ron"), b"Project(").unwrap();
    user.wait_until(|user| user.reads("texgraph.ron:1"));
    user.control(Key::E);
    user.click("studio");
    user.click("raised");
    user.wait_until(|user| user.reads("graph_raised_8.exr"));
    user.click("Export");
    user.wait_until(|user| user.reads("Exported"));
    let bytes = std::fs::read(user.path("out/graph_raised_8.exr")).unwrap();
    let picture = texgraph::decode_picture(&bytes, "sum.exr").unwrap();
    assert_eq!(picture.image().texel(0, 0).unwrap()[0], 1.25);
}

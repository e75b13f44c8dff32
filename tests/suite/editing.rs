//! Edits: what they keep, what they refuse, and taking them back.

use crate::command::Sandbox;
use crate::random_graphs::Model;
use std::sync::Arc;
use texgraph::resolve::{Answers, Claim, SubGraphScope, SubGraphValues};
use texgraph::{
    Backend, Code, Config, Diagnostic, Document, Edit, Image, Name, Options, Port, Session,
};
use texgraph_tests::{Random, bake, parse, repository, session};

fn open(text: &str) -> Document {
    Document::new(&Session::default(), parse(text)).unwrap()
}

fn look(session: &mut Session, document: &Document) -> Vec<Arc<Image>> {
    bake(
        session,
        document.graph().clone(),
        &Options::default().size([12, 8]),
    )
}

/// Enters the file's graph or a random sub-graph, and gives its ids.
fn enter_any(edit: &mut Edit, random: &mut Random) -> Result<Vec<Name>, Diagnostic> {
    let names: Vec<Option<Name>> = edit
        .graph()
        .subgraphs
        .keys()
        .cloned()
        .map(Some)
        .chain([None, None])
        .collect();
    Ok(edit
        .enter(random.pick(&names).as_deref())?
        .graph()
        .nodes
        .keys()
        .cloned()
        .collect())
}

#[test]
fn random_edits_and_their_undos_restore_the_file_byte_for_byte() {
    let mut session = session(Backend::Cpu);
    let mut made = 0;
    for seed in 0..60 {
        let random = &mut Random(seed);
        let original = Model::new(random)
            .text()
            .replace('\n', ["\n", "\r\n"][seed as usize % 2]);
        let mut document = open(&original);
        let mut texts = vec![original];
        for step in 0..12 {
            let mut model = None;
            let change = |edit: &mut Edit| {
                let ids = [enter_any(edit, random)?, vec!["absent".into()]].concat();
                let id = random.pick(&ids);
                let other = random.pick(&ids);
                match random.below(11) {
                    0 => edit
                        .add_node(random.pick(&["noise/perlin", "value", "g0"]))
                        .map(drop),
                    1 => edit.remove_node(&id),
                    2 => edit.rename_node(&id, &format!("é \"{step}\"")),
                    3 => edit.connect(&other, &id, "a"),
                    4 => edit.disconnect(&id, "b"),
                    5 => edit.set_value(&id, random.pick(&["b", "=a", "seed"]), random.unit()),
                    6 => edit.remove_value(&id, "seed"),
                    7 => edit
                        .node_mut(&id)
                        .map(|node| (node.at, node.bypass) = (Some([1.5, -2.0]), !node.bypass)),
                    8 => edit.expose(&id, "b", &format!("Knob{step}")),
                    9 => edit.group(&[id, other], "group").map(drop),
                    _ => edit.ungroup(&id).map(drop),
                }?;
                model = Some(edit.enter(None)?.graph().clone());
                Ok(())
            };
            if document.edit(&mut session, change).is_ok()
                && texts.last().unwrap() != document.text()
            {
                // The spliced text must mean what the edited model does.
                let [mut model, mut read] = [model.unwrap(), parse(document.text())];
                (model.span, read.span) = Default::default();
                assert_eq!(model.to_ron(), read.to_ron(), "seed {seed}, step {step}");
                assert!(seed % 2 == 0 || !document.text().replace("\r\n", "").contains('\n'));
                texts.push(document.text().into());
                made += 1;
            }
            assert_eq!(document.text(), texts.last().unwrap());
        }
        for text in texts.iter().rev().skip(1) {
            assert!(document.undo() && document.text() == text);
        }
        assert!(!document.can_undo() && !document.is_modified());
        while document.redo() {}
        assert_eq!(document.text(), texts.last().unwrap());
    }
    assert!(made > 300);
}

#[test]
fn grouping_ungrouping_and_renaming_keep_the_images() {
    let mut session = session(Backend::Cpu);
    let models = (0..120).map(|seed| Model::new(&mut Random(seed)).text());
    let examples = std::fs::read_dir(repository("examples"))
        .unwrap()
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    let mut made = [0; 3];
    let mut refused = [0; 3];
    for (seed, text) in models.chain(examples).enumerate() {
        let random = &mut Random(seed as u64);
        let mut document = open(&text);
        let before = look(&mut session, &document);
        for step in 0..6 {
            let change = |edit: &mut Edit| {
                let mut ids = enter_any(edit, random)?;
                match step % 3 {
                    0 => {
                        let first = random.below(ids.len().max(1));
                        let count = 1 + random.below(4);
                        edit.group(
                            &ids.into_iter().skip(first).take(count).collect::<Vec<_>>(),
                            "group",
                        )
                        .map(drop)
                    }
                    1 => {
                        ids.retain(|id| {
                            !edit.graph().nodes[id].bypass
                                && edit.graph().nodes[id].type_name.starts_with('g')
                        });
                        if ids.is_empty() {
                            Ok(())
                        } else {
                            edit.ungroup(&random.pick(&ids)).map(drop)
                        }
                    }
                    _ if edit.graph().inputs.is_empty() => Ok(()),
                    _ => edit.rename_input(
                        &random.pick(&edit.graph().inputs).name,
                        &format!("Größe{step}"),
                    ),
                }
            };
            match document.edit(&mut session, change) {
                Ok(()) => made[step % 3] += 1,
                Err(error) => {
                    // Only the rules refuse these. The comparison of keys behind them should never have to.
                    assert!(
                        error.code() == Code::REFUSED_EDIT
                            && (seed >= 120 || !error.message().contains("would change")),
                        "{error}\n{}",
                        document.text()
                    );
                    refused[step % 3] += 1;
                }
            }
            assert!(
                look(&mut session, &document) == before,
                "seed {seed}, step {step}\n{}",
                document.text()
            );
        }
    }
    assert!(
        (0..3).all(|kind| made[kind] > 5 * refused[kind]),
        "{made:?} made, {refused:?} refused"
    );
}

#[test]
fn grouping_and_ungrouping_write_what_an_author_would() {
    let text = r#"Graph(
    inputs: {"Wear": Float(default: 0.5), "Unused": Float()},
    nodes: {
        "noise": (type: "noise/perlin", values: {"seed": 3}),
        "soft": (type: "filter/blur", wires: {"in": "noise"}, values: {"=radius": "Wear * 0.1"}),
    },
    outputs: {"height": "soft"},
)"#;
    let mut session = Session::default();
    let mut document = open(text);
    let id = document
        .edit(&mut session, |edit| edit.group(&["noise", "soft"], "worn"))
        .unwrap();
    assert_eq!(
        document.graph().subgraphs["worn"]
            .inputs
            .iter()
            .map(|port| port.name.as_str())
            .collect::<Vec<_>>(),
        ["Wear"]
    );
    let retune = |edit: &mut Edit| {
        edit.disconnect(&id, "Wear")?;
        edit.set_value(&id, "=Wear", "Wear + 1")?;
        edit.set_value(&id, "seed", 2)?;
        edit.ungroup(&id)
    };
    document.edit(&mut session, retune).unwrap();
    let nodes = &document.graph().nodes;
    assert_eq!(
        [
            &nodes["noise"].values["seed"],
            &nodes["soft"].values["=radius"]
        ]
        .map(ToString::to_string),
        ["[2, 3]", "\"(Wear + 1) * 0.1\""]
    );
    assert!(document.graph().subgraphs.is_empty());
}

#[test]
fn comments_in_keys_survive_renaming_and_swallow_nothing_in_ungrouping() {
    let text = r#"Graph(
    inputs: {"Wear": Float(default: 0.5)},
    subgraphs: {"worn": Graph(
        inputs: {"Steps": Int(default: 1, min: 0, max: 4)},
        nodes: {"v": (type: "value", values: {"=in": "// Steps\nSteps / 8 // an eighth"})},
        outputs: {"out": "v"},
    )},
    nodes: {"w": (type: "worn", values: {"=Steps": "// Wear\nif !Wear { 1 } else { Wear * 6 } // six"})},
    outputs: {"height": "w"},
)"#;
    let mut session = Session::default();
    let mut document = open(text);
    let level = |session: &mut Session, document: &Document| {
        look(session, document)[0].texel(0, 0).unwrap()[0]
    };
    assert_eq!(level(&mut session, &document), 0.375);

    document
        .edit(&mut session, |edit| edit.rename_input("Wear", "Age"))
        .unwrap();
    assert_eq!(
        document.graph().nodes["w"].values["=Steps"].as_text(),
        Some("// Wear\nif !Age { 1 } else { Age * 6 } // six")
    );

    document
        .edit(&mut session, |edit| edit.ungroup("w"))
        .unwrap();
    assert!(document.graph().subgraphs.is_empty());
    assert_eq!(level(&mut session, &document), 0.375);
}

/// Its answer depends on its scope in a way that it cannot name.
struct Secretive;

impl SubGraphValues for Secretive {
    fn claims(&self, port: &Port, key: &str) -> bool {
        key.strip_prefix("?") == Some(&port.name)
    }

    fn resolve(&mut self, _scope: &SubGraphScope, _claims: &[Claim]) -> Answers {
        Answers::default()
    }
}

#[test]
fn an_edit_that_cannot_carry_a_key_over_is_refused_and_names_it() {
    let text = r#"Graph(inputs: {"A": Float}, outputs: {"a": "odd", "b": "bound", "c": "drawn"}, nodes: {
        "odd": (type: "value", values: {"?in": 1}), "bound": (type: "value", values: {"=in": "let k = 2; A * k"}), "drawn": (type: "inner", values: {"~v": (0, 1)})},
        subgraphs: {"inner": Graph(inputs: {"v": Float}, nodes: {"n": (type: "value", values: {"=in": "v"})}, outputs: {"out": "n"})})"#;
    let mut session = Session::new(Config::default().resolver(Secretive));
    let mut document = open(text);
    let mut refusal = |change: fn(&mut Edit) -> Result<(), Diagnostic>| {
        document
            .edit(&mut session, change)
            .unwrap_err()
            .message()
            .to_owned()
    };
    assert!(refusal(|edit| edit.group(&["odd"], "g").map(drop)).contains("`?in`"));
    assert!(
        refusal(|edit| edit
            .remove_node("odd")
            .and_then(|()| edit.rename_input("A", "k")))
        .contains("`=in`")
    );
    assert!(refusal(|edit| edit.enter(Some("inner"))?.rename_input("v", "w")).contains("`~v`"));
    assert!(refusal(|edit| edit.ungroup("drawn").map(drop)).contains("`=in`"));
    assert!(document.text() == text && !document.can_undo());
}

#[test]
fn wires_are_checked_and_random_nodes_get_unused_seeds() {
    let mut session = Session::default();
    let mut document = Document::empty("g.ron");
    let types = [
        "noise/perlin",
        "noise/perlin",
        "color/gradient_map",
        "filter/blur",
    ];
    let ids = document
        .edit(&mut session, |edit| {
            types
                .iter()
                .map(|name| edit.add_node(name))
                .collect::<Result<Vec<_>, _>>()
        })
        .unwrap();
    let seeds: Vec<_> = ids
        .iter()
        .map(|id| {
            document.graph().nodes[id]
                .values
                .get("seed")
                .and_then(|seed| seed.as_integer())
        })
        .collect();
    assert_eq!(seeds, [Some(1), Some(2), None, None]);
    document
        .edit(&mut session, |edit| edit.connect("perlin", "blur", "in"))
        .unwrap();
    let wires = [
        ("blur", "gradient_map", "in"),
        ("gradient_map", "perlin", "persistence"),
        ("perlin_2", "blur", "radius"),
        ("blur", "perlin", "uv"),
    ];
    let verdicts = wires.map(|(source, node, port)| {
        document
            .check_wire(&mut session, None, source, node, port)
            .map_err(|error| error.code().as_str())
    });
    assert_eq!(
        verdicts,
        [
            Ok(()),
            Err("wrong-kind"),
            Err("needs-constant"),
            Err("cycle")
        ]
    );
}

#[test]
fn publishing_pasting_and_saving_elsewhere_keep_paths_and_types_right() {
    let sandbox = Sandbox::new();
    sandbox
        .write("art/a.bmp", crate::pictures::grey_bmp([2, 1], &[0, 200]))
        .write("lib/keep.txt", "");
    sandbox.write(
        "art/part.ron",
        r#"Graph(inputs: {"in": Float}, nodes: {"k": (type: "k", wires: {"in": "$in"})}, outputs: {"out": "k"},
        kernels: {"k": Kernel(inputs: {"in": Float}, outputs: {"out": Float}, body: "out = in * 0.5;")})"#,
    );
    sandbox.write("art/g.ron", r#"Graph(nodes: {"n": (type: "stone/photo")}, outputs: {"out": "n"},
        subgraphs: {"stone/photo": Graph(outputs: {"out": "k"}, nodes: {"photo": (type: "source/bitmap", values: {"file": "a.bmp"}),
            "part": (type: "./part.ron", wires: {"in": "photo.grey"}), "k": (type: "k", wires: {"in": "part"})})},
        kernels: {"k": Kernel(inputs: {"in": Float}, outputs: {"out": Float}, body: "out = in + 0.25;")})"#);
    let mut session = Session::new(Config::default().library(sandbox.path("lib")));
    let mut document =
        Document::new(&session, session.open(sandbox.path("art/g.ron")).unwrap()).unwrap();
    let before = look(&mut session, &document);
    let copied = document.copy(None, &["n"]);

    let mut other = Document::empty(sandbox.path("other.ron"));
    let paste_and_spread = |edit: &mut Edit| {
        let id = edit.paste(&copied)?.remove(0);
        edit.set_output("out", &id)?;
        edit.ungroup(&id)?;
        edit.ungroup("part")
    };
    other.edit(&mut session, paste_and_spread).unwrap();
    other
        .save_as(&session, sandbox.path("deep/er/moved.ron"))
        .unwrap();
    document
        .edit(&mut session, |edit| {
            edit.publish("stone/photo", sandbox.path("lib"))
        })
        .unwrap();
    assert!(document.graph().subgraphs.is_empty() && document.is_modified());
    document.save().unwrap();
    for file in ["art/g.ron", "lib/stone/photo.ron", "deep/er/moved.ron"] {
        let reopened = Document::new(&session, session.open(sandbox.path(file)).unwrap()).unwrap();
        assert!(
            look(&mut session, &reopened) == before
                && !reopened.text().contains(sandbox.path("").to_str().unwrap()),
            "{}",
            reopened.text()
        );
    }
    // However often a path has moved, it takes the shortest way.
    for (file, path) in [
        ("lib/stone/photo.ron", "../../art/a.bmp"),
        ("deep/er/moved.ron", "../../art/a.bmp"),
    ] {
        let text = String::from_utf8(sandbox.read(file)).unwrap();
        assert!(text.contains(&format!("\"file\": \"{path}\"")), "{text}");
    }
}

#[test]
#[cfg(unix)]
fn saving_to_a_new_folder_behind_a_link_keeps_paths_right() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "part.ron",
        r#"Graph(nodes: {"n": (type: "value")}, outputs: {"out": "n"})"#,
    );
    sandbox.write(
        "g.ron",
        r#"Graph(nodes: {"n": (type: "./part.ron")}, outputs: {"out": "n"})"#,
    );
    sandbox.write("far/away/keep.txt", "");
    std::os::unix::fs::symlink(sandbox.path("far/away"), sandbox.path("link")).unwrap();
    let session = Session::default();
    let mut document =
        Document::new(&session, session.open(sandbox.path("g.ron")).unwrap()).unwrap();
    document
        .save_as(&session, sandbox.path("link/new/g.ron"))
        .unwrap();
    assert_eq!(document.graph().nodes["n"].type_name, "../../../part.ron");
}

#[test]
#[cfg(unix)]
fn a_moved_path_keeps_the_links_that_it_enters_and_follows_those_that_it_leaves() {
    let sandbox = Sandbox::new();
    sandbox
        .write("far/away/keep.txt", "")
        .write("art/keep.txt", "");
    std::os::unix::fs::symlink(sandbox.path("far/away"), sandbox.path("art/link")).unwrap();
    let session = Session::default();
    let paths = [
        ("link/a.png", "../art/link/a.png"),
        ("link/../a.png", "../far/a.png"),
        ("/a.png", "/a.png"),
    ];
    for (written, moved) in paths
        .into_iter()
        .chain([("../new/a.png", "a.png"), ("meshmap:ao", "meshmap:ao")])
    {
        let text = format!(
            r#"Graph(nodes: {{"n": (type: "source/bitmap", values: {{"file": "{written}"}})}})"#
        );
        let mut document = Document::new(
            &session,
            session
                .open(sandbox.write("art/g.ron", text).path("art/g.ron"))
                .unwrap(),
        )
        .unwrap();
        document
            .save_as(&session, sandbox.path("new/g.ron"))
            .unwrap();
        assert_eq!(
            document.graph().nodes["n"].values["file"].as_text(),
            Some(moved)
        );
    }
}

//! What the command line adds to the library's words: its flags, and a doc's first sentence.

use crate::command::{Sandbox, report};

/// The help of the one diagnostic of a graph with this node, which the text must show too.
fn help_for(node: &str) -> String {
    let sandbox = Sandbox::new();
    let graph = format!(r#"Graph(nodes: {{"n": {node}}}, outputs: {{"height": "n"}})"#);
    sandbox.write("g.ron", graph);
    let (_, json) = report(&sandbox.run("check g.ron --json"));
    let help = json["diagnostics"][0]["help"].as_str().unwrap();
    let text = String::from_utf8(sandbox.run("check g.ron").stderr).unwrap();
    assert!(text.contains(help), "{text}");
    help.into()
}

#[test]
fn help_names_the_flag_that_mends_an_error() {
    let unknown_type = help_for(r#"(type: "zzqqzzqq/xxjjxxjj")"#);
    assert!(unknown_type.contains("`--lib`"), "{unknown_type}");
    assert!(unknown_type.contains("`texgraph nodes`"), "{unknown_type}");

    let mesh_map = help_for(r#"(type: "source/bitmap", values: {"file": "meshmap:ao"})"#);
    assert!(mesh_map.contains("`--input meshmap:ao=FILE`"), "{mesh_map}");

    let token = help_for(r#"(type: "filter/blur", values: {"@radius": "soft"})"#);
    assert!(token.contains("`--tokens FILE`"), "{token}");
}

#[test]
fn help_names_no_flag_where_none_would_mend_the_error() {
    for node in [
        r#"(type: "noise/perlim")"#,
        r#"(type: "./absent.ron")"#,
        r#"(type: "absent.ron")"#,
        r#"(type: "source/bitmap", values: {"file": "absent.png"})"#,
    ] {
        let help = help_for(node);
        assert!(!help.contains("--"), "{node}: {help}");
    }
}

#[test]
fn explanations_name_flags_and_commands() {
    let sandbox = Sandbox::new();
    for (code, words) in [
        ("unknown-type", "`--lib`"),
        ("unknown-port", "`texgraph nodes TYPE`"),
        ("unknown-output", "`texgraph info FILE`"),
        ("missing-image", "`--input meshmap:NAME=FILE`"),
        ("backend", "`--backend cpu`"),
    ] {
        let json = sandbox.json(&format!("explain {code}"));
        let explanation = json["codes"][0]["explanation"].as_str().unwrap();
        assert_eq!(explanation.matches(words).count(), 1, "{explanation}");
    }
}

#[test]
fn the_list_of_nodes_shows_whole_first_sentences() {
    let docs = [
        ("Luminance, by Rec. 709.", " More."),
        ("A mask, e.g. Moss.", " 0 picks none."),
        ("Grain (after J. Blinn) along X.", "\\nMore."),
        ("Reads `a. B` as one name.", " More."),
        ("Takes 3 mm. or less.", ""),
    ];
    let sandbox = Sandbox::new();
    for (number, (first, rest)) in docs.iter().enumerate() {
        let graph = format!(r#"Graph(doc: "{first}{rest}")"#);
        sandbox.write(&format!("lib/own_{number}.ron"), graph);
    }
    let list = String::from_utf8(sandbox.run("nodes --lib lib").stdout).unwrap();
    for (number, (first, _)) in docs.iter().enumerate() {
        let name = format!("own_{number}");
        let shown = list.lines().find_map(|line| line.strip_prefix(&name));
        assert_eq!(shown.map(str::trim), Some(*first));
    }
}

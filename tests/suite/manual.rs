//! The manual's examples work, and its links lead somewhere.

use crate::command::Sandbox;
use texgraph::{Code, Config, Kernel, Options, Session, Source};
use texgraph_tests::{images, parse, repository};

/// The fenced blocks of a page that are in a language.
pub(crate) fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository(page)).unwrap();
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .map(String::from)
        .collect()
}

/// The file that a block stands for, if its first line is a comment such as `// slab.ron`.
fn file_name(block: &str) -> Option<&str> {
    let name = block.lines().next()?.strip_prefix("// ")?;
    (name.ends_with(".ron") && !name.contains(' ')).then_some(name)
}

fn pages() -> Vec<String> {
    let names = std::fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names
        .filter(|name| name.ends_with(".md"))
        .map(|name| format!("docs/{name}"))
        .chain(["README.md", "CONTRIBUTING.md"].map(String::from))
        .collect()
}

#[test]
fn every_graph_and_kernel_bakes_with_no_diagnostics() {
    let mut count = 0;
    for (page, text) in pages().iter().flat_map(|page| {
        blocks(page, "ron")
            .into_iter()
            .map(move |text| (page, text))
    }) {
        // The page's console session bakes it.
        if file_name(&text).is_some() {
            continue;
        }
        let (mut session, graph) = match Kernel::read(&Source::new(page, text.as_str())) {
            Ok(kernel) => (
                Session::new(Config::default().kernel("k", kernel)),
                parse(r#"Graph(nodes: {"n": (type: "k")}, outputs: {"out": "n"})"#),
            ),
            Err(_) => (Session::default(), parse(&text)),
        };
        let compiled = session.compile(graph, &Options::default().longer_side(16));
        assert_eq!(compiled.diagnostics(), [], "{page}");
        count += images(&session, &compiled).len();
    }
    assert!(count > 5);
}

/// A block marked `console` is run line by line, and what it shows after a command must be in what that prints.
#[test]
fn every_console_session_runs() {
    for page in pages() {
        let sandbox = Sandbox::new();
        std::fs::copy(repository("props/barrel.obj"), sandbox.path("barrel.obj")).unwrap();
        for block in blocks(&page, "ron") {
            if let Some(name) = file_name(&block) {
                sandbox.write(name, &block);
            }
        }
        for command in blocks(&page, "console")
            .iter()
            .flat_map(|block| block.split("$ texgraph ").skip(1))
        {
            let mut lines = command.lines();
            let line = lines.next().unwrap().split(" #").next().unwrap().trim_end();
            let output = sandbox.run(line);
            let printed = String::from_utf8([output.stdout, output.stderr].concat())
                .unwrap()
                .replace(std::path::MAIN_SEPARATOR, "/");
            assert!(
                output.status.success() || command.contains("error["),
                "{page}: {line}: {printed}"
            );
            for shown in lines {
                assert!(
                    printed.contains(shown.trim_end_matches('…').trim()),
                    "{page}: {line}: {shown}\n{printed}"
                )
            }
        }
    }
}

#[test]
fn rust_blocks_are_taken_from_tested_examples() {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let files = std::fs::read_dir(repository("texgraph/examples"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([repository("cli/src/lib.rs")]);
    let tested: String = files
        .map(|path| squeezed(&std::fs::read_to_string(path).unwrap().replace("//!", "")))
        .collect();
    // The pages on expressions are themselves doctests of their crate.
    for page in pages()
        .iter()
        .filter(|page| !page.starts_with("docs/expression"))
    {
        for block in blocks(page, "rust").iter() {
            assert!(tested.contains(&squeezed(block)), "{page}:\n{block}");
        }
    }
}

#[test]
fn links_lead_to_files_and_every_code_is_listed() {
    for page in pages() {
        let text = std::fs::read_to_string(repository(&page)).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|link| !link.contains("://"));
        for link in links {
            assert!(
                repository(&page).parent().unwrap().join(link).exists(),
                "{page}: {link}"
            )
        }
    }
    let page = std::fs::read_to_string(repository("docs/diagnostics.md")).unwrap();
    for code in Code::ALL.iter() {
        assert!(page.contains(&format!("`{code}`")), "{code}");
    }
}

#[test]
fn the_walk_through_a_bake_names_real_functions() {
    let page = std::fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let (_, section) = page.split_once("## A walk through one bake").unwrap();
    let (walk, _) = section.split_once("\n## ").unwrap();
    let mut count = 0;
    for link in walk.split("[`").skip(1) {
        let (name, rest) = link.split_once("`](../").unwrap();
        let (file, _) = rest.split_once(')').unwrap();
        let function = name.rsplit("::").next().unwrap();
        let source = std::fs::read_to_string(repository(file)).unwrap();
        let is_there = ["(", "<"].map(|next| source.contains(&format!("fn {function}{next}")));
        assert!(is_there.contains(&true), "{file} has no `{name}`");
        count += 1;
    }
    assert!(count > 10);
}

//! A file format of a host's own. Each line of a `.steps` file is a node that reads the line
//! before it, and the last is the output.

use texgraph::import::{ForeignFile, Importer};
use texgraph::{
    Code, Config, Diagnostic, Graph, Kind, MemoryFiles, Name, Node, Options, Ron, Session, Target,
};

struct Steps;

impl Importer for Steps {
    fn import(&self, file: &ForeignFile) -> Result<Graph, Diagnostic> {
        let source = file.source()?;
        // Whatever is made from such a name knows its line and column.
        let name = |slice| Name::of_slice(&source, slice);

        let mut graph = Graph::default();
        for line in source.text().lines() {
            let mut words = line.split_whitespace();
            let Some(type_name) = words.next().map(name) else {
                continue;
            };
            let id = format!("step_{}", graph.nodes.len() + 1);
            let id = Name::new(id, type_name.span().clone());
            let mut node = Node::new(type_name);
            for word in words {
                let Some((port, text)) = word.split_once('=') else {
                    let error = Diagnostic::error(Code::SYNTAX, "expected `port=value`");
                    return Err(error.at(name(word).span().clone()));
                };
                let value = Ron::from_typed(text, Kind::Any).at(name(text).span().clone());
                node = node.with_value(name(port), value);
            }
            if let Some(previous) = graph.outputs.insert("out".into(), id.clone()) {
                node = node.with_wire("in", previous);
            }
            graph.nodes.insert(id, node);
        }
        Ok(graph)
    }
}

const RAMP: &str = "
expr code=x
expr code=in*gain gain=2
";

const WALL: &str = r#"Graph(
    size: (4, 1),
    nodes: {"ramp": (type: "./ramp.steps")},
    outputs: {"height": "ramp"},
)"#;

/// The texels of a graph that uses these steps as a node, or its first diagnostic.
fn wall_with(steps: &str) -> Result<Vec<f32>, Diagnostic> {
    let files = MemoryFiles::default();
    files.insert("ramp.steps", steps);
    files.insert("wall.ron", WALL);
    let mut session = Session::new(Config::default().files(files).importer("steps", Steps));

    let compiled = session.compile(session.open("wall.ron")?, &Options::default());
    if let Some(diagnostic) = compiled.diagnostics().first() {
        return Err(diagnostic.clone());
    }
    let rendered = session.render(&compiled, &[Target::output("height")])?;
    Ok(rendered.image(0)?.planes().flatten().copied().collect())
}

fn main() -> Result<(), Diagnostic> {
    println!("{:?}", wall_with(RAMP)?);
    Ok(())
}

#[test]
fn the_steps_are_a_node() {
    assert_eq!(wall_with(RAMP).unwrap(), [0.25, 0.75, 1.25, 1.75]);
}

#[test]
fn errors_point_into_the_steps_and_blame_the_node() {
    for (steps, code, span) in [
        ("expr code=x\nexpr code", Code::SYNTAX, "ramp.steps:2:6"),
        ("\n  noise/perlni", Code::UNKNOWN_TYPE, "ramp.steps:2:3"),
        (
            "noise/perlin ocatves=2",
            Code::UNKNOWN_PORT,
            "ramp.steps:1:14",
        ),
        (
            "noise/perlin octaves=many",
            Code::WRONG_KIND,
            "ramp.steps:1:22",
        ),
    ] {
        let error = wall_with(steps).unwrap_err();
        assert_eq!(error.code(), code, "{error}");
        assert_eq!(error.span().to_string(), span);
        assert_eq!(error.node(), Some("ramp"));
    }
}

//! A resolver that lets authors write lengths in centimetres: `"cm:mortar": 1.5`.

use texgraph::resolve::{Answers, Claim, SubGraphScope, SubGraphValues};
use texgraph::{Code, Config, Diagnostic, Graph, Name, Options, Port, Ron, Session, Unit, Value};

#[derive(Default)]
struct Centimetres {
    /// How wide the whole image is, if the author's graph says.
    width: Option<f64>,
}

impl SubGraphValues for Centimetres {
    fn prepare(&mut self, authored: &Graph) -> Vec<Diagnostic> {
        self.width = authored
            .meta
            .as_ref()
            .and_then(|meta| meta.get("width_cm"))
            .and_then(Ron::as_number);
        Vec::new()
    }

    fn claims(&self, port: &Port, key: &str) -> bool {
        port.unit == Some(Unit::Length) && key.strip_prefix("cm:") == Some(&port.name)
    }

    fn resolve(&mut self, _scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        let mut answers = Answers::default();
        for claim in claims {
            match (claim.value().as_number(), self.width) {
                (Some(length), Some(width)) => {
                    answers.set(&claim.port().name, (length / width) as f32)
                }
                (None, _) => answers.report(
                    claim,
                    Diagnostic::error(Code::WRONG_KIND, "this takes a number"),
                ),
                (_, None) => answers.report(
                    claim,
                    Diagnostic::error(
                        Code::new("no-width"),
                        "centimetres mean nothing without the image's width",
                    )
                    .with_help("give the graph `meta: (width_cm: 200)`"),
                ),
            }
        }
        answers
    }

    fn reads(&self, _claim: &Claim) -> Option<Vec<Name>> {
        Some(Vec::new())
    }
}

const WALL: &str = r#"Graph(
    meta: (width_cm: 200),
    nodes: {"wall": (type: "courses")},
    outputs: {"height": "wall"},
    subgraphs: {"courses": Graph(
        nodes: {"bricks": (type: "pattern/bricks", values: {"cm:mortar": 1.5})},
        outputs: {"out": "bricks"},
    )},
)"#;

fn main() -> Result<(), Diagnostic> {
    let mut session = Session::new(Config::default().resolver(Centimetres::default()));
    let compiled = session.compile(Graph::parse(WALL)?, &Options::default());
    let inputs = compiled
        .node(&["wall", "bricks"])
        .map(|node| node.inputs)
        .unwrap_or_default();
    let mortar = inputs
        .into_iter()
        .find(|(port, _)| port.name == "mortar")
        .and_then(|(_, view)| view.value);
    assert_eq!(mortar, Some(Value::Float(0.0075)));

    let compiled = session.compile(
        Graph::parse(&WALL.replace("width_cm", "depth_cm"))?,
        &Options::default(),
    );
    assert_eq!(compiled.diagnostics()[0].node(), Some("wall"));
    println!("{}", compiled.diagnostics()[0]);
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}

//! Flattens a graph with no session and no compiler, under a resolver that checks the result.

use std::sync::Arc;
use texgraph::flatten::{
    FlatDiagnostic, FlattenOptions, Flattened, Library, TypeSearch, Work, flatten,
};
use texgraph::resolve::{Answers, Chain, Claim, Expressions, SubGraphScope, SubGraphValues};
use texgraph::{Code, Diagnostic, DiskFiles, Graph, Port};

/// Warns of the first blur past a budget. It claims no key.
struct BlurBudget(usize);

impl SubGraphValues for BlurBudget {
    fn claims(&self, _port: &Port, _key: &str) -> bool {
        false
    }

    fn resolve(&mut self, _scope: &SubGraphScope, _claims: &[Claim]) -> Answers {
        Answers::default()
    }

    fn finish(&mut self, flattened: &Flattened) -> Vec<FlatDiagnostic> {
        let mut blurs = flattened.graph.iter().filter(
            |(_, node)| matches!(&node.work, Work::Primitive(own) if own.name == "filter/blur"),
        );
        let Some((first_too_many, _)) = blurs.nth(self.0) else {
            return Vec::new();
        };
        vec![FlatDiagnostic {
            node: Some(first_too_many),
            diagnostic: Diagnostic::warning(Code::new("budget"), "this is one blur too many"),
        }]
    }
}

const CORAL: &str = r#"Graph(
    inputs: {"Age": Int(default: 10)},
    nodes: {"coral": (type: "pattern/reaction_diffusion", values: {"=steps": "2 * Age"})},
    outputs: {"height": "coral"},
)"#;

fn main() -> Result<(), Diagnostic> {
    let graph = Arc::new(Graph::parse(CORAL)?);
    let library = Library::default();
    let mut types = TypeSearch::new(&library, &DiskFiles);
    let mut resolvers = Chain::default()
        .with(Expressions::default())
        .with(BlurBudget(16));
    let options = FlattenOptions::default().set("Age", 5.into());
    let flattened = flatten(&graph, &mut types, &mut resolvers, &options);
    for (id, node) in flattened.graph.iter() {
        let path = flattened.origins.path(id.index());
        println!("{} reads {:?}", path.join("/"), node.inputs);
    }

    let diagnostics = flattened.diagnostics();
    assert_eq!(diagnostics.len(), 1);
    assert_eq!(diagnostics[0].node(), Some("coral"));
    println!("{}", diagnostics[0]);
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}

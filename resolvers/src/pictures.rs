//! The `pic:` key, which feeds a port from a picture.

use texgraph_flatten::{Answers, Claim, SubGraphScope, SubGraphValues};
use texgraph_graph_model::{Code, Diagnostic, Name, Port};

/// `"pic:mask": "dirt.png"` is that picture, as a `source/bitmap` wired to the port would give it.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Pictures;

impl SubGraphValues for Pictures {
    fn claims(&self, port: &Port, key: &str) -> bool {
        key.strip_prefix("pic:") == Some(&port.name)
    }

    fn resolve(&mut self, _scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        let mut answers = Answers::default();
        for claim in claims {
            match claim.value().as_name() {
                Some(path) => answers.picture(&claim.port().name, path),
                None => answers.report(claim, not_a_path(claim)),
            }
        }
        answers
    }

    fn reads(&self, _claim: &Claim) -> Option<Vec<Name>> {
        Some(Vec::new())
    }

    fn paths(&self, claim: &Claim) -> Vec<Name> {
        claim.value().as_name().into_iter().collect()
    }
}

fn not_a_path(claim: &Claim) -> Diagnostic {
    let key = claim.key();
    let given = claim.value().describe();
    let message = format!("`{key}` takes a picture's path in quotes, not {given}");
    Diagnostic::error(Code::WRONG_KIND, message)
}

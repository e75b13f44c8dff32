//! The `pic:` key, which feeds a port from a picture.

use texgraph_flatten::{Answers, Claim, SubGraphScope, SubGraphValues};
use texgraph_graph_model::{Code, Diagnostic, Kind, Name, Port};

/// `"pic:mask": "dirt.png"` is that picture, as a `source/bitmap` wired to the port would give it.
/// `("dirt.png", Float)` says what to read it as, for a port that takes any kind.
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
            match path_and_kind(claim) {
                Some((path, None)) => answers.picture(&claim.port().name, path),
                Some((path, Some(kind))) => answers.picture_as(&claim.port().name, path, kind),
                None => answers.report(claim, not_a_path(claim)),
            }
        }
        answers
    }

    fn reads(&self, _claim: &Claim) -> Option<Vec<Name>> {
        Some(Vec::new())
    }

    fn paths(&self, claim: &Claim) -> Vec<Name> {
        Vec::from_iter(path_and_kind(claim).map(|(path, _)| path))
    }
}

fn path_and_kind(claim: &Claim) -> Option<(Name, Option<Kind>)> {
    let Some([path, kind]) = claim.value().as_items() else {
        return Some((claim.value().as_name()?, None));
    };
    let kinds = [Kind::Float, Kind::Vec2, Kind::Vec3, Kind::Vec4, Kind::Color];
    let kind = kinds
        .into_iter()
        .find(|own| kind.to_string() == own.to_string())?;
    Some((path.as_name()?, Some(kind)))
}

fn not_a_path(claim: &Claim) -> Diagnostic {
    let key = claim.key();
    let given = claim.value().describe();
    let message = format!("`{key}` takes a picture's path in quotes, not {given}");
    let help = "write `\"dirt.png\"`, or `(\"dirt.png\", Float)` to say what it is read as";
    Diagnostic::error(Code::WRONG_KIND, message).with_help(help)
}

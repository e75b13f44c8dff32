//! The `~` key.

use texgraph_flatten::{Answers, Claim, SubGraphScope, SubGraphValues};
use texgraph_graph_model::{Code, Diagnostic, Kind, Name, Port, Ron, Value};

/// `"~radius": (0.1, 0.3)` is a number in that range, which depends on the node's randomness and the port's name.
///
/// On an `Int`, a `Bool` or a `Choice`, each whole number in the range is equally likely, both ends included.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Variation;

impl SubGraphValues for Variation {
    fn claims(&self, port: &Port, key: &str) -> bool {
        key.strip_prefix('~') == Some(&port.name)
    }

    fn resolve(&mut self, scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        let mut answers = Answers::default();
        for claim in claims {
            let port = claim.port();
            let ends = claim
                .value()
                .as_items()
                .and_then(|ends| ends.iter().map(Ron::as_number).collect::<Option<Vec<_>>>());
            let Some(&[start, end]) = ends.as_deref() else {
                let message = format!(
                    "`{}` takes a range of two numbers, not {}",
                    claim.key(),
                    claim.value().describe()
                );
                answers.report(
                    claim,
                    Diagnostic::error(Code::WRONG_KIND, message)
                        .with_help("write it like `(0.1, 0.3)`"),
                );
                continue;
            };
            let draw = scope.seeds().draw(&port.name);
            let (least, most) = (start.min(end).ceil(), start.max(end).floor());
            let is_whole = matches!(port.kind, Kind::Int | Kind::Bool | Kind::Choice)
                && (end - start).is_finite();
            let value = match is_whole && least <= most {
                true => Value::Int((least + (most - least + 1.0) * draw).floor() as i64),
                false => Value::Float((start + (end - start) * draw) as f32),
            };
            answers.set(&port.name, value);
        }
        answers
    }

    fn reads(&self, _claim: &Claim) -> Option<Vec<Name>> {
        Some(Vec::new())
    }
}

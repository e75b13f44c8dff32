//! The `~` key, which draws a port's value from a range.

use texgraph_flatten::{Answers, Claim, SubGraphScope, SubGraphValues};
use texgraph_graph_model::{Code, Diagnostic, Kind, Name, Port, Value};

/// `"~radius": (0.1, 0.3)` is a number in that range, which depends on the node's randomness and
/// the port's name.
///
/// On an `Int`, a `Bool` or a `Choice`, each whole number in the range is equally likely, both ends
/// included.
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
            match read_range(claim) {
                Some(range) => {
                    let fraction = scope.seeds().draw(&port.name);
                    answers.set(&port.name, pick(port.kind, range, fraction));
                }
                None => answers.report(claim, not_a_range(claim)),
            }
        }
        answers
    }

    fn reads(&self, _claim: &Claim) -> Option<Vec<Name>> {
        Some(Vec::new())
    }
}

fn read_range(claim: &Claim) -> Option<[f64; 2]> {
    let [start, end] = claim.value().as_items()? else {
        return None;
    };
    Some([start.as_number()?, end.as_number()?])
}

/// The value that lies a `fraction` of the way through a range, for a port of some kind.
fn pick(kind: Kind, [start, end]: [f64; 2], fraction: f64) -> Value {
    let length = end - start;
    if matches!(kind, Kind::Int | Kind::Bool | Kind::Choice) && length.is_finite() {
        let least = start.min(end).ceil();
        let most = start.max(end).floor();
        // A range with no whole number in it gives a fraction, which the port then converts.
        if least <= most {
            let count = most - least + 1.0;
            return Value::Int((least + count * fraction).floor() as i64);
        }
    }
    Value::Float((start + length * fraction) as f32)
}

fn not_a_range(claim: &Claim) -> Diagnostic {
    let given = claim.value().describe();
    let message = format!(
        "`{}` takes a range of two numbers, not {given}",
        claim.key()
    );
    Diagnostic::error(Code::WRONG_KIND, message).with_help("write it like `(0.1, 0.3)`")
}

//! The `@` key.

use std::sync::Arc;
use texgraph_flatten::{Answers, Claim, SubGraphScope, SubGraphValues};
use texgraph_graph_model::{Code, Diagnostic, IndexMap, Name, Port, Ron, Source};

/// `"@tint": "rust"` is the value called `rust` in a table that the host supplies, such as a project's palette.
///
/// ```
/// let tokens = texgraph_resolvers::Tokens::default().with("rust", "#9c4a32").with("wear", 0.5);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Tokens(IndexMap<Name, Ron>);

impl Tokens {
    /// Reads a table from a RON map, such as `{"rust": "#9c4a32", "wear": 0.5}`.
    pub fn read(source: &Arc<Source>) -> Result<Self, Vec<Diagnostic>> {
        let mut faults = Vec::new();
        let table = Ron::read(source)
            .map_err(|error| vec![error])?
            .to_map(&mut faults);
        if faults.is_empty() {
            Ok(Self(table))
        } else {
            Err(faults)
        }
    }

    /// Adds a token, or replaces it.
    pub fn with(mut self, name: impl Into<Name>, value: impl Into<Ron>) -> Self {
        self.0.insert(name.into(), value.into());
        self
    }

    fn value(&self, claim: &Claim) -> Result<texgraph_graph_model::Value, Diagnostic> {
        let name = claim.value().as_name().ok_or_else(|| {
            let message = format!(
                "`{}` takes the name of a token, not {}",
                claim.key(),
                claim.value().describe()
            );
            Diagnostic::error(Code::WRONG_KIND, message)
        })?;
        let token = self.0.get(&name).ok_or_else(|| {
            let error =
                Diagnostic::error(Code::UNKNOWN_NAME, format!("there is no token `{name}`"));
            match self.0.is_empty() {
                true => error.with_help("no tokens were supplied; supply a table of them"),
                false => error.with_suggestion(&name, self.0.keys()),
            }
        })?;
        // The token may suit other ports well, so the fault lies where it is used.
        claim.port().read(token).map_err(|error| {
            let origin = token
                .span()
                .source()
                .map_or(String::new(), |_| format!(", written at {}", token.span()));
            let moved = Diagnostic::error(
                error.code(),
                format!("{}: the token `{name}`{origin}", error.message()),
            );
            error.help().into_iter().fold(moved, Diagnostic::with_help)
        })
    }
}

impl SubGraphValues for Tokens {
    fn claims(&self, port: &Port, key: &str) -> bool {
        key.strip_prefix('@') == Some(&port.name)
    }

    fn resolve(&mut self, _scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        let mut answers = Answers::default();
        for claim in claims {
            match self.value(claim) {
                Ok(value) => answers.set(&claim.port().name, value),
                Err(error) => answers.report(claim, error),
            }
        }
        answers
    }

    fn reads(&self, _claim: &Claim) -> Option<Vec<Name>> {
        Some(Vec::new())
    }
}

//! The `@` key, which looks a port's value up in a table.

use std::sync::Arc;
use texgraph_flatten::{Answers, Claim, SubGraphScope, SubGraphValues};
use texgraph_graph_model::{Code, Diagnostic, IndexMap, Name, Port, Ron, Source, Value};

/// `"@tint": "rust"` is the value called `rust` in a table that the host supplies, such as a
/// project's palette.
///
/// ```
/// # mod texgraph { pub use texgraph_resolvers as resolve; }
/// use texgraph::resolve::Tokens;
///
/// let tokens = Tokens::default().with("rust", "#9c4a32").with("wear", 0.5);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Tokens(IndexMap<Name, Ron>);

impl Tokens {
    /// Reads a table from a RON map, such as `{"rust": "#9c4a32", "wear": 0.5}`.
    pub fn read(source: &Arc<Source>) -> Result<Self, Vec<Diagnostic>> {
        let tree = Ron::read(source).map_err(|error| vec![error])?;
        let mut errors = Vec::new();
        let table = tree.to_map(&mut errors);
        if !errors.is_empty() {
            return Err(errors);
        }
        Ok(Self(table))
    }

    /// Adds a token, or replaces it.
    pub fn with(mut self, name: impl Into<Name>, value: impl Into<Ron>) -> Self {
        self.0.insert(name.into(), value.into());
        self
    }

    /// Adds those of another table's tokens that this one lacks.
    pub fn over(mut self, below: &Self) -> Self {
        for (name, value) in &below.0 {
            self.0.entry(name.clone()).or_insert_with(|| value.clone());
        }
        self
    }

    /// Each token's name and value, in the table's order.
    pub fn iter(&self) -> impl Iterator<Item = (&Name, &Ron)> {
        self.0.iter()
    }

    fn value(&self, claim: &Claim) -> Result<Value, Diagnostic> {
        let Some(name) = claim.value().as_name() else {
            let given = claim.value().describe();
            let message = format!("`{}` takes the name of a token, not {given}", claim.key());
            return Err(Diagnostic::error(Code::WRONG_KIND, message));
        };
        let Some(token) = self.0.get(&name) else {
            return Err(self.unknown_token(&name));
        };
        let value = claim.port().read(token);
        value.map_err(|error| move_to_use(&error, &name, token))
    }

    fn unknown_token(&self, name: &str) -> Diagnostic {
        let error = Diagnostic::error(Code::UNKNOWN_NAME, format!("there is no token `{name}`"));
        if self.0.is_empty() {
            return error.with_help("no tokens were supplied; supply a table of them");
        }
        error.with_suggestion(name, self.0.keys())
    }
}

/// Moves an error from a token's definition to its use, since the token may suit other ports well.
/// The result has no span, so it gets that of the key's value.
fn move_to_use(error: &Diagnostic, name: &str, token: &Ron) -> Diagnostic {
    let mut message = format!("{}: the token `{name}`", error.message());
    if token.span().source().is_some() {
        message += &format!(", written at {}", token.span());
    }
    let moved = Diagnostic::error(error.code(), message);
    match error.help() {
        Some(help) => moved.with_help(help),
        None => moved,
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

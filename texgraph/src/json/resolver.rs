//! Resolvers that are written in another language.

use super::request::{parse, read};
use super::{Failure, Json, port, port_value, value};
use crate::resolve::{Answers, Claim, Setting, SubGraphScope, SubGraphValues};
use crate::{Code, Diagnostic, Graph, Name, Port, Ron, Severity, Source};
use serde::Deserialize;
use serde_json::{Map, json};
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// A resolver that claims the keys made of a prefix and a port's name, and asks a function about
/// each.
///
/// The function is given a claim as JSON. It gives an answer as JSON, or else says why it failed.
///
/// ```
/// use texgraph::{Config, json::Resolver};
///
/// let half = Resolver::new("half:", |_claim| Ok(r#"{"value": 0.5}"#.into()));
/// let config = Config::default().resolver(half);
/// ```
pub struct Resolver {
    description: Description,
    ask: Box<Ask>,
    /// The `meta` of the author's own graph.
    graph_meta: Json,
}

type Ask = dyn FnMut(&str) -> Result<String, String> + Send;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    prefix: String,
    #[serde(default)]
    names: Named,
    #[serde(default)]
    reads_inputs: bool,
}

/// What a key's value names, or its first item does.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Named {
    #[default]
    Nothing,
    Path,
    /// A path whose file is read, and comes with the claim.
    TextFile,
    Source,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Answer {
    value: Option<Json>,
    expression: Option<String>,
    picture: Option<String>,
    source: Option<String>,
    error: Option<String>,
    warning: Option<String>,
    code: Option<String>,
    help: Option<String>,
}

impl Resolver {
    /// A resolver for keys such as `cm:radius`, where the prefix is `cm:`.
    pub fn new(
        prefix: impl Into<String>,
        ask: impl FnMut(&str) -> Result<String, String> + Send + 'static,
    ) -> Self {
        let description = Description {
            prefix: prefix.into(),
            ..Description::default()
        };
        Self {
            description,
            ask: Box::new(ask),
            graph_meta: Json::Null,
        }
    }

    /// Like [`new`](Self::new), given a JSON object such as `{"prefix": "csv:", "names": "text_file"}`.
    pub fn described(
        description: &str,
        ask: impl FnMut(&str) -> Result<String, String> + Send + 'static,
    ) -> Result<Self, Failure> {
        Ok(Self {
            description: read(parse(description, "resolver")?, "resolver")?,
            ..Self::new("", ask)
        })
    }

    /// Chooses whether claims show the enclosing graph's inputs. If they do, nobody knows which of
    /// them a key reads, so edits that would have to carry the key along are refused.
    #[must_use]
    pub fn reads_inputs(mut self, reads_inputs: bool) -> Self {
        self.description.reads_inputs = reads_inputs;
        self
    }

    fn question(&self, scope: &SubGraphScope, claim: &Claim) -> Result<Json, Diagnostic> {
        let file = match (self.description.names, named(claim)) {
            (Named::TextFile, Some(written)) => {
                let path = scope.path(&written);
                Some(Source::decode(&path, scope.read(&path)?)?)
            }
            _ => None,
        };
        Ok(json!({
            "key": claim.key().as_str(),
            "value": value::write(claim.value()),
            "file": file.as_ref().map(|file| file.text()),
            "port": port(claim.port()),
            "typed": claim.typed().map(|typed| port_value(claim.port(), typed)),
            "node": scope.node_id(),
            "node_meta": scope.meta().map(value::write),
            "graph_meta": self.graph_meta,
            "inputs": self.description.reads_inputs.then(|| constant_inputs(scope)),
            "size": scope.size(),
            "time": scope.time(),
            "iteration": scope.iteration(),
            "random": scope.seeds().draw(&claim.port().name),
        }))
    }

    fn ask_about(&mut self, scope: &SubGraphScope, claim: &Claim) -> Result<Answer, Diagnostic> {
        let question = self.question(scope, claim)?.to_string();
        let answer = (self.ask)(&question).and_then(|text| {
            let answer = parse(&text, "answer").and_then(|json| read(json, "answer"));
            answer.map_err(|error| error.message().into())
        });
        answer.map(Option::unwrap_or_default).map_err(|cause| {
            let message = format!(
                "the resolver for `{}` failed: {cause}",
                self.description.prefix
            );
            Diagnostic::error(Code::BAD_RESOLVER, message)
        })
    }
}

impl SubGraphValues for Resolver {
    fn prepare(&mut self, authored: &Graph) -> Vec<Diagnostic> {
        self.graph_meta = authored.meta.as_ref().map(value::write).into();
        Vec::new()
    }

    fn claims(&self, port: &Port, key: &str) -> bool {
        key.strip_prefix(&self.description.prefix) == Some(&port.name)
    }

    fn resolve(&mut self, scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        let mut answers = Answers::default();
        for claim in claims {
            let answer = self.ask_about(scope, claim);
            if let Err(error) = answer.and_then(|answer| answer.give(claim, &mut answers)) {
                answers.report(claim, error);
            }
        }
        answers
    }

    fn reads(&self, _claim: &Claim) -> Option<Vec<Name>> {
        (!self.description.reads_inputs).then(Vec::new)
    }

    fn sources(&self, _graph: &Graph, claim: &Claim) -> Vec<Name> {
        match self.description.names {
            Named::Source => Vec::from_iter(named(claim)),
            _ => Vec::new(),
        }
    }

    fn paths(&self, claim: &Claim) -> Vec<Name> {
        match self.description.names {
            Named::Path | Named::TextFile => Vec::from_iter(subject(claim).as_name()),
            _ => Vec::new(),
        }
    }
}

/// A claim's value, or its first item.
fn subject<'a>(claim: &Claim<'a>) -> &'a Ron {
    let items = claim.value().as_items().unwrap_or_default();
    items.first().unwrap_or(claim.value())
}

/// The text of that, with the span of what is between its quotes.
fn named(claim: &Claim) -> Option<Name> {
    Claim::new(claim.port(), None, claim.key(), subject(claim)).text()
}

impl std::fmt::Debug for Resolver {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Resolver")
            .field(&self.description.prefix)
            .finish()
    }
}

/// The enclosing graph's inputs. One that is an image or is broken is `null`.
fn constant_inputs(scope: &SubGraphScope) -> Map<String, Json> {
    let mut inputs = Map::new();
    for input in &scope.graph().inputs {
        let json = match scope.setting(&input.name) {
            Some(Setting::Constant(value)) => port_value(input, value),
            _ => Json::Null,
        };
        inputs.insert(input.name.to_string(), json);
    }
    inputs
}

impl Answer {
    fn give(self, claim: &Claim, answers: &mut Answers) -> Result<(), Diagnostic> {
        if let Some(message) = &self.error {
            return Err(self.diagnostic(message));
        }
        if let Some(message) = &self.warning {
            let warning = self.diagnostic(message).with_severity(Severity::Warning);
            answers.report(claim, warning);
        }
        let port = claim.port();
        match (self.value, self.expression, self.picture, self.source) {
            (None, None, None, None) => {}
            (Some(json), None, None, None) => {
                answers.set(&port.name, port.read(&value::read(&json)?)?);
            }
            (None, Some(code), None, None) => answers.expression(&port.name, code),
            (None, None, Some(path), None) => answers.picture(&port.name, path),
            (None, None, None, Some(source)) => answers.source(&port.name, source),
            _ => {
                let message = "an answer has one `value`, `expression`, `picture` or `source`";
                return Err(Diagnostic::error(Code::BAD_RESOLVER, message));
            }
        }
        Ok(())
    }

    fn diagnostic(&self, message: &str) -> Diagnostic {
        let error = Diagnostic::error(intern(self.code.as_deref()), message);
        match &self.help {
            Some(help) => error.with_help(help),
            None => error,
        }
    }
}

/// A code's name must live for ever, so each is kept once, up to a number that no real host nears.
fn intern(name: Option<&str>) -> Code {
    const MOST_NAMES: usize = 1024;
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());

    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(name) = name
        && !names.contains(name)
        && names.len() < MOST_NAMES
    {
        names.insert(String::from(name).leak());
    }
    let kept = name.and_then(|name| names.get(name).copied());
    Code::new(kept.unwrap_or("resolver"))
}

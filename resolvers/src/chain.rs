//! Several resolvers as one.

use texgraph_flatten::{Answers, Claim, SubGraphScope, SubGraphValues};
use texgraph_graph_model::{Diagnostic, Graph, Name, Port};

/// Resolvers in order: the first to claim a key gets it.
#[derive(Default)]
pub struct Chain(Vec<Box<dyn SubGraphValues>>);

impl Chain {
    /// Adds a resolver at the end.
    pub fn with(mut self, resolver: impl SubGraphValues + 'static) -> Self {
        self.0.push(Box::new(resolver));
        self
    }

    /// Takes the last resolver off.
    #[doc(hidden)]
    pub fn pop(&mut self) -> Option<Box<dyn SubGraphValues>> {
        self.0.pop()
    }

    fn owner(&self, port: &Port, key: &str) -> Option<usize> {
        self.0
            .iter()
            .position(|resolver| resolver.claims(port, key))
    }
}

impl SubGraphValues for Chain {
    fn prepare(&mut self, authored: &Graph) -> Vec<Diagnostic> {
        self.0
            .iter_mut()
            .flat_map(|resolver| resolver.prepare(authored))
            .collect()
    }

    fn claims(&self, port: &Port, key: &str) -> bool {
        self.owner(port, key).is_some()
    }

    fn resolve(&mut self, scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        let owners: Vec<_> = claims
            .iter()
            .map(|claim| self.owner(claim.port(), claim.key()))
            .collect();
        let mut answers = Answers::default();
        for (position, resolver) in self.0.iter_mut().enumerate() {
            let own = claims
                .iter()
                .zip(&owners)
                .filter(|(_, owner)| **owner == Some(position));
            let own: Vec<Claim> = own.map(|(claim, _)| *claim).collect();
            if !own.is_empty() {
                answers.append(resolver.resolve(scope, &own));
            }
        }
        answers
    }

    fn reads(&self, claim: &Claim) -> Option<Vec<Name>> {
        self.0[self.owner(claim.port(), claim.key())?].reads(claim)
    }
}

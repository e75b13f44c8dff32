//! Several resolvers as one.

use texgraph_flatten::{Answers, Claim, Flattened, SubGraphScope, SubGraphValues};
use texgraph_graph_model::{Diagnostic, FlatDiagnostic, Graph, Name, Port};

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

    /// The position of the first resolver that claims a key.
    fn owner(&self, port: &Port, key: &str) -> Option<usize> {
        self.0
            .iter()
            .position(|resolver| resolver.claims(port, key))
    }
}

impl SubGraphValues for Chain {
    fn prepare(&mut self, authored: &Graph) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for resolver in &mut self.0 {
            diagnostics.extend(resolver.prepare(authored));
        }
        diagnostics
    }

    fn claims(&self, port: &Port, key: &str) -> bool {
        self.owner(port, key).is_some()
    }

    fn resolve(&mut self, scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        let owners: Vec<_> = claims
            .iter()
            .map(|claim| self.owner(claim.port(), claim.key()))
            .collect();

        // Each resolver is called once, with all the claims that are its own.
        let mut answers = Answers::default();
        for (position, resolver) in self.0.iter_mut().enumerate() {
            let mut own = Vec::new();
            for (&claim, &owner) in claims.iter().zip(&owners) {
                if owner == Some(position) {
                    own.push(claim);
                }
            }
            if !own.is_empty() {
                answers.append(resolver.resolve(scope, &own));
            }
        }
        answers
    }

    fn finish(&mut self, flattened: &Flattened) -> Vec<FlatDiagnostic> {
        let mut diagnostics = Vec::new();
        for resolver in &mut self.0 {
            diagnostics.extend(resolver.finish(flattened));
        }
        diagnostics
    }

    fn reads(&self, claim: &Claim) -> Option<Vec<Name>> {
        let owner = self.owner(claim.port(), claim.key())?;
        self.0[owner].reads(claim)
    }

    fn sources(&self, graph: &Graph, claim: &Claim) -> Vec<Name> {
        let owner = self.owner(claim.port(), claim.key());
        owner.map_or(Vec::new(), |owner| self.0[owner].sources(graph, claim))
    }

    fn paths(&self, claim: &Claim) -> Vec<Name> {
        let owner = self.owner(claim.port(), claim.key());
        owner.map_or(Vec::new(), |owner| self.0[owner].paths(claim))
    }
}

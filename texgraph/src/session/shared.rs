//! A host's resolver, which all the sessions of one configuration share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::Duration;
use texgraph_flatten::{Answers, Claim, Flattened, SubGraphScope, SubGraphValues};
use texgraph_graph_model::{Diagnostic, FlatDiagnostic, Graph, Name, Port};
use texgraph_runtime::Progress;

/// Its clones are the same resolver.
#[derive(Clone)]
pub(crate) struct SharedResolver {
    resolver: Arc<Mutex<dyn SubGraphValues>>,
    turn: Arc<Mutex<()>>,
}

impl SharedResolver {
    pub(crate) fn new(resolver: impl SubGraphValues + 'static) -> Self {
        Self {
            resolver: Arc::new(Mutex::new(resolver)),
            turn: Arc::default(),
        }
    }

    /// Keeps other sessions from starting a walk, since a resolver has state from `prepare` to
    /// `finish`. Their edits can still ask it about keys.
    ///
    /// There is no turn if the wait for it is cancelled.
    pub(crate) fn take_turn(&self, progress: &Progress) -> Option<MutexGuard<'_, ()>> {
        while !progress.is_cancelled() {
            match self.turn.try_lock() {
                Ok(turn) => return Some(turn),
                Err(TryLockError::Poisoned(turn)) => return Some(turn.into_inner()),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
            }
        }
        None
    }

    fn resolver(&self) -> MutexGuard<'_, dyn SubGraphValues + 'static> {
        self.resolver.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SubGraphValues for SharedResolver {
    fn prepare(&mut self, authored: &Graph) -> Vec<Diagnostic> {
        self.resolver().prepare(authored)
    }

    fn claims(&self, port: &Port, key: &str) -> bool {
        self.resolver().claims(port, key)
    }

    fn resolve(&mut self, scope: &SubGraphScope, claims: &[Claim]) -> Answers {
        self.resolver().resolve(scope, claims)
    }

    fn finish(&mut self, flattened: &Flattened) -> Vec<FlatDiagnostic> {
        self.resolver().finish(flattened)
    }

    fn reads(&self, claim: &Claim) -> Option<Vec<Name>> {
        self.resolver().reads(claim)
    }

    fn sources(&self, graph: &Graph, claim: &Claim) -> Vec<Name> {
        self.resolver().sources(graph, claim)
    }

    fn paths(&self, claim: &Claim) -> Vec<Name> {
        self.resolver().paths(claim)
    }
}

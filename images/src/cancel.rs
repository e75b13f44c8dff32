//! Stopping an encoder part of the way through.

/// Asked between small pieces of work. Once it says to stop it must go on saying so: the pieces
/// that are left are skipped, and whoever started the work throws the result away.
#[derive(Clone, Copy)]
pub(crate) struct Cancel<'a>(pub(crate) &'a (dyn Fn() -> bool + Sync));

impl Cancel<'_> {
    pub(crate) const NEVER: Cancel<'static> = Cancel(&|| false);

    pub(crate) fn is_requested(self) -> bool {
        (self.0)()
    }
}

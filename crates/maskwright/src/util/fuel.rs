//! The limit on the work of one search, or of one call of a matcher.
//!
//! Work is counted in *moves*, each about one byte tried against one alternative. Searches do not
//! return errors. They give up when the fuel is gone, and whoever made it checks it at the end.
//!
//! Invariant: fuel never increases, so that one check shows whether any search gave up.

/// The moves that are left. Once it is zero, no answer that it paid for can be trusted.
#[derive(Debug, Default)]
pub(crate) struct Fuel(pub(crate) usize);

impl Fuel {
    /// Uses up moves, and returns whether any are left.
    #[inline]
    pub(crate) fn burn(&mut self, moves: usize) -> bool {
        self.0 = self.0.saturating_sub(moves);
        self.0 > 0
    }
}

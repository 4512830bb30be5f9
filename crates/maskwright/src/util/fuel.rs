//! Bounds the work of searches.

/// How many more moves a search may make. Once it runs dry, no answer can be trusted.
#[derive(Debug, Default)]
pub(crate) struct Fuel(pub(crate) usize);

impl Fuel {
    /// Whether any is left afterwards.
    #[inline]
    pub(crate) fn burn(&mut self, moves: usize) -> bool {
        self.0 = self.0.saturating_sub(moves);
        self.0 > 0
    }
}

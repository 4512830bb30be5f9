//! The bound on the time and memory that one automaton may cost.

use std::cell::Cell;

use crate::error::CompileErrorKind;

/// A step is about one table cell written or one thread moved.
const MAX_STEPS: usize = 1 << 23;

/// Building an automaton took too many steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TooLarge;

impl From<TooLarge> for CompileErrorKind {
    fn from(_: TooLarge) -> Self {
        Self::LimitExceeded { what: "steps to build a string's automaton", limit: MAX_STEPS }
    }
}

/// The steps that may be spent, and those spent so far.
pub(crate) struct Budget {
    limit: usize,
    spent: Cell<usize>,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(MAX_STEPS)
    }
}

impl Budget {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, spent: Cell::new(0) }
    }

    pub(crate) fn spend(&self, steps: usize) -> Result<(), TooLarge> {
        self.spent.set(self.spent.get().saturating_add(steps));
        if self.spent.get() <= self.limit { Ok(()) } else { Err(TooLarge) }
    }

    /// Steps that were refused were not taken.
    pub(crate) fn spent(&self) -> usize {
        self.spent.get().min(self.limit)
    }
}

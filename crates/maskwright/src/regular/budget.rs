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

/// The steps spent so far.
#[derive(Default)]
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub(super) fn spend(&self, steps: usize) -> Result<(), TooLarge> {
        self.0.set(self.0.get().saturating_add(steps));
        if self.0.get() <= MAX_STEPS { Ok(()) } else { Err(TooLarge) }
    }
}

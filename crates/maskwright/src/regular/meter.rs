//! The limit on the work, and so the memory, that one automaton may take.
//!
//! It is separate from the compile's own meter because automata are cached. Each is stored with
//! what its meter counted, and every compile that uses it is charged that amount.
//!
//! Invariant: once [`AutomatonMeter::spend`] has failed, it always does.

use std::cell::Cell;

pub(crate) use crate::limits::TooLarge;
use crate::limits::{CompileMeter, Cutoff, Limit, Limits, MIN_AUTOMATON_SIZE};

/// The compile work in one step, including its share of minimization. An estimate; check it with
/// the `limits` example.
const WORK_PER_STEP: usize = 4;

/// Counts steps up to a limit. A step is about one table cell written, or one NFA thread moved.
pub(crate) struct AutomatonMeter {
    cutoff: Cutoff,
    spent: Cell<usize>,
    refusal: TooLarge,
}

impl Default for AutomatonMeter {
    fn default() -> Self {
        Self::within(&CompileMeter::default())
    }
}

impl AutomatonMeter {
    /// For an automaton that a compile needs. It gets `automaton_size` steps, or what is left of
    /// `compile_work` if that is less.
    pub(crate) fn within(meter: &CompileMeter) -> Self {
        let (limits, left) = (meter.limits, meter.left() / WORK_PER_STEP);
        let binding =
            if left < limits.automaton_size { Limit::CompileWork } else { Limit::AutomatonSize };
        let limit = left.min(limits.automaton_size).max(MIN_AUTOMATON_SIZE);
        Self {
            cutoff: meter.cutoff_at(limit),
            spent: Cell::new(0),
            refusal: limits.exceeded(binding),
        }
    }

    /// For work that is given up, without an error, after `limit` steps or once it has done more
    /// than `work`.
    pub(crate) fn optional(limit: usize, work: usize) -> Self {
        let refusal = Limits::default().automaton_size(limit).exceeded(Limit::AutomatonSize);
        let cutoff = Cutoff::new(limit.min(work / WORK_PER_STEP + 1), None);
        Self { cutoff, spent: Cell::new(0), refusal }
    }

    pub(crate) fn spend(&self, steps: usize) -> Result<(), TooLarge> {
        self.spent.set(self.spent.get().saturating_add(steps));
        if self.cutoff.allows(self.spent.get()) { Ok(()) } else { Err(self.refusal) }
    }

    /// Gives up, with every step counted as taken.
    pub(super) fn exhaust(&self) -> TooLarge {
        self.spent.set(usize::MAX);
        self.refusal
    }

    pub(super) fn left(&self) -> usize {
        self.cutoff.limit().saturating_sub(self.spent.get())
    }

    /// The compile work to charge. Steps beyond the limit were refused, so they do not count.
    pub(crate) fn work(&self) -> usize {
        self.spent.get().min(self.cutoff.limit()).saturating_mul(WORK_PER_STEP)
    }
}

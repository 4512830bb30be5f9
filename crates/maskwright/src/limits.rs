//! How much one constraint may cost, and the meter that holds a compile to that.

use std::cell::Cell;

use crate::cancellation::Cancellation;
use crate::error::CompileErrorKind;
pub(crate) use crate::error::Limit;

/// Keeps every offset into a text within `u32`.
const MAX_INPUT_BYTES: usize = 1 << 28;
/// Fits a 2 MB stack, in a debug build too.
const MAX_NESTING: usize = 1_024;
/// Enough for the patterns that this crate writes itself, which must never be refused.
pub(crate) const MIN_AUTOMATON_SIZE: usize = 1 << 16;
/// The steps between two looks at a cancellation, which take about a millisecond at most. No fewer
/// than `MIN_AUTOMATON_SIZE`, so that a cancellation does not refuse those patterns either.
const STEPS_PER_CHECK: usize = MIN_AUTOMATON_SIZE;

/// What a [`Compiler`](crate::Compiler) and its matchers may use.
///
/// Work is counted, not timed, so a constraint gets the same verdict on every machine and
/// whatever the caches hold. An error names the field that was exceeded.
///
/// ```
/// use maskwright::{CompileErrorKind, Compiler, Limit, Limits, Vocabulary};
///
/// let limits = Limits::default().cache_bytes(64 << 20).input_bytes(8);
/// let compiler = Compiler::with_limits(Vocabulary::bytes(), limits);
/// let error = compiler.regex("far too long").unwrap_err();
/// assert_eq!(error.kind(), &CompileErrorKind::LimitExceeded { what: Limit::InputBytes, limit: 8 });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of all the caches together: 512 MiB. Eviction never changes a mask.
    pub cache_bytes: usize,
    /// The length of a constraint with its resources: 8 MiB. It is capped at 256 MiB.
    pub input_bytes: usize,
    /// How deeply arrays and objects may nest in a schema's text: 512. It is capped at 1,024,
    /// so that no setting can overflow a 2 MB stack. Output may nest to any depth.
    pub nesting: usize,
    /// The steps, each about one table cell, that building one automaton for a pattern or a
    /// terminal may take: 8,388,608. A value below 65,536 is raised to that.
    pub automaton_size: usize,
    /// The steps, of about 5 ns, that all the parts of one compile may take: 100,000,000.
    pub compile_work: usize,
    /// The moves that one call of a [`Matcher`](crate::Matcher) may make: 20,000,000.
    pub step_work: usize,
    /// What the parser of one [`Matcher`](crate::Matcher) may store about its text: 256 MiB.
    pub sequence_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            cache_bytes: 512 << 20,
            input_bytes: 8 << 20,
            nesting: 512,
            automaton_size: 1 << 23,
            compile_work: 100_000_000,
            step_work: 20_000_000,
            sequence_bytes: 256 << 20,
        }
    }
}

impl Limits {
    /// Sets [`cache_bytes`](#structfield.cache_bytes).
    pub fn cache_bytes(self, cache_bytes: usize) -> Self {
        Self { cache_bytes, ..self }
    }

    /// Sets [`input_bytes`](#structfield.input_bytes).
    pub fn input_bytes(self, input_bytes: usize) -> Self {
        Self { input_bytes, ..self }
    }

    /// Sets [`nesting`](#structfield.nesting).
    pub fn nesting(self, nesting: usize) -> Self {
        Self { nesting, ..self }
    }

    /// Sets [`automaton_size`](#structfield.automaton_size).
    pub fn automaton_size(self, automaton_size: usize) -> Self {
        Self { automaton_size, ..self }
    }

    /// Sets [`compile_work`](#structfield.compile_work).
    pub fn compile_work(self, compile_work: usize) -> Self {
        Self { compile_work, ..self }
    }

    /// Sets [`step_work`](#structfield.step_work).
    pub fn step_work(self, step_work: usize) -> Self {
        Self { step_work, ..self }
    }

    /// Sets [`sequence_bytes`](#structfield.sequence_bytes).
    pub fn sequence_bytes(self, sequence_bytes: usize) -> Self {
        Self { sequence_bytes, ..self }
    }

    pub(crate) fn capped(self) -> Self {
        self.input_bytes(self.input_bytes.min(MAX_INPUT_BYTES))
            .nesting(self.nesting.min(MAX_NESTING))
            .automaton_size(self.automaton_size.max(MIN_AUTOMATON_SIZE))
    }

    pub(crate) fn exceeded(&self, what: Limit) -> TooLarge {
        let limit = match what {
            Limit::InputBytes => self.input_bytes,
            Limit::Nesting => self.nesting,
            Limit::AutomatonSize => self.automaton_size,
            Limit::CompileWork => self.compile_work,
            Limit::StepWork => self.step_work,
            Limit::Fixed(_) => unreachable!("a fixed limit is no field of `Limits`"),
        };
        TooLarge { what, limit }
    }
}

/// One of the [`Limits`] was exceeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TooLarge {
    what: Limit,
    limit: usize,
}

impl From<TooLarge> for CompileErrorKind {
    fn from(TooLarge { what, limit }: TooLarge) -> Self {
        Self::LimitExceeded { what, limit }
    }
}

/// Says when a count of steps has gone too far: past its limit, or past a cancellation.
///
/// Invariant: once it has refused a count, it refuses every greater one.
#[derive(Clone)]
pub(crate) struct Cutoff {
    limit: usize,
    /// Counts up to this one pass with a single comparison. It is never above `limit`.
    next_check: Cell<usize>,
    cancellation: Option<Cancellation>,
}

impl Cutoff {
    pub(crate) fn new(limit: usize, cancellation: Option<Cancellation>) -> Self {
        Self { limit, next_check: Cell::new(limit.min(STEPS_PER_CHECK)), cancellation }
    }

    pub(crate) fn limit(&self) -> usize {
        self.limit
    }

    #[inline]
    pub(crate) fn allows(&self, spent: usize) -> bool {
        spent <= self.next_check.get() || self.check(spent)
    }

    #[cold]
    fn check(&self, spent: usize) -> bool {
        let may_go_on = spent <= self.limit && !self.is_cancelled();
        if may_go_on {
            self.next_check.set(self.limit.min(spent.saturating_add(STEPS_PER_CHECK)));
        }
        may_go_on
    }

    fn is_cancelled(&self) -> bool {
        self.cancellation.as_ref().is_some_and(Cancellation::is_cancelled)
    }
}

/// The work that one compile has done.
///
/// Once [`Self::spend`] has failed, every later call fails. So code that cannot return an error
/// may just stop early, and the next `spend` reports it.
#[derive(Clone)]
pub(crate) struct CompileMeter {
    pub(crate) limits: Limits,
    spent: Cell<usize>,
    cutoff: Cutoff,
}

impl Default for CompileMeter {
    fn default() -> Self {
        Self::new(Limits::default())
    }
}

impl CompileMeter {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { limits, spent: Cell::new(0), cutoff: Cutoff::new(limits.compile_work, None) }
    }

    pub(crate) fn cancelled_by(self, cancellation: Option<Cancellation>) -> Self {
        Self { cutoff: Cutoff::new(self.limits.compile_work, cancellation), ..self }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cutoff.is_cancelled()
    }

    /// For a part of the compile that has a `limit` of its own, and is cancelled with it.
    pub(crate) fn cutoff_at(&self, limit: usize) -> Cutoff {
        Cutoff::new(limit, self.cutoff.cancellation.clone())
    }

    #[inline]
    pub(crate) fn charge(&self, steps: usize) {
        self.spent.set(self.spent().saturating_add(steps));
    }

    #[inline]
    pub(crate) fn spend(&self, steps: usize) -> Result<(), TooLarge> {
        self.charge(steps);
        if self.cutoff.allows(self.spent()) {
            Ok(())
        } else {
            Err(TooLarge { what: Limit::CompileWork, limit: self.limits.compile_work })
        }
    }

    #[inline]
    pub(crate) fn spent(&self) -> usize {
        self.spent.get()
    }

    pub(crate) fn left(&self) -> usize {
        self.limits.compile_work.saturating_sub(self.spent())
    }
}

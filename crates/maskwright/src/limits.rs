//! How much one constraint may cost, and the account that a compile keeps of it.

use std::cell::Cell;

use crate::error::CompileErrorKind;

/// Keeps every offset into a text within `u32`.
const MAX_INPUT_BYTES: usize = 1 << 28;
/// Fits a 2 MB stack, in a debug build too.
const MAX_NESTING: usize = 1_024;
/// Enough for the patterns that this crate writes itself, which must never be refused.
pub(crate) const MIN_AUTOMATON_SIZE: usize = 1 << 16;

/// What a [`Compiler`](crate::Compiler) and its matchers may use.
///
/// Work is counted, not timed, so a constraint gets the same verdict on every machine and
/// whatever the caches hold. An error names the field that was exceeded.
///
/// ```
/// use maskwright::{Compiler, Limits, Vocabulary};
///
/// let limits = Limits::default().cache_bytes(64 << 20).input_bytes(8);
/// let compiler = Compiler::with_limits(Vocabulary::bytes(), limits);
/// let error = compiler.regex("far too long").unwrap_err();
/// assert!(error.to_string().contains("input_bytes"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of all the caches together: 512 MiB. Eviction never changes a mask.
    pub cache_bytes: usize,
    /// The length of a constraint with its resources: 8 MiB. More than 256 MiB counts as that.
    pub input_bytes: usize,
    /// The arrays and objects around a value in a schema's text: 512. More than 1,024 counts as
    /// that, so that no setting can overflow a 2 MB stack. Output may nest to any depth.
    pub nesting: usize,
    /// The steps, each about one table cell, that building one automaton for a pattern or a
    /// terminal may take: 8,388,608. Less than 65,536 counts as that.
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

    pub(crate) fn exceeded(&self, limit: Limit) -> TooLarge {
        let (what, limit) = match limit {
            Limit::InputBytes => ("bytes of input (`input_bytes`)", self.input_bytes),
            Limit::Nesting => ("levels of JSON nesting (`nesting`)", self.nesting),
            Limit::AutomatonSize => {
                ("steps to build an automaton (`automaton_size`)", self.automaton_size)
            }
            Limit::CompileWork => ("steps of compile work (`compile_work`)", self.compile_work),
        };
        TooLarge { what, limit }
    }
}

/// One of the [`Limits`] on compiling.
#[derive(Clone, Copy)]
pub(crate) enum Limit {
    InputBytes,
    Nesting,
    AutomatonSize,
    CompileWork,
}

/// A [`Limit`] was exceeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TooLarge {
    what: &'static str,
    limit: usize,
}

impl From<TooLarge> for CompileErrorKind {
    fn from(TooLarge { what, limit }: TooLarge) -> Self {
        Self::LimitExceeded { what, limit }
    }
}

/// The work that one compile has done. Once it is too much it stays so, which lets code that
/// cannot fail give up early and leave the refusal to the next [`Self::spend`].
#[derive(Clone, Default)]
pub(crate) struct CompileMeter {
    pub(crate) limits: Limits,
    spent: Cell<usize>,
}

impl CompileMeter {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { limits, spent: Cell::new(0) }
    }

    #[inline]
    pub(crate) fn charge(&self, steps: usize) {
        self.spent.set(self.spent().saturating_add(steps));
    }

    #[inline]
    pub(crate) fn spend(&self, steps: usize) -> Result<(), TooLarge> {
        self.charge(steps);
        if self.spent() <= self.limits.compile_work {
            Ok(())
        } else {
            Err(self.limits.exceeded(Limit::CompileWork))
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

//! Feeds tokens to an engine, against the clock.

use std::time::{Duration, Instant};

use anyhow::Result;
use maskwright::{SchemaOptions, TokenId};
use maskwright_tests::constraint::Constraint;

/// What a benchmark asks of an engine.
pub trait Engine: Sized {
    /// For reports.
    const NAME: &str;
    /// One sequence's state.
    type Matcher: Clone;

    /// Does all the work that depends on the vocabulary alone, given o200k's tokens.
    fn new(tokens: Vec<Option<Vec<u8>>>) -> Result<Self>;
    /// Goes from a constraint's text to the first mask.
    fn compile(
        &mut self,
        constraint: &Constraint,
        options: &SchemaOptions,
    ) -> Result<Self::Matcher>;
    /// Computes a mask, and accepts `token` if it is in there.
    fn step(&mut self, matcher: &mut Self::Matcher, token: TokenId) -> Result<bool>;
    /// Whether the text is complete.
    fn can_stop(matcher: &mut Self::Matcher) -> Result<bool>;
    /// How many compiles were answered from a cache of whole grammars.
    fn cache_hits(&self) -> u64 {
        0
    }

    /// Returns whether all the tokens are accepted, and may then stop. Adds the time of each step
    /// that accepted its token to `steps`.
    fn feed(
        &mut self,
        mut matcher: Self::Matcher,
        tokens: &[TokenId],
        steps: &mut Vec<Duration>,
    ) -> Result<bool> {
        steps.reserve(tokens.len());
        for &token in tokens {
            let (accepted, time) = timed(|| self.step(&mut matcher, token));
            if !accepted? {
                return Ok(false);
            }
            steps.push(time);
        }
        Self::can_stop(&mut matcher)
    }
}

/// The result of `work`, and how long it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let began = Instant::now();
    let result = work();
    (result, began.elapsed())
}

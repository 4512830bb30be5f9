//! [`Matcher`]: the public API for one sequence. It adds stop tokens, the token budget and rollback
//! to what `runner` and `mask` provide.
//!
//! Invariants:
//! - A position's state points only to memory before its mark. So undoing a trial token, and
//!   rollback, are both truncations to a mark.
//! - `past.steps` has one entry for each accepted token.
//! - A refused token or a failed call leaves the position as it was.
//! - A token's bit in the mask, `allows` and `accept` always agree.
//! - `buffers.affordable` is either empty or for the current position.

mod batch;
mod budget;
mod drafts;
mod forward;
mod options;

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

pub use self::batch::{BatchError, fill_masks};
pub use self::drafts::DraftNode;
pub use self::options::MatcherOptions;
use crate::bitmask::Mask;
use crate::error::MatchError;
use crate::grammar::Grammar;
use crate::mask::{MaskOutput, MaskScratch};
use crate::runner::{Mark, Memory, Runner, Scratch, State};
use crate::util::log::Log;
use crate::vocabulary::TokenId;

/// Follows one sequence through a [`Grammar`], and says which tokens may come next.
///
/// An allowed token always leaves a way to finish, so a mask is never empty. Cloning takes the
/// same time however long the text is.
pub struct Matcher {
    grammar: Grammar,
    /// The request's own stop tokens, which replace the vocabulary's.
    stop_tokens: Option<Arc<[TokenId]>>,
    max_tokens: Option<u32>,
    position: Position,
    /// `clone` has only `&self`, but must mark the logs as shared. Nothing else takes this lock.
    past: Mutex<Past>,
    buffers: Buffers,
}

/// Everything that rollback restores.
#[derive(Clone, Copy, Debug)]
struct Position {
    state: State,
    /// How much of the parser's memory `state` needs.
    mark: Mark,
    tokens: u32,
    can_stop: bool,
    is_stopped: bool,
}

#[derive(Default)]
struct Past {
    memory: Memory,
    /// Each token accepted, with the position before it.
    steps: Log<(TokenId, Position)>,
}

/// Kept between steps only to save work, so a clone starts without them.
#[derive(Default)]
struct Buffers {
    runner: Scratch,
    mask: MaskScratch,
    row: Vec<u32>,
    /// Near the end of a budget, the mask of the current position once it has been worked out.
    affordable: Vec<u32>,
}

impl Grammar {
    /// Starts a sequence that has no budget and ends with one of the vocabulary's stop tokens.
    pub fn matcher(&self) -> Matcher {
        let (mut past, mut buffers) = (Past::default(), Buffers::default());
        // Starting needs no limit on work, since it visits each part of the grammar once.
        let mut runner = Runner::new(
            &self.0.program,
            self.vocabulary(),
            &mut past.memory,
            &mut buffers.runner,
            usize::MAX,
        );
        let state = runner.start();
        let position = Position {
            state,
            mark: runner.mark(),
            tokens: 0,
            can_stop: runner.can_end(&state),
            is_stopped: false,
        };
        Matcher {
            grammar: self.clone(),
            stop_tokens: None,
            max_tokens: None,
            position,
            past: Mutex::new(past),
            buffers,
        }
    }
}

impl Matcher {
    /// The tokens that may come next.
    pub fn mask(&mut self) -> Result<Mask<'_>, MatchError> {
        let mut row = std::mem::take(&mut self.buffers.row);
        row.resize(self.grammar.vocabulary().mask_words(), 0);
        let result = self.fill_mask(&mut row);
        self.buffers.row = row;
        result.map(|()| Mask::new(&self.buffers.row))
    }

    /// Overwrites `row` with the tokens that may come next, in the layout of a [`Mask`].
    /// Words past [`Vocabulary::mask_words`](crate::Vocabulary::mask_words) become zero.
    ///
    /// After an error the row allows only the stop tokens. A sampler that uses it all the same
    /// ends the sequence, where an empty row would give it NaNs.
    pub fn fill_mask(&mut self, row: &mut [u32]) -> Result<(), MatchError> {
        let (given, needed) = (row.len(), self.grammar.vocabulary().mask_words());
        let Some((row, surplus)) = row.split_at_mut_checked(needed) else {
            self.write_only_stop_tokens(row, given);
            return Err(MatchError::BufferTooShort { given, needed });
        };
        surplus.fill(0);
        self.write_mask(row)
    }

    #[inline]
    fn write_mask(&mut self, output: &mut (impl MaskOutput + ?Sized)) -> Result<(), MatchError> {
        if let Err(error) = self.write_mask_of_text(output) {
            self.write_only_stop_tokens(output, self.grammar.vocabulary().mask_words());
            return Err(error);
        }
        for &token in self.stop_tokens() {
            let is_named_here = self.grammar.0.program.names(token) && output.allows(token);
            output.set(token, is_named_here || self.is_plain_stop(token));
        }
        Ok(())
    }

    /// The mask as the grammar and the budget have it, before the rules for stop tokens.
    #[inline]
    fn write_mask_of_text(
        &mut self,
        output: &mut (impl MaskOutput + ?Sized),
    ) -> Result<(), MatchError> {
        if self.position.is_stopped {
            output.write_empty();
        } else if self.affordable()?.is_some() {
            let affordable = &self.buffers.affordable;
            output.write_bits(self.grammar.vocabulary(), |row| row.copy_from_slice(affordable));
        } else {
            self.run(|runner, grammar, state, scratch| {
                grammar.0.masker.fill(grammar.0.id, runner, state, scratch, output)
            })?;
        }
        Ok(())
    }

    #[cold]
    fn write_only_stop_tokens(&self, output: &mut (impl MaskOutput + ?Sized), words: usize) {
        output.write_empty();
        for &token in self.stop_tokens().iter().filter(|token| token.index() / 32 < words) {
            output.set(token, true);
        }
    }

    /// Moves past a token if it is allowed, and says whether it was. A refusal changes nothing.
    pub fn accept(&mut self, token: TokenId) -> Result<bool, MatchError> {
        let Some(next) = self.position_after(token, true)? else { return Ok(false) };
        let before = std::mem::replace(&mut self.position, next);
        self.past().steps.push((token, before));
        debug_assert_eq!(self.past().steps.len(), self.position.tokens as usize);
        self.buffers.affordable.clear();
        Ok(true)
    }

    /// Whether a token may come next. This runs its bytes and computes no mask, unless the end of
    /// a budget is near.
    pub fn allows(&mut self, token: TokenId) -> Result<bool, MatchError> {
        self.would_accept(token, true)
    }

    /// Whether the text so far is complete and valid, so that a stop token is allowed.
    pub fn can_stop(&self) -> bool {
        self.position.can_stop
    }

    /// Whether a stop token has ended the text. From then on only stop tokens are allowed.
    pub fn is_stopped(&self) -> bool {
        self.position.is_stopped
    }

    /// How many tokens have been accepted, stop tokens included.
    pub fn token_count(&self) -> usize {
        self.position.tokens as usize
    }

    /// Takes back the last `count` tokens, stop tokens included, in constant time.
    pub fn rollback(&mut self, count: usize) -> Result<(), MatchError> {
        let accepted = self.token_count();
        self.return_to(
            accepted.checked_sub(count).ok_or(MatchError::RollbackTooFar { count, accepted })?,
        );
        Ok(())
    }

    /// Goes back to before the first token.
    pub fn reset(&mut self) {
        self.return_to(0);
    }

    /// Goes back to when `count` tokens had been accepted.
    fn return_to(&mut self, count: usize) {
        if count < self.token_count() {
            self.position = self.past().steps[count].1;
            self.past().steps.truncate(count);
            self.buffers.affordable.clear();
        }
        let mark = self.position.mark;
        self.past().memory.rewind(mark);
    }

    fn would_accept(&mut self, token: TokenId, within_budget: bool) -> Result<bool, MatchError> {
        let next = self.position_after(token, within_budget);
        self.return_to(self.token_count());
        Ok(next?.is_some())
    }

    /// The position after a token, or `None` if it is refused. It may leave the memory extended, so
    /// the caller must either move there or call [`Self::return_to`].
    #[inline]
    fn position_after(
        &mut self,
        token: TokenId,
        within_budget: bool,
    ) -> Result<Option<Position>, MatchError> {
        self.check_range(token)?;
        let (is_stop, tokens) =
            (self.stop_tokens().contains(&token), self.position.tokens.saturating_add(1));
        let stopped = (is_stop && self.is_plain_stop(token)).then_some(Position {
            tokens,
            is_stopped: true,
            ..self.position
        });
        if self.position.is_stopped
            || is_stop && !self.grammar.0.program.names(token)
            || within_budget && self.affordable()?.is_some_and(|mask| !mask.contains(token))
        {
            return Ok(stopped);
        }
        let next = self.run(|runner, grammar, &state, _| {
            let (mark, mut state) = (runner.mark(), state);
            let is_allowed = runner.advance_live(&mut state, token);
            let can_stop = is_allowed && runner.can_end(&state);
            let checked =
                runner.check_limits().and(runner.check_size(grammar.0.limits.sequence_bytes));
            if !is_allowed || checked.is_err() {
                runner.rewind(mark);
            }
            checked.map(|()| {
                is_allowed.then(|| Position {
                    state,
                    mark: runner.mark(),
                    tokens,
                    can_stop,
                    is_stopped: is_stop && can_stop,
                })
            })
        })?;
        Ok(next.or(stopped))
    }

    /// Whether this stop token may end the text here simply because the text is complete.
    ///
    /// A grammar can also refer to a stop token, as Harmony's does to `<|call|>`. Such a token is
    /// allowed only where the grammar puts it, unless the grammar refers to every stop token, which
    /// would leave no other way to stop.
    #[inline]
    fn is_plain_stop(&self, token: TokenId) -> bool {
        let names = |token| self.grammar.0.program.names(token);
        self.position.can_stop
            && (self.position.is_stopped
                || !names(token)
                || self.stop_tokens().iter().all(|&other| names(other)))
    }

    /// Runs `work` with a runner that has one step's fuel.
    #[inline]
    fn run<T>(
        &mut self,
        work: impl FnOnce(&mut Runner<'_>, &Grammar, &State, &mut MaskScratch) -> T,
    ) -> T {
        let Self { grammar, position, past, buffers, .. } = self;
        let memory = &mut past.get_mut().unwrap_or_else(PoisonError::into_inner).memory;
        let mut runner = Runner::new(
            &grammar.0.program,
            grammar.vocabulary(),
            memory,
            &mut buffers.runner,
            grammar.0.limits.step_work,
        );
        work(&mut runner, grammar, &position.state, &mut buffers.mask)
    }

    #[inline]
    fn past(&mut self) -> &mut Past {
        self.past.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn check_range(&self, token: TokenId) -> Result<(), MatchError> {
        let width = self.grammar.vocabulary().width();
        if token.index() < width {
            Ok(())
        } else {
            Err(MatchError::TokenOutOfRange { token: token.0, width })
        }
    }

    #[inline]
    fn stop_tokens(&self) -> &[TokenId] {
        self.stop_tokens.as_deref().unwrap_or(self.grammar.vocabulary().stop_tokens())
    }
}

impl Clone for Matcher {
    fn clone(&self) -> Self {
        let mut past = self.past.lock().unwrap_or_else(PoisonError::into_inner);
        Self {
            grammar: self.grammar.clone(),
            stop_tokens: self.stop_tokens.clone(),
            past: Mutex::new(Past { memory: past.memory.fork(), steps: past.steps.fork() }),
            buffers: Buffers::default(),
            ..*self
        }
    }
}

impl fmt::Debug for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { tokens, can_stop, is_stopped, .. } = &self.position;
        f.debug_struct("Matcher")
            .field("tokens", tokens)
            .field("can_stop", can_stop)
            .field("is_stopped", is_stopped)
            .finish_non_exhaustive()
    }
}

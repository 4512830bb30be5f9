//! One sequence's place in a grammar.

use std::fmt;
use std::sync::Arc;

use crate::bitmask::Mask;
use crate::error::MatchError;
use crate::grammar::Grammar;
use crate::json::machine::{Arena, Machine, Scratch, State};
use crate::lexeme::BLANKS;
use crate::mask::MaskScratch;
use crate::vocabulary::TokenId;

/// Follows one sequence through a [`Grammar`], and says which tokens may come next.
///
/// An allowed token always leaves a way to finish, so a mask is never empty.
#[derive(Clone)]
pub struct Matcher {
    grammar: Grammar,
    /// In place of the vocabulary's.
    stop_tokens: Option<Arc<[TokenId]>>,
    state: State,
    arena: Arena,
    is_stopped: bool,
    buffers: Buffers,
}

/// Kept between steps only to save allocating, so a clone starts without them.
#[derive(Default)]
struct Buffers {
    machine: Scratch,
    mask: MaskScratch,
    row: Vec<u32>,
}

impl Clone for Buffers {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Grammar {
    /// Starts a sequence that ends with one of the vocabulary's stop tokens.
    pub fn matcher(&self) -> Matcher {
        let mut arena = Arena::default();
        let state = arena.restart(self.0.automaton.root);
        Matcher {
            grammar: self.clone(),
            stop_tokens: None,
            state,
            arena,
            is_stopped: false,
            buffers: Buffers::default(),
        }
    }

    /// Starts a sequence that ends with one of these tokens instead. None of them matches as text.
    pub fn matcher_with_stop_tokens(&self, stop_tokens: &[TokenId]) -> Result<Matcher, MatchError> {
        let matcher = Matcher { stop_tokens: Some(stop_tokens.into()), ..self.matcher() };
        stop_tokens.iter().try_for_each(|&token| matcher.check_range(token))?;
        let lost_bytes = self.0.automaton.alphabet.bytes()
            - self.vocabulary().single_bytes(stop_tokens)
            - BLANKS;
        if stop_tokens.is_empty() {
            Err(MatchError::UnusableStopTokens { reason: "at least one is needed" })
        } else if lost_bytes.iter().any(|byte| byte > b' ') {
            Err(MatchError::UnusableStopTokens {
                reason: "one is the only token for a byte that JSON may need",
            })
        } else {
            Ok(matcher)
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
    pub fn fill_mask(&mut self, row: &mut [u32]) -> Result<(), MatchError> {
        let (given, needed) = (row.len(), self.grammar.vocabulary().mask_words());
        let (row, surplus) =
            row.split_at_mut_checked(needed).ok_or(MatchError::BufferTooShort { given, needed })?;
        surplus.fill(0);
        if self.is_stopped {
            row.fill(0);
        } else {
            let grammar = &*self.grammar.0;
            let mut machine = machine(&self.grammar, &mut self.arena, &mut self.buffers.machine);
            grammar.masker.fill(
                grammar.id,
                &mut machine,
                &self.state,
                &mut self.buffers.mask,
                row,
            )?;
        }
        let can_stop = self.can_stop();
        self.stop_tokens().iter().for_each(|token| token.set_in(row, can_stop));
        Ok(())
    }

    /// Moves past a token if it is allowed, and says whether it was. A refusal changes nothing.
    pub fn accept(&mut self, token: TokenId) -> Result<bool, MatchError> {
        self.try_token(token, true)
    }

    /// Whether a token may come next. This runs its bytes, and computes no mask.
    pub fn allows(&mut self, token: TokenId) -> Result<bool, MatchError> {
        self.try_token(token, false)
    }

    /// Whether the text so far is complete and valid, so that a stop token is allowed.
    pub fn can_stop(&self) -> bool {
        self.state.can_stop(&self.grammar.0.automaton, &self.arena)
    }

    /// Whether a stop token has been accepted. From then on only stop tokens are allowed.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    /// Goes back to before the first token.
    pub fn reset(&mut self) {
        self.state = self.arena.restart(self.grammar.0.automaton.root);
        self.is_stopped = false;
    }

    /// One short text that would complete the output, though not always the shortest. It is empty
    /// if the output may stop now, and `None` if no ending of under 4 MiB was found.
    pub fn ending(&mut self) -> Option<Vec<u8>> {
        let mut machine = machine(&self.grammar, &mut self.arena, &mut self.buffers.machine);
        let mark = machine.mark();
        let ending = machine.ending(self.state);
        machine.rewind(mark);
        ending.filter(|_| machine.check_limits().is_ok())
    }

    #[inline]
    fn try_token(&mut self, token: TokenId, commit: bool) -> Result<bool, MatchError> {
        self.check_range(token)?;
        if self.stop_tokens().contains(&token) {
            let can_stop = self.can_stop();
            self.is_stopped |= can_stop && commit;
            return Ok(can_stop);
        }
        let Some(text) = self.grammar.vocabulary().token_bytes(token).filter(|_| !self.is_stopped)
        else {
            return Ok(false);
        };
        let mut machine = machine(&self.grammar, &mut self.arena, &mut self.buffers.machine);
        let (mark, mut state) = (machine.mark(), self.state);
        let is_allowed = machine.advance(&mut state, text);
        let result = machine.check_limits().map(|()| is_allowed);
        if commit && result == Ok(true) {
            self.state = state
        } else {
            machine.rewind(mark)
        }
        result
    }

    fn check_range(&self, token: TokenId) -> Result<(), MatchError> {
        let width = self.grammar.vocabulary().width();
        if token.index() < width {
            Ok(())
        } else {
            Err(MatchError::TokenOutOfRange { token: token.0, width })
        }
    }

    fn stop_tokens(&self) -> &[TokenId] {
        self.stop_tokens.as_deref().unwrap_or(self.grammar.vocabulary().stop_tokens())
    }
}

#[inline]
fn machine<'m>(
    grammar: &'m Grammar,
    arena: &'m mut Arena,
    scratch: &'m mut Scratch,
) -> Machine<'m> {
    Machine::new(&grammar.0.automaton, arena, scratch, grammar.vocabulary().longest())
}

impl fmt::Debug for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matcher")
            .field("can_stop", &self.can_stop())
            .field("is_stopped", &self.is_stopped)
            .finish_non_exhaustive()
    }
}

//! A string with `minLength` and `maxLength`.
//!
//! The length is counted beside the automaton's state, since building `"maxLength": 1000` into the
//! states would multiply them by a thousand. A character is allowed if the shortest ending after it
//! still fits under the maximum.
//!
//! Invariant: whenever some ending fits under the maximum, one that also reaches the minimum does.
//! Where a counter cannot ensure that, the bounds are built into the automaton first. So is a low
//! maximum, for speed: see [`MAX_TIGHT_LENGTH`].

use std::sync::Arc;

use super::decoder::Decoded;
use super::string::{StringLexeme, UNREACHABLE};
use crate::regular::{ClassId, Language, StateId};
use crate::util::counts::Counts;

/// A maximum this low is built into the states. Under it, whether a token fits mostly depends on
/// the state that it leads to, so a counter would have most tokens tried one by one. Not tuned; it
/// affects step times in the `corpus` benchmark.
const MAX_TIGHT_LENGTH: u32 = 12;

/// A lexeme whose length is counted as it is read.
#[derive(Clone, Debug)]
pub(crate) struct BoundedString {
    pub(crate) lexeme: Arc<StringLexeme>,
    pub(crate) start: StateId,
    /// A bound that the language meets by itself is dropped.
    pub(crate) length: Counts,
}

/// The result of putting bounds on a lexeme.
pub(super) enum Bounded {
    Counted(BoundedString),
    Empty,
    /// These bounds have to be built into the automaton first.
    NeedsStates(Counts),
}

impl BoundedString {
    pub(super) fn bound(lexeme: Arc<StringLexeme>, mut length: Counts) -> Bounded {
        let Some(start) = lexeme.dfa.start() else { return Bounded::Empty };
        let (shortest, longest) = (lexeme.shortest[start.index()], lexeme.longest[start.index()]);
        if shortest == UNREACHABLE
            || length
                .intersect(Counts { min: shortest, max: longest.unwrap_or(u32::MAX) })
                .is_empty()
        {
            return Bounded::Empty;
        }
        if length.min <= shortest {
            length.min = 0;
        } else if !lexeme.is_extensible {
            // The language skips some lengths, as `(aa)*` does, so a counter cannot tell whether
            // the minimum can be met.
            return Bounded::NeedsStates(Counts::at_least(length.min));
        }
        if lexeme.longest_text.is_some_and(|longest| longest <= length.max) {
            length.max = u32::MAX;
        } else if length.max <= MAX_TIGHT_LENGTH && lexeme.farthest > 1 {
            return Bounded::NeedsStates(length);
        } else if length.is_bounded() && lexeme.compound_shortens_ending {
            // Masks check the length only where a token ends. A compound token can hold a character
            // that shortens the ending by more than one. It could pass that check, and yet be
            // refused by the parser half-way through.
            return Bounded::NeedsStates(length);
        }
        debug_assert!(length.min == 0 || lexeme.is_extensible);
        Bounded::Counted(Self { lexeme, start, length })
    }

    /// The lengths of its members: the counted bounds, narrowed by those that the automaton sets.
    pub(crate) fn lengths(&self) -> Counts {
        let max = self.lexeme.longest_text.unwrap_or(u32::MAX);
        self.length.intersect(Counts { min: self.lexeme.shortest(self.start), max })
    }

    pub(crate) fn language(&self) -> Language {
        Language { dfa: self.lexeme.dfa.clone(), length: self.length }
    }

    /// The state after a byte that does not close the string. `chars` counts the whole characters,
    /// with that byte.
    #[inline]
    pub(crate) fn step(&self, state: StateId, decoded: Decoded, chars: u32) -> Option<StateId> {
        let (next, distance) = self.lexeme.step(state, decoded)?;
        (chars.saturating_add(distance) <= self.length.max).then_some(next)
    }

    #[inline]
    pub(crate) fn can_close(&self, state: StateId, chars: u32) -> bool {
        self.lexeme.dfa.is_accepting(state) && chars >= self.length.min
    }

    /// Whether no character can follow.
    #[inline]
    pub(crate) fn is_over(&self, state: StateId, chars: u32) -> bool {
        // `longest` leaves out the characters that only a longer token can write.
        let mut classes = (0..self.lexeme.dfa.class_count()).map(ClassId::new);
        chars == self.length.max
            || self.lexeme.longest[state.index()] == Some(0)
                && classes.all(|class| self.lexeme.next(state, class).is_none())
    }

    /// What a fingerprint needs to know of the length. Two lengths get the same result only if the
    /// next `max_token_len` characters cannot tell them apart.
    #[inline]
    pub(crate) fn length_class(&self, chars: u32, max_token_len: u32) -> (u32, u32) {
        let (needed, room) = (self.length.min.saturating_sub(chars), self.length.max - chars);
        (needed.min(max_token_len + 1), room.min(max_token_len + self.lexeme.farthest + 1))
    }

    /// Whether it allows every character everywhere, with no maximum length.
    #[inline]
    pub(crate) fn is_any(&self) -> bool {
        !self.length.is_bounded() && self.lexeme.dfa.is_any()
    }

    /// Whether infinitely many endings follow `state`.
    pub(crate) fn is_infinite_from(&self, state: StateId) -> bool {
        !self.length.is_bounded() && self.lexeme.longest[state.index()].is_none()
    }

    /// Whether infinitely many endings are known to follow every state.
    pub(crate) fn is_always_infinite(&self) -> bool {
        !self.length.is_bounded() && self.lexeme.is_extensible
    }
}

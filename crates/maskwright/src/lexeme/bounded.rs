//! Bounded.

use std::sync::Arc;

use super::decoder::Decoded;
use super::string::{StringLexeme, UNREACHABLE};
use crate::regular::{ClassId, Language, StateId};
use crate::util::counts::Counts;

/// Under a maximum this low, whether most tokens fit depends on the state that they lead to, and
/// masks are quicker with the count built in.
const MAX_TIGHT_LENGTH: u32 = 12;

/// A lexeme whose length is counted as it is read.
#[derive(Clone, Debug)]
pub(crate) struct BoundedString {
    pub(crate) lexeme: Arc<StringLexeme>,
    pub(crate) start: StateId,
    /// Whenever an ending fits under the maximum, one that also reaches the minimum does.
    pub(crate) length: Counts,
}

/// What came of putting bounds on a lexeme.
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
            // The lexeme skips some lengths, so a counter cannot tell whether the minimum is in reach.
            return Bounded::NeedsStates(Counts::at_least(length.min));
        }
        if lexeme.longest_text.is_some_and(|longest| longest <= length.max) {
            length.max = u32::MAX;
        } else if length.max <= MAX_TIGHT_LENGTH && lexeme.farthest > 1 {
            return Bounded::NeedsStates(length);
        } else if length.is_bounded() && lexeme.has_shortcut {
            // Masks weigh only where a token ends, and this one could be too long half-way.
            return Bounded::NeedsStates(length);
        }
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

    /// The state after a byte that does not close the string. It now has `chars` whole characters.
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

    /// The same for two counts of characters if the next `max_token_len` cannot tell them apart.
    #[inline]
    pub(crate) fn length_class(&self, chars: u32, max_token_len: u32) -> (u32, u32) {
        let (needed, room) = (self.length.min.saturating_sub(chars), self.length.max - chars);
        (needed.min(max_token_len + 1), room.min(max_token_len + self.lexeme.farthest + 1))
    }

    /// Whether every string may begin it.
    #[inline]
    pub(crate) fn is_any(&self) -> bool {
        !self.length.is_bounded() && self.lexeme.dfa.is_any()
    }

    /// Whether infinitely many endings follow `state`.
    pub(crate) fn is_boundless(&self, state: StateId) -> bool {
        !self.length.is_bounded() && self.lexeme.longest[state.index()].is_none()
    }

    /// Whether infinitely many endings follow whatever is written.
    pub(crate) fn is_always_boundless(&self) -> bool {
        !self.length.is_bounded() && self.lexeme.is_extensible
    }
}

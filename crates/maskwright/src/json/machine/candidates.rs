//! The literals that a string can still be, for those who would narrow them without the machine.

use std::ops::Range;

use super::Machine;
use super::digest::ValueDigest;
use super::state::{AltId, ContainerState, CursorState, State};
use crate::lexeme::{LiteralRange, Literals};

/// One alternative's keys or `enum` members that begin alike.
#[derive(Clone, Copy)]
pub(crate) struct Candidates<'m> {
    alt: AltId,
    literals: &'m Literals,
    range: LiteralRange,
    /// How many bytes they share.
    depth: u32,
}

impl<'m> Candidates<'m> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.range.indexes().len()
    }

    /// Those that go on with `byte`.
    #[inline]
    pub(crate) fn step(self, byte: u8) -> Option<Self> {
        let range = self.literals.step(self.range, self.depth, byte)?;
        Some(Self { range, depth: self.depth + 1, ..self })
    }

    /// Splits them by their next byte.
    #[inline]
    pub(crate) fn branches(self) -> impl Iterator<Item = (u8, Self)> {
        let branches = self.literals.branches(self.range, self.depth);
        branches.map(move |(byte, range)| (byte, Self { range, depth: self.depth + 1, ..self }))
    }

    /// The bytes since `start`, if they have closed the string.
    #[inline]
    pub(crate) fn whole_text(&self, start: &Self) -> Option<&'m [u8]> {
        let text = self.literals.within(self.range).next()?;
        (text.len() == self.depth as usize).then(|| &text[start.depth as usize..])
    }
}

impl State {
    /// Names the ways to read the current string.
    #[inline]
    pub(crate) fn cursors(&self) -> Range<usize> {
        self.string.cursors.range()
    }
}

impl<'m> Machine<'m> {
    /// Whether [`Self::offers`] can answer for the current string, without a search.
    #[inline]
    pub(crate) fn knows_candidates(&self, state: &State) -> bool {
        !state.may_repeat_item() || self.is_unique_item(state)
    }

    /// Whether the current string is itself an item that has to be new, and is part of no other.
    fn is_unique_item(&self, state: &State) -> bool {
        let is_unique = |container_state| matches!(container_state, ContainerState::Array(id, _) if self.automaton.array(id).plan().unique);
        !state.novelty.assumed
            && state.frame.items.sum.is_none()
            && self
                .arena
                .alts
                .get(state.frame.alts)
                .iter()
                .all(|alt| is_unique(alt.container_state))
    }

    /// `None` unless the cursor is among literals.
    #[inline]
    pub(crate) fn candidates(&self, state: &State, cursor: usize) -> Option<Candidates<'m>> {
        let (alt, at) = (self.arena.cursors[cursor].alt, self.arena.cursors[cursor].at);
        let CursorState::Literal(range) = at else { return None };
        let literals = self.literals_of(alt, state.string.is_key).0;
        Some(Candidates { alt, literals, range, depth: state.string.bytes })
    }

    /// Whether one of `narrowed` may be written, given that one of `wider` may.
    #[inline]
    pub(crate) fn offers(
        &mut self,
        state: &State,
        wider: &Candidates<'_>,
        narrowed: &Candidates<'_>,
    ) -> bool {
        let Candidates { alt, literals, range, .. } = *narrowed;
        // Another cursor may be all that keeps the string alive.
        let is_known = range == wider.range && wider.depth > state.string.bytes;
        if !self.fuel.burn(1) || is_known {
            is_known
        } else if state.string.is_key {
            self.object_of(alt).is_some_and(|(_, progress)| progress.offers_any(range.indexes()))
        } else {
            let is_new = |text| !self.arena.has_item(&state.frame, ValueDigest::of(b's', text));
            !state.may_repeat_item() || literals.within(range).any(is_new)
        }
    }
}

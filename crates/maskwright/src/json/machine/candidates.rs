//! Lets the mask walk step through listed keys and `enum` strings without running the machine.
//!
//! The literals are sorted, so those that share a prefix form a range. The walk narrows that range
//! along the token trie, and needs the machine again only after a closing quote.

use std::ops::Range;

use super::Machine;
use super::digest::ValueDigest;
use super::state::{AltId, ContainerState, CursorState, State};
use crate::lexeme::{LiteralRange, Literals};

/// The listed keys or `enum` strings of one alternative that share a prefix.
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

    /// If the prefix is now a whole literal, closing quote included, the bytes added since `start`.
    #[inline]
    pub(crate) fn whole_text(&self, start: &Self) -> Option<&'m [u8]> {
        let text = self.literals.within(self.range).next()?;
        (text.len() == self.depth as usize).then(|| &text[start.depth as usize..])
    }
}

impl State {
    /// The indices of the current string's cursors, for [`Machine::candidates`].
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

    /// Whether the current string is a direct item of an array with `uniqueItems` in every
    /// alternative, and that array is not inside another item that is compared.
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

    /// Whether one of `narrowed` may be written. It is a subset of `wider`, which has passed this
    /// check already or is the cursor's whole range.
    #[inline]
    pub(crate) fn offers(
        &mut self,
        state: &State,
        wider: &Candidates<'_>,
        narrowed: &Candidates<'_>,
    ) -> bool {
        let Candidates { alt, literals, range, .. } = *narrowed;
        // An unchanged range needs no second check. The cursor's starting range has had no first
        // one: the string may be live only through another cursor.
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

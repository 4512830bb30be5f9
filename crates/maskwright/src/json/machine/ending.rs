//! Finds a short way to finish a text.
//!
//! Every state is live, so no choice is ever undone. The preferences here only make the text
//! end: they hold to one alternative, write the keys that are needed, and head out of recursion.

use std::cmp::Reverse;

use super::Machine;
use super::arena::{AltId, Span};
use super::state::{Alt, Cursor, Phase, Position, Shape, State};
use crate::json::automaton::SlotId;
use crate::lexeme::Decoded;

const MAX_ENDING_BYTES: usize = 1 << 22;

impl Machine<'_> {
    /// Leaves its workings in the arena.
    pub(crate) fn ending(&mut self, mut state: State) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        while !state.can_stop(self.automaton, self.arena) {
            if matches!(state.phase, Phase::Number(_)) && self.attempt(&mut state, Self::end_number)
            {
                continue;
            }
            let mut bytes = Vec::from_iter(
                state.frame.container.closer().filter(|_| state.phase != Phase::String),
            );
            if !bytes.iter().any(|&closer| self.allows(state, &[closer])) {
                self.attempt(&mut state, Self::focus);
                bytes =
                    (self.next_bytes(&state) & self.automaton.alphabet.bytes()).iter().collect();
                bytes.sort_by_cached_key(|&byte| self.reluctance(&state, byte));
            }
            text.push(bytes.into_iter().find(|&byte| {
                self.attempt(&mut state, |machine, state| machine.step(state, byte))
            })?);
            if text.len() > MAX_ENDING_BYTES {
                return None;
            }
        }
        Some(text)
    }

    /// Makes a change if it succeeds and leaves the state live.
    fn attempt(
        &mut self,
        state: &mut State,
        change: impl FnOnce(&mut Self, &mut State) -> bool,
    ) -> bool {
        let (mark, mut changed) = (self.mark(), *state);
        let succeeded = change(self, &mut changed) && self.is_live(&changed);
        if succeeded {
            *state = changed
        } else {
            self.rewind(mark)
        }
        succeeded
    }

    /// Drops all but the most promising alternative or cursor.
    fn focus(&mut self, state: &mut State) -> bool {
        if state.phase == Phase::String {
            let cursors = self
                .arena
                .cursors(state.string.cursors)
                .iter()
                .flat_map(|&cursor| self.single_out(cursor));
            let Some(best) = cursors.min_by_key(|cursor| self.effort(state, cursor)) else {
                return false;
            };
            state.string.cursors = Span::only(self.arena.cursors.len());
            self.arena.cursors.push(best);
            return true;
        }
        // Shapes are listed simplest first. Those of one shape differ in what their value meets.
        let best = state.frame.alts.range().min_by_key(|&index| {
            let Alt { shape, awaits, .. } = self.arena.alts[index];
            let (first, rank) = (
                self.arena.alts[state.frame.alts.range().start].shape,
                self.automaton.node(awaits).rank,
            );
            match (shape, first) {
                (Shape::Array(id, tallies), Shape::Array(first, _)) => {
                    (id != first, 0, Reverse(tallies.index()), rank)
                }
                (Shape::Object(id, progress), Shape::Object(first, _)) => (
                    id != first,
                    self.automaton.object(id).keys.owed(self.arena.progress(progress)).len(),
                    Reverse(0),
                    rank,
                ),
                _ => (false, 0, Reverse(0), rank),
            }
        });
        best.map(|best| state.frame.alts = Span::only(best)).is_some()
    }

    /// A cursor for each literal that `cursor` ranges over.
    fn single_out(&self, cursor: Cursor) -> Vec<Cursor> {
        match cursor.at {
            Position::Literal(range) => {
                range.singles().map(|one| Cursor { at: Position::Literal(one), ..cursor }).collect()
            }
            Position::Open { .. } => vec![cursor],
        }
    }

    /// Lowest for a key that is required, and then for one that meets a clause.
    fn effort(&self, state: &State, cursor: &Cursor) -> (bool, AltId, bool, bool, u32) {
        let Some((object, progress)) = self.object_of(cursor.alt).filter(|_| state.string.is_key)
        else {
            return (false, cursor.alt, false, false, 0);
        };
        let slot = match cursor.at {
            Position::Literal(range) => SlotId::new(range.indexes().start),
            Position::Open { region, .. } => region,
        };
        let choices = object.keys.choices(slot);
        let efforts = choices.map(|choice| {
            (
                (choice.meets & object.keys.owed(progress)).is_empty(),
                self.automaton.node(choice.node).rank,
            )
        });
        let (is_idle, rank) = efforts.min().unwrap_or_default();
        (!progress.offers(slot), cursor.alt, !object.keys.is_required(slot), is_idle, rank)
    }

    /// Lowest for the byte that brings the end nearest. Ties go to letters and digits.
    fn reluctance(&mut self, state: &State, byte: u8) -> (u32, bool, Reverse<bool>) {
        let distance = match state.phase {
            Phase::String => match state.string.decoder.step(byte) {
                Some(Decoded::ClosingQuote) => 0,
                decoded => {
                    let distances = self.open_strings(state).filter_map(|open| {
                        let (_, distance) =
                            self.automaton.string(open.string).lexeme.step(open.state, decoded?)?;
                        Some(
                            2 * distance + u32::from(matches!(decoded, Some(Decoded::Char(_)))) * 2,
                        )
                    });
                    distances.min().unwrap_or(u32::MAX)
                }
            },
            Phase::Value { .. } if matches!(byte, b'[' | b'{') => {
                let awaited = self.automaton.node(self.arena.alts(state.frame.alts)[0].awaits);
                3 + u32::from(awaited.simplest_opener != byte)
            }
            Phase::Value { .. } | Phase::Number(_)
                if byte != b'"' && !matches!(byte, b'n' | b't' | b'f') =>
            {
                let (mark, mut next) = (self.mark(), *state);
                let is_whole = self.step(&mut next, byte) && self.end_number(&mut next);
                self.rewind(mark);
                if is_whole { 0 } else { 1 + u32::from(!matches!(byte, b'1'..=b'9')) }
            }
            _ => 0,
        };
        (distance, !byte.is_ascii_alphanumeric(), Reverse(byte.is_ascii_lowercase()))
    }
}

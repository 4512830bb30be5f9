//! Items inside a *spelled* value: a JSON value in another syntax, such as XML parameters.
//!
//! Such text can be ambiguous for a few bytes: `</` may be part of a raw string, or begin its
//! closing tag. Each reading is a separate Earley item, and readings that arrive at the same state
//! are merged.

use super::{Chart, EarleyItem, State, TerminalState, unclosed};
use crate::cfg::network::JsonId;
use crate::json::machine::{Machine, Spelled, Symbol};
use crate::util::byte_set::ByteSet;
use crate::util::log::Span;
use crate::vocabulary::TokenId;

impl Chart<'_> {
    /// The machine that runs a spelled terminal, and its state.
    pub(crate) fn spelled(&mut self, id: JsonId, state: u32) -> (Machine<'_>, Spelled) {
        let state = self.store.spelled[state as usize];
        (self.machine(id), state)
    }

    /// If the item is in a spelled value, appends its successors after `symbol` to the new state's
    /// items, which begin at `start`.
    #[inline(never)]
    pub(super) fn step_spelled(&mut self, item: EarleyItem, symbol: Symbol, start: usize) {
        let EarleyItem { at: TerminalState::Spelled { id, state, to }, origin } = item else {
            return;
        };
        let mut outcomes = std::mem::take(&mut self.scratch.spelled);
        let (mut machine, state) = self.spelled(id, state);
        machine.step_spelled(&state, symbol, &mut outcomes);
        for next in outcomes.drain(..) {
            let has_twin = (start..self.store.items.len()).any(|index| {
                let other = self.store.items[index];
                let TerminalState::Spelled { id: other_id, state, to: other_to } = other.at else {
                    return false;
                };
                let (mut machine, state) = self.spelled(other_id, state);
                (id, to, origin) == (other_id, other_to, other.origin)
                    && machine.are_twins(&next, &state)
            });
            if next.is_over() {
                self.store.items.push(EarleyItem { at: TerminalState::Done(to), origin });
            } else if !has_twin {
                let state = self.store.spelled.push(next) as u32;
                self.store
                    .items
                    .push(EarleyItem { at: TerminalState::Spelled { id, state, to }, origin });
            }
        }
        self.scratch.spelled = outcomes;
    }

    /// As [`Self::advance`], but quicker inside a spelled value.
    #[inline]
    pub(super) fn advance_text(&mut self, state: &mut State, mut bytes: &[u8]) -> bool {
        let [EarleyItem { at: TerminalState::Spelled { .. }, .. }, ..] = self.items(state) else {
            return self.advance(state, bytes);
        };
        while let [byte, rest @ ..] = &bytes[self.advance_only_reading(state, bytes)..] {
            if !self.step(state, *byte) {
                return false;
            }
            bytes = rest;
        }
        true
    }

    /// If the state is one spelled item, reads the bytes that cannot give it a second reading, and
    /// stores only the state after the last of them. Returns how many it read.
    fn advance_only_reading(&mut self, state: &mut State, bytes: &[u8]) -> usize {
        let &[EarleyItem { at: TerminalState::Spelled { id, state: inner, to }, origin }] =
            self.items(state)
        else {
            return 0;
        };
        let (mut machine, mut inner) = self.spelled(id, inner);
        let read = machine.read_unambiguous(&mut inner, bytes).unwrap_or(0);
        if read > 0 {
            let at =
                TerminalState::Spelled { id, state: self.store.spelled.push(inner) as u32, to };
            *state = unclosed(Span::only(self.store.items.push(EarleyItem { at, origin })));
        }
        read
    }

    /// A superset of the bytes that may follow this spelled terminal, for the state's items in it.
    pub(crate) fn bytes_after_spelled(&self, state: &State, terminal: JsonId) -> ByteSet {
        self.items(state).iter().fold(ByteSet::EMPTY, |bytes, item| match item.at {
            TerminalState::Spelled { id, to, .. } if id == terminal => {
                bytes | self.network.point(to).ahead
            }
            _ => bytes,
        })
    }

    /// Appends the marker tokens that may come next in a spelled value.
    pub(crate) fn markers(&mut self, state: &State, into: &mut Vec<TokenId>) {
        for index in state.items.range() {
            if let TerminalState::Spelled { id, state, .. } = self.store.items[index].at {
                let (mut machine, state) = self.spelled(id, state);
                machine.markers(&state, into);
            }
        }
    }
}

//! Finds the dead ends that the tables cannot see, where keys or unique items have been used up.
//!
//! Take an array of unique items from `"enum": ["ab", "ac", "b"]`. After `["ab","ac",` the tables
//! allow `"a`, but both of its completions are taken. So after each token, a depth-first search
//! looks for one way to continue that is certain to be new.
//!
//! The search is usually short. A prefix is dead only if its completions are finitely many and all
//! written, so no more completions fail than there are keys or items in the text.
//!
//! Invariant: a search leaves the arena as it found it.

use super::Machine;
use super::arena::Mark;
use super::digest::ValueDigest;
use super::state::{AltId, CursorState, Phase, State};
use crate::json::automaton::SlotId;
use crate::lexeme::{Decoder, LiteralRange};
use crate::number::Decimal;
use crate::util::byte_set::ByteSet;
use crate::util::log::Span;

/// The fuel for one branch, which pays for its memory too. An estimate; check it with the `limits`
/// example.
const MOVES_PER_BRANCH: usize = 64;

/// A state in the search, and the moves not yet tried from it.
#[derive(Debug)]
pub(super) struct Branch {
    state: State,
    mark: Mark,
    moves: Moves,
}

#[derive(Debug)]
enum Moves {
    /// Closing quotes and brackets are tried first, since they reach an answer soonest.
    Bytes { closers: ByteSet, others: ByteSet },
    /// A number has thousands of spellings, so each alternative's values are tried instead.
    Numbers { alts: std::ops::Range<usize>, last: Option<Decimal> },
}

impl Machine<'_> {
    /// Whether a state that the tables allow can be finished.
    #[inline]
    pub(crate) fn is_live(&mut self, state: &State) -> bool {
        !self.automaton.can_run_out || self.is_plainly_live(state) || self.search(state)
    }

    /// Whether the current string must differ from earlier ones, so that a prefix that the tables
    /// allow may be a dead end.
    pub(crate) fn string_can_run_out(&self, state: &State) -> bool {
        self.automaton.can_run_out && (state.string.is_key || state.may_repeat_item())
    }

    /// Whether the state is certain to be live without a search. False means unknown.
    fn is_plainly_live(&self, state: &State) -> bool {
        let is_infinite_from = |open: super::OpenString| {
            let string = self.automaton.string(open.string);
            string.is_always_infinite()
                || state.string.decoder == Decoder::Ready && string.is_infinite_from(open.state)
        };
        match state.phase {
            Phase::String if self.open_strings(state).any(is_infinite_from) => true,
            Phase::String if !state.novelty.assumed && self.has_new_text(state) => true,
            _ if state.may_repeat_item() => false,
            Phase::String if state.string.is_key => {
                self.open_strings(state).count() < state.string.cursors.len()
            }
            Phase::Key { .. } => {
                let mut objects =
                    state.frame.alts.range().filter_map(|alt| self.object_of(AltId::new(alt)));
                objects.any(|(object, progress)| {
                    let mut regions =
                        object.regions.iter().map(|&(slot, id)| (slot, self.automaton.string(id)));
                    progress.offers_any(object.names.all().indexes())
                        || regions.any(|(slot, keys)| {
                            progress.offers(slot) && keys.is_infinite_from(keys.start)
                        })
                })
            }
            _ => true,
        }
    }

    /// Whether the current string can no longer equal any that it is compared with, or can become a
    /// literal that has not been written.
    fn has_new_text(&self, state: &State) -> bool {
        if self.compared_text(state).is_some() && !self.may_collide(state) {
            return true;
        }
        let is_new =
            |text: &[u8]| self.arena.first_seen_from(state.novelty.strings, text) != Some(text);
        self.arena.cursors.get(state.string.cursors).iter().any(|cursor| match cursor.at {
            CursorState::Literal(range) if !state.string.is_key => {
                self.literals_of(cursor.alt, false).0.within(range).any(is_new)
            }
            _ => false,
        })
    }

    /// Looks depth first for a continuation that [`Self::is_plainly_live`].
    fn search(&mut self, start: &State) -> bool {
        self.scratch.used_assumption |= start.novelty.assumed;
        let (mark, mut branches) = (self.mark(), std::mem::take(&mut self.scratch.branches));
        branches.push(self.branch(*start));
        let mut is_live = false;
        while !is_live && let Some(branch) = branches.last_mut() {
            match self.next_move(branch) {
                Some(next) if self.is_plainly_live(&next) => is_live = true,
                // Escapes and key orders lead to one state by many paths.
                Some(next) if self.is_known_dead_end(&next) => {}
                Some(next) => branches.push(self.branch(next)),
                None => {
                    let dead_end = self.fingerprint(&branch.state);
                    self.scratch.dead_ends.insert(dead_end);
                    branches.pop();
                }
            }
        }
        branches.clear();
        self.scratch.branches = branches;
        self.scratch.dead_ends.clear();
        self.rewind(mark);
        is_live
    }

    fn is_known_dead_end(&mut self, state: &State) -> bool {
        !self.scratch.dead_ends.is_empty() && {
            let fingerprint = self.fingerprint(state);
            self.scratch.dead_ends.contains(&fingerprint)
        }
    }

    /// Prunes the search at the start of a key. The order of keys does not change an item's value,
    /// so an alternative that can take a required key next is tried with that key alone.
    fn keep_required_keys(&mut self, state: &mut State) {
        let start = self.arena.cursors.len();
        let mut narrowed = None;
        for index in state.string.cursors.range() {
            let mut cursor = self.arena.cursors[index];
            if narrowed == Some(cursor.alt) {
                continue;
            }
            if let (CursorState::Literal(range), Some((object, progress))) =
                (&mut cursor.at, self.object_of(cursor.alt))
                && let Some(slot) = range
                    .indexes()
                    .map(SlotId::new)
                    .find(|&slot| object.keys.is_required(slot) && progress.offers(slot))
            {
                (*range, narrowed) = (LiteralRange::only(slot.index()), Some(cursor.alt));
            }
            self.arena.cursors.push(cursor);
        }
        state.string.cursors = self.arena.cursors.since(start);
    }

    fn branch(&mut self, mut state: State) -> Branch {
        self.fuel.burn(MOVES_PER_BRANCH);
        if state.phase == Phase::String && state.string.is_key && state.string.bytes == 0 {
            self.keep_required_keys(&mut state);
        }
        let moves = if let Phase::Number(_) = state.phase {
            Moves::Numbers { alts: state.frame.alts.range(), last: None }
        } else {
            let mut bytes = self.next_bytes(&state);
            // Skip bytes that no token writes. If the schema relies on compound tokens, the runner
            // checks that instead.
            if self.automaton.coverage.by_compounds.is_none() {
                bytes = bytes & self.automaton.alphabet.next_bytes(state.string.decoder);
            }
            let closers = ByteSet::of(if state.phase == Phase::String { b"\"" } else { b"]}" });
            Moves::Bytes { closers: bytes & closers, others: bytes - closers }
        };
        Branch { state, mark: self.mark(), moves }
    }

    /// The state after the next move that the tables allow.
    fn next_move(&mut self, branch: &mut Branch) -> Option<State> {
        while self.fuel.burn(branch.state.frame.alts.len()) {
            self.rewind(branch.mark);
            let mut next = branch.state;
            let is_allowed = match &mut branch.moves {
                Moves::Bytes { closers, others } => {
                    self.step(&mut next, closers.pop().or_else(|| others.pop())?)
                }
                Moves::Numbers { alts, last } => {
                    let alt = alts.clone().next()?;
                    let numbers =
                        self.automaton.node(self.arena.alts[alt].awaits).numbers.as_ref()?;
                    self.fuel.burn(8 + numbers.set().weight());
                    *last = numbers.set().next_completion(self.number_prefix(&next)?, *last);
                    // Rounding to `f64` takes longer the greater the exponent.
                    self.fuel
                        .burn(last.map_or(0, |value| value.exponent().unsigned_abs() as usize));
                    alts.start += usize::from(last.is_none());
                    next.frame.alts = Span::only(alt);
                    last.is_some_and(|value| {
                        self.end_value(&mut next, |_| ValueDigest::of_number(value))
                    })
                }
            };
            if is_allowed {
                return Some(next);
            }
        }
        None
    }
}

//! Keeps the text live where keys or items can be used up.
//!
//! The tables offer a key or an item without knowing which have been written. A prefix is dead
//! only if its completions are finitely many and all taken, so a search for one that is not
//! fails no more often than there are taken ones.

use super::Machine;
use super::arena::{AltId, Mark};
use super::items::Digest;
use super::state::{Phase, Position, State};
use crate::lexeme::Decoder;
use crate::number::Decimal;
use crate::util::byte_set::ByteSet;
use crate::util::log::Span;

/// Tried first, as the shortest way to an answer.
const CLOSERS: ByteSet = ByteSet::of(b"\"]}");

/// A state in the search, and the moves not yet tried from it.
#[derive(Debug)]
pub(super) struct Branch {
    state: State,
    mark: Mark,
    moves: Moves,
}

#[derive(Debug)]
enum Moves {
    Bytes {
        closers: ByteSet,
        others: ByteSet,
    },
    /// A number has thousands of spellings, so each alternative's values are tried instead.
    Numbers {
        alts: std::ops::Range<usize>,
        last: Option<Decimal>,
    },
}

impl Machine<'_> {
    /// Whether a state that the tables allow can be finished.
    #[inline]
    pub(crate) fn is_live(&mut self, state: &State) -> bool {
        !self.automaton.can_run_out || self.is_plainly_live(state) || self.search(state)
    }

    /// Whether the current string could go on, by the tables, only to endings that are taken.
    pub(crate) fn string_can_run_out(&self, state: &State) -> bool {
        self.automaton.can_run_out && (state.string.is_key || state.may_repeat_item())
    }

    fn is_plainly_live(&self, state: &State) -> bool {
        let is_boundless = |open: super::OpenString| {
            let string = self.automaton.string(open.string);
            string.is_always_boundless()
                || state.string.decoder == Decoder::Ready && string.is_boundless(open.state)
        };
        match state.phase {
            Phase::String if self.open_strings(state).any(is_boundless) => true,
            Phase::String if state.may_repeat_item() => self.has_new_literal(state),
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
                            progress.offers(slot) && keys.is_boundless(keys.start)
                        })
                })
            }
            _ => true,
        }
    }

    /// Whether the current value can still be a literal that no earlier item holds.
    fn has_new_literal(&self, state: &State) -> bool {
        let is_new =
            |text: &[u8]| self.arena.first_seen_from(state.novelty.strings, text) != Some(text);
        self.arena.cursors.get(state.string.cursors).iter().any(|cursor| match cursor.at {
            Position::Literal(range) if !state.string.is_key => {
                self.literals_of(cursor.alt, false).0.within(range).any(is_new)
            }
            _ => false,
        })
    }

    /// Looks depth first for a continuation that is plainly live.
    fn search(&mut self, start: &State) -> bool {
        self.scratch.leaned_on_assumption |= start.novelty.assumed;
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

    fn branch(&self, state: State) -> Branch {
        let moves = if let Phase::Number(_) = state.phase {
            Moves::Numbers { alts: state.frame.alts.range(), last: None }
        } else {
            let bytes = self.next_bytes(&state) & self.automaton.alphabet.bytes();
            Moves::Bytes { closers: bytes & CLOSERS, others: bytes - CLOSERS }
        };
        Branch { state, mark: self.mark(), moves }
    }

    /// The state after the next move that the tables allow.
    fn next_move(&mut self, branch: &mut Branch) -> Option<State> {
        while self.scratch.fuel.burn(branch.state.frame.alts.len()) {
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
                    self.scratch.fuel.burn(8 + numbers.set().len());
                    *last = numbers.set().next_completion(self.number_prefix(&next)?, *last);
                    alts.start += usize::from(last.is_none());
                    next.frame.alts = Span::only(alt);
                    last.is_some_and(|value| {
                        self.end_value(&mut next, |_| Digest::of_number(value))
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

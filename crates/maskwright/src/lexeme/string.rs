//! A regular language, read as bytes.
//!
//! The automaton is over characters, and a [`Decoder`] assembles those from UTF-8 and escapes. In
//! the middle of a character the state does not move, and a byte is allowed if some character that
//! it could become is. Under `[a-z]`, `\u006` is allowed and `\u005` is not.
//!
//! Invariant: [`StringLexeme::next`] enters only states from which writable characters reach
//! acceptance.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use super::alphabet::Alphabet;
use super::decoder::{Decoded, Decoder, Encoding};
use crate::regular::{ClassId, Dfa, StateId};
use crate::util::byte_set::ByteSet;
use crate::util::cost::Cost;

/// In `shortest`, a state from which no writable text reaches acceptance.
pub(super) const UNREACHABLE: u32 = u32::MAX;
/// About what the tables take for each state, [`Endings`] included.
const BYTES_PER_STATE: usize = 60;

/// An automaton, with how far each state is from acceptance. Bounds on length are usually kept
/// out of it, so that strings share one lexeme and its masks. `bounded` has the exceptions.
#[derive(Debug)]
pub(crate) struct StringLexeme {
    pub(super) dfa: Arc<Dfa>,
    encoding: Encoding,
    alphabet: Alphabet,
    /// By state, the fewest characters that end the string.
    pub(super) shortest: Vec<u32>,
    /// By state, the most characters that end the string. `None` if there is no bound.
    pub(super) longest: Vec<Option<u32>>,
    /// The length of the longest member, counting those with characters that only compound tokens
    /// write.
    pub(super) longest_text: Option<u32>,
    /// Whether such a character can lower `shortest` by more than one.
    pub(super) compound_shortens_ending: bool,
    /// The greatest `shortest` of any state that a character leads to.
    pub(super) farthest: u32,
    /// Whether every member can be extended by one character to another member.
    pub(super) is_extensible: bool,
    /// Only a token budget needs these.
    pub(super) endings: OnceLock<Endings>,
    /// By state, filled in as masks need them.
    pub(super) state_fingerprints: Vec<OnceLock<u128>>,
}

/// A way to finish the string: its cost, and its length in characters.
type Ending = (Cost, u32);

/// The costs of finishing a string. See `string_cost`.
#[derive(Debug)]
pub(super) struct Endings {
    /// By state, the cheapest ending.
    pub(super) cheapest: Vec<Ending>,
    /// By state, the cheapest of the endings with fewest characters. It fits under the maximum
    /// length whenever any ending does.
    pub(super) tightest: Vec<Ending>,
    /// The most that it costs to extend a member by one character.
    pub(super) padding: Cost,
    /// The most that any transition costs, by its cheapest character.
    pub(super) widest: Cost,
}

impl StringLexeme {
    pub(crate) fn new(dfa: Arc<Dfa>, encoding: Encoding, alphabet: Alphabet) -> Self {
        let is_writable = |&class: &ClassId| {
            alphabet.can_finish(encoding, Decoder::Ready, |codes| {
                dfa.runs(codes).any(|(_, run)| run == class)
            })
        };
        let classes: Vec<_> =
            (0..dfa.class_count()).map(ClassId::new).filter(is_writable).collect();
        let states = || (0..dfa.state_count()).map(StateId::new);
        let sources = sources_by(&dfa, &classes);
        let accepting = || states().filter(|&state| dfa.is_accepting(state));
        let shortest = shortest_endings(accepting().collect(), &sources);
        let longest = longest_endings(&shortest, &sources);
        let is_extensible = accepting().all(|state| {
            let mut successors = classes.iter().filter_map(|&class| dfa.next(state, class));
            successors.any(|next| dfa.is_accepting(next))
        });
        // A character that has no token of its own may still be part of a longer one.
        let (mut longest_text, mut compound_shortens_ending) =
            (longest.first().copied().flatten(), false);
        if classes.len() < dfa.class_count() {
            let all = sources_by(&dfa, &Vec::from_iter((0..dfa.class_count()).map(ClassId::new)));
            let is_shortcut =
                |from: u32, to: u32| from != UNREACHABLE && to.saturating_add(1) < from;
            compound_shortens_ending = (all.iter().zip(&shortest)).any(|(sources, &to)| {
                sources.iter().any(|from| is_shortcut(shortest[from.index()], to))
            });
            longest_text = longest_endings(&vec![0; all.len()], &all).first().copied().flatten();
        }
        let entered = shortest
            .iter()
            .zip(&sources)
            .filter(|(distance, sources)| **distance != UNREACHABLE && !sources.is_empty());
        let farthest = entered.map(|(&distance, _)| distance).max().unwrap_or(0);
        Self {
            state_fingerprints: shortest.iter().map(|_| OnceLock::new()).collect(),
            dfa,
            encoding,
            alphabet,
            shortest,
            longest,
            longest_text,
            compound_shortens_ending,
            farthest,
            is_extensible,
            endings: OnceLock::new(),
        }
    }

    pub(crate) fn dfa(&self) -> &Dfa {
        &self.dfa
    }

    #[inline]
    pub(crate) fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// Whether any state takes the class.
    pub(crate) fn takes(&self, class: ClassId) -> bool {
        (0..self.dfa.state_count()).any(|state| self.next(StateId::new(state), class).is_some())
    }

    /// A superset of the first UTF-8 bytes of the characters that `state` takes. With `None`, of
    /// those that any state takes.
    pub(crate) fn first_bytes(&self, state: Option<StateId>) -> ByteSet {
        let is_taken = |class| {
            state.map_or_else(|| self.takes(class), |state| self.next(state, class).is_some())
        };
        let taken: Vec<_> = (0..self.dfa.class_count()).map(ClassId::new).map(is_taken).collect();
        let is_wide = self.dfa.runs(0x80..=char::MAX.into()).any(|(_, class)| taken[class.index()]);
        let ascii = (0..0x80).filter(|&byte| taken[self.dfa.class_of(byte.into()).index()]);
        ascii.chain((0xC2..=0xF4).filter(|_| is_wide)).collect()
    }

    /// A superset of the last UTF-8 bytes of the characters that can lead to a state that does not
    /// accept.
    pub(crate) fn non_final_bytes(&self) -> ByteSet {
        let states = || (0..self.dfa.state_count()).map(StateId::new);
        let is_non_final = |class| {
            states().filter_map(|state| self.next(state, class)).any(|next| self.shortest(next) > 0)
        };
        let is_wide = self.dfa.runs(0x80..=char::MAX.into()).any(|run| is_non_final(run.1));
        let ascii = (0..0x80).filter(|&byte| is_non_final(self.dfa.class_of(char::from(byte))));
        ascii.chain((0x80..=0xBF).filter(|_| is_wide)).collect()
    }

    pub(crate) fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    pub(crate) fn shortest(&self, state: StateId) -> u32 {
        self.shortest[state.index()]
    }

    pub(crate) fn farthest(&self) -> u32 {
        self.farthest
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.dfa.size_bytes() + self.dfa.state_count() * BYTES_PER_STATE
    }

    #[inline]
    pub(crate) fn next(&self, state: StateId, class: ClassId) -> Option<StateId> {
        self.dfa.next(state, class).filter(|next| self.shortest[next.index()] != UNREACHABLE)
    }

    /// The state after a byte that does not close the string, and its [`Self::distance`].
    #[inline(always)]
    pub(crate) fn step(&self, state: StateId, decoded: Decoded) -> Option<(StateId, u32)> {
        match decoded {
            Decoded::Char(c) => self
                .next(state, self.dfa.class_of(c))
                .map(|next| (next, self.shortest[next.index()])),
            Decoded::Partial(decoder) => Some((state, self.distance(state, decoder)?)),
            Decoded::ClosingQuote => None,
        }
    }

    /// The fewest characters that end the string, counting one that is half written.
    pub(crate) fn distance(&self, state: StateId, decoder: Decoder) -> Option<u32> {
        if decoder == Decoder::Ready {
            return Some(self.shortest[state.index()]);
        }
        let distances = |codes: RangeInclusive<u32>| {
            self.dfa
                .runs(codes)
                .filter_map(move |(_, class)| self.next(state, class))
                .map(|next| self.shortest[next.index()])
        };
        let can_be_written = |&distance: &u32| {
            self.alphabet.finishes_chars()
                || self.alphabet.can_finish(self.encoding, decoder, |codes| {
                    distances(codes).any(|other| other == distance)
                })
        };
        decoder
            .candidates()
            .flat_map(distances)
            .filter(can_be_written)
            .min()
            .map(|distance| distance + 1)
    }

    /// `Some(next)` if all of `codes` lead to the same state or are all refused. `None` if they
    /// differ.
    pub(crate) fn common_next(
        &self,
        state: StateId,
        codes: impl Iterator<Item = RangeInclusive<u32>>,
    ) -> Option<Option<StateId>> {
        let mut targets =
            codes.flat_map(|codes| self.dfa.runs(codes)).map(|(_, class)| self.next(state, class));
        let first = targets.next()?;
        targets.all(|target| target == first).then_some(first)
    }

    /// The compound tokens that the lexeme relies on from `state`, each with the state after it.
    pub(super) fn compound_moves(&self, state: StateId) -> impl Iterator<Item = (&[u8], StateId)> {
        let compounds =
            if self.alphabet().uses_compounds() { self.alphabet().compounds() } else { &[] };
        compounds.iter().filter_map(move |token| Some((&**token, self.read(state, token)?)))
    }

    /// The state after `text`, if that stays inside the lexeme and ends between two characters.
    pub(super) fn read(&self, state: StateId, text: &[u8]) -> Option<StateId> {
        let step = |(state, decoder): (StateId, Decoder), &byte| {
            let decoded = decoder.step(self.encoding(), byte)?;
            let decoder = if let Decoded::Partial(rest) = decoded { rest } else { Decoder::Ready };
            Some((self.step(state, decoded)?.0, decoder))
        };
        let (end, decoder) = text.iter().try_fold((state, Decoder::Ready), step)?;
        (decoder == Decoder::Ready).then_some(end)
    }
}

/// The reversed transitions: by state, the states that lead to it by one of `classes`.
fn sources_by(dfa: &Dfa, classes: &[ClassId]) -> Vec<Vec<StateId>> {
    let mut sources = vec![Vec::new(); dfa.state_count()];
    for state in (0..dfa.state_count()).map(StateId::new) {
        for next in classes.iter().filter_map(|&class| dfa.next(state, class)) {
            if sources[next.index()].last() != Some(&state) {
                sources[next.index()].push(state);
            }
        }
    }
    sources
}

/// Breadth first, backwards from the accepting states.
fn shortest_endings(mut queue: VecDeque<StateId>, sources: &[Vec<StateId>]) -> Vec<u32> {
    let mut shortest = vec![UNREACHABLE; sources.len()];
    queue.iter().for_each(|state| shortest[state.index()] = 0);
    while let Some(state) = queue.pop_front() {
        for &source in &sources[state.index()] {
            if shortest[source.index()] == UNREACHABLE {
                shortest[source.index()] = shortest[state.index()] + 1;
                queue.push_back(source);
            }
        }
    }
    shortest
}

/// The longest path from each state, found in reverse topological order. The states that are never
/// reached in that order can reach a cycle, and get `None`.
fn longest_endings(shortest: &[u32], sources: &[Vec<StateId>]) -> Vec<Option<u32>> {
    let live = || (0..sources.len()).filter(|&state| shortest[state] != UNREACHABLE);
    let mut successors = vec![0; sources.len()];
    live().flat_map(|state| &sources[state]).for_each(|source| successors[source.index()] += 1);
    let mut longest = vec![0; sources.len()];
    let mut peeled: Vec<_> = live().filter(|&state| successors[state] == 0).collect();
    while let Some(state) = peeled.pop() {
        for source in sources[state].iter().map(|source| source.index()) {
            longest[source] = longest[source].max(longest[state] + 1);
            successors[source] -= 1;
            if successors[source] == 0 {
                peeled.push(source);
            }
        }
    }
    longest
        .into_iter()
        .zip(successors)
        .map(|(length, left)| (left == 0).then_some(length))
        .collect()
}

//! Runs an automaton over bytes, and refuses a byte as soon as no valid text can follow.
//!
//! A union is read in all its ways at once. Every way opens and closes brackets at the same bytes,
//! so there is one stack, and each frame lists the *alternatives* that still fit. Under
//! `anyOf: [Cat, Dog]`, `{` pushes a frame with two alternatives, and the key `"bark"` drops the
//! first.
//!
//! A [`State`] is a small value that points into an append-only [`Arena`]. To try some bytes, copy
//! the state, take a [`Mark`], and afterwards rewind the arena to it.
//!
//! Invariants:
//! - After [`Machine::advance`] succeeds, the text can be finished. [`Machine::step`] alone does
//!   not promise that where keys or unique items can run out.
//! - After a refused byte the state is garbage, so callers keep a copy.
//! - A state is valid until the arena is rewound to a mark taken before it was made.
//! - Once the fuel is used up, any answer may be wrong. The caller must check the fuel.

mod arena;
mod candidates;
mod containers;
mod cost;
mod digest;
mod fingerprint;
mod items;
mod search;
mod seen;
mod spelled;
mod state;
mod strings;

pub(crate) use arena::{Arena, Mark};
pub(crate) use candidates::Candidates;
pub(crate) use spelled::{Spelled, Symbol, raw_bytes};
pub(crate) use state::{Phase, State};
pub(crate) use strings::OpenString;

use self::digest::ValueDigest;
use self::search::Branch;
use self::state::{AltId, Container, NumberId};
use crate::json::automaton::{Automaton, NodeId, WORDS};
use crate::lexeme::{BLANKS, NumberLexeme};
use crate::number::{NUMBER_BYTES, NumberPrefix};
use crate::util::byte_set::ByteSet;
use crate::util::cost::Cost;
use crate::util::digest::Digester;
use crate::util::fuel::Fuel;

/// Buffers that are reused, so that a step need not allocate.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    /// Set when an answer depended on the text of a string that was only assumed to be new. See
    /// [`Machine::assume_string_ends`].
    used_assumption: bool,
    /// The nodes that a value is being read for, or that it turned out to match.
    nodes: Vec<(NodeId, AltId)>,
    costs: [Vec<(NodeId, Cost)>; 2],
    /// One byte of a raw string, as JSON spells it.
    escaped: Vec<u8>,
    digester: Digester,
    branches: Vec<Branch>,
    dead_ends: foldhash::HashSet<u128>,
}

/// An automaton, with the storage and the fuel that one step of one sequence borrows.
pub(crate) struct Machine<'m> {
    automaton: &'m Automaton,
    arena: &'m mut Arena,
    scratch: &'m mut Scratch,
    fuel: &'m mut Fuel,
    /// The length of the longest token. Fingerprints need to be exact only that far ahead.
    max_token_len: u32,
}

impl<'m> Machine<'m> {
    #[inline]
    pub(crate) fn new(
        automaton: &'m Automaton,
        arena: &'m mut Arena,
        scratch: &'m mut Scratch,
        fuel: &'m mut Fuel,
        max_token_len: u32,
    ) -> Self {
        Self { automaton, arena, scratch, fuel, max_token_len }
    }

    #[inline]
    pub(crate) fn automaton(&self) -> &'m Automaton {
        self.automaton
    }

    /// The state before any text.
    pub(crate) fn start(&mut self) -> State {
        self.arena.start_in(Container::Root, self.automaton.root)
    }

    #[inline]
    pub(crate) fn mark(&self) -> Mark {
        self.arena.mark()
    }

    /// Discards what was stored since `mark`, and with it every state made since.
    #[inline]
    pub(crate) fn rewind(&mut self, mark: Mark) {
        self.arena.rewind(mark);
    }

    /// Charges the step for work that a caller has done. Returns whether any fuel is left.
    pub(crate) fn burn(&mut self, moves: usize) -> bool {
        self.fuel.burn(moves)
    }

    /// Reads bytes, and returns whether the text can still be finished. If not, `state` must be
    /// discarded.
    #[inline]
    pub(crate) fn advance(&mut self, state: &mut State, bytes: &[u8]) -> bool {
        bytes.iter().all(|&byte| self.fuel.burn(state.breadth()) && self.step(state, byte))
            && self.is_live(state)
    }

    /// Whether the text is a whole, valid value.
    #[inline]
    pub(crate) fn can_end(&self, state: &State) -> bool {
        state.frame.parent.is_none() && self.ends_value(state)
    }

    /// Whether a value of the innermost container has just ended, or is a number that may end here.
    #[inline]
    pub(crate) fn ends_value(&self, state: &State) -> bool {
        let is_whole =
            |prefix| self.awaited_numbers(state).any(|numbers| numbers.set().accepts(prefix));
        state.phase == Phase::After || self.number_prefix(state).is_some_and(is_whole)
    }

    /// Reads one byte by the tables alone, which do not know which keys and unique items are used
    /// up. [`Self::is_live`] checks that.
    #[inline]
    pub(crate) fn step(&mut self, state: &mut State, byte: u8) -> bool {
        debug_assert!(state.breadth() > 0, "the state has already refused a byte");
        match state.phase {
            Phase::String => self.step_string(state, byte),
            Phase::Word { first, read } => self.step_word(state, first, read, byte),
            Phase::Number(id) if NUMBER_BYTES.contains(byte) => {
                self.step_number(state, self.arena.numbers[id.index()], byte)
            }
            Phase::Number(_) => self.end_number(state) && self.step_between(state, byte),
            _ => self.step_between(state, byte),
        }
    }

    /// Reads a byte between two lexemes: whitespace, punctuation or the first byte of a value.
    fn step_between(&mut self, state: &mut State, byte: u8) -> bool {
        if BLANKS.contains(byte) {
            let has_room = self.next_blanks(state).contains(byte);
            state.blanks += 1;
            return has_room;
        }
        state.blanks = 0;
        let closes = Some(byte) == state.frame.container.closer();
        match (state.phase, byte) {
            (Phase::Value { first: true } | Phase::Key { first: true } | Phase::After, _)
                if closes =>
            {
                self.close(state)
            }
            (Phase::Value { .. }, b'"') => self.begin_string(state),
            (Phase::Value { .. }, b'[') => self.open(state, Container::Array),
            (Phase::Value { .. }, b'{') => self.open(state, Container::Object),
            (Phase::Value { .. }, b'n' | b't' | b'f') => {
                let nodes = &self.automaton.nodes;
                state.phase = Phase::Word { first: byte, read: 1 };
                self.arena.alts.retain(&mut state.frame.alts, |alt| {
                    nodes[alt.awaits.index()].first.contains(byte)
                })
            }
            (Phase::Value { .. }, _) => self.step_number(state, NumberPrefix::default(), byte),
            (Phase::Key { .. }, b'"') => self.begin_key(state),
            (Phase::Colon, b':') => {
                state.phase = Phase::Value { first: false };
                true
            }
            (Phase::After, b',') => self.comma(state),
            _ => false,
        }
    }

    /// How much more whitespace may be written between two lexemes.
    #[inline]
    pub(crate) fn blanks_left(&self, state: &State) -> u32 {
        let is_finished =
            state.frame.parent.is_none() && !matches!(state.phase, Phase::Value { .. });
        if is_finished || state.is_at_edge() {
            0
        } else {
            self.automaton.blanks.at_depth(state.frame.depth) - state.blanks
        }
    }

    /// The whitespace bytes that may come next, between two lexemes.
    #[inline]
    pub(crate) fn next_blanks(&self, state: &State) -> ByteSet {
        if self.blanks_left(state) > 0 {
            self.automaton.blank_kind().bytes()
        } else {
            ByteSet::EMPTY
        }
    }

    fn step_word(&mut self, state: &mut State, first: u8, read: u8, byte: u8) -> bool {
        let word = word(first);
        state.phase = Phase::Word { first, read: read + 1 };
        word[usize::from(read)] == byte
            && (usize::from(read) + 1 < word.len()
                || self.end_value(state, |_| ValueDigest::of(b'w', word)))
    }

    fn step_number(&mut self, state: &mut State, prefix: NumberPrefix, byte: u8) -> bool {
        let Some(prefix) = prefix.push(byte) else { return false };
        state.phase = Phase::Number(NumberId::new(self.arena.numbers.push(prefix)));
        self.keep_numbers(state, prefix, |numbers| numbers.is_live(prefix))
    }

    /// Ends the current number. Returns whether some alternative accepts it.
    pub(crate) fn end_number(&mut self, state: &mut State) -> bool {
        let Some(prefix) = self.number_prefix(state) else { return false };
        self.keep_numbers(state, prefix, |numbers| numbers.set().accepts(prefix))
            && self.end_value(state, |_| {
                ValueDigest::of_number(prefix.value().expect("it was accepted"))
            })
    }

    /// Keeps the alternatives whose awaited numbers pass `keep`.
    fn keep_numbers(
        &mut self,
        state: &mut State,
        prefix: NumberPrefix,
        keep: impl Fn(&NumberLexeme) -> bool,
    ) -> bool {
        let automaton = self.automaton;
        // Neighbouring alternatives often await the same node, so the last answer is reused.
        let mut last: Option<(NodeId, bool)> = None;
        let fuel = &mut *self.fuel;
        let mut keep =
            |numbers: &NumberLexeme| fuel.burn(numbers.set().weight_from(prefix)) && keep(numbers);
        self.arena.alts.retain(&mut state.frame.alts, |alt| {
            let known = last.filter(|(node, _)| *node == alt.awaits);
            last.insert(known.unwrap_or_else(|| {
                (alt.awaits, automaton.node(alt.awaits).numbers.as_deref().is_some_and(&mut keep))
            }))
            .1
        })
    }

    /// The number that is being read, or that may begin here.
    #[inline]
    pub(crate) fn number_prefix(&self, state: &State) -> Option<NumberPrefix> {
        match state.phase {
            Phase::Number(id) => Some(self.arena.numbers[id.index()]),
            Phase::Value { .. } => Some(NumberPrefix::default()),
            _ => None,
        }
    }

    /// The sets of numbers that the alternatives await. A set may be listed more than once.
    pub(crate) fn awaited_numbers(&self, state: &State) -> impl Iterator<Item = &'m NumberLexeme> {
        let automaton = self.automaton;
        self.arena
            .alts
            .get(state.frame.alts)
            .iter()
            .filter_map(move |alt| automaton.node(alt.awaits).numbers.as_deref())
    }

    /// The bytes that continue a fixed text: a listed key or string, a word such as `true`, or the
    /// punctuation around a key.
    pub(crate) fn fixed_bytes(&self, state: &State) -> ByteSet {
        match state.phase {
            Phase::String => self.literal_bytes(state),
            Phase::Word { .. } | Phase::Key { .. } | Phase::Colon => self.next_bytes(state),
            _ => ByteSet::EMPTY,
        }
    }

    /// A superset of the bytes that may come next, not counting whitespace between lexemes.
    #[inline]
    pub(crate) fn next_bytes(&self, state: &State) -> ByteSet {
        let mut bytes = match state.phase {
            Phase::String if self.open_strings(state).next().is_some() => {
                return state.string.decoder.next_bytes();
            }
            Phase::String => return self.literal_bytes(state),
            Phase::Word { first, read } => return ByteSet::of(&[word(first)[usize::from(read)]]),
            Phase::Colon => return const { ByteSet::of(b":") },
            Phase::Key { .. } => const { ByteSet::of(b"\"") },
            Phase::After => const { ByteSet::of(b",") },
            Phase::Number(_) => NUMBER_BYTES | const { ByteSet::of(b",") },
            Phase::Value { .. } => {
                let alts = self.arena.alts.get(state.frame.alts).iter();
                alts.fold(ByteSet::EMPTY, |bytes, alt| {
                    bytes | self.automaton.node(alt.awaits).first
                })
            }
        };
        if let Some(closer) = state.frame.container.closer() {
            bytes.insert(closer);
        }
        bytes
    }
}

impl State {
    pub(crate) fn has_one_alternative(&self) -> bool {
        self.frame.alts.len() == 1
    }

    /// How many ways of reading the text a byte has to be tried against.
    #[inline]
    fn breadth(&self) -> usize {
        if self.phase == Phase::String { self.string.cursors.len() } else { self.frame.alts.len() }
    }

    /// Whether the state is directly inside text that a grammar or a spelling owns, and not inside
    /// a JSON bracket. The whitespace and separators there are not the machine's to read.
    #[inline]
    pub(crate) fn is_at_edge(&self) -> bool {
        self.frame.is_edge
    }
}

fn word(first: u8) -> &'static [u8] {
    WORDS.into_iter().find(|word| word[0] == first).expect("the byte began a word")
}

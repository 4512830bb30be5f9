//! An Earley parser that runs a [`Network`] over bytes and whole tokens.
//!
//! In the textbook algorithm a terminal is one symbol. Here it is a lexeme (a literal, a regular
//! language or a JSON value), so an [`EarleyItem`] also records how far into its terminal the text
//! is. Most bytes only *scan*: they advance each item within its terminal. *Prediction* and
//! *completion*, which together take the closure of a state, are put off until the token ends or a
//! byte comes that could follow a terminal. There is no separate lexer, so an item whose terminal
//! could end here both ends it and carries on.
//!
//! The parser does not keep whole Earley sets for earlier positions. Completion needs only the
//! items that were waiting for a rule there, and those are stored as a [`Set`] of [`Call`]s.
//!
//! Invariants:
//! - Storage is append-only. A [`State`] is a range of it, and stays valid until [`Chart::rewind`]
//!   goes back to a mark from before the state was made.
//! - Every item can be completed, because the network has no dead edges. So the text is a valid
//!   prefix exactly when its state has an item.
//! - The state between two tokens is closed.
//! - All work is charged to the step's fuel. Once that runs out, results mean nothing, and the
//!   caller must report an error.

mod closure;
mod cost;
mod specials;
mod spelled;
mod token_limit;

use super::network::{FixedId, JsonId, Network, PointId, TextId, TokensId};
use super::syntax::RuleId;
use crate::json::machine::{self, Machine, Phase, Spelled, Symbol};
use crate::lexeme::{Decoded, Decoder, Encoding, LiteralRange};
use crate::regular::StateId;
use crate::util::byte_set::ByteSet;
use crate::util::cost::{ByEstimate, Cost};
use crate::util::digest::Digester;
use crate::util::fuel::Fuel;
use crate::util::id::id;
use crate::util::log::{Span, logs};
use crate::vocabulary::TokenId;

id! {
    /// A position in the text where rules were predicted: the origin of an Earley item.
    SetId
}

/// The parser's state after some text: its current Earley items.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct State {
    items: Span,
    /// Whether prediction and completion have been run. See [`Chart::closure`].
    pub(crate) is_closed: bool,
    /// Whether the text so far is in the language. Known only once the state is closed.
    pub(crate) can_end: bool,
}

/// A rule that is partly matched. Its dot is inside a terminal, or just after one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct EarleyItem {
    pub(crate) at: TerminalState,
    /// Where the item's rule began.
    origin: SetId,
}

/// How much of a terminal has been read. The [`PointId`] is the point of the rule after the
/// terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TerminalState {
    /// In a trie of literals: `range` holds those that begin with the `depth` bytes read.
    Fixed { id: FixedId, range: LiteralRange, depth: u32 },
    /// In a regular language.
    Text(InText, PointId),
    /// In a JSON value. `state` is an index into the store's `json`.
    Json { id: JsonId, state: u32, to: PointId },
    /// In a value with another spelling. `state` is an index into the store's `spelled`.
    Spelled { id: JsonId, state: u32, to: PointId },
    /// Before one whole token from a set.
    Tokens(TokensId, PointId),
    /// The terminal has ended and cannot continue.
    Done(PointId),
}

/// The state of a regular language's automaton, with its counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct InText {
    pub(crate) id: TextId,
    pub(crate) state: StateId,
    /// How much of a multi-byte character has been read.
    pub(crate) decoder: Decoder,
    /// Characters read. Without a maximum length it stops at the minimum, so that states recur.
    pub(crate) chars: u32,
    /// Tokens read, if the text has a limit on them. Otherwise zero.
    tokens: u32,
}

/// The rule calls that were predicted at one position in the text.
#[derive(Clone, Copy, Debug)]
struct Set {
    /// Sorted, so that the calls of one rule are adjacent.
    calls: Span,
    /// A hash of the calls and, recursively, of their origins. Sets with the same one are
    /// interchangeable, wherever in the text they are.
    fingerprint: u128,
    /// The length of the longest chain of origins behind it.
    depth: u32,
}

/// An item that waits for a rule: when `rule` completes, resume at `to` in a rule that began at
/// `origin`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Call {
    rule: RuleId,
    to: PointId,
    origin: SetId,
}

logs! {
    Store, StoreMark {
        items: EarleyItem,
        sets: Set,
        calls: Call,
        /// Parallel to `calls`: the tokens needed to finish the whole text once the call has
        /// returned. It is filled in only for a token budget, so it may be shorter than `calls`.
        returns: ByEstimate<Cost>,
        json: machine::State,
        spelled: Spelled,
    }
}

/// Buffers whose contents mean nothing between calls. They are kept so that a step need not
/// allocate.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    /// The `(point, origin)` pairs that the closure has yet to process.
    agenda: Vec<(PointId, SetId)>,
    /// Every pair that has been on the agenda in this closure.
    enqueued: foldhash::HashSet<(PointId, SetId)>,
    calls: Vec<Call>,
    spelled: Vec<Spelled>,
    digester: Digester,
}

pub(crate) type Mark = (StoreMark, machine::Mark);

/// The parser: a network with the storage of one sequence, borrowed for one step.
pub(crate) struct Chart<'c> {
    pub(crate) network: &'c Network,
    pub(crate) store: &'c mut Store,
    pub(crate) scratch: &'c mut Scratch,
    pub(crate) json_arena: &'c mut machine::Arena,
    pub(crate) json_scratch: &'c mut machine::Scratch,
    pub(crate) fuel: &'c mut Fuel,
    /// The bytes in the vocabulary's longest token. No mask depends on text further ahead.
    pub(crate) max_token_len: u32,
}

impl<'c> Chart<'c> {
    /// The state before any text.
    pub(crate) fn start(&mut self) -> State {
        let origin = SetId::new(self.store.sets.push(Set {
            calls: Span::default(),
            fingerprint: 0,
            depth: 0,
        }));
        let item = self.store.items.push(EarleyItem {
            at: TerminalState::Done(self.network.start(self.network.root)),
            origin,
        });
        self.closure(unclosed(Span::only(item)))
    }

    /// The current extent of the storage, for [`Self::rewind`].
    #[inline]
    pub(crate) fn mark(&self) -> Mark {
        (self.store.mark(), self.json_arena.mark())
    }

    /// Discards what was stored since `mark`, and with it every state made since.
    #[inline]
    pub(crate) fn rewind(&mut self, mark: Mark) {
        self.store.rewind(mark.0);
        self.json_arena.rewind(mark.1);
    }

    /// The memory that the parser holds for this sequence.
    #[inline]
    pub(crate) fn size_bytes(&self) -> usize {
        self.store.size_bytes() + self.json_arena.size_bytes()
    }

    #[inline]
    pub(crate) fn items(&self, state: &State) -> &[EarleyItem] {
        self.store.items.get(state.items)
    }

    /// The machine that runs a JSON terminal, and its state.
    pub(crate) fn json(&mut self, id: JsonId, state: u32) -> (Machine<'_>, machine::State) {
        let state = self.store.json[state as usize];
        (self.machine(id), state)
    }

    #[inline]
    fn machine(&mut self, id: JsonId) -> Machine<'_> {
        let automaton = &self.network.json[id.index()].automaton;
        Machine::new(automaton, self.json_arena, self.json_scratch, self.fuel, self.max_token_len)
    }

    /// Reads bytes, and returns whether the text is still a valid prefix. On `false`, discard
    /// `state`. On `true` it is not closed.
    pub(crate) fn advance(&mut self, state: &mut State, bytes: &[u8]) -> bool {
        bytes.iter().all(|&byte| self.step(state, byte))
    }

    /// Reads a token from a closed state, and closes the result. `text` is `None` for a special
    /// token.
    ///
    /// A token can match in two ways: by its bytes, or by its id where the grammar refers to
    /// tokens. The new state holds the items from both.
    pub(crate) fn advance_token(
        &mut self,
        state: &mut State,
        token: TokenId,
        text: Option<&[u8]>,
    ) -> bool {
        debug_assert!(state.is_closed);
        let mut as_text = *state;
        if !text.is_some_and(|text| self.advance_text(&mut as_text, text)) {
            as_text.items = Span::default();
        } else if !self.network.token_limited.is_empty() {
            self.count_token(&mut as_text);
        }
        let mut items = as_text.items;
        if text.is_none() || self.network.takes_whole_tokens() {
            let start = self.store.items.len();
            if text.is_none() {
                self.step_special(state, token);
            }
            for index in state.items.range() {
                match self.store.items[index] {
                    EarleyItem { at: TerminalState::Tokens(id, to), origin }
                        if self.network.tokens[id.index()].set.contains(token) =>
                    {
                        self.store.items.push(EarleyItem { at: TerminalState::Done(to), origin });
                    }
                    item => self.step_spelled(item, Symbol::Marker(token), start),
                }
            }
            let as_itself = self.store.items.since(start);
            for index in as_itself.range() {
                let item = self.store.items[index];
                items = self.store.items.extend(items, |items| items.push(item));
            }
        }
        *state = self.closure(unclosed(items));
        !items.is_empty()
    }

    /// Earley's scan for one byte. It takes the closure first only if the byte could follow a
    /// terminal.
    fn step(&mut self, state: &mut State, byte: u8) -> bool {
        let network = self.network;
        if !state.is_closed
            && self.items(state).iter().any(|item| {
                item.at.target().is_some_and(|to| network.point(to).ahead.contains(byte))
            })
        {
            *state = self.closure(*state);
        }
        let start = self.store.items.len();
        for index in state.items.range() {
            self.step_item(self.store.items[index], byte, start);
        }
        self.fuel.burn(state.items.len());
        self.store.items.dedup_since(start);
        *state = unclosed(self.store.items.since(start));
        !state.items.is_empty() && self.fuel.0 > 0
    }

    /// Appends the item's successors after `byte` to the new state's items, which begin at `start`.
    #[inline]
    fn step_item(&mut self, EarleyItem { at, origin }: EarleyItem, byte: u8, start: usize) {
        let next = match at {
            TerminalState::Spelled { .. } => {
                return self.step_spelled(EarleyItem { at, origin }, Symbol::Byte(byte), start);
            }
            TerminalState::Tokens(..) | TerminalState::Done(_) => None,
            TerminalState::Fixed { id, range, depth } => {
                let fixed = &self.network.fixed[id.index()];
                let Some(range) = fixed.literals.step(range, depth, byte) else { return };
                let (finished, range) = fixed.literals.split_finished(range, depth + 1);
                for &to in &fixed.targets[finished.indexes()] {
                    self.store.items.push(EarleyItem { at: TerminalState::Done(to), origin });
                }
                (!range.is_empty()).then_some(TerminalState::Fixed { id, range, depth: depth + 1 })
            }
            TerminalState::Text(text, to) => self.step_text(text, to, byte),
            TerminalState::Json { id, state, to } => {
                let (mut machine, mut state) = self.json(id, state);
                machine.advance(&mut state, &[byte]).then(|| match state.phase {
                    Phase::After if state.is_at_edge() => TerminalState::Done(to),
                    _ => TerminalState::Json { id, state: self.store.json.push(state) as u32, to },
                })
            }
        };
        if let Some(at) = next {
            self.store.items.push(EarleyItem { at, origin });
        }
    }

    #[inline(always)]
    fn step_text(&self, mut text: InText, to: PointId, byte: u8) -> Option<TerminalState> {
        let string = &self.network.texts[text.id.index()].string;
        let decoded = text.decoder.step(Encoding::Utf8, byte)?;
        text.decoder =
            if let Decoded::Partial(decoder) = decoded { decoder } else { Decoder::Ready };
        let is_whole = text.decoder == Decoder::Ready;
        text.chars +=
            u32::from(is_whole && (string.length.is_bounded() || text.chars < string.length.min));
        text.state = string.step(text.state, decoded, text.chars)?;
        Some(if is_whole && string.is_over(text.state, text.chars) {
            TerminalState::Done(to)
        } else {
            TerminalState::Text(text, to)
        })
    }

    /// A superset of the bytes that may follow a closed state. `blanks` is added for items in JSON,
    /// so the caller decides whether whitespace counts.
    pub(crate) fn next_bytes(&mut self, state: &State, blanks: ByteSet) -> ByteSet {
        debug_assert!(state.is_closed);
        let mut bytes = self.fixed_bytes(state);
        for index in state.items.range() {
            match self.store.items[index].at {
                TerminalState::Text(text, _) => bytes |= text.decoder.next_bytes(),
                TerminalState::Json { id, state, .. } => {
                    let (machine, state) = self.json(id, state);
                    bytes |= machine.next_bytes(&state) | blanks;
                }
                TerminalState::Spelled { id, state, .. } => {
                    let (machine, state) = self.spelled(id, state);
                    bytes |= machine.op(&state).ahead.bytes;
                }
                TerminalState::Fixed { .. }
                | TerminalState::Tokens(..)
                | TerminalState::Done(_) => {}
            }
        }
        bytes
    }

    /// The bytes that begin or continue a literal.
    pub(crate) fn fixed_bytes(&mut self, state: &State) -> ByteSet {
        let mut bytes = ByteSet::EMPTY;
        for index in state.items.range() {
            match self.store.items[index].at {
                TerminalState::Fixed { id, range, depth } => {
                    self.network.fixed[id.index()]
                        .literals
                        .branches(range, depth)
                        .for_each(|(byte, _)| bytes.insert(byte));
                }
                TerminalState::Json { id, state, .. } => {
                    let (machine, state) = self.json(id, state);
                    bytes |= machine.fixed_bytes(&state);
                }
                TerminalState::Spelled { id, state, .. } => {
                    let (machine, state) = self.spelled(id, state);
                    bytes |= machine.fixed_bytes_spelled(&state);
                }
                TerminalState::Text(..) | TerminalState::Tokens(..) | TerminalState::Done(_) => {}
            }
        }
        bytes
    }

    /// Examples of the tokens that a closed state accepts by id: every marker, and up to two from
    /// each set. Two are enough to tell whether a token is forced.
    pub(crate) fn whole_tokens(&mut self, state: &State) -> Vec<TokenId> {
        let sets = self.items(state).iter().filter_map(|item| match item.at {
            TerminalState::Tokens(id, _) => Some(&self.network.tokens[id.index()].set),
            _ => None,
        });
        let mut tokens = sets.flat_map(|set| set.iter().take(2)).collect();
        self.markers(state, &mut tokens);
        tokens
    }

    /// A copy of a closed state with only the items that `keep` accepts.
    pub(crate) fn only(
        &mut self,
        mut state: State,
        keep: impl Fn(&TerminalState) -> bool,
    ) -> State {
        self.store.items.retain(&mut state.items, |item| keep(&item.at));
        state
    }

    /// The state if the terminals that `is_ending` selects were to end now. Other items are
    /// dropped.
    pub(crate) fn after(
        &mut self,
        state: &State,
        is_ending: impl Fn(&TerminalState) -> bool,
    ) -> State {
        let start = self.store.items.len();
        for index in state.items.range() {
            let EarleyItem { at, origin } = self.store.items[index];
            if let Some(to) = at.target().filter(|_| is_ending(&at)) {
                self.store.items.push(EarleyItem { at: TerminalState::Done(to), origin });
            }
        }
        unclosed(self.store.items.since(start))
    }

    /// A hash of the items and their origins. It is cheaper than [`Self::fingerprint`] because it
    /// hashes JSON states by their index, so it is valid only until the next rewind.
    pub(crate) fn identity(&mut self, state: &State) -> u128 {
        for EarleyItem { at, origin } in self.store.items.get(state.items) {
            self.scratch.digester.add((at, self.store.sets[origin.index()].fingerprint));
        }
        self.scratch.digester.add(state.is_closed).finish()
    }

    /// The key of a closed state in the mask cache. Two states have the same one only if they allow
    /// the same next tokens. Counters that are far from their bounds are left out, so that states
    /// recur.
    pub(crate) fn fingerprint(&mut self, state: &State) -> u128 {
        debug_assert!(state.is_closed);
        for index in state.items.range() {
            let EarleyItem { mut at, origin } = self.store.items[index];
            let detail = match &mut at {
                TerminalState::Text(text, _) => {
                    let whole = &self.network.texts[text.id.index()];
                    text.tokens = whole.tokens_class(text.tokens);
                    let (needed, room) = whole
                        .string
                        .length_class(std::mem::take(&mut text.chars), self.max_token_len);
                    u128::from(needed) << 32 | u128::from(room)
                }
                TerminalState::Json { id, state, .. } => {
                    let (mut machine, state) = self.json(*id, std::mem::take(state));
                    machine.fingerprint(&state)
                }
                TerminalState::Spelled { id, state, .. } => {
                    let (mut machine, state) = self.spelled(*id, std::mem::take(state));
                    machine.fingerprint_spelled(&state)
                }
                _ => 0,
            };
            self.scratch.digester.add((at, detail, self.store.sets[origin.index()].fingerprint));
        }
        self.scratch.digester.finish()
    }
}

impl TerminalState {
    /// The point after the terminal. `None` in a trie of literals, where each literal has its own.
    #[inline]
    fn target(&self) -> Option<PointId> {
        match *self {
            Self::Text(_, to)
            | Self::Json { to, .. }
            | Self::Spelled { to, .. }
            | Self::Tokens(_, to)
            | Self::Done(to) => Some(to),
            Self::Fixed { .. } => None,
        }
    }
}

fn unclosed(items: Span) -> State {
    State { items, is_closed: false, can_end: false }
}

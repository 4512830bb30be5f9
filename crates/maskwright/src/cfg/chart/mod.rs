//! Runs a network over bytes and whole tokens: an Earley parser whose terminals are lexemes.
//!
//! A [`State`] is the *items* that are part-way through a terminal. Most bytes only move those
//! along. When one can end, the state is *closed*: rules are completed and predicted, as in any
//! Earley parser, which starts new items. As with JSON, all storage is append-only.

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
use crate::util::cost::{ByOutlook, Cost};
use crate::util::digest::Digester;
use crate::util::fuel::Fuel;
use crate::util::id::id;
use crate::util::log::{Span, logs};
use crate::vocabulary::TokenId;

id! {
    /// A place in the text where rules began.
    SetId
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct State {
    items: Span,
    pub(crate) is_closed: bool,
    /// Known once the state is closed.
    pub(crate) can_end: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct EarleyItem {
    pub(crate) at: TerminalState,
    /// Where the item's rule began.
    origin: SetId,
}

/// A place in a terminal, and the point that the terminal leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TerminalState {
    Fixed { id: FixedId, range: LiteralRange, depth: u32 },
    Text(InText, PointId),
    Json { id: JsonId, state: u32, to: PointId },
    Spelled { id: JsonId, state: u32, to: PointId },
    Tokens(TokensId, PointId),
    Done(PointId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct InText {
    pub(crate) id: TextId,
    pub(crate) state: StateId,
    pub(crate) decoder: Decoder,
    /// Counted only as far as the bounds on length care.
    pub(crate) chars: u32,
    /// Counted only in a text that has a limit on them.
    tokens: u32,
}

/// The calls made at one place in the text.
#[derive(Clone, Copy, Debug)]
struct Set {
    calls: Span,
    fingerprint: u128,
    /// The longest chain of origins behind it.
    depth: u32,
}

/// When `rule` ends, go on from `to` in a rule that began at `origin`.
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
        /// For as many calls as a budget has needed, what is left of the text once each returns.
        returns: ByOutlook<Cost>,
        json: machine::State,
        spelled: Spelled,
    }
}

/// Buffers that hold nothing between steps, kept so that a step need not allocate.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    agenda: Vec<(PointId, SetId)>,
    enqueued: foldhash::HashSet<(PointId, SetId)>,
    calls: Vec<Call>,
    spelled: Vec<Spelled>,
    digester: Digester,
}

pub(crate) type Mark = (StoreMark, machine::Mark);

/// A network at work for the length of one step.
pub(crate) struct Chart<'c> {
    pub(crate) network: &'c Network,
    pub(crate) store: &'c mut Store,
    pub(crate) scratch: &'c mut Scratch,
    pub(crate) json_arena: &'c mut machine::Arena,
    pub(crate) json_scratch: &'c mut machine::Scratch,
    pub(crate) fuel: &'c mut Fuel,
    /// The most bytes that will be looked ahead.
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

    #[inline]
    pub(crate) fn mark(&self) -> Mark {
        (self.store.mark(), self.json_arena.mark())
    }

    #[inline]
    pub(crate) fn rewind(&mut self, mark: Mark) {
        self.store.rewind(mark.0);
        self.json_arena.rewind(mark.1);
    }

    /// Of all that is stored about the text.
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

    /// Reads bytes, and says whether the text can still be finished. If not, `state` is spoilt.
    pub(crate) fn advance(&mut self, state: &mut State, bytes: &[u8]) -> bool {
        bytes.iter().all(|&byte| self.step(state, byte))
    }

    /// Reads a token both as its text and as itself, and takes the closure. `state` must be closed.
    pub(crate) fn advance_token(
        &mut self,
        state: &mut State,
        token: TokenId,
        text: Option<&[u8]>,
    ) -> bool {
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

    /// Appends what becomes of the item to those of this step, which begin at `start`.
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

    /// At least the bytes that may come next in a closed state, with `blanks` for JSON's whitespace.
    pub(crate) fn next_bytes(&mut self, state: &State, blanks: ByteSet) -> ByteSet {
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

    /// The bytes that begin or go on with a fixed text.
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

    /// Up to two tokens of each set that may be taken whole in a closed state, and every marker.
    pub(crate) fn whole_tokens(&mut self, state: &State) -> Vec<TokenId> {
        let sets = self.items(state).iter().filter_map(|item| match item.at {
            TerminalState::Tokens(id, _) => Some(&self.network.tokens[id.index()].set),
            _ => None,
        });
        let mut tokens = sets.flat_map(|set| set.iter().take(2)).collect();
        self.markers(state, &mut tokens);
        tokens
    }

    /// A closed state with only the items that `keep` is true of.
    pub(crate) fn only(
        &mut self,
        mut state: State,
        keep: impl Fn(&TerminalState) -> bool,
    ) -> State {
        self.store.items.retain(&mut state.items, |item| keep(&item.at));
        state
    }

    /// The state just after the terminals of the items that `is_ending` is true of.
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

    /// Equal for two states only if their items are at the same places, with the same calls behind.
    pub(crate) fn identity(&mut self, state: &State) -> u128 {
        for EarleyItem { at, origin } in self.store.items.get(state.items) {
            self.scratch.digester.add((at, self.store.sets[origin.index()].fingerprint));
        }
        self.scratch.digester.add(state.is_closed).finish()
    }

    /// Equal for two closed states only if they allow the same texts of up to `max_token_len` bytes.
    pub(crate) fn fingerprint(&mut self, state: &State) -> u128 {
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
    /// Where the terminal leads, unless that depends on how it goes on.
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

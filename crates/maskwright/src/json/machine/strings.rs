//! Keys and string values.
//!
//! A string is read by several *cursors* at once: one for each sorted list of literals, and one for
//! each regular language, that the alternatives allow. A byte drops the cursors that refuse it. At
//! the closing quote, those that are left decide which alternatives go on.
//!
//! A string's *reserved* strings are those that it may be forbidden to equal: the listed keys (for
//! an unlisted key), the keys already written, and the strings in earlier unique items.
//!
//! Invariant: one alternative's cursors are adjacent, with its literals first.

use super::Machine;
use super::digest::ValueDigest;
use super::state::{Alt, AltId, ContainerState, Cursor, CursorState, Phase, State, StringState};
use crate::json::automaton::{Object, Progress, SlotId, StringId};
use crate::lexeme::{Decoded, Decoder, LiteralRange, Literals};
use crate::regular::StateId;
use crate::util::byte_set::ByteSet;
use crate::util::log::Span;

/// Stands for the text of a string that is assumed to be new. It is not UTF-8, so it equals no real
/// text.
const UNKNOWN_TEXT: &[u8] = b"\xFF\"";

/// A state of one of the regular languages that the current string may be in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct OpenString {
    pub(crate) string: StringId,
    pub(crate) state: StateId,
}

impl Cursor {
    #[inline]
    pub(super) fn open_string(&self) -> Option<OpenString> {
        match self.at {
            CursorState::Open { string, state, .. } => Some(OpenString { string, state }),
            CursorState::Literal(_) => None,
        }
    }
}

impl<'m> Machine<'m> {
    pub(super) fn begin_string(&mut self, state: &mut State) -> bool {
        self.list_awaited(state);
        let cursors = &mut self.arena.cursors;
        let start = cursors.len();
        for &(node, alt) in &self.scratch.nodes {
            let node = self.automaton.node(node);
            if !self.fuel.burn(node.strings.len()) {
                return false;
            }
            if node.literals.len() > 0 {
                cursors.push(Cursor { alt, at: CursorState::Literal(node.literals.all()) });
            }
            for &string in &node.strings {
                let state = self.automaton.string(string).start;
                cursors.push(Cursor {
                    alt,
                    at: CursorState::Open { string, state, region: SlotId::new(0) },
                });
            }
        }
        self.enter_string(state, start, false, false)
    }

    pub(super) fn begin_key(&mut self, state: &mut State) -> bool {
        let start = self.arena.cursors.len();
        let mut is_compared = false;
        for alt in state.frame.alts.range().map(AltId::new) {
            let Some((object, progress)) = self.object_of(alt) else { continue };
            if progress.offers_any(object.names.all().indexes()) {
                self.arena
                    .cursors
                    .push(Cursor { alt, at: CursorState::Literal(object.names.all()) });
            }
            for &(region, string) in &object.regions {
                if self.object_of(alt).is_some_and(|(_, progress)| progress.offers(region)) {
                    let state = self.automaton.string(string).start;
                    self.arena
                        .cursors
                        .push(Cursor { alt, at: CursorState::Open { string, state, region } });
                    is_compared = true;
                }
            }
        }
        self.enter_string(state, start, true, is_compared)
    }

    #[inline]
    fn enter_string(
        &mut self,
        state: &mut State,
        first_cursor: usize,
        is_key: bool,
        is_compared: bool,
    ) -> bool {
        let cursors = self.arena.cursors.since(first_cursor);
        debug_assert!(
            self.arena
                .cursors
                .get(cursors)
                .chunk_by(|a, b| a.alt == b.alt)
                .all(|same_alt| same_alt[1..].iter().all(|cursor| cursor.open_string().is_some()))
        );
        let text = (is_compared || state.frame.items.is_on()).then(Span::default);
        state.phase = Phase::String;
        state.string = StringState { is_key, cursors, text, ..StringState::default() };
        !cursors.is_empty()
    }

    #[inline]
    pub(super) fn object_of(&self, alt: AltId) -> Option<(&'m Object, Progress<'_>)> {
        match self.arena.alts[alt.index()].container_state {
            ContainerState::Object(id, progress) => {
                Some((self.automaton.object(id), self.arena.progress(progress)))
            }
            ContainerState::Root | ContainerState::Array(..) => None,
        }
    }

    /// The literals that a cursor of `alt` ranges over and, if they are keys, which are offered.
    #[inline]
    pub(super) fn literals_of(
        &self,
        alt: AltId,
        is_key: bool,
    ) -> (&'m Literals, Option<Progress<'_>>) {
        match self.object_of(alt).filter(|_| is_key) {
            Some((object, progress)) => (&object.names, Some(progress)),
            None => (&self.automaton.node(self.arena.alts[alt.index()].awaits).literals, None),
        }
    }

    #[inline]
    pub(super) fn step_string(&mut self, state: &mut State, byte: u8) -> bool {
        let string = &mut state.string;
        let Some(decoded) = string.decoder.step(self.automaton.quoting(), byte) else {
            return false;
        };
        let chars = string.chars + u32::from(matches!(decoded, Decoded::Char(_)));
        let start = self.arena.cursors.len();
        let mut is_unchanged = true;
        for index in string.cursors.range() {
            let Cursor { alt, at } = self.arena.cursors[index];
            let next = match at {
                CursorState::Literal(range) => {
                    let (literals, progress) = self.literals_of(alt, string.is_key);
                    let next = literals.step(range, string.bytes, byte);
                    next.filter(|&next| next == range || is_offered(next, progress))
                        .map(CursorState::Literal)
                }
                CursorState::Open { string, state, .. } if decoded == Decoded::ClosingQuote => {
                    self.automaton.string(string).can_close(state, chars).then_some(at)
                }
                CursorState::Open { string, state, region } => {
                    let next = self.automaton.string(string).step(state, decoded, chars);
                    next.map(|state| CursorState::Open { string, state, region })
                }
            };
            is_unchanged &= next == Some(at);
            if let Some(at) = next {
                self.arena.cursors.push(Cursor { alt, at });
            }
        }
        if is_unchanged {
            self.arena.cursors.truncate(start);
        } else {
            string.cursors = self.arena.cursors.since(start);
        }
        if string.cursors.is_empty() {
            return false;
        }
        (string.bytes, string.chars) = (string.bytes + 1, chars);
        match decoded {
            Decoded::Partial(decoder) => string.decoder = decoder,
            Decoded::Char(c) => {
                let alphabet = &self.automaton.alphabet;
                string.decoder = Decoder::Ready;
                string.text = string.text.map(|text| {
                    self.arena.bytes.extend(text, |bytes| alphabet.spell_char(c, bytes))
                });
            }
            Decoded::ClosingQuote => {
                string.text =
                    string.text.map(|text| self.arena.bytes.extend(text, |bytes| bytes.push(b'"')));
                self.scratch.used_assumption |= state.novelty.assumed && string.text.is_some();
                return self.end_string(state);
            }
        }
        true
    }

    /// Every cursor that is left has accepted the string.
    fn end_string(&mut self, state: &mut State) -> bool {
        let text = state.string.text.unwrap_or_default();
        if state.frame.items.is_on() {
            self.note_string(state, text);
        }
        if state.string.is_key {
            return self.end_key(state, text);
        }
        let (arena, nodes) = (&*self.arena, &mut self.scratch.nodes);
        nodes.clear();
        nodes.extend(
            arena
                .cursors
                .get(state.string.cursors)
                .iter()
                .map(|cursor| (arena.alts[cursor.alt.index()].awaits, cursor.alt)),
        );
        self.keep_awaiting(state)
            && self.end_value(state, |arena| ValueDigest::of(b's', arena.bytes.get(text)))
    }

    /// Makes an alternative for each slot that the key can fill, and for each choice of its value.
    fn end_key(&mut self, state: &mut State, text: Span) -> bool {
        let start = self.arena.alts.len();
        let is_repeat = !text.is_empty() && self.arena.has_seen(state.frame.seen, text);
        let (mut is_unlisted, mut last_taken) = (false, None);
        for index in state.string.cursors.range() {
            let Cursor { alt, at } = self.arena.cursors[index];
            let Alt { container_state: ContainerState::Object(id, progress), instance_of, .. } =
                self.arena.alts[alt.index()]
            else {
                continue;
            };
            let Object { names, keys, .. } = self.automaton.object(id);
            let slot = match at {
                CursorState::Literal(range) => SlotId::new(range.indexes().start),
                CursorState::Open { .. }
                    if is_repeat || names.contains(self.arena.bytes.get(text)) =>
                {
                    continue;
                }
                CursorState::Open { region, .. } => {
                    is_unlisted = true;
                    region
                }
            };
            // A key may be in several of one region's languages.
            if last_taken.replace((alt, slot)) == Some((alt, slot)) {
                continue;
            }
            for choice in keys.choices(slot) {
                if !self.fuel.burn(progress.len()) {
                    return false;
                }
                let words = &mut self.arena.words;
                let copy = words.copy(progress);
                if keys.write(
                    words.since_mut(copy),
                    slot,
                    choice.meets,
                    state.frame.count,
                    self.fuel,
                ) {
                    let container_state = ContainerState::Object(id, words.since(copy));
                    self.arena.alts.push(Alt { container_state, instance_of, awaits: choice.node });
                }
            }
        }
        if is_unlisted {
            state.frame.seen = self.arena.with_seen(state.frame.seen, text);
        }
        (state.phase, state.frame.alts) = (Phase::Colon, self.arena.alts.since(start));
        state.frame.items.key = text;
        !state.frame.alts.is_empty()
    }

    /// The bytes that continue one of the literals that may still be written.
    #[inline]
    pub(crate) fn literal_bytes(&self, state: &State) -> ByteSet {
        let mut bytes = ByteSet::EMPTY;
        for cursor in self.arena.cursors.get(state.string.cursors) {
            let CursorState::Literal(range) = cursor.at else { continue };
            let (literals, progress) = self.literals_of(cursor.alt, state.string.is_key);
            for (byte, range) in literals.branches(range, state.string.bytes) {
                if is_offered(range, progress) {
                    bytes.insert(byte);
                }
            }
        }
        bytes
    }

    /// The current string's states in regular languages. A state may be listed more than once.
    #[inline]
    pub(crate) fn open_strings(&self, state: &State) -> impl Iterator<Item = OpenString> {
        self.arena.cursors.get(state.string.cursors).iter().filter_map(Cursor::open_string)
    }

    /// Keeps the cursors in the state `at`, or those among literals if it is `None`.
    pub(crate) fn keep_cursors(&mut self, state: &mut State, at: Option<OpenString>) -> bool {
        self.arena.cursors.retain(&mut state.string.cursors, |cursor| cursor.open_string() == at)
    }

    /// Keeps the cursors among literals. Listed keys are dropped if their object also takes any
    /// string as a key, since that language's mask already allows their text.
    pub(crate) fn keep_needed_literals(&mut self, state: &mut State) -> bool {
        let (cursors, start) = (state.string.cursors.range(), self.arena.cursors.len());
        for index in cursors.clone() {
            let cursor = self.arena.cursors[index];
            let others = (index + 1..cursors.end).map(|index| self.arena.cursors[index]);
            let mut open = (others.take_while(|other| other.alt == cursor.alt))
                .filter_map(|other| other.open_string());
            if cursor.open_string().is_none()
                && !(state.string.is_key
                    && open.any(|at| self.automaton.string(at.string).is_any()))
            {
                self.arena.cursors.push(cursor);
            }
        }
        state.string.cursors = self.arena.cursors.since(start);
        !state.string.cursors.is_empty()
    }

    /// Ends the current string without knowing the rest of its text, as if every cursor accepted it
    /// and it equalled no other string. The mask walk uses this to find once what may follow a
    /// closing quote, for all the tokens that close the string.
    ///
    /// The assumption can be wrong for a given token: see [`Self::take_used_assumption`].
    pub(crate) fn assume_string_ends(&mut self, state: &mut State) -> bool {
        if state.string.text.is_some() {
            state.string.text =
                Some(self.arena.bytes.extend(Span::default(), |bytes| bytes.extend(UNKNOWN_TEXT)));
            state.novelty.assumed = true;
        }
        self.end_string(state) && self.is_live(state)
    }

    /// Whether an answer since the last call depended on the text of an assumed string. If so, the
    /// tokens concerned have to be run through the machine one by one.
    #[inline]
    pub(crate) fn take_used_assumption(&mut self) -> bool {
        std::mem::take(&mut self.scratch.used_assumption)
    }

    /// The current string so far in its canonical spelling, if it will be compared with others.
    #[inline]
    pub(crate) fn compared_text(&self, state: &State) -> Option<&[u8]> {
        state.string.text.map(|text| self.arena.bytes.get(text))
    }

    /// Whether a reserved string begins with the current string's text so far.
    pub(crate) fn may_collide(&self, state: &State) -> bool {
        self.compared_text(state).is_some_and(|text| {
            self.first_reserved_from(state, text).is_some_and(|reserved| reserved.starts_with(text))
        })
    }

    /// The least reserved string that is not less than `from`, with its closing quote.
    pub(crate) fn first_reserved_from(&self, state: &State, from: &[u8]) -> Option<&[u8]> {
        let cursors = self
            .arena
            .cursors
            .get(state.string.cursors)
            .iter()
            .filter(|cursor| state.string.is_key && cursor.open_string().is_some());
        let listed =
            cursors.filter_map(|cursor| self.object_of(cursor.alt)?.0.names.first_from(from));
        let keys = state.string.is_key.then_some(state.frame.seen);
        let written = keys
            .into_iter()
            .chain([state.novelty.strings])
            .filter_map(|seen| self.arena.first_seen_from(seen, from));
        listed.chain(written).min()
    }
}

impl State {
    /// The length so far of the current string, as JSON spells it.
    pub(crate) fn string_bytes(&self) -> u32 {
        self.string.bytes
    }

    /// The current string's partly read character, and its count of whole characters.
    #[inline]
    pub(crate) fn string_progress(&self) -> (Decoder, u32) {
        (self.string.decoder, self.string.chars)
    }
}

#[inline]
fn is_offered(range: LiteralRange, progress: Option<Progress<'_>>) -> bool {
    progress.is_none_or(|progress| progress.offers_any(range.indexes()))
}

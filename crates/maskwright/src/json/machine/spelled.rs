//! Runs a spelling's graph, and feeds the machine the JSON that the text stands for.
//!
//! A text can have several readings for a while: `</` may be part of a raw string or begin its
//! terminator. So a step has any number of outcomes, each of which can be finished. Moves are made
//! only when the next byte calls for them.

use super::Machine;
use super::state::{Container, Frame, NumberId, Phase, State};
use crate::json::automaton::Costs;
use crate::json::spelling::{Action, Ahead, Kind, Move, Op, OpId, Reads, Spelling};
use crate::number::{NUMBER_BYTES, NumberPrefix};
use crate::util::byte_set::ByteSet;
use crate::util::cost::{Cost, Outlook};
use crate::util::log::Span;
use crate::vocabulary::TokenId;

/// A place in a text that is not plain JSON.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spelled {
    pub(crate) value: State,
    op: OpId,
    /// How many blanks, or bytes of a repeated key, the op has read.
    read: u32,
    /// Whether a pad was just left out, or a raw string's last byte is a line feed. In the first
    /// case a string may not begin with one, and in the second the pad may not be left out.
    needs_pad: bool,
    /// The key that closing text repeats, with a closing quote.
    key: Span,
    /// In a reply that is being read back, the JSON since [`Machine::take_json`].
    json: Option<Span>,
}

/// What a step reads.
#[derive(Clone, Copy)]
pub(crate) enum Symbol {
    Byte(u8),
    Marker(TokenId),
}

impl Spelled {
    /// Whether the value is whole, and nothing can be added to it.
    #[inline]
    pub(crate) fn is_over(&self) -> bool {
        self.op == OpId::END
    }

    /// How many blanks the op has read.
    pub(crate) fn blanks(&self) -> u32 {
        self.read
    }

    /// Whether a raw string is about to begin that may not do so with a line feed.
    pub(crate) fn bars_line_feed(&self) -> bool {
        self.needs_pad && self.value.string.bytes == 0
    }

    fn go(&mut self, op: OpId) {
        (self.op, self.read) = (op, 0);
    }
}

impl super::Arena {
    /// The state before a spelled value. It notes the JSON that it reads if it `is_read_back`.
    pub(crate) fn start_spelled(
        &mut self,
        automaton: &crate::json::automaton::Automaton,
        is_read_back: bool,
    ) -> Option<Spelled> {
        let op = automaton.spelling.as_ref()?.start();
        let (value, json) = (self.start_embedded(automaton.root), is_read_back.then(Span::default));
        Some(Spelled { value, op, read: 0, needs_pad: false, key: Span::default(), json })
    }
}

impl<'m> Machine<'m> {
    #[inline]
    pub(crate) fn spelling(&self) -> &'m Spelling {
        self.automaton.spelling.as_deref().expect("only a spelled value has spelled states")
    }

    #[inline]
    pub(crate) fn op(&self, at: &Spelled) -> &'m Op {
        self.spelling().op(at.op)
    }

    /// Appends every state that the symbol leads to, the preferred reading first.
    pub(crate) fn step_spelled(&mut self, at: &Spelled, symbol: Symbol, into: &mut Vec<Spelled>) {
        let is_ahead = |ahead: &Ahead| match symbol {
            Symbol::Byte(byte) => {
                ahead.bytes.contains(byte) || at.json.is_some() && ahead.markers.contains(byte)
            }
            Symbol::Marker(_) => !ahead.markers.is_empty(),
        };
        let mut next = *at;
        if self.read(&mut next, symbol) {
            into.push(next);
        }
        for step in &self.op(at).moves {
            if is_ahead(&self.spelling().op(step.to).ahead) {
                let (mark, found) = (self.mark(), into.len());
                if let Some(next) = self.after_move(at, step) {
                    self.step_spelled(&next, symbol, into);
                }
                if into.len() == found {
                    self.rewind(mark);
                }
            }
        }
    }

    /// Calls `visit` on each state that moves alone lead to, through ops that `is_wanted` is true of.
    fn each_reached(
        &mut self,
        at: &Spelled,
        is_wanted: fn(&Ahead) -> bool,
        visit: &mut impl FnMut(&mut Self, &Spelled),
    ) {
        visit(self, at);
        for step in &self.op(at).moves {
            if is_wanted(&self.spelling().op(step.to).ahead) {
                let mark = self.mark();
                if let Some(next) = self.after_move(at, step) {
                    self.each_reached(&next, is_wanted, visit);
                }
                self.rewind(mark);
            }
        }
    }

    /// Whether the text is a whole, valid value.
    #[inline]
    pub(crate) fn can_end_spelled(&mut self, at: &Spelled) -> bool {
        self.op(at).ahead.may_end && self.ending_json(at).is_some()
    }

    /// If the text is a whole value, the JSON that ending it adds for a reply that is read back.
    pub(crate) fn ending_json(&mut self, at: &Spelled) -> Option<Vec<u8>> {
        let mut json = None;
        self.each_reached(at, |ahead| ahead.may_end, &mut |machine, at| {
            if at.is_over() && json.is_none() {
                json = Some(machine.take_json(&mut { *at }).to_vec());
            }
        });
        json
    }

    /// Appends the markers that may come next. One may come up more than once.
    pub(crate) fn markers(&mut self, at: &Spelled, into: &mut Vec<TokenId>) {
        self.each_reached(at, |ahead| !ahead.markers.is_empty(), &mut |machine, at| {
            if let Reads::Marker(token) = machine.op(at).reads {
                into.push(token);
            }
        });
    }

    /// The JSON that has been read since the last call.
    pub(crate) fn take_json(&self, at: &mut Spelled) -> &[u8] {
        at.json.as_mut().map_or(&[], |json| self.arena.bytes.get(std::mem::take(json)))
    }

    /// Reads a symbol at the op itself, with no move. If that fails, `at` is spoilt.
    #[inline]
    pub(crate) fn read(&mut self, at: &mut Spelled, symbol: Symbol) -> bool {
        let op = self.op(at);
        let byte = match symbol {
            Symbol::Byte(byte) => byte,
            Symbol::Marker(token) => {
                at.go(op.then);
                at.needs_pad = false;
                return op.reads == Reads::Marker(token);
            }
        };
        let (bars_line_feed, read) = (at.bars_line_feed(), at.read);
        (at.needs_pad, at.read) = (false, 0);
        match op.reads {
            Reads::Nothing | Reads::Marker(_) => false,
            Reads::Byte(expected) => {
                at.go(op.then);
                byte == expected
            }
            Reads::Pad => {
                at.go(op.then);
                byte == b'\n'
            }
            Reads::Blanks => {
                at.read = read + 1;
                Reads::BLANKS.contains(byte) && read < self.spelling().max_blanks
            }
            Reads::KeyAgain => {
                self.scratch.used_assumption |= at.value.novelty.assumed;
                at.read = read + 1;
                if at.read as usize + 1 == at.key.len() {
                    at.go(op.then);
                }
                self.arena.bytes.get(at.key)[read as usize] == byte
            }
            Reads::Key | Reads::Raw => {
                at.needs_pad = byte == b'\n' && self.spelling().op(op.then).reads == Reads::Pad;
                !(bars_line_feed && byte == b'\n')
                    && self.read_raw(at, byte)
                    && self.is_live(&at.value)
            }
            Reads::Json => {
                // After a number, the machine would take a comma or a bracket as its own.
                let is_past_number = at.value.is_at_edge()
                    && matches!(at.value.phase, Phase::Number(_))
                    && !NUMBER_BYTES.contains(byte);
                let is_allowed = !is_past_number && self.feed(at, &[byte]);
                if at.value.is_at_edge() && at.value.phase == Phase::After {
                    at.go(op.then);
                }
                is_allowed
            }
        }
    }

    /// Reads the first of `bytes` for as long as they can only go on with a raw string, and returns
    /// how many those are. It reads none if one of them is refused.
    #[inline]
    pub(crate) fn read_plain_raw(&mut self, at: &mut Spelled, bytes: &[u8]) -> usize {
        let op = self.op(at);
        let then = &self.spelling().op(op.then).ahead;
        if op.reads != Reads::Raw || then.may_end {
            return 0;
        }
        let plain = bytes.iter().take_while(|&&byte| byte != b'\n' && !then.bytes.contains(byte));
        let plain = &bytes[..plain.count()];
        at.needs_pad &= plain.is_empty();
        let is_allowed =
            plain.iter().all(|&byte| self.read_raw(at, byte)) && self.is_live(&at.value);
        if is_allowed { plain.len() } else { 0 }
    }

    /// Reads a byte of a raw key or string by the tables, which do not know what has been used up.
    #[inline]
    pub(crate) fn read_raw(&mut self, at: &mut Spelled, byte: u8) -> bool {
        let is_bare = byte >= 0x20 && byte != b'"' && byte != b'\\';
        if byte >= 0x80 || is_bare && self.automaton.alphabet.has(&[byte]) {
            self.note_json(at, &[byte]);
            return self.fuel.burn(at.value.breadth()) && self.step_string(&mut at.value, byte);
        }
        let mut escaped = std::mem::take(&mut self.scratch.escaped);
        escaped.clear();
        self.automaton.alphabet.spell_char(byte.into(), &mut escaped);
        self.note_json(at, &escaped);
        let is_allowed = self.fuel.burn(at.value.breadth())
            && escaped.iter().all(|&byte| self.step_string(&mut at.value, byte));
        self.scratch.escaped = escaped;
        is_allowed
    }

    /// Gives the machine some JSON, and says whether the text can still be finished.
    fn feed(&mut self, at: &mut Spelled, json: &[u8]) -> bool {
        self.note_json(at, json);
        self.advance(&mut at.value, json)
    }

    #[inline]
    fn note_json(&mut self, at: &mut Spelled, json: &[u8]) {
        if let Some(span) = &mut at.json {
            *span = self.arena.bytes.extend(*span, |bytes| bytes.extend(json));
        }
    }

    /// The state after one of the op's moves, if the text can then be finished.
    pub(crate) fn after_move(&mut self, from: &Spelled, step: &Move) -> Option<Spelled> {
        let mut at = *from;
        at.go(step.to);
        let is_allowed = match step.action {
            Action::Skip => true,
            Action::SkipPad => !std::mem::replace(&mut at.needs_pad, true),
            Action::SpellMarker => at.json.is_some(),
            Action::Enter(kind, resume) => self.enter(&mut at, kind, resume),
            Action::Entry { is_first } => {
                is_first == (at.value.frame.count == 0) && self.begin_entry(&mut at, is_first)
            }
            Action::Close => {
                let Frame { container, parent, resume, .. } = at.value.frame;
                at.go(resume);
                at.key = self.repeated_key(&self.arena.frames[parent?.index()].0);
                self.feed(&mut at, &[container.closer()?])
            }
            Action::EndKey => self.feed(&mut at, b"\"") && self.end_spelled_key(&mut at),
            Action::EndRaw => {
                at.needs_pad &= at.value.string.bytes > 0;
                self.feed(&mut at, b"\"")
            }
            Action::EndJson => self.end_json(&mut at),
        };
        (is_allowed && self.fuel.burn(1)).then_some(at)
    }

    fn enter(&mut self, at: &mut Spelled, kind: Kind, resume: Option<OpId>) -> bool {
        if !self.next_bytes(&at.value).contains(kind.first_byte()) {
            return false;
        }
        if kind == Kind::Number {
            let (prefix, nodes) = (NumberPrefix::default(), &self.automaton.nodes);
            at.value.phase = Phase::Number(NumberId::new(self.arena.numbers.push(prefix)));
            let alts = &mut at.value.frame.alts;
            return self.arena.alts.retain(alts, |alt| nodes[alt.awaits.index()].numbers.is_some())
                && self.is_live(&at.value);
        }
        let is_allowed = self.feed(at, kind.opening().as_bytes());
        if let Some(resume) = resume {
            (at.value.frame.is_edge, at.value.frame.resume) = (true, resume);
        }
        is_allowed
    }

    fn begin_entry(&mut self, at: &mut Spelled, is_first: bool) -> bool {
        if !is_first {
            if !self.feed(at, b",") {
                return false;
            }
            self.note_json(at, b" ");
        }
        if at.value.frame.container == Container::Array {
            return true;
        }
        let is_allowed = self.feed(at, b"\"");
        if self.spelling().repeats_keys {
            at.value.string.text = Some(Span::default());
        }
        is_allowed
    }

    fn end_spelled_key(&mut self, at: &mut Spelled) -> bool {
        at.key = self.repeated_key(&at.value.frame);
        let is_allowed = self.feed(at, b":");
        self.note_json(at, b" ");
        is_allowed
    }

    fn repeated_key(&self, frame: &Frame) -> Span {
        if self.spelling().repeats_keys { frame.items.key } else { Span::default() }
    }

    /// Leaves a JSON value that is whole.
    fn end_json(&mut self, at: &mut Spelled) -> bool {
        at.value.is_at_edge()
            && (at.value.phase == Phase::After
                || matches!(at.value.phase, Phase::Number(_))
                    && self.end_number(&mut at.value)
                    && self.is_live(&at.value))
    }

    /// The state after the current raw key or string, as [`Self::assume_string_ends`] takes it.
    pub(crate) fn assume_raw_ends(&mut self, from: &Spelled) -> Option<Spelled> {
        let (op, mut at) = (self.op(from), Spelled { needs_pad: false, ..*from });
        at.go(op.then);
        let is_allowed = self.assume_string_ends(&mut at.value)
            && (op.reads != Reads::Key || self.end_spelled_key(&mut at));
        is_allowed.then_some(at)
    }

    /// At least the bytes that the op itself may read.
    pub(crate) fn op_bytes(&self, at: &Spelled) -> ByteSet {
        match self.op(at).reads {
            Reads::Blanks => Reads::BLANKS,
            Reads::Pad => const { ByteSet::of(b"\n") },
            Reads::Key | Reads::Raw if self.open_strings(&at.value).next().is_some() => {
                at.value.string.decoder.next_bytes()
            }
            Reads::Json | Reads::KeyAgain => ByteSet::ALL,
            _ => self.fixed_bytes_spelled(at),
        }
    }

    /// The bytes that go on with a fixed text that has begun.
    pub(crate) fn fixed_bytes_spelled(&self, at: &Spelled) -> ByteSet {
        match self.op(at).reads {
            Reads::Byte(byte) => ByteSet::of(&[byte]),
            Reads::KeyAgain => ByteSet::of(&[self.arena.bytes.get(at.key)[at.read as usize]]),
            Reads::Json => self.fixed_bytes(&at.value),
            Reads::Key | Reads::Raw => raw_bytes(self.literal_bytes(&at.value)),
            Reads::Nothing | Reads::Marker(_) | Reads::Blanks | Reads::Pad => ByteSet::EMPTY,
        }
    }

    /// As [`Self::fingerprint`].
    pub(crate) fn fingerprint_spelled(&mut self, at: &Spelled) -> u128 {
        let value = self.fingerprint(&at.value);
        let key = if self.op(at).owes_key { self.arena.bytes.get(at.key) } else { &[] };
        self.scratch.digester.add((value, at.op, at.read, at.needs_pad, key)).finish()
    }

    /// Whether two readings of one text have come together again. `5` may be a number or a string,
    /// and unless such readings are merged, each value would double their number.
    pub(crate) fn are_twins(&mut self, left: &Spelled, right: &Spelled) -> bool {
        let is_after_value = left.value.phase == Phase::After && left.op == right.op;
        self.fuel.burn(1)
            && is_after_value
            && self.fingerprint_spelled(left) == self.fingerprint_spelled(right)
    }

    /// As [`Self::cost`].
    pub(crate) fn cost_spelled(&mut self, at: &Spelled, costs: &Costs, outlook: Outlook) -> Cost {
        self.cost(&at.value, costs, outlook) + self.text_cost(at)
    }

    /// What is left of the fixed text around the values that have begun. The machine's costs have
    /// that around the others.
    pub(crate) fn text_cost(&self, at: &Spelled) -> Cost {
        let spelling = self.spelling();
        let from = |op: OpId, key: Span| {
            let key = if spelling.op(op).owes_key { key.len() as u32 - 1 } else { 0 };
            spelling.known_costs()[op.index()] + Cost(key)
        };
        let repeated = if self.op(at).reads == Reads::KeyAgain { at.read } else { 0 };
        let (mut cost, mut frame) = (from(at.op, at.key).less(Cost(repeated)), &at.value.frame);
        while let Some(parent) = frame.parent {
            let outer = &self.arena.frames[parent.index()].0;
            if frame.is_edge {
                cost = cost + from(frame.resume, outer.items.key);
            }
            frame = outer;
        }
        cost
    }

    /// As [`Self::cost_ceiling`].
    pub(crate) fn cost_ceiling_spelled(&self, at: &Spelled, costs: &Costs, brackets: u32) -> Cost {
        let in_key = at.value.phase == Phase::String && at.value.string.is_key;
        let key = if in_key { at.value.string.bytes } else { 0 } + self.max_token_len;
        let key = if self.spelling().repeats_keys { key } else { 0 };
        self.cost_ceiling(&at.value, costs, brackets) + self.text_cost(at) + Cost(key)
    }
}

/// At least the raw bytes whose JSON spellings begin with one of `json`.
pub(crate) fn raw_bytes(json: ByteSet) -> ByteSet {
    // What is escaped depends on the vocabulary too.
    let ascii = const { ByteSet([u64::MAX, u64::MAX, 0, 0]) };
    if json.contains(b'\\') { json | ascii } else { json - const { ByteSet::of(b"\"") } }
}

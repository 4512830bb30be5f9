//! Runs a spelling's graph (`json::spelling`), and feeds the machine the JSON that the text stands for.
//!
//! A text can have several readings for a while: `</` may be part of a raw string or begin its
//! terminator. So a step has any number of outcomes. An op consumes text (`read`), and the `moves`
//! between ops act on the machine. Moves are made lazily, when the next byte calls for them.
//!
//! Invariants:
//! - Every [`Spelled`] that a step returns is live: some text finishes it as a valid value.
//! - Its `value` is the state that the machine would be in after the equivalent JSON.
//! - Outcomes come in the style's order of preference, on which the reply parser relies.

mod cost;
mod moves;
mod read;

pub(crate) use read::raw_bytes;

use super::Machine;
use super::state::{Phase, State};
use crate::json::spelling::{Ahead, Op, OpId, Reads, Spelling};
use crate::util::log::Span;
use crate::vocabulary::TokenId;

/// A place in a text that is not plain JSON.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spelled {
    pub(crate) value: State,
    op: OpId,
    /// How many blanks, or bytes of a repeated key, the op has read.
    read: u32,
    /// Readers strip one line feed, the pad, from each end of a value. So a string may begin with a
    /// line feed only after its pad, and one that ends with a line feed must have its pad too. This is
    /// set just after an opening pad was left out, and while a raw string ends in a line feed.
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
    /// The state before a spelled value. With `is_read_back`, it records the equivalent JSON.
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

    /// Calls `visit` on each state reachable by moves alone, skipping ops that fail `is_wanted`.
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

    /// As [`Self::fingerprint`].
    pub(crate) fn fingerprint_spelled(&mut self, at: &Spelled) -> u128 {
        let key = if self.op(at).owes_key { self.arena.bytes.get(at.key) } else { &[] };
        // These stay in the digester, and so become part of the value's own fingerprint.
        self.scratch.digester.add((at.op, at.read, at.needs_pad, key));
        self.fingerprint(&at.value)
    }

    /// Whether two readings of one text have reached the same state. `5` may be a number or a
    /// string, and if such readings were not merged, each value would double their number.
    pub(crate) fn are_twins(&mut self, left: &Spelled, right: &Spelled) -> bool {
        let is_after_value = left.value.phase == Phase::After && left.op == right.op;
        self.fuel.burn(1)
            && is_after_value
            && self.fingerprint_spelled(left) == self.fingerprint_spelled(right)
    }
}

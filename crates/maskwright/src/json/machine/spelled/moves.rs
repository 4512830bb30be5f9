//! What the moves between ops do to the machine. Each feeds it the JSON punctuation that the
//! style's text stands for: `<parameter=` is a comma and an opening quote.

use super::Spelled;
use crate::json::machine::Machine;
use crate::json::machine::state::{Container, Frame, NumberId, Phase};
use crate::json::spelling::{Action, Kind, Move, OpId, Reads};
use crate::number::NumberPrefix;
use crate::util::log::Span;

impl Machine<'_> {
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
        // A mask walk reads the value's bytes without `read`, which would have cleared this.
        at.needs_pad = false;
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
}

//! How an op consumes text.

use super::{Spelled, Symbol};
use crate::json::machine::Machine;
use crate::json::machine::state::Phase;
use crate::json::spelling::{OpId, Reads};
use crate::number::NUMBER_BYTES;
use crate::util::byte_set::ByteSet;

impl Machine<'_> {
    /// Reads a symbol at the op itself, with no move. If that fails, `at` is unusable.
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
                // A comma or bracket after a number belongs to the style, and must not reach the machine.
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

    /// Reads the longest prefix of `bytes` that has only one reading and needs no move: fixed text,
    /// and the bytes of a raw key or string that could not begin what follows it. Returns its
    /// length, or `None` if one of those bytes is refused, which leaves `at` unusable.
    #[inline]
    pub(crate) fn read_unambiguous(&mut self, at: &mut Spelled, bytes: &[u8]) -> Option<usize> {
        let op = self.op(at);
        let then = &self.spelling().op(op.then).ahead;
        let mut count = 0;
        if matches!(op.reads, Reads::Key | Reads::Raw) && !then.may_end {
            let is_plain = |&&byte: &&u8| byte != b'\n' && !then.bytes.contains(byte);
            for &byte in bytes.iter().take_while(is_plain) {
                (at.needs_pad, count) = (false, count + 1);
                self.read_raw(at, byte).then_some(())?;
            }
            return (count == 0 || self.is_live(&at.value)).then_some(count);
        }
        // The value's last byte is left to the caller's own step, which notices that it has ended.
        for &byte in bytes {
            let op = self.op(at);
            if op.reads != Reads::Byte(byte) || op.then == OpId::END {
                break;
            }
            at.go(op.then);
            (at.needs_pad, count) = (false, count + 1);
        }
        Some(count)
    }

    /// Feeds the machine a byte of a raw key or string, escaped as JSON needs. It does not check
    /// for liveness, which also depends on the keys and items already written.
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
}

/// At least the raw bytes whose JSON spellings begin with one of `json`.
pub(crate) fn raw_bytes(json: ByteSet) -> ByteSet {
    // A backslash may stand for any ASCII byte, since those without a token are escaped too.
    let ascii = const { ByteSet([u64::MAX, u64::MAX, 0, 0]) };
    if json.contains(b'\\') { json | ascii } else { json - const { ByteSet::of(b"\"") } }
}

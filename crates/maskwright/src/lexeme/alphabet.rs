//! What can be written with a vocabulary that lacks some bytes.

use std::ops::RangeInclusive;

use super::decoder::{Decoded, Decoder, Encoding, short_escapes};
use crate::util::byte_set::ByteSet;
use crate::util::cost::Cost;

/// The bytes that have a token to themselves. Only these are counted on to finish a text, so
/// wherever a token ends, another can follow.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Alphabet {
    bytes: ByteSet,
    /// Whether any character, once begun, can be finished.
    finishes_chars: bool,
}

impl Alphabet {
    pub(crate) fn new(bytes: ByteSet) -> Self {
        let needed = ByteSet::of(br#"\"u0123456789abcdef"#) | (0x80..=0xBF).collect();
        Self { bytes, finishes_chars: (needed - bytes).is_empty() }
    }

    pub(crate) fn bytes(&self) -> ByteSet {
        self.bytes
    }

    pub(crate) fn has(&self, text: &[u8]) -> bool {
        text.iter().all(|&byte| self.bytes.contains(byte))
    }

    /// The least that it costs to finish a character and go on from there. Given some codes,
    /// `after` says the least that going on costs after any of them.
    pub(super) fn cheapest_char(
        &self,
        encoding: Encoding,
        decoder: Decoder,
        after: &impl Fn(RangeInclusive<u32>) -> Option<Cost>,
    ) -> Cost {
        let floor = |decoder: Decoder| {
            Cost::least(
                decoder
                    .candidates()
                    .filter_map(|codes| Some(Cost(decoder.least_bytes(&codes)) + after(codes)?)),
            )
        };
        let (mut best, least) = (Cost::NEVER, floor(decoder));
        for byte in (self.bytes & decoder.next_bytes()).iter() {
            let rest = match decoder.step(encoding, byte) {
                _ if best == least => break,
                Some(Decoded::Char(c)) => Cost::least(after(c.into()..=c.into())),
                Some(Decoded::Partial(next)) if floor(next) + Cost::ONE < best => {
                    self.cheapest_char(encoding, next, after)
                }
                _ => continue,
            };
            best = best.min(rest + Cost::ONE);
        }
        best
    }

    /// Whether `decoder` can be led to a character that is wanted. Given some codes, `is_wanted`
    /// says whether any of them is.
    pub(super) fn can_finish(
        &self,
        encoding: Encoding,
        decoder: Decoder,
        is_wanted: impl Fn(RangeInclusive<u32>) -> bool,
    ) -> bool {
        // Without escapes, a character's first byte may be missing.
        if self.finishes_chars && (encoding == Encoding::Json || decoder != Decoder::Ready) {
            return decoder.candidates().any(is_wanted);
        }
        self.cheapest_char(encoding, decoder, &|codes| is_wanted(codes).then_some(Cost::ZERO))
            != Cost::NEVER
    }

    pub(crate) fn finishes_chars(&self) -> bool {
        self.finishes_chars
    }

    /// Appends a character's one fixed spelling: itself, unless JSON or the alphabet forbids.
    #[inline]
    pub(crate) fn spell_char(&self, c: char, into: &mut Vec<u8>) {
        match u8::try_from(c) {
            Ok(byte @ (0x20..=0x7F))
                if byte != b'"' && byte != b'\\' && self.bytes.contains(byte) =>
            {
                into.push(byte)
            }
            _ => self.spell_rare_char(c, into),
        }
    }

    fn spell_rare_char(&self, c: char, into: &mut Vec<u8>) {
        let mut buffer = [0; 4];
        let raw = c.encode_utf8(&mut buffer).as_bytes();
        if !c.is_ascii() && self.has(raw) {
            into.extend_from_slice(raw);
        } else if let Some((letter, _)) =
            short_escapes().find(|escape| escape.1 == c && self.has(&[escape.0]))
        {
            into.extend([b'\\', letter]);
        } else {
            for unit in c.encode_utf16(&mut [0; 2]) {
                into.extend(br"\u");
                into.extend(
                    [12, 8, 4, 0]
                        .map(|shift| b"0123456789abcdef"[usize::from(*unit >> shift & 15)]),
                );
            }
        }
    }

    pub(crate) fn can_spell(&self, text: &str) -> bool {
        self.finishes_chars || {
            let mut spelled = Vec::new();
            self.spell(text, &mut spelled);
            self.has(&spelled)
        }
    }

    /// Appends a string's one fixed spelling, from after its opening quote to its closing one.
    pub(crate) fn spell(&self, text: &str, into: &mut Vec<u8>) {
        into.reserve(text.len() + 1);
        text.chars().for_each(|c| self.spell_char(c, into));
        into.push(b'"');
    }
}

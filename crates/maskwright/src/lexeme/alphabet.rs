//! The characters that a vocabulary can write. With a token for every byte, that is all of them.
//!
//! A character is *writable* if each of its bytes has a token, or if it has a token of its own, as
//! `д` does in a SentencePiece vocabulary. Other characters occur only inside longer, *compound*
//! tokens: see [`super::coverage`].
//!
//! Invariant: a text of writable characters can be continued wherever a token ends, so a parser
//! that allows only such texts has no dead ends.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::decoder::{Decoded, Decoder, Encoding, short_escapes};
use crate::util::byte_set::ByteSet;
use crate::util::cost::Cost;

#[derive(Clone, Debug)]
pub(crate) struct Alphabet {
    /// The bytes that have a token to themselves.
    bytes: ByteSet,
    /// Whether those bytes include all that `\uXXXX` needs, so that a JSON string can hold any
    /// character.
    has_escapes: bool,
    /// Whether a UTF-8 sequence that a token begins can always be finished: either every
    /// continuation byte has a token, or no token splits a character.
    finishes_utf8: bool,
    /// Set for a lexeme that relies on compound tokens. Every character then counts as writable,
    /// and only the costs tell which texts really are.
    uses_compounds: bool,
    longer: Arc<LongerTokens>,
}

/// The tokens whose text cannot be written with single-byte tokens.
#[derive(Clone, Debug, Default)]
struct LongerTokens {
    /// Those that are one character, sorted.
    chars: Vec<char>,
    /// The same by code point, for testing all of a vocabulary's tokens quickly.
    is_char: Vec<bool>,
    /// Sorted.
    compounds: Vec<Box<[u8]>>,
    /// The length of the longest compound.
    longest: usize,
}

impl Alphabet {
    /// `bytes` are those that have a token to themselves, and `tokens` gives every token's text.
    pub(crate) fn new<'t>(bytes: ByteSet, tokens: impl Iterator<Item = &'t [u8]> + Clone) -> Self {
        let has_all = |needed: ByteSet| (needed - bytes).is_empty();
        let finishes_utf8 = has_all((0x80..=0xBF).collect())
            || tokens.clone().all(|token| str::from_utf8(token).is_ok());
        let has_escapes = has_all(ByteSet::of(br#"\"u0123456789abcdef"#));
        let mut alphabet = Self {
            bytes,
            has_escapes,
            finishes_utf8,
            uses_compounds: false,
            longer: Arc::default(),
        };
        if bytes == ByteSet::ALL {
            return alphabet;
        }
        let mut others = Vec::from_iter(tokens.filter(|token| !alphabet.has(token)));
        let as_char = |token: &&[u8]| str::from_utf8(token).ok()?.parse::<char>().ok();
        let mut chars = Vec::from_iter(others.iter().filter(|_| finishes_utf8).filter_map(as_char));
        chars.sort_unstable();
        let mut is_char = vec![false; chars.last().map_or(0, |&last| last as usize + 1)];
        chars.iter().for_each(|&c| is_char[c as usize] = true);
        alphabet.longer = Arc::new(LongerTokens { chars, is_char, ..LongerTokens::default() });
        others.retain(|token| !alphabet.has(token));
        others.sort_unstable();
        let longer = Arc::make_mut(&mut alphabet.longer);
        longer.longest = others.iter().map(|token| token.len()).max().unwrap_or(0);
        longer.compounds = others.into_iter().map(Box::from).collect();
        alphabet
    }

    pub(super) fn with_compounds(&self) -> Self {
        Self { uses_compounds: true, ..self.clone() }
    }

    pub(super) fn uses_compounds(&self) -> bool {
        self.uses_compounds
    }

    pub(crate) fn bytes(&self) -> ByteSet {
        self.bytes
    }

    /// The tokens that hold a character which is not writable.
    pub(super) fn compounds(&self) -> &[Box<[u8]>] {
        &self.longer.compounds
    }

    /// Whether every character of the text is writable.
    pub(crate) fn has(&self, text: &[u8]) -> bool {
        self.has_bytes(text)
            || !self.longer.chars.is_empty()
                && str::from_utf8(text).is_ok_and(|text| text.chars().all(|c| self.has_char(c)))
    }

    fn has_bytes(&self, text: &[u8]) -> bool {
        text.iter().all(|&byte| self.bytes.contains(byte))
    }

    fn has_char(&self, c: char) -> bool {
        self.longer.is_char.get(c as usize) == Some(&true)
            || self.has_bytes(c.encode_utf8(&mut [0; 4]).as_bytes())
    }

    /// Whether some sequence of tokens, compound ones included, writes exactly this text.
    pub(super) fn can_tokenize(&self, text: &[u8]) -> bool {
        let LongerTokens { compounds, longest, .. } = &*self.longer;
        let is_token = |piece: &[u8]| {
            piece.len() <= 4 && self.has(piece)
                || compounds.binary_search_by(|compound| (**compound).cmp(piece)).is_ok()
        };
        let mut is_boundary = vec![false; text.len() + 1];
        is_boundary[0] = true;
        for end in 1..=text.len() {
            let mut starts = (end.saturating_sub(4.max(*longest))..end).rev();
            is_boundary[end] =
                starts.any(|start| is_boundary[start] && is_token(&text[start..end]));
        }
        is_boundary[text.len()]
    }

    /// The bytes that have a token, and those that lead from `decoder` towards a character that has
    /// one.
    pub(crate) fn next_bytes(&self, decoder: Decoder) -> ByteSet {
        let chars = &self.longer.chars;
        let is_listed = |codes: RangeInclusive<u32>| {
            let from = chars.partition_point(|&c| u32::from(c) < *codes.start());
            chars.get(from).is_some_and(|&c| codes.contains(&c.into()))
        };
        let leads_on = |&byte: &u8| match decoder.step(Encoding::Utf8, byte) {
            Some(Decoded::Char(c)) => is_listed(c.into()..=c.into()),
            Some(Decoded::Partial(next)) => next.candidates().any(is_listed),
            _ => false,
        };
        if chars.is_empty() {
            return self.bytes;
        }
        self.bytes | (0x80..=0xF4).filter(leads_on).collect()
    }

    /// The least cost of finishing the character that `decoder` has begun, plus that of what
    /// follows it. `after` gives the least cost of what follows any of a range of code points, or
    /// `None` if none of them is allowed.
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
        if decoder == Decoder::Ready {
            best = cheapest_whole_char(&self.longer.chars, best, after);
        }
        best
    }

    /// Whether the character that `decoder` has begun can be finished as one that is wanted.
    /// `is_wanted` says whether a range of code points has any such.
    ///
    /// If no token splits a character, part of a UTF-8 sequence always counts as finishable, since
    /// the token that began it also finishes it.
    pub(super) fn can_finish(
        &self,
        encoding: Encoding,
        decoder: Decoder,
        is_wanted: impl Fn(RangeInclusive<u32>) -> bool,
    ) -> bool {
        let finishes_any = match decoder {
            Decoder::Utf8 { .. } => self.finishes_utf8,
            _ => self.has_every_char(encoding),
        };
        if finishes_any || self.uses_compounds {
            return decoder.candidates().any(is_wanted);
        }
        self.cheapest_char(encoding, decoder, &|codes| is_wanted(codes).then_some(Cost::ZERO))
            != Cost::NEVER
    }

    /// Whether any character or escape, once begun, can be finished.
    pub(crate) fn finishes_chars(&self) -> bool {
        self.has_escapes && self.finishes_utf8
    }

    /// The same of UTF-8 sequences alone.
    pub(crate) fn finishes_utf8(&self) -> bool {
        self.finishes_utf8
    }

    /// Whether single bytes are known to write any character, in JSON if need be as an escape.
    pub(super) fn has_every_char(&self, encoding: Encoding) -> bool {
        if encoding == Encoding::Json { self.has_escapes } else { self.bytes == ByteSet::ALL }
    }

    /// Appends a character's canonical spelling in a JSON string. That is the character itself,
    /// unless JSON requires an escape or only the escape is writable.
    #[inline]
    pub(crate) fn spell_char(&self, c: char, into: &mut Vec<u8>) {
        match u8::try_from(c) {
            Ok(byte @ ..0x80) if !needs_escape(c) && self.bytes.contains(byte) => into.push(byte),
            _ => self.spell_rare_char(c, into),
        }
    }

    fn spell_rare_char(&self, c: char, into: &mut Vec<u8>) {
        let start = into.len();
        if needs_escape(c) || !self.has_char(c) {
            self.escape(c, into);
            if needs_escape(c) || self.has_bytes(&into[start..]) {
                return;
            }
            into.truncate(start);
        }
        into.extend(c.encode_utf8(&mut [0; 4]).as_bytes());
    }

    fn escape(&self, c: char, into: &mut Vec<u8>) {
        let is_usable =
            |&(letter, meaning): &(u8, char)| meaning == c && self.bytes.contains(letter);
        if let Some((letter, _)) = short_escapes().find(is_usable) {
            return into.extend([b'\\', letter]);
        }
        for unit in c.encode_utf16(&mut [0; 2]) {
            into.extend(br"\u");
            into.extend(
                [12, 8, 4, 0].map(|shift| b"0123456789abcdef"[usize::from(*unit >> shift & 15)]),
            );
        }
    }

    /// Appends a string's canonical spelling, without its opening quote but with its closing one.
    pub(crate) fn spell(&self, text: &str, into: &mut Vec<u8>) {
        into.reserve(text.len() + 1);
        text.chars().for_each(|c| self.spell_char(c, into));
        into.push(b'"');
    }

    /// As [`Self::spell`], but with only the escapes that JSON requires.
    pub(super) fn spell_plainly(&self, text: &str, into: &mut Vec<u8>) {
        for c in text.chars() {
            match needs_escape(c) {
                true => self.escape(c, into),
                false => into.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        into.push(b'"');
    }
}

#[inline]
fn needs_escape(c: char) -> bool {
    matches!(c, ..' ' | '"' | '\\')
}

/// The lesser of `best` and the cost of writing one of `chars` as a single token and going on from
/// there. `chars` are sorted, so halves that cannot improve on `best` are skipped.
fn cheapest_whole_char(
    chars: &[char],
    best: Cost,
    after: &impl Fn(RangeInclusive<u32>) -> Option<Cost>,
) -> Cost {
    let (Some(&first), Some(&last)) = (chars.first(), chars.last()) else { return best };
    let floor = Cost::least(after(first.into()..=last.into())) + Cost::ONE;
    if floor >= best || chars.len() == 1 {
        return floor.min(best);
    }
    let (low, high) = chars.split_at(chars.len() / 2);
    cheapest_whole_char(high, cheapest_whole_char(low, best, after), after)
}

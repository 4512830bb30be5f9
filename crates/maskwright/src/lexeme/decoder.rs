//! Assembles characters from UTF-8 and backslash escapes, a byte at a time.
//!
//! Invariants:
//! - A finished character is always a Unicode scalar value, so overlong forms and lone surrogates
//!   are refused.
//! - A partial one may already be a dead end, such as `\uDC`. Callers rule that out by asking
//!   whether they allow any of its [`Decoder::candidates`].

use std::ops::RangeInclusive;

use crate::util::byte_set::ByteSet;

const HIGH_SURROGATES: RangeInclusive<u32> = 0xD800..=0xDBFF;
const LOW_SURROGATES: RangeInclusive<u32> = 0xDC00..=0xDFFF;
#[allow(clippy::reversed_empty_ranges)]
const NO_CODES: RangeInclusive<u32> = 1..=0;

/// The letter after a backslash and what it stands for, of the escapes that JSON requires.
pub(super) const REQUIRED_ESCAPES: [(u8, char); 7] = [
    (b'"', '"'),
    (b'\\', '\\'),
    (b'b', '\u{8}'),
    (b'f', '\u{c}'),
    (b'n', '\n'),
    (b'r', '\r'),
    (b't', '\t'),
];

/// Every escape that has a letter.
pub(super) fn short_escapes() -> impl Iterator<Item = (u8, char)> {
    REQUIRED_ESCAPES.into_iter().chain([(b'/', '/')])
}

/// How characters are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Encoding {
    Utf8,
    /// As inside a JSON string: UTF-8 with escapes, until a quote.
    Json,
    /// As `Json`, without the escapes that Python reads differently: `\/`, which it takes for two
    /// characters, and a surrogate pair, which it takes for two lone surrogates.
    Python,
}

impl Encoding {
    /// Whether the string stands between quotes, and has escapes.
    #[inline]
    pub(crate) fn is_quoted(self) -> bool {
        self != Self::Utf8
    }

    /// The ASCII characters that stand for themselves.
    pub(crate) fn plain_ascii(self) -> impl Iterator<Item = u8> {
        (0..0x80).filter(move |&byte| {
            Decoder::Ready.step(self, byte) == Some(Decoded::Char(byte.into()))
        })
    }
}

/// How much of a character has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Decoder {
    /// None of it.
    #[default]
    Ready,
    /// `left` of its `length` bytes are to come.
    Utf8 { code: u16, left: u8, length: u8 },
    /// A backslash.
    Escape,
    /// `\u` and all but `left` digits, after the surrogate `high` unless that is zero.
    Hex { high: u16, unit: u16, left: u8 },
    /// A high surrogate, and the backslash after it if `escaped`.
    BetweenSurrogates { high: u16, escaped: bool },
    /// A backslash in [`Encoding::Python`].
    PythonEscape,
    /// `\u` and all but `left` digits in [`Encoding::Python`].
    PythonHex { unit: u16, left: u8 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decoded {
    Char(char),
    /// Part of a character. It may have no [`Decoder::candidates`].
    Partial(Decoder),
    ClosingQuote,
}

impl Decoder {
    /// The most bytes that one character takes: an escaped surrogate pair.
    pub(crate) const LONGEST_CHAR: u32 = 12;

    #[inline]
    pub(crate) fn step(self, encoding: Encoding, byte: u8) -> Option<Decoded> {
        match (self, byte) {
            (Self::Ready, ..0x80) if encoding == Encoding::Utf8 => Some(Decoded::Char(byte.into())),
            (Self::Ready, b'"') => Some(Decoded::ClosingQuote),
            (Self::Ready, b'\\') if encoding == Encoding::Python => {
                Some(Decoded::Partial(Self::PythonEscape))
            }
            (Self::Ready, b'\\') => Some(Decoded::Partial(Self::Escape)),
            (Self::Ready, 0x20..=0x7F) => Some(Decoded::Char(byte.into())),
            _ => self.step_within_char(byte),
        }
    }

    fn step_within_char(self, byte: u8) -> Option<Decoded> {
        let partial = match self {
            Self::Ready => {
                let length = (0xC2..=0xF4).contains(&byte).then_some(byte.leading_ones() as u8)?;
                Self::Utf8 { code: (byte & 0x7F >> length).into(), left: length - 1, length }
            }
            Self::Utf8 { .. } if byte & 0xC0 != 0x80 => return None,
            Self::Utf8 { code, left, length } => {
                let code = u32::from(code) << 6 | u32::from(byte & 0x3F);
                if left == 1 {
                    return char::from_u32(code)
                        .filter(|c| c.len_utf8() == usize::from(length))
                        .map(Decoded::Char);
                }
                Self::Utf8 { code: code as u16, left: left - 1, length }
            }
            Self::Escape if byte == b'u' => Self::Hex { high: 0, unit: 0, left: 4 },
            Self::PythonEscape if byte == b'u' => Self::PythonHex { unit: 0, left: 4 },
            Self::PythonEscape if byte == b'/' => return None,
            Self::PythonHex { unit, left } => {
                let unit = unit << 4 | char::from(byte).to_digit(16)? as u16;
                if left == 1 {
                    return char::from_u32(unit.into()).map(Decoded::Char);
                }
                Self::PythonHex { unit, left: left - 1 }
            }
            Self::Escape | Self::PythonEscape => {
                return short_escapes()
                    .find(|escape| escape.0 == byte)
                    .map(|escape| Decoded::Char(escape.1));
            }
            Self::Hex { high, unit, left } => {
                let unit = unit << 4 | char::from(byte).to_digit(16)? as u16;
                match left {
                    2.. => Self::Hex { high, unit, left: left - 1 },
                    _ if high != 0 => {
                        return char::decode_utf16([high, unit]).next()?.ok().map(Decoded::Char);
                    }
                    _ if HIGH_SURROGATES.contains(&unit.into()) => {
                        Self::BetweenSurrogates { high: unit, escaped: false }
                    }
                    _ => return char::from_u32(unit.into()).map(Decoded::Char),
                }
            }
            Self::BetweenSurrogates { high, escaped } => match (escaped, byte) {
                (false, b'\\') => Self::BetweenSurrogates { high, escaped: true },
                (true, b'u') => Self::Hex { high, unit: 0, left: 4 },
                _ => return None,
            },
        };
        Some(Decoded::Partial(partial))
    }

    /// A superset of the bytes that may come next.
    pub(crate) fn next_bytes(self) -> ByteSet {
        match self {
            Self::Ready => ByteSet::ALL,
            Self::Utf8 { .. } => ByteSet([0, 0, u64::MAX, 0]),
            Self::Escape | Self::PythonEscape | Self::BetweenSurrogates { .. } => {
                const { ByteSet::of(br#""\/bfnrtu"#) }
            }
            Self::Hex { .. } | Self::PythonHex { .. } => {
                const { ByteSet::of(b"0123456789abcdefABCDEF") }
            }
        }
    }

    /// The code points that the character can still turn out to be. Surrogates may be among them.
    pub(crate) fn candidates(self) -> impl Iterator<Item = RangeInclusive<u32>> {
        let ranges = match self {
            Self::Ready | Self::Escape => [0..=char::MAX.into(), NO_CODES],
            Self::PythonEscape => [0..=0xFFFF, NO_CODES],
            Self::PythonHex { unit, left } => [extensions(unit, 4 * left), NO_CODES],
            Self::Utf8 { code, left, length } => {
                let well_formed = [0x80..=0x7FF, 0x800..=0xFFFF, 0x1_0000..=0x10_FFFF];
                [
                    overlap(
                        extensions(code, 6 * left),
                        well_formed[usize::from(length) - 2].clone(),
                    ),
                    NO_CODES,
                ]
            }
            Self::Hex { high: 0, unit, left } => {
                let units = extensions(unit, 4 * left);
                [paired(overlap(units.clone(), HIGH_SURROGATES), LOW_SURROGATES), units]
            }
            Self::Hex { high, unit, left } => {
                let lows = overlap(extensions(unit, 4 * left), LOW_SURROGATES);
                [paired(high.into()..=high.into(), lows), NO_CODES]
            }
            Self::BetweenSurrogates { high, .. } => {
                [paired(high.into()..=high.into(), LOW_SURROGATES), NO_CODES]
            }
        };
        ranges.into_iter().filter(|range| !range.is_empty())
    }

    /// A lower bound on the bytes that finish any of `codes`, which are candidates.
    pub(super) fn least_bytes(self, codes: &RangeInclusive<u32>) -> u32 {
        match self {
            Self::Ready | Self::Escape | Self::PythonEscape => 1,
            Self::Hex { high: 0, left, .. } if *codes.start() > 0xFFFF => u32::from(left) + 6,
            Self::Utf8 { left, .. } | Self::Hex { left, .. } | Self::PythonHex { left, .. } => {
                left.into()
            }
            Self::BetweenSurrogates { escaped, .. } => 6 - u32::from(escaped),
        }
    }

    /// The same state with the bits read so far set to zero, so that such states can share a mask.
    /// `None` if those bits limit which bytes may follow, as they do near the surrogates.
    pub(crate) fn without_bits(self) -> Option<Self> {
        let is_plain =
            |codes: RangeInclusive<u32>| *codes.end() < 0xD800 || *codes.start() > 0xDFFF;
        match self {
            Self::Utf8 { code, left, length } => {
                let codes = extensions(code, 6 * left);
                (self.candidates().eq([codes.clone()]) && is_plain(codes)).then_some(Self::Utf8 {
                    code: 0,
                    left,
                    length,
                })
            }
            Self::Hex { high: 0, unit, left } => {
                is_plain(extensions(unit, 4 * left)).then_some(Self::Hex { high: 0, unit: 0, left })
            }
            Self::PythonHex { unit, left } => {
                is_plain(extensions(unit, 4 * left)).then_some(Self::PythonHex { unit: 0, left })
            }
            _ => None,
        }
    }
}

/// Every value that begins with `prefix` and has `bits` more.
fn extensions(prefix: u16, bits: u8) -> RangeInclusive<u32> {
    u32::from(prefix) << bits..=((u32::from(prefix) + 1) << bits) - 1
}

fn overlap(left: RangeInclusive<u32>, right: RangeInclusive<u32>) -> RangeInclusive<u32> {
    *left.start().max(right.start())..=*left.end().min(right.end())
}

fn paired(highs: RangeInclusive<u32>, lows: RangeInclusive<u32>) -> RangeInclusive<u32> {
    if highs.is_empty() || lows.is_empty() {
        return NO_CODES;
    }
    let code = |high: &u32, low: &u32| 0x1_0000 + ((high & 0x3FF) << 10 | low & 0x3FF);
    code(highs.start(), lows.start())..=code(highs.end(), lows.end())
}

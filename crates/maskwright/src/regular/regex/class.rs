//! Sets of characters, with a lower and an upper bound where regex engines disagree.
//!
//! Invariant: all ranges are normalized, and [`Side::Surely`] is a subset of [`Side::Possibly`].

use std::borrow::Cow;
use std::ops::Not;
use std::sync::LazyLock;

use crate::regular::char_set::{self, CodeRange};
use crate::regular::meter::{AutomatonMeter, TooLarge};

/// Which bound to take where the engines disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    /// What matches in all of them.
    Surely,
    /// What matches in any of them.
    Possibly,
}

impl Side {
    /// The side to take of something that may be negated: a character is surely outside a class
    /// if it is not possibly inside.
    pub(crate) fn swapped_if(self, negated: bool) -> Self {
        if (self == Self::Surely) == negated { Self::Possibly } else { Self::Surely }
    }
}

/// Shorthands stay symbolic until a side is asked for. So most uses of `\w` never build the 800
/// ranges of its upper bound.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Exact(Vec<CodeRange>),
    Between { surely: Vec<CodeRange>, possibly: Vec<CodeRange> },
    Shorthand(Shorthand),
    Not(Box<Class>),
    Union(Vec<Class>),
}

/// A class with its own meaning in each of Python, JavaScript and Rust.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Shorthand {
    Digit,
    Space,
    Word,
    /// `\w` without regard to JavaScript, where it is ASCII.
    UnicodeWord,
    /// What `.` leaves out.
    LineEnd,
}

pub(super) const ASCII_DIGIT: &[CodeRange] = &[(0x30, 0x39)];
pub(super) const ASCII_WORD: &[CodeRange] =
    &[(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)];
pub(super) const LINE_FEED: &[CodeRange] = &[(0x0A, 0x0A)];
pub(super) const ECMA_LINE_END: &[CodeRange] = &[(0x0A, 0x0A), (0x0D, 0x0D), (0x2028, 0x2029)];
pub(super) const COMMON_SPACE: &[CodeRange] = &[
    (0x09, 0x0D),
    (0x20, 0x20),
    (0xA0, 0xA0),
    (0x1680, 0x1680),
    (0x2000, 0x200A),
    (0x2028, 0x2029),
    (0x202F, 0x202F),
    (0x205F, 0x205F),
    (0x3000, 0x3000),
];

type Table = LazyLock<Vec<CodeRange>>;

static ANY_DIGIT: Table = Table::new(|| char_set::known(r"\d"));
/// Python adds the four separators and U+0085, Rust only the latter, and JavaScript U+FEFF.
static ANY_SPACE: Table =
    Table::new(|| char_set::union(COMMON_SPACE, &[(0x1C, 0x1F), (0x85, 0x85), (0xFEFF, 0xFEFF)]));
/// Rust adds marks and connectors, and Python numbers such as `½`.
static ANY_WORD: Table = Table::new(|| char_set::known(r"[\w\p{No}]"));
/// Python 3.11 knows the letters of Unicode 14.
static COMMON_UNICODE_WORD: Table =
    Table::new(|| char_set::known(r"[\p{L}\p{Nd}\p{Nl}_&&\p{Age=14.0}]"));

impl Shorthand {
    fn ranges(self, side: Side) -> &'static [CodeRange] {
        match (self, side) {
            (Self::Digit, Side::Surely) => ASCII_DIGIT,
            (Self::Digit, Side::Possibly) => &ANY_DIGIT,
            (Self::Space, Side::Surely) => COMMON_SPACE,
            (Self::Space, Side::Possibly) => &ANY_SPACE,
            (Self::Word, Side::Surely) => ASCII_WORD,
            (Self::UnicodeWord, Side::Surely) => &COMMON_UNICODE_WORD,
            (Self::Word | Self::UnicodeWord, Side::Possibly) => &ANY_WORD,
            (Self::LineEnd, Side::Surely) => LINE_FEED,
            (Self::LineEnd, Side::Possibly) => ECMA_LINE_END,
        }
    }
}

impl Not for Class {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Exact(ranges) => Self::Exact(char_set::negate(&ranges)),
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }
}

impl Class {
    pub(crate) fn any() -> Self {
        !Self::Exact(Vec::new())
    }

    pub(super) fn of_char(c: char) -> Self {
        Self::Exact(vec![(c.into(), c.into())])
    }

    /// The ranges may be in any order.
    pub(crate) fn of_ranges(mut ranges: Vec<CodeRange>) -> Self {
        char_set::normalize(&mut ranges);
        Self::Exact(ranges)
    }

    pub(super) fn between(surely: Vec<CodeRange>, possibly: Vec<CodeRange>) -> Self {
        debug_assert_eq!(char_set::intersect(&surely, &possibly), surely);
        if surely == possibly { Self::Exact(surely) } else { Self::Between { surely, possibly } }
    }

    pub(crate) fn negated_if(self, negated: bool) -> Self {
        if negated { !self } else { self }
    }

    pub(crate) fn union(classes: impl IntoIterator<Item = Self>) -> Self {
        let (mut exact, mut parts) = (Vec::new(), Vec::new());
        let mut add = |class| match class {
            Self::Exact(ranges) if exact.is_empty() => exact = ranges,
            Self::Exact(ranges) => exact.extend(ranges),
            other => parts.push(other),
        };
        for class in classes {
            match class {
                Self::Union(inner) => inner.into_iter().for_each(&mut add),
                other => add(other),
            }
        }
        if Self::has_opposites(&parts) {
            return Self::any();
        }
        if !exact.is_empty() || parts.is_empty() {
            parts.push(Self::of_ranges(exact));
        }
        if parts.len() == 1 { parts.remove(0) } else { Self::Union(parts) }
    }

    /// Whether the parts include a shorthand and its negation. `[\s\S]` is every character in every
    /// engine, though the lower bounds of its halves leave a gap.
    fn has_opposites(parts: &[Self]) -> bool {
        let mut seen = [0u8; 2];
        for part in parts {
            let (class, half) = if let Self::Not(inner) = part { (&**inner, 1) } else { (part, 0) };
            if let Self::Shorthand(shorthand) = class {
                seen[half] |= 1 << *shorthand as u8;
            }
        }
        seen[0] & seen[1] != 0
    }

    pub(super) fn only_char(&self) -> Option<char> {
        let Self::Exact(ranges) = self else { return None };
        let [(first, last)] = ranges[..] else { return None };
        char::from_u32(first).filter(|_| first == last)
    }

    pub(crate) fn ranges(
        &self,
        side: Side,
        meter: &AutomatonMeter,
    ) -> Result<Cow<'_, [CodeRange]>, TooLarge> {
        let ranges: &[CodeRange] = match self {
            Self::Exact(ranges) => ranges,
            Self::Between { surely, .. } if side == Side::Surely => surely,
            Self::Between { possibly, .. } => possibly,
            Self::Shorthand(shorthand) => shorthand.ranges(side),
            Self::Not(inner) => {
                return Ok(char_set::negate(&inner.ranges(side.swapped_if(true), meter)?).into());
            }
            Self::Union(parts) => {
                let mut all = Vec::new();
                for part in parts {
                    all.extend_from_slice(&part.ranges(side, meter)?);
                }
                char_set::normalize(&mut all);
                return Ok(all.into());
            }
        };
        meter.spend(ranges.len()).map(|()| ranges.into())
    }
}

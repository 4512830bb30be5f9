//! JSON's number syntax, read a byte at a time.
//!
//! Invariant: a [`NumberPrefix`] can always be completed to a well-formed number within the limits
//! on digits.

use std::ops::RangeInclusive;

use super::decimal::{Decimal, MAX_DIGITS};
use crate::util::byte_set::ByteSet;

/// Every byte that can be part of a number.
pub(crate) const NUMBER_BYTES: ByteSet = ByteSet::of(b"0123456789-+.eE");

/// Three digits cover the exponents of `f64`.
const MAX_EXPONENT_DIGITS: u8 = 3;

/// The beginning of a number. For `-1.50e2`, `digits` is 150 and the rest is in `layout`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NumberPrefix {
    /// The digits before the exponent, without their point.
    pub(super) digits: u128,
    pub(super) layout: Layout,
}

/// All of a prefix but the digits before its exponent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    pub(super) part: Part,
    pub(super) negative: bool,
    /// How many digits stand before the exponent, and how many of those after the point.
    written: u8,
    after_point: u8,
    exponent: u16,
    exponent_digits: u8,
    exponent_negative: bool,
}

/// What was read last, in the order of writing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Part {
    #[default]
    Nothing,
    Sign,
    Whole,
    Point,
    Fraction,
    ExponentMark,
    ExponentSign,
    Exponent,
}

impl NumberPrefix {
    pub(crate) fn push(mut self, byte: u8) -> Option<Self> {
        use Part::*;
        let has_room = self.digits_left() > 0;
        let at = &mut self.layout;
        at.part = match (at.part, byte) {
            (Nothing, b'-') => {
                at.negative = true;
                Sign
            }
            (Whole, b'0'..=b'9') if self.digits == 0 => return None,
            (Nothing | Sign | Whole | Point | Fraction, b'0'..=b'9') if has_room => {
                self.digits = self.digits * 10 + u128::from(byte - b'0');
                at.written += 1;
                at.after_point += u8::from(at.part >= Point);
                if at.part >= Point { Fraction } else { Whole }
            }
            (Whole, b'.') if has_room => Point,
            (Whole | Fraction, b'e' | b'E') => ExponentMark,
            (ExponentMark, b'+' | b'-') => {
                at.exponent_negative = byte == b'-';
                ExponentSign
            }
            (ExponentMark | ExponentSign | Exponent, b'0'..=b'9')
                if at.exponent_digits < MAX_EXPONENT_DIGITS =>
            {
                at.exponent = at.exponent * 10 + u16::from(byte - b'0');
                at.exponent_digits += 1;
                Exponent
            }
            _ => return None,
        };
        Some(self)
    }

    /// The number, if the text is a whole one.
    pub(crate) fn value(self) -> Option<Decimal> {
        matches!(self.layout.part, Part::Whole | Part::Fraction | Part::Exponent)
            .then(|| self.scaled(self.exponent()).negated_if(self.layout.negative))
    }

    pub(super) fn exponent(self) -> i32 {
        i32::from(self.layout.exponent) * if self.layout.exponent_negative { -1 } else { 1 }
    }

    /// The power of ten that the last digit would stand for with this exponent.
    pub(super) fn unit(self, exponent: i32) -> i32 {
        exponent - i32::from(self.layout.after_point)
    }

    /// The absolute value that the digits would have with this exponent.
    pub(super) fn scaled(self, exponent: i32) -> Decimal {
        Decimal::new(self.digits, self.unit(exponent))
    }

    pub(super) fn digits_left(self) -> u32 {
        MAX_DIGITS - u32::from(self.layout.written)
    }

    /// The exponents that the text can still be given, once it has its `e`.
    pub(super) fn exponents(self) -> impl Iterator<Item = RangeInclusive<i32>> {
        let Layout { part, exponent, exponent_digits, exponent_negative, .. } = self.layout;
        (0..=MAX_EXPONENT_DIGITS - exponent_digits).map(move |more_digits| {
            let scale = 10i32.pow(more_digits.into());
            let (least, most) =
                (i32::from(exponent) * scale, (i32::from(exponent) + 1) * scale - 1);
            match part {
                Part::ExponentMark => -most..=most,
                _ if exponent_negative => -most..=-least,
                _ => least..=most,
            }
        })
    }
}

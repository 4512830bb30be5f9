//! Decimal values, compared exactly.
//!
//! Invariant: `digits` has no trailing zero, and zero has no sign or exponent. So each value has
//! one representation, and the derived `Eq` and `Hash` are right.

use std::cmp::Ordering;
use std::io::Write;

/// `±digits × 10^exponent`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Decimal {
    digits: u128,
    exponent: i32,
    negative: bool,
}

/// The most digits that a written number may have before its exponent. A `u128` holds 38, which
/// leaves room for the extra digit that parsing and rounding add.
pub(crate) const MAX_DIGITS: u32 = 36;

/// Exponents beyond this are far outside `f64`, so clamping them changes no comparison.
const EXPONENT_CLAMP: i64 = 100_000_000;

impl Decimal {
    pub(crate) const ZERO: Self = Self::new(0, 0);
    pub(crate) const ONE: Self = Self::new(1, 0);
    /// `f64::MAX`.
    pub(crate) const MAX: Self = Self::new(17_976_931_348_623_157, 292);

    pub(crate) const fn new(mut digits: u128, mut exponent: i32) -> Self {
        if digits == 0 {
            exponent = 0;
        }
        while digits != 0 && digits.is_multiple_of(10) {
            digits /= 10;
            exponent += 1;
        }
        Self { digits, exponent, negative: false }
    }

    /// Reads well-formed JSON number text.
    ///
    /// Digits past `MAX_DIGITS` collapse into one non-zero digit. The result then compares with
    /// every number that can be written just as the exact value would.
    pub(crate) fn parse(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let overflow = if exponent.starts_with('-') { -EXPONENT_CLAMP } else { EXPONENT_CLAMP };
        let mut exponent =
            exponent.parse().unwrap_or(overflow).clamp(-EXPONENT_CLAMP, EXPONENT_CLAMP);
        exponent -= mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i64);
        let (mut digits, mut inexact) = (0, false);
        for digit in mantissa.bytes().filter(u8::is_ascii_digit) {
            if digits < power_of_ten(MAX_DIGITS - 1) {
                digits = digits * 10 + u128::from(digit - b'0');
            } else {
                exponent += 1;
                inexact |= digit != b'0';
            }
        }
        if inexact {
            (digits, exponent) = (digits * 10 + 1, exponent - 1);
        }
        let exponent = exponent.clamp(-EXPONENT_CLAMP, EXPONENT_CLAMP) as i32;
        Self::new(digits, exponent).negated_if(text.starts_with('-'))
    }

    /// The shortest decimal that rounds to `value`, if that is finite.
    fn from_f64(value: f64) -> Option<Self> {
        value.is_finite().then(|| with_text(format_args!("{value:e}"), Self::parse))
    }

    pub(crate) fn to_f64(self) -> f64 {
        let sign = if self.negative { "-" } else { "" };
        with_text(format_args!("{sign}{}e{}", self.digits, self.exponent), |text| {
            text.parse().expect("digits and an exponent make a float")
        })
    }

    /// The same for all values that round to one `f64`; `None` if that is infinite.
    pub(crate) fn rounded(self) -> Option<Self> {
        Self::from_f64(self.to_f64())
    }

    /// The shortest decimal for the next `f64` above this value. It is greater both exactly and
    /// once rounded, so it serves as the inclusive form of an exclusive bound.
    pub(crate) fn next_above(self) -> Option<Self> {
        Self::from_f64(self.to_f64().next_up())
    }

    /// For a value that is not negative, the least one that rounds to a greater `f64`.
    pub(crate) fn next_rounding(self) -> Option<Self> {
        let (low, high) = (self.to_f64(), self.next_above()?.to_f64());
        let [low_digits, high_digits] =
            [low, high].map(|value| with_text(format_args!("{value:.34e}"), Self::parse));
        let unit = high_digits.magnitude() - MAX_DIGITS as i32;
        let middle = low_digits.in_units(unit).0.midpoint(high_digits.in_units(unit).0);
        // The printed digits are rounded, so the true middle may lie a little further on.
        (middle..).map(|digits| Self::new(digits, unit)).find(|value| value.to_f64() > low)
    }

    /// `|self| / 10^exponent`, rounded down and rounded up. Both saturate.
    pub(crate) fn in_units(self, exponent: i32) -> (u128, u128) {
        let shift = self.exponent - exponent;
        let scale = (shift.abs() <= 38).then(|| power_of_ten(shift.unsigned_abs()));
        if shift >= 0 {
            let exact = self.digits.saturating_mul(scale.unwrap_or(u128::MAX));
            return (exact, exact);
        }
        // The last digit is not zero, so the division is never exact.
        let floor = scale.map_or(0, |scale| self.digits / scale);
        (floor, floor + u128::from(self.digits != 0))
    }

    /// The least `n > 0` for which `n × 10^exponent` is a multiple of `self`. For 0.25 it is 25 in
    /// hundredths, 5 in tenths and 1 in units. Saturates.
    pub(crate) fn period(self, exponent: i32) -> u128 {
        if exponent <= self.exponent || self.digits == 1 {
            return self.in_units(exponent.min(self.exponent)).0;
        }
        let tens = (exponent - self.exponent) as u32;
        let mut period = self.digits >> self.digits.trailing_zeros().min(tens);
        for _ in 0..tens {
            if !period.is_multiple_of(5) {
                break;
            }
            period /= 5;
        }
        period
    }

    pub(crate) fn is_multiple_of(self, step: Self) -> bool {
        self.digits.is_multiple_of(step.period(self.exponent))
    }

    /// The least common multiple, unless it has too many digits to be written.
    pub(crate) fn common_multiple(self, other: Self) -> Option<Self> {
        let exponent = self.exponent.max(other.exponent);
        let (left, right) = (self.period(exponent), other.period(exponent));
        let (mut divisor, mut rest) = (left, right);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let multiple = Self::new((left / divisor).checked_mul(right)?, exponent);
        (digit_count(multiple.digits) <= MAX_DIGITS).then_some(multiple)
    }

    /// The value as a count, saturating; `None` if it is negative or has a fraction.
    pub(crate) fn to_count(self) -> Option<u32> {
        let scale = u32::try_from(self.exponent).ok().filter(|_| !self.negative)?;
        let count = 10u128.checked_pow(scale).and_then(|scale| scale.checked_mul(self.digits));
        Some(count.and_then(|count| count.try_into().ok()).unwrap_or(u32::MAX))
    }

    pub(crate) fn digits(self) -> u128 {
        self.digits
    }

    pub(crate) fn exponent(self) -> i32 {
        self.exponent
    }

    pub(crate) fn is_negative(self) -> bool {
        self.negative
    }

    pub(crate) const fn negated_if(self, negate: bool) -> Self {
        Self { negative: self.digits != 0 && self.negative != negate, ..self }
    }

    /// The `m` for which `10^(m-1) <= |self| < 10^m`. Meaningless for zero.
    pub(crate) fn magnitude(self) -> i32 {
        self.exponent + digit_count(self.digits) as i32
    }

    fn cmp_absolute(self, other: Self) -> Ordering {
        if self.digits == 0 || other.digits == 0 {
            return self.digits.cmp(&other.digits);
        }
        self.magnitude().cmp(&other.magnitude()).then_with(|| {
            let aligned = |value: Self| {
                value.digits
                    * power_of_ten((value.exponent - self.exponent.min(other.exponent)) as u32)
            };
            aligned(self).cmp(&aligned(other))
        })
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.negative, other.negative) {
            (false, false) => self.cmp_absolute(*other),
            (true, true) => other.cmp_absolute(*self),
            (left, right) => right.cmp(&left),
        }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub(crate) fn digit_count(digits: u128) -> u32 {
    // The 64-bit logarithm needs no 128-bit division.
    u64::try_from(digits)
        .map_or_else(|_| digits.checked_ilog10(), u64::checked_ilog10)
        .map_or(0, |log| log + 1)
}

/// `10^exponent`, for an exponent of at most 38.
pub(crate) fn power_of_ten(exponent: u32) -> u128 {
    const POWERS: [u128; 39] = {
        let mut powers = [1; 39];
        let mut index = 1;
        while index < powers.len() {
            powers[index] = powers[index - 1] * 10;
            index += 1;
        }
        powers
    };
    POWERS[exponent as usize]
}

/// Formats on the stack, since steps must not allocate.
fn with_text<T>(text: std::fmt::Arguments<'_>, read: impl FnOnce(&str) -> T) -> T {
    let mut buffer = std::io::Cursor::new([0; 64]);
    buffer.write_fmt(text).expect("a number fits in 64 bytes");
    let bytes = &buffer.get_ref()[..buffer.position() as usize];
    read(str::from_utf8(bytes).expect("formatted text is UTF-8"))
}

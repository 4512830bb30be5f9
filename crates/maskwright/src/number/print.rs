//! Numbers and their ranges as text.

use std::fmt::{self, Display, Formatter};

use super::decimal::Decimal;
use super::range::NumberRange;
use crate::util::print::join;

/// With more zeros than this, a number is shown with an exponent.
const MAX_ZEROS: i32 = 15;

/// As JSON.
impl Display for Decimal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (digits, exponent) = (self.digits().to_string(), self.exponent());
        let whole = digits.len() as i32 + exponent;
        let zeros = |count: i32| "0".repeat(count as usize);
        f.write_str(if self.is_negative() { "-" } else { "" })?;
        if (0..=MAX_ZEROS).contains(&exponent) {
            write!(f, "{digits}{}", zeros(exponent))
        } else if exponent < 0 && whole > 0 {
            write!(f, "{}.{}", &digits[..whole as usize], &digits[whole as usize..])
        } else if exponent < 0 && whole > -MAX_ZEROS {
            write!(f, "0.{}{digits}", zeros(-whole))
        } else {
            write!(f, "{digits}e{exponent}")
        }
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// Such as `integer, at least 1, below 9, a multiple of 2`.
impl Display for NumberRange {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(if self.integer { "integer" } else { "number" })?;
        let lower = (self.min != Self::ANY.min).then(|| as_written(self.min, f64::next_down));
        let upper = (self.max != Self::ANY.max).then(|| as_written(self.max, f64::next_up));
        if let (Some((min, false)), Some((max, false))) = (lower, upper) {
            write!(f, " from {min} to {max}")?;
        } else {
            for (bound, words) in [(lower, ["at least", "above"]), (upper, ["at most", "below"])] {
                if let Some((bound, is_exclusive)) = bound {
                    write!(f, ", {} {bound}", words[usize::from(is_exclusive)])?;
                }
            }
        }
        if let Some(step) = self.multiple_of {
            write!(f, ", a multiple of {step}")?;
        }
        if !self.not_multiple_of.is_empty() {
            f.write_str(", not a multiple of ")?;
            join(f, &self.not_multiple_of, " or ", |f, step| write!(f, "{step}"))?;
        }
        Ok(())
    }
}

/// An exclusive bound is stored as the next `f64` inside it, so "above 1" is stored as "at least
/// 1.0000000000000002". This gives the shorter of the two forms, and whether it is exclusive.
fn as_written(bound: Decimal, outward: fn(f64) -> f64) -> (Decimal, bool) {
    let outside = Some(outward(bound.to_f64())).filter(|it| it.is_finite());
    let length = |value: Decimal| value.to_string().len();
    match outside.map(|value| Decimal::parse(&format!("{value:e}"))) {
        Some(outside) if length(outside) + 3 < length(bound) => (outside, true),
        _ => (bound, false),
    }
}

//! An interval of numbers with divisibility rules, and the test of whether a prefix can become one
//! of its members.
//!
//! The digits `24` can grow into any number in `24..25`, `240..250`, `2.4..2.5` and so on: one
//! interval for each power of ten. The prefix is live if one of those holds a member.
//!
//! Invariants:
//! - Both bounds are inclusive. An exclusive one is moved to the next `f64`.
//! - Every range that [`NumberRange::intersect`] returns has a member that can be written.

use std::cmp::Ordering;

use super::decimal::{Decimal, digit_count};
use super::prefix::{NumberPrefix, Part};

/// Decimals of this many digits survive a trip through `f64`, so one that is not a multiple
/// cannot turn into one by rounding.
const F64_DIGITS: i32 = 15;
/// Below this, `f64` starts to hold fewer digits.
const F64_LEAST_PRECISE: Decimal = Decimal::new(1, -300);
/// The least magnitude that is relied on. A three-digit exponent can scale any digits down to it.
const LEAST_REACHABLE: Decimal = Decimal::new(1, -900);

/// The numbers in `min..=max` that meet every other field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NumberRange {
    pub(super) min: Decimal,
    pub(super) max: Decimal,
    pub(super) multiple_of: Option<Decimal>,
    pub(super) not_multiple_of: Vec<Decimal>,
    /// Written with no fraction or exponent.
    pub(super) integer: bool,
}

impl NumberRange {
    pub(crate) const ANY: Self = Self::between(Decimal::MAX.negated_if(true), Decimal::MAX);
    const NONE: Self = Self::between(Decimal::ONE, Decimal::ZERO);

    pub(super) const fn between(min: Decimal, max: Decimal) -> Self {
        Self { min, max, multiple_of: None, not_multiple_of: Vec::new(), integer: false }
    }

    pub(crate) fn integers() -> Self {
        Self { integer: true, ..Self::ANY }
    }

    pub(crate) fn from(bound: Decimal, exclusive: bool) -> Self {
        let min = if exclusive { bound.next_above() } else { Some(bound) };
        min.map_or(Self::NONE, |min| Self::between(min.max(Self::ANY.min), Decimal::MAX))
    }

    pub(crate) fn up_to(bound: Decimal, exclusive: bool) -> Self {
        let mirrored = Self::from(bound.negated_if(true), exclusive);
        Self::between(mirrored.max.negated_if(true), mirrored.min.negated_if(true))
    }

    pub(crate) fn multiples(step: Decimal) -> Self {
        Self { multiple_of: Some(step), ..Self::ANY }
    }

    pub(crate) fn non_multiples(step: Decimal) -> Self {
        Self { not_multiple_of: vec![step], ..Self::ANY }
    }

    /// `None` if no member of both can be written.
    pub(crate) fn intersect(&self, other: &Self) -> Option<Self> {
        let mut both = Self::between(self.min.max(other.min), self.max.min(other.max));
        if both.min > both.max {
            return None;
        }
        both.integer = self.integer || other.integer;
        both.not_multiple_of = [&self.not_multiple_of[..], &other.not_multiple_of].concat();
        both.not_multiple_of.sort_unstable();
        both.not_multiple_of.dedup();
        both.multiple_of = self.multiple_of.or(other.multiple_of);
        if let (Some(left), Some(right)) = (self.multiple_of, other.multiple_of) {
            both.multiple_of = left.common_multiple(right);
            if both.multiple_of.is_none() {
                return both.intersect(&Self::between(Decimal::ZERO, Decimal::ZERO));
            }
        }
        both.is_live(NumberPrefix::default()).then_some(both)
    }

    /// Whether the value is a member, however it is spelled.
    pub(super) fn contains(&self, value: Decimal) -> bool {
        let survives_rounding = || {
            digit_count(value.digits()) as i32 <= F64_DIGITS
                && value.magnitude() >= F64_LEAST_PRECISE.magnitude()
        };
        (self.min..=self.max).contains(&value)
            && (!self.integer || value.exponent() >= 0)
            && self.multiple_of.is_none_or(|step| value.is_multiple_of(step))
            && (self.not_multiple_of.iter())
                .all(|&step| survives_rounding() && !value.is_multiple_of(step))
    }

    /// Whether the text, as it stands, spells a member.
    pub(super) fn accepts(&self, text: NumberPrefix) -> bool {
        self.offers_spelling(text)
            && text.value().is_some_and(|value| self.contains(value))
            && !(self.integer && text.layout.negative && text.digits == 0)
    }

    pub(super) fn is_live(&self, prefix: NumberPrefix) -> bool {
        let completes = |prefix| self.least_completion(prefix, Decimal::ZERO).is_some();
        self.has_room_to_spare(prefix)
            || completes(prefix)
            || prefix.layout.part == Part::Nothing && prefix.push(b'-').is_some_and(completes)
    }

    /// A quick sufficient test for liveness: whether the digits so far can be given an order of
    /// magnitude strictly between those of the bounds. Between 5 and 5000, any digits can become a
    /// number in the tens.
    #[inline]
    fn has_room_to_spare(&self, prefix: NumberPrefix) -> bool {
        let negative = prefix.layout.negative;
        let (near, far) = if negative { (self.max, self.min) } else { (self.min, self.max) };
        let is_on_this_side =
            |bound: Decimal| bound.digits() != 0 && bound.is_negative() == negative;
        let step_width = self.multiple_of.map_or(0, |step| digit_count(step.digits()));
        if !self.not_multiple_of.is_empty()
            || prefix.digits_left() < step_width
            || prefix.digits == 0
            || prefix.layout.part >= Part::ExponentMark
            || !is_on_this_side(far)
            || !self.offers_spelling(prefix)
        {
            return false;
        }
        let mut least = if is_on_this_side(near) { near.magnitude() + 1 } else { i32::MIN }
            .max(LEAST_REACHABLE.exponent() + 1);
        let mut most = far.magnitude() - 1;
        let width = || digit_count(prefix.digits) as i32;
        if let Some(step) = self.multiple_of {
            // The digits that are left can then make up a multiple.
            least = least.max(width() + step.magnitude());
        }
        if self.integer {
            least = least.max(width() + step_width as i32);
            most = most.min(width() + prefix.digits_left() as i32);
        }
        least <= most
    }

    /// How the digits so far compare with the same number of leading digits of each bound.
    pub(super) fn against_bounds(&self, prefix: NumberPrefix) -> [Ordering; 2] {
        let width = digit_count(prefix.digits) as i32;
        let leading = |bound: Decimal| bound.in_units(bound.magnitude() - width).0;
        [self.min, self.max].map(|bound| prefix.digits.cmp(&leading(bound)))
    }

    /// An integer has no fraction or exponent, and a minus sign needs a negative lower bound.
    pub(super) fn offers_spelling(&self, prefix: NumberPrefix) -> bool {
        (!self.integer || prefix.layout.part <= Part::Whole)
            && (!prefix.layout.negative || self.min.is_negative())
    }

    /// The least absolute value, of at least `floor`, among the members that `prefix` can be
    /// completed to without adding a minus sign.
    pub(super) fn least_completion(&self, prefix: NumberPrefix, floor: Decimal) -> Option<Decimal> {
        if !self.offers_spelling(prefix) {
            return None;
        }
        let negative = prefix.layout.negative;
        // Parsers read `-0` as a float, so it is no integer.
        let can_be_zero =
            prefix.digits == 0 && floor == Decimal::ZERO && !(self.integer && negative);
        if can_be_zero && self.contains(Decimal::ZERO) {
            return Some(Decimal::ZERO);
        }
        let (low, high) = self.absolute_bounds(negative);
        let low = low.max(floor);
        if low > high {
            None
        } else if prefix.layout.part >= Part::ExponentMark {
            self.least_by_exponent(prefix, low, high)
        } else {
            self.least_by_digits(prefix, low, high)
        }
    }

    /// Bounds on the absolute values of the members with one sign, zero aside.
    pub(super) fn absolute_bounds(&self, negative: bool) -> (Decimal, Decimal) {
        let (low, high) = if negative { (self.max, self.min) } else { (self.min, self.max) };
        let least =
            if self.not_multiple_of.is_empty() { LEAST_REACHABLE } else { F64_LEAST_PRECISE };
        (
            low.negated_if(negative).max(least).max(self.multiple_of.unwrap_or(least)),
            high.negated_if(negative),
        )
    }

    /// [`Self::least_completion`] once the `e` is written, when only the exponent can still change.
    fn least_by_exponent(
        &self,
        prefix: NumberPrefix,
        low: Decimal,
        high: Decimal,
    ) -> Option<Decimal> {
        let magnitude = prefix.scaled(0).magnitude();
        let (first, last) = (low.magnitude() - magnitude, high.magnitude() - magnitude);
        let is_member = |&value: &Decimal| {
            value >= low && self.contains(value.negated_if(prefix.layout.negative))
        };
        let least_within = |exponents: std::ops::RangeInclusive<i32>| {
            let exponents = first.max(*exponents.start())..=last.min(*exponents.end());
            exponents.map(|exponent| prefix.scaled(exponent)).find(is_member)
        };
        (prefix.digits != 0).then(|| prefix.exponents().filter_map(least_within).min())?
    }

    /// Digits `d` can grow into any value in `d × 10^scale .. (d + 1) × 10^scale`, as finely as
    /// the digits left allow. Tries each scale that meets `low..=high`.
    fn least_by_digits(
        &self,
        prefix: NumberPrefix,
        low: Decimal,
        high: Decimal,
    ) -> Option<Decimal> {
        let (from, until, digits_left) = match prefix.digits {
            0 if self.integer && prefix.layout.part == Part::Whole => return None,
            0 => (1, 10, prefix.digits_left().checked_sub(1)? as i32),
            digits => (digits, digits + 1, prefix.digits_left() as i32),
        };
        let width = digit_count(from) as i32;
        let (mut first, mut last) = (low.magnitude() - width, high.magnitude() - width);
        if self.integer {
            (first, last) = (first.max(0), last.min(digits_left));
        }
        (first..=last).find_map(|scale| {
            let mut unit = if self.integer { 0 } else { scale - digits_left };
            unit = unit.max(self.multiple_of.map_or(unit, Decimal::exponent));
            if !self.not_multiple_of.is_empty() {
                unit = unit.max(scale + width - F64_DIGITS);
            }
            let least = Decimal::new(from, scale).max(low).in_units(unit).1;
            let most = (Decimal::new(until, scale).in_units(unit).1 - 1).min(high.in_units(unit).0);
            self.least_in_units(least..=most, unit)
        })
    }

    /// The least `n × 10^unit`, for `n` among `counts`, that meets the divisibility rules.
    pub(super) fn least_in_units(
        &self,
        counts: std::ops::RangeInclusive<u128>,
        unit: i32,
    ) -> Option<Decimal> {
        let stride = self.multiple_of.map_or(1, |step| step.period(unit));
        let is_barred = |count: u128| {
            self.not_multiple_of.iter().any(|step| count.is_multiple_of(step.period(unit)))
        };
        if is_barred(stride) {
            return None;
        }
        let first = if stride == 1 {
            Some(*counts.start())
        } else {
            counts.start().checked_next_multiple_of(stride)
        };
        std::iter::successors(first, |count| count.checked_add(stride))
            .take_while(|count| count <= counts.end())
            .find(|&count| !is_barred(count))
            .map(|count| Decimal::new(count, unit))
    }
}

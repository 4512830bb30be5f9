//! The fewest bytes that complete a number, for token budgets.
//!
//! For each length in turn, it tries each layout of that length, such as `dd.d` or `de-d`. All the
//! texts of a layout are checked at once by arithmetic, and not digit by digit.

use super::decimal::{Decimal, digit_count};
use super::prefix::{NumberPrefix, Part};
use super::range::NumberRange;

/// The longest number: a sign, 36 digits, a point, and `e` with a sign and 3 digits.
pub(crate) const MAX_NUMBER_BYTES: u32 = 43;

/// All the texts of one layout, given as the least and the greatest. For `2d.d` those are `20.0`
/// and `29.9`.
#[derive(Clone, Copy)]
struct Form(NumberPrefix, NumberPrefix);

impl NumberRange {
    /// `None` if no completion has `at_most` bytes or fewer.
    pub(super) fn bytes_to_go(&self, prefix: NumberPrefix, at_most: u32) -> Option<u32> {
        if self.accepts(prefix) {
            return Some(0);
        }
        self.is_live(prefix)
            .then(|| (1..=at_most).find(|&bytes| self.has_member(Form(prefix, prefix), bytes)))?
    }

    /// Whether `form`, extended by exactly `more_bytes`, can spell a member.
    fn has_member(&self, form: Form, more_bytes: u32) -> bool {
        let Form(least, most) = form;
        if !self.offers_spelling(least) {
            return false;
        }
        let Some(more_bytes) = more_bytes.checked_sub(1) else { return self.has_member_in(form) };
        let digits: &[_] =
            if least.layout.part <= Part::Sign { &[*b"00", *b"19"] } else { &[*b"09"] };
        digits.iter().chain(&[*b"..", *b"ee", *b"--"]).any(|&[low, high]| {
            least
                .push(low)
                .zip(most.push(high))
                .is_some_and(|(least, most)| self.has_member(Form(least, most), more_bytes))
        })
    }

    fn has_member_in(&self, Form(least, most): Form) -> bool {
        if self.accepts(least) || most.digits == 0 || least.value().is_none() {
            return self.accepts(least);
        }
        let (low, high) = self.absolute_bounds(least.layout.negative);
        let (first, last) =
            (least.exponent().min(most.exponent()), least.exponent().max(most.exponent()));
        let first = first.max(low.magnitude() - most.scaled(0).magnitude());
        let last = last
            .min(high.magnitude() - most.scaled(0).magnitude() + digit_count(most.digits) as i32);
        low <= high
            && (first..=last).any(|exponent| {
                let unit = least.unit(exponent);
                let counts =
                    least.digits.max(low.in_units(unit).1)..=most.digits.min(high.in_units(unit).0);
                let member = self.least_in_units(counts, unit);
                member.is_some_and(|value: Decimal| {
                    self.contains(value.negated_if(least.layout.negative))
                })
            })
    }
}

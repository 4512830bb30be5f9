//! Unions of number ranges and listed numbers.
//!
//! Invariants:
//! - Every range and point has a member that can be written, so a set that is not empty is live.
//! - Points are sorted by their digits as text, with no value twice. So the points that a prefix
//!   can become are adjacent: `12`, `1.25` and `1200` for the prefix `12`.

use std::hash::Hash;

use super::decimal::{Decimal, digit_count, power_of_ten};
use super::prefix::{NumberPrefix, Part};
use super::range::NumberRange;
use super::shortest::MAX_NUMBER_BYTES;
use crate::util::digest::Digester;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct NumberSet {
    ranges: Vec<NumberRange>,
    /// Single numbers, from `enum` and `const`.
    points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Point {
    leading_digits: u128,
    value: Decimal,
    integer: bool,
}

impl Point {
    fn new(value: Decimal, integer: bool) -> Self {
        Self {
            leading_digits: left_aligned(value.digits(), digit_count(value.digits())),
            value,
            integer,
        }
    }

    fn range(self) -> NumberRange {
        NumberRange { integer: self.integer, ..NumberRange::between(self.value, self.value) }
    }
}

/// Pads `width` digits with zeros on the right, so that integers compare as digit strings.
fn left_aligned(digits: u128, width: u32) -> u128 {
    digits * power_of_ten(38 - width)
}

impl NumberSet {
    pub(crate) fn any() -> Self {
        Self { ranges: vec![NumberRange::ANY], points: Vec::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.ranges.is_empty() && self.points.is_empty()
    }

    /// The steps of work that it takes to visit every range.
    pub(crate) fn range_weight(&self) -> usize {
        self.ranges.iter().map(|range| 1 + range.not_multiple_of.len()).sum()
    }

    /// The same for every range and point.
    pub(crate) fn weight(&self) -> usize {
        self.range_weight() + self.points.len()
    }

    /// The same for the ranges, and the points that `prefix` can become.
    pub(crate) fn weight_from(&self, prefix: NumberPrefix) -> usize {
        self.range_weight() + self.points_from(prefix).len()
    }

    /// The ranges, and the listed numbers in ascending order.
    pub(crate) fn parts(&self) -> (&[NumberRange], Vec<Decimal>) {
        let mut values = Vec::from_iter(self.points.iter().map(|point| point.value));
        values.sort_unstable();
        values.dedup();
        (&self.ranges, values)
    }

    pub(crate) fn size_bytes(&self) -> usize {
        size_of_val(&self.ranges[..]) + size_of_val(&self.points[..])
    }

    pub(crate) fn union<'s>(sets: impl Iterator<Item = &'s Self>) -> Self {
        let mut all = Self::default();
        for set in sets {
            all.ranges.extend_from_slice(&set.ranges);
            all.points.extend_from_slice(&set.points);
        }
        let mut distinct = foldhash::HashSet::default();
        all.ranges.retain(|range| distinct.insert(range.clone()));
        if distinct.contains(&NumberRange::ANY) { Self::any() } else { all.tidied() }
    }

    /// The members that lie in one of `ranges`.
    pub(crate) fn within(&self, ranges: &[NumberRange]) -> Self {
        let pairs = self.ranges.iter().flat_map(|own| ranges.iter().map(move |other| (own, other)));
        Self {
            ranges: pairs.filter_map(|(own, other)| own.intersect(other)).collect(),
            points: self.points.iter().filter_map(|&point| spelled_in(point, ranges)).collect(),
        }
        .tidied()
    }

    /// The members that are among `values`.
    pub(crate) fn only(&self, values: &[Decimal]) -> Self {
        let kept = |&value: &Decimal| {
            let point = Point::new(value, false);
            let listed = self.points.get(self.points.partition_point(|own| *own < point));
            listed
                .copied()
                .filter(|own| own.value == value)
                .into_iter()
                .chain(spelled_in(point, &self.ranges))
        };
        Self { ranges: Vec::new(), points: values.iter().flat_map(kept).collect() }.tidied()
    }

    /// The members that differ from each of `values`, which are sorted.
    pub(crate) fn without(&self, values: &[Decimal]) -> Self {
        debug_assert!(values.is_sorted());
        let starts = values.iter().map(|&value| NumberRange::from(value, true));
        let ends = values.iter().map(|&value| NumberRange::up_to(value, true));
        let gaps = [NumberRange::ANY].into_iter().chain(starts).zip(ends.chain([NumberRange::ANY]));
        self.within(&gaps.filter_map(|(start, end)| start.intersect(&end)).collect::<Vec<_>>())
    }

    fn tidied(mut self) -> Self {
        self.points.sort_unstable();
        self.points.dedup_by_key(|point| point.value);
        self
    }

    /// Whether the text, as it stands, spells a member.
    pub(crate) fn accepts(&self, text: NumberPrefix) -> bool {
        self.ranges.iter().any(|range| range.accepts(text))
            || self.points_from(text).iter().any(|point| point.range().accepts(text))
    }

    /// Whether some member's spelling begins with `prefix`.
    pub(crate) fn is_live(&self, prefix: NumberPrefix) -> bool {
        self.ranges.iter().any(|range| range.is_live(prefix))
            || self.points_from(prefix).iter().any(|point| point.range().is_live(prefix))
    }

    /// The fewest bytes that complete `prefix` to a member.
    pub(crate) fn bytes_to_go(&self, prefix: NumberPrefix) -> Option<u32> {
        let ranges = self
            .ranges
            .iter()
            .cloned()
            .chain(self.points_from(prefix).iter().map(|point| point.range()));
        ranges.fold(None, |best, range| {
            range.bytes_to_go(prefix, best.unwrap_or(MAX_NUMBER_BYTES)).or(best)
        })
    }

    /// Lists the members that `prefix` can be completed to without adding a minus sign, from zero
    /// outwards. Returns the first after `after` that differs from it as an `f64`.
    pub(crate) fn next_completion(
        &self,
        prefix: NumberPrefix,
        after: Option<Decimal>,
    ) -> Option<Decimal> {
        let negative = prefix.layout.negative;
        let floor = after
            .map_or(Some(Decimal::ZERO), |after| after.negated_if(negative).next_rounding())?;
        let in_ranges = self.ranges.iter().map(|range| range.least_completion(prefix, floor));
        let listed = self
            .points_from(prefix)
            .iter()
            .map(|point| point.range().least_completion(prefix, floor));
        in_ranges.chain(listed).flatten().min().map(|least| least.negated_if(negative))
    }

    /// How many members differ from one another even as `f64`, up to `cap`. `may_visit` is told the
    /// work of each round, and stops the count by returning false.
    pub(crate) fn count(&self, cap: usize, may_visit: impl Fn(usize) -> bool) -> usize {
        if cap == 0 || !may_visit(self.weight()) {
            return 0;
        }
        if self.ranges.is_empty() {
            // Adding zero turns a negative zero into zero.
            let rounded = self.points.iter().map(|point| (point.value.to_f64() + 0.0).to_bits());
            return rounded.collect::<foldhash::HashSet<_>>().len().min(cap);
        }
        let start = NumberPrefix::default();
        let members = |prefix| {
            std::iter::successors(self.next_completion(prefix, None), move |&last| {
                self.next_completion(prefix, Some(last))
            })
        };
        let has_zero = members(start).next().is_some_and(|least| least.to_f64() == 0.0);
        let negatives = start.push(b'-').into_iter().flat_map(members);
        members(start)
            .chain(negatives.filter(|value| !has_zero || value.to_f64() != 0.0))
            .take(cap)
            // Rounding to `f64` takes longer the greater the exponent.
            .take_while(|value| {
                may_visit(self.weight() + value.exponent().unsigned_abs() as usize / 2)
            })
            .count()
    }

    /// The points whose digits begin with those of `prefix`.
    fn points_from(&self, prefix: NumberPrefix) -> &[Point] {
        if prefix.digits == 0 || self.points.is_empty() {
            return &self.points;
        }
        let before = |digits| {
            let bound = left_aligned(digits, digit_count(prefix.digits));
            self.points.partition_point(|point| point.leading_digits < bound)
        };
        &self.points[before(prefix.digits)..before(prefix.digits + 1)]
    }

    /// Whether the same bytes may follow `prefix` and a digit, whichever digit it is.
    pub(crate) fn takes_digits_alike(&self, prefix: NumberPrefix) -> bool {
        let is_decided = |range: &NumberRange| {
            range.multiple_of.is_none()
                && range.not_multiple_of.is_empty()
                && range.against_bounds(prefix).iter().all(|order| order.is_ne())
        };
        prefix.digits != 0
            && prefix.layout.part < Part::ExponentMark
            && self.points_from(prefix).is_empty()
            && self.ranges.iter().all(is_decided)
    }

    /// Adds to a fingerprint all that decides which bytes may follow `prefix`. The digits
    /// themselves are mostly left out, so that states recur. What matters is how they compare with
    /// each bound's leading digits, and their remainder by each step.
    pub(crate) fn describe(&self, prefix: NumberPrefix, into: &mut Digester) {
        (prefix.layout, digit_count(prefix.digits)).hash(into);
        if !self.points_from(prefix).is_empty() {
            prefix.digits.hash(into);
        }
        for range in &self.ranges {
            range.against_bounds(prefix).iter().for_each(|order| order.hash(into));
            for step in range.multiple_of.iter().chain(&range.not_multiple_of) {
                let stripped = Decimal::new(prefix.digits, 0);
                (stripped.digits() % step.digits(), stripped.exponent()).hash(into);
            }
        }
    }
}

/// The point, if one of `ranges` holds it. It must be written as an integer if it had to be before,
/// or if every range that holds it says so.
fn spelled_in(point: Point, ranges: &[NumberRange]) -> Option<Point> {
    let holders = ranges.iter().filter(|range| range.contains(point.value));
    let point =
        Point { integer: holders.map(|range| range.integer).min()? || point.integer, ..point };
    point.range().is_live(NumberPrefix::default()).then_some(point)
}

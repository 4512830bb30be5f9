//! Exact decimal numbers, sets of them, and the prefixes that can still become a member.
//!
//! Numbers are checked by arithmetic, since an automaton for bounds and `multipleOf` would be huge.
//! Under `"minimum": 250, "maximum": 300`, the prefix `2` is live because it can become 250, and
//! `24` is dead because no power of ten takes `24..25` into that range.
//!
//! Invariants:
//! - A member meets its bounds both exactly and once rounded to `f64`, so validators of either kind
//!   accept it.
//! - A number has at most 36 digits before its exponent and 3 in it, so its digits fit a `u128`.
//! - A prefix is live only if it can be completed within those limits.

mod decimal;
mod prefix;
mod print;
mod range;
mod set;
mod shortest;

pub(crate) use decimal::Decimal;
pub(crate) use prefix::{NUMBER_BYTES, NumberPrefix};
pub(crate) use range::NumberRange;
pub(crate) use set::NumberSet;
pub(crate) use shortest::MAX_NUMBER_BYTES;

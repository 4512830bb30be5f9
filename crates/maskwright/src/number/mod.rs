//! Exact decimal numbers, sets of them, and the prefixes that can still spell a member.

mod decimal;
mod prefix;
mod range;
mod set;
mod shortest;

pub(crate) use decimal::Decimal;
pub(crate) use prefix::{NUMBER_BYTES, NumberPrefix};
pub(crate) use range::NumberRange;
pub(crate) use set::NumberSet;
pub(crate) use shortest::MAX_NUMBER_BYTES;

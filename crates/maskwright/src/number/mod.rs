//! Exact decimal numbers, sets of them, and the prefixes that can still spell a member.

mod decimal;

pub(crate) use decimal::Decimal;

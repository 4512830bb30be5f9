//! Turns rules into unions of typed shapes, with `not`, `oneOf` and the rest worked out.
//! Knows nothing of bytes or tokens.
//!
//! A shape may leave out a doubtful value, such as a leap second, but never holds an invalid one.
//! So a shape is never negated, and an empty one proves nothing about its rule: negation is
//! pushed down to the keywords, each of which knows what is safe on either side of it.

mod array;
mod clausal;
mod containers;
mod keys;
mod naming;
mod normalizer;
mod object;
mod one_of;
mod scalars;
mod set;
mod strings;
mod terms;

pub(crate) use containers::{ArrayShape, Claim, ObjectShape};
pub(crate) use keys::Key;
pub(crate) use normalizer::Normalizer;
pub(crate) use set::Shapes;
pub(crate) use strings::text_steps;
pub(crate) use terms::TermId;

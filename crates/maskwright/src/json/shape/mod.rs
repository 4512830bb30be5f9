//! Works out the logic of a schema: turns rules into sets of values by JSON type, with `allOf`,
//! `anyOf`, `oneOf`, `not` and `if` gone. It knows nothing of bytes or tokens.
//!
//! A set starts as all values, and is narrowed by one rule after another.
//! `{"type": ["integer", "string"], "not": {"minimum": 5}}` first keeps integers and strings. The
//! negated rule then keeps integers below 5, and no string, since every string satisfies `minimum`.
//!
//! A *shape* is one kind of array or object in such a set. Its items and properties stay
//! unexpanded, as *terms*: conjunctions of rules.
//!
//! Invariants:
//! - A set may leave out a value that validators disagree on, such as a leap second, but never
//!   holds an invalid one.
//! - So the complement of a set is never taken, as it could hold invalid values. Negation is pushed
//!   down to the keywords, each of which has its own safe negation.
//! - A shape may still be empty. `json::lower` finds that out.

mod array;
mod clausal;
mod containers;
mod keys;
mod naming;
mod normalizer;
mod object;
mod one_of;
mod print;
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

//! Regular languages over Unicode scalar values. This module knows nothing of JSON or tokens.
//!
//! A regex becomes an automaton in these steps:
//! 1. `regex` parses it, and `pattern` fixes its sets of characters. A grammar's front end can also
//!    write a pattern directly.
//! 2. `lengths` takes out counted repeats that only bound the length of the whole text.
//! 3. `char_classes` groups the characters that the pattern treats alike, and `nfa` compiles it
//!    over those classes.
//! 4. `subsets` makes it deterministic, and `minimize` makes it minimal.
//!
//! Invariants:
//! - Every [`Dfa`] is minimal and canonically numbered, so equal languages have equal fingerprints.
//! - Any construction that can blow up is charged to an [`AutomatonMeter`], and stops at its limit.

mod avoiding;
mod char_classes;
mod char_set;
mod combine;
mod dfa;
mod embedded;
mod escaped;
mod formats;
mod interner;
mod language;
mod lengths;
mod members;
mod meter;
mod minimize;
mod nfa;
mod pattern;
mod print;
pub(crate) mod regex;
mod subsets;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use char_classes::ClassId;
pub(crate) use dfa::Dfa;
pub(crate) use formats::Format;
pub(crate) use language::Language;
pub(crate) use meter::{AutomatonMeter, TooLarge};
pub(crate) use pattern::{Node, Pattern};
pub(crate) use table::StateId;

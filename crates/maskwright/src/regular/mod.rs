//! Regular languages over Unicode scalar values. Knows nothing of JSON's escapes or of tokens.
//!
//! A `pattern` is written from a `regex` or by a grammar's front end, relieved of counted repeats that
//! only bound its length (`lengths`), compiled over the few classes of characters it tells apart
//! (`char_classes`, `nfa`), made deterministic (`subsets`) and minimized (`minimize`).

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

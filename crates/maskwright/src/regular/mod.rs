//! Regular languages over Unicode scalar values. Knows nothing of JSON's escapes or of tokens.
//!
//! A pattern is parsed (`ecma`), relieved of counted repeats that only bound its length
//! (`lengths`), compiled over the few classes of characters it tells apart (`alphabet`, `nfa`),
//! made deterministic (`subsets`) and minimized (`minimize`).

mod alphabet;
mod budget;
mod char_set;
mod combine;
mod dfa;
mod ecma;
mod formats;
mod interner;
mod language;
mod lengths;
mod members;
mod minimize;
mod nfa;
mod pattern;
mod subsets;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use alphabet::ClassId;
pub(crate) use budget::TooLarge;
pub(crate) use dfa::Dfa;
pub(crate) use formats::Format;
pub(crate) use language::Language;
pub(crate) use table::StateId;

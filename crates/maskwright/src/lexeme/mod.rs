//! Strings and numbers as bytes. Knows nothing of brackets, grammars or tokens.

mod alphabet;
mod blanks;
mod bounded;
mod coverage;
mod decoder;
mod fixed_text;
mod future;
mod lexicon;
mod literals;
mod number;
mod string;
mod string_cost;

pub(crate) use alphabet::Alphabet;
pub(crate) use blanks::{BLANKS, BlankKind, BlankLimit};
pub(crate) use bounded::BoundedString;
pub(crate) use coverage::Coverage;
pub(crate) use decoder::{Decoded, Decoder, Encoding};
pub(crate) use lexicon::{LexemeCaches, Lexicon};
pub(crate) use literals::{LiteralCosts, LiteralRange, Literals, unspell};
pub(crate) use number::NumberLexeme;
pub(crate) use string::StringLexeme;

//! Strings and numbers as bytes. Knows nothing of brackets, grammars or tokens.

mod alphabet;
mod coverage;
mod decoder;
mod future;
mod lexicon;
mod literals;
mod number;
mod string;
mod string_cost;

pub(crate) use alphabet::Alphabet;
pub(crate) use coverage::Coverage;
pub(crate) use decoder::{Decoded, Decoder, Encoding};
pub(crate) use lexicon::{LexemeCaches, Lexicon};
pub(crate) use literals::{LiteralCosts, LiteralRange, Literals};
pub(crate) use number::NumberLexeme;
pub(crate) use string::{BoundedString, StringLexeme};

use crate::util::byte_set::ByteSet;

/// JSON's whitespace.
pub(crate) const BLANKS: ByteSet = ByteSet::of(b" \t\n\r");

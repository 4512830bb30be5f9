//! JSON's strings and numbers as bytes. Knows nothing of brackets, schemas or tokens.

mod alphabet;
mod decoder;
mod lexicon;
mod literals;
mod number;
mod string;

pub(crate) use alphabet::Alphabet;
pub(crate) use decoder::{Decoded, Decoder};
pub(crate) use lexicon::Lexicon;
pub(crate) use literals::{LiteralRange, Literals};
pub(crate) use number::NumberLexeme;
pub(crate) use string::{BoundedString, StringLexeme};

use crate::util::byte_set::ByteSet;

/// JSON's whitespace.
pub(crate) const BLANKS: ByteSet = ByteSet::of(b" \t\n\r");

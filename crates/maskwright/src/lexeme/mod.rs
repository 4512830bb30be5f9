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
pub(crate) use literals::{LiteralCosts, LiteralRange, Literals, unspell};
pub(crate) use number::NumberLexeme;
pub(crate) use string::{BoundedString, StringLexeme};

use crate::util::byte_set::ByteSet;

/// JSON's whitespace.
pub(crate) const BLANKS: ByteSet = ByteSet::of(b" \t\n\r");

/// Which whitespace a layout allows. Masks keep tables for each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlankKind {
    Any,
    Spaces,
}

impl BlankKind {
    /// In the order in which they index tables.
    pub(crate) const ALL: [Self; 2] = [Self::Any, Self::Spaces];

    #[inline]
    pub(crate) fn bytes(self) -> ByteSet {
        match self {
            Self::Any => BLANKS,
            Self::Spaces => const { ByteSet::of(b" ") },
        }
    }
}

//! Lexemes: strings, numbers and fixed texts, read a byte at a time. Both parsers build on these.
//! This module knows nothing of brackets, grammars or token ids.
//!
//! | Type | Reads |
//! |---|---|
//! | [`Literals`] | One of a list of fixed texts |
//! | [`StringLexeme`] | A string of a regular language, through a [`Decoder`] for UTF-8 and escapes |
//! | [`BoundedString`] | The same with bounds on its length |
//! | [`NumberLexeme`] | A number of a set |
//!
//! A [`Lexicon`] builds and caches them, restricted to what the vocabulary can write: its
//! [`Alphabet`].
//!
//! Invariant: a lexeme takes a byte only if it can still be finished, with the exception that
//! [`Coverage`] describes.

mod alphabet;
mod blanks;
mod bounded;
mod coverage;
mod decoder;
mod fixed_text;
mod lexicon;
mod literals;
mod number;
mod state_fingerprint;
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

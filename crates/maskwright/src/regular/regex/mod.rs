//! Reads regexes as they are written for Python, JavaScript or Rust.
//!
//! One `reader` takes the spellings of all three and builds a syntax tree (`ast`). What still
//! depends on where the regex stands is a [`Dialect`].
//!
//! The engines disagree about some characters: `é` is a `\w` to Python and Rust, and a `\W` to
//! JavaScript. A [`Class`] therefore has two bounds, and whoever builds an automaton picks a
//! [`Side`]. Every negation on the way down swaps the side, so `[^\w]`, `(?!\w)` and a schema's
//! `not` all stay valid whichever engine checks the output.

mod ast;
mod boundaries;
mod brackets;
mod case;
mod class;
mod dialect;
mod escapes;
mod groups;
mod reader;

pub(crate) use ast::{Direction, Regex};
pub(crate) use case::caseless;
pub(crate) use class::{Class, Side};
pub(crate) use dialect::Dialect;
pub(crate) use reader::{Fault, read};

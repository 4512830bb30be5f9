//! Parses regexes as they are written for Python, JavaScript or Rust.
//!
//! One `reader` takes the syntax of all three and builds a tree (`ast`). A [`Dialect`] holds what
//! still depends on where the regex is used.
//!
//! The engines disagree about some characters: `é` is a `\w` to Python and Rust, and a `\W` to
//! JavaScript. So a [`Class`] has two [`Side`]s: what every engine matches, and what any does.
//! Whoever builds an automaton picks one.
//!
//! Invariant: every negation swaps the side. So under `[^\w]`, `(?!\w)` or a schema's `not`, the
//! output is valid whichever engine checks it.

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

//! Structural tags: free text and markers around constrained content.
//!
//! A [`Writer`] offers the parts that such formats are made of: `markers` in fixed text,
//! `free_text`, XML-like `parameters` and `quoted` grammars. `nodes` reads XGrammar's JSON into
//! those parts, and the tool families are built from the same ones.

mod compose;
mod dispatch;
mod fields;
mod free_text;
mod markers;
mod nodes;
mod parameters;
mod quoted;
mod readings;
mod style;
mod writer;

pub(crate) use compose::{choice, optional, repeat, sequence};
pub(crate) use fields::{Fields, Place, Value};
pub(crate) use free_text::Exit;
pub(crate) use markers::{Markers, Piece};
pub(crate) use nodes::structural_tag;
pub(crate) use parameters::Spelling;
pub(crate) use quoted::escape;
pub(crate) use readings::{PYTHON_WORDS, Reading, Readings};
pub(crate) use style::Style;
pub(crate) use writer::Writer;

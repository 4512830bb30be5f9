//! Structural tags: free text and markers around constrained content.
//!
//! A [`Writer`] builds grammar expressions from the parts that such formats are made of: fixed text
//! with `markers` (special tokens) in it, `free_text`, a schema's values `spelled` in one of the
//! `styles`, and grammars `quoted` as strings. `nodes` and `dispatch` translate XGrammar's JSON into
//! those parts, and `tools` builds its families from the same ones.
//!
//! Invariants:
//! - A marker in fixed text is matched only as its token, never as the bytes of its name.
//! - Free text ends where a parser would end it: at the first trigger or terminator.
//! - Every field of a tag is either used or refused, with a JSON Pointer to it.

mod compose;
mod dispatch;
mod fields;
mod free_text;
mod markers;
mod nodes;
mod quoted;
mod spelled;
mod styles;
mod writer;

pub(crate) use compose::{choice, optional, repeat, sequence};
pub(crate) use fields::{Fields, JsonPointer, Value};
pub(crate) use free_text::{Bounds, Exit};
pub(crate) use markers::{Markers, Piece};
pub(crate) use nodes::structural_tag;
pub(crate) use quoted::escape;
pub(crate) use styles::{Parameters, STYLE_NAMES, named_style};
pub(crate) use writer::Writer;

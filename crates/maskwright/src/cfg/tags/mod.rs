//! Structural tags: free text and markers around constrained content.
//!
//! A [`Writer`] offers the parts that such formats are made of: `markers` in fixed text,
//! `free_text`, values `spelled` in one of the `styles`, and `quoted` grammars.
//! `nodes` reads XGrammar's JSON into
//! those parts, and the tool families are built from the same ones.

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

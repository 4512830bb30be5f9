//! Reads a reply back, by the description that constrained it.
//!
//! The `parser` moves through the `layout` of a request's replies, taking bytes from the `input`
//! and giving what they mean to the `output`.

mod input;
mod json;
mod layout;
mod output;
mod parameters;
mod parser;

pub use output::{Reply, ReplyEnd, ReplyEvent, ToolCall};
pub use parser::ReplyParser;

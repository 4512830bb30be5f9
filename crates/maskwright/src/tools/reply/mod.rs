//! Reads a reply back, by the description that constrained it.
//!
//! The `parser` is a state machine over the sections of a reply. The `layout` has the fixed texts
//! that it looks for, `input` buffers bytes until they can be decided, and `output` collects events.
//!
//! Invariants:
//! - The events add up to the final `Reply`, however the input was split into tokens or pieces.
//! - An event is never taken back, so text that may yet turn out to be a marker is held.
//! - A call enters `Reply::calls` only once its end has been read.

mod input;
mod json;
mod layout;
mod output;
mod parameters;
mod parser;

pub use output::{Reply, ReplyEnd, ReplyEvent, ToolCall};
pub use parser::ReplyParser;

//! Structural tags and tool calls, through the public API.

mod families;
mod kit;
mod parameters;
mod parsing;
mod requests;
mod tags;
mod walks;

//! Structural tags and tool calls, through the public API.

mod crossing;
mod escapes;
mod families;
mod kit;
mod markers;
mod parameters;
mod parsing;
mod recorded;
mod reported;
mod requests;
mod styles;
mod tags;
mod thinking;
mod walks;

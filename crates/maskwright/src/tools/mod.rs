//! Tool calls. One description of a model `family` both constrains a reply and reads it back.
//!
//! A `request` is validated and reduced to a `plan`: which tools may be called, and which sections
//! a reply may have. `constraint` turns the plan into a grammar, and `reply` into a streaming parser.
//!
//! Invariants:
//! - The parser reads every reply that the grammar accepts as `Complete`, with valid arguments.
//! - The parser never backtracks. So `family` and `plan` refuse any description, or set of names,
//!   in which two alternatives could begin alike.
//! - No code here names a family. Each is a file in `families/`: see "Adding a family" in
//!   docs/tools.md.

mod constraint;
mod family;
mod plan;
mod reply;
mod request;
mod template;
mod tool;

pub(crate) use constraint::constraint;
pub use family::ToolFamily;
pub use reply::{Reply, ReplyEnd, ReplyEvent, ReplyParser, ToolCall};
pub use request::{Reasoning, ToolChoice, ToolRequest};
pub use tool::{CustomInput, Tool};

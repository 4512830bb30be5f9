//! Tool calls. One description of a model `family` both constrains a reply and reads it back.
//!
//! A `request` is checked and settled into a `plan`, which the `constraint` and the `reply`
//! parser both follow.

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

//! Reads the parts of a request that the APIs share.

mod conversation;
pub(super) mod format;
mod json;
pub(super) mod parameters;
pub(super) mod tools;

pub(super) use self::conversation::{Conversation, arguments, custom_arguments, text, text_part};
pub use self::json::{Fields, Node};

//! Anthropic's Messages.

mod reply;
mod request;

pub use self::reply::Messages;

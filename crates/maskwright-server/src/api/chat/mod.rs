//! OpenAI's Chat Completions.

mod reply;
mod request;

pub use self::reply::Chat;

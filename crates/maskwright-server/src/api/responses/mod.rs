//! OpenAI's Responses.

mod reply;
mod request;

pub use self::reply::Responses;

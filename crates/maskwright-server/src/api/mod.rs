//! The three APIs. Each translates its `request` to the engine's, with the help of `read`, and the
//! engine's events to its `reply`. None decides what the model may write.

mod chat;
mod messages;
mod read;
mod responses;
mod vendor;
mod write;

pub use self::chat::Chat;
pub use self::messages::Messages;
use self::read::{Fields, Node};
pub use self::responses::Responses;
pub use self::vendor::{Vendor, status};
pub use self::write::Frame;
use self::write::Json;
use crate::engine::{Event, Profile, Reply, Request};
use crate::error::ApiError;

type Result<T> = std::result::Result<T, ApiError>;

/// One API's handling of one request. A value holds the request's fields that its reply depends on.
pub trait Api: Sized + Send + 'static {
    /// Takes from the body every parameter that it understands.
    fn read(body: &mut Fields<'_>, profile: &Profile) -> Result<(Request, Self)>;

    /// The body for a reply that has ended.
    fn whole(&self, reply: &Reply) -> Json;

    /// What to stream for an event, which `reply` already includes.
    fn frames(&mut self, event: &Event, reply: &Reply) -> Vec<Frame>;
}

/// Parses a body into the engine's request, the [`Api`] value, and whether it asks for a stream.
pub fn read<A: Api>(body: &[u8], profile: &Profile) -> Result<(Request, (A, bool))> {
    let mut body = Node::parse(body)?.fields()?;
    check_model(body.require("model")?.string()?, profile)?;
    let streams = body.read("stream", Node::flag)?.unwrap_or(false);
    let (request, api) = A::read(&mut body, profile)?;
    body.finish().map(|()| (request, (api, streams)))
}

pub fn check_model(asked: String, profile: &Profile) -> Result<()> {
    match asked == profile.name {
        true => Ok(()),
        false => Err(ApiError::UnknownModel { asked, served: profile.name.clone() }),
    }
}

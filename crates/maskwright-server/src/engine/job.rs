//! Runs the model for one request.

use maskwright::{ReplyEnd, ReplyEvent, ReplyParser};
use maskwright_model::{Finish, Generation};
use tokio::sync::mpsc::UnboundedSender;

use super::parts::Parts;
use super::reply::Event;
use crate::error::ApiError;

/// A request that has passed every check, and needs only the model's time.
pub(super) struct Job {
    pub(super) generation: Generation,
    /// `None` if the request has no tools, so that all of the reply is text.
    pub(super) parser: Option<ReplyParser>,
    pub(super) parts: Parts,
}

impl Job {
    /// Sends the reply as it is written, and returns the event that ends it. Returns `None` at the
    /// first step after the receiver has gone.
    pub(super) fn run(self, events: &UnboundedSender<Event>) -> Option<Event> {
        self.write(events).unwrap_or_else(|error| Some(Event::Failed(error)))
    }

    fn write(self, events: &UnboundedSender<Event>) -> Result<Option<Event>, ApiError> {
        let Self { mut generation, mut parser, mut parts } = self;
        let send = |parts: &mut Parts| parts.events.drain(..).for_each(|it| _ = events.send(it));
        let mut reasoning_tokens = 0;
        while !parts.has_met_stop() {
            if events.is_closed() {
                return Ok(None);
            }
            let written = generation.tokens().len();
            let Some(text) = generation.next().transpose()? else { break };
            parts.is_cut = generation.shortened_after().is_some();
            // The parser takes tokens, not text, so that a marker spelled in pieces stays text.
            let read = match &mut parser {
                Some(parser) => {
                    let mut read = Vec::new();
                    for (count, &token) in (1..).zip(generation.tokens()).skip(written) {
                        let events = parser.push(token);
                        if let Some(ReplyEvent::Reasoning(_)) = events.first() {
                            reasoning_tokens = count;
                        }
                        read.extend(events);
                    }
                    parts.is_reasoning_cut = parser.is_reasoning_cut();
                    read
                }
                None => vec![ReplyEvent::Content(text)],
            };
            read.into_iter().try_for_each(|event| parts.push(event))?;
            send(&mut parts);
        }
        if let Some(parser) = parser.filter(|_| !parts.has_met_stop()) {
            let (held, reply) = parser.finish();
            if reply.end != ReplyEnd::Complete {
                return Err(ApiError::Internal("the reply cannot be read back as calls".into()));
            }
            held.into_iter().try_for_each(|event| parts.push(event))?;
        }
        // A stop sequence that ends with the last token allowed has come in time.
        parts.is_cut |= generation.finish() == Some(Finish::CutOff) && !parts.has_met_stop();
        let stop = parts.finish();
        send(&mut parts);
        Ok(Some(Event::End(stop, generation.usage(), reasoning_tokens)))
    }
}

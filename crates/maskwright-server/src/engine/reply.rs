//! The one stream of events that every API is translated from, and the reply that they add up to.

use std::time::SystemTime;

use maskwright_model::Usage;
use rand::distr::{Alphanumeric, SampleString};

use crate::error::ApiError;

/// `Start`; then `Open`, `Delta`s and `Close` for each of at least one part; then `End`.
/// `Failed` can end the stream at any point after `Start`.
#[derive(Debug)]
pub enum Event {
    Start,
    Open(Kind),
    Delta(String),
    Close(Status),
    /// With how many of the reply's tokens were reasoning.
    End(Stop, Usage, usize),
    Failed(ApiError),
}

/// What a part of a reply is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It comes before all others.
    Reasoning,
    Text,
    /// A call to the function of this name. The part's text is its arguments, a JSON object.
    Function(String),
    /// A call to the custom tool of this name. The part's text is its input.
    Custom(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    InProgress,
    Complete,
    /// The limit cut it off or shortened it, or it is reasoning that used up its budget.
    Incomplete,
}

/// Why a reply ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Answered,
    Called,
    Sequence(String),
    /// The limit cut it off or shortened it. This outranks the others.
    Length,
}

pub struct Part {
    pub id: String,
    pub kind: Kind,
    pub text: String,
    pub status: Status,
}

/// All that the events so far have said.
pub struct Reply {
    pub id: String,
    pub model: String,
    pub created: u64,
    pub parts: Vec<Part>,
    pub stop: Option<Stop>,
    pub usage: Usage,
    pub reasoning_tokens: usize,
}

impl Reply {
    pub(super) fn new(model: String, usage: Usage) -> Self {
        Self {
            id: unique_id(),
            model,
            created: unix_time(),
            parts: Vec::new(),
            stop: None,
            usage,
            reasoning_tokens: 0,
        }
    }

    /// The part that the last `Open`, `Delta` or `Close` was about, and its index.
    pub fn current(&self) -> (usize, &Part) {
        self.parts.iter().enumerate().next_back().expect("a part is opened before it is used")
    }

    /// Whether a limit ended the reasoning, and not the model.
    pub fn is_reasoning_cut(&self) -> bool {
        let first = self.parts.first();
        first.is_some_and(|part| part.kind == Kind::Reasoning && part.status == Status::Incomplete)
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match (event, self.parts.last_mut()) {
            (Event::Open(kind), _) => self.parts.push(Part {
                id: unique_id(),
                kind: kind.clone(),
                text: String::new(),
                status: Status::InProgress,
            }),
            (Event::Delta(text), Some(part)) => part.text += text,
            (Event::Close(status), Some(part)) => part.status = *status,
            (Event::End(stop, usage, reasoning_tokens), _) => {
                (self.stop, self.usage) = (Some(stop.clone()), *usage);
                self.reasoning_tokens = *reasoning_tokens;
            }
            _ => {}
        }
    }
}

/// Each API puts its own prefix before it.
pub fn unique_id() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), 24)
}

pub(super) fn unix_time() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

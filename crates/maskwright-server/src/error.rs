//! Why the server cannot start, and why a request gets no reply.

use std::io;
use std::net::SocketAddr;

use maskwright::{CompileError, Location};
use maskwright_model::ModelError;

/// The server could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServeError {
    /// Other machines could reach the server, and it has no key.
    #[error("listening on {address}, beyond loopback, needs an API key")]
    KeyRequired {
        /// The address asked for.
        address: SocketAddr,
    },
    /// The key could not be sent in a header.
    #[error("the API key must be printable ASCII, without spaces, and not empty")]
    UnusableKey,
    /// The address is taken, or is not this machine's.
    #[error("cannot listen on {address}: {source}")]
    Bind {
        /// The address asked for.
        address: SocketAddr,
        /// What the system reported.
        source: io::Error,
    },
    /// The system refused a thread or a signal handler.
    #[error("cannot run the server: {0}")]
    Io(#[from] io::Error),
}

/// What a client is told in place of a reply.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ApiError {
    /// The JSON Pointer is into the request's body.
    #[error("at {}: {reason}", place(pointer).escape_debug())]
    Invalid { pointer: String, reason: String },
    /// The fault is the request's, but not that of one field.
    #[error("{0}")]
    BadRequest(String),
    #[error("{0}")]
    ContextExceeded(String),
    #[error("at /thread: `thread` is not supported; nothing is stored, so send all the messages")]
    NoThreads,
    #[error("the API key is missing or wrong; send it as `Authorization: Bearer` or `x-api-key`")]
    Unauthorized,
    #[error(
        "without an API key, this server answers only requests that are addressed to localhost \
         and do not come from a web page; start it with a key"
    )]
    Forbidden,
    #[error("the model {asked:?} is not served here; use {served:?}")]
    UnknownModel { asked: String, served: String },
    #[error(
        "there is no such route; use /v1/chat/completions, /v1/responses, /v1/messages, \
         /v1/models or /health"
    )]
    UnknownRoute,
    #[error("this route does not take that method")]
    WrongMethod,
    #[error("the body did not arrive in time")]
    BodyTimeout,
    #[error("the body is over the limit of {limit} bytes")]
    BodyTooLarge { limit: usize },
    #[error("the server's queue is full; try again shortly")]
    QueueFull,
    #[error("the server is shutting down")]
    ShuttingDown,
    #[error("the server failed: {0}")]
    Internal(String),
}

fn place(pointer: &str) -> &str {
    if pointer.is_empty() { "the root" } else { pointer }
}

impl ApiError {
    pub fn invalid(pointer: impl Into<String>, reason: impl ToString) -> Self {
        Self::Invalid { pointer: pointer.into(), reason: reason.to_string() }
    }

    /// `in_body` turns a pointer into what was compiled into a pointer into the request's body.
    pub fn uncompiled(error: &CompileError, in_body: impl FnOnce(&str) -> String) -> Self {
        match error.location() {
            Location::Pointer { resource: None, pointer } => {
                Self::invalid(in_body(pointer), error.kind())
            }
            _ => Self::invalid(in_body(""), error),
        }
    }
}

impl From<ModelError> for ApiError {
    fn from(error: ModelError) -> Self {
        let message = error.to_string();
        match error {
            ModelError::ContextExceeded { .. } => Self::ContextExceeded(message),
            ModelError::Prompt { .. } | ModelError::Match(_) => Self::BadRequest(message),
            _ => Self::Internal(message),
        }
    }
}

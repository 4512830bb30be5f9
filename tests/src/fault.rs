//! The ways in which an engine can break its contract.

use maskwright::{MatchError, TokenId};

/// A broken promise, and the text that led to it.
#[derive(Debug, thiserror::Error)]
#[error("{kind}, after {:?}", String::from_utf8_lossy(text))]
pub struct Fault {
    /// Which promise was broken.
    pub kind: FaultKind,
    /// What had been written.
    pub text: Vec<u8>,
}

/// Which promise was broken.
#[derive(Debug, thiserror::Error)]
pub enum FaultKind {
    /// No token is allowed.
    #[error("the mask is empty")]
    EmptyMask,
    /// The mask disagrees with running the token's bytes.
    #[error(
        "the mask wrongly {} token {} (`{}`)",
        if *in_mask { "holds" } else { "lacks" },
        token.0,
        bytes.escape_ascii()
    )]
    WrongMask {
        /// The first token on which they disagree.
        token: TokenId,
        /// Its text.
        bytes: Vec<u8>,
        /// What the mask said.
        in_mask: bool,
    },
    /// The matcher was asked for an ending, and gave an error.
    #[error("`ending()` failed: {0}")]
    NoEnding(MatchError),
    /// The matcher named an ending, and then could not stop after it.
    #[error("the matcher's own ending does not end the text")]
    WrongEnding,
    /// A token was allowed that leaves no room to stop within the budget.
    #[error("the text runs over its budget")]
    OverBudget,
    /// The judge refused a finished text.
    #[error("the output is invalid: {0}")]
    InvalidOutput(String),
    /// The matcher gave up.
    #[error(transparent)]
    Matcher(#[from] MatchError),
}

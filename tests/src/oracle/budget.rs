//! The slow definition of a token budget: try every sequence of tokens that is short enough.
//!
//! The search drives a matcher that has no budget, and calls only `mask`, `accept`, `rollback` and
//! `is_stopped`. So it uses none of the engine's cost tables, bounds or searches for an ending.
//! That holds for a vocabulary in which every character of a longer token can also be written
//! alone. In any other, even a matcher without a budget looks for an ending after each token.

use maskwright::{MatchError, Matcher, TokenId};

/// The search recurses once for each token.
const MAX_DEPTH: usize = 256;

/// Why a search has no answer.
#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    /// It would have tried too many tokens, or gone too deep.
    #[error("the search is too large")]
    TooLarge,
    /// The matcher gave up.
    #[error(transparent)]
    Matcher(#[from] MatchError),
}

/// An exhaustive search from one place in a text. Its cost is exponential in the tokens that are
/// left, so it suits small vocabularies and the last few tokens.
pub struct BudgetSearch {
    matcher: Matcher,
    stop_tokens: Vec<TokenId>,
    tries_left: usize,
}

impl BudgetSearch {
    /// Starts where `unbudgeted` is. All the answers together may try `max_tries` tokens.
    pub fn new(unbudgeted: &Matcher, stop_tokens: &[TokenId], max_tries: usize) -> Self {
        Self { matcher: unbudgeted.clone(), stop_tokens: stop_tokens.into(), tries_left: max_tries }
    }

    /// The exact mask when `tokens_left` remain: the tokens, in order, that begin a valid ending of
    /// at most that many. The stop token counts as one.
    pub fn fitting_tokens(&mut self, tokens_left: usize) -> Result<Vec<TokenId>, SearchError> {
        let mut fitting = Vec::new();
        for token in self.candidates(tokens_left)? {
            if self.fits(token, tokens_left)? {
                fitting.push(token);
            }
        }
        fitting.sort_unstable();
        Ok(fitting)
    }

    /// Whether the text can be finished and stopped in at most `tokens_left` tokens.
    pub fn can_stop_within(&mut self, tokens_left: usize) -> Result<bool, SearchError> {
        if self.matcher.is_stopped() {
            return Ok(true);
        }
        for token in self.candidates(tokens_left)? {
            if self.fits(token, tokens_left)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The tokens worth trying. If only one token is left, it has to be a stop token.
    fn candidates(&mut self, tokens_left: usize) -> Result<Vec<TokenId>, SearchError> {
        match tokens_left {
            0 => Ok(Vec::new()),
            1 => Ok(self.stop_tokens.clone()),
            2..=MAX_DEPTH => Ok(self.matcher.mask()?.iter().collect()),
            _ => Err(SearchError::TooLarge),
        }
    }

    fn fits(&mut self, token: TokenId, tokens_left: usize) -> Result<bool, SearchError> {
        self.tries_left = self.tries_left.checked_sub(1).ok_or(SearchError::TooLarge)?;
        if !self.matcher.accept(token)? {
            return Ok(false);
        }
        let fits = self.can_stop_within(tokens_left - 1);
        self.matcher.rollback(1)?;
        fits
    }
}

//! What a request may choose for its own sequence.

use super::Matcher;
use crate::error::MatchError;
use crate::grammar::Grammar;
use crate::runner::Program;
use crate::vocabulary::TokenId;

/// How one sequence may end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatcherOptions {
    /// The tokens that end the text, in place of the vocabulary's. None of them matches as text.
    pub stop_tokens: Option<Vec<TokenId>>,
    /// A budget: every sequence then ends, valid, within this many tokens, the stop token included.
    ///
    /// To keep that promise the mask may refuse a token that the model wanted, which can shorten
    /// a value. [`Matcher::exceeds_budget`] tells when it did.
    pub max_tokens: Option<usize>,
}

impl MatcherOptions {
    /// Sets [`stop_tokens`](#structfield.stop_tokens).
    pub fn stop_tokens(self, tokens: impl IntoIterator<Item = TokenId>) -> Self {
        Self { stop_tokens: Some(tokens.into_iter().collect()), ..self }
    }

    /// Sets [`max_tokens`](#structfield.max_tokens).
    pub fn max_tokens(self, max_tokens: usize) -> Self {
        Self { max_tokens: Some(max_tokens), ..self }
    }
}

impl Grammar {
    /// Starts a sequence that has its own stop tokens or a budget.
    pub fn matcher_with(&self, options: &MatcherOptions) -> Result<Matcher, MatchError> {
        let mut matcher = self.matcher();
        if let Some(tokens) = &options.stop_tokens {
            tokens.iter().try_for_each(|&token| matcher.check_range(token))?;
            self.check_stop_tokens(tokens, options.max_tokens.is_some())?;
            matcher.stop_tokens = Some(tokens[..].into());
        }
        if let Some(max_tokens) = options.max_tokens {
            matcher.set_budget(max_tokens)?;
        }
        Ok(matcher)
    }

    /// A stop token never matches as text. So this refuses one whose text may be needed: to write
    /// the output at all, or by the cost tables, which were computed for the whole vocabulary.
    fn check_stop_tokens(&self, tokens: &[TokenId], has_budget: bool) -> Result<(), MatchError> {
        let vocabulary = self.vocabulary();
        let program = &self.0.program;
        // JSON escapes control characters, so it never needs a token for one.
        let may_need = |byte| byte >= b' ' || matches!(program, Program::Network(_));
        let mut texts = (tokens.iter().filter_map(|&token| vocabulary.token_bytes(token)))
            .filter(|text| text.iter().copied().all(may_need));
        let is_irreplaceable = |text: &[u8]| {
            let is_one_char = text.len() == 1
                || str::from_utf8(text).is_ok_and(|text| text.parse::<char>().is_ok());
            (is_one_char || program.has_dead_ends()) && !vocabulary.can_write_without(text, tokens)
        };
        if tokens.is_empty() {
            Err(MatchError::UnusableStopTokens { reason: "at least one is needed" })
        } else if texts.clone().any(is_irreplaceable) {
            Err(MatchError::UnusableStopTokens {
                reason: "one is the only token for a byte or character that the text may need",
            })
        } else if has_budget && texts.next().is_some() {
            Err(MatchError::UnusableStopTokens {
                reason: "one has text that a budget may count on",
            })
        } else {
            Ok(())
        }
    }
}

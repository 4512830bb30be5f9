//! Keeps a reply to a grammar and a token budget, and notices when the budget overrides the model.

use maskwright::{Grammar, MatchError, Matcher, MatcherOptions, TokenId};

pub(crate) struct Guide {
    /// Knows only the grammar, so its masks show what the model would write, given room.
    unlimited: Matcher,
    budgeted: Matcher,
    stop_tokens: Vec<TokenId>,
    /// How many tokens had been written when the budget first refused one.
    pub(crate) shortened_after: Option<usize>,
}

impl Guide {
    pub(crate) fn new(grammar: &Grammar, max_tokens: usize) -> Result<Self, MatchError> {
        Ok(Self {
            unlimited: grammar.matcher(),
            budgeted: grammar.matcher_with(&MatcherOptions::default().max_tokens(max_tokens))?,
            stop_tokens: grammar.vocabulary().stop_tokens().to_vec(),
            shortened_after: None,
        })
    }

    /// The forced text, or a stop token if nothing else may follow.
    pub(crate) fn forced_tokens(&mut self) -> Result<Vec<TokenId>, MatchError> {
        if !self.unlimited.can_stop() {
            return self.budgeted.forced_tokens();
        }
        let mask = self.unlimited.mask()?;
        let must_stop = mask.iter().all(|token| self.stop_tokens.contains(&token));
        Ok(mask.iter().take(must_stop.into()).collect())
    }

    /// Forbids what the grammar does.
    pub(crate) fn mask(&mut self, logits: &mut [f32]) -> Result<(), MatchError> {
        self.unlimited.mask().map(|mask| mask.apply(logits))
    }

    /// Whether the budget refuses the token that the model wants. If so, it masks the logits too.
    pub(crate) fn overrides(
        &mut self,
        wanted: TokenId,
        logits: &mut [f32],
    ) -> Result<bool, MatchError> {
        let is_refused = self.budgeted.exceeds_budget(wanted)?;
        if is_refused {
            self.shortened_after.get_or_insert(self.budgeted.token_count());
            self.budgeted.mask()?.apply(logits);
        }
        Ok(is_refused)
    }

    /// Moves past the tokens, and says whether they end the reply.
    pub(crate) fn accept(&mut self, tokens: &[TokenId]) -> Result<bool, MatchError> {
        let accepted = self.budgeted.accept_all(tokens)? && self.unlimited.accept_all(tokens)?;
        assert!(accepted, "forced tokens and those in the mask are always accepted");
        Ok(self.budgeted.is_stopped())
    }
}

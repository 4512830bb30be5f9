//! Masks near the end of a token budget.

use super::lexeme::TriePos;
use super::{MaskScratch, Masker};
use crate::error::MatchError;
use crate::runner::{Runner, State};
use crate::util::cost::{Cost, Outlook};

/// Once the endings played out for one mask have weighed this many, its other tokens go by a bound.
const MAX_TOKENS_TO_TRY: usize = 20_000;

impl Masker {
    pub(super) fn fill_within_from(
        &self,
        pos: TriePos,
        limit: Cost,
        runner: &mut Runner<'_>,
        state: &State,
        scratch: &mut MaskScratch,
        row: &mut [u32],
    ) -> Result<(), MatchError> {
        // Prices are partly hopeful, so they leave out what is already known to lie beyond hope.
        let by_price = Cost(limit.0.saturating_sub(runner.detour(state).0));
        self.walk(pos, runner, state, scratch, Some(by_price));
        let builder = &mut scratch.builder;
        let mut keeps_all = builder.mark_uncertain_over(by_price, self.vocabulary());
        let fits = |token| {
            let (may_play, markup) = (runner.tokens_tried < MAX_TOKENS_TO_TRY, runner.markup());
            // Where endings may have to be played out, a bound can often spare that.
            let is_within_bound = (markup > 1 || !may_play)
                && runner.costs_after(state, token).is_some_and(|costs| {
                    costs[Outlook::Sure] <= limit || costs[Outlook::Hopeful] * markup <= by_price
                });
            let fits =
                is_within_bound || may_play && runner.fits(state, token, limit, limit + Cost::ONE);
            keeps_all &= fits;
            fits
        };
        builder.resolve(|bound| bound <= by_price, fits);
        builder.mask_parts().write(self.vocabulary(), row);
        if !keeps_all {
            for token in runner.best_tokens(state) {
                token.set_in(row, runner.fits(state, token, limit, Cost::NEVER));
            }
        }
        runner.check_limits()
    }
}

//! The mask near the end of a token budget: the tokens after which an ending of at most `limit`
//! tokens is known. `runner/ending.rs` defines endings and the two estimates of their cost.
//!
//! Searching for an ending after each of 200,000 tokens would be far too slow, so:
//!
//! 1. The usual walk runs, and also computes bounds. A shared set gets one bound on the cost after
//!    any of its tokens. A single token is *affordable* if the upper bound of its state fits.
//! 2. A set whose bound fits is kept. A large set whose bound does not fit is dropped whole. The
//!    other tokens, and those of small sets, become uncertain.
//! 3. Each uncertain token is checked by itself, with a search if the tables cannot decide.
//! 4. If anything was dropped, the first token of the best known ending is put back.
//!
//! For example, with `limit = 2` inside the last string of an object, a token that stays in the
//! string leaves `"` and `}` to write. The set of all such tokens has the bound 2, and is kept.
//! With `limit = 1` it is dropped, and the tokens that close the string remain.
//!
//! Invariants:
//! - The mask is a subset of the mask without a budget.
//! - An ending fits after every token in it. So a bound may be too high, which refuses a token that
//!   would have fitted, but must never be too low. Where endings need a distinct key or item,
//!   `cost_bound` and `Runner::bound_factor` rest on margins and not on proofs.
//! - If an ending fitted before this token and the text cannot stop yet, the mask is not empty.
//!   Step 4 ensures that.
//! - The result depends on `limit`, so it never goes into the mask cache.

use super::lexeme::TriePos;
use super::{MaskScratch, Masker};
use crate::error::MatchError;
use crate::runner::{Runner, State};
use crate::util::cost::{Cost, Estimate};

/// Once the searches for one mask have tried this many tokens, its remaining uncertain tokens are
/// judged by bounds alone. A safety limit on the time of a step; `corpus --far-budget` shows the
/// slowest.
const MAX_TOKENS_TO_TRY: usize = 20_000;

impl Masker {
    /// Writes the budget's mask for the tokens under `pos`.
    pub(super) fn fill_within_from(
        &self,
        pos: TriePos,
        limit: Cost,
        runner: &mut Runner<'_>,
        state: &State,
        scratch: &mut MaskScratch,
        row: &mut [u32],
    ) -> Result<(), MatchError> {
        // Bounds are built from optimistic estimates, which assume that a new key or item never
        // collides with one already written. Collisions that are already certain are taken off the
        // limit here instead. So a bound is compared with `bound_limit`, and the length of a real
        // ending with `limit`.
        let bound_limit = Cost(limit.0.saturating_sub(runner.collision_cost(state).0));
        self.walk(pos, runner, state, scratch, Some(bound_limit));
        let builder = &mut scratch.builder;
        let mut keeps_all = builder.mark_uncertain_over(bound_limit, self.vocabulary());
        let fits = |token| {
            let (may_search, bound_factor) =
                (runner.tokens_tried < MAX_TOKENS_TO_TRY, runner.bound_factor());
            // Where a search might be needed, try the bounds first, since they are much cheaper.
            let is_within_bound = (bound_factor > 1 || !may_search)
                && runner.costs_after(state, token).is_some_and(|costs| {
                    costs[Estimate::UpperBound] <= limit
                        || costs[Estimate::Optimistic] * bound_factor <= bound_limit
                });
            // The search may give up as soon as even its optimistic estimate is over the limit.
            let fits = is_within_bound
                || may_search && runner.fits(state, token, limit, limit + Cost::ONE);
            keeps_all &= fits;
            fits
        };
        builder.resolve(|bound| bound <= bound_limit, fits);
        builder.mask_parts().write(self.vocabulary(), row);
        if !keeps_all {
            for token in runner.best_tokens(state) {
                token.set_in(row, runner.fits(state, token, limit, Cost::NEVER));
            }
        }
        runner.check_limits()
    }
}

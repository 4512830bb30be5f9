//! The mask for the output's first token, where the decoder strips that token's leading space.
//!
//! Tokens that keep their bytes take their bits from the ordinary mask. Those that lose a space
//! take theirs from a second mask, whose walk starts one byte down the trie, past the space. The
//! few irregular tokens are run through the parser.
//!
//! Invariant: the two masks have different keys in the mask cache. The second is computed for a
//! state with `is_first` set, which is part of the fingerprint.

use super::lexeme::TriePos;
use super::{MaskScratch, Masker};
use crate::bitmask::words;
use crate::error::MatchError;
use crate::runner::{Runner, State};
use crate::util::cost::Cost;

impl Masker {
    /// As [`Self::fill`] or, if there is a `limit`, as [`Self::fill_within`].
    #[cold]
    pub(super) fn fill_first(
        &self,
        grammar: u64,
        limit: Option<Cost>,
        runner: &mut Runner<'_>,
        state: &State,
        scratch: &mut MaskScratch,
        row: &mut [u32],
    ) -> Result<(), MatchError> {
        let vocabulary = self.vocabulary();
        let first = vocabulary.first_tokens().expect("only then is a state marked as first");
        let mut fill = |state: &State, pos, row: &mut [u32]| match limit {
            None => self.fill_from(pos, grammar, runner, state, scratch, row),
            Some(limit) => self.fill_within_from(pos, limit, runner, state, scratch, row),
        };
        fill(&state.past_first(), TriePos::ROOT, row)?;
        if let Some(node) = vocabulary.after_space() {
            let mut spaced = vec![0; row.len()];
            fill(state, TriePos::ROOT.child(node), &mut spaced)?;
            words::combine(row, &spaced, &first.stripped.0, |usual, spaced, stripped| {
                usual & !stripped | spaced & stripped
            });
        }
        // Under a budget, make sure that the first token of the best ending is in the mask.
        let best = limit.and_then(|_| runner.best_tokens(state).next());
        for token in first.irregular.keys().copied().chain(best) {
            token.set_in(row, runner.allows_within(state, token, limit));
        }
        runner.check_limits()
    }
}

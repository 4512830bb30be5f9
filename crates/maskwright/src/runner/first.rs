//! The output's first token, for tokenizers whose decoder strips its leading space.
//!
//! Invariant: `State::is_first` is set only before the first token. Everything after it reads
//! tokens by their usual bytes.

use super::{Runner, State};
use crate::util::cost::{Cost, Estimate};
use crate::vocabulary::{TokenId, TrieNode};

impl State {
    /// The same parser state, but with the next token read by its usual bytes.
    pub(crate) fn past_first(self) -> Self {
        Self { is_first: false, ..self }
    }
}

impl Runner<'_> {
    /// Reads a token by the bytes that it writes at the start of the output.
    #[cold]
    pub(super) fn advance_first(&mut self, state: &mut State, token: TokenId) -> bool {
        *state = state.past_first();
        let text = self.vocabulary.first_token_bytes(token);
        if text != Some(&[]) {
            return self.read(state, token, text);
        }
        // A token that writes nothing is always allowed. The grammar may also match it by id.
        let mut counted = *state;
        if self.read(&mut counted, token, None) {
            *state = counted;
        }
        true
    }

    /// The length of a short ending, and its first token.
    ///
    /// The cost tables assume tokens' usual bytes, so here they only suggest candidates, with a
    /// leading space and without. Each is then read as a first token, and the rest is costed from
    /// there. If none of them works, every token is tried.
    #[cold]
    pub(super) fn best_first_token(&mut self, state: &State) -> Option<(Cost, TokenId)> {
        let vocabulary = self.vocabulary;
        let mut candidates = Vec::new();
        for root in [vocabulary.after_space(), Some(TrieNode::ROOT)].into_iter().flatten() {
            for estimate in [Estimate::UpperBound, Estimate::Optimistic] {
                candidates.extend(self.best_token_from(root, &state.past_first(), estimate));
            }
        }
        candidates.dedup();
        candidates.extend(vocabulary.first_tokens().and_then(|first| first.blank()));
        self.cheapest(state, candidates).or_else(|| self.cheapest(state, vocabulary.tokens()))
    }

    /// Of `tokens`, the one that begins the shortest ending, with that ending's length.
    fn cheapest(
        &mut self,
        state: &State,
        tokens: impl IntoIterator<Item = TokenId>,
    ) -> Option<(Cost, TokenId)> {
        let with_costs = tokens.into_iter().filter_map(|token| {
            self.speculate(|runner| {
                let mut next = *state;
                (runner.advance(&mut next, token))
                    .then(|| (Cost::ONE + runner.tokens_to_go(&next), token))
            })
        });
        with_costs.filter(|&(cost, _)| cost != Cost::NEVER).min_by_key(|&(cost, _)| cost)
    }
}

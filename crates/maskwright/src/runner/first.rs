//! The first token of a text, where the decoder makes it write less than it does elsewhere.

use super::{Runner, State};
use crate::util::cost::{Cost, Outlook};
use crate::vocabulary::{TokenId, TrieNode};

impl State {
    /// The same place in the text, where tokens write their usual bytes.
    pub(crate) fn past_first(self) -> Self {
        Self { is_first: false, ..self }
    }
}

impl Runner<'_> {
    #[cold]
    pub(super) fn advance_first(&mut self, state: &mut State, token: TokenId) -> bool {
        *state = state.past_first();
        let text = self.vocabulary.first_token_bytes(token);
        if text != Some(&[]) {
            return self.read(state, token, text);
        }
        // A token that writes nothing changes nothing, unless the grammar counts whole tokens.
        let mut counted = *state;
        if self.read(&mut counted, token, None) {
            *state = counted;
        }
        true
    }

    /// The first token of a short ending, and how many tokens that ending has.
    ///
    /// The cost tables go by tokens' usual bytes, so they only suggest tokens: with a leading
    /// space and without. Each is then read as a first token, and priced from there.
    #[cold]
    pub(super) fn first_move(&mut self, state: &State) -> Option<(Cost, TokenId)> {
        let vocabulary = self.vocabulary;
        let mut candidates = Vec::new();
        for root in [vocabulary.after_space(), Some(TrieNode::ROOT)].into_iter().flatten() {
            for outlook in [Outlook::Sure, Outlook::Hopeful] {
                candidates.extend(self.best_move_from(root, &state.past_first(), outlook));
            }
        }
        candidates.dedup();
        candidates.extend(vocabulary.first_tokens().and_then(|first| first.blank()));
        self.cheapest(state, candidates).or_else(|| self.cheapest(state, vocabulary.tokens()))
    }

    fn cheapest(
        &mut self,
        state: &State,
        tokens: impl IntoIterator<Item = TokenId>,
    ) -> Option<(Cost, TokenId)> {
        let priced = tokens.into_iter().filter_map(|token| {
            self.speculate(|runner| {
                let mut next = *state;
                (runner.advance(&mut next, token))
                    .then(|| (Cost::ONE + runner.tokens_to_go(&next), token))
            })
        });
        priced.filter(|&(cost, _)| cost != Cost::NEVER).min_by_key(|&(cost, _)| cost)
    }
}

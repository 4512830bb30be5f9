//! Text that is limited to a number of tokens, such as reasoning with a thinking budget.
//!
//! A token counts if the text is still open after it. When the count reaches the limit, the
//! terminal ends. This is separate from the matcher's token budget, which covers the whole output.
//!
//! Invariant: an item in such a text can always finish it within the limit. A token that would
//! break this is refused, such as a last token that ends in the middle of a character.

use super::{Chart, EarleyItem, InText, State, TerminalState};
use crate::cfg::network::Text;
use crate::util::cost::Cost;

/// The bytes of a character in UTF-8, at most.
const CHAR_BYTES: u32 = 4;

impl Text {
    /// An upper bound on the tokens needed to finish the text from any state. While more than this
    /// are left, the limit refuses no token.
    pub(crate) fn tight_tokens(&self) -> u32 {
        CHAR_BYTES * (self.string.lexeme.farthest() + 1)
    }

    /// The tokens left, capped at the point where the limit cannot affect the next mask. This is
    /// what goes into a state's fingerprint.
    pub(super) fn tokens_class(&self, tokens: u32) -> u32 {
        self.max_tokens.map_or(0, |most| (most - tokens).min(self.tight_tokens() + 1))
    }
}

impl Chart<'_> {
    /// Counts the token that was just read against each limited text that is still open, and drops
    /// the items that can no longer finish in time.
    pub(super) fn count_token(&mut self, state: &mut State) {
        let start = self.store.items.len();
        for index in state.items.range() {
            let EarleyItem { mut at, origin } = self.store.items[index];
            if let TerminalState::Text(text, to) = at
                && let Text { string, max_tokens: Some(most), .. } =
                    &self.network.texts[text.id.index()]
            {
                debug_assert!(text.tokens < *most, "the text ends when it reaches its limit");
                let tokens = text.tokens + 1;
                if string.bytes_to_go(text.state, text.decoder, text.chars) > Cost(most - tokens) {
                    continue;
                }
                at = match tokens == *most {
                    true => TerminalState::Done(to),
                    false => TerminalState::Text(InText { tokens, ..text }, to),
                };
            }
            self.store.items.push(EarleyItem { at, origin });
        }
        state.items = self.store.items.since(start);
    }

    /// The limited texts that are close enough to their limit to refuse the next token.
    pub(crate) fn tight_texts(&self, state: &State) -> impl Iterator<Item = &Text> {
        let begun = self.items(state).iter().filter_map(|item| match item.at {
            TerminalState::Text(text, _) => Some((text.id, text.tokens)),
            _ => None,
        });
        // A limited text may also begin partway through that token.
        let new = self.network.token_limited.iter().map(|&id| (id, 0));
        begun.chain(new).filter_map(|(id, tokens)| {
            let text = &self.network.texts[id.index()];
            (text.max_tokens? - tokens <= text.tight_tokens()).then_some(text)
        })
    }
}

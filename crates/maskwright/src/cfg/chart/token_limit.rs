//! Text that may take only so many tokens, such as reasoning under a budget.
//!
//! A token counts if any of its bytes are in the text. The last one may not leave the text short
//! of an ending, as half a character would. Each byte has a token, so it is enough that no more
//! bytes are needed than tokens are left.

use super::{Chart, EarleyItem, InText, State, TerminalState};
use crate::cfg::network::Text;
use crate::util::cost::Cost;

/// The bytes of a character in UTF-8, at most.
const CHAR_BYTES: u32 = 4;

impl Text {
    /// With more tokens than this left, the limit refuses none.
    pub(crate) fn tight_tokens(&self) -> u32 {
        CHAR_BYTES * (self.string.lexeme.farthest() + 1)
    }

    /// The same for two counts of tokens if the next token cannot tell them apart.
    pub(super) fn tokens_class(&self, tokens: u32) -> u32 {
        self.max_tokens.map_or(0, |most| (most - tokens).min(self.tight_tokens() + 1))
    }
}

impl Chart<'_> {
    /// Counts the token that has just been read against each limited text that it ends in.
    pub(super) fn count_token(&mut self, state: &mut State) {
        let start = self.store.items.len();
        for index in state.items.range() {
            let EarleyItem { mut at, origin } = self.store.items[index];
            if let TerminalState::Text(text, to) = at
                && let Text { string, max_tokens: Some(most), .. } =
                    &self.network.texts[text.id.index()]
            {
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

    /// The limited texts in which the next token could be refused for what it leaves unfinished.
    pub(crate) fn tight_texts(&self, state: &State) -> impl Iterator<Item = &Text> {
        let begun = self.items(state).iter().filter_map(|item| match item.at {
            TerminalState::Text(text, _) => Some((text.id, text.tokens)),
            _ => None,
        });
        // One can also begin within the token.
        let new = self.network.token_limited.iter().map(|&id| (id, 0));
        begun.chain(new).filter_map(|(id, tokens)| {
            let text = &self.network.texts[id.index()];
            (text.max_tokens? - tokens <= text.tight_tokens()).then_some(text)
        })
    }
}

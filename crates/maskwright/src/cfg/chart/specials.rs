//! Special tokens inside free text.
//!
//! A special token has no bytes, but a host may decode it to its name. So free text checks the name
//! against its excluded strings: text that excludes `</think>` also refuses a special token with
//! that name.

use super::{Chart, EarleyItem, State, TerminalState};
use crate::cfg::syntax::Specials;
use crate::lexeme::Decoder;
use crate::vocabulary::TokenId;

impl<'c> Chart<'c> {
    /// The special tokens that an item's free text may hold. `None` for other terminals, and in the
    /// middle of a character.
    pub(crate) fn specials(&self, at: &TerminalState) -> Option<&'c Specials> {
        let TerminalState::Text(text, _) = at else { return None };
        let specials = self.network.texts[text.id.index()].specials.as_deref();
        specials.filter(|_| text.decoder == Decoder::Ready)
    }

    /// Appends the successors of the items that are in free text, after a special token.
    pub(super) fn step_special(&mut self, state: &State, token: TokenId) {
        for index in state.items.range() {
            let EarleyItem { at, origin } = self.store.items[index];
            let (TerminalState::Text(mut text, to), Some(specials)) = (at, self.specials(&at))
            else {
                continue;
            };
            let next = if specials.harmless.contains(token) {
                // The name breaks any partial match of an excluded string.
                text.state = self.network.texts[text.id.index()].string.start;
                Some(TerminalState::Text(text, to))
            } else {
                let name = specials.overlapping.iter().find(|(known, _)| *known == token);
                let step = |at, byte| match at {
                    TerminalState::Text(text, to) => self.step_text(text, to, byte),
                    _ => None,
                };
                name.and_then(|(_, name)| name.bytes().try_fold(at, step))
            };
            self.store.items.tail().extend(next.map(|at| EarleyItem { at, origin }));
        }
    }
}

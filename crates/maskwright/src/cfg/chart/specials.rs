//! Special tokens in free text. Each is read as its name, so none can slip an excluded string in.

use super::{Chart, EarleyItem, State, TerminalState};
use crate::cfg::syntax::Specials;
use crate::lexeme::Decoder;
use crate::vocabulary::TokenId;

impl<'c> Chart<'c> {
    /// The special tokens of the free text that an item is in, if it is between two characters.
    pub(crate) fn specials(&self, at: &TerminalState) -> Option<&'c Specials> {
        let TerminalState::Text(text, _) = at else { return None };
        let specials = self.network.texts[text.id.index()].specials.as_deref();
        specials.filter(|_| text.decoder == Decoder::Ready)
    }

    /// Appends what becomes of the items that are in free text, after a token that has no bytes.
    pub(super) fn step_special(&mut self, state: &State, token: TokenId) {
        for index in state.items.range() {
            let EarleyItem { at, origin } = self.store.items[index];
            let (TerminalState::Text(mut text, to), Some(specials)) = (at, self.specials(&at))
            else {
                continue;
            };
            let next = if specials.harmless.contains(token) {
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

//! Listed keys and the members of an `enum`, intersected with a trie of tokens.
//!
//! Until its closing quote, a fixed text needs no parser to say whether it can go on.

use super::JsonWalk;
use crate::json::machine::{Candidates, State};
use crate::mask::lexeme::TriePos;
use crate::mask::view::TrieView;

/// The alternatives of a wider union mostly share their texts, which the parser reads once for all.
const MAX_CURSORS: usize = 4;

impl JsonWalk<'_, '_> {
    /// Finds the tokens that go on with one of the literals that the current string can still be.
    pub(super) fn visit_literals(&mut self, state: &State, view: TrieView<'_>, pos: TriePos) {
        if state.cursors().len() > MAX_CURSORS || !self.machine.knows_candidates(state) {
            return self.descend(state, view, pos, self.machine.literal_bytes(state));
        }
        for cursor in state.cursors() {
            if let Some(candidates) = self.machine.candidates(state, cursor) {
                self.intersect(state, &candidates, candidates, view, pos);
            }
        }
    }

    /// Narrows `candidates`, which are those of `start` that begin with the bytes up to `pos`.
    fn intersect<'m>(
        &mut self,
        state: &State,
        start: &Candidates<'m>,
        candidates: Candidates<'m>,
        view: TrieView<'_>,
        pos: TriePos,
    ) {
        let trie = view.trie(&self.lexeme_masks.vocabulary);
        let enter = |walk: &mut Self, narrowed: Candidates<'m>, node| {
            if !walk.machine.offers(state, &candidates, &narrowed) {
                return;
            }
            if let Some(text) = narrowed.whole_text(start) {
                let (mark, mut next) = (walk.machine.mark(), *state);
                let is_allowed = walk.machine.advance(&mut next, text);
                walk.arrive(is_allowed.then_some(&next), view, pos.child(node));
                return walk.machine.rewind(mark);
            }
            walk.builder.added.extend(view.tokens(trie.at(node)));
            if !trie.is_leaf(node) {
                walk.intersect(state, start, narrowed, view, pos.child(node));
            }
        };
        if trie.child_count(pos.node) < candidates.len() {
            for (byte, node) in trie.all_children(pos.node) {
                candidates.step(byte).into_iter().for_each(|narrowed| enter(self, narrowed, node));
            }
        } else {
            for (byte, narrowed) in candidates.branches() {
                trie.child(pos.node, byte).into_iter().for_each(|node| enter(self, narrowed, node));
            }
        }
    }
}

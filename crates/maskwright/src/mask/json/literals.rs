//! The JSON walk in a string that can only be one of some literals: declared keys, or the members
//! of an `enum`.
//!
//! The literals are sorted, so they act as a trie. Intersecting that with the trie of tokens needs
//! no step of the machine until a closing quote. For the keys `name` and `note`, only the tokens
//! under `n`, `na`, `no` and so on are looked at.
//!
//! Invariant: a branch is followed only while one of its literals may still be written, so a key
//! that is already used up leads nowhere.

use super::JsonWalk;
use crate::json::machine::{Candidates, State};
use crate::mask::lexeme::TriePos;
use crate::mask::view::TrieView;

/// With more cursors than this, the plain walk is used: the alternatives of a large union mostly
/// share their literals, and it reads those once for all. A heuristic, exercised by the `corpus`
/// benchmark.
const MAX_CURSORS: usize = 4;

impl JsonWalk<'_, '_> {
    /// Adds the tokens that continue one of the literals that the current string can still be.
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

    /// `start` is the literals that were possible in `state`, and `candidates` is those of them
    /// that also match the bytes from there to `pos`.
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

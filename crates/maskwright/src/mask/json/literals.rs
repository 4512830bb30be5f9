//! Listed keys and the members of an `enum`, intersected with a trie of tokens.
//!
//! Until its closing quote, a fixed text needs no parser to say whether it can go on.

use super::JsonWalk;
use crate::json::machine::{Candidates, State};
use crate::mask::findings::Route;
use crate::mask::reach::Spot;

/// The alternatives of a wider union mostly share their texts, which the parser reads once for all.
const MAX_CURSORS: usize = 4;

impl JsonWalk<'_, '_> {
    /// Finds the tokens that go on with one of the literals that the current string can still be.
    pub(super) fn visit_literals(&mut self, state: &State, route: Route<'_>, spot: Spot) {
        if state.cursors().len() > MAX_CURSORS || !self.machine.knows_candidates(state) {
            return self.descend(state, route, spot, self.machine.literal_bytes(state));
        }
        for cursor in state.cursors() {
            if let Some(candidates) = self.machine.candidates(state, cursor) {
                self.intersect(state, &candidates, candidates, route, spot);
            }
        }
    }

    /// Narrows `candidates`, which are those of `start` that begin with the bytes up to `spot`.
    fn intersect<'m>(
        &mut self,
        state: &State,
        start: &Candidates<'m>,
        candidates: Candidates<'m>,
        route: Route<'_>,
        spot: Spot,
    ) {
        let trie = route.trie(&self.reaches.vocabulary);
        let enter = |walk: &mut Self, narrowed: Candidates<'m>, node| {
            if !walk.machine.offers(state, &candidates, &narrowed) {
                return;
            }
            if let Some(text) = narrowed.whole_text(start) {
                let (mark, mut next) = (walk.machine.mark(), *state);
                let is_allowed = walk.machine.advance(&mut next, text);
                walk.arrive(is_allowed.then_some(&next), route, spot.child(node));
                return walk.machine.rewind(mark);
            }
            walk.found.added.extend(route.tokens(trie.at(node)));
            if !trie.is_leaf(node) {
                walk.intersect(state, start, narrowed, route, spot.child(node));
            }
        };
        if trie.child_count(spot.node) < candidates.len() {
            for (byte, node) in trie.all_children(spot.node) {
                candidates.step(byte).into_iter().for_each(|narrowed| enter(self, narrowed, node));
            }
        } else {
            for (byte, narrowed) in candidates.branches() {
                trie.child(spot.node, byte)
                    .into_iter()
                    .for_each(|node| enter(self, narrowed, node));
            }
        }
    }
}

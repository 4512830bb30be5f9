//! The JSON walk between lexemes: whitespace, punctuation, `null`, `true` and `false`.
//!
//! It uses a [`PunctuationTrie`] where it can, and otherwise the plain walk.
//!
//! Invariant: a punctuation node is used only if the machine would accept all the whitespace that
//! was merged into it.

use super::JsonWalk;
use crate::json::machine::{Phase, State};
use crate::mask::lexeme::{PunctuationNode, PunctuationTrie, TriePos};
use crate::mask::view::TrieView;
use crate::number::NUMBER_BYTES;
use crate::util::byte_set::ByteSet;
use crate::util::cost::{Cost, Estimate};
use crate::util::counts::Counts;

impl JsonWalk<'_, '_> {
    /// For a token that starts between two lexemes.
    pub(super) fn visit_gap(&mut self, state: &State) {
        let gaps = self.lexeme_masks.gaps(self.machine.automaton().blank_kind());
        let room = self.machine.blanks_left(state);
        if !self.walk_punctuation(
            state,
            TrieView::Vocabulary,
            &gaps.from_root,
            gaps.from_root.root(),
        ) {
            let bytes = self.bytes_or_blanks(state);
            return self.visit_between(state, TrieView::Vocabulary, TriePos::ROOT, bytes);
        }
        let bound = self.costs(state).map_or(Cost::NEVER, |costs| costs[Estimate::UpperBound]);
        self.builder.add(gaps.blanks.up_to(room), None, bound);
    }

    /// Adds the allowed tokens at `merged` and under it. Returns `false`, having done nothing,
    /// where whitespace cannot be ignored: inside a string, where some token has more than is
    /// allowed, or at the edge of an embedded value.
    pub(super) fn walk_punctuation(
        &mut self,
        state: &State,
        view: TrieView<'_>,
        punctuation: &PunctuationTrie,
        merged: &PunctuationNode,
    ) -> bool {
        if state.phase == Phase::String
            || state.is_at_edge()
            || merged.most_blanks > self.machine.blanks_left(state)
        {
            return false;
        }
        // Under a budget, take single tokens and not the node's shared set, which has no bound.
        let prefix_chars =
            if let TrieView::Dependent(_, chars) = view { chars } else { Counts::ANY };
        let (entries, set) =
            punctuation.tokens(merged, self.budget.is_none().then_some(prefix_chars));
        self.add(state, view, entries);
        set.into_iter().for_each(|set| self.builder.add(set, None, Cost::NEVER));

        let (children, numbers) = (punctuation.children(merged), punctuation.numbers(merged));
        if children.is_empty() && numbers.is_empty() {
            return true;
        }
        let (bytes, mark) = (self.machine.next_bytes(state), self.machine.mark());
        if matches!(state.phase, Phase::Value { .. }) && !(bytes & NUMBER_BYTES).is_empty() {
            for &pos in numbers {
                self.visit_between(state, view, pos, bytes & NUMBER_BYTES);
            }
        }
        for child in children.iter().filter(|child| bytes.contains(child.byte)) {
            let mut next = *state;
            let is_allowed = self.machine.advance(&mut next, &[child.byte]);
            let positions = punctuation.positions(child).iter();
            if self.machine.take_used_assumption() {
                positions.for_each(|&pos| self.mark_uncertain(view, pos));
            } else if is_allowed && !self.walk_punctuation(&next, view, punctuation, child) {
                positions.for_each(|&pos| self.take(&next, view, pos));
            }
            self.machine.rewind(mark);
        }
        true
    }

    /// Walks the children of `pos` whose byte is in `bytes`, with a lexeme mask for any number that
    /// begins here.
    pub(in crate::mask) fn visit_between(
        &mut self,
        state: &State,
        view: TrieView<'_>,
        pos: TriePos,
        mut bytes: ByteSet,
    ) {
        if !(bytes & NUMBER_BYTES).is_empty()
            && view.has_lexeme_masks(&self.lexeme_masks.vocabulary, pos)
            && !state.may_repeat_item()
        {
            self.visit_number(state, pos);
            bytes = bytes - NUMBER_BYTES;
        }
        if !bytes.is_empty() {
            self.descend(state, view, pos, bytes);
        }
    }

    /// A superset of the bytes that may come next, with whitespace if any more is allowed.
    #[inline]
    pub(super) fn bytes_or_blanks(&self, state: &State) -> ByteSet {
        self.machine.next_bytes(state) | self.machine.next_blanks(state)
    }
}

//! Between lexemes: whitespace, punctuation, `null`, `true` and `false`.

use super::JsonWalk;
use crate::json::machine::{Phase, State};
use crate::mask::findings::Route;
use crate::mask::reach::{Bone, Skeleton, Spot};
use crate::number::NUMBER_BYTES;
use crate::util::byte_set::ByteSet;
use crate::util::cost::{Cost, Outlook};
use crate::util::counts::Counts;

impl JsonWalk<'_, '_> {
    /// At the start of a token.
    pub(super) fn visit_gap(&mut self, state: &State) {
        let gaps = self.reaches.gaps(self.machine.automaton().blank_kind());
        let room = self.machine.blanks_left(state);
        if !self.follow(state, Route::Vocabulary, &gaps.from_root, gaps.from_root.root()) {
            let bytes = self.bytes_or_blanks(state);
            return self.visit_between(state, Route::Vocabulary, Spot::ROOT, bytes);
        }
        let bound = self.costs(state).map_or(Cost::NEVER, |costs| costs[Outlook::Sure]);
        self.found.add(gaps.blanks.up_to(room), None, bound);
    }

    /// Takes the tokens at `bone` and past it. Fails, having done nothing, if their whitespace
    /// matters: inside a string, where there may be too much, or after the end of a value that
    /// is part of a longer text.
    pub(super) fn follow(
        &mut self,
        state: &State,
        route: Route<'_>,
        skeleton: &Skeleton,
        bone: &Bone,
    ) -> bool {
        if state.phase == Phase::String
            || state.is_at_edge()
            || bone.most_blanks > self.machine.blanks_left(state)
        {
            return false;
        }
        // Near a budget's end, a token may need a price of its own.
        let prefix_chars = if let Route::Exits(_, chars) = route { chars } else { Counts::ANY };
        let (entries, set) = skeleton.tokens(bone, self.pricing.is_none().then_some(prefix_chars));
        self.add(state, route, entries);
        set.into_iter().for_each(|set| self.found.add(set, None, Cost::NEVER));

        let (children, numbers) = (skeleton.children(bone), skeleton.numbers(bone));
        if children.is_empty() && numbers.is_empty() {
            return true;
        }
        let (bytes, mark) = (self.machine.next_bytes(state), self.machine.mark());
        if matches!(state.phase, Phase::Value { .. }) && !(bytes & NUMBER_BYTES).is_empty() {
            for &spot in numbers {
                self.visit_between(state, route, spot, bytes & NUMBER_BYTES);
            }
        }
        for child in children.iter().filter(|child| bytes.contains(child.byte)) {
            let mut next = *state;
            let is_allowed = self.machine.advance(&mut next, &[child.byte]);
            let spots = skeleton.spots(child).iter();
            if self.machine.take_doubt() {
                spots.for_each(|&spot| self.suspect_all(route, spot));
            } else if is_allowed && !self.follow(&next, route, skeleton, child) {
                spots.for_each(|&spot| self.take(&next, route, spot));
            }
            self.machine.rewind(mark);
        }
        true
    }

    /// Goes a byte at a time, into the children that one of `bytes` leads to.
    pub(in crate::mask) fn visit_between(
        &mut self,
        state: &State,
        route: Route<'_>,
        spot: Spot,
        mut bytes: ByteSet,
    ) {
        if !(bytes & NUMBER_BYTES).is_empty()
            && route.can_share(&self.reaches.vocabulary, spot)
            && !state.may_repeat_item()
        {
            self.visit_number(state, spot);
            bytes = bytes - NUMBER_BYTES;
        }
        if !bytes.is_empty() {
            self.descend(state, route, spot, bytes);
        }
    }

    /// At least the bytes that may come next, with whitespace if there is room for any.
    #[inline]
    pub(super) fn bytes_or_blanks(&self, state: &State) -> ByteSet {
        self.machine.next_bytes(state) | self.machine.next_blanks(state)
    }
}

//! `uniqueItems` and its negation: compares the items of an array through digests that are built as
//! the items are read.
//!
//! Invariant: `Novelty` may miss that an item is new, which costs a search, but never calls a
//! repeated item new, unless a string was only assumed to be.

use super::Machine;
use super::arena::Arena;
use super::digest::ValueDigest;
use super::state::{Container, ContainerState, Frame, ItemTracking, Novelty, Phase, State, SumId};
use crate::util::digest::digest;
use crate::util::log::Span;

impl Arena {
    /// The digest of a container that has just closed.
    pub(super) fn container_digest(&self, frame: &Frame) -> ValueDigest {
        let sum = frame.items.sum.map_or_else(ValueDigest::default, |sum| self.sums[sum.index()]);
        sum.under(frame.container.closer().unwrap_or_default().into())
    }

    /// Whether an earlier item of the array equals this one, once numbers are rounded to `f64`.
    pub(super) fn has_item(&self, array: &Frame, item: ValueDigest) -> bool {
        let [rounded, _] = item.entries();
        self.first_seen_from(array.seen, &rounded) == Some(&rounded)
    }
}

impl Novelty {
    /// Clears the record, once no open array compares its items.
    pub(super) fn forget(&mut self) {
        *self = Self { assumed: self.assumed, ..Self::default() };
    }
}

impl State {
    /// The depth of the innermost array whose unfinished item is compared with earlier ones. Zero
    /// if there is none.
    #[inline]
    pub(super) fn unique_depth(&self) -> u32 {
        let Frame { items, count, depth, .. } = self.frame;
        if items.compares && count > 0 && self.phase != Phase::After {
            depth
        } else {
            items.unique_depth
        }
    }

    /// Whether an unfinished item may yet turn out to equal an earlier one.
    #[inline]
    pub(crate) fn may_repeat_item(&self) -> bool {
        self.unique_depth() > self.novelty.new_to_depth
    }
}

impl Machine<'_> {
    /// The tracking for a container that opens now.
    #[inline]
    pub(super) fn track_items_inside(&mut self, state: &mut State, compares: bool) -> ItemTracking {
        if !state.frame.items.is_on() {
            return ItemTracking { compares, ..ItemTracking::default() };
        }
        if state.frame.depth > state.novelty.deepest {
            state.novelty.deepest = state.frame.depth;
            state.novelty.new_to_depth = state.frame.depth;
        }
        let sum = Some(SumId::new(self.arena.sums.push(ValueDigest::default())));
        ItemTracking {
            compares,
            sum,
            unique_depth: state.unique_depth(),
            ..ItemTracking::default()
        }
    }

    /// Records a string inside an item that is compared. If no item held it before, every item
    /// around it is new.
    pub(super) fn note_string(&mut self, state: &mut State, text: Span) {
        let novelty = &mut state.novelty;
        if !self.arena.has_seen(novelty.strings, text) {
            novelty.strings = self.arena.with_seen(novelty.strings, text);
            novelty.new_to_depth = state.frame.depth;
        }
    }

    /// Records a finished value of the innermost container. If it repeats an item, the alternatives
    /// with `uniqueItems` are dropped. Returns whether any are left.
    pub(super) fn note_value(&mut self, state: &mut State, value: ValueDigest) -> bool {
        let frame = &mut state.frame;
        state.novelty.new_to_depth = state.novelty.new_to_depth.min(frame.depth - 1);
        if let Some(sum) = frame.items.sum {
            // An array longer than any before makes the item new. Without this rule, the search for
            // a new item could append to one array for ever.
            if frame.container == Container::Array && frame.count >= state.novelty.longest {
                state.novelty.longest = frame.count + 1;
                state.novelty.new_to_depth = frame.depth - 1;
            }
            let key = self.arena.bytes.get(std::mem::take(&mut frame.items.key));
            let label =
                if frame.container == Container::Object { digest(key) } else { frame.count.into() };
            frame.items.sum = Some(SumId::new(
                self.arena.sums.push(self.arena.sums[sum.index()].plus(value.under(label))),
            ));
        }
        if !frame.items.compares {
            return true;
        }
        let [looks_repeated, is_repeated] = value.entries().map(|entry| {
            let entry = self.arena.bytes.extend(Span::default(), |bytes| bytes.extend(entry));
            let is_seen = self.arena.has_seen(frame.seen, entry);
            if !is_seen {
                frame.seen = self.arena.with_seen(frame.seen, entry);
            }
            is_seen
        });
        frame.items.has_repeat |= is_repeated;
        let automaton = self.automaton;
        let is_unique = |container_state| matches!(container_state, ContainerState::Array(id, _) if automaton.array(id).plan().unique);
        !looks_repeated
            || self.arena.alts.retain(&mut frame.alts, |alt| !is_unique(alt.container_state))
    }
}

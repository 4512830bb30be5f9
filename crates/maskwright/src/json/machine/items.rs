//! Compares the items of arrays by JSON equality, through digests built as they are read.

use super::Machine;
use super::arena::{Arena, SumId};
use super::state::{Container, Frame, ItemTracking, Novelty, Phase, Shape, State};
use crate::number::Decimal;
use crate::util::digest::digest;
use crate::util::log::Span;

/// Values differ for every validator if their `rounded` digests do, and are equal for every
/// validator if their `exact` digests are. The two part ways only over long numbers.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(super) struct Digest {
    rounded: u128,
    exact: u128,
}

fn mix(left: u128, right: u128) -> u128 {
    digest([left.to_le_bytes(), right.to_le_bytes()].as_flattened())
}

impl Digest {
    pub(super) fn of(kind: u8, text: &[u8]) -> Self {
        let both = mix(kind.into(), digest(text));
        Self { rounded: both, exact: both }
    }

    pub(super) fn of_number(value: Decimal) -> Self {
        let scale = u128::from(value.exponent() as u32) << 16
            | u128::from(value.is_negative()) << 8
            | u128::from(b'#');
        // Adding zero turns a negative zero into zero.
        Self {
            rounded: mix(b'#'.into(), (value.to_f64() + 0.0).to_bits().into()),
            exact: mix(scale, value.digits()),
        }
    }

    pub(super) fn of_container(frame: &Frame, arena: &Arena) -> Self {
        let sum = frame.items.sum.map_or_else(Self::default, |sum| arena.sums[sum.index()]);
        sum.under(frame.container.closer().unwrap_or_default().into())
    }

    /// How an array's set of items holds each digest: the rounded one, and the exact one.
    fn entries(self) -> [[u8; 17]; 2] {
        [(b'~', self.rounded), (b'=', self.exact)].map(|(tag, digest)| {
            let mut entry = [tag; 17];
            entry[1..].copy_from_slice(&digest.to_le_bytes());
            entry
        })
    }

    fn under(self, label: u128) -> Self {
        Self { rounded: mix(label, self.rounded), exact: mix(label, self.exact) }
    }

    /// Addition forgets the order of an object's keys. An array's items are labelled with theirs.
    fn plus(self, other: Self) -> Self {
        Self {
            rounded: self.rounded.wrapping_add(other.rounded),
            exact: self.exact.wrapping_add(other.exact),
        }
    }
}

impl Arena {
    /// Whether an earlier item of the array looks like this one.
    pub(super) fn has_item(&self, array: &Frame, item: Digest) -> bool {
        let [rounded, _] = item.entries();
        self.first_seen_from(array.seen, &rounded) == Some(&rounded)
    }
}

impl Novelty {
    pub(super) fn forget(&mut self) {
        *self = Self { assumed: self.assumed, ..Self::default() };
    }
}

impl State {
    /// The depth of the innermost array whose unfinished item has to differ from an earlier one.
    #[inline]
    fn guard(&self) -> u32 {
        let Frame { items, count, depth, .. } = self.frame;
        if items.compares && count > 0 && self.phase != Phase::After { depth } else { items.guard }
    }

    /// Whether an unfinished item may yet turn out to equal an earlier one.
    #[inline]
    pub(crate) fn may_repeat_item(&self) -> bool {
        self.guard() > self.novelty.new_to_depth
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
        let sum = Some(SumId::new(self.arena.sums.push(Digest::default())));
        ItemTracking { compares, sum, guard: state.guard(), ..ItemTracking::default() }
    }

    pub(super) fn note_string(&mut self, state: &mut State, text: Span) {
        let novelty = &mut state.novelty;
        if !self.arena.has_seen(novelty.strings, text) {
            novelty.strings = self.arena.with_seen(novelty.strings, text);
            novelty.new_to_depth = state.frame.depth;
        }
    }

    /// Takes in a value of the innermost container, and says whether any alternative survives it.
    pub(super) fn note_value(&mut self, state: &mut State, value: Digest) -> bool {
        let frame = &mut state.frame;
        state.novelty.new_to_depth = state.novelty.new_to_depth.min(frame.depth - 1);
        if let Some(sum) = frame.items.sum {
            // Without this, a search for a new item could add to one array for ever.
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
        let is_unique =
            |shape| matches!(shape, Shape::Array(id, _) if automaton.array(id).plan().unique);
        !looks_repeated || self.arena.alts.retain(&mut frame.alts, |alt| !is_unique(alt.shape))
    }
}

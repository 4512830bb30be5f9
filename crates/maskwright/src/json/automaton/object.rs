//! One kind of object: which key may come next, and when it may close.
//!
//! The order of keys is enforced by *releasing* slots: all of them up to and including the next
//! that blocks later ones. With `a` optional, `b` required and `c` optional, `a` and `b` are
//! released at once, and `c` after `b` is written. Under `KeyOrder::Any` no slot blocks.
//!
//! Invariants of a [`Progress`]:
//! - Offered slots are pending, and pending slots are released.
//! - A slot is offered only if, for one of its values, the object can then be finished.
//! - The offered slots and the flags follow from the rest, and are recomputed after each key.

use std::ops::Range;

use super::clauses::{Clauses, Goal};
use super::slot::{ClauseSet, MAX_CLAUSES, SlotId, SlotPlan, ValueChoice};
use super::{NodeId, StringId};
use crate::lexeme::Literals;
use crate::util::byte_set::ByteSet;
use crate::util::counts::Counts;
use crate::util::fuel::Fuel;

#[derive(Debug)]
pub(crate) struct Object {
    /// The listed keys, including those that are forbidden. A key that equals one of these never
    /// counts as a region's.
    pub(crate) names: Literals,
    /// The languages of the unlisted keys. One region may have several.
    pub(crate) regions: Vec<(SlotId, StringId)>,
    pub(crate) keys: Keys,
}

/// An object's slots before it is known which nodes are empty.
#[derive(Debug)]
pub(crate) struct ObjectPlan {
    pub(crate) slots: Vec<SlotPlan>,
    pub(crate) listed: usize,
    /// The slots in the order in which they are released.
    pub(crate) order: Vec<SlotId>,
    pub(crate) size: Counts,
    pub(crate) clause_count: usize,
}

/// The rules on which keys may come. They read and update [`Progress`] words that the machine
/// stores.
#[derive(Debug)]
pub(crate) struct Keys {
    slots: Vec<Slot>,
    /// How many of the slots are listed keys. The rest are regions.
    pub(super) listed: usize,
    /// The slots that have a value, in the order in which they are released.
    pub(crate) order: Vec<SlotId>,
    pub(crate) size: Counts,
    /// How many keys the object could have beyond its minimum size.
    slack: u32,
    pub(super) clauses: Option<Box<Clauses>>,
    start: Vec<u64>,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    value: NodeId,
    /// Its index in `order`, or `u32::MAX` if it has no value.
    rank: u32,
    required: bool,
    blocks_later: bool,
}

/// How far an object has got. The words are a header, a bitset of offered slots, a bitset of
/// pending slots and, if the object has clauses, the set of unmet ones.
///
/// *Pending* slots are released and not yet written; a region stays pending. *Offered* slots are
/// the pending ones that may be written next.
#[derive(Clone, Copy)]
pub(crate) struct Progress<'a>(pub(crate) &'a [u64]);

/// Indices into the words: the number of released slots, the number of required keys still missing,
/// the flags, and the start of the bitsets.
const RELEASED: usize = 0;
const MISSING: usize = 1;
const FLAGS: usize = 2;
const OFFERED: usize = 3;
const CAN_CLOSE: u64 = 1;
const CAN_CONTINUE: u64 = 2;

impl Progress<'_> {
    #[inline]
    pub(crate) fn can_close(self) -> bool {
        self.0[FLAGS] & CAN_CLOSE != 0
    }

    #[inline]
    pub(crate) fn can_continue(self) -> bool {
        self.0[FLAGS] & CAN_CONTINUE != 0
    }

    #[inline]
    pub(crate) fn offers(self, slot: SlotId) -> bool {
        has_bit(&self.0[OFFERED..], slot)
    }

    #[inline]
    pub(crate) fn offers_any(self, slots: Range<usize>) -> bool {
        let mut at = slots.start;
        while at < slots.end {
            let word = self.0[OFFERED + at / 64] >> (at % 64);
            if word != 0 {
                return at + (word.trailing_zeros() as usize) < slots.end;
            }
            at = (at | 63) + 1;
        }
        false
    }
}

#[inline]
fn has_bit(words: &[u64], slot: SlotId) -> bool {
    words[slot.index() / 64] >> (slot.index() % 64) & 1 != 0
}

fn flip_bit(words: &mut [u64], slot: SlotId) {
    words[slot.index() / 64] ^= 1 << (slot.index() % 64);
}

impl Keys {
    /// `None` if no object can be made of the nodes that are usable.
    pub(crate) fn new(
        plan: &ObjectPlan,
        is_usable: impl Fn(NodeId) -> bool,
        fuel: &mut Fuel,
    ) -> Option<Self> {
        debug_assert!(plan.listed <= plan.slots.len() && plan.clause_count <= MAX_CLAUSES);
        if plan.slots.iter().any(|slot| slot.required && !slot.is_usable(&is_usable)) {
            return None;
        }
        let mut order = plan.order.clone();
        order.retain(|slot| plan.slots[slot.index()].is_usable(&is_usable));
        let slot = |plan: &SlotPlan| Slot {
            value: plan.value,
            rank: u32::MAX,
            required: plan.required,
            blocks_later: plan.blocks_later,
        };
        let mut slots: Vec<_> = plan.slots.iter().map(slot).collect();
        order.iter().zip(0..).for_each(|(slot, rank)| slots[slot.index()].rank = rank);
        let capacity =
            order.iter().map(|slot| plan.slots[slot.index()].capacity).fold(0, u32::saturating_add);
        let slack = capacity.checked_sub(plan.size.min)?;
        let mut keys = Self {
            slots,
            listed: plan.listed,
            order,
            size: plan.size,
            slack,
            clauses: None,
            start: Vec::new(),
        };

        let mut start = vec![0; keys.unmet_at()];
        start[MISSING] = plan.slots.iter().filter(|slot| slot.required).count() as u64;
        if plan.clause_count > 0 {
            let (clauses, unmet) =
                Clauses::new(&plan.slots, plan.listed, plan.clause_count, &is_usable);
            keys.clauses = Some(Box::new(clauses));
            start.extend(unmet.0);
        }
        if start[MISSING] > plan.size.max.into() {
            return None;
        }
        keys.release_slots(&mut start);
        keys.refresh(&mut start, 0, fuel);
        let is_possible = start[FLAGS] != 0;
        is_possible.then_some(Self { start, ..keys })
    }

    /// The progress of an object that has just opened.
    #[inline]
    pub(crate) fn start(&self) -> &[u64] {
        &self.start
    }

    #[inline]
    fn pending_at(&self) -> usize {
        OFFERED + self.slots.len().div_ceil(64)
    }

    #[inline]
    fn unmet_at(&self) -> usize {
        OFFERED + 2 * self.slots.len().div_ceil(64)
    }

    pub(crate) fn unmet(&self, progress: Progress<'_>) -> ClauseSet {
        progress.0[self.unmet_at()..].try_into().map_or(ClauseSet::EMPTY, ByteSet)
    }

    pub(crate) fn slot_count(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn is_written(&self, progress: Progress<'_>, slot: SlotId) -> bool {
        self.has_written(progress.0[RELEASED], &progress.0[self.pending_at()..], slot)
    }

    fn has_written(&self, released: u64, pending: &[u64], slot: SlotId) -> bool {
        u64::from(self.slots[slot.index()].rank) < released && !has_bit(pending, slot)
    }

    pub(crate) fn is_required(&self, slot: SlotId) -> bool {
        self.slots[slot.index()].required
    }

    /// The values that the slot can have, by the clauses that they meet.
    #[inline]
    pub(crate) fn choices(&self, slot: SlotId) -> impl Iterator<Item = ValueChoice> {
        let parts = self.clauses.as_ref().map_or(&[][..], |clauses| &clauses.choices[slot.index()]);
        let whole = ValueChoice { node: self.slots[slot.index()].value, meets: ClauseSet::EMPTY };
        parts.iter().copied().chain(parts.is_empty().then_some(whole))
    }

    /// Records that an offered key was written after `size` others, with a value that `meets` these
    /// clauses. Returns whether the object can still be finished.
    pub(crate) fn write(
        &self,
        progress: &mut [u64],
        slot: SlotId,
        meets: ClauseSet,
        size: u32,
        fuel: &mut Fuel,
    ) -> bool {
        debug_assert!(Progress(progress).offers(slot));
        let Slot { required, blocks_later, .. } = self.slots[slot.index()];
        if slot.index() < self.listed {
            flip_bit(&mut progress[self.pending_at()..], slot);
        }
        progress[MISSING] -= u64::from(required);
        progress[self.unmet_at()..].iter_mut().zip(meets.0).for_each(|(unmet, met)| *unmet &= !met);
        if blocks_later {
            self.release_slots(progress);
        }
        self.refresh(progress, size + 1, fuel);
        progress[FLAGS] != 0
    }

    /// Makes slots pending, up to and including the next that blocks later ones.
    fn release_slots(&self, progress: &mut [u64]) {
        for &slot in &self.order[progress[RELEASED] as usize..] {
            flip_bit(&mut progress[self.pending_at()..], slot);
            progress[RELEASED] += 1;
            if self.slots[slot.index()].blocks_later {
                break;
            }
        }
    }

    /// Recomputes the offered slots and the flags of an object that has `size` keys.
    fn refresh(&self, progress: &mut [u64], size: u32, fuel: &mut Fuel) {
        let (released, missing) = (progress[RELEASED], progress[MISSING] as u32);
        let goal = Goal {
            unmet: self.unmet(Progress(progress)),
            room: self.size.max - size - missing,
            slack: self.slack,
        };
        let (header, bitsets) = progress[..self.unmet_at()].split_at_mut(OFFERED);
        let (offered, pending) = bitsets.split_at_mut(bitsets.len() / 2);
        let is_written = |slot| self.has_written(released, pending, slot);
        let clauses = self.clauses.as_deref().filter(|_| !goal.unmet.is_empty());

        offered.copy_from_slice(pending);
        if clauses.is_some() || goal.room == 0 {
            // Keys that no clause mentions all get the same answer, so it is found once for the
            // optional ones and once for the required.
            let mut unmentioned = [None; 2];
            fuel.burn(released as usize / 4);
            for &slot in
                self.order[..released as usize].iter().filter(|&&slot| has_bit(pending, slot))
            {
                let required = self.is_required(slot);
                let mut can_write = |clauses: &Clauses, room| {
                    self.choices(slot).any(|choice| {
                        let goal = Goal { unmet: goal.unmet - choice.meets, room, ..goal };
                        clauses.can_meet(goal, &|other| other == slot || is_written(other), fuel)
                    })
                };
                let is_offered =
                    goal.room.checked_sub((!required).into()).is_some_and(|room| match clauses {
                        None => true,
                        Some(clauses) if !clauses.choices[slot.index()].is_empty() => {
                            can_write(clauses, room)
                        }
                        Some(clauses) => *unmentioned[usize::from(required)]
                            .get_or_insert_with(|| can_write(clauses, room)),
                    });
                if !is_offered {
                    flip_bit(offered, slot);
                }
            }
        }
        debug_assert!(
            offered.iter().zip(&*pending).all(|(offered, pending)| offered & !pending == 0)
        );
        let can_close = missing == 0
            && size >= self.size.min
            && clauses.is_none_or(|clauses| clauses.are_met_by_absence(goal.unmet, &is_written));
        let can_continue = offered.iter().any(|&word| word != 0);
        header[FLAGS] = u64::from(can_close) * CAN_CLOSE + u64::from(can_continue) * CAN_CONTINUE;
    }

    /// What a fingerprint needs to know of the size. Two sizes get the same result only if the next
    /// `max_token_len` keys cannot tell them apart.
    pub(crate) fn size_class(&self, size: u32, max_token_len: u32) -> (u32, u32) {
        let to_go = (self.slots.len() + MAX_CLAUSES) as u32;
        (size.min(self.size.min), (self.size.max - size).min(max_token_len + to_go))
    }
}

impl Object {
    pub(super) fn size_bytes(&self) -> usize {
        let Keys { slots, order, clauses, start, .. } = &self.keys;
        let lists = size_of_val(&slots[..])
            + size_of_val(&order[..])
            + size_of_val(&start[..])
            + size_of_val(&self.regions[..]);
        size_of::<Self>()
            + lists
            + self.names.size_bytes()
            + clauses.as_deref().map_or(0, Clauses::size_bytes)
    }
}

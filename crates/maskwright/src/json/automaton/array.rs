//! One kind of array: which item may come next, and when it may close.
//!
//! A *tally* counts the items that match a `contains`. With
//! `"contains": {"const": 1}, "maxItems": 2`, the second item has to be `1` if the first was not.
//! Tables, filled in once, say from which lengths and counts the array can still be finished.
//!
//! Invariants:
//! - [`ArrayPlan::items`] is never empty.
//! - [`Array::next_items`] offers only items after which the array can be finished. It does not
//!   consider `unique`, which is left to the machine.

use super::NodeId;
use crate::util::cost::Cost;
use crate::util::counts::Counts;
use crate::util::fuel::Fuel;
use crate::util::id::id;

id! {
    /// The counts of all of an array's tallies, packed as the digits of one mixed-radix number.
    TallyState
}

/// An array before it is known which nodes are empty.
#[derive(Debug)]
pub(crate) struct ArrayPlan {
    /// The items allowed at each position. The last entry also applies to all later positions.
    pub(crate) items: Vec<Vec<ItemChoice>>,
    pub(crate) length: Counts,
    /// How many items must count towards each tally.
    pub(crate) tallies: Vec<Counts>,
    /// Whether all items must differ.
    pub(crate) unique: bool,
    /// Whether two items must be equal, which is the negation of `uniqueItems`.
    pub(crate) repeats: bool,
}

/// The values, at one position, that count towards the same tallies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ItemChoice {
    pub(crate) node: NodeId,
    /// A bit for each tally.
    pub(crate) counted_by: u32,
}

#[derive(Debug)]
pub(crate) struct Array {
    plan: ArrayPlan,
    /// By position before the horizon and then by state, whether the array can be finished.
    live: Vec<bool>,
    /// By state, the fewest items that finish the array once it is past the horizon.
    items_to_go: Vec<Option<u32>>,
}

impl ArrayPlan {
    /// The first position that is past both the prefix and the minimum length. From there on,
    /// positions differ only in how many more items fit.
    fn horizon(&self) -> u32 {
        self.length.min.max(self.items.len() as u32 - 1)
    }

    /// How many counts each tally tells apart. It counts up to its maximum, or stops at its minimum
    /// if it has no maximum.
    fn radixes(&self) -> impl Iterator<Item = usize> {
        self.tallies
            .iter()
            .map(|count| 1 + if count.is_bounded() { count.max } else { count.min } as usize)
    }

    fn state_count(&self) -> usize {
        self.radixes().fold(1, usize::saturating_mul)
    }

    /// How many cells [`Array::new`] will fill.
    pub(crate) fn table_size(&self) -> usize {
        if self.tallies.is_empty() {
            0
        } else {
            self.state_count().saturating_mul(self.horizon() as usize + 1)
        }
    }

    pub(crate) fn choices(&self, position: u32) -> &[ItemChoice] {
        &self.items[(position as usize).min(self.items.len() - 1)]
    }

    /// Each tally's bounds, its count in `state`, and what one more adds to `state`.
    fn counts(&self, state: TallyState) -> impl Iterator<Item = (Counts, u32, usize)> {
        self.tallies.iter().zip(self.radixes()).scan(1, move |place, (&bounds, radix)| {
            let unit = std::mem::replace(place, *place * radix);
            Some((bounds, (state.index() / unit % radix) as u32, unit))
        })
    }

    /// The state after an item. `None` if that takes a tally over its maximum.
    fn advance(&self, state: TallyState, choice: ItemChoice) -> Option<TallyState> {
        let mut next = state.index();
        for (tally, (bounds, count, unit)) in self.counts(state).enumerate() {
            match choice.counted_by >> tally & 1 {
                1 if count == bounds.max => return None,
                1 if bounds.is_bounded() || count < bounds.min => next += unit,
                _ => {}
            }
        }
        debug_assert!(next < self.state_count());
        Some(TallyState::new(next))
    }

    fn tallies_are_met(&self, state: TallyState) -> bool {
        self.counts(state).all(|(bounds, count, _)| count >= bounds.min)
    }
}

impl Array {
    pub(crate) const START: TallyState = TallyState::new(0);

    /// `None` if no array can be made of the nodes that are usable.
    pub(crate) fn new(plan: &ArrayPlan, is_usable: impl Fn(NodeId) -> bool) -> Option<Self> {
        debug_assert!(!plan.items.is_empty());
        let usable = |choices: &Vec<ItemChoice>| {
            choices.iter().copied().filter(|choice| is_usable(choice.node)).collect()
        };
        let mut plan = ArrayPlan {
            items: plan.items.iter().map(usable).collect(),
            tallies: plan.tallies.clone(),
            ..*plan
        };
        if let Some(gap) = plan.items.iter().position(Vec::is_empty) {
            plan.length.max = plan.length.max.min(gap as u32);
        }
        if plan.length.is_empty() {
            return None;
        }
        let mut array = Self { plan, live: Vec::new(), items_to_go: Vec::new() };
        if !array.plan.tallies.is_empty() {
            array.fill_tables();
        }
        array.is_live(0, Self::START).then_some(array)
    }

    /// Fills the tables backwards. An item never lowers the state, so each cell depends only on
    /// later ones.
    fn fill_tables(&mut self) {
        let (states, horizon) = (self.plan.state_count(), self.plan.horizon());
        self.items_to_go = vec![None; states];
        for state in (0..states).rev().map(TallyState::new) {
            let next_states = self
                .plan
                .choices(horizon)
                .iter()
                .filter_map(|&choice| self.plan.advance(state, choice));
            let fewest = next_states
                .filter_map(|next| self.items_to_go[next.index()])
                .min()
                .map(|items| items + 1);
            self.items_to_go[state.index()] =
                if self.plan.tallies_are_met(state) { Some(0) } else { fewest };
        }
        self.live = vec![false; states * horizon as usize];
        for cell in (0..self.live.len()).rev() {
            let (length, state) = ((cell / states) as u32, TallyState::new(cell % states));
            self.live[cell] =
                self.can_end(length, state) || self.next_items(length, state).next().is_some();
        }
    }

    #[inline]
    fn is_live(&self, length: u32, state: TallyState) -> bool {
        let Some(room) = self.plan.length.max.checked_sub(length) else { return false };
        if self.plan.tallies.is_empty() {
            true
        } else if length < self.plan.horizon() {
            self.live[length as usize * self.items_to_go.len() + state.index()]
        } else {
            self.items_to_go[state.index()].is_some_and(|items| items <= room)
        }
    }

    /// What may follow `length` items, and the state that each leads to.
    #[inline]
    pub(crate) fn next_items(
        &self,
        length: u32,
        state: TallyState,
    ) -> impl Iterator<Item = (NodeId, TallyState)> {
        self.plan.choices(length).iter().filter_map(move |&choice| {
            let next = self.plan.advance(state, choice)?;
            self.is_live(length + 1, next).then_some((choice.node, next))
        })
    }

    #[inline]
    pub(crate) fn can_end(&self, length: u32, state: TallyState) -> bool {
        self.plan.length.contains(length) && self.plan.tallies_are_met(state)
    }

    #[inline]
    pub(crate) fn plan(&self) -> &ArrayPlan {
        &self.plan
    }

    /// The least total cost of items that finish the array. `cost_of` gives one item's cost, by its
    /// position and node.
    pub(super) fn cheapest_items(
        &self,
        length: u32,
        state: TallyState,
        cost_of: impl Fn(u32, NodeId) -> Cost,
        fuel: &mut Fuel,
    ) -> Cost {
        let Counts { min, .. } = self.plan.length;
        if self.plan.tallies.is_empty() {
            let item = |position| {
                Cost::least(
                    self.plan.choices(position).iter().map(|choice| cost_of(position, choice.node)),
                )
            };
            // From this position on, every item has the same cost.
            let uniform = (self.plan.items.len() as u32).clamp(length.min(min), min);
            return (length..uniform).map(item).sum::<Cost>()
                + if uniform.max(length) < min {
                    item(uniform) * (min - uniform)
                } else {
                    Cost::ZERO
                };
        }
        // A shortest-path search over the tally states, one length at a time.
        let (mut best, mut reached) = (Cost::NEVER, vec![(state, Cost::ZERO)]);
        for length in length..=length.max(self.plan.horizon()) + self.items_to_go.len() as u32 {
            best = best.min(Cost::least(
                reached
                    .iter()
                    .filter(|(state, _)| self.can_end(length, *state))
                    .map(|&(_, cost)| cost),
            ));
            let next = |&(state, cost): &(TallyState, Cost)| {
                self.next_items(length, state).map(move |(node, next)| (next, cost, node))
            };
            reached = reached
                .iter()
                .flat_map(next)
                .map(|(next, cost, node)| (next, cost + cost_of(length, node)))
                .collect();
            reached.sort_unstable();
            reached.dedup_by_key(|(state, _)| *state);
            reached.retain(|&(_, cost)| cost < best);
            if reached.is_empty() || !fuel.burn(reached.len()) {
                break;
            }
        }
        best
    }

    /// An upper bound on the cost of any one item, plus the items that must then follow it.
    pub(super) fn max_items_cost(&self, cost_of: impl Fn(NodeId) -> Cost) -> Cost {
        let for_tallies =
            self.plan.tallies.iter().map(|count| count.min + self.plan.items.len() as u32);
        let count = for_tallies.fold(self.plan.length.min.saturating_add(2), u32::saturating_add);
        Cost::most(self.plan.items.iter().flatten().map(|choice| cost_of(choice.node))) * count
    }

    /// What a fingerprint needs to know of the length. Two lengths get the same result only if the
    /// current item and the next `max_token_len` items cannot tell them apart.
    pub(crate) fn length_class(&self, length: u32, max_token_len: u32) -> (u32, u32) {
        let to_go = self.items_to_go.len() as u32;
        (
            length.min(self.plan.horizon()),
            (self.plan.length.max - length).min(max_token_len + to_go + 2),
        )
    }

    pub(super) fn size_bytes(&self) -> usize {
        let items: usize = self
            .plan
            .items
            .iter()
            .map(|choices| size_of_val(choices) + size_of_val(&choices[..]))
            .sum();
        size_of::<Self>() + items + self.live.len() + size_of_val(&self.items_to_go[..])
    }
}

//! The cost of the cheapest members that finish an object: its missing required keys, keys that
//! meet its clauses, and enough others to reach its minimum size.

use super::NodeId;
use super::clauses::WayKind;
use super::object::{Keys, Progress};
use super::slot::{ClauseSet, MAX_CLAUSES, SlotId};
use crate::util::cost::Cost;
use crate::util::fuel::Fuel;

/// What it costs to write a slot's key with a value of some node.
type MemberCost<'p> = &'p dyn Fn(SlotId, NodeId) -> Cost;

/// A branch-and-bound search through the ways to meet the unmet clauses.
struct Search<'s> {
    keys: &'s Keys,
    progress: Progress<'s>,
    size: u32,
    cost_of: MemberCost<'s>,
    /// The slots decided so far, each with its value unless it is left out.
    chosen: Vec<(SlotId, Option<NodeId>)>,
    best: Cost,
}

impl Keys {
    /// Whether an object of this size can close as soon as it has its required keys.
    pub(crate) fn needs_only_required(&self, size: u32) -> bool {
        self.clauses.is_none() && size >= self.size.min
    }

    /// Whether a key that is not listed may be the way to the minimum size, or to meeting a clause.
    pub(super) fn may_need_unlisted(&self) -> bool {
        let mut ways = self.clauses.iter().flat_map(|clauses| clauses.ways.iter().flatten());
        self.order.iter().filter(|&&slot| self.is_required(slot)).count() < self.size.min as usize
            || ways.any(|way| way.kind == WayKind::WriteUnlisted)
    }

    /// The least cost of members after which an object that has `size` keys can close.
    pub(super) fn cheapest_members(
        &self,
        progress: Progress<'_>,
        size: u32,
        cost_of: MemberCost<'_>,
        fuel: &mut Fuel,
    ) -> Cost {
        if progress.can_close() {
            return Cost::ZERO;
        }
        let mut search =
            Search { keys: self, progress, size, cost_of, chosen: Vec::new(), best: Cost::NEVER };
        search.meet(self.unmet(progress), fuel);
        search.best
    }

    /// An upper bound on the cost of any one member, plus the members that must then follow it.
    pub(super) fn max_members_cost(&self, cost_of: MemberCost<'_>) -> Cost {
        let max_cost = |&slot: &SlotId| {
            Cost::most(self.choices(slot).map(|choice| cost_of(slot, choice.node)))
        };
        let required: Cost =
            self.order.iter().filter(|&&slot| self.is_required(slot)).map(max_cost).sum();
        let for_clauses =
            self.clauses.as_ref().map_or(0, |clauses| clauses.ways.len().min(MAX_CLAUSES) as u32);
        required
            + Cost::most(self.order.iter().map(max_cost))
                * self.size.min.saturating_add(for_clauses + 1)
    }
}

impl Search<'_> {
    fn is_open(&self, slot: SlotId) -> bool {
        slot.index() >= self.keys.listed
            || !self.keys.is_written(self.progress, slot)
                && self.chosen.iter().all(|(chosen, _)| *chosen != slot)
    }

    fn meet(&mut self, unmet: ClauseSet, fuel: &mut Fuel) {
        let lower_bound = self.lower_bound();
        if lower_bound >= self.best || !fuel.burn(self.keys.order.len()) {
            return;
        }
        let most_constrained = self
            .keys
            .clauses
            .as_ref()
            .and_then(|clauses| clauses.most_constrained(unmet, &|slot| !self.is_open(slot)));
        let Some(ways) = most_constrained else { return self.best = lower_bound };
        for way in ways {
            if self.is_open(way.slot) && lower_bound < self.best {
                self.chosen.push((way.slot, (way.kind != WayKind::LeaveOut).then_some(way.node)));
                self.meet(unmet - way.meets, fuel);
                self.chosen.pop();
            }
        }
    }

    /// The cost of the chosen members, the required ones, and the cheapest others that make up the
    /// minimum size. This is the full cost once no clause is unmet.
    fn lower_bound(&self) -> Cost {
        let Self { keys, cost_of, .. } = *self;
        let cheapest =
            |slot| Cost::least(keys.choices(slot).map(|choice| cost_of(slot, choice.node)));
        let open = || keys.order.iter().copied().filter(|&slot| self.is_open(slot));
        let chosen = self.chosen.iter().filter_map(|&(slot, value)| Some(cost_of(slot, value?)));
        let members = chosen.chain(open().filter(|&slot| keys.is_required(slot)).map(cheapest));
        let (size, mut cost) =
            members.fold((self.size, Cost::ZERO), |(size, sum), cost| (size + 1, sum + cost));
        let mut short = keys.size.min.saturating_sub(size);
        if short > 0 {
            let mut fillers: Vec<_> = open()
                .filter(|&slot| !keys.is_required(slot))
                .map(|slot| (cheapest(slot), slot))
                .collect();
            fillers.sort_unstable();
            for (each, slot) in fillers {
                let count = short.min(if slot.index() < keys.listed { 1 } else { short });
                (cost, short) = (cost + each * count, short - count);
            }
        }
        if short > 0 || size > keys.size.max { Cost::NEVER } else { cost }
    }
}

//! Conditions that tie an object's keys together, and the search that shows they can be met.
//!
//! A *clause* is a disjunction over keys, as in SAT. `"dependentRequired": {"a": ["b"]}` is the
//! clause "`a` is absent, or `b` is present". A key is offered only if, after it, all unmet clauses
//! can still be met together. [`Clauses::can_meet`] decides that by backtracking.
//!
//! Invariant: a listed key is decided at most once in a search, while a region can supply any
//! number of keys. Lowering refuses the schemas in which a region's keys could run out.

use super::NodeId;
use super::slot::{ClauseSet, SlotId, SlotPlan, ValueChoice};
use crate::util::fuel::Fuel;

#[derive(Debug)]
pub(super) struct Clauses {
    /// By slot, its values. Empty for a slot that no clause mentions.
    pub(super) choices: Vec<Vec<ValueChoice>>,
    /// By clause, the ways to meet it.
    pub(super) ways: Vec<Vec<Way>>,
}

/// One way to meet a clause.
#[derive(Clone, Copy, Debug)]
pub(super) struct Way {
    pub(super) slot: SlotId,
    /// The value, if the key is written.
    pub(super) node: NodeId,
    /// All the clauses that this way meets.
    pub(super) meets: ClauseSet,
    pub(super) kind: WayKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WayKind {
    LeaveOut,
    WriteRequired,
    WriteOptional,
    /// Write one more of the keys of a region, which never run out.
    WriteUnlisted,
}

impl Way {
    fn is_open(&self, is_decided: &dyn Fn(SlotId) -> bool) -> bool {
        self.kind == WayKind::WriteUnlisted || !is_decided(self.slot)
    }
}

/// The clauses still to be met, and the room that the object's size bounds leave for that.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub(super) unmet: ClauseSet,
    /// How many more optional keys fit under `maxProperties`.
    pub(super) room: u32,
    /// How many keys can be left out before `minProperties` becomes impossible.
    pub(super) slack: u32,
}

impl Clauses {
    /// The first `listed` of `plans` are listed keys, and there are `count` clauses. Also returns
    /// the clauses that are unmet at the start: all but those met by a key that can never be
    /// written.
    pub(super) fn new(
        plans: &[SlotPlan],
        listed: usize,
        count: usize,
        is_usable: &impl Fn(NodeId) -> bool,
    ) -> (Self, ClauseSet) {
        let mut clauses = Self { choices: Vec::new(), ways: vec![Vec::new(); count] };
        let mut unmet: ClauseSet = (0..count).map(|clause| clause as u8).collect();
        for (index, plan) in plans.iter().enumerate() {
            let choices: Vec<_> =
                plan.choices.iter().copied().filter(|choice| is_usable(choice.node)).collect();
            let kind = match plan.required {
                _ if index >= listed => WayKind::WriteUnlisted,
                true => WayKind::WriteRequired,
                false => WayKind::WriteOptional,
            };
            let mut add = |node, meets: ClauseSet, kind| {
                meets.iter().for_each(|clause| {
                    clauses.ways[usize::from(clause)].push(Way {
                        slot: SlotId::new(index),
                        node,
                        meets,
                        kind,
                    })
                });
            };
            if choices.is_empty() {
                unmet = unmet - plan.met_by_absence;
            } else if !plan.required {
                add(NodeId::NOTHING, plan.met_by_absence, WayKind::LeaveOut);
            }
            choices.iter().for_each(|choice| add(choice.node, choice.meets, kind));
            clauses.choices.push(choices);
        }
        // Leaving keys out is tried first: it is the way that the others seldom rule out.
        clauses
            .ways
            .iter_mut()
            .for_each(|ways| ways.sort_by_key(|way| way.kind != WayKind::LeaveOut));
        (clauses, unmet)
    }

    /// Whether closing the object now meets every unmet clause, through the keys that it leaves
    /// out.
    pub(super) fn are_met_by_absence(
        &self,
        unmet: ClauseSet,
        is_written: &dyn Fn(SlotId) -> bool,
    ) -> bool {
        let is_absent = |way: &Way| way.kind == WayKind::LeaveOut && !is_written(way.slot);
        unmet.iter().all(|clause| self.ways[usize::from(clause)].iter().any(is_absent))
    }

    /// The ways to meet one unmet clause, preferably one with no open way or only one. As in unit
    /// propagation, taking that clause first finds a contradiction before unrelated choices are
    /// tried.
    pub(super) fn most_constrained(
        &self,
        unmet: ClauseSet,
        is_decided: &dyn Fn(SlotId) -> bool,
    ) -> Option<&[Way]> {
        let clauses = unmet.iter().map(|clause| &self.ways[usize::from(clause)][..]);
        clauses.min_by_key(|ways| ways.iter().filter(|way| way.is_open(is_decided)).take(2).count())
    }

    /// Whether the keys that are not yet decided can be chosen so as to reach the goal.
    pub(super) fn can_meet(
        &self,
        goal: Goal,
        is_decided: &dyn Fn(SlotId) -> bool,
        fuel: &mut Fuel,
    ) -> bool {
        let Some(ways) = self.most_constrained(goal.unmet, is_decided) else { return true };
        fuel.burn(goal.unmet.len())
            && ways.iter().filter(|way| way.is_open(is_decided)).any(|way| {
                let room = goal.room.checked_sub(
                    matches!(way.kind, WayKind::WriteOptional | WayKind::WriteUnlisted).into(),
                );
                let slack = goal.slack.checked_sub((way.kind == WayKind::LeaveOut).into());
                room.zip(slack).is_some_and(|(room, slack)| {
                    let goal = Goal { unmet: goal.unmet - way.meets, room, slack };
                    self.can_meet(goal, &|slot| slot == way.slot || is_decided(slot), fuel)
                })
            })
    }

    pub(super) fn size_bytes(&self) -> usize {
        let choices =
            self.choices.iter().map(|choices| size_of_val(choices) + size_of_val(&choices[..]));
        choices.chain(self.ways.iter().map(|ways| size_of_val(ways) + size_of_val(&ways[..]))).sum()
    }
}

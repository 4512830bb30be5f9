//! Counts a node's distinct values, to show that an array with `uniqueItems` can reach its required
//! length. Three unique booleans, for example, do not exist.
//!
//! Invariant: a count is a lower bound. Wherever counting is hard or is cut short, it errs low, and
//! the array is then refused and not offered with a dead end. The exception is a regular language
//! that is too costly to count, which is taken to have enough strings.

use foldhash::HashSet;

use super::object::MAX_KEYS_TO_LIST;
use super::unpruned::{NonEmpty, Unpruned};
use crate::json::automaton::{ArrayPlan, Node, NodeId, ObjectPlan};
use crate::lexeme::Lexicon;
use crate::util::counts::Counts;

/// Safety limits on how deep to look into containers, and on how many nodes to visit.
const MAX_DEPTH: usize = 6;
const MAX_NODES: usize = 10_000;
/// A safety limit, since numbers are counted one by one.
const MAX_NUMBERS: u32 = 100_000;
/// The compile work for counting one value. An estimate; check it with the `limits` example.
const WORK_PER_VALUE: usize = 24;

#[derive(Clone, Copy)]
pub(super) struct ValueCount {
    pub(super) at_least: u32,
    /// Whether `at_least` is the exact count, provided that it is below the cap.
    pub(super) is_exact: bool,
}

pub(super) struct ValueCounter<'d> {
    unpruned: &'d Unpruned<'d>,
    non_empty: &'d NonEmpty,
    lexicon: &'d Lexicon,
    depth: usize,
    visits: usize,
}

impl<'d> ValueCounter<'d> {
    pub(super) fn new(
        unpruned: &'d Unpruned<'d>,
        non_empty: &'d NonEmpty,
        lexicon: &'d Lexicon,
    ) -> Self {
        Self { unpruned, non_empty, lexicon, depth: 0, visits: 0 }
    }

    /// Charges for so many values, and says whether to go on.
    fn charge(&self, values: usize) -> bool {
        self.lexicon.meter.spend(values.saturating_mul(WORK_PER_VALUE)).is_ok()
    }

    /// May stop counting once it reaches `cap`.
    pub(super) fn count(&mut self, id: NodeId, cap: u32) -> ValueCount {
        self.visits += 1;
        if !self.charge(1)
            || self.depth == MAX_DEPTH
            || self.visits > MAX_NODES
            || !self.non_empty.is_usable(id)
        {
            return ValueCount { at_least: self.non_empty.is_usable(id).into(), is_exact: false };
        }
        let (Unpruned { nodes, arrays, objects, .. }, non_empty) = (self.unpruned, self.non_empty);
        let node = &nodes[id.index()];
        let words = b"ntf".iter().filter(|&&word| node.first.contains(word)).count() as u32;
        let strings = self.strings(node, cap);
        let wanted = cap.saturating_sub(strings).min(MAX_NUMBERS) as usize;
        let numbers = node
            .numbers
            .as_ref()
            .map_or(0, |numbers| numbers.set().count(wanted, |values| self.charge(values)))
            as u32;

        // Shapes of one type may overlap, so only the largest counts.
        self.depth += 1;
        let usable = node.arrays.iter().filter(|id| non_empty.arrays[id.index()]);
        let arrays = usable.map(|id| self.arrays(&arrays[id.index()].plan, cap)).max();
        let usable = node.objects.iter().filter(|id| non_empty.objects[id.index()]);
        let objects = usable.map(|id| self.objects(&objects[id.index()].plan, cap)).max();
        self.depth -= 1;
        ValueCount {
            at_least: [strings, numbers]
                .into_iter()
                .chain(arrays)
                .chain(objects)
                .fold(words, u32::saturating_add),
            is_exact: arrays.is_none()
                && objects.is_none()
                && numbers < MAX_NUMBERS
                && (strings <= MAX_NUMBERS || node.strings.len() + node.literals.len() == 1),
        }
    }

    fn strings(&mut self, node: &Node, cap: u32) -> u32 {
        let languages = node.strings.iter().map(|id| &self.unpruned.strings[id.index()]);
        let largest = languages
            .clone()
            .map(|string| {
                self.lexicon.enumerate(|meter| string.lexeme.dfa().count(string.length, cap, meter))
            })
            .fold(node.literals.len() as u32, u32::max);
        if largest >= cap || largest > MAX_NUMBERS || node.strings.is_empty() {
            return largest;
        }
        let mut distinct: HashSet<_> = node.literals.iter().map(<[u8]>::to_vec).collect();
        for string in languages {
            let members = self.lexicon.enumerate(|meter| {
                string.lexeme.dfa().members(string.length, largest as usize, meter)
            });
            for member in members.into_iter().flatten() {
                let mut spelled = Vec::new();
                string.lexeme.alphabet().spell(&member, &mut spelled);
                distinct.insert(spelled);
            }
        }
        self.charge(distinct.len());
        distinct.len() as u32
    }

    fn arrays(&mut self, plan: &ArrayPlan, cap: u32) -> u32 {
        if !plan.tallies.is_empty() || !self.charge(1) {
            return 1;
        }
        let (mut count, mut of_this_length) = (u32::from(plan.length.min == 0), 1u32);
        for position in
            0..plan.length.max.min(cap.saturating_add(plan.length.min)).min(MAX_NODES as u32)
        {
            let items = plan
                .choices(position)
                .first()
                .map_or(0, |choice| self.count(choice.node, cap.saturating_add(position)).at_least);
            // A unique item cannot take the values before it. In an array that needs a repeat, only
            // the case where the second item equals the first is counted.
            let ways = if plan.unique {
                items.saturating_sub(position)
            } else if plan.repeats && position == 1 {
                1
            } else {
                items
            };
            of_this_length = of_this_length.saturating_mul(ways);
            if plan.length.contains(position + 1) {
                count = count.saturating_add(of_this_length);
            }
            if count >= cap || of_this_length == 0 || plan.repeats && plan.items.len() > 1 {
                break;
            }
        }
        if plan.repeats && plan.items.len() > 1 { cap } else { count.max(1) }
    }

    fn objects(&mut self, plan: &ObjectPlan, cap: u32) -> u32 {
        if !self.charge(plan.slots.len() / 8) {
            return 1;
        }
        let is_free = plan.clause_count == 0 && plan.size == Counts::ANY;
        let (mut product, mut most) = (1u32, 1);
        let has_room =
            plan.size.max as usize > plan.slots.iter().filter(|slot| slot.required).count();
        for (index, slot) in
            plan.slots.iter().enumerate().filter(|(_, slot)| slot.choices.is_empty())
        {
            let values = self.count(slot.value, cap).at_least;
            let names = if index < plan.listed {
                1
            } else {
                MAX_KEYS_TO_LIST.saturating_sub(plan.listed) as u32
            };
            if slot.required {
                product = product.saturating_mul(values);
            } else if is_free {
                product = product.saturating_mul(values.saturating_add(1).saturating_pow(names));
            } else if plan.clause_count == 0 && has_room {
                most = most.max(values);
            }
            if product >= cap {
                break;
            }
        }
        product.max(most)
    }
}

//! Turns an array shape into an [`ArrayPlan`].

use super::unpruned::UnprunedArray;
use super::{Lowering, Result};
use crate::error::CompileErrorKind;
use crate::json::automaton::{ArrayId, ArrayPlan, ItemChoice, NodeId};
use crate::json::schema::rules::RuleId;
use crate::json::shape::ArrayShape;
use crate::util::counts::Counts;

/// Safety limits, listed in `docs/limits.md`. The table grows exponentially with the tallies.
const MAX_TALLIES: usize = 16;
const MAX_TABLE_SIZE: usize = 1_000_000;

impl Lowering<'_> {
    pub(super) fn lower_array(
        &mut self,
        shape: &ArrayShape,
        origin: RuleId,
    ) -> Result<Option<ArrayId>> {
        let length = shape.length.intersect(if self.lexicon.has_marks(",") {
            Counts::ANY
        } else {
            Counts::at_most(1)
        });
        if !self.lexicon.has_marks("[]") || length.is_empty() {
            return Ok(None);
        }
        self.shapes.within_limit(
            shape.tallies.len(),
            MAX_TALLIES,
            "`contains` conditions on one array",
            origin,
        )?;
        let last =
            shape.tallies.iter().map(|tally| tally.from).fold(shape.prefix.len(), usize::max);
        let items =
            (0..=last).map(|position| self.item_choices(shape, position)).collect::<Result<_>>()?;
        // A maximum that the array's length already enforces needs no counting.
        let binding = |count: Counts| {
            if count.max >= length.max { Counts::at_least(count.min) } else { count }
        };
        let plan = ArrayPlan {
            items,
            length,
            tallies: shape.tallies.iter().map(|tally| binding(tally.count)).collect(),
            unique: shape.unique.is_some() && length.max > 1,
            repeats: shape.repeats.is_some(),
        };
        self.shapes.within_limit(
            plan.table_size(),
            MAX_TABLE_SIZE,
            "states for counting an array's items",
            origin,
        )?;
        if let Some(at) = shape.repeats
            && (length.is_bounded()
                || plan.items[last].is_empty()
                || plan.tallies.iter().any(|count| count.is_bounded()))
        {
            return Err(self.shapes.error(at, UNSUPPORTED_REPEATS));
        }
        let needs = if plan.unique { self.distinct_needs(shape, &plan) } else { Vec::new() };
        let needs_are_exact = last == 0 && plan.tallies.is_empty();
        let origin = shape.unique.or(shape.repeats).unwrap_or(origin);
        self.unpruned.arrays.push(UnprunedArray { plan, needs, needs_are_exact, origin });
        Ok(Some(ArrayId::new(self.unpruned.arrays.len() - 1)))
    }

    /// Splits the items allowed at a position by the tallies that they count towards.
    fn item_choices(&mut self, shape: &ArrayShape, position: usize) -> Result<Vec<ItemChoice>> {
        let counting = shape.tallies.iter().enumerate().filter(|(_, tally)| tally.from <= position);
        let (tallies, schemas): (Vec<_>, Vec<_>) =
            counting.map(|(index, tally)| (index, tally.schema)).unzip();
        let variants = self.shapes.variants(shape.item(position), &schemas)?;
        let choices = variants.into_iter().map(|variant| ItemChoice {
            node: self.node(variant.term),
            counted_by: variant.satisfied.iter().map(|&index| 1 << tallies[index]).sum(),
        });
        Ok(choices.collect())
    }

    /// How many distinct values the nodes of an array with `uniqueItems` need. An item that must be
    /// written needs more than the items before it can have used: with `"minItems": 3`, three.
    fn distinct_needs(&mut self, shape: &ArrayShape, plan: &ArrayPlan) -> Vec<(NodeId, u32)> {
        let last = plan.items.len() as u32 - 1;
        let most_counted = plan.tallies.iter().map(|count| count.min).max().unwrap_or(0);
        let has_ceiling = plan.tallies.iter().any(|count| count.is_bounded());
        let mut needs = Vec::new();
        for (position, choices) in (0..).zip(&plan.items) {
            // An item that counts towards a tally may be possible only after the whole prefix.
            let must_reach = plan.length.min.max(if most_counted > 0 { last } else { 0 });
            let for_length = if position >= must_reach {
                0
            } else if position < last {
                position + 1
            } else {
                must_reach
            };
            needs.push((self.node(shape.item(position as usize)), for_length));
            for choice in choices {
                let for_tally = if choice.counted_by != 0 && most_counted > 0 {
                    position + most_counted
                } else {
                    0
                };
                needs.push((choice.node, for_tally.max(if has_ceiling { for_length } else { 0 })));
            }
        }
        needs.retain(|&(_, count)| count > 1);
        needs
    }
}

/// A negated `uniqueItems` is free of dead ends only if two more items can always be appended.
pub(super) const UNSUPPORTED_REPEATS: CompileErrorKind = CompileErrorKind::Unsupported {
    keyword: "uniqueItems",
    reason: "it is negated (by `not`, `if` or an overlapping `oneOf`) for an array of bounded length",
};

//! Applies the rules about arrays. A plain rule narrows a shape. A negated one splits it into a
//! shape for each way to violate the rule.

use std::rc::Rc;

use super::containers::{ArrayShape, Tally};
use super::normalizer::{Normalizer, Result};
use super::set::Shapes;
use crate::json::schema::rules::{ArrayRule, RuleId, Schema};
use crate::util::counts::Counts;

impl<'a> Normalizer<'a> {
    pub(super) fn narrow_arrays(
        &mut self,
        within: &Shapes<'a>,
        schema: Schema,
        rule: &ArrayRule,
    ) -> Result<Shapes<'a>> {
        let mut arrays = Vec::new();
        for shape in &within.arrays {
            let mut pieces = Vec::new();
            for piece in if schema.negated {
                self.violate_array(shape, schema.rule, rule)?
            } else {
                vec![self.satisfy_array(shape, schema.rule, rule)?]
            } {
                self.spend(1 + piece.prefix.len() + piece.tallies.len(), schema.rule)?;
                if !self.is_plainly_impossible(&piece)? {
                    pieces.push(Rc::new(piece));
                }
            }
            arrays.extend(if pieces.contains(shape) { vec![shape.clone()] } else { pieces });
        }
        Ok(Shapes { arrays, ..within.other_types(schema) })
    }

    fn satisfy_array(
        &mut self,
        shape: &ArrayShape,
        id: RuleId,
        rule: &ArrayRule,
    ) -> Result<ArrayShape> {
        let mut shape = shape.clone().with_length(rule.length).with_prefix_of(rule.prefix.len());
        for (position, item) in shape.prefix.iter_mut().enumerate() {
            *item = self.and(*item, rule.prefix.get(position).copied().unwrap_or(rule.rest));
        }
        shape.rest = self.and(shape.rest, rule.rest);
        shape.unique = shape.unique.or(rule.unique.then_some(id));
        match rule.contains {
            Some((schema, count)) => self.with_tally(shape, Tally { from: 0, schema, count }),
            None => Ok(shape),
        }
    }

    /// One shape for each way to violate the rule: a wrong length, a wrong item, a wrong count of
    /// `contains`, or a repeat.
    fn violate_array(
        &mut self,
        shape: &ArrayShape,
        id: RuleId,
        rule: &ArrayRule,
    ) -> Result<Vec<ArrayShape>> {
        let mut pieces: Vec<_> =
            rule.length.complement().map(|length| shape.clone().with_length(length)).collect();
        for (position, &schema) in rule.prefix.iter().enumerate() {
            self.spend(shape.prefix.len().max(position), id)?;
            let mut piece = shape.clone().with_length(Counts::at_least(position as u32 + 1));
            if !self.implies(shape.item(position), !schema)? {
                piece = piece.with_prefix_of(position + 1);
                piece.prefix[position] = self.and(piece.prefix[position], !schema);
            }
            pieces.push(piece);
        }
        if rule.rest != Schema::ANYTHING {
            let misfit =
                Tally { from: rule.prefix.len(), schema: !rule.rest, count: Counts::at_least(1) };
            pieces.push(self.with_tally(shape.clone(), misfit)?);
        }
        if let Some((schema, count)) = rule.contains {
            for count in count.complement() {
                pieces.push(self.with_tally(shape.clone(), Tally { from: 0, schema, count })?);
            }
        }
        if rule.unique {
            pieces.push(ArrayShape {
                repeats: shape.repeats.or(Some(id)),
                ..shape.clone().with_length(Counts::at_least(2))
            });
        }
        Ok(pieces)
    }

    /// Adds a tally, or a simpler constraint with the same effect. If every item matches, it only
    /// bounds the length. If its maximum is zero, it only narrows the items.
    fn with_tally(&mut self, shape: ArrayShape, tally: Tally) -> Result<ArrayShape> {
        let Tally { from, schema, count } = tally;
        let (mut all, mut none) = (true, true);
        for &item in shape.prefix.iter().skip(from).chain([&shape.rest]) {
            all &= self.implies(item, schema)?;
            none &= self.implies(item, !schema)?;
        }
        let offset = |count: u32| count.saturating_add(from as u32);
        let mut shape =
            shape.with_length(Counts::at_least(if count.min == 0 { 0 } else { offset(count.min) }));
        if count.is_empty() || none && count.min > 0 {
            shape.length = Counts { min: 1, max: 0 };
        } else if all && !none {
            shape = shape.with_length(Counts::at_most(offset(count.max)));
        } else if count.max == 0 && !none {
            shape = shape.with_prefix_of(from);
            for item in shape.prefix[from..].iter_mut().chain([&mut shape.rest]) {
                *item = self.and(*item, !schema);
            }
        } else if !none && count != Counts::ANY && !shape.tallies.contains(&tally) {
            shape.tallies.push(tally);
        }
        Ok(shape)
    }

    fn is_plainly_impossible(&mut self, shape: &ArrayShape) -> Result<bool> {
        if shape.length.is_empty() || shape.unique.is_some() && shape.repeats.is_some() {
            return Ok(true);
        }
        for &item in shape.prefix.iter().chain([&shape.rest]).take(shape.length.min as usize) {
            if self.is_empty(item)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

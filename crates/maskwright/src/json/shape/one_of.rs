//! Exact `oneOf`: each branch, minus every other branch.
//!
//! That is quadratic in the branches. Most large `oneOf`s have a *discriminator*, a property such
//! as `"kind": {"const": "cat"}` whose value, the *tag*, differs between branches. Branches that
//! share no tag cannot overlap, so they need not be subtracted from one another.
//!
//! Invariant: a discriminator only saves work. A branch that it cannot rule out is subtracted.

use foldhash::HashMap;

use super::normalizer::{Normalizer, Result};
use super::set::Shapes;
use crate::json::schema::rules::{Rule, RuleId, Scalar, Schema};
use crate::number::Decimal;

/// With fewer branches, no discriminator is looked for. Not tuned; it affects compile times in the
/// `corpus` benchmark.
const MIN_BRANCHES_TO_INDEX: usize = 4;
/// How far to look through `allOf` and `$ref` for a tag. An untuned guess.
const MAX_TAG_DEPTH: usize = 4;

/// A property, or the value itself, that branches limit to listed scalars.
struct Discriminator<'a> {
    /// The property that holds the tag, or `None` for the value itself.
    key: Option<&'a str>,
    by_branch: Vec<Option<&'a [Scalar<'a>]>>,
    by_tag: HashMap<Scalar<'a>, Vec<usize>>,
    untagged: Vec<usize>,
}

/// Numbers that round alike are one number to some validators.
fn rounded(tag: Scalar<'_>) -> Scalar<'_> {
    match tag {
        Scalar::Number(number) => Scalar::Number(number.rounded().unwrap_or(Decimal::MAX)),
        other => other,
    }
}

impl<'a> Normalizer<'a> {
    pub(super) fn exactly_one(
        &mut self,
        within: &Shapes<'a>,
        branches: &[Schema],
    ) -> Result<Vec<Shapes<'a>>> {
        let discriminator =
            (branches.len() >= MIN_BRANCHES_TO_INDEX).then(|| self.find_discriminator(branches));
        let mut results = Vec::with_capacity(branches.len());
        for (index, &branch) in branches.iter().enumerate() {
            let shapes = self.narrow(within, branch)?;
            if shapes.is_empty() {
                continue;
            }
            let overlapping = discriminator
                .as_ref()
                .and_then(|discriminator| self.overlapping(discriminator, index, &shapes));
            let overlapping = overlapping.unwrap_or_else(|| (0..branches.len()).collect());
            self.spend(overlapping.len() + 1, branch.rule)?;
            let others = overlapping.into_iter().filter(|&other| other != index);
            results.push(self.narrow_by_all(&shapes, others.map(|other| !branches[other]))?);
        }
        Ok(results)
    }

    /// The negation of a `oneOf`: the values that satisfy no branch, or some pair of branches.
    pub(super) fn none_or_several(
        &mut self,
        within: &Shapes<'a>,
        branches: &[Schema],
    ) -> Result<Vec<Shapes<'a>>> {
        let mut results = vec![self.narrow_by_all(within, branches.iter().map(|&branch| !branch))?];
        for (index, &first) in branches.iter().enumerate() {
            let shapes = self.narrow(within, first)?;
            self.spend(index, first.rule)?;
            for &second in &branches[..index] {
                results.extend(Some(self.narrow(&shapes, second)?).filter(|both| !both.is_empty()));
            }
        }
        Ok(results)
    }

    /// The branches that may overlap `shapes`, the values of `branch`. `None` if the tags cannot
    /// tell, as when the tag's key is optional.
    fn overlapping(
        &mut self,
        discriminator: &Discriminator<'a>,
        branch: usize,
        shapes: &Shapes<'a>,
    ) -> Option<Vec<usize>> {
        let own = discriminator.by_branch[branch]?;
        if let Some(key) = discriminator.key {
            let only_objects = shapes.arrays.is_empty() && shapes.scalars().is_empty();
            (only_objects && shapes.objects.iter().all(|object| self.requires(object, key)))
                .then_some(())?;
        }
        let sharing = own.iter().flat_map(|&tag| &discriminator.by_tag[&rounded(tag)]);
        let mut overlapping: Vec<_> = sharing.chain(&discriminator.untagged).copied().collect();
        self.charge(overlapping.len() / 2);
        overlapping.sort_unstable();
        overlapping.dedup();
        Some(overlapping)
    }

    /// Tries the value itself and each property where the first branch has a tag, and picks the one
    /// that leaves the fewest branches overlapping.
    fn find_discriminator(&mut self, branches: &[Schema]) -> Discriminator<'a> {
        // An untuned guess, to bound the work.
        const MAX_CANDIDATES: usize = 8;
        let mut keys = vec![None];
        for id in self.conjuncts(branches[0]) {
            if let Rule::Object(object) = self.rules.get(id) {
                let tagged = object
                    .properties
                    .iter()
                    .filter(|(_, schema)| self.listed(*schema, None).is_some());
                keys.extend(tagged.map(|(name, _)| Some(*name)).take(MAX_CANDIDATES));
            }
        }
        let candidates = keys.into_iter().take(MAX_CANDIDATES).map(|key| {
            let by_branch: Vec<_> =
                branches.iter().map(|&branch| self.listed(branch, key)).collect();
            let mut by_tag = HashMap::<_, Vec<_>>::default();
            for (branch, listed) in by_branch.iter().enumerate() {
                listed
                    .iter()
                    .copied()
                    .flatten()
                    .for_each(|&tag| by_tag.entry(rounded(tag)).or_default().push(branch));
            }
            let untagged =
                (0..branches.len()).filter(|&branch| by_branch[branch].is_none()).collect();
            Discriminator { key, by_branch, by_tag, untagged }
        });
        let overlaps = |discriminator: &Discriminator<'_>| {
            discriminator.untagged.len()
                + discriminator.by_tag.values().map(Vec::len).max().unwrap_or(0)
        };
        candidates.min_by_key(overlaps).expect("the value itself is always a place")
    }

    /// The scalars that the schema limits the value, or its property `key`, to.
    fn listed(&self, schema: Schema, key: Option<&str>) -> Option<&'a [Scalar<'a>]> {
        let lists =
            self.conjuncts(schema).into_iter().filter_map(|id| match (self.rules.get(id), key) {
                (Rule::Scalars(scalars), None) => Some(&scalars[..]),
                (Rule::Object(object), Some(key)) if self.charge(object.properties.len() / 16) => {
                    self.listed(object.properties.iter().find(|(name, _)| *name == key)?.1, None)
                }
                _ => None,
            });
        lists.min_by_key(|scalars| scalars.len()).filter(|scalars| self.charge(3 * scalars.len()))
    }

    /// Some of the rules that hold whenever the schema does.
    pub(super) fn conjuncts(&self, schema: Schema) -> Vec<RuleId> {
        // An untuned guess, to bound the work.
        const MAX_FOUND: usize = 32;
        let (mut found, mut waiting) = (Vec::new(), vec![(schema, 0)]);
        while found.len() < MAX_FOUND
            && let Some((schema, depth)) = waiting.pop()
        {
            match self.rules.get(schema.rule) {
                _ if schema.negated || depth > MAX_TAG_DEPTH => {}
                Rule::All(members) => {
                    waiting.extend(members.iter().take(8).map(|&member| (member, depth + 1)))
                }
                _ => found.push(schema.rule),
            }
        }
        found
    }
}

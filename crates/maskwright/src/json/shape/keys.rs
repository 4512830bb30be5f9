//! What an object shape says about one key: whether it is required, and what its value must
//! satisfy.
//!
//! Keys that no rule names are handled in *regions*. A region is a term that holds each relevant
//! pattern or its negation, so all its keys are treated alike.
//!
//! Invariant: regions are disjoint, and so are the variants of a term.

use std::rc::Rc;

use super::containers::{Claim, ObjectShape};
use super::normalizer::{KeyEntry, KeyIndex, Normalizer, Result};
use super::set::Shapes;
use super::strings::{StringSet, text_steps};
use super::terms::TermId;
use crate::json::schema::rules::{ObjectRule, Rule, RuleId, Schema};

/// Up to this many names are searched linearly, and more get a hash table. Not tuned; it affects
/// compile times in the `corpus` benchmark.
const MAX_UNINDEXED: usize = 12;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Key<'k> {
    Named(&'k str),
    /// Any key that no rule names and that satisfies a term from [`Normalizer::regions`].
    Unnamed(TermId),
}

/// The values of a term that satisfy exactly these of a list of schemas.
#[derive(Clone)]
pub(crate) struct Variant {
    pub(crate) term: TermId,
    /// Indices into that list.
    pub(crate) satisfied: Vec<usize>,
}

impl<'a> Normalizer<'a> {
    pub(crate) fn object_rule(&self, id: RuleId) -> &'a ObjectRule<'a> {
        match self.rules.get(id) {
            Rule::Object(rule) => rule,
            _ => unreachable!("an object shape holds only object rules"),
        }
    }

    pub(super) fn key_entry(&mut self, id: RuleId, name: &str) -> KeyEntry {
        self.lexicon.meter.charge(text_steps(name));
        let ObjectRule { properties, required, .. } = self.object_rule(id);
        if properties.len().max(required.len()) <= MAX_UNINDEXED {
            let schema = properties.iter().find(|(own, _)| *own == name).map(|&(_, schema)| schema);
            return (schema, required.contains(&name));
        }
        let index = self.key_indexes.entry(id).or_insert_with(|| {
            let mut index: KeyIndex<'a> =
                properties.iter().map(|&(name, schema)| (name, (Some(schema), false))).collect();
            required.iter().for_each(|name| index.entry(name).or_default().1 = true);
            index
        });
        index.get(name).copied().unwrap_or_default()
    }

    pub(super) fn requires(&mut self, shape: &ObjectShape<'a>, name: &str) -> bool {
        self.charge(shape.facts.len() / 8);
        shape.facts.iter().any(|fact| fact.required && fact.name == name)
            || shape.rules.iter().any(|&id| self.key_entry(id, name).1)
    }

    /// The keys that must be present. A name may be listed more than once.
    pub(crate) fn required_keys(&self, shape: &ObjectShape<'a>) -> Vec<&'a str> {
        let by_rules = shape.rules.iter().flat_map(|&id| &self.object_rule(id).required).copied();
        by_rules
            .chain(shape.facts.iter().filter(|fact| fact.required).map(|fact| fact.name))
            .collect()
    }

    /// What the key's value must satisfy.
    pub(crate) fn value_of(&mut self, shape: &ObjectShape<'a>, key: Key<'_>) -> Result<TermId> {
        let mut value = TermId::ANYTHING;
        for &id in &shape.rules {
            let rule = self.object_rule(id);
            self.spend(1 + rule.patterns.len() + shape.facts.len() / 8, id)?;
            if !self.key_satisfies(key, rule.names)? {
                return Ok(TermId::NOTHING);
            }
            let declared =
                if let Key::Named(name) = key { self.key_entry(id, name).0 } else { None };
            let mut is_additional = declared.is_none();
            value = self.and(value, declared.unwrap_or(Schema::ANYTHING));
            for &(names, schema) in &rule.patterns {
                // If regex engines disagree on whether the name matches, its value must satisfy
                // both the pattern's schema and `additionalProperties`.
                let is_match = self.key_satisfies(key, names)?;
                is_additional &= !is_match;
                if is_match || !self.key_satisfies(key, !names)? {
                    value = self.and(value, schema);
                }
            }
            if is_additional {
                value = self.and(value, rule.additional);
            }
        }
        let facts =
            shape.facts.iter().filter(|fact| matches!(key, Key::Named(name) if name == fact.name));
        Ok(facts.fold(value, |value, fact| self.and(value, fact.value)))
    }

    /// Whether the claim is about this key.
    pub(crate) fn concerns(&mut self, claim: Claim<'_>, key: Key<'_>) -> Result<bool> {
        match claim {
            Claim::Absent(own) | Claim::Present(own, _) => {
                Ok(matches!(key, Key::Named(name) if name == own))
            }
            Claim::Matching { names, .. } => self.key_satisfies(key, names),
            Claim::Additional { to, .. } => {
                self.spend(1, to)?;
                for &(names, _) in &self.object_rule(to).patterns {
                    if !self.key_satisfies(key, !names)? {
                        return Ok(false);
                    }
                }
                Ok(!matches!(key, Key::Named(name) if self.key_entry(to, name).0.is_some()))
            }
        }
    }

    pub(super) fn key_satisfies(&mut self, key: Key<'_>, names: Schema) -> Result<bool> {
        let names = self.dealias(names);
        match key {
            _ if names == Schema::ANYTHING => Ok(true),
            Key::Unnamed(region) => Ok(self.terms.includes(region, names)),
            Key::Named(name) => {
                if !self.key_sets.contains_key(&names) {
                    let keys =
                        Shapes { strings: Some(Rc::new(StringSet::any())), ..Shapes::default() };
                    let keys = self.narrow(&keys, names)?.strings;
                    self.key_sets.insert(names, keys);
                }
                let Some(keys) = &self.key_sets[&names] else { return Ok(false) };
                self.spend(keys.steps_to_find(name), names.rule)?;
                Ok(keys.contains(name))
            }
        }
    }

    /// Splits all possible keys into sets that the shape's patterns treat alike.
    pub(crate) fn regions(&mut self, shape: &ObjectShape<'a>) -> Result<Vec<TermId>> {
        let patterns = |rule: &'a ObjectRule<'a>| rule.patterns.iter().map(|&(names, _)| names);
        let mut names = TermId::ANYTHING;
        let mut splitters = Vec::new();
        for &id in &shape.rules {
            let rule = self.object_rule(id);
            if rule.additional == Schema::NOTHING && rule.patterns.is_empty() {
                return Ok(Vec::new());
            }
            names = self.and(names, rule.names);
            splitters.extend(patterns(rule));
        }
        for claim in shape.clauses.iter().flat_map(|clause| clause.claims.iter()) {
            match *claim {
                Claim::Matching { names, .. } => splitters.push(names),
                Claim::Additional { to, .. } => splitters.extend(patterns(self.object_rule(to))),
                Claim::Absent(_) | Claim::Present(..) => {}
            }
        }
        let regions = self.split(names, &splitters, |shapes| shapes.strings.is_some())?;
        Ok(regions.into_iter().map(|region| region.term).collect())
    }

    /// Splits a term's values by which of `schemas` they satisfy. No value is in two variants.
    pub(crate) fn variants(&mut self, term: TermId, schemas: &[Schema]) -> Result<Vec<Variant>> {
        self.split(term, schemas, |shapes| !shapes.is_empty())
    }

    fn split(
        &mut self,
        term: TermId,
        schemas: &[Schema],
        is_wanted: fn(&Shapes<'a>) -> bool,
    ) -> Result<Vec<Variant>> {
        // A safety limit, listed in `docs/limits.md`. Each schema can double the variants.
        const MAX_VARIANTS: usize = 1_024;
        let mut variants = vec![Variant { term, satisfied: Vec::new() }];
        for (index, &schema) in schemas.iter().enumerate() {
            let mut finer = Vec::new();
            for Variant { term, satisfied } in variants {
                for (side, is_satisfied) in [(schema, true), (!schema, false)] {
                    let term = self.and(term, side);
                    self.spend(1 + satisfied.len() / 8, schema.rule)?;
                    if is_wanted(&*self.expand(term)?) {
                        let satisfied = satisfied
                            .iter()
                            .copied()
                            .chain(is_satisfied.then_some(index))
                            .collect();
                        finer.push(Variant { term, satisfied });
                    }
                }
            }
            self.within_limit(
                finer.len(),
                MAX_VARIANTS,
                "ways for overlapping schemas to combine",
                schema.rule,
            )?;
            variants = finer;
        }
        Ok(variants)
    }
}

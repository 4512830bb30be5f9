//! Which keys an object names, for `close_objects`.
//!
//! The keys of a shape's own rules are named. So are those of its *mentioned* rules, which describe
//! the same object but need not hold: the condition of an `if` that failed, or another branch of an
//! `anyOf`. The keys of a `not`, or of another branch of a `oneOf`, are not named.
//!
//! Invariant: while rules are being applied, nothing here changes which values a shape holds. So
//! `not`, `oneOf` and `if` keep the specification's meaning. Unnamed keys are left out only when
//! the automaton is built.

use std::rc::Rc;

use foldhash::HashSet;

use super::containers::{Claim, Fact, ObjectShape};
use super::keys::Key;
use super::normalizer::{Normalizer, Result};
use super::set::Shapes;
use super::strings::text_steps;
use crate::json::schema::rules::{Rule, RuleId, Schema, UnnamedKeys};

/// The most branches of an `anyOf` whose keys may be combined. Comparing them takes quadratic time,
/// and a longer list is more likely a union of classes. An untuned guess, which
/// `docs/json-schema.md` states.
const MAX_SIBLINGS: usize = 8;

impl<'a> Normalizer<'a> {
    /// Whether the object names or describes keys, and does not say whether others are wanted. One
    /// that forbids others is closed already.
    pub(crate) fn needs_closing(&self, shape: &ObjectShape<'a>) -> bool {
        let mut rules = shape.rules.iter().map(|&id| self.object_rule(id));
        self.closes_objects
            && rules.clone().all(|rule| {
                rule.unnamed_keys != UnnamedKeys::Wanted
                    && [rule.additional, rule.names] == [Schema::ANYTHING; 2]
            })
            && rules.any(|rule| {
                rule.unnamed_keys == UnnamedKeys::Unwanted
                    || !rule.patterns.is_empty()
                    || rule.named_keys().next().is_some()
            })
    }

    /// Whether the key matches one of the shape's `patternProperties`.
    pub(crate) fn describes(&mut self, shape: &ObjectShape<'a>, key: Key<'_>) -> Result<bool> {
        for &id in &shape.rules {
            for &(names, _) in &self.object_rule(id).patterns {
                if self.key_satisfies(key, names)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The keys that the shape's own and mentioned rules name.
    pub(crate) fn named_keys(&self, shape: &ObjectShape<'a>) -> HashSet<&'a str> {
        let rules = shape.rules.iter().chain(&shape.mentioned);
        let names = rules.flat_map(|&id| self.object_rule(id).named_keys());
        names.inspect(|name| _ = self.charge(text_steps(name))).collect()
    }

    /// For each key that only a mentioned rule names, offers only the values that this rule allows.
    pub(crate) fn declare_mentioned_keys(&mut self, shape: &mut ObjectShape<'a>) {
        if shape.mentioned.is_empty() {
            return;
        }
        let own = shape.rules.iter().flat_map(|&id| self.object_rule(id).named_keys());
        let claims = shape.clauses.iter().flat_map(|clause| clause.claims.iter());
        let claimed = claims.filter_map(|claim| match *claim {
            Claim::Absent(name) | Claim::Present(name, _) => Some(name),
            Claim::Matching { .. } | Claim::Additional { .. } => None,
        });
        let mut known: HashSet<_> =
            own.chain(claimed).chain(shape.facts.iter().map(|fact| fact.name)).collect();
        for &id in &shape.mentioned {
            for name in self.object_rule(id).named_keys().filter(|&name| known.insert(name)) {
                let value = self.key_entry(id, name).0.unwrap_or(Schema::ANYTHING);
                shape.facts.push(Fact { name, value, required: false });
            }
        }
    }

    /// Makes the keys of an `if`'s condition count as named in the objects that fail it too. If the
    /// condition is on `kind`, the `else` branch may still write `kind`.
    pub(super) fn mention_condition(
        &mut self,
        before: &Shapes<'a>,
        condition: Schema,
        failing: &mut Shapes<'a>,
    ) {
        if !self.closes_objects || failing.objects.is_empty() {
            return;
        }
        let mut rules = self.conjuncts(condition);
        rules.retain(|&id| matches!(self.rules.get(id), Rule::Object(_)));
        for shape in failing.objects.iter_mut().filter(|shape| !before.objects.contains(shape)) {
            self.add_mentions(Rc::make_mut(shape), &rules);
        }
    }

    /// Lets each branch of an `anyOf` offer the keys of compatible branches, where they describe
    /// parts of one object, as in "an object with an `email` or a `phone`". This is not done for an
    /// `anyOf` with no `type` or object keywords beside it. That is how a union of classes is
    /// written, and a reader such as Pydantic would drop the other class's keys.
    ///
    /// `negations` are the negated branches, and `branches` is what each branch leaves of `part`.
    pub(super) fn mention_siblings(
        &mut self,
        within: &Shapes<'a>,
        part: &Shapes<'a>,
        negations: &[Schema],
        branches: &mut [Shapes<'a>],
    ) -> Result<()> {
        let [whole] = &part.objects[..] else { return Ok(()) };
        let is_bare = whole.rules.is_empty() && within.strings.is_some();
        if !self.closes_objects || is_bare || branches.len() > MAX_SIBLINGS {
            return Ok(());
        }
        let adds_rules = |shape: &Rc<ObjectShape<'a>>| shape.rules.len() > whole.rules.len();
        let siblings =
            (0..branches.len()).filter(|&it| branches[it].objects.iter().any(adds_rules));
        let siblings: Vec<_> = siblings.collect();
        for &own in &siblings {
            for shape in branches[own].objects.iter_mut().filter(|shape| adds_rules(shape)) {
                for &other in siblings.iter().filter(|&&other| other != own) {
                    let alone = Shapes { objects: vec![shape.clone()], ..Shapes::default() };
                    for both in self.narrow(&alone, !negations[other])?.objects {
                        let added = &both.rules[shape.rules.len()..];
                        self.add_mentions(Rc::make_mut(shape), added);
                    }
                }
            }
        }
        Ok(())
    }

    /// Adds mentioned rules. It skips those that name no new key, so that equal shapes stay equal
    /// and can be merged.
    pub(super) fn add_mentions(&mut self, shape: &mut ObjectShape<'a>, rules: &[RuleId]) {
        if !self.closes_objects {
            return;
        }
        for &id in rules {
            let names_a_new_key = self.object_rule(id).named_keys().any(|name| {
                let mut known = shape.rules.iter().chain(&shape.mentioned);
                known.all(|&known| self.key_entry(known, name) == (None, false))
            });
            if names_a_new_key && !shape.mentioned.contains(&id) {
                shape.mentioned.push(id);
            }
        }
    }
}

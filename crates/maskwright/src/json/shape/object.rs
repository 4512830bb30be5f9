//! Applies the rules about objects.
//!
//! An object can violate a rule in many ways: by any missing required key, or any wrong value. A
//! `oneOf` of n branches negates n - 1 rules for each branch, so a shape for each way would
//! multiply. The ways are kept as one clause instead, such as "`a` is absent, or `b` is not a
//! string", and clauses only add up.
//!
//! Invariant: a stored clause is never empty. One that comes down to a single listed key becomes a
//! [`Fact`].

use std::rc::Rc;

use super::containers::{Claim, Clause, Fact, ObjectShape};
use super::keys::Key;
use super::normalizer::{Normalizer, Result};
use super::set::Shapes;
use crate::json::schema::rules::{ObjectRule, RuleId, Schema};

impl<'a> Normalizer<'a> {
    pub(super) fn narrow_objects(
        &mut self,
        within: &Shapes<'a>,
        schema: Schema,
        rule: &'a ObjectRule<'a>,
    ) -> Result<Shapes<'a>> {
        let mut objects = Vec::new();
        for shape in &within.objects {
            self.spend(shape.rules.len() + shape.facts.len() + shape.clauses.len(), schema.rule)?;
            if shape.rules.contains(&schema.rule) {
                objects.extend((!schema.negated).then(|| shape.clone()));
            } else if schema.negated {
                let pieces = self.violate_object(shape, schema.rule, rule)?;
                if pieces.contains(shape) {
                    objects.push(shape.clone());
                } else {
                    objects.extend(pieces.into_iter().map(Rc::new));
                }
            } else {
                objects.extend(self.satisfy_object(shape, schema.rule, rule)?.map(Rc::new));
            }
        }
        Ok(Shapes { objects, ..within.other_types(schema) })
    }

    fn satisfy_object(
        &mut self,
        shape: &ObjectShape<'a>,
        id: RuleId,
        rule: &'a ObjectRule<'a>,
    ) -> Result<Option<ObjectShape<'a>>> {
        let Some(mut fitted) = shape.with_size(rule.size) else { return Ok(None) };
        self.spend(rule.dependencies.len() * 2, id)?;
        fitted.rules.push(id);
        fitted.clauses.extend(rule.dependencies.iter().map(|&(key, other)| Clause {
            claims: [Claim::Absent(key), Claim::Present(other, Schema::ANYTHING)].into(),
            origin: id,
        }));
        if *shape == ObjectShape::ANY {
            return Ok(Some(fitted));
        }
        // Pruning now keeps later unions from multiplying shapes that are already empty.
        self.spend(rule.properties.len() / 4, id)?;
        let mut at_risk = rule.required.clone();
        if rule.additional == Schema::ANYTHING {
            at_risk.extend(
                rule.properties
                    .iter()
                    .map(|&(name, _)| name)
                    .filter(|name| self.requires(shape, name)),
            );
        } else {
            at_risk.extend(self.required_keys(shape));
        }
        for name in at_risk {
            let value = self.value_of(&fitted, Key::Named(name))?;
            if self.is_empty(value)? {
                return Ok(None);
            }
        }
        Ok(Some(fitted))
    }

    /// Shapes that together cover every way to violate the rule.
    fn violate_object(
        &mut self,
        shape: &ObjectShape<'a>,
        id: RuleId,
        rule: &'a ObjectRule<'a>,
    ) -> Result<Vec<ObjectShape<'a>>> {
        let clause = Clause { claims: Claim::violating(id, rule).collect(), origin: id };
        let mut pieces = Vec::from_iter(self.with_clause(shape.clone(), &clause)?);
        pieces.extend(rule.size.complement().filter_map(|size| shape.with_size(size)));
        for &(key, other) in &rule.dependencies {
            let sole = |claim| Clause { claims: [claim].into(), origin: id };
            if let Some(piece) =
                self.with_clause(shape.clone(), &sole(Claim::Present(key, Schema::ANYTHING)))?
            {
                pieces.extend(self.with_clause(piece, &sole(Claim::Absent(other)))?);
            }
        }
        Ok(pieces)
    }

    /// Simplifies each clause again, now that every rule is known.
    pub(crate) fn simplify_clauses(
        &mut self,
        shape: &ObjectShape<'a>,
    ) -> Result<Option<ObjectShape<'a>>> {
        self.with_clauses(ObjectShape { clauses: Vec::new(), ..shape.clone() }, &shape.clauses)
    }

    pub(super) fn with_clauses(
        &mut self,
        mut shape: ObjectShape<'a>,
        clauses: &[Clause<'a>],
    ) -> Result<Option<ObjectShape<'a>>> {
        for clause in clauses {
            let Some(with_clause) = self.with_clause(shape, clause)? else { return Ok(None) };
            shape = with_clause;
        }
        Ok(Some(shape))
    }

    /// Adds a clause, without the claims that are known to be false. If one is known to be true,
    /// the shape is unchanged. `None` if all are false.
    fn with_clause(
        &mut self,
        mut shape: ObjectShape<'a>,
        clause: &Clause<'a>,
    ) -> Result<Option<ObjectShape<'a>>> {
        let size = shape.clauses.len() + shape.facts.len() + shape.rules.len();
        self.spend(clause.claims.len() + size / 4, clause.origin)?;
        let absent: foldhash::HashSet<_> = (clause.claims.iter())
            .filter_map(|claim| if let Claim::Absent(name) = claim { Some(*name) } else { None })
            .collect();
        // Claims about scalars go first. A discriminator such as `"kind": {"const": "cat"}` usually
        // decides the clause, and is much cheaper to compare than a container.
        let (mut open, mut postponed) = (Vec::new(), Vec::new());
        for &claim in clause.claims.iter() {
            match self.judge(&shape, claim, &absent, false)? {
                Verdict::True => return Ok(Some(shape)),
                Verdict::False => {}
                Verdict::Open(claim) => open.push(claim),
                Verdict::Costly => postponed.push(claim),
            }
        }
        for claim in postponed {
            match self.judge(&shape, claim, &absent, true)? {
                Verdict::True => return Ok(Some(shape)),
                Verdict::Open(claim) => open.push(claim),
                Verdict::False | Verdict::Costly => {}
            }
        }
        match open[..] {
            [] => return Ok(None),
            [Claim::Absent(name)] => {
                shape.facts.push(Fact { name, value: Schema::NOTHING, required: false })
            }
            [Claim::Present(name, value)] => shape.facts.push(Fact { name, value, required: true }),
            [Claim::Absent(name), Claim::Present(same, value)] if name == same => {
                shape.facts.push(Fact { name, value, required: false });
            }
            _ if shape.clauses.iter().any(|known| *known.claims == *open) => {}
            _ => shape.clauses.push(Clause { claims: open.into(), origin: clause.origin }),
        }
        Ok(Some(shape))
    }

    /// Decides one claim of a clause, if the shape allows that. `absent` holds the keys whose
    /// absence also satisfies the clause. Unless `thorough`, values that may be containers are
    /// skipped.
    fn judge(
        &mut self,
        shape: &ObjectShape<'a>,
        claim: Claim<'a>,
        absent: &foldhash::HashSet<&str>,
        thorough: bool,
    ) -> Result<Verdict<'a>> {
        Ok(match claim {
            Claim::Present(_, Schema::NOTHING)
            | Claim::Matching { names: Schema::NOTHING, .. }
            | Claim::Matching { value: Schema::NOTHING, .. }
            | Claim::Additional { value: Schema::NOTHING, .. } => Verdict::False,
            Claim::Absent(name) if self.requires(shape, name) => Verdict::False,
            Claim::Absent(name) => {
                let value = self.value_of(shape, Key::Named(name))?;
                if self.is_empty(value)? { Verdict::True } else { Verdict::Open(claim) }
            }
            Claim::Present(name, schema) => {
                let value = self.value_of(shape, Key::Named(name))?;
                if !thorough
                    && self.try_expand(value)?.is_none_or(|shapes| shapes.container_count() > 0)
                {
                    return Ok(Verdict::Costly);
                }
                let narrowed = self.and(value, schema);
                if self.is_empty(narrowed)? {
                    Verdict::False
                } else if !self.implies(value, schema)? {
                    Verdict::Open(claim)
                } else if absent.contains(name) || self.requires(shape, name) {
                    Verdict::True
                } else {
                    Verdict::Open(Claim::Present(name, Schema::ANYTHING))
                }
            }
            Claim::Matching { value: schema, .. } | Claim::Additional { value: schema, .. } => {
                for name in self.required_keys(shape) {
                    self.spend(1, schema.rule)?;
                    if self.concerns(claim, Key::Named(name))? {
                        let value = self.value_of(shape, Key::Named(name))?;
                        if self.implies(value, schema)? {
                            return Ok(Verdict::True);
                        }
                    }
                }
                Verdict::Open(claim)
            }
        })
    }
}

enum Verdict<'a> {
    True,
    False,
    /// It depends on the object, and simplifies to this claim.
    Open(Claim<'a>),
    /// Skipped, since the value may be a container.
    Costly,
}

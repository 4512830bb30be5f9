//! Converts unions and conditions on objects to conjunctive normal form.
//!
//! Each independent `if` or `anyOf` doubles an object's shapes. Most only require keys or narrow
//! their values, and those can be written as clauses, which add up instead.
//! `{"if": {"required": ["a"]}, "then": {"required": ["b"]}}` is the one clause "`a` is absent, or
//! `b` is present".
//!
//! Invariant: the conversion is exact or is not made. The caller then falls back to shapes.

use std::rc::Rc;

use super::containers::{Claim, Clause, ObjectShape};
use super::normalizer::{Normalizer, Result};
use crate::json::schema::rules::{ObjectRule, Rule, RuleId, Schema};
use crate::util::counts::Counts;

/// Safety limits on the size and depth of one conversion, since it can grow exponentially. They are
/// not tuned.
const MAX_CLAUSES_PER_RULE: usize = 64;
const MAX_CLAIMS: usize = 4_096;
const MAX_DEPTH: usize = 8;

/// An object satisfies these if each has a true claim.
type Clauses<'a> = Vec<Vec<Claim<'a>>>;

/// The state of turning one schema into clauses.
struct Walk {
    visits_left: usize,
    /// The object rules met that are not negated.
    rules: Vec<RuleId>,
}

impl<'a> Normalizer<'a> {
    /// The objects that satisfy the schema. `None` if it cannot be written as a few clauses.
    pub(super) fn narrow_by_clauses(
        &mut self,
        objects: &[Rc<ObjectShape<'a>>],
        schema: Schema,
    ) -> Result<Option<Vec<Rc<ObjectShape<'a>>>>> {
        let mut walk = Walk { visits_left: MAX_CLAUSES_PER_RULE * MAX_DEPTH, rules: Vec::new() };
        let Some(clauses) = self.clauses(schema, MAX_DEPTH, &mut walk) else { return Ok(None) };
        let clauses: Vec<_> = clauses
            .into_iter()
            .map(|claims| Clause { claims: claims.into(), origin: schema.rule })
            .collect();
        let mut narrowed = Vec::new();
        for shape in objects {
            let Some(mut new) = self.with_clauses(ObjectShape::clone(shape), &clauses)? else {
                continue;
            };
            if new != **shape {
                self.add_mentions(&mut new, &walk.rules);
            }
            narrowed.push(Rc::new(new));
        }
        Ok(Some(narrowed))
    }

    fn clauses(&mut self, schema: Schema, depth: usize, walk: &mut Walk) -> Option<Clauses<'a>> {
        let (Schema { rule: id, negated }, depth) = (self.dealias(schema), depth.checked_sub(1)?);
        walk.visits_left = walk.visits_left.checked_sub(1)?;
        let constant = |holds: bool| if holds != negated { Vec::new() } else { vec![Vec::new()] };
        let rule = self.rules.get(id);
        walk.rules.extend((!negated && matches!(rule, Rule::Object(_))).then_some(id));
        let mut part = |schema: Schema| self.clauses(schema, depth, walk);
        let clauses = match *rule {
            Rule::All(ref members) if negated => members
                .iter()
                .try_fold(vec![Vec::new()], |any, &member| either(&any, &part(!member)?))?,
            Rule::All(ref members) => {
                members.iter().map(|&member| part(member)).collect::<Option<Vec<_>>>()?.concat()
            }
            Rule::If { condition, then, otherwise } => [
                either(&part(!condition)?, &part(then.negated_if(negated))?)?,
                either(&part(condition)?, &part(otherwise.negated_if(negated))?)?,
            ]
            .concat(),
            Rule::Object(ref rule) if !is_about_single_keys(rule) => return None,
            Rule::Object(ref rule) if negated => vec![Claim::violating(id, rule).collect()],
            Rule::Object(ref rule)
                if rule.patterns.is_empty()
                    && [rule.additional, rule.names] == [Schema::ANYTHING; 2] =>
            {
                let values = rule
                    .properties
                    .iter()
                    .map(|&(name, value)| vec![Claim::Absent(name), Claim::Present(name, value)]);
                values
                    .chain(
                        rule.required
                            .iter()
                            .map(|name| vec![Claim::Present(name, Schema::ANYTHING)]),
                    )
                    .collect()
            }
            Rule::Object(_) | Rule::One(_) => return None,
            Rule::Types(types) => constant(types.object),
            Rule::Scalars(_) => constant(false),
            _ => constant(true),
        };
        let claims = clauses.iter().map(Vec::len).sum::<usize>();
        (self.charge(clauses.len() + claims / 4)
            && clauses.len() <= MAX_CLAUSES_PER_RULE
            && claims <= MAX_CLAIMS)
            .then_some(clauses)
    }
}

/// Whether the rule says nothing that claims cannot. Every field is named, so that a new one cannot
/// be forgotten here, and then go unenforced.
fn is_about_single_keys(rule: &ObjectRule<'_>) -> bool {
    let ObjectRule {
        size,
        dependencies,
        properties: _,
        required: _,
        patterns: _,
        additional: _,
        names: _,
        unnamed_keys: _,
    } = rule;
    *size == Counts::ANY && dependencies.is_empty()
}

/// The disjunction of two sets of clauses, by distribution. `None` if it is too large.
fn either<'a>(left: &Clauses<'a>, right: &Clauses<'a>) -> Option<Clauses<'a>> {
    let pairs =
        left.iter().flat_map(|left| right.iter().map(move |right| [&left[..], right].concat()));
    let claims = left.iter().chain(right).map(Vec::len).sum::<usize>();
    (left.len() * right.len() <= MAX_CLAUSES_PER_RULE && claims <= MAX_CLAIMS)
        .then(|| pairs.collect())
}

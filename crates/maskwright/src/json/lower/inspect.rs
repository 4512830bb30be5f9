//! For an explanation: finds the alternatives of a schema that no value takes, and prints shapes.
//!
//! An alternative is tested where its subschema is used, since what stands around a subschema can
//! rule it out. For example, in `{"type": "string", "anyOf": [{"enum": ["a", 1]}]}` the `enum` is
//! used in the *context* "a string, by the first branch". The member `1` is dropped because no value
//! satisfies that context and is also 1. Each test is one more node for the ordinary lowering.

use foldhash::{HashMap, HashSet};

use super::{Lowering, Result};
use crate::json::automaton::NodeId;
use crate::json::options::SchemaOptions;
use crate::json::schema::rules::{Rule, Schema};
use crate::json::schema::{Alternative, Rules};
use crate::json::shape::TermId;
use crate::lexeme::Lexicon;
use crate::util::print::Listing;

/// The alternatives of a subschema that has more contexts are taken to be used in one of them.
const MAX_CONTEXTS: usize = 32;
/// Covers the two table entries of a context.
const STEPS_PER_CONTEXT: usize = 32;

/// The alternatives that no offered value takes, though their subschema has such a value.
pub(crate) fn dropped<'s, 'a>(
    rules: &Rules<'_>,
    lexicon: &Lexicon,
    options: &SchemaOptions,
    alternatives: &'s [Alternative<'a>],
) -> Result<Vec<&'s Alternative<'a>>> {
    let (mut lowering, _) = Lowering::new(rules, lexicon, options, None);
    (lowering.unpruned, _) = lowering.solve()?;
    let contexts = lowering.contexts(rules)?;
    // Each with its contexts, and whether one of those has been seen to hold a value.
    let mut unseen = Vec::new();
    for alternative in alternatives {
        let owner = lowering.shapes.and(TermId::ANYTHING, alternative.owner);
        let contexts = contexts.get(&owner).filter(|all| all.len() <= MAX_CONTEXTS);
        unseen.extend(contexts.map(|contexts| (alternative, contexts, false)));
    }
    // Nearly every alternative is taken in its first context, which spares testing the others.
    for (skipped, taken) in [(0, 1), (1, MAX_CONTEXTS)] {
        let mut tests: Vec<Vec<[NodeId; 2]>> = Vec::new();
        for (alternative, contexts, _) in &unseen {
            let test = |&context: &TermId| {
                let narrowed = lowering.shapes.and(context, alternative.condition);
                [context, narrowed].map(|term| lowering.node(term))
            };
            tests.push(contexts.iter().skip(skipped).take(taken).map(test).collect());
        }
        let (found, mut tests) = (lowering.solve()?, tests.into_iter());
        lowering.unpruned = found.0;
        unseen.retain_mut(|(_, _, has_value)| {
            let tests = tests.next().unwrap_or_default();
            *has_value |= tests.iter().any(|&[context, _]| found.1.is_usable(context));
            !tests.iter().any(|&[_, narrowed]| found.1.is_usable(narrowed))
        });
    }
    Ok(unseen.into_iter().filter_map(|(it, _, has_value)| has_value.then_some(it)).collect())
}

/// Adds the conjunction of rules that each node stands for, and the shapes that it comes to.
pub(crate) fn list_shapes(
    rules: &Rules<'_>,
    lexicon: &Lexicon,
    options: &SchemaOptions,
    listing: &mut Listing,
) -> Result<()> {
    let (mut lowering, _) = Lowering::new(rules, lexicon, options, None);
    lowering.solve()?;
    let Lowering { mut shapes, terms, .. } = lowering;
    let lines = terms.into_iter().skip(1).filter_map(|(term, _)| {
        let (schemas, expanded) =
            (Vec::from_iter(shapes.schemas_of(term)), shapes.expand(term).ok()?);
        Some(std::fmt::from_fn(move |f| write!(f, "{term:?} = {schemas:?} = {expanded}")))
    });
    listing.section("Shapes", lines);
    Ok(())
}

impl Lowering<'_> {
    /// For each schema that is applied to some value, by the term that holds only it: the terms of
    /// those values, narrowed to the branches that lead to the schema.
    fn contexts(&mut self, rules: &Rules<'_>) -> Result<HashMap<TermId, Vec<TermId>>> {
        let shapes = &mut self.shapes;
        let mut waiting: Vec<(TermId, Schema)> = (self.terms.iter().rev())
            .flat_map(|&(term, _)| shapes.schemas_of(term).map(move |schema| (term, schema)))
            .collect();
        let (mut contexts, mut seen) = (HashMap::<_, Vec<_>>::default(), HashSet::default());
        while let Some((context, schema)) = waiting.pop() {
            shapes.spend(STEPS_PER_CONTEXT, schema.rule)?;
            if context == TermId::NOTHING || !seen.insert((context, schema)) {
                continue;
            }
            let known = contexts.entry(shapes.and(TermId::ANYTHING, schema)).or_default();
            if known.len() <= MAX_CONTEXTS && !known.contains(&context) {
                known.push(context);
            }
            let mut branch = |conditions: &[Schema], schema| {
                let narrowed = conditions.iter().fold(context, |term, &it| shapes.and(term, it));
                (narrowed, schema)
            };
            match (rules.get(schema.rule), schema.negated) {
                (Rule::All(members), false) => {
                    waiting.extend(members.iter().map(|&it| (context, it)))
                }
                // An `anyOf` is the negation of "all of the branches fail".
                (Rule::All(members), true) => {
                    waiting.extend(members.iter().map(|&it| branch(&[!it], !it)))
                }
                (Rule::One(members), false) => {
                    waiting.extend(members.iter().map(|&it| branch(&[it], it)))
                }
                (&Rule::If { condition, then, otherwise }, false) => {
                    waiting.extend([branch(&[condition], then), branch(&[!condition], otherwise)]);
                }
                _ => {}
            }
        }
        Ok(contexts)
    }
}

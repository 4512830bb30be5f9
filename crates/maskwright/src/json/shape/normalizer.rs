//! Narrows a set of values by one rule after another. This file dispatches on the kind of rule, and
//! the other files of `shape` each handle one kind.
//!
//! Invariants:
//! - The result of narrowing is a subset of its input.
//! - `is_empty` and `implies` only prune. They answer false when they cannot tell, as inside a
//!   recursive schema, and false must always be safe.

use std::rc::Rc;

use foldhash::HashMap;

use super::set::Shapes;
use super::strings::StringSet;
use super::terms::{TermId, Terms};
use crate::error::{CompileError, CompileErrorKind};
use crate::json::schema::Rules;
use crate::json::schema::rules::{Rule, RuleId, Schema};
use crate::lexeme::Lexicon;
use crate::regular::Language;

/// The compile work in one step of this module. An estimate; check it with the `limits` example.
const WORK_PER_STEP: usize = 3;
/// A safety limit on the array and object shapes of one value, listed in `docs/limits.md`.
const MAX_ALTERNATIVES: usize = 20_000;
/// Unions become clauses only once a value has this many object shapes, since clauses need a search
/// at each key. Not tuned; it affects compile and step times in the `corpus` benchmark.
const MIN_SHAPES_FOR_CLAUSES: usize = 8;
/// A safety limit for the stack: how deeply `allOf`, `anyOf` and the like may nest around one
/// value.
const MAX_DEPTH: usize = 320;
/// A safety limit for the stack. Beyond this depth, items and properties are not expanded just to
/// prune.
const MAX_PRUNING_DEPTH: usize = 64;

pub(super) type Result<T> = std::result::Result<T, CompileError>;

/// What a rule says of one key: its schema in `properties`, and whether it is `required`.
pub(super) type KeyEntry = (Option<Schema>, bool);
pub(super) type KeyIndex<'a> = HashMap<&'a str, KeyEntry>;

pub(crate) struct Normalizer<'a> {
    pub(super) rules: &'a Rules<'a>,
    pub(super) lexicon: &'a Lexicon,
    pub(super) closes_objects: bool,
    pub(super) terms: Terms,
    pub(super) patterns: HashMap<Schema, Language>,
    pub(super) key_indexes: HashMap<RuleId, KeyIndex<'a>>,
    /// The strings that satisfy each schema that is applied to keys.
    pub(super) key_sets: HashMap<Schema, Option<Rc<StringSet<'a>>>>,
    /// By term.
    expansions: Vec<Expansion<'a>>,
    any: Rc<Shapes<'a>>,
    depth: usize,
}

#[derive(Clone, Default)]
enum Expansion<'a> {
    #[default]
    Waiting,
    Running,
    Done(Rc<Shapes<'a>>),
}

impl<'a> Normalizer<'a> {
    pub(crate) fn new(rules: &'a Rules<'a>, lexicon: &'a Lexicon, closes_objects: bool) -> Self {
        let any = Rc::new(Shapes::any());
        Self {
            rules,
            lexicon,
            closes_objects,
            terms: Terms::new(),
            patterns: HashMap::default(),
            key_indexes: HashMap::default(),
            key_sets: HashMap::default(),
            expansions: vec![Expansion::Done(any.clone()), Expansion::Done(Rc::default())],
            any,
            depth: 0,
        }
    }

    pub(crate) fn error(&self, at: RuleId, kind: impl Into<CompileErrorKind>) -> CompileError {
        CompileError::new(self.rules.locate(at), kind.into())
    }

    pub(crate) fn within_limit(
        &self,
        count: usize,
        limit: usize,
        what: &'static str,
        at: RuleId,
    ) -> Result<()> {
        if count <= limit {
            Ok(())
        } else {
            Err(self.error(at, CompileErrorKind::over_fixed_limit(what, limit)))
        }
    }

    /// Counts work, and refuses the schema once there has been too much.
    pub(crate) fn spend(&self, steps: usize, at: RuleId) -> Result<()> {
        let work = steps.saturating_mul(WORK_PER_STEP);
        self.lexicon.meter.spend(work).map_err(|error| self.error(at, error))
    }

    /// Counts work where no error can be returned, and says whether to go on. If that exceeds the
    /// limit, the next [`Self::spend`] fails.
    pub(crate) fn charge(&self, steps: usize) -> bool {
        self.lexicon.meter.spend(steps.saturating_mul(WORK_PER_STEP)).is_ok()
    }

    /// The schemas that a term is the conjunction of, the last first.
    pub(crate) fn schemas_of(&self, term: TermId) -> impl Iterator<Item = Schema> {
        self.terms.steps(term).map(|(_, schema)| schema)
    }

    pub(crate) fn root_rule(&self) -> RuleId {
        self.rules.root().rule
    }

    /// The rule that errors about a term point to.
    pub(crate) fn origin(&self, term: TermId) -> RuleId {
        self.terms.steps(term).last().map_or(self.root_rule(), |(_, schema)| schema.rule)
    }

    pub(crate) fn and(&mut self, term: TermId, schema: Schema) -> TermId {
        self.charge(self.terms.steps(term).count() / 8);
        let schema = self.dealias(schema);
        self.terms.and(term, schema)
    }

    /// Follows references to what they name.
    pub(super) fn dealias(&mut self, mut schema: Schema) -> Schema {
        while let Rule::All(members) = self.rules.get(schema.rule)
            && let [only] = members[..]
        {
            schema = only.negated_if(schema.negated);
            self.charge(1);
        }
        schema
    }

    /// The values that satisfy a term. It starts from the longest prefix of the term that has been
    /// expanded already.
    pub(crate) fn expand(&mut self, term: TermId) -> Result<Rc<Shapes<'a>>> {
        let mut shapes = self.any.clone();
        let mut to_apply = Vec::new();
        for (step, schema) in self.terms.steps(term) {
            if let Some(Expansion::Done(known)) = self.expansions.get(step.index()) {
                shapes = known.clone();
                break;
            }
            to_apply.push((step, schema));
        }
        self.expansions.resize(self.expansions.len().max(term.index() + 1), Expansion::Waiting);
        to_apply.iter().for_each(|(step, _)| self.expansions[step.index()] = Expansion::Running);
        for (step, schema) in to_apply.into_iter().rev() {
            shapes = Rc::new(self.apply(&shapes, schema)?);
            self.expansions[step.index()] = Expansion::Done(shapes.clone());
        }
        Ok(shapes)
    }

    /// Like [`Self::expand`], but `None` if the term is being expanded already, or the stack is
    /// deep.
    pub(super) fn try_expand(&mut self, term: TermId) -> Result<Option<Rc<Shapes<'a>>>> {
        match self.expansions.get(term.index()) {
            Some(Expansion::Done(shapes)) => Ok(Some(shapes.clone())),
            Some(Expansion::Running) => Ok(None),
            _ if self.depth > MAX_PRUNING_DEPTH => Ok(None),
            _ => self.expand(term).map(Some),
        }
    }

    /// Whether the term is known to have no value.
    pub(crate) fn is_empty(&mut self, term: TermId) -> Result<bool> {
        Ok(self.try_expand(term)?.is_some_and(|shapes| shapes.is_empty()))
    }

    /// Whether every value offered for the term is known to satisfy the schema.
    pub(super) fn implies(&mut self, term: TermId, schema: Schema) -> Result<bool> {
        let narrower = self.and(term, schema);
        if narrower == term {
            return Ok(true);
        }
        let Some(shapes) = self.try_expand(term)? else { return Ok(false) };
        self.spend(shapes.weight() / 8, schema.rule)?;
        Ok(self.try_expand(narrower)?.is_some_and(|narrower| narrower == shapes))
    }

    /// The values of `within` that satisfy the schema.
    pub(super) fn narrow(&mut self, within: &Shapes<'a>, schema: Schema) -> Result<Shapes<'a>> {
        let schema = self.dealias(schema);
        if *within == *self.any {
            let term = self.terms.and(TermId::ANYTHING, schema);
            if let Some(shapes) = self.try_expand(term)? {
                self.spend(1 + shapes.container_count() / 4, schema.rule)?;
                return Ok(Shapes::clone(&shapes));
            }
        }
        self.apply(within, schema)
    }

    fn apply(&mut self, within: &Shapes<'a>, schema: Schema) -> Result<Shapes<'a>> {
        if within.is_empty() {
            return Ok(Shapes::default());
        }
        self.spend(6 + within.container_count(), schema.rule)?;
        self.depth += 1;
        self.within_limit(self.depth, MAX_DEPTH, "schemas nested around one value", schema.rule)?;
        let shapes = match self.rules.get(schema.rule) {
            Rule::All(members) if !schema.negated => {
                self.narrow_by_all(within, members.iter().copied())?
            }
            Rule::All(_) | Rule::One(_) | Rule::If { .. } => {
                self.narrow_by_choice(within, schema)?
            }
            Rule::Array(rule) => self.narrow_arrays(within, schema, rule)?,
            Rule::Object(rule) => self.narrow_objects(within, schema, rule)?,
            _ => self.narrow_scalars(within, schema)?,
        };
        self.depth -= 1;
        self.within_limit(
            shapes.container_count(),
            MAX_ALTERNATIVES,
            "alternatives for one value",
            schema.rule,
        )?;
        Ok(shapes)
    }

    pub(super) fn narrow_by_all(
        &mut self,
        within: &Shapes<'a>,
        schemas: impl IntoIterator<Item = Schema>,
    ) -> Result<Shapes<'a>> {
        let mut schemas = schemas.into_iter();
        let Some(first) = schemas.next() else { return Ok(within.clone()) };
        let first = self.narrow(within, first)?;
        schemas.try_fold(first, |shapes, schema| self.narrow(&shapes, schema))
    }

    /// Applies an `anyOf`, `oneOf` or `if`. Each container shape is narrowed on its own, so that if
    /// one branch allows all of it, the other branches' pieces of it can be dropped.
    fn narrow_by_choice(&mut self, within: &Shapes<'a>, schema: Schema) -> Result<Shapes<'a>> {
        if within.objects.len() >= MIN_SHAPES_FOR_CLAUSES
            && let Some(objects) = self.narrow_by_clauses(&within.objects, schema)?
        {
            return Ok(Shapes {
                objects,
                ..self.narrow(&Shapes { objects: Vec::new(), ..within.clone() }, schema)?
            });
        }
        let mut results = Vec::new();
        for part in within.split() {
            let branches = match *self.rules.get(schema.rule) {
                Rule::If { condition, then, otherwise } => {
                    let [then, otherwise] =
                        [then, otherwise].map(|it| it.negated_if(schema.negated));
                    let if_true = self.narrow_by_all(&part, [condition, then])?;
                    let mut if_false = self.narrow_by_all(&part, [!condition, otherwise])?;
                    self.mention_condition(&part, condition, &mut if_false);
                    vec![if_true, if_false]
                }
                Rule::One(ref members) if schema.negated => self.none_or_several(&part, members)?,
                Rule::One(ref members) => self.exactly_one(&part, members)?,
                Rule::All(ref members) => {
                    let branches = members.iter().map(|&member| self.narrow(&part, !member));
                    let mut branches = branches.collect::<Result<Vec<_>>>()?;
                    self.mention_siblings(within, &part, members, &mut branches)?;
                    branches
                }
                _ => unreachable!("only these rules have branches"),
            };
            self.spend(branches.iter().map(Shapes::weight).sum(), schema.rule)?;
            results.push(part.union_of_parts(&branches));
        }
        Ok(if results.len() == 1 { results.remove(0) } else { within.union_of_parts(&results) })
    }
}

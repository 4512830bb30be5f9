//! Rewrites `unevaluatedProperties` and `unevaluatedItems` into plain rules.
//!
//! Which properties a subschema *evaluates* depends on which of its branches pass. Each combination
//! is a *case*, and within one case the keyword is an ordinary `additionalProperties` or `items`.
//! With `"if": C, "then": {"properties": {"a": {}}}, "unevaluatedProperties": false`, one case is
//! "C holds, and only `a` and C's own properties are allowed". The other is "C fails, and no key is
//! allowed".
//!
//! Invariant: exactly one case applies to a value that passes the subschema's other keywords. Any
//! other value fails the subschema anyway, so the rewriting is exact under negation too.

use std::collections::BTreeSet;
use std::mem;

use foldhash::HashMap;

use super::dialect::Draft;
use super::document::Kind;
use super::node::Node;
use super::reader::{Reader, Site, SiteKey};
use super::rules::{ArrayRule, ObjectRule, Rule, Schema};
use crate::error::{CompileError, CompileErrorKind};

/// A safety limit on the cases of one keyword. Each `anyOf` branch can double them.
const MAX_CASES: usize = 1024;

/// A safety limit for the stack: how deep to look through applicators and references.
const MAX_DEPTH: usize = 64;

/// The compile work for one name or condition. An estimate; check it with the `limits` example.
const WORK_PER_PART: usize = 12;

/// Some of an object's properties, or of an array's items.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evaluated<'a> {
    Everything,
    Property(&'a str),
    PropertiesMatching(Schema),
    FirstItems(usize),
    ItemsMatching(Schema),
}

/// What is evaluated when all of the conditions hold.
#[derive(Clone, Default)]
struct Case<'a> {
    conditions: Vec<Schema>,
    evaluated: BTreeSet<Evaluated<'a>>,
}

/// Exactly one of these applies to a value that passes their subschema.
type Cases<'a> = Vec<Case<'a>>;

impl<'a> Case<'a> {
    fn when(condition: Schema) -> Self {
        Self { conditions: vec![condition], ..Self::default() }
    }

    fn covers(&self, other: &Self) -> bool {
        self.evaluated.contains(&Evaluated::Everything)
            || self.evaluated.is_superset(&other.evaluated)
    }

    fn add(&mut self, other: &Self) {
        self.conditions.extend(&other.conditions);
        self.evaluated.extend(&other.evaluated);
    }

    fn size(&self) -> usize {
        let text = self.evaluated.iter().map(|part| match part {
            Evaluated::Property(name) => text_work(name),
            _ => 1,
        });
        1 + self.conditions.len() + text.sum::<usize>()
    }
}

impl<'a> Reader<'a> {
    /// A placeholder for the keyword's rule, which has to wait until everything else is read.
    pub(super) fn unevaluated_keyword(
        &mut self,
        site: Site<'a>,
        keyword: Node<'a>,
    ) -> Result<Schema, CompileError> {
        if self.subschema(site, keyword)? == Schema::ANYTHING {
            return Ok(Schema::ANYTHING);
        }
        let placeholder = self.table.placeholder(keyword);
        self.unevaluated.push((keyword, site, placeholder));
        Ok(placeholder)
    }

    pub(super) fn rewrite_unevaluated(&mut self) -> Result<(), CompileError> {
        for (keyword, site, placeholder) in mem::take(&mut self.unevaluated) {
            let known = HashMap::default();
            let mut rewriter = Rewriter { reader: self, keyword, known, depth: 0 };
            let schema = rewriter.rewrite(site)?;
            self.table.fill(placeholder, schema);
        }
        Ok(())
    }
}

struct Rewriter<'r, 'a> {
    reader: &'r mut Reader<'a>,
    keyword: Node<'a>,
    /// `None` while a subschema's cases are being found.
    known: HashMap<SiteKey<'a>, Option<Cases<'a>>>,
    depth: usize,
}

impl<'a> Rewriter<'_, 'a> {
    fn rewrite(&mut self, site: Site<'a>) -> Result<Schema, CompileError> {
        let rest = self.reader.subschema(site, self.keyword)?;
        let mut options = Vec::new();
        for Case { mut conditions, evaluated } in self.cases(site)? {
            conditions.push(self.apply_beyond(&evaluated, rest)?);
            options.push(self.reader.table.add(Rule::All(conditions), self.keyword));
        }
        Ok(self.reader.table.any_of(options, self.keyword))
    }

    /// Applies `rest` to whatever is not `evaluated`.
    fn apply_beyond(
        &mut self,
        evaluated: &BTreeSet<Evaluated<'a>>,
        rest: Schema,
    ) -> Result<Schema, CompileError> {
        let mut object = ObjectRule { additional: rest, ..ObjectRule::ANY };
        let (mut skipped, mut item_options) = (0, vec![rest]);
        for &part in evaluated {
            match part {
                Evaluated::Everything => return Ok(Schema::ANYTHING),
                Evaluated::Property(name) => object.properties.push((name, Schema::ANYTHING)),
                Evaluated::PropertiesMatching(names) => {
                    object.patterns.push((names, Schema::ANYTHING))
                }
                Evaluated::FirstItems(count) => skipped = skipped.max(count),
                Evaluated::ItemsMatching(schema) => item_options.push(schema),
            }
        }
        self.spend(skipped)?;
        let rule = if self.is_for_properties() {
            Rule::Object(object)
        } else {
            let rest = self.reader.table.any_of(item_options, self.keyword);
            Rule::Array(ArrayRule {
                prefix: vec![Schema::ANYTHING; skipped],
                rest,
                ..ArrayRule::ANY
            })
        };
        Ok(self.reader.table.add(rule, self.keyword))
    }

    fn cases(&mut self, site: Site<'a>) -> Result<Cases<'a>, CompileError> {
        let cases = match self.known.get(&site.key()) {
            Some(Some(cases)) => cases.clone(),
            Some(None) => {
                return Err(site.subschema.node.error(CompileErrorKind::CircularReference));
            }
            None if self.depth == MAX_DEPTH => {
                return Err(self
                    .keyword
                    .over_limit("nested applicators and references", MAX_DEPTH));
            }
            None => {
                self.known.insert(site.key(), None);
                self.depth += 1;
                let cases = self.find_cases(site)?;
                self.depth -= 1;
                self.known.insert(site.key(), Some(cases.clone()));
                cases
            }
        };
        self.spend(
            site.subschema.node.children().len() + cases.iter().map(Case::size).sum::<usize>(),
        )?;
        Ok(cases)
    }

    fn find_cases(&mut self, site: Site<'a>) -> Result<Cases<'a>, CompileError> {
        let mut cases = vec![Case { evaluated: self.own(site)?, ..Case::default() }];
        if cases[0].evaluated.contains(&Evaluated::Everything) {
            return Ok(cases);
        }
        let mut factors = Vec::new();
        for value in site.subschema.keywords() {
            self.spend(value.children().len())?;
            self.add_factors(site, value, &mut factors)?;
        }
        // Factors with a single case go first. What they evaluate can make a later split
        // unnecessary.
        factors.sort_by_key(Vec::len);
        for factor in factors {
            cases = self.product(cases, &factor)?;
        }
        Ok(cases)
    }

    /// What the subschema's own keywords evaluate.
    fn own(&mut self, site: Site<'a>) -> Result<BTreeSet<Evaluated<'a>>, CompileError> {
        let mut evaluated = BTreeSet::new();
        let keyword = self.keyword;
        for value in site.subschema.keywords().filter(|&value| value != keyword) {
            let is_open_tuple = || {
                value.kind() == Kind::Array && site.subschema.keyword("additionalItems").is_none()
            };
            match (self.is_for_properties(), value.key()) {
                (true, "properties") => {
                    evaluated
                        .extend(value.children().map(|member| Evaluated::Property(member.key())));
                }
                (true, "patternProperties") => evaluated.extend(value.children().map(|member| {
                    let names = Rule::Pattern(member.key(), site.subschema.dialect.of_patterns());
                    Evaluated::PropertiesMatching(self.reader.table.add(names, member))
                })),
                (false, name) if name == "prefixItems" || name == "items" && is_open_tuple() => {
                    evaluated.insert(Evaluated::FirstItems(value.children().len()));
                }
                (false, "contains") if site.subschema.dialect.draft >= Draft::V2020 => {
                    evaluated.insert(Evaluated::ItemsMatching(self.reader.subschema(site, value)?));
                }
                (true, "additionalProperties" | "unevaluatedProperties")
                | (false, "items" | "unevaluatedItems") => {
                    return Ok([Evaluated::Everything].into());
                }
                _ => {}
            }
        }
        Ok(evaluated)
    }

    /// Adds a *factor* for each independent choice that an applicator makes: the list of that
    /// choice's cases. The subschema's cases are the product of its factors.
    fn add_factors(
        &mut self,
        site: Site<'a>,
        value: Node<'a>,
        factors: &mut Vec<Cases<'a>>,
    ) -> Result<(), CompileError> {
        match value.key() {
            "$ref" | "$dynamicRef" | "$recursiveRef" => {
                self.spend(text_work(value.string()?))?;
                if let Some(target) = self.reader.target(site, value)? {
                    factors.push(self.cases(target)?);
                }
            }
            "allOf" => {
                for member in value.children() {
                    factors.push(self.cases_of(site, member)?);
                }
            }
            "anyOf" => {
                for branch in value.children() {
                    let passes = self.reader.subschema(site, branch)?;
                    factors.push(self.optional(passes, site, branch)?);
                }
            }
            "dependencies" | "dependentSchemas" if self.is_for_properties() => {
                for member in value.children().filter(|member| member.kind() == Kind::Object) {
                    let present = self.reader.presence(member);
                    factors.push(self.optional(present, site, member)?);
                }
            }
            "oneOf" => {
                let mut cases = Vec::new();
                for branch in value.children() {
                    let passes = self.reader.subschema(site, branch)?;
                    cases.extend(self.given(passes, site, Some(branch))?);
                }
                factors.push(cases);
            }
            "if" => {
                let passes = self.reader.subschema(site, value)?;
                let then = self.given(passes, site, site.subschema.keyword("then"))?;
                let condition = self.cases_of(site, value)?;
                let mut cases = self.product(then, &condition)?;
                cases.extend(self.given(!passes, site, site.subschema.keyword("else"))?);
                factors.push(cases);
            }
            _ => {}
        }
        Ok(())
    }

    fn cases_of(&mut self, parent: Site<'a>, node: Node<'a>) -> Result<Cases<'a>, CompileError> {
        let site = self.reader.child(parent, node)?;
        self.cases(site)
    }

    /// The cases in which `condition` holds, and with it the subschema `node`.
    fn given(
        &mut self,
        condition: Schema,
        parent: Site<'a>,
        node: Option<Node<'a>>,
    ) -> Result<Cases<'a>, CompileError> {
        let cases = vec![Case::when(condition)];
        let Some(node) = node else { return Ok(cases) };
        let inner = self.cases_of(parent, node)?;
        self.product(cases, &inner)
    }

    /// The cases of a subschema that counts only if `condition` holds.
    fn optional(
        &mut self,
        condition: Schema,
        parent: Site<'a>,
        node: Node<'a>,
    ) -> Result<Cases<'a>, CompileError> {
        let mut cases = self.given(condition, parent, Some(node))?;
        cases.push(Case::when(!condition));
        Ok(cases)
    }

    /// Splits each case by `factor`, unless that would add nothing to what it evaluates.
    fn product(
        &mut self,
        cases: Cases<'a>,
        factor: &[Case<'a>],
    ) -> Result<Cases<'a>, CompileError> {
        let factor_size: usize = factor.iter().map(Case::size).sum();
        let mut product = Vec::new();
        for mut case in cases {
            self.spend(factor_size)?;
            if let Some((last, others)) = factor.split_last()
                && !factor.iter().all(|other| case.covers(other))
            {
                self.spend(case.size().saturating_mul(others.len()))?;
                for other in others {
                    let mut split = case.clone();
                    split.add(other);
                    product.push(split);
                }
                case.add(last);
            }
            product.push(case);
            if product.len() > MAX_CASES {
                return Err(self
                    .keyword
                    .over_limit("combinations of branches that pass", MAX_CASES));
            }
        }
        Ok(product)
    }

    fn spend(&self, parts: usize) -> Result<(), CompileError> {
        self.keyword.spend(parts.saturating_mul(WORK_PER_PART), self.reader.meter)
    }

    fn is_for_properties(&self) -> bool {
        self.keyword.key() == "unevaluatedProperties"
    }
}

/// The steps that comparing or hashing a text counts for.
fn text_work(text: &str) -> usize {
    1 + text.len() / 64
}

//! The table of rules.
//!
//! Invariants:
//! - Equal rules share one id, and rules that are always or never true become `Schema::ANYTHING` or
//!   `Schema::NOTHING`.
//! - A rule refers only to earlier ones, except for a *placeholder*, which is filled in later to
//!   close a recursive reference.
//! - In the finished table, every cycle passes through an item or a property.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::node::Node;
use super::rules::{ArrayRule, ObjectRule, Rule, RuleId, Schema, Types, UnnamedKeys};
use crate::error::{CompileError, CompileErrorKind, Location};
use crate::util::counts::Counts;

/// A schema's finished rules.
pub(crate) struct Rules<'a> {
    root: Schema,
    rules: Vec<Rule<'a>>,
    origins: Vec<Node<'a>>,
}

impl<'a> Rules<'a> {
    pub(crate) fn root(&self) -> Schema {
        self.root
    }

    pub(crate) fn len(&self) -> usize {
        self.rules.len()
    }

    pub(crate) fn get(&self, id: RuleId) -> &Rule<'a> {
        &self.rules[id.index()]
    }

    /// The first keyword or subschema that gave this rule. The first call scans the whole document,
    /// so it is not for hot paths.
    pub(crate) fn locate(&self, id: RuleId) -> Location {
        self.origins[id.index()].location()
    }

    /// The `position`th of the rules that `id` applies to the same value, and not to an item or
    /// property.
    fn operand(&self, id: RuleId, position: usize) -> Option<RuleId> {
        match *self.get(id) {
            Rule::All(ref members) | Rule::One(ref members) => Some(members.get(position)?.rule),
            Rule::If { condition, then, otherwise } => {
                Some([condition, then, otherwise].get(position)?.rule)
            }
            _ => None,
        }
    }
}

pub(super) struct Table<'a> {
    rules: Rules<'a>,
    by_content: HashTable<(u64, RuleId)>,
    hasher: RandomState,
    /// In ascending order.
    placeholders: Vec<RuleId>,
}

impl<'a> Table<'a> {
    pub(super) fn new(root: Node<'a>, capacity: usize) -> Self {
        let mut table = Self {
            rules: Rules {
                root: Schema::ANYTHING,
                rules: Vec::with_capacity(capacity),
                origins: Vec::with_capacity(capacity),
            },
            by_content: HashTable::with_capacity(capacity),
            hasher: RandomState::default(),
            placeholders: Vec::new(),
        };
        table.push(Rule::All(Vec::new()), root);
        table
    }

    pub(super) fn add(&mut self, mut rule: Rule<'a>, origin: Node<'a>) -> Schema {
        if let Some(schema) = simplify(&mut rule) {
            return schema;
        }
        let hash = self.hasher.hash_one(&rule);
        let same = |&(other, id): &(u64, RuleId)| other == hash && *self.rules.get(id) == rule;
        match self.by_content.entry(hash, same, |&(hash, _)| hash) {
            Entry::Occupied(entry) => Schema { rule: entry.get().1, negated: false },
            Entry::Vacant(entry) => {
                entry.insert((hash, RuleId::new(self.rules.len())));
                self.push(rule, origin)
            }
        }
    }

    pub(super) fn any_of(&mut self, members: Vec<Schema>, origin: Node<'a>) -> Schema {
        !self.add(Rule::All(members.into_iter().map(|member| !member).collect()), origin)
    }

    /// Reserves an id for a schema that has not been read yet. See [`Self::fill`].
    pub(super) fn placeholder(&mut self, origin: Node<'a>) -> Schema {
        let placeholder = self.push(Rule::All(Vec::new()), origin);
        self.placeholders.push(placeholder.rule);
        placeholder
    }

    pub(super) fn fill(&mut self, placeholder: Schema, target: Schema) {
        debug_assert!(self.placeholders.binary_search(&placeholder.rule).is_ok());
        self.rules.rules[placeholder.rule.index()] = Rule::All(vec![target]);
    }

    pub(super) fn finish(self, root: Schema) -> Result<Rules<'a>, CompileError> {
        match self.placeholder_on_a_cycle() {
            Some(id) => {
                Err(CompileError::new(self.rules.locate(id), CompileErrorKind::CircularReference))
            }
            None => Ok(Rules { root, ..self.rules }),
        }
    }

    fn push(&mut self, rule: Rule<'a>, origin: Node<'a>) -> Schema {
        self.rules.rules.push(rule);
        self.rules.origins.push(origin);
        Schema { rule: RuleId::new(self.rules.len() - 1), negated: false }
    }

    /// Looks depth first for a cycle that never enters an item or property, as in `{"$ref": "#"}`.
    /// Every cycle has a placeholder on it, so the search starts only from those.
    fn placeholder_on_a_cycle(&self) -> Option<RuleId> {
        #[derive(Clone, Copy)]
        enum Visit {
            NotYet,
            OnPath,
            Done,
        }

        let mut visits = vec![Visit::NotYet; self.rules.len()];
        let mut path = Vec::new();
        for &start in &self.placeholders {
            path.push((start, 0));
            while let Some((id, position)) = path.last_mut() {
                visits[id.index()] = Visit::OnPath;
                let Some(next) = self.rules.operand(*id, *position) else {
                    visits[id.index()] = Visit::Done;
                    path.pop();
                    continue;
                };
                *position += 1;
                match visits[next.index()] {
                    Visit::NotYet => path.push((next, 0)),
                    Visit::OnPath => {
                        let mut cycle = path.iter().map(|&(id, _)| id).skip_while(|&id| id != next);
                        return cycle.find(|id| self.placeholders.binary_search(id).is_ok());
                    }
                    Visit::Done => {}
                }
            }
        }
        None
    }
}

/// Drops the parts of a rule that have no effect. If what is left equals an existing schema,
/// returns that.
fn simplify(rule: &mut Rule<'_>) -> Option<Schema> {
    let is_vacuous = match rule {
        Rule::All(members) if members.contains(&Schema::NOTHING) => return Some(Schema::NOTHING),
        Rule::All(members) => return sole_member(members, Schema::ANYTHING),
        Rule::One(members) => return sole_member(members, Schema::NOTHING),
        Rule::If { condition: Schema::NOTHING, otherwise, .. } => return Some(*otherwise),
        Rule::If { condition, then, otherwise } => {
            return (*condition == Schema::ANYTHING || then == otherwise).then_some(*then);
        }
        Rule::Scalars(scalars) => return scalars.is_empty().then_some(Schema::NOTHING),
        Rule::Types(types) if *types == Types::default() => return Some(Schema::NOTHING),
        Rule::Types(Types { null, boolean, integer: _, number, string, array, object }) => {
            *null && *boolean && *number && *string && *array && *object
        }
        Rule::Length(counts) => *counts == Counts::ANY,
        Rule::Array(array) => {
            array.contains.take_if(|(_, counts)| *counts == Counts::ANY);
            while array.prefix.pop_if(|last| *last == array.rest).is_some() {}
            *array == ArrayRule::ANY
        }
        Rule::Object(object) => *object == ObjectRule::ANY,
        _ => false,
    };
    is_vacuous.then_some(Schema::ANYTHING)
}

fn sole_member(members: &mut Vec<Schema>, neutral: Schema) -> Option<Schema> {
    members.retain(|&member| member != neutral);
    match members[..] {
        [] => Some(neutral),
        [member] => Some(member),
        _ => None,
    }
}

impl ArrayRule {
    pub(super) const ANY: Self = Self {
        prefix: Vec::new(),
        rest: Schema::ANYTHING,
        length: Counts::ANY,
        unique: false,
        contains: None,
    };
}

impl ObjectRule<'_> {
    pub(super) const ANY: Self = Self {
        properties: Vec::new(),
        required: Vec::new(),
        patterns: Vec::new(),
        additional: Schema::ANYTHING,
        names: Schema::ANYTHING,
        size: Counts::ANY,
        dependencies: Vec::new(),
        unnamed_keys: UnnamedKeys::Unmentioned,
    };
}

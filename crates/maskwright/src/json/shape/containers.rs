//! Array shapes and object shapes. Each is a conjunction: a value must meet all of its fields.

use std::rc::Rc;

use super::terms::TermId;
use crate::json::schema::rules::{ObjectRule, RuleId, Schema};
use crate::util::counts::Counts;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ArrayShape {
    pub(crate) prefix: Vec<TermId>,
    pub(crate) rest: TermId,
    pub(crate) length: Counts,
    /// If all items must differ, the rule that says so.
    pub(crate) unique: Option<RuleId>,
    /// If two items must be equal, the negated `uniqueItems` rule that says so.
    pub(crate) repeats: Option<RuleId>,
    pub(crate) tallies: Vec<Tally>,
}

/// Bounds on how many items, from position `from` on, satisfy a schema. It comes from `contains`,
/// or from a negated `items`, which needs at least one item that fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tally {
    pub(crate) from: usize,
    pub(crate) schema: Schema,
    pub(crate) count: Counts,
}

impl ArrayShape {
    pub(super) const ANY: Self = Self {
        prefix: Vec::new(),
        rest: TermId::ANYTHING,
        length: Counts::ANY,
        unique: None,
        repeats: None,
        tallies: Vec::new(),
    };

    pub(crate) fn item(&self, position: usize) -> TermId {
        self.prefix.get(position).copied().unwrap_or(self.rest)
    }

    pub(super) fn with_length(mut self, length: Counts) -> Self {
        self.length = self.length.intersect(length);
        self
    }

    pub(super) fn with_prefix_of(mut self, length: usize) -> Self {
        self.prefix.resize(self.prefix.len().max(length), self.rest);
        self
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ObjectShape<'a> {
    /// The [`ObjectRule`]s that hold, in the order in which they declare keys.
    pub(crate) rules: Vec<RuleId>,
    pub(crate) facts: Vec<Fact<'a>>,
    pub(crate) clauses: Vec<Clause<'a>>,
    pub(crate) size: Counts,
    /// Further rules whose keys count as named, though the rules need not hold. See `naming`.
    pub(super) mentioned: Vec<RuleId>,
}

/// A constraint on one key: what is left of a clause that has come down to that key alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fact<'a> {
    pub(crate) name: &'a str,
    pub(super) value: Schema,
    pub(super) required: bool,
}

/// A disjunction: at least one of the claims is true.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Clause<'a> {
    pub(crate) claims: Rc<[Claim<'a>]>,
    pub(crate) origin: RuleId,
}

/// A statement about an object's keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Claim<'a> {
    Absent(&'a str),
    /// The key is present, and its value satisfies the schema.
    Present(&'a str, Schema),
    /// Some key that satisfies `names` is present, and its value satisfies `value`.
    Matching {
        names: Schema,
        value: Schema,
    },
    /// Some key outside the `properties` and `patternProperties` of rule `to` is present, and its
    /// value satisfies `value`.
    Additional {
        to: RuleId,
        value: Schema,
    },
}

impl<'a> Claim<'a> {
    /// The ways to violate a rule through a key or its value. Sizes and dependencies are not among
    /// them.
    pub(super) fn violating(id: RuleId, rule: &'a ObjectRule<'a>) -> impl Iterator<Item = Self> {
        let missing = rule.required.iter().map(|name| Self::Absent(name));
        let wrong = rule.properties.iter().map(|&(name, value)| Self::Present(name, !value));
        let unfit =
            rule.patterns.iter().map(|&(names, value)| Self::Matching { names, value: !value });
        let others = [
            Self::Additional { to: id, value: !rule.additional },
            Self::Matching { names: !rule.names, value: Schema::ANYTHING },
        ];
        missing.chain(wrong).chain(unfit).chain(others)
    }
}

impl<'a> ObjectShape<'a> {
    pub(super) const ANY: Self = Self {
        rules: Vec::new(),
        facts: Vec::new(),
        clauses: Vec::new(),
        size: Counts::ANY,
        mentioned: Vec::new(),
    };

    pub(super) fn with_size(&self, size: Counts) -> Option<Self> {
        let size = self.size.intersect(size);
        (!size.is_empty()).then(|| Self { size, ..self.clone() })
    }
}

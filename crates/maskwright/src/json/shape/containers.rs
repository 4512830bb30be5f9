//! Containers.

use std::rc::Rc;

use super::terms::TermId;
use crate::json::schema::rules::{ObjectRule, RuleId, Schema};
use crate::util::counts::Counts;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ArrayShape {
    pub(crate) prefix: Vec<TermId>,
    pub(crate) rest: TermId,
    pub(crate) length: Counts,
    /// The rule that asks for all items to differ.
    pub(crate) unique: Option<RuleId>,
    /// The negated rule that asks for two to be equal.
    pub(crate) repeats: Option<RuleId>,
    pub(crate) tallies: Vec<Tally>,
}

/// How many of the items from some position on satisfy a schema.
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

/// What is known of one key beyond the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fact<'a> {
    pub(crate) name: &'a str,
    pub(super) value: Schema,
    pub(super) required: bool,
}

/// At least one of the claims is true.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Clause<'a> {
    pub(crate) claims: Rc<[Claim<'a>]>,
    pub(crate) origin: RuleId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Claim<'a> {
    Absent(&'a str),
    /// The key is there, with such a value.
    Present(&'a str, Schema),
    /// Some key that satisfies `names` is there, with such a value.
    Matching {
        names: Schema,
        value: Schema,
    },
    /// Some key that is additional to the rule is there, with such a value.
    Additional {
        to: RuleId,
        value: Schema,
    },
}

impl<'a> Claim<'a> {
    /// The ways to break a rule by a key or its value. Sizes and dependencies are not among them.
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

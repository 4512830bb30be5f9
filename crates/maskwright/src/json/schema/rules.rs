//! A schema with drafts, references and annotations resolved away: a graph of plain rules.
//!
//! `{"type": "integer", "minimum": 1}` becomes `All([Types(integer), Minimum(1)])`.
//!
//! Invariant: a rule about one JSON type holds for every value of another type, as keywords do.
//! `Minimum(1)` accepts `"abc"`, so its negation accepts only numbers.

use std::ops::Not;

use crate::number::Decimal;
use crate::regular::{Format, regex};
use crate::util::counts::Counts;
use crate::util::id::id;

id! {
    /// A position in the table of rules.
    RuleId
}

/// A rule or its negation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Schema {
    pub(crate) rule: RuleId,
    pub(crate) negated: bool,
}

impl Schema {
    /// Rule 0 is always the empty [`Rule::All`].
    pub(crate) const ANYTHING: Self = Self { rule: RuleId::new(0), negated: false };
    pub(crate) const NOTHING: Self = Self { rule: RuleId::new(0), negated: true };

    pub(crate) fn negated_if(self, negate: bool) -> Self {
        Self { negated: self.negated != negate, ..self }
    }
}

impl Not for Schema {
    type Output = Self;

    fn not(self) -> Self {
        Self { negated: !self.negated, ..self }
    }
}

/// One constraint. Text is borrowed from the schema's documents.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rule<'a> {
    /// Every member holds. Their keys are declared in this order. `anyOf` is written as the
    /// negation of an `All` of negated members, and a recursive reference as an `All` of its target
    /// alone.
    All(Vec<Schema>),
    /// Exactly one member holds.
    One(Vec<Schema>),
    If {
        condition: Schema,
        then: Schema,
        otherwise: Schema,
    },
    Types(Types),
    /// The value is one of these. Arrays and objects in an `enum` become rules of their own.
    Scalars(Vec<Scalar<'a>>),
    Minimum {
        bound: Decimal,
        exclusive: bool,
    },
    Maximum {
        bound: Decimal,
        exclusive: bool,
    },
    /// The step is positive.
    MultipleOf(Decimal),
    /// The length of a string, in code points.
    Length(Counts),
    /// Source text, not yet parsed.
    Pattern(&'a str, regex::Dialect),
    Format(Format),
    Array(ArrayRule),
    Object(ObjectRule<'a>),
}

/// The types that `type` admits. `integer` adds nothing when `number` is set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Types {
    pub(crate) null: bool,
    pub(crate) boolean: bool,
    pub(crate) integer: bool,
    pub(crate) number: bool,
    pub(crate) string: bool,
    pub(crate) array: bool,
    pub(crate) object: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scalar<'a> {
    Null,
    Boolean(bool),
    Number(Decimal),
    String(&'a str),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ArrayRule {
    pub(crate) prefix: Vec<Schema>,
    /// For each item after the prefix.
    pub(crate) rest: Schema,
    pub(crate) length: Counts,
    pub(crate) unique: bool,
    /// How many items must match a schema.
    pub(crate) contains: Option<(Schema, Counts)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ObjectRule<'a> {
    /// In declared order, with no name twice.
    pub(crate) properties: Vec<(&'a str, Schema)>,
    pub(crate) required: Vec<&'a str>,
    /// `patternProperties`, as `(names, value)`. The value of a key that satisfies `names`, which
    /// is a [`Rule::Pattern`], satisfies `value`.
    pub(crate) patterns: Vec<(Schema, Schema)>,
    /// For keys that neither `properties` nor `patterns` covers.
    pub(crate) additional: Schema,
    /// Every key, as a string, satisfies this.
    pub(crate) names: Schema,
    pub(crate) size: Counts,
    /// `(key, other)`: when `key` is present, so is `other`.
    pub(crate) dependencies: Vec<(&'a str, &'a str)>,
    /// Affects which keys are offered, and never which are valid.
    pub(crate) unnamed_keys: UnnamedKeys,
}

/// What a schema's author has said of keys that the schema does not name. It is recorded only
/// under `close_objects`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum UnnamedKeys {
    Unmentioned,
    /// `additionalProperties` or `unevaluatedProperties` is there, and is not `false`.
    Wanted,
    /// The root of a tool's arguments has `properties`, even an empty one.
    Unwanted,
}

impl<'a> ObjectRule<'a> {
    /// The keys that the rule names, except those that it forbids. A name may be listed more than
    /// once.
    pub(crate) fn named_keys(&self) -> impl Iterator<Item = &'a str> {
        let allowed = self.properties.iter().filter(|(_, value)| *value != Schema::NOTHING);
        let dependent = self.dependencies.iter().flat_map(|&(key, other)| [key, other]);
        allowed.map(|&(name, _)| name).chain(self.required.iter().copied()).chain(dependent)
    }
}

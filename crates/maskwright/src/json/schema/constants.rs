//! Rules for `const` and `enum`.
//!
//! Scalars are listed in one rule. An array or object becomes the ordinary rules that allow only
//! it: `{"a": 1}` is an object that requires `a`, with the value 1, and allows no other key.

use std::hash::Hash;

use foldhash::{HashSet, HashSetExt};

use super::document::Kind;
use super::node::{Children, Node};
use super::rules::{ArrayRule, ObjectRule, Rule, Scalar, Schema, Types};
use super::table::Table;
use crate::util::counts::Counts;

impl<'a> Table<'a> {
    pub(super) fn enumeration(&mut self, values: Children<'a>, origin: Node<'a>) -> Schema {
        let mut scalars = Vec::with_capacity(values.len());
        let mut options = Vec::new();
        for value in values {
            match scalar(value) {
                Some(scalar) => scalars.push(scalar),
                None => options.push(self.constant(value)),
            }
        }
        options.push(self.add(Rule::Scalars(distinct(scalars)), origin));
        self.any_of(distinct(options), origin)
    }

    pub(super) fn constant(&mut self, value: Node<'a>) -> Schema {
        if let Some(scalar) = scalar(value) {
            return self.add(Rule::Scalars(vec![scalar]), value);
        }
        let mut children = Vec::with_capacity(value.children().len());
        for child in value.children() {
            children.push(self.constant(child));
        }
        self.container(value, children)
    }

    /// `rule`, for values of the given types only.
    pub(super) fn typed(&mut self, rule: Rule<'a>, types: Types, origin: Node<'a>) -> Schema {
        let members = vec![self.add(Rule::Types(types), origin), self.add(rule, origin)];
        self.add(Rule::All(members), origin)
    }

    /// An array or object with the keys or length of `value`, and with these `children`.
    fn container(&mut self, value: Node<'a>, children: Vec<Schema>) -> Schema {
        if value.kind() == Kind::Array {
            let length = Counts { min: children.len() as u32, max: children.len() as u32 };
            let rule =
                ArrayRule { prefix: children, rest: Schema::NOTHING, length, ..ArrayRule::ANY };
            return self.typed(Rule::Array(rule), Types { array: true, ..Types::default() }, value);
        }
        let rule = ObjectRule {
            properties: value.children().map(Node::key).zip(children).collect(),
            required: value.children().map(Node::key).collect(),
            additional: Schema::NOTHING,
            ..ObjectRule::ANY
        };
        self.typed(Rule::Object(rule), Types { object: true, ..Types::default() }, value)
    }
}

fn scalar(value: Node<'_>) -> Option<Scalar<'_>> {
    match value.kind() {
        Kind::Null => Some(Scalar::Null),
        Kind::False => Some(Scalar::Boolean(false)),
        Kind::True => Some(Scalar::Boolean(true)),
        Kind::Number => value.as_number().map(Scalar::Number),
        Kind::String => value.as_str().map(Scalar::String),
        Kind::Array | Kind::Object => None,
    }
}

/// Keeps the first of equal items.
pub(super) fn distinct<T: Copy + Eq + Hash>(mut items: Vec<T>) -> Vec<T> {
    if items.len() > 1 {
        let mut seen = HashSet::with_capacity(items.len());
        items.retain(|&item| seen.insert(item));
    }
    items
}

//! Judges a value by rules in the plainest way, so that tests can assert on verdicts.

use crate::json::schema::Rules;
use crate::json::schema::document::{Document, Kind};
use crate::json::schema::node::Node;
use crate::json::schema::rules::{ArrayRule, ObjectRule, Rule, Scalar, Schema};
use crate::number::Decimal;

pub(super) fn accepts(rules: &Rules<'_>, json: &str) -> bool {
    holds(
        rules,
        rules.root(),
        Node::root(&Document::parse(json, None, &Default::default()).unwrap()),
    )
}

/// Every string has every format here.
fn holds(rules: &Rules<'_>, schema: Schema, value: Node<'_>) -> bool {
    let passes = |schema: &Schema| holds(rules, *schema, value);
    let (number, string) = (value.as_number(), value.as_str());
    let verdict = match rules.get(schema.rule) {
        Rule::All(members) => members.iter().all(passes),
        Rule::One(members) => members.iter().filter(|member| passes(member)).count() == 1,
        Rule::If { condition, then, otherwise } => {
            passes(if passes(condition) { then } else { otherwise })
        }
        Rule::Types(types) => match value.kind() {
            Kind::Null => types.null,
            Kind::False | Kind::True => types.boolean,
            Kind::Number => types.number || types.integer && number.unwrap().exponent() >= 0,
            Kind::String => types.string,
            Kind::Array => types.array,
            Kind::Object => types.object,
        },
        Rule::Scalars(scalars) => scalars.iter().any(|scalar| match *scalar {
            Scalar::Null => value.kind() == Kind::Null,
            Scalar::Boolean(on) => value.kind() == if on { Kind::True } else { Kind::False },
            Scalar::Number(other) => number == Some(other),
            Scalar::String(other) => string == Some(other),
        }),
        Rule::Minimum { bound, exclusive } => {
            number.is_none_or(|number| number > *bound || !exclusive && number == *bound)
        }
        Rule::Maximum { bound, exclusive } => {
            number.is_none_or(|number| number < *bound || !exclusive && number == *bound)
        }
        Rule::MultipleOf(step) => number.is_none_or(|number| is_multiple(number, *step)),
        Rule::Length(counts) => {
            string.is_none_or(|text| counts.contains(text.chars().count() as u32))
        }
        Rule::Pattern(pattern, _) => string.is_none_or(|text| {
            let regex = regress::Regex::with_flags(pattern, "u").or(regress::Regex::new(pattern));
            regex.unwrap().find(text).is_some()
        }),
        Rule::Format(_) => true,
        Rule::Array(rule) => value.kind() != Kind::Array || array_holds(rules, rule, value),
        Rule::Object(rule) => value.kind() != Kind::Object || object_holds(rules, rule, value),
    };
    verdict != schema.negated
}

fn array_holds(rules: &Rules<'_>, rule: &ArrayRule, array: Node<'_>) -> bool {
    let items: Vec<_> = array.children().collect();
    let matching = |schema| items.iter().filter(|&&item| holds(rules, schema, item)).count() as u32;
    rule.length.contains(items.len() as u32)
        && rule.contains.is_none_or(|(schema, counts)| counts.contains(matching(schema)))
        && items.iter().enumerate().all(|(index, &item)| {
            holds(rules, *rule.prefix.get(index).unwrap_or(&rule.rest), item)
                && !(rule.unique && items[..index].iter().any(|&other| equal(item, other)))
        })
}

fn object_holds(rules: &Rules<'_>, rule: &ObjectRule<'_>, object: Node<'_>) -> bool {
    let has = |key| object.get(key).is_some();
    rule.size.contains(object.children().len() as u32)
        && rule.required.iter().all(|key| has(key))
        && rule.dependencies.iter().all(|(key, other)| !has(key) || has(other))
        && object.children().all(|member| {
            let key = Document::parse(
                &serde_json::to_string(member.key()).unwrap(),
                None,
                &Default::default(),
            )
            .unwrap();
            let named = |schema| holds(rules, schema, Node::root(&key));
            let declared = rule.properties.iter().filter(|(name, _)| *name == member.key());
            let matched = rule.patterns.iter().filter(|(names, _)| named(*names));
            let mut schemas: Vec<_> =
                declared.map(|pair| pair.1).chain(matched.map(|pair| pair.1)).collect();
            if schemas.is_empty() {
                schemas.push(rule.additional);
            }
            named(rule.names) && schemas.iter().all(|&schema| holds(rules, schema, member))
        })
}

fn equal(left: Node<'_>, right: Node<'_>) -> bool {
    let summary = |node: Node<'_>| (node.kind(), node.as_number(), node.children().len());
    summary(left) == summary(right)
        && left.as_str() == right.as_str()
        && left.children().zip(right.children()).all(|(child, opposite)| match left.kind() {
            Kind::Object => right.get(child.key()).is_some_and(|other| equal(child, other)),
            _ => equal(child, opposite),
        })
}

fn is_multiple(number: Decimal, step: Decimal) -> bool {
    let shifts = step.exponent()..number.exponent();
    let remainder =
        shifts.fold(number.digits() % step.digits(), |rest, _| rest * 10 % step.digits());
    number == Decimal::ZERO || number.exponent() >= step.exponent() && remainder == 0
}

//! Keywords that the validator only approximates: it rounds numbers to `f64`, and translates
//! patterns into a dialect whose `\b` is not ECMA-262's.

use bigdecimal::{BigDecimal, Zero};
use jsonschema::paths::Location;
use jsonschema::{Keyword, ValidationError};
use serde_json::{Map, Value};

use super::literals;

type Siblings = Map<String, Value>;
type Compiled<'a> = Result<Box<dyn for<'i> Keyword<'i>>, ValidationError<'a>>;

struct Predicate<F>(F);

impl<'i, F: Fn(&Value) -> bool + Send + Sync> Keyword<'i> for Predicate<F> {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.0(instance) { Ok(()) } else { Err(ValidationError::custom("not met")) }
    }

    fn is_valid(&self, instance: &'i Value) -> bool {
        self.0(instance)
    }
}

pub(super) fn pattern<'a>(_: &'a Siblings, source: &'a Value, _: Location) -> Compiled<'a> {
    let source = source.as_str().ok_or_else(|| ValidationError::custom("expected a string"))?;
    // Real schemas lean on Annex B's looser syntax, which the `u` flag turns off. Without
    // the flag `\p{L}` would be four literal characters, so a mix of the two gets no verdict.
    let needs_flag = [r"\p{", r"\P{", r"\u{"].iter().any(|escape| source.contains(escape));
    let regex = regress::Regex::with_flags(source, "u")
        .or_else(|error| if needs_flag { Err(error) } else { regress::Regex::new(source) })
        .map_err(|error| ValidationError::custom(error.to_string()))?;
    Ok(Box::new(Predicate(move |instance: &Value| {
        instance.as_str().is_none_or(|text| regex.find(text).is_some())
    })))
}

pub(super) fn enumeration<'a>(_: &'a Siblings, members: &'a Value, _: Location) -> Compiled<'a> {
    let members = members.as_array().ok_or_else(|| ValidationError::custom("expected an array"))?;
    let members = members.clone();
    Ok(Box::new(Predicate(move |instance: &Value| {
        members.iter().any(|member| equals(instance, member))
    })))
}

/// An integer in a schema keeps all its digits, so an instance is held to them all.
fn equals(instance: &Value, member: &Value) -> bool {
    match (instance, member) {
        (Value::Number(number), Value::Number(member)) if member.is_f64() => {
            number.as_f64() == member.as_f64()
        }
        (_, Value::Number(member)) => literals::number(instance)
            .is_some_and(|number| decimal(&number) == decimal(&member.to_string())),
        (Value::Array(items), Value::Array(others)) => {
            items.len() == others.len() && items.iter().zip(others).all(|(a, b)| equals(a, b))
        }
        (Value::Object(entries), Value::Object(others)) => {
            let agrees = |(key, a): (&String, _)| others.get(key).is_some_and(|b| equals(a, b));
            entries.len() == others.len() && entries.iter().all(agrees)
        }
        _ => instance == member,
    }
}

pub(super) fn multiple_of<'a>(_: &'a Siblings, step: &'a Value, _: Location) -> Compiled<'a> {
    compare(step, |number, step| (number % step).is_zero())
}

pub(super) fn minimum<'a>(siblings: &'a Siblings, bound: &'a Value, _: Location) -> Compiled<'a> {
    let exclusive = siblings.get("exclusiveMinimum") == Some(&Value::Bool(true));
    compare(bound, if exclusive { BigDecimal::gt } else { BigDecimal::ge })
}

pub(super) fn maximum<'a>(siblings: &'a Siblings, bound: &'a Value, _: Location) -> Compiled<'a> {
    let exclusive = siblings.get("exclusiveMaximum") == Some(&Value::Bool(true));
    compare(bound, if exclusive { BigDecimal::lt } else { BigDecimal::le })
}

pub(super) fn exclusive_minimum<'a>(
    _: &'a Siblings,
    bound: &'a Value,
    _: Location,
) -> Compiled<'a> {
    compare(bound, BigDecimal::gt)
}

pub(super) fn exclusive_maximum<'a>(
    _: &'a Siblings,
    bound: &'a Value,
    _: Location,
) -> Compiled<'a> {
    compare(bound, BigDecimal::lt)
}

/// Compares numbers, exactly as written, with `operand`. Draft 4's boolean flags are no operand,
/// and demand nothing by themselves.
fn compare<'a>(operand: &Value, holds: fn(&BigDecimal, &BigDecimal) -> bool) -> Compiled<'a> {
    let operand = operand.as_number().map(|number| decimal(&number.to_string()));
    Ok(Box::new(Predicate(move |instance: &Value| {
        let pair = literals::number(instance).zip(operand.as_ref());
        pair.is_none_or(|(number, operand)| holds(&decimal(&number), operand))
    })))
}

fn decimal(number: &str) -> BigDecimal {
    number.parse().expect("a JSON number is a decimal")
}

//! A well-formed schema's masks equal the oracle's, and it allows just what the judge does.
//!
//! Each byte of an input picks a keyword or its value, so a small change makes a similar schema.
#![no_main]

use fastrand::Rng;
use maskwright::{KeyOrder, SchemaOptions, Vocabulary};
use maskwright_fuzz::{SMALL, compile, walk_course};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::feed_bytes;
use maskwright_tests::generate::{Layout, any_value, likely_value, spell};
use maskwright_tests::judge::Judge;
use maskwright_tests::walk::Course;
use serde_json::{Map, Value, json};

const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];
const KEYS: [&str; 4] = ["a", "b", "ab", "x1"];
const PATTERNS: [&str; 5] = ["^a", "b$", "^[ab]{1,2}$", r"\d", "^.$"];
const NUMBERS: [f64; 8] = [0.5, 1.0, 2.0, 3.0, 0.1, 10.0, 0.0, -1.5];
const BOUNDS: [&str; 4] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
const COUNTS: [&str; 8] = [
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minContains",
    "maxContains",
    "minProperties",
    "maxProperties",
];
const OF_ONE_SCHEMA: [&str; 10] = [
    "not",
    "if",
    "then",
    "else",
    "items",
    "contains",
    "additionalProperties",
    "propertyNames",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const OF_SCHEMAS: [&str; 4] = ["allOf", "anyOf", "oneOf", "prefixItems"];

/// The input, followed by zeros.
struct Choices<'a>(std::slice::Iter<'a, u8>);

impl Choices<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.0.next().map_or(0, |&byte| usize::from(byte) % count)
    }

    fn pick<T: Copy>(&mut self, pool: &[T]) -> T {
        pool[self.below(pool.len())]
    }

    fn value(&mut self) -> Value {
        any_value(&mut Rng::with_seed(self.below(256) as u64), 1)
    }

    fn schema(&mut self, depth: usize) -> Value {
        match self.below(6) {
            5 => false.into(),
            count => Map::from_iter((0..count).map(|_| self.keyword(depth))).into(),
        }
    }

    fn keyword(&mut self, depth: usize) -> (String, Value) {
        let inner = depth.saturating_sub(1);
        let (name, value) = match self.below(if depth == 0 { 10 } else { 18 }) {
            0 => ("type", self.pick(&TYPES).into()),
            1 => ("enum", json!([self.value(), self.value()])),
            2 => (self.pick(&BOUNDS), self.pick(&NUMBERS).into()),
            3 => ("multipleOf", self.pick(&NUMBERS[..6]).into()),
            4 => (self.pick(&COUNTS), self.below(4).into()),
            5 => ("pattern", self.pick(&PATTERNS).into()),
            6 => ("uniqueItems", true.into()),
            7 => ("required", json!([self.pick(&KEYS)])),
            8 => ("dependentRequired", json!({self.pick(&KEYS): [self.pick(&KEYS)]})),
            9 => ("$ref", "#".into()),
            10..13 => (self.pick(&OF_ONE_SCHEMA), self.schema(inner)),
            13..15 => (self.pick(&OF_SCHEMAS), json!([self.schema(inner), self.schema(inner)])),
            15 => ("patternProperties", json!({self.pick(&PATTERNS): self.schema(inner)})),
            16 => ("dependentSchemas", json!({self.pick(&KEYS): self.schema(inner)})),
            _ => (
                "properties",
                json!({"a": self.schema(inner), self.pick(&KEYS): self.schema(inner)}),
            ),
        };
        (name.into(), value)
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let schema = Choices(input.iter()).schema(3);
    let (text, options) = (schema.to_string(), SchemaOptions::default().key_order(KeyOrder::Any));
    let constraint = Constraint::JsonSchema(text.clone());
    let Some(grammar) = compile(&SMALL, &constraint, &options) else { return };
    let judge = Judge::new(&text, &options).unwrap();
    if let Some(output) = walk_course(&SMALL, Course::new(&grammar, &text)) {
        assert_eq!(
            judge.check(&output.text),
            Ok(()),
            "{} under {text}",
            output.text.escape_ascii()
        );
    }

    let by_bytes = compile(&Vocabulary::bytes(), &constraint, &options).unwrap();
    let rng = &mut Rng::with_seed(0);
    for _ in 0..8 {
        let value = spell(&likely_value(&schema, rng), Layout::Compact, rng);
        let mut matcher = by_bytes.matcher();
        let is_accepted = feed_bytes(&mut matcher, &value) && matcher.can_stop();
        assert_eq!(is_accepted, judge.check(value.as_bytes()).is_ok(), "{value} under {text}");
    }
});

//! Values that are often valid, and often nearly so.

use fastrand::Rng;
use serde_json::{Map, Value};

use super::pools::{self, FORMATS, NAMES, NUMBERS, STRINGS, TYPES};

/// A value of any type, nested up to `depth` deep.
pub fn any_value(rng: &mut Rng, depth: usize) -> Value {
    Guess { root: &Value::Null, rng }.value(&Value::Null, depth)
}

/// A value that follows some of what `schema` asks, and leaves the rest to chance.
pub fn likely_value(schema: &Value, rng: &mut Rng) -> Value {
    Guess { root: schema, rng }.value(schema, 3)
}

struct Guess<'a, 'r> {
    root: &'a Value,
    rng: &'r mut Rng,
}

impl<'a> Guess<'a, '_> {
    fn value(&mut self, schema: &'a Value, depth: usize) -> Value {
        let mut guides = Vec::new();
        self.gather(schema, &mut guides);
        if let Some(constant) = self.consult(&guides, "const") {
            return constant.clone();
        }
        if let Some(members) = self.consult(&guides, "enum") {
            return self.one_of(members).clone();
        }
        let named = self.consult(&guides, "type").and_then(|types| self.one_of(types).as_str());
        let any = if depth > 0 && self.rng.bool() { &TYPES[5..] } else { &TYPES[..5] };
        match named.unwrap_or_else(|| self.draw(any)) {
            "boolean" => self.rng.bool().into(),
            "integer" | "number" => pools::number(self.draw(NUMBERS)),
            "string" => self.string(&guides).into(),
            "array" => self.array(&guides, depth),
            "object" => self.object(&guides, depth),
            _ => Value::Null,
        }
    }

    /// Collects `schema` and most of the subschemas that apply to the same value, negated ones
    /// included: a value that meets those is a near miss.
    fn gather(&mut self, schema: &'a Value, guides: &mut Vec<&'a Value>) {
        guides.push(schema);
        let target =
            schema["$ref"].as_str().and_then(|uri| self.root.pointer(uri.strip_prefix('#')?));
        let branches = ["allOf", "anyOf", "oneOf"].map(|keyword| schema[keyword].as_array());
        let singles = ["not", "if", "then", "else"].map(|keyword| schema.get(keyword));
        let nested = branches.into_iter().flatten().flatten().chain(singles.into_iter().flatten());
        for nested in nested.chain(target) {
            if self.rng.u8(..4) > 0 {
                self.gather(nested, guides);
            }
        }
    }

    /// The value of `keyword` in one of the `guides`. One time in eight it is ignored.
    fn consult(&mut self, guides: &[&'a Value], keyword: &str) -> Option<&'a Value> {
        let said: Vec<_> = guides.iter().filter_map(|guide| guide.get(keyword)).collect();
        self.rng.choice(said).filter(|_| self.rng.u8(..8) > 0)
    }

    fn string(&mut self, guides: &[&'a Value]) -> &'static str {
        let format = self.consult(guides, "format");
        match FORMATS.iter().find(|(name, _)| format.is_some_and(|format| format == name)) {
            Some((_, examples)) => self.draw(examples),
            None => self.draw(STRINGS),
        }
    }

    fn array(&mut self, guides: &[&'a Value], depth: usize) -> Value {
        let length = if depth == 0 { 0 } else { self.rng.usize(..=4) };
        let mut items: Vec<Value> = Vec::new();
        for index in 0..length {
            if index > 0 && self.rng.u8(..6) == 0 {
                items.push(self.rng.choice(&items).cloned().unwrap_or_default());
                continue;
            }
            let placed = guides.iter().flat_map(|g| [&g["prefixItems"][index], &g["items"][index]]);
            let rest = ["items", "additionalItems", "contains", "unevaluatedItems"];
            items.push(self.child(placed.collect(), guides, &rest, depth));
        }
        items.into()
    }

    fn object(&mut self, guides: &[&'a Value], depth: usize) -> Value {
        let required = self.consult(guides, "required").and_then(Value::as_array);
        let mut entries = Map::new();
        for &name in NAMES.iter().chain(&["ba"]).filter(|_| depth > 0) {
            let is_required = required.is_some_and(|names| names.contains(&name.into()));
            if is_required || self.rng.u8(..10) < 3 {
                let placed = guides.iter().map(|guide| &guide["properties"][name]);
                let rest = ["additionalProperties", "unevaluatedProperties"];
                entries.insert(name.into(), self.child(placed.collect(), guides, &rest, depth));
            }
        }
        entries.into()
    }

    /// An item or property. It follows one of the schemas `placed` at its position or key, or if there
    /// is none, one under the `rest` keywords, such as `additionalProperties`.
    fn child(
        &mut self,
        mut placed: Vec<&'a Value>,
        guides: &[&'a Value],
        rest: &[&str],
        depth: usize,
    ) -> Value {
        placed.retain(|schema| schema.is_object());
        if placed.is_empty() {
            placed.extend(rest.iter().filter_map(|keyword| self.consult(guides, keyword)));
        }
        match self.rng.choice(placed) {
            Some(schema) => self.value(schema, depth - 1),
            None => self.value(&Value::Null, (depth - 1).min(1)),
        }
    }

    /// A member of a list, or the value itself if it is no list.
    fn one_of(&mut self, value: &'a Value) -> &'a Value {
        value.as_array().and_then(|members| self.rng.choice(members)).unwrap_or(value)
    }

    fn draw<T: Copy>(&mut self, pool: &[T]) -> T {
        pool[self.rng.usize(..pool.len())]
    }
}

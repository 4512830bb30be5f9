//! Whether a schema's author would want no keys but those that it lists.
//!
//! Objects are open unless a schema closes them, and few do. A small model then adds keys of its
//! own, which are valid and break `function(**arguments)`. `close_objects` prevents that, but would
//! also empty an object that is meant to be free, so it is used only for schemas that have none.
//! A wrong guess here can never make a reply invalid.

use std::collections::HashSet;

use serde_json::Value;

/// Keywords that hold an object of subschemas.
const BY_NAME: [&str; 2] = ["properties", "patternProperties"];
/// Likewise, but they say nothing of the value.
const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];
/// Keywords that hold a subschema or an array of them.
const DIRECT: [&str; 6] =
    ["additionalProperties", "items", "prefixItems", "allOf", "anyOf", "oneOf"];
/// Other keywords that say what a value holds.
const PINNING: [&str; 3] = ["$ref", "enum", "const"];
/// Keywords that hold a subschema for some of a value's members, and may leave the rest free.
const PARTIAL: [&str; 4] =
    ["additionalItems", "contains", "unevaluatedItems", "unevaluatedProperties"];

pub(super) fn lists_every_key(schema: &str) -> bool {
    let Ok(root) = serde_json::from_str::<Value>(schema) else { return false };
    // Each schema, and whether it only adds to one that describes the value already.
    let (mut pending, mut followed) = (vec![(&root, false)], HashSet::new());
    while let Some((schema, only_adds)) = pending.pop() {
        match schema {
            Value::Array(schemas) => pending.extend(schemas.iter().map(|it| (it, only_adds))),
            Value::Bool(false) => {}
            _ if only_adds || is_described(schema) => {
                // A reference can lead anywhere, as to OpenAPI's `components`.
                let target = (schema["$ref"].as_str())
                    .filter(|&reference| followed.insert(reference))
                    .and_then(|reference| root.pointer(reference.strip_prefix('#')?));
                pending.extend(subschemas(schema).chain(target).map(|it| (it, false)));
                pending.extend(additions(schema).map(|it| (it, true)));
            }
            _ => return false,
        }
    }
    true
}

fn is_described(schema: &Value) -> bool {
    let is_scalar = |name: &Value| name.is_string() && name != "object" && name != "array";
    let kind = &schema["type"];
    let mut describing = BY_NAME.iter().chain(&DIRECT).chain(&PINNING);
    describing.any(|&keyword| schema.get(keyword).is_some())
        || kind.as_array().map_or(is_scalar(kind), |names| names.iter().all(is_scalar))
}

fn subschemas(schema: &Value) -> impl Iterator<Item = &Value> {
    let named = BY_NAME.into_iter().chain(DEFINITIONS);
    let named = named.filter_map(move |keyword| schema[keyword].as_object());
    let direct = DIRECT.into_iter().chain(PARTIAL).filter_map(move |keyword| schema.get(keyword));
    named.flat_map(|schemas| schemas.values()).chain(direct)
}

/// The subschemas that apply to the same value under some condition.
fn additions(schema: &Value) -> impl Iterator<Item = &Value> {
    let named = ["dependentSchemas", "dependencies"].into_iter();
    let named = named.filter_map(move |keyword| schema[keyword].as_object());
    let direct = ["then", "else"].into_iter().filter_map(move |keyword| schema.get(keyword));
    named.flat_map(|schemas| schemas.values()).chain(direct)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_free_object_anywhere_keeps_a_schema_open() {
        for (value, is_listed) in [
            (r#"{"type": ["string", "null"]}"#, true),
            (r#"{"type": "object", "properties": {}}"#, true),
            (r#"{"additionalProperties": {"type": "integer"}}"#, true),
            (r##"{"anyOf": [{"enum": [1]}, {"items": {"$ref": "#"}}]}"##, true),
            (r#"{"type": "object"}"#, false),
            (r#"{"type": ["array", "null"]}"#, false),
            (r#"{"properties": {}, "additionalProperties": true}"#, false),
            (r#"{"items": {"description": "Anything"}}"#, false),
            (r##"{"$defs": {"free": {}}, "$ref": "#/properties/a/$defs/free"}"##, false),
            (r##"{"other": {"type": "object"}, "$ref": "#/properties/a/other"}"##, false),
            (r##"{"other": {"type": "null"}, "$ref": "#/properties/a/other"}"##, true),
            (r#"{"properties": {}, "unevaluatedProperties": true}"#, false),
            (r#"{"properties": {}, "then": {"properties": {"b": {"type": "object"}}}}"#, false),
            (r#"{"properties": {}, "dependentSchemas": {"b": {"properties": {"c": {}}}}}"#, false),
            (r#"{"properties": {}, "else": {"required": ["b"]}}"#, true),
            (r#"{"properties": {}, "dependencies": {"b": ["c"]}}"#, true),
        ] {
            let schema = format!(r#"{{"properties": {{"a": {value}}}}}"#);
            assert_eq!(lists_every_key(&schema), is_listed, "{value}");
        }
    }
}

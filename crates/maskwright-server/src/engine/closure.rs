//! Whether a schema's author would want no keys but those that it lists.
//!
//! Objects are open unless a schema closes them, and few do. A small model then adds keys of its
//! own, which are valid and break `function(**arguments)`. `close_objects` prevents that, but would
//! also empty an object that is meant to be free, so it is used only for schemas that have none.
//! A wrong guess here can never make a reply invalid.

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

pub(super) fn lists_every_key(schema: &str) -> bool {
    serde_json::from_str(schema).is_ok_and(|schema| is_listed(&schema))
}

/// serde_json has bounded the depth.
fn is_listed(schema: &Value) -> bool {
    let keywords = match schema {
        Value::Object(keywords) => keywords,
        Value::Array(schemas) => return schemas.iter().all(is_listed),
        other => return *other == false,
    };
    let is_scalar = |name: &Value| name.is_string() && name != "object" && name != "array";
    let kind = &schema["type"];
    let mut describing = BY_NAME.iter().chain(&DIRECT).chain(&PINNING);
    let is_described = describing.any(|&keyword| keywords.contains_key(keyword))
        || kind.as_array().map_or(is_scalar(kind), |names| names.iter().all(is_scalar));

    let named =
        BY_NAME.iter().chain(&DEFINITIONS).filter_map(|&keyword| schema[keyword].as_object());
    let direct = DIRECT.iter().filter_map(|&keyword| keywords.get(keyword));
    is_described && named.flat_map(|schemas| schemas.values()).chain(direct).all(is_listed)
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
        ] {
            let schema = format!(r#"{{"properties": {{"a": {value}}}}}"#);
            assert_eq!(lists_every_key(&schema), is_listed, "{value}");
        }
    }
}

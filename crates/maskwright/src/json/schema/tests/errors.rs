//! What is refused, and where the error points.

use super::read;
use crate::json::options::SchemaOptions;

#[test]
fn errors_name_the_place_and_the_fault() {
    let options = SchemaOptions::default()
        .resource("urn:bad", r#"{"items": {"minItems": "one"}}"#)
        .resource("urn:meta", r#"{"$vocabulary": {"urn:units": true}}"#);
    #[rustfmt::skip]
    let cases = [
        ("", "at line 1, column 1: malformed JSON"),
        ("{\n \"é\": }", "at line 2, column 7: malformed JSON"),
        ("{} {}", "at line 1, column 4: malformed JSON"),
        (r#"{"minimum": NaN}"#, "at line 1, column 13: malformed JSON"),
        ("[]", "at the root: invalid schema"),
        (r#"{"properties": {"a/b~": 1}}"#, "at /properties/a~1b~0: invalid schema"),
        (r#"{"allOf": [{}, {"type": ["null", "text"]}]}"#, "at /allOf/1/type/1: invalid schema"),
        (r#"{"anyOf": {}}"#, "at /anyOf: invalid schema"),
        (r#"{"required": 1}"#, "at /required: invalid schema"),
        (r#"{"required": ["a", 1]}"#, "at /required/1: invalid schema"),
        (r#"{"maxLength": 2.5}"#, "at /maxLength: invalid schema"),
        (r#"{"minItems": -1}"#, "at /minItems: invalid schema"),
        (r#"{"multipleOf": 0}"#, "at /multipleOf: invalid schema"),
        (r#"{"exclusiveMinimum": true}"#, "at /exclusiveMinimum: invalid schema"),
        (r#"{"prefixItems": [], "items": []}"#, "at /items: invalid schema"),
        (r#"{"dependentRequired": {"a": {}}}"#, "at /dependentRequired/a: invalid schema"),
        (r#"{"$ref": 1}"#, "at /$ref: invalid schema"),
        (r#"{"$ref": "urn:bad"}"#, "at /items/minItems of urn:bad: invalid schema"),
        (r#"{"multipleOf": 1.000000000000000000000000000000000001}"#, "at /multipleOf: over the limit"),
        (r##"{"not": {"$ref": "#/$defs/a"}}"##, "at /not/$ref: cannot resolve"),
        (r##"{"$ref": "#a", "const": {"$anchor": "a"}}"##, "at /$ref: cannot resolve"),
        (r#"{"$ref": "https://example.com/a.json"}"#, "at /$ref: cannot resolve"),
        (r#"{"$ref": "not a URI"}"#, "at /$ref: cannot resolve"),
        (r##"{"$ref": "#"}"##, "at /$ref: circular"),
        (r##"{"anyOf": [{"type": "null"}, {"not": {"$ref": "#"}}]}"##, "at /anyOf/1/not/$ref: circular"),
        (r##"{"dependentSchemas": {"a": {"$ref": "#"}}}"##, "at /dependentSchemas/a/$ref: circular"),
        (r##"{"if": {"$ref": "#"}, "unevaluatedItems": false}"##, "at the root: circular"),
        (r#"{"$schema": "http://json-schema.org/draft-03/schema#"}"#, "at /$schema: `$schema` is not"),
        (r#"{"$schema": "urn:meta"}"#, "at /$vocabulary/urn:units of urn:meta: `$vocabulary` is not"),
    ];
    for (schema, expected) in cases {
        let message = read(schema, &options, |_| ()).expect_err(schema).to_string();
        assert!(message.starts_with(expected), "{schema} gave {message}");
    }
}

//! Which values a schema's rules accept.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::evaluate::accepts;
use super::read;
use crate::json::options::SchemaOptions;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    about: String,
    schema: Value,
    #[serde(default)]
    resources: BTreeMap<String, Value>,
    #[serde(default)]
    openapi_nullable: bool,
    valid: Vec<Value>,
    invalid: Vec<Value>,
}

fn check(cases: &str) {
    for case in serde_json::from_str::<Vec<Case>>(cases).unwrap() {
        let mut options = SchemaOptions::default().openapi_nullable(case.openapi_nullable);
        for (uri, document) in &case.resources {
            options = options.resource(uri, document.to_string());
        }
        let outcome = read(&case.schema.to_string(), &options, |rules| {
            for (values, expected) in [(&case.valid, true), (&case.invalid, false)] {
                for value in values.iter().map(Value::to_string) {
                    assert_eq!(accepts(rules, &value), expected, "{}: {value}", case.about);
                }
            }
        });
        assert_eq!(outcome, Ok(()), "{}", case.about);
    }
}

#[test]
fn keywords() {
    check(include_str!("keywords.json"));
}

#[test]
fn references() {
    check(include_str!("references.json"));
}

#[test]
fn unevaluated() {
    check(include_str!("unevaluated.json"));
}

#[test]
fn text_is_read_exactly() {
    for (schema, valid, invalid) in [
        (r#"{"maximum": 9007199254740992}"#, "9007199254740992", "9007199254740993"),
        (r#"{"exclusiveMinimum": 1e-400}"#, "2e-400", "10e-401"),
        (r#"{"maxLength": 1, "maxLength": 2}"#, r#""ab""#, r#""abc""#),
        (r#"{"properties": {"a": false, "b": false, "\u0061": {}}}"#, r#"{"a": 1}"#, r#"{"b": 1}"#),
        ("\u{feff}{\"t\\u0079pe\": \"null\"}", "null", "0"),
    ] {
        let verdicts = read(schema, &SchemaOptions::default(), |rules| {
            (accepts(rules, valid), accepts(rules, invalid))
        });
        assert_eq!(verdicts, Ok((true, false)), "{schema}");
    }
}

#[test]
fn a_broken_resource_matters_only_when_referred_to() {
    let options =
        SchemaOptions::default().resource("bad.json", "{\n?").resource("ok.json", "false");
    assert_eq!(read(r#"{"$ref": "ok.json"}"#, &options, |rules| accepts(rules, "1")), Ok(false));
    let error = read(r#"{"$ref": "bad.json"}"#, &options, |_| ()).unwrap_err();
    assert_eq!(error.location().to_string(), "at line 2, column 1 of bad.json");
}

//! The judge reads schemas as the contract does where its validator, left alone, would not.

use maskwright::SchemaOptions;
use maskwright_tests::judge::Judge;

const DRAFT_4: &str = r#""$schema": "http://json-schema.org/draft-04/schema#""#;

#[track_caller]
fn assert_tells_apart(schema: &str, valid: &str, invalid: &str) {
    let judge = Judge::new(schema, &SchemaOptions::default()).unwrap();
    assert_eq!(judge.check(valid.as_bytes()), Ok(()));
    assert!(judge.check(invalid.as_bytes()).is_err());
}

#[test]
fn numbers_are_exact_decimals() {
    assert_tells_apart(r#"{"maximum": 0.3}"#, "3e-1", "0.30000000000000000001");
    assert_tells_apart(r#"{"exclusiveMinimum": 1}"#, "1.00000000000000000001", "1.0");
    assert_tells_apart(r#"{"multipleOf": 0.1}"#, "0.7", "0.70000000000000000001");
    assert_tells_apart(r#"{"multipleOf": 3}"#, "3e300", "1e300");
}

#[test]
fn json_is_strict() {
    assert_tells_apart("{}", r#"[{"a": 1, "b": 2}]"#, r#"[{"a": 1, "\u0061": 2}]"#);
    assert_tells_apart("{}", r#""\ud83e\udd8a""#, r#""\ud83e""#);
    assert_tells_apart("{}", "1e308", "1e309");
}

#[test]
fn patterns_are_ecma_262() {
    assert_tells_apart(r#"{"pattern": "\\bb"}"#, r#""éb""#, r#""ab""#);
    assert_tells_apart(r#"{"pattern": "^.$"}"#, r#""🦊""#, r#""\r""#);
    assert!(Judge::new(r#"{"pattern": "\\p{L}\\-"}"#, &SchemaOptions::default()).is_err());
}

#[test]
fn newer_formats_hold_in_older_drafts() {
    let schema = format!(r#"{{{DRAFT_4}, "format": "duration"}}"#);
    assert_tells_apart(&schema, r#""P1D""#, r#""a day""#);
}

#[test]
fn older_spellings_hold_without_a_draft() {
    assert_tells_apart(r#"{"items": [true], "additionalItems": false}"#, "[1]", "[1, 2]");
    assert_tells_apart(r#"{"minimum": 1, "exclusiveMinimum": true}"#, "2", "1");
    assert_tells_apart(r#"{"dependencies": {"a": ["b"]}}"#, r#"{"b": 1}"#, r#"{"a": 1}"#);
}

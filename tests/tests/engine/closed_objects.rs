//! `close_objects` takes away unnamed keys, and nothing else. `cases/closed_objects.toml` has
//! worked examples.

use fastrand::Rng;
use maskwright::{
    Compiler, KeyOrder, SchemaOptions, Tool, ToolChoice, ToolFamily, ToolRequest, Vocabulary,
};
use maskwright_tests::generate::{Layout, likely_value, spell};
use maskwright_tests::judge::Judge;
use proptest::prelude::*;
use serde_json::{Map, Value, json};

use crate::support::{Share, accepts, byte_grammar, check_schemas, scaled, seed};

fn has_a_key(value: &Value) -> bool {
    match value {
        Value::Object(members) => !members.is_empty(),
        Value::Array(items) => items.iter().any(has_a_key),
        _ => false,
    }
}

#[test]
fn objects_are_closed_by_default() {
    let product = byte_grammar(r#"{"properties": {"name": {"type": "string"}}}"#);
    assert!(accepts(&product, r#"{"name": "a"}"#));
    assert!(!accepts(&product, r#"{"product": {"name": "a"}}"#));
}

#[test]
fn a_bare_schema_is_on_one_line_unless_the_specifications_reading_is_asked_for() {
    let (compiler, defaults) = (Compiler::new(Vocabulary::bytes()), SchemaOptions::default());
    let schema = r#"{"type": "array"}"#;
    for (grammar, may_indent) in [
        (compiler.json_schema(schema, &defaults), false),
        (compiler.lark(&format!("start: %json {schema}"), &defaults), true),
        (compiler.json_schema(schema, &defaults.clone().close_objects(false)), true),
    ] {
        let grammar = grammar.unwrap();
        assert!(accepts(&grammar, "[1, 2]"));
        assert_eq!(accepts(&grammar, "[\n  1\n]"), may_indent);
    }
}

#[test]
fn closing_loses_no_schema_and_only_texts_with_keys() {
    let narrowed = Share::default();
    check_schemas(10_000, &[Vocabulary::bytes()], |mut trial| {
        let compile = |closed| {
            trial.compiler.json_schema(trial.text, &trial.options.clone().close_objects(closed))
        };
        let Ok(open) = compile(false) else { return Ok(()) };
        let closed = compile(true).map_err(|error| TestCaseError::fail(error.to_string()))?;
        for _ in 0..20 {
            let value = likely_value(trial.schema, &mut trial.rng);
            let text = spell(&value, Layout::Compact, &mut trial.rng);
            let (if_open, if_closed) = (accepts(&open, &text), accepts(&closed, &text));
            prop_assert!(!if_closed || trial.judge.check(text.as_bytes()).is_ok(), "takes {text}");
            prop_assert!(if_open == if_closed || has_a_key(&value), "differs on {text}");
            if if_open && has_a_key(&value) {
                narrowed.record(!if_closed);
            }
        }
        Ok(())
    });
    narrowed.assert_at_least(10, "valid texts with keys are withheld");
}

/// A schema of nested objects and arrays, and its twin that forbids unnamed keys in so many words.
fn twins(rng: &mut Rng, depth: usize) -> [Value; 2] {
    match rng.u8(..if depth == 0 { 3 } else { 9 }) {
        0 => [json!({"type": "integer"}), json!({"type": "integer"})],
        1 => [json!({"type": "object"}), json!({"type": "object"})],
        2 => [json!({}), json!({})],
        3 => twins(rng, depth - 1).map(|items| json!({"type": "array", "items": items})),
        _ => {
            let mut members = [Map::new(), Map::new()];
            for name in ["a", "b", "ab"].into_iter().take(rng.usize(..=3)) {
                for (members, value) in members.iter_mut().zip(twins(rng, depth - 1)) {
                    members.insert(name.into(), value);
                }
            }
            let (names_keys, says_open) = (!members[0].is_empty(), rng.u8(..4) == 0);
            let [mut plain, mut explicit] =
                members.map(|members| json!({"type": "object", "properties": members}));
            if says_open {
                plain["additionalProperties"] = true.into();
            }
            explicit["additionalProperties"] = (says_open || !names_keys).into();
            [plain, explicit]
        }
    }
}

#[test]
fn each_object_is_decided_on_its_own() {
    let (mut rng, valid) = (Rng::with_seed(seed()), Share::default());
    let compiler = Compiler::new(Vocabulary::bytes());
    let options = SchemaOptions::default().key_order(KeyOrder::Any);
    for _ in 0..scaled(1000) {
        let [plain, explicit] = twins(&mut rng, 3);
        let grammar = compiler.json_schema(&plain.to_string(), &options).unwrap();
        let judge = Judge::new(&explicit.to_string(), &options).unwrap();
        for _ in 0..20 {
            let text = spell(&likely_value(&plain, &mut rng), Layout::Compact, &mut rng);
            let is_valid = judge.check(text.as_bytes()).is_ok();
            valid.record(is_valid);
            assert_eq!(accepts(&grammar, &text), is_valid, "{text} under {plain}");
        }
    }
    valid.assert_at_least(25, "values are valid");
}

#[test]
fn a_tool_with_empty_properties_takes_no_arguments() {
    let compiler = Compiler::new(Vocabulary::bytes());
    for (schema, closed, takes_arguments) in [
        (r#"{"type": "object", "properties": {}}"#, true, false),
        (r#"{"properties": {}}"#, true, false),
        (r##"{"$ref": "#/$defs/a", "$defs": {"a": {"properties": {}}}}"##, true, false),
        (r#"{"properties": {}}"#, false, true),
        (r#"{"properties": {}, "additionalProperties": true}"#, true, true),
        (r#"{"type": "object"}"#, true, true),
        (r#"{"properties": {"k": {"type": "object", "properties": {}}}}"#, true, true),
    ] {
        let options = SchemaOptions::default().close_objects(closed);
        let tools = [Tool::function("f", schema)];
        let request = ToolRequest::new(ToolFamily::named("mistral-v13").unwrap(), tools);
        let tag = format!(
            r#"{{"type": "structural_tag", "format": {{"type": "tag", "begin": "[TOOL_CALLS]f[ARGS]",
                "content": {{"type": "json_schema", "json_schema": {schema}}}, "end": ""}}}}"#
        );
        for grammar in [
            compiler.tools(&request.choice(ToolChoice::Required), &options).unwrap(),
            compiler.structural_tag(&tag, &options).unwrap(),
        ] {
            assert!(accepts(&grammar, "[TOOL_CALLS]f[ARGS]{}"), "{schema}");
            let call = r#"[TOOL_CALLS]f[ARGS]{"k": {"j": 1}}"#;
            assert_eq!(accepts(&grammar, call), takes_arguments, "{schema}");
        }
    }
}

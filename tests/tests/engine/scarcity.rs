//! Keys and items that can run out, in numbers too large for the worked examples.

use maskwright::{
    CompileErrorKind, Compiler, KeyOrder, MatchError, MatcherOptions, SchemaOptions, TokenId,
    Vocabulary,
};
use maskwright_tests::feed_bytes;
use serde_json::{Map, Value, json};

use crate::support::{accepts, byte_grammar};

fn refusal(schema: &Value) -> CompileErrorKind {
    let compiler = Compiler::new(Vocabulary::bytes());
    compiler.json_schema(&schema.to_string(), &SchemaOptions::default()).unwrap_err().kind().clone()
}

#[test]
fn a_key_that_could_be_very_long_costs_nothing_until_it_could_repeat_another() {
    let names = json!({"minLength": 100_000_000, "maxLength": 100_000_000});
    let grammar = byte_grammar(&json!({"type": "object", "propertyNames": names}).to_string());
    assert!(accepts(&grammar, "{}"));
    assert!(feed_bytes(&mut grammar.matcher(), r#"{"abc"#));
}

#[test]
fn a_negation_cannot_count_on_keys_that_are_all_listed() {
    let names =
        ('a'..='q').flat_map(|first| ('a'..='q').map(move |second| format!("{first}{second}")));
    let properties: Map<_, _> = names.map(|name| (name, json!({}))).collect();
    let schema = json!({"type": "object", "propertyNames": {"pattern": "^[a-q]{2}$"},
        "not": {"properties": properties, "additionalProperties": false}});
    assert_eq!(refusal(&schema), CompileErrorKind::Unsatisfiable);
}

#[test]
fn keys_that_were_not_counted_are_not_called_too_few() {
    let names = json!({"anyOf": [{"pattern": "^[a-q]{2}$"}, {"pattern": "^[A-Q]{2}$"}]});
    let schema = json!({"type": "object", "minProperties": 400, "propertyNames": names});
    assert!(matches!(
        refusal(&schema),
        CompileErrorKind::Unsupported { keyword: "minProperties", .. }
    ));
}

#[test]
fn a_repeated_item_is_refused_without_trying_every_order_of_its_keys() {
    let mut properties: Map<_, _> =
        (0..30).map(|key| (format!("k{key}"), json!({"const": true}))).collect();
    let rest: String = properties.keys().map(|key| format!(r#","{key}":true"#)).collect();
    properties.insert("id".into(), json!({"type": "integer", "enum": [1, 2]}));
    let item = json!({"type": "object", "required": Vec::from_iter(properties.keys()), "properties": properties, "additionalProperties": false});
    let (schema, options) = (
        json!({"items": item, "uniqueItems": true}),
        SchemaOptions::default().key_order(KeyOrder::Any),
    );
    let mut matcher = Compiler::new(Vocabulary::bytes())
        .json_schema(&schema.to_string(), &options)
        .unwrap()
        .matcher();
    assert!(feed_bytes(&mut matcher, format!(r#"[{{"id":1{rest}}},{{"id":"#)));
    assert!(!feed_bytes(&mut matcher, "1") && feed_bytes(&mut matcher, "2"));
}

#[test]
fn the_ending_that_avoids_a_written_item_is_short() {
    let schema =
        r#"{"type": "array", "uniqueItems": true, "minItems": 2, "items": {"enum": [0, 1000]}}"#;
    assert_eq!(byte_grammar(schema).matcher().tokens_needed(), Ok("[0,1e3]".len() + 1));
}

#[test]
fn a_budget_knows_that_later_unique_items_cost_more() {
    let items: Vec<_> =
        (0..50).map(|item| if item == 0 { "a".into() } else { format!("{item:0100}") }).collect();
    let schema =
        json!({"type": "array", "uniqueItems": true, "minItems": 50, "items": {"enum": items}});
    let grammar = byte_grammar(&schema.to_string());
    let needed = grammar.matcher().tokens_needed().unwrap();
    let mut matcher = grammar.matcher_with(&MatcherOptions::default().max_tokens(needed)).unwrap();
    assert_eq!(matcher.exceeds_budget(TokenId(b' '.into())), Ok(true));
    assert!(feed_bytes(&mut matcher, "["));
}

#[test]
fn a_budget_does_not_count_on_a_stop_token_as_text() {
    let tokens = (0..=u8::MAX).map(|byte| vec![byte]).chain([b"true".to_vec()]).map(Some);
    let compiler = Compiler::new(Vocabulary::new(tokens, [TokenId(257)]).unwrap());
    let grammar = compiler.json_schema(r#"{"const": true}"#, &SchemaOptions::default()).unwrap();
    let options = MatcherOptions::default().stop_tokens([TokenId(256)]);
    assert!(grammar.matcher_with(&options).is_ok());
    assert!(matches!(
        grammar.matcher_with(&options.max_tokens(2)),
        Err(MatchError::UnusableStopTokens { .. })
    ));
}

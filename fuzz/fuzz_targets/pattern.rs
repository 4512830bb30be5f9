//! Any pattern is either refused, or writes only strings that an ECMA-262 engine matches.
#![no_main]

use maskwright::{SchemaOptions, Vocabulary};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::judge::Judge;
use maskwright_tests::walk::Output;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|pattern: &str| {
    // The judge backtracks, so the strings are kept short.
    let schema = json!({"type": "string", "pattern": pattern, "maxLength": 12}).to_string();
    let constraint = Constraint::JsonSchema(schema.clone());
    if let Some(Output { text, .. }) = maskwright_fuzz::walk(&Vocabulary::bytes(), &constraint)
        && let Ok(judge) = Judge::new(&schema, &SchemaOptions::default())
    {
        assert_eq!(judge.check(&text), Ok(()), "{}", text.escape_ascii());
    }
});

//! Any pattern is either refused, or writes only strings that an ECMA-262 engine matches.
#![no_main]

use maskwright::Vocabulary;
use maskwright_tests::constraint::Constraint;
use maskwright_tests::walk::Output;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|pattern: &str| {
    // The judge backtracks, so the strings are kept short.
    let mut schema = json!({"type": "string", "pattern": pattern, "maxLength": 12});
    // With no draft there is more syntax, for which this judge cannot speak.
    maskwright_fuzz::walk(&Vocabulary::bytes(), &Constraint::JsonSchema(schema.to_string()));
    schema["$schema"] = "https://json-schema.org/draft/2020-12/schema".into();
    let constraint = Constraint::JsonSchema(schema.to_string());
    // The `u` flag refuses other engines' spellings, such as `\A`, instead of misreading them.
    if let Some(Output { text, .. }) = maskwright_fuzz::walk(&Vocabulary::bytes(), &constraint)
        && let Ok(judge) = regress::Regex::with_flags(pattern, "u")
    {
        let text: String = serde_json::from_slice(&text).unwrap();
        assert!(judge.find(&text).is_some(), "{text:?}");
    }
});

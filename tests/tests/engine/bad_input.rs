//! Bad input gets a typed error that says where.

use std::collections::BTreeMap;

use maskwright::{
    CompileError, CompileErrorKind, Compiler, MatchError, MatcherOptions, SchemaOptions, TokenId,
    Vocabulary, VocabularyBuilder, VocabularyError, fill_masks,
};
use serde::Deserialize;

use crate::support::{allowed, byte_grammar};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BadSchema {
    schema: String,
    #[serde(default)]
    resources: BTreeMap<String, String>,
    /// The name of the [`CompileErrorKind`].
    kind: String,
    /// How the location prints.
    at: String,
    /// Something that the message must hold.
    #[serde(default)]
    says: String,
}

fn refusal(schema: &str, options: &SchemaOptions) -> Option<CompileError> {
    Compiler::new(Vocabulary::bytes()).json_schema(schema, options).err()
}

#[test]
fn bad_schemas() {
    let cases: BTreeMap<String, BadSchema> =
        toml::from_str(include_str!("../../cases/bad_schemas.toml")).unwrap();
    let mut report = String::new();
    for (name, case) in cases {
        let mut options = SchemaOptions::default();
        options.resources = case.resources;
        let error = refusal(&case.schema, &options);
        let is_expected = error.as_ref().is_some_and(|error| {
            format!("{:?}", error.kind()).starts_with(&case.kind)
                && error.location().to_string() == format!("at {}", case.at)
                && error.to_string().contains(&case.says)
        });
        if !is_expected {
            report += &format!("\n{name}: {error:?}");
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn bottomless_nesting_is_refused_without_overflowing_the_stack() {
    let nest = |open: &str, core, close: &str| open.repeat(100_000) + core + &close.repeat(100_000);
    let schemas = [
        nest(r#"{"not":"#, "{}", "}"),
        nest(r#"{"items":"#, "{}", "}"),
        format!(r#"{{"const":{}}}"#, nest("[", "0", "]")),
        format!(r#"{{"pattern":"{}"}}"#, nest("(", "a", ")")),
    ];
    for schema in schemas {
        let error = refusal(&schema, &SchemaOptions::default()).unwrap();
        assert!(matches!(error.kind(), CompileErrorKind::LimitExceeded { .. }), "{error}");
    }
}

#[test]
fn names_cannot_steer_the_terminal_that_shows_an_error() {
    let schema = r#"{"properties": {"\u001b[2J": {"$ref": "\u001b[2J"}}}"#;
    let message = refusal(schema, &SchemaOptions::default()).unwrap().to_string();
    assert!(!message.contains(char::is_control), "{message:?}");
}

#[test]
fn broken_tokenizer_files() {
    let error = VocabularyBuilder::from_tokenizer_json("{\n  \"model\": ?").unwrap_err();
    assert!(matches!(error, VocabularyError::MalformedTokenizerJson { line: 2, column: 12, .. }));
    let error = VocabularyBuilder::from_tiktoken("YQ== 0\nYg== one\n").unwrap_err();
    assert!(matches!(error, VocabularyError::MalformedTiktoken { line: 2, .. }));
    let error = VocabularyBuilder::from_tiktoken("YQ== 0\nYg== 0\n").unwrap_err();
    assert!(matches!(error, VocabularyError::MalformedTiktoken { line: 2, .. }));
    let error = VocabularyBuilder::from_tokens([Some("a")]).build().err();
    assert_eq!(error, Some(VocabularyError::NoStopToken));
}

#[test]
fn short_buffers() {
    let grammar = byte_grammar("{}");
    let error = grammar.matcher().fill_mask(&mut [0; 8]);
    assert_eq!(error, Err(MatchError::BufferTooShort { given: 8, needed: 9 }));

    let mut batch = [grammar.matcher(), grammar.matcher()];
    for (words, row_words) in [(17, 9), (16, 8), (18, 0)] {
        let error = fill_masks(&mut batch, &mut vec![0; words], row_words).unwrap_err();
        let too_short = |(_, error): &_| matches!(error, MatchError::BufferTooShort { .. });
        assert!(matches!(error.failures(), [a, b] if too_short(a) && too_short(b)), "{error}");
    }
}

#[test]
fn token_ids_out_of_range() {
    let grammar = byte_grammar("{}");
    let mut matcher = grammar.matcher();
    for token in [257, u32::MAX] {
        let error = MatchError::TokenOutOfRange { token, width: 257 };
        assert_eq!(matcher.accept(TokenId(token)), Err(error.clone()));
        assert_eq!(matcher.allows(TokenId(token)), Err(error.clone()));
        assert_eq!(
            grammar.matcher_with(&MatcherOptions::default().stop_tokens([TokenId(token)])).err(),
            Some(error)
        );
    }
    assert_eq!(allowed(&mut matcher), allowed(&mut grammar.matcher()));
}

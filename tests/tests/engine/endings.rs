//! Schemas for which `ending()` once failed, or found no token that lowers the cost.

use maskwright::{Grammar, MatcherOptions, TokenId, Vocabulary};

use crate::support::{PrintOnPanic, allowed, compile};

/// In each, one alternative compares an array's items and another does not.
const PARTLY_UNIQUE: [&str; 4] = [
    r#"{"minItems": 3, "not": {"prefixItems": [{"maximum": 0}], "uniqueItems": true}}"#,
    r#"{"type": "array", "minItems": 3, "contains": {"maxLength": 1},
        "anyOf": [{"contains": true, "uniqueItems": true}, {}], "unevaluatedItems": false}"#,
    r#"{"type": "array", "minItems": 3, "anyOf": [{"uniqueItems": true}, {"items": {"type": "null"}}]}"#,
    r#"{"type": "array", "minItems": 2, "items": {"type": "array", "minItems": 2},
        "anyOf": [{"uniqueItems": true}, {"maxItems": 2}]}"#,
];

/// After `prefix` and each of its extensions by up to `depth` of `tokens`, the ending must be valid,
/// and a budget of just what is needed must allow some token.
fn check_endings(grammar: &Grammar, tokens: &[TokenId], prefix: &[TokenId], depth: usize) {
    let mut matcher = grammar.matcher();
    if !matcher.accept_all(prefix).unwrap() {
        return;
    }
    let text = String::from_utf8(grammar.vocabulary().decode(prefix)).unwrap();
    let ending = matcher.ending().unwrap_or_else(|error| panic!("after {text}: {error}"));
    let needed = matcher.tokens_needed().unwrap();
    assert!(matcher.accept_all(&ending).unwrap() && matcher.can_stop(), "after {text}");

    let options = MatcherOptions::default().max_tokens(prefix.len() + needed);
    if let Ok(mut budgeted) = grammar.matcher_with(&options)
        && budgeted.accept_all(prefix).unwrap()
    {
        assert!(!allowed(&mut budgeted).is_empty(), "after {text}");
    }
    for &token in tokens.iter().filter(|_| depth > 0) {
        check_endings(grammar, tokens, &[prefix, &[token]].concat(), depth - 1);
    }
}

#[test]
fn an_array_that_need_not_be_unique_can_always_be_finished() {
    let texts = (0..=u8::MAX).map(|byte| vec![byte]).chain([b"null".into()]);
    let vocabulary = Vocabulary::new(texts.map(Some), [TokenId(257)]).unwrap();
    let tokens = Vec::from_iter(b"[],01".map(u32::from).into_iter().chain([256]).map(TokenId));
    for schema in PARTLY_UNIQUE {
        let _context = PrintOnPanic(schema.into());
        check_endings(&compile(&vocabulary, schema), &tokens, &[], 5);
    }
}

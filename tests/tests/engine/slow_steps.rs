//! Small constraints that meet the default `step_work`, though they should not have to.
//!
//! These are the known weaknesses for which `patient_compiler` raises the limit, and the one that
//! `Trial::walk` excuses. When one is cured its test fails: make it demand success, and remove the
//! exception for its kind.

use maskwright::{
    Compiler, MatchError, MatcherOptions, SchemaOptions, TokenId, Vocabulary, Whitespace,
};
use maskwright_tests::vocabularies::o200k;

use crate::support::{accepts, byte_grammar};

#[test]
fn an_ambiguous_grammar_cannot_read_a_few_hundred_bytes_in_one_step() {
    let vocabulary = Vocabulary::new([1, 400].map(|n| Some("a".repeat(n))), [TokenId(2)]).unwrap();
    let grammar = r#"root ::= root (root{2,5} root{2,} "a")? root{3,} | """#;
    let accepted = Compiler::new(vocabulary).gbnf(grammar).unwrap().matcher().accept(TokenId(1));
    assert!(matches!(accepted, Err(MatchError::LimitExceeded { .. })), "{accepted:?}");
}

/// o200k has a token of 128 spaces. This is why `kinds.rs` keeps ambiguous grammars to small
/// vocabularies.
#[test]
fn an_ambiguous_grammar_has_no_first_mask_on_a_real_vocabulary() {
    let grammar = r#"root ::= ([a ]{1,2} root "a b" | item root) root | ""
        item ::= [abc] root | [a ] (root item)? item"#;
    let masked = Compiler::new(o200k()).gbnf(grammar).unwrap().matcher().mask().map(drop);
    assert!(matches!(masked, Err(MatchError::LimitExceeded { .. })), "{masked:?}");
}

/// The search expects the second match to be `""` again, so it puts off the long one for ever, and
/// writes other strings instead. No limit is high enough.
#[test]
fn no_ending_is_found_once_the_cheapest_item_that_counts_is_taken() {
    let schema = r#"{"type": "array", "uniqueItems": true, "minContains": 2,
        "contains": {"enum": ["", "aaaaaaaaaaaaaaaa"]}}"#;
    let grammar = byte_grammar(schema);
    assert!(accepts(&grammar, r#"["","aaaaaaaaaaaaaaaa"]"#));
    let ending = grammar.matcher().ending();
    assert!(matches!(ending, Err(MatchError::LimitExceeded { .. })), "{ending:?}");
}

#[test]
fn a_budget_cannot_search_for_three_unique_dates_after_every_token() {
    let schema = r#"{"type": "array", "uniqueItems": true, "minItems": 3,
        "items": {"type": "string", "format": "date"}}"#;
    let options = SchemaOptions::default().whitespace(Whitespace::Flexible);
    let grammar = Compiler::new(o200k()).json_schema(schema, &options).unwrap();
    let mut matcher = grammar.matcher_with(&MatcherOptions::default().max_tokens(2048)).unwrap();
    let masked = matcher.mask().map(drop);
    assert!(matches!(masked, Err(MatchError::LimitExceeded { .. })), "{masked:?}");
}

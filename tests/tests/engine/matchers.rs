//! Matchers: refusals, stop tokens, the mask's layout, clones and batches.

use std::thread;

use half::{bf16, f16};
use maskwright::{
    Compiler, Grammar, Logit, MatchError, Matcher, MatcherOptions, SchemaOptions, TokenId,
    Vocabulary, VocabularyBuilder, fill_masks,
};
use maskwright_tests::feed_bytes;
use maskwright_tests::vocabularies::{O200K_STOP, o200k, o200k_encode};

use crate::support::{accepts, allowed, byte_grammar, compile};

const TAGS: &str = r#"{
    "properties": {"tags": {"items": {"maxLength": 5}, "uniqueItems": true}, "n": {"maximum": 50}},
    "required": ["tags"], "additionalProperties": true
}"#;
const TAGS_TEXT: &str =
    r#"{"tags": ["red", "r\u00e9d", "reds"], "other": {"a": [1.5e3]}, "n": 42}"#;

/// Single bytes, then `extra` from id 256 on, then two stop tokens.
fn bytes_and(extra: &[&str]) -> VocabularyBuilder {
    let texts = (0..=255).map(|byte| vec![byte]).chain(extra.iter().map(|&text| text.into()));
    let first_stop = 256 + extra.len() as u32;
    VocabularyBuilder::from_tokens(texts.map(Some))
        .stop_tokens([first_stop, first_stop + 1].map(TokenId))
}

fn ids<const N: usize>(ids: [u32; N]) -> [TokenId; N] {
    ids.map(TokenId)
}

/// A matcher at each token boundary of [`TAGS_TEXT`], each a clone of the one before.
fn matchers_along(grammar: &Grammar) -> Vec<Matcher> {
    let mut matchers = vec![grammar.matcher()];
    for token in o200k_encode(TAGS_TEXT) {
        let mut next = matchers.last().unwrap().clone();
        assert_eq!(next.accept(token), Ok(true));
        matchers.push(next);
    }
    matchers
}

/// The masks that one matcher gives along [`TAGS_TEXT`], one after another.
fn rows_along(matcher: &mut Matcher) -> Vec<u32> {
    let mut rows = matcher.mask().unwrap().words().to_vec();
    for token in o200k_encode(TAGS_TEXT) {
        assert_eq!(matcher.accept(token), Ok(true));
        rows.extend(matcher.mask().unwrap().words());
    }
    rows
}

#[test]
fn a_token_refused_halfway_leaves_no_trace() {
    let spoilers = [r#"","b","b""#, r#""],"n":51}"#, r#""],"x":0,"x""#, r#""]}}"#];
    let grammar = compile(&bytes_and(&spoilers).build().unwrap(), TAGS);
    let mut matcher = grammar.matcher();
    assert!(feed_bytes(&mut matcher, r#"{"tags":["a"#));
    let before = allowed(&mut matcher);
    for token in ids([256, 257, 258, 259, 260]) {
        assert_eq!(matcher.accept(token), Ok(false));
        assert_eq!(allowed(&mut matcher), before);
    }
    assert!(feed_bytes(&mut matcher, r#"","b"],"n":5,"x":0}"#) && matcher.can_stop());
}

#[test]
fn asking_about_a_token_leaves_no_trace() {
    let grammar = compile(&bytes_and(&[r#""a","b"]"#]).build().unwrap(), TAGS);
    let mut matcher = grammar.matcher();
    assert!(feed_bytes(&mut matcher, r#"{"tags":["#));
    assert_eq!(matcher.allows(TokenId(256)), Ok(true));
    assert!(feed_bytes(&mut matcher, r#""b","a"]}"#) && matcher.can_stop());
}

#[test]
fn every_stop_token_is_allowed_exactly_when_the_text_may_end() {
    let grammar = compile(&bytes_and(&[]).build().unwrap(), r#"{"enum": [12, 1234]}"#);
    let mut matcher = grammar.matcher();
    for (digit, may_end) in [("1", false), ("2", true), ("3", false), ("4", true)] {
        assert!(feed_bytes(&mut matcher, digit));
        assert_eq!(matcher.can_stop(), may_end);
        for stop in ids([256, 257]) {
            assert_eq!(matcher.mask().unwrap().contains(stop), may_end);
            let mut stopped = matcher.clone();
            assert_eq!(stopped.accept(stop), Ok(may_end));
            assert_eq!(stopped.is_stopped(), may_end);
        }
    }
}

#[test]
fn only_stop_tokens_follow_a_stop_token_until_a_reset() {
    let grammar = compile(&bytes_and(&[]).build().unwrap(), "{}");
    let mut matcher = grammar.matcher();
    assert!(feed_bytes(&mut matcher, "1") && matcher.accept(TokenId(257)).unwrap());
    assert_eq!(allowed(&mut matcher), ids([256, 257]));
    assert!(!feed_bytes(&mut matcher, "2"));
    assert_eq!(matcher.accept(TokenId(256)), Ok(true));

    matcher.reset();
    assert!(!matcher.is_stopped() && !matcher.can_stop());
    assert_eq!(allowed(&mut matcher), allowed(&mut grammar.matcher()));
}

#[test]
fn a_request_can_override_the_stop_tokens() {
    let grammar = compile(&bytes_and(&["END"]).build().unwrap(), r#"{"type": "string"}"#);
    let stops_among = |matcher: &mut Matcher| {
        Vec::from_iter(allowed(matcher).into_iter().filter(|token| token.0 >= 256))
    };
    let mut custom =
        grammar.matcher_with(&MatcherOptions::default().stop_tokens(ids([256, 258]))).unwrap();
    let mut plain = grammar.matcher();
    assert!(feed_bytes(&mut custom, "\"") && feed_bytes(&mut plain, "\""));
    assert_eq!(stops_among(&mut custom), [], "a stop token is no longer text");
    assert_eq!(custom.accept(TokenId(256)), Ok(false));
    assert_eq!(stops_among(&mut plain), ids([256]));

    assert!(feed_bytes(&mut custom, "\"") && feed_bytes(&mut plain, "\""));
    assert_eq!(stops_among(&mut custom), ids([256, 258]));
    assert_eq!(custom.accept(TokenId(257)), Ok(false));
    assert_eq!(stops_among(&mut plain), ids([257, 258]));

    let error = grammar.matcher_with(&MatcherOptions::default().stop_tokens([])).err();
    assert!(matches!(error, Some(MatchError::UnusableStopTokens { .. })));
}

#[test]
fn duplicates_are_all_allowed_but_special_tokens_and_padding_never() {
    let tokens = bytes_and(&["ab", "<|tool|>", "", "ab"]).special_token("<|tool|>", TokenId(257));
    let vocabulary = tokens.logits_width(300).build().unwrap();
    let mut matcher = compile(&vocabulary, r#"{"type": "string"}"#).matcher();
    assert!(feed_bytes(&mut matcher, "\""));
    let mask = allowed(&mut matcher);
    assert_eq!(mask[mask.partition_point(|token| token.0 < 256)..], ids([256, 259]));
    for token in ids([257, 258, 262, 299]) {
        assert_eq!(matcher.accept(token), Ok(false));
    }
}

#[test]
fn a_branch_that_the_vocabulary_cannot_spell_is_not_offered() {
    let tokens = (0..=255).map(|byte| (byte != b'r').then(|| vec![byte]));
    let vocabulary = Vocabulary::new(tokens, [TokenId(256)]).unwrap();
    let grammar = compile(&vocabulary, r#"{"enum": [true, false, "r"]}"#);
    assert!(!feed_bytes(&mut grammar.matcher(), "t"));
    assert!(accepts(&grammar, "false"));
    assert!(accepts(&grammar, r#""\u0072""#), "a string has an escape to fall back on");
}

#[test]
fn a_row_is_overwritten_in_full_in_the_common_layout() {
    let mut matcher = byte_grammar(r#"{"type": "boolean"}"#).matcher();
    assert!(feed_bytes(&mut matcher, "t"));
    let mut row = [u32::MAX; 12];
    matcher.fill_mask(&mut row).unwrap();
    let mut expected = [0; 12];
    expected[usize::from(b'r' >> 5)] = 1 << (b'r' & 31);
    assert_eq!(row, expected);
}

#[test]
fn a_mask_sets_exactly_the_forbidden_logits_to_minus_infinity() {
    fn check<L: Logit + PartialEq>(matcher: &mut Matcher, from_f32: fn(f32) -> L) {
        let mut logits = vec![from_f32(1.5); O200K_STOP.index() + 100];
        let mask = matcher.mask().unwrap();
        mask.apply(&mut logits);
        for (logit, token) in logits.into_iter().zip((0..).map(TokenId)) {
            assert!(logit == from_f32(if mask.contains(token) { 1.5 } else { f32::NEG_INFINITY }));
        }
    }
    for matcher in matchers_along(&compile(&o200k(), TAGS)).iter_mut().step_by(4) {
        check(matcher, f32::from);
        check(matcher, f16::from_f32);
        check(matcher, bf16::from_f32);
    }
}

#[test]
fn clones_go_their_own_ways() {
    let mut first = byte_grammar(TAGS).matcher();
    assert!(feed_bytes(&mut first, r#"{"tags":["a","#));
    let mut second = first.clone();
    assert!(feed_bytes(&mut first, r#""b","#) && feed_bytes(&mut second, r#""c","#));
    assert!(feed_bytes(&mut first, r#""c","b"#) && feed_bytes(&mut second, r#""b","c"#));
    assert!(!feed_bytes(&mut first, "\"") && !feed_bytes(&mut second, "\""));
}

#[test]
fn a_batch_of_clones_equals_one_matcher_stepping() {
    let vocabulary = o200k();
    let expected = rows_along(&mut compile(&vocabulary, TAGS).matcher());
    let mut batch = matchers_along(&compile(&vocabulary, TAGS));
    let row_words = vocabulary.mask_words() + 3;
    let mut rows = vec![u32::MAX; batch.len() * row_words];
    fill_masks(&mut batch, &mut rows, row_words).unwrap();
    for (row, expected) in rows.chunks(row_words).zip(expected.chunks(vocabulary.mask_words())) {
        assert!(row == [expected, &[0; 3]].concat());
    }
}

#[test]
fn threads_sharing_a_cold_grammar_see_the_same_masks() {
    let expected = rows_along(&mut compile(&o200k(), TAGS).matcher());
    let grammar = compile(&o200k(), TAGS);
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert!(rows_along(&mut grammar.matcher()) == expected));
        }
    });
}

#[test]
fn json_mode_takes_any_value_or_any_object() {
    let compiler = Compiler::new(Vocabulary::bytes());
    let value = compiler.json_value(&SchemaOptions::default()).unwrap();
    let object = compiler.json_object(&SchemaOptions::default()).unwrap();
    for (text, is_value, is_object) in
        [(r#"{"a":[{}]}"#, true, true), ("[]", true, false), ("{", false, false)]
    {
        assert_eq!([accepts(&value, text), accepts(&object, text)], [is_value, is_object]);
    }
}

//! A mask holds exactly the tokens whose bytes the matcher takes.

use maskwright::{Compiler, Grammar, Limits, SchemaOptions, TokenId, Vocabulary};
use maskwright_tests::fault::Fault;
use maskwright_tests::feed_bytes;
use maskwright_tests::generate::{Layout, likely_value, spell};
use maskwright_tests::oracle::check_mask;
use maskwright_tests::vocabularies::{SingleBytes, o200k};
use proptest::prelude::*;

use crate::support::{allowed, byte_grammar, check_schemas, small_vocabularies, smollm2};

/// The oracle tries every token, so large vocabularies can afford it on only a share of the steps.
fn check_against_oracle(cases: u32, vocabularies: &[Vocabulary], oracle_share: f64) {
    check_schemas(cases, vocabularies, |trial| trial.walk(2, oracle_share));
}

#[test]
fn equal_the_oracle_on_small_vocabularies() {
    check_against_oracle(3000, &small_vocabularies(SingleBytes::All), 1.0);
}

#[test]
fn equal_the_oracle_on_vocabularies_that_lack_bytes() {
    check_against_oracle(1500, &small_vocabularies(SingleBytes::Most), 1.0);
}

#[test]
fn equal_the_oracle_on_o200k() {
    check_against_oracle(400, &[o200k()], 0.03);
}

#[test]
fn equal_the_oracle_on_smollm2() {
    check_against_oracle(600, &[smollm2().build().unwrap()], 0.06);
}

/// Similar values reach the same lexeme state inside different containers. If a cache key left out
/// something that matters, the mask from one would be reused wrongly in another.
#[test]
fn equal_the_oracle_along_similar_values() {
    let vocabularies =
        [vec![Vocabulary::bytes(); 4], small_vocabularies(SingleBytes::All)].concat();
    check_schemas(1200, &vocabularies, |mut trial| {
        let Some(grammar) = &trial.grammar else { return Ok(()) };
        for _ in 0..8 {
            let value = likely_value(trial.schema, &mut trial.rng);
            check_along(grammar, &spell(&value, Layout::Compact, &mut trial.rng))?;
        }
        Ok(())
    });
}

#[test]
fn are_not_reused_for_the_same_number_in_a_fuller_array() {
    check_along(&byte_grammar(r#"{"maxItems": 2}"#), "[4,4]").unwrap();
}

/// Feeds `text` a byte at a time for as long as it is accepted, checking each mask.
fn check_along(grammar: &Grammar, text: &str) -> Result<(), Fault> {
    let vocabulary = grammar.vocabulary();
    let mut matcher = grammar.matcher();
    for (written, byte) in text.bytes().enumerate() {
        check_mask(&mut matcher, vocabulary)
            .map_err(|kind| Fault { kind, text: text.as_bytes()[..written].into() })?;
        let is_next = |&token: &TokenId| vocabulary.token_bytes(token) == Some(&[byte]);
        let Some(token) = allowed(&mut matcher).into_iter().find(is_next) else { break };
        assert_eq!(matcher.accept(token), Ok(true));
    }
    Ok(())
}

/// The oracle calls `allows`, so it would miss a fault in how the matcher reads a whole token. Here
/// a second matcher is fed the same text one byte at a time.
#[test]
fn do_not_depend_on_how_the_text_is_split() {
    let by_bytes = Compiler::new(Vocabulary::bytes());
    check_schemas(1000, &small_vocabularies(SingleBytes::All), |mut trial| {
        let Some(grammar) = &trial.grammar else { return Ok(()) };
        let vocabulary = grammar.vocabulary();
        let mut matcher = grammar.matcher();
        let mut shadow = by_bytes.json_schema(trial.text, trial.options)?.matcher();
        let mut text = Vec::new();
        for _ in 0..24 {
            let mask = allowed(&mut matcher);
            let mut choices = Vec::new();
            for token in (0..vocabulary.width() as u32).map(TokenId) {
                let Some(bytes) = vocabulary.token_bytes(token) else { continue };
                let is_viable = feed_bytes(&mut shadow.clone(), bytes);
                let (before, piece) = (text.escape_ascii(), bytes.escape_ascii());
                let in_mask = mask.binary_search(&token).is_ok();
                prop_assert_eq!(in_mask, is_viable, "`{}` after `{}`", piece, before);
                choices.extend(is_viable.then_some((token, bytes)));
            }
            let Some((token, bytes)) = trial.rng.choice(choices) else { break };
            prop_assert!(matcher.accept(token)? && feed_bytes(&mut shadow, bytes));
            prop_assert_eq!(matcher.can_stop(), shadow.can_stop());
            text.extend_from_slice(bytes);
        }
        Ok(())
    });
}

/// Every byte but those `missing`, and then `longer` and a stop token.
fn vocabulary_without(missing: &[u8], longer: impl IntoIterator<Item = String>) -> Vocabulary {
    let bytes = (0..=u8::MAX).map(|byte| (!missing.contains(&byte)).then(|| vec![byte]));
    let tokens = Vec::from_iter(bytes.chain(longer.into_iter().map(|text| Some(text.into()))));
    Vocabulary::new(tokens.clone(), [TokenId(tokens.len() as u32)]).unwrap()
}

#[test]
fn count_the_characters_that_only_longer_tokens_write() {
    let longer = ["zz", "zzz", "xz", "xz\""].map(String::from);
    let compiler = Compiler::new(vocabulary_without(br"z\", longer));
    let string = |pattern, most| {
        let schema =
            format!(r#"{{"type": "string", "pattern": "{pattern}", "maxLength": {most}}}"#);
        compiler.json_schema(&schema, &SchemaOptions::default()).unwrap()
    };
    check_along(&string("^(b|x(z|a{20}))$", 15), r#""b""#).unwrap();

    let mut matcher = string("^z*$", 2).matcher();
    assert_eq!(matcher.accept(TokenId(b'"'.into())), Ok(true));
    assert_eq!(allowed(&mut matcher), [b'"'.into(), 256].map(TokenId));
}

/// Each of eight terminals can end after each `a`, so the paths number eight to the twelfth.
#[test]
fn take_each_path_through_an_ambiguous_grammar_once() {
    let pairs = ('a'..='j').flat_map(|first| ('a'..='j').map(move |last| [first, last]));
    let longer = pairs.map(|pair| "a".repeat(12) + &String::from_iter(pair));
    let limits = Limits::default().step_work(100_000);
    let compiler = Compiler::with_limits(vocabulary_without(b"", longer), limits);
    let branches = Vec::from_iter(('A'..='H').map(|letter| format!("[a-z{letter}] p")));
    let grammar = format!("root ::= ({})*\np ::= (\"(\" root \")\")?", branches.join(" | "));
    check_along(&compiler.gbnf(&grammar).unwrap(), "a(b").unwrap();
}

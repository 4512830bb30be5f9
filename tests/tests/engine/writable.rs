//! Vocabularies that lack bytes: longer tokens make up for them, and texts that no tokens can write
//! are reported.

use std::collections::BTreeSet;

use fastrand::Rng;
use maskwright::{
    CompileError, CompileErrorKind, Compiler, Grammar, MatchError, Matcher, MatcherOptions,
    SchemaOptions, TokenId, Vocabulary, Whitespace,
};
use maskwright_tests::generate::Kind;
use maskwright_tests::oracle::check_mask;
use maskwright_tests::vocabularies::SingleBytes;

use crate::samples::{check_samples, for_each_kind, marked_vocabularies};
use crate::support::{PrintOnPanic, allowed, check_schemas, scaled, seed, small_vocabularies};

/// One token for each of `chars`, then `longer`, then a stop token.
fn compiler(chars: &str, longer: &[&str]) -> Compiler {
    let texts = chars.chars().map(String::from).chain(longer.iter().map(|&text| text.into()));
    let tokens = Vec::from_iter(texts.map(Some));
    Compiler::new(Vocabulary::new(tokens.clone(), [TokenId(tokens.len() as u32)]).unwrap())
}

fn schema(compiler: &Compiler, schema: &str) -> Result<Grammar, CompileError> {
    compiler.json_schema(schema, &SchemaOptions::default().whitespace(Whitespace::Compact))
}

/// Every text of a finite language, by following every mask. None of them may be empty.
fn language(grammar: Result<Grammar, CompileError>) -> Vec<String> {
    fn explore(
        matcher: &mut Matcher,
        vocabulary: &Vocabulary,
        tokens: &[TokenId],
        texts: &mut BTreeSet<String>,
    ) {
        let text = String::from_utf8_lossy(&vocabulary.decode(tokens)).into_owned();
        check_mask(matcher, vocabulary).unwrap();
        let mask = allowed(matcher);
        assert!(!mask.is_empty(), "{text:?} is a dead end");
        let ending = matcher.ending().unwrap();
        assert_eq!(matcher.tokens_needed(), Ok(ending.len() + 1), "after {text:?}");
        for token in mask {
            assert_eq!(matcher.accept(token), Ok(true));
            if matcher.is_stopped() {
                texts.insert(text.clone());
            } else {
                explore(matcher, vocabulary, &[tokens, &[token]].concat(), texts);
            }
            matcher.rollback(1).unwrap();
        }
    }
    let (grammar, mut texts) = (grammar.unwrap(), BTreeSet::new());
    explore(&mut grammar.matcher(), grammar.vocabulary(), &[], &mut texts);
    Vec::from_iter(texts)
}

fn unwritable(grammar: Result<Grammar, CompileError>) -> String {
    let error = grammar.unwrap_err();
    assert!(error.to_string().contains("the vocabulary"), "{error}");
    let CompileErrorKind::Unwritable { text } = error.kind() else { panic!("{error}") };
    text.clone()
}

#[test]
fn characters_and_longer_tokens_write_every_kind_of_constraint() {
    let ascii = String::from_iter(' '..='~');
    for compiler in [compiler(&ascii, &["д", "а"]), compiler(&ascii, &["да"])] {
        assert_eq!(language(compiler.choice(["yes", "да"])), ["yes", "да"]);
        assert_eq!(language(compiler.regex("yes|да")), ["yes", "да"]);
        assert_eq!(language(compiler.regex("[дж][аб]!?")), ["да", "да!"]);
        assert_eq!(language(compiler.regex("(да){1,2}")), ["да", "дада"]);
        assert_eq!(language(compiler.gbnf("root ::= a | a a\na ::= \"да\"")), ["да", "дада"]);
        assert_eq!(language(schema(&compiler, r#"{"enum": ["да"]}"#)), [r#""да""#]);
        let object = r#"{"properties": {"да": {"const": true}}, "required": ["да"],
            "type": "object", "additionalProperties": false}"#;
        assert_eq!(language(schema(&compiler, object)), [r#"{"да":true}"#]);
    }
}

#[test]
fn a_pattern_needs_no_escapes() {
    let pattern = r#"{"type": "string", "pattern": "^[а-я]+$", "minLength": 2, "maxLength": 2}"#;
    assert_eq!(language(schema(&compiler("\"д", &[]), pattern)), [r#""дд""#]);
    assert_eq!(language(schema(&compiler("\"", &["да", "нет"]), pattern)), [r#""да""#]);
    let unique = r#"{"type": "array", "items": {"enum": ["д", "да"]}, "uniqueItems": true}"#;
    assert_eq!(language(schema(&compiler("[],\"да", &[]), unique)).len(), 5);
    assert_eq!(language(schema(&compiler("[],\"д", &["да"]), unique)).len(), 5);
}

#[test]
fn a_token_is_refused_if_no_other_can_follow_it() {
    let compiler = compiler("y", &["ye", "yes", "es!"]);
    let mut matcher = compiler.choice(["yes"]).unwrap().matcher();
    assert_eq!(allowed(&mut matcher), [TokenId(2)]);
    assert_eq!(matcher.accept(TokenId(0)), Ok(false));
    assert_eq!(language(compiler.choice(["yes", "yes!"])), ["yes", "yes!"]);
    // Here `es!` would span two terminals, and the engine does not look for such tokens.
    assert_eq!(compiler.gbnf(r#"root ::= "yes" "!"?"#).unwrap().unwritable_texts(), ["!"]);
}

/// The texts of up to four letters that some tokens write are found here by brute force.
#[test]
fn a_finite_language_loses_only_what_no_tokens_write() {
    let rng = &mut Rng::with_seed(seed());
    for _ in 0..scaled(200) {
        let mut word = |most| {
            String::from_iter((0..rng.usize(1..=most)).map(|_| ['a', 'b', 'д'][rng.usize(..3)]))
        };
        let tokens = [(); 5].map(|()| word(3));
        let _context = PrintOnPanic(format!("{tokens:?}"));
        let mut written = BTreeSet::from([String::new()]);
        for _ in 0..4 {
            let longer =
                written.iter().flat_map(|text| tokens.iter().map(move |it| text.clone() + it));
            written.extend(Vec::from_iter(longer.filter(|text| text.chars().count() <= 4)));
        }
        let compiler = compiler("", &tokens.each_ref().map(String::as_str));
        for member in [(); 4].map(|()| word(4)) {
            match written.contains(&member) {
                true => assert_eq!(language(compiler.choice([&member])), [member]),
                false => assert_eq!(unwritable(compiler.choice([&member])), member),
            }
        }
    }
}

#[test]
fn an_answer_that_cannot_be_written_is_an_error() {
    let compiler = compiler("\"yes[]", &[]);
    assert_eq!(compiler.choice(["yes", "日"]).unwrap_err().location().to_string(), "at /1");
    assert_eq!(unwritable(compiler.choice(["yes", "日"])), "日");
    assert_eq!(unwritable(schema(&compiler, r#"{"enum": ["日"]}"#)), "日");
    assert_eq!(unwritable(compiler.regex("yes日+")), "日");
    assert_eq!(unwritable(schema(&compiler, r#"{"type": "object"}"#)), "{");
    assert_eq!(unwritable(schema(&compiler, r#"{"type": "null"}"#)), "null");
    let options = SchemaOptions::default();
    assert_eq!(unwritable(compiler.lark(r#"start: %json {"const": true}"#, &options)), "true");
    assert_eq!(schema(&compiler, "false").unwrap_err().kind(), &CompileErrorKind::Unsatisfiable);
}

#[test]
fn the_vocabulary_is_blamed_for_a_raw_key_and_for_a_letter_that_fits_only_later() {
    let without_x = String::from_iter((' '..='~').filter(|&c| c != 'x'));
    let tag = r#"{"format": {"type": "json_schema", "style": "python",
        "json_schema": {"type": "object", "required": ["x1"]}}}"#;
    let compiler = compiler(&without_x, &["ax"]);
    assert_eq!(unwritable(compiler.structural_tag(tag, &SchemaOptions::default())), "x1");
    assert_eq!(unwritable(compiler.regex("x[a-z]+")), "x");
}

#[test]
fn longer_tokens_can_meet_a_minimum_length() {
    let compiler = compiler("a\"", &["  "]);
    assert_eq!(language(compiler.regex("(?: ){2,5}")), ["  ", "    "]);
    assert_eq!(compiler.regex("(?: ){3,}").unwrap().matcher().tokens_needed(), Ok(3));
    let spaces = r#"{"type": "string", "pattern": "^ *$", "minLength": 1, "maxLength": 3}"#;
    assert_eq!(language(schema(&compiler, spaces)), [r#""  ""#]);
}

#[test]
fn an_object_has_an_ending_without_a_token_for_the_comma() {
    let one_key = r#"{"type": "object", "properties": {"b": {"const": 0}}, "required": ["b"]}"#;
    assert_eq!(language(schema(&compiler("{}\":b0", &[]), one_key)), [r#"{"b":0}"#]);
}

#[test]
fn branches_that_are_left_out_are_listed() {
    let compiler = compiler("\"yes{}:,", &[]);
    let listed = |grammar: Result<Grammar, _>| grammar.unwrap().unwritable_texts().to_vec();
    assert_eq!(listed(compiler.gbnf(r#"root ::= "yes" | "no""#)), ["no"]);
    assert_eq!(listed(compiler.regex("(y|日本)+")), ["日", "本"]);
    assert_eq!(listed(schema(&compiler, r#"{"enum": ["yes", "日"]}"#)), ["日"]);
    assert_eq!(listed(compiler.regex(".*")), [""; 0]);
    let object = r#"{"type": "object", "properties": {"no": {"const": "yes"}},
        "additionalProperties": false}"#;
    assert_eq!(listed(schema(&compiler, object)), ["no"]);
    assert_eq!(
        listed(compiler.lark(&format!("start: %json {object}"), &Default::default())),
        ["no"]
    );
}

#[test]
fn a_space_that_is_always_stripped_cannot_begin_the_text() {
    let builder = maskwright::VocabularyBuilder::from_tokens([" a", "b"].map(Some))
        .first_token_bytes([(TokenId(0), Some("a".into()))]);
    let compiler = Compiler::new(builder.stop_tokens([TokenId(2)]).build().unwrap());
    assert_eq!(unwritable(compiler.choice([" a"])), " a");
    assert_eq!(language(compiler.choice([" a", "bb a"])), ["bb a"]);
}

#[test]
fn a_stop_token_cannot_be_the_only_one_for_a_character() {
    let grammar = compiler("да", &["да"]).regex("д+").unwrap();
    let with = |stop| grammar.matcher_with(&MatcherOptions::default().stop_tokens([TokenId(stop)]));
    assert!(matches!(with(0), Err(MatchError::UnusableStopTokens { .. })));
    assert!(with(2).is_ok());
}

#[test]
fn schemas_are_sound_and_live_on_whole_characters() {
    check_schemas(600, &small_vocabularies(SingleBytes::Ascii), |it| it.walk(2, 0.5));
}

for_each_kind!(walks_finish_on_whole_characters);
fn walks_finish_on_whole_characters(kind: Kind) {
    check_samples(70, &marked_vocabularies(SingleBytes::Ascii), kind.cases(), |sample| {
        sample.walker.walk(&sample.course().with_oracle(0.2), sample.rng)?;
        for max_tokens in sample.budgets(&[0, 8])? {
            sample.walker.walk(&sample.course().with_budget(max_tokens), sample.rng)?;
        }
        Ok(())
    });
}

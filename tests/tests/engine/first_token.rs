//! Where the decoder strips the first token's space, every call goes by the text that is left.

use fastrand::Rng;
use maskwright::{
    Compiler, DraftNode, Mask, MatcherOptions, SchemaOptions, TokenId, Vocabulary,
    VocabularyBuilder, VocabularyError,
};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::feed_bytes;
use maskwright_tests::generate::{Kind, any_request, seeded};
use maskwright_tests::judge::check_reply;
use maskwright_tests::oracle::check_mask;
use maskwright_tests::vocabularies::{SingleBytes, spaced_tokens, with_markers};

use crate::samples::{check_samples, for_each_kind};
use crate::support::{PrintOnPanic, allowed, seed};

/// As Llama 2's decoder does.
fn without_leading_space(text: &[u8]) -> Vec<u8> {
    text.strip_prefix(b" ").unwrap_or(text).into()
}

/// As T5's does.
fn without_spaces(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|&byte| byte != b' ').collect()
}

fn vocabularies(single_bytes: SingleBytes) -> [Vocabulary; 2] {
    let rng = &mut Rng::with_seed(seed());
    [without_leading_space, without_spaces]
        .map(|strip| with_markers(spaced_tokens(rng, single_bytes, strip), rng).build().unwrap())
}

// The other kinds may name tokens, which a vocabulary of bytes does not have.
for_each_kind!(the_first_mask_goes_by_the_stripped_bytes: schemas JsonSchema, regexes Regex,
    choices Choice);
fn the_first_mask_goes_by_the_stripped_bytes(kind: Kind) {
    let by_bytes = Compiler::new(Vocabulary::bytes());
    check_samples(80, &vocabularies(SingleBytes::All), kind.cases(), |sample| {
        let (vocabulary, mut matcher) = (sample.grammar.vocabulary(), sample.grammar.matcher());
        let shadow = sample.constraint.compile(&by_bytes, sample.options)?.matcher();
        let mask = allowed(&mut matcher);
        for token in (0..vocabulary.width() as u32).map(TokenId) {
            let Some(text) = vocabulary.first_token_bytes(token) else { continue };
            let is_viable = feed_bytes(&mut shadow.clone(), text);
            assert_eq!(mask.contains(&token), is_viable, "`{}`", text.escape_ascii());
        }
        Ok(())
    });
}

for_each_kind!(walks_finish_with_and_without_a_budget);
fn walks_finish_with_and_without_a_budget(kind: Kind) {
    check_samples(
        80,
        &[SingleBytes::All, SingleBytes::Most].map(vocabularies).concat(),
        kind.cases(),
        |sample| {
            let (grammar, vocabulary) = (&sample.grammar, sample.grammar.vocabulary());
            let mut matcher = grammar.matcher();
            check_mask(&mut matcher, vocabulary)?;
            let (first_mask, needed) = (allowed(&mut matcher), matcher.tokens_needed()?);
            let ending = matcher.ending()?;
            assert!(matcher.accept_all(&ending)? && matcher.can_stop());
            check_mask(&mut matcher, vocabulary)?;
            matcher.rollback(ending.len())?;
            assert_eq!(allowed(&mut matcher), first_mask);

            for max_tokens in sample.budgets(&[0, 1, 6])? {
                let _context = PrintOnPanic(format!("within {max_tokens}, needing {needed}"));
                let options = MatcherOptions::default().max_tokens(max_tokens);
                check_mask(&mut grammar.matcher_with(&options)?, vocabulary)?;
                let course = sample.course().with_budget(max_tokens);
                let output = sample.walker.walk(&course, sample.rng)?;
                assert!(grammar.matcher().accept_all(&output.tokens)?);
            }
            Ok(())
        },
    );
}

#[test]
fn replies_parse_back_to_valid_calls() {
    let requests = seeded(|rng| any_request(rng, "llama-3").into());
    check_samples(50, &vocabularies(SingleBytes::All), requests, |sample| {
        let Constraint::Tools(request) = sample.constraint else { unreachable!() };
        let output = sample.walker.walk(&sample.course(), sample.rng)?;
        let reply = sample.compiler.reply_parser(request, sample.options)?.parse(output.tokens);
        let _context =
            PrintOnPanic(format!("{:?}\n{reply:?}", String::from_utf8_lossy(&output.text)));
        check_reply(request, sample.options, &reply).unwrap();
        Ok(())
    });
}

fn stripping(texts: &[&str]) -> VocabularyBuilder {
    let first = texts.iter().map(|text| Some(without_leading_space(text.as_bytes())));
    VocabularyBuilder::from_tokens(texts.iter().copied().map(Some))
        .first_token_bytes((0..).map(TokenId).zip(first))
        .stop_tokens([TokenId(texts.len() as u32)])
}

#[test]
fn only_the_first_of_a_tree_of_drafts_is_stripped() {
    let [space, spaced, bare, stop] = [0, 1, 2, 3].map(TokenId);
    let vocabulary = stripping(&[" ", " a", "a"]).build().unwrap();
    let mut matcher = Compiler::new(vocabulary.clone()).regex("a a").unwrap().matcher();
    assert_eq!(allowed(&mut matcher), [space, spaced, bare]);
    assert_eq!(vocabulary.decode(&[spaced, spaced, stop]), b"a a");

    let tree = [(spaced, None), (spaced, Some(0)), (space, None), (spaced, Some(2))];
    let tree = tree.map(|(token, parent)| DraftNode { token, parent });
    let mut rows = [0; 4];
    assert_eq!(matcher.fill_draft_masks(&tree, &mut rows, 1).unwrap(), [true, true, true, false]);
    let masks = rows.map(|row| Vec::from_iter(Mask::new(&[row]).iter()));
    assert_eq!(masks, [vec![space, spaced], vec![stop], vec![bare], vec![]]);
}

#[test]
fn a_leading_space_takes_one_token_more() {
    let builder = stripping(&[" ", " a", "a"]);
    let needed = |builder: VocabularyBuilder| {
        Compiler::new(builder.build().unwrap()).choice([" a"]).unwrap().matcher().tokens_needed()
    };
    assert_eq!(needed(builder.clone()), Ok(3));
    assert_eq!(needed(builder.first_token_bytes([])), Ok(2));
}

#[test]
fn compact_json_may_begin_with_the_stripped_space() {
    let compiler = Compiler::new(stripping(&[" ", " 1", "1", "  1"]).build().unwrap());
    let options = SchemaOptions::default().whitespace(maskwright::Whitespace::Compact);
    let mut matcher = compiler.json_schema(r#"{"const": 1}"#, &options).unwrap().matcher();
    assert_eq!(allowed(&mut matcher), [0, 1, 2].map(TokenId));
}

#[test]
fn a_first_token_cannot_gain_bytes() {
    let builder = stripping(&["a"]).first_token_bytes([(TokenId(0), Some("ab".into()))]);
    assert_eq!(builder.build().unwrap_err(), VocabularyError::FirstTokenGainsBytes { token: 0 });
}

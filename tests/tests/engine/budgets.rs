//! Under a token budget every walk finishes in time, and no more is refused than has to be.

use fastrand::Rng;
use maskwright::{Compiler, Grammar, MatchError, Matcher, MatcherOptions, SchemaOptions, TokenId};
use maskwright_tests::generate::Kind;
use maskwright_tests::judge::Judge;
use maskwright_tests::oracle::check_mask;
use maskwright_tests::vocabularies::{SingleBytes, byte_tokens, o200k, with_markers};
use maskwright_tests::walk::{Course, Walker};

use crate::samples::{check_samples, for_each_kind, marked_vocabularies};
use crate::support::{PrintOnPanic, Share, allowed};

fn within(grammar: &Grammar, max_tokens: usize) -> Result<Matcher, MatchError> {
    grammar.matcher_with(&MatcherOptions::default().max_tokens(max_tokens))
}

for_each_kind!(walks_finish_in_time);
fn walks_finish_in_time(kind: Kind) {
    let vocabularies = [SingleBytes::All, SingleBytes::Most].map(marked_vocabularies).concat();
    check_samples(90, &vocabularies, kind.cases(), |sample| {
        let needed = sample.grammar.matcher().tokens_needed()?;
        let too_small = MatchError::BudgetTooSmall { max_tokens: needed - 1, needed };
        assert_eq!(within(&sample.grammar, needed - 1).err(), Some(too_small));
        for max_tokens in sample.budgets(&[0, 1, 4, 20])? {
            let _context = PrintOnPanic(format!("within {max_tokens}, needing {needed}"));
            let course = sample.course().with_budget(max_tokens);
            let output = sample.walker.walk(&course, sample.rng)?;
            let mut plain = sample.grammar.matcher();
            assert!(output.tokens.len() <= max_tokens);
            assert!(plain.accept_all(&output.tokens)? && plain.is_stopped());
        }
        Ok(())
    });
}

// That the right tokens are removed is checked in `budget_search.rs`.
for_each_kind!(every_call_agrees_on_what_the_budget_removes);
fn every_call_agrees_on_what_the_budget_removes(kind: Kind) {
    let (vocabularies, narrowed) = (marked_vocabularies(SingleBytes::All), Share::default());
    check_samples(40, &vocabularies, kind.cases(), |sample| {
        let (grammar, vocabulary) = (&sample.grammar, sample.grammar.vocabulary());
        let mut plain = grammar.matcher();
        let mut near = within(grammar, plain.tokens_needed()? + sample.rng.usize(..6))?;
        let mut far = within(grammar, 1_000_000)?;
        while !near.is_stopped() {
            let (all, affordable) = (allowed(&mut plain), allowed(&mut near));
            assert_eq!(allowed(&mut far), all);
            check_mask(&mut near, vocabulary)?;
            for token in (0..vocabulary.width() as u32).map(TokenId) {
                let [is_valid, fits] =
                    [&all, &affordable].map(|ids| ids.binary_search(&token).is_ok());
                assert!(is_valid || !fits, "only the budget allows {token:?}");
                assert_eq!(near.exceeds_budget(token)?, is_valid && !fits, "{token:?}");
            }
            narrowed.record(affordable.len() < all.len());
            let token = sample.rng.choice(affordable).ok_or("the mask is empty")?;
            assert!(plain.accept(token)? && near.accept(token)? && far.accept(token)?);
        }
        Ok(())
    });
    narrowed.assert_at_least(5, "masks are narrowed");
}

/// The length of a shortest valid text, by trying them in order of length. Where there are too
/// many it tries a sample, and what it finds is then only some valid text.
fn shortest(grammar: &Grammar, rng: &mut Rng) -> Option<usize> {
    const MAX_LENGTH: usize = 12;
    const MAX_TEXTS: usize = 200;
    const MAX_PLAIN_TOKENS: usize = 6;
    let mut level = vec![grammar.matcher()];
    for length in 0..=MAX_LENGTH {
        if level.iter().any(Matcher::can_stop) {
            return Some(length);
        }
        let mut moves = Vec::new();
        for (index, matcher) in level.iter_mut().enumerate() {
            let is_syntax = |token: &TokenId| br#"{}[]":,0"#.map(u32::from).contains(&token.0);
            let (syntax, plain): (Vec<_>, Vec<_>) =
                allowed(matcher).into_iter().partition(is_syntax);
            let plain = rng.choose_multiple(plain, MAX_PLAIN_TOKENS);
            moves.extend(syntax.into_iter().chain(plain).map(|token| (index, token)));
        }
        let follow = |(index, token): (usize, TokenId)| {
            let mut next = level[index].clone();
            assert_eq!(next.accept(token), Ok(true));
            next
        };
        level = rng.choose_multiple(moves, MAX_TEXTS).into_iter().map(follow).collect();
    }
    None
}

for_each_kind!(one_more_than_the_shortest_text_suffices);
fn one_more_than_the_shortest_text_suffices(kind: Kind) {
    let bytes = with_markers(byte_tokens(), &mut Rng::with_seed(0)).build().unwrap();
    let found = Share::default();
    check_samples(240, &[bytes], kind.cases(), |sample| {
        let length = shortest(&sample.grammar, sample.rng);
        found.record(length.is_some());
        Ok(length.map_or(Ok(()), |length| within(&sample.grammar, length + 1).map(drop))?)
    });
    found.assert_at_least(15, "constraints have a short text");
}

/// The keys have to be invented, so the cost after each of thousands of tokens needs a search.
#[test]
fn many_keys_to_invent_stay_within_a_steps_work() {
    let schema = r#"{"type": "object", "minProperties": 5, "propertyNames": {"minLength": 4},
        "not": {"patternProperties": {"xy": {"not": {"type": "string", "pattern": "Z"}}}}}"#;
    let (vocabulary, options) = (o200k(), SchemaOptions::default());
    let grammar = Compiler::new(vocabulary.clone()).json_schema(schema, &options).unwrap();
    let (walker, judge) = (Walker::new(&vocabulary), Judge::new(schema, &options).unwrap());
    let needed = grammar.matcher().tokens_needed().unwrap();
    for spare in [0, 4, 16] {
        let course = Course::new(&grammar, schema).with_budget(needed + spare);
        walker.judged_walk(&course, &judge, &mut Rng::with_seed(0)).unwrap();
    }
}

//! Batches of masks, as bits and as a `MaskBatch`, and what a failed matcher leaves in its row.

use maskwright::{
    Compiler, DraftNode, Limits, Mask, MaskBatch, MatchError, Matcher, MatcherOptions,
    SchemaOptions, TokenId, Vocabulary, fill_masks,
};
use maskwright_tests::vocabularies::o200k;

use crate::support::{byte_grammar, compile};

const ORDER: &str = r#"{"properties": {
    "note": {"type": "string", "maxLength": 12},
    "code": {"type": "string", "pattern": "^[A-Z]{2}-[a-z]+$"},
    "sizes": {"type": "array", "items": {"type": "number"}}
}, "type": "object"}"#;

/// A row as bits, or `None` if it is unconstrained.
fn bits(batch: &MaskBatch, row: usize, words: usize) -> Option<Vec<u32>> {
    batch.row(row).map(|mask| {
        let mut bits = vec![u32::MAX; words];
        mask.fill(&mut bits);
        bits
    })
}

/// A matcher at each step of random walks, to the stop token and one step past it.
fn states(vocabulary: &Vocabulary, options: &MatcherOptions, count: usize) -> Vec<Matcher> {
    let (grammar, mut rng) = (compile(vocabulary, ORDER), fastrand::Rng::with_seed(1));
    let mut states = vec![grammar.matcher_with(options).unwrap()];
    while states.len() < count {
        let mut next = states.last().unwrap().clone();
        if next.is_stopped() {
            next.reset();
        } else {
            let token = rng.choice(Vec::from_iter(next.mask().unwrap().iter())).unwrap();
            assert!(next.accept(token).unwrap());
        }
        states.push(next);
    }
    states
}

#[test]
fn a_batch_holds_the_masks_of_its_matchers() {
    let vocabulary = o200k();
    let budget = MatcherOptions::default().max_tokens(12);
    // This stop token is also text, so it has to be taken out of the shared sets.
    let stop_in_text = MatcherOptions::default().stop_tokens([TokenId(5_000)]);
    for options in [MatcherOptions::default(), budget, stop_in_text] {
        for count in [5, 3 * Matcher::MIN_PARALLEL_BATCH] {
            let states = states(&vocabulary, &options, count).into_iter().enumerate();
            let mut matchers = Vec::from_iter(states.map(|(n, it)| (n % 7 != 3).then_some(it)));
            let mut batch = MaskBatch::new();
            batch.push_unconstrained();
            batch.extend(&mut matchers).unwrap();
            assert_eq!(batch.len(), count + 1);
            for (row, matcher) in (1..).zip(&mut matchers) {
                let expected = matcher.as_mut().map(|it| it.mask().unwrap().words().to_vec());
                assert!(bits(&batch, row, vocabulary.mask_words()) == expected, "row {row}");
            }
        }
    }
}

#[test]
fn a_batch_outlives_its_compiler() {
    let vocabulary = o200k();
    let mut matcher = compile(&vocabulary, r#"{"type": "string"}"#).matcher();
    assert!(matcher.accept(TokenId(1)).unwrap(), "the opening quote");
    let (expected, mut batch) = (matcher.mask().unwrap().words().to_vec(), MaskBatch::new());
    batch.push(&mut matcher).unwrap();
    drop(matcher);
    assert!(bits(&batch, 0, expected.len()) == Some(expected));
}

#[test]
fn draft_rows_are_in_the_order_of_the_nodes() {
    let mut matcher = byte_grammar(r#"{"enum": [12, 134, 2]}"#).matcher();
    let nodes = [(b'1', None), (b'2', None), (b'x', Some(0)), (b'3', Some(0)), (b'4', Some(2))];
    let tree = nodes.map(|(byte, parent)| DraftNode { token: TokenId(byte.into()), parent });
    let (mut expected, mut batch) = ([0; 5 * 9], MaskBatch::new());
    let are_allowed = matcher.fill_draft_masks(&tree, &mut expected, 9).unwrap();
    assert_eq!(are_allowed, [true, true, false, true, false]);

    batch.push_unconstrained();
    assert_eq!(batch.push_drafts(&mut matcher, &tree), Ok(are_allowed));
    assert_eq!(Vec::from_iter((1..6).flat_map(|row| bits(&batch, row, 9).unwrap())), expected);

    let backwards = [DraftNode { token: TokenId(0), parent: Some(0) }];
    assert!(batch.push_drafts(&mut matcher, &backwards).is_err());
    assert_eq!((batch.len(), matcher.token_count()), (6, 0));
}

#[test]
fn a_failed_matcher_is_named_and_may_only_stop() {
    let strict = Compiler::with_limits(Vocabulary::bytes(), Limits::default().step_work(1));
    let failing = strict.json_schema(ORDER, &SchemaOptions::default()).unwrap();
    let (working, stop) = (byte_grammar(r#"{"const": 7}"#), failing.vocabulary().stop_tokens()[0]);
    let tokens = |row: &[u32]| Vec::from_iter(Mask::new(row).iter());

    let mut row = [u32::MAX; 9];
    let over = failing.matcher().fill_mask(&mut row).unwrap_err();
    assert_eq!(tokens(&row), [stop]);

    for count in [4, 2 * Matcher::MIN_PARALLEL_BATCH] {
        let failed = [1, count - 1];
        let grammar = |index| if failed.contains(&index) { &failing } else { &working };
        let mut matchers = Vec::from_iter((0..count).map(|index| grammar(index).matcher()));
        let (mut rows, mut batch) = (vec![u32::MAX; count * 9], MaskBatch::new());
        let error = fill_masks(&mut matchers, &mut rows, 9).unwrap_err();
        assert_eq!(error.failures(), failed.map(|index| (index, over.clone())));
        assert_eq!(
            batch.extend(&mut Vec::from_iter(matchers.into_iter().map(Some))),
            Err(error.clone())
        );
        assert_eq!(MatchError::from(error), over);

        for (index, row) in rows.chunks(9).enumerate() {
            let expected = grammar(index).matcher().mask().map(|mask| tokens(mask.words()));
            assert_eq!(tokens(row), expected.unwrap_or(vec![stop]));
            assert_eq!(bits(&batch, index, 9).unwrap(), row);
        }
    }
}
